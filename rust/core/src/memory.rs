//! Allocation for sizes that users control, where a failure must be an error and not an abort.

use std::hint::black_box;
use std::ops::{Deref, DerefMut};

use crate::{Error, Result};

const CACHE_LINE: usize = 64;

/// Bytes as people say them.
///
/// ```
/// use genesift_core::memory::size_text;
///
/// assert_eq!([4.2e9, 3.5e7, 2048.0].map(size_text), ["4.2 GB", "35.0 MB", "2.0 kB"]);
/// ```
pub fn size_text(bytes: f64) -> String {
    match bytes {
        1e9.. => format!("{:.1} GB", bytes / 1e9),
        1e6.. => format!("{:.1} MB", bytes / 1e6),
        _ => format!("{:.1} kB", bytes / 1e3),
    }
}

/// An empty vector with room for `capacity` items; `what` names them in the error.
pub fn with_capacity<T>(capacity: usize, what: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| {
        let size = size_text(capacity as f64 * size_of::<T>() as f64);
        Error::TooLarge(format!(
            "there is not enough memory for {what} ({size}); use less data or a larger machine"
        ))
    })?;
    Ok(items)
}

/// `len` copies of `value`; `what` names them in the error.
///
/// ```
/// use genesift_core::memory::filled;
///
/// assert_eq!(filled(3, 0u8, "counts"), Ok(vec![0, 0, 0]));
/// assert!(filled(usize::MAX, 0u8, "counts").is_err());
/// ```
pub fn filled<T: Clone>(len: usize, value: T, what: &str) -> Result<Vec<T>> {
    let mut items = with_capacity(len, what)?;
    items.resize(len, value);
    Ok(items)
}

/// Numbers that start on a cache line, so that no whole vector straddles two.
///
/// ```
/// let counts = genesift_core::memory::Aligned::<u32>::zeros(100, "counts").unwrap();
/// assert_eq!((counts.len(), counts.as_ptr() as usize % 64), (100, 0));
/// ```
#[derive(Debug, Default)]
pub struct Aligned<T> {
    items: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// `len` zeros; `what` names them in the error.
    pub fn zeros(len: usize, what: &str) -> Result<Self> {
        let spare = CACHE_LINE / size_of::<T>();
        // Unlike `filled`, `vec!` leaves the first touch of each page to whichever thread uses it.
        black_box(with_capacity::<T>(len.saturating_add(spare), what)?);
        let mut items = vec![T::default(); len + spare];
        let start = items.as_ptr().align_offset(CACHE_LINE).min(spare);
        items.truncate(start + len);
        Ok(Self { items, start })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[self.start..]
    }
}

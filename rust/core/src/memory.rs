//! Allocation for sizes that users control, where a failure must be an error and not an abort.

use crate::{Error, Result};

/// An empty vector with room for `capacity` items; `what` names them in the error.
pub fn with_capacity<T>(capacity: usize, what: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| {
        let gigabytes = capacity as f64 * size_of::<T>() as f64 / 1e9;
        Error::TooLarge(format!(
            "there is not enough memory for {what} ({gigabytes:.1} GB); use less data or a larger machine"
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

//! Seeded permutations for the Python layer.

use genesift_core::memory;
use genesift_core::random::Key;
use pyo3::prelude::*;

use crate::convert::{Matrix, exception, matrix};

/// One permutation of `0..size` from each of the streams `start..stop`.
#[pyfunction]
fn permutations(
    py: Python<'_>,
    key: [u8; 32],
    size: u32,
    start: u64,
    stop: u64,
) -> PyResult<Matrix<'_, u32>> {
    let cells = (stop.saturating_sub(start) as usize).saturating_mul(size as usize);
    let mut orders = memory::with_capacity(cells, "the permutations").map_err(exception)?;
    for index in start..stop {
        let first = orders.len();
        orders.extend(0..size);
        Key(key).stream(index).shuffle(&mut orders[first..]);
    }
    matrix(py, orders, size as usize)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(permutations, module)?)
}

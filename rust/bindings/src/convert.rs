//! Arrays and errors, between Python and the core.

use genesift_core::{Error, Rows};
use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(genesift.errors, DataError);
pyo3::import_exception!(genesift.errors, LimitError);

/// A NumPy array with one axis.
pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
/// A NumPy array with two axes.
pub type Matrix<'py, T = f64> = Bound<'py, PyArray2<T>>;

/// The Python exception for a kernel's error.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => DataError::new_err(message),
        Error::TooLarge(message) => LimitError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

/// Borrows a matrix. `as_slice` alone would accept Fortran order and scramble it.
pub fn rows<'a, T: Element>(array: &'a PyReadonlyArray2<'_, T>) -> PyResult<Rows<'a, T>> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the matrix must be in C order"));
    }
    Rows::new(array.as_slice()?, array.shape()[1]).map_err(exception)
}

/// Hands row-major values to NumPy without a copy.
pub fn matrix<T: Element>(py: Python<'_>, values: Vec<T>, width: usize) -> PyResult<Matrix<'_, T>> {
    let height = values.len().checked_div(width).unwrap_or(0);
    let array = Array2::from_shape_vec((height, width), values)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(array.into_pyarray(py))
}

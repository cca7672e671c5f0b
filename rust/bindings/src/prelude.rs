//! The names that nearly every module uses.

pub use hitmiss_core::prelude::*;
pub use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
pub use pyo3::IntoPyObjectExt;
pub use pyo3::prelude::*;
pub use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

pub use crate::labels::{option_label, option_labels, to_tuple};
pub use crate::runtime::{choose, run, to_python};

pub type Object<'py> = Bound<'py, PyAny>;
pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;

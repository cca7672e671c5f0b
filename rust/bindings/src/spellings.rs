//! Watches the labels of one object, from batch to batch, for two that look alike.

use hitmiss_core::labels::Spellings;

use crate::prelude::*;
use crate::state::PyState;

#[pyclass(name = "Spellings", module = "hitmiss._native")]
pub struct PySpellings(Spellings);

#[pymethods]
impl PySpellings {
    /// The labels of `known` are taken as they are.
    #[new]
    #[pyo3(signature = (known=None))]
    fn new(known: Option<&PyState>) -> Self {
        Self(known.map_or_else(Spellings::default, |known| Spellings::of(known.0.class_keys())))
    }

    fn admit(&mut self, state: &PyState) -> PyResult<()> {
        self.0.admit(state.0.class_keys()).map_err(|doubt| to_python(doubt.into()))
    }
}

//! The labels, cells and scores of a confusion matrix.

use hitmiss_core::labels;
use hitmiss_core::tasks::labels::LabelEvaluation;

use crate::classes::{ClassView, PyCells, to_cells};
use crate::prelude::*;

#[pyclass(frozen, extends = ClassView, name = "View", module = "hitmiss._native")]
pub struct PyView(pub Arc<LabelEvaluation>);

#[pymethods]
impl PyView {
    #[getter]
    fn n_labels(&self) -> usize {
        self.0.view().labels.len()
    }

    #[getter]
    fn usual_positive(&self) -> Option<i64> {
        self.0.view().usual_positive()?.to_float().map(|label| label as i64)
    }

    #[getter]
    fn is_scale(&self) -> bool {
        self.0.view().is_scale
    }

    /// A predicted label's position, its better name's, and the share of rows that would be right.
    fn likely_renaming(&self) -> Option<([usize; 2], f64)> {
        self.0.view().likely_renaming()
    }

    /// Each way in which some of `labels` barely differ, the positions of two, and how many pairs.
    #[staticmethod]
    fn lookalikes(labels: Object) -> PyResult<Vec<(&'static str, [usize; 2], usize)>> {
        let found = labels::lookalikes(&option_labels("labels", &labels)?).into_iter();
        Ok(found.map(|found| (found.difference, found.example, found.pairs)).collect())
    }

    /// Which labels the first (0) or second (1) system's own matrix has.
    fn labels_of<'py>(&self, py: Python<'py>, system: usize) -> Vector<'py, bool> {
        self.0.labels_of(system).into_pyarray(py)
    }

    fn cells<'py>(&self, py: Python<'py>) -> PyCells<'py> {
        let flat = &self.0.view().flat;
        to_cells(py, flat.iter().filter(|entry| entry.sums.mass > 0.0), flat.is_weighted())
    }
}

//! What the views of all tasks share: their sizes and scores.

use std::sync::Arc;

use hitmiss_core::base::options::{EXCLUDE, INCLUDE, POS_LABEL};
use hitmiss_core::tasks::{Evaluation, ScoreOptions};
use pyo3::PyClass;
use pyo3::prelude::*;

use crate::Object;
use crate::labels::{option_label, option_labels};
use crate::runtime::{run, to_python};

/// `pos_label`, `include`, `exclude`, `zero_division` and `bins`.
#[derive(FromPyObject)]
pub struct PyScoreOptions<'py>(
    Option<Object<'py>>,
    Option<Object<'py>>,
    Option<Object<'py>>,
    Option<f64>,
    Option<usize>,
);

impl PyScoreOptions<'_> {
    pub fn read(self) -> PyResult<ScoreOptions> {
        Ok(ScoreOptions {
            pos_label: self.0.map(|label| option_label(POS_LABEL, &label)).transpose()?,
            include: self.1.map(|labels| option_labels(INCLUDE, &labels)).transpose()?,
            exclude: self.2.map(|labels| option_labels(EXCLUDE, &labels)).transpose()?,
            zero_division: self.3,
            bins: self.4,
        })
    }
}

/// The base class of each task's view.
#[pyclass(frozen, subclass, module = "hitmiss._native")]
pub struct TaskView(pub Arc<dyn Evaluation>);

impl TaskView {
    /// An object of a task's own subclass.
    pub fn extended<V: PyClass<BaseType = Self>>(
        py: Python,
        evaluation: Arc<dyn Evaluation>,
        own: V,
    ) -> PyResult<Py<V>> {
        Py::new(py, PyClassInitializer::from(Self(evaluation)).add_subclass(own))
    }
}

#[pymethods]
impl TaskView {
    /// How many cells a replicate has to draw or add up.
    #[getter]
    fn n_cells(&self) -> usize {
        self.0.sizes().cells
    }

    #[getter]
    fn n_rows(&self) -> u64 {
        self.0.sizes().rows
    }

    #[getter]
    fn n_skipped(&self) -> u64 {
        self.0.sizes().skipped
    }

    #[getter]
    fn n_skipped_for_truth(&self) -> u64 {
        self.0.skipped_for_truth()
    }

    #[getter]
    fn n_groups(&self) -> Option<usize> {
        self.0.groups()
    }

    #[getter]
    fn weighted(&self) -> bool {
        self.0.sizes().weighted
    }

    #[getter]
    fn sliced(&self) -> bool {
        self.0.sizes().sliced
    }

    /// The least and the most that a metric can be.
    fn range(&self, metric: &str) -> PyResult<[f64; 2]> {
        self.0.scale(metric).map(|scale| scale.range).map_err(to_python)
    }

    /// False for a name that is not known, such as that of a user's function.
    fn lower_is_better(&self, metric: &str) -> bool {
        self.0.scale(metric).is_ok_and(|scale| scale.lower_is_better)
    }

    fn score(&self, py: Python, metric: &str, options: PyScoreOptions) -> PyResult<f64> {
        let options = options.read()?;
        run(py, |runtime| self.0.estimate(runtime, metric, &options))
    }
}

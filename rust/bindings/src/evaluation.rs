//! What the views of all tasks share: their sizes and scores.

use std::sync::{Arc, OnceLock};

use hitmiss_core::Result;
use hitmiss_core::base::options::{EXCLUDE, INCLUDE, POS_LABEL};
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::tasks::mean_over::{self, Over};
use hitmiss_core::tasks::{Evaluation, ScoreOptions};
use pyo3::PyClass;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::Object;
use crate::labels::{option_label, option_labels, to_tuple};
use crate::runtime::{run, to_python};
use crate::state::AnyState;

/// `pos_label`, `include`, `exclude`, `zero_division`, `bins` and `mean_over`.
#[derive(FromPyObject)]
pub struct PyScoreOptions<'py>(
    Option<Object<'py>>,
    Option<Object<'py>>,
    Option<Object<'py>>,
    Option<f64>,
    Option<usize>,
    Option<String>,
);

impl PyScoreOptions<'_> {
    pub fn read(self) -> PyResult<ScoreOptions> {
        Ok(ScoreOptions {
            pos_label: self.0.map(|label| option_label(POS_LABEL, &label)).transpose()?,
            include: self.1.map(|labels| option_labels(INCLUDE, &labels)).transpose()?,
            exclude: self.2.map(|labels| option_labels(EXCLUDE, &labels)).transpose()?,
            zero_division: self.3,
            bins: self.4,
            mean_over: self.5.map(|name| match &*name {
                "groups" => Over::Groups,
                "slices" => Over::Slices(None),
                _ => Over::Slices(Some(name)),
            }),
        })
    }
}

/// The base class of each task's view. It knows its state, and which pair of systems it shows.
#[pyclass(frozen, subclass, module = "hitmiss._native")]
pub struct TaskView(pub Arc<dyn Evaluation>, pub OnceLock<(Arc<dyn AnyState>, [usize; 2])>);

impl TaskView {
    /// The rows, as the options would have them scored.
    pub fn scored(&self, runtime: &Runtime, options: &ScoreOptions) -> Result<Arc<dyn Evaluation>> {
        let Some((state, pair)) = self.1.get() else { return Ok(self.0.clone()) };
        mean_over::as_scored(runtime, self.0.clone(), (&**state, *pair), options)
    }

    /// An object of a task's own subclass.
    pub fn extended<V: PyClass<BaseType = Self>>(
        py: Python,
        evaluation: Arc<dyn Evaluation>,
        own: V,
    ) -> PyResult<Py<V>> {
        Py::new(py, PyClassInitializer::from(Self(evaluation, OnceLock::new())).add_subclass(own))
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
        run(py, |runtime| self.scored(runtime, &options)?.estimate(runtime, metric, &options))
    }

    /// Each group's name, its rows, and its own score in the first system.
    fn group_scores<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        options: PyScoreOptions,
    ) -> PyResult<(Bound<'py, PyTuple>, Vec<u64>, Vec<f64>)> {
        let options = options.read()?;
        let (names, groups) = run(py, |runtime| {
            let groups = mean_over::group_scores(runtime, &*self.0, metric, &options, 0)?;
            let numbers = Vec::from_iter(groups.iter().map(|group| group.group));
            let names = self.1.get().map(|(state, _)| state.group_labels(runtime, &numbers));
            Ok((names.transpose()?.unwrap_or_default(), groups))
        })?;
        let (rows, scores) = groups.iter().map(|group| (group.rows, group.score())).unzip();
        Ok((to_tuple(py, &names)?, rows, scores))
    }

    /// For a macro average, the mean over the groups of each class that has a score in any.
    fn class_means(
        &self,
        py: Python,
        metric: &str,
        options: PyScoreOptions,
    ) -> PyResult<Vec<(usize, f64)>> {
        let options = options.read()?;
        let groups =
            run(py, |runtime| mean_over::group_scores(runtime, &*self.0, metric, &options, 0))?;
        let means = mean_over::class_means(&groups);
        Ok(means.into_iter().map(|(class, [_, mean])| (class, mean)).collect())
    }
}

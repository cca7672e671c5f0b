//! What the views of all tasks share: their sizes and scores.

use std::any::Any;

use hitmiss_core::base::options::{EXCLUDE, INCLUDE, POS_LABEL};
use hitmiss_core::tasks::items::ItemEvaluation;
use hitmiss_core::tasks::labels::LabelEvaluation;
use hitmiss_core::tasks::mean_over::{self, GroupScore, Over};
use hitmiss_core::tasks::{Compared, Estimand, Evaluation, ScoreOptions, Sizes};

use crate::classes::ClassView;
use crate::items::ItemsView;
use crate::prelude::*;
use crate::probabilities::ScoresView;
use crate::values::ValuesView;
use crate::view::PyView;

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

/// The fields are those of the core's `Sizes`.
#[pyclass(frozen, subclass, get_all, name = "Sizes", module = "hitmiss._native")]
pub struct PySizes {
    n_rows: u64,
    n_skipped: u64,
    n_cells: usize,
    weighted: bool,
    sliced: bool,
}

/// The base class of each task's view. It knows its state, and which pair of systems it shows.
#[pyclass(frozen, subclass, extends = PySizes, module = "hitmiss._native")]
pub struct TaskView(Arc<dyn Evaluation>, Arc<dyn Compared>, [usize; 2]);

impl TaskView {
    /// The rows, as the options would have them scored.
    pub fn scored(&self, runtime: &Runtime, options: &ScoreOptions) -> Result<Arc<dyn Evaluation>> {
        mean_over::as_scored(runtime, self.0.clone(), (&*self.1, self.2), options)
    }

    fn by_group(&self, py: Python, name: &str, given: PyScoreOptions) -> PyResult<Vec<GroupScore>> {
        let of = Estimand { name, options: &given.read()?, system: 0 };
        run(py, |runtime| mean_over::group_scores(runtime, &*self.0, of))
    }

    /// An object of the subclass that belongs to the state's task.
    pub fn of_pair(py: Python, state: Arc<dyn Compared>, pair: [usize; 2]) -> PyResult<Py<PyAny>> {
        let rows: Arc<dyn Evaluation> = run(py, |runtime| state.pair(runtime, pair))?.into();
        let Sizes { rows: n_rows, skipped: n_skipped, cells: n_cells, weighted, sliced, .. } =
            rows.sizes();
        let sizes =
            PyClassInitializer::from(PySizes { n_rows, n_skipped, n_cells, weighted, sliced });
        let base = sizes.add_subclass(Self(rows.clone(), state, pair));
        let any = || rows.clone() as Arc<dyn Any + Send + Sync>;
        if let Ok(own) = any().downcast::<LabelEvaluation>() {
            Py::new(py, base.add_subclass(ClassView(own.clone())).add_subclass(PyView(own)))
                .map(Py::into_any)
        } else if let Ok(own) = any().downcast::<ItemEvaluation>() {
            Py::new(py, base.add_subclass(ClassView(own.clone())).add_subclass(ItemsView(own)))
                .map(Py::into_any)
        } else if let Ok(own) = any().downcast() {
            Py::new(py, base.add_subclass(ScoresView(own))).map(Py::into_any)
        } else {
            let own = any().downcast().expect("every task is listed");
            Py::new(py, base.add_subclass(ValuesView(own))).map(Py::into_any)
        }
    }
}

#[pymethods]
impl TaskView {
    #[getter]
    fn n_skipped_for_truth(&self) -> u64 {
        self.0.skipped_for_truth()
    }

    #[getter]
    fn n_groups(&self) -> Option<usize> {
        self.0.groups()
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
        let groups = self.by_group(py, metric, options)?;
        let numbers = Vec::from_iter(groups.iter().map(|group| group.group));
        let names = run(py, |runtime| self.1.group_labels(runtime, &numbers))?;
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
        let means = mean_over::class_means(&self.by_group(py, metric, options)?);
        Ok(means.into_iter().map(|(class, [_, mean])| (class, mean)).collect())
    }
}

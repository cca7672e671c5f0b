//! The immutable state of any task.

use std::any::Any;

use hitmiss_core::ingest::Task;
use hitmiss_core::labels::Settings;
use hitmiss_core::store::{self, Content};
use hitmiss_core::tasks::Compared;
use hitmiss_core::tasks::labels::LabelState;
use hitmiss_core::tasks::multilabel::Multilabel;
use hitmiss_core::tasks::probabilities::ScoreSpec;
use hitmiss_core::tasks::spans::Spans;
use hitmiss_core::tasks::state::{Counts, SlicedState, State};
use hitmiss_core::tasks::values::ValueSpec;
use pyo3::types::PyDict;

use crate::evaluation::TaskView;
use crate::label_state::PyLabelState;
use crate::labels::{to_object, to_setting};
use crate::prelude::*;
use crate::source::{Extras, Sources};

/// Evaluates `$body` with `$state` bound to the [`State`] of a [`PyState`], whatever its task.
macro_rules! with_state {
    ($own:expr, |$state:ident| $body:expr) => {{
        use hitmiss_core::tasks::{state::SlicedState as Sliced, *};
        with_state!($own, $state, $body, labels::LabelState, Sliced<probabilities::ScoreSpec>,
            Sliced<values::ValueSpec>, Sliced<multilabel::Multilabel>, Sliced<spans::Spans>)
    }};
    ($own:expr, $state:ident, $body:expr, $($task:ty),+) => {
        $(if let Some($state) = (&*$own.0 as &dyn std::any::Any).downcast_ref::<$task>() { $body } else)+ {
            unreachable!("every task is listed")
        }
    };
}
pub(crate) use with_state;

#[pyclass(frozen, subclass, name = "TaskState", module = "hitmiss._native")]
pub struct PyState(pub Arc<dyn Compared>);

impl PyState {
    pub fn of_task<C: Counts>(&self) -> Result<&State<C>> {
        match (&*self.0 as &dyn Any).downcast_ref() {
            Some(state) => Ok(state),
            None => refuse!("the two are of different tasks"; "count both for one"),
        }
    }
}

/// A state on its way to Python, where that of labels gets a subclass.
pub struct NewState(Arc<dyn Compared>);

impl NewState {
    pub fn of(state: impl Compared) -> Self {
        Self(Arc::new(state))
    }
}

impl<'py> IntoPyObject<'py> for NewState {
    type Target = PyAny;
    type Output = Object<'py>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Object<'py>> {
        let base = PyState(self.0.clone());
        match (self.0 as Arc<dyn Any + Send + Sync>).downcast() {
            Ok(labels) => {
                let subclass = PyClassInitializer::from(base).add_subclass(PyLabelState(labels));
                Bound::new(py, subclass).map(Bound::into_any)
            }
            Err(_) => base.into_bound_py_any(py),
        }
    }
}

/// The state of whichever task saved these bytes, and the name of any column of its slices.
#[pyfunction]
pub fn load_state(py: Python, bytes: &[u8]) -> PyResult<(NewState, Option<String>)> {
    let (content, column, _) = run(py, |_| store::unseal(bytes))?;
    let state = run(py, |runtime| match content {
        Content::Probabilities => SlicedState::<ScoreSpec>::from_bytes(bytes).map(NewState::of),
        Content::Multilabel => SlicedState::<Multilabel>::from_bytes(bytes).map(NewState::of),
        Content::Spans => SlicedState::<Spans>::from_bytes(bytes).map(NewState::of),
        Content::Values => SlicedState::<ValueSpec>::from_bytes(bytes).map(NewState::of),
        _ => LabelState::from_bytes(runtime, bytes).map(NewState::of),
    })?;
    Ok((state, column.map(String::from)))
}

#[pyfunction]
pub fn with_slice_column<'py>(
    py: Python<'py>,
    bytes: &[u8],
    name: &str,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &run(py, |_| store::with_slice_column(bytes, name))?))
}

#[pymethods]
impl PyState {
    fn equals(&self, py: Python, other: &Self) -> PyResult<bool> {
        with_state!(self, |state| match other.of_task() {
            Ok(other) => run(py, |runtime| state.equals(runtime, other)),
            Err(_) => Ok(false),
        })
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = run(py, |runtime| with_state!(self, |state| state.to_bytes(runtime)))?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// A state with these options that holds only the given rows.
    fn count<'py>(
        &self,
        py: Python<'py>,
        truth: Option<Object<'py>>,
        preds: Vec<Object<'py>>,
        extras: Extras<'py>,
    ) -> PyResult<NewState> {
        let sources = Sources::new(truth.as_ref(), &preds, extras)?;
        let batch = sources.batch();
        run(py, |runtime| {
            with_state!(self, |state| Counts::count(state, runtime, &batch).map(NewState::of))
        })
    }

    fn merge(&self, py: Python, other: &Self) -> PyResult<NewState> {
        run(py, |runtime| {
            with_state!(self, |state| state.merge(runtime, other.of_task()?).map(NewState::of))
        })
    }

    /// The sum of two test sets, in which groups of one name stay two groups.
    fn pooled(&self, py: Python, other: &Self) -> PyResult<NewState> {
        run(py, |runtime| {
            with_state!(self, |state| state.pooled(runtime, other.of_task()?).map(NewState::of))
        })
    }

    #[pyo3(signature = (a=0, b=0))]
    fn view(&self, py: Python, a: usize, b: usize) -> PyResult<Py<PyAny>> {
        TaskView::of_pair(py, self.0.clone(), [a, b])
    }

    fn check(&self, py: Python) -> PyResult<()> {
        run(py, |runtime| with_state!(self, |state| Task::check(state, runtime, &[]).map(drop)))
    }

    /// Whether the weights look like counts of rows.
    fn looks_added_up(&self, py: Python) -> PyResult<bool> {
        run(py, |runtime| with_state!(self, |state| state.looks_added_up(runtime)))
    }

    /// These options for a comparison, with no rows.
    fn naming(&self, systems: Vec<String>) -> PyResult<NewState> {
        with_state!(self, |state| state.naming(systems).map(NewState::of)).map_err(to_python)
    }

    fn system(&self, py: Python, index: usize) -> PyResult<NewState> {
        run(py, |runtime| with_state!(self, |state| state.system(runtime, index).map(NewState::of)))
    }

    fn by_slice<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Object<'py>, NewState)>> {
        with_state!(self, |state| {
            let slices = run(py, |runtime| state.by_slice(runtime))?.into_iter();
            slices.map(|(value, part)| Ok((to_object(py, &value)?, NewState::of(part)))).collect()
        })
    }

    /// The options that differ from the defaults, by the constructor's names.
    fn rules<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let options = PyDict::new(py);
        for (option, value) in with_state!(self, |state| state.spec.settings()) {
            let name = option[1..].split('=').next();
            value.map(|value| options.set_item(name, to_setting(py, &value)?)).transpose()?;
        }
        Ok(options)
    }

    #[getter]
    fn task(&self) -> &'static str {
        self.0.task()
    }

    #[getter]
    fn is_comparison(&self) -> bool {
        with_state!(self, |state| state.is_comparison)
    }

    #[getter]
    fn systems(&self) -> Vec<String> {
        with_state!(self, |state| state.names.clone())
    }

    /// Skipped ones included.
    #[getter]
    fn n_rows(&self) -> u64 {
        with_state!(self, |state| state.rows())
    }
}

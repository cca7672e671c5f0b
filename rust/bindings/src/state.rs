//! The immutable state of any task.

use std::any::Any;
use std::sync::Arc;

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::ingest::Task;
use hitmiss_core::labels::Label;
use hitmiss_core::store::{self, Content, unseal};
use hitmiss_core::tally::{Batch, Tally};
use hitmiss_core::tasks::Compared;
use hitmiss_core::tasks::multilabel::Multilabel;
use hitmiss_core::tasks::probabilities::ScoreSpec;
use hitmiss_core::tasks::spans::Spans;
use hitmiss_core::tasks::state::{Counts, PerSlice, State};
use hitmiss_core::tasks::values::ValueSpec;
use hitmiss_core::{Result, refuse};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::Object;
use crate::evaluation::TaskView;
use crate::files::{FileCounts, FileRequest};
use crate::label_state::PyLabelState;
use crate::labels::to_object;
use crate::runtime::{run, to_python};
use crate::source::{Extras, Sources};

/// What a task's options add in order to be used from Python.
pub trait Bindings {
    type Evaluation;

    /// The task's subclass of `TaskView`.
    fn view(py: Python, evaluation: Arc<Self::Evaluation>) -> PyResult<Py<PyAny>>;

    /// Adds the options that differ from the defaults, by the constructor's names.
    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()>;
}

/// A [`State`], whatever its task.
pub trait AnyState: Compared + Any + Send {
    fn equals(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<bool>;
    fn looks_added_up(&self, runtime: &Runtime) -> Result<bool>;
    fn task(&self) -> &'static str;
    /// Whether it is a comparison, the systems' names, and the number of rows.
    fn outline(&self) -> (bool, &[String], u64);
    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()>;
    fn count(&self, runtime: &Runtime, batch: &Batch) -> Result<NewState>;
    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<FileCounts<NewState>>;
    fn merge(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<NewState>;
    fn naming(&self, systems: Vec<String>) -> Result<NewState>;
    fn system(&self, runtime: &Runtime, index: usize) -> Result<NewState>;
    fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, NewState)>>;
    fn view(&self, py: Python, pair: [usize; 2]) -> PyResult<Py<PyAny>>;
    fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>>;
}

impl<C: Counts<Spec: Bindings<Evaluation = C::Evaluation>>> AnyState for State<C>
where
    Self: Task,
{
    fn equals(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<bool> {
        (other as &dyn Any).downcast_ref().map_or(Ok(false), |other| self.equals(runtime, other))
    }

    fn looks_added_up(&self, runtime: &Runtime) -> Result<bool> {
        self.looks_added_up(runtime)
    }

    fn task(&self) -> &'static str {
        C::NAME
    }

    fn outline(&self) -> (bool, &[String], u64) {
        (self.is_comparison, &self.names, self.rows())
    }

    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()> {
        self.spec.describe(options)
    }

    fn count(&self, runtime: &Runtime, batch: &Batch) -> Result<NewState> {
        C::count(self, runtime, batch).map(NewState::of)
    }

    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<FileCounts<NewState>> {
        files.count(py, self, NewState::of)
    }

    fn merge(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<NewState> {
        let Some(other) = (other as &dyn Any).downcast_ref() else {
            refuse!("the two are of different tasks"; "count both for one");
        };
        self.merge(runtime, other).map(NewState::of)
    }

    fn naming(&self, systems: Vec<String>) -> Result<NewState> {
        self.naming(systems).map(NewState::of)
    }

    fn system(&self, runtime: &Runtime, index: usize) -> Result<NewState> {
        self.system(runtime, index).map(NewState::of)
    }

    fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, NewState)>> {
        let slices = self.by_slice(runtime)?.into_iter();
        Ok(slices.map(|(value, part)| (value, NewState::of(part))).collect())
    }

    fn view(&self, py: Python, pair: [usize; 2]) -> PyResult<Py<PyAny>> {
        C::Spec::view(py, run(py, |runtime| self.evaluate(runtime, pair))?.into())
    }

    fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        self.to_bytes(runtime)
    }
}

#[pyclass(frozen, subclass, name = "TaskState", module = "hitmiss._native")]
pub struct PyState(pub Arc<dyn AnyState>);

impl PyState {
    pub fn of_task<C: Counts>(&self) -> Result<&State<C>> {
        match (&*self.0 as &dyn Any).downcast_ref() {
            Some(state) => Ok(state),
            None => refuse!("the rows are of another task"),
        }
    }
}

/// A state on its way to Python, where that of labels gets a subclass.
pub struct NewState(Arc<dyn AnyState>);

impl NewState {
    pub fn of(state: impl AnyState) -> Self {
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

/// The state of whichever task saved these bytes.
#[pyfunction]
pub fn load_state(py: Python, bytes: &[u8]) -> PyResult<NewState> {
    fn load<C: Counts>(runtime: &Runtime, bytes: &[u8]) -> Result<NewState>
    where
        State<C>: AnyState,
    {
        State::<C>::from_bytes(runtime, bytes).map(NewState::of)
    }
    run(py, |runtime| match unseal(bytes)?.0 {
        Content::Probabilities => load::<PerSlice<ScoreSpec>>(runtime, bytes),
        Content::Multilabel => load::<PerSlice<Multilabel>>(runtime, bytes),
        Content::Spans => load::<PerSlice<Spans>>(runtime, bytes),
        Content::Values => load::<PerSlice<ValueSpec>>(runtime, bytes),
        _ => load::<Tally>(runtime, bytes),
    })
}

#[pyfunction]
pub fn with_slice_column<'py>(
    py: Python<'py>,
    bytes: &[u8],
    name: &str,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &run(py, |_| store::with_slice_column(bytes, name))?))
}

#[pyfunction]
pub fn slice_column(py: Python, bytes: &[u8]) -> PyResult<Option<String>> {
    run(py, |_| Ok(store::unseal_named(bytes)?.1.map(String::from)))
}

#[pymethods]
impl PyState {
    fn equals(&self, py: Python, other: &Self) -> PyResult<bool> {
        run(py, |runtime| self.0.equals(runtime, &*other.0))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, |runtime| self.0.to_bytes(runtime))?))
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
        run(py, |runtime| self.0.count(runtime, &batch))
    }

    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<FileCounts<NewState>> {
        self.0.count_files(py, files)
    }

    fn merge(&self, py: Python, other: &Self) -> PyResult<NewState> {
        run(py, |runtime| self.0.merge(runtime, &*other.0))
    }

    #[pyo3(signature = (a=0, b=0))]
    fn view(&self, py: Python, a: usize, b: usize) -> PyResult<Py<PyAny>> {
        let view = self.0.view(py, [a, b])?;
        _ = view.bind(py).cast::<TaskView>()?.get().1.set((self.0.clone(), [a, b]));
        Ok(view)
    }

    /// Whether the weights look like counts of rows.
    fn looks_added_up(&self, py: Python) -> PyResult<bool> {
        run(py, |runtime| self.0.looks_added_up(runtime))
    }

    /// These options for a comparison, with no rows.
    fn naming(&self, systems: Vec<String>) -> PyResult<NewState> {
        self.0.naming(systems).map_err(to_python)
    }

    fn system(&self, py: Python, index: usize) -> PyResult<NewState> {
        run(py, |runtime| self.0.system(runtime, index))
    }

    fn by_slice<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Object<'py>, NewState)>> {
        let slices = run(py, |runtime| self.0.by_slice(runtime))?;
        slices.into_iter().map(|(value, part)| Ok((to_object(py, &value)?, part))).collect()
    }

    /// The options that differ from the defaults, by the constructor's names.
    fn rules<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let options = PyDict::new(py);
        self.0.describe(&options).map(|()| options)
    }

    #[getter]
    fn task(&self) -> &'static str {
        self.0.task()
    }

    #[getter]
    fn is_comparison(&self) -> bool {
        self.0.outline().0
    }

    #[getter]
    fn systems(&self) -> Vec<String> {
        self.0.outline().1.to_vec()
    }

    /// Skipped ones included.
    #[getter]
    fn n_rows(&self) -> u64 {
        self.0.outline().2
    }
}

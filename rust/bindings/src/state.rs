//! The immutable state of any task but labels, whose `Ledger` has the same methods.

use std::any::Any;
use std::sync::Arc;

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::labels::Label;
use hitmiss_core::store::{self, Content, unseal};
use hitmiss_core::tally::Batch;
use hitmiss_core::tasks::Compared;
use hitmiss_core::tasks::labels::Ledger;
use hitmiss_core::tasks::multilabel::Multilabel;
use hitmiss_core::tasks::probabilities::ScoreSpec;
use hitmiss_core::tasks::spans::Spans;
use hitmiss_core::tasks::state::{Spec, State};
use hitmiss_core::tasks::values::ValueSpec;
use hitmiss_core::{Result, ingest, refuse};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::Object;
use crate::files::{FileRequest, Outcome};
use crate::labels::to_object;
use crate::ledger::PyLedger;
use crate::runtime::{run, to_python};
use crate::source::Sources;

/// What a task adds in order to be used from Python.
pub trait Bindings: Spec {
    /// The task's subclass of `TaskView`.
    fn view(py: Python, evaluation: Arc<Self::Evaluation>) -> PyResult<Py<PyAny>>;

    /// Adds the options that differ from the defaults, by the constructor's names.
    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()>;
}

/// A [`State`], whatever its task.
trait AnyState: Compared + Any + Send {
    fn equals(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<bool>;
    fn looks_added_up(&self, runtime: &Runtime) -> Result<bool>;
    fn task(&self) -> &'static str;
    /// Whether it is a comparison, the systems' names, and the number of rows.
    fn outline(&self) -> (bool, &[String], u64);
    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()>;
    fn count(&self, runtime: &Runtime, batch: &Batch) -> Result<PyState>;
    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<Outcome<PyState>>;
    fn merge(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<PyState>;
    fn naming(&self, systems: Vec<String>) -> Result<PyState>;
    fn system(&self, runtime: &Runtime, index: usize) -> Result<PyState>;
    fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, PyState)>>;
    fn view(&self, py: Python, pair: [usize; 2]) -> PyResult<Py<PyAny>>;
    fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>>;
}

impl<S: Bindings> AnyState for State<S> {
    fn equals(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<bool> {
        (other as &dyn Any).downcast_ref().map_or(Ok(false), |other| self.equals(runtime, other))
    }

    fn looks_added_up(&self, runtime: &Runtime) -> Result<bool> {
        self.looks_added_up(runtime)
    }

    fn task(&self) -> &'static str {
        S::NAME
    }

    fn outline(&self) -> (bool, &[String], u64) {
        (self.is_comparison, &self.names, self.layout.rows)
    }

    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()> {
        self.spec.describe(options)
    }

    fn count(&self, runtime: &Runtime, batch: &Batch) -> Result<PyState> {
        ingest::count_arrays(runtime, self, batch).map(PyState::of)
    }

    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<Outcome<PyState>> {
        files.count(py, self, PyState::of)
    }

    fn merge(&self, runtime: &Runtime, other: &dyn AnyState) -> Result<PyState> {
        let Some(other) = (other as &dyn Any).downcast_ref() else {
            refuse!("the two are of different tasks"; "count both for one");
        };
        self.merge(runtime, other).map(PyState::of)
    }

    fn naming(&self, systems: Vec<String>) -> Result<PyState> {
        self.naming(systems).map(PyState::of)
    }

    fn system(&self, runtime: &Runtime, index: usize) -> Result<PyState> {
        self.system(runtime, index).map(PyState::of)
    }

    fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, PyState)>> {
        Ok(self
            .by_slice(runtime)?
            .into_iter()
            .map(|(value, part)| (value, PyState::of(part)))
            .collect())
    }

    fn view(&self, py: Python, pair: [usize; 2]) -> PyResult<Py<PyAny>> {
        S::view(py, run(py, |runtime| self.evaluate(runtime, pair))?.into())
    }

    fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        self.to_bytes(runtime)
    }
}

#[pyclass(frozen, name = "TaskState", module = "hitmiss._native")]
pub struct PyState(Box<dyn AnyState>);

impl PyState {
    pub fn of<S: Bindings>(state: State<S>) -> Self {
        Self(Box::new(state))
    }

    pub fn of_task<S: Bindings>(&self) -> Result<&State<S>> {
        match (&*self.0 as &dyn Any).downcast_ref() {
            Some(state) => Ok(state),
            None => refuse!("the rows are of another task"),
        }
    }

    pub fn compared(&self) -> &dyn Compared {
        &*self.0
    }
}

/// The state of whichever task saved these bytes.
#[pyfunction]
pub fn load_state(py: Python, bytes: &[u8]) -> PyResult<Py<PyAny>> {
    let load: fn(&[u8]) -> Result<PyState> = match run(py, |_| Ok(unseal(bytes)?.0))? {
        Content::Probabilities => |bytes| State::<ScoreSpec>::from_bytes(bytes).map(PyState::of),
        Content::Multilabel => |bytes| State::<Multilabel>::from_bytes(bytes).map(PyState::of),
        Content::Spans => |bytes| State::<Spans>::from_bytes(bytes).map(PyState::of),
        Content::Values => |bytes| State::<ValueSpec>::from_bytes(bytes).map(PyState::of),
        _ => {
            return PyLedger(run(py, |runtime| Ledger::from_bytes(runtime, bytes))?)
                .into_py_any(py);
        }
    };
    run(py, |_| load(bytes))?.into_py_any(py)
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
        extras: [Option<Object<'py>>; 4],
    ) -> PyResult<Self> {
        let sources = Sources::new(truth.as_ref(), &preds, extras)?;
        let batch = sources.batch();
        run(py, |runtime| self.0.count(runtime, &batch))
    }

    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<Outcome<Self>> {
        self.0.count_files(py, files)
    }

    fn merge(&self, py: Python, other: &Self) -> PyResult<Self> {
        run(py, |runtime| self.0.merge(runtime, &*other.0))
    }

    #[pyo3(signature = (a=0, b=0))]
    fn view(&self, py: Python, a: usize, b: usize) -> PyResult<Py<PyAny>> {
        self.0.view(py, [a, b])
    }

    /// Whether the weights look like counts of rows.
    fn looks_added_up(&self, py: Python) -> PyResult<bool> {
        run(py, |runtime| self.0.looks_added_up(runtime))
    }

    /// These options for a comparison, with no rows.
    fn naming(&self, systems: Vec<String>) -> PyResult<Self> {
        self.0.naming(systems).map_err(to_python)
    }

    fn system(&self, py: Python, index: usize) -> PyResult<Self> {
        run(py, |runtime| self.0.system(runtime, index))
    }

    fn by_slice<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Object<'py>, Self)>> {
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

    /// The rows held, skipped ones included, and 0 where a ledger has its number of labels.
    #[getter]
    fn size(&self) -> (u64, usize) {
        (self.0.outline().2, 0)
    }
}

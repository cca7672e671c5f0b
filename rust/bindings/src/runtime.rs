//! The settings, and the one helper through which calls release the GIL and raise errors.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError};

use crate::prelude::*;

pyo3::import_exception!(hitmiss._errors, InputError);
pyo3::import_exception!(hitmiss._errors, RowError);

static THREADS: AtomicUsize = AtomicUsize::new(1);
/// An index into [`Backend::available`]; one past the end means the best.
static SIMD: AtomicUsize = AtomicUsize::new(usize::MAX);

pub fn backend() -> Backend {
    Backend::available().nth(SIMD.load(Relaxed)).unwrap_or_else(Backend::best)
}

/// Runs `work` without the GIL, and stops it if a signal handler raises.
pub fn run<T: Send>(
    py: Python,
    work: impl FnOnce(&Runtime) -> hitmiss_core::Result<T> + Send,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let should_stop =
        || attach(|py| py.check_signals()).map_err(|error| raised.set(error)).is_err();
    let outcome =
        py.detach(|| work(&Runtime::new(get_threads(), backend()).watched_by(&should_stop)));
    raised.into_inner().map_or_else(|| outcome.map_err(to_python), Err)
}

/// Takes the GIL back from within [`run`], to call Python code.
///
/// On exit, Python before 3.14 ends a daemon thread by unwinding it, and releasing the GIL on the
/// way would abort the process. Such a thread sleeps here instead, as it does in later versions.
pub fn attach<T>(call: impl FnOnce(Python) -> T) -> T {
    struct SleepOnExit;

    impl Drop for SleepOnExit {
        fn drop(&mut self) {
            // SAFETY: this may be called at any time, with or without the GIL.
            while unsafe { pyo3::ffi::Py_IsInitialized() } == 0 {
                std::thread::park();
            }
        }
    }

    Python::attach(|py| {
        let guard = SleepOnExit;
        let outcome = call(py);
        std::mem::forget(guard);
        outcome
    })
}

/// Becomes a `hitmiss._errors.Message`.
pub struct PyMessage(pub Message);

impl<'py> IntoPyObject<'py> for PyMessage {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let Message { place, fault, remedy, kind } = self.0;
        py.import("hitmiss._errors")?.call_method1("Message", (fault, remedy, kind.name(), place))
    }
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err((PyMessage(*message),)),
        Error::Row { field, row, problem } => {
            let (argument, system) = match field {
                Field::Truth => ("y_true", 0),
                Field::Pred(system) => ("y_pred", system),
                Field::Weight => ("sample_weight", 0),
                Field::Frequency => ("frequency", 0),
                Field::Group => ("groups", 0),
                Field::Slice(index) => ("slices", index),
                Field::Document | Field::Fingerprint => ("docs", 0),
            };
            RowError::new_err((argument, system, row, PyMessage(*problem)))
        }
        Error::Io { source, .. } if source.get_ref().is_some_and(|e| e.is::<PyErr>()) => {
            source.into()
        }
        Error::Io { path, source } => match source.raw_os_error() {
            // Python picks the subclass, such as FileNotFoundError, from the number.
            Some(number) => {
                let message = source.to_string().replace(&format!(" (os error {number})"), "");
                // On Windows the number is a Win32 code, which goes in the fourth place.
                PyOSError::new_err((number, message, path, cfg!(windows).then_some(number)))
            }
            None => InputError::new_err(format!("{path}: {source}")),
        },
        Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// The value of an option that takes one of a few names.
pub fn choose<T: Copy>(option: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(choice, _)| *choice == name).map(|(_, value)| *value);
    found.ok_or_else(|| {
        let choices = some_of(choices.iter().map(|(choice, _)| quoted(choice)));
        to_python(message!("{option} is {}", quoted(name); "choose from {choices}").into())
    })
}

#[pyfunction]
pub fn available_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pyfunction]
pub fn get_threads() -> usize {
    THREADS.load(Relaxed)
}

#[pyfunction]
pub fn set_threads(threads: usize) {
    THREADS.store(threads, Relaxed);
}

#[pyfunction]
pub fn simd_backends() -> Vec<&'static str> {
    Backend::available().map(Backend::name).collect()
}

#[pyfunction]
pub fn get_simd() -> &'static str {
    backend().name()
}

#[pyfunction]
pub fn set_simd(name: &str) -> PyResult<()> {
    let choices: Vec<_> = simd_backends().into_iter().zip(0..).collect();
    SIMD.store(choose("HITMISS_SIMD", name, &choices)?, Relaxed);
    Ok(())
}

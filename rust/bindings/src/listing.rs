//! Which rows of some files to list, and where their lines go.

use hitmiss_core::base::options::{CONFUSION, ONLY};
use hitmiss_core::ingest::{Change, Query, Topic};
use hitmiss_core::io::table::ColumnRef;

use crate::files::PyColumn;
use crate::finding::PyCensus;
use crate::prelude::*;

/// A change by its name, a class or a confusion by a list of its labels, a finding by its
/// position, or None for all rows.
fn topic(given: &Bound<PyAny>) -> PyResult<Topic> {
    if let Ok(name) = given.extract::<String>() {
        return choose(ONLY, &name, Change::ALL).map(Topic::Change);
    }
    if let Ok(position) = given.extract() {
        return Ok(Topic::Finding(position));
    }
    let labels = given.extract::<Option<Vec<Bound<PyAny>>>>()?.unwrap_or_default();
    let label = |index: usize| option_label(CONFUSION, &labels[index]);
    Ok(match labels.len() {
        0 => Topic::All,
        1 => Topic::Class(label(0)?),
        _ => Topic::Confusion([label(0)?, label(1)?]),
    })
}

/// The fields are those of the core's `Listing`. `write` takes bytes.
#[pyclass(frozen, name = "Listing", module = "hitmiss._native")]
pub struct PyListing {
    pub query: Query,
    pub keep: Vec<ColumnRef>,
    pub is_json: bool,
    pub samples: (Vec<Topic>, u64),
    pub write: Py<PyAny>,
    pub census: Option<Py<PyCensus>>,
    /// How many rows were listed, once that is done.
    pub listed: std::sync::OnceLock<usize>,
}

#[pymethods]
impl PyListing {
    #[new]
    fn new(
        systems: Vec<usize>,
        only: Vec<Bound<PyAny>>,
        limit: Option<usize>,
        keep: Vec<PyColumn>,
        is_json: bool,
        samples: (Vec<Bound<PyAny>>, u64),
        takers: (Py<PyAny>, Option<Py<PyCensus>>),
    ) -> PyResult<Self> {
        let (write, census) = takers;
        let topics = |given: &[Bound<PyAny>]| given.iter().map(topic).collect::<PyResult<_>>();
        Ok(Self {
            query: Query { systems, only: topics(&only)?, limit },
            keep: keep.into_iter().map(ColumnRef::from).collect(),
            is_json,
            samples: (topics(&samples.0)?, samples.1),
            write,
            census,
            listed: <_>::default(),
        })
    }

    #[getter]
    fn n_listed(&self) -> usize {
        self.listed.get().copied().unwrap_or(0)
    }
}

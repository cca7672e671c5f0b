//! Counts the rows of files.

use hitmiss_core::base::options::WHERE;
use hitmiss_core::ingest::{self, Counted, Files, Listing, Request, Task};
use hitmiss_core::io::table::{ColumnRef, Condition};
use hitmiss_core::io::{Options, Shard};

use crate::listing::PyListing;
use crate::prelude::*;
use crate::runtime::PyMessage;
use crate::shards::{Progress, PyShard, ReadOptions, attached};

#[derive(FromPyObject)]
pub enum PyColumn {
    Position(i64),
    Name(String),
}

impl From<PyColumn> for ColumnRef {
    fn from(column: PyColumn) -> Self {
        match column {
            PyColumn::Position(position) => Self::Position(position),
            PyColumn::Name(name) => Self::Name(name),
        }
    }
}

/// Each column of `where=`, and a list of its values.
pub fn to_conditions(given: Vec<(PyColumn, Bound<PyAny>)>) -> PyResult<Vec<Condition>> {
    let each = given.into_iter().map(|(column, values)| {
        Ok(Condition { column: column.into(), values: option_labels(WHERE, &values)? })
    });
    each.collect()
}

pub fn hold(shards: &[Bound<PyAny>], progress: &Progress) -> PyResult<Vec<PyShard>> {
    shards.iter().map(|shard| PyShard::new(shard, progress)).collect()
}

pub fn borrow(shards: &[PyShard]) -> Vec<&dyn Shard> {
    shards.iter().map(|shard| shard as &dyn Shard).collect()
}

/// The new state, the keyword and name of each column that was read, and messages.
pub type FileCounts<T> = (T, Vec<(&'static str, String)>, Vec<PyMessage>);

/// The files of one call, and which of their columns to read. Any task can count them.
#[pyclass(frozen, module = "hitmiss._native")]
pub struct FileRequest {
    predictions: Vec<Vec<PyShard>>,
    truth: Option<Vec<PyShard>>,
    request: Request,
    options: Options,
    listing: Option<Py<PyListing>>,
}

#[pymethods]
impl FileRequest {
    #[new]
    fn new(
        predictions: Vec<Vec<Bound<PyAny>>>,
        truth: Option<Vec<Bound<PyAny>>>,
        request: &Bound<PyAny>,
        options: &ReadOptions,
        progress: &Progress,
        listing: Option<Py<PyListing>>,
    ) -> PyResult<Self> {
        let predictions = predictions.iter().map(|shards| hold(shards, progress));
        let predictions = predictions.collect::<PyResult<Vec<_>>>()?;
        let true_shards = truth.map(|shards| hold(&shards, progress)).transpose()?;
        let request = to_request(request)?;
        let kept = listing.iter().map(Py::get).flat_map(|own| {
            own.census.iter().flat_map(|census| census.get().0.wanted()).chain(own.keep.clone())
        });
        let kept = kept.filter(|column| !column.is_all()).filter_map(|column| column.name());
        let names = request.names().into_iter().chain(kept).collect();
        let options = Options { names, ..options.0.clone() };
        Ok(Self { predictions, truth: true_shards, request, options, listing })
    }
}

/// From a `hitmiss._inputs.files.Request`.
fn to_request(given: &Bound<PyAny>) -> PyResult<Request> {
    let named = given.getattr("columns")?;
    let column = |keyword| {
        PyResult::Ok(named.get_item(keyword)?.extract::<Option<PyColumn>>()?.map(ColumnRef::from))
    };
    let columns = |name| {
        let columns: Vec<PyColumn> = given.getattr(name)?.extract()?;
        PyResult::Ok(columns.into_iter().map(ColumnRef::from).collect())
    };
    Ok(Request {
        truth: column("true")?,
        preds: columns("preds")?,
        weight: column("sample_weight")?,
        frequency: column("frequency")?,
        group: column("groups")?,
        slice: column("slices")?,
        named_slices: columns("named_slices")?,
        id: column("id")?,
        true_id: column("true_id")?,
        sentence: column("sentence")?,
        confidence_in: column("confidence_in")?,
        by_position: given.getattr("by_position")?.extract()?,
        are_positive_scores: given.getattr("are_positive_scores")?.extract()?,
        conditions: to_conditions(given.getattr("where")?.extract()?)?,
    })
}

impl FileRequest {
    /// Counts the files under the options of `task`. `wrap` gives the new state its Python class.
    pub fn count<T: Task + Send, P>(
        &self,
        py: Python,
        task: &T,
        wrap: impl FnOnce(T) -> P,
    ) -> PyResult<FileCounts<P>> {
        let asked = self.listing.as_ref().map(Py::get);
        let write = |lines: &[u8]| {
            let call =
                |py: Python| asked.map(|own| own.write.call1(py, (PyBytes::new(py, lines),)));
            attached("the list of rows", |py| call(py).transpose().map(drop))
        };
        let listing = asked.map(|own| Listing {
            query: own.query.clone(),
            keep: own.keep.clone(),
            is_json: own.is_json,
            samples: own.samples.clone(),
            census: own.census.as_ref().map(|census| &census.get().0),
            write: &write,
        });
        let files = Files {
            listing: listing.as_ref(),
            predictions: self.predictions.iter().map(|shards| borrow(shards)).collect(),
            truth: self.truth.as_deref().map(borrow),
            options: self.options.clone(),
        };
        let Counted { state, columns, messages, listed } =
            run(py, |runtime| ingest::count_files(runtime, task, &files, &self.request))?;
        asked.map(|own| own.listed.set(listed));
        Ok((wrap(state), columns, messages.into_iter().map(PyMessage).collect()))
    }
}

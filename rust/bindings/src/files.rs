//! Counts the rows of files.

use hitmiss_core::base::options::{INPUT_FORMAT, WHERE};
use hitmiss_core::finding::Census;
use hitmiss_core::ingest::{self, Counted, Files, Listing, Request};
use hitmiss_core::io::table::{ColumnRef, Condition};
use hitmiss_core::io::{Format, Options, Shard};

use crate::listing::PyListing;
use crate::prelude::*;
use crate::runtime::PyMessage;
use crate::shards::{Progress, PyShard, attached};
use crate::state::{NewState, PyState, with_state};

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

/// From what `hitmiss._inputs.sources.read_options` gives, and the columns that were asked for.
pub fn to_options(given: &Object, names: Vec<String>) -> PyResult<Options> {
    let (format, delimiter, header, skip_rows, encoding, escape, records) = given.extract()?;
    let format =
        Option::map(format, |name: String| choose(INPUT_FORMAT, &name, Format::ALL)).transpose()?;
    let usual = Options { names, ..Options::default() };
    Ok(Options { format, delimiter, header, skip_rows, encoding, escape, records, ..usual })
}

/// The new state, the keyword and name of each column that was read, and messages.
type FileCounts = (NewState, Vec<(&'static str, String)>, Vec<PyMessage>);

/// From a `hitmiss._inputs.request.Request`.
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

/// Counts some tables, and any of the truth, under the options of `state`.
#[pyfunction]
pub fn count_files<'py>(
    state: &PyState,
    tables: (Vec<Vec<Object<'py>>>, Option<Vec<Object<'py>>>),
    request: &Object<'py>,
    options: Object<'py>,
    progress: &Progress,
    listing: Option<&PyListing>,
) -> PyResult<FileCounts> {
    let predictions = tables.0.iter().map(|shards| hold(shards, progress));
    let predictions = predictions.collect::<PyResult<Vec<_>>>()?;
    let truth = tables.1.map(|shards| hold(&shards, progress)).transpose()?;
    let (py, request, asked) = (request.py(), to_request(request)?, listing);
    let write = |lines: &[u8]| {
        let call = |py: Python| asked.map(|own| own.write.call1(py, (PyBytes::new(py, lines),)));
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
    let kept = listing
        .iter()
        .flat_map(|own| own.census.into_iter().flat_map(Census::wanted).chain(own.keep.clone()));
    let kept = kept.filter(|column| !column.is_all()).filter_map(|column| column.name());
    let files = Files {
        predictions: predictions.iter().map(|shards| borrow(shards)).collect(),
        truth: truth.as_deref().map(borrow),
        options: to_options(&options, request.names().into_iter().chain(kept).collect())?,
        listing: listing.as_ref(),
    };
    with_state!(state, |blank| {
        let Counted { state, columns, messages, listed } =
            run(py, |runtime| ingest::count_files(runtime, blank, &files, &request))?;
        asked.map(|own| own.listed.set(listed));
        Ok((NewState::of(state), columns, messages.into_iter().map(PyMessage).collect()))
    })
}

//! Counts the rows of files.

use hitmiss_core::base::options::WHERE;
use hitmiss_core::ingest::{self, Counted, Files, Request};
use hitmiss_core::io::Shard;
use hitmiss_core::io::table::{ColumnRef, Condition};
use pyo3::prelude::*;

use crate::labels::option_labels;
use crate::ledger::PyLedger;
use crate::runtime::{PyMessage, run};
use crate::shards::{Progress, PyShard, ReadOptions};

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

type Outcome = (PyLedger, Vec<(&'static str, String)>, Vec<PyMessage>);

/// A ledger with the options of `ledger` that holds the files, the columns read, and messages.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn count_files(
    py: Python,
    ledger: &PyLedger,
    predictions: Vec<Vec<Bound<PyAny>>>,
    truth: Option<Vec<Bound<PyAny>>>,
    preds: Vec<PyColumn>,
    columns: [Option<PyColumn>; 6],
    by_position: bool,
    conditions: Vec<(PyColumn, Bound<PyAny>)>,
    options: &ReadOptions,
    progress: &Progress,
) -> PyResult<Outcome> {
    let predictions = predictions.iter().map(|shards| hold(shards, progress));
    let predictions = predictions.collect::<PyResult<Vec<_>>>()?;
    let answer_key = truth.map(|shards| hold(&shards, progress)).transpose()?;
    let [truth, weight, group, slice, id, true_id] =
        columns.map(|column| column.map(ColumnRef::from));
    let preds = preds.into_iter().map(ColumnRef::from).collect();
    let conditions = to_conditions(conditions)?;
    let request =
        Request { truth, preds, weight, group, slice, id, true_id, by_position, conditions };
    let files = Files {
        predictions: predictions.iter().map(|shards| borrow(shards)).collect(),
        truth: answer_key.as_deref().map(borrow),
        options: options.to_core(request.names()),
    };
    let Counted { ledger, columns, messages } =
        run(py, |runtime| ingest::count(runtime, &ledger.0, &files, &request))?;
    Ok((PyLedger(ledger), columns, messages.into_iter().map(PyMessage).collect()))
}

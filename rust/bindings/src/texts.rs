//! Hands the documents in files to Python, and writes what a model says of them.

use hitmiss_core::ingest::{DocumentReader, Labelling, Wanted};
use hitmiss_core::io::table::{self, ColumnRef};
use pyo3::pybacked::PyBackedStr;

use crate::files::{PyColumn, borrow, hold, to_conditions, to_options};
use crate::labels::to_object;
use crate::prelude::*;
use crate::runtime::PyMessage;
use crate::shards::{Progress, attached};

/// Calls `begin` with the columns that were found, then `consume` with each batch. Returns messages.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn read_documents(
    py: Python,
    shards: Vec<Bound<PyAny>>,
    columns: [Option<PyColumn>; 4],
    keep: Vec<PyColumn>,
    conditions: Vec<(PyColumn, Bound<PyAny>)>,
    labelling: &str,
    options: Object,
    progress: &Progress,
    begin: Py<PyAny>,
    consume: Py<PyAny>,
) -> PyResult<Vec<PyMessage>> {
    let labelling = choose("labelling=", labelling, Labelling::ALL)?;
    let [text, label, id, weight] = columns.map(|column| column.map(ColumnRef::from));
    let keep = keep.into_iter().map(ColumnRef::from).collect();
    let wanted =
        Wanted { text, label, id, keep, weight, conditions: to_conditions(conditions)?, labelling };
    let held = hold(&shards, progress)?;
    let (shards, options) = (borrow(&held), to_options(&options, Vec::new())?);
    let messages = run(py, |runtime| {
        let documents = DocumentReader::open(runtime, &shards, &options, &wanted)?;
        attached("documents", |py| begin.call1(py, documents.layout()).map(drop))?;
        documents.read(runtime, |batch| {
            attached("documents", |py| {
                let lists = batch.iter().map(|column| {
                    let values = column.iter().map(|value| to_object(py, value));
                    PyList::new(py, values.collect::<PyResult<Vec<_>>>()?)
                });
                consume.call1(py, (lists.collect::<PyResult<Vec<_>>>()?,)).map(drop)
            })
        })
    })?;
    Ok(messages.into_iter().map(PyMessage).collect())
}

#[pyfunction]
pub fn to_csv(columns: Vec<Vec<PyBackedStr>>) -> Vec<u8> {
    table::to_csv(&columns)
}

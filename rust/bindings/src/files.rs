//! Counts the rows of a file.

use std::fs::File;
use std::path::PathBuf;

use hitmiss_core::Error;
use hitmiss_core::ingest::{self, Counted, Request};
use hitmiss_core::read::{Delimited, Sizes};
use hitmiss_core::table::ColumnRef;
use pyo3::prelude::*;

use crate::labels::option_label;
use crate::ledger::PyLedger;
use crate::runtime::run;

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

type Outcome = (PyLedger, Vec<(&'static str, String)>, Vec<String>);

/// A ledger with the options of `ledger` that holds the file, the columns read, and warnings.
#[pyfunction]
pub fn count_file(
    py: Python,
    ledger: &PyLedger,
    path: PathBuf,
    preds: Vec<PyColumn>,
    columns: [Option<PyColumn>; 4],
    threshold: Option<(f64, [Bound<PyAny>; 2])>,
) -> PyResult<Outcome> {
    let [truth, weight, group, slice] = columns.map(|column| column.map(ColumnRef::from));
    let threshold = match threshold {
        Some((at, [low, high])) => {
            Some((at, [option_label("labels=", &low)?, option_label("labels=", &high)?]))
        }
        None => None,
    };
    let request = Request {
        truth,
        preds: preds.into_iter().map(ColumnRef::from).collect(),
        weight,
        group,
        slice,
        threshold,
    };
    let name = path.to_string_lossy();
    let Counted { ledger, columns, warnings } = run(py, |runtime| {
        let file =
            File::open(&path).map_err(|source| Error::Io { path: name.to_string(), source })?;
        let source = Delimited::open(&name, file, Sizes::default(), runtime)?;
        ingest::count(runtime, &ledger.0, Box::new(source), &request)
    })?;
    Ok((PyLedger(ledger), columns, warnings))
}

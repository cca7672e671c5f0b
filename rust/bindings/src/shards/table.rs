//! Reads a `hitmiss._inputs.sources.table.Table`: Parquet, Arrow IPC or `.npy`.

use std::sync::{Arc, Mutex};

use hitmiss_core::Result;
use hitmiss_core::base::error::Field;
use hitmiss_core::base::parallel::{Runtime, lock};
use hitmiss_core::column::Column;
use hitmiss_core::io::{Consumer, Heading, Place, Rows, Source, Worker};
use hitmiss_core::labels::Label;
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use super::{Progress, attached};
use crate::labels::option_labels;
use crate::runtime::attach;
use crate::source::HeldColumn;

/// Each worker holds a decoded batch, so their number bounds the memory.
const MOST_AT_ONCE: usize = 6;

/// `size` bytes are added to `progress` as the table is read.
pub fn open(
    name: &str,
    table: &Bound<PyAny>,
    progress: Progress,
    size: u64,
) -> PyResult<Box<dyn Source>> {
    Ok(Box::new(PythonSource {
        name: name.into(),
        columns: table.getattr("columns")?.extract()?,
        named: table.getattr("named")?.extract()?,
        table: table.clone().unbind(),
        progress,
        size,
    }))
}

struct PythonSource {
    name: String,
    columns: Vec<String>,
    named: bool,
    table: Py<PyAny>,
    progress: Progress,
    size: u64,
}

impl Source for PythonSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[String] {
        &self.columns
    }

    fn heading(&self) -> Heading {
        if self.named { Heading::Named } else { Heading::Unnamed }
    }

    fn peek(&self, column: usize) -> Vec<String> {
        // A column that cannot be read is reported if it is wanted.
        attach(|py| {
            let values = self.table.call_method1(py, "peek", (column,));
            values.and_then(|values| values.extract(py)).unwrap_or_else(|error| {
                if error.is_instance_of::<pyo3::exceptions::PyKeyboardInterrupt>(py) {
                    _ = py.import("_thread").and_then(|m| m.call_method0("interrupt_main"));
                }
                Vec::new()
            })
        })
    }

    fn is_sampled(&self) -> bool {
        false
    }

    fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        attached(&self.name, |py| {
            let order = self.table.bind(py).call_method1("order", (column,))?;
            (!order.is_none()).then(|| option_labels(&self.name, &order)).transpose()
        })
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let batches = attached(&self.name, |py| {
            Ok(self.table.bind(py).call_method1("read", (wanted,))?.try_iter()?.unbind())
        })?;
        let shared = Arc::new(SharedFile { table: *self, batches, reached: Mutex::default() });
        let worker =
            |_| Box::new(PythonWorker { shared: shared.clone(), decode: None, first_row: 0 }) as _;
        Ok((0..threads.min(MOST_AT_ONCE)).map(worker).collect())
    }
}

struct SharedFile {
    table: PythonSource,
    batches: Py<PyIterator>,
    /// The rows and bytes handed out. It is never locked by a thread that holds the GIL.
    reached: Mutex<(u64, u64)>,
}

struct PythonWorker {
    shared: Arc<SharedFile>,
    decode: Option<Py<PyAny>>,
    first_row: u64,
}

impl Worker for PythonWorker {
    fn fetch(&mut self, _: &Runtime) -> Result<bool> {
        let SharedFile { table, batches, reached } = &*self.shared;
        let (rows, bytes) = &mut *lock(reached);
        let batch: Option<(u64, f64, Py<PyAny>)> = attached(&table.name, |py| {
            batches.bind(py).clone().next().map(|batch| batch?.extract()).transpose()
        })?;
        let (count, share) = batch.as_ref().map_or((0, 1.0), |batch| (batch.0, batch.1));
        let read = ((share * table.size as f64) as u64).clamp(*bytes, table.size);
        table.progress.advance(read - *bytes);
        (self.first_row, self.decode) = (*rows, batch.map(|batch| batch.2));
        (*rows, *bytes) = (*rows + count, read);
        Ok(self.decode.is_some())
    }

    fn parse(&mut self, _: &Runtime, consume: Consumer) -> Result<()> {
        let Some(decode) = self.decode.take() else { return Ok(()) };
        let columns = attached(&self.shared.table.name, |py| {
            let columns = decode.bind(py).call0()?.try_iter()?;
            columns.map(|column| HeldColumn::new(&column?, Field::Truth)).collect()
        })?;
        consume(&PythonRows { columns, first_row: self.first_row })
    }
}

struct PythonRows {
    columns: Vec<HeldColumn>,
    first_row: u64,
}

impl Rows for PythonRows {
    fn column(&self, slot: usize) -> Column<'_> {
        self.columns[slot].column()
    }

    fn place(&self, _: usize, row: usize) -> Place {
        Place::Row(self.first_row + row as u64)
    }
}

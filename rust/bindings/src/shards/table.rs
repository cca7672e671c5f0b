//! Reads a `hitmiss._inputs.sources.table.Table`: Parquet, Arrow IPC or `.npy`.

use hitmiss_core::io::{Consumer, Heading, Place, Rows, Source, Worker};
use pyo3::types::PyIterator;

use super::{Progress, attached};
use crate::prelude::*;
use crate::runtime::attach;
use crate::source::HeldColumn;

/// Each worker holds a decoded batch, so their number bounds the memory.
const MOST_AT_ONCE: usize = 6;

/// `size` bytes are added to `progress` as the table is read.
pub fn open(name: &str, table: &Bound<PyAny>, progress: Progress, size: u64) -> PyResult<Source> {
    let heading =
        if table.getattr("named")?.extract()? { Heading::Named } else { Heading::Unnamed };
    let heading = (name, table.getattr("columns")?.extract()?, heading);
    let [shown, ordered, table] = [(); 3].map(|()| (name.to_owned(), table.clone().unbind()));
    // A column that cannot be read is reported if it is wanted.
    let peek = move |column| {
        attach(|py| {
            let values = shown.1.call_method1(py, "peek", (column,));
            values.and_then(|values| values.extract(py)).unwrap_or_else(|error| {
                if error.is_instance_of::<pyo3::exceptions::PyKeyboardInterrupt>(py) {
                    _ = py.import("_thread").and_then(|m| m.call_method0("interrupt_main"));
                }
                Vec::new()
            })
        })
    };
    let order = move |column| {
        attached(&ordered.0, |py| {
            let order = ordered.1.bind(py).call_method1("order", (column,))?;
            (!order.is_none()).then(|| option_labels(&ordered.0, &order)).transpose()
        })
    };
    let start = move |wanted: &[usize], threads: usize| {
        let (name, table) = table;
        let batches = attached(&name, |py| {
            Ok(table.bind(py).call_method1("read", (wanted,))?.try_iter()?.unbind())
        })?;
        let shared =
            Arc::new(SharedFile { name, batches, progress, size, reached: Mutex::default() });
        let worker =
            |_| Box::new(PythonWorker { shared: shared.clone(), decode: None, first_row: 0 }) as _;
        Ok((0..threads.min(MOST_AT_ONCE)).map(worker).collect())
    };
    Ok(Source { order: Some(Box::new(order)), ..Source::new(heading, peek, start) })
}

struct SharedFile {
    name: String,
    batches: Py<PyIterator>,
    progress: Progress,
    size: u64,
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
        let SharedFile { name, batches, progress, size, reached } = &*self.shared;
        let (rows, bytes) = &mut *lock(reached);
        let batch: Option<(u64, f64, Py<PyAny>)> = attached(name, |py| {
            batches.bind(py).clone().next().map(|batch| batch?.extract()).transpose()
        })?;
        let (count, share) = batch.as_ref().map_or((0, 1.0), |batch| (batch.0, batch.1));
        let read = ((share * *size as f64) as u64).clamp(*bytes, *size);
        progress.advance(read - *bytes);
        (self.first_row, self.decode) = (*rows, batch.map(|batch| batch.2));
        (*rows, *bytes) = (*rows + count, read);
        Ok(self.decode.is_some())
    }

    fn parse(&mut self, _: &Runtime, consume: Consumer) -> Result<()> {
        let Some(decode) = self.decode.take() else { return Ok(()) };
        let held: Vec<HeldColumn> = attached(&self.shared.name, |py| {
            let columns = decode.bind(py).call0()?.try_iter()?;
            columns.map(|column| HeldColumn::new(&column?, Field::Truth)).collect()
        })?;
        let columns = held.iter().map(HeldColumn::column).collect();
        consume(&Rows { columns, place: &|_, row| Place::Row(self.first_row + row as u64) })
    }
}

//! Opens the files that Python found: text in Rust, and binary formats through Python.

mod changes;
mod input;
mod interruptible;
mod table;

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use changes::ChangeCheck;
use hitmiss_core::io::{self, Format, Options, Signature, Source};
use input::ShardInput;
use pyo3::pybacked::PyBackedBytes;

use crate::prelude::*;
use crate::runtime::attach;

/// Counts the bytes read or the passes begun, for another thread to show.
#[pyclass(frozen, module = "hitmiss._native")]
#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicU64>);

#[pymethods]
impl Progress {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[getter]
    fn count(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn advance(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }
}

pub struct PyShard {
    shard: Py<PyAny>,
    name: String,
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// Whether reading it uses it up.
    is_stream: bool,
    is_in_memory: bool,
    /// The name and value of each partition folder.
    partitions: Vec<(String, String)>,
    opened: AtomicBool,
    progress: Progress,
}

impl PyShard {
    pub fn new(shard: &Bound<PyAny>, progress: &Progress) -> PyResult<Self> {
        Ok(Self {
            shard: shard.clone().unbind(),
            name: shard.getattr("name")?.extract()?,
            path: shard.getattr("path")?.extract()?,
            is_stream: shard.getattr("size")?.is_none(),
            is_in_memory: shard.getattr("is_in_memory")?.extract()?,
            partitions: shard.getattr("partitions")?.extract()?,
            opened: AtomicBool::new(false),
            progress: progress.clone(),
        })
    }

    fn io(&self, source: std::io::Error) -> Error {
        Error::Io { path: self.name.clone(), source }
    }

    /// Calls Python. What it raises reaches the caller of [`crate::runtime::run`] unchanged.
    fn call<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Result<T> {
        attached(&self.name, |py| call(self.shard.bind(py)))
    }

    /// Copies a stream to a temporary file, for the formats that are not read from start to end.
    fn spool(&self, mut input: impl Read, runtime: &Runtime) -> Result<()> {
        let path: PathBuf = self.call(|shard| shard.call_method0("spool")?.extract())?;
        let mut copy = std::fs::File::create(path).map_err(|error| self.io(error))?;
        loop {
            let block = self.take(&mut input, 1 << 20, runtime)?;
            if block.is_empty() {
                return Ok(());
            }
            std::io::Write::write_all(&mut copy, &block).map_err(|error| self.io(error))?;
        }
    }

    /// The next `count` bytes, or all that are left.
    fn take(&self, input: &mut impl Read, count: usize, runtime: &Runtime) -> Result<Vec<u8>> {
        let (mut bytes, mut filled) = (vec![0; count], 0);
        while filled < count {
            runtime.check()?;
            match input.read(&mut bytes[filled..]) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return Err(self.io(error)),
            }
        }
        bytes.truncate(filled);
        Ok(bytes)
    }

    fn open_input(
        &self,
        mut input: ShardInput,
        options: &Options,
        runtime: &Runtime,
    ) -> Result<Source> {
        let start = self.take(&mut input, Signature::LENGTH, runtime)?;
        let (format, size): (Option<String>, Option<u64>) = self.call(|shard| {
            let format = match Signature::of(&start).map(|signature| signature.format) {
                // The text reader refuses it by name.
                Some(None) => None,
                found => shard.call_method1("binary_format", (found.flatten(),))?.extract()?,
            };
            Ok((format, shard.getattr("size")?.extract()?))
        })?;
        let unread = size.map_or(0, |size| size.saturating_sub(start.len() as u64));
        let mut input = Cursor::new(start).chain(input);
        let Some(format) = format else {
            let source = io::open(&self.name, Box::new(input), options, runtime)?;
            return Ok(if self.is_stream { interruptible::wrap(source) } else { source });
        };
        if self.is_stream {
            self.spool(&mut input, runtime)?;
        }
        if format == "xlsx" {
            let source = self.open_sheet(options, runtime);
            self.progress.advance(unread);
            return source;
        }
        if options.skip_rows.is_some_and(|rows| rows > 0) {
            refuse!(at &self.name => "{SKIP_ROWS} is for text files and workbooks"; "leave it out");
        }
        let holds = if options.sets {
            "sets"
        } else if options.sentences {
            "sentences"
        } else {
            "values"
        };
        self.call(|shard| {
            let table = shard.call_method1("table", (&format, holds))?;
            table::open(&self.name, &table, self.progress.clone(), unread)
        })
    }

    fn open_sheet(&self, options: &Options, runtime: &Runtime) -> Result<Source> {
        let (csv, uncomputed): (PyBackedBytes, _) =
            self.call(|shard| shard.call_method0("sheet_as_csv")?.extract())?;
        let options = Options {
            format: Some(Format::Csv),
            delimiter: Some(",".into()),
            encoding: Some("utf-8".into()),
            escape: None,
            ..options.clone()
        };
        let source = io::open(&self.name, Box::new(Cursor::new(csv)), &options, runtime)?;
        Ok(refuse_uncomputed(source, uncomputed))
    }
}

/// Refuses to read the columns of a sheet in which formulas were never computed.
///
/// `uncomputed` has each such column's position, and the name of one of its cells.
fn refuse_uncomputed(source: Source, uncomputed: Vec<(usize, String)>) -> Source {
    let (name, stored) = (source.name.clone(), source.stored);
    let start = move |wanted: &[usize], threads| {
        // A column with no values at all is not among the source's, and may be the one meant.
        let matters = |column: &usize| wanted.contains(column) || *column >= stored;
        if let Some((_, cell)) = uncomputed.iter().find(|(column, _)| matters(column)) {
            refuse!(
                "{name}: the formula in cell {cell} was never computed";
                "recalculate and save the workbook in a spreadsheet program, or write values in \
                 place of formulas"
            );
        }
        (source.start)(wanted, threads)
    };
    Source { start: Box::new(start), ..source }
}

impl io::Shard for PyShard {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_stream(&self) -> bool {
        self.is_stream
    }

    fn open(&self, options: &Options, runtime: &Runtime) -> Result<Source> {
        if self.is_stream && self.opened.swap(true, Relaxed) {
            refuse!("{} can be read only once", self.name; "save it as a file first");
        }
        if self.is_in_memory {
            let open = |own: &Bound<PyAny>| {
                table::open(&self.name, &own.getattr("rows")?, self.progress.clone(), 0)
            };
            return self.call(open);
        }
        let input = ShardInput::open(self.path.as_deref(), self.is_stream, self.progress.clone())
            .map_err(|error| self.io(error))?;
        let check = ChangeCheck::new(&self.name, self.path.as_deref(), input.file())
            .map_err(|error| self.io(error))?;
        let opened = self.open_input(input, options, runtime);
        let source = match check {
            Some(check) => check.wrap(opened)?,
            None => opened?,
        };
        Ok(source.with_partitions(&self.partitions, options))
    }
}

/// Runs `call` with the GIL. An exception travels inside the error, and `to_python` takes it out.
pub fn attached<T>(name: &str, call: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
    attach(call)
        .map_err(|error| Error::Io { path: name.into(), source: std::io::Error::other(error) })
}

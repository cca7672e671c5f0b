//! JSON Lines, and JSON documents that hold a list of records or an object of columns.
//!
//! Lines are streamed; a document is held whole, and shared out in runs of records. A value stays
//! where it was read, quotes and all, until a consumer decodes it.

mod columns;
mod document;
mod extract;
mod first_records;
mod lists;
mod paths;
mod syntax;
mod template;
mod value;

use std::collections::VecDeque;

use document::Root;
use extract::{Extractor, WantedColumn};
use first_records::FirstRecords;
use memchr::memrchr2;
use syntax::{Framing, JsonFault, Scan, Scanner, Span};

use super::stream::chunks::{ByteWindow, Chunk, Chunker};
use super::stream::lookahead::Lookahead;
use super::{ChunkSizes, Consumer, Heading, Options, Place, Rows, Source, Worker};
use crate::base::simd::Portable;
use crate::prelude::*;

const LARGEST_DOCUMENT: usize = 2 << 30;

/// Opens UTF-8 text as JSON Lines or as one document. Without `lines`, the content decides.
pub fn open(
    stream: Lookahead,
    lines: Option<bool>,
    options: &Options,
    runtime: &Runtime,
) -> Result<Source> {
    let framing = lines.map(|lines| if lines { Framing::Lines } else { Framing::Document });
    let sizes = ChunkSizes { record: LARGEST_DOCUMENT, ..options.sizes };
    let (name, chunker) = (stream.name, stream.into_chunker(sizes));
    let (longest_line, ready) = (options.sizes.record, VecDeque::new());
    let mut records = RecordStream {
        name: name.into(),
        chunker,
        framing,
        longest_line,
        ready,
        is_transposed: false,
    };
    let sample = records.sample(options, runtime)?;
    if sample.is_empty() {
        let empty = message!("{name} holds no records"; "check that it was written in full");
        return Err(empty.of(Kind::NoRows).into());
    }
    let paths = sample.scan(|json| sample.columns(json, &options.names));
    let paths = paths.map_err(|_| crate::Error::Interrupted)?;
    let columns = paths.iter().map(|path| path.name.clone()).collect();
    let heading = if sample.has_keys() { Heading::Named } else { Heading::Unnamed };
    let known = Arc::new((sample, paths));
    let shown = known.clone();
    let peek = move |column: usize| shown.0.scan(|json| shown.0.peek(json, &shown.1[column]));
    let start = move |wanted: &[usize], threads| {
        let (sample, paths) = &*known;
        let slot = |&column: &usize| {
            WantedColumn::new(
                paths[column].clone(),
                sample.scan(|json| sample.classes(json, &paths[column])),
            )
        };
        let slots = Vec::from_iter(wanted.iter().map(slot));
        let (name, framing, is_transposed) =
            (records.name.clone(), records.framing(), records.is_transposed);
        let records = Arc::new(Mutex::new(records));
        let worker = |_| {
            let extractor = Extractor::new(slots.clone(), sample.has_keys());
            let (name, records, run) = (name.clone(), records.clone(), Run::default());
            Box::new(JsonWorker { name, framing, is_transposed, records, run, extractor }) as _
        };
        Ok((0..threads).map(worker).collect())
    };
    Ok(Source::new((name, columns, heading), peek, start))
}

/// Some records of a chunk.
type Run = (Arc<Chunk>, Span);

struct RecordStream {
    name: String,
    chunker: Chunker,
    /// `None` until the text has shown more than one line. If it never does, it is a document.
    framing: Option<Framing>,
    longest_line: usize,
    /// Records that were read for the sample, and are not yet given to a worker.
    ready: VecDeque<Run>,
    /// Whether the lines were made from a document, and so are not the file's.
    is_transposed: bool,
}

fn place(chunk: &Chunk, offset: usize, is_transposed: bool, simd: Backend) -> Place {
    let line = chunk.line_at(offset, simd);
    if is_transposed { Place::Row(line - 1) } else { Place::Line(line) }
}

impl RecordStream {
    fn framing(&self) -> Framing {
        self.framing.unwrap_or(Framing::Document)
    }

    /// Reads the next lines, or the whole document.
    fn read(&mut self, chunk: &mut Chunk, runtime: &Runtime) -> Result<bool> {
        let mut too_long = false;
        let more = self.chunker.next(chunk, runtime, |ByteWindow { bytes, is_last }| {
            self.framing = self.framing.or_else(|| {
                document::framing(&Scanner::new(bytes, Framing::Document, Portable, runtime))
            });
            let (end, limit) = match self.framing {
                Some(Framing::Lines) => (memrchr2(b'\n', b'\r', bytes), self.longest_line),
                _ => (None, LARGEST_DOCUMENT),
            };
            too_long = end.is_none() && bytes.len() > limit - usize::from(!is_last);
            if is_last || too_long { bytes.len() } else { end.map_or(0, |end| end + 1) }
        })?;
        match self.framing() {
            _ if !too_long => Ok(more),
            Framing::Lines => refuse!(
                "{}, line {}: the line is longer than the limit of {} MB",
                self.name, chunk.line_at(0, runtime.simd), self.longest_line >> 20;
                "write one record on each line"
            ),
            Framing::Document => refuse!(
                "{}: the JSON document is larger than the limit of {} GB",
                self.name, LARGEST_DOCUMENT >> 30;
                "write it as JSON Lines, one record on each line, which may be of any size"
            ),
        }
    }

    /// Reads the first records, and keeps them for the workers.
    fn sample(&mut self, options: &Options, runtime: &Runtime) -> Result<FirstRecords> {
        let mut sample = FirstRecords::default();
        while !sample.is_full() {
            let mut chunk = Chunk::default();
            if !self.read(&mut chunk, runtime)? {
                break;
            }
            let (chunk, framing) = (Arc::new(chunk), self.framing());
            let bytes = &chunk.view().bytes[..chunk.end];
            let (name, is_transposed) = (self.name.clone(), self.is_transposed);
            let located = |fault: Box<JsonFault>| {
                fault.in_file(&name, |at| place(&chunk, at, is_transposed, runtime.simd))
            };
            let content = match framing {
                Framing::Lines => Root::Records(vec![[0, chunk.end]]),
                Framing::Document => vectorized!(runtime.simd, |simd| {
                    document::content(&Scanner::new(bytes, framing, simd, runtime), options)
                })
                .map_err(located)?,
            };
            let runs = match content {
                Root::Records(runs) => runs,
                Root::Keyed(lines) => {
                    self.read_instead(Box::new(std::io::Cursor::new(lines)), options);
                    continue;
                }
                Root::Object(root) => {
                    if self.transpose(&chunk, root, options, runtime).map_err(located)? {
                        continue;
                    }
                    vec![root]
                }
            };
            for run @ [start, end] in runs {
                let json = Scanner::new(&bytes[..end], framing, Portable, runtime);
                sample.add(&json, start).map_err(located)?;
                if json.gap(start) < end {
                    self.ready.push_back((chunk.clone(), run));
                }
            }
        }
        Ok(sample)
    }

    /// If the only object holds columns, switches to reading their rows and returns true.
    fn transpose(
        &mut self,
        chunk: &Arc<Chunk>,
        root: Span,
        options: &Options,
        runtime: &Runtime,
    ) -> Scan<bool> {
        let json = Scanner::new(chunk.view().bytes, Framing::Document, Portable, runtime);
        // One line of JSON Lines is a document too, so only its name or the user can tell.
        let may_be_line = self.framing.is_none();
        let mut suffixes = self.name.rsplit('.').take(2).map(str::to_ascii_lowercase);
        let is_named_lines = suffixes.any(|suffix| suffix == "jsonl" || suffix == "ndjson");
        let columns = match columns::find(&json, root, options) {
            Ok(Some(columns)) if may_be_line && is_named_lines => {
                if !columns.may_be_record {
                    let problem = message!(
                        "the file is named as JSON Lines, but its only line holds columns";
                        "{}", columns::remedy(true)
                    );
                    return JsonFault::at(root[0], problem);
                }
                return Ok(false);
            }
            Err(_) if may_be_line && is_named_lines => return Ok(false),
            found => found?,
        };
        let Some(columns) = columns else { return Ok(false) };
        if may_be_line && columns.may_be_record {
            let doubt = message!(
                "the only line may be one record, or hold a column in each list";
                "{}. {}", columns::remedy(false), columns::remedy(true).replacen("if", "If", 1)
            );
            options.remarks.add(doubt.at(&self.name));
        }
        self.read_instead(columns.into_lines(chunk.clone()), options);
        Ok(true)
    }

    /// Goes on with JSON Lines that were made from the document.
    fn read_instead(&mut self, lines: Box<dyn std::io::Read + Send>, options: &Options) {
        let sizes = ChunkSizes { record: LARGEST_DOCUMENT, ..options.sizes };
        self.chunker = Chunker::new(&self.name, lines, 1, sizes);
        (self.framing, self.is_transposed) = (Some(Framing::Lines), true);
    }
}

struct JsonWorker {
    name: String,
    framing: Framing,
    is_transposed: bool,
    records: Arc<Mutex<RecordStream>>,
    run: Run,
    extractor: Extractor,
}

impl Worker for JsonWorker {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let mut records = lock(&self.records);
        if let Some(run) = records.ready.pop_front() {
            self.run = run;
            return Ok(true);
        }
        // A chunk of lines has one owner, so its buffer is used again.
        let mut chunk = Arc::into_inner(std::mem::take(&mut self.run.0)).unwrap_or_default();
        let more = records.read(&mut chunk, runtime)?;
        let span = [0, chunk.end];
        self.run = (Arc::new(chunk), span);
        Ok(more)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let (chunk, [mut at, end]) = (&*self.run.0, self.run.1);
        let (bytes, extractor) = (&chunk.view().bytes[..end], &mut self.extractor);
        let place = |at| place(chunk, at, self.is_transposed, runtime.simd);
        while at < end {
            runtime.check()?;
            let outcome = vectorized!(runtime.simd, |simd| {
                extractor.extract(&Scanner::new(bytes, self.framing, simd, runtime), at)
            });
            // The rows before a fault are passed on first, since one of them may hold an earlier
            // error.
            if extractor.rows > 0 {
                let json = Scanner::new(bytes, self.framing, Portable, runtime);
                extractor.split_lists(&json).map_err(|fault| fault.in_file(&self.name, place))?;
                let Extractor { slots, rows, .. } = &*extractor;
                let columns =
                    slots.iter().map(|slot| slot.column(*rows, chunk.view().bytes)).collect();
                consume(&Rows {
                    columns,
                    place: &|slot, row| place(slots[slot].spans[row][0] as usize),
                })?;
            }
            at = outcome.map_err(|fault| fault.in_file(&self.name, place))?;
        }
        Ok(())
    }
}

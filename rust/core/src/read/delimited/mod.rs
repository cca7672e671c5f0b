//! Tables in plain text: CSV, TSV, other delimiters, and one label on each line.
//!
//! One thread at a time reads a chunk and finds its last whole record; all of them split chunks
//! into fields. A field stays where it was read, quotes and all, until a consumer decodes it.

mod blocks;
mod commas;
mod header;
mod layout;
mod lines;
mod record;
mod sample;
mod search;
mod separator;
mod split;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use header::Header;
use layout::Layout;
use separator::{LABEL_PREFIX, Separator};
use split::Splitter;

use super::chunks::{Chunk, Chunker, View, after_line_end, is_line_end};
use super::head::Head;
use super::{Consumer, Heading, Options, Place, Rows, Source, Worker};
use crate::Result;
use crate::column::{Column, Decode, Text, TextLayout};
use crate::parallel::{Runtime, lock};
use crate::simd::Backend;

/// The most values that [`Source::peek`] shows.
const PEEKED: usize = 20;

pub struct Delimited {
    name: String,
    layout: Layout,
    chunker: Chunker,
}

impl Delimited {
    /// Finds the header and the delimiter, for which the file's name may be a `hint`.
    pub fn open(mut head: Head, options: &Options, hint: Option<u8>) -> Result<Self> {
        let layout = Layout::find(&mut head, options, hint)?;
        Ok(Self { name: head.name.into(), layout, chunker: head.into_chunker(options.sizes) })
    }

    fn sampled(&self, column: usize) -> impl Iterator<Item = &str> {
        self.layout.rows.iter().map(move |row| row[column].as_str())
    }

    fn has_decimal_commas(&self, column: usize) -> bool {
        commas::has_decimal_commas(self.sampled(column))
    }
}

impl Source for Delimited {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[String] {
        &self.layout.header.names
    }

    fn heading(&self) -> Heading {
        self.layout.header.heading
    }

    fn peek(&self, column: usize) -> Vec<String> {
        let is_prefixed =
            column == 0 && matches!(self.layout.header.separator, Separator::FastText);
        let has_commas = self.has_decimal_commas(column);
        let shown = |value: &str| match value.as_bytes().starts_with(LABEL_PREFIX) {
            true if is_prefixed => value[LABEL_PREFIX.len()..].into(),
            _ if has_commas => value.replace(',', "."),
            _ => value.into(),
        };
        self.sampled(column).take(PEEKED).map(shown).collect()
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let decode = |&column: &usize| match self.has_decimal_commas(column) {
            _ if self.layout.is_prose => record::DECODE_VERBATIM,
            true => record::DECODE_COMMAS,
            false => record::DECODE,
        };
        let decodes = wanted.iter().map(decode).collect();
        let header = Arc::new(self.layout.header);
        let chunker = Mutex::new(self.chunker);
        let shared = Arc::new(Shared {
            name: self.name,
            header: header.clone(),
            chunker,
            decodes,
            is_prose: self.layout.is_prose,
            warnings: self.layout.warnings,
            first_doubt: u64::MAX.into(),
        });
        let worker = |_| -> Box<dyn Worker> {
            let splitter = Splitter::new(header.clone(), wanted);
            Box::new(Reader { shared: shared.clone(), chunk: Chunk::default(), splitter })
        };
        Ok((0..threads).map(worker).collect())
    }
}

struct Shared {
    name: String,
    header: Arc<Header>,
    chunker: Mutex<Chunker>,
    /// One for each wanted column.
    decodes: Vec<Decode>,
    is_prose: bool,
    warnings: Vec<String>,
    first_doubt: AtomicU64,
}

struct Reader {
    shared: Arc<Shared>,
    chunk: Chunk,
    splitter: Splitter,
}

impl Worker for Reader {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let header = &self.shared.header;
        let cut = |view: View| {
            let end = blocks::cut(header.dialect(), view, runtime.simd);
            if header.width() > 1 || self.shared.is_prose {
                end
            } else {
                before_blank_lines(&view.bytes[..end])
            }
        };
        lock(&self.shared.chunker).next(&mut self.chunk, runtime, cut)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let (Self { shared, chunk, splitter }, simd) = (self, runtime.simd);
        let outcome = splitter.split(chunk, simd);
        if let Some(at) = splitter.doubt {
            shared.first_doubt.fetch_min(chunk.line_at(at, simd), Relaxed);
        }
        // The rows before a fault may hold an earlier one.
        if !splitter.spans[0].is_empty() {
            consume(&Batch { chunk, spans: &splitter.spans, decodes: &shared.decodes, simd })?;
        }
        outcome.map_err(|fault| {
            let line = chunk.line_at(fault.at, simd);
            fault.on_line(&shared.name, line)
        })
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self.shared.warnings.clone();
        match self.shared.first_doubt.load(Relaxed) {
            u64::MAX => {}
            line => warnings.push(format!(
                "{}, line {line}: a pair of quotes spans lines that are each a whole row, so \
                 they were read as separate rows; if they are one row, save the file as CSV",
                self.shared.name
            )),
        }
        warnings
    }
}

/// Where the last line that is not blank ends.
///
/// In a single column a blank line is a missing value only if a value follows it, so blank lines
/// wait for the next chunk.
fn before_blank_lines(bytes: &[u8]) -> usize {
    let text = bytes.trim_ascii_end().len();
    match bytes[text..].iter().position(|&byte| is_line_end(byte)) {
        _ if text == 0 => 0,
        Some(padding) => after_line_end(bytes, text + padding),
        None => bytes.len(),
    }
}

struct Batch<'a> {
    chunk: &'a Chunk,
    spans: &'a [Vec<[u32; 2]>],
    decodes: &'a [Decode],
    simd: Backend,
}

impl Rows for Batch<'_> {
    fn column(&self, slot: usize) -> Column<'_> {
        let layout = TextLayout::Spans { spans: &self.spans[slot], bytes: self.chunk.view().bytes };
        Column::Text(Text { layout, decode: self.decodes[slot] })
    }

    fn place(&self, slot: usize, row: usize) -> Place {
        Place::Line(self.chunk.line_at(self.spans[slot][row][0] as usize, self.simd))
    }
}

//! Tables in plain text: CSV, TSV, other delimiters, and one label on each line.
//!
//! One thread at a time reads a chunk and finds its last whole record; all of them split chunks
//! into fields. A field stays where it was read, quotes and all, until a consumer decodes it.

mod blocks;
mod dialect;
mod fault;
mod lines;
mod record;
mod separator;
mod split;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

pub(super) use dialect::{Dialect, cell};
pub(super) use fault::Fault;
use lines::LabelLists;
pub(super) use lines::find_lines;
pub(super) use record::{
    DECODE_VERBATIM, FieldRanges, MOST_FIELDS, Stop, around_comma, find_line_end,
};
pub(super) use separator::{LABEL_PREFIX, Separator};
use split::Splitter;

use super::stream::chunks::{ByteWindow, Chunk, Chunker, after_line_end, is_line_end};
use super::stream::lookahead::Lookahead;
use super::{Consumer, Heading, LeftOut, Options, Place, Remarks, Rows, Source, Worker};
use crate::base::error::Message;
use crate::base::parallel::{Runtime, lock};
use crate::base::simd::Backend;
use crate::column::{Column, Decode, List, Text, TextLayout};
use crate::{Result, message};

/// The most values that [`Source::peek`] shows.
const PEEKED: usize = 20;

/// What sniffing found at the start of a file.
pub struct TableStart {
    pub dialect: Dialect,
    /// The offset of the first row of data.
    pub start: usize,
    /// How many lines stand above the header.
    pub titles: usize,
    /// The first rows of data.
    pub rows: Vec<Vec<String>>,
    pub doubt: Option<Message>,
}

pub struct Delimited {
    name: String,
    start: TableStart,
    chunker: Chunker,
    remarks: Remarks,
    /// Whether the user said so, which settles that a quote never joins two whole rows.
    is_named_tsv: bool,
    /// How many blank lines were skipped just before the first row.
    blank_lines: u64,
    holds_sets: bool,
}

impl Delimited {
    pub fn new(mut stream: Lookahead, start: TableStart, options: &Options) -> Self {
        let above = stream.bytes[..start.start].trim_ascii_end().len();
        let line_ends = stream.line_at(start.start) - stream.line_at(above);
        let blank_lines = line_ends.saturating_sub(u64::from(above > 0));
        stream.skip(start.start);
        let (name, remarks) = (stream.name.into(), options.remarks.clone());
        let chunker = stream.into_chunker(options.sizes);
        Self {
            name,
            start,
            chunker,
            remarks,
            blank_lines,
            holds_sets: false,
            is_named_tsv: options.format == Some(super::Format::Tsv),
        }
    }
}

impl Source for Delimited {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[String] {
        &self.start.dialect.names
    }

    fn heading(&self) -> Heading {
        self.start.dialect.heading
    }

    fn is_delimited(&self) -> bool {
        true
    }

    fn peek(&self, column: usize) -> Vec<String> {
        let is_prefixed =
            column == 0 && matches!(self.start.dialect.separator, Separator::FastText);
        let has_commas = self.start.dialect.decimal_commas[column];
        let shown = |value: &str| match value.as_bytes().starts_with(LABEL_PREFIX) {
            true if is_prefixed => value[LABEL_PREFIX.len()..].into(),
            _ if has_commas => value.replace(',', "."),
            _ => value.into(),
        };
        self.start.rows.iter().take(PEEKED).map(|row| shown(&row[column])).collect()
    }

    fn expect_sets(&mut self) {
        let TableStart { dialect, rows, .. } = &mut self.start;
        let is_fasttext = matches!(dialect.separator, Separator::FastText);
        if dialect.width() == 1 || is_fasttext {
            self.chunker.restore_blank_lines(self.blank_lines);
        }
        // With `predict-prob`, each label is followed by its probability.
        let is_predicted =
            |word: &str| word.as_bytes().starts_with(LABEL_PREFIX) || word.parse::<f64>().is_ok();
        if is_fasttext
            && dialect.width() == 2
            && rows.iter().flat_map(|row| row[1].split_whitespace()).all(is_predicted)
        {
            dialect.names = ["prediction", "probability"].map(String::from).into();
        }
        // `0,2` may be two labels. Where a number is wanted, its comma is still understood.
        dialect.decimal_commas.fill(false);
        self.holds_sets = true;
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let Self {
            name,
            start: TableStart { dialect, titles, doubt, .. },
            chunker,
            remarks,
            holds_sets,
            is_named_tsv,
            ..
        } = *self;
        remarks.leave_out(LeftOut::Title, titles as u64);
        doubt.into_iter().for_each(|doubt| remarks.add(doubt.at(&name)));
        let decode = |&column: &usize| match dialect.decimal_commas[column] {
            _ if dialect.is_prose => DECODE_VERBATIM,
            true => record::DECODE_COMMAS,
            false => record::DECODE,
        };
        let decodes = wanted.iter().map(decode).collect();
        let (dialect, chunker) = (Arc::new(dialect), Mutex::new(chunker));
        let shared =
            Arc::new(SharedFile { name, dialect, chunker, decodes, remarks, is_named_tsv });
        let worker = |_| -> Box<dyn Worker> {
            let splitter =
                Splitter::new(shared.dialect.clone(), wanted, shared.remarks.clone(), holds_sets);
            Box::new(DelimitedWorker { shared: shared.clone(), chunk: Chunk::default(), splitter })
        };
        Ok((0..threads).map(worker).collect())
    }
}

struct SharedFile {
    name: String,
    dialect: Arc<Dialect>,
    chunker: Mutex<Chunker>,
    /// One for each wanted column.
    decodes: Vec<Decode>,
    remarks: Remarks,
    is_named_tsv: bool,
}

struct DelimitedWorker {
    shared: Arc<SharedFile>,
    chunk: Chunk,
    splitter: Splitter,
}

impl Worker for DelimitedWorker {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let (dialect, holds_sets) = (&self.shared.dialect, self.splitter.holds_sets);
        let cut = |view: ByteWindow| {
            let end = blocks::cut(dialect.quoting(), view, runtime.simd);
            if dialect.width() > 1 || dialect.is_prose || holds_sets {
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
        if let Some(at) = splitter.doubt.filter(|_| !shared.is_named_tsv) {
            let doubt = message!(
                "a pair of quotes spans lines that are each a whole row";
                "if they are separate rows, give {AS_TSV}. If they are one, save the file as CSV"
            );
            shared.remarks.add_on_line(doubt.at(&shared.name), chunk.line_at(at, simd));
        }
        // The rows before a fault are passed on first, since one of them may hold an earlier error.
        if !splitter.spans[0].is_empty() {
            let is_fasttext =
                matches!(shared.dialect.separator, Separator::FastText) && !splitter.holds_sets;
            let labels = splitter.wanted.iter().position(|&column| is_fasttext && column == 0);
            let lists = labels
                .and_then(|slot| LabelLists::split(chunk.view().bytes, &splitter.spans[slot]));
            consume(&DelimitedRows { chunk, splitter, lists, decodes: &shared.decodes, simd })?;
        }
        outcome.map_err(|fault| {
            let fault = fault.with_escape_advice(chunk.view().bytes);
            fault.located(&shared.name, |at| chunk.line_at(at, simd))
        })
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

struct DelimitedRows<'a> {
    chunk: &'a Chunk,
    splitter: &'a Splitter,
    /// What the file's first column holds, if that is lists.
    lists: Option<LabelLists>,
    decodes: &'a [Decode],
    simd: Backend,
}

impl Rows for DelimitedRows<'_> {
    fn column(&self, slot: usize) -> Column<'_> {
        let text = |spans| {
            let layout = TextLayout::Spans { spans, bytes: self.chunk.view().bytes };
            Column::Text(Text { layout, decode: self.decodes[slot] })
        };
        match self.lists.as_ref().filter(|_| self.splitter.wanted[slot] == 0) {
            Some(lists) => Column::List(List::new(&lists.bounds, text(&lists.labels))),
            None => text(&self.splitter.spans[slot]),
        }
    }

    fn place(&self, slot: usize, row: usize) -> Place {
        Place::Line(self.chunk.line_at(self.splitter.spans[slot][row][0] as usize, self.simd))
    }
}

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

use dialect::DataTest;
use lines::LabelLists;
use split::Splitter;

use super::stream::chunks::{Chunk, Chunker, after_line_end, is_line_end};
use super::stream::lookahead::Lookahead;
use super::{Consumer, LeftOut, Options, Place, Rows, Source, Worker};
use crate::column::List;
use crate::prelude::*;

pub(super) use dialect::{Dialect, cell};
pub(super) use fault::Fault;
pub(super) use lines::find_lines;
pub(super) use record::{
    DECODE_VERBATIM, FieldRanges, MOST_FIELDS, Stop, around_comma, find_line_end,
};
pub(super) use separator::{LABEL_PREFIX, Separator};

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

pub fn open(mut stream: Lookahead, table: TableStart, options: &Options) -> Source {
    let TableStart { mut dialect, start, titles, mut rows, doubt } = table;
    let above = stream.bytes[..start].trim_ascii_end().len();
    let line_ends = stream.line_at(start) - stream.line_at(above);
    stream.skip(start);
    let (name, mut chunker) = (stream.name, stream.into_chunker(options.sizes));
    let is_fasttext = matches!(dialect.separator, Separator::FastText);
    if options.sets {
        if dialect.width() == 1 || is_fasttext {
            chunker.restore_blank_lines(line_ends.saturating_sub(u64::from(above > 0)));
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
    }
    rows.truncate(PEEKED);
    let (heading, commas) =
        ((name, dialect.names.clone(), dialect.heading), dialect.decimal_commas.clone());
    let peek = move |column: usize| {
        let shown = |value: &str| match value.as_bytes().starts_with(LABEL_PREFIX) {
            true if is_fasttext && column == 0 => value[LABEL_PREFIX.len()..].into(),
            _ if commas[column] => value.replace(',', "."),
            _ => value.into(),
        };
        rows.iter().map(|row| shown(&row[column])).collect()
    };
    let (name, options, chunker) = (name.into(), options.clone(), chunker.into());
    let file =
        Arc::new(SharedFile { name, is_data: DataTest::new(&dialect), dialect, options, chunker });
    let start = move |wanted: &[usize], threads| {
        file.options.remarks.leave_out(LeftOut::Title, titles as u64);
        doubt.into_iter().for_each(|doubt| file.options.remarks.add(doubt.at(&file.name)));
        let worker = |_| Box::new((Chunk::default(), Splitter::new(file.clone(), wanted))) as _;
        Ok((0..threads).map(worker).collect())
    };
    Source { is_delimited: true, ..Source::new(heading, peek, start) }
}

struct SharedFile {
    name: String,
    dialect: Dialect,
    is_data: DataTest,
    options: Options,
    chunker: Mutex<Chunker>,
}

impl Worker for (Chunk, Splitter) {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let SharedFile { dialect, options, chunker, .. } = &*self.1.file;
        let keeps_blank_lines = dialect.width() > 1 || dialect.is_prose || options.sets;
        lock(chunker).next(&mut self.0, runtime, |view| {
            let end = blocks::cut(dialect.quoting(), view, runtime.simd);
            if keeps_blank_lines { end } else { before_blank_lines(&view.bytes[..end]) }
        })
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let outcome = self.1.split(&self.0, runtime.simd);
        let (chunk, Splitter { file, wanted, spans, doubt, .. }) = &*self;
        let SharedFile { name, dialect, options, .. } = &**file;
        let (bytes, line_at) = (chunk.view().bytes, |at| chunk.line_at(at, runtime.simd));
        // If the user said that it is TSV, a quote never joins two whole rows.
        if let Some(at) = doubt.filter(|_| options.format != Some(super::Format::Tsv)) {
            let doubt = message!(
                "a pair of quotes spans lines that are each a whole row";
                "if they are separate rows, give {AS_TSV}. If they are one, save the file as CSV"
            );
            options.remarks.add_on_line(doubt.at(name), line_at(at));
        }
        // The rows before a fault are passed on first, since one of them may hold an earlier error.
        if !spans[0].is_empty() {
            let is_fasttext = matches!(dialect.separator, Separator::FastText) && !options.sets;
            let labels = wanted.iter().position(|&column| is_fasttext && column == 0);
            let lists = labels.and_then(|slot| LabelLists::split(bytes, &spans[slot]));
            let columns = wanted.iter().zip(spans).map(|(&column, spans)| {
                let decode = match dialect.decimal_commas[column] {
                    _ if dialect.is_prose => DECODE_VERBATIM,
                    true => record::DECODE_COMMAS,
                    false => record::DECODE,
                };
                let text = |spans| Column::spans(spans, bytes, decode);
                match lists.as_ref().filter(|_| column == 0) {
                    Some(lists) => Column::List(List::new(&lists.bounds, text(&lists.labels))),
                    None => text(spans),
                }
            });
            let place =
                &|slot: usize, row: usize| Place::Line(line_at(spans[slot][row][0] as usize));
            consume(&Rows { columns: columns.collect(), place })?;
        }
        outcome.map_err(|fault| fault.with_escape_advice(bytes).located(name, line_at))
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

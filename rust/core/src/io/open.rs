//! Finds out what a stream of bytes holds, and opens it as a table.

use std::io::Read;

use super::sniff::{Sniffed, sniff};
use super::stream::escapes::double_quotes;
use super::stream::lookahead::Lookahead;
use super::stream::{encoding, unpack};
use super::{ChunkSizes, Remarks, Source, conll, delimited, json};
use crate::prelude::*;

crate::choices! {
    pub enum Format {
        Csv: "csv",
        Tsv: "tsv",
        /// One value on each line, whatever it holds.
        Lines: "lines",
        JsonLines: "jsonl",
        Json: "json",
        Conll: "conll",
    }
}

/// What the user said about a file. Whatever is `None` is found from its name and content.
#[derive(Clone, Default)]
pub struct Options {
    pub format: Option<Format>,
    pub delimiter: Option<String>,
    pub header: Option<bool>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<String>,
    /// What stands before a quote inside a quoted field, if that is not a second quote.
    pub escape: Option<u8>,
    /// In a JSON document, the dotted path of the records. Empty for the document itself.
    pub records: Option<String>,
    /// The columns that were asked for by name.
    pub names: Vec<String>,
    /// Tells the usual names of columns, if they are not those of labels.
    pub usual_names: Option<fn(&str) -> bool>,
    /// Whether each line is a document, as it is written, unless the text is plainly a table.
    pub may_be_prose: bool,
    /// Whether each row is a sentence, so that plain text is CoNLL columns.
    pub sentences: bool,
    /// Whether each row holds a set of labels, so that a blank one is a row with none.
    pub sets: bool,
    /// What the user said stands between the labels in a cell. It is not guessed to end the cell.
    pub within_cells: Option<u8>,
    pub sizes: ChunkSizes,
    /// Where readers put their warnings and notes.
    pub remarks: Remarks,
}

impl Options {
    /// Whether a name is a usual one for a column. A row that holds such a name is a header.
    pub fn is_usual(&self, name: &str) -> bool {
        self.usual_names.unwrap_or(super::table::is_usual)(name)
    }
}

/// Opens text, which may be compressed. Only its first rows are read.
pub fn open(
    name: &str,
    input: Box<dyn Read + Send>,
    options: &Options,
    runtime: &Runtime,
) -> Result<Source> {
    let stream = unpack::unpack(Lookahead::new(name, input, runtime)?)?;
    let mut stream = encoding::to_utf8(stream, options.encoding.as_deref())?;
    if let Some(escape) = options.escape {
        stream = stream.through(|input| Ok(double_quotes(input, escape)))?;
    }
    stream.skip_lines(options.skip_rows.unwrap_or(0))?;
    loop {
        match sniff(name, &stream.bytes, stream.is_last, options) {
            Err(fault) => return Err(fault.located(name, |at| stream.line_at(at))),
            Ok(Sniffed::NeedsMore) => {
                stream.fill((2 * stream.bytes.len() + 1).min(options.sizes.record + 2))?;
            }
            Ok(Sniffed::Json { lines }) => return json::open(stream, lines, options, runtime),
            Ok(Sniffed::Conll) => return conll::open(stream, options),
            Ok(Sniffed::Delimited(opening)) => {
                return Ok(delimited::open(stream, *opening, options));
            }
        }
    }
}

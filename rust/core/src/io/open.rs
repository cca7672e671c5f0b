//! Finds out what a stream of bytes holds, and opens it as a table.

use std::io::Read;

use super::delimited::Delimited;
use super::escapes::Doubler;
use super::head::Head;
use super::sniff::{Sniffed, sniff};
use super::{Remarks, Sizes, Source, encoding, json, unpack};
use crate::Result;
use crate::base::parallel::Runtime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    /// One value on each line, whatever it holds.
    Lines,
    JsonLines,
    Json,
}

/// What the user said about a file. Whatever is `None` is found from its name and content.
#[derive(Clone)]
pub struct Options {
    pub format: Option<Format>,
    pub delimiter: Option<String>,
    pub header: Option<bool>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<String>,
    /// What stands before a quote inside a quoted field, if that is not a second quote.
    pub escape: Option<u8>,
    /// The columns that were asked for by name.
    pub names: Vec<String>,
    /// Whether a name is a usual one for a column. A row that holds such a name is a header.
    pub is_usual: fn(&str) -> bool,
    /// Whether each line is a document, as it is written, unless the text is plainly a table.
    pub may_be_prose: bool,
    pub sizes: Sizes,
    /// Where readers put what they have to say.
    pub remarks: Remarks,
}

impl Options {
    /// Leaves everything to be found.
    pub fn new(is_usual: fn(&str) -> bool) -> Self {
        let (format, delimiter, header, skip_rows, encoding, names, sizes) = Default::default();
        let (escape, may_be_prose, remarks) = Default::default();
        Self {
            format,
            delimiter,
            header,
            skip_rows,
            encoding,
            escape,
            remarks,
            names,
            is_usual,
            may_be_prose,
            sizes,
        }
    }
}

/// Opens text, which may be compressed. Only its first rows are read.
pub fn open(
    name: &str,
    input: Box<dyn Read + Send>,
    options: &Options,
    runtime: &Runtime,
) -> Result<Box<dyn Source>> {
    let head = unpack::unpack(Head::new(name, input, runtime)?)?;
    let mut head = encoding::to_utf8(head, options.encoding.as_deref())?;
    if let Some(escape) = options.escape {
        head = head.through(|input| Ok(Box::new(Doubler::new(input, escape))))?;
    }
    head.skip_lines(options.skip_rows.unwrap_or(0))?;
    loop {
        match sniff(name, &head.bytes, head.is_last, options) {
            Err(fault) => return Err(fault.located(name, |at| head.line_at(at))),
            Ok(Sniffed::NeedsMore) => {
                head.fill((2 * head.bytes.len() + 1).min(options.sizes.record + 2))?;
            }
            Ok(Sniffed::Json { lines }) => return json::open(head, lines, options, runtime),
            Ok(Sniffed::Delimited(opening)) => {
                return Ok(Box::new(Delimited::new(head, *opening, options)));
            }
        }
    }
}

//! Finds out what a stream of bytes holds, and opens it as a table.

use std::io::Read;

use super::delimited::Delimited;
use super::head::Head;
use super::{Sizes, Source, encoding, json, unpack};
use crate::parallel::Runtime;
use crate::{Result, refuse};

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
    /// The columns that were asked for by name.
    pub names: Vec<String>,
    /// Whether a name is a usual one for a column. A row that holds such a name is a header.
    pub is_usual: fn(&str) -> bool,
    /// Whether each line is a document, as it is written, unless the text is plainly a table.
    pub may_be_prose: bool,
    pub sizes: Sizes,
}

impl Options {
    /// Leaves everything to be found.
    pub fn new(is_usual: fn(&str) -> bool) -> Self {
        let (format, delimiter, header, skip_rows, encoding, names, sizes) = Default::default();
        let may_be_prose = false;
        Self {
            format,
            delimiter,
            header,
            skip_rows,
            encoding,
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
    head.skip_lines(options.skip_rows.unwrap_or(0))?;
    let lower = name.to_ascii_lowercase();
    let suffix = lower.rsplit('.').find(|part| !["gz", "zst", "zstd"].contains(part));
    let is_named_json = matches!(suffix, Some("json" | "jsonl" | "ndjson"));
    let lines = match options.format {
        Some(Format::JsonLines) => Some(true),
        Some(Format::Json) => Some(false),
        None if options.delimiter.is_none() && is_json(&head.bytes, is_named_json) => None,
        None if is_named_json
            && head.bytes.trim_ascii_start().first().is_some_and(|b| b"`/#".contains(b)) =>
        {
            refuse!(
                "{name}, line {}: a comment or a code fence stands before the JSON; remove it",
                head.line_at(0)
            )
        }
        _ => {
            let hint = (suffix == Some("csv")).then_some(b',');
            return Ok(Box::new(Delimited::open(head, options, hint)?));
        }
    };
    json::open(head, lines, options, runtime)
}

/// Whether text starts as JSON does, and not with a label such as `[bold]` or `[1],[2]`.
fn is_json(text: &[u8], is_named_json: bool) -> bool {
    let text = text.trim_ascii_start();
    let [open @ (b'{' | b'['), rest @ ..] = text else { return false };
    let rest = rest.trim_ascii_start();
    let starts_well = match (open, rest.first()) {
        (_, None | Some(b'"')) | (b'{', Some(b'}')) | (b'[', Some(b'{' | b']')) => true,
        (b'[', _) => {
            let mut words = rest.split(|byte| b"[],".contains(byte)).map(<[u8]>::trim_ascii);
            let word = String::from_utf8_lossy(words.find(|w| !w.is_empty()).unwrap_or(b"null"));
            word.starts_with(['"', '{'])
                || matches!(&*word, "true" | "false" | "null")
                || word.parse::<f64>().is_ok()
        }
        _ => false,
    };
    is_named_json || starts_well && !starts_with_cell(text)
}

/// Whether the first bracket closes on its line, and another field follows it there.
fn starts_with_cell(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or(text);
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, line.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if in_string => _ = bytes.next(),
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth > 1 => depth -= 1,
            b']' | b'}' => {
                return !matches!(bytes.as_slice().trim_ascii(), [] | [b','] | [b'{' | b'[', ..]);
            }
            _ => {}
        }
    }
    false
}

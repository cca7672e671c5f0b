//! Reads the header, and recognises the rows that hold no data: blank ones and its repeats.

use std::borrow::Cow;
use std::io::Read;

use super::record::{Dialect, Fields, Stop, unquote};
use super::split::Fault;
use crate::parallel::Runtime;
use crate::read::chunks::{BOM, Chunk, Chunker, View, is_line_end};
use crate::{Result, refuse};

pub struct Header {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// The names before decoding, which may have lost bytes.
    cells: Vec<Vec<u8>>,
}

impl Header {
    /// Takes the first record that is not blank from `chunker`.
    pub fn read(name: &str, chunker: &mut Chunker<impl Read>, runtime: &Runtime) -> Result<Self> {
        let (mut chunk, mut fields) = (Chunk::default(), Fields::new());
        let mut outcome = Err(Stop::NeedMore);
        let mut blank = true;
        while blank {
            let more = chunker.next(&mut chunk, runtime, |view| {
                outcome = first_record(view, &mut fields);
                match outcome {
                    Ok((_, next)) => next,
                    Err(Stop::NeedMore) => 0,
                    Err(Stop::OpenQuote(_)) => view.bytes.len(),
                }
            })?;
            if !more {
                refuse!("{name} is empty; it needs a header and at least one row");
            }
            let bytes = chunk.view().bytes;
            if bytes[..chunk.end].iter().any(|&byte| byte < b'\t') || bytes.starts_with(b"\x1f\x8b")
            {
                refuse!("{name} is not plain UTF-8 text; unpack it, or save it as CSV in UTF-8");
            }
            if let Err(Stop::OpenQuote(at)) = outcome {
                return Err(Fault::open_quote(at).in_file(name, &chunk, runtime.simd));
            }
            blank = fields.iter().all(|field| cell(&bytes[field.clone()]).is_empty());
        }
        let bytes = chunk.view().bytes;
        let cells: Vec<_> = fields.into_iter().map(|field| cell(&bytes[field]).to_vec()).collect();
        let names = cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
        let delimiter = outcome.map_or(b',', |(delimiter, _)| delimiter);
        Ok(Self { dialect: Dialect { delimiter, width: Some(cells.len()) }, names, cells })
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// Whether a record is left out. With one column, a blank line is a missing value instead.
    pub fn is_filler<'a>(&self, fields: impl ExactSizeIterator<Item = &'a [u8]> + Clone) -> bool {
        let mut cells = fields.map(cell);
        (self.width() > 1 && cells.clone().all(|cell| cell.is_empty()))
            || (cells.len() == self.width()
                && self
                    .cells
                    .iter()
                    .all(|name| cells.next().is_some_and(|c| c.eq_ignore_ascii_case(name))))
    }

    /// A quick test of one column's field that every filler passes, and few other rows do.
    pub fn filler_test(&self, column: usize) -> impl Fn(&[u8]) -> bool {
        let name = core(&self.cells[column]);
        // Doubled quotes make a field longer than its text.
        let comparable = !name.contains(&b'"');
        move |field| {
            let core = core(field);
            core.is_empty() || core.eq_ignore_ascii_case(name) || !comparable
        }
    }
}

/// Splits the first record that is not an empty line. Returns its delimiter and its end.
///
/// A tab is seldom part of a name, so it is the delimiter if it splits the record at all.
fn first_record(view: View, fields: &mut Fields) -> Result<(u8, usize), Stop> {
    let start = view.bytes.iter().take_while(|&&byte| is_line_end(byte)).count();
    let mut split = |delimiter| {
        let record = Dialect { delimiter, width: None }.record(view, start, fields)?;
        Ok((fields.len(), record.next))
    };
    let mut width = |delimiter| match split(delimiter) {
        Err(Stop::OpenQuote(_)) => Ok(0),
        other => other.map(|(width, _)| width),
    };
    let delimiter = match (width(b'\t')?, width(b';')?, width(b',')?) {
        (2.., ..) => b'\t',
        (_, semicolons, commas) if semicolons > commas.max(1) => b';',
        _ => b',',
    };
    split(delimiter).map(|(_, next)| (delimiter, next))
}

/// A field without quotes, padding, or the byte order mark that joining files leaves behind.
fn cell(field: &[u8]) -> Cow<'_, [u8]> {
    match unquote(field.strip_prefix(BOM).unwrap_or(field)) {
        Cow::Borrowed(text) => text.trim_ascii().into(),
        Cow::Owned(text) => text.trim_ascii().to_vec().into(),
    }
}

/// What is left of a field without any byte at its ends that [`cell`] might remove.
#[inline(always)]
fn core(mut field: &[u8]) -> &[u8] {
    static REMOVABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = matches!(byte as u8, 0..=b' ' | b'"' | 0xef | 0xbb | 0xbf);
            byte += 1;
        }
        table
    };
    while let [first, rest @ ..] = field
        && REMOVABLE[*first as usize]
    {
        field = rest;
    }
    while let [rest @ .., last] = field
        && REMOVABLE[*last as usize]
    {
        field = rest;
    }
    field
}

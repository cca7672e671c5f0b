//! How a file of delimited text is written, and which of its records hold no data.

use super::record::{Quoting, unquote};
use super::separator::Separator;
use crate::io::Heading;
use crate::io::stream::chunks::BOM;
use crate::prelude::*;

/// Everything that the parser needs to know of a file.
pub struct Dialect {
    pub separator: Separator,
    pub names: Vec<String>,
    pub heading: Heading,
    /// Whether a row that holds the names is the header of an appended file, and not data.
    pub skips_headers: bool,
    /// For each column, whether its numbers have decimal commas.
    pub decimal_commas: Vec<bool>,
    /// Whether each line is a document, blank or not, and quotes mean nothing.
    pub is_prose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Data,
    BlankLine,
    EmptyCells,
    Header,
    /// The header's names in another order.
    ReorderedHeader,
}

impl Dialect {
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The quoting rules, if a record can span lines.
    pub fn quoting(&self) -> Option<Quoting> {
        let Separator::Byte(delimiter) = self.separator else { return None };
        Some(Quoting { delimiter, width: Some(self.width()) })
    }

    /// What a record holds. With one column, a blank line is data: a missing value.
    pub fn content<'a>(
        &self,
        fields: impl ExactSizeIterator<Item = &'a [u8]> + Clone,
    ) -> RecordKind {
        let cells = fields.clone().map(cell);
        if self.width() > 1 && cells.clone().all(|cell| cell.is_empty()) {
            return if fields.len() > 1 { RecordKind::EmptyCells } else { RecordKind::BlankLine };
        }
        let is =
            |cell: &[u8], name: &String| String::from_utf8_lossy(cell).eq_ignore_ascii_case(name);
        if !self.skips_headers || fields.len() != self.width() {
            RecordKind::Data
        } else if cells.clone().zip(&self.names).all(|(cell, name)| is(&cell, name)) {
            RecordKind::Header
        } else if self.names.iter().all(|name| cells.clone().any(|cell| is(&cell, name))) {
            RecordKind::ReorderedHeader
        } else {
            RecordKind::Data
        }
    }
}

/// Tells from any one field of a record, and quickly, that the record is data.
pub struct DataTest {
    /// For each first byte, a bit for the length of each name that starts with it.
    lengths: [u64; 256],
    /// The bytes that only a record of data can start with.
    starts: [bool; 256],
}

impl DataTest {
    pub fn new(dialect: &Dialect) -> Self {
        let mut lengths = [0; 256];
        for name in dialect.names.iter().filter(|_| dialect.skips_headers) {
            // Doubled quotes make a field longer than its text, and decoding may have lost bytes.
            if name.contains(['"', char::REPLACEMENT_CHARACTER]) {
                lengths = [u64::MAX; 256];
            } else if let name @ [first, ..] = without_margins(name.as_bytes()) {
                for first in [first.to_ascii_lowercase(), first.to_ascii_uppercase()] {
                    lengths[usize::from(first)] |= 1 << (name.len() % 64);
                }
            }
        }
        let is_delimiter = |byte| dialect.quoting().is_none_or(|q| q.delimiter == byte);
        let starts = std::array::from_fn(|byte| {
            lengths[byte] == 0 && (byte as u8).is_ascii_alphanumeric() && !is_delimiter(byte as u8)
        });
        Self { lengths, starts }
    }

    /// True if a record with this first byte is surely data.
    #[inline(always)]
    pub fn passes_start(&self, byte: u8) -> bool {
        self.starts[usize::from(byte)]
    }

    /// True if the record is surely data. Otherwise only [`Dialect::content`] can tell.
    #[inline(always)]
    pub fn passes(&self, field: &[u8]) -> bool {
        let text = without_margins(field);
        text.first()
            .is_some_and(|&first| self.lengths[usize::from(first)] >> (text.len() % 64) & 1 == 0)
    }
}

/// A field without quotes, padding, or the byte order mark that joining files leaves behind.
pub fn cell(field: &[u8]) -> Cow<'_, [u8]> {
    match unquote(field.strip_prefix(BOM).unwrap_or(field)) {
        Cow::Borrowed(text) => text.trim_ascii().into(),
        Cow::Owned(text) => text.trim_ascii().to_vec().into(),
    }
}

/// What is left of a field without any byte at its ends that [`cell`] might remove.
#[inline(always)]
fn without_margins(mut field: &[u8]) -> &[u8] {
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

//! A table's columns, and the rows that hold no data: blank ones and repeats of the header.

use std::borrow::Cow;

use super::record::{Dialect, Fields, unquote};
use super::separator::Separator;
use super::split::Fault;
use crate::read::Heading;
use crate::read::chunks::BOM;

pub struct Header {
    pub separator: Separator,
    pub names: Vec<String>,
    pub heading: Heading,
}

impl Header {
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The quoting rules, if a record can span lines.
    pub fn dialect(&self) -> Option<Dialect> {
        let Separator::Byte(delimiter) = self.separator else { return None };
        Some(Dialect { delimiter, width: Some(self.width()) })
    }

    /// Whether the record at `start` holds data. It is a fault if it does, but in too few fields
    /// or too many.
    pub fn is_row(&self, bytes: &[u8], start: usize, fields: &Fields) -> Result<bool, Fault> {
        let fits = fields.len() == self.width();
        if (!fits || self.filler_test(0)(&bytes[fields[0].clone()]))
            && self.is_filler(fields.iter().map(|field| &bytes[field.clone()]))
        {
            return Ok(false);
        }
        if fits { Ok(true) } else { Err(Fault::wrong_width(start, fields.len(), self)) }
    }

    /// Whether a record is left out. With one column, a blank line is a missing value instead.
    pub fn is_filler<'a>(&self, fields: impl ExactSizeIterator<Item = &'a [u8]> + Clone) -> bool {
        let mut cells = fields.clone().map(cell);
        (self.width() > 1 && cells.all(|cell| cell.is_empty()))
            || (self.heading == Heading::Named
                && fields.len() == self.width()
                && fields.zip(&self.names).all(|(field, name)| {
                    String::from_utf8_lossy(&cell(field)).eq_ignore_ascii_case(name)
                }))
    }

    /// A quick test of one column's field that every filler passes, and few other rows do.
    pub fn filler_test(&self, column: usize) -> impl Fn(&[u8]) -> bool {
        let name = if self.heading == Heading::Named { &self.names[column] } else { "" };
        // Doubled quotes make a field longer than its text, and decoding may have lost bytes.
        let comparable = !name.contains(['"', char::REPLACEMENT_CHARACTER]);
        let name = core(name.as_bytes());
        move |field| {
            let core = core(field);
            core.is_empty() || core.eq_ignore_ascii_case(name) || !comparable
        }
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

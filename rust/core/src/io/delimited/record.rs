//! The grammar of delimited text, one record at a time. The vector code falls back on it.
//!
//! Quoting follows RFC 4180, with spaces allowed around a quoted field. Any other quote is text:
//! one inside a field, and one at its start that is not matched by one at its end.
//!
//! Tab-separated files are often written with no quoting at all, so there a line that is a whole
//! row stays one unless its quotes clearly join it to the next.

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::column::{Decode, parse_decimal};
use crate::io::stream::chunks::{BOM, ByteWindow, after_line_end, is_line_end};
use crate::io::stream::encoding::remedy;
use crate::prelude::*;

/// How far past a whole tab-separated row a closing quote is looked for.
const LOOK_AHEAD: usize = 1 << 20;

/// The limit on columns. Splitting stops one field past it, which bounds a record's memory.
pub const MOST_FIELDS: usize = 1_000_000;

#[derive(Clone, Copy)]
pub struct Quoting {
    pub delimiter: u8,
    /// The number of fields in a row, once the header has told it.
    pub width: Option<usize>,
}

pub struct DelimitedRecord {
    /// Where the next record starts.
    pub next: usize,
    /// Whether its quotes could also have joined several lines into one valid row.
    pub doubtful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The answer depends on bytes that have not been read.
    NeedMore,
    /// The quote at this offset is never closed.
    OpenQuote(usize),
}

/// The fields of one record, with their quotes.
pub type FieldRanges = Vec<Range<usize>>;

impl Quoting {
    pub fn quotes_are_optional(self) -> bool {
        self.delimiter == b'\t'
    }

    /// Fills `fields` from the record at `start`, whatever their number.
    pub fn record(
        self,
        view: ByteWindow,
        start: usize,
        fields: &mut FieldRanges,
    ) -> Result<DelimitedRecord, Stop> {
        let certain =
            |end| DelimitedRecord { next: after_line_end(view.bytes, end), doubtful: false };
        let line_end = find_line_end(view, start)?;
        let line = &view.bytes[start..line_end];
        let suspect = self.quotes_are_optional() && memchr(b'"', line).is_some();
        if !(suspect && self.is_whole_row(line)) {
            return self.split(view, start, usize::MAX, fields).map(certain);
        }
        let horizon = line_end + LOOK_AHEAD;
        let cut_short = view.bytes.len() > horizon;
        let near = if cut_short {
            ByteWindow { bytes: &view.bytes[..horizon], is_last: false }
        } else {
            view
        };
        let doubtful = match self.split(near, start, self.width.unwrap_or(usize::MAX), fields) {
            Ok(end) if Some(fields.len()) == self.width => {
                let mut lines = view.bytes[start..end].split(|&byte| is_line_end(byte));
                if end == line_end || !lines.all(|line| line.is_empty() || self.is_whole_row(line))
                {
                    return Ok(certain(end));
                }
                true
            }
            Err(stop) if !cut_short => return Err(stop),
            _ => false,
        };
        fields.clear();
        for end in memchr_iter(self.delimiter, line).chain([line.len()]) {
            fields.push(fields.last().map_or(start, |last| last.end + 1)..start + end);
        }
        Ok(DelimitedRecord { doubtful, ..certain(line_end) })
    }

    fn is_whole_row(self, line: &[u8]) -> bool {
        Some(memchr_iter(self.delimiter, line).count() + 1) == self.width
    }

    /// Splits by the quoting rules, and returns the last field's end. Gives up past `most` fields.
    fn split(
        self,
        view: ByteWindow,
        mut at: usize,
        most: usize,
        fields: &mut FieldRanges,
    ) -> Result<usize, Stop> {
        fields.clear();
        loop {
            let end = match self.quoted_field_end(view, at)? {
                _ if fields.len() == MOST_FIELDS => find_line_end(view, at)?,
                Some(end) => end,
                None => found(view, at, memchr3(self.delimiter, b'\n', b'\r', &view.bytes[at..]))?,
            };
            fields.push(at..end);
            if view.bytes.get(end) != Some(&self.delimiter) || fields.len() > most {
                return Ok(end);
            }
            at = end + 1;
        }
    }

    /// The end of the field at `start`, if it is a quoted one.
    fn quoted_field_end(self, view: ByteWindow, start: usize) -> Result<Option<usize>, Stop> {
        let bytes = view.bytes;
        let past_spaces = |at: usize| found(view, at, bytes[at..].iter().position(|&b| b != b' '));
        let open = past_spaces(start)?;
        if bytes.get(open) != Some(&b'"') {
            return Ok(None);
        }
        let close = found(view, open + 1, closing_quote(&bytes[open + 1..]))?;
        if close < bytes.len() {
            let end = past_spaces(close + 1)?;
            if bytes.get(end).is_none_or(|&byte| byte == self.delimiter || is_line_end(byte)) {
                return Ok(Some(end));
            }
        }
        let paired = close < bytes.len() && memchr2(b'\n', b'\r', &bytes[open..close]).is_none();
        if paired || self.quotes_are_optional() { Ok(None) } else { Err(Stop::OpenQuote(open)) }
    }
}

/// The offset of what a search from `start` found; the end of the stream stands in for it.
fn found(view: ByteWindow, start: usize, distance: Option<usize>) -> Result<usize, Stop> {
    match distance {
        Some(distance) => Ok(start + distance),
        None if view.is_last => Ok(view.bytes.len()),
        None => Err(Stop::NeedMore),
    }
}

pub fn find_line_end(view: ByteWindow, start: usize) -> Result<usize, Stop> {
    found(view, start, memchr2(b'\n', b'\r', &view.bytes[start..]))
}

/// The first quote that is not doubled.
fn closing_quote(bytes: &[u8]) -> Option<usize> {
    let mut quotes = memchr_iter(b'"', bytes);
    loop {
        let at = quotes.next()?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        quotes.next();
    }
}

/// The text that a field stands for.
pub fn unquote(field: &[u8]) -> Cow<'_, [u8]> {
    let Some(opened) = field.trim_ascii().strip_prefix(b"\"") else { return field.into() };
    match closing_quote(opened) {
        Some(close) if close + 1 < opened.len() => field.into(),
        Some(close) if memchr(b'"', opened) == Some(close) => opened[..close].into(),
        Some(close) => {
            let pieces = opened[..close].split_inclusive(|&byte| byte == b'"');
            // Every second piece is the other half of a doubled quote.
            pieces.step_by(2).collect::<Vec<_>>().concat().into()
        }
        None => field.into(),
    }
}

pub const DECODE: Decode = Decode { name: "delimited", label: |field| decode(field, Label::text) };

/// Decodes lines of prose, in which quotes are ordinary characters.
pub const DECODE_VERBATIM: Decode =
    Decode { name: "verbatim", label: |line| utf8(line).map(Label::text) };

/// Decodes a column of numbers with decimal commas.
pub const DECODE_COMMAS: Decode = Decode {
    name: "delimited with decimal commas",
    label: |field| {
        decode(field, |text| match around_comma(text.trim()) {
            Some(_) => Label::text(&text.replace(',', ".")),
            None => Label::text(text),
        })
    },
};

/// The digits on either side of a number's decimal comma.
pub fn around_comma(text: &str) -> Option<(&str, &str)> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let (whole, rest) = text.strip_prefix('-').unwrap_or(text).split_once(',')?;
    let fraction = rest.split(['e', 'E']).next()?;
    let is_number = parse_decimal(text).is_some();
    (is_digits(whole) && is_digits(fraction) && is_number).then_some((whole, fraction))
}

fn decode(field: &[u8], label: impl Fn(&str) -> Label) -> Result<Label, Message> {
    // Joining files leaves their byte order marks behind.
    utf8(&unquote(field.strip_prefix(BOM).unwrap_or(field))).map(label)
}

fn utf8(text: &[u8]) -> Result<&str, Message> {
    std::str::from_utf8(text).map_err(
        |_| message!("{} is not UTF-8", quoted(&String::from_utf8_lossy(text)); "{}", remedy()),
    )
}

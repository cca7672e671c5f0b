//! The ways in which a line is split into fields.

use memchr::memmem::Finder;
use memchr::{memchr, memchr2};

use super::record::{DelimitedRecord, FieldRanges, MOST_FIELDS, Quoting, Stop, find_line_end};
use crate::io::stream::chunks::{BOM, ByteWindow, after_line_end};
use crate::prelude::*;

pub const LABEL_PREFIX: &[u8] = b"__label__";

#[derive(Clone)]
pub enum Separator {
    /// One byte. Only here can quotes carry a record over several lines.
    Byte(u8),
    /// Several bytes, such as ` ||| `.
    Text(Box<Finder<'static>>),
    /// Runs of spaces and tabs outside quotes.
    Spaces,
    /// The first space, after LIBSVM's label.
    FirstSpace,
    /// The first space after fastText's labels, each of which is written `__label__x`.
    FastText,
    /// The line is one value.
    Nothing,
}

impl Separator {
    pub fn text(text: &str) -> Self {
        Self::Text(Box::new(Finder::new(text).into_owned()))
    }

    pub fn given(delimiter: &str) -> Result<Self, Message> {
        if delimiter.is_empty() || delimiter.contains(['"', '\n', '\r', '\0']) {
            return Err(
                message!("{DELIMITER} is empty, or holds a quote or a line break"; "give another"),
            );
        }
        Ok(match (delimiter, delimiter.trim_matches(' ').as_bytes()) {
            ("\\t" | "tab", _) => Self::Byte(b'\t'),
            ("\\s+" | "space", _) | (_, []) => Self::Spaces,
            (_, &[byte]) if delimiter.len() == 1 => Self::Byte(byte),
            _ => Self::text(delimiter),
        })
    }

    pub fn is(&self, byte: u8) -> bool {
        matches!(self, Self::Byte(own) if *own == byte)
    }

    /// Fills `fields` from the record at `start`. `width` is the number expected, if known.
    pub fn record(
        &self,
        width: Option<usize>,
        view: ByteWindow,
        start: usize,
        fields: &mut FieldRanges,
    ) -> Result<DelimitedRecord, Stop> {
        if let &Self::Byte(delimiter) = self {
            return Quoting { delimiter, width }.record(view, start, fields);
        }
        let end = find_line_end(view, start)?;
        self.split_line(&view.bytes[..end], start, fields);
        Ok(DelimitedRecord { next: after_line_end(view.bytes, end), doubtful: false })
    }

    /// Fills `fields` from the line that runs from `at` to the end of `bytes`.
    #[inline]
    pub fn split_line(&self, bytes: &[u8], mut at: usize, fields: &mut FieldRanges) {
        let end = bytes.len();
        let past_spaces = |at: usize| end - bytes[at..].trim_ascii_start().len();
        let next_space = |at: usize| memchr2(b' ', b'\t', &bytes[at..]).map_or(end, |i| at + i);
        fields.clear();
        match self {
            Self::Text(finder) => {
                while let Some(length) =
                    finder.find(&bytes[at..]).filter(|_| fields.len() < MOST_FIELDS)
                {
                    fields.push(at..at + length);
                    at += length + finder.needle().len();
                }
                fields.push(at..end);
            }
            Self::Spaces => {
                at = past_spaces(at);
                while at < end && fields.len() <= MOST_FIELDS {
                    let quoted = (bytes[at] == b'"').then(|| memchr(b'"', &bytes[at + 1..]));
                    let stop = next_space(at + quoted.flatten().unwrap_or(0));
                    fields.push(at..stop);
                    at = past_spaces(stop);
                }
            }
            Self::FirstSpace | Self::FastText => {
                at = past_spaces(at + if bytes[at..].starts_with(BOM) { BOM.len() } else { 0 });
                let mut stop = next_space(at);
                while matches!(self, Self::FastText)
                    && bytes[past_spaces(stop)..].starts_with(LABEL_PREFIX)
                {
                    stop = next_space(past_spaces(stop));
                }
                fields.extend([at..stop, past_spaces(stop)..end]);
            }
            Self::Byte(_) | Self::Nothing => fields.push(at..end),
        }
    }
}

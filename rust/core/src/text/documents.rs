//! A batch of documents, as texts, lists of tokens or token ids.

use super::Tokenizer;
use crate::column::{Decode, Value};
use crate::prelude::*;

/// The bytes or ids in one task.
const TASK_SIZE: usize = 1 << 17;
/// What a document adds to that besides its content.
const OVERHEAD: usize = 32;

pub enum Documents<'a> {
    Texts(&'a [Cow<'a, str>]),
    Column(Column<'a>),
    /// Document `i` is `tokens[offsets[i]..offsets[i + 1]]`.
    Tokens {
        tokens: &'a [Cow<'a, str>],
        offsets: &'a [usize],
    },
    Ids {
        ids: Numbers<'a>,
        offsets: &'a [i64],
    },
}

pub(super) enum Document<'a> {
    Text(Cow<'a, str>),
    Tokens(&'a [Cow<'a, str>]),
    Ids(&'a Numbers<'a>, Range<usize>),
}

pub(super) fn bad_document(row: usize, problem: impl Into<Message>) -> Error {
    BadValue::new(row, problem).in_field(Field::Document)
}

impl Documents<'_> {
    /// What is wrong with a document that is missing.
    pub fn missing() -> Message {
        message!("the document is missing"; "drop the row, or give an empty string")
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Column(column) => column.len(),
            Self::Tokens { offsets, .. } => offsets.len().saturating_sub(1),
            Self::Ids { offsets, .. } => offsets.len().saturating_sub(1),
        }
    }

    /// `None` if there are no documents to tell by, or only empty lists.
    pub fn are_ids(&self) -> Option<bool> {
        let is_blank = self.len() == 0 || matches!(self, Self::Tokens { tokens: [], .. });
        (!is_blank).then_some(matches!(self, Self::Ids { .. }))
    }

    /// A copy of each text, or `None` if the documents are tokens already.
    pub fn texts(&self, simd: Backend) -> Result<Option<Vec<String>>> {
        let text = |row| match self.get(row, simd)? {
            Document::Text(text) => Ok(Some(text.into_owned())),
            _ => Ok(None),
        };
        (0..self.len()).map(text).collect()
    }

    /// Consecutive documents of about equal size. They do not depend on the thread count.
    pub(super) fn tasks(&self, simd: Backend) -> Vec<Range<usize>> {
        // Ids are scored so fast that measuring each document would take a noticeable share.
        let step = if matches!(self, Self::Ids { .. }) { 16 } else { 1 };
        let size = |rows: Range<usize>| match self {
            Self::Texts(texts) => texts[rows.start].len(),
            Self::Column(column) => match column.value(rows.start, simd) {
                Ok(Value::Raw(bytes, _)) => bytes.len(),
                _ => 256,
            },
            Self::Tokens { offsets, .. } => 6 * (offsets[rows.end] - offsets[rows.start]),
            Self::Ids { offsets, .. } => {
                offsets[rows.end].wrapping_sub(offsets[rows.start]).clamp(0, 1 << 30) as usize
            }
        };
        let (mut tasks, mut start, mut filled) = (Vec::new(), 0, 0);
        for rows in ranges(0..self.len(), step.min(1 + self.len() / 4096)) {
            filled += size(rows.clone()) + OVERHEAD * rows.len();
            if filled >= TASK_SIZE || rows.end == self.len() {
                tasks.push(start..rows.end);
                (start, filled) = (rows.end, 0);
            }
        }
        tasks
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize, simd: Backend) -> Result<Document<'_>> {
        let text = match self {
            Self::Texts(texts) => {
                // Strings lie apart, so the processor cannot guess where the next one is.
                let next = texts.get(row + 1).map_or(&[][..], |text| text.as_bytes());
                next.iter().step_by(64).take(8).for_each(|byte| prefetch(byte));
                Cow::from(&*texts[row])
            }
            Self::Column(column) => text_in(column, row, simd)?,
            Self::Tokens { tokens, offsets } => {
                return Ok(Document::Tokens(&tokens[offsets[row]..offsets[row + 1]]));
            }
            Self::Ids { ids, offsets } => {
                let (start, end, len) = (offsets[row], offsets[row + 1], ids.len());
                if start < 0 || end < start || end as usize > len {
                    let problem = format!(
                        "offsets {start} to {end} must rise, and stay within the {len} ids"
                    );
                    return Err(bad_document(row, problem));
                }
                return Ok(Document::Ids(ids, start as usize..end as usize));
            }
        };
        if text.len() > Tokenizer::MAX_TEXT {
            let problem = message!("the document is past the limit of 256 MB"; "split it");
            return Err(bad_document(row, problem));
        }
        Ok(Document::Text(text))
    }
}

fn text_in<'a>(column: &'a Column, row: usize, simd: Backend) -> Result<Cow<'a, str>> {
    let bad = |problem: Message| bad_document(row, problem);
    match column.value(row, simd).map_err(|error| bad(error.problem))? {
        Value::Raw(bytes, decode) if decode.name == Decode::UTF8.name => {
            Decode::utf8(bytes).map(Cow::from).map_err(bad)
        }
        other => match other.into_label(row).map_err(|error| bad(error.problem))? {
            Label::Text(text) => Ok(String::from(&*text).into()),
            Label::Missing => Err(bad(Documents::missing())),
            other => Err(bad(message!("{other} is not text"; "give strings, or ids as TokenIds"))),
        },
    }
}

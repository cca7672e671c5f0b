//! A batch of documents, as texts, lists of tokens or token ids.

use std::borrow::Cow;
use std::ops::Range;

use super::{Tokenizer, Vocabulary, Workspace};
use crate::column::{Column, Decode, Dtype, Numbers, Value};
use crate::error::{BadValue, Field};
use crate::labels::Label;
use crate::parallel::ranges;
use crate::simd::Backend;
use crate::{Result, refuse};

/// The bytes or ids in one task.
const TASK_SIZE: usize = 1 << 17;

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

/// Takes the tokens of a document, in order.
pub trait Sink {
    /// The token is `window[..len]`.
    fn text(&mut self, window: &[u8], len: usize);

    fn ids(&mut self, ids: impl ExactSizeIterator<Item = u64>);
}

/// Appends each token's index, adding those that are new.
pub struct Learner<'a>(pub &'a mut Vocabulary, pub &'a mut Vec<u32>);

impl Sink for Learner<'_> {
    #[inline(always)]
    fn text(&mut self, window: &[u8], len: usize) {
        self.1.push(self.0.add(window, len));
    }

    #[inline(always)]
    fn ids(&mut self, ids: impl ExactSizeIterator<Item = u64>) {
        self.1.extend(ids.map(|id| self.0.add_id(id)));
    }
}

impl Documents<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Column(column) => column.len(),
            Self::Tokens { offsets, .. } => offsets.len().saturating_sub(1),
            Self::Ids { offsets, .. } => offsets.len().saturating_sub(1),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `None` if there are no documents to tell by.
    pub fn are_ids(&self) -> Option<bool> {
        (!self.is_empty()).then_some(matches!(self, Self::Ids { .. }))
    }

    /// Consecutive documents of about equal size. They do not depend on the thread count.
    pub fn tasks(&self, simd: Backend) -> Vec<Range<usize>> {
        let size = |row: usize| match self {
            Self::Texts(texts) => texts[row].len(),
            Self::Column(column) => match column.value(row, simd) {
                Ok(Value::Raw(bytes, _)) => bytes.len(),
                _ => 256,
            },
            Self::Tokens { offsets, .. } => 6 * (offsets[row + 1] - offsets[row]),
            Self::Ids { offsets, .. } => {
                offsets[row + 1].wrapping_sub(offsets[row]).clamp(0, 1 << 30) as usize
            }
        };
        let (mut tasks, mut start, mut filled) = (Vec::new(), 0, 0);
        for row in 0..self.len() {
            filled += size(row) + 32;
            if filled >= TASK_SIZE || row + 1 == self.len() {
                tasks.push(start..row + 1);
                (start, filled) = (row + 1, 0);
            }
        }
        tasks
    }

    /// Hands the tokens of one document to `sink`. An error's row is the document's.
    #[inline(always)]
    pub fn read(
        &self,
        row: usize,
        tokenizer: &Tokenizer,
        space: &mut Workspace,
        simd: Backend,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let bad = |problem: String| BadValue { row, problem }.in_field(Field::Document);
        let decoded;
        let text: &str = match self {
            Self::Texts(texts) => &texts[row],
            Self::Column(column) => match column.value(row, simd).map_err(|b| bad(b.problem))? {
                Value::Raw(bytes, decode) if decode.name == Decode::UTF8.name => {
                    Decode::utf8(bytes).map_err(bad)?
                }
                other => {
                    decoded = other.into_label(row).map_err(|b| bad(b.problem))?;
                    match &decoded {
                        Label::Text(text) => text,
                        Label::Missing => return Err(bad(Self::MISSING.into())),
                        other => {
                            return Err(bad(format!(
                                "{other} is not text; give strings, or ids as TokenIds"
                            )));
                        }
                    }
                }
            },
            Self::Tokens { tokens, offsets } => {
                let own = &tokens[offsets[row]..offsets[row + 1]];
                own.iter().for_each(|token| sink.text(token.as_bytes(), token.len()));
                return Ok(());
            }
            Self::Ids { ids, offsets } => {
                return read_ids(ids, [offsets[row], offsets[row + 1]], simd, sink)
                    .map_err(|e| bad(e.to_string()));
            }
        };
        if text.len() > Tokenizer::MAX_TEXT {
            return Err(bad("the document is past the limit of 256 MB; split it".into()));
        }
        tokenizer.tokenize(
            text,
            space,
            simd,
            #[inline(always)]
            |window, len| sink.text(window, len),
        );
        Ok(())
    }

    pub const MISSING: &'static str =
        "the document is missing; drop the row, or give an empty string";
}

#[inline(always)]
fn read_ids(
    ids: &Numbers,
    [start, end]: [i64; 2],
    simd: Backend,
    sink: &mut impl Sink,
) -> Result<()> {
    if start < 0 || end < start || end as usize > ids.len() {
        refuse!("offsets {start} to {end} must rise, and stay within the {} ids", ids.len());
    }
    let (span, mut signs) = (start as usize..end as usize, 0);
    if let (Dtype::I32, Some(ids)) = (ids.dtype, ids.as_slice::<i32>()) {
        signs = ids[span.clone()].iter().fold(0, |signs, id| signs | id).into();
        if signs >= 0 {
            sink.ids(ids[span].iter().map(|&id| id as u64));
        }
    } else {
        let mut keys = [0; 64];
        for some in ranges(span, 64) {
            let keys = &mut keys[..some.len()];
            ids.read_keys(some.start, keys, simd);
            signs = keys.iter().fold(signs, |signs, &id| signs | id as i64);
            sink.ids(keys.iter().copied());
        }
    }
    if signs < 0 {
        refuse!("a token id is negative; remove the padding");
    }
    Ok(())
}

//! Reads a stretch of one searched column.

use crate::column::{Encoder, Value, parse_decimal, to_float};
use crate::io::table::cell_text;
use crate::labels::Dictionary;
use crate::prelude::*;
use crate::text::{Tokenizer, WordSplit, Workspace};

/// A longer value or word is no condition.
pub const LONGEST_VALUE: usize = 200;
/// Whole numbers of this size, such as those of accounts, would lose their last digits as floats.
const LONG_CODES: Range<f64> = 9e15..2e19;

#[derive(Clone, Copy, PartialEq)]
pub enum FeatureKind {
    /// Its numbers are cut into ranges, and its other values stand for themselves.
    Column,
    /// Every value stands for itself.
    Class,
    /// It has words, and its length is a number.
    Text,
}

pub struct Feature {
    pub name: String,
    pub kind: FeatureKind,
}

pub enum Cells {
    /// For each row, a position among the values.
    Coded(Vec<u32>, Vec<Label>),
    /// NaN is missing.
    Numbers(Vec<f64>),
}

/// The rows' values as they are spelled. A list, or text that cannot be decoded, is written out.
pub fn coded(runtime: &Runtime, column: &Column, rows: Range<usize>) -> (Vec<u32>, Vec<Label>) {
    let mut encoder = Encoder::new(Dictionary::of_slices(false), runtime.simd);
    // In short blocks, since each row of a block that brings a new value takes the slow way.
    let mut codes = vec![0; rows.len()];
    let mut blocks = codes.chunks_mut(1024).zip(rows.clone().step_by(1024));
    match blocks.try_for_each(|(out, start)| encoder.encode(column, start, out)) {
        Ok(()) => (codes, encoder.labels.into_labels()),
        Err(_) => rows.zip(0..).map(|(row, at)| (at, cell_text(column, row, runtime.simd))).unzip(),
    }
}

impl Feature {
    /// A text also shows `word` each of its tokens: the row's offset, a window, and a length.
    #[inline(always)]
    pub fn read(
        &self,
        runtime: &Runtime,
        (column, rows): (&Column, Range<usize>),
        mut word: impl FnMut(usize, &[u8], usize),
    ) -> Result<Cells> {
        if self.kind != FeatureKind::Text {
            return Ok(self.values(runtime, column, rows));
        }
        let (split, ngrams) = (WordSplit::Words, Some(1..=1));
        let tokenizer = Tokenizer { split, lowercase: true, ngrams, char_ngrams: None };
        let mut space = Workspace::new(runtime);
        let lengths = rows.enumerate().map(|(offset, row)| {
            let cell = cell_text(column, row, runtime.simd);
            let text = if let Label::Text(text) = &cell { text } else { "" };
            if text.len() > Tokenizer::MAX_TEXT {
                refuse!("a text in {} has over 256 MB", self.name; "shorten it");
            }
            tokenizer.tokenize(text, &mut space, |window, len| word(offset, window, len))?;
            Ok(text.chars().count() as f64)
        });
        lengths.collect::<Result<_>>().map(Cells::Numbers)
    }

    fn values(&self, runtime: &Runtime, column: &Column, rows: Range<usize>) -> Cells {
        // Numbers that seldom repeat would each be entered in a dictionary.
        let head = coded(runtime, column, rows.start..rows.end.min(rows.start + 128));
        if self.kind == FeatureKind::Column && head.1.len() > 64 {
            let mut numbers = vec![0.0; rows.len()];
            let is_padded = |row| match column.value(row, runtime.simd) {
                Ok(Value::Raw(bytes, _)) => has_leading_zero(bytes),
                Ok(Value::Label(Label::Text(text))) => has_leading_zero(text.as_bytes()),
                _ => false,
            };
            let is_numeric = matches!(column.innermost(), Column::Numbers(_));
            if column.read_floats(rows.start, &mut numbers, runtime.simd).is_ok()
                && !numbers.iter().any(|number| LONG_CODES.contains(&number.abs()))
                && (is_numeric || !rows.clone().any(is_padded))
            {
                return Cells::Numbers(numbers);
            }
        }
        let (codes, values) = coded(runtime, column, rows);
        Cells::Coded(codes, values.iter().map(Label::as_in_file).collect())
    }

    /// The number that a value is, unless it stands for itself as `007` does. NaN is missing.
    pub fn number(&self, value: &Label) -> Option<f64> {
        let number = match value {
            _ if self.kind == FeatureKind::Class => None,
            Label::Bool(_) => None,
            Label::Text(text) if has_leading_zero(text.as_bytes()) => None,
            // The second refuses what could be a thousands separator.
            Label::Text(text) => parse_decimal(text).and_then(|_| to_float(value, 0).ok()),
            other => Some(other.to_float().unwrap_or(f64::NAN)),
        };
        number.filter(|own| !LONG_CODES.contains(&own.abs()))
    }
}

fn has_leading_zero(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'0', b'0'..=b'9', ..])
}

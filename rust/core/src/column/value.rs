//! Single values, for columns such as ids and documents in which nearly every row differs.

use super::{Decode, Mask};
use crate::prelude::*;

pub enum Value<'a> {
    /// Text that has yet to be decoded.
    Raw(&'a [u8], Decode),
    Label(Label),
}

impl Value<'_> {
    pub fn into_label(self, row: usize) -> Result<Label, BadValue> {
        match self {
            Self::Raw(bytes, decode) => {
                (decode.label)(bytes).map_err(|problem| BadValue::new(row, problem))
            }
            Self::Label(label) => Ok(label),
        }
    }
}

impl<'a> Column<'a> {
    #[inline(always)]
    pub fn value(&self, row: usize, simd: Backend) -> Result<Value<'a>, BadValue> {
        match self {
            Self::Text(text) => Ok(Value::Raw(text.get(row), text.decode)),
            other => other.nested_value(row, simd).map_err(|bad| BadValue { row, ..bad }),
        }
    }

    fn nested_value(&self, row: usize, simd: Backend) -> Result<Value<'a>, BadValue> {
        let key = |numbers: &super::Numbers| {
            let mut key = [0];
            numbers.read_keys(row, &mut key, simd);
            key[0]
        };
        let missing = Ok(Value::Label(Label::Missing));
        match self {
            Self::Numbers(numbers) => Ok(Value::Label(numbers.dtype.label(key(numbers)))),
            Self::Labels(labels) => Ok(Value::Label(labels[row].clone())),
            Self::Nullable { mask: Mask::Valid(bits), .. } if !bits.get(row) => missing,
            Self::Nullable { mask: Mask::Missing(flags), .. } if key(flags) != 0 => missing,
            Self::Nullable { values, .. } => values.value(row, simd),
            Self::Coded { codes, values, .. } => match key(codes) as usize {
                index if index < values.len() => values.value(index, simd),
                _ => missing,
            },
            Self::Selected { values, rows } => values.value(rows[row] as usize, simd),
            Self::Repeated { values, times } => values.value(row / times, simd),
            Self::Chunks(_) => {
                let (piece, rows) = self.piece_at(row);
                piece.value(row - rows.start, simd)
            }
            _ => Ok(Value::Label(self.distinct(row..row + 1, false, simd)?.0.swap_remove(0))),
        }
    }
}

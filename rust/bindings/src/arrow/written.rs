//! Arrow values that are written out before they are read: decimals, UUIDs and fixed-size bytes.

use std::fmt::Display;
use std::io::Write;

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use hitmiss_core::column::{Decode, Text, TextLayout};

use super::chunk::fixed;
use crate::prelude::*;

const NUMBER: Decode = Decode {
    name: "decimal",
    label: |bytes| {
        let text = Decode::utf8(bytes)?;
        let inexact = |_| text.parse().map(Label::from_float);
        text.parse().map(Label::Int).or_else(inexact).map_err(|error| error.to_string().into())
    },
};

pub struct Written {
    offsets: Vec<i64>,
    bytes: Vec<u8>,
    decode: Decode,
}

impl Written {
    fn new(len: usize, decode: Decode, write: impl Fn(usize, &mut Vec<u8>)) -> Self {
        let (mut offsets, mut bytes) = (vec![0], Vec::new());
        offsets.extend((0..len).map(|row| {
            write(row, &mut bytes);
            bytes.len() as i64
        }));
        Self { offsets, bytes, decode }
    }

    pub fn bytes(data: &ArrayData, size: usize) -> Self {
        let all = fixed(data, size);
        Self::new(data.len(), Decode::UTF8, |row, out| out.extend(&all[row * size..][..size]))
    }

    pub fn uuids(data: &ArrayData) -> Self {
        let all = fixed(data, 16).as_chunks::<16>().0;
        Self::new(data.len(), Decode::UTF8, |row, out| {
            for (index, byte) in all[row].iter().enumerate() {
                out.extend(matches!(index, 4 | 6 | 8 | 10).then_some(b'-'));
                out.extend([byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[half as usize]));
            }
        })
    }

    /// `None` for any other type.
    pub fn decimals(data: &ArrayData, as_text: bool) -> Option<Self> {
        let decode = if as_text { Decode::UTF8 } else { NUMBER };
        Some(match *data.data_type() {
            DataType::Decimal32(_, scale) => Self::scaled::<Decimal32Type>(data, scale, decode),
            DataType::Decimal64(_, scale) => Self::scaled::<Decimal64Type>(data, scale, decode),
            DataType::Decimal128(_, scale) => Self::scaled::<Decimal128Type>(data, scale, decode),
            DataType::Decimal256(_, scale) => Self::scaled::<Decimal256Type>(data, scale, decode),
            _ => return None,
        })
    }

    fn scaled<T>(data: &ArrayData, scale: i8, decode: Decode) -> Self
    where
        T: ArrowPrimitiveType<Native: Display>,
    {
        let mut data = data.clone();
        data.align_buffers();
        Self::new(data.len(), decode, |row, out| {
            write_decimal(data.buffer::<T::Native>(0)[row], scale, out);
        })
    }

    pub fn column(&self) -> Column<'_> {
        let layout = TextLayout::Offsets64 { offsets: &self.offsets, bytes: &self.bytes };
        Column::Text(Text { layout, decode: self.decode })
    }
}

/// Writes `units` times ten to the power of `-scale`, with no exponent and no needless zeros.
fn write_decimal(units: impl Display, scale: i8, out: &mut Vec<u8>) {
    let (start, places) = (out.len(), usize::from(scale.unsigned_abs()));
    _ = write!(out, "{units}");
    if out[start] == b'0' {
        return;
    } else if scale <= 0 {
        return out.resize(out.len() + places, b'0');
    }
    let digits = start + usize::from(out[start] == b'-');
    let lacking = (places + 1).saturating_sub(out.len() - digits);
    out.splice(digits..digits, std::iter::repeat_n(b'0', lacking));
    out.insert(out.len() - places, b'.');
    while out.pop_if(|last| *last == b'0').is_some() {}
    out.pop_if(|last| *last == b'.');
}

//! What each Arrow type means as a column.

use arrow_data::ArrayData;
use arrow_schema::DataType;
use arrow_schema::DataType::*;
use hitmiss_core::column::{Bits, Decode, Mask, Strided, Text, TextLayout};

use super::written::Written;
use crate::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct ChunkOptions<'a> {
    pub extension: Option<&'a str>,
    /// In a file, a decimal is the text that a CSV cell would hold.
    pub in_file: bool,
}

/// One Arrow array.
pub struct ArrowChunk {
    data: ArrayData,
    form: ArrowForm,
}

enum ArrowForm {
    Missing,
    Bits,
    Numbers(Dtype),
    Text,
    Written(Written),
    /// The type of the codes, and what they stand for.
    Dictionary(Dtype, Box<ArrowChunk>),
    /// The run that each row is in, and the value of each run.
    Runs(Vec<u64>, Box<ArrowChunk>),
}

/// Whether a [`ArrowChunk`] of this type is made without a pass over its rows.
pub fn is_borrowed(data_type: &DataType) -> bool {
    !(data_type.is_decimal() || matches!(data_type, FixedSizeBinary(_) | RunEndEncoded(..)))
}

impl ArrowChunk {
    pub fn new(data: &ArrayData, how: ChunkOptions) -> Result<Self> {
        let child = |index: usize| Self::new(&data.child_data()[index], how).map(Box::new);
        let form = match (data.data_type(), how.extension) {
            (Dictionary(codes, _), _) => ArrowForm::Dictionary(dtype(codes)?, child(0)?),
            (RunEndEncoded(..), _) => ArrowForm::Runs(run_of_each_row(data)?, child(1)?),
            (_, Some("pandas.period")) => {
                refuse!("the values are periods"; "convert them with pandas' astype(str)")
            }
            (Int8, Some("arrow.bool8")) => ArrowForm::Numbers(Dtype::Bool),
            (FixedSizeBinary(16), Some("arrow.uuid")) => ArrowForm::Written(Written::uuids(data)),
            (FixedSizeBinary(size), _) => ArrowForm::Written(Written::bytes(data, *size as usize)),
            (Null, _) => ArrowForm::Missing,
            (Boolean, _) => ArrowForm::Bits,
            (Utf8 | Binary | LargeUtf8 | LargeBinary | Utf8View | BinaryView, _) => ArrowForm::Text,
            (other, _) => match Written::decimals(data, how.in_file) {
                Some(decimals) => ArrowForm::Written(decimals),
                None => ArrowForm::Numbers(dtype(other)?),
            },
        };
        Ok(Self { data: data.clone(), form })
    }

    pub fn len(&self) -> usize {
        self.data.len()
    }

    pub fn float_size(&self) -> Option<usize> {
        match &self.form {
            ArrowForm::Numbers(dtype) => dtype.is_float().then(|| dtype.size()),
            ArrowForm::Dictionary(_, values) | ArrowForm::Runs(_, values) => values.float_size(),
            _ => None,
        }
    }

    pub fn categories(&self) -> Option<&Self> {
        if let ArrowForm::Dictionary(_, values) = &self.form { Some(values) } else { None }
    }

    pub fn column(&self) -> Column<'_> {
        let (data, len) = (&self.data, self.len());
        let numbers = |dtype: Dtype| {
            let items = Strided::contiguous(fixed(data, dtype.size()), dtype.size());
            Numbers { items, dtype, swapped: false }
        };
        let values = match &self.form {
            _ if len == 0 => Column::Labels(&[]),
            ArrowForm::Missing => Column::missing(len),
            ArrowForm::Bits => {
                Column::Bits(Bits { bytes: &data.buffers()[0], offset: data.offset(), len })
            }
            ArrowForm::Numbers(dtype) => Column::Numbers(numbers(*dtype)),
            ArrowForm::Text => Column::Text(Text { layout: layout(data), decode: Decode::UTF8 }),
            ArrowForm::Written(written) => written.column(),
            ArrowForm::Dictionary(codes, values) => Column::coded(numbers(*codes), values.column()),
            ArrowForm::Runs(runs, values) => {
                Column::coded(Numbers::from_slice(runs, Dtype::U64), values.column())
            }
        };
        match data.nulls().filter(|nulls| nulls.null_count() > 0) {
            Some(nulls) => {
                let valid = Bits { bytes: nulls.validity(), offset: nulls.offset(), len };
                Column::Nullable { values: Box::new(values), mask: Mask::Valid(valid) }
            }
            None => values,
        }
    }
}

/// The bytes of an array whose values each take `size`.
pub fn fixed(data: &ArrayData, size: usize) -> &[u8] {
    match data.len() {
        0 => &[],
        len => &data.buffers()[0][data.offset() * size..][..len * size],
    }
}

fn layout(data: &ArrayData) -> TextLayout<'_> {
    let (buffers, len) = (data.buffers(), data.len());
    match data.data_type() {
        Utf8 | Binary => {
            TextLayout::Offsets32 { offsets: &data.buffer(0)[..=len], bytes: &buffers[1] }
        }
        LargeUtf8 | LargeBinary => {
            TextLayout::Offsets64 { offsets: &data.buffer(0)[..=len], bytes: &buffers[1] }
        }
        _ => {
            let (views, texts) = (fixed(data, 16), buffers[1..].iter().map(|text| text.as_slice()));
            let buffers = texts.chain([views]).collect();
            TextLayout::Views { views: views.as_chunks().0, buffers }
        }
    }
}

fn dtype(data_type: &DataType) -> Result<Dtype> {
    let kind = match data_type {
        number if number.is_signed_integer() => b'i',
        number if number.is_unsigned_integer() => b'u',
        number if number.is_floating() => b'f',
        _ => 0,
    };
    let remedy = match data_type.is_nested() {
        true => "choose one of their fields, or give each row one label",
        false => "cast them to integers or strings",
    };
    match data_type.primitive_width().and_then(|size| Dtype::from_numpy(kind, size)) {
        Some(dtype) => Ok(dtype),
        None => refuse!("values of type {data_type} cannot be labels"; "{remedy}"),
    }
}

fn run_of_each_row(data: &ArrayData) -> Result<Vec<u64>> {
    let ends = &data.child_data()[0];
    let end = |run: usize| match ends.data_type() {
        Int16 => ends.buffer::<i16>(0)[run] as usize,
        Int32 => ends.buffer::<i32>(0)[run] as usize,
        _ => ends.buffer::<i64>(0)[run] as usize,
    };
    let mut runs = memory::try_with_capacity(data.len())?;
    for run in 0..ends.len() {
        runs.resize(end(run).saturating_sub(data.offset()).min(data.len()), run as u64);
    }
    Ok(runs)
}

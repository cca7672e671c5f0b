//! Borrowed columns of values, in the layouts that numpy, Arrow and the file readers use.
//!
//! Nothing is converted whole: consumers ask for a block of rows at a time.

mod buffer;
mod cells;
mod combined;
mod encode;
mod list;
mod matrix;
mod numbers;
mod printed;
mod shape;
mod strided;
mod text;
mod value;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::labels::Dictionary;
use crate::prelude::*;

pub use buffer::{MatrixBuffer, Scratch};
pub use cells::{SplitCells, are_packed_flags};
pub use combined::Combined;
pub use encode::Encoder;
pub use list::{Bounds, List, SPAN_KEYS};
pub use matrix::Matrix;
pub use numbers::{Dtype, Numbers};
pub use printed::printed_items;
pub use shape::{Shape, ShapeBuffers};
pub use strided::Strided;
pub use text::{Decode, Text, TextLayout, parse_decimal, to_float};
pub use value::Value;

/// A column is *plain*, with one value in each row, unless it is a `Matrix` or a `List`. Those two
/// are never wrapped in another variant, except as the items of a list.
#[derive(Clone)]
pub enum Column<'a> {
    Numbers(Numbers<'a>),
    Bits(Bits<'a>),
    Text(Text<'a>),
    Labels(&'a [Label]),
    /// Indexes into `values`; a negative one is missing. Build it with [`Column::coded`].
    Coded {
        codes: Numbers<'a>,
        values: Box<Column<'a>>,
        id: u64,
    },
    Nullable {
        values: Box<Column<'a>>,
        mask: Mask<'a>,
    },
    /// Pieces in order, each with the row at which it starts.
    Chunks(Vec<(usize, Column<'a>)>),
    /// Each value stands for `times` rows.
    Repeated {
        values: Box<Column<'a>>,
        times: usize,
    },
    /// Some rows of `values`, in rising order. The others are never looked at.
    Selected {
        values: Box<Column<'a>>,
        rows: &'a [u32],
    },
    Matrix(Matrix<'a>),
    List(List<'a>),
    /// The class of each row's largest score.
    Largest(Matrix<'a>),
    /// The second of two labels where the score is at least `at`, else the first.
    Threshold {
        scores: Box<Column<'a>>,
        at: f64,
        labels: &'a [Label],
    },
}

/// Booleans packed eight to a byte, lowest bit first.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
    pub len: usize,
}

impl Bits<'_> {
    #[inline(always)]
    fn get(&self, row: usize) -> bool {
        self.bytes[(self.offset + row) / 8] >> ((self.offset + row) % 8) & 1 == 1
    }

    fn unpack(&self, rows: Range<usize>) -> Vec<bool> {
        let (first, end) = (self.offset + rows.start, self.offset + rows.end);
        let eights = self.bytes[first / 8..end.div_ceil(8)].iter();
        let eights = eights.map(|byte| std::array::from_fn::<_, 8, _>(|i| byte >> i & 1 == 1));
        eights.collect::<Vec<_>>().as_flattened()[first % 8..][..rows.len()].to_vec()
    }
}

/// Says which rows hold a value. What lies under the others is arbitrary.
#[derive(Clone)]
pub enum Mask<'a> {
    Valid(Bits<'a>),
    Missing(Numbers<'a>),
}

impl Mask<'_> {
    fn validity(&self, rows: Range<usize>, simd: Backend) -> Vec<bool> {
        match self {
            Self::Valid(bits) => bits.unpack(rows),
            Self::Missing(flags) => {
                let mut keys = vec![0; rows.len()];
                flags.read_i32(rows.start, &mut keys, simd);
                keys.iter().map(|&flag| flag == 0).collect()
            }
        }
    }
}

impl<'a> Column<'a> {
    pub fn coded(codes: Numbers<'a>, values: Self) -> Self {
        // Lets an encoder tell whether it has met these values before.
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self::Coded { codes, values: Box::new(values), id: NEXT_ID.fetch_add(1, Relaxed) }
    }

    /// The values that `spans` mark in `bytes`, undecoded.
    pub fn spans(spans: &'a [[u32; 2]], bytes: &'a [u8], decode: Decode) -> Self {
        Self::Text(Text { layout: TextLayout::Spans { spans, bytes }, decode })
    }

    /// That many missing values.
    pub fn missing(rows: usize) -> Self {
        static MISSING: [Label; 1] = [Label::Missing];
        Self::Repeated { values: Box::new(Self::Labels(&MISSING)), times: rows }
    }

    /// Joins pieces end to end.
    pub fn concat(pieces: Vec<Self>) -> Self {
        let mut end = 0;
        let placed = pieces.into_iter().filter(|piece| !piece.is_empty()).map(|piece| {
            end += piece.len();
            (end - piece.len(), piece)
        });
        let mut placed: Vec<_> = placed.collect();
        if placed.len() == 1 { placed.remove(0).1 } else { Self::Chunks(placed) }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) | Self::Coded { codes: numbers, .. } => numbers.len(),
            Self::Bits(bits) => bits.len,
            Self::Text(text) => text.len(),
            Self::Labels(labels) => labels.len(),
            Self::Nullable { values, .. } | Self::Threshold { scores: values, .. } => values.len(),
            Self::Chunks(pieces) => pieces.last().map_or(0, |(start, last)| start + last.len()),
            Self::Repeated { values, times } => values.len() * times,
            Self::Selected { rows, .. } => rows.len(),
            Self::Matrix(matrix) | Self::Largest(matrix) => matrix.rows(),
            Self::List(list) => list.rows(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What holds the values, under any codes, masks and selections.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Coded { values, .. }
            | Self::Nullable { values, .. }
            | Self::Repeated { values, .. }
            | Self::Selected { values, .. } => values.innermost(),
            Self::Chunks(pieces) => pieces.first().map_or(self, |(_, first)| first.innermost()),
            _ => self,
        }
    }

    /// Roughly how many bytes are read for each row, to size tasks by.
    pub fn row_bytes(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.dtype.size(),
            Self::Matrix(matrix) | Self::Largest(matrix) => 8 * matrix.width,
            Self::List(list) => 16 * (1 + list.items.len() / list.rows().max(1)),
            Self::Chunks(pieces) => pieces.first().map_or(1, |(_, first)| first.row_bytes()),
            _ => 16,
        }
    }

    /// The piece that holds `row`, and the rows that the piece spans.
    pub fn piece_at(&self, row: usize) -> (&Self, Range<usize>) {
        match self {
            Self::Chunks(pieces) => {
                let (start, piece) = &pieces[pieces.partition_point(|(at, _)| *at <= row) - 1];
                (piece, *start..start + piece.len())
            }
            whole => (whole, 0..whole.len()),
        }
    }

    /// Calls `read` with each stretch of a chunked or selected column under `out`: the column that
    /// holds it, its first row there, and its part of `out`.
    fn by_piece<T>(
        &self,
        start: usize,
        out: &mut [T],
        mut read: impl FnMut(&Self, usize, &mut [T]) -> Result<(), BadValue>,
    ) -> Result<(), BadValue> {
        let mut done = 0;
        while done < out.len() {
            let row = start + done;
            let (piece, first, len) = match self {
                Self::Selected { values, rows } => {
                    let run = rows[row..start + out.len()].iter().zip(rows[row]..);
                    (&**values, rows[row] as usize, run.take_while(|(a, b)| *a == b).count())
                }
                _ => {
                    let (piece, span) = self.piece_at(row);
                    (piece, row - span.start, (span.end - row).min(out.len() - done))
                }
            };
            read(piece, first, &mut out[done..done + len])
                .map_err(|bad| BadValue { row: (bad.row + row).saturating_sub(first), ..bad })?;
            done += len;
        }
        Ok(())
    }

    /// Fills `out` with the 0 or 1 that a threshold makes of the rows from `start` on, if those are
    /// its labels, the scores are plain floats, and none is NaN.
    pub fn decide(&self, start: usize, out: &mut [u8], simd: Backend) -> bool {
        #[inline(always)]
        fn cut<T: Copy + PartialOrd>(scores: &[T], at: T, out: &mut [u8]) -> bool {
            let each = out.iter_mut().zip(scores);
            each.fold(true, |all, (slot, &score)| {
                *slot = u8::from(score >= at);
                all & ((score >= at) | (score < at))
            })
        }
        let Self::Threshold { scores, at, labels: [Label::Int(0), Label::Int(1)] } = self else {
            return false;
        };
        let Self::Numbers(scores) = &**scores else { return false };
        match (scores.dtype, scores.as_slice::<f32>(), scores.as_slice::<f64>()) {
            (Dtype::F32, Some(all), _) => {
                vectorized!(simd, |_| cut(&all[start..], *at as f32, out))
            }
            (Dtype::F64, _, Some(all)) => vectorized!(simd, |_| cut(&all[start..], *at, out)),
            _ => false,
        }
    }

    /// As [`Encoder::distinct`]. `in_file` reads text as cells.
    pub fn distinct(
        &self,
        rows: Range<usize>,
        in_file: bool,
        simd: Backend,
    ) -> Result<encode::Distinct, BadValue> {
        Encoder::new(Dictionary::of_slices(in_file), simd).distinct(self, rows)
    }

    /// Every value of a short column.
    pub fn to_labels(&self, simd: Backend) -> crate::Result<Vec<Label>> {
        let (seen, codes) = self.distinct(0..self.len(), false, simd).map_err(|bad| bad.problem)?;
        Ok(codes.iter().map(|&code| seen[code as usize].clone()).collect())
    }

    /// Fills `out` with the numbers from row `start` on. A missing one is NaN.
    pub fn read_floats(
        &self,
        start: usize,
        out: &mut [f64],
        simd: Backend,
    ) -> Result<(), BadValue> {
        let rows = start..start + out.len();
        match self {
            Self::Numbers(numbers) => numbers.read_floats(start, out, simd),
            Self::Text(text) => return text.read_floats(start, out),
            Self::Chunks(_) | Self::Selected { .. } => {
                return self
                    .by_piece(start, out, |piece, at, out| piece.read_floats(at, out, simd));
            }
            Self::Nullable { values, mask } if matches!(**values, Self::Numbers(_)) => {
                values.read_floats(start, out, simd)?;
                for (value, valid) in out.iter_mut().zip(mask.validity(rows, simd)) {
                    *value = if valid { *value } else { f64::NAN };
                }
            }
            _ => {
                let (seen, codes) = self.distinct(rows.clone(), false, simd)?;
                for ((value, code), row) in out.iter_mut().zip(codes).zip(rows) {
                    *value = text::to_float(&seen[code as usize], row)?;
                }
            }
        }
        Ok(())
    }
}

//! Owned storage that a column can borrow from.

use super::{Matrix, SplitCells};
use crate::prelude::*;

/// A float of any width that has only these bytes is NaN.
const NAN_BYTE: u8 = 0xff;

/// Room for the values of a column that is made from another. It is reused from batch to batch.
#[derive(Clone, Default)]
pub struct Scratch {
    pub labels: Vec<Label>,
    pub floats: Vec<f64>,
    pub cells: SplitCells,
}

/// The rows of a matrix, kept as floats of the width that they came in.
///
/// The width matters beyond memory: a threshold is rounded as the scores were.
#[derive(Clone)]
pub struct MatrixBuffer {
    bytes: Vec<u8>,
    dtype: Dtype,
    width: usize,
}

impl Default for MatrixBuffer {
    fn default() -> Self {
        Self::new(Dtype::F64, 1)
    }
}

impl MatrixBuffer {
    /// An empty buffer for numbers of this type. Integers are kept as `f64`.
    pub fn new(dtype: Dtype, width: usize) -> Self {
        Self { bytes: Vec::new(), dtype: if dtype.is_float() { dtype } else { Dtype::F64 }, width }
    }

    /// A copy of the given stretches of rows.
    pub fn copy(matrix: &Matrix, rows: impl Iterator<Item = Range<usize>>, simd: Backend) -> Self {
        let mut copy = Self::new(matrix.values.dtype, matrix.width);
        let mut floats = Vec::new();
        for rows in rows {
            floats.resize(rows.len() * matrix.width, 0.0);
            matrix.read(rows.start, &mut floats, simd);
            copy.push(&floats);
        }
        copy
    }

    pub fn rows(&self) -> usize {
        self.bytes.len() / self.row_bytes()
    }

    fn row_bytes(&self) -> usize {
        self.width * self.dtype.size()
    }

    /// Adds whole rows, whose values this buffer's type holds exactly.
    pub fn push(&mut self, values: &[f64]) {
        let each = values.iter();
        match self.dtype {
            Dtype::F16 => {
                self.bytes.extend(each.flat_map(|&x| half::f16::from_f64(x).to_ne_bytes()));
            }
            Dtype::Bf16 | Dtype::F32 => {
                self.bytes.extend(each.flat_map(|&x| (x as f32).to_ne_bytes()))
            }
            _ => self.bytes.extend_from_slice(bytemuck::cast_slice(values)),
        }
    }

    /// Adds missing rows until there are that many.
    pub fn pad_to(&mut self, rows: usize) -> Result<()> {
        let len = rows * self.row_bytes();
        let more = len.saturating_sub(self.bytes.len());
        memory::try_reserve(&mut self.bytes, more)?;
        self.bytes.resize(len, NAN_BYTE);
        Ok(())
    }

    pub fn matrix<'a>(&'a self, rows: Range<usize>, classes: &'a [Label]) -> Matrix<'a> {
        let bytes = &self.bytes[rows.start * self.row_bytes()..rows.end * self.row_bytes()];
        Matrix::new(Numbers::from_slice(bytes, self.dtype), self.width).with_classes(classes)
    }

    pub fn drop_first(&mut self, rows: usize) {
        self.bytes.drain(..rows * self.row_bytes());
    }

    pub fn append(&mut self, mut later: Self, simd: Backend) -> Result<()> {
        self.align(&mut later, simd)?;
        memory::try_reserve(&mut self.bytes, later.bytes.len())?;
        self.bytes.extend_from_slice(&later.bytes);
        Ok(())
    }

    /// Writes each row of `from` to its place here, and drops those whose place is past the end.
    pub fn scatter(&mut self, from: &mut Self, places: &[u32], simd: Backend) -> Result<()> {
        self.align(from, simd)?;
        let (size, rows) = (self.row_bytes(), self.rows());
        for (row, &place) in from.bytes.chunks_exact(size).zip(places) {
            if (place as usize) < rows {
                self.bytes[place as usize * size..][..size].copy_from_slice(row);
            }
        }
        Ok(())
    }

    /// Gives two buffers the same width and type. Rows that are all missing fit any.
    fn align(&mut self, other: &mut Self, simd: Backend) -> Result<()> {
        if (self.width, self.dtype) == (other.width, other.dtype) {
            return Ok(());
        } else if other.is_all_missing(simd) {
            return other.blank_like(self);
        } else if self.is_all_missing(simd) {
            return self.blank_like(other);
        } else if self.width != other.width {
            refuse!(
                "some rows have {} scores and others {}", self.width, other.width;
                "give every row one score for each class"
            );
        }
        for buffer in [self, other].into_iter().filter(|buffer| buffer.dtype != Dtype::F64) {
            let mut wide = Self::new(Dtype::F64, buffer.width);
            buffer.blocks(simd).for_each(|block| wide.push(&block));
            *buffer = wide;
        }
        Ok(())
    }

    fn blank_like(&mut self, model: &Self) -> Result<()> {
        let rows = self.rows();
        *self = Self::new(model.dtype, model.width);
        self.pad_to(rows)
    }

    fn is_all_missing(&self, simd: Backend) -> bool {
        self.blocks(simd).flatten().all(f64::is_nan)
    }

    /// All values as `f64`, a few at a time.
    fn blocks(&self, simd: Backend) -> impl Iterator<Item = Vec<f64>> {
        self.bytes.chunks(1 << 14).map(move |bytes| {
            let mut floats = vec![0.0; bytes.len() / self.dtype.size()];
            Numbers::from_slice(bytes, self.dtype).read_floats(0, &mut floats, simd);
            floats
        })
    }
}

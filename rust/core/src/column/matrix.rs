//! Columns in which each row holds equally many numbers, such as a score for each class.

use crate::prelude::*;

/// Numbers with the classes on the last axis. A row that holds a NaN is missing.
#[derive(Clone)]
pub struct Matrix<'a> {
    /// Row after row, in the type that the source has them in.
    pub values: Numbers<'a>,
    pub width: usize,
    /// The class that each position stands for. It is empty if the classes have no names.
    pub classes: &'a [Label],
}

impl<'a> Matrix<'a> {
    /// What [`Self::largest`] gives for a row that holds a NaN.
    pub const UNDEFINED: u32 = u32::MAX;

    pub fn new(values: Numbers<'a>, width: usize) -> Self {
        assert!(width > 0);
        Self { values, width, classes: &[] }
    }

    pub fn with_classes(self, classes: &'a [Label]) -> Self {
        Self { classes, ..self }
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// The class at a position: its name if it has one, and else the position itself.
    pub fn class(&self, position: usize) -> Label {
        self.classes.get(position).cloned().unwrap_or(Label::Int(position as i128))
    }

    /// Fills `out` with the scores of as many rows as it holds, from row `start` on.
    pub fn read(&self, start: usize, out: &mut [f64], simd: Backend) {
        self.values.read_floats(start * self.width, out, simd);
    }

    /// Fills `out` with the position of each row's largest score; the first wins a tie.
    pub fn largest(&self, start: usize, out: &mut [u32], simd: Backend) {
        let k = self.width;
        let span = start * k..(start + out.len()) * k;
        let spread = self.values.items.inner.1.unsigned_abs() > self.values.dtype.size();
        match (self.values.dtype, self.values.as_slice(), self.values.as_slice()) {
            (Dtype::Bf16 | Dtype::F32, Some(scores), _) => {
                by_row::<f32>(&scores[span], k, out, simd)
            }
            (Dtype::F64, _, Some(scores)) => by_row::<f64>(&scores[span], k, out, simd),
            _ if spread && self.values.items.plane(k, 0).is_some() => {
                self.by_plane(start, out, simd);
            }
            _ => {
                let rows = (4096 / k).max(1);
                let mut scores = vec![0.0; rows.min(out.len()) * k];
                for (i, out) in out.chunks_mut(rows).enumerate() {
                    let scores = &mut scores[..out.len() * k];
                    self.values.read_floats((start + i * rows) * k, scores, simd);
                    by_row(scores, k, out, simd);
                }
            }
        }
    }

    /// For layouts such as (image, class, y, x), where one class's scores are neighbours.
    fn by_plane(&self, start: usize, out: &mut [u32], simd: Backend) {
        let (mut best, mut scores) = (vec![f64::NEG_INFINITY; out.len()], vec![0.0; out.len()]);
        out.fill(0);
        let planes = (0..self.width).filter_map(|j| self.values.items.plane(self.width, j));
        for (class, items) in (0..).zip(planes) {
            Numbers { items, ..self.values }.read_floats(start, &mut scores, simd);
            vectorized!(simd, |_| {
                for ((winner, best), &score) in out.iter_mut().zip(&mut best).zip(&scores) {
                    // Nothing beats a NaN, so it stays.
                    let wins = (score > *best) | score.is_nan();
                    let class = if score.is_nan() { Self::UNDEFINED } else { class };
                    *winner = if wins { class } else { *winner };
                    *best = if wins { score } else { *best };
                }
            });
        }
    }
}

fn by_row<T: Copy + PartialOrd>(scores: &[T], classes: usize, out: &mut [u32], simd: Backend) {
    vectorized!(simd, |_| {
        for (winner, row) in out.iter_mut().zip(scores.chunks_exact(classes)) {
            *winner = largest_in(row);
        }
    });
}

#[inline(always)]
#[allow(clippy::eq_op)] // Only a NaN differs from itself.
fn largest_in<T: Copy + PartialOrd>(row: &[T]) -> u32 {
    const LANES: usize = 16;
    let (mut best, mut winner, mut undefined) = (row[0], 0, false);
    if row.len() < 2 * LANES {
        for (class, &score) in (0..).zip(row) {
            undefined |= score != score;
            winner = std::hint::select_unpredictable(score > best, class, winner);
            best = if score > best { score } else { best };
        }
        return if undefined { Matrix::UNDEFINED } else { winner };
    }
    let (blocks, tail) = row.as_chunks::<LANES>();
    let mut lanes = blocks[0];
    for block in blocks {
        lanes = std::array::from_fn(|i| if block[i] > lanes[i] { block[i] } else { lanes[i] });
    }
    best = lanes.iter().chain(tail).fold(best, |best, &x| if x > best { x } else { best });
    let mut first = u32::MAX;
    for (class, &score) in row.iter().enumerate() {
        first = first.min(if score == best { class as u32 } else { u32::MAX });
        undefined |= score != score;
    }
    if undefined { Matrix::UNDEFINED } else { first }
}

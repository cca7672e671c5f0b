//! A dense table with a row for each token, and the kernel that adds up a document's rows.

use std::ops::{AddAssign, Mul};

use crate::prelude::*;

pub trait Real: Copy + Default + AddAssign + Mul<Output = Self> + From<f32> + Into<f64> {}

impl Real for f32 {}
impl Real for f64 {}

/// The last row is that of any unknown token.
pub struct WeightTable<T> {
    pub width: usize,
    /// The width, padded to whole vectors.
    pub stride: usize,
    pub tokens: usize,
    /// The rows begin at `start`, on a cache line, so that none spans more lines than it must.
    values: Vec<T>,
    start: usize,
}

impl<T: Real> WeightTable<T> {
    pub fn zeros(tokens: usize, width: usize) -> Self {
        let stride = if width < 8 { width.next_power_of_two() } else { width.next_multiple_of(8) };
        let (len, spare) = ((tokens + 1) * stride, 64 / size_of::<T>());
        let mut values = memory::filled(T::default(), len + spare);
        let start = values.as_ptr().align_offset(64).min(spare);
        values.truncate(start + len);
        Self { width, stride, tokens, values, start }
    }

    pub fn filled(tokens: usize, row: &[T], unknown: T) -> Self {
        let mut rows = Self::zeros(tokens, row.len());
        (0..tokens).for_each(|token| rows.row_mut(token).copy_from_slice(row));
        rows.row_mut(tokens).fill(unknown);
        rows
    }

    pub fn row(&self, token: usize) -> &[T] {
        &self.values[self.start + token * self.stride..][..self.width]
    }

    pub fn row_mut(&mut self, token: usize) -> &mut [T] {
        &mut self.values[self.start + token * self.stride..][..self.width]
    }

    pub fn squares(&self) -> f64 {
        let square = |value: &T| (*value * *value).into();
        self.values[self.start..].chunks(8).map(|some| some.iter().map(square).sum::<f64>()).sum()
    }

    /// Sets `out`, which is `stride` long, to the sum of each token's row times its value.
    #[inline(always)]
    pub fn sum(&self, tokens: impl Iterator<Item = (u32, T)> + Clone, out: &mut [T]) {
        let mut at = 0;
        // Each block of columns is summed in registers.
        macro_rules! blocks {
            ($($size:literal),*) => {$(
                while self.stride - at >= $size {
                    out[at..at + $size].copy_from_slice(&self.sum_block::<$size>(at, tokens.clone()));
                    at += $size;
                }
            )*};
        }
        blocks!(48, 32, 16, 8, 4, 2, 1);
    }

    /// The sum for a table of one column.
    #[inline(always)]
    pub fn sum_column(&self, tokens: &[u32]) -> f64 {
        let column = &self.values[self.start..][..=self.tokens];
        sum_in_chains(tokens, |token| column[self.tokens.min(token as usize)].into())
    }

    #[inline(always)]
    fn sum_block<const N: usize>(
        &self,
        at: usize,
        tokens: impl Iterator<Item = (u32, T)>,
    ) -> [T; N] {
        let (mut sums, unknown) = ([T::default(); N], self.tokens);
        let values = &self.values[self.start + at..];
        for (token, value) in tokens {
            let row = &values[unknown.min(token as usize) * self.stride..][..N];
            (0..N).for_each(|i| sums[i] += value * row[i]);
        }
        sums
    }

    /// Adds `change`, which is `stride` long, times its value to each token's row.
    #[inline(always)]
    pub fn add(&mut self, tokens: impl Iterator<Item = (u32, T)> + Clone, change: &[T]) {
        let mut at = 0;
        macro_rules! blocks {
            ($($size:literal),*) => {$(
                while self.stride - at >= $size {
                    let block: [T; $size] = std::array::from_fn(|i| change[at + i]);
                    for (token, value) in tokens.clone() {
                        let row = &mut self.values[self.start + token as usize * self.stride + at..][..$size];
                        (0..$size).for_each(|i| row[i] += value * block[i]);
                    }
                    at += $size;
                }
            )*};
        }
        blocks!(48, 32, 16, 8, 4, 2, 1);
    }
}

/// Adds up in four chains, so that the additions overlap.
#[inline(always)]
pub fn sum_in_chains<T: Copy>(items: &[T], weight: impl Fn(T) -> f64) -> f64 {
    let (fours, rest) = items.as_chunks::<4>();
    let sums = fours
        .iter()
        .fold([0.0; 4], |sums, four| std::array::from_fn(|i| sums[i] + weight(four[i])));
    rest.iter().fold(sums[0] + sums[1] + (sums[2] + sums[3]), |sum, &item| sum + weight(item))
}

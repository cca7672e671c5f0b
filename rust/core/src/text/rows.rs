//! A dense table with a row for each token, and the kernel that adds up a document's rows.

use std::ops::{AddAssign, Mul};

use crate::memory;

pub trait Real: Copy + Default + AddAssign + Mul<Output = Self> + From<f32> + Into<f64> {}

impl Real for f32 {}
impl Real for f64 {}

/// The last row is that of any unknown token.
pub struct Rows<T> {
    pub width: usize,
    /// The width, padded to whole vectors.
    pub stride: usize,
    values: Vec<T>,
}

impl<T: Real> Rows<T> {
    pub fn zeros(tokens: usize, width: usize) -> Self {
        let stride = if width < 8 { width.next_power_of_two() } else { width.next_multiple_of(8) };
        Self { width, stride, values: memory::filled(T::default(), (tokens + 1) * stride) }
    }

    pub fn filled(tokens: usize, row: &[T], unknown: T) -> Self {
        let mut rows = Self::zeros(tokens, row.len());
        (0..tokens).for_each(|token| rows.row_mut(token).copy_from_slice(row));
        rows.row_mut(tokens).fill(unknown);
        rows
    }

    pub fn tokens(&self) -> usize {
        self.values.len() / self.stride - 1
    }

    pub fn row(&self, token: usize) -> &[T] {
        &self.values[token * self.stride..][..self.width]
    }

    pub fn row_mut(&mut self, token: usize) -> &mut [T] {
        &mut self.values[token * self.stride..][..self.width]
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

    #[inline(always)]
    fn sum_block<const N: usize>(
        &self,
        at: usize,
        tokens: impl Iterator<Item = (u32, T)>,
    ) -> [T; N] {
        let (mut sums, unknown) = ([T::default(); N], self.tokens());
        for (token, value) in tokens {
            let row = &self.values[unknown.min(token as usize) * self.stride + at..][..N];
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
                        let row = &mut self.values[token as usize * self.stride + at..][..$size];
                        (0..$size).for_each(|i| row[i] += value * block[i]);
                    }
                    at += $size;
                }
            )*};
        }
        blocks!(48, 32, 16, 8, 4, 2, 1);
    }
}

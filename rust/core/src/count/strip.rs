//! The vector kernels that count one strip of small whole numbers.
//!
//! Each column is first narrowed into private lanes and range-checked there, so a thread that
//! writes to the user's array cannot push an index out of the table.

use std::ops::{Add, Mul};

use bytemuck::Pod;

use crate::column::{Dtype, Numbers};
use crate::simd::{Backend, Simd, prefetch, set_bits};

/// The most rows in a strip.
pub const STRIP: usize = 1024;
/// A strip, and room to compare its last row with a next one.
pub type Lanes<L> = [L; STRIP + 64];

/// The diagonal takes most rows, so they take turns on this many copies of it. A power of two.
pub const COPIES: usize = 4;

/// The counters for labels `0..side`: the diagonal's copies, then the whole square.
pub fn table_len(side: usize) -> usize {
    side * (COPIES + side)
}

#[inline(always)]
fn square_index(side: usize, truth: usize, pred: usize) -> usize {
    side * (COPIES + truth) + pred
}

pub trait Lane: Pod + Ord + Default + Into<u32> {
    fn truncate(value: u64) -> Self;
}

macro_rules! lanes {
    ($($type:ty),*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

lanes!(u8, u16, u32);

/// A type of label that is read in place.
trait Source: Pod + TryFrom<i64> {
    const MAX: i128;
    /// Writes each value less `base`, and returns false if a lane lost any bits.
    fn shift<L: Lane>(values: &[Self], base: Self, out: &mut [L]) -> bool;
}

macro_rules! sources {
    ($($type:ty: $unsigned:ty),*) => {$(
        impl Source for $type {
            const MAX: i128 = <$type>::MAX as i128;

            #[inline(always)]
            fn shift<L: Lane>(values: &[Self], base: Self, out: &mut [L]) -> bool {
                let mut bits = 0;
                for (lane, value) in out.iter_mut().zip(values) {
                    let offset = value.wrapping_sub(base) as $unsigned;
                    bits |= offset;
                    *lane = L::truncate(offset.into());
                }
                u64::from(bits) >> (8 * size_of::<L>()) == 0
            }
        }
    )*};
}

sources!(u8: u8, i8: u8, u16: u16, i16: u16, u32: u32, i32: u32, u64: u64, i64: u64);

/// The labels `base..base + side`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Window {
    pub base: i64,
    pub side: usize,
}

impl Window {
    /// Fills `out` with the rows from `start` on, less `base`. False if one is outside the window.
    #[inline(always)]
    pub fn narrow<L: Lane>(
        self,
        column: &Numbers,
        start: usize,
        out: &mut [L],
        backend: Backend,
    ) -> bool {
        let in_place = match column.dtype {
            // A bool that holds a byte above 1 takes the slow way.
            Dtype::Bool if self.base + self.side as i64 > 2 => None,
            Dtype::Bool => self.in_place::<u8, L>(column, start, out).filter(|&fits| fits),
            Dtype::U8 => self.in_place::<u8, L>(column, start, out),
            Dtype::I8 => self.in_place::<i8, L>(column, start, out),
            Dtype::U16 => self.in_place::<u16, L>(column, start, out),
            Dtype::I16 => self.in_place::<i16, L>(column, start, out),
            Dtype::U32 => self.in_place::<u32, L>(column, start, out),
            Dtype::I32 => self.in_place::<i32, L>(column, start, out),
            Dtype::U64 => self.in_place::<u64, L>(column, start, out),
            Dtype::I64 => self.in_place::<i64, L>(column, start, out),
            Dtype::F16 | Dtype::F32 | Dtype::F64 => None,
        };
        if let Some(fits) = in_place {
            return fits;
        }
        let mut converted = [0; 256];
        for (out, start) in out.chunks_mut(256).zip((start..).step_by(256)) {
            let converted = &mut converted[..out.len()];
            if !column.read_i32(start, converted, backend)
                || self.shift(converted, out) != Some(true)
            {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn in_place<S: Source, L: Lane>(
        self,
        column: &Numbers,
        start: usize,
        out: &mut [L],
    ) -> Option<bool> {
        let values = &column.as_slice::<S>()?[start..start + out.len()];
        self.shift(values, out)
    }

    #[inline(always)]
    fn shift<S: Source, L: Lane>(self, values: &[S], out: &mut [L]) -> Option<bool> {
        let whole = S::shift(values, S::try_from(self.base).ok()?, out);
        let largest: u32 = out.iter().fold(L::default(), |largest, &lane| largest.max(lane)).into();
        // Past the type's largest value, an offset is a value below `base` that wrapped.
        let limit = (self.side as i128).min(S::MAX - i128::from(self.base) + 1);
        Some(whole && i128::from(largest) < limit)
    }
}

/// Counts two labels from three sums. The rows are a multiple of 64.
#[inline(always)]
pub fn count_binary([truth, pred]: [&[u8]; 2], table: &mut [u32], simd: impl Simd) {
    let (mut true_ones, mut pred_ones, mut both) = (0, 0, 0);
    for (t, p) in truth.as_chunks().0.iter().zip(pred.as_chunks().0) {
        let (t, p) = (simd.find(t, 1), simd.find(p, 1));
        true_ones += t.count_ones();
        pred_ones += p.count_ones();
        both += (t & p).count_ones();
    }
    table[square_index(2, 0, 0)] += truth.len() as u32 + both - true_ones - pred_ones;
    table[square_index(2, 0, 1)] += pred_ones - both;
    table[square_index(2, 1, 0)] += true_ones - both;
    table[square_index(2, 1, 1)] += both;
}

/// Counts `len` rows, a multiple of 64, run by run, unless the first show that runs are short.
#[inline(always)]
pub fn count_runs(
    [truth, pred]: &[Lanes<u8>; 2],
    len: usize,
    side: usize,
    table: &mut [u32],
    simd: impl Simd,
) -> bool {
    const MOST_RUNS: u32 = 12;
    if run_ends(truth, pred, 0, simd).count_ones() > MOST_RUNS {
        return false;
    }
    let mut counted = 0;
    let mut add_until = |last: usize| {
        let cell = square_index(side, truth[last].into(), pred[last].into());
        table[cell] += (last + 1 - counted) as u32;
        counted = last + 1;
    };
    for block in (0..len).step_by(64) {
        set_bits(run_ends(truth, pred, block, simd)).for_each(|bit| add_until(block + bit));
    }
    add_until(len - 1);
    true
}

/// The rows of a block of 64 that differ from the next row.
#[inline(always)]
fn run_ends(truth: &Lanes<u8>, pred: &Lanes<u8>, block: usize, simd: impl Simd) -> u64 {
    let mut same = u64::MAX;
    for lanes in [truth, pred] {
        let (here, next) = (lanes[block..].first_chunk(), lanes[block + 1..].first_chunk());
        same &= simd.equal(here.unwrap(), next.unwrap());
    }
    !same
}

/// Where a column's memory will be read soon, and the bytes in eight of its rows.
pub type Ahead = (*const u8, usize);

#[inline(always)]
pub fn ahead(column: &Numbers, row: usize) -> Ahead {
    const DISTANCE: usize = 4096;
    let (bytes, size) = (column.items.as_bytes().unwrap_or_default(), column.dtype.size());
    (bytes.as_ptr().wrapping_add(row * size + DISTANCE), 8 * size)
}

/// Counts rows one by one, through indexes of type `I`.
pub struct Scatter<I> {
    side: usize,
    /// For each row, the start of the copy of the diagonal whose turn it is.
    turns: [I; STRIP],
    indexes: [I; STRIP],
}

impl<I: Lane + Add<Output = I> + Mul<Output = I>> Scatter<I> {
    #[inline(always)]
    pub fn new(side: usize) -> Self {
        assert!((table_len(side) as u64) >> (8 * size_of::<I>()) == 0);
        // Many copies of a long diagonal would not stay in the first-level cache.
        let mask = if side > 256 { 1 } else { COPIES - 1 };
        let turns = std::array::from_fn(|row| I::truncate(((row & mask) * side) as u64));
        Self { side, turns, indexes: [I::default(); STRIP] }
    }

    /// Calls `add` with each row's index: below [`table_len`] if the lanes are below `side`.
    #[inline(always)]
    pub fn count<L: Lane + Into<I>>(
        &mut self,
        [truth, pred]: [&[L]; 2],
        ahead: [Ahead; 2],
        mut add: impl FnMut(usize),
    ) {
        assert!(truth.len() == pred.len());
        let (side, copies) = (I::truncate(self.side as u64), I::truncate(COPIES as u64));
        let indexes = &mut self.indexes[..truth.len()];
        for (((index, &t), &p), &turn) in indexes.iter_mut().zip(truth).zip(pred).zip(&self.turns) {
            let (t, p): (I, I) = (t.into(), p.into());
            *index = if t == p { turn + t } else { side * (copies + t) + p };
        }
        let mut add = |&index: &I| add(Into::<u32>::into(index) as usize);
        let (eights, rest) = indexes.as_chunks::<8>();
        if ahead.iter().all(|&(_, step)| step <= 8) {
            eights.iter().for_each(|eight| eight.iter().for_each(&mut add));
        } else {
            // Spread over this loop, the loads of wide labels overlap with the counting.
            for (i, eight) in eights.iter().enumerate() {
                ahead.iter().for_each(|&(start, step)| prefetch(start.wrapping_add(i * step)));
                eight.iter().for_each(&mut add);
            }
        }
        rest.iter().for_each(add);
    }
}

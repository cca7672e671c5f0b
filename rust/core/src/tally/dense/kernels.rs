//! The vector kernels that count one block of small whole numbers.
//!
//! A label is range-checked on the private copy that is indexed with, so a thread that
//! writes to the user's array cannot push an index out of the table.
//!
//! Each strip of rows is narrowed to one or two bytes in vector registers, then counted by its kind:
//!
//! - two labels: three population counts;
//! - a few labels that are mostly right, with AVX-512: one compare for each class, and a byte compress
//!   of the rows that differ. Only those are counted one by one;
//! - long runs, as in masks: a compare with the next row, and one addition for each run;
//! - otherwise: one increment for each row, taking turns on copies of the diagonal so that repeated
//!   cells do not wait on each other.

use std::ops::{Add, Mul};

use bytemuck::Pod;

use crate::prelude::*;

/// The most rows in a block.
pub const BLOCK: usize = 1024;

/// Most rows fall on the diagonal. They take turns on this many copies of it, so that an increment
/// need not wait for the one before. It must be a power of two.
pub const COPIES: usize = 4;

/// The counters for labels `0..side`: the diagonal's copies, then the whole square.
pub fn table_len(side: usize) -> usize {
    side * (COPIES + side)
}

#[inline(always)]
pub fn square_index(side: usize, truth: usize, pred: usize) -> usize {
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
trait KernelInput: Pod + TryFrom<i64> {
    const MAX: i128;
    /// Writes each value less `base`, and returns false if a lane lost any bits.
    fn shift<L: Lane>(values: &[Self], base: Self, out: &mut [L]) -> bool;
}

macro_rules! sources {
    ($($type:ty: $unsigned:ty),*) => {$(
        impl KernelInput for $type {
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
            Dtype::F16 | Dtype::Bf16 | Dtype::F32 | Dtype::F64 => None,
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
    fn in_place<S: KernelInput, L: Lane>(
        self,
        column: &Numbers,
        start: usize,
        out: &mut [L],
    ) -> Option<bool> {
        let values = &column.as_slice::<S>()?[start..start + out.len()];
        self.shift(values, out)
    }

    #[inline(always)]
    fn shift<S: KernelInput, L: Lane>(self, values: &[S], out: &mut [L]) -> Option<bool> {
        let base = S::try_from(self.base).ok()?;
        let whole = S::shift(values, base, out);
        let largest: u32 = out.iter().fold(L::default(), |largest, &lane| largest.max(lane)).into();
        // Past the type's largest value, an offset is a value below `base` that wrapped.
        let limit = (self.side as i128).min(S::MAX - i128::from(self.base) + 1);
        Some(whole && i128::from(largest) < limit)
    }
}

/// Counts labels below `side`, 64 rows at a time, for as long as a shortcut applies: there are
/// two labels, or runs are long. Returns how many rows that was.
#[inline(always)]
pub fn count_by_shortcut(
    bytes: [&[u8]; 2],
    side: usize,
    table: &mut [u32],
    ahead: [Ahead; 2],
    simd: impl Simd,
) -> usize {
    match side {
        2 => count_binary(bytes, table, ahead, simd),
        _ => count_runs(bytes, side, table, ahead, simd),
    }
}

#[inline(always)]
fn count_binary(
    [truth, pred]: [&[u8]; 2],
    table: &mut [u32],
    ahead: [Ahead; 2],
    simd: impl Simd,
) -> usize {
    let (mut rows, mut true_ones, mut pred_ones, mut both) = (0, 0, 0, 0);
    for (t, p) in truth.as_chunks::<64>().0.iter().zip(pred.as_chunks::<64>().0) {
        prefetch_rows(ahead, rows);
        if simd.between(&std::array::from_fn(|i| t[i] | p[i]), 0, 1) != u64::MAX {
            break;
        }
        let (t, p) = (simd.find(t, 1), simd.find(p, 1));
        rows += 64;
        true_ones += t.count_ones();
        pred_ones += p.count_ones();
        both += (t & p).count_ones();
    }
    table[square_index(2, 0, 0)] += rows as u32 + both - true_ones - pred_ones;
    table[square_index(2, 0, 1)] += pred_ones - both;
    table[square_index(2, 1, 0)] += true_ones - both;
    table[square_index(2, 1, 1)] += both;
    rows
}

#[inline(always)]
fn count_runs(
    [truth, pred]: [&[u8]; 2],
    side: usize,
    table: &mut [u32],
    ahead: [Ahead; 2],
    simd: impl Simd,
) -> usize {
    const MOST_RUNS: u32 = 16;
    let mut counted = 0;
    let mut add_until = |end: usize| {
        let (t, p) = (usize::from(truth[end - 1]), usize::from(pred[end - 1]));
        if t.max(p) >= side {
            return Err(counted);
        }
        table[square_index(side, t, p)] += (end - counted) as u32;
        counted = end;
        Ok(())
    };
    let mut start = 0;
    while let (Some(t), Some(p)) = (truth.get(start..start + 65), pred.get(start..start + 65)) {
        prefetch_rows(ahead, start);
        let same_true = simd.equal(t.first_chunk().unwrap(), t.last_chunk().unwrap());
        let ends = !(same_true & simd.equal(p.first_chunk().unwrap(), p.last_chunk().unwrap()));
        if ends.count_ones() > MOST_RUNS {
            break;
        }
        if let Err(counted) = set_bits(ends).try_for_each(|last| add_until(start + last + 1)) {
            return counted;
        }
        start += 64;
    }
    if start == 0 { 0 } else { add_until(start).err().unwrap_or(start) }
}

/// Counts the rows that are right with one comparison for each label, if the labels are few and
/// most rows are right. Then it moves the other rows to the front, and says how many those are.
#[inline(always)]
pub fn count_hits(
    [truth, pred]: &mut [[u8; BLOCK]; 2],
    side: usize,
    table: &mut [u32],
    ahead: [Ahead; 2],
    simd: impl Simd,
) -> Option<usize> {
    const MOST_LABELS: usize = 32;
    let keep_differing = simd.keep_differing().filter(|_| side <= MOST_LABELS)?;
    let (truth, pred) = (truth.as_chunks_mut::<64>().0, pred.as_chunks_mut::<64>().0);
    if simd.equal(&truth[0], &pred[0]).count_ones() < 32 {
        return None;
    }
    let mut hits = [[0; 64]; BLOCK / 64];
    for (line, ((hits, t), p)) in hits.iter_mut().zip(&*truth).zip(&*pred).enumerate() {
        prefetch_rows(ahead, 64 * line);
        (0..64).for_each(|i| hits[i] = if t[i] == p[i] { t[i] } else { u8::MAX });
    }
    for (label, count) in (0..).zip(&mut table[..side]) {
        for line in &hits {
            *count += simd.find(line, label).count_ones();
        }
    }
    Some(keep_differing([truth, pred]))
}

/// Where a column's memory will be read soon, and the bytes in eight of its rows.
pub type Ahead = (*const u8, usize);

#[inline(always)]
pub fn ahead(column: &Numbers, row: usize) -> Ahead {
    const DISTANCE: usize = 4096;
    let (bytes, size) = (column.items.as_bytes().unwrap_or_default(), column.dtype.size());
    (bytes.as_ptr().wrapping_add(row * size + DISTANCE), 8 * size)
}

/// Asks for the memory that lies ahead of the 64 rows from `row` on.
#[inline(always)]
fn prefetch_rows(ahead: [Ahead; 2], row: usize) {
    for (start, step) in ahead {
        (0..step / 8).for_each(|line| prefetch(start.wrapping_add(row / 8 * step + 64 * line)));
    }
}

/// Counts rows one by one, through indexes of type `I`.
pub struct Scatter<I> {
    side: usize,
    /// For each row, the start of the copy of the diagonal whose turn it is.
    turns: [I; BLOCK],
    indexes: [I; BLOCK],
}

impl<I: Lane + Add<Output = I> + Mul<Output = I>> Scatter<I> {
    #[inline(always)]
    pub fn new(side: usize) -> Self {
        assert!((table_len(side) as u64) >> (8 * size_of::<I>()) == 0);
        // Many copies of a long diagonal would not stay in the first-level cache.
        let mask = if side > 256 { 1 } else { COPIES - 1 };
        let turns = std::array::from_fn(|row| I::truncate(((row & mask) * side) as u64));
        Self { side, turns, indexes: [I::default(); BLOCK] }
    }

    /// Each row's index: below [`table_len`] if the lanes are below `side`.
    #[inline(always)]
    pub fn indexes<L: Lane + Into<I>>(&mut self, [truth, pred]: [&[L]; 2]) -> &[I] {
        assert!(truth.len() == pred.len());
        let (side, copies) = (I::truncate(self.side as u64), I::truncate(COPIES as u64));
        let indexes = &mut self.indexes[..truth.len()];
        for (((index, &t), &p), &turn) in indexes.iter_mut().zip(truth).zip(pred).zip(&self.turns) {
            let (t, p): (I, I) = (t.into(), p.into());
            *index = if t == p { turn + t } else { side * (copies + t) + p };
        }
        indexes
    }

    /// Calls `add` with each of those indexes.
    #[inline(always)]
    pub fn count<L: Lane + Into<I>>(
        &mut self,
        lanes: [&[L]; 2],
        ahead: [Ahead; 2],
        mut add: impl FnMut(usize),
    ) {
        let (eights, rest) = self.indexes(lanes).as_chunks::<8>();
        // Iterators' adapters may be left as calls, and then `add` reloads what it captured for
        // every row. Spread over these loops, the loads of later rows overlap with the counting.
        for (i, eight) in eights.iter().enumerate() {
            for (start, step) in ahead {
                prefetch(start.wrapping_add(i * step));
            }
            for &index in eight {
                add(Into::<u32>::into(index) as usize);
            }
        }
        for &index in rest {
            add(Into::<u32>::into(index) as usize);
        }
    }
}

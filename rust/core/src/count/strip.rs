//! The vector kernels that count one strip of small whole numbers.
//!
//! Each column is first narrowed into private lanes and range-checked there, so a thread that
//! writes to the user's array cannot push an index out of the table.

use bytemuck::Pod;

use crate::column::{Dtype, Numbers};
use crate::simd::{Backend, Simd, prefetch, set_bits};

pub const STRIP: usize = 512;
/// A strip, and room to compare its last row with a next one.
pub type Lanes<L> = [L; STRIP + 64];

/// The diagonal takes most rows, so each of its cells has this many counters to take turns on.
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

impl Lane for u8 {
    #[inline(always)]
    fn truncate(value: u64) -> Self {
        value as u8
    }
}

impl Lane for u16 {
    #[inline(always)]
    fn truncate(value: u64) -> Self {
        value as u16
    }
}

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
        let converted = &mut [0; STRIP][..out.len()];
        column.read_i32(start, converted, backend) && self.shift(converted, out) == Some(true)
    }

    #[inline(always)]
    fn in_place<S: Source, L: Lane>(
        self,
        column: &Numbers,
        start: usize,
        out: &mut [L],
    ) -> Option<bool> {
        let values = &column.as_slice::<S>()?[start..start + out.len()];
        // Memory would otherwise sit idle while the strip is counted.
        let ahead = values.as_ptr().cast::<u8>().wrapping_add(AHEAD);
        (0..size_of_val(values)).step_by(64).for_each(|at| prefetch(ahead.wrapping_add(at)));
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

const AHEAD: usize = 4096;

/// Counts a whole strip of two labels from three sums.
#[inline(always)]
pub fn count_binary(truth: &Lanes<u8>, pred: &Lanes<u8>, table: &mut [u32], simd: impl Simd) {
    let (mut true_ones, mut pred_ones, mut both) = (0, 0, 0);
    for (t, p) in truth[..STRIP].as_chunks().0.iter().zip(pred.as_chunks().0) {
        let (t, p) = (simd.find(t, 1), simd.find(p, 1));
        true_ones += t.count_ones();
        pred_ones += p.count_ones();
        both += (t & p).count_ones();
    }
    table[square_index(2, 0, 0)] += STRIP as u32 + both - true_ones - pred_ones;
    table[square_index(2, 0, 1)] += pred_ones - both;
    table[square_index(2, 1, 0)] += true_ones - both;
    table[square_index(2, 1, 1)] += both;
}

/// Counts a whole strip run by run, unless its first rows show that runs are short.
#[inline(always)]
pub fn count_runs(
    truth: &Lanes<u8>,
    pred: &Lanes<u8>,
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
    for block in (0..STRIP).step_by(64) {
        set_bits(run_ends(truth, pred, block, simd)).for_each(|bit| add_until(block + bit));
    }
    add_until(STRIP - 1);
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

macro_rules! scatter {
    ($index:ty, $truth:ident, $pred:ident, $side:ident, $table:ident) => {{
        static TURNS: [$index; STRIP] = {
            let (mut turns, mut row) = ([0; STRIP], 0);
            while row < STRIP {
                turns[row] = (row % COPIES) as $index;
                row += 1;
            }
            turns
        };
        let (side, copies) = ($side as $index, COPIES as $index);
        let indexes = &mut [0; STRIP][..$truth.len()];
        for (((index, &t), &p), turn) in indexes.iter_mut().zip($truth).zip($pred).zip(&TURNS) {
            let (t, p) = (t.into() as $index, p.into() as $index);
            *index = if t == p { t * copies + turn } else { side * (copies + t) + p };
        }
        for &index in &*indexes {
            // SAFETY: both labels are below `side`, so the index is below `table_len(side)`.
            *unsafe { $table.get_unchecked_mut(index as usize) } += 1;
        }
    }};
}

/// Counts up to a strip of rows one by one.
///
/// # Safety
///
/// Every lane is below `side`, as [`Window::narrow`] ensures.
#[inline(always)]
#[allow(clippy::unnecessary_cast)]
pub unsafe fn count_rows<L: Lane>(truth: &[L], pred: &[L], side: usize, table: &mut [u32]) {
    assert!(table.len() == table_len(side) && truth.len() == pred.len());
    if table.len() <= 1 << 16 {
        scatter!(u16, truth, pred, side, table);
    } else {
        scatter!(u32, truth, pred, side, table);
    }
}

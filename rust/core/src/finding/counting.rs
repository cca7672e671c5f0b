//! The second pass: how many rows have each code together with each bin.
//!
//! For a block of rows, each bin becomes a bitmap by vector compares, and a pair's count is the
//! population count of two bitmaps' intersection. The mistakes are gathered and counted in the same
//! way. A sparse code is in few rows, so it is counted row by row.

use RowOutcome::{Bad, Fixed, Skipped};

use super::conditions::{CodedRows, Conditions, NO_BIN};
use super::held::HeldRows;
use crate::prelude::*;

/// A block's bitmaps have so many words, so that those of 20 columns stay in the cache.
const WORDS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum RowOutcome {
    /// Right, or for two systems neither fixed nor broken.
    Plain,
    /// Wrong, or broken.
    Bad,
    Fixed,
    Skipped,
}

#[derive(Clone, Copy, Default)]
pub struct SliceCount {
    pub rows: u32,
    /// Wrong, or broken.
    pub bad: u32,
    pub fixed: u32,
}

impl SliceCount {
    #[inline(always)]
    pub(super) fn plus(self, Self { rows, bad, fixed }: Self) -> Self {
        Self { rows: self.rows + rows, bad: self.bad + bad, fixed: self.fixed + fixed }
    }

    /// So many rows of one outcome.
    #[inline(always)]
    pub(super) fn of(outcome: RowOutcome, rows: u32) -> Self {
        let [bad, fixed] = [Bad, Fixed].map(|own| u32::from(own == outcome));
        Self { rows, bad: bad * rows, fixed: fixed * rows }
    }
}

pub struct PairCounts {
    /// A line for each code, and in it a place for each lower bin, or only for bin 0.
    counts: Vec<SliceCount>,
    width: usize,
    pub held: HeldRows,
    /// For each code the number of the last row that had it, and the next row's number.
    pub last: (Vec<u32>, u32),
}

impl PairCounts {
    pub fn new(conditions: &Conditions, width: usize) -> Result<Self> {
        let counts = memory::try_filled(SliceCount::default(), conditions.codes * width)?;
        Ok(Self { counts, width, held: HeldRows::default(), last: (vec![0; conditions.codes], 1) })
    }

    /// The rows that have one of these codes, and one of these bins of no later column.
    pub fn get(&self, codes: &Range<u32>, bins: &Range<u32>) -> SliceCount {
        let each = codes.clone().flat_map(|code| {
            // A bin shares all its rows with itself, and none with another of its column.
            let place = move |bin| if bin == code { 0 } else { bin as usize };
            bins.clone().map(move |bin| code as usize * self.width + place(bin))
        });
        each.fold(SliceCount::default(), |sum, place| sum.plus(self.counts[place]))
    }

    pub fn absorb(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(sum, more)| *sum = sum.plus(more));
        self.held.absorb(other.held);
    }

    pub fn add(
        &mut self,
        runtime: &Runtime,
        conditions: &Conditions,
        rows: &CodedRows,
        outcomes: &[RowOutcome],
    ) -> Result<()> {
        self.add_bins(runtime, conditions, (&rows.bins, outcomes.len()), [1, 0, 0])?;
        let steps = [(Bad, [0, 1, 0]), (Fixed, [0, 0, 1]), (Skipped, [u32::MAX, 0, 0])];
        for (outcome, step) in steps {
            let some = with_outcome(outcomes, outcome);
            let gather = |all: &Vec<u8>| some.iter().map(|&row| all[row as usize]).collect();
            let bins = Vec::from_iter(rows.bins.iter().map(gather));
            self.add_bins(runtime, conditions, (&bins, some.len()), step)?;
        }
        let mut bins = Vec::new();
        for codes in rows.sparse.chunk_by(|a, b| a[0] == b[0]) {
            let row = codes[0][0] as usize;
            let one = SliceCount::of(outcomes[row], (outcomes[row] != Skipped).into());
            let each = conditions.columns.iter().zip(&rows.bins).map(|(own, all)| (own, all[row]));
            let each = each.filter(|(_, bin)| *bin != NO_BIN && self.width > 1);
            bins.clear();
            bins.extend(each.map(|(own, bin)| own.bins.start as usize + bin as usize).chain([0]));
            for [_, code] in codes {
                let line = &mut self.counts[*code as usize * self.width..];
                bins.iter().for_each(|&bin| line[bin] = line[bin].plus(one));
            }
        }
        Ok(())
    }

    /// Adds `step` for each of so many rows. It wraps, so that rows can be taken away too.
    fn add_bins(
        &mut self,
        runtime: &Runtime,
        conditions: &Conditions,
        (bins, len): (&[Vec<u8>], usize),
        step: [u32; 3],
    ) -> Result<()> {
        let mut bitmaps = vec![[0_u64; WORDS]; conditions.bins * len.min(1)];
        let mut add = |place: usize, count: u32| {
            let SliceCount { rows, bad, fixed } = &mut self.counts[place];
            *rows = rows.wrapping_add(step[0].wrapping_mul(count));
            (*bad, *fixed) = (*bad + step[1] * count, *fixed + step[2] * count);
        };
        for block in ranges(0..len, 64 * WORDS) {
            add(0, block.len() as u32);
            for (own, bins) in conditions.columns.iter().zip(bins) {
                runtime.check()?;
                let (earlier, rest) = bitmaps.split_at_mut(own.bins.start as usize);
                let (maps, width) = (&mut rest[..own.bins.len()], self.width);
                vectorized!(runtime.simd, |simd| {
                    fill(maps, &bins[block.clone()], simd);
                    for (map, code) in maps.iter().zip(earlier.len()..) {
                        add(code * width, shared(map, map));
                        for (bin, other) in earlier.iter().enumerate().take(width).skip(1) {
                            add(code * width + bin, shared(map, other));
                        }
                    }
                });
            }
        }
        Ok(())
    }
}

pub fn with_outcome(outcomes: &[RowOutcome], wanted: RowOutcome) -> Vec<u32> {
    if !outcomes.contains(&wanted) {
        return Vec::new();
    }
    // Without a branch, since which rows are wrong cannot be foreseen.
    let (mut rows, mut found) = (vec![0; outcomes.len()], 0);
    for (&outcome, row) in outcomes.iter().zip(0..) {
        rows[found] = row;
        found += usize::from(outcome == wanted);
    }
    rows.truncate(found);
    rows
}

#[inline(always)]
fn fill(bitmaps: &mut [[u64; WORDS]], bins: &[u8], simd: impl Simd) {
    let mut padded = [[NO_BIN; 64]; WORDS];
    padded.as_flattened_mut()[..bins.len()].copy_from_slice(bins);
    for (bitmap, bin) in bitmaps.iter_mut().zip(0..) {
        for (word, line) in bitmap.iter_mut().zip(&padded) {
            *word = simd.find(line, bin);
        }
    }
}

#[inline(always)]
fn shared(a: &[u64; WORDS], b: &[u64; WORDS]) -> u32 {
    let mut count = 0;
    for word in 0..WORDS {
        count += u64::from((a[word] & b[word]).count_ones());
    }
    count as u32
}

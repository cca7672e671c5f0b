//! An index from id to row.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::ids::Ids;
use crate::prelude::*;

pub const ABSENT: u32 = u32::MAX;
const VACANT: u64 = 0;
/// How many rows have their slots prefetched together.
const FLIGHT: usize = 128;

pub struct Index<'a> {
    ids: &'a Ids,
    hasher: RandomState,
    /// Open addressing. A slot holds half of the id's hash, and its row plus one.
    slots: Vec<u64>,
}

impl<'a> Index<'a> {
    /// Builds the index, and returns the first few rows whose id an earlier row has.
    pub fn new(runtime: &Runtime, ids: &'a Ids) -> Result<(Self, Vec<usize>)> {
        if ids.len() >= ABSENT as usize {
            refuse!("more than {ABSENT} rows cannot be paired by id"; "sort both files alike");
        }
        let slots = memory::try_filled(VACANT, 2 * ids.len() + 1)?;
        let (mut index, mut repeats) =
            (Self { ids, hasher: RandomState::default(), slots }, Vec::new());
        for rows in ranges(0..ids.len(), FLIGHT) {
            if rows.start % (1 << 16) == 0 {
                runtime.check()?;
            }
            for (row, hash) in rows.clone().zip(index.hashes(ids, rows)) {
                let at = index.seek(hash, index.home(hash), |other| ids.get(other) == ids.get(row));
                match index.slots[at] {
                    VACANT => index.slots[at] = hash << 32 | (row as u64 + 1),
                    _ if repeats.len() < 1000 => repeats.push(row),
                    _ => return Ok((index, repeats)),
                }
            }
        }
        Ok((index, repeats))
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    fn hashes(&self, ids: &Ids, rows: Range<usize>) -> [u64; FLIGHT] {
        let mut hashes = [0; FLIGHT];
        for (hash, row) in hashes.iter_mut().zip(rows) {
            *hash = self.hasher.hash_one(ids.get(row));
            prefetch(&self.slots[self.home(*hash)]);
        }
        hashes
    }

    /// The first slot from `at` on that is vacant, or holds a row with this hash that `matches`.
    #[inline(always)]
    fn seek(&self, hash: u64, mut at: usize, matches: impl Fn(usize) -> bool) -> usize {
        while let slot @ 1.. = self.slots[at] {
            if slot >> 32 == hash & 0xffff_ffff && matches(slot as u32 as usize - 1) {
                break;
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        at
    }

    /// The row with each of `wanted`, or [`ABSENT`].
    pub fn find(&self, runtime: &Runtime, wanted: &Ids) -> Result<Vec<u32>> {
        const TASK: usize = 64 * FLIGHT;
        let mut found = vec![ABSENT; wanted.len()];
        runtime.for_each(found.chunks_mut(TASK).enumerate(), |(task, found)| {
            for (found, start) in found.chunks_mut(FLIGHT).zip((task * TASK..).step_by(FLIGHT)) {
                self.find_some(wanted, start, found);
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Each step is taken for all rows before the next, so that their cache misses overlap.
    fn find_some(&self, wanted: &Ids, start: usize, found: &mut [u32]) {
        let hashes = self.hashes(wanted, start..start + found.len());
        let row_in = |at: usize| (self.slots[at] as u32).wrapping_sub(1);
        for (found, &hash) in found.iter_mut().zip(&hashes) {
            *found = row_in(self.seek(hash, self.home(hash), |_| true));
            prefetch(self.ids.bounds.as_ptr().wrapping_add(*found as usize));
        }
        for bound in found.iter().filter_map(|&row| self.ids.bounds.get(row as usize)) {
            prefetch(self.ids.bytes.as_ptr().wrapping_add(*bound));
        }
        for ((found, &hash), row) in found.iter_mut().zip(&hashes).zip(start..) {
            let same = |other: usize| self.ids.get(other) == wanted.get(row);
            if *found != ABSENT && !same(*found as usize) {
                *found = row_in(self.seek(hash, self.home(hash), same));
            }
        }
    }
}

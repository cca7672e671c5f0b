//! Adds up coded rows in an array with a place for every cell.

use std::convert::identity;

use super::builder::{BLOCK, CodedBlock};
use super::gather::EntrySource;
use super::packing::Amount;
use crate::base::memory::try_lengthen;
use crate::base::simd::{Portable, prefetch_each};
use crate::prelude::*;
use crate::tally::cells::axis;
use crate::tally::counters::Counters;
use crate::tally::{Cell, Entry, Sums};

#[derive(Default)]
pub struct DenseCounts {
    /// How many codes of each column there is room for; 0 for a column that is absent.
    shape: [usize; 5],
    /// For rows without weights, and for rows with them. One is empty.
    counts: Counters,
    sums: Vec<Sums>,
    places: usize,
    /// No count can wrap while this fits its type.
    rows: u32,
}

impl DenseCounts {
    /// Makes room for `block` if the cells can stay where they are, within `budget` bytes.
    ///
    /// They can if there are none yet, or if only the outermost axis must grow, because that adds
    /// places at the array's end. So an empty array takes spare room on the other axes.
    pub fn make_room(&mut self, block: &CodedBlock, budget: usize) -> Result<bool> {
        let is_full = self.rows.checked_add(BLOCK as u32).is_none();
        let Some(short) = (0..5).rfind(|&i| block.sizes[i] > self.shape[i]) else {
            return Ok(!is_full);
        };
        if self.rows > 0 && (is_full || self.shape[..short].iter().any(|&room| room > 0)) {
            return Ok(false);
        }
        // Most labels appear early, but new groups keep appearing, so those get more spare room.
        let slowest = block.sizes.iter().position(|&size| size > 0);
        let shape = std::array::from_fn(|i| match (block.sizes[i], self.shape[i]) {
            (size, room) if size <= room => room,
            (size, _) if Some(i) == slowest => size,
            (size, _) => size + size / if i < axis::TRUTH { 2 } else { 16 },
        });
        let cells = shape.iter().fold(1_usize, |cells, &n| cells.saturating_mul(n.max(1)));
        match block.amounts.weights {
            None if cells <= budget / size_of::<u32>() => self.counts.make_room(cells)?,
            Some(_) if cells <= budget / size_of::<Sums>() => try_lengthen(&mut self.sums, cells)?,
            _ => return Ok(false),
        }
        (self.shape, self.places) = (shape, cells);
        Ok(true)
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Adds a block that there is room for.
    pub fn add(&mut self, block: &CodedBlock, simd: Backend) {
        let indexes = &mut [0_u32; BLOCK][..block.len()];
        vectorized!(simd, |_| {
            for (column, &size) in block.codes.iter().zip(&self.shape) {
                for (index, code) in indexes.iter_mut().zip(*column) {
                    *index = *index * size as u32 + code;
                }
            }
        });
        self.rows += block.len() as u32;
        match block.amounts.weights {
            None if self.places <= 1 << 13 => {
                let counts = self.counts.words(self.places);
                for_each_row(block, indexes, |_, index| counts[index] += 1);
            }
            None => {
                let mut add = self.counts.in_bytes(self.places);
                for_each_row(block, indexes, |_, index| add(index));
            }
            Some(weights) => {
                let sums = &mut self.sums[..];
                if self.places > 1 << 13 {
                    prefetch_each(sums, indexes);
                }
                for_each_row(block, indexes, |row, index| sums[index] += weights[row].sums());
            }
        }
    }

    /// The codes of a place, in the order of [`Cell::new`].
    #[inline(always)]
    fn codes(&self, place: usize) -> [u32; 5] {
        let (mut codes, mut rest) = ([0; 5], place as u32);
        for (code, size) in codes.iter_mut().zip(self.shape).rev().filter(|(_, size)| *size > 0) {
            (*code, rest) = (rest % size as u32, rest / size as u32);
        }
        codes
    }
}

/// Calls `add` with each row and its index, and asks for later rows in between.
#[inline(always)]
fn for_each_row(block: &CodedBlock, indexes: &[u32], mut add: impl FnMut(usize, usize)) {
    for (eight, some) in indexes.chunks(8).enumerate() {
        block.prefetch(eight);
        (8 * eight..).zip(some).for_each(|(row, &index)| add(row, index as usize));
    }
}

impl EntrySource for DenseCounts {
    fn places(&self) -> usize {
        self.places
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, mut visit: impl FnMut(Entry)) {
        let last = if self.shape[axis::B] == 0 { axis::A } else { axis::B };
        // The places that differ only in their last code, and the codes of the first of them.
        let (mut line, mut codes) = (0..0, [0; 5]);
        let mut visit = identity(
            #[inline(always)]
            |place: usize, sums: Sums| {
                if place >= line.end {
                    codes = self.codes(place);
                    line.start = place - codes[last] as usize;
                    line.end = line.start + self.shape[last];
                }
                let ([slice, group, truth, a, _], b) = (codes, (place - line.start) as u32);
                let a = if last == axis::A { b } else { a };
                visit(sums.of(Cell::new(slice, group, truth, a, b)));
            },
        );
        if self.sums.is_empty() {
            self.counts.for_each_filled(
                places,
                Portable,
                #[inline(always)]
                |place| visit(place, self.counts.get(place).sums()),
            );
        } else {
            for place in places.filter(|&place| self.sums[place].rows > 0) {
                visit(place, self.sums[place]);
            }
        }
    }
}

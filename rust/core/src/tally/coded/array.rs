//! Adds up coded rows in an array with a place for every cell.

use std::ops::Range;

use super::builder::{BLOCK, Block};
use super::gather::EntrySource;
use super::packing::Amount;
use crate::base::memory::try_lengthen;
use crate::base::simd::{Backend, prefetch};
use crate::tally::cells::axis;
use crate::tally::{Cell, Entry, Sums};
use crate::{Result, vectorized};

#[derive(Default)]
pub struct Array {
    /// How many codes of each column there is room for; 0 for a column that is absent.
    shape: [usize; 5],
    /// For rows without weights, and for rows with them. One is empty.
    counts: Vec<u32>,
    sums: Vec<Sums>,
    /// The lowest byte of each count, which overflows into `counts`. These stay in the cache.
    low_bytes: Vec<u8>,
    /// No count can wrap while this fits its type.
    rows: u32,
}

impl Array {
    /// Makes room for `block` if the cells can stay where they are, within `budget` bytes.
    ///
    /// They can if there are none yet, or if only the outermost axis must grow, because that adds
    /// places at the array's end. So an empty array takes spare room on the other axes.
    pub fn make_room(&mut self, block: &Block, budget: usize) -> Result<bool> {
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
        match block.weights {
            None if cells <= budget / size_of::<u32>() => {
                try_lengthen(&mut self.counts, cells)?;
                try_lengthen(&mut self.low_bytes, cells)?;
            }
            Some(_) if cells <= budget / size_of::<Sums>() => try_lengthen(&mut self.sums, cells)?,
            _ => return Ok(false),
        }
        self.shape = shape;
        Ok(true)
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Adds a block that there is room for.
    pub fn add(&mut self, block: &Block, simd: Backend) {
        let indexes = &mut [0_u32; BLOCK][..block.len()];
        vectorized!(simd, |_| {
            for (column, &size) in block.codes.iter().zip(&self.shape) {
                for (index, code) in indexes.iter_mut().zip(*column) {
                    *index = *index * size as u32 + code;
                }
            }
        });
        self.rows += block.len() as u32;
        let (counts, low_bytes) = (&mut self.counts[..], &mut self.low_bytes[..]);
        let sums = &mut self.sums[..];
        if sums.len() > 1 << 13 {
            indexes.iter().for_each(|&index| prefetch(sums.as_ptr().wrapping_add(index as usize)));
        }
        for (eight, some) in indexes.chunks(8).enumerate() {
            block.prefetch(eight);
            let some = some.iter().map(|&index| index as usize);
            match block.weights {
                None if counts.len() <= 1 << 13 => some.for_each(|index| counts[index] += 1),
                None => some.for_each(|index| {
                    low_bytes[index] = low_bytes[index].wrapping_add(1);
                    if low_bytes[index] == 0 {
                        counts[index] += 256;
                    }
                }),
                Some(weights) => {
                    some.zip(&weights[8 * eight..]).for_each(|(index, w)| sums[index] += w.sums());
                }
            }
        }
    }

    #[inline(always)]
    fn visit_amounts<L: Amount>(
        &self,
        amount: impl Fn(usize) -> L,
        places: Range<usize>,
        mut visit: impl FnMut(Entry),
    ) {
        let last = if self.shape[axis::B] == 0 { axis::A } else { axis::B };
        let mut start = places.start;
        while start < places.end {
            let (mut codes, mut rest) = ([0; 5], start as u32);
            for (code, size) in codes.iter_mut().zip(self.shape).rev().filter(|(_, size)| *size > 0)
            {
                (*code, rest) = (rest % size as u32, rest / size as u32);
            }
            let [slice, group, truth, a, _] = codes;
            let end = places.end.min(start + self.shape[last] - codes[last] as usize);
            for (b, amount) in (codes[last]..).zip((start..end).map(&amount)) {
                if amount.sums().rows > 0 {
                    let a = if last == axis::A { b } else { a };
                    visit(amount.sums().of(Cell::new(slice, group, truth, a, b)));
                }
            }
            start = end;
        }
    }
}

impl EntrySource for Array {
    fn places(&self) -> usize {
        self.counts.len() + self.sums.len()
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry)) {
        match self.sums.is_empty() {
            true => {
                let count = |at: usize| self.counts[at] + u32::from(self.low_bytes[at]);
                self.visit_amounts(count, places, visit);
            }
            false => self.visit_amounts(|at| self.sums[at], places, visit),
        }
    }
}

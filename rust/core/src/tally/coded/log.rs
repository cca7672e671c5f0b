//! Keeps coded rows as keys, to be sorted later, where an array would be too large.
//!
//! Each row becomes a 64-bit key, apart from the hits, which a short array takes. A log that grows past a
//! multiple of its distinct cells is sorted early, so memory follows the cells and not the rows.

use super::builder::{BLOCK, CodedBlock};
use super::gather::EntrySource;
use super::packing::{Amount, Packing};
use crate::base::simd::prefetch_each;
use crate::prelude::*;
use crate::tally::cells::axis;
use crate::tally::{Cell, Entry, Sums};

#[derive(Default)]
pub struct KeyLog<L> {
    packing: Packing,
    rows: Vec<(u64, L)>,
    /// For each label, how many rows every system got right. Most rows are such, and counting
    /// them here saves sorting them.
    hits: Vec<u64>,
    /// Their mass and squares, if they have weights.
    masses: Vec<[f64; 2]>,
}

impl<L: Amount> KeyLog<L> {
    /// `packing` has room for the block's codes, and for all earlier ones.
    pub fn add(
        &mut self,
        packing: Packing,
        block: &CodedBlock,
        amounts: &[L],
        simd: Backend,
    ) -> Result<()> {
        let old = std::mem::replace(&mut self.packing, packing);
        if old != packing {
            self.rows.iter_mut().for_each(|(key, _)| *key = packing.key(old.cell(*key)));
        }
        let keys = &mut [0_u64; BLOCK][..block.len()];
        vectorized!(simd, |_| {
            for (column, shift) in block.codes.iter().zip(packing.shifts) {
                keys.iter_mut()
                    .zip(*column)
                    .for_each(|(key, &code)| *key |= u64::from(code) << shift);
            }
        });
        memory::try_reserve(&mut self.rows, BLOCK)?;
        let rows = keys.iter().copied().zip(amounts.iter().copied());
        let [[], [], truths, a, b] = block.codes else {
            self.rows.extend(rows);
            return Ok(());
        };
        let labels = block.sizes[axis::TRUTH];
        memory::try_lengthen(&mut self.hits, labels)?;
        memory::try_lengthen(&mut self.masses, if L::WEIGHTED { labels } else { 0 })?;
        let (hits, masses) = (&mut self.hits[..], &mut self.masses[..]);
        if labels > 1 << 16 {
            prefetch_each(hits, truths);
        }
        let (mut misses, mut missed) = ([(0, L::zeroed()); BLOCK], 0);
        let preds = a.iter().zip(if b.is_empty() { a } else { b });
        // Hits and misses alternate at random, so they are separated without a branch.
        for (row, (((key, amount), &truth), (&a, &b))) in rows.zip(truths).zip(preds).enumerate() {
            if row % 8 == 0 {
                block.prefetch(row / 8);
            }
            let right = (a == truth) & (b == truth);
            misses[missed % BLOCK] = (key, amount);
            missed += usize::from(!right);
            hits[truth as usize] += u64::from(right);
            if L::WEIGHTED {
                // This multiplies the bits, because a choice between floats compiles to a branch.
                let mass = f64::from_bits(amount.sums().mass.to_bits() * u64::from(right));
                let sums = &mut masses[truth as usize];
                *sums = [sums[0] + mass, sums[1] + mass * mass];
            }
        }
        self.rows.extend_from_slice(&misses[..missed]);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.hits.clear();
        self.masses.clear();
    }
}

impl<L: Amount> EntrySource for KeyLog<L> {
    fn places(&self) -> usize {
        self.rows.len() + self.hits.len()
    }

    #[inline(always)]
    fn visit(&self, Range { start, end }: Range<usize>, mut visit: impl FnMut(Entry)) {
        let len = self.rows.len();
        for &(key, amount) in &self.rows[start.min(len)..end.min(len)] {
            visit(amount.sums().of(self.packing.cell(key)));
        }
        for code in (start.max(len) - len..end.max(len) - len).filter(|&code| self.hits[code] > 0) {
            let rows = self.hits[code];
            let [mass, squares] = self.masses.get(code).copied().unwrap_or([rows as f64; 2]);
            visit(Sums { rows, mass, squares }.of(Cell::plain(code as u32, code as u32)));
        }
    }
}

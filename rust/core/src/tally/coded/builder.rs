//! Adds up blocks of coded rows: in an array while the codes are few, else by sorting a log.

use std::convert::identity;

use super::array::DenseCounts;
use super::gather::{EntrySource, gather};
use super::log::KeyLog;
use super::packing::Packing;
use crate::prelude::*;
use crate::tally::cells::axis;
use crate::tally::dense::Ahead;
use crate::tally::recoding::recode;
use crate::tally::{Amounts, Cell, Cells, Entry};

/// The most bytes of an array while new labels keep arriving, since it will soon be outgrown.
const TRIAL_BYTES: usize = 1 << 15;
/// The rows in a block. Its codes stay in the first-level cache.
pub const BLOCK: usize = 1024;

pub struct CodedBlock<'a> {
    /// In the order of [`Cell::new`]. A column that is absent is empty.
    pub codes: [&'a [u32]; 5],
    /// What the codes of each column are below; 0 for one that is absent.
    pub sizes: [usize; 5],
    pub amounts: Amounts<'a>,
    /// Where some columns' later rows lie.
    pub next: [Ahead; 4],
}

impl CodedBlock<'_> {
    pub fn len(&self) -> usize {
        self.codes[axis::TRUTH].len()
    }

    /// Asks for the input of eight later rows. Spread over a loop, that overlaps with the counting.
    #[inline(always)]
    pub(super) fn prefetch(&self, eight: usize) {
        self.next.iter().for_each(|&(first, step)| prefetch(first.wrapping_add(eight * step)));
    }

    fn cell(&self, row: usize) -> Cell {
        let [slice, group, truth, a, b] = self.codes.map(|column| column.get(row).copied());
        let [slice, group, truth, a] = [slice, group, truth, a].map(Option::unwrap_or_default);
        Cell::new(slice, group, truth, a, b.unwrap_or(a))
    }
}

/// One thread's counts for one table, before they are sorted.
#[derive(Default)]
pub struct TableBuilder {
    array: DenseCounts,
    /// For rows without weights, and with them. One is empty.
    log: KeyLog<()>,
    weighted_log: KeyLog<f64>,
    /// What outgrown arrays held, and rows that repeat or whose codes do not fit a key.
    entries: Vec<Entry>,
    /// What the logs and `entries` held each time they filled up.
    sorted: Cells,
    /// The [`CodedBlock::sizes`] of the last block.
    sizes: [usize; 5],
    pub rows: u64,
    pub weighted: bool,
}

impl TableBuilder {
    /// An array may take `budget` bytes.
    pub fn add(&mut self, block: &CodedBlock, budget: usize, simd: Backend) -> Result<()> {
        let entries = (0..block.len()).map(|row| block.amounts.of(row).of(block.cell(row)));
        let (Some(packing), None) = (Packing::of(block.sizes), block.amounts.repeats) else {
            return self.extend(entries);
        };
        self.rows += block.len() as u64;
        let is_steady = std::mem::replace(&mut self.sizes, block.sizes) == block.sizes;
        let fresh_budget = if is_steady { budget } else { budget.min(TRIAL_BYTES) };
        if !self.array.is_empty() && !self.array.make_room(block, budget)? {
            let outgrown = std::mem::take(&mut self.array);
            for places in ranges(0..outgrown.places(), BLOCK) {
                memory::try_reserve(&mut self.entries, places.len())?;
                outgrown.visit(places, |entry| self.entries.push(entry));
            }
        }
        if !self.array.is_empty() || self.array.make_room(block, fresh_budget)? {
            self.array.add(block, simd);
            return Ok(());
        }
        match block.amounts.weights {
            None => self.log.add(packing, block, &[(); BLOCK], simd),
            Some(weights) => self.weighted_log.add(packing, block, weights, simd),
        }
    }

    /// Adds cells that are already counted.
    pub fn extend(&mut self, entries: impl ExactSizeIterator<Item = Entry>) -> Result<()> {
        memory::try_reserve(&mut self.entries, entries.len())?;
        self.entries.extend(entries.inspect(|entry| self.rows += entry.sums.rows));
        Ok(())
    }

    /// Keeps memory in proportion to the distinct cells, once `slack` rows are waiting.
    pub fn compact(&mut self, runtime: &Runtime, sizes: [usize; 5], slack: usize) -> Result<()> {
        // An entry takes the memory of four logged rows. Each sort also reads the sorted cells and
        // the log's hits again, so it waits until the new rows far outnumber those.
        let waiting = self.log.places() + self.weighted_log.places() + 4 * self.entries.len();
        if waiting > slack + 8 * self.sorted.len() + 2 * sizes[axis::TRUTH] {
            self.sorted = {
                let [_array, others @ ..] = self.sources([&[]; 3]);
                // Every other thread is busy with a builder of its own.
                gather(&runtime.shared_if(false), &others, sizes, (self.rows, self.weighted))?
            };
            self.entries.clear();
            self.log.clear();
            self.weighted_log.clear();
        }
        Ok(())
    }

    /// Everything added, the array first, under the new `codes` of the labels, groups and slices.
    pub fn sources<'a>(&'a self, codes: [&'a [u32]; 3]) -> [impl EntrySource; 5] {
        let buffers = [
            Buffer::Array(&self.array),
            Buffer::Log(&self.log),
            Buffer::WeightedLog(&self.weighted_log),
            Buffer::Entries(&self.entries),
            Buffer::Sorted(&self.sorted),
        ];
        buffers.map(|buffer| (buffer, codes))
    }
}

enum Buffer<'a> {
    Array(&'a DenseCounts),
    Log(&'a KeyLog<()>),
    WeightedLog(&'a KeyLog<f64>),
    Entries(&'a [Entry]),
    Sorted(&'a Cells),
}

impl EntrySource for (Buffer<'_>, [&[u32]; 3]) {
    fn places(&self) -> usize {
        match self.0 {
            Buffer::Array(array) => array.places(),
            Buffer::Log(log) => log.places(),
            Buffer::WeightedLog(log) => log.places(),
            Buffer::Entries(entries) => entries.len(),
            Buffer::Sorted(cells) => cells.len(),
        }
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, mut visit: impl FnMut(Entry)) {
        let codes = self.1;
        // A closure can carry an attribute only as an argument.
        let visit = identity(
            #[inline(always)]
            |entry: Entry| visit(Entry { cell: recode(entry.cell, codes), ..entry }),
        );
        match self.0 {
            Buffer::Array(array) => array.visit(places, visit),
            Buffer::Log(log) => log.visit(places, visit),
            Buffer::WeightedLog(log) => log.visit(places, visit),
            Buffer::Entries(entries) => entries[places].iter().copied().for_each(visit),
            Buffer::Sorted(cells) => places.map(|index| cells.get(index)).for_each(visit),
        }
    }
}

//! Adds up blocks of coded rows: in an array while the codes are few, else by sorting a log.

use std::convert::identity;
use std::ops::Range;

use super::array::Array;
use super::gather::{Pile, gather};
use super::log::Log;
use super::packing::{Load, Packing};
use crate::Result;
use crate::base::memory;
use crate::base::parallel::{Runtime, ranges};
use crate::base::simd::Backend;
use crate::tally::cells::axis;
use crate::tally::recoding::recode;
use crate::tally::{Cell, Cells, Entry};

/// While labels keep arriving, an array of more bytes would be outgrown before it paid.
const TRIAL_BYTES: usize = 1 << 15;
/// The rows in a block. Its codes stay in the first-level cache.
pub const BLOCK: usize = 1024;

pub struct Block<'a> {
    /// In the order of [`Cell::new`]. A column that is absent is empty.
    pub codes: [&'a [u32]; 5],
    /// What the codes of each column are below; 0 for one that is absent.
    pub sizes: [usize; 5],
    pub weights: Option<&'a [f64]>,
}

impl Block<'_> {
    pub fn len(&self) -> usize {
        self.codes[axis::TRUTH].len()
    }

    fn entry(&self, row: usize) -> Entry {
        let [slice, group, truth, a, b] = self.codes.map(|column| column.get(row).copied());
        let [slice, group, truth, a] = [slice, group, truth, a].map(Option::unwrap_or_default);
        let sums = self.weights.map_or(().sums(), |weights| weights[row].sums());
        sums.of(Cell::new(slice, group, truth, a, b.unwrap_or(a)))
    }
}

#[derive(Default)]
pub struct Table {
    array: Array,
    /// For rows without weights, and with them. One is empty.
    log: Log<()>,
    weighted_log: Log<f64>,
    /// What outgrown arrays held, and rows whose codes do not fit a key.
    loose: Vec<Entry>,
    /// What the logs and `loose` held each time they filled up.
    settled: Cells,
    /// Those of the last block.
    sizes: [usize; 5],
    pub weighted: bool,
}

impl Table {
    pub fn holding(entries: impl Iterator<Item = Entry>, weighted: bool) -> Self {
        Self { loose: entries.collect(), weighted, ..Self::default() }
    }

    /// An array may take `budget` bytes.
    pub fn add(&mut self, block: &Block, budget: usize, simd: Backend) -> Result<()> {
        self.weighted = block.weights.is_some();
        let is_steady = std::mem::replace(&mut self.sizes, block.sizes) == block.sizes;
        let fresh_budget = if is_steady { budget } else { budget.min(TRIAL_BYTES) };
        if !self.array.is_empty() && !self.array.make_room(block, budget)? {
            let outgrown = std::mem::take(&mut self.array);
            for places in ranges(0..outgrown.places(), BLOCK) {
                memory::try_reserve(&mut self.loose, places.len())?;
                outgrown.visit(places, |entry| self.loose.push(entry));
            }
        }
        if !self.array.is_empty() || self.array.make_room(block, fresh_budget)? {
            self.array.add(block, simd);
            return Ok(());
        }
        match (Packing::of(block.sizes), block.weights) {
            (Some(packing), None) => self.log.add(packing, block, &[(); BLOCK], simd),
            (Some(packing), Some(weights)) => self.weighted_log.add(packing, block, weights, simd),
            (None, _) => self.extend((0..block.len()).map(|row| block.entry(row))),
        }
    }

    /// Adds cells that are already counted.
    pub fn extend(&mut self, entries: impl ExactSizeIterator<Item = Entry>) -> Result<()> {
        memory::try_reserve(&mut self.loose, entries.len())?;
        self.loose.extend(entries);
        Ok(())
    }

    /// Keeps memory in proportion to the distinct cells, once `slack` rows are waiting.
    pub fn tidy(&mut self, runtime: &Runtime, sizes: [usize; 5], slack: usize) -> Result<()> {
        // In the room of a logged row. Waiting for several times what is settled, and for more
        // than the hits, makes each sort pay for going through those again.
        let waiting = self.log.places() + self.weighted_log.places() + 4 * self.loose.len();
        if waiting > slack + 8 * self.settled.len() + 2 * sizes[axis::TRUTH] {
            self.settled = {
                let [_array, others @ ..] = self.piles([&[]; 3]);
                // Every other thread is busy with a table of its own.
                gather(runtime, 1, &others, sizes, self.weighted)?
            };
            self.loose.clear();
            self.log.clear();
            self.weighted_log.clear();
        }
        Ok(())
    }

    /// Everything added, the array first, under the new `codes` of the labels, groups and slices.
    pub fn piles<'a>(&'a self, codes: [&'a [u32]; 3]) -> [impl Pile; 5] {
        let stocks = [
            Stock::Array(&self.array),
            Stock::Log(&self.log),
            Stock::WeightedLog(&self.weighted_log),
            Stock::Loose(&self.loose),
            Stock::Settled(&self.settled),
        ];
        stocks.map(|stock| (stock, codes))
    }
}

enum Stock<'a> {
    Array(&'a Array),
    Log(&'a Log<()>),
    WeightedLog(&'a Log<f64>),
    Loose(&'a [Entry]),
    Settled(&'a Cells),
}

impl Pile for (Stock<'_>, [&[u32]; 3]) {
    fn places(&self) -> usize {
        match self.0 {
            Stock::Array(array) => array.places(),
            Stock::Log(log) => log.places(),
            Stock::WeightedLog(log) => log.places(),
            Stock::Loose(entries) => entries.len(),
            Stock::Settled(cells) => cells.len(),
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
            Stock::Array(array) => array.visit(places, visit),
            Stock::Log(log) => log.visit(places, visit),
            Stock::WeightedLog(log) => log.visit(places, visit),
            Stock::Loose(entries) => entries[places].iter().copied().for_each(visit),
            Stock::Settled(cells) => places.map(|index| cells.get(index)).for_each(visit),
        }
    }
}

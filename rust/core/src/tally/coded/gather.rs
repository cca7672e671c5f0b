//! Adds up and sorts entries that come in any order and may repeat a cell.

use std::hint::select_unpredictable;
use std::ops::AddAssign;
use std::slice::from_ref;

use super::packing::{Amount, Packing};
use crate::base::sort::{Keyed, sorted};
use crate::prelude::*;
use crate::tally::cells::axis;
use crate::tally::{Cell, Cells, Entry};

/// How many entries are read at a time.
const RUN: usize = 1 << 16;

/// Entries in no order, read a piece at a time so that the work can be shared and cancelled.
pub trait EntrySource: Sync {
    /// How many places there are. Each holds one entry or none.
    fn places(&self) -> usize;

    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry));
}

/// The entries that a function gives for `0..len`.
struct FromFn<'a>(usize, &'a (dyn Fn(usize) -> Option<Entry> + Sync));

impl EntrySource for FromFn<'_> {
    fn places(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry)) {
        places.filter_map(self.1).for_each(visit);
    }
}

impl EntrySource for Cells {
    fn places(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry)) {
        places.map(|index| self.get(index)).for_each(visit);
    }
}

impl Cells {
    pub fn collect(runtime: &Runtime, entries: &[Entry], weighted: bool) -> Result<Self> {
        Self::from_fn(runtime, entries.len(), weighted, |index| Some(entries[index]))
    }

    /// Moves each entry to another cell, or drops it.
    pub fn remap(
        &self,
        runtime: &Runtime,
        to: impl Fn(Cell) -> Option<Cell> + Sync,
    ) -> Result<Self> {
        let moved = |index| {
            let entry = self.get(index);
            Some(Entry { cell: to(entry.cell)?, ..entry })
        };
        Self::from_fn(runtime, self.len(), self.is_weighted(), moved)
    }

    /// The sum over all groups and slices, where the codes of the labels are below `labels`.
    pub fn flattened(&self, runtime: &Runtime, labels: usize, is_single: bool) -> Result<Self> {
        // A key has no bits for a column of size 0.
        let sizes = [0, 0, labels, labels, if is_single { 0 } else { labels }];
        match Packing::of(sizes) {
            Some(_) => {
                gather(runtime, from_ref(self), sizes, (self.total_rows(), self.is_weighted()))
            }
            None => self.remap(runtime, |cell| Some(cell.with_place(0, 0))),
        }
    }

    /// The sum of the entries that `entry` gives for `0..len`.
    pub fn from_fn(
        runtime: &Runtime,
        len: usize,
        weighted: bool,
        entry: impl Fn(usize) -> Option<Entry> + Sync,
    ) -> Result<Self> {
        let source = FromFn(len, &entry);
        let (mut len, mut rows, mut in_order, mut single) = (0, 0, true, true);
        let (mut last, mut every_bit) = (Cell::plain(0, 0), Cell::plain(0, 0));
        visit_all(runtime, &source, |Entry { cell, sums }| {
            (in_order, single) = (in_order & (last <= cell), single & (cell.a() == cell.b()));
            (len, rows, last, every_bit) = (len + 1, rows + sums.rows, cell, every_bit.or(cell));
        })?;
        if in_order {
            let mut cells = Self::with_capacity(len, weighted)?;
            visit_all(runtime, &source, |entry| cells.push(entry))?;
            return Ok(cells.trimmed());
        }
        let mut sizes = every_bit.codes().map(|highest| highest as usize + 1);
        sizes[axis::B] *= usize::from(!single);
        gather(runtime, &[source], sizes, (rows, weighted))
    }
}

fn visit_all(
    runtime: &Runtime,
    source: &impl EntrySource,
    mut visit: impl FnMut(Entry),
) -> Result<()> {
    ranges(0..source.places(), RUN).try_for_each(|places| {
        source.visit(places, &mut visit);
        runtime.check()
    })
}

/// The cells of all `sources`, whose codes are below `sizes`. A column that is absent has size 0.
/// They hold at most so many `rows`.
pub fn gather(
    runtime: &Runtime,
    sources: &[impl EntrySource],
    sizes: [usize; 5],
    (rows, weighted): (u64, bool),
) -> Result<Cells> {
    let Some(packing) = Packing::of(sizes) else {
        let mut all = memory::try_with_capacity(sources.iter().map(EntrySource::places).sum())?;
        sources
            .iter()
            .try_for_each(|source| visit_all(runtime, source, |entry| all.push(entry)))?;
        runtime.sort_by(&mut all, |x, y| x.cell.cmp(&y.cell))?;
        // They are in order now, so this does not come back here.
        return Cells::collect(runtime, &all, weighted);
    };
    match weighted {
        true => gather_as(runtime, sources, packing, |key| key, |entry| entry.sums),
        // Items of half the size sort far faster.
        false if packing.bits <= 32 && rows >> 32 == 0 => {
            gather_as(runtime, sources, packing, |key| key as u32, |entry| entry.sums.rows as u32)
        }
        false => gather_as(runtime, sources, packing, |key| key, |entry| entry.sums.rows),
    }
}

fn gather_as<K: Keyed, L: Amount + AddAssign>(
    runtime: &Runtime,
    sources: &[impl EntrySource],
    packing: Packing,
    narrow: impl Fn(u64) -> K + Sync,
    amount: impl Fn(Entry) -> L + Sync,
) -> Result<Cells> {
    let places: usize = sources.iter().map(EntrySource::places).sum();
    // If there are fewer keys than entries, each piece is first added up in an array.
    let is_dense = 1 << packing.bits <= places.min(RUN);
    let size = if is_dense { RUN.max(4 << packing.bits) } else { RUN };
    let pieces =
        sources.iter().flat_map(|own| ranges(0..own.places(), size).map(move |some| (own, some)));
    let read = |(source, some): (&_, Range<usize>)| {
        let mut items =
            memory::try_with_capacity(if is_dense { 1 << packing.bits } else { some.len() })?;
        items
            .extend((0..u64::from(is_dense) << packing.bits).map(|key| (narrow(key), L::zeroed())));
        EntrySource::visit(
            source,
            some,
            #[inline(always)]
            |entry| match is_dense {
                true => items[packing.key(entry.cell) as usize].1 += amount(entry),
                false => items.push((narrow(packing.key(entry.cell)), amount(entry))),
            },
        );
        if is_dense {
            items.retain(|item| item.1.sums().rows > 0);
        }
        Ok(items)
    };
    let totals = add_up(runtime, runtime.shared_if(places > RUN).map(pieces.collect(), read)?)?;
    let mut cells = Cells::with_capacity(totals.len(), L::WEIGHTED)?;
    for some in totals.chunks(RUN) {
        runtime.check()?;
        cells.append(some.iter().map(|&(key, total)| total.sums().of(packing.cell(key.key()))));
    }
    Ok(cells)
}

/// The distinct keys in order, with their totals.
pub fn add_up<K: Keyed, L: Amount + AddAssign>(
    runtime: &Runtime,
    parts: Vec<Vec<(K, L)>>,
) -> Result<Vec<(K, L)>> {
    let mut items = sorted(runtime, &Vec::from_iter(parts.iter().map(Vec::as_slice)))?;
    // Whether a key repeats is unpredictable, so no branch depends on that.
    let (mut len, mut last, mut total) = (0, u64::MAX, L::zeroed());
    for index in 0..items.len() {
        let (key, amount) = items[index];
        len += usize::from(key.key() != last);
        (last, total) = (key.key(), select_unpredictable(key.key() == last, total, L::zeroed()));
        total += amount;
        items[len - 1] = (key, total);
    }
    items.truncate(len);
    Ok(items)
}

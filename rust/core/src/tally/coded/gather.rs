//! Adds up and sorts entries that come in any order and may repeat a cell.

use std::ops::{AddAssign, Range};

use super::packing::{Load, Packing};
use super::radix::{DIGIT_BITS, Store, add_up};
use crate::Result;
use crate::base::memory;
use crate::base::parallel::{Runtime, ranges};
use crate::tally::cells::axis;
use crate::tally::{Cell, Cells, Entry};

/// About the entries in a bucket.
const BUCKET: usize = 1 << 13;
/// The entries that are parted at a time.
const RUN: usize = 1 << 16;

/// Entries in no order, read a stretch at a time so that the work can be shared and cancelled.
pub trait Pile: Sync {
    /// How many places there are. Each holds one entry or none.
    fn places(&self) -> usize;

    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry));
}

/// The entries that a function gives for `0..len`.
struct Listed<'a>(usize, &'a (dyn Fn(usize) -> Option<Entry> + Sync));

impl Pile for Listed<'_> {
    fn places(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry)) {
        places.filter_map(self.1).for_each(visit);
    }
}

impl Cells {
    pub fn collect(runtime: &Runtime, entries: &[Entry], weighted: bool) -> Result<Self> {
        Self::of_pile(runtime, Listed(entries.len(), &|index| Some(entries[index])), weighted)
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
        Self::of_pile(runtime, Listed(self.len(), &moved), self.is_weighted())
    }

    /// The cells of one slice, as if there were no others.
    pub fn slice(&self, runtime: &Runtime, slice: u32) -> Result<Self> {
        let own = self.in_slice(slice);
        let lifted = |index| {
            let entry = self.get(own.start + index);
            Some(Entry { cell: entry.cell.with_place(0, entry.cell.group()), ..entry })
        };
        Self::of_pile(runtime, Listed(own.len(), &lifted), self.is_weighted())
    }

    fn of_pile(runtime: &Runtime, pile: Listed, weighted: bool) -> Result<Self> {
        let (mut len, mut in_order, mut single) = (0, true, true);
        let (mut last, mut every_bit) = (Cell::plain(0, 0), Cell::plain(0, 0));
        visit_all(runtime, &pile, |Entry { cell, .. }| {
            (in_order, single) = (in_order & (last <= cell), single & (cell.a() == cell.b()));
            (len, last, every_bit) = (len + 1, cell, every_bit | cell);
        })?;
        if in_order {
            let mut cells = Self::with_capacity(len, weighted)?;
            visit_all(runtime, &pile, |entry| cells.push(entry))?;
            return Ok(cells.trimmed());
        }
        let mut sizes = every_bit.codes().map(|highest| highest as usize + 1);
        sizes[axis::B] *= usize::from(!single);
        gather(runtime, runtime.threads, &[pile], sizes, weighted)
    }
}

fn visit_all(runtime: &Runtime, pile: &impl Pile, mut visit: impl FnMut(Entry)) -> Result<()> {
    ranges(0..pile.places(), RUN).try_for_each(|places| {
        pile.visit(places, &mut visit);
        runtime.check()
    })
}

/// The cells of all `piles`, whose codes are below `sizes`. A column that is absent has size 0.
pub fn gather(
    runtime: &Runtime,
    threads: usize,
    piles: &[impl Pile],
    sizes: [usize; 5],
    weighted: bool,
) -> Result<Cells> {
    let Some(packing) = Packing::of(sizes) else {
        let mut all = Vec::new();
        memory::try_reserve(&mut all, piles.iter().map(Pile::places).sum())?;
        piles.iter().try_for_each(|pile| visit_all(runtime, pile, |entry| all.push(entry)))?;
        runtime.sort_by(&mut all, |x, y| x.cell.cmp(&y.cell))?;
        // They are in order now, so this does not come back here.
        return Cells::collect(runtime, &all, weighted);
    };
    let stretches = piles.iter().flat_map(|p| ranges(0..p.places(), RUN).map(move |r| (p, r)));
    let places: usize = piles.iter().map(Pile::places).sum();
    let threads = threads.min(places.div_ceil(RUN)).max(1);
    let job = Job { runtime, threads, stretches: stretches.collect(), places, packing };
    match (1 << packing.bits <= places.min(RUN), weighted) {
        // On one thread, so that the same piles of weights always round the same way.
        (true, true) => Job { threads: 1, ..job }.in_arrays(Entry::sums),
        (true, false) => job.in_arrays(|entry| entry.rows),
        (false, true) => job.in_buckets(Entry::sums),
        (false, false) => job.in_buckets(|entry| entry.rows),
    }
}

struct Job<'a, P> {
    runtime: &'a Runtime<'a>,
    threads: usize,
    stretches: Vec<(&'a P, Range<usize>)>,
    places: usize,
    packing: Packing,
}

impl<P: Pile> Job<'_, P> {
    /// For keys so short that there are fewer of them than entries.
    fn in_arrays<L: Load + AddAssign>(self, load: impl Fn(Entry) -> L + Sync) -> Result<Cells> {
        let Self { runtime, packing, .. } = self;
        let mut arrays = vec![vec![L::default(); 1 << packing.bits]; self.threads];
        let mut stretches = self.stretches.into_iter();
        runtime.pump(
            &mut arrays,
            |_| Ok(stretches.next()),
            |array, (pile, places)| {
                pile.visit(
                    places,
                    #[inline(always)]
                    |entry| array[packing.key(entry.cell) as usize] += load(entry),
                );
                Ok(())
            },
        )?;
        let each = arrays.iter().flat_map(|array| (0..).zip(array.iter().copied()));
        let filled = each.filter(|(_, total)| total.sums().rows > 0).collect();
        let totals = add_up(runtime, filled, packing.bits)?;
        Ok(append(Cells::with_capacity(totals.len(), L::WEIGHTED)?, packing, &totals))
    }

    /// Parts the keys by their highest bits into buckets that fit the cache, and sorts each.
    fn in_buckets<L: Load + AddAssign>(self, load: impl Fn(Entry) -> L + Sync) -> Result<Cells> {
        let Self { runtime, threads, places, packing, .. } = self;
        let mut stretches = self.stretches.into_iter().enumerate();
        let high_bits = (places / BUCKET).max(1).ilog2().min(DIGIT_BITS).min(packing.bits);
        let low_bits = packing.bits - high_bits;
        let stores = (0..threads).map(|_| Store::new(places / threads));
        let mut stores = stores.collect::<Result<Vec<_>>>()?;
        runtime.pump(
            &mut stores,
            |_| Ok(stretches.next()),
            |store, (number, (pile, places))| {
                store.scratch.clear();
                pile.visit(
                    places,
                    #[inline(always)]
                    |entry| store.scratch.push((packing.key(entry.cell), load(entry))),
                );
                store.part(number, 1 << high_bits, low_bits)
            },
        )?;
        let mut runs: Vec<_> =
            stores.iter().flat_map(|s| s.runs.iter().map(|run| (run, &s.items))).collect();
        runs.sort_by_key(|((number, _), _)| *number);
        let len = stores.iter().map(|store| store.items.len()).sum();
        let mut cells = Cells::with_capacity(len, L::WEIGHTED)?;
        let sort = |bucket: usize| {
            let parts =
                runs.iter().map(|((_, bounds), items)| &items[bounds[bucket]..bounds[bucket + 1]]);
            add_up(runtime, memory::try_concat(&parts.collect::<Vec<_>>())?, low_bits)
        };
        // In waves, so that few sorted buckets wait at a time.
        for wave in ranges(0..1 << high_bits, 16 * threads) {
            let sorted = match threads {
                1 => wave.map(sort).collect::<Result<_>>()?,
                _ => runtime.map(wave.collect(), sort)?,
            };
            cells = sorted.iter().fold(cells, |cells, bucket| append(cells, packing, bucket));
        }
        Ok(cells.trimmed())
    }
}

fn append<L: Load>(mut cells: Cells, packing: Packing, totals: &[(u64, L)]) -> Cells {
    cells.append(totals.iter().map(|&(key, total)| total.sums().of(packing.cell(key))));
    cells
}

//! Adds up and sorts entries that come in any order and may repeat a cell.

use std::ops::{AddAssign, Range};

use super::packing::{Amount, Packing};
use super::radix::{DIGIT_BITS, Runs, add_up};
use crate::Result;
use crate::base::memory;
use crate::base::parallel::{Runtime, ranges};
use crate::tally::cells::axis;
use crate::tally::{Cell, Cells, Entry, Sums};

/// Roughly how many entries a bucket should hold.
const BUCKET: usize = 1 << 13;
/// How many entries are read, and dealt into buckets, at a time.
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
    pub fn flattened(&self, runtime: &Runtime, labels: usize) -> Result<Self> {
        let weighted = self.is_weighted();
        // The sums of some entries in a square, if they are of one system.
        let add_up = |some: Range<usize>| {
            let (mut sums, mut is_single) = (vec![Sums::default(); labels * labels], true);
            for entry in some.map(|index| self.get(index)) {
                let [truth, a, b] = entry.cell.labels().map(|code| code as usize);
                sums[truth * labels + a] += entry.sums();
                is_single &= a == b;
            }
            Ok(is_single.then_some(sums))
        };
        let starts_single = self.iter().take(RUN).all(|entry| entry.cell.a() == entry.cell.b());
        if starts_single && labels * labels <= self.len().min(RUN) {
            let parts = runtime.map(ranges(0..self.len(), 4 * RUN).collect(), add_up)?;
            if let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() {
                return Self::from_fn(runtime, labels * labels, weighted, |at| {
                    let mut sum = Sums::default();
                    parts.iter().for_each(|part| sum += part[at]);
                    let cell = Cell::plain((at / labels) as u32, (at % labels) as u32);
                    (sum.rows > 0).then(|| sum.of(cell))
                });
            }
        }
        self.remap(runtime, |cell| Some(cell.with_place(0, 0)))
    }

    /// The sum of the entries that `entry` gives for `0..len`.
    pub fn from_fn(
        runtime: &Runtime,
        len: usize,
        weighted: bool,
        entry: impl Fn(usize) -> Option<Entry> + Sync,
    ) -> Result<Self> {
        Self::of_source(runtime, FromFn(len, &entry), weighted)
    }

    fn of_source(runtime: &Runtime, source: FromFn, weighted: bool) -> Result<Self> {
        let (mut len, mut in_order, mut single) = (0, true, true);
        let (mut last, mut every_bit) = (Cell::plain(0, 0), Cell::plain(0, 0));
        visit_all(runtime, &source, |Entry { cell, .. }| {
            (in_order, single) = (in_order & (last <= cell), single & (cell.a() == cell.b()));
            (len, last, every_bit) = (len + 1, cell, every_bit | cell);
        })?;
        if in_order {
            let mut cells = Self::with_capacity(len, weighted)?;
            visit_all(runtime, &source, |entry| cells.push(entry))?;
            return Ok(cells.trimmed());
        }
        let mut sizes = every_bit.codes().map(|highest| highest as usize + 1);
        sizes[axis::B] *= usize::from(!single);
        gather(runtime, runtime.threads, &[source], sizes, weighted)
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
pub fn gather(
    runtime: &Runtime,
    threads: usize,
    sources: &[impl EntrySource],
    sizes: [usize; 5],
    weighted: bool,
) -> Result<Cells> {
    let Some(packing) = Packing::of(sizes) else {
        let mut all = Vec::new();
        memory::try_reserve(&mut all, sources.iter().map(EntrySource::places).sum())?;
        sources
            .iter()
            .try_for_each(|source| visit_all(runtime, source, |entry| all.push(entry)))?;
        runtime.sort_by(&mut all, |x, y| x.cell.cmp(&y.cell))?;
        // They are in order now, so this does not come back here.
        return Cells::collect(runtime, &all, weighted);
    };
    let pieces = sources.iter().flat_map(|p| ranges(0..p.places(), RUN).map(move |r| (p, r)));
    let places: usize = sources.iter().map(EntrySource::places).sum();
    let threads = threads.min(places.div_ceil(RUN)).max(1);
    let job = GatherJob { runtime, threads, pieces: pieces.collect(), places, packing };
    match (1 << packing.bits <= places.min(RUN), weighted) {
        // On one thread, so that the same sources of weights always round the same way.
        (true, true) => GatherJob { threads: 1, ..job }.in_arrays(Entry::sums),
        (true, false) => job.in_arrays(|entry| entry.rows),
        (false, true) => job.in_buckets(Entry::sums),
        (false, false) => job.in_buckets(|entry| entry.rows),
    }
}

struct GatherJob<'a, P> {
    runtime: &'a Runtime<'a>,
    threads: usize,
    pieces: Vec<(&'a P, Range<usize>)>,
    places: usize,
    packing: Packing,
}

impl<P: EntrySource> GatherJob<'_, P> {
    /// For keys so short that there are fewer of them than entries.
    fn in_arrays<L: Amount + AddAssign>(self, amount: impl Fn(Entry) -> L + Sync) -> Result<Cells> {
        let Self { runtime, packing, .. } = self;
        let mut arrays = vec![vec![L::default(); 1 << packing.bits]; self.threads];
        let mut pieces = self.pieces.into_iter();
        runtime.pump(
            &mut arrays,
            |_| Ok(pieces.next()),
            |array, (source, places)| {
                source.visit(
                    places,
                    #[inline(always)]
                    |entry| array[packing.key(entry.cell) as usize] += amount(entry),
                );
                Ok(())
            },
        )?;
        let each = arrays.iter().flat_map(|array| (0..).zip(array.iter().copied()));
        let filled = each.filter(|(_, total)| total.sums().rows > 0).collect();
        let totals = add_up(runtime, filled, packing.bits)?;
        Ok(append(Cells::with_capacity(totals.len(), L::WEIGHTED)?, packing, &totals))
    }

    /// Splits the keys by their highest bits into buckets that fit the cache, and sorts each.
    fn in_buckets<L: Amount + AddAssign>(
        self,
        amount: impl Fn(Entry) -> L + Sync,
    ) -> Result<Cells> {
        let Self { runtime, threads, places, packing, .. } = self;
        let mut pieces = self.pieces.into_iter().enumerate();
        let high_bits = (places / BUCKET).max(1).ilog2().min(DIGIT_BITS).min(packing.bits);
        let low_bits = packing.bits - high_bits;
        let by_thread = (0..threads).map(|_| Runs::new(places / threads));
        let mut by_thread = by_thread.collect::<Result<Vec<_>>>()?;
        runtime.pump(
            &mut by_thread,
            |_| Ok(pieces.next()),
            |own, (number, (source, places))| {
                own.scratch.clear();
                source.visit(
                    places,
                    #[inline(always)]
                    |entry| own.scratch.push((packing.key(entry.cell), amount(entry))),
                );
                own.push_run(number, 1 << high_bits, low_bits)
            },
        )?;
        let mut runs: Vec<_> =
            by_thread.iter().flat_map(|s| s.runs.iter().map(|run| (run, &s.items))).collect();
        runs.sort_by_key(|((number, _), _)| *number);
        let len = by_thread.iter().map(|own| own.items.len()).sum();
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

fn append<L: Amount>(mut cells: Cells, packing: Packing, totals: &[(u64, L)]) -> Cells {
    cells.append(totals.iter().map(|&(key, total)| total.sums().of(packing.cell(key))));
    cells
}

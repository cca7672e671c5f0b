//! Adds up and sorts entries that come in any order and may repeat a cell.
//!
//! Their keys are parted by the highest bits into buckets that fit the cache, and each bucket is
//! radix-sorted on its own.

use std::hint::select_unpredictable;
use std::ops::{AddAssign, Range};

use super::packing::{Load, Packing};
use super::{Cell, Cells, Entry};
use crate::parallel::{Runtime, ranges};
use crate::{Result, memory};

/// About the entries in a bucket.
const BUCKET: usize = 1 << 13;
/// The entries that are parted at a time.
const RUN: usize = 1 << 16;
const DIGIT_BITS: u32 = 11;

/// Entries in no order, read a stretch at a time so that the work can be shared and cancelled.
pub trait Pile: Sync {
    /// How many places there are. Each holds one entry or none.
    fn places(&self) -> usize;

    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry));
}

/// The entries that a function gives for `0..len`.
struct Listed<F>(pub usize, pub F);

impl<F: Fn(usize) -> Option<Entry> + Sync> Pile for Listed<F> {
    fn places(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn visit(&self, places: Range<usize>, visit: impl FnMut(Entry)) {
        places.filter_map(&self.1).for_each(visit);
    }
}

impl Cells {
    pub fn collect(runtime: &Runtime, entries: &[Entry], weighted: bool) -> Result<Self> {
        Self::of_pile(runtime, Listed(entries.len(), |index| Some(entries[index])), weighted)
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
        Self::of_pile(runtime, Listed(self.len(), moved), self.is_weighted())
    }

    /// The cells of one slice, as if there were no others.
    pub fn slice(&self, runtime: &Runtime, slice: u32) -> Result<Self> {
        let own = self.in_slice(slice);
        let lifted = |index| {
            let entry = self.get(own.start + index);
            Some(Entry { cell: entry.cell.with_place(0, entry.cell.group()), ..entry })
        };
        Self::of_pile(runtime, Listed(own.len(), lifted), self.is_weighted())
    }

    fn of_pile(runtime: &Runtime, pile: impl Pile, weighted: bool) -> Result<Self> {
        let (mut len, mut in_order, mut single) = (0, true, true);
        let (mut last, mut every_bit) = (Cell::plain(0, 0), Cell::plain(0, 0));
        visit_all(runtime, &pile, |Entry { cell, .. }| {
            (in_order, single) = (in_order & (last <= cell), single & (cell.a() == cell.b()));
            (len, last, every_bit) = (len + 1, cell, every_bit | cell);
        })?;
        if in_order {
            let mut cells = Self::with_capacity(len, weighted);
            visit_all(runtime, &pile, |entry| cells.push(entry))?;
            return Ok(cells.trimmed());
        }
        let mut sizes = every_bit.codes().map(|highest| highest as usize + 1);
        sizes[4] *= usize::from(!single);
        gather(runtime, &[pile], sizes, weighted)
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
    piles: &[impl Pile],
    sizes: [usize; 5],
    weighted: bool,
) -> Result<Cells> {
    let Some(packing) = Packing::of(sizes) else {
        let mut all = Vec::new();
        piles.iter().try_for_each(|pile| visit_all(runtime, pile, |entry| all.push(entry)))?;
        runtime.sort_by(&mut all, |x, y| x.cell.cmp(&y.cell))?;
        return Cells::collect(runtime, &all, weighted);
    };
    match weighted {
        true => gather_keys(runtime, piles, packing, Entry::sums),
        false => gather_keys(runtime, piles, packing, |entry| entry.rows),
    }
}

fn gather_keys<L: Load + AddAssign>(
    runtime: &Runtime,
    piles: &[impl Pile],
    packing: Packing,
    load: impl Fn(Entry) -> L + Sync,
) -> Result<Cells> {
    let places: usize = piles.iter().map(Pile::places).sum();
    let stretches = piles.iter().flat_map(|p| ranges(0..p.places(), RUN).map(move |r| (p, r)));
    let mut stretches = stretches.enumerate().collect::<Vec<_>>().into_iter();
    let threads = runtime.threads.min(places.div_ceil(RUN)).max(1);
    if 1 << packing.bits <= places.min(RUN) {
        // Weights are added in one order, so that their rounding is always the same.
        let mut arrays =
            vec![vec![L::default(); 1 << packing.bits]; if L::WEIGHTED { 1 } else { threads }];
        runtime.pump(
            &mut arrays,
            |_| Ok(stretches.next()),
            |array, (_, (pile, places))| {
                pile.visit(
                    places,
                    #[inline(always)]
                    |entry| array[packing.key(entry.cell) as usize] += load(entry),
                );
                Ok(())
            },
        )?;
        let each = arrays.iter().flat_map(|array| (0..).zip(array.iter().copied()));
        let filled: Vec<_> = each.filter(|(_, total)| total.sums().rows > 0).collect();
        let cells = Cells::with_capacity(filled.len(), L::WEIGHTED);
        return Ok(append(cells, packing, &add_up(runtime, filled, packing.bits)?).trimmed());
    }

    let high_bits = (places / BUCKET).max(1).ilog2().min(DIGIT_BITS).min(packing.bits);
    let low_bits = packing.bits - high_bits;
    let mut stores: Vec<_> = (0..threads).map(|_| Store::new(places / threads)).collect();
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
            store.part(number, 1 << high_bits, low_bits);
            Ok(())
        },
    )?;
    let mut runs: Vec<_> =
        stores.iter().flat_map(|s| s.runs.iter().map(|run| (run, &s.items))).collect();
    runs.sort_by_key(|((number, _), _)| *number);
    let len = stores.iter().map(|store| store.items.len()).sum();
    let mut cells = Cells::with_capacity(len, L::WEIGHTED);
    let sort = |bucket: usize| {
        let parts =
            runs.iter().map(|((_, bounds), items)| &items[bounds[bucket]..bounds[bucket + 1]]);
        add_up(runtime, parts.collect::<Vec<_>>().concat(), low_bits)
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

fn append<L: Load>(mut cells: Cells, packing: Packing, totals: &[(u64, L)]) -> Cells {
    cells.append(totals.iter().map(|&(key, total)| total.sums().of(packing.cell(key))));
    cells
}

/// One thread's runs of keys, each parted into buckets.
struct Store<L> {
    items: Vec<(u64, L)>,
    /// Each run's number, and where in `items` its buckets start and end.
    runs: Vec<(usize, Vec<usize>)>,
    scratch: Vec<(u64, L)>,
}

impl<L: Load> Store<L> {
    fn new(capacity: usize) -> Self {
        let mut items = Vec::new();
        memory::reserve(&mut items, capacity + capacity / 4);
        Self { items, runs: Vec::new(), scratch: Vec::with_capacity(capacity.min(RUN)) }
    }

    /// Makes a run of `scratch`.
    fn part(&mut self, number: usize, buckets: usize, low_bits: u32) {
        let start = self.items.len();
        let mut bounds = vec![start; buckets + 1];
        memory::reserve(&mut self.items, self.scratch.len());
        self.items.resize(start + self.scratch.len(), Default::default());
        let bucket = |key: u64| (key >> low_bits) as usize;
        distribute(&self.scratch, &mut self.items[start..], &mut bounds[1..], bucket);
        bounds[1..].iter_mut().for_each(|end| *end += start);
        self.runs.push((number, bounds));
    }
}

/// Copies `items` to `out` in the order of their digits, and leaves in `ends` where each one's end.
#[inline(always)]
fn distribute<L: Copy>(
    items: &[(u64, L)],
    out: &mut [(u64, L)],
    ends: &mut [usize],
    digit: impl Fn(u64) -> usize,
) {
    ends.fill(0);
    items.iter().for_each(|item| ends[digit(item.0)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &item in items {
        let place = &mut ends[digit(item.0)];
        out[*place] = item;
        *place += 1;
    }
}

/// The distinct keys in order, with their totals. The keys differ only in their lowest `bits`.
fn add_up<L: Load + AddAssign>(
    runtime: &Runtime,
    mut items: Vec<(u64, L)>,
    bits: u32,
) -> Result<Vec<(u64, L)>> {
    if items.len() < 256 {
        items.sort_by_key(|item| item.0);
    } else if !items.is_sorted_by_key(|item| item.0) {
        let width = bits.div_ceil(bits.div_ceil(DIGIT_BITS));
        let (mut spare, mut ends) = (items.clone(), vec![0; 1 << width]);
        for shift in (0..bits).step_by(width as usize) {
            runtime.check()?;
            distribute(&items, &mut spare, &mut ends, |key| {
                (key >> shift) as usize & ((1 << width) - 1)
            });
            std::mem::swap(&mut items, &mut spare);
        }
    }
    // Whether a key repeats is a toss-up, so no branch depends on that.
    let (mut len, mut last, mut total) = (0, u64::MAX, L::default());
    for index in 0..items.len() {
        let (key, load) = items[index];
        len += usize::from(key != last);
        (last, total) = (key, select_unpredictable(key == last, total, L::default()));
        total += load;
        items[len - 1] = (key, total);
    }
    items.truncate(len);
    Ok(items)
}

//! The independent units of a view, rows or groups, and what each adds to the counts.

use std::ops::Range;

use crate::base::parallel::Runtime;
use crate::metrics::slots;
use crate::tally::{Cells, Entry};
use crate::tasks::labels::View;
use crate::{Result, refuse};

/// Where a replicate's sums lie. Each system has its counts, then the mass of each of `pairs`.
pub struct Layout {
    /// As in [`crate::metrics::Counts`], with the absent one.
    pub labels: usize,
    pub systems: usize,
    /// The sorted (truth, prediction) pairs, if any metric reads them.
    pub pairs: Vec<[u32; 2]>,
}

impl Layout {
    pub fn stride(&self) -> usize {
        3 * self.labels + self.pairs.len()
    }

    pub fn of_system(&self, system: usize) -> Range<usize> {
        system * self.stride()..(system + 1) * self.stride()
    }

    /// Appends what `mass` in the cell of `entry` adds to each sum.
    fn spread(&self, entry: &Entry, mass: f64, shares: &mut Vec<Share>) {
        let [truth, preds @ ..] = entry.cell.labels();
        for (system, &pred) in preds[..self.systems].iter().enumerate() {
            let pair = self.pairs.binary_search(&[truth, pred]).map(|pair| 3 * self.labels + pair);
            let own = slots(truth as usize, pred as usize).chain(pair);
            shares.extend(
                own.map(|slot| Share { slot: (system * self.stride() + slot) as u32, mass }),
            );
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Share {
    pub slot: u32,
    pub mass: f64,
}

/// Rows of one cell, or groups with the same cells.
pub struct Kind {
    pub copies: u64,
    /// Of one copy, on average.
    pub mass: f64,
    /// The variance of a row's weight over its squared mean. A group's weight is exact.
    pub scatter: f64,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub labels: usize,
    pub systems: usize,
    pub grouped: bool,
    pub stratify: bool,
    pub with_pairs: bool,
}

pub struct Sample {
    pub layout: Layout,
    pub kinds: Vec<Kind>,
    /// Kind `i` adds `shares[starts[i]..starts[i + 1]]`, which are sorted by slot.
    starts: Vec<usize>,
    shares: Vec<Share>,
    /// Ranges of kinds that are each drawn apart. In each, the fewest copies come first.
    pub strata: Vec<Range<usize>>,
    /// The sums of all units.
    pub totals: Vec<f64>,
    pub grouped: bool,
    pub weighted: bool,
    pub rows: u64,
}

impl Sample {
    pub fn of(runtime: &Runtime, view: &View, shape: Shape) -> Result<Self> {
        if shape.grouped && shape.stratify {
            refuse!(
                "{STRATIFY} draws rows within each class, but {GROUPS} draws whole groups";
                "drop one"
            );
        }
        let sample = match (shape.grouped, view.tally.slices.is_empty()) {
            (false, _) => Self::new(runtime, &view.flat, shape)?,
            (true, true) => Self::new(runtime, &view.cells, shape)?,
            (true, false) => {
                let whole =
                    view.cells.remap(runtime, |cell| Some(cell.with_place(0, cell.group())))?;
                Self::new(runtime, &whole, shape)?
            }
        };
        Ok(sample)
    }

    /// A group is the cells that share a slice and a group.
    pub fn new(runtime: &Runtime, cells: &Cells, shape: Shape) -> Result<Self> {
        let mut pairs = Vec::new();
        for [truth, a, b] in cells.iter().filter(|_| shape.with_pairs).map(|e| e.cell.labels()) {
            pairs.extend([[truth, a], [truth, b]]);
        }
        runtime.sort_by(&mut pairs, Ord::cmp)?;
        pairs.dedup();
        let layout = Layout { labels: shape.labels + 1, systems: shape.systems, pairs };
        let mut sample = Self {
            totals: vec![0.0; layout.systems * layout.stride()],
            layout,
            kinds: Vec::new(),
            starts: vec![0],
            shares: Vec::new(),
            strata: Vec::new(),
            grouped: shape.grouped,
            weighted: cells.is_weighted(),
            rows: cells.total_rows(),
        };
        let mut entries: Vec<_> = cells.iter().collect();
        match shape.grouped {
            true => sample.add_groups(runtime, &entries)?,
            false if shape.stratify => {
                for class in entries.chunk_by_mut(|x, y| x.cell.truth() == y.cell.truth()) {
                    sample.add_rows(runtime, class)?;
                }
            }
            false => sample.add_rows(runtime, &mut entries)?,
        }
        Ok(sample)
    }

    fn add_rows(&mut self, runtime: &Runtime, entries: &mut [Entry]) -> Result<()> {
        let first = self.kinds.len();
        runtime.sort_by(entries, |x, y| (x.rows, x.cell).cmp(&(y.rows, y.cell)))?;
        for entry in &*entries {
            let mass = entry.mass / entry.rows as f64;
            let scatter = entry.squares / (entry.mass * mass) - 1.0;
            // Equal weights must give the same draws however their sums were rounded.
            let scatter = if scatter > 1e-9 && scatter.is_finite() { scatter } else { 0.0 };
            self.add_kind(runtime, Kind { copies: entry.rows, mass, scatter }, [(entry, mass)])?;
        }
        self.strata.push(first..self.kinds.len());
        Ok(())
    }

    fn add_groups(&mut self, runtime: &Runtime, entries: &[Entry]) -> Result<()> {
        let place = |entry: &Entry| (entry.cell.slice(), entry.cell.group());
        let mut groups: Vec<_> = entries.chunk_by(|x, y| place(x) == place(y)).collect();
        let content = |entry: &Entry| (entry.cell.labels(), entry.rows);
        let order = |x: &&[Entry], y: &&[Entry]| x.iter().map(content).cmp(y.iter().map(content));
        // Sums of weights differ by rounding, so weighted groups are never taken for equal.
        let weighted = self.weighted;
        if !weighted {
            runtime.sort_by(&mut groups, order)?;
        }
        let mut kinds: Vec<_> = groups.chunk_by(|x, y| !weighted && order(x, y).is_eq()).collect();
        kinds.sort_by_key(|equal| equal.len());
        for equal in kinds {
            let mass = equal[0].iter().map(|entry| entry.mass).sum();
            let kind = Kind { copies: equal.len() as u64, mass, scatter: 0.0 };
            self.add_kind(runtime, kind, equal[0].iter().map(|entry| (entry, entry.mass)))?;
        }
        self.strata.push(0..self.kinds.len());
        Ok(())
    }

    fn add_kind<'e>(
        &mut self,
        runtime: &Runtime,
        kind: Kind,
        cells: impl IntoIterator<Item = (&'e Entry, f64)>,
    ) -> Result<()> {
        if self.kinds.len() % 4096 == 4095 {
            runtime.check()?;
        }
        let start = self.shares.len();
        for (entry, mass) in cells {
            self.layout.spread(entry, mass, &mut self.shares);
        }
        self.shares[start..].sort_by_key(|share| share.slot);
        let mut end = start;
        for next in start..self.shares.len() {
            let Share { slot, mass } = self.shares[next];
            self.totals[slot as usize] += kind.copies as f64 * mass;
            if end > start && self.shares[end - 1].slot == slot {
                self.shares[end - 1].mass += mass;
            } else {
                self.shares[end] = self.shares[next];
                end += 1;
            }
        }
        self.shares.truncate(end);
        self.starts.push(end);
        self.kinds.push(kind);
        Ok(())
    }

    #[inline(always)]
    pub fn shares(&self, kind: usize) -> &[Share] {
        &self.shares[self.starts[kind]..self.starts[kind + 1]]
    }

    #[inline(always)]
    pub fn all_shares(&self) -> impl Iterator<Item = &[Share]> {
        self.starts.windows(2).map(|ends| &self.shares[ends[0]..ends[1]])
    }

    /// The TP, FP and FN that one copy of `kind` adds for `system`, label by label.
    pub fn changes(&self, kind: usize, system: usize) -> impl Iterator<Item = (usize, [f64; 3])> {
        let (first, shares) = (self.layout.of_system(system).start, self.shares(kind));
        let before = |slot: usize| shares.partition_point(|share| (share.slot as usize) < slot);
        let own = &shares[before(first)..before(first + 3 * self.layout.labels)];
        let place = move |share: &Share| share.slot as usize - first;
        own.chunk_by(move |x, y| place(x) / 3 == place(y) / 3).map(move |shares| {
            let mut change = [0.0; 3];
            shares.iter().for_each(|share| change[place(share) % 3] = share.mass);
            (place(&shares[0]) / 3, change)
        })
    }

    /// The mass that `system` gets right in one copy of `kind`.
    pub fn hits(&self, kind: usize, system: usize) -> f64 {
        self.changes(kind, system).map(|(_, [tp, ..])| tp).sum()
    }

    /// Roughly the work in one replicate.
    pub fn cost(&self) -> usize {
        self.kinds.len() + self.shares.len() + self.totals.len()
    }

    /// How many rows or groups there are.
    pub fn units(&self) -> u64 {
        self.kinds.iter().map(|kind| kind.copies).sum()
    }

    /// The mean of a unit's mass, with heavier ones counting more.
    pub fn typical_mass(&self) -> f64 {
        let squares =
            self.kinds.iter().map(|k| k.copies as f64 * k.mass * k.mass * (1.0 + k.scatter));
        squares.sum::<f64>() / self.mass()
    }

    pub fn mass(&self) -> f64 {
        self.kinds.iter().map(|kind| kind.copies as f64 * kind.mass).sum()
    }

    /// The degrees of freedom of a variance: Kish's effective number of units, less one.
    pub fn degrees(&self) -> f64 {
        (self.mass() / self.typical_mass() - 1.0).max(1.0)
    }
}

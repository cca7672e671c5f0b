//! The independent units of a test set, and what each adds to the sums.

use super::{Moments, Sums};
use crate::prelude::*;

/// What a unit adds to one sum.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Share {
    pub slot: u32,
    pub amount: f64,
}

/// Units that are alike: rows with one outcome, or groups with the same rows.
#[derive(Clone, Copy)]
pub struct UnitKind {
    pub multiplicity: u64,
    /// The weight of one copy, on average.
    pub mass: f64,
    /// The variance of a row's weight over its squared mean. A group's weight is exact.
    pub weight_variance: f64,
}

impl UnitKind {
    /// Units that each weigh exactly `mass`.
    pub fn exact(multiplicity: u64, mass: f64) -> Self {
        Self { multiplicity, mass, weight_variance: 0.0 }
    }

    pub fn of_rows(Sums { rows: multiplicity, mass: total, squares }: Sums) -> Self {
        let mass = total / multiplicity as f64;
        let weight_variance = squares / (total * mass) - 1.0;
        // Equal weights must give the same draws however their sums were rounded.
        let varies = weight_variance > 1e-9 && weight_variance.is_finite();
        Self { multiplicity, mass, weight_variance: if varies { weight_variance } else { 0.0 } }
    }
}

/// The rows of one group, or of all, that had one outcome. A task chooses what an outcome is.
#[derive(Clone, Copy)]
pub struct Record<O> {
    pub outcome: O,
    pub group: u64,
    pub sums: Sums,
}

pub struct Units {
    /// How many sums each system has. Those of system `s` start at slot `s * stride`.
    pub stride: usize,
    pub kinds: Vec<UnitKind>,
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
    /// If the rows were too many to keep, one kind stands for them all, and this holds what the
    /// jackknife would find for the first system, the second, and their difference.
    pub summary: Option<[Moments; 3]>,
}

impl Units {
    pub fn new(stride: usize, systems: usize, grouped: bool, weighted: bool) -> Self {
        let (kinds, shares, strata, rows, summary) = Default::default();
        let (starts, totals) = (vec![0], vec![0.0; systems * stride]);
        Self { stride, kinds, starts, shares, strata, totals, grouped, weighted, rows, summary }
    }

    /// One kind that stands for all rows of one system, whose sums and jackknife are known.
    pub fn summarised(kind: UnitKind, weighted: bool, totals: Vec<f64>, moments: Moments) -> Self {
        let blank = Self::new(totals.len(), 1, false, weighted);
        let (rows, summary) = (kind.multiplicity, Some([moments; 3]));
        Self { kinds: vec![kind], starts: vec![0; 2], totals, rows, summary, ..blank }
    }

    pub fn reserve(&mut self, kinds: usize) -> Result<()> {
        memory::try_reserve(&mut self.kinds, kinds)?;
        memory::try_reserve(&mut self.starts, kinds)
    }

    /// Adds records that are sorted by group and then by outcome. `spread` appends what so much mass
    /// with an outcome adds to each sum. Without groups, neighbours in one `stratum` are drawn
    /// together, and the records are left in the order of their kinds.
    pub fn add_records<O: Copy + Ord + Send + Sync>(
        &mut self,
        runtime: &Runtime,
        records: &mut [Record<O>],
        stratum: impl Fn(O) -> u32,
        spread: impl Fn(O, f64, &mut Vec<Share>),
    ) -> Result<()> {
        self.rows += records.iter().map(|record| record.sums.rows).sum::<u64>();
        if self.grouped {
            return self.add_groups(runtime, records, spread);
        }
        for some in records.chunk_by_mut(|x, y| stratum(x.outcome) == stratum(y.outcome)) {
            runtime
                .sort_by(some, |x, y| (x.sums.rows, x.outcome).cmp(&(y.sums.rows, y.outcome)))?;
            for record in &*some {
                let kind = UnitKind::of_rows(record.sums);
                self.add_kind(runtime, kind, |shares| spread(record.outcome, kind.mass, shares))?;
            }
            self.end_stratum();
        }
        Ok(())
    }

    fn add_groups<O: Copy + Ord + Send + Sync>(
        &mut self,
        runtime: &Runtime,
        records: &[Record<O>],
        spread: impl Fn(O, f64, &mut Vec<Share>),
    ) -> Result<()> {
        let mut groups = memory::try_collect(records.chunk_by(|x, y| x.group == y.group))?;
        let content = |record: &Record<O>| (record.outcome, record.sums.rows);
        let order =
            |x: &&[Record<O>], y: &&[Record<O>]| x.iter().map(content).cmp(y.iter().map(content));
        // Sums of weights differ by rounding, so weighted groups are never taken for equal.
        let weighted = self.weighted;
        if !weighted {
            runtime.sort_by(&mut groups, order)?;
        }
        let mut kinds =
            memory::try_collect(groups.chunk_by(|x, y| !weighted && order(x, y).is_eq()))?;
        kinds.sort_by_key(|equal| equal.len());
        for equal in kinds {
            let mass = equal[0].iter().map(|record| record.sums.mass).sum();
            self.add_kind(runtime, UnitKind::exact(equal.len() as u64, mass), |shares| {
                equal[0].iter().for_each(|record| spread(record.outcome, record.sums.mass, shares));
            })?;
        }

        self.end_stratum();
        Ok(())
    }

    /// `spread` appends the shares of one copy, in any order.
    pub fn add_kind(
        &mut self,
        runtime: &Runtime,
        kind: UnitKind,
        spread: impl FnOnce(&mut Vec<Share>),
    ) -> Result<()> {
        if self.kinds.len() % 4096 == 4095 {
            runtime.check()?;
            let usual = self.shares.len() / self.kinds.len() + 1;
            memory::try_reserve(&mut self.shares, 2 * 4096 * usual)?;
            memory::try_reserve(&mut self.starts, 4096)?;
            memory::try_reserve(&mut self.kinds, 4096)?;
        }
        let start = self.shares.len();
        spread(&mut self.shares);
        self.shares[start..].sort_by_key(|share| share.slot);
        let mut end = start;
        for next in start..self.shares.len() {
            let Share { slot, amount } = self.shares[next];
            self.totals[slot as usize] += kind.multiplicity as f64 * amount;
            if end > start && self.shares[end - 1].slot == slot {
                self.shares[end - 1].amount += amount;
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

    /// Makes a stratum of the kinds that were added since the last one.
    pub fn end_stratum(&mut self) {
        self.strata.push(self.strata.last().map_or(0, |last| last.end)..self.kinds.len());
    }

    /// Fails unless each unit is known, as anything but the default methods needs.
    pub(super) fn check_kept(&self) -> Result<()> {
        if self.summary.is_some() {
            refuse!(
                "there are over a million distinct values, so only their moments were kept, and \
                 they cannot be resampled";
                "use the default methods of interval and test, or std_error, which need no more"
            );
        }
        Ok(())
    }

    /// The slots of one system's sums.
    pub fn slots(&self, system: usize) -> Range<usize> {
        system * self.stride..(system + 1) * self.stride
    }

    #[inline(always)]
    pub fn shares(&self, kind: usize) -> &[Share] {
        &self.shares[self.starts[kind]..self.starts[kind + 1]]
    }

    #[inline(always)]
    pub fn all_shares(&self) -> impl Iterator<Item = &[Share]> {
        self.starts.windows(2).map(|ends| &self.shares[ends[0]..ends[1]])
    }

    /// Those shares of a kind that lie in `slots`.
    #[inline]
    pub fn shares_in(&self, kind: usize, slots: Range<usize>) -> &[Share] {
        let shares = self.shares(kind);
        let before = |slot: usize| shares.partition_point(|share| (share.slot as usize) < slot);
        &shares[before(slots.start)..before(slots.end)]
    }

    /// What one copy of a kind adds to the slot `first`, and to the next.
    pub fn pair(&self, kind: usize, first: usize) -> [f64; 2] {
        let mut parts = [0.0; 2];
        for share in self.shares_in(kind, first..first + 2) {
            parts[share.slot as usize - first] = share.amount;
        }
        parts
    }

    /// The totals of a system's slot `first`, and of the next.
    pub fn total_pair(&self, system: usize, first: usize) -> [f64; 2] {
        [0, 1].map(|part| self.totals[system * self.stride + first + part])
    }

    /// Each kind whose rows' weights vary, and its [`UnitKind::weight_variance`].
    pub(super) fn scattered(&self) -> impl Iterator<Item = (usize, f64)> {
        let variances = self.kinds.iter().map(|kind| kind.weight_variance);
        variances.enumerate().filter(|(_, variance)| *variance > 0.0)
    }

    /// Roughly the work in one replicate.
    pub fn cost(&self) -> usize {
        self.kinds.len() + self.shares.len() + self.totals.len()
    }

    /// How many rows or groups there are.
    pub fn count(&self) -> u64 {
        self.kinds.iter().map(|kind| kind.multiplicity).sum()
    }

    /// The mean of a unit's mass, with heavier ones counting more.
    pub fn typical_mass(&self) -> f64 {
        let squares =
            |k: &UnitKind| k.multiplicity as f64 * k.mass * k.mass * (1.0 + k.weight_variance);
        self.kinds.iter().map(squares).sum::<f64>() / self.mass()
    }

    pub fn mass(&self) -> f64 {
        self.kinds.iter().map(|kind| kind.multiplicity as f64 * kind.mass).sum()
    }

    /// For each kind, one copy's share of all the mass.
    pub fn shares_of_mass(&self) -> Vec<f64> {
        let mass = self.mass();
        self.kinds.iter().map(|kind| kind.mass / mass).collect()
    }

    /// The degrees of freedom of a variance: Kish's effective number of units, less one.
    pub fn degrees(&self) -> f64 {
        (self.mass() / self.typical_mass() - 1.0).max(1.0)
    }
}

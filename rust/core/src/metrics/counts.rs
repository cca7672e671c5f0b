//! Hits and misses for each label.

use std::ops::AddAssign;

use crate::stats::{Share, Units};

/// One label against all others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcomes {
    pub tp: f64,
    pub fp: f64,
    pub fn_: f64,
    pub tn: f64,
}

impl Outcomes {
    /// TP, FP, FN and TN, in that order.
    pub fn to_array(self) -> [f64; 4] {
        [self.tp, self.fp, self.fn_, self.tn]
    }

    pub fn support(self) -> f64 {
        self.tp + self.fn_
    }

    pub fn plus(self, more: Self) -> Self {
        let Self { tp, fp, fn_, tn } = self;
        Self { tp: tp + more.tp, fp: fp + more.fp, fn_: fn_ + more.fn_, tn: tn + more.tn }
    }

    /// Without rows of this `mass` in all, which include the given TP, FP and FN of this label.
    #[inline(always)]
    pub fn less(self, [tp, fp, fn_]: [f64; 3], mass: f64) -> Self {
        // A class that loses its last row must be left with nothing, not with a rounding error.
        let less =
            |all: f64, part: f64| if all - part > 1e-9 * mass.abs() { all - part } else { 0.0 };
        let tn = less(self.tn, mass - tp - fp - fn_);
        Self { tp: less(self.tp, tp), fp: less(self.fp, fp), fn_: less(self.fn_, fn_), tn }
    }
}

/// TP, FP and FN for each label. The last label has no rows: it stands for one that is absent.
#[derive(Clone, Debug)]
pub struct ClassCounts<T = f64>(pub Vec<[T; 3]>);

/// The same for `L` sets of rows side by side, which are scored at once.
pub type LaneCounts<const L: usize> = [[[f64; L]; 3]];

/// Which of the flattened [`ClassCounts`] a row adds to.
#[inline(always)]
pub fn slots(truth: usize, pred: usize) -> impl Iterator<Item = usize> {
    let first = if truth == pred { 3 * truth } else { 3 * truth + 2 };
    std::iter::once(first).chain((truth != pred).then_some(3 * pred + 1))
}

impl<T: Copy + Default + AddAssign> ClassCounts<T> {
    /// No rows yet, for so many labels and the absent one.
    pub fn new(labels: usize) -> Self {
        Self(vec![[T::default(); 3]; labels + 1])
    }

    #[inline(always)]
    pub fn add(&mut self, truth: usize, pred: usize, amount: T) {
        slots(truth, pred).for_each(|slot| self.0.as_flattened_mut()[slot] += amount);
    }
}

/// Where a system's sums lie: its flattened [`ClassCounts`], then the mass of each of `pairs`.
pub struct SlotLayout {
    /// With the absent one.
    pub labels: usize,
    /// The sorted (truth, prediction) pairs, if any metric reads them.
    pub pairs: Vec<[u32; 2]>,
}

impl SlotLayout {
    pub fn stride(&self) -> usize {
        3 * self.labels + self.pairs.len()
    }

    /// The counts and the masses of the pairs.
    pub fn split<'s>(&self, sums: &'s [f64]) -> (ClassCounts, &'s [f64]) {
        let (counts, masses) = sums.split_at(3 * self.labels);
        (ClassCounts(counts.as_chunks().0.to_vec()), masses)
    }

    /// The TP, FP and FN that one copy of `kind` adds for `system`, label by label.
    pub fn changes<'u>(
        &self,
        units: &'u Units,
        kind: usize,
        system: usize,
    ) -> impl Iterator<Item = (usize, Outcomes)> + use<'u> {
        let first = units.slots(system).start;
        let place = move |share: &Share| share.slot as usize - first;
        let own = units.shares_in(kind, first..first + 3 * self.labels);
        own.chunk_by(move |x, y| place(x) / 3 == place(y) / 3).map(move |shares| {
            let mut change = [0.0; 3];
            shares.iter().for_each(|share| change[place(share) % 3] = share.amount);
            let [tp, fp, fn_] = change;
            (place(&shares[0]) / 3, Outcomes { tp, fp, fn_, tn: 0.0 })
        })
    }
}

impl ClassCounts {
    pub fn lane(&self) -> &LaneCounts<1> {
        bytemuck::cast_slice(&self.0)
    }

    pub fn total(&self) -> f64 {
        Totals::of(self.lane()).all[0]
    }

    pub fn outcomes(&self) -> impl Iterator<Item = Outcomes> {
        self.outcomes_among(Totals::of(self.lane()))
    }

    pub fn outcomes_among(&self, totals: Totals<1>) -> impl Iterator<Item = Outcomes> {
        self.lane().iter().map(move |label| totals.outcomes(label, 0))
    }
}

/// What it takes to find each label's true negatives.
pub struct Totals<const L: usize> {
    all: [f64; L],
    /// All but a class that has most rows. Taking that from `all` would round the others away.
    minority: [f64; L],
    /// A class with more support than this has the minority for its negatives.
    most: [f64; L],
}

impl<const L: usize> Totals<L> {
    #[inline(always)]
    pub fn of(counts: &LaneCounts<L>) -> Self {
        let (mut all, mut minority) = ([0.0; L], [0.0; L]);
        for [tp, _, fn_] in counts {
            all = std::array::from_fn(|i| all[i] + (tp[i] + fn_[i]));
        }
        for [tp, _, fn_] in counts {
            for i in 0..L {
                let support = tp[i] + fn_[i];
                minority[i] += if support > 0.75 * all[i] { 0.0 } else { support };
            }
        }
        Self { all, minority, most: all.map(|all| 0.75 * all) }
    }

    /// For rows of this mass that each hold any number of labels.
    #[inline(always)]
    pub fn of_rows(all: [f64; L]) -> Self {
        Self { all, minority: [0.0; L], most: all.map(|all| all * (1.0 - 1e-12)) }
    }

    #[inline(always)]
    pub fn outcomes(&self, label: &[[f64; L]; 3], lane: usize) -> Outcomes {
        let (tp, fp, fn_, all) = (label[0][lane], label[1][lane], label[2][lane], self.all[lane]);
        let is_most = tp + fn_ > self.most[lane];
        let negatives = if is_most { self.minority[lane] } else { all - (tp + fn_) };
        // What is left of sums of weights that should cancel is not a true negative.
        let tn = if negatives - fp > 4e-16 * negatives { negatives - fp } else { 0.0 };
        Outcomes { tp, fp, fn_, tn }
    }
}

//! What is estimated: one system's metric, as a function of that system's sums.

use super::{LANES, Lanes, Limits, Spread, Units, subtracting};
use crate::prelude::*;

/// The values that a metric can take, and which end is the good one.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub range: [f64; 2],
    pub lower_is_better: bool,
}

/// That of a metric of which nothing is known.
impl Default for Scale {
    fn default() -> Self {
        Self { range: [f64::NEG_INFINITY, f64::INFINITY], lower_is_better: false }
    }
}

/// The replicates that a default test needs. The jackknife serves any metric that is smooth.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Draws {
    #[default]
    Nothing,
    Bootstrap,
    Permutation,
}

/// What the intervals and tests must know of a statistic, beside its values.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// Whose sums it reads.
    pub system: usize,
    pub scale: Scale,
    /// Whether it is a user's function, which only the calling thread may run and whose jumps only
    /// replicates can show.
    pub is_opaque: bool,
    /// Whether a row is only right or wrong, so that two systems could differ by that on any row.
    pub is_discrete: bool,
    /// Whether it is the share of all rows that are right.
    pub is_accuracy: bool,
    /// Whether it is an AUC whose jackknife variance is DeLong's.
    pub is_delong: bool,
    /// What its default paired test has to draw.
    pub draws: Draws,
}

/// Most methods have a general form. Overriding them lets a statistic be faster or more exact.
pub trait Statistic: Send + Sync {
    fn facts(&self) -> Facts;

    /// The metric of one system's `sums`. NaN if it is undefined.
    fn value(&self, sums: &[f64]) -> Result<f64>;

    /// The metric of the test set itself.
    fn estimate(&self, units: &Units) -> Result<f64> {
        self.value(&units.totals[units.slots(self.facts().system)])
    }

    /// The metric of the first `wanted` of several replicates, whose sums lie side by side.
    fn values(&self, sums: &[Lanes], wanted: usize, _simd: Backend) -> Result<Lanes> {
        self.values_in_turn(sums, wanted)
    }

    /// The general form of [`Self::values`].
    fn values_in_turn(&self, sums: &[Lanes], wanted: usize) -> Result<Lanes> {
        let mut values = [0.0; LANES];
        for (lane, value) in values.iter_mut().enumerate().take(wanted) {
            *value = self.value(&Vec::from_iter(sums.iter().map(|sum| sum[lane])))?;
        }
        Ok(values)
    }

    /// For each kind, the metric without one copy of it, less the metric of all.
    fn deviations(&self, runtime: &Runtime, units: &Units) -> Result<Vec<f64>> {
        subtracting(runtime, units, self, |sum, part| sum - part)
    }

    /// For each kind, one copy's share of the metric's denominator. They sum to 1 over all units.
    fn leverages(&self, units: &Units) -> Vec<f64> {
        units.shares_of_mass()
    }

    /// The degrees of freedom of its variance: Kish's effective number of units, less one.
    fn degrees(&self, units: &Units) -> f64 {
        if units.summary.is_some() {
            return units.degrees();
        }
        let each = units.kinds.iter().zip(self.leverages(units));
        let squares = each
            .map(|(kind, own)| kind.multiplicity as f64 * (1.0 + kind.weight_variance) * own * own);
        (1.0 / squares.sum::<f64>() - 1.0).max(1.0)
    }

    /// What the metric would be with one more unit of this mass, in each place where that matters.
    ///
    /// Resampling sees only the outcomes that occurred. Ten hits out of ten show no variance, yet
    /// a miss in the eleventh row would be no surprise.
    fn with_unseen(&self, _runtime: &Runtime, _units: &Units, _mass: f64) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// How far one more row could move the metric down, and up.
    ///
    /// With `is_whole` it is a whole group: groups that all score alike do not show how much their
    /// rows depend on each other.
    fn unseen(&self, runtime: &Runtime, units: &Units, is_whole: bool) -> Result<[f64; 2]> {
        let by_row = units.grouped && !is_whole;
        let mass = if by_row { units.mass() / units.rows as f64 } else { units.typical_mass() };
        let estimate = self.estimate(units)?;
        let moves = self.with_unseen(runtime, units, mass)?.into_iter().map(|own| own - estimate);
        let moves = moves.filter(|by| by.is_finite());
        Ok(moves.fold([0.0; 2], |[down, up], by| [down.max(-by), up.max(by)]))
    }

    /// The confidence limits that a test may rest on.
    fn limits<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        Ok(Spread::of(runtime, units, self)?.within(self.facts().scale.range))
    }

    /// The limits of the default interval, which may allow for values beyond those that were seen.
    fn interval<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        self.limits(runtime, units)
    }

    /// The hits and trials, if the metric is a share of rows that each count at most once.
    fn proportion(&self, _units: &Units) -> Option<[f64; 2]> {
        None
    }
}

/// Some metrics of some systems on one test set.
pub struct ResamplingProblem<'a> {
    pub units: Units,
    /// Metric by metric, and within each, system by system.
    pub statistics: Vec<Box<dyn Statistic + 'a>>,
}

impl<'a> ResamplingProblem<'a> {
    pub fn new<S: Statistic + 'a>(units: Units, statistics: impl IntoIterator<Item = S>) -> Self {
        let boxed = |statistic: S| Box::new(statistic) as Box<dyn Statistic + 'a>;
        Self { units, statistics: statistics.into_iter().map(boxed).collect() }
    }

    pub(super) fn check_delong(&self) -> Result<()> {
        if !self.statistics.iter().all(|statistic| statistic.facts().is_delong) {
            refuse!(
                "DeLong's method is for one class's roc_auc, without {GROUPS}, {SAMPLE_WEIGHT} or \
                 {STRATIFY}";
                "leave out {METHOD}"
            );
        }
        Ok(())
    }

    pub(super) fn systems(&self) -> usize {
        self.units.totals.len() / self.units.stride
    }

    pub(super) fn is_opaque(&self) -> bool {
        self.statistics.iter().any(|statistic| statistic.facts().is_opaque)
    }
}

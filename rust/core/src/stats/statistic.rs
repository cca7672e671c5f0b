//! What is estimated: one system's metric, as a function of that system's sums.

use super::{LANES, Lanes, Level, Units, jackknife_bounds, subtracting};
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::{Result, refuse};

/// The values that a metric can take, and which end is the good one.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub range: [f64; 2],
    pub lower_is_better: bool,
}

/// Most methods have a general form. Overriding them lets a statistic be faster or more exact.
pub trait Statistic: Sync {
    /// Whose sums it reads.
    fn system(&self) -> usize;

    fn scale(&self) -> Scale;

    /// The metric of one system's `sums`. NaN if it is undefined.
    fn value(&self, sums: &[f64]) -> Result<f64>;

    /// Whether it is a user's function, which only the calling thread may run and whose jumps only
    /// replicates can show.
    fn is_opaque(&self) -> bool {
        false
    }

    /// The metric of the test set itself.
    fn estimate(&self, units: &Units) -> Result<f64> {
        self.value(&units.totals[units.slots(self.system())])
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

    /// What the metric would be after so much more mass of the kinds that would move it most.
    ///
    /// Resampling sees only the outcomes that occurred. Ten hits out of ten show no variance, yet
    /// four misses in fourteen would be no surprise.
    fn reach(&self, _runtime: &Runtime, _units: &Units, _mass: f64) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Values that the default interval must hold. `resampled` is the variance of any replicates.
    fn bounds(
        &self,
        runtime: &Runtime,
        units: &Units,
        level: Level,
        resampled: f64,
    ) -> Result<Vec<f64>> {
        jackknife_bounds(runtime, units, self, level, resampled)
    }

    /// How far one unseen row could move a paired difference, if a test is to allow for such rows.
    fn leverage(&self, _units: &Units) -> f64 {
        0.0
    }

    /// The most degrees of freedom that a paired test may claim, and a variance that it must add.
    fn caution(&self) -> [f64; 2] {
        [f64::INFINITY, 0.0]
    }

    /// Whether it is an AUC whose jackknife variance is DeLong's.
    fn is_delong(&self) -> bool {
        false
    }

    /// The hits and trials, if the metric is a share of rows that each count at most once.
    fn proportion(&self, _units: &Units) -> Option<[f64; 2]> {
        None
    }

    /// Whether the metric is the share of all rows that [`Self::merit`] calls right.
    fn is_accuracy(&self) -> bool {
        false
    }

    /// How well the system does on one copy of `kind`, for tests that go by which did better.
    fn merit(&self, units: &Units, kind: usize) -> f64;
}

/// Some metrics of some systems on one test set.
pub struct Question<'a> {
    pub units: Units,
    /// Metric by metric, and within each, system by system.
    pub statistics: Vec<Box<dyn Statistic + 'a>>,
}

impl Question<'_> {
    pub(super) fn check_delong(&self) -> Result<()> {
        if !self.statistics.iter().all(|statistic| statistic.is_delong()) {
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
        self.statistics.iter().any(|statistic| statistic.is_opaque())
    }
}

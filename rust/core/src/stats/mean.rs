//! A weighted mean of the units' values, and its default interval.

use super::{Level, Scale, Statistic, Units, jackknife_bounds, moments};
use crate::Result;
use crate::base::parallel::Runtime;

/// How many whole groups at either bound a 95% interval allows for, over z².
const UNSEEN_GROUPS: f64 = 0.39;

/// The sum in `slot + 1` over the sum in `slot`, plus `origin`.
pub struct Mean {
    pub system: usize,
    pub slot: usize,
    /// Taken from every value beforehand, so that a large offset costs no precision.
    pub origin: f64,
    pub scale: Scale,
    /// Whether each row is 0 or 1, and counts once.
    pub is_binary: bool,
}

impl Mean {
    /// One copy's weight, and its weighted value.
    fn parts(&self, units: &Units, kind: usize) -> [f64; 2] {
        units.pair(kind, units.slots(self.system).start + self.slot)
    }

    fn totals(&self, units: &Units) -> [f64; 2] {
        [0, 1].map(|part| units.totals[units.slots(self.system)][self.slot + part])
    }

    fn span(&self) -> f64 {
        self.scale.range[1] - self.scale.range[0]
    }

    /// The mean once this share of the weight is added at each bound.
    fn moved(&self, units: &Units, share: f64) -> Result<[f64; 2]> {
        let mean = self.estimate(units)?;
        Ok(self.scale.range.map(|bound| (mean + share * bound) / (1.0 + share)))
    }
}

impl Statistic for Mean {
    fn system(&self) -> usize {
        self.system
    }

    fn scale(&self) -> Scale {
        self.scale
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        Ok(self.origin + sums[self.slot + 1] / sums[self.slot])
    }

    fn deviations(&self, _: &Runtime, units: &Units) -> Result<Vec<f64>> {
        let [mass, sum] = self.totals(units);
        let each = (0..units.kinds.len()).map(|kind| self.parts(units, kind));
        Ok(each.map(|[weight, own]| (sum / mass * weight - own) / (mass - weight)).collect())
    }

    fn reach(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        self.moved(units, mass / units.mass()).map(Vec::from)
    }

    fn bounds(
        &self,
        runtime: &Runtime,
        units: &Units,
        level: Level,
        resampled: f64,
    ) -> Result<Vec<f64>> {
        let count = units.count() as f64;
        if self.span().is_finite() {
            let mut held = jackknife_bounds(runtime, units, self, level, resampled)?;
            if units.grouped {
                held.extend(self.moved(units, UNSEEN_GROUPS * level.z * level.z / count)?);
            }
            return Ok(held);
        }
        let (mean, moments) = (self.estimate(units)?, moments(runtime, units, self)?);
        // Heavy tails leave the variance itself less certain.
        let degrees =
            (2.0 / (moments.peakedness - 1.0 / count).max(0.0)).max(2.0).min(units.degrees());
        let (t, [below, above]) = (level.student(degrees), moments.skew_allowances(level.z));
        let error = moments.variance.max(0.0).sqrt();
        Ok(vec![mean - (t + below) * error, mean + (t + above) * error])
    }

    fn leverage(&self, units: &Units) -> f64 {
        let share = if units.grouped {
            1.0 / units.rows as f64
        } else {
            units.typical_mass() / units.mass()
        };
        if self.span().is_finite() { self.span() * share } else { 0.0 }
    }

    fn proportion(&self, units: &Units) -> Option<[f64; 2]> {
        let [mass, sum] = self.totals(units);
        self.is_binary.then_some([sum + self.origin * mass, mass])
    }

    fn is_accuracy(&self) -> bool {
        self.is_binary
    }

    fn merit(&self, units: &Units, kind: usize) -> f64 {
        self.parts(units, kind)[1]
    }
}

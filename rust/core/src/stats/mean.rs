//! A weighted mean of the units' values, and its default interval.
//!
//! The estimate is the ratio Σwx / Σw, so leaving out a unit changes it by wᵢ(x̄ − xᵢ) / (Σw − wᵢ).

use super::{Facts, Limits, Scale, Spread, Statistic, Units, moments};
use crate::prelude::*;

/// How many standard deviations an unseen score may lie from the mean. By Chebyshev's inequality,
/// at most one unit in a hundred lies further.
const FARTHEST: f64 = 10.0;

/// Where the value of a unit that was not seen could lie.
#[derive(Clone, Copy)]
pub enum Tails {
    /// Each row is 0 or 1, and counts once.
    Binary,
    /// Anywhere in the metric's range, which is known.
    Bounded,
    /// Scores within the range. They may be close together, and yet fail outright now and then.
    Scores,
    /// A loss. The function turns its mean into the loss of a typical row that goes the other way.
    Loss(fn(f64) -> f64),
    /// Nothing is known but the values that were seen.
    Open,
}

/// The sum in `slot + 1` over the sum in `slot`, plus `origin`.
pub struct Mean {
    pub system: usize,
    pub slot: usize,
    /// Taken from every value beforehand, so that a large offset costs no precision.
    pub origin: f64,
    pub scale: Scale,
    pub tails: Tails,
}

impl Mean {
    /// The mean of each of so many `systems`, whose only sums are Σw and Σwx.
    pub fn of_each(systems: usize, scale: Scale, tails: Tails) -> impl Iterator<Item = Self> {
        (0..systems).map(move |system| Self { system, slot: 0, origin: 0.0, scale, tails })
    }

    /// Each kind's weight, and its weighted value.
    fn parts(&self, units: &Units) -> impl Iterator<Item = [f64; 2]> {
        let first = units.slots(self.system).start + self.slot;
        (0..units.kinds.len()).map(move |kind| units.pair(kind, first))
    }

    /// The least and the greatest value of a unit, or of a row if all are 0 or 1.
    fn seen(&self, units: &Units) -> [f64; 2] {
        if self.facts().is_discrete {
            return [0.0, 1.0];
        }
        let values = self.parts(units).map(|[weight, sum]| self.origin + sum / weight);
        values.fold([f64::NAN; 2], |[low, high], value| [low.min(value), high.max(value)])
    }

    /// Student's spread, which rests on the values that were seen and so does not depend on their unit.
    fn spread(&self, runtime: &Runtime, units: &Units) -> Result<Spread> {
        let (centre, moments) = (self.estimate(units)?, moments(runtime, units, self)?);
        Ok(Spread {
            centre,
            variance: moments.variance.max(0.0),
            skew: moments.skew(),
            degrees: moments.degrees(units).min(self.degrees(units)),
            unseen: self.unseen(runtime, units, true)?,
        })
    }
}

impl Statistic for Mean {
    fn facts(&self) -> Facts {
        let (&Self { system, scale, .. }, is_discrete) =
            (self, matches!(self.tails, Tails::Binary));
        Facts { system, scale, is_discrete, is_accuracy: is_discrete, ..Facts::default() }
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        Ok(self.origin + sums[self.slot + 1] / sums[self.slot])
    }

    fn deviations(&self, _: &Runtime, units: &Units) -> Result<Vec<f64>> {
        let [mass, sum] = units.total_pair(self.system, self.slot);
        let deviation = |[weight, own]: [f64; 2]| (sum / mass * weight - own) / (mass - weight);
        Ok(self.parts(units).map(deviation).collect())
    }

    fn leverages(&self, units: &Units) -> Vec<f64> {
        let mass = units.total_pair(self.system, self.slot)[0];
        self.parts(units).map(|[weight, _]| weight / mass).collect()
    }

    fn with_unseen(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        let (mean, share) = (self.estimate(units)?, mass / units.mass());
        Ok(self.seen(units).map(|end| (mean + share * end) / (1.0 + share)).into())
    }

    fn limits<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        if self.facts().is_discrete {
            return Ok(Spread::of(runtime, units, self)?.within([0.0, 1.0]));
        }
        let spread = self.spread(runtime, units)?;
        Ok(Box::new(move |tail| spread.student(tail)))
    }

    fn interval<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        if self.facts().is_discrete {
            return self.limits(runtime, units);
        }
        let (mut spread, [least, most]) = (self.spread(runtime, units)?, self.scale.range);
        let (room, count) =
            ([spread.centre - least, most - spread.centre], self.degrees(units) + 1.0);
        let deviation = (spread.variance * count).sqrt();
        let reach = match self.tails {
            Tails::Bounded => room.map(|room| if room.is_finite() { room } else { 0.0 }),
            Tails::Scores if deviation <= 1e-12 * spread.centre.abs() => {
                room.map(|own| own.min(1.0))
            }
            // Scores pile up near one end of their range, and fail toward the other.
            Tails::Scores if room[0] > room[1] => [room[0].min(FARTHEST * deviation), 0.0],
            Tails::Scores => [0.0, room[1].min(FARTHEST * deviation)],
            Tails::Loss(opposite) => [0.0, opposite(spread.centre) - spread.centre],
            Tails::Binary | Tails::Open => [0.0; 2],
        };
        spread.unseen = [0, 1].map(|side| spread.unseen[side].max(reach[side] / (count + 1.0)));
        Ok(Box::new(move |tail| spread.student(tail)))
    }

    fn proportion(&self, units: &Units) -> Option<[f64; 2]> {
        let [mass, sum] = units.total_pair(self.system, self.slot);
        self.facts().is_discrete.then_some([sum + self.origin * mass, mass])
    }
}

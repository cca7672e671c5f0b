//! What the jackknife says about the difference between two systems on the same units.
//!
//! Each unit has an influence e, which is how much lower the difference D would be without it, and
//! a leverage h, which is its share of the metric's denominator. The leverages sum to 1. Then
//!
//! ```text
//! variance = (1 − Σh²) Σe²      degrees of freedom = 1/Σh² − 1      term = (1 − h) e + h D
//! ```
//!
//! The factor 1 − h is that of Hinkley's (1977) weighted jackknife. It makes the terms sum to D,
//! and for a mean each is exactly the unit's weighted difference. The test flips their signs.

use super::difference::one_sided;
use super::distributions::normal_quantile;
use super::{Spread, Statistic, Units, sign_flip};
use crate::prelude::*;

/// One system's influences and leverages, in step with [`Pair::multiplicity`].
#[derive(Default)]
pub struct Influence {
    pub values: Vec<f64>,
    pub leverages: Vec<f64>,
    pub bias: f64,
}

impl Influence {
    pub(super) fn of(runtime: &Runtime, units: &Units, statistic: &dyn Statistic) -> Result<Self> {
        let (mut values, mut leverages) =
            (statistic.deviations(runtime, units)?, statistic.leverages(units));
        values.iter_mut().for_each(|own| *own = if own.is_finite() { -*own } else { 0.0 });
        // A kind whose rows' weights vary gets a second entry, which carries that variance.
        for (index, weight_variance) in units.scattered() {
            values.push(values[index] * weight_variance.sqrt());
            leverages.push(leverages[index] * weight_variance.sqrt());
        }
        let mut bias = 0.0;
        for stratum in &units.strata {
            let (mut sum, mut count) = (0.0, 0.0);
            for index in stratum.clone() {
                let weight = units.kinds[index].multiplicity as f64 * (1.0 - leverages[index]);
                (sum, count) = (sum + weight * values[index], count + weight);
            }
            let mean = if count > 0.0 { sum / count } else { 0.0 };
            values[stratum.clone()].iter_mut().for_each(|value| *value -= mean);
            bias -= sum;
        }
        Ok(Self { values, leverages, bias })
    }
}

/// Two systems on the same units.
pub struct Pair<'a> {
    /// The first one's estimate less the second's.
    pub difference: f64,
    pub systems: [&'a Influence; 2],
    /// How many units each entry stands for.
    pub multiplicity: &'a [f64],
    pub grouped: bool,
}

/// The spread of a paired difference, and the p-values of its sign-flip test.
#[derive(Clone, Copy, Default)]
pub struct Contrast {
    pub difference: f64,
    pub bias: f64,
    pub variance: f64,
    /// As [`Spread::skew`].
    pub skew: f64,
    pub degrees: f64,
    /// How far one unit that was not seen could move the difference.
    pub unseen: f64,
    /// The size of the largest term.
    pub largest: f64,
    /// For "greater" and for "less". `None` if the units are not known one by one.
    pub p_values: Option<[f64; 2]>,
}

impl Pair<'_> {
    fn bias(&self) -> f64 {
        self.systems[0].bias - self.systems[1].bias
    }

    /// The difference or its corrected value, whichever is less evidence against equal scores.
    fn evidence(&self) -> f64 {
        let corrected = self.difference - self.bias();
        0.0_f64.clamp(self.difference.min(corrected), self.difference.max(corrected))
    }

    /// Each entry's term, and its copies.
    pub(super) fn terms(&self) -> impl Iterator<Item = (f64, f64)> {
        let ([a, b], evidence) = (self.systems, self.evidence());
        self.multiplicity.iter().enumerate().map(move |(i, &multiplicity)| {
            let leverage = (a.leverages[i] + b.leverages[i]) / 2.0;
            ((a.values[i] - b.values[i]) * (1.0 - leverage) + evidence * leverage, multiplicity)
        })
    }

    /// Σe², Σe³, Σh², the sum of the terms' squares, and the greatest of those.
    #[inline(always)]
    fn sums(&self) -> [f64; 5] {
        const LANES: usize = 8;
        let ([a, b], evidence) = (self.systems, self.evidence());
        let columns = [&a.values[..], &b.values, &a.leverages, &b.leverages, self.multiplicity];
        let mut sums = [[0.0; LANES]; 5];
        for start in (0..self.multiplicity.len()).step_by(LANES) {
            let mut block = [[0.0; LANES]; 5];
            for (block, column) in block.iter_mut().zip(columns) {
                match column[start..].first_chunk() {
                    Some(whole) => *block = *whole,
                    None => block[..column.len() - start].copy_from_slice(&column[start..]),
                }
            }
            let [a, b, of_a, of_b, multiplicity] = block;
            for i in 0..LANES {
                let (influence, leverage) = (a[i] - b[i], (of_a[i] + of_b[i]) / 2.0);
                let term = influence * (1.0 - leverage) + evidence * leverage;
                sums[0][i] += multiplicity[i] * influence * influence;
                sums[1][i] += multiplicity[i] * influence * influence * influence;
                sums[2][i] += multiplicity[i] * leverage * leverage;
                sums[3][i] += multiplicity[i] * term * term;
                sums[4][i] = if term * term > sums[4][i] { term * term } else { sums[4][i] };
            }
        }
        let mut totals = sums.map(|lanes| lanes.iter().sum());
        totals[4] = sums[4].into_iter().fold(0.0, f64::max);
        totals
    }

    /// `unseen` is how far one row could move the difference if nothing else is known.
    pub fn contrast(&self, unseen: f64, simd: Backend) -> Contrast {
        let [squares, cubes, leverages, terms, largest] = vectorized!(simd, |_| self.sums());
        // Rows get the mid-p value, as McNemar's test does best with. Groups get the exact one.
        let (evidence, of_ties) = (self.evidence(), if self.grouped { 1.0 } else { 0.5 });
        let toward = match evidence {
            0.0 => 0.5,
            _ => sign_flip::upper_tail(evidence.abs(), self.terms(), [terms, largest], of_ties),
        };
        // Where no term has a size, every way of flipping them is a tie.
        let p_values = if largest > 0.0 { one_sided(evidence, toward.min(0.5)) } else { [1.0; 2] };
        Contrast {
            difference: self.difference,
            bias: self.bias(),
            variance: squares * (1.0 - leverages).max(0.0),
            skew: if squares > 0.0 { cubes / squares } else { 0.0 },
            degrees: (1.0 / leverages - 1.0).max(1.0),
            unseen,
            largest: largest.sqrt(),
            p_values: Some(p_values),
        }
    }
}

impl Contrast {
    /// Student's limits, which hold both the difference and its corrected value, and which agree
    /// with the test on whether the difference could be 0.
    pub fn limits(&self, tail: f64) -> [f64; 2] {
        let Self { difference, bias, skew, degrees, .. } = *self;
        // One unseen unit in favour of each system, as Bonett and Price (2012) add to paired outcomes.
        let variance = self.variance + 2.0 * self.unseen * self.unseen;
        if variance == 0.0 {
            return [f64::NEG_INFINITY, f64::INFINITY];
        }
        let spread = Spread { centre: difference, variance, skew, degrees, unseen: [0.0; 2] };
        let [low, high] = spread.student(tail);
        let (low, high) = (low - bias.max(0.0), high - bias.min(0.0));
        let Some([greater, less]) = self.p_values else { return [low, high] };
        // Where only the test rules 0 out, the limit is Miettinen's (1976) test-based one.
        let agreed = |limit: f64, size: f64, p_value: f64| match (limit > 0.0, p_value < tail) {
            (false, true) => {
                size * (1.0 - normal_quantile(tail) / normal_quantile(p_value.max(1e-300)))
            }
            (true, false) => 0.0,
            _ => limit,
        };
        [agreed(low, difference, greater), 0.0 - agreed(-high, -difference, less)]
    }
}

//! The default interval of a metric such as `recall@fpr0.01`.
//!
//! Its threshold is a quantile of the scores, for which the jackknife fails. So the two kinds of
//! luck are bounded apart, and then added in squares (Zou and Donner 2008):
//!
//! - where the threshold lies: the metric at the two ends of the condition's own confidence
//!   interval, which is Woodruff's (1952) interval for a quantile;
//! - which rows pass it: the mid-p interval of the rate at the threshold that was found.
//!
//! With too few rows to show that any threshold meets the condition, one end is the worst value.

use std::cell::Cell;

use super::steps::{Masses, best, constrained, direction, totals};
use crate::metrics::{Outcomes, Ratio};
use crate::stats::Spread;
use crate::stats::distributions::normal_quantile;

/// The best `rate` among the thresholds at which `given` is at least as good as `level`.
#[derive(Clone, Copy, PartialEq)]
pub struct OperatingPoint {
    pub rate: Ratio,
    pub given: Ratio,
    pub level: f64,
}

impl OperatingPoint {
    /// Higher is better. NaN if the threshold is ruled out.
    pub fn gain(self, outcomes: Outcomes) -> f64 {
        constrained(self.rate, self.given, self.level, outcomes)
    }

    fn worst(self) -> f64 {
        f64::from(direction(self.rate) < 0.0)
    }

    /// The metric, among positives and negatives of these masses.
    pub fn value(self, steps: impl Masses, totals: [f64; 2]) -> f64 {
        let found = best(steps, totals, |outcomes| self.gain(outcomes));
        found.map_or(self.worst(), |(_, outcomes)| self.rate.value(outcomes, 0.0))
    }

    /// How many rows are expected on the rarer side of the threshold, of so many negatives and positives.
    pub fn rows_beyond(self, [negatives, positives]: [f64; 2]) -> f64 {
        let rows = match self.given.trials(Outcomes { fp: 1.0, tn: 1.0, ..Outcomes::default() }) {
            0.0 => positives,
            2.0 => negatives,
            _ => negatives.min(positives),
        };
        rows * self.level.min(1.0 - self.level)
    }

    /// The level that a share of so many `trials` must show, if the true one is to be at least as
    /// good but for the chance `tail`. With `sign` −1, the level that does not rule that out.
    fn moved_level(self, trials: f64, tail: f64, z: f64, sign: f64) -> f64 {
        let (level, toward) = (self.level, sign * direction(self.given));
        let room = if toward > 0.0 { 1.0 - level } else { level };
        if room * trials < -(2.0 * tail).ln() {
            // Not even a count of 0 would be a surprise.
            return toward * f64::INFINITY;
        }
        // A binomial quantile, with Cornish and Fisher's term for its skew.
        let skew = (1.0 - 2.0 * level) * (z * z - 1.0).max(0.0) / (6.0 * trials);
        (level + toward * z * (level * (1.0 - level) / trials).sqrt() + skew).clamp(0.0, 1.0)
    }

    /// `masses` are those of one independent negative, and of one independent positive.
    pub fn limits(self, steps: impl Masses, masses: [f64; 2], tail: f64) -> [f64; 2] {
        let (Self { rate, given, .. }, totals @ [p, n]) = (self, totals(steps.clone()));
        let (z, none) = (-normal_quantile(tail), Outcomes::default());
        let each = [
            (Outcomes { tp: 1.0, ..none }, masses[1]),
            (Outcomes { fp: 1.0, ..none }, masses[0]),
            (Outcomes { fn_: 1.0, ..none }, masses[1]),
            (Outcomes { tn: 1.0, ..none }, masses[0]),
        ];
        let heaviest = each.iter().map(|&(one, mass)| given.trials(one) * mass).fold(0.0, f64::max);
        let all_positive = Outcomes { tp: p, fp: n, ..none };
        let [surely, perhaps] = [1.0, -1.0].map(|sign| {
            // Most conditions have the same trials at every threshold.
            let last = Cell::new([f64::NAN; 2]);
            let gain = |outcomes: Outcomes| {
                let trials = given.trials(outcomes) / heaviest;
                let is_same = (trials - last.get()[0]).abs() <= 1e-9 * trials;
                if !is_same {
                    last.set([trials, self.moved_level(trials, tail, z, sign)]);
                }
                constrained(rate, given, last.get()[1], outcomes)
            };
            match best(steps.clone(), totals, gain) {
                Some((_, outcomes)) => rate.value(outcomes, 0.0),
                // To call every row positive is sure to find all that are.
                None if [Ratio::RECALL, Ratio::FNR].contains(&given) => {
                    rate.value(all_positive, 0.0)
                }
                None => self.worst(),
            }
        });
        let Some((_, found)) = best(steps, totals, |outcomes| self.gain(outcomes)) else {
            return [self.worst().min(perhaps), self.worst().max(perhaps)];
        };
        let (centre, below) = (rate.value(found, 0.0), rate.parts(found)[1]);
        let mut spread =
            Spread { centre, variance: 0.0, skew: 0.0, degrees: f64::INFINITY, unseen: [0.0; 2] };
        for ((one, mass), amount) in each.into_iter().zip(found.to_array()).filter(|_| below > 0.0)
        {
            let [above, trial] = rate.parts(one);
            let (gap, [down, up]) = (above - centre * trial, spread.unseen);
            let moved = gap * mass / (below + trial * mass);
            spread.variance += amount * mass * (gap / below).powi(2);
            spread.unseen = [down.max(-moved), up.max(moved)];
        }
        let [low, high] = spread.limits([0.0, 1.0], tail);
        let (least, most) = (surely.min(perhaps).min(centre), surely.max(perhaps).max(centre));
        [
            centre - (centre - low).hypot(centre - least),
            centre + (high - centre).hypot(most - centre),
        ]
    }
}

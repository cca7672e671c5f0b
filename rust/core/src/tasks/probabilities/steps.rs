//! The ranking of one class against the rest, and the metrics that follow from it.
//!
//! Only a positive's score is worth a threshold, so a ranking is one step for each, from the top.

use super::operating_point::OperatingPoint;
use crate::metrics::{Outcomes, Ratio};

#[derive(Clone, Copy)]
pub struct Step {
    /// The negatives since the last step, the positives at `cut`, and the negatives tied with them.
    pub masses: [f64; 3],
    /// The lowest score of the first of those.
    pub floor: f64,
    /// NaN in the last step, which has only the negatives below every positive.
    pub cut: f64,
}

/// A metric of a ranking.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ranking {
    #[default]
    Auc,
    AveragePrecision,
    Best(OperatingPoint),
}

/// 1 for a rate that is better when higher, and -1 for one of mistakes.
#[inline(always)]
pub fn direction(rate: Ratio) -> f64 {
    if rate == Ratio::FPR || rate == Ratio::FNR { -1.0 } else { 1.0 }
}

pub trait Masses: Iterator<Item = [f64; 3]> + Clone {}

impl<I: Iterator<Item = [f64; 3]> + Clone> Masses for I {}

/// The mass of the positives, and of the negatives.
pub fn totals(steps: impl Masses) -> [f64; 2] {
    steps.fold([0.0; 2], |[p, n], [above, positive, tied]| [p + positive, n + above + tied])
}

/// For each threshold, how many steps it takes in and its outcomes. The first takes in none.
pub fn thresholds(steps: impl Masses, [p, n]: [f64; 2]) -> impl Iterator<Item = (usize, Outcomes)> {
    let running = steps.scan([0.0; 2], |[tp, fp], [above, positive, tied]| {
        (*tp, *fp) = (*tp + positive, *fp + above + tied);
        Some((positive > 0.0, *tp, *fp))
    });
    let each = [(true, 0.0, 0.0)].into_iter().chain(running).enumerate().filter(|(_, step)| step.0);
    each.map(move |(taken, (_, tp, fp))| {
        (taken, Outcomes { tp, fp, fn_: (p - tp).max(0.0), tn: (n - fp).max(0.0) })
    })
}

/// The threshold of the greatest `gain`, and of equal ones the highest. NaN rules one out.
pub fn best(
    steps: impl Masses,
    totals: [f64; 2],
    gain: impl Fn(Outcomes) -> f64,
) -> Option<(usize, Outcomes)> {
    let mut most = (f64::NEG_INFINITY, None);
    thresholds(steps, totals).for_each(|threshold| {
        let gain = gain(threshold.1);
        if gain > most.0 {
            most = (gain, Some(threshold));
        }
    });
    most.1
}

/// The signed `rate`, or NaN unless `given` is at least as good as `level`.
#[inline(always)]
pub fn constrained(rate: Ratio, given: Ratio, level: f64, outcomes: Outcomes) -> f64 {
    // Sums of weights are rounded, and must not miss a level that they meet exactly.
    let is_met = direction(given) * (given.value(outcomes, f64::NAN) - level) >= -1e-12;
    if is_met { direction(rate) * rate.value(outcomes, f64::NAN) } else { f64::NAN }
}

impl Ranking {
    /// NaN unless there are both positives and negatives.
    #[inline(always)]
    pub fn value(self, steps: impl Masses) -> f64 {
        let (mut tp, mut fp, mut sum) = (0.0, 0.0, 0.0);
        match self {
            Self::Auc => steps.for_each(|[above, positive, tied]| {
                sum += above * tp + tied * (tp + positive / 2.0);
                (tp, fp) = (tp + positive, fp + (above + tied));
            }),
            Self::AveragePrecision => steps.for_each(|[above, positive, tied]| {
                (tp, fp) = (tp + positive, fp + (above + tied));
                sum += if positive > 0.0 { positive * tp / (tp + fp) } else { 0.0 };
            }),
            Self::Best(point) => {
                [tp, fp] = totals(steps.clone());
                sum = point.value(steps, [tp, fp]);
            }
        }
        match self {
            _ if !(tp > 0.0 && fp > 0.0) => f64::NAN,
            Self::Auc => sum / (tp * fp),
            Self::AveragePrecision => sum / tp,
            Self::Best(_) => sum,
        }
    }

    /// Tells `each` every step's masses, and how the metric changes for each unit of mass that is
    /// taken from them. It is exact for a mass of `h`, and the derivative if that is 0.
    /// `trial` is the mass of one independent trial.
    #[inline(always)]
    pub fn deviations(
        self,
        steps: impl Masses,
        (value, [p, n]): (f64, [f64; 2]),
        [h, trial]: [f64; 2],
        mut each: impl FnMut([f64; 3], [f64; 3]),
    ) {
        let (mut tp, mut fp, by_positive, by_negative) = (0.0, 0.0, 1.0 / (p - h), 1.0 / (n - h));
        let (over_p, over_n) = (1.0 / p, 1.0 / n);
        match self {
            Self::Auc => steps.for_each(|masses @ [above, positive, tied]| {
                let of_negative = |beaten_by: f64| (value - beaten_by * over_p) * by_negative;
                let of_positive = (value - 1.0 + (fp + above + tied / 2.0) * over_n) * by_positive;
                each(masses, [of_negative(tp), of_positive, of_negative(tp + positive / 2.0)]);
                (tp, fp) = (tp + positive, fp + (above + tied));
            }),
            Self::AveragePrecision => {
                // A row changes the precision of its own step and of every later one.
                let terms = steps.scan([0.0; 2], |[tp, fp], masses @ [above, positive, tied]| {
                    (*tp, *fp) = (*tp + positive, *fp + (above + tied));
                    let all = *tp + *fp;
                    let inverse = if all > h { 1.0 / (all * (all - h)) } else { 0.0 };
                    let terms = [positive * *tp * inverse, positive * *fp * inverse];
                    Some((masses, terms, 1.0 - *fp * all * inverse))
                });
                let mut later = terms
                    .clone()
                    .fold([0.0; 2], |[a, b], (_, terms, _)| [a + terms[0], b + terms[1]]);
                terms.for_each(|(masses, terms, precision)| {
                    let of_negative = later[0] * over_p;
                    let of_positive = (value - precision - later[1]) * by_positive;
                    each(masses, [of_negative, of_positive, of_negative]);
                    later = [later[0] - terms[0], later[1] - terms[1]];
                });
            }
            Self::Best(point @ OperatingPoint { rate, given, level }) => {
                let found = best(steps.clone(), [p, n], |outcomes| point.gain(outcomes));
                let (taken, outcomes) = found.unwrap_or((0, Outcomes { tp, fp, fn_: p, tn: n }));
                // The delta method for the sampling error of the condition: it acts as a change of
                // the level would, at the slope between two standard errors either way.
                let trials = (given.trials(outcomes) / trial).max(1.0);
                let reach = 2.0 * ((level * (1.0 - level) + 1.0 / trials) / trials).sqrt();
                let levels = [-reach, reach].map(|by| (level + by).clamp(0.0, 1.0));
                let values = levels
                    .map(|level| OperatingPoint { level, ..point }.value(steps.clone(), [p, n]));
                let slope = (values[1] - values[0]) / (levels[1] - levels[0]);
                let change = |ratio: Ratio, [tp, fp, fn_, tn]: [f64; 4]| {
                    let [above, below] = ratio.parts(outcomes);
                    let [own_above, own_below] = ratio.parts(Outcomes { tp, fp, fn_, tn });
                    let rest = below - h * own_below;
                    if rest > 0.0 { (above / below * own_below - own_above) / rest } else { 0.0 }
                };
                let [hit, alarm, miss, pass] = [0, 1, 2, 3].map(|which| {
                    let part = std::array::from_fn(|i| f64::from(i == which));
                    change(rate, part) - slope * change(given, part)
                });
                let (if_taken, if_left) = ([alarm, hit, alarm], [pass, miss, pass]);
                steps.enumerate().for_each(|(index, masses)| {
                    each(masses, if index < taken { if_taken } else { if_left })
                });
            }
        }
    }
}

/// The mean of some values, each after its weight. Those that are NaN are left out.
pub fn weighted_mean(each: impl IntoIterator<Item = [f64; 2]>) -> f64 {
    let defined = each.into_iter().filter(|[_, value]| !value.is_nan());
    let [weights, sum] =
        defined.fold([0.0; 2], |[all, sum], [by, value]| [all + by, sum + by * value]);
    sum / weights
}

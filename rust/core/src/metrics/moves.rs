//! How far each class's F1 differs between two systems, for all classes in one pass.

use super::{Layout, Outcomes};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::stats::Units;
use crate::stats::distributions::{beta_cdf, normal_quantile};

/// One class. All is NaN if neither system has it.
#[derive(Clone, Copy)]
pub struct Move {
    pub support: f64,
    pub scores: [f64; 2],
    /// Of the first score less the second.
    pub bounds: [f64; 2],
    /// Two-sided.
    pub p_value: f64,
}

/// The numerator and the denominator of F1.
fn parts(Outcomes { tp, fp, fn_, .. }: Outcomes) -> [f64; 2] {
    [2.0 * tp, 2.0 * tp + fp + fn_]
}

fn ratio([above, below]: [f64; 2]) -> f64 {
    if below > 0.0 { above / below } else { 0.0 }
}

/// What the units that have a part in one class add up to.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// Each system's [`parts`].
    totals: [[f64; 2]; 2],
    /// The units' leads for the first system and for the second, and their squares. A lead is
    /// taken at the pooled F1, so it only changes its sign if the unit's predictions are swapped.
    leads: [f64; 2],
    lead_squares: f64,
    /// The variance of the difference, by the delta method.
    variance: f64,
    /// The squares of the units' shares of the two denominators.
    size_squares: f64,
}

impl Evidence {
    fn add(&mut self, [a, b]: [[f64; 2]; 2], copies: f64, scatter: f64) {
        let ([first, second], squared) = (self.totals, copies * (1.0 + scatter));
        let size = first[1] + second[1];
        let lead = (a[0] - b[0]) - ratio([first[0] + second[0], size]) * (a[1] - b[1]);
        self.leads[usize::from(lead < 0.0)] += copies * lead.abs();
        self.lead_squares += squared * lead * lead;
        let influence =
            |own: [f64; 2], all: [f64; 2]| ratio([own[0] - ratio(all) * own[1], all[1]]);
        self.variance += squared * (influence(a, first) - influence(b, second)).powi(2);
        self.size_squares += squared * ratio([a[1] + b[1], size]).powi(2);
    }

    /// The sign test, on as many equal leads as would have the same mean and variance.
    ///
    /// If the leads are equal it is McNemar's exact test. Unlike the jackknife, it sees the
    /// evidence in a class that goes from all right to all wrong.
    fn p_value(&self) -> f64 {
        let [ahead, behind] = self.leads;
        if ahead == behind || self.lead_squares == 0.0 {
            return 1.0;
        }
        let scale = (ahead + behind) / self.lead_squares;
        let (wins, losses) = (scale * ahead.max(behind), scale * ahead.min(behind));
        (2.0 * beta_cdf(0.5, wins, losses + 1.0)).min(1.0)
    }

    /// Bonett and Price's interval, which adds one unit in favour of each system.
    fn bounds(&self, difference: f64, z: f64) -> [f64; 2] {
        let units = 1.0 / self.size_squares;
        let (all, squares) = (units + 2.0, units * (units * self.variance + difference.powi(2)));
        let centre = difference * units / all;
        // The first terms of Student's t in powers of 1 / degrees.
        let t = z + (z.powi(3) + z) / (4.0 * (units - 1.0).max(1.0));
        let margin = t * (((squares + 2.0) / all - centre * centre) / all).sqrt();
        [(centre - margin).max(-1.0).min(difference), (centre + margin).min(1.0).max(difference)]
    }
}

/// The move of each of the first `classes` labels, from the units of two systems.
pub fn f1_moves(
    runtime: &Runtime,
    (units, layout): (&Units, &Layout),
    classes: usize,
    confidence: f64,
) -> Result<Vec<Move>> {
    let total = |system: usize, label: usize| {
        let sums = &units.totals[units.slots(system)][3 * label..];
        Outcomes { tp: sums[0], fp: sums[1], fn_: sums[2], tn: 0.0 }
    };
    let mut all = Vec::from_iter((0..layout.labels).map(|label| Evidence {
        totals: [0, 1].map(|system| parts(total(system, label))),
        ..Evidence::default()
    }));
    for (index, kind) in units.kinds.iter().enumerate() {
        if index % 4096 == 0 {
            runtime.check()?;
        }
        let mut sides = [0, 1].map(|system| layout.changes(units, index, system).peekable());
        while let Some(label) = sides.iter_mut().filter_map(|side| Some(side.peek()?.0)).min() {
            let own = sides.each_mut().map(|side| {
                side.next_if(|next| next.0 == label).map_or([0.0; 2], |next| parts(next.1))
            });
            all[label].add(own, kind.copies as f64, kind.scatter);
        }
    }
    let z = normal_quantile((1.0 + confidence) / 2.0);
    let each = all[..classes].iter().enumerate().map(|(label, own)| {
        if own.size_squares == 0.0 {
            let none = [f64::NAN; 2];
            return Move { support: f64::NAN, scores: none, bounds: none, p_value: f64::NAN };
        }
        let scores = own.totals.map(ratio);
        let (difference, p_value) = (scores[0] - scores[1], own.p_value());
        let mut bounds = own.bounds(difference, z);
        // The added units can outweigh the evidence in a class that is nearly always right.
        if p_value < 1.0 - confidence && difference > 0.0 {
            bounds[0] = bounds[0].max(0.0);
        } else if p_value < 1.0 - confidence && difference < 0.0 {
            bounds[1] = bounds[1].min(0.0);
        }
        Move { support: total(0, label).support(), scores, bounds, p_value }
    });
    Ok(each.collect())
}

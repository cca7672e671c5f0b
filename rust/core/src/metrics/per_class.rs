//! The default intervals of every class at once, with no replicates.
//!
//! Precision and recall are shares of TP in some trials. F1 is a rising function of one such share,
//! Jaccard's J = TP / (TP + FP + FN), since F1 = 2J / (1 + J). So each gets a proportion's interval.

use super::{Observed, Outcomes, Ratio, SlotLayout};
use crate::prelude::*;
use crate::stats::distributions::{normal_quantile, wilson_interval};
use crate::stats::{Limits, Spread, Units};

/// Whether a ratio is a share of the rows that a label has a part in, or is F1.
pub fn has_closed_form(ratio: Ratio) -> bool {
    ratio.is_proportion() && !ratio.reads_true_negatives() || ratio == Ratio::f_beta(1.0)
}

/// The ratio of this name, which must be such a one.
pub fn closed_form_ratio(name: &str) -> Result<Ratio> {
    match Ratio::named(name).filter(|ratio| has_closed_form(*ratio)) {
        Some(ratio) => Ok(ratio),
        None => refuse!("{name} has no interval for every class"; "choose precision, recall or f1"),
    }
}

/// Such a ratio for each label, and last for an absent one.
pub struct ClassShares {
    /// F1 is 2J / (1 + J), and Jaccard's J is a share.
    is_f1: bool,
    /// Each label's hits and trials.
    parts: Vec<[f64; 2]>,
    /// `None` if each trial is an independent row of weight 1, for which Wilson's interval serves.
    spreads: Option<Vec<Spread>>,
}

impl ClassShares {
    /// Give the units unless each is one trial of weight 1, drawn from all rows alike.
    pub fn new(
        runtime: &Runtime,
        observed: &Observed,
        units: Option<(&Units, &SlotLayout)>,
        ratio: Ratio,
    ) -> Result<Self> {
        let is_f1 = !ratio.is_proportion();
        let ratio = if is_f1 { Ratio::JACCARD } else { ratio };
        let outcomes = Vec::from_iter(observed.masses.outcomes());
        let parts = outcomes.iter().map(|&own| ratio.parts(own)).collect();
        let spreads = units.map(|units| spreads(runtime, units, ratio, &outcomes)).transpose()?;
        Ok(Self { is_f1, parts, spreads })
    }

    /// The limits that leave `tail` on each side, whose normal quantile is `z`. 0/0 could be anything.
    fn limits_at(&self, label: usize, tail: f64, z: f64) -> [f64; 2] {
        let limits = match (self.parts[label], &self.spreads) {
            ([_, 0.0], _) => [0.0, 1.0],
            ([hits, trials], None) => wilson_interval(hits / trials, trials, z),
            ([hits, trials], Some(spreads)) => {
                let [low, high] = spreads[label].limits([0.0, 1.0], tail);
                [low.min(hits / trials), high.max(hits / trials)]
            }
        };
        if self.is_f1 { limits.map(|jaccard| 2.0 * jaccard / (1.0 + jaccard)) } else { limits }
    }

    pub fn limits(self, label: usize) -> Limits<'static> {
        Box::new(move |tail| self.limits_at(label, tail, normal_quantile(1.0 - tail).min(38.0)))
    }

    /// The intervals of the first `classes` labels.
    pub fn intervals(
        &self,
        runtime: &Runtime,
        classes: usize,
        confidence: f64,
    ) -> Result<Vec<[f64; 2]>> {
        let tail = (1.0 - confidence) / 2.0;
        let (z, mut all) = (normal_quantile(1.0 - tail), vec![[0.0; 2]; classes]);
        let size = if self.spreads.is_some() { 256 } else { 1 << 16 };
        runtime.for_each(all.chunks_mut(size).enumerate(), |(index, some)| {
            some.iter_mut()
                .zip(index * size..)
                .for_each(|(own, label)| *own = self.limits_at(label, tail, z));
            Ok(())
        })?;
        Ok(all)
    }
}

/// For each label, what an unseen row would weigh as a TP, an FP and an FN, if rows have weights
/// of their own. It weighs what the rows of its cell do if they are alike, as in a stratified
/// sample, and otherwise Σw²/Σw.
pub(super) fn unseen_weights(
    units: &Units,
    layout: &SlotLayout,
    system: usize,
) -> Option<Vec<[f64; 3]>> {
    if !units.weighted || units.grouped {
        return None;
    }
    let mut sums = vec![[[0.0; 3]; 3]; layout.labels];
    for (index, kind) in units.kinds.iter().enumerate() {
        for (label, change) in layout.changes(units, index, system) {
            let cells = sums[label].iter_mut().zip(change.to_array());
            for (sums, weight) in cells.filter(|own| own.1 > 0.0) {
                let powers = [1.0, weight, weight * weight * (1.0 + kind.weight_variance)];
                *sums = std::array::from_fn(|i| sums[i] + kind.multiplicity as f64 * powers[i]);
            }
        }
    }
    let typical = units.typical_mass();
    let weight = |[rows, sum, squares]: [f64; 3]| {
        let are_alike = rows > 1.0 && rows * squares <= sum * sum * (1.0 + 1e-9);
        if are_alike { sum / rows } else { typical }
    };
    Some(sums.into_iter().map(|cells| cells.map(weight)).collect())
}

/// What the units that have a part in one class add up to.
#[derive(Clone, Copy, Default)]
struct ClassSums {
    units: f64,
    /// Of the units' trials, squared.
    trial_squares: f64,
    variance: f64,
    cubes: f64,
    /// The sum of the influences in the stratum that is being read, and of their squares.
    in_stratum: [f64; 2],
}

/// The jackknife of the first system's ratio for every label, in one pass over the units.
pub(super) fn spreads(
    runtime: &Runtime,
    (units, layout): (&Units, &SlotLayout),
    ratio: Ratio,
    outcomes: &[Outcomes],
) -> Result<Vec<Spread>> {
    let (mut all, mut touched) = (vec![ClassSums::default(); outcomes.len()], Vec::new());
    for stratum in &units.strata {
        for index in stratum.clone() {
            runtime.check_at(index)?;
            let kind = units.kinds[index];
            let (multiplicity, squared) =
                (kind.multiplicity as f64, kind.multiplicity as f64 * (1.0 + kind.weight_variance));
            for (label, change) in layout.changes(units, index, 0) {
                let ([above, below], [own, trials]) =
                    (ratio.parts(outcomes[label]), ratio.parts(change));
                let sums = &mut all[label];
                sums.units += if trials > 0.0 { multiplicity } else { 0.0 };
                sums.trial_squares += squared * ratio.trials(change).powi(2);
                if below - trials > 1e-9 * below {
                    let influence = (own - above / below * trials) / (below - trials);
                    // The added trial allows for few rows, so only groups keep the jackknife's margin.
                    let influence =
                        influence * if units.grouped { 1.0 } else { 1.0 - trials / below };
                    touched.extend((sums.in_stratum[1] == 0.0).then_some(label));
                    sums.in_stratum[0] += multiplicity * influence;
                    sums.in_stratum[1] += squared * influence.powi(2);
                    sums.variance += squared * influence.powi(2);
                    sums.cubes += squared * (1.0 + 2.0 * kind.weight_variance) * influence.powi(3);
                }
            }
        }
        let size: u64 = units.kinds[stratum.clone()].iter().map(|kind| kind.multiplicity).sum();
        for label in touched.drain(..) {
            // Moments are taken about the stratum's own mean.
            let [sum, squares] = std::mem::take(&mut all[label].in_stratum);
            let mean = sum / size as f64;
            all[label].variance -= sum * mean;
            all[label].cubes -= mean * (3.0 * squares - 2.0 * sum * mean);
        }
    }
    let (weights, of_row) = (unseen_weights(units, layout, 0), units.mass() / units.rows as f64);
    let each = all.iter().zip(outcomes).enumerate().map(|(label, (sums, &own))| {
        let (centre, trials) = (ratio.value(own, 0.0), ratio.trials(own));
        let (varies, typical) = (sums.variance > 1e-24, sums.trial_squares / trials);
        let [tp, fp, fn_] = match &weights {
            Some(weights) => weights[label],
            // Units that all score alike do not show how much their trials depend on each other.
            None => [if varies { of_row } else { typical }; 3],
        };
        let moved = |more: Outcomes| ratio.value(own.plus(more), centre) - centre;
        let none = Outcomes::default();
        let down = -moved(Outcomes { fp, ..none }).min(moved(Outcomes { fn_, ..none }));
        // A lone unit is one trial, however many it holds.
        let variance =
            if sums.units == 1.0 { centre * (1.0 - centre) } else { sums.variance.max(0.0) };
        Spread {
            centre,
            variance,
            skew: if varies { sums.cubes / sums.variance } else { 0.0 },
            degrees: if units.grouped { (trials / typical - 1.0).max(1.0) } else { f64::INFINITY },
            unseen: [down, moved(Outcomes { tp, ..none })],
        }
    });
    // A single unit says nothing of how units vary.
    let certain = |own| Spread { variance: 0.0, skew: 0.0, unseen: [0.0; 2], ..own };
    Ok(if units.count() < 2 { each.map(certain).collect() } else { each.collect() })
}

//! Wilson intervals for every class at once, with no replicates.

use super::{Layout, Observed, Ratio};
use crate::stats::Units;
use crate::stats::distributions::{normal_quantile, wilson_interval};
use crate::{Result, refuse};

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

/// The intervals of such a ratio for each label, and last for an absent one. 0/0 could be anything.
///
/// Give the units unless each is one trial of weight 1.
pub fn label_intervals(
    observed: &Observed,
    units: Option<(&Units, &Layout)>,
    ratio: Ratio,
    confidence: f64,
) -> Vec<[f64; 2]> {
    // F1 is 2J / (1 + J), and Jaccard's J is a share.
    let is_f1 = !ratio.is_proportion();
    let ratio = if is_f1 { Ratio::JACCARD } else { ratio };
    let parts: Vec<_> = observed.masses.outcomes().map(|outcomes| ratio.parts(outcomes)).collect();
    let mut trials: Vec<_> =
        observed.rows.outcomes().map(|outcomes| ratio.parts(outcomes)[1]).collect();
    let z = normal_quantile((1.0 + confidence) / 2.0);
    if let Some((units, layout)) = units {
        discount(units, layout, ratio, &parts, z, &mut trials);
    }
    let bounds = parts.iter().zip(trials).map(|(&[hits, all], trials)| {
        let bounds = if all > 0.0 && trials > 0.0 {
            wilson_interval(hits / all, trials, z)
        } else {
            [0.0, 1.0]
        };
        if is_f1 { bounds.map(|jaccard| 2.0 * jaccard / (1.0 + jaccard)) } else { bounds }
    });
    bounds.collect()
}

/// Lowers each class's `trials` to the independent rows that would give its jackknife variance.
fn discount(
    test_set: &Units,
    layout: &Layout,
    ratio: Ratio,
    parts: &[[f64; 2]],
    z: f64,
    trials: &mut [f64],
) {
    if test_set.grouped && test_set.count() == 1 {
        // A single group says nothing of how groups vary.
        return trials.fill(0.0);
    }
    let (mut variances, mut squares) = (vec![0.0; parts.len()], vec![0.0; parts.len()]);
    for (index, kind) in test_set.kinds.iter().enumerate() {
        let copies = kind.copies as f64 * (1.0 + kind.scatter);
        for (label, change) in layout.changes(test_set, index, 0) {
            let ([hits, all], lost) = (parts[label], ratio.parts(change));
            squares[label] += copies * lost[1] * lost[1];
            if all - lost[1] > 1e-9 * all {
                variances[label] +=
                    copies * ((hits - lost[0]) / (all - lost[1]) - hits / all).powi(2);
            }
        }
    }
    for (label, trials) in trials.iter_mut().enumerate() {
        let ([hits, all], variance) = (parts[label], variances[label]);
        let (share, units) = (hits / all, all * all / squares[label]);
        // The first terms of Student's t in powers of 1 / degrees.
        let t = z + (z.powi(3) + z) / (4.0 * (units - 1.0).max(1.0));
        let effective = share * (1.0 - share) / variance * (z / t).powi(2);
        // No dependence between rows is worse than each unit being all right or all wrong.
        let measured = variance > 1e-24 && effective > units;
        *trials = trials.min(if measured { effective } else { units });
    }
}

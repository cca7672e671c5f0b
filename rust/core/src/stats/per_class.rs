//! Wilson intervals for every class at once, with no replicates.

use super::distributions::{normal_quantile, wilson_interval};
use super::sample::{Sample, Shape};
use crate::base::parallel::Runtime;
use crate::metrics::{Counts, Outcomes, Ratio};
use crate::tasks::labels::View;
use crate::{Result, refuse};

/// For each class, the interval of its precision, recall or F1.
pub fn class_intervals(
    runtime: &Runtime,
    view: &View,
    name: &str,
    confidence: f64,
) -> Result<Vec<[f64; 2]>> {
    let Some(ratio) = Ratio::named(name).filter(|ratio| has_closed_form(*ratio)) else {
        refuse!("{name} has no interval for every class"; "choose precision, recall or f1");
    };
    let mut bounds = label_intervals(runtime, view, ratio, confidence)?;
    bounds.truncate(view.classes);
    Ok(bounds)
}

/// Whether a ratio is a share of the rows that a label has a part in, or is F1.
pub(super) fn has_closed_form(ratio: Ratio) -> bool {
    ratio.is_proportion() && !ratio.reads_true_negatives() || ratio == Ratio::f_beta(1.0)
}

/// The intervals of such a ratio for each label, and last for an absent one. 0/0 could be anything.
pub(super) fn label_intervals(
    runtime: &Runtime,
    view: &View,
    ratio: Ratio,
    confidence: f64,
) -> Result<Vec<[f64; 2]>> {
    // F1 is 2J / (1 + J), and Jaccard's J is a share.
    let is_f1 = !ratio.is_proportion();
    let ratio = if is_f1 { Ratio::JACCARD } else { ratio };
    let parts: Vec<_> =
        Counts::of(view, 0, |e| e.mass).outcomes().map(|o| ratio.parts(o)).collect();
    let rows = Counts::of(view, 0, |entry| entry.rows as f64);
    let mut trials: Vec<_> = rows.outcomes().map(|outcomes| ratio.parts(outcomes)[1]).collect();
    let z = normal_quantile((1.0 + confidence) / 2.0);
    let grouped = !view.tally.groups.is_empty();
    if grouped || view.flat.is_weighted() {
        let labels = view.labels.len();
        let shape = Shape { labels, systems: 1, grouped, stratify: false, with_pairs: false };
        discount(&Sample::of(runtime, view, shape)?, ratio, &parts, z, &mut trials);
    }
    let bounds = parts.iter().zip(trials).map(|(&[hits, all], trials)| {
        let bounds = if all > 0.0 && trials > 0.0 {
            wilson_interval(hits / all, trials, z)
        } else {
            [0.0, 1.0]
        };
        if is_f1 { bounds.map(|jaccard| 2.0 * jaccard / (1.0 + jaccard)) } else { bounds }
    });
    Ok(bounds.collect())
}

/// Lowers each class's `trials` to the independent rows that would give its jackknife variance.
fn discount(sample: &Sample, ratio: Ratio, parts: &[[f64; 2]], z: f64, trials: &mut [f64]) {
    if sample.grouped && sample.units() == 1 {
        // A single group says nothing of how groups vary.
        return trials.fill(0.0);
    }
    let (mut variances, mut squares) = (vec![0.0; parts.len()], vec![0.0; parts.len()]);
    for (index, kind) in sample.kinds.iter().enumerate() {
        let copies = kind.copies as f64 * (1.0 + kind.scatter);
        for (label, [tp, fp, fn_]) in sample.changes(index, 0) {
            let ([hits, all], lost) =
                (parts[label], ratio.parts(Outcomes { tp, fp, fn_, tn: 0.0 }));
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

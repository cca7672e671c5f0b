//! Checks scores before they are kept.

use super::ScoreSpec;
use super::label_sets::contains;
use super::losses::{fold, sum};
use crate::labels::MissingRule;
use crate::prelude::*;
use crate::tasks::SUM_TOLERANCE;

/// In place of a class, for a row that is left out.
pub const SKIPPED: u32 = u32::MAX;

/// Whether a row of several scores could be each class's probability.
pub fn is_distribution(row: &[f64]) -> bool {
    let is_share = |score: &f64| (0.0..=1.0).contains(score);
    row.iter().all(is_share) && (sum(row, |x| x) - 1.0).abs() <= SUM_TOLERANCE
}

/// Applies `missing=` to one system's scores, refuses infinite ones, and notes any that are no
/// probabilities. Returns whether all were finite. `sets` is empty unless the truth is a set.
#[inline(always)]
pub fn settle(
    spec: &ScoreSpec,
    scores: &mut [f64],
    (truth, sets, weights): (&[u32], &[u64], Option<&[f64]>),
    start: usize,
    is_proper: &mut bool,
) -> Result<bool, BadValue> {
    let count = scores.len() / truth.len();
    let are_shares = |scores: &[f64]| {
        let outside =
            fold(scores, 0.0, |x| if (0.0..=1.0).contains(&x) { 0.0 } else { 1.0 }, |a, b| a + b);
        outside == 0.0
            && (count == 1
                || spec.multilabel
                || scores.chunks(count).all(|row| (sum(row, |x| x) - 1.0).abs() <= SUM_TOLERANCE))
    };
    let is_finite = sum(scores, |x| x * 0.0) == 0.0;
    if is_finite && (spec.logits || !*is_proper || are_shares(scores)) {
        return Ok(true);
    }
    let rows = scores.chunks_mut(count).zip(truth).zip(start..);
    for ((own, &truth), row) in rows.filter(|((_, truth), _)| **truth != SKIPPED) {
        if own.iter().any(|score| score.is_nan()) {
            match spec.resolver.rules.missing {
                MissingRule::Error => {
                    let problem = message!(
                        "the score is missing";
                        "give {MISSING_DROP} to skip such rows, or {MISSING_WRONG} to count them \
                         as certain mistakes"
                    );
                    return Err(BadValue::new(row, problem));
                }
                MissingRule::Drop => own.fill(f64::NAN),
                MissingRule::Wrong if spec.multilabel => {
                    let set = &sets[(row - start) * count.div_ceil(64)..];
                    for (label, score) in own.chunks_mut(1).enumerate() {
                        fill_with_mistake(score, contains(set, label).into(), spec.logits);
                    }
                }
                MissingRule::Wrong => fill_with_mistake(own, truth as usize, spec.logits),
            }
            continue;
        }
        let rules_out = spec.logits && own.iter().any(|score| score.is_finite());
        let is_refused = |&x: &f64| x == f64::INFINITY || x == f64::NEG_INFINITY && !rules_out;
        if own.iter().any(is_refused) {
            let problem = message!(
                "the score is infinite";
                "repair it; only with {LOGITS} may some of a row's scores be minus infinity"
            );
            return Err(BadValue::new(row, problem));
        }
        let is_weightless = weights.is_some_and(|weights| weights[row - start] == 0.0);
        *is_proper &= spec.logits || is_weightless || are_shares(own);
    }
    Ok(is_finite)
}

/// Gives the true class the worst score that there is, and another class the best.
fn fill_with_mistake(scores: &mut [f64], truth: usize, are_logits: bool) {
    if let [only] = scores {
        return *only = if truth == 1 { f64::NEG_INFINITY } else { f64::INFINITY };
    }
    scores.fill(if are_logits { -1e30 } else { -f64::MIN_POSITIVE });
    scores[truth] = f64::NEG_INFINITY;
    scores[usize::from(truth == 0)] = 1.0;
}

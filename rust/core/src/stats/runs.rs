//! Compares two recipes that were each trained several times, over both the rows and the runs.
//!
//! This is Obuchowski and Rockette's (1995) model of several readers who see the same cases, with a
//! training run for a reader, and with degrees of freedom after Hillis (2007):
//!
//! ```text
//! v = max(rows, 0) + v_A + v_B        degrees = v² (k − 1) / (v_A + v_B)²
//! ```
//!
//! v_A is the variance of one side's scores over its k runs. `rows` is the variance from the choice
//! of test rows that all runs share, less what the spread of the runs already holds.

use super::distributions::student_quantile;
use super::replicates::mean_and_variance;
use super::{Contrast, Difference, Scale, Test};
use crate::prelude::*;

/// The variance of the mean of some runs' scores.
fn luck(scores: &[f64]) -> f64 {
    mean_and_variance(scores)[1] / scores.len() as f64
}

/// What the luck of training adds to the half-width of an interval for the mean of these runs.
pub fn training_margin(scores: &[f64], tail: f64) -> f64 {
    student_quantile(1.0 - tail, (scores.len() as f64 - 1.0).max(1.0)) * luck(scores).sqrt()
}

/// The first side's mean score less the second's.
///
/// `pairs` has the contrast of each two runs, numbered through both sides. Since any contrast's
/// variance follows from those of the pairs, this serves every task and metric.
pub fn between_runs(
    sides: [&[f64]; 2],
    pairs: &[([usize; 2], Contrast)],
    scale: Scale,
    test: Test,
) -> Result<Difference> {
    let sizes = sides.map(|side| side.len() as f64);
    let (mut rows, mut degrees, mut unseen) = (0.0, f64::INFINITY, f64::INFINITY);
    for (pair, contrast) in pairs {
        match pair.map(|run| usize::from(run >= sides[0].len())) {
            // How a side's runs differ row by row is already part of the spread of their scores.
            [side, other] if side == other => {
                rows -= contrast.variance / (sizes[side] * (sizes[side] - 1.0));
            }
            _ => {
                rows += contrast.variance / (sizes[0] * sizes[1]);
                (degrees, unseen) = (degrees.min(contrast.degrees), unseen.min(contrast.unseen));
            }
        }
    }
    let is_defined = sides.iter().copied().flatten().all(|score| score.is_finite());
    let means = sides.map(|side| if is_defined { mean_and_variance(side)[0] } else { f64::NAN });
    let (hypothesis, lucks) = (test.on_scale(scale, means)?, sides.map(luck));
    let variance = f64::max(rows, 0.0) + lucks[0] + lucks[1];
    let doubt: f64 = (0..2).map(|side| lucks[side] / (sizes[side] - 1.0).max(1.0).sqrt()).sum();
    let (difference, degrees) = (hypothesis.estimate, degrees.min((variance / doubt).powi(2)));
    let contrast = Contrast { difference, variance, degrees, unseen, ..Contrast::default() };
    Ok(hypothesis.by_limits("Obuchowski-Rockette", &|tail| contrast.limits(tail), None))
}

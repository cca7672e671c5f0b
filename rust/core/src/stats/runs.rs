//! Compares two recipes that were each trained several times, over both the rows and the runs.

use super::distributions::{student_quantile, student_tail};
use super::{Alternative, Difference};

/// The mean of some scores, and the variance of that mean.
fn mean_and_variance(scores: &[f64]) -> [f64; 2] {
    let count = scores.len() as f64;
    let mean = scores.iter().map(|score| score - scores[0]).sum::<f64>() / count + scores[0];
    let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
    [mean, squares / (count * (count - 1.0).max(1.0))]
}

/// What the luck of training adds to the half-width of an interval for the mean of these runs.
pub fn training_margin(scores: &[f64], tail: f64) -> f64 {
    student_quantile(1.0 - tail, (scores.len() as f64 - 1.0).max(1.0))
        * mean_and_variance(scores)[1].sqrt()
}

/// The first side's mean score less the second's.
///
/// `pairs` has the paired test of each two runs, numbered through both sides. Since any contrast's
/// variance follows from those of the pairs, this serves every task and metric.
pub fn between_runs(
    sides: [&[f64]; 2],
    pairs: &[([usize; 2], Difference)],
    alternative: Alternative,
    confidence: f64,
) -> Difference {
    let sizes = sides.map(|side| side.len() as f64);
    let (mut rows, mut degrees) = (0.0, f64::INFINITY);
    for (pair, test) in pairs {
        rows += match pair.map(|run| usize::from(run >= sides[0].len())) {
            // How a side's runs differ row by row is already part of the spread of their scores.
            [side, other] if side == other => -test.variance / (sizes[side] * (sizes[side] - 1.0)),
            _ => test.variance / (sizes[0] * sizes[1]),
        };
        degrees = degrees.min(test.degrees);
    }
    let (rows, estimate) =
        (f64::max(rows, 0.0), mean_and_variance(sides[0])[0] - mean_and_variance(sides[1])[0]);
    let margin = |tail: f64| {
        let [a, b] = sides.map(|side| training_margin(side, tail));
        (student_quantile(1.0 - tail, degrees) * rows.sqrt()).hypot(a).hypot(b)
    };
    let tail = (1.0 - confidence) / if alternative == Alternative::TwoSided { 2.0 } else { 1.0 };
    let variance = rows + sides.iter().map(|side| mean_and_variance(side)[1]).sum::<f64>();
    let across = pairs.iter().find(|([a, b], _)| *a < sides[0].len() && *b >= sides[0].len());
    if let Some((_, plain)) = across
        .filter(|_| pairs.len() == 1 || variance.is_nan() || variance <= (1e-13 * estimate).powi(2))
    {
        return Difference { estimate, ..*plain };
    }
    // The tail whose margin just reaches 0. It is at least the normal one.
    let mut ends = [student_tail(estimate.abs() / variance.sqrt(), f64::INFINITY).max(1e-16), 0.5];
    for _ in 0..40 {
        let middle = (ends[0] * ends[1]).sqrt();
        ends[usize::from(margin(middle) <= estimate.abs())] = middle;
    }
    let one_sided =
        if estimate > 0.0 { [ends[1], 1.0 - ends[1]] } else { [1.0 - ends[1], ends[1]] };
    let bounds = alternative.bounds([estimate - margin(tail), estimate + margin(tail)]);
    Difference {
        estimate,
        bounds,
        p_value: alternative.p_value(one_sided),
        win_rate: f64::NAN,
        variance,
        degrees,
    }
}

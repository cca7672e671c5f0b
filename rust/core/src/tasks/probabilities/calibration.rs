//! The expected calibration error, over equal bins of confidence.
//!
//! ECE = Σ over the bins of |Σw(hit − confidence)| / Σw (Naeini, Cooper and Hauskrecht 2015).

use super::ScoreEvaluation;
use super::metric::ScoreMetric;
use super::rows::ScoreRows;
use super::units::Sample;
use crate::prelude::*;
use crate::stats::distributions::{normal_cdf, normal_quantile, student_quantile};
use crate::stats::{
    Draws, Facts, Limits, Moments, ResamplingProblem, Share, Statistic, Sums, UnitKind, Units,
};

/// Where a gap is near 0 the jackknife is blind, so up to this many units are tested by permutation.
const MOST_PERMUTED: usize = 20_000;
const USUAL_BINS: usize = 15;

/// Bins are closed on the right, and the first holds 0 too. Their edges are rounded as the
/// confidence was.
pub fn bin_of(confidence: f64, bins: usize, precision: Dtype) -> usize {
    let guess = ((confidence * bins as f64) as usize).min(bins - 1);
    // The product is rounded, so the edges have the last word.
    let edge = |bin: usize| precision.rounded(bin as f64 / bins as f64);
    if guess > 0 && confidence <= edge(guess) { guess - 1 } else { guess }
}

/// A system's sums are the mass, the sum of each unit's squared mass, and then for each bin: the sum
/// of w (y − p), the sum of each unit's square of that, and what calibration would make of the latter.
struct Calibration {
    facts: Facts,
    debiased: bool,
}

/// Adds up the rows of one stretch, which must start where a unit does.
struct Binner<'a> {
    of: &'a ScoreEvaluation,
    sample: &'a Sample<'a>,
    bins: usize,
    /// What the unit's earlier terms came to, in each slot.
    gaps: Vec<f64>,
    scratch: Vec<f64>,
    forecasts: Vec<[f64; 2]>,
}

impl Binner<'_> {
    #[inline(always)]
    fn spread(&mut self, rows: &ScoreRows, row: usize, mass: f64, mut add: impl FnMut(usize, f64)) {
        let Self { of, sample, bins, gaps, scratch, forecasts } = self;
        let (grouped, sums, stride) = (sample.layout.grouped, rows.sums(row), 2 + 3 * *bins);
        let is_clustered = grouped || rows.words > 0;
        let squares = if grouped { sums.squares } else { sums.squares / sums.rows as f64 };
        // A group's sum is of weighted terms, and the square of a row's is weighted as a whole.
        let (inner, outer) = if grouped { (mass, 1.0) } else { (1.0, squares) };
        for system in 0..sample.needs.systems {
            forecasts.clear();
            of.forecasts((rows, system, row), scratch, forecasts);
            let (first, part) = (system * stride, 1.0 / forecasts.len() as f64);
            for &[confidence, hit] in &*forecasts {
                let slot = first + 2 + 3 * bin_of(confidence, *bins, of.precision());
                for (slot, term) in [(first, part), (slot, part * (hit - confidence))] {
                    add(slot, mass * term);
                    // A unit's square grows by this much with each of its terms.
                    let (before, own) = (if is_clustered { gaps[slot] } else { 0.0 }, inner * term);
                    add(slot + 1, outer * own * (2.0 * before + own));
                    gaps[slot] = before + own;
                }
                add(slot + 2, squares * part * part * confidence * (1.0 - confidence));
            }
        }
        if is_clustered && !(grouped && sample.groups.get(row + 1) == Some(&sample.groups[row])) {
            gaps.fill(0.0);
        }
    }
}

pub fn problem(
    runtime: &Runtime,
    (of, sample): (&ScoreEvaluation, &Sample),
    bins: Option<usize>,
    debiased: bool,
) -> Result<ResamplingProblem<'static>> {
    let scale = ScoreMetric::Calibration { debiased }.scale(&of.counts.columns);
    let bins = bins.unwrap_or(USUAL_BINS);
    let stride = 2 + 3 * bins;
    let binner = || {
        let gaps = vec![0.0; sample.needs.systems * stride];
        Binner { of, sample, bins, gaps, scratch: Vec::new(), forecasts: Vec::new() }
    };
    let units = if sample.is_summarised() {
        let parts = sample.map_pieces(runtime, |rows, some| {
            let (mut binner, mut totals, mut count) = (binner(), vec![0.0; stride], 0);
            for (row, sums) in some.map(|row| (row, rows.sums(row))) {
                count += sums.rows;
                let times = sums.rows as f64;
                binner.spread(rows, row, sums.mass / times, |slot, amount| {
                    totals[slot] += times * amount
                });
            }
            (totals, count)
        })?;
        let total = |slot: usize| parts.iter().map(|part| part.0[slot]).sum::<f64>();
        let totals = Vec::from_iter((0..stride).map(total));
        let rows = parts.iter().map(|part| part.1).sum();
        let kind = UnitKind::of_rows(Sums { rows, mass: totals[0], squares: totals[1] });
        Units::summarised(kind, sample.layout.weighted, totals, Moments::of_powers(1.0, [0.0; 3]))
    } else {
        let mut binner = binner();
        sample.units(runtime, stride, |row, mass, shares| {
            binner.spread(&sample.rows, row, mass, |slot, amount| {
                shares.push(Share { slot: slot as u32, amount })
            })
        })?
    };
    let draws =
        if units.kinds.len() <= MOST_PERMUTED { Draws::Permutation } else { Draws::Nothing };
    let of_system = |system| Calibration {
        facts: Facts { system, scale, draws, ..Facts::default() },
        debiased,
    };
    Ok(ResamplingProblem::new(units, (0..sample.needs.systems).map(of_system)))
}

/// Each bin's gap, and the variance of that.
fn gaps(sums: &[f64]) -> impl Iterator<Item = [f64; 2]> + Clone {
    let (mass, units) = (sums[0], sums[0] * sums[0] / sums[1]);
    sums[2..].as_chunks().0.iter().map(move |[gap, squares, expected]| {
        [gap.abs() / mass, (squares - gap * gap / units).max(*expected).max(0.0) / (mass * mass)]
    })
}

/// For a normal N of this mean and variance: E|N| less the mean, and the variance of |N|.
fn folded(mean: f64, variance: f64) -> [f64; 2] {
    if variance <= 0.0 {
        return [0.0; 2];
    }
    let z = mean / variance.sqrt();
    let excess = (2.0 * variance / std::f64::consts::PI).sqrt() * (-z * z / 2.0).exp()
        - 2.0 * mean * normal_cdf(-z);
    [excess, variance - excess * (2.0 * mean + excess)]
}

impl Statistic for Calibration {
    fn facts(&self) -> Facts {
        self.facts
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        let term = |[gap, variance]: [f64; 2]| {
            if self.debiased { (gap * gap - variance).max(0.0).sqrt() } else { gap }
        };
        Ok(gaps(sums).map(term).sum())
    }

    /// Noise only ever adds to a gap, so each end takes off what it could have added.
    fn limits<'s>(&'s self, _: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        let ([mut low, mut high], [mut below, mut above]) = ([0.0; 2], [0.0; 2]);
        for [gap, variance] in gaps(&units.totals[units.slots(self.facts.system)]) {
            let [excess, spread] = folded((gap - 2.0 * variance.sqrt()).max(0.0), variance);
            (low, below) = (low + gap - excess, below + spread);
            (high, above) = (high + gap - folded(gap, variance)[0], above + variance);
        }
        let degrees = if units.grouped || units.weighted { units.degrees() } else { f64::INFINITY };
        Ok(Box::new(move |tail| {
            let (z, t) = (normal_quantile(tail), -student_quantile(tail, degrees));
            let unseen = z * z / (units.rows as f64 + z * z);
            [low - t * f64::sqrt(below), unseen.max(high.max(0.0) + t * f64::sqrt(above))]
        }))
    }

    fn with_unseen(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        Ok(vec![self.estimate(units)? + mass / (units.mass() + mass)])
    }
}

//! ROC, precision-recall and reliability curves, with a band that holds at each point.

use super::ScoreEvaluation;
use super::calibration::bin_of;
use super::losses::sigmoid;
use super::steps::totals;
use crate::prelude::*;
use crate::stats::distributions::{normal_quantile, wilson_interval};
use crate::tasks::{Detail, Needs};

crate::choices! {
    pub enum CurveKind {
        Roc: "roc",
        PrecisionRecall: "pr",
        Reliability: "reliability",
    }
}

/// x, y, the threshold, and the low and the high end of the band around y.
type Point = [f64; 5];

impl ScoreEvaluation {
    /// A score as the user would give it for a threshold. Several logits give a probability, and
    /// merged scores the least that they stand for.
    pub(super) fn shown(&self, score: f64) -> f64 {
        self.shown_ends(score)[0]
    }

    pub(super) fn shown_ends(&self, score: f64) -> [f64; 2] {
        let are_odds = self.keeps_log_odds();
        let dtype = if are_odds { Dtype::F64 } else { self.counts.dtype };
        let ends = self.merged().map_or([score; 2], |(grid, bits)| grid.ends(score, bits, dtype));
        if are_odds { ends.map(sigmoid) } else { ends }
    }

    /// The curve's corners. With `most`, about so many of them, evenly spaced along it.
    pub fn curve(
        &self,
        runtime: &Runtime,
        kind: CurveKind,
        label: Option<&Label>,
        confidence: f64,
        (bins, most): (usize, Option<usize>),
    ) -> Result<Vec<Point>> {
        let z = normal_quantile((1.0 + confidence) / 2.0);
        if kind == CurveKind::Reliability {
            return self.reliability(runtime, label, bins, z);
        }
        self.check_ranked()?;
        let class = self.positive(label)?;
        let (steps, [negatives, positives]) = self.steps(runtime, class)?;
        let [p, n] = totals(steps.iter().map(|step| step.masses));
        if !(p > 0.0 && n > 0.0) {
            refuse!(
                "a curve needs rows of the class {} and of another", self.labels()[class];
                "count more rows"
            );
        }
        let (mut corners, mut tp, mut fp) = (vec![[0.0, 0.0, f64::INFINITY]], 0.0, 0.0);
        memory::try_reserve(&mut corners, 2 * steps.len())?;
        for step in steps {
            let [above, positive, tied] = step.masses;
            corners.extend((above > 0.0).then_some([fp + above, tp, self.shown(step.floor)]));
            (tp, fp) = (tp + positive, fp + above + tied);
            corners.extend((positive + tied > 0.0).then_some([fp, tp, self.shown(step.cut)]));
        }
        let height = |rate: f64| {
            corners[corners.partition_point(|corner| corner[0] <= rate * n).max(1) - 1][1] / p
        };
        let place = |&[fp, tp, _]: &[f64; 3]| match kind {
            CurveKind::Roc => [(fp / n).min(1.0), (tp / p).min(1.0)],
            _ => [(tp / p).min(1.0), if tp + fp > 0.0 { tp / (tp + fp) } else { 1.0 }],
        };
        let (gap, mut last) = (most.map_or(0.0, |most| 2.0 / most as f64), [f64::INFINITY; 2]);
        let kept = corners.iter().enumerate().filter(|(index, corner)| {
            let [x, y] = place(corner);
            let is_far =
                (x - last[0]).abs() + (y - last[1]).abs() >= gap || index + 1 == corners.len();
            last = if is_far { [x, y] } else { last };
            is_far
        });
        let points = kept.map(|(_, corner @ &[fp, tp, threshold])| {
            let [x, y] = place(corner);
            let [low, high] = match kind {
                // Both rates are uncertain, and the slope turns the doubt in x into more doubt in y.
                CurveKind::Roc => {
                    let [low, high] = wilson_interval(y, positives, z);
                    let [left, right] = wilson_interval(x, negatives, z).map(height);
                    [y - (y - low).hypot((y - left).max(0.0)), y + (high - y).hypot(right - y)]
                }
                _ if tp + fp == 0.0 => [0.0, 1.0],
                _ => wilson_interval(y, tp / p * positives + fp / n * negatives, z),
            };
            [x, y, threshold, low.max(0.0), high.min(1.0)]
        });
        memory::try_collect(points)
    }

    /// For each bin that has rows: their mean confidence, and the share that came true.
    fn reliability(
        &self,
        runtime: &Runtime,
        label: Option<&Label>,
        bins: usize,
        z: f64,
    ) -> Result<Vec<Point>> {
        self.check_proper("a reliability curve")?;
        if self.spec.multilabel {
            self.check_ranked()?;
        }
        let class = label
            .map(|label| self.check_ranked().and_then(|()| self.positive(Some(label))))
            .transpose()?;
        let sample = self.sample(runtime, Needs::of_one(Detail::Estimate))?;
        let (rows, mut scratch, mut forecasts) = (&*sample.rows, Vec::new(), Vec::new());
        // The mass, the confidence, the hits and the sum of each unit's squared mass.
        let (mut sums, mut open) = (vec![[0.0; 4]; bins], vec![(None, 0.0); bins]);
        let mut add = |row: usize, [confidence, hit]: [f64; 2]| {
            let bin = bin_of(confidence, bins, self.precision());
            let (own, group) = (rows.sums(row), sample.groups.get(row));
            let unit = Some(group.map_or(row, |&group| group as usize));
            let before = if open[bin].0 == unit { open[bin].1 } else { 0.0 };
            // A group's terms have their rows' masses, and those of one row share its weight.
            let (inner, outer) = if group.is_some() { (own.mass, 1.0) } else { (1.0, own.squares) };
            open[bin] = (unit, before + inner);
            let squares = outer * inner * (2.0 * before + inner);
            let terms = [own.mass, own.mass * confidence, own.mass * hit, squares];
            sums[bin].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        };

        for row in 0..rows.len() {
            match class.filter(|_| self.columns() > 1) {
                Some(class) => forecasts.push(self.forecast((rows, 0, row), class)),
                None => self.forecasts((rows, 0, row), &mut scratch, &mut forecasts),
            }
            forecasts.drain(..).for_each(|forecast| add(row, forecast));
        }
        let filled = sums.into_iter().zip(1..).filter(|(sums, _)| sums[0] > 0.0);
        let points = filled.map(|([mass, confidence, hits, squares], bin)| {
            let [low, high] = wilson_interval(hits / mass, mass * mass / squares, z);
            [confidence / mass, hits / mass, f64::from(bin) / bins as f64, low, high]
        });
        Ok(points.collect())
    }
}

//! The outcomes at every threshold of some scores, and the areas under their curves.
//!
//! These follow scikit-learn's rules: a weight may be negative, and a row that weighs 0 is absent.

use crate::base::memory::{try_filled, try_reserve, try_zeroed};
use crate::base::sort::{descending_key, score_of_key, sorted};
use crate::prelude::*;
use crate::tasks::probabilities::split::Lists;
use crate::tasks::probabilities::steps::Ranking;

/// The rows handled between two checks for cancellation.
const STRETCH: usize = 1 << 16;

/// The distinct scores, highest first, and the weight of each class at or above each of them.
#[derive(Default)]
pub struct Steps {
    pub thresholds: Vec<f64>,
    pub tp: Vec<f64>,
    pub fp: Vec<f64>,
}

#[derive(Clone, Copy)]
pub enum Area {
    Roc { max_fpr: f64 },
    AveragePrecision,
}

impl Steps {
    /// The slices are equally long, and a row is positive where `truth` is not 0.
    pub fn new(
        runtime: &Runtime,
        truth: &[u8],
        scores: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        // Each score's key carries twice the row's index, plus 1 if it is positive.
        let mut rows = try_zeroed(scores.len())?;
        runtime.for_each(rows.chunks_mut(STRETCH).enumerate(), |(index, some)| {
            for (row, i) in some.iter_mut().zip(index * STRETCH..) {
                *row = (descending_key(scores[i]), 2 * i + usize::from(truth[i] != 0));
            }
            Ok(())
        })?;
        let rows = sorted(runtime, &[&rows])?;
        let mut steps = Self::default();
        for column in [&mut steps.thresholds, &mut steps.tp, &mut steps.fp] {
            try_reserve(column, rows.len())?;
        }
        let (mut tp, mut fp) = (0.0, 0.0);
        for some in rows.chunks(STRETCH) {
            runtime.check()?;
            for &(key, tag) in some {
                let weight = weights.map_or(1.0, |weights| weights[tag / 2]);
                let positive = weight * (tag % 2) as f64;
                (tp, fp) = (tp + positive, fp + (weight - positive));
                if weight != 0.0 {
                    steps.set(score_of_key(key), tp, fp);
                }
            }
        }
        Ok(steps)
    }

    /// Adds a step, or replaces the last one if it has the same threshold.
    fn set(&mut self, threshold: f64, tp: f64, fp: f64) {
        let kept = self.tp.len() - usize::from(self.thresholds.last() == Some(&threshold));
        for (column, value) in
            [(&mut self.thresholds, threshold), (&mut self.tp, tp), (&mut self.fp, fp)]
        {
            column.truncate(kept);
            column.push(value);
        }
    }

    /// NaN if a class that the area needs is absent.
    fn area(&self, area: Area) -> Result<f64> {
        let [positives, negatives] = [&self.tp, &self.fp].map(|c| c.last().map_or(0.0, |n| *n));
        let (mut sum, mut last_tp, mut last_fp) = (0.0, 0.0, 0.0);
        let points = self.tp.iter().copied().zip(self.fp.iter().copied());
        let Area::Roc { max_fpr } = area else {
            for (tp, fp) in points {
                sum += if tp + fp == 0.0 { 0.0 } else { (tp - last_tp) * tp / (tp + fp) };
                last_tp = tp;
            }
            return Ok(if positives == 0.0 { f64::NAN } else { (sum / positives).max(0.0) });
        };
        if negatives > 0.0 && !(self.fp[0] >= 0.0 && self.fp.is_sorted()) {
            refuse!(
                "negative weights make the ROC curve turn back, so it has no area";
                "give weights of 0 or more"
            );
        }
        if positives <= 0.0 || negatives <= 0.0 {
            return Ok(f64::NAN);
        }
        let limit = max_fpr * negatives;
        for (tp, fp) in points {
            if fp > limit {
                let width = limit - last_fp;
                sum += width * (last_tp + (tp - last_tp) * width / (fp - last_fp) / 2.0);
                break;
            }
            sum += (fp - last_fp) * (tp + last_tp) / 2.0;
            (last_tp, last_fp) = (tp, fp);
        }
        // McClish's scaling gives chance 0.5 and a perfect ranking 1 on a part of the curve too.
        let (found, chance) = (sum / (positives * negatives), max_fpr * max_fpr / 2.0);
        Ok(if max_fpr == 1.0 { found } else { 0.5 + 0.5 * (found - chance) / (max_fpr - chance) })
    }
}

/// The area under the whole curve of unweighted rows of both classes. NaN for anything else.
fn plain_area(runtime: &Runtime, truth: &[u8], scores: &[f64], area: Area) -> Result<f64> {
    if matches!(area, Area::Roc { max_fpr } if max_fpr != 1.0) {
        return Ok(f64::NAN);
    }
    let mut lists = Lists::<u64>::default();
    for (truth, scores) in truth.chunks(STRETCH).zip(scores.chunks(STRETCH)) {
        runtime.check()?;
        lists.extend(truth.iter().zip(scores).map(|(&mark, &score)| (mark != 0, score)))?;
    }
    let ranking =
        if let Area::Roc { .. } = area { Ranking::Auc } else { Ranking::AveragePrecision };
    ranking.of_lists(runtime, lists.sorted(runtime)?)
}

/// The area of each of several rankings of `width` rows, which lie end to end and share weights.
pub fn areas(
    runtime: &Runtime,
    (truth, scores): (&[u8], &[f64]),
    width: usize,
    weights: Option<&[f64]>,
    area: Area,
) -> Result<Vec<f64>> {
    let mut found = try_filled(0.0, scores.len() / width)?;
    // Long rankings take turns, since each is sorted by all threads.
    let share = if width > STRETCH { found.len().max(1) } else { STRETCH / width };
    let tasks = ranges(0..found.len(), share).zip(found.chunks_mut(share));
    runtime.for_each(tasks, |(rankings, found)| {
        for (index, value) in rankings.zip(found) {
            let rows = index * width..(index + 1) * width;
            let (truth, scores) = (&truth[rows.clone()], &scores[rows]);
            *value = match weights.is_none().then(|| plain_area(runtime, truth, scores, area)) {
                Some(Ok(value)) if !value.is_nan() => value,
                Some(Err(error)) => return Err(error),
                _ => Steps::new(runtime, truth, scores, weights)?.area(area)?,
            };
        }
        Ok(())
    })?;
    Ok(found)
}

//! The mean of k slices' own scores, whose rows are drawn apart.
//!
//! Each limit adds in squares how far each slice's score lies from its own limit, and divides by k
//! (MOVER: Zou and Donner 2008). For a paired test each slice is a stratum, and a unit has 1/k of the
//! influence that it has there.

use super::MeanOver;
use crate::prelude::*;
use crate::stats::{Facts, Limits, ResamplingProblem, Scale, Statistic, Units, default_limits};
use crate::tasks::{Detail, Needs, Question, ScoreOptions};

/// NaN for a slice that has no score.
pub(super) fn estimates(
    runtime: &Runtime,
    of: &MeanOver,
    name: &str,
    options: &ScoreOptions,
) -> Result<Vec<f64>> {
    of.whole.estimate(runtime, name, options)?;
    // A slice without the class that a bare name scores has no such score.
    let strict = options.in_a_group();
    let each = of.slices.iter().map(|slice| match slice.sizes().rows {
        0 => Ok(f64::NAN),
        _ if slice.estimate(runtime, name, &strict)?.is_nan() => Ok(f64::NAN),
        _ => slice.estimate(runtime, name, options),
    });
    each.collect()
}

pub(super) fn mean(scores: &[f64]) -> f64 {
    let defined = scores.iter().filter(|score| !score.is_nan());
    defined.clone().sum::<f64>() / defined.count() as f64
}

pub(super) fn problem<'a>(
    runtime: &Runtime,
    of: &'a MeanOver,
    asked @ Question { measures, options, needs }: Question<'a>,
) -> Result<ResamplingProblem<'a>> {
    let apart = of.slices.iter().map(|slice| slice.groups()).sum::<Option<usize>>();
    if apart > of.whole.groups() {
        refuse!(
            "some groups have rows in several slices, so the slices' scores are not independent";
            "give each group one slice, or take the mean over the groups with {MEAN_OVER}"
        );
    }
    let detail = if needs.systems > 1 { Detail::Deviations } else { needs.detail };
    let (name, needs) = (measures[0].name()?, Needs { detail, ..needs });
    let scores = estimates(runtime, of, name, options)?;
    let scored = of.slices.iter().zip(&scores).filter(|(_, score)| !score.is_nan());
    let each = scored.map(|(slice, _)| slice.pose(runtime, Question { needs, ..asked }));
    let slices = Arc::new(each.collect::<Result<Vec<_>>>()?);
    let (sizes, scale) = (of.whole.sizes(), of.whole.scale(name)?);
    let mut units = Units::new(1, needs.systems, apart.is_some(), sizes.weighted);
    for slice in &*slices {
        if needs.systems > 1 && slice.units.summary.is_some() {
            refuse!("a slice has over a million distinct values"; "test each slice by itself");
        }
        slice.units.kinds.iter().try_for_each(|&kind| units.add_kind(runtime, kind, |_| ()))?;
        units.end_stratum();
        units.rows += slice.units.rows;
    }
    let mean_of = |system| SliceMean { system, scale, slices: slices.clone() };
    Ok(ResamplingProblem::new(units, (0..needs.systems).map(mean_of)))
}

struct SliceMean<'a> {
    system: usize,
    scale: Scale,
    slices: Arc<Vec<ResamplingProblem<'a>>>,
}

impl SliceMean<'_> {
    fn each(&self) -> impl Iterator<Item = (&dyn Statistic, &Units)> {
        let slices = self.slices.iter();
        slices.map(|slice| (&*slice.statistics[self.system] as &dyn Statistic, &slice.units))
    }

    fn combined(&self, runtime: &Runtime, units: &Units, is_for_test: bool) -> Result<Limits<'_>> {
        let each = self.each().map(|(statistic, units)| {
            let score = statistic.estimate(units)?;
            Ok((score, default_limits(runtime, units, statistic, &[], is_for_test)?))
        });
        let (each, estimate) = (each.collect::<Result<Vec<_>>>()?, self.estimate(units)?);
        Ok(Box::new(move |tail| {
            let [below, above] =
                each.iter().fold([0.0_f64; 2], |[below, above], (score, limits)| {
                    let [low, high] = limits(tail);
                    [below.hypot((score - low).max(0.0)), above.hypot((high - score).max(0.0))]
                });
            [estimate - below / each.len() as f64, estimate + above / each.len() as f64]
        }))
    }
}

impl Statistic for SliceMean<'_> {
    fn facts(&self) -> Facts {
        let is_discrete = self.each().all(|(statistic, _)| statistic.facts().is_discrete);
        Facts { system: self.system, scale: self.scale, is_discrete, ..Facts::default() }
    }

    /// It is never resampled, so the sums are always those of the test set.
    fn value(&self, _: &[f64]) -> Result<f64> {
        let each = self.each().map(|(statistic, units)| statistic.estimate(units));
        Ok(mean(&each.collect::<Result<Vec<_>>>()?))
    }

    fn deviations(&self, runtime: &Runtime, _: &Units) -> Result<Vec<f64>> {
        let each = self.each().map(|(statistic, units)| statistic.deviations(runtime, units));
        let all = each.collect::<Result<Vec<_>>>()?.concat();
        Ok(all.into_iter().map(|value| value / self.slices.len() as f64).collect())
    }

    /// A slice has the share that it would have of the variance, if all rows varied alike. So a test
    /// that hangs on one small slice has that slice's degrees of freedom (Welch 1947).
    fn leverages(&self, _: &Units) -> Vec<f64> {
        let each = Vec::from_iter(self.each().map(|(statistic, units)| {
            let own = statistic.leverages(units);
            let squares = units.kinds.iter().zip(&own).map(|(k, h)| k.multiplicity as f64 * h * h);
            (squares.sum::<f64>(), own)
        }));
        let total = each.iter().map(|own| own.0).sum::<f64>();
        each.iter().flat_map(|(share, own)| own.iter().map(move |h| h * share / total)).collect()
    }

    /// The unseen row falls in the slice where it matters most.
    fn unseen(&self, runtime: &Runtime, _: &Units, is_whole: bool) -> Result<[f64; 2]> {
        let mut most = [0.0_f64; 2];
        for (statistic, units) in self.each() {
            let [down, up] = statistic.unseen(runtime, units, is_whole)?;
            most = [most[0].max(down), most[1].max(up)];
        }
        Ok(most.map(|by| by / self.slices.len() as f64))
    }

    fn limits<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        self.combined(runtime, units, true)
    }

    fn interval<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        self.combined(runtime, units, false)
    }
}

//! How a score changes when one row or group is left out: one value for each kind.

use super::sample::Sample;
use super::statistic::{Statistic, threads_for};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::metrics::{Outcomes, Scorer, Terms};

/// One of this many copies moves a score by too little to measure next to rounding.
const MANY: u64 = 1 << 20;

/// The score without one copy of each kind, less the score of all.
pub fn deviations(runtime: &Runtime, sample: &Sample, statistic: &Statistic) -> Result<Vec<f64>> {
    let (counts, _) = statistic.own(&sample.layout, |slot| sample.totals[slot]);
    let outcomes: Vec<_> = counts.outcomes().collect();
    let mut deviations = vec![0.0; sample.kinds.len()];
    let mut work: Vec<_> = deviations.iter_mut().enumerate().collect();
    let reads_tn = statistic.summed().is_some_and(|scorer| scorer.metric.reads_true_negatives());
    if reads_tn {
        let mass = |kind: usize| sample.kinds[kind].mass;
        runtime.sort_by(&mut work, |x, y| mass(x.0).total_cmp(&mass(y.0)))?;
    }
    let remover = || Remover { sample, statistic, outcomes: &outcomes, reads_tn, untouched: None };
    let whole = remover().score_without(0, 0.0)?;
    let mut tasks = work.chunks_mut(((1 << 20) / sample.totals.len()).clamp(1, 1 << 14));
    let threads = threads_for(runtime, std::slice::from_ref(statistic)).min(tasks.len());
    let mut removers: Vec<_> = std::iter::repeat_with(remover).take(threads).collect();
    runtime.pump(
        &mut removers,
        |_| Ok(tasks.next()),
        |remover, task| {
            for (kind, deviation) in task {
                let mut change =
                    |copies| remover.score_without(*kind, copies).map(|score| score - whole);
                **deviation = match sample.kinds[*kind].copies {
                    ..MANY => change(1.0)?,
                    copies => {
                        // The parabola through larger steps each way.
                        let step = (copies >> 16) as f64;
                        let (fewer, more) = (change(step)?, change(-step)?);
                        (fewer - more) / (2.0 * step) + (fewer + more) / (2.0 * step * step)
                    }
                };
            }
            Ok(())
        },
    )?;
    if statistic.scorer().is_none() {
        // A user's metric that grows with the rows, such as a count, would look hugely biased.
        let doubled = statistic.of_sums(&sample.layout, |slot| 2.0 * sample.totals[slot])?;
        if (doubled - whole).abs() > 1e-9 * whole.abs() {
            let each = sample.kinds.iter().zip(&deviations).filter(|(_, d)| d.is_finite());
            let mean =
                each.map(|(kind, d)| kind.copies as f64 * d).sum::<f64>() / sample.units() as f64;
            deviations.iter_mut().for_each(|deviation| *deviation -= mean);
        }
    }
    Ok(deviations)
}

struct Remover<'a> {
    sample: &'a Sample,
    statistic: &'a Statistic<'a>,
    outcomes: &'a [Outcomes],
    reads_tn: bool,
    /// A mass, and the sums if every label lost that many true negatives.
    untouched: Option<(f64, Terms)>,
}

impl Remover<'_> {
    fn score_without(&mut self, kind: usize, copies: f64) -> Result<f64> {
        if let Some(scorer) = self.statistic.summed() {
            return Ok(self.update_terms(scorer, kind, copies));
        }
        let mut sums = self.sample.totals.clone();
        for share in self.sample.shares(kind) {
            let (sum, part) = (&mut sums[share.slot as usize], copies * share.mass);
            *sum = if *sum - part > 1e-9 * part.abs() { *sum - part } else { 0.0 };
        }
        self.statistic.of_sums(&self.sample.layout, |slot| sums[slot])
    }

    /// Only the labels that the kind touches are scored again.
    fn update_terms(&mut self, scorer: &Scorer, kind: usize, copies: f64) -> f64 {
        let mass = copies * self.sample.kinds[kind].mass;
        let lost = if self.reads_tn { mass } else { 0.0 };
        self.untouched.take_if(|(earlier, _)| *earlier != lost);
        let (_, mut sums) = *self.untouched.get_or_insert_with(|| {
            (lost, scorer.sum_terms(self.outcomes.iter().map(|own| own.less([0.0; 3], lost))))
        });
        let scale = sums.map(f64::abs);
        for (label, change) in self.sample.changes(kind, self.statistic.system) {
            let (own, change) = (self.outcomes[label], change.map(|c| c * copies));
            sums =
                scorer.swap_terms(sums, label, [own.less([0.0; 3], lost), own.less(change, mass)]);
        }
        // A sum whose last term has gone is 0.
        scorer.finish(std::array::from_fn(|i| {
            if sums[i].abs() > 1e-13 * scale[i] { sums[i] } else { 0.0 }
        }))
    }
}

/// What the deviations say about an estimate. Undefined ones are left out.
pub struct Moments {
    pub bias: f64,
    pub variance: f64,
    /// As BCa defines it.
    pub acceleration: f64,
}

impl Moments {
    pub fn of(sample: &Sample, deviations: &[f64]) -> Self {
        let (mut shift, mut variance, mut squares, mut cubes) = (0.0, 0.0, 0.0, 0.0);
        for stratum in &sample.strata {
            let kinds = sample.kinds[stratum.clone()].iter().zip(&deviations[stratum.clone()]);
            let defined = kinds.filter(|(_, deviation)| deviation.is_finite());
            let units: f64 = defined.clone().map(|(kind, _)| kind.copies as f64).sum();
            let sum: f64 =
                defined.clone().map(|(kind, deviation)| kind.copies as f64 * deviation).sum();
            shift += sum;
            for (kind, deviation) in defined {
                let (copies, influence) = (kind.copies as f64, sum / units - deviation);
                let square = influence * influence + kind.scatter * deviation * deviation;
                variance += copies * square * (units - 1.0) / units;
                squares += copies * square;
                cubes += copies * square * influence;
            }
        }
        let units = sample.units() as f64;
        let acceleration = cubes / (6.0 * squares.powf(1.5));
        Self { bias: shift * (units - 1.0) / units, variance, acceleration }
    }
}

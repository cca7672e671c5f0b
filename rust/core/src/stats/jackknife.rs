//! How a metric changes when one row or group is left out: one value for each kind.
//!
//! With dᵢ the change when unit i of n is left out, the variance is (n − 1)/n · Σ(dᵢ − d̄)² (Quenouille
//! 1956; Tukey 1958). Units that are alike share one d, so the cost follows the kinds, not the rows.

use super::{Statistic, Units};
use crate::prelude::*;

/// One of this many copies moves a metric by too little to measure next to rounding.
const MANY: u64 = 1 << 20;

/// The deviation of each kind, visiting the kinds in `order`.
///
/// `worker` makes each thread's function from a kind and a number of copies to the metric without them.
pub fn leave_each_out<W: FnMut(usize, f64) -> Result<f64> + Send>(
    runtime: &Runtime,
    units: &Units,
    order: Vec<usize>,
    worker: impl Fn() -> W,
) -> Result<Vec<f64>> {
    let mut work: Vec<_> = order.into_iter().map(|kind| (kind, 0.0)).collect();
    let whole = worker()(0, 0.0)?;
    let tasks = work.chunks_mut(((1 << 20) / units.stride).clamp(1, 1 << 14));
    runtime.fold(tasks, worker, |without, task| {
        for (kind, deviation) in task {
            let mut change = |multiplicity| without(*kind, multiplicity).map(|value| value - whole);
            *deviation = match units.kinds[*kind].multiplicity {
                ..MANY => change(1.0)?,
                multiplicity => {
                    // The parabola through larger steps each way.
                    let step = (multiplicity >> 16) as f64;
                    let (fewer, more) = (change(step)?, change(-step)?);
                    (fewer - more) / (2.0 * step) + (fewer + more) / (2.0 * step * step)
                }
            };
        }
        Ok(())
    })?;
    let mut deviations = vec![0.0; work.len()];
    work.into_iter().for_each(|(kind, deviation)| deviations[kind] = deviation);
    Ok(deviations)
}

/// The deviations of any statistic, from all its sums anew. `less` takes a part from a sum.
pub fn subtracting<S: Statistic + ?Sized>(
    runtime: &Runtime,
    units: &Units,
    statistic: &S,
    less: fn(f64, f64) -> f64,
) -> Result<Vec<f64>> {
    let slots = units.slots(statistic.facts().system);
    let totals = &units.totals[slots.clone()];
    let without = |kind: usize, multiplicity: f64| {
        let mut sums = totals.to_vec();
        for share in units.shares_in(kind, slots.clone()) {
            let sum = &mut sums[share.slot as usize - slots.start];
            *sum = less(*sum, multiplicity * share.amount);
        }
        statistic.value(&sums)
    };
    let runtime = &runtime.shared_if(!statistic.facts().is_opaque);
    let mut deviations =
        leave_each_out(runtime, units, (0..units.kinds.len()).collect(), || without)?;
    if statistic.facts().is_opaque {
        // A user's metric that grows with the rows, such as a count, would look hugely biased.
        let (whole, doubled) =
            (statistic.value(totals)?, Vec::from_iter(totals.iter().map(|sum| 2.0 * sum)));
        if (statistic.value(&doubled)? - whole).abs() > 1e-9 * whole.abs() {
            let each = units.kinds.iter().zip(&deviations).filter(|(_, d)| d.is_finite());
            let mean = each.map(|(kind, d)| kind.multiplicity as f64 * d).sum::<f64>()
                / units.count() as f64;
            deviations.iter_mut().for_each(|deviation| *deviation -= mean);
        }
    }
    Ok(deviations)
}

/// What the jackknife says about a statistic.
pub fn moments<S: Statistic + ?Sized>(
    runtime: &Runtime,
    units: &Units,
    statistic: &S,
) -> Result<Moments> {
    match &units.summary {
        Some(summary) => Ok(summary[statistic.facts().system]),
        None => Ok(Moments::of(units, &statistic.deviations(runtime, units)?)),
    }
}

/// What the deviations say about an estimate. Undefined ones are left out.
#[derive(Clone, Copy)]
pub struct Moments {
    pub bias: f64,
    pub variance: f64,
    /// As BCa defines it.
    pub acceleration: f64,
    /// The sum of the deviations' fourth powers over the square of the sum of their squares.
    pub peakedness: f64,
}

impl Moments {
    pub fn of(all: &Units, deviations: &[f64]) -> Self {
        let (mut shift, mut variance, mut squares, mut cubes) = (0.0, 0.0, 0.0, 0.0);
        let mut fourths = 0.0;
        for stratum in &all.strata {
            let kinds = all.kinds[stratum.clone()].iter().zip(&deviations[stratum.clone()]);
            let defined = kinds.filter(|(_, deviation)| deviation.is_finite());
            let units: f64 = defined.clone().map(|(kind, _)| kind.multiplicity as f64).sum();
            let sum: f64 =
                defined.clone().map(|(kind, deviation)| kind.multiplicity as f64 * deviation).sum();
            shift += sum;
            for (kind, deviation) in defined {
                let (multiplicity, influence) = (kind.multiplicity as f64, sum / units - deviation);
                let square = influence * influence + kind.weight_variance * deviation * deviation;
                variance += multiplicity * square * (units - 1.0) / units;
                squares += multiplicity * square;
                // The higher moments of a kind's weights are taken as those of a gamma distribution.
                let [second, third, fourth] =
                    [1.0, 2.0, 3.0].map(|k| 1.0 + k * kind.weight_variance);
                cubes += multiplicity * square * influence * third;
                fourths += multiplicity * square * square * third * fourth / second;
            }
        }
        let units = all.count() as f64;
        let acceleration = cubes / (6.0 * squares.powf(1.5));
        let peakedness = fourths / (squares * squares);
        Self { bias: shift * (units - 1.0) / units, variance, acceleration, peakedness }
    }

    /// From the sums of the deviations of so many units, of their squares and of their cubes.
    pub fn of_powers(units: f64, [sum, squares, cubes]: [f64; 3]) -> Self {
        let (mean, shrink) = (sum / units, (units - 1.0) / units);
        let centred = (squares - mean * sum).max(0.0);
        let cubes = cubes - 3.0 * mean * squares + 2.0 * mean * mean * sum;
        Self {
            bias: sum * shrink,
            variance: centred * shrink,
            acceleration: -cubes / (6.0 * centred.powf(1.5)),
            peakedness: f64::NAN,
        }
    }

    /// Satterthwaite's (1946) degrees of freedom: heavy tails leave the variance itself less certain.
    pub fn degrees(&self, units: &Units) -> f64 {
        (2.0 / (self.peakedness - 1.0 / units.count() as f64).max(0.0)).max(2.0)
    }

    /// The third moment over the variance, or 0 if nothing varies.
    pub fn skew(&self) -> f64 {
        let skew = 6.0 * self.acceleration * self.variance.sqrt();
        if skew.is_finite() { skew } else { 0.0 }
    }
}

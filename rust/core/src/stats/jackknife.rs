//! How a metric changes when one row or group is left out: one value for each kind.

use super::{Statistic, Units};
use crate::base::parallel::Runtime;
use crate::{Result, vectorized};

/// One of this many copies moves a metric by too little to measure next to rounding.
const MANY: u64 = 1 << 20;

/// The deviation of each kind, visiting the kinds in `order` on up to `threads`.
///
/// `worker` makes each thread's function from a kind and a number of copies to the metric without them.
pub fn leave_each_out<W: FnMut(usize, f64) -> Result<f64> + Send>(
    runtime: &Runtime,
    units: &Units,
    (order, threads): (Vec<usize>, usize),
    worker: impl Fn() -> W,
) -> Result<Vec<f64>> {
    let mut work: Vec<_> = order.into_iter().map(|kind| (kind, 0.0)).collect();
    let whole = worker()(0, 0.0)?;
    let mut tasks = work.chunks_mut(((1 << 20) / units.stride).clamp(1, 1 << 14));
    let mut workers: Vec<_> =
        std::iter::repeat_with(worker).take(threads.min(tasks.len())).collect();
    runtime.pump(
        &mut workers,
        |_| Ok(tasks.next()),
        |without, task| {
            for (kind, deviation) in task {
                let mut change = |copies| without(*kind, copies).map(|value| value - whole);
                *deviation = match units.kinds[*kind].copies {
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
    let slots = units.slots(statistic.system());
    let totals = &units.totals[slots.clone()];
    let without = |kind: usize, copies: f64| {
        let mut sums = totals.to_vec();
        for share in units.shares_in(kind, slots.clone()) {
            let sum = &mut sums[share.slot as usize - slots.start];
            *sum = less(*sum, copies * share.amount);
        }
        statistic.value(&sums)
    };
    let threads = if statistic.is_opaque() { 1 } else { runtime.threads };
    let mut deviations =
        leave_each_out(runtime, units, ((0..units.kinds.len()).collect(), threads), || without)?;
    if statistic.is_opaque() {
        // A user's metric that grows with the rows, such as a count, would look hugely biased.
        let (whole, doubled) =
            (statistic.value(totals)?, Vec::from_iter(totals.iter().map(|sum| 2.0 * sum)));
        if (statistic.value(&doubled)? - whole).abs() > 1e-9 * whole.abs() {
            let each = units.kinds.iter().zip(&deviations).filter(|(_, d)| d.is_finite());
            let mean =
                each.map(|(kind, d)| kind.copies as f64 * d).sum::<f64>() / units.count() as f64;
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
        Some(summary) => Ok(summary[statistic.system()]),
        None => Ok(Moments::of(units, &statistic.deviations(runtime, units)?)),
    }
}

/// The bias and the variance of the difference within each of `pairs`, from each system's deviations.
pub fn of_differences(
    runtime: &Runtime,
    units: &Units,
    mut each: Vec<Vec<f64>>,
    pairs: &[[usize; 2]],
) -> Result<Vec<[f64; 2]>> {
    if let Some(summary) = units.summary {
        return Ok(vec![[summary[2].bias, summary[2].variance]; pairs.len()]);
    }
    // Where a deviation is undefined, each pair leaves out kinds of its own.
    let are_points =
        pairs.len() > 1 && each.iter().flatten().all(|deviation| deviation.is_finite());
    let biases = are_points.then(|| into_points(units, &mut each));
    let of_pair = |[a, b]: [usize; 2]| {
        if let Some(biases) = &biases {
            let variance = vectorized!(runtime.simd, |_| squared_distance(&each[a], &each[b]));
            return Ok([biases[a] - biases[b], variance]);
        }
        let changes = Vec::from_iter(each[a].iter().zip(&each[b]).map(|(a, b)| a - b));
        let moments = Moments::of(units, &changes);
        Ok([moments.bias, moments.variance])
    };
    // Threads repay their start only for many pairs.
    match pairs.len() * units.kinds.len() > if are_points { 1 << 20 } else { 1 << 16 } {
        true => runtime.map(pairs.to_vec(), of_pair),
        false => pairs.iter().copied().map(of_pair).collect(),
    }
}

/// Centres and scales each system's deviations, so that the variance of a difference is the squared
/// distance between two systems. Returns their biases.
///
/// Unlike a matrix of products, a distance loses no digits when two systems are nearly the same.
fn into_points(all: &Units, each: &mut [Vec<f64>]) -> Vec<f64> {
    let (mut biases, count) = (vec![0.0; each.len()], all.count() as f64);
    for stratum in &all.strata {
        let kinds = &all.kinds[stratum.clone()];
        let copies = Vec::from_iter(kinds.iter().map(|kind| kind.copies as f64));
        let units: f64 = copies.iter().sum();
        let scales = Vec::from_iter(copies.iter().map(|n| (n * (units - 1.0) / units).sqrt()));
        let scattered = Vec::from_iter((0..kinds.len()).filter(|&kind| kinds[kind].scatter > 0.0));
        for (point, bias) in each.iter_mut().zip(&mut biases) {
            point.reserve_exact(scattered.len());
            for &kind in &scattered {
                point.push(scales[kind] * kinds[kind].scatter.sqrt() * point[stratum.start + kind]);
            }
            let own = &mut point[stratum.clone()];
            let sum: f64 = own.iter().zip(&copies).map(|(deviation, n)| n * deviation).sum();
            own.iter_mut().zip(&scales).for_each(|(x, scale)| *x = scale * (*x - sum / units));
            *bias += sum * (count - 1.0) / count;
        }
    }
    biases
}

#[inline(always)]
fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut lanes = [0.0; 32];
    for (a, b) in a.iter().zip(b) {
        for i in 0..32 {
            lanes[i] += (a[i] - b[i]) * (a[i] - b[i]);
        }
    }
    rest_a.iter().zip(rest_b).map(|(a, b)| (a - b) * (a - b)).chain(lanes).sum()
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
                fourths += copies * square * square;
            }
        }
        let units = all.count() as f64;
        let acceleration = cubes / (6.0 * squares.powf(1.5));
        Self {
            bias: shift * (units - 1.0) / units,
            variance,
            acceleration,
            peakedness: fourths / (squares * squares),
        }
    }

    /// From the sums of the deviations of so many units, of their squares and of their cubes.
    pub fn of_powers(units: f64, [sum, squares, cubes]: [f64; 3]) -> Self {
        let (mean, shrink) = (sum / units, (units - 1.0) / units);
        let (centred, cubes) = (
            (squares - mean * sum).max(0.0),
            cubes - 3.0 * mean * squares + 2.0 * mean * mean * sum,
        );
        Self {
            bias: sum * shrink,
            variance: centred * shrink,
            acceleration: -cubes / (6.0 * centred.powf(1.5)),
            peakedness: f64::NAN,
        }
    }

    /// How much further than Student's t the lower and the upper end of an interval lie, because
    /// of the estimate's skew. `z` is the normal quantile of the upper end.
    pub fn skew_allowances(&self, z: f64) -> [f64; 2] {
        let skew = self.acceleration * (2.0 * z * z + 1.0);
        // With no variance the skew is NaN, which `max` passes over.
        [(-skew).max(0.0), skew.max(0.0)]
    }
}

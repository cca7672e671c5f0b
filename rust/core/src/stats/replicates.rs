//! Draws replicates and scores them, several side by side in vector lanes.
//!
//! A replicate draws as many units as there are, with replacement (Efron 1979). That is a multinomial
//! count for each kind, which multiplies the kind's shares of the sums.

use rand::SeedableRng;
use rand::distr::Distribution;
use rand_distr::Gamma;

use super::alias::{Count, LONG};
use super::multinomial::{Multinomial, Random};
use super::{ResamplingProblem, Share, Units};
use crate::prelude::*;

/// How many replicates are scored side by side.
pub const LANES: usize = 8;
pub type Lanes = [f64; LANES];

/// The work in one task, in the units of [`Units::cost`]: a fraction of a millisecond.
const TASK_COST: usize = 1 << 17;
/// Poisson tables of 16 MB.
const BUCKETS: u64 = 1 << 21;

#[derive(Clone, Copy)]
pub struct Plan {
    pub draws: usize,
    /// Whether the units were put in strata.
    pub stratify: bool,
    pub seed: u64,
}

/// Keeps the random numbers of one seed's uses apart.
#[derive(Clone, Copy)]
pub enum Stream {
    Bootstrap,
    SecondTestSet,
    Permutation,
}

/// Each replicate has its own generator, so none depends on which thread draws it.
fn generator(seed: u64, stream: Stream, replicate: usize) -> Random {
    let mix = |word: u64| {
        let word = (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let word = (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        word ^ word >> 32
    };
    Random::seed_from_u64(mix(mix(mix(!seed) ^ stream as u64) ^ replicate as u64))
}

/// The replicates of each of a problem's statistics.
pub fn resample(
    runtime: &Runtime,
    problem: &ResamplingProblem,
    plan: Plan,
    stream: Stream,
) -> Result<Vec<Vec<f64>>> {
    let kinds = &problem.units.kinds;
    // The chance that a kind of 64 copies is drawn 256 times is under 10⁻⁷⁰.
    match kinds.len() >= LONG
        && kinds.iter().all(|kind| kind.multiplicity <= 64 && kind.weight_variance == 0.0)
    {
        true => resample_as::<u8>(runtime, problem, plan, stream),
        false => resample_as::<f64>(runtime, problem, plan, stream),
    }
}

fn resample_as<T: Count>(
    runtime: &Runtime,
    problem: &ResamplingProblem,
    plan: Plan,
    stream: Stream,
) -> Result<Vec<Vec<f64>>> {
    let units = &problem.units;
    let multiplicity: Vec<_> = units.kinds.iter().map(|kind| kind.multiplicity).collect();
    let strata = units.strata.iter().map(|kinds| {
        runtime.check()?;
        let buckets = (BUCKETS / units.strata.len() as u64).max(256);
        Ok((kinds.clone(), Multinomial::new(&multiplicity[kinds.clone()], buckets)))
    });
    let strata = strata.collect::<Result<Vec<_>>>()?;
    let scattered = Vec::from_iter(units.scattered());
    let draw = |random: &mut Random, out: &mut [T], scratch: &mut [T]| {
        vectorized!(runtime.simd, |_| {
            for (kinds, multinomial) in &strata {
                multinomial.draw(random, &mut out[kinds.clone()], scratch);
            }
        });
        // The sum of the drawn rows' weights, in multiples of their mean.
        for &(kind, weight_variance) in &scattered {
            let gamma = Gamma::new(out[kind].into() / weight_variance, weight_variance);
            out[kind] = T::of_float(gamma.map_or(0.0, |gamma| gamma.sample(random)));
        }
    };
    replicate(runtime, problem, (plan, stream), draw, |_| {})
}

/// Scores `plan.draws` replicates. `draw` says how many of each kind one holds, with scratch space
/// of the same length, and `arrange` may alter their sums.
pub(super) fn replicate<T: Count>(
    runtime: &Runtime,
    problem: &ResamplingProblem,
    (plan, stream): (Plan, Stream),
    draw: impl Fn(&mut Random, &mut [T], &mut [T]) + Sync,
    arrange: impl Fn(&mut [Lanes]) + Sync,
) -> Result<Vec<Vec<f64>>> {
    let ResamplingProblem { units, statistics } = problem;
    units.check_kept()?;
    let (kinds, width) = (units.kinds.len(), statistics.len());
    if width == 0 {
        return Ok(Vec::new());
    }
    let columns = columns(units);
    let blocks_per_task = (TASK_COST / (LANES * (units.cost() + 64))).max(1);
    let mut scores = memory::try_filled([0.0; LANES], plan.draws.div_ceil(LANES) * width)?;
    let tasks = scores.chunks_mut(blocks_per_task * width).enumerate();
    let counts = |len: usize| vec![T::default(); len];
    let space =
        || (counts(LANES * kinds), counts(kinds), vec![[0.0; LANES]; units.totals.len() + 1]);
    runtime.shared_if(!problem.is_opaque()).fold(
        tasks,
        space,
        |(drawn, scratch, sums), (task, scores)| {
            let sums = on_cache_lines(sums);
            for (block, scores) in (task * blocks_per_task..).zip(scores.chunks_mut(width)) {
                let wanted = LANES.min(plan.draws - block * LANES);
                for (index, out) in (block * LANES..).zip(drawn.chunks_mut(kinds)).take(wanted) {
                    if blocks_per_task == 1 {
                        runtime.check()?;
                    }
                    draw(&mut generator(plan.seed, stream, index), out, scratch);
                }
                match &columns {
                    Some(columns) => vectorized!(runtime.simd, |_| multiply(columns, drawn, sums)),
                    None => vectorized!(runtime.simd, |_| add_up(units, drawn, sums)),
                }
                arrange(sums);
                for (statistic, scores) in statistics.iter().zip(scores) {
                    let own = &sums[units.slots(statistic.facts().system)];
                    *scores = statistic.values(own, wanted, runtime.simd)?;
                }
            }
            Ok(())
        },
    )?;
    let column = |index| scores.iter().skip(index).step_by(width).flatten();
    let columns = (0..width).map(|index| {
        runtime.check()?;
        let mut replicates = memory::try_filled(0.0, plan.draws)?;
        replicates.iter_mut().zip(column(index)).for_each(|(slot, score)| *slot = *score);
        Ok(replicates)
    });
    columns.collect()
}

#[inline(always)]
fn add_up<T: Count>(units: &Units, drawn: &[T], sums: &mut [Lanes]) {
    let kinds = units.kinds.len();
    let lanes: [_; LANES] = std::array::from_fn(|lane| &drawn[lane * kinds..][..kinds]);
    sums.fill([0.0; LANES]);
    for (kind, shares) in (0..kinds).zip(units.all_shares()) {
        let times: Lanes = std::array::from_fn(|lane| lanes[lane][kind].into());
        for &Share { slot, amount } in shares {
            let sum = &mut sums[slot as usize];
            *sum = std::array::from_fn(|lane| sum[lane] + times[lane] * amount);
        }
    }
}

/// What each kind adds to each sum, if the kinds are many and each adds to all of a few sums.
fn columns(units: &Units) -> Option<Vec<Vec<f64>>> {
    let slots = units.totals.len();
    let is_dense = units.kinds.len() >= LONG
        && slots <= 8
        && units.all_shares().all(|shares| shares.len() == slots);
    let column = |slot: usize| units.all_shares().map(|shares| shares[slot].amount).collect();
    is_dense.then(|| (0..slots).map(column).collect())
}

/// As [`add_up`], by dot products over stretches that stay in the cache.
#[inline(always)]
fn multiply<T: Count>(columns: &[Vec<f64>], drawn: &[T], sums: &mut [Lanes]) {
    let kinds = columns[0].len();
    sums.fill([0.0; LANES]);
    for some in ranges(0..kinds, 2048) {
        for (column, sums) in columns.iter().zip(&mut *sums) {
            let (amounts, last_amounts) = column[some.clone()].as_chunks::<32>();
            for (sum, drawn) in sums.iter_mut().zip(drawn.chunks(kinds)) {
                let ((times, last_times), mut parts) =
                    (drawn[some.clone()].as_chunks::<32>(), [0.0; 32]);
                for (amounts, times) in amounts.iter().zip(times) {
                    for i in 0..32 {
                        parts[i] += amounts[i] * times[i].into();
                    }
                }
                let last = last_amounts
                    .iter()
                    .zip(last_times)
                    .map(|(amount, &times)| amount * times.into());
                *sum += parts.into_iter().chain(last).sum::<f64>();
            }
        }
    }
}

/// The lanes in `space` that each fill one cache line, which are all but one.
fn on_cache_lines(space: &mut [Lanes]) -> &mut [Lanes] {
    let (len, floats) = (space.len() - 1, space.as_flattened_mut());
    let skip = floats.as_ptr().addr().wrapping_neg() % size_of::<Lanes>() / size_of::<f64>();
    &mut floats[skip..].as_chunks_mut().0[..len]
}

/// The mean and the variance of the values that are defined.
pub(super) fn mean_and_variance(values: &[f64]) -> [f64; 2] {
    let defined = || values.iter().filter(|value| value.is_finite());
    // Measured from one of them, equal values have a variance of exactly 0.
    let (count, origin) = (defined().count() as f64, defined().next().unwrap_or(&0.0));
    let mean = defined().map(|value| value - origin).sum::<f64>() / count;
    let squares: f64 = defined().map(|value| (value - origin - mean).powi(2)).sum();
    [origin + mean, squares / (count - 1.0).max(1.0)]
}

pub(super) fn differences(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a - b).collect()
}

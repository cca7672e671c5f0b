//! Replicates under the hypothesis that two systems, or two test sets, are interchangeable.
//!
//! Paired, each unit swaps its two outcomes with probability ½ (approximate randomisation: Noreen 1989).
//! Unpaired, the pooled units are dealt to the two sides again (Pitman 1937).

use rand::Rng;
use rand_distr::{Beta, Distribution};

use super::multinomial::{Random, binomial};
use super::replicates::{Lanes, Plan, Stream, replicate};
use super::{ResamplingProblem, UnitKind};
use crate::prelude::*;

/// Each row or group swaps the outcomes of the problem's two systems on the toss of a coin.
pub fn swapped(
    runtime: &Runtime,
    problem: &ResamplingProblem,
    plan: Plan,
) -> Result<Vec<Vec<f64>>> {
    let (units, stride) = (&problem.units, problem.units.stride);
    let differs = |kind: &usize| {
        let shares = units.shares(*kind).iter().map(|share| (share.slot as usize, share.amount));
        let first = shares.clone().filter(|(slot, _)| *slot < stride);
        !first.eq(shares.filter_map(|(slot, amount)| Some((slot.checked_sub(stride)?, amount))))
    };
    let tossed: Vec<_> = (0..units.kinds.len()).filter(differs).collect();
    let draw = |random: &mut Random, out: &mut [f64], _: &mut [f64]| {
        for &index in &tossed {
            let UnitKind { multiplicity, weight_variance, .. } = units.kinds[index];
            let (swapped, multiplicity) = (heads(multiplicity, random) as f64, multiplicity as f64);
            // Where weights vary, the swapped rows' share of them is a beta variate.
            let share = (weight_variance > 0.0).then(|| {
                Beta::new(swapped / weight_variance, (multiplicity - swapped) / weight_variance)
            });
            out[index] = share
                .and_then(Result::ok)
                .map_or(swapped, |share| multiplicity * share.sample(random));
        }
    };
    let swap = |sums: &mut [Lanes]| {
        let (first, second) = sums.split_at_mut(stride);
        for (slot, (a, b)) in first.iter_mut().zip(second).enumerate() {
            for (a, b) in a.iter_mut().zip(b) {
                (*a, *b) = (units.totals[slot] - *a + *b, units.totals[stride + slot] - *b + *a);
            }
        }
    };
    replicate(runtime, problem, (plan, Stream::Permutation), draw, swap)
}

fn heads(tosses: u64, random: &mut Random) -> u64 {
    if tosses > 2048 {
        return binomial(tosses, 0.5, random);
    }
    let mut word = |bits: u64| random.next_u64().unbounded_shr(64 - bits as u32).count_ones();
    u64::from(word(tosses % 64) + (0..tosses / 64).map(|_| word(64)).sum::<u32>())
}

/// The units of two test sets are dealt out anew, `first` of them to the first system.
///
/// In `pooled`, every unit of both sets adds the same to the sums of two systems.
pub fn reshuffled(
    runtime: &Runtime,
    pooled: &ResamplingProblem,
    first: u64,
    plan: Plan,
) -> Result<Vec<Vec<f64>>> {
    let units = &pooled.units;
    let multiplicity: Vec<_> = units.kinds.iter().map(|kind| kind.multiplicity).collect();
    let draw = |random: &mut Random, out: &mut [f64], _: &mut [f64]| {
        let chosen = choose(&multiplicity, first, random);
        out.iter_mut().zip(chosen).for_each(|(out, n)| *out = n as f64);
    };
    let the_rest = |sums: &mut [Lanes]| {
        for slot in units.slots(1) {
            sums[slot] = sums[slot].map(|chosen| units.totals[slot] - chosen);
        }
    };
    replicate(runtime, pooled, (plan, Stream::Permutation), draw, the_rest)
}

/// How many of each kind are among `wanted` units chosen without replacement.
///
/// Each step treats all units alike, so the last leaves every subset of that size equally likely.
fn choose(multiplicity: &[u64], wanted: u64, random: &mut Random) -> Vec<u64> {
    let (mut chosen, mut count, total) =
        (vec![0; multiplicity.len()], 0, multiplicity.iter().sum::<u64>());
    while count != wanted {
        let (adding, gap) = (count < wanted, count.abs_diff(wanted));
        let pool = if adding { total - count } else { count };
        // Once the gap is small, the exact units to move are picked by rank.
        let mut ranks = (gap <= multiplicity.len() as u64).then(|| {
            let mut ranks =
                rand::seq::index::sample(random, pool as usize, gap as usize).into_vec();
            ranks.sort_unstable();
            ranks.into_iter().peekable()
        });
        let mut passed = 0;
        for (chosen, &multiplicity) in chosen.iter_mut().zip(multiplicity) {
            let movable = if adding { multiplicity - *chosen } else { *chosen };
            passed += movable;
            let moved = match &mut ranks {
                Some(ranks) => {
                    std::iter::from_fn(|| ranks.next_if(|&r| (r as u64) < passed)).count() as u64
                }
                None => binomial(movable, gap as f64 / pool as f64, random),
            };
            (*chosen, count) = if adding {
                (*chosen + moved, count + moved)
            } else {
                (*chosen - moved, count - moved)
            };
        }
    }
    chosen
}

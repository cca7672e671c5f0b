//! Replicates under the hypothesis that two systems, or two test sets, are interchangeable.

use rand::Rng;

use super::multinomial::{Random, binomial};
use super::replicates::{Lanes, Plan, Stream, replicate};
use super::sample::{Sample, Shape};
use super::statistic::{Question, Statistic};
use crate::base::parallel::Runtime;
use crate::tally::{Cells, Entry};
use crate::tasks::labels::View;
use crate::{Result, refuse};

/// Each row or group swaps its two predictions on the toss of a coin.
pub fn swapped(
    runtime: &Runtime,
    sample: &Sample,
    statistics: &[Statistic],
    plan: Plan,
) -> Result<Vec<Vec<f64>>> {
    let stride = sample.layout.stride();
    let differs = |kind: &usize| {
        let shares = sample.shares(*kind).iter().map(|share| (share.slot as usize, share.mass));
        let first = shares.clone().filter(|(slot, _)| *slot < stride);
        !first.eq(shares.filter_map(|(slot, mass)| Some((slot.checked_sub(stride)?, mass))))
    };
    let tossed: Vec<_> = (0..sample.kinds.len()).filter(differs).collect();
    let draw = |random: &mut Random, out: &mut [f64], _: &mut [u32]| {
        tossed.iter().for_each(|&kind| out[kind] = heads(sample.kinds[kind].copies, random) as f64);
    };
    let swap = |sums: &mut [Lanes]| {
        let (first, second) = sums.split_at_mut(stride);
        for (slot, (a, b)) in first.iter_mut().zip(second).enumerate() {
            for (a, b) in a.iter_mut().zip(b) {
                (*a, *b) = (sample.totals[slot] - *a + *b, sample.totals[stride + slot] - *b + *a);
            }
        }
    };
    replicate(runtime, sample, statistics, (plan, Stream::Permutation), draw, swap)
}

fn heads(tosses: u64, random: &mut Random) -> u64 {
    if tosses > 2048 {
        return binomial(tosses, 0.5, random);
    }
    let mut word = |bits: u64| random.next_u64().unbounded_shr(64 - bits as u32).count_ones();
    u64::from(word(tosses % 64) + (0..tosses / 64).map(|_| word(64)).sum::<u32>())
}

/// The units of two views are dealt out anew, `first` of them to the first system.
///
/// `joint` asks about the sum of the views, which gives their labels common positions.
pub fn reshuffled(
    runtime: &Runtime,
    joint: Question,
    sides: [&View; 2],
    first: u64,
    plan: Plan,
) -> Result<Vec<Vec<f64>>> {
    let statistics = joint.statistics(2)?;
    let shape = joint.shape(&statistics, 2, false);
    let sample = Sample::new(runtime, &pooled(runtime, joint.view, sides, shape)?, shape)?;
    let copies: Vec<_> = sample.kinds.iter().map(|kind| kind.copies).collect();
    let draw = |random: &mut Random, out: &mut [f64], _: &mut [u32]| {
        out.iter_mut().zip(choose(&copies, first, random)).for_each(|(out, n)| *out = n as f64);
    };
    let the_rest = |sums: &mut [Lanes]| {
        for slot in sample.layout.of_system(1) {
            sums[slot] = sums[slot].map(|chosen| sample.totals[slot] - chosen);
        }
    };
    replicate(runtime, &sample, &statistics, (plan, Stream::Permutation), draw, the_rest)
}

fn pooled(runtime: &Runtime, joint: &View, sides: [&View; 2], shape: Shape) -> Result<Cells> {
    let mut entries = Vec::new();
    for (side, view) in (0..).zip(sides) {
        let found =
            joint.find(&view.labels.to_vec()).ok().and_then(|all| all.into_iter().collect());
        let Some::<Vec<usize>>(positions) = found else {
            refuse!("the two matrices read their labels differently"; "use {BY_BOOTSTRAP}");
        };
        entries.extend(view.cells.iter().map(|entry| {
            let cell =
                entry.cell.with_labels(entry.cell.labels().map(|l| positions[l as usize] as u32));
            // Groups of one name in two test sets are two groups.
            Entry { cell: cell.with_place(side * u32::from(shape.grouped), cell.group()), ..entry }
        }));
    }
    Cells::collect(runtime, &entries, false)
}

/// How many of each kind are among `wanted` units chosen without replacement.
///
/// Each step treats all units alike, so the last leaves every subset of that size equally likely.
fn choose(copies: &[u64], wanted: u64, random: &mut Random) -> Vec<u64> {
    let (mut chosen, mut count, total) = (vec![0; copies.len()], 0, copies.iter().sum::<u64>());
    while count != wanted {
        let (adding, gap) = (count < wanted, count.abs_diff(wanted));
        let pool = if adding { total - count } else { count };
        // Once the gap is small, the exact units to move are picked by rank.
        let mut ranks = (gap <= copies.len() as u64).then(|| {
            let mut ranks =
                rand::seq::index::sample(random, pool as usize, gap as usize).into_vec();
            ranks.sort_unstable();
            ranks.into_iter().peekable()
        });
        let mut passed = 0;
        for (chosen, &copies) in chosen.iter_mut().zip(copies) {
            let movable = if adding { copies - *chosen } else { *chosen };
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

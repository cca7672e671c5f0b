//! The limits of an AUC, and two systems' AUCs on plain rows with the spread of their difference.
//!
//! The latter gives what the general jackknife does, but keeps four bytes for each row and system.
//!
//! A row's placement is the share of the other class that it beats. The AUC is their mean in either
//! class, and its variance is the sum of var(placements) / n over the two (DeLong et al. 1988).

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::rows::ScoreRows;
use super::split::{self, ScoreKey};
use crate::base::sort::sorted;
use crate::prelude::*;
use crate::stats::Moments;
use crate::stats::distributions::{normal_quantile, student_quantile};

const STRETCH: usize = 1 << 16;

/// For each row, twice the number of the other class's rows that rank above it, plus those tied.
fn placements<K: ScoreKey>(
    runtime: &Runtime,
    rows: &ScoreRows,
    column: usize,
    class: usize,
) -> Result<Vec<AtomicU32>> {
    let parts = runtime.map(ranges(0..rows.len(), 16 * STRETCH).collect(), |some| {
        let (mut both, mut ends) = (memory::try_zeroed(some.len() + 1)?, [0, some.len()]);
        // Negatives fill it from the front and positives from the back, with no branch.
        for row in some {
            let entry = (K::of(rows.scores(row)[column]), row as u32);
            let is_positive = rows.truth[row] as usize == class;
            (both[ends[0]], both[ends[1]]) = (entry, entry);
            ends = [ends[0] + usize::from(!is_positive), ends[1] - usize::from(is_positive)];
        }
        Ok((both, ends[0]))
    })?;
    let negatives =
        sorted(runtime, &Vec::from_iter(parts.iter().map(|(both, gap)| &both[..*gap])))?;
    let positives =
        sorted(runtime, &Vec::from_iter(parts.iter().map(|(both, gap)| &both[gap + 1..])))?;
    drop(parts);
    let found: Vec<AtomicU32> = memory::try_zeroed(rows.len())?;
    for (own, others) in [(&negatives, &positives), (&positives, &negatives)] {
        let others = Vec::from_iter(others.iter().map(|entry| entry.0));
        runtime.for_each(own.chunks(STRETCH), |some| {
            let (keys, mut counts) = (some.iter().map(|entry| entry.0), vec![0; some.len()]);
            vectorized!(runtime.simd, |_| split::placements(keys, &others, |at, own| counts[at] =
                own));
            for (entry, count) in some.iter().zip(counts) {
                found[entry.1 as usize].store(count as u32, Relaxed);
            }
            Ok(())
        })?;
    }
    Ok(found)
}

/// The AUCs of two `columns`, and the moments of the first, the second and their difference.
///
/// `sizes` are the numbers of negatives and positives, which are at least 2. Each class's deviations
/// are multiplied by its `factors`.
pub fn compare<K: ScoreKey>(
    runtime: &Runtime,
    rows: &ScoreRows,
    (columns, class): ([usize; 2], usize),
    sizes @ [n, p]: [f64; 2],
    factors: [f64; 2],
) -> Result<([f64; 2], [Moments; 3])> {
    let of_column = |column| placements::<K>(runtime, rows, column, class);
    let both = [of_column(columns[0])?, of_column(columns[1])?];
    let side = |row: usize| usize::from(rows.truth[row] as usize == class);
    let aucs = both.each_ref().map(|own| {
        let wins: u64 = (0..rows.len())
            .map(|row| u64::from(own[row].load(Relaxed)) * (1 - side(row) as u64))
            .sum();
        wins as f64 / (2.0 * n * p)
    });
    // A row's share of wins is `base + slope` times its placement.
    let (base, slope, scale) =
        ([0.0, 1.0], [0.5 / p, -0.5 / n], [0, 1].map(|side| factors[side] / (sizes[side] - 1.0)));
    let parts = runtime.map(ranges(0..rows.len(), STRETCH).collect(), |some| {
        let mut powers = [[0.0; 3]; 3];
        for (row, side) in some.map(|row| (row, side(row))) {
            let of = |i: usize| {
                (aucs[i] - base[side] - slope[side] * f64::from(both[i][row].load(Relaxed)))
                    * scale[side]
            };
            for (sums, x) in powers.iter_mut().zip([of(0), of(1), of(0) - of(1)]) {
                *sums = [sums[0] + x, sums[1] + x * x, sums[2] + x * x * x];
            }
        }
        Ok(powers)
    })?;
    let total =
        |series: usize| [0, 1, 2].map(|power| parts.iter().map(|part| part[series][power]).sum());
    Ok((aucs, [0, 1, 2].map(|series| Moments::of_powers(n + p, total(series)))))
}

/// The limits of an AUC: DeLong's on the logit scale, and no nearer than Wilson's centre for the
/// rows of the rarer class, which allows for a few of them that were not seen.
pub fn limits(auc: f64, variance: f64, degrees: f64, [n, p]: [f64; 2], tail: f64) -> [f64; 2] {
    let z2 = normal_quantile(tail).powi(2);
    let centre = (n.min(p) * auc + z2 / 2.0) / (n.min(p) + z2);
    let holding = |[low, high]: [f64; 2]| [low.min(centre), high.max(centre)];
    if variance > 1e-30 && auc > 0.0 && auc < 1.0 {
        let margin = -student_quantile(tail, degrees) * variance.sqrt() / (auc * (1.0 - auc));
        return holding([-margin, margin].map(|by| 1.0 / (1.0 + (1.0 - auc) / auc * (-by).exp())));
    }
    // Newcombe's bounds use the variance that each candidate would have.
    let is_near = |x: f64| {
        let shape = 1.0 + ((n + p) / 2.0 - 1.0) * ((1.0 - x) / (2.0 - x) + x / (1.0 + x));
        (x - auc).powi(2) <= z2 * x * (1.0 - x) * shape / (n * p)
    };
    let halved = |[near, far]: [f64; 2], _| {
        let middle = near.midpoint(far);
        if is_near(middle) { [middle, far] } else { [near, middle] }
    };
    holding([0.0, 1.0].map(|end| (0..50).fold([auc, end], halved)[0]))
}

//! Sums the log loss or the squared error of probabilities, and checks them in the same pass.

use crate::prelude::*;
use crate::tasks::probabilities::losses::log_loss;

const STRETCH: usize = 1 << 16;
const BLOCK: usize = 64;

#[derive(Clone, Copy)]
pub enum BinaryLoss {
    /// Probabilities are first moved at least this far from 0 and from 1.
    Log {
        clip: f64,
    },
    Squared,
}

/// `loss` takes the probability that a row gave to its true class.
#[inline(always)]
fn sum_stretch<T: Copy + Into<i64>, P: Copy + Into<f64>>(
    truth: &[T],
    probabilities: &[P],
    weights: Option<&[f64]>,
    loss: impl Fn(f64) -> f64,
) -> (f64, i64) {
    let (mut sums, mut ones, mut faults) = ([0.0; BLOCK], 0_i64, 0);
    for rows in ranges(0..truth.len(), BLOCK) {
        let weights = weights.map_or(&[1.0; BLOCK][..], |weights| &weights[rows.clone()]);
        let pairs = truth[rows.clone()].iter().zip(&probabilities[rows]);
        for ((sum, weight), (&y, &p)) in sums.iter_mut().zip(weights).zip(pairs) {
            let (y, p): (i64, f64) = (y.into(), p.into());
            faults |= (y & !1) | i64::from(!(0.0..=1.0).contains(&p));
            ones = ones.wrapping_add(y);
            *sum += weight * loss(if y == 0 { 1.0 - p } else { p });
        }
    }
    if faults == 0 { (sums.iter().sum(), ones) } else { (f64::NAN, 0) }
}

/// The weighted sum of the losses, and the number of positive rows. The slices are equally long.
///
/// The sum is NaN unless every truth is 0 or 1 and every probability lies from 0 to 1.
pub fn sum_losses<T: Copy + Into<i64> + Sync, P: Copy + Into<f64> + Sync>(
    runtime: &Runtime,
    truth: &[T],
    probabilities: &[P],
    weights: Option<&[f64]>,
    loss: BinaryLoss,
) -> Result<(f64, i64)> {
    let parts = runtime.map(ranges(0..truth.len(), STRETCH).collect(), |rows| {
        let weights = weights.map(|weights| &weights[rows.clone()]);
        let (y, p) = (&truth[rows.clone()], &probabilities[rows]);
        Ok(vectorized!(runtime.simd, |_| match loss {
            BinaryLoss::Log { clip } => sum_stretch(
                y,
                p,
                weights,
                #[inline(always)]
                |p| log_loss(p, clip)
            ),
            BinaryLoss::Squared => sum_stretch(y, p, weights, |p| (1.0 - p) * (1.0 - p)),
        }))
    })?;
    Ok(parts.iter().fold((0.0, 0), |(sum, ones), part| (sum + part.0, ones + part.1)))
}

//! The best class probabilities for one document, with all others held fixed.

/// Below this, `w·e^w = x` is solved by its series.
const TINY: f64 = 1e-3;
/// A class this far below the best has no probability worth computing.
const HOPELESS: f64 = -30.0;

fn exponential(x: f64) -> f64 {
    if x < HOPELESS { 0.0 } else { libm::expf(x as f32).into() }
}

/// The divergence of `held` from the softmax of `scores`, and the log of that softmax's sum.
pub fn divergence(held: &[f32], scores: &[f64]) -> (f64, f64) {
    let best = scores.iter().copied().fold(f64::MIN, f64::max);
    let log_sum = best + libm::log(scores.iter().map(|score| exponential(score - best)).sum());
    let term = |(&chance, score): (&f32, &f64)| {
        f64::from(chance) * (f64::from(libm::logf(chance)) - score + log_sum)
    };
    let mass_left_out: f64 =
        held.iter().filter(|&&chance| chance <= 1e-9).map(|&chance| f64::from(chance)).sum();
    (
        held.iter().zip(scores).filter(|(chance, _)| **chance > 1e-9).map(term).sum::<f64>()
            + mass_left_out,
        log_sum,
    )
}

/// Wright's omega: the `w` with `w + ln w = t`. `power` is `e^t`, if that is small.
#[inline(always)]
fn omega(t: f64, power: f64) -> f64 {
    if power < TINY {
        return power * (1.0 - power);
    }
    let mut w = if t < 1.0 { power / (1.0 + power) } else { t - libm::log(t) };
    loop {
        let next = w * (1.0 + t - libm::log(w)) / (1.0 + w);
        if (next - w).abs() <= 1e-4 * w || next.is_nan() {
            return next;
        }
        w = next;
    }
}

/// Fills `chances` with the `q` that sums to 1 and has `ln q + stiffness·q = pulls - μ`.
pub fn solve(pulls: &[f64], stiffness: f64, powers: &mut [f64], chances: &mut [f64]) {
    let best = pulls.iter().copied().fold(f64::MIN, f64::max);
    // From here the best class has all of the probability, and `level` only falls.
    let mut level = stiffness + libm::log(stiffness);
    let mut measured_at = f64::INFINITY;
    for _ in 0..100 {
        if (measured_at - level).abs() > 8.0 {
            measured_at = level;
            let each = powers.iter_mut().zip(pulls);
            let offset = level.min(0.0);
            each.for_each(|(power, pull)| {
                *power = exponential((pull - best + level).min(12.0) - offset)
            });
        }
        let scale = libm::exp(level - measured_at + measured_at.min(0.0));
        let (mut sum, mut slope) = (0.0, 0.0);
        for ((chance, pull), power) in chances.iter_mut().zip(pulls).zip(&*powers) {
            *chance = omega(pull - best + level, power * scale);
            sum += *chance;
            slope += *chance / (1.0 + *chance);
        }
        if (sum - stiffness).abs() <= 1e-5 * stiffness.min(1.0) {
            break;
        }
        // Newton's step for the logarithm of the sum.
        level -= libm::log(sum / stiffness) * sum / slope;
    }
    let sum: f64 = chances.iter().sum();
    chances.iter_mut().for_each(|chance| *chance /= sum);
}

//! What one row's scores come to: its losses, its confidence and the rank of its class.
//!
//! The log loss is −ln p of the true class, and Brier's (1950) score the squared distance from the
//! truth. Logits go through log-sum-exp, so a confident model does not saturate.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// How many numbers [`Summary::numbers`] gives.
pub const SUMMARY: usize = 4;
const LANES: usize = 16;

#[derive(Clone, Copy)]
pub struct Summary {
    pub log_loss: f64,
    pub brier: f64,
    /// The probability of the positive class, or with a column for each class the greatest.
    pub confidence: f64,
    /// How many classes come before the true one. Of tied scores the first wins.
    pub rank: f64,
}

/// A certain mistake costs as much as a probability of float64's epsilon.
fn clipped_loss(probability: f64) -> f64 {
    log_loss(probability, f64::EPSILON)
}

/// −ln of the probability of the true class, once that is at least `clip` from 0 and from 1.
#[inline(always)]
pub fn log_loss(probability: f64, clip: f64) -> f64 {
    let raised = if probability > clip { probability } else { clip };
    -ln(if raised < 1.0 - clip { raised } else { 1.0 - clip })
}

/// The natural logarithm of a positive normal number, with no branch or table, so it vectorises.
#[inline(always)]
fn ln(x: f64) -> f64 {
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    let (one, low) = (1_f64.to_bits(), FRAC_1_SQRT_2.to_bits());
    // x is a power of 2 times a mantissa between the roots of 1/2 and of 2.
    let bits = x.to_bits().wrapping_add(one - low);
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | bits >> 52) - (TWO_TO_52 + 1023.0);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + low);
    // The mantissa's logarithm is 2 atanh(s), and ten terms of that series reach the last digit.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let (s2, s4) = (s * s, (s * s) * (s * s));
    let even = 2.0 + s4 * (2.0 / 5.0 + s4 * (2.0 / 9.0 + s4 * (2.0 / 13.0 + s4 * (2.0 / 17.0))));
    let odd =
        2.0 / 3.0 + s4 * (2.0 / 7.0 + s4 * (2.0 / 11.0 + s4 * (2.0 / 15.0 + s4 * (2.0 / 19.0))));
    exponent * LN_2 + s * (even + s2 * odd)
}

pub fn sigmoid(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}

/// e to a power of at most 0, to 10⁻¹⁵, in operations that vector registers have.
#[inline(always)]
fn exp(power: f64) -> f64 {
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    const LN_2_PARTS: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    let x = if power > -700.0 { power } else { -700.0 };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let halvings = rounded - ROUNDER;
    let r = x - halvings * LN_2_PARTS[0] - halvings * LN_2_PARTS[1];
    // Taylor's series to the twelfth power, in pairs of terms that do not wait on each other.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let four = |[a, b, c, d]: [f64; 4]| (1.0 / a + r * (1.0 / b)) + r2 * (1.0 / c + r * (1.0 / d));
    let high = four([40_320.0, 362_880.0, 3_628_800.0, 39_916_800.0]) + r4 * (1.0 / 479_001_600.0);
    let series = four([1.0, 1.0, 2.0, 6.0]) + r4 * (four([24.0, 120.0, 720.0, 5040.0]) + r4 * high);
    if power > -700.0 {
        f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52))
    } else {
        0.0
    }
}

/// Folds in lanes. `add` must give the same in any order, or nearly.
#[inline(always)]
pub fn fold(
    values: &[f64],
    start: f64,
    term: impl Fn(f64) -> f64,
    add: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut total = start;
    if !chunks.is_empty() {
        let mut lanes: [f64; LANES] = from_fn(|_| start);
        for chunk in chunks {
            for i in 0..LANES {
                lanes[i] = add(lanes[i], term(chunk[i]));
            }
        }
        for lane in lanes {
            total = add(total, lane);
        }
    }
    for &value in rest {
        total = add(total, term(value));
    }
    total
}

#[inline(always)]
pub fn sum(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold(values, 0.0, term, |a, b| a + b)
}

#[inline(always)]
fn greatest(values: &[f64]) -> f64 {
    fold(values, f64::NEG_INFINITY, |x| x, |a, b| if b > a { b } else { a })
}

/// Fills `powers` with e to each logit less `top`, and returns their sum.
#[inline(always)]
fn exponentials(logits: &[f64], top: f64, powers: &mut Vec<f64>) -> f64 {
    powers.resize(logits.len(), 0.0);
    for (power, logit) in powers.iter_mut().zip(logits) {
        *power = exp(logit - top);
    }
    sum(powers, |x| x)
}

/// Turns a row's logits into each class's log odds, which rank as its probability does but never
/// saturate.
#[inline(always)]
pub fn to_log_odds(logits: &mut [f64], powers: &mut Vec<f64>) {
    let top = greatest(logits);
    let first = logits.iter().position(|&logit| logit == top).unwrap_or(0);
    logits[first] = f64::NEG_INFINITY;
    let second = greatest(logits);
    let others = exponentials(logits, second, powers);
    let (scale, lead) = (exp(second - top), top - second - others.ln());
    for (logit, power) in logits.iter_mut().zip(&*powers) {
        *logit =
            if *logit == top { lead } else { *logit - top - ((others - power) * scale).ln_1p() };
    }
    logits[first] = lead;
}

/// How many scores come before the one at `place`. Of tied scores the first wins.
#[inline(always)]
pub fn rank(scores: &[f64], place: usize) -> f64 {
    let (own, (before, after)) = (scores[place], scores.split_at(place));
    sum(before, |x| if x >= own { 1.0 } else { 0.0 })
        + sum(after, |x| if x > own { 1.0 } else { 0.0 })
}

impl Summary {
    pub fn numbers(self) -> [f64; SUMMARY] {
        [self.log_loss, self.brier, self.confidence, self.rank]
    }

    pub fn of_numbers(numbers: &[f64]) -> Self {
        Self { log_loss: numbers[0], brier: numbers[1], confidence: numbers[2], rank: numbers[3] }
    }

    /// From probabilities, or log odds.
    #[inline(always)]
    pub fn of(scores: &[f64], truth: usize, are_odds: bool, scratch: &mut Vec<f64>) -> Self {
        let probability =
            |score: f64| if are_odds { sigmoid(score) } else { score.clamp(0.0, 1.0) };
        let loss = |odds: f64| match odds.is_finite() {
            true => (-odds).max(0.0) + (-odds.abs()).exp().ln_1p(),
            false => clipped_loss(sigmoid(odds)),
        };
        if let [score] = *scores {
            let (confidence, hit) = (probability(score), truth as f64);
            let log_loss = match are_odds {
                true => loss(score * (2.0 * hit - 1.0)),
                false => clipped_loss(if truth == 1 { confidence } else { 1.0 - confidence }),
            };
            let brier = (confidence - hit).powi(2);
            return Self { log_loss, brier, confidence, rank: 1.0 - hit };
        }
        scratch.clear();
        scratch.extend(scores.iter().map(|&score| probability(score)));
        let log_loss = if are_odds { loss(scores[truth]) } else { clipped_loss(scratch[truth]) };
        Self::of_shares(scores, truth, (scratch, greatest(scratch), 1.0), log_loss)
    }

    /// From a logit for each class.
    #[inline(always)]
    pub fn of_logits(logits: &[f64], truth: usize, powers: &mut Vec<f64>) -> Self {
        let top = greatest(logits);
        let total = exponentials(logits, top, powers);
        let log_loss = top - logits[truth] + total.ln();
        let log_loss = if log_loss.is_finite() { log_loss } else { clipped_loss(0.0) };
        Self::of_shares(logits, truth, (powers, 1.0, total), log_loss)
    }

    /// The probabilities are `shares` over `total`, and `most` is the greatest share.
    #[inline(always)]
    fn of_shares(
        scores: &[f64],
        truth: usize,
        (shares, most, total): (&[f64], f64, f64),
        log_loss: f64,
    ) -> Self {
        let rank = rank(scores, truth);
        let hit = shares[truth] / total;
        let brier =
            (sum(shares, |x| x * x) / (total * total) - hit * hit).max(0.0) + (1.0 - hit).powi(2);
        // Two columns score as the second would alone.
        let brier = if scores.len() == 2 { brier / 2.0 } else { brier };
        Self { log_loss, brier, confidence: most / total, rank }
    }
}

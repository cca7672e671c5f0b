//! The normal, beta and Student distributions, for arguments up to the largest counts.
//!
//! They are our own since counts reach the billions: statrs 0.19 is off by 0.01 in the beta
//! distribution at ten million rows, and by 0.08 at a billion.

use libm::{erfc, lgamma};

pub fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z / std::f64::consts::SQRT_2)
}

/// Abramowitz and Stegun's formula 26.2.23, and two steps of Halley's method.
pub fn normal_quantile(p: f64) -> f64 {
    let tail = p.min(1.0 - p);
    if !(1e-305..0.5).contains(&tail) {
        return if tail == 0.5 { 0.0 } else { (p - 0.5) * f64::INFINITY };
    }
    let t = (-2.0 * tail.ln()).sqrt();
    let mut z = t
        - (2.515_517 + t * (0.802_853 + t * 0.010_328))
            / (1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308)));
    for _ in 0..2 {
        let step = (normal_cdf(-z) - tail) * std::f64::consts::TAU.sqrt() * (z * z / 2.0).exp();
        z += step / (1.0 - z * step / 2.0);
    }
    z.copysign(p - 0.5)
}

/// P(T > t).
pub fn student_tail(t: f64, degrees: f64) -> f64 {
    if degrees > 1e7 {
        return normal_cdf(-t);
    }
    let both = beta_cdf(degrees / (degrees + t * t), degrees / 2.0, 0.5);
    if t > 0.0 { both / 2.0 } else { 1.0 - both / 2.0 }
}

pub fn student_quantile(p: f64, degrees: f64) -> f64 {
    let z = normal_quantile(p).abs();
    if degrees > 1e7 || z == 0.0 || !z.is_finite() {
        return z.copysign(p - 0.5);
    }
    let excess = |log: f64| -normal_quantile(student_tail(log.exp(), degrees)) - z;
    // The first term of the quantile's series in 1 / degrees.
    let gain = (z * z + 1.0) / (4.0 * degrees);
    solve(excess, z.ln() + gain.ln_1p(), gain.min(1.0) / 4.0, [z.ln(), 350.0])
        .exp()
        .copysign(p - 0.5)
}

/// Where a rising function crosses 0, or the end of `range` that is nearest to that.
///
/// Steps that double from `guess` bracket the root, and the Illinois method closes in on it. It
/// takes about eight calls if the function is nearly straight.
pub fn solve(function: impl Fn(f64) -> f64, guess: f64, mut step: f64, range: [f64; 2]) -> f64 {
    let at = |x: f64| (x, function(x));
    let mut near = at(guess.max(range[0]).min(range[1]));
    let (sign, end) = if near.1 < 0.0 { (1.0, range[1]) } else { (-1.0, range[0]) };
    let mut far = near;
    while (near.1 < 0.0) == (far.1 < 0.0) {
        if near.0 == end {
            return end;
        }
        (far, near) = (near, at((near.0 + sign * step).max(range[0]).min(range[1])));
        step = 2.0 * step.max(1e-12);
    }
    for _ in 0..100 {
        let secant = near.0 - near.1 * (near.0 - far.0) / (near.1 - far.1);
        let next = if (near.1 - far.1).is_finite() { secant } else { near.0.midpoint(far.0) };
        if (next - near.0).abs() <= 1e-13 * (1.0 + next.abs()) {
            return next;
        }
        let next = at(next);
        far = if (next.1 < 0.0) == (near.1 < 0.0) { (far.0, far.1 / 2.0) } else { near };
        near = next;
    }
    near.0
}

/// The smallest number from 0 to `limit` that is `enough`, found by halving its bits.
fn smallest(limit: f64, enough: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0, limit.to_bits());
    while low < high {
        let middle = low.midpoint(high);
        if enough(f64::from_bits(middle)) { high = middle } else { low = middle + 1 }
    }
    f64::from_bits(high)
}

/// The regularised incomplete beta function.
pub fn beta_cdf(x: f64, a: f64, b: f64) -> f64 {
    let mean = a / (a + b);
    if x <= 0.0 || x >= 1.0 {
        x.clamp(0.0, 1.0)
    } else if a.min(b) > 1e7 {
        // The fraction would take thousands of steps; a skewed normal is as exact here.
        let spread = (mean * (1.0 - mean) / (a + b + 1.0)).sqrt();
        let z = ((x - mean) / spread).clamp(-40.0, 40.0);
        let skew = 2.0 * (b - a) / (a * b * (a + b)).sqrt();
        normal_cdf(z - skew / 6.0 * (z * z - 1.0))
    } else {
        let density = (a * x.ln() + b * (-x).ln_1p() - ln_beta(a, b)).exp();
        match x < (a + 1.0) / (a + b + 2.0) {
            true => density * continued_fraction(x, a, b) / a,
            false => 1.0 - density * continued_fraction(1.0 - x, b, a) / b,
        }
    }
}

fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    if large < 1e4 {
        return lgamma(a) + lgamma(b) - lgamma(a + b);
    }
    // Stirling's series for the two large terms, whose leading parts cancel.
    let sum = a + b;
    let rising = (large - 0.5) * (small / large).ln_1p() + small * (sum.ln() - 1.0);
    lgamma(small) - rising + (1.0 / large - 1.0 / sum) / 12.0
}

/// By Lentz's method.
fn continued_fraction(x: f64, a: f64, b: f64) -> f64 {
    let (mut c, mut d, mut value) = (f64::INFINITY, 1.0, 1.0);
    for step in 1..100_000 {
        let m = f64::from(step / 2);
        let term = match step % 2 {
            0 => m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m)),
            _ => -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0)),
        };
        let nonzero = |y: f64| if y == 0.0 { 1e-300 } else { y };
        (c, d) = (nonzero(1.0 + term / c), 1.0 / nonzero(1.0 + term * d));
        value *= c * d;
        if step % 2 == 1 && (c * d - 1.0).abs() < 1e-15 {
            break;
        }
    }
    value
}

/// The chance that a fair coin shows at least `heads` heads in `tosses`.
pub fn sign_test(heads: f64, tosses: f64) -> f64 {
    if tosses > 50.0 {
        return if heads <= 0.0 { 1.0 } else { beta_cdf(0.5, heads, tosses - heads + 1.0) };
    }
    // Counted, so that small cases come out as the round fractions that they are.
    let (tails, tosses) = ((tosses - heads) as u64, tosses as u64);
    let ways = (0..=tails)
        .scan(1, |ways, k| Some(std::mem::replace(ways, *ways * (tosses - k) / (k + 1))));
    ways.sum::<u64>() as f64 / (1_u64 << tosses) as f64
}

/// Clopper and Pearson's interval, which leaves `tail` on each side. The counts need not be whole.
pub fn exact_interval(hits: f64, trials: f64, tail: f64) -> [f64; 2] {
    if hits > trials / 2.0 {
        // Numbers near 0 have more digits than those near 1.
        let [low, high] = exact_interval(trials - hits, trials, tail);
        return [1.0 - high, 1.0 - low];
    }
    if trials > 1e12 && hits < 1e7 {
        // So few hits are Poisson: their bounds no longer depend on the trials.
        return exact_interval(hits, 1e12, tail).map(|bound| bound * 1e12 / trials);
    }
    let quantile = |p: f64, a: f64, b: f64| smallest(1.0, |x| beta_cdf(x, a, b) >= p);
    let low = if hits > 0.0 { quantile(tail, hits, trials - hits + 1.0) } else { 0.0 };
    [low, quantile(1.0 - tail, hits + 1.0, trials - hits)]
}

/// Wilson's interval for a share of `trials`, at `z` standard deviations.
pub fn wilson_interval(share: f64, trials: f64, z: f64) -> [f64; 2] {
    let pull = z * z / trials;
    let half = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    let bound = |side: f64| (share + pull / 2.0 + side * half) / (1.0 + pull);
    let low = if share > 0.0 { bound(-1.0).max(0.0) } else { 0.0 };
    [low, if share < 1.0 { bound(1.0).min(1.0) } else { 1.0 }]
}

//! The best class probabilities for one document, with all others held fixed.

/// Under this, stiffness times a probability is small enough for a ratio to stand in for omega.
const MINOR: f64 = 0.1;

/// One document's softmax, and the buffers to improve on it.
#[derive(Default)]
pub struct Softmax {
    /// The model's probabilities, and then the best ones to hold.
    pub chances: Vec<f64>,
    /// For the classes that need an exact solution: the position, and `ln(stiffness·p) +
    /// stiffness·held`.
    major: Vec<(usize, f64)>,
    minor: Vec<f64>,
    log_sum: f64,
}

impl Softmax {
    /// Takes the softmax of `scores`. Returns the log of its sum, and the divergence of `held` from
    /// it.
    #[inline(always)]
    pub fn read(&mut self, scores: &[f64], held: &[f32]) -> (f64, f64) {
        let best =
            scores.iter().fold(f64::MIN, |best, &score| if score > best { score } else { best });
        self.chances.clear();
        self.chances.extend(
            scores.iter().map(|score| f64::from(libm::expf((score - best).max(-60.0) as f32))),
        );
        let sum = sum_of(self.chances.iter().copied());
        self.log_sum = best + libm::log(sum);
        self.chances.iter_mut().for_each(|chance| *chance *= sum.recip());
        let terms =
            self.chances.iter().zip(held).zip(scores).map(|((&p, &q), score)| match f64::from(q) {
                q if q > 1e-6 && q > 2.0 * p => q * (libm::log(q) - score + self.log_sum) - q + p,
                // In this range the approximation is within a sixth of that formula, and needs no
                // logarithm.
                q => (q - p) * (q - p) / (q + p),
            });
        (self.log_sum, terms.sum())
    }

    /// Turns the probabilities `p` into the `q` that sums to 1 and is proportional to
    /// `p·exp(stiffness·(held - q))`.
    #[inline(always)]
    pub fn solve(&mut self, scores: &[f64], held: &[f32], stiffness: f64) {
        let (offset, chances) = (libm::log(stiffness) - self.log_sum, &mut self.chances[..]);
        self.major.clear();
        self.minor.clear();
        self.minor.extend(chances.iter().map(|p| stiffness * p));
        for (class, (pull, &q)) in self.minor.iter_mut().zip(held).enumerate() {
            if *pull > MINOR || stiffness * f64::from(q) > MINOR {
                self.major.push((class, scores[class] + offset + stiffness * f64::from(q)));
                *pull = 0.0;
            }
        }
        // Newton's method for the log of the constant of proportion, within a bracket.
        let (mut level, mut bracket) = (0.0_f64, [f64::NEG_INFINITY, f64::INFINITY]);
        for _ in 0..200 {
            let scale = libm::exp(level.min(200.0));
            for ((chance, pull), &q) in chances.iter_mut().zip(&self.minor).zip(held) {
                *chance = pull * scale * (1.0 + stiffness * f64::from(q)) / (1.0 + pull * scale);
            }
            let mut slope = sum_of(chances.iter().map(|w| w / (1.0 + w)));
            for &(class, pull) in &self.major {
                chances[class] = omega(pull + level);
                slope += chances[class] / (1.0 + chances[class]);
            }
            let sum = sum_of(chances.iter().copied());
            if (sum - stiffness).abs() <= 1e-3 * stiffness.min(1.0) {
                break;
            }
            bracket[usize::from(sum > stiffness)] = level;
            let next = level - libm::log(sum / stiffness) * sum / slope;
            level = if next > bracket[0] && next < bracket[1] {
                next
            } else {
                bracket[0].midpoint(bracket[1])
            };
        }
        let scale = sum_of(chances.iter().copied()).recip();
        chances.iter_mut().for_each(|chance| *chance *= scale);
    }
}

/// Sums in four chains, so that the additions need not wait on one another.
#[inline(always)]
fn sum_of(mut values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let mut sums = [0.0; 4];
    for _ in 0..values.len().div_ceil(4) {
        sums = sums.map(|sum| sum + values.next().unwrap_or(0.0));
    }
    sums.iter().sum()
}

/// Wright's omega: the `w` with `w + ln w = t`.
fn omega(t: f64) -> f64 {
    let mut w = if t < 1.0 { (1.0 + libm::exp(-t.max(-200.0))).recip() } else { t - libm::log(t) };
    if t < -10.0 {
        return w;
    }
    loop {
        let before = w;
        w = before * (1.0 + t - libm::log(before)) / (1.0 + before);
        if (w - before).abs() <= 1e-3 * before.min(1e3) || w.is_nan() {
            return w;
        }
    }
}

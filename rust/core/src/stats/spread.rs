//! The default interval of one estimate, from its variance, its skew, and one unseen unit.
//!
//! A metric with a known range gets the mid-p Clopper–Pearson interval (Lancaster 1961) at its
//! effective number of trials (Korn and Graubard 1998). Scaled to 0–1, an estimate c of variance v
//! is as certain as a share of n = c(1 − c)/v trials, with H = cn hits and M = n − H misses. The
//! bounds are quantiles of
//!
//! ```text
//! ½ Beta(H, M + 1) + ½ Beta(H + 1, M)
//! ```
//!
//! which is the Bayesian bootstrap with one more trial: a miss in half the draws, and a hit in the
//! rest. If a unit that was not seen could move the metric further than one trial does, because it
//! is heavy or falls in a small class, it takes that trial's place (Fay and Feuer 1997). With no
//! miss at all, mid-p would dip under its level, so the limit is Clopper and Pearson's own.
//!
//! Any other metric gets Student's interval, lengthened on its skewed side (Hall 1992).

use super::distributions::{beta_cdf, normal_quantile, solve, student_quantile};
use super::{Statistic, Units, moments};
use crate::prelude::*;

/// The lower and the upper confidence limit, as a function of the chance left beyond each.
pub type Limits<'a> = Box<dyn Fn(f64) -> [f64; 2] + 'a>;

/// More trials than this only lose digits.
const MOST_TRIALS: f64 = 1e14;

/// How an estimate varies from one test set to the next.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// The estimate, less any bias.
    pub centre: f64,
    pub variance: f64,
    /// The third moment over the variance: about how far one clump of rows moves the estimate.
    pub skew: f64,
    /// The degrees of freedom of the variance.
    pub degrees: f64,
    /// How far one more unit could move the estimate down, and up.
    pub unseen: [f64; 2],
}

impl Spread {
    /// By the jackknife.
    pub fn of<S: Statistic + ?Sized>(
        runtime: &Runtime,
        units: &Units,
        statistic: &S,
    ) -> Result<Self> {
        let (moments, estimate) = (moments(runtime, units, statistic)?, statistic.estimate(units)?);
        let ([least, most], count) = (statistic.facts().scale.range, units.count() as f64);
        let corrected = estimate - moments.bias;
        Ok(Self {
            centre: if least < corrected && corrected < most { corrected } else { estimate },
            // The added trial allows for few rows, so these need no divisor of n − 1 and no t.
            variance: moments.variance * if units.grouped { 1.0 } else { 1.0 - 1.0 / count },
            skew: moments.skew(),
            degrees: if units.grouped {
                moments.degrees(units).min(statistic.degrees(units))
            } else {
                f64::INFINITY
            },
            unseen: statistic.unseen(runtime, units, moments.variance < 1e-24)?,
        })
    }

    /// [`Self::limits`], as a function of the tail alone.
    pub fn within(self, range: [f64; 2]) -> Limits<'static> {
        Box::new(move |tail| self.limits(range, tail))
    }

    /// The limits of a metric that lies within `range`, which may be infinite.
    pub fn limits(self, [least, most]: [f64; 2], tail: f64) -> [f64; 2] {
        let span = most - least;
        if !span.is_finite() {
            return self.student(tail);
        }
        let z = -normal_quantile(tail);
        let inflation = if z > 0.0 { -student_quantile(tail, self.degrees) / z } else { 1.0 };
        let share = ((self.centre - least) / span).clamp(0.0, 1.0);
        let variance = self.variance * (inflation / span).powi(2);
        let down = self.unseen[0].max(-self.skew) / span;
        let up = self.unseen[1].max(self.skew) / span;
        // At an end of the range there is no variance, and the unseen unit is the one trial.
        let trials = match share {
            0.0 => 1.0 / up.max(variance.sqrt()) - 1.0,
            1.0 => 1.0 / down.max(variance.sqrt()) - 1.0,
            _ => share * (1.0 - share) / variance,
        };
        if !(trials > 1e-6 && (variance > 0.0 || down.max(up) > 0.0)) {
            return [least, most];
        }
        let trials = trials.min(MOST_TRIALS);
        let counts = [share * trials, (1.0 - share) * trials];
        // A unit that is worth k trials lowers the share by k/(n + k) of itself.
        let worth =
            |shift: f64, room: f64| (trials * shift / (room - shift).max(1e-9 * room)).max(1.0);
        let (miss, hit) = (worth(down, share), worth(up, 1.0 - share));
        [
            least + span * lower_limit(counts, [hit, miss], tail),
            most - span * lower_limit([counts[1], counts[0]], [miss, hit], tail),
        ]
    }

    /// Student's limits. The skewed side gains the first term of the Edgeworth expansion, and each
    /// side leaves room for as many unseen units as would be no surprise: three at 95%.
    pub fn student(self, tail: f64) -> [f64; 2] {
        let (z, margin) =
            (normal_quantile(tail), -student_quantile(tail, self.degrees) * self.variance.sqrt());
        let (skew, units) = (self.skew * (2.0 * z * z + 1.0) / 6.0, -(2.0 * tail).ln());
        [
            self.centre - (margin + (-skew).max(0.0)).max(units * self.unseen[0]),
            self.centre + (margin + skew.max(0.0)).max(units * self.unseen[1]),
        ]
    }
}

/// The lower mid-p limit of a share, where an unseen hit and miss are worth so many trials.
fn lower_limit([hits, misses]: [f64; 2], [hit, miss]: [f64; 2], tail: f64) -> f64 {
    if hits <= 0.0 {
        return 0.0;
    }
    // A count and one heavy unit together are taken as a gamma of the same mean and variance.
    let gamma = |count: f64, heavy: f64| {
        let scale = (count + heavy * heavy) / (count + heavy);
        ((count + heavy) / scale, scale)
    };
    let ((more_hits, hit_scale), (more_misses, miss_scale)) =
        (gamma(hits, hit), gamma(misses, miss));
    let of_odds = |odds: f64, a: f64, b: f64| match odds {
        // Numbers near 0 have more digits than those near 1.
        1e6.. => 1.0 - beta_cdf(1.0 / (1.0 + odds), b, a),
        _ => beta_cdf(odds / (1.0 + odds), a, b),
    };
    let (z, error) = (normal_quantile(tail), (1.0 / (hits + 0.5) + 1.0 / more_misses).sqrt());
    let excess = |log_odds: f64| {
        let odds = log_odds.exp();
        let with_miss = of_odds(odds * miss_scale, hits, more_misses);
        let mut with_hit =
            if misses > 0.0 { of_odds(odds / hit_scale, more_hits, misses) } else { with_miss };
        // That gamma's lower tail is too long: a heavy hit cannot help less than a light one.
        if hit_scale > 2.0 && misses > 0.0 {
            with_hit = with_hit.min(of_odds(odds, hits + 1.0, misses));
        }
        normal_quantile(with_miss.midpoint(with_hit)) - z
    };
    let guess = (hits / (misses + miss)).ln() + z * error;
    1.0 / (1.0 + (-solve(excess, guess, error / 2.0, [-600.0, 60.0])).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(hits: f64, trials: f64) -> Spread {
        let centre = hits / trials;
        let unseen = [centre, 1.0 - centre].map(|room| room / (trials + 1.0));
        let variance = centre * (1.0 - centre) / trials;
        Spread { centre, variance, skew: 0.0, degrees: f64::INFINITY, unseen }
    }

    #[test]
    fn a_plain_share_leaves_the_mid_p_tail_on_each_side() {
        let chance = |hits: u32, p: f64| {
            let ways = (0..hits).map(|i| f64::from(20 - i) / f64::from(i + 1)).product::<f64>();
            ways * p.powi(hits as i32) * (1.0 - p).powi(20 - hits as i32)
        };
        for hits in 0..=20 {
            let [low, high] = share(hits.into(), 20.0).limits([0.0, 1.0], 0.025);
            let own = if hits % 20 == 0 { 1.0 } else { 0.5 };
            let above =
                (hits + 1..=20).map(|x| chance(x, low)).sum::<f64>() + own * chance(hits, low);
            let below = (0..hits).map(|x| chance(x, high)).sum::<f64>() + own * chance(hits, high);
            assert!(if hits == 0 { low == 0.0 } else { (above - 0.025).abs() < 1e-8 });
            assert!(if hits == 20 { high == 1.0 } else { (below - 0.025).abs() < 1e-8 });
        }
    }

    #[test]
    fn a_heavy_unseen_miss_lowers_the_lower_limit_alone() {
        let light = share(900.0, 1000.0);
        let heavy = Spread { unseen: [0.1, light.unseen[1]], ..light };
        let [[low, high], [lower, same]] = [light, heavy].map(|own| own.limits([0.0, 1.0], 0.025));
        assert!(lower < low - 0.15 && (same - high).abs() < 0.005);
    }
}

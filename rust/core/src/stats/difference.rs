//! What a test is asked, and how its limits become an interval and a p-value.
//!
//! A test gives its limits as a function of the tail's probability. The interval is those at the
//! chosen level, and the p-value is the level at which one of them reaches the null, so the two agree.

use super::distributions::{normal_cdf, solve};
use super::interval::quantiles;
use super::{Plan, ResamplingProblem, Scale, Statistic};
use crate::prelude::*;

/// Scores that differ by less than this share of their size differ only by rounding.
const TIE: f64 = 1e-13;

crate::choices! {
    pub enum TestMethod {
        Auto: "auto",
        Bootstrap: "bootstrap",
        Permutation: "permutation",
        McNemar: "mcnemar",
        Delong: "delong",
    }
}

crate::choices! {
    pub enum Alternative {
        TwoSided: "two-sided",
        Greater: "greater",
        Less: "less",
    }
}

#[derive(Clone, Copy)]
pub struct Test {
    pub method: TestMethod,
    pub alternative: Alternative,
    /// With one, the test is whether the first system is worse than the second by less than this.
    pub margin: Option<f64>,
    pub confidence: f64,
    pub plan: Plan,
}

#[derive(Clone, Copy)]
pub struct Difference {
    pub estimate: f64,
    /// One end is infinite if the test is one-sided.
    pub bounds: [f64; 2],
    pub p_value: f64,
    /// The share of the distribution behind the p-value in which the first system is the better.
    pub win_rate: f64,
    /// What ran, in words that a paper can use.
    pub method: &'static str,
}

/// One metric's difference, and the hypothesis that it is tested against.
#[derive(Clone, Copy)]
pub(super) struct Hypothesis {
    pub estimate: f64,
    /// Differences that are no further apart than this are equal.
    pub tie: f64,
    /// The difference under the null hypothesis.
    null: f64,
    alternative: Alternative,
    /// The chance that an interval may leave on each bounded side.
    tail: f64,
    scale: Scale,
}

impl Test {
    pub(super) fn check(self, problem: &ResamplingProblem) -> Result<()> {
        let ResamplingProblem { units, statistics } = problem;
        match self.method {
            TestMethod::Auto | TestMethod::Bootstrap => Ok(()),
            TestMethod::Delong => problem.check_delong(),
            _ if self.margin.is_some() => {
                refuse!("this method only tests for no difference, so it takes no {MARGIN}"; "use {BY_AUTO}")
            }
            _ if units.weighted => {
                refuse!("this method cannot test rows that have {SAMPLE_WEIGHT}"; "use {BY_AUTO} or {BY_BOOTSTRAP}")
            }
            TestMethod::McNemar if units.grouped => refuse!(
                "McNemar's test takes rows as independent, but these have {GROUPS}";
                "use {BY_AUTO} or {BY_PERMUTATION}"
            ),
            TestMethod::McNemar
                if !statistics.iter().all(|statistic| statistic.facts().is_accuracy) =>
            {
                refuse!(
                    "McNemar's test is for accuracy only, or a mean of zeros and ones";
                    "for other metrics use {BY_AUTO} or {BY_PERMUTATION}"
                )
            }
            _ => units.check_kept(),
        }
    }

    /// The hypothesis about two `scores` of a statistic.
    pub(super) fn about(self, statistic: &dyn Statistic, scores: [f64; 2]) -> Result<Hypothesis> {
        let mut scale = statistic.facts().scale;
        // Only the user knows which way a function of their own points.
        scale.lower_is_better |= statistic.facts().is_opaque
            && self.margin.is_some()
            && self.alternative == Alternative::Less;
        self.on_scale(scale, scores)
    }

    pub(super) fn on_scale(self, scale: Scale, [a, b]: [f64; 2]) -> Result<Hypothesis> {
        let (null, alternative) = match self.margin {
            None => (0.0, self.alternative),
            Some(margin) if scale.lower_is_better => (margin, Alternative::Less),
            Some(margin) => (-margin, Alternative::Greater),
        };
        if ![Alternative::TwoSided, alternative].contains(&self.alternative) {
            refuse!(
                "{MARGIN} asks whether the first system is no worse, but {ALTERNATIVE} asks \
                 whether it is worse";
                "leave out {ALTERNATIVE}"
            );
        }
        // A kappa near 0 is what is left of sums near 1, and is only as exact as they are.
        let tie = TIE * (a.abs() + b.abs() + f64::from(scale.range == [-1.0, 1.0]));
        let estimate = if (a - b).abs() <= tie { 0.0 } else { a - b };
        let sides = if alternative == Alternative::TwoSided { 2.0 } else { 1.0 };
        let tail = (1.0 - self.confidence) / sides;
        Ok(Hypothesis { estimate, tie, null, alternative, tail, scale })
    }
}

/// The p-values for "greater" and for "less", from the one on the side of `evidence`.
pub(super) fn one_sided(evidence: f64, toward: f64) -> [f64; 2] {
    if evidence >= 0.0 { [toward, 1.0 - toward] } else { [1.0 - toward, toward] }
}

impl Hypothesis {
    /// The result whose p-value inverts `limits`, so that it agrees with the interval.
    ///
    /// `at_zero` has the p-values of no difference, if a test of that gave its own.
    pub fn by_limits(
        self,
        method: &'static str,
        limits: &dyn Fn(f64) -> [f64; 2],
        at_zero: Option<[f64; 2]>,
    ) -> Difference {
        if !self.estimate.is_finite() {
            return self.concluded(method, [f64::NAN; 2], [[f64::NAN; 2]; 2]);
        }
        let against = |null: f64| {
            let side = usize::from(self.estimate < null);
            let beyond = |z: f64| (null - limits(normal_cdf(-z))[side]) * [1.0, -1.0][side];
            let z = if self.estimate == null { 0.0 } else { solve(beyond, 2.0, 1.0, [0.0, 37.0]) };
            one_sided(self.estimate - null, normal_cdf(-z))
        };
        let at_zero = at_zero.unwrap_or_else(|| against(0.0));
        let at_null = if self.null == 0.0 { at_zero } else { against(self.null) };
        let ([low, high], span) =
            (limits(self.tail.min(0.5)), self.scale.range[1] - self.scale.range[0]);
        let bounds = [low.max(-span).min(self.estimate), high.min(span).max(self.estimate)];
        self.concluded(method, bounds, [at_zero, at_null])
    }

    /// The percentile interval of the replicates of the difference, and the shares of them on each
    /// side. Ties count against the finding, and so does the test set itself.
    pub fn by_bootstrap(self, mut replicates: Vec<f64>) -> Difference {
        replicates.retain(|lead| lead.is_finite() && self.estimate.is_finite());
        // Replicates that never vary cannot show that a difference lies within a margin.
        if self.null != 0.0 && replicates.windows(2).all(|two| two[0] == two[1]) {
            replicates.clear();
        }
        let count = replicates.len() as f64;
        let sides = |null: f64| {
            [1.0, -1.0].map(|sign| {
                replicates.iter().filter(|&&lead| sign * (lead - null) <= self.tie).count() as f64
            })
        };
        let p_values = sides(self.null)
            .map(|n| if count > 0.0 { (n + 1.0) / (count + 1.0) } else { f64::NAN });
        let shares = sides(0.0).map(|n| n / count);
        let bounds = quantiles(&mut replicates, [self.tail, 1.0 - self.tail]);
        self.concluded("bootstrap", bounds, [shares, p_values])
    }

    /// The p-values for "greater" and for "less" among permuted differences (Phipson and Smyth
    /// 2010), then the two-sided one. Ties and undefined replicates count against the finding.
    pub fn ranks_among(self, permuted: &[f64]) -> [f64; 3] {
        let extremities: [fn(f64) -> f64; 3] = [|lead| lead, |lead| -lead, f64::abs];
        extremities.map(|extremity| {
            let observed = extremity(self.estimate) - self.tie;
            let hits =
                permuted.iter().filter(|&&lead| lead.is_nan() || extremity(lead) >= observed);
            (hits.count() + 1) as f64 / (permuted.len() + 1) as f64
        })
    }

    /// `found`, with the p-value of a permutation test in place of its own.
    pub fn by_permutation(self, found: Difference, permuted: &[f64]) -> Difference {
        let [greater, less, both] = self.ranks_among(permuted);
        let mut found = self.by_p_values("permutation", found, [greater, less]);
        if self.alternative == Alternative::TwoSided && self.estimate.is_finite() {
            found.p_value = both;
        }
        found
    }

    /// `found`, with these p-values for "greater" and for "less" in place of its own.
    pub fn by_p_values(
        self,
        method: &'static str,
        found: Difference,
        p_values: [f64; 2],
    ) -> Difference {
        let p_values = if self.estimate.is_finite() { p_values } else { [f64::NAN; 2] };
        self.concluded(method, found.bounds, [p_values; 2])
    }

    fn concluded(
        self,
        method: &'static str,
        [low, high]: [f64; 2],
        [at_zero, [greater, less]]: [[f64; 2]; 2],
    ) -> Difference {
        let (bounds, p_value) = match self.alternative {
            _ if greater.is_nan() => ([f64::NAN; 2], f64::NAN),
            Alternative::TwoSided => ([low, high], (2.0 * greater.min(less)).min(1.0)),
            Alternative::Greater => ([low, f64::INFINITY], greater),
            Alternative::Less => ([f64::NEG_INFINITY, high], less),
        };
        // A tie is in both p-values, and so counts as half a win.
        let higher = (1.0 - at_zero[0] + at_zero[1]) / 2.0;
        let win_rate = if self.scale.lower_is_better { 1.0 - higher } else { higher };
        Difference { estimate: self.estimate, bounds, p_value, win_rate, method }
    }
}

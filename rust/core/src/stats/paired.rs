//! Tests whether one system's score is really above another's on the same units.
//!
//! The default takes each unit's term of the difference from the jackknife (`contrast`), and flips their
//! signs (`sign_flip`). The others are McNemar's (1947), DeLong's (1988), and tests by replicates.

use super::contrast::{Contrast, Influence, Pair};
use super::difference::{Hypothesis, one_sided};
use super::distributions::{normal_quantile, sign_test};
use super::permutation::swapped;
use super::replicates::{Stream, differences, mean_and_variance, resample};
use super::statistic::Draws;
use super::{Difference, Moments, ResamplingProblem, Statistic, Test, TestMethod, Units};
use crate::prelude::*;

/// Rows are heavy if they weigh so many times as much as others, which is more than luck explains.
const HEAVY: f64 = 2.0;

/// Only a default test comes with its [`Contrast`].
pub type Tested = (Difference, Option<Contrast>);

/// Tests each metric for each of `pairs` of the problem's systems. The result is pair by pair.
///
/// Each system's jackknife is made once, however many pairs it is in. A test that draws replicates
/// takes a resampling problem of just two systems.
pub fn paired(
    runtime: &Runtime,
    problem: &ResamplingProblem,
    pairs: &[[usize; 2]],
    test: Test,
) -> Result<Vec<Vec<Tested>>> {
    let (units, systems) = (&problem.units, problem.systems());
    test.check(problem)?;
    let draws = |method: TestMethod, draws: Draws| {
        let is_default = problem.statistics.iter().any(|own| own.facts().draws == draws);
        test.method == method || is_default && test.method != TestMethod::Bootstrap
    };
    let none = || Ok(vec![Vec::new(); problem.statistics.len()]);
    let resampled = match draws(TestMethod::Bootstrap, Draws::Bootstrap) {
        true => resample(runtime, problem, test.plan, Stream::Bootstrap),
        false => none(),
    }?;
    let permuted = match draws(TestMethod::Permutation, Draws::Permutation) {
        true => swapped(runtime, problem, test.plan),
        false => none(),
    }?;
    let entries = (0..units.kinds.len()).chain(units.scattered().map(|(index, _)| index));
    let multiplicity = Vec::from_iter(entries.map(|index| units.kinds[index].multiplicity as f64));
    let mut found: Vec<Vec<_>> = pairs.iter().map(|_| Vec::new()).collect();
    for (first, statistics) in (0..).step_by(systems).zip(problem.statistics.chunks(systems)) {
        let each = statistics.iter().map(|own| System::new(runtime, units, &**own, test.method));
        let each = each.collect::<Result<Vec<_>>>()?;
        let of_pair = |[a, b]: [usize; 2]| {
            let leads = |all: &[Vec<f64>]| differences(&all[first + a], &all[first + b]);
            let hypothesis = test.about(each[a].statistic, [each[a].estimate, each[b].estimate])?;
            let systems = [&each[a], &each[b]];
            let sides = Sides { runtime, units, multiplicity: &multiplicity, systems, hypothesis };
            sides.test(test.method, leads(&resampled), &leads(&permuted))
        };
        // Threads repay their start only for many pairs.
        let are_many = pairs.len() * (multiplicity.len() + 1000) > 1 << 18;
        let results =
            runtime.shared_if(are_many && !problem.is_opaque()).map(pairs.to_vec(), of_pair)?;
        found.iter_mut().zip(results).for_each(|(found, result)| found.push(result));
    }
    Ok(found)
}

/// What all of one system's pairs need to know of it.
struct System<'a> {
    statistic: &'a dyn Statistic,
    estimate: f64,
    /// `None` if the units are not known one by one, or the test has no use for them.
    influence: Option<Influence>,
    /// How much it matters whether one more row is right or wrong, if rows are only that.
    swing: f64,
}

impl<'a> System<'a> {
    fn new(
        runtime: &Runtime,
        units: &Units,
        statistic: &'a dyn Statistic,
        method: TestMethod,
    ) -> Result<Self> {
        let mut system =
            Self { statistic, estimate: statistic.estimate(units)?, influence: None, swing: 0.0 };
        if !matches!(method, TestMethod::Bootstrap | TestMethod::Delong) {
            if units.summary.is_none() {
                system.influence = Some(Influence::of(runtime, units, statistic)?);
            }
            if statistic.facts().is_discrete {
                system.swing = statistic.unseen(runtime, units, false)?.iter().sum();
            }
        }
        Ok(system)
    }
}

/// One metric of two systems.
struct Sides<'a> {
    runtime: &'a Runtime<'a>,
    units: &'a Units,
    multiplicity: &'a [f64],
    systems: [&'a System<'a>; 2],
    hypothesis: Hypothesis,
}

impl Sides<'_> {
    fn test(&self, method: TestMethod, resampled: Vec<f64>, permuted: &[f64]) -> Result<Tested> {
        let (hypothesis, draws) = (self.hypothesis, self.systems[0].statistic.facts().draws);
        match method {
            TestMethod::Bootstrap => return Ok((hypothesis.by_bootstrap(resampled), None)),
            TestMethod::Delong => return Ok((self.delong()?, None)),
            _ => {}
        }
        let mut contrast = self.contrast()?;
        let name = match draws {
            Draws::Nothing if contrast.p_values.is_some() => "jackknife sign-flip",
            Draws::Nothing => "jackknife t",
            Draws::Bootstrap => {
                contrast = self.with_replicates(contrast, &resampled);
                "bootstrap Wald"
            }
            Draws::Permutation => {
                let toward = hypothesis.ranks_among(permuted)[2] / 2.0;
                contrast.p_values = Some(one_sided(hypothesis.estimate, toward));
                "permutation"
            }
        };
        let found = hypothesis.by_limits(name, &|tail| contrast.limits(tail), contrast.p_values);
        let found = match method {
            TestMethod::Permutation => hypothesis.by_permutation(found, permuted),
            TestMethod::McNemar => hypothesis.by_p_values("mcnemar", found, self.mcnemar()),
            // The replicates of a quantile are far from normal, so they speak for themselves, unless
            // Student's t says that so few rows or groups make them too narrow.
            _ if draws == Draws::Bootstrap && !self.systems[0].statistic.facts().is_opaque => {
                let percentile = hypothesis.by_bootstrap(resampled);
                let has_spread = percentile.bounds[0] < percentile.bounds[1];
                let is_safer = has_spread && percentile.p_value > found.p_value;
                let safer = if is_safer { percentile } else { found };
                Difference { method: percentile.method, ..safer }
            }
            _ => found,
        };
        Ok((found, Some(contrast)))
    }

    fn pair(&self) -> Option<Pair<'_>> {
        let [a, b] = self.systems.map(|system| system.influence.as_ref());
        let (difference, grouped) = (self.hypothesis.estimate, self.units.grouped);
        // An undefined difference is never tested, but must not upset the sums.
        let difference = if difference.is_finite() { difference } else { 0.0 };
        Some(Pair { difference, systems: [a?, b?], multiplicity: self.multiplicity, grouped })
    }

    fn contrast(&self) -> Result<Contrast> {
        let (units, [a, b]) = (self.units, self.systems);
        let (swing, pair) = (a.swing.max(b.swing), self.pair());
        let mut contrast = match (&pair, units.summary) {
            (Some(pair), _) => pair.contrast(swing, self.runtime.simd),
            (None, summary) => {
                let moments = summary.map_or(Moments::of_powers(1.0, [0.0; 3]), |all| all[2]);
                let Moments { bias, variance, .. } = moments;
                let (difference, degrees) = (self.hypothesis.estimate, a.statistic.degrees(units));
                let largest = difference.abs() / units.count() as f64;
                let (skew, unseen, p_values) = (moments.skew(), swing, None);
                Contrast { difference, bias, variance, skew, degrees, unseen, largest, p_values }
            }
        };
        let varies = contrast.variance.sqrt() > self.hypothesis.tie;
        // An unseen row may differ by as much as any that was seen.
        if !(units.grouped && varies) {
            contrast.unseen = contrast.unseen.max(contrast.largest);
        }
        if !varies && contrast.difference == 0.0 {
            // Nothing shows how the systems could differ, so it may be by all that a unit can.
            for system in self.systems {
                let own = system.statistic.unseen(self.runtime, units, true)?;
                contrast.unseen = contrast.unseen.max(own.iter().sum());
            }
        } else if let Some(pair) = pair.filter(|_| units.weighted && !units.grouped) {
            self.allow_for_heavy_rows(&pair, &mut contrast);
        }
        if units.count() < 2 {
            (contrast.variance, contrast.unseen) = (0.0, 0.0);
        }
        Ok(contrast)
    }

    /// If the systems were seen to differ only on light rows, a few heavy ones could undo it all.
    fn allow_for_heavy_rows(&self, pair: &Pair, contrast: &mut Contrast) {
        let (mut squares, mut weighted) = (0.0, 0.0);
        for ((term, multiplicity), kind) in pair.terms().zip(&self.units.kinds) {
            squares += multiplicity * term * term;
            weighted += multiplicity * term * term * kind.mass * (1.0 + kind.weight_variance);
        }
        let ratio = self.units.typical_mass() * squares / weighted;
        if let Some([greater, less]) = contrast.p_values.filter(|_| ratio > HEAVY) {
            contrast.unseen = contrast.unseen.max(contrast.largest * ratio);
            // The mid-p chance of drawing none of so many heavy rows as would make the systems equal.
            let rows = contrast.difference.abs() / (contrast.unseen * (1.0 - HEAVY / ratio));
            let toward = greater.min(less).max((-rows).exp() / 2.0);
            contrast.p_values = Some(one_sided(contrast.difference, toward));
        }
    }

    /// A metric that jumps, such as a quantile, shows its variance only in replicates.
    fn with_replicates(&self, jackknife: Contrast, replicates: &[f64]) -> Contrast {
        let (variance, p_values) = (mean_and_variance(replicates)[1], None);
        match self.systems[0].statistic.facts().is_opaque {
            true => Contrast { variance: variance.max(jackknife.variance), p_values, ..jackknife },
            false => {
                let unseen = self.systems[0].swing.max(self.systems[1].swing);
                Contrast { variance, bias: 0.0, skew: 0.0, unseen, p_values, ..jackknife }
            }
        }
    }

    /// The exact binomial test of the rows that only one system got right.
    fn mcnemar(&self) -> [f64; 2] {
        let (mut signs, half) = ([0.0; 2], 0.5 / self.units.count() as f64);
        let pair = self.pair();
        let terms = pair.iter().flat_map(Pair::terms);
        for (term, multiplicity) in terms.filter(|own| own.0.abs() > half) {
            signs[usize::from(term < 0.0)] += multiplicity;
        }
        signs.map(|wins| sign_test(wins, signs[0] + signs[1]))
    }

    /// The normal test of DeLong, DeLong and Clarke-Pearson (1988), with nothing added.
    fn delong(&self) -> Result<Difference> {
        let variance = match self.units.summary {
            Some(summary) => summary[2].variance,
            None => {
                let [a, b] =
                    self.systems.map(|own| own.statistic.deviations(self.runtime, self.units));
                Moments::of(self.units, &differences(&a?, &b?)).variance
            }
        };
        let limits = |tail: f64| {
            let is_known = variance.sqrt() > self.hypothesis.tie;
            let margin =
                if is_known { -normal_quantile(tail) * variance.sqrt() } else { f64::INFINITY };
            [self.hypothesis.estimate - margin, self.hypothesis.estimate + margin]
        };
        Ok(self.hypothesis.by_limits("delong", &limits, None))
    }
}

//! Whether one system's score is really above another's.

use super::distributions::{
    exact_interval, normal_cdf, normal_quantile, sign_test, student_quantile, student_tail,
};
use super::jackknife::of_differences;
use super::permutation::{reshuffled, swapped};
use super::replicates::{Plan, Stream, resample, variance};
use super::{Question, Scale, moments};
use crate::base::parallel::Runtime;
use crate::{Result, refuse};

/// Scores that differ by less than this share of their size differ only by rounding.
const TIE: f64 = 1e-13;
/// With so many degrees of freedom, Student's distribution is the normal one.
const NORMAL: f64 = 1e15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestMethod {
    Bootstrap,
    Permutation,
    McNemar,
    Delong,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alternative {
    TwoSided,
    Greater,
    Less,
}

#[derive(Clone, Copy)]
pub struct Test {
    pub method: TestMethod,
    pub alternative: Alternative,
    pub confidence: f64,
    pub plan: Plan,
    /// Whether to draw replicates even if only the win rate needs them.
    pub wants_win_rate: bool,
}

#[derive(Clone, Copy)]
pub struct Difference {
    pub estimate: f64,
    /// One end is infinite if the alternative is one-sided.
    pub bounds: [f64; 2],
    pub p_value: f64,
    /// NaN if no replicates were drawn.
    pub win_rate: f64,
    /// The variance that the interval rests on, and its degrees of freedom.
    pub variance: f64,
    pub degrees: f64,
}

/// What the jackknife and any replicates say about a difference.
struct Evidence<'a> {
    scores: [f64; 2],
    replicates: [&'a [f64]; 2],
    bias: f64,
    jackknife_variance: f64,
    degrees: f64,
    /// Student's quantile for those degrees, at the test's confidence.
    quantile: f64,
    /// Counts the units that favour each system, for when the difference has no variance.
    signs: &'a dyn Fn() -> [f64; 2],
    /// See [`super::Statistic::leverage`].
    leverage: f64,
    scale: Scale,
    is_opaque: bool,
}

impl Test {
    /// The chance that an interval may leave on each bounded side.
    fn tail(self) -> f64 {
        (1.0 - self.confidence) / if self.alternative == Alternative::TwoSided { 2.0 } else { 1.0 }
    }

    fn replicates(
        self,
        runtime: &Runtime,
        question: &Question,
        stream: Stream,
    ) -> Result<Vec<Vec<f64>>> {
        match question.is_opaque() || self.wants_win_rate && question.units.summary.is_none() {
            true => resample(runtime, question, self.plan, stream),
            false => Ok(vec![Vec::new(); question.statistics.len()]),
        }
    }
}

/// Tests each metric for each of `pairs` of the question's systems. The result is pair by pair.
///
/// Each system's jackknife is made once, however many pairs it is in. A permutation test takes a
/// question of just two systems.
pub fn paired(
    runtime: &Runtime,
    question: &Question,
    pairs: &[[usize; 2]],
    test: Test,
) -> Result<Vec<Vec<Difference>>> {
    let (units, systems) = (&question.units, question.systems());
    check_method(question, test.method)?;
    let replicates = test.replicates(runtime, question, Stream::Bootstrap)?;
    let permuted = match test.method {
        TestMethod::Permutation => swapped(runtime, question, test.plan)?,
        _ => Vec::new(),
    };
    let degrees = units.degrees();
    let quantile = student_quantile(1.0 - test.tail(), degrees);
    let mut found: Vec<Vec<_>> = pairs.iter().map(|_| Vec::new()).collect();
    for (first, statistics) in (0..).step_by(systems).zip(question.statistics.chunks(systems)) {
        let each = statistics
            .iter()
            .map(|own| Ok((own.estimate(units)?, own.deviations(runtime, units)?)));
        let (scores, deviations): (Vec<_>, Vec<_>) = each.collect::<Result<_>>()?;
        let moments = of_differences(runtime, units, deviations, pairs)?;
        // Student's quantile is slow to find, and most pairs share their degrees of freedom.
        let mut cautious = (degrees, quantile);
        for ((&[a, b], [bias, variance]), found) in pairs.iter().zip(moments).zip(&mut found) {
            let signs = || {
                let mut signs = [0.0; 2];
                for (index, kind) in units.kinds.iter().enumerate() {
                    let lead =
                        statistics[a].merit(units, index) - statistics[b].merit(units, index);
                    signs[usize::from(lead < 0.0)] +=
                        if lead == 0.0 { 0.0 } else { kind.copies as f64 };
                }
                signs
            };
            let is_delong = test.method == TestMethod::Delong;
            let [most, added] = if is_delong { [NORMAL, 0.0] } else { statistics[a].caution() };
            let (degrees, quantile) = match is_delong || most < degrees {
                true if cautious.0 == most => cautious,
                true => {
                    cautious = (most, student_quantile(1.0 - test.tail(), most));
                    cautious
                }
                false => (degrees, quantile),
            };
            let evidence = Evidence {
                scores: [scores[a], scores[b]],
                replicates: [&replicates[first + a], &replicates[first + b]],
                bias: if is_delong { 0.0 } else { bias },
                jackknife_variance: variance + added,
                degrees,
                quantile,
                signs: &signs,
                leverage: statistics[a].leverage(units),
                scale: statistics[a].scale(),
                is_opaque: statistics[a].is_opaque(),
            };
            let mut difference = evidence.weigh(test);
            difference.p_value = match test.method {
                TestMethod::Bootstrap | TestMethod::Delong => difference.p_value,
                TestMethod::Permutation => {
                    evidence.rank_among(&permuted[first..], test.alternative)
                }
                TestMethod::McNemar => {
                    let signs = signs();
                    test.alternative.p_value(signs.map(|n| sign_test(n, signs[0] + signs[1])))
                }
            };
            found.push(difference);
        }
    }
    Ok(found)
}

/// Tests each metric between two test sets. A permutation test needs them `pooled` too.
pub fn unpaired(
    runtime: &Runtime,
    sides: [&Question; 2],
    pooled: Option<&Question>,
    test: Test,
) -> Result<Vec<Difference>> {
    let directions =
        |side: usize| sides[side].statistics.iter().map(|own| own.scale().lower_is_better);
    if !directions(0).eq(directions(1)) {
        refuse!("only one of the two has {LOWER_IS_BETTER}"; "give it to both or to neither");
    }
    let side = |question: &Question, stream| {
        check_method(question, test.method)?;
        let replicates = test.replicates(runtime, question, stream)?;
        let each = question.statistics.iter().zip(replicates).map(|(statistic, replicates)| {
            Ok((
                statistic.estimate(&question.units)?,
                moments(runtime, &question.units, &**statistic)?,
                replicates,
            ))
        });
        each.collect::<Result<Vec<_>>>()
    };
    let (firsts, seconds) =
        (side(sides[0], Stream::Bootstrap)?, side(sides[1], Stream::SecondTestSet)?);
    let [first_units, second_units] = sides.map(|side| side.units.count());
    let [first_degrees, second_degrees] = sides.map(|side| side.units.degrees());
    let permuted =
        pooled.map(|pooled| reshuffled(runtime, pooled, first_units, test.plan)).transpose()?;
    let each = firsts.iter().zip(&seconds).enumerate().map(|(index, (a, b))| {
        let (of_a, of_b, statistic) = (a.1.variance, b.1.variance, &sides[0].statistics[index]);
        let welch =
            (of_a + of_b).powi(2) / (of_a * of_a / first_degrees + of_b * of_b / second_degrees);
        let degrees = welch.max(first_degrees.min(second_degrees));
        let [one, other] = sides.map(|side| side.statistics[index].scale().range);
        let scale =
            Scale { range: [one[0].min(other[0]), one[1].max(other[1])], ..statistic.scale() };
        let if_equal = match of_a + of_b > 0.0 && (scale.range[1] - scale.range[0]).is_finite() {
            true => {
                pooled_variance(scale.range, [(a.0, of_a, first_units), (b.0, of_b, second_units)])
            }
            false => 0.0,
        };
        let evidence = Evidence {
            scores: [a.0, b.0],
            replicates: [&a.2, &b.2],
            bias: a.1.bias - b.1.bias,
            jackknife_variance: (of_a + of_b).max(if_equal),
            degrees,
            quantile: student_quantile(1.0 - test.tail(), degrees),
            signs: &|| [first_units.min(second_units) as f64, 0.0],
            leverage: 0.0,
            scale,
            is_opaque: statistic.is_opaque(),
        };
        let mut difference = evidence.weigh(test);
        if let Some(permuted) = &permuted {
            difference.p_value = evidence.rank_among(&permuted[2 * index..], test.alternative);
        }
        difference
    });
    Ok(each.collect())
}

/// The variance of a difference between two test sets if their true scores were equal.
///
/// A small set that scores near the end of the range by luck shows too little variance of its own.
/// Each side gives its score, the variance of that, and its number of units.
fn pooled_variance([least, most]: [f64; 2], sides: [(f64, f64, u64); 2]) -> f64 {
    let room = |score: f64| (score - least) * (most - score);
    let [a, b] = sides.map(|(score, variance, units)| match room(score) / variance {
        trials if trials > 0.0 && trials.is_finite() => trials,
        _ => units as f64,
    });
    room((a * sides[0].0 + b * sides[1].0) / (a + b)) * (1.0 / a + 1.0 / b)
}

fn check_method(
    question @ Question { units, statistics }: &Question,
    method: TestMethod,
) -> Result<()> {
    match method {
        TestMethod::Bootstrap => Ok(()),
        TestMethod::Delong => question.check_delong(),
        _ if units.weighted => {
            refuse!("only {BY_BOOTSTRAP} can test rows that have {SAMPLE_WEIGHT}")
        }
        TestMethod::McNemar if units.grouped => refuse!(
            "McNemar's test takes rows as independent, but these have {GROUPS}";
            "use {BY_BOOTSTRAP} or {BY_PERMUTATION}"
        ),
        TestMethod::McNemar if !statistics.iter().all(|statistic| statistic.is_accuracy()) => {
            refuse!(
                "McNemar's test is for accuracy only, or a mean of zeros and ones";
                "for other metrics use {BY_BOOTSTRAP} or {BY_PERMUTATION}"
            )
        }
        _ => units.check_kept(),
    }
}

impl Alternative {
    /// Opens the end of an interval that a one-sided test says nothing about.
    pub(super) fn bounds(self, [low, high]: [f64; 2]) -> [f64; 2] {
        match self {
            Self::TwoSided => [low, high],
            Self::Greater => [low, f64::INFINITY],
            Self::Less => [f64::NEG_INFINITY, high],
        }
    }

    /// From the p-values for "greater" and for "less".
    pub(super) fn p_value(self, [greater, less]: [f64; 2]) -> f64 {
        match self {
            Self::Greater => greater,
            Self::Less => less,
            Self::TwoSided => (2.0 * greater.min(less)).min(1.0),
        }
    }
}

impl Evidence<'_> {
    fn tie(&self) -> f64 {
        TIE * (self.scores[0].abs() + self.scores[1].abs())
    }

    /// The interval, and the p-value that inverts it.
    fn weigh(&self, test: Test) -> Difference {
        let estimate = self.scores[0] - self.scores[1];
        let [first, second] = self.replicates;
        let replicates: Vec<_> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let better = if self.scale.lower_is_better { -1.0 } else { 1.0 };
        let wins = replicates.iter().filter(|&&lead| better * lead > self.tie()).count();
        let win_rate = wins as f64 / replicates.len() as f64;
        if !estimate.is_finite() {
            return Difference {
                estimate,
                bounds: [f64::NAN; 2],
                p_value: f64::NAN,
                win_rate,
                variance: f64::NAN,
                degrees: self.degrees,
            };
        }
        let tail = test.tail();
        // The jackknife can miss the jumps of a user's own metric.
        let resampled = if self.is_opaque { variance(&replicates) } else { 0.0 };
        let spread = self.jackknife_variance.max(resampled).sqrt();
        let ([mut low, mut high], mut one_sided) = if spread > self.tie() {
            let corrected = estimate - self.bias;
            let (low, high) = (estimate.min(corrected), estimate.max(corrected));
            let margin = spread * self.quantile;
            (
                [low - margin, high + margin],
                [low, -high].map(|d| student_tail(d / spread, self.degrees)),
            )
        } else {
            self.by_signs(estimate, tail)
        };
        let span = self.scale.range[1] - self.scale.range[0];
        if self.leverage > 0.0 {
            // The interval holds what z² more rows at either extreme would make of the difference.
            let pull = normal_quantile(1.0 - tail).powi(2) * self.leverage;
            let moved = |toward: f64| (estimate + toward * pull) / (1.0 + pull / span);
            (low, high) = (low.min(moved(-1.0)), high.max(moved(1.0)));
            let z = (estimate.abs() / self.leverage).sqrt().copysign(estimate);
            one_sided = [one_sided[0].max(normal_cdf(-z)), one_sided[1].max(normal_cdf(z))];
        }
        let (low, high) = (low.max(-span).min(estimate), high.min(span).max(estimate));
        let bounds = test.alternative.bounds([low, high]);
        Difference {
            estimate,
            bounds,
            p_value: test.alternative.p_value(one_sided),
            win_rate,
            variance: spread * spread,
            degrees: self.degrees,
        }
    }

    /// With no variance to go by, the sign test gives the p-values and, inverted, the interval.
    fn by_signs(&self, estimate: f64, tail: f64) -> ([f64; 2], [f64; 2]) {
        if estimate.abs() <= self.tie() {
            return ([0.0; 2], [1.0; 2]);
        }
        let signs = (self.signs)();
        let (wins, losses) = (signs[0].max(signs[1]), signs[0].min(signs[1]));
        if wins <= losses.max(1.0) {
            let toward = if estimate > 0.0 { [0.5, 1.0] } else { [1.0, 0.5] };
            return ([f64::NEG_INFINITY, f64::INFINITY], toward);
        }
        let units = wins + losses;
        let rescale = |share: f64| estimate * (2.0 * share - 1.0) * units / (wins - losses);
        let [near, far] = exact_interval(wins, units, tail).map(rescale);
        let (toward, against) = (sign_test(wins, units), sign_test(losses, units));
        if estimate > 0.0 {
            ([near, far], [toward, against])
        } else {
            ([far, near], [against, toward])
        }
    }

    /// The p-value from the first two lists of `permuted`. Ties and undefined replicates count.
    fn rank_among(&self, permuted: &[Vec<f64>], alternative: Alternative) -> f64 {
        let extremity = |lead: f64| match alternative {
            Alternative::TwoSided => lead.abs(),
            Alternative::Greater => lead,
            Alternative::Less => -lead,
        };
        let observed = extremity(self.scores[0] - self.scores[1]) - self.tie();
        let leads = permuted[0].iter().zip(&permuted[1]).map(|(a, b)| a - b);
        let hits = leads.filter(|&lead| lead.is_nan() || extremity(lead) >= observed).count();
        if observed.is_nan() {
            observed
        } else {
            (hits + 1) as f64 / (permuted[0].len() + 1) as f64
        }
    }
}

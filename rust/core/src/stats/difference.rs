//! Whether one system's score is really above another's.

use super::distributions::{exact_interval, sign_test, student_quantile, student_tail};
use super::jackknife::{Moments, deviations};
use super::permutation::{reshuffled, swapped};
use super::replicates::{Plan, Stream, resample, variance};
use super::sample::Sample;
use super::statistic::{Question, Statistic};
use crate::base::parallel::Runtime;
use crate::labels::Label;
use crate::metrics::{Metric, Options};
use crate::tasks::labels::View;
use crate::{Result, refuse};

/// Scores that differ by less than this share of their size differ only by rounding.
const TIE: f64 = 1e-13;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestMethod {
    Bootstrap,
    Permutation,
    McNemar,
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
}

pub struct Difference {
    pub estimate: f64,
    /// One end is infinite if the alternative is one-sided.
    pub bounds: [f64; 2],
    pub p_value: f64,
    pub win_rate: f64,
}

/// What the bootstrap and the jackknife say about a difference.
struct Evidence<'a> {
    scores: [f64; 2],
    replicates: [&'a [f64]; 2],
    bias: f64,
    jackknife_variance: f64,
    degrees: f64,
    /// How many units favour each system, for when the difference has no variance.
    signs: [f64; 2],
    metric: Option<Metric>,
}

/// Tests each measure between the two systems of the question's view.
pub fn paired(runtime: &Runtime, question: Question, test: Test) -> Result<Vec<Difference>> {
    let (sample, statistics) = question.prepare(runtime, 2, test.plan.stratify)?;
    check_method(&sample, &statistics, test.method)?;
    let replicates = resample(runtime, &sample, &statistics, test.plan, Stream::Bootstrap)?;
    let permuted = match test.method {
        TestMethod::Permutation => swapped(runtime, &sample, &statistics, test.plan)?,
        _ => Vec::new(),
    };
    let mut signs = [0.0; 2];
    for (index, kind) in sample.kinds.iter().enumerate() {
        let lead = sample.hits(index, 0) - sample.hits(index, 1);
        signs[usize::from(lead < 0.0)] += if lead == 0.0 { 0.0 } else { kind.copies as f64 };
    }
    let each = statistics.as_chunks().0.iter().enumerate().map(|(index, [a, b])| {
        let mut changes = deviations(runtime, &sample, a)?;
        changes.iter_mut().zip(deviations(runtime, &sample, b)?).for_each(|(a, b)| *a -= b);
        let moments = Moments::of(&sample, &changes);
        let evidence = Evidence {
            scores: [a.estimate(question.view, &sample)?, b.estimate(question.view, &sample)?],
            replicates: [&replicates[2 * index], &replicates[2 * index + 1]],
            bias: moments.bias,
            jackknife_variance: moments.variance,
            degrees: sample.degrees(),
            signs,
            metric: a.scorer().map(|scorer| scorer.metric),
        };
        let mut difference = evidence.weigh(test);
        difference.p_value = match test.method {
            TestMethod::Bootstrap => difference.p_value,
            TestMethod::Permutation => {
                evidence.rank_among(&permuted[2 * index..], test.alternative)
            }
            TestMethod::McNemar => {
                test.alternative.p_value(signs.map(|n| sign_test(n, signs[0] + signs[1])))
            }
        };
        Ok(difference)
    });
    each.collect()
}

/// Tests each measure between two test sets. A permutation test needs `joint`, their sum.
pub fn unpaired<'a>(
    runtime: &Runtime,
    questions: [Question<'a>; 2],
    joint: Option<Question>,
    test: Test,
) -> Result<Vec<Difference>> {
    let side = |question: Question, other: &View, stream| {
        // A class that only the other test set has is no mistake.
        let knows = |view: &View, label| view.find(std::slice::from_ref(label)).is_ok();
        let own = |named: &'a Option<Vec<Label>>| {
            let kept =
                named.as_ref()?.iter().filter(|l| knows(question.view, l) || !knows(other, l));
            Some(kept.cloned().collect())
        };
        let given = questions[0].options;
        let options =
            Options { include: own(&given.include), exclude: own(&given.exclude), ..given.clone() };
        let question = Question { options: &options, ..question };
        let (sample, statistics) = question.prepare(runtime, 1, test.plan.stratify)?;
        check_method(&sample, &statistics, test.method)?;
        let replicates = resample(runtime, &sample, &statistics, test.plan, stream)?;
        let each = statistics.iter().zip(replicates).map(|(statistic, replicates)| {
            let moments = Moments::of(&sample, &deviations(runtime, &sample, statistic)?);
            let metric = statistic.scorer().map(|scorer| scorer.metric);
            Ok((statistic.estimate(question.view, &sample)?, moments, replicates, metric))
        });
        Ok::<_, crate::Error>((each.collect::<Result<Vec<_>>>()?, sample.units(), sample.degrees()))
    };
    let (firsts, first_units, first_degrees) =
        side(questions[0], questions[1].view, Stream::Bootstrap)?;
    let (seconds, second_units, second_degrees) =
        side(questions[1], questions[0].view, Stream::SecondTestSet)?;
    let permuted = joint.map(|joint| {
        let sides = questions.map(|question| question.view);
        reshuffled(runtime, joint, sides, first_units, test.plan)
    });
    let permuted = permuted.transpose()?;
    let each = firsts.iter().zip(&seconds).enumerate().map(|(index, (a, b))| {
        let (of_a, of_b) = (a.1.variance, b.1.variance);
        let welch =
            (of_a + of_b).powi(2) / (of_a * of_a / first_degrees + of_b * of_b / second_degrees);
        let sides = [(a.0, of_a, first_units), (b.0, of_b, second_units)];
        let if_equal =
            a.3.filter(|_| of_a + of_b > 0.0).map_or(0.0, |metric| pooled_variance(metric, sides));
        let evidence = Evidence {
            scores: [a.0, b.0],
            replicates: [&a.2, &b.2],
            bias: a.1.bias - b.1.bias,
            jackknife_variance: (of_a + of_b).max(if_equal),
            degrees: welch.max(first_degrees.min(second_degrees)),
            signs: [first_units.min(second_units) as f64, 0.0],
            metric: a.3,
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
fn pooled_variance(metric: Metric, sides: [(f64, f64, u64); 2]) -> f64 {
    let [least, most] = metric.range();
    let room = |score: f64| (score - least) * (most - score);
    let [a, b] = sides.map(|(score, variance, units)| match room(score) / variance {
        trials if trials > 0.0 && trials.is_finite() => trials,
        _ => units as f64,
    });
    room((a * sides[0].0 + b * sides[1].0) / (a + b)) * (1.0 / a + 1.0 / b)
}

fn check_method(sample: &Sample, statistics: &[Statistic], method: TestMethod) -> Result<()> {
    let accuracy =
        |s: &Statistic| s.scorer().is_some_and(|scorer| scorer.metric == Metric::Accuracy);
    match method {
        TestMethod::Bootstrap => Ok(()),
        _ if sample.weighted => {
            refuse!("only {BY_BOOTSTRAP} can test rows that have {SAMPLE_WEIGHT}")
        }
        TestMethod::McNemar if sample.grouped => refuse!(
            "McNemar's test takes rows as independent, but these have {GROUPS}";
            "use {BY_BOOTSTRAP} or {BY_PERMUTATION}"
        ),
        TestMethod::McNemar if !statistics.iter().all(accuracy) => refuse!(
            "McNemar's test is for accuracy only";
            "for other metrics use {BY_BOOTSTRAP} or {BY_PERMUTATION}"
        ),
        _ => Ok(()),
    }
}

impl Alternative {
    /// From the p-values for "greater" and for "less".
    fn p_value(self, [greater, less]: [f64; 2]) -> f64 {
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

    /// The bootstrap's interval, and the p-value that inverts it.
    fn weigh(&self, test: Test) -> Difference {
        let estimate = self.scores[0] - self.scores[1];
        let [first, second] = self.replicates;
        let replicates: Vec<_> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let better = if self.metric.is_some_and(Metric::lower_is_better) { -1.0 } else { 1.0 };
        let wins = replicates.iter().filter(|&&lead| better * lead > self.tie()).count();
        let win_rate = wins as f64 / replicates.len() as f64;
        if !estimate.is_finite() {
            return Difference { estimate, bounds: [f64::NAN; 2], p_value: f64::NAN, win_rate };
        }
        let sides = if test.alternative == Alternative::TwoSided { 2.0 } else { 1.0 };
        let tail = (1.0 - test.confidence) / sides;
        // The jackknife can miss the jumps of a user's own metric.
        let resampled = if self.metric.is_none() { variance(&replicates) } else { 0.0 };
        let spread = self.jackknife_variance.max(resampled).sqrt();
        let ([low, high], one_sided) = if spread > self.tie() {
            let corrected = estimate - self.bias;
            let (low, high) = (estimate.min(corrected), estimate.max(corrected));
            let margin = spread * student_quantile(1.0 - tail, self.degrees);
            (
                [low - margin, high + margin],
                [low, -high].map(|d| student_tail(d / spread, self.degrees)),
            )
        } else {
            self.by_signs(estimate, tail)
        };
        let span =
            self.metric.map_or(f64::INFINITY, |metric| metric.range()[1] - metric.range()[0]);
        let (low, high) = (low.max(-span).min(estimate), high.min(span).max(estimate));
        let bounds = match test.alternative {
            Alternative::TwoSided => [low, high],
            Alternative::Greater => [low, f64::INFINITY],
            Alternative::Less => [f64::NEG_INFINITY, high],
        };
        Difference { estimate, bounds, p_value: test.alternative.p_value(one_sided), win_rate }
    }

    /// With no variance to go by, the sign test gives the p-values and, inverted, the interval.
    fn by_signs(&self, estimate: f64, tail: f64) -> ([f64; 2], [f64; 2]) {
        if estimate.abs() <= self.tie() {
            return ([0.0; 2], [1.0; 2]);
        }
        let (wins, losses) = (self.signs[0].max(self.signs[1]), self.signs[0].min(self.signs[1]));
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

//! Confidence intervals for one system's scores.

use super::distributions::{
    exact_interval, normal_cdf, normal_quantile, student_quantile, wilson_interval,
};
use super::jackknife::{Moments, deviations};
use super::macro_average;
use super::per_class::{has_closed_form, label_intervals};
use super::reach::reach;
use super::replicates::{Plan, Stream, resample, variance};
use super::sample::Sample;
use super::statistic::{Question, Statistic};
use crate::base::error::Message;
use crate::base::parallel::Runtime;
use crate::metrics::{Metric, Outcomes, Ratio, Scope, Scorer};
use crate::tasks::labels::View;
use crate::{Result, message, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntervalMethod {
    Auto,
    Percentile,
    Basic,
    Bca,
    Wilson,
    Exact,
}

pub struct Interval {
    pub estimate: f64,
    /// NaN if the estimate is.
    pub bounds: [f64; 2],
    pub warning: Option<Message>,
}

/// An interval for each of the question's measures, from one set of replicates.
pub fn intervals(
    runtime: &Runtime,
    question: Question,
    method: IntervalMethod,
    confidence: f64,
    plan: Plan,
) -> Result<Vec<Interval>> {
    use IntervalMethod::*;
    let (sample, statistics) = question.prepare(runtime, 1, plan.stratify)?;
    // The default needs replicates only for a user's own metric, whose form it cannot see.
    let needs_replicates = match method {
        Wilson | Exact => false,
        Auto => statistics.iter().any(|statistic| statistic.scorer().is_none()),
        _ => true,
    };
    let replicates = match needs_replicates {
        true => resample(runtime, &sample, &statistics, plan, Stream::Bootstrap)?,
        false => vec![Vec::new(); statistics.len()],
    };
    let tail = (1.0 - confidence) / 2.0;
    let each = statistics.iter().zip(replicates).map(|(statistic, mut replicates)| {
        let estimate = statistic.estimate(question.view, &sample)?;
        let moments = || deviations(runtime, &sample, statistic).map(|d| Moments::of(&sample, &d));
        let mut warning = undefined_share(&replicates).filter(|_| method != Auto);
        replicates.retain(|value| value.is_finite());
        let bounds = match method {
            Wilson | Exact => match proportion(&sample, statistic, plan)? {
                [_, 0.0] => [0.0, 1.0],
                [hits, trials] if method == Exact => exact_interval(hits, trials, tail),
                [hits, trials] => {
                    wilson_interval(hits / trials, trials, normal_quantile(1.0 - tail))
                }
            },
            _ if !estimate.is_finite() => [f64::NAN; 2],
            Auto => {
                let resampled =
                    if statistic.scorer().is_none() { variance(&replicates) } else { 0.0 };
                auto(runtime, question.view, &sample, statistic, [estimate, resampled], confidence)?
            }
            Percentile => quantiles(&mut replicates, [tail, 1.0 - tail]),
            Basic => quantiles(&mut replicates, [1.0 - tail, tail]).map(|q| 2.0 * estimate - q),
            Bca => {
                let levels = bca_levels(&replicates, estimate, moments()?.acceleration, tail);
                if levels.is_none() {
                    warning = Some(bca_undefined());
                }
                quantiles(&mut replicates, levels.unwrap_or([tail, 1.0 - tail]))
            }
        };
        Ok(Interval { estimate, bounds, warning })
    });
    each.collect()
}

fn bca_undefined() -> Message {
    message!(
        "BCa is undefined here, as the replicates do not vary around the estimate, so this is the \
         percentile interval";
        "{BY_AUTO} handles such data"
    )
}

fn undefined_share(replicates: &[f64]) -> Option<Message> {
    let undefined = replicates.iter().filter(|value| !value.is_finite()).count();
    (100 * undefined > replicates.len()).then(|| {
        message!(
            "the score is undefined in {undefined} of {} replicates, which were left out",
            replicates.len();
            "{STRATIFY} keeps every class in each"
        )
    })
}

/// The hits and trials of a score that is a plain proportion of rows.
fn proportion(sample: &Sample, statistic: &Statistic, plan: Plan) -> Result<[f64; 2]> {
    let formulas = "\"wilson\" and \"exact\" are for plain proportions";
    if sample.grouped || sample.weighted || plan.stratify {
        refuse!("{formulas}, without {GROUPS}, {SAMPLE_WEIGHT} or {STRATIFY}"; "use {BY_AUTO}");
    }
    let (counts, _) = statistic.own(&sample.layout, |slot| sample.totals[slot]);
    match statistic.scorer().and_then(|scorer| scorer.proportion(&counts)) {
        Some(parts) => Ok(parts),
        None => refuse!("{formulas}, such as accuracy or one class's recall"; "use {BY_AUTO}"),
    }
}

/// Interpolated as numpy does.
fn quantiles(values: &mut [f64], levels: [f64; 2]) -> [f64; 2] {
    levels.map(|level| {
        let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
        let place = level * last as f64;
        let (_, &mut below, later) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
        let above = later.iter().copied().reduce(f64::min).unwrap_or(below);
        below + place.fract() * (above - below)
    })
}

fn bca_levels(replicates: &[f64], estimate: f64, acceleration: f64, tail: f64) -> Option<[f64; 2]> {
    let ranks = replicates
        .iter()
        .map(|&value| usize::from(value < estimate) + usize::from(value <= estimate));
    let below = ranks.sum::<usize>() as f64 / (2 * replicates.len()) as f64;
    (below > 0.0 && below < 1.0 && acceleration.is_finite() && variance(replicates) > 0.0).then(
        || {
            let bias = normal_quantile(below);
            [tail, 1.0 - tail].map(|level| {
                let z = bias + normal_quantile(level);
                normal_cdf(bias + z / (1.0 - acceleration * z).max(f64::MIN_POSITIVE))
            })
        },
    )
}

/// The default interval. `resampled` is a variance that the jackknife's may not fall below.
fn auto(
    runtime: &Runtime,
    view: &View,
    sample: &Sample,
    statistic: &Statistic,
    [estimate, resampled]: [f64; 2],
    confidence: f64,
) -> Result<[f64; 2]> {
    let scorer = statistic.scorer();
    let [least, most] =
        scorer.map_or([f64::NEG_INFINITY, f64::INFINITY], |scorer| scorer.metric.range());
    if sample.grouped && sample.units() == 1 {
        return Ok([least.min(estimate), most]);
    }
    let level = (1.0 + confidence) / 2.0;
    let z = normal_quantile(level);
    let t = if sample.grouped || sample.weighted {
        student_quantile(level, sample.degrees())
    } else {
        z
    };
    let outcomes: Vec<_> =
        statistic.own(&sample.layout, |slot| sample.totals[slot]).0.outcomes().collect();
    let held = if let Some((label, ratio)) = scorer.and_then(|scorer| one_class(scorer, &outcomes))
    {
        return Ok(label_intervals(runtime, view, ratio, confidence)?[label]);
    } else if let Some((scorer, ratio)) =
        scorer.and_then(|scorer| Some((scorer, averaged(scorer.metric)?)))
    {
        macro_average::bounds(sample, scorer, ratio, &outcomes, [z, t]).to_vec()
    } else {
        let moments = Moments::of(sample, &deviations(runtime, sample, statistic)?);
        let variance = moments.variance.max(resampled) * (t / z).powi(2);
        let centre = (estimate - moments.bias).clamp(least, most);
        // Groups that all score alike do not show how much their rows depend on each other.
        let by_row = sample.grouped && variance > 1e-24;
        let unit = if by_row { sample.mass() / sample.rows as f64 } else { sample.typical_mass() };
        let mut held = reach(runtime, sample, statistic, z * z * unit)?;
        held.retain(|end| end.is_finite());
        held.extend(as_proportion(centre, variance, [least, most], level));
        held
    };
    let low = held.iter().fold(estimate, |low, end| low.min(end.max(least)));
    let high = held.iter().fold(estimate, |high, end| high.max(end.min(most)));
    // Nothing moves a score that rests on no rows at all.
    Ok(if low < high { [low, high] } else { [least, most] })
}

/// The label and the ratio, if the score is a number that a table of the classes could show too.
fn one_class(scorer: &Scorer, outcomes: &[Outcomes]) -> Option<(usize, Ratio)> {
    let labels = || 0..outcomes.len();
    let mut admitted = labels().filter(|&label| scorer.scopes[label].admits(outcomes[label]));
    let (label, ratio) = (admitted.next()?, scorer.metric.ratio().or(averaged(scorer.metric))?);
    let mut others =
        labels().filter(|&other| other != label && Scope::IfSeen.admits(outcomes[other]));
    let found = match (others.next(), others.next()) {
        // Of two classes, one's specificity is the other's recall.
        (Some(other), None) if ratio.reads_true_negatives() => (other, ratio.mirrored()),
        _ => (label, ratio),
    };
    (admitted.next().is_none() && has_closed_form(found.1)).then_some(found)
}

/// The ratio that a metric averages, unless true negatives give every class plenty of rows for it.
fn averaged(metric: Metric) -> Option<Ratio> {
    match metric {
        Metric::BalancedAccuracy => Some(Ratio::RECALL),
        Metric::Macro(ratio) if !ratio.reads_true_negatives() => Some(ratio),
        _ => None,
    }
}

/// The exact interval of a proportion that has this centre and variance within its `range`.
fn as_proportion(centre: f64, variance: f64, [least, most]: [f64; 2], level: f64) -> [f64; 2] {
    let span = most - least;
    let share = (centre - least) / span;
    let trials = share * (1.0 - share) * span * span / variance;
    if !(trials > 0.0 && trials < 1e20) {
        return [-1.0, 1.0].map(|side| centre + side * normal_quantile(level) * variance.sqrt());
    }
    // The exact interval allows a whole hit for the steps between counts, which is too much.
    let eased =
        |by: f64| exact_interval((share * trials + by).clamp(0.0, trials), trials, 1.0 - level);
    [least + span * eased(0.25)[0], least + span * eased(-0.25)[1]]
}

//! Confidence intervals for one system's scores.
//!
//! The default is the statistic's own limits: see [`Spread`](super::Spread). The bootstrap's percentile
//! and basic intervals take quantiles of the replicates, and BCa shifts those for bias and skew (Efron
//! 1987). A plain share also has the intervals of Wilson (1927) and of Clopper and Pearson (1934).

use super::distributions::{exact_interval, normal_cdf, normal_quantile, wilson_interval};
use super::replicates::{Plan, Stream, mean_and_variance, resample};
use super::{Limits, ResamplingProblem, Spread, Statistic, Units, moments};
use crate::prelude::*;

crate::choices! {
    pub enum IntervalMethod {
        Auto: "auto",
        Percentile: "percentile",
        Basic: "basic",
        Bca: "bca",
        Wilson: "wilson",
        Exact: "exact",
        Delong: "delong",
    }
}

pub struct Interval {
    pub estimate: f64,
    /// NaN if the estimate is.
    pub bounds: [f64; 2],
    pub warning: Option<Message>,
}

/// An interval for each of the problem's statistics, from one set of replicates if any are needed.
pub fn intervals(
    runtime: &Runtime,
    problem: &ResamplingProblem,
    method: IntervalMethod,
    confidence: f64,
    plan: Plan,
) -> Result<Vec<Interval>> {
    use IntervalMethod::*;
    let ResamplingProblem { units, statistics } = problem;
    let replicates = match method {
        Percentile | Basic | Bca => resample(runtime, problem, plan, Stream::Bootstrap)?,
        Auto if problem.is_opaque() => resample(runtime, problem, plan, Stream::Bootstrap)?,
        Delong => problem.check_delong().map(|()| vec![Vec::new(); statistics.len()])?,
        _ => vec![Vec::new(); statistics.len()],
    };
    let tail = (1.0 - confidence) / 2.0;
    let each = statistics.iter().zip(replicates).map(|(statistic, mut replicates)| {
        let (statistic, estimate) = (&**statistic, statistic.estimate(units)?);
        let mut warning = undefined_share(&replicates).filter(|_| method != Auto);
        replicates.retain(|value| value.is_finite());
        let bounds = match method {
            Wilson | Exact => match proportion(units, statistic, plan)? {
                [_, 0.0] => [0.0, 1.0],
                [hits, trials] if method == Exact => exact_interval(hits, trials, tail),
                [hits, trials] => {
                    wilson_interval(hits / trials, trials, normal_quantile(1.0 - tail))
                }
            },
            _ if !estimate.is_finite() => [f64::NAN; 2],
            Auto => {
                let limits = default_limits(runtime, units, statistic, &replicates, false)?;
                holding(estimate, &limits(tail), statistic.facts().scale.range)
            }
            Delong => {
                let margin = normal_quantile(1.0 - tail)
                    * moments(runtime, units, statistic)?.variance.sqrt();
                [(estimate - margin).max(0.0), (estimate + margin).min(1.0)]
            }
            Percentile => quantiles(&mut replicates, [tail, 1.0 - tail]),
            Basic => quantiles(&mut replicates, [1.0 - tail, tail]).map(|q| 2.0 * estimate - q),
            Bca => {
                let acceleration = moments(runtime, units, statistic)?.acceleration;
                let levels = bca_levels(&replicates, estimate, acceleration, tail);
                if levels.is_none() {
                    warning = Some(message!(
                        "BCa is undefined here, as the replicates do not vary around the \
                         estimate, so this is the percentile interval";
                        "{BY_AUTO} handles such data"
                    ));
                }
                quantiles(&mut replicates, levels.unwrap_or([tail, 1.0 - tail]))
            }
        };
        Ok(Interval { estimate, bounds, warning })
    });
    each.collect()
}

/// The narrowest interval within `range` that holds these values.
fn holding(estimate: f64, held: &[f64], [least, most]: [f64; 2]) -> [f64; 2] {
    let low = held.iter().fold(estimate, |low, end| low.min(end.max(least)));
    let high = held.iter().fold(estimate, |high, end| high.max(end.min(most)));
    // If nothing is known to move the metric, it could be anything.
    if low < high { [low, high] } else { [least.min(estimate), most] }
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
fn proportion(units: &Units, statistic: &dyn Statistic, plan: Plan) -> Result<[f64; 2]> {
    let formulas = "\"wilson\" and \"exact\" are for plain proportions";
    if units.grouped || units.weighted || plan.stratify {
        refuse!("{formulas}, without {GROUPS}, {SAMPLE_WEIGHT} or {STRATIFY}"; "use {BY_AUTO}");
    }
    match statistic.proportion(units) {
        Some(parts) => Ok(parts),
        None => refuse!("{formulas}, such as accuracy or one class's recall"; "use {BY_AUTO}"),
    }
}

/// Interpolated as numpy does.
pub(super) fn quantiles(values: &mut [f64], levels: [f64; 2]) -> [f64; 2] {
    levels.map(|level| {
        let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
        let place = level * last as f64;
        let (_, &mut below, later) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
        let above = later.iter().copied().reduce(f64::min).unwrap_or(below);
        below + place.fract() * (above - below)
    })
}

fn bca_levels(replicates: &[f64], estimate: f64, acceleration: f64, tail: f64) -> Option<[f64; 2]> {
    let rank = |&value: &f64| usize::from(value < estimate) + usize::from(value <= estimate);
    let below = replicates.iter().map(rank).sum::<usize>() as f64 / (2 * replicates.len()) as f64;
    let is_defined = below > 0.0 && below < 1.0 && acceleration.is_finite();
    (is_defined && mean_and_variance(replicates)[1] > 0.0).then(|| {
        let bias = normal_quantile(below);
        [tail, 1.0 - tail].map(|level| {
            let z = bias + normal_quantile(level);
            normal_cdf(bias + z / (1.0 - acceleration * z).max(f64::MIN_POSITIVE))
        })
    })
}

/// The limits of the default interval, or those that a test may rest on. Only a user's function
/// has `replicates`.
pub fn default_limits<'s>(
    runtime: &Runtime,
    units: &'s Units,
    statistic: &'s dyn Statistic,
    replicates: &[f64],
    is_for_test: bool,
) -> Result<Limits<'s>> {
    let (estimate, range) = (statistic.estimate(units)?, statistic.facts().scale.range);
    // A single unit says nothing of how units vary.
    if units.count() < 2 || !estimate.is_finite() {
        return Ok(Box::new(move |_| range));
    } else if !statistic.facts().is_opaque {
        return match is_for_test {
            true => statistic.limits(runtime, units),
            false => statistic.interval(runtime, units),
        };
    }
    // The function may be smooth, or jump as a quantile does. The jackknife sees the bias and the
    // variance of the first kind, and the bootstrap those of the second, so both are allowed for.
    let (jackknife, [mean, variance]) =
        (Spread::of(runtime, units, statistic)?, mean_and_variance(replicates));
    let spread = Spread { centre: 0.0, variance: jackknife.variance.max(variance), ..jackknife };
    let centres = [jackknife.centre, 2.0 * estimate - mean];
    let ends = [f64::min, f64::max].map(|end| centres.into_iter().fold(estimate, end));
    Ok(Box::new(move |tail| {
        let [below, above] = spread.student(tail);
        [ends[0] + below, ends[1] + above]
    }))
}

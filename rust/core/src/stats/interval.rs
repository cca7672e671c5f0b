//! Confidence intervals for one system's scores.

use super::distributions::{
    exact_interval, normal_cdf, normal_quantile, student_quantile, wilson_interval,
};
use super::replicates::{Plan, Stream, resample, variance};
use super::{Question, Statistic, Units, moments};
use crate::base::error::Message;
use crate::base::parallel::Runtime;
use crate::{Result, message, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntervalMethod {
    Auto,
    Percentile,
    Basic,
    Bca,
    Wilson,
    Exact,
    Delong,
}

pub struct Interval {
    pub estimate: f64,
    /// NaN if the estimate is.
    pub bounds: [f64; 2],
    pub warning: Option<Message>,
}

/// A two-sided confidence, with the normal and Student quantiles of an interval's upper end.
#[derive(Clone, Copy)]
pub struct Level {
    pub confidence: f64,
    pub z: f64,
    /// Equal to `z` for plain rows, whose bounds allow for few rows in other ways.
    pub t: f64,
}

impl Level {
    fn new(confidence: f64, units: &Units) -> Self {
        let z = normal_quantile((1.0 + confidence) / 2.0);
        let level = Self { confidence, z, t: z };
        if units.grouped || units.weighted {
            Self { t: level.student(units.degrees()), ..level }
        } else {
            level
        }
    }

    pub fn student(self, degrees: f64) -> f64 {
        student_quantile((1.0 + self.confidence) / 2.0, degrees)
    }
}

/// An interval for each of the question's statistics, from one set of replicates if any are needed.
pub fn intervals(
    runtime: &Runtime,
    question: &Question,
    method: IntervalMethod,
    confidence: f64,
    plan: Plan,
) -> Result<Vec<Interval>> {
    use IntervalMethod::*;
    let Question { units, statistics } = question;
    let replicates = match method {
        Percentile | Basic | Bca => resample(runtime, question, plan, Stream::Bootstrap)?,
        Auto if question.is_opaque() => resample(runtime, question, plan, Stream::Bootstrap)?,
        Delong => question.check_delong().map(|()| vec![Vec::new(); statistics.len()])?,
        _ => vec![Vec::new(); statistics.len()],
    };
    let (tail, level) = ((1.0 - confidence) / 2.0, Level::new(confidence, units));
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
                let resampled = if statistic.is_opaque() { variance(&replicates) } else { 0.0 };
                // A single group says nothing of how groups vary.
                let is_lone = units.grouped && units.count() == 1;
                let held = if is_lone {
                    Vec::new()
                } else {
                    statistic.bounds(runtime, units, level, resampled)?
                };
                holding(estimate, &held, statistic.scale().range)
            }
            Delong => {
                let margin = level.z * moments(runtime, units, statistic)?.variance.sqrt();
                [(estimate - margin).max(0.0), (estimate + margin).min(1.0)]
            }
            Percentile => quantiles(&mut replicates, [tail, 1.0 - tail]),
            Basic => quantiles(&mut replicates, [1.0 - tail, tail]).map(|q| 2.0 * estimate - q),
            Bca => {
                let acceleration = moments(runtime, units, statistic)?.acceleration;
                let levels = bca_levels(&replicates, estimate, acceleration, tail);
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

/// The narrowest interval within `range` that holds these values.
fn holding(estimate: f64, held: &[f64], [least, most]: [f64; 2]) -> [f64; 2] {
    let low = held.iter().fold(estimate, |low, end| low.min(end.max(least)));
    let high = held.iter().fold(estimate, |high, end| high.max(end.min(most)));
    // If nothing is known to move the metric, it could be anything.
    if low < high { [low, high] } else { [least.min(estimate), most] }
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

/// The general form of [`Statistic::bounds`]: the interval of a proportion with the metric's
/// bias-corrected value and variance, and what a few unseen rows could make of the metric.
pub fn jackknife_bounds<S: Statistic + ?Sized>(
    runtime: &Runtime,
    units: &Units,
    statistic: &S,
    Level { confidence, z, t }: Level,
    resampled: f64,
) -> Result<Vec<f64>> {
    let (moments, range) = (moments(runtime, units, statistic)?, statistic.scale().range);
    let variance = moments.variance.max(resampled) * (t / z).powi(2);
    let centre = (statistic.estimate(units)? - moments.bias).clamp(range[0], range[1]);
    // Groups that all score alike do not show how much their rows depend on each other.
    let by_row = units.grouped && variance > 1e-24;
    let unit = if by_row { units.mass() / units.rows as f64 } else { units.typical_mass() };
    let mut held = statistic.reach(runtime, units, z * z * unit)?;
    held.retain(|end| end.is_finite());
    held.extend(as_proportion(centre, variance, range, (1.0 + confidence) / 2.0));
    Ok(held)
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

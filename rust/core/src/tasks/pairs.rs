//! Tests many pairs of a comparison's systems.

use std::any::Any;

use super::labels::joint_problem;
use super::{Changed, Detail, Evaluation, Measure, Pairs, ScoreOptions, inference, mean_over};
use crate::prelude::*;
use crate::stats::{self, Contrast, Difference, Test, TestMethod};
use crate::tasks::Question;

/// A test's result, and for the default method what the jackknife found.
type PairResult = (Difference, Option<Contrast>);

/// A task's state with the rows of several systems.
pub trait Compared: Any + Send + Sync {
    /// The value of `task=`.
    fn task(&self) -> &'static str;

    fn systems(&self) -> usize;

    /// The rows that both systems predicted.
    fn pair(&self, runtime: &Runtime, pair: [usize; 2]) -> Result<Box<dyn Evaluation>>;

    /// The same for each slice: of one named column, or else of all.
    fn slice_pairs(
        &self,
        runtime: &Runtime,
        column: Option<&str>,
        pair: [usize; 2],
    ) -> Result<Vec<Box<dyn Evaluation>>>;

    /// What the user called the groups that the counts know by these numbers.
    fn group_labels(&self, runtime: &Runtime, groups: &[u64]) -> Result<Vec<Label>>;

    /// For each pair, the rows that only one of the two got right, among those that both predicted.
    ///
    fn changed(&self, runtime: &Runtime, of: Pairs) -> Result<Vec<Changed>>;

    /// The keys of the classes that no option declared, if any is text. Some may repeat.
    fn class_keys(&self) -> Vec<Label>;
}

fn scored(
    runtime: &Runtime,
    state: &dyn Compared,
    pair: [usize; 2],
    options: &ScoreOptions,
) -> Result<Arc<dyn Evaluation>> {
    mean_over::as_scored(runtime, state.pair(runtime, pair)?.into(), (state, pair), options)
}

pub(super) fn check_systems(state: &dyn Compared, systems: &[usize]) -> Result<()> {
    if systems.iter().any(|&system| system >= state.systems()) {
        refuse!("there are only {} systems", state.systems());
    }
    Ok(())
}

/// For each pair, how many rows it was tested on, and its difference in each of the named metrics.
pub fn test_pairs(
    runtime: &Runtime,
    state: &dyn Compared,
    pairs: &[[usize; 2]],
    metrics: &[String],
    options: &ScoreOptions,
    test: Test,
) -> Result<Vec<(u64, Vec<PairResult>)>> {
    check_systems(state, pairs.as_flattened())?;
    let measures = Vec::from_iter(metrics.iter().map(|name| Measure::Named(name)));
    if pairs.len() > 1
        && options.mean_over.is_none()
        && matches!(test.method, TestMethod::Auto | TestMethod::McNemar)
        && let Some(labels) = (state as &dyn Any).downcast_ref()
    {
        let needs = inference::wanted(test, state.systems(), Detail::Deviations);
        match joint_problem(runtime, labels, Question { measures: &measures, options, needs }) {
            Ok(Some(problem)) => {
                let found = stats::paired(runtime, &problem, pairs, test)?.into_iter();
                return Ok(found.map(|differences| (problem.units.rows, differences)).collect());
            }
            // Options that do not suit the labels of all systems may still suit each pair's.
            Ok(None) | Err(Error::Input(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let alone = |&pair| {
        runtime.check()?;
        let rows = scored(runtime, state, pair, options)?;
        Ok((rows.sizes().rows, inference::paired(runtime, &*rows, &measures, options, test)?))
    };
    pairs.iter().map(alone).collect()
}

/// Tests the mean of the first side's runs against the second's, on each of the named metrics.
///
/// Returns the fewest rows that any pair shares too.
pub fn test_runs(
    runtime: &Runtime,
    state: &dyn Compared,
    sides: [&[usize]; 2],
    metrics: &[String],
    options: &ScoreOptions,
    test: Test,
) -> Result<(u64, Vec<Difference>)> {
    if test.method != TestMethod::Auto || sides.iter().any(|side| side.is_empty()) {
        refuse!("training runs are compared only by the default test"; "leave out {METHOD}");
    }
    let runs = sides.concat();
    let places =
        Vec::from_iter((0..runs.len()).flat_map(|a| (a + 1..runs.len()).map(move |b| [a, b])));
    let pairs = Vec::from_iter(places.iter().map(|pair| pair.map(|place| runs[place])));
    let tests = test_pairs(runtime, state, &pairs, metrics, options, test)?;
    let scores = runs.iter().map(|&run| {
        let rows = scored(runtime, state, [run; 2], options)?;
        metrics.iter().map(|name| rows.estimate(runtime, name, options)).collect()
    });
    let scores = scores.collect::<Result<Vec<Vec<f64>>>>()?;
    let rows = state.pair(runtime, pairs[0])?;
    let each = metrics.iter().enumerate().map(|(metric, name)| {
        let scores = Vec::from_iter(scores.iter().map(|own| own[metric]));
        let contrasts = tests.iter().filter_map(|test| test.1[metric].1);
        let pairs = Vec::from_iter(places.iter().copied().zip(contrasts));
        let (first, sides) = (tests[0].1[metric].0, scores.split_at(sides[0].len()).into());
        match pairs.len() {
            1 => Ok(first),
            _ => stats::between_runs(sides, &pairs, rows.scale(name)?, test),
        }
    });
    Ok((tests.iter().map(|test| test.0).min().unwrap_or(0), each.collect::<Result<_>>()?))
}

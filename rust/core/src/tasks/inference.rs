//! Asks any task's evaluation for no more than an interval, a test or replicates need.

use super::{Detail, Evaluation, Measure, Needs, ScoreOptions};
use crate::prelude::*;
use crate::stats::{self, Contrast, Difference, Interval, IntervalMethod, Plan, Test, TestMethod};
use crate::tasks::Question;

/// Joins the answers for `count` measures, asked for in ranges that are each one resampling problem.
fn in_batches<T>(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    count: usize,
    answer: impl Fn(Range<usize>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for some in ranges(0..count, if rows.shares_units() { count.max(1) } else { 1 }) {
        all.extend(answer(some)?);
        runtime.check()?;
    }
    Ok(all)
}

/// What a test wants of `systems` systems, if `least` is enough for its default method.
pub(super) fn wanted(test: Test, systems: usize, least: Detail) -> Needs {
    let resamples = matches!(test.method, TestMethod::Bootstrap | TestMethod::Permutation);
    let detail = if resamples { Detail::Replicates } else { least };
    Needs { systems, stratify: test.plan.stratify, detail }
}

pub fn bootstrap(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    measures: &[Measure],
    options: &ScoreOptions,
    plan: Plan,
) -> Result<Vec<f64>> {
    let needs = Needs { stratify: plan.stratify, ..Needs::of_one(Detail::Replicates) };
    let problem = rows.pose(runtime, Question { measures, options, needs })?;
    Ok(stats::resample(runtime, &problem, plan, stats::Stream::Bootstrap)?.concat())
}

pub fn intervals(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    measures: &[Measure],
    options: &ScoreOptions,
    (method, confidence): (IntervalMethod, f64),
    plan: Plan,
) -> Result<Vec<Interval>> {
    let resamples =
        matches!(method, IntervalMethod::Percentile | IntervalMethod::Basic | IntervalMethod::Bca);
    let detail = if resamples { Detail::Replicates } else { Detail::Spread };
    let needs = Needs { stratify: plan.stratify, ..Needs::of_one(detail) };
    in_batches(runtime, rows, measures.len(), |some| {
        let problem = rows.pose(runtime, Question { measures: &measures[some], options, needs })?;
        stats::intervals(runtime, &problem, method, confidence, plan)
    })
}

/// Tests the first system against the second.
pub fn paired(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    measures: &[Measure],
    options: &ScoreOptions,
    test: Test,
) -> Result<Vec<(Difference, Option<Contrast>)>> {
    let needs = wanted(test, 2, Detail::PairedTest);
    in_batches(runtime, rows, measures.len(), |some| {
        let problem = rows.pose(runtime, Question { measures: &measures[some], options, needs })?;
        Ok(stats::paired(runtime, &problem, &[[0, 1]], test)?.concat())
    })
}

/// Tests between two test sets. `sides` holds each with its measures, then for a permutation
/// test the [`State::pooled`](super::state::State::pooled) of the two with its own.
pub fn unpaired<'a>(
    runtime: &Runtime,
    sides: &[(&dyn Evaluation, &'a [Measure<'a>])],
    options: &ScoreOptions,
    test: Test,
) -> Result<Vec<Difference>> {
    let &[(a, of_a), (b, of_b), ref both @ ..] = sides else { return Ok(Vec::new()) };
    if !both.is_empty() && options.mean_over.is_some() {
        refuse!("two test sets are not permuted with {MEAN_OVER}"; "use {BY_AUTO}");
    }
    let needs = wanted(test, 1, Detail::Spread);
    // Each unit of the sum adds the same to two systems.
    let twice = Needs { systems: 2, ..Needs::of_one(Detail::Replicates) };
    let (for_a, for_b) = (&own_options([a, b], options), &own_options([b, a], options));
    in_batches(runtime, a, of_a.len(), |some| {
        let ask = |all: &'a [_], options, needs| Question {
            measures: &all[some.clone()],
            options,
            needs,
        };
        let first = a.pose(runtime, ask(of_a, for_a, needs))?;
        let second = b.pose(runtime, ask(of_b, for_b, needs))?;
        let pooled = both.first().map(|(sum, all)| sum.pose(runtime, ask(all, options, twice)));
        stats::unpaired(runtime, [&first, &second], pooled.transpose()?.as_ref(), test)
    })
}

/// The options less the classes that only `other`, a different test set, has.
fn own_options([side, other]: [&dyn Evaluation; 2], options: &ScoreOptions) -> ScoreOptions {
    let is_own = |label: &&Label| side.knows(label) || !other.knows(label);
    let own =
        |named: &Option<Vec<_>>| Some(named.as_ref()?.iter().filter(is_own).cloned().collect());
    ScoreOptions {
        include: own(&options.include),
        exclude: own(&options.exclude),
        ..options.clone()
    }
}

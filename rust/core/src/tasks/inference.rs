//! Asks any task's evaluation for no more than an interval, a test or replicates need.

use super::{Detail, Evaluation, Measure, Needs, ScoreOptions};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::stats::{self, Contrast, Difference, Interval, IntervalMethod, Plan, Test, TestMethod};

/// The ranges of `count` measures that are each one resampling problem.
fn batches(rows: &dyn Evaluation, count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    crate::base::parallel::ranges(0..count, if rows.shares_units() { count.max(1) } else { 1 })
}

fn flattened<T>(runtime: &Runtime, parts: impl Iterator<Item = Result<Vec<T>>>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for part in parts {
        all.extend(part?);
        runtime.check()?;
    }
    Ok(all)
}

/// What a test wants of `systems` systems, if `least` is enough for its default method.
fn wanted(test: Test, systems: usize, least: Detail) -> Needs {
    let resamples = matches!(test.method, TestMethod::Bootstrap | TestMethod::Permutation);
    Needs {
        systems,
        stratify: test.plan.stratify,
        detail: if resamples { Detail::Replicates } else { least },
    }
}

pub fn bootstrap(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    measure: Measure,
    options: &ScoreOptions,
    plan: Plan,
) -> Result<Vec<f64>> {
    let needs = Needs { stratify: plan.stratify, ..Needs::of_one(Detail::Replicates) };
    Ok(stats::bootstrap(
        runtime,
        &rows.resampling_problem(runtime, &[measure], options, needs)?,
        plan,
    )?
    .concat())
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
    let needs = Needs {
        stratify: plan.stratify,
        ..Needs::of_one(if resamples { Detail::Replicates } else { Detail::Spread })
    };
    flattened(
        runtime,
        batches(rows, measures.len()).map(|some| {
            stats::intervals(
                runtime,
                &rows.resampling_problem(runtime, &measures[some], options, needs)?,
                method,
                confidence,
                plan,
            )
        }),
    )
}

/// Tests the first system against the second.
pub fn paired(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    measures: &[Measure],
    options: &ScoreOptions,
    test: Test,
) -> Result<Vec<(Difference, Option<Contrast>)>> {
    flattened(
        runtime,
        batches(rows, measures.len()).map(|some| {
            let problem = rows.resampling_problem(
                runtime,
                &measures[some],
                options,
                wanted(test, 2, Detail::PairedTest),
            )?;
            Ok(stats::paired(runtime, &problem, &[[0, 1]], test)?.concat())
        }),
    )
}

/// Tests between two test sets. `sides` holds each with its measures, then for a permutation test
/// their sum with its own.
pub fn unpaired(
    runtime: &Runtime,
    sides: &[(&dyn Evaluation, &[Measure])],
    options: &ScoreOptions,
    test: Test,
) -> Result<Vec<Difference>> {
    let &[(a, of_a), (b, of_b), ref both @ ..] = sides else { return Ok(Vec::new()) };
    let needs = wanted(test, 1, Detail::Spread);
    flattened(
        runtime,
        batches(a, of_a.len()).map(|some| {
            let first = a.resampling_problem(
                runtime,
                &of_a[some.clone()],
                &a.own_options(b, options),
                needs,
            )?;
            let second = b.resampling_problem(
                runtime,
                &of_b[some.clone()],
                &b.own_options(a, options),
                needs,
            )?;
            let pooled = both
                .first()
                .map(|(sum, measures)| sum.pooled(runtime, [a, b], &measures[some], options));
            stats::unpaired(runtime, [&first, &second], pooled.transpose()?.as_ref(), test)
        }),
    )
}

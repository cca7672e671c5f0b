//! Tests whether scores on two different test sets really differ.
//!
//! The default is the method of variance estimates recovery (MOVER: Newcombe 1998; Zou and Donner
//! 2008). Each limit of the difference adds, in squares, how far each score lies from the limit of
//! its own interval that would move the difference that way. So it keeps what those intervals know
//! of skew, weights and groups.

use super::interval::default_limits;
use super::permutation::reshuffled;
use super::replicates::{Stream, differences, resample};
use super::{Difference, ResamplingProblem, Scale, Test, TestMethod};
use crate::prelude::*;

/// Tests each metric between two test sets. A permutation test needs them `pooled` too.
pub fn unpaired(
    runtime: &Runtime,
    sides: [&ResamplingProblem; 2],
    pooled: Option<&ResamplingProblem>,
    test: Test,
) -> Result<Vec<Difference>> {
    let directions =
        |side: usize| sides[side].statistics.iter().map(|own| own.facts().scale.lower_is_better);
    if !directions(0).eq(directions(1)) {
        refuse!("only one of the two has {LOWER_IS_BETTER}"; "give it to both or to neither");
    }
    let draw = |problem: &ResamplingProblem, stream| {
        test.check(problem)?;
        match test.method == TestMethod::Bootstrap || problem.is_opaque() {
            true => resample(runtime, problem, test.plan, stream),
            false => Ok(vec![Vec::new(); problem.statistics.len()]),
        }
    };
    let replicates = [draw(sides[0], Stream::Bootstrap)?, draw(sides[1], Stream::SecondTestSet)?];
    let deal = |pooled| reshuffled(runtime, pooled, sides[0].units.count(), test.plan);
    let permuted = pooled.map(deal).transpose()?;
    let each = (0..sides[0].statistics.len()).map(|index| {
        let drawn = replicates.each_ref().map(|all| &all[index]);
        let statistics = sides.map(|side| &*side.statistics[index]);
        let [a, b] = [0, 1].map(|side| statistics[side].estimate(&sides[side].units));
        let (scores, [one, other]) = ([a?, b?], statistics.map(|own| own.facts().scale.range));
        let range = [one[0].min(other[0]), one[1].max(other[1])];
        let hypothesis = match statistics[0].facts().is_opaque {
            true => test.about(statistics[0], scores)?,
            false => test.on_scale(Scale { range, ..statistics[0].facts().scale }, scores)?,
        };
        if test.method == TestMethod::Bootstrap {
            return Ok(hypothesis.by_bootstrap(differences(drawn[0], drawn[1])));
        }
        let [a, b] = [0, 1].map(|side| {
            default_limits(runtime, &sides[side].units, statistics[side], drawn[side], true)
        });
        let own = [a?, b?];
        let limits = |tail: f64| {
            let [a, b] = [0, 1].map(|side| {
                let [low, high] = own[side](tail);
                [(scores[side] - low).max(0.0), (high - scores[side]).max(0.0)]
            });
            match [a[0].hypot(b[1]), a[1].hypot(b[0])] {
                // Two scores that never vary say nothing of how they could.
                [0.0, 0.0] if tail < 0.5 => [f64::NEG_INFINITY, f64::INFINITY],
                [below, above] => [hypothesis.estimate - below, hypothesis.estimate + above],
            }
        };
        let found = hypothesis.by_limits("MOVER", &limits, None);
        let Some(all) = &permuted else { return Ok(found) };
        Ok(hypothesis.by_permutation(found, &differences(&all[2 * index], &all[2 * index + 1])))
    });
    each.collect()
}

//! Tests many pairs of a comparison's systems.

use super::{Evaluation, Measure, ScoreOptions, asking};
use crate::base::parallel::Runtime;
use crate::stats::{self, Difference, Question, Test, TestMethod};
use crate::{Error, Result, refuse};

/// A task's state with the rows of several systems.
pub trait Compared: Sync {
    fn systems(&self) -> usize;

    /// The rows that both systems predicted.
    fn pair(&self, runtime: &Runtime, pair: [usize; 2]) -> Result<Box<dyn Evaluation>>;

    /// One question of every system, if it gives each pair the answers that its own would. It is never
    /// resampled.
    fn joint_question<'a>(
        &self,
        _runtime: &Runtime,
        _measures: &[Measure<'a>],
        _options: &ScoreOptions,
        _stratify: bool,
    ) -> Result<Option<Question<'a>>> {
        Ok(None)
    }
}

/// For each pair, how many rows it was tested on, and its difference in each of the named metrics.
pub fn test_pairs(
    runtime: &Runtime,
    state: &dyn Compared,
    pairs: &[[usize; 2]],
    metrics: &[String],
    options: &ScoreOptions,
    test: Test,
) -> Result<Vec<(u64, Vec<Difference>)>> {
    if pairs.as_flattened().iter().any(|&system| system >= state.systems()) {
        refuse!("there are only {} systems", state.systems());
    }
    let measures = Vec::from_iter(metrics.iter().map(|name| Measure::Named(name)));
    if pairs.len() > 1 && test.method != TestMethod::Permutation && !test.wants_win_rate {
        match state.joint_question(runtime, &measures, options, test.plan.stratify) {
            Ok(Some(question)) => {
                let found = stats::paired(runtime, &question, pairs, test)?.into_iter();
                return Ok(found.map(|differences| (question.units.rows, differences)).collect());
            }
            // Options that do not suit the labels of all systems may still suit each pair's.
            Ok(None) | Err(Error::Input(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let alone = |&pair| {
        runtime.check()?;
        let rows = state.pair(runtime, pair)?;
        Ok((rows.sizes().rows, asking::paired(runtime, &*rows, &measures, options, test)?))
    };
    pairs.iter().map(alone).collect()
}

//! The mean of each group's own score, or of each slice's, for any task and metric.
//!
//! [`MeanOver`] wraps an evaluation and poses other resampling problems in its place, so intervals,
//! tests, training runs and gates need not know of it.

mod groups;
mod slices;

use super::{Compared, Detail, Evaluation, ScoreOptions, Sizes};
use crate::prelude::*;
use crate::stats::{ResamplingProblem, Scale};
use crate::tasks::{Estimand, Question};

pub use groups::{GroupScore, class_means};

#[derive(Clone, Debug, PartialEq)]
pub enum Over {
    Groups,
    /// Those of one named column, or all.
    Slices(Option<String>),
}

struct MeanOver {
    whole: Arc<dyn Evaluation>,
    /// Empty for a mean over groups.
    slices: Vec<Box<dyn Evaluation>>,
}

/// `whole`, which is that of a `pair` of the systems in `state`, as the options would have it scored.
pub fn as_scored(
    runtime: &Runtime,
    whole: Arc<dyn Evaluation>,
    (state, pair): (&dyn Compared, [usize; 2]),
    options: &ScoreOptions,
) -> Result<Arc<dyn Evaluation>> {
    let slices = match &options.mean_over {
        Some(Over::Groups) => Vec::new(),
        Some(Over::Slices(column)) if whole.sizes().sliced => {
            state.slice_pairs(runtime, column.as_deref(), pair)?
        }
        // One slice is its own mean.
        Some(Over::Slices(_)) | None => return Ok(whole),
    };
    Ok(Arc::new(MeanOver { whole, slices }))
}

/// Each group's own score in one system. A 0/0 is undefined, unless the options give a stand-in.
pub fn group_scores(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    of: Estimand,
) -> Result<Vec<GroupScore>> {
    if !rows.sizes().grouped {
        // A fault of the metric itself, or a lack of rows, is told first.
        rows.estimate(runtime, of.name, of.options)?;
        refuse!("{MEAN_OVER} asks for the mean over groups, but these rows have none"; "count them with {GROUPS}");
    }
    rows.group_scores(runtime, of)
}

impl Evaluation for MeanOver {
    fn sizes(&self) -> Sizes {
        self.whole.sizes()
    }

    fn groups(&self) -> Option<usize> {
        self.whole.groups()
    }

    fn scale(&self, name: &str) -> Result<Scale> {
        self.whole.scale(name)
    }

    fn estimate(&self, runtime: &Runtime, name: &str, options: &ScoreOptions) -> Result<f64> {
        let of = Estimand { name, options, system: 0 };
        Ok(match self.slices.is_empty() {
            true => groups::mean(&group_scores(runtime, &*self.whole, of)?),
            false => slices::mean(&slices::estimates(runtime, self, name, options)?),
        })
    }

    fn shares_units(&self) -> bool {
        false
    }

    fn pose<'a>(&'a self, runtime: &Runtime, asked: Question<'a>) -> Result<ResamplingProblem<'a>> {
        if asked.needs.stratify {
            refuse!("{STRATIFY} does not apply with {MEAN_OVER}"; "leave it out");
        } else if self.slices.is_empty() {
            return groups::problem(runtime, &*self.whole, asked);
        } else if asked.needs.detail == Detail::Replicates {
            refuse!("a mean over slices is not resampled"; "use the default methods of interval and test");
        }
        slices::problem(runtime, self, asked)
    }

    fn knows(&self, label: &Label) -> bool {
        self.whole.knows(label)
    }

    fn group_scores(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        self.whole.group_scores(runtime, of)
    }
}

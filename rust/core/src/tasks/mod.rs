//! The kinds of evaluation, each in a folder of its own.
//!
//! A task counts rows into a state through [`crate::ingest`]. The state gives an [`Evaluation`] of
//! one system or of two, and that poses the resampling problems which [`crate::stats`] answers.

mod by_class;
mod changed;
mod evaluation;
pub mod inference;
pub mod items;
pub mod labels;
pub mod mean_over;
pub mod multilabel;
mod pairs;
pub mod probabilities;
pub mod spans;
pub mod state;
pub mod values;

pub use by_class::ByClass;
use changed::Verdicts;
pub use changed::{Changed, Pairs};
pub use evaluation::{
    Detail, Estimand, Evaluation, Measure, Needs, Question, ScoreOptions, Sizes, is_close,
};
pub use pairs::{Compared, test_pairs, test_runs};

/// How far from 1 a row's probabilities may sum, since they may have been rounded.
const SUM_TOLERANCE: f64 = 0.021;

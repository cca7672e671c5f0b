//! The kinds of evaluation, each in a folder of its own.
//!
//! A task counts rows into a state through [`crate::ingest`]. The state gives an [`Evaluation`] of
//! one system or of two, and that poses the questions which [`crate::stats`] answers.

pub mod asking;
mod changed;
mod evaluation;
pub mod items;
pub mod labels;
pub mod multilabel;
mod pairs;
pub mod probabilities;
pub mod spans;
pub mod state;
pub mod values;

pub use changed::Changed;
use changed::Verdicts;
pub use evaluation::{Detail, Evaluation, Measure, ScoreOptions, Sizes, Want, is_close};
pub use pairs::{Compared, changed_rows, test_pairs, test_runs};

/// How far from 1 a row's probabilities may sum, since they may have been rounded.
const SUM_TOLERANCE: f64 = 0.021;

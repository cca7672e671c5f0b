//! The kinds of evaluation, each in a folder of its own.
//!
//! A task counts rows into a state through [`crate::ingest`]. The state gives an [`Evaluation`] of
//! one system or of two, and that poses the questions which [`crate::stats`] answers.

mod evaluation;
pub mod labels;
mod pairs;

pub use evaluation::{Evaluation, Measure, ScoreOptions, Sizes, unpaired};
pub use pairs::{Compared, test_pairs};

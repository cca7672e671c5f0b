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

use crate::base::error::quoted;
use crate::{Result, refuse};

/// The pairs to test grow with the square of this, and so may the tables.
const MAX_SYSTEMS: usize = 200;
/// How far from 1 a row's probabilities may sum, since they may have been rounded.
const SUM_TOLERANCE: f64 = 0.021;

fn check_system_names(systems: &[String]) -> Result<()> {
    if systems.len() > MAX_SYSTEMS {
        refuse!("{} systems are past the limit of {MAX_SYSTEMS}", systems.len(); "compare fewer");
    }
    if let Some((_, twice)) = systems.iter().enumerate().find(|(i, s)| systems[..*i].contains(s)) {
        refuse!("two systems are called {}", quoted(twice); "give each once, under its own name");
    }
    Ok(())
}

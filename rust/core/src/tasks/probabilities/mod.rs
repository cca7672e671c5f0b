//! The truth of each row, and a model's score for one class or for each.
//!
//! With `multilabel`, the truth is a set of labels and each column is scored by itself.
//!
//! One system's plain scores are kept as two lists, `split`, and anything else as `rows`. Either
//! gives the `steps` of a class, from which every ranking metric, curve and threshold follows.

mod at;
mod calibration;
mod changed;
mod classes;
mod columns;
mod confidence;
mod counter;
mod counts;
mod curves;
mod delong;
mod evaluation;
mod filter;
mod groups;
mod guarantee;
mod label_sets;
pub(crate) mod losses;
mod metric;
mod one_versus_rest;
mod operating_point;
mod problem;
mod ranked;
mod rows;
mod spec;
pub(crate) mod split;
pub(crate) mod steps;
mod threshold;
mod true_sets;
mod units;
mod validate;

pub use at::{label_sets_at, matrix_at};
pub use confidence::orient;
pub use curves::CurveKind;
pub use evaluation::ScoreEvaluation;
pub use spec::ScoreSpec;
pub use threshold::Objective;

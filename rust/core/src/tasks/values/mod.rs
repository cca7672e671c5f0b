//! One number in each row: a grade, a loss, or 0 or 1.
//!
//! [`ValueCounter`] gathers numbers into [`ValueCounts`], and other tasks use both for their losses.

mod counter;
mod counts;
mod evaluation;
mod mean;
mod powers;
mod spec;

pub use counter::ValueCounter;
pub use counts::{MAX_DISTINCT, ValueCounts};
pub use evaluation::ValueEvaluation;
pub use spec::ValueSpec;

//! Replicates, intervals and tests. `docs/statistics.md` gives the methods.
//!
//! Rows are never drawn one by one: a [`sample::Sample`] lists the distinct rows or groups, and a
//! replicate is one multinomial draw of how often each occurs.

mod alias;
mod difference;
mod distributions;
mod interval;
mod jackknife;
mod macro_average;
mod multinomial;
mod per_class;
mod permutation;
mod reach;
mod replicates;
mod sample;
mod statistic;

pub use difference::{Alternative, Difference, Test, TestMethod, paired, unpaired};
pub use interval::{Interval, IntervalMethod, intervals};
pub use per_class::class_intervals;
pub use replicates::{Plan, bootstrap};
pub use statistic::{Custom, Measure, Question};

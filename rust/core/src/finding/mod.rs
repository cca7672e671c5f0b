//! Finds the slices in which a system fails, or in which it is worse than another.
//!
//! A [`Census`] is shown the rows twice, by the listing of mistakes. The first pass is a `survey` of
//! the columns' values, from which `conditions` are made. In the second, `counting` counts each
//! condition and each pair. Then `search` tests them, and `clusters` allows for groups.

mod cells;
mod census;
mod clusters;
mod conditions;
mod counting;
mod held;
mod search;
mod survey;

pub use census::{Census, CensusRows, SearchPlan};
pub use conditions::{Condition, Operand};
pub use counting::SliceCount;
pub use search::{Finding, Findings};

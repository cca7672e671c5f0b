//! Finds the slices in which a system fails, or in which it is worse than another.
//!
//! A [`Census`] takes each row's outcome and values from the listing of mistakes. `conditions` turns
//! those into sets of rows, and `search` tests them alone and in pairs.

mod census;
mod conditions;
mod search;

pub use census::{Census, RowOutcome};
pub use conditions::{Condition, Operand};
pub use search::{Finding, Findings, SearchPlan, SliceCount, search};

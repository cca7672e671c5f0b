//! Counts of distinct rows, and how they merge. Nothing here knows the user's rules.
//!
//! Plain numbers are counted by `dense`, and all other labels by `coded`. Both end in a
//! [`Tally`] of sorted [`Cells`]. A tally of many systems keeps [`JointRows`] instead: see [`Storage`].

mod batch;
mod cells;
pub(crate) mod coded;
mod counters;
pub(crate) mod dense;
mod joint;
mod recoding;
mod stack;
mod state;
pub(crate) mod storage;

pub use crate::stats::{MAX_WEIGHT, Sums};
pub use batch::{Amounts, Batch};
pub use cells::{Cell, Cells, Entry};
pub use joint::{JointBuilder, JointRow, JointRows};
pub use stack::{Part, Stack};
pub use state::Tally;
pub(crate) use state::{ThreadCounts, check_same_keys, sizes};
pub use storage::{Storage, pairs};

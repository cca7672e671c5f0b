//! Feeds the batches of a [`Source`](crate::read::Source) to whatever consumes them.

mod counting;
mod mistakes;

pub use counting::{Counted, Request, count};

//! Feeds the batches of tables to whatever consumes them.

mod counting;
mod mistakes;
mod pairing;
mod roles;

pub use counting::{Counted, Files, count};
pub use roles::Request;

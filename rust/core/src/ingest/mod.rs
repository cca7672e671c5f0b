//! Feeds the batches of tables to whatever consumes them.

mod counting;
mod diagnostics;
mod documents;
mod pairing;
mod roles;

pub use counting::{Counted, Files, count};
pub use documents::{Documents, Labelling, Wanted};
pub use roles::Request;

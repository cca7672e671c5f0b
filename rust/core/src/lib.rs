//! The algorithms behind hitmiss, with no knowledge of Python.
//!
//! Rows are counted once into a task's state, and every estimate is computed from that.
//! `docs/architecture.md` shows how the modules depend on each other.

pub mod base;
pub mod column;
pub mod finding;
pub mod ingest;
pub mod io;
pub mod labels;
pub mod metrics;
pub mod prelude;
pub mod sklearn;
pub mod stats;
pub mod store;
pub mod tally;
pub mod tasks;
pub mod text;

pub use base::error::{Error, Result};

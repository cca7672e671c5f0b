//! The algorithms behind hitmiss, with no knowledge of Python.
//!
//! Rows are counted once into a [`count::Tally`]; every score is computed from that.
//! `docs/architecture.md` shows how the modules depend on each other.

pub mod column;
pub mod count;
pub mod error;
pub mod ingest;
pub mod labels;
pub mod memory;
pub mod metrics;
pub mod options;
pub mod parallel;
pub mod read;
pub mod resample;
pub mod simd;
pub mod store;
pub mod table;
pub mod text;

pub use error::{Error, Result};

//! What every other module builds on: errors, threads, vector back ends and memory.

pub mod error;
pub mod memory;
pub mod options;
pub mod parallel;
pub mod simd;
pub mod sort;

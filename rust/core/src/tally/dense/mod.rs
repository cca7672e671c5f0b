//! Counts pairs of small whole numbers straight into a square array, with no dictionary.

mod grid;
mod kernels;

pub use grid::Grid;
pub use kernels::{Ahead, ahead};

//! Corrections for many tests, and for a chosen threshold.

use hitmiss_core::stats::{Scale, corrections};

use crate::prelude::*;

#[pyfunction]
pub fn holm(p_values: Vec<f64>) -> Vec<f64> {
    corrections::holm(&p_values)
}

#[pyfunction]
pub fn rank_range(leads: Vec<f64>, p_values: Vec<f64>, level: f64) -> (usize, usize) {
    corrections::rank_range(&leads, &p_values, level).into()
}

#[pyfunction]
pub fn less_optimism(
    interval: [f64; 3],
    optimism: f64,
    range: [f64; 2],
    lower_is_better: bool,
) -> [f64; 3] {
    corrections::less_optimism(interval, optimism, Scale { range, lower_is_better })
}

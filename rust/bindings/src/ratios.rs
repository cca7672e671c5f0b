//! Per-class metrics of outcomes that were counted without a tally.

use hitmiss_core::metrics::{Outcomes, Ratio};
use numpy::PyReadonlyArray2;

use crate::prelude::*;

/// The named ratio of each column of TP, FP, FN and TN, which may be negative. NaN stands for 0/0.
#[pyfunction]
pub fn ratios<'py>(
    name: &str,
    outcomes: PyReadonlyArray2<'py, f64>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let table = outcomes.as_array();
    let Some(ratio) = Ratio::named(name).filter(|_| table.nrows() == 4) else {
        return Err(to_python(Error::input("give a ratio's name and four rows of outcomes")));
    };
    let values = table.columns().into_iter().map(|o| {
        let [above, below] = ratio.parts(Outcomes { tp: o[0], fp: o[1], fn_: o[2], tn: o[3] });
        if below == 0.0 { f64::NAN } else { above / below }
    });
    Ok(PyArray1::from_iter(outcomes.py(), values))
}

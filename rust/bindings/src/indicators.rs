//! The kernel behind the functions of `hitmiss.metrics` that take indicator matrices.

use hitmiss_core::tasks::multilabel::{self, SumBy};
use numpy::{PyArray2, PyArrayMethods};

use crate::prelude::*;
use crate::source::HeldColumn;

/// A row of TP, FP and FN for each label or for each row. `weights` are those of the other axis.
#[pyfunction]
pub fn indicator_sums<'py>(
    py: Python<'py>,
    truth: &Bound<PyAny>,
    pred: &Bound<PyAny>,
    by_row: bool,
    weights: Option<PyReadonlyArray1<f64>>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let truth = HeldColumn::new(truth, Field::Truth)?;
    let pred = HeldColumn::new(pred, Field::Pred(0))?;
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    let by = if by_row { SumBy::Row } else { SumBy::Label };
    let sums = run(py, |runtime| {
        multilabel::indicator_sums(runtime, [&truth.column(), &pred.column()], by, weights)
    })?;
    let shape = [sums.len(), 3];
    PyArray1::from_vec(py, sums.into_flattened()).reshape(shape)
}

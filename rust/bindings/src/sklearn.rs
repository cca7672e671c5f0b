//! The kernels behind the functions of `hitmiss.metrics`. Arrays are contiguous.

use hitmiss_core::metrics::{Outcomes, Ratio};
use hitmiss_core::sklearn::{Area, BinaryLoss, Steps, areas, sum_losses};
use hitmiss_core::tasks::multilabel::{self, SumBy};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray2};

use crate::prelude::*;
use crate::source::HeldColumn;

type Flat<'py, T> = PyReadonlyArray1<'py, T>;

fn check_shapes(agree: bool) -> PyResult<()> {
    agree.then_some(()).ok_or_else(|| to_python(Error::input("give arrays of the same rows")))
}

fn weights_of<'a>(weights: &'a Option<Flat<f64>>, rows: usize) -> PyResult<Option<&'a [f64]>> {
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    check_shapes(weights.is_none_or(|weights| weights.len() == rows)).map(|()| weights)
}

/// The distinct scores, highest first, with the TP and the FP at each.
#[pyfunction]
pub fn ranking_steps<'py>(
    py: Python<'py>,
    truth: Flat<u8>,
    scores: Flat<f64>,
    weights: Option<Flat<f64>>,
) -> PyResult<[Vector<'py, f64>; 3]> {
    let (truth, scores) = (truth.as_slice()?, scores.as_slice()?);
    check_shapes(truth.len() == scores.len())?;
    let weights = weights_of(&weights, truth.len())?;
    let steps = run(py, |runtime| Steps::new(runtime, truth, scores, weights))?;
    Ok([steps.thresholds, steps.tp, steps.fp].map(|column| PyArray1::from_vec(py, column)))
}

/// The ROC AUC of each `width` rows, or without `max_fpr` their average precision.
#[pyfunction]
pub fn ranking_areas<'py>(
    py: Python<'py>,
    truth: Flat<u8>,
    scores: Flat<f64>,
    width: usize,
    weights: Option<Flat<f64>>,
    max_fpr: Option<f64>,
) -> PyResult<Vector<'py, f64>> {
    let rows = (truth.as_slice()?, scores.as_slice()?);
    check_shapes(rows.0.len() == rows.1.len() && width > 0)?;
    let weights = weights_of(&weights, width)?;
    let area = max_fpr.map_or(Area::AveragePrecision, |max_fpr| Area::Roc { max_fpr });
    Ok(PyArray1::from_vec(py, run(py, |runtime| areas(runtime, rows, width, weights, area))?))
}

#[derive(FromPyObject)]
pub enum Truth<'py> {
    Wide(Flat<'py, i64>),
    Narrow(Flat<'py, u8>),
}

#[derive(FromPyObject)]
pub enum Probabilities<'py> {
    Wide(Flat<'py, f64>),
    Narrow(Flat<'py, f32>),
}

/// The sum of the log losses, or without `clip` of the squared errors, and the positive rows.
#[pyfunction]
pub fn loss_sum(
    py: Python,
    truth: Truth,
    probabilities: Probabilities,
    weights: Option<Flat<f64>>,
    clip: Option<f64>,
) -> PyResult<(f64, i64)> {
    let loss = clip.map_or(BinaryLoss::Squared, |clip| BinaryLoss::Log { clip });
    macro_rules! sum {
        ($truth:ident, $probabilities:ident) => {{
            let (y, p) = ($truth.as_slice()?, $probabilities.as_slice()?);
            check_shapes(y.len() == p.len())?;
            let weights = weights_of(&weights, y.len())?;
            run(py, |runtime| sum_losses(runtime, y, p, weights, loss))
        }};
    }
    match (truth, probabilities) {
        (Truth::Wide(y), Probabilities::Wide(p)) => sum!(y, p),
        (Truth::Wide(y), Probabilities::Narrow(p)) => sum!(y, p),
        (Truth::Narrow(y), Probabilities::Wide(p)) => sum!(y, p),
        (Truth::Narrow(y), Probabilities::Narrow(p)) => sum!(y, p),
    }
}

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

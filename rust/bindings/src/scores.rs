//! The kernels behind the functions of `hitmiss.metrics` that take scores. Arrays are contiguous.

use hitmiss_core::sklearn::{Area, BinaryLoss, Steps, areas, sum_losses};

use crate::prelude::*;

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

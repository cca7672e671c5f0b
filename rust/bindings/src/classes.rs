//! What the views of all tasks with classes share.

use hitmiss_core::metrics::Outcomes;
use hitmiss_core::tally::Entry;
use hitmiss_core::tasks::ByClass;

use crate::evaluation::{PyScoreOptions, TaskView};
use crate::prelude::*;
use crate::to_columns;

/// Truths, predictions and amounts: whole numbers unless the rows have weights.
pub type PyCells<'py> = (Vector<'py, u32>, Vector<'py, u32>, Object<'py>);

pub fn to_cells(py: Python, all: impl Iterator<Item = Entry> + Clone, weighted: bool) -> PyCells {
    let truths = PyArray1::from_iter(py, all.clone().map(|entry| entry.cell.truth()));
    let preds = PyArray1::from_iter(py, all.clone().map(|entry| entry.cell.a()));
    let amounts = match weighted {
        true => PyArray1::from_iter(py, all.map(|entry| entry.sums.mass)).into_any(),
        false => PyArray1::from_iter(py, all.map(|entry| entry.sums.rows as i64)).into_any(),
    };
    (truths, preds, amounts)
}

#[pyclass(frozen, subclass, extends = TaskView, module = "hitmiss._native")]
pub struct ClassView(pub Arc<dyn ByClass>);

#[pymethods]
impl ClassView {
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.class_labels())
    }

    #[getter]
    fn n_classes(&self) -> usize {
        self.0.class_count()
    }

    fn averaged<'py>(
        &self,
        py: Python<'py>,
        options: PyScoreOptions,
    ) -> PyResult<Vector<'py, bool>> {
        Ok(self.0.averaged(&options.read()?).map_err(to_python)?.into_pyarray(py))
    }

    fn per_class<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        zero_division: f64,
    ) -> PyResult<Vector<'py, f64>> {
        Ok(self.0.per_class(metric, zero_division).map_err(to_python)?.into_pyarray(py))
    }

    /// The low and the high end for each metric and class, in turn.
    fn class_intervals<'py>(
        &self,
        py: Python<'py>,
        metrics: Vec<String>,
        confidence: f64,
        stratify: bool,
    ) -> PyResult<Vector<'py, f64>> {
        let bounds =
            run(py, |runtime| self.0.class_intervals(runtime, &metrics, confidence, stratify))?;
        Ok(bounds.into_flattened().into_pyarray(py))
    }

    fn row_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, i64>; 4] {
        to_columns(py, &self.0.row_outcomes())
    }

    fn mass_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, f64>; 4] {
        to_columns(py, &Vec::from_iter(self.0.mass_outcomes().into_iter().map(Outcomes::to_array)))
    }

    fn top_confusions<'py>(&self, py: Python<'py>, count: usize) -> PyResult<PyCells<'py>> {
        let found = run(py, |runtime| self.0.confused_pairs(runtime, count))?;
        Ok(to_cells(py, found.into_iter(), self.0.sizes().weighted))
    }

    /// For each class in turn: its support, each system's F1, their difference's bounds, and p.
    fn moves<'py>(&self, py: Python<'py>, confidence: f64) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let moves = run(py, |runtime| self.0.moves(runtime, confidence))?;
        let numbers = moves.into_iter().flat_map(|own| {
            let ([a, b], [low, high]) = (own.scores, own.bounds);
            [own.support, a, b, low, high, own.p_value]
        });
        Ok(Vec::from_iter(numbers).into_pyarray(py))
    }
}

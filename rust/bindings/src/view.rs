//! The labels, cells and scores of a confusion matrix.

use std::sync::Arc;

use hitmiss_core::labels;
use hitmiss_core::metrics::Outcomes;
use hitmiss_core::tally::Entry;
use hitmiss_core::tasks::labels::{LabelEvaluation, View, chosen_classes, per_class};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::evaluation::{PyScoreOptions, TaskView};
use crate::labels::{option_labels, to_tuple};
use crate::runtime::{run, to_python};
use crate::{Object, Vector, to_columns};

#[pyclass(frozen, extends = TaskView, name = "View", module = "hitmiss._native")]
pub struct PyView(pub Arc<LabelEvaluation>);

impl PyView {
    fn view(&self) -> &View {
        self.0.view()
    }

    /// Truths, predictions and amounts: whole numbers unless the rows have weights.
    fn columns<'py>(
        &self,
        py: Python<'py>,
        entries: impl Iterator<Item = Entry> + Clone,
    ) -> (Vector<'py, u32>, Vector<'py, u32>, Object<'py>) {
        let truths = PyArray1::from_iter(py, entries.clone().map(|entry| entry.cell.truth()));
        let preds = PyArray1::from_iter(py, entries.clone().map(|entry| entry.cell.a()));
        let amounts = match self.view().flat.is_weighted() {
            true => PyArray1::from_iter(py, entries.map(|entry| entry.mass)).into_any(),
            false => PyArray1::from_iter(py, entries.map(|entry| entry.rows as i64)).into_any(),
        };
        (truths, preds, amounts)
    }
}

#[pymethods]
impl PyView {
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.view().labels.to_vec())
    }

    #[getter]
    fn n_labels(&self) -> usize {
        self.view().labels.len()
    }

    #[getter]
    fn n_classes(&self) -> usize {
        self.view().classes
    }

    #[getter]
    fn binary(&self) -> bool {
        self.view().is_binary()
    }

    #[getter]
    fn is_scale(&self) -> bool {
        self.view().is_scale
    }

    /// A predicted label's position, its better name's, and the share of rows that would be right.
    fn likely_renaming(&self) -> Option<([usize; 2], f64)> {
        self.view().likely_renaming().map(|found| (found.example, found.share))
    }

    /// Each way in which some of `labels` barely differ, the positions of two, and how many pairs.
    #[staticmethod]
    fn lookalikes(labels: Object) -> PyResult<Vec<(&'static str, [usize; 2], usize)>> {
        let found = labels::lookalikes(&option_labels("labels", &labels)?).into_iter();
        Ok(found.map(|found| (found.difference.name(), found.example, found.pairs)).collect())
    }

    /// Whether `include=` or `exclude=` leaves each class in the averages.
    fn averaged<'py>(
        &self,
        py: Python<'py>,
        options: PyScoreOptions,
    ) -> PyResult<Vector<'py, bool>> {
        let chosen = chosen_classes(self.view(), &options.read()?).map_err(to_python)?;
        let kept = |class: usize| chosen.as_ref().is_none_or(|chosen| chosen[class]);
        Ok(PyArray1::from_iter(py, (0..self.view().classes).map(kept)))
    }

    fn per_class<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        zero_division: f64,
    ) -> PyResult<Vector<'py, f64>> {
        let values = per_class(self.view(), &self.0.observed().masses, metric, zero_division);
        Ok(values.map_err(to_python)?.into_pyarray(py))
    }

    /// The low and the high end for each class, in turn.
    fn class_intervals<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        confidence: f64,
        stratify: bool,
    ) -> PyResult<Vector<'py, f64>> {
        let bounds =
            run(py, |runtime| self.0.class_intervals(runtime, metric, confidence, stratify))?;
        Ok(bounds.into_flattened().into_pyarray(py))
    }

    /// TP, FP, FN and TN for each label, in rows.
    fn row_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, i64>; 4] {
        to_columns(py, &self.0.row_outcomes())
    }

    /// The same by weight.
    fn mass_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, f64>; 4] {
        let observed = self.0.observed();
        let each = observed.masses.outcomes().take(self.n_labels()).map(Outcomes::to_array);
        to_columns(py, &Vec::from_iter(each))
    }

    /// Which labels the first (0) or second (1) system's own matrix has.
    fn labels_of<'py>(&self, py: Python<'py>, system: usize) -> Vector<'py, bool> {
        self.0.labels_of(system).into_pyarray(py)
    }

    fn cells<'py>(&self, py: Python<'py>) -> (Vector<'py, u32>, Vector<'py, u32>, Object<'py>) {
        self.columns(py, self.view().flat.iter().filter(|entry| entry.mass > 0.0))
    }

    fn top_confusions<'py>(
        &self,
        py: Python<'py>,
        count: usize,
    ) -> (Vector<'py, u32>, Vector<'py, u32>, Object<'py>) {
        self.columns(py, self.view().top_confusions(count).into_iter())
    }
}

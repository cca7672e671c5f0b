//! A ledger's labels, cells and scores.

use std::borrow::Cow;

use hitmiss_core::base::options::{EXCLUDE, INCLUDE, POS_LABEL};
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::labels;
use hitmiss_core::metrics::{self, Counts, Options, Scorer};
use hitmiss_core::stats::{Measure, Question};
use hitmiss_core::tally::Entry;
use hitmiss_core::tasks::labels::View;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::labels::{option_label, option_labels, to_tuple};
use crate::runtime::to_python;

type Object<'py> = Bound<'py, PyAny>;
type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// `pos_label`, `include`, `exclude` and `zero_division`.
#[derive(FromPyObject)]
pub struct ScoreOptions<'py>(Option<Object<'py>>, Option<Object<'py>>, Option<Object<'py>>, f64);

impl ScoreOptions<'_> {
    pub fn read(self) -> PyResult<Options> {
        Ok(Options {
            pos_label: self.0.map(|label| option_label(POS_LABEL, &label)).transpose()?,
            include: self.1.map(|labels| option_labels(INCLUDE, &labels)).transpose()?,
            exclude: self.2.map(|labels| option_labels(EXCLUDE, &labels)).transpose()?,
            zero_division: self.3,
        })
    }
}

#[pyclass(frozen, name = "View", module = "hitmiss._native")]
pub struct PyView {
    pub view: View,
    /// The view without its absent classes, if they are most, as in a slice.
    present: Option<View>,
    /// Of the first system, by weight. They follow `present` if there is one.
    counts: Counts,
}

fn masses(view: &View) -> Counts {
    Counts::of(view, 0, |entry| entry.mass)
}

impl PyView {
    pub fn new(runtime: &Runtime, view: View) -> hitmiss_core::Result<Self> {
        let present = view.without_absent(runtime)?;
        Ok(Self { counts: masses(present.as_ref().unwrap_or(&view)), present, view })
    }

    /// The counts of all labels.
    fn counts(&self) -> Cow<'_, Counts> {
        match self.present {
            None => Cow::Borrowed(&self.counts),
            Some(_) => Cow::Owned(masses(&self.view)),
        }
    }

    /// The question of these measures, on the smallest view that answers it.
    pub fn question<'a>(&'a self, measures: &'a [Measure], options: &'a Options) -> Question<'a> {
        let can_skip = |measure: &Measure| matches!(measure, Measure::Named(name) if metrics::can_skip_absent(name, options));
        let present = self.present.as_ref().filter(|_| measures.iter().all(can_skip));
        Question { view: present.unwrap_or(&self.view), measures, options }
    }

    /// Truths, predictions and amounts: whole numbers unless the rows have weights.
    fn columns<'py>(
        &self,
        py: Python<'py>,
        entries: impl Iterator<Item = Entry> + Clone,
    ) -> (Vector<'py, u32>, Vector<'py, u32>, Object<'py>) {
        let truths = PyArray1::from_iter(py, entries.clone().map(|entry| entry.cell.truth()));
        let preds = PyArray1::from_iter(py, entries.clone().map(|entry| entry.cell.a()));
        let amounts = match self.weighted() {
            true => PyArray1::from_iter(py, entries.map(|entry| entry.mass)).into_any(),
            false => PyArray1::from_iter(py, entries.map(|entry| entry.rows as i64)).into_any(),
        };
        (truths, preds, amounts)
    }
}

#[pymethods]
impl PyView {
    fn __eq__(&self, other: &Self) -> bool {
        self.view == other.view
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.view.labels.to_vec())
    }

    #[getter]
    fn n_labels(&self) -> usize {
        self.view.labels.len()
    }

    #[getter]
    fn n_classes(&self) -> usize {
        self.view.classes
    }

    /// How many cells a replicate has to draw or add up.
    #[getter]
    fn n_cells(&self) -> usize {
        if self.view.tally.groups.is_empty() { self.view.flat.len() } else { self.view.cells.len() }
    }

    #[getter]
    fn n_rows(&self) -> u64 {
        self.view.rows
    }

    #[getter]
    fn n_skipped(&self) -> u64 {
        self.view.skipped()
    }

    #[getter]
    fn n_skipped_for_truth(&self) -> u64 {
        self.view.skipped_for_truth()
    }

    #[getter]
    fn n_groups(&self) -> Option<usize> {
        self.view.groups()
    }

    #[getter]
    fn weighted(&self) -> bool {
        self.view.flat.is_weighted()
    }

    #[getter]
    fn sliced(&self) -> bool {
        !self.view.tally.slices.is_empty()
    }

    #[getter]
    fn binary(&self) -> bool {
        self.view.is_binary()
    }

    #[getter]
    fn is_scale(&self) -> bool {
        self.view.is_scale
    }

    /// A predicted label's position, its better name's, and the share of rows that would be right.
    fn likely_renaming(&self) -> Option<([usize; 2], f64)> {
        self.view.likely_renaming().map(|found| (found.example, found.share))
    }

    /// Each way in which some of `labels` barely differ, the positions of two, and how many pairs.
    #[staticmethod]
    fn lookalikes(labels: Object) -> PyResult<Vec<(&'static str, [usize; 2], usize)>> {
        let found = labels::lookalikes(&option_labels("labels", &labels)?).into_iter();
        Ok(found.map(|found| (found.difference.name(), found.example, found.pairs)).collect())
    }

    fn score(&self, metric: &str, options: ScoreOptions) -> PyResult<f64> {
        let options = options.read()?;
        let (view, counts) = match &self.present {
            Some(present) if metrics::can_skip_absent(metric, &options) => {
                (present, Cow::Borrowed(&self.counts))
            }
            _ => (&self.view, self.counts()),
        };
        let scorer = Scorer::new(view, 0, &counts, metric, &options).map_err(to_python)?;
        Ok(scorer.estimate(view, 0, &counts))
    }

    /// Whether `include=` or `exclude=` leaves each class in the averages.
    fn averaged<'py>(&self, py: Python<'py>, options: ScoreOptions) -> PyResult<Vector<'py, bool>> {
        let chosen = metrics::chosen_classes(&self.view, &options.read()?).map_err(to_python)?;
        let kept = |class: usize| chosen.as_ref().is_none_or(|chosen| chosen[class]);
        Ok(PyArray1::from_iter(py, (0..self.view.classes).map(kept)))
    }

    fn per_class<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        zero_division: f64,
    ) -> PyResult<Vector<'py, f64>> {
        let values = metrics::per_class(&self.view, &self.counts(), metric, zero_division);
        Ok(values.map_err(to_python)?.into_pyarray(py))
    }

    /// TP, FP, FN and TN for each label, in rows.
    fn row_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, i64>; 4] {
        let counts = Counts::of(&self.view, 0, |entry| entry.rows as i64);
        let four = |&[tp, fp, fn_]: &[i64; 3]| [tp, fp, fn_, self.view.rows as i64 - tp - fp - fn_];
        let each = || counts.0[..self.n_labels()].iter().map(four);
        [0, 1, 2, 3].map(|which| PyArray1::from_iter(py, each().map(|four| four[which])))
    }

    /// Which labels the first (0) or second (1) system's own matrix has.
    fn labels_of<'py>(&self, py: Python<'py>, system: usize) -> Vector<'py, bool> {
        let declared =
            if self.view.resolver.rules.labels.is_some() { self.view.classes } else { 0 };
        let rows = Counts::of(&self.view, system, |entry| entry.rows);
        PyArray1::from_iter(py, (0..self.n_labels()).map(|i| i < declared || rows.0[i] != [0; 3]))
    }

    /// The same by weight.
    fn mass_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, f64>; 4] {
        let counts = self.counts();
        let each = || counts.outcomes().take(self.n_labels()).map(|o| [o.tp, o.fp, o.fn_, o.tn]);
        [0, 1, 2, 3].map(|which| PyArray1::from_iter(py, each().map(|four| four[which])))
    }

    fn cells<'py>(&self, py: Python<'py>) -> (Vector<'py, u32>, Vector<'py, u32>, Object<'py>) {
        self.columns(py, self.view.flat.iter().filter(|entry| entry.mass > 0.0))
    }

    fn top_confusions<'py>(
        &self,
        py: Python<'py>,
        count: usize,
    ) -> (Vector<'py, u32>, Vector<'py, u32>, Object<'py>) {
        self.columns(py, self.view.top_confusions(count).into_iter())
    }
}

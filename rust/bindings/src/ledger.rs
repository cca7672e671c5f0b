//! The immutable state behind a `ConfusionMatrix` or a `Comparison`.

use hitmiss_core::base::options;
use hitmiss_core::column::Numbers;
use hitmiss_core::labels::{Dictionary, Rules, UnknownRule};
use hitmiss_core::tally::Tally;
use hitmiss_core::tasks::labels::{LabelEvaluation, Ledger, Setup};
use numpy::{PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use crate::Object;
use crate::arrays;
use crate::files::{FileRequest, Outcome};
use crate::labels::{
    describe_missing, missing_rule, option_label, option_labels, to_object, to_tuple,
};
use crate::runtime::{backend, choose, run, to_python};
use crate::source::Sources;
use crate::view::PyView;

const UNKNOWN: [(&str, UnknownRule); 2] =
    [("auto", UnknownRule::Auto), ("wrong", UnknownRule::Wrong)];

#[pyclass(frozen, name = "Ledger", module = "hitmiss._native")]
pub struct PyLedger(pub Ledger);

#[pymethods]
impl PyLedger {
    #[new]
    #[pyo3(signature = (*, labels, label_map, fold_case, ignore_true, missing, unknown, threshold, system_thresholds, class_axis, from_file))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        labels: Option<Object>,
        label_map: Vec<(Object, Object)>,
        fold_case: bool,
        ignore_true: Object,
        missing: &str,
        unknown: &str,
        threshold: Option<f64>,
        system_thresholds: Vec<(String, f64)>,
        class_axis: Option<i64>,
        from_file: bool,
    ) -> PyResult<Self> {
        let renamed = |label| option_label(options::LABEL_MAP, label);
        let label_map = label_map.iter().map(|(old, new)| Ok((renamed(old)?, renamed(new)?)));
        let mut rules = Rules {
            labels: labels.map(|labels| option_labels(options::LABELS, &labels)).transpose()?,
            label_map: label_map.collect::<PyResult<_>>()?,
            fold_case,
            ignore_true: option_labels(options::IGNORE_TRUE, &ignore_true)?,
            missing: missing_rule(missing)?,
            unknown: choose(options::UNKNOWN, unknown, &UNKNOWN)?,
        };
        rules.label_map.sort();
        rules.ignore_true.sort();
        let system_thresholds = system_thresholds.into_iter().collect();
        let setup = Setup { threshold, system_thresholds, class_axis, ..Setup::default() };
        Ledger::new(rules, from_file, setup).map(Self).map_err(to_python)
    }

    fn count_files(&self, py: Python, files: &FileRequest) -> PyResult<Outcome<Self>> {
        files.count(py, &self.0, Self)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, |runtime| self.0.to_bytes(runtime))?))
    }

    /// A ledger with these options that holds only the given rows.
    #[pyo3(signature = (truth, preds, extras=[None, None, None, None], order=None, gridded=false))]
    fn count<'py>(
        &self,
        truth: Object<'py>,
        preds: Vec<Object<'py>>,
        extras: [Option<Object<'py>>; 4],
        order: Option<Object<'py>>,
        gridded: bool,
    ) -> PyResult<Self> {
        let py = truth.py();
        let sources = Sources::new(Some(&truth), &preds, extras)?;
        let batch = sources.batch();
        let mut counted = run(py, |runtime| self.0.count(runtime, &batch))?;
        counted.setup.order =
            order.map(|o| option_labels("y_true", &o)).transpose()?.map(Into::into);
        counted.setup.gridded = gridded;
        Ok(Self(counted))
    }

    /// Fails unless each true label is one of the classes that a system has scores for.
    fn check_columns(&self, classes: Object) -> PyResult<()> {
        let classes = option_labels("y_pred", &classes)?;
        hitmiss_core::tasks::labels::check_columns(&self.0, &classes).map_err(to_python)
    }

    /// This ledger and a short batch of arrays or tensors, or `None` if it must be counted now.
    fn deferring(&self, truth: &Object, pred: &Object, groups: Option<&Object>) -> Option<Self> {
        let (truth, pred) = (plain_array(truth)?, plain_array(pred)?);
        let groups = groups.map_or(Some(None), |given| plain_array(given).map(Some))?;
        let width = match *pred.shape() {
            [_] => None,
            [rows, width] if truth.shape() == [rows] => Some(width),
            _ => return None,
        };
        fn row<'a>(array: &'a arrays::Array) -> Option<Numbers<'a>> {
            arrays::numbers(array).ok().filter(|_| array.ndim() == 1)
        }
        let groups = groups.as_ref().map_or(Some(None), |given| row(given).map(Some))?;
        let pred = (&arrays::numbers(&pred).ok()?, width);
        self.0.deferring(&row(&truth)?, pred, groups.as_ref(), backend()).map(Self)
    }

    /// As `count`, where each given row stands for many. `sums` has two numbers for each.
    #[pyo3(signature = (truth, preds, rows, sums=None, group=None, slice=None))]
    fn count_aggregated<'py>(
        &self,
        truth: Object<'py>,
        preds: Vec<Object<'py>>,
        rows: PyReadonlyArray1<u64>,
        sums: Option<PyReadonlyArray1<f64>>,
        group: Option<Object<'py>>,
        slice: Option<Object<'py>>,
    ) -> PyResult<Self> {
        let sources = Sources::new(Some(&truth), &preds, [None, group, slice, None])?;
        let (batch, rows) = (sources.batch(), rows.as_slice()?);
        let sums =
            sums.as_ref().map(|sums| sums.as_slice()).transpose()?.map(|sums| sums.as_chunks().0);
        run(truth.py(), |runtime| self.0.count_aggregated(runtime, &batch, rows, sums)).map(Self)
    }

    /// A ledger with these options that holds the given cells, whose labels are positions.
    fn count_cells(
        &self,
        labels: Object,
        truths: PyReadonlyArray1<u32>,
        preds: PyReadonlyArray1<u32>,
        counts: PyReadonlyArray1<u64>,
    ) -> PyResult<Self> {
        let mut known = Dictionary::of_classes(false);
        let given = option_labels("counts", &labels)?;
        let codes = given
            .iter()
            .map(|label| known.code(label).map_err(|problem| to_python(problem.into())));
        let codes = codes.collect::<PyResult<Vec<_>>>()?;
        let places = truths.as_slice()?.iter().zip(preds.as_slice()?);
        let places = places.map(|(&truth, &pred)| [codes[truth as usize], codes[pred as usize]]);
        let cells: Vec<_> = places.zip(counts.as_slice()?.iter().copied()).collect();
        let tally =
            run(labels.py(), |runtime| Tally::from_counts(runtime, known.into_labels(), &cells))?;
        self.0.with_tally(tally).map(Self).map_err(to_python)
    }

    fn merge(&self, py: Python, other: &Self) -> PyResult<Self> {
        run(py, |runtime| self.0.merge(runtime, &other.0)).map(Self)
    }

    /// Whether two matrices show the same rows, or two comparisons do for each pair of systems.
    fn equals(&self, py: Python, other: &Self) -> PyResult<bool> {
        run(py, |runtime| match self.0.setup.is_comparison {
            true => self.0.equals(runtime, &other.0),
            false => Ok(self.0.view(runtime, 0, 0)? == other.0.view(runtime, 0, 0)?),
        })
    }

    #[pyo3(signature = (a=0, b=0))]
    fn view(&self, py: Python, a: usize, b: usize) -> PyResult<Py<PyView>> {
        let evaluation =
            run(py, |runtime| LabelEvaluation::new(runtime, self.0.view(runtime, a, b)?));
        PyView::new(py, evaluation?)
    }

    /// Whether the weights look like counts of rows.
    fn looks_added_up(&self, py: Python) -> PyResult<bool> {
        run(py, |runtime| self.0.looks_added_up(runtime))
    }

    /// These options for a comparison. The ledger must have no rows.
    fn naming(&self, systems: Vec<String>) -> PyResult<Self> {
        self.0.naming(systems).map(Self).map_err(to_python)
    }

    #[getter]
    fn task(&self) -> &'static str {
        "labels"
    }

    #[getter]
    fn is_comparison(&self) -> bool {
        self.0.setup.is_comparison
    }

    #[getter]
    fn systems(&self) -> Vec<String> {
        self.0.setup.systems.clone()
    }

    fn system(&self, py: Python, index: usize) -> PyResult<Self> {
        run(py, |runtime| self.0.system(runtime, index)).map(Self)
    }

    fn by_slice<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Object<'py>, Self)>> {
        let slices = run(py, |runtime| self.0.by_slice(runtime))?;
        slices.into_iter().map(|(value, part)| Ok((to_object(py, &value)?, Self(part)))).collect()
    }

    /// The label that each of `count` scores stands for.
    fn score_labels<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyTuple>> {
        let labels = self.0.resolver().score_labels(count, self.0.setup.has_threshold());
        to_tuple(py, &labels.map_err(to_python)?)
    }

    /// The rules that differ from the defaults, by the constructor's names.
    fn rules<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (rules, changed) = (&self.0.resolver().rules, PyDict::new(py));
        describe_rules(rules, &changed)?;
        Ok(changed)
    }

    #[getter]
    fn size(&self) -> (u64, usize) {
        self.0.size()
    }

    /// The threshold of each system in order, or an empty list.
    fn thresholds(&self) -> PyResult<Vec<f64>> {
        self.0.setup.check_thresholds().map_err(to_python)?;
        Ok((0..self.0.systems()).filter_map(|system| self.0.setup.threshold_of(system)).collect())
    }

    #[getter]
    fn class_axis(&self) -> Option<i64> {
        self.0.setup.class_axis
    }

    #[getter]
    fn gridded(&self) -> bool {
        self.0.setup.gridded
    }
}

/// Adds the rules that differ from the defaults, by the constructor's names.
pub fn describe_rules(rules: &Rules, changed: &Bound<PyDict>) -> PyResult<()> {
    let py = changed.py();
    if let Some(labels) = &rules.labels {
        changed.set_item("labels", to_tuple(py, labels)?)?;
    }
    if !rules.label_map.is_empty() {
        let renamed = PyDict::new(py);
        for (old, new) in &rules.label_map {
            renamed.set_item(to_object(py, old)?, to_object(py, new)?)?;
        }
        changed.set_item("label_map", renamed)?;
    }
    if rules.fold_case {
        changed.set_item("fold_case", true)?;
    }
    if !rules.ignore_true.is_empty() {
        changed.set_item("ignore_true", to_tuple(py, &rules.ignore_true)?)?;
    }
    describe_missing(rules.missing, changed)?;
    if rules.unknown != UnknownRule::default() {
        changed.set_item("unknown", UNKNOWN[rules.unknown as usize].0)?;
    }
    Ok(())
}

/// A numpy array as it is, or the one that a PyTorch tensor in main memory shows itself as.
fn plain_array<'py>(given: &Object<'py>) -> Option<arrays::Array<'py>> {
    if let Ok(array) = given.cast_exact::<PyUntypedArray>() {
        return Some(array.clone());
    }
    let py = given.py();
    let is_tracked = given.getattr_opt(intern!(py, "requires_grad")).ok()??.is_truthy().ok()?;
    let tensor = if is_tracked { &given.call_method0(intern!(py, "detach")).ok()? } else { given };
    tensor.call_method0(intern!(py, "numpy")).ok()?.cast_into_exact().ok()
}

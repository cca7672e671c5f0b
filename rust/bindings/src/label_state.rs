//! What the state of labels can do beyond that of any task.

use hitmiss_core::tally::{Batch, Sums, Tally};
use hitmiss_core::tasks::labels::{LabelSpec, LabelState};
use hitmiss_core::tasks::state::Counts;
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;

use crate::arrays;
use crate::prelude::*;
use crate::rules::to_resolver;
use crate::runtime::backend;
use crate::source::{Extras, Sources};
use crate::state::{NewState, PyState};

#[pyfunction]
pub fn labels_state(
    rules: &Object,
    threshold: Option<f64>,
    system_thresholds: Vec<(String, f64)>,
    class_axis: Option<i64>,
) -> PyResult<NewState> {
    let mut spec = LabelSpec::new(to_resolver(rules)?);
    (spec.threshold, spec.class_axis) = (threshold, class_axis);
    spec.system_thresholds.extend(system_thresholds);
    Ok(NewState::of(LabelState::new(spec)))
}

#[pyclass(frozen, extends = PyState, name = "LabelState", module = "hitmiss._native")]
pub struct PyLabelState(pub Arc<LabelState>);

#[pymethods]
impl PyLabelState {
    /// The same rows, with the categories of their truth, and whether they were a grid's elements.
    fn arranged(&self, order: Option<Object>, gridded: bool) -> PyResult<NewState> {
        let mut state = LabelState::clone(&self.0);
        state.spec.order = order.map(|o| option_labels("y_true", &o)).transpose()?.map(Into::into);
        state.spec.gridded = gridded;
        Ok(NewState::of(state))
    }

    /// Fails unless each true label is one of the classes that a system has scores for.
    fn check_columns(&self, classes: Object) -> PyResult<()> {
        let classes = option_labels("y_pred", &classes)?;
        hitmiss_core::tasks::labels::check_columns(&self.0, &classes).map_err(to_python)
    }

    /// This state and a short batch of arrays or tensors, or `None` if it must be counted now.
    fn deferring(
        &self,
        truth: &Object,
        pred: &Object,
        groups: Option<&Object>,
    ) -> Option<NewState> {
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
        self.0.try_deferring(&row(&truth)?, pred, groups.as_ref(), backend()).map(NewState::of)
    }

    /// As `count`, where each given row stands for many. `sums` has two numbers for each.
    fn count_aggregated<'py>(
        &self,
        truth: Object<'py>,
        preds: Vec<Object<'py>>,
        rows: PyReadonlyArray1<u64>,
        sums: Option<PyReadonlyArray1<f64>>,
        extras: Extras<'py>,
    ) -> PyResult<NewState> {
        let sources = Sources::new(Some(&truth), &preds, extras)?;
        let (rows, weights) =
            (rows.as_slice()?, sums.as_ref().map(|own| own.as_slice()).transpose()?);
        let mut sums = Vec::from_iter(rows.iter().copied().map(Sums::unweighted));
        for (own, &[mass, squares]) in
            sums.iter_mut().zip(weights.unwrap_or_default().as_chunks().0)
        {
            (own.mass, own.squares) = (mass, squares);
        }
        if !sums.iter().all(|own| own.rows == 0 || own.are_possible()) {
            return Err(to_python(
                message!("a sum of weights is out of range"; "check {SAMPLE_WEIGHT}").into(),
            ));
        }
        let batch = Batch { sums: Some((&sums, weights.is_some())), ..sources.batch() };
        run(truth.py(), |runtime| Tally::count(&self.0, runtime, &batch)).map(NewState::of)
    }

    /// The label that each of `count` scores stands for.
    fn score_labels<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyTuple>> {
        let labels = self.0.spec.resolver.score_labels(count, self.0.spec.has_threshold());
        to_tuple(py, &labels.map_err(to_python)?)
    }

    /// The threshold of each system in order, or an empty list.
    fn thresholds(&self) -> PyResult<Vec<f64>> {
        self.0.check_thresholds().map_err(to_python)?;
        Ok((0..self.0.systems()).filter_map(|system| self.0.threshold_of(system)).collect())
    }

    /// At least how many distinct labels the rows have.
    #[getter]
    fn least_labels(&self) -> usize {
        self.0.parts().iter().map(|part| part.labels.len()).max().unwrap_or(0)
    }

    #[getter]
    fn class_axis(&self) -> Option<i64> {
        self.0.spec.class_axis
    }

    #[getter]
    fn gridded(&self) -> bool {
        self.0.spec.gridded
    }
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

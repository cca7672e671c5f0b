//! The options and the view of per-row values.

use std::sync::Arc;

use hitmiss_core::base::options::LABEL_MAP;
use hitmiss_core::tasks::state::SlicedState;
use hitmiss_core::tasks::values::{ValueEvaluation, ValueSpec};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::evaluation::TaskView;
use crate::labels::{describe_missing, missing_rule, option_label, to_object};
use crate::runtime::to_python;
use crate::state::{Bindings, NewState};

#[pyfunction]
pub fn values_state(
    bounds: Option<[f64; 2]>,
    lower_is_better: bool,
    label_map: Vec<(Bound<PyAny>, f64)>,
    missing: &str,
) -> PyResult<NewState> {
    let grades =
        label_map.iter().map(|(grade, number)| Ok((option_label(LABEL_MAP, grade)?, *number)));
    let (label_map, missing) = (grades.collect::<PyResult<_>>()?, missing_rule(missing)?);
    let spec = ValueSpec { bounds, lower_is_better, label_map, missing, is_open: false }.checked();
    Ok(NewState::of(SlicedState::new(spec.map_err(to_python)?)))
}

impl Bindings for ValueSpec {
    type Evaluation = ValueEvaluation;

    fn view(py: Python, evaluation: Arc<ValueEvaluation>) -> PyResult<Py<PyAny>> {
        TaskView::extended(py, evaluation.clone(), ValuesView(evaluation)).map(Py::into_any)
    }

    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()> {
        if let Some([low, high]) = self.bounds {
            options.set_item("bounds", (low, high))?;
        }
        if self.lower_is_better {
            options.set_item("lower_is_better", true)?;
        }
        if !self.label_map.is_empty() {
            let grades = PyDict::new(options.py());
            for (grade, number) in &self.label_map {
                grades.set_item(to_object(options.py(), grade)?, number)?;
            }
            options.set_item("label_map", grades)?;
        }
        describe_missing(self.missing, options)
    }
}

#[pyclass(frozen, extends = TaskView, module = "hitmiss._native")]
pub struct ValuesView(Arc<ValueEvaluation>);

#[pymethods]
impl ValuesView {
    fn std_error(&self, metric: &str) -> PyResult<f64> {
        self.0.std_error(metric).map_err(to_python)
    }

    /// The least and the greatest value.
    #[getter]
    fn seen(&self) -> [f64; 2] {
        self.0.range()
    }

    #[getter]
    fn binary(&self) -> bool {
        self.0.is_binary()
    }
}

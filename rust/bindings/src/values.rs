//! The options and the view of per-row values.

use hitmiss_core::base::options::LABEL_MAP;
use hitmiss_core::tasks::state::SlicedState;
use hitmiss_core::tasks::values::{ValueEvaluation, ValueSpec};

use crate::evaluation::TaskView;
use crate::labels::missing_rule;
use crate::prelude::*;
use crate::state::NewState;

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

#[pyclass(frozen, extends = TaskView, module = "hitmiss._native")]
pub struct ValuesView(pub Arc<ValueEvaluation>);

#[pymethods]
impl ValuesView {
    fn std_error(&self, py: Python, metric: &str) -> PyResult<f64> {
        run(py, |runtime| self.0.std_error(runtime, metric))
    }

    /// The least and the greatest value.
    #[getter]
    fn seen(&self) -> [f64; 2] {
        self.0.extent.range
    }

    #[getter]
    fn binary(&self) -> bool {
        self.0.extent.is_binary
    }
}

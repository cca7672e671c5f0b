//! The search for slices.

use hitmiss_core::finding::{self, Census, Condition, Operand, SearchPlan, SliceCount};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::Object;
use crate::runtime::run;

/// Its conditions, its counts, its interval, and its p-value before and after the correction.
type PyFinding<'py> = (Vec<(String, &'static str, Object<'py>)>, [u32; 3], [f64; 2], f64, f64);
/// The columns that were searched, the counts of all rows, and how many candidates there were.
type PyFindings<'py> = (Vec<String>, [u32; 3], usize, Vec<PyFinding<'py>>);

#[pyclass(frozen, name = "Census", module = "hitmiss._native")]
pub struct PyCensus(pub Census);

#[pymethods]
impl PyCensus {
    #[new]
    fn new(named: Vec<String>, text: Option<String>, truth: Option<String>) -> Self {
        Self(Census::new(named, text, truth))
    }

    fn search<'py>(
        &self,
        py: Python<'py>,
        has_pairs: bool,
        min_rows: usize,
        alpha: f64,
        is_comparison: bool,
    ) -> PyResult<PyFindings<'py>> {
        let plan = SearchPlan { has_pairs, min_rows, alpha, is_comparison };
        let found = run(py, |runtime| finding::search(runtime, &self.0, &plan))?;
        let counts = |own: SliceCount| [own.rows, own.bad, own.fixed];
        let condition = |Condition { column, operand }| {
            let (op, value) = match operand {
                Operand::Equals(value) => ("==", value.into_bound_py_any(py)),
                Operand::AtMost(cut) => ("<=", cut.into_bound_py_any(py)),
                Operand::Above(cut) => (">", cut.into_bound_py_any(py)),
                Operand::Has(word) => ("has", word.into_bound_py_any(py)),
            };
            Ok((column, op, value?))
        };
        let findings = found.findings.into_iter().map(|own| {
            let conditions = own.conditions.into_iter().map(condition).collect::<PyResult<_>>()?;
            Ok((conditions, counts(own.count), own.interval, own.p_value, own.p_adjusted))
        });
        Ok((
            found.columns,
            counts(found.total),
            found.candidates,
            findings.collect::<PyResult<_>>()?,
        ))
    }
}

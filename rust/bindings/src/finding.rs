//! The search for slices.

use hitmiss_core::finding::{Census, Condition, Operand, SearchPlan, SliceCount};

use crate::prelude::*;
use crate::runtime::get_threads;

/// Its conditions, its counts, its interval, and its p-value before and after the correction.
type PyFinding<'py> = (Vec<(String, &'static str, Object<'py>)>, [u32; 3], [f64; 2], f64, f64);
/// The counts of all rows, how many candidates there were, the findings, and what was detectable.
type PyFindings<'py> = ([u32; 3], usize, Vec<PyFinding<'py>>, Option<[f64; 2]>);

#[pyclass(frozen, name = "Census", module = "hitmiss._native")]
pub struct PyCensus(pub Census);

#[pymethods]
impl PyCensus {
    #[new]
    fn new(
        columns: Option<Vec<String>>,
        text: Option<String>,
        has_classes: bool,
        has_pairs: bool,
        min_rows: u32,
        alpha: f64,
    ) -> Self {
        let plan = SearchPlan { columns, text, has_classes, has_pairs, min_rows, alpha };
        Self(Census::new(plan, get_threads()))
    }

    fn scope(&self) -> ([Vec<String>; 3], f64, u64) {
        self.0.scope()
    }

    fn search<'py>(&self, py: Python<'py>) -> PyResult<PyFindings<'py>> {
        let found = run(py, |runtime| self.0.search(runtime))?;
        let counts = |own: SliceCount| [own.rows, own.bad, own.fixed];
        let condition = |Condition { column, operand, .. }| {
            let (op, value) = match operand {
                Operand::Equals(value) => ("==", to_tuple(py, &[value])?.get_item(0)),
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
        let findings = findings.collect::<PyResult<_>>()?;
        Ok((counts(found.total), found.candidates, findings, found.detectable))
    }
}

//! Replicates, intervals and tests.

use std::sync::OnceLock;

use hitmiss_core::base::options::{ALTERNATIVE, METHOD};
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::metrics::{Metric, Options};
use hitmiss_core::stats::{
    self, Alternative, IntervalMethod, Measure, Plan, Question, Test, TestMethod,
};
use hitmiss_core::{Error, Result};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::runtime::{PyMessage, attach, choose, run, to_python};
use crate::view::{PyView, ScoreOptions};

const INTERVALS: [(&str, IntervalMethod); 6] = {
    use IntervalMethod::*;
    [
        ("auto", Auto),
        ("percentile", Percentile),
        ("basic", Basic),
        ("bca", Bca),
        ("wilson", Wilson),
        ("exact", Exact),
    ]
};
const TESTS: [(&str, TestMethod); 3] = {
    use TestMethod::*;
    [("bootstrap", Bootstrap), ("permutation", Permutation), ("mcnemar", McNemar)]
};
const ALTERNATIVES: [(&str, Alternative); 3] = {
    use Alternative::*;
    [("two-sided", TwoSided), ("greater", Greater), ("less", Less)]
};

/// A metric's name, or a function of the system, the flattened pairs of labels and their masses.
#[derive(FromPyObject)]
pub enum PyMeasure {
    Named(String),
    Custom(Py<PyAny>),
}

/// The resamples, whether to stratify, and the seed.
type PyPlan = (usize, bool, u64);
/// The method, the alternative, the confidence and the plan.
type PyTest = (String, String, f64, PyPlan);
/// The estimate, the bounds and any warning.
type PyInterval = (f64, [f64; 2], Option<PyMessage>);
/// The estimate, the bounds, the p-value and the win rate.
type PyDifference = (f64, [f64; 2], f64, f64);

fn plan((draws, stratify, seed): PyPlan) -> Plan {
    Plan { draws, stratify, seed }
}

fn test(
    (method, alternative, confidence, draws): PyTest,
    methods: &[(&str, TestMethod)],
) -> PyResult<Test> {
    let method = choose(METHOD, &method, methods)?;
    let alternative = choose(ALTERNATIVE, &alternative, &ALTERNATIVES)?;
    Ok(Test { method, alternative, confidence, plan: plan(draws) })
}

/// Runs `work` without the GIL, which a user's metric takes back for each call.
fn ask<T: Send>(
    py: Python,
    measures: &[PyMeasure],
    options: ScoreOptions,
    work: impl FnOnce(&Runtime, &[Measure], &Options) -> Result<T> + Send,
) -> PyResult<T> {
    let (options, raised) = (options.read()?, &OnceLock::new());
    let callers = measures.iter().map(|measure| {
        move |system: usize, pairs: &[[u32; 2]], masses: &[f64]| {
            let PyMeasure::Custom(function) = measure else { return Ok(f64::NAN) };
            let score = attach(|py| {
                let pairs = PyArray1::from_slice(py, pairs.as_flattened());
                function.call1(py, (system, pairs, PyArray1::from_slice(py, masses)))?.extract(py)
            });
            score.map_err(|error: PyErr| {
                raised.get_or_init(|| error);
                Error::Interrupted
            })
        }
    });
    let callers: Vec<_> = callers.collect();
    let measures = measures.iter().zip(&callers).map(|(measure, caller)| match measure {
        PyMeasure::Named(name) => Measure::Named(name),
        PyMeasure::Custom(_) => Measure::Custom(caller),
    });
    let measures: Vec<_> = measures.collect();
    let outcome = run(py, |runtime| work(runtime, &measures, &options));
    raised.get().map_or(outcome, |error| Err(error.clone_ref(py)))
}

fn differences(found: Vec<stats::Difference>) -> Vec<PyDifference> {
    found.into_iter().map(|d| (d.estimate, d.bounds, d.p_value, d.win_rate)).collect()
}

#[pyfunction]
pub fn bootstrap<'py>(
    py: Python<'py>,
    view: &PyView,
    measure: PyMeasure,
    options: ScoreOptions,
    draws: PyPlan,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let replicates = ask(py, &[measure], options, |runtime, measures, options| {
        stats::bootstrap(runtime, view.question(measures, options), plan(draws))
    });
    Ok(replicates?.swap_remove(0).into_pyarray(py))
}

#[pyfunction]
pub fn intervals(
    py: Python,
    view: &PyView,
    measures: Vec<PyMeasure>,
    options: ScoreOptions,
    method: &str,
    confidence: f64,
    draws: PyPlan,
) -> PyResult<Vec<PyInterval>> {
    let method = choose(METHOD, method, &INTERVALS)?;
    let found = ask(py, &measures, options, |runtime, measures, options| {
        let question = view.question(measures, options);
        stats::intervals(runtime, question, method, confidence, plan(draws))
    });
    Ok(found?
        .into_iter()
        .map(|found| (found.estimate, found.bounds, found.warning.map(PyMessage)))
        .collect())
}

/// The low and the high bound of each class, in turn.
#[pyfunction]
pub fn class_intervals<'py>(
    py: Python<'py>,
    view: &PyView,
    metric: &str,
    confidence: f64,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let bounds =
        run(py, |runtime| stats::class_intervals(runtime, &view.view, metric, confidence))?;
    Ok(bounds.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn paired_tests(
    py: Python,
    view: &PyView,
    measures: Vec<PyMeasure>,
    options: ScoreOptions,
    how: PyTest,
) -> PyResult<Vec<PyDifference>> {
    let test = test(how, &TESTS)?;
    let found = ask(py, &measures, options, |runtime, measures, options| {
        stats::paired(runtime, view.question(measures, options), test)
    });
    found.map(differences)
}

/// `measures` holds the metrics once for each of `views`: the two test sets, then perhaps both.
#[pyfunction]
pub fn unpaired_tests(
    py: Python,
    views: Vec<Bound<PyView>>,
    measures: Vec<PyMeasure>,
    options: ScoreOptions,
    how: PyTest,
) -> PyResult<Vec<PyDifference>> {
    let test = test(how, &TESTS[..2])?;
    let views: Vec<_> = views.iter().map(|view| &view.get().view).collect();
    let found = ask(py, &measures, options, |runtime, measures, options| {
        let each = measures.len() / views.len();
        let question = |i: usize| {
            Some(Question { view: views.get(i)?, measures: &measures[i * each..][..each], options })
        };
        let sides = question(0).zip(question(1)).ok_or(Error::input("give two matrices"))?;
        stats::unpaired(runtime, sides.into(), question(2), test)
    });
    found.map(differences)
}

#[pyfunction]
pub fn lower_is_better(metric: &str) -> bool {
    metric.parse().is_ok_and(Metric::lower_is_better)
}

#[pyfunction]
pub fn metric_range(metric: &str) -> PyResult<[f64; 2]> {
    metric.parse().map(Metric::range).map_err(to_python)
}

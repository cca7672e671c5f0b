//! Replicates, intervals and tests.

use hitmiss_core::base::options::{ALTERNATIVE, METHOD};
use hitmiss_core::stats::{self, Alternative, IntervalMethod, Plan, Test, TestMethod};
use hitmiss_core::tasks::{self, Changed, Measure, ScoreOptions, inference, test_pairs, test_runs};

use crate::evaluation::{PyScoreOptions, TaskView};
use crate::prelude::*;
use crate::runtime::{PyMessage, attach};
use crate::state::PyState;

/// A metric's name, or a function of the system, the flattened pairs of labels and their masses.
#[derive(FromPyObject)]
pub enum PyMeasure {
    Named(String),
    Custom(Py<PyAny>),
}

/// The resamples, whether to stratify, and the seed.
type PyPlan = (usize, bool, u64);
/// The method, the alternative, any margin, the confidence and the plan.
type PyTest = (String, String, Option<f64>, f64, PyPlan);
/// The estimate, the bounds and any warning.
type PyInterval = (f64, [f64; 2], Option<PyMessage>);
/// The estimate, the bounds, the p-value, the win rate and the method.
type PyDifference = (f64, [f64; 2], f64, f64, &'static str);

fn plan((draws, stratify, seed): PyPlan) -> Plan {
    Plan { draws, stratify, seed }
}

fn test(
    (method, alternative, margin, confidence, draws): PyTest,
    methods: &[(&str, TestMethod)],
) -> PyResult<Test> {
    let method = choose(METHOD, &method, methods)?;
    let alternative = choose(ALTERNATIVE, &alternative, Alternative::ALL)?;
    Ok(Test { method, alternative, margin, confidence, plan: plan(draws) })
}

/// Runs `work` without the GIL, which a user's metric takes back for each call.
fn ask<T: Send>(
    py: Python,
    measures: &[PyMeasure],
    options: PyScoreOptions,
    work: impl FnOnce(&Runtime, &[Measure], &ScoreOptions) -> Result<T> + Send,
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

fn differences(found: impl IntoIterator<Item = stats::Difference>) -> Vec<PyDifference> {
    found.into_iter().map(|d| (d.estimate, d.bounds, d.p_value, d.win_rate, d.method)).collect()
}

#[pyfunction]
pub fn bootstrap<'py>(
    py: Python<'py>,
    view: &TaskView,
    measure: PyMeasure,
    options: PyScoreOptions,
    draws: PyPlan,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let replicates = ask(py, &[measure], options, |runtime, measures, options| {
        let rows = view.scored(runtime, options)?;
        inference::bootstrap(runtime, &*rows, measures, options, plan(draws))
    });
    Ok(replicates?.into_pyarray(py))
}

#[pyfunction]
pub fn intervals(
    py: Python,
    view: &TaskView,
    measures: Vec<PyMeasure>,
    options: PyScoreOptions,
    method: &str,
    confidence: f64,
    draws: PyPlan,
) -> PyResult<Vec<PyInterval>> {
    let method = choose(METHOD, method, IntervalMethod::ALL)?;
    let found = ask(py, &measures, options, |runtime, measures, options| {
        let rows = view.scored(runtime, options)?;
        inference::intervals(runtime, &*rows, measures, options, (method, confidence), plan(draws))
    });
    let each = found?.into_iter();
    Ok(each.map(|found| (found.estimate, found.bounds, found.warning.map(PyMessage))).collect())
}

#[pyfunction]
pub fn paired_tests(
    py: Python,
    view: &TaskView,
    measures: Vec<PyMeasure>,
    options: PyScoreOptions,
    how: PyTest,
) -> PyResult<Vec<PyDifference>> {
    let test = test(how, TestMethod::ALL)?;
    let found = ask(py, &measures, options, |runtime, measures, options| {
        inference::paired(runtime, &*view.scored(runtime, options)?, measures, options, test)
    });
    Ok(differences(found?.into_iter().map(|own| own.0)))
}

/// For each pair of systems, the rows that only the first got right, and only the second.
#[pyfunction]
pub fn changed_rows(
    py: Python,
    state: &PyState,
    pairs: Vec<[usize; 2]>,
    options: PyScoreOptions,
) -> PyResult<Vec<Changed>> {
    let of = tasks::Pairs { systems: &pairs, options: &options.read()? };
    run(py, |runtime| state.0.changed(runtime, of))
}

/// The number of rows, and each metric's difference between the means of two lists of runs.
#[pyfunction]
pub fn tests_of_runs(
    py: Python,
    state: &PyState,
    sides: [Vec<usize>; 2],
    measures: Vec<String>,
    options: PyScoreOptions,
    how: PyTest,
) -> PyResult<(u64, Vec<PyDifference>)> {
    let (test, options) = (test(how, TestMethod::ALL)?, options.read()?);
    let (state, sides) = (&*state.0, sides.each_ref().map(|side| &side[..]));
    let (rows, found) =
        run(py, |runtime| test_runs(runtime, state, sides, &measures, &options, test))?;
    Ok((rows, differences(found)))
}

/// What the luck of training adds to the half-width of the interval of these runs' mean score.
#[pyfunction]
pub fn training_margin(scores: Vec<f64>, confidence: f64) -> f64 {
    let tail = (1.0 - confidence) / 2.0;
    if scores.is_empty() { f64::NAN } else { stats::training_margin(&scores, tail) }
}

/// For each pair of systems, its number of rows and its differences.
#[pyfunction]
pub fn paired_tests_of_many(
    py: Python,
    state: &PyState,
    pairs: Vec<[usize; 2]>,
    measures: Vec<String>,
    options: PyScoreOptions,
    how: PyTest,
) -> PyResult<Vec<(u64, Vec<PyDifference>)>> {
    let (test, options) = (test(how, TestMethod::ALL)?, options.read()?);
    let state = &*state.0;
    let found = run(py, |runtime| test_pairs(runtime, state, &pairs, &measures, &options, test))?;
    let each = found.into_iter();
    Ok(each.map(|(rows, found)| (rows, differences(found.into_iter().map(|own| own.0)))).collect())
}

/// `measures` holds the metrics once for each of `views`: the two test sets, then perhaps both.
#[pyfunction]
pub fn unpaired_tests(
    py: Python,
    views: Vec<Bound<TaskView>>,
    measures: Vec<PyMeasure>,
    options: PyScoreOptions,
    how: PyTest,
) -> PyResult<Vec<PyDifference>> {
    let test = test(how, &TestMethod::ALL[..3])?;
    let views: Vec<_> = views.iter().map(Bound::get).collect();
    let found = ask(py, &measures, options, |runtime, measures, options| {
        let views =
            views.iter().map(|view| view.scored(runtime, options)).collect::<Result<Vec<_>>>()?;
        let each = measures.chunks((measures.len() / views.len().max(1)).max(1));
        let sides = Vec::from_iter(views.iter().map(|view| &**view).zip(each));
        inference::unpaired(runtime, &sides, options, test)
    });
    found.map(differences)
}

//! The options and the view of multilabel data and of spans.

use std::sync::Arc;

use hitmiss_core::base::options::{IGNORE_TRUE, MATCH, SCHEME, TAGS, THRESHOLD};
use hitmiss_core::metrics::{Outcomes, Scope};
use hitmiss_core::tasks::Evaluation;
use hitmiss_core::tasks::items::{Confusion, ItemEvaluation, ItemSpec};
use hitmiss_core::tasks::multilabel::{self, Multilabel, SetMatcher, Thresholds};
use hitmiss_core::tasks::spans::{self, Match, Mistake, Scheme, SpanMatcher, Spans};
use hitmiss_core::tasks::state::SlicedState;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::evaluation::{PyScoreOptions, TaskView};
use crate::labels::{option_label, option_labels, to_object, to_tuple};
use crate::rules::{PyRules, describe_rules};
use crate::runtime::{choose, run, to_python};
use crate::state::{Bindings, NewState, PyState};
use crate::{Object, Vector, to_columns};

/// `thresholds` has their values, and any labels.
#[pyfunction]
pub fn multilabel_state(
    rules: &PyRules,
    thresholds: Option<(Vec<f64>, Object)>,
    separator: Option<String>,
    indicators: Option<bool>,
) -> PyResult<NewState> {
    let thresholds = thresholds.map(|(values, labels)| {
        option_labels(THRESHOLD, &labels).map(|labels| Thresholds { values, labels })
    });
    let matcher = SetMatcher { thresholds: thresholds.transpose()?, separator, indicators };
    let matcher = matcher.checked().map_err(to_python)?;
    Ok(NewState::of(SlicedState::new(ItemSpec::new(rules.0.clone(), matcher))))
}

#[pyfunction]
pub fn spans_state(
    rules: &PyRules,
    scheme: Option<&str>,
    is_strict: bool,
    rule: &str,
    tags: Vec<[Object; 2]>,
    ignored: Object,
) -> PyResult<NewState> {
    let tags = tags.iter().map(|[id, tag]| Ok((option_label(TAGS, id)?, option_label(TAGS, tag)?)));
    let matcher = SpanMatcher {
        scheme: scheme.map(|name| choose(SCHEME, name, &Scheme::ALL)).transpose()?,
        is_strict,
        rule: choose(MATCH, rule, &Match::ALL)?,
        tags: tags.collect::<PyResult<_>>()?,
        ignored: option_labels(IGNORE_TRUE, &ignored)?,
    };
    let matcher = matcher.checked().map_err(to_python)?;
    Ok(NewState::of(SlicedState::new(ItemSpec::new(rules.0.clone(), matcher))))
}

#[pyfunction]
pub fn matrix_of_label(py: Python, state: &PyState, label: Object) -> PyResult<NewState> {
    let label = option_label("the index", &label)?;
    run(py, |runtime| multilabel::matrix_of(runtime, state.of_task()?, &label)).map(NewState::of)
}

fn view(py: Python, evaluation: Arc<ItemEvaluation>) -> PyResult<Py<PyAny>> {
    TaskView::extended(py, evaluation.clone(), ItemsView(evaluation)).map(Py::into_any)
}

impl Bindings for Multilabel {
    type Evaluation = ItemEvaluation;

    fn view(py: Python, evaluation: Arc<ItemEvaluation>) -> PyResult<Py<PyAny>> {
        view(py, evaluation)
    }

    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()> {
        let (py, SetMatcher { thresholds, separator, indicators }) = (options.py(), &self.matcher);
        match thresholds {
            None => {}
            Some(Thresholds { values, labels }) if !labels.is_empty() => {
                let each = PyDict::new(py);
                for (label, value) in labels.iter().zip(values) {
                    each.set_item(to_object(py, label)?, value)?;
                }
                options.set_item("threshold", each)?;
            }
            Some(own) if own.values.len() == 1 => options.set_item("threshold", own.values[0])?,
            Some(own) => options.set_item("threshold", PyTuple::new(py, &own.values)?)?,
        }
        separator.as_ref().map(|text| options.set_item("separator", text)).transpose()?;
        indicators.map(|are| options.set_item("indicators", are)).transpose()?;
        describe_rules(&self.resolver.rules, options)
    }
}

impl Bindings for Spans {
    type Evaluation = ItemEvaluation;

    fn view(py: Python, evaluation: Arc<ItemEvaluation>) -> PyResult<Py<PyAny>> {
        view(py, evaluation)
    }

    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()> {
        let (py, own) = (options.py(), &self.matcher);
        own.scheme.map(|scheme| options.set_item("scheme", scheme.name())).transpose()?;
        own.is_strict.then(|| options.set_item("strict_tags", true)).transpose()?;
        if own.rule != Match::default() {
            options.set_item("match", Match::ALL[own.rule as usize].0)?;
        }
        if !own.tags.is_empty() {
            let tags = PyDict::new(py);
            for (id, tag) in &own.tags {
                tags.set_item(to_object(py, id)?, to_object(py, tag)?)?;
            }
            options.set_item("tags", tags)?;
        }
        if !own.ignored.is_empty() {
            options.set_item("ignore_true", to_tuple(py, &own.ignored)?)?;
        }
        describe_rules(&self.resolver.rules, options)
    }
}

#[pyclass(frozen, extends = TaskView, module = "hitmiss._native")]
pub struct ItemsView(Arc<ItemEvaluation>);

#[pymethods]
impl ItemsView {
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &Vec::from_iter(self.0.labels().cloned()))
    }

    #[getter]
    fn n_classes(&self) -> usize {
        self.0.n_classes()
    }

    /// Whether `include=` or `exclude=` leaves each class in the averages.
    fn averaged<'py>(
        &self,
        py: Python<'py>,
        options: PyScoreOptions,
    ) -> PyResult<Vector<'py, bool>> {
        let scopes = self.0.scopes(0, &options.read()?).map_err(to_python)?;
        Ok(PyArray1::from_iter(py, scopes[..self.n_classes()].iter().map(|s| *s != Scope::Never)))
    }

    fn per_class<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        zero_division: f64,
    ) -> PyResult<Vector<'py, f64>> {
        Ok(self.0.per_class(metric, zero_division).map_err(to_python)?.into_pyarray(py))
    }

    fn class_intervals<'py>(
        &self,
        py: Python<'py>,
        metric: &str,
        confidence: f64,
        _stratify: bool,
    ) -> PyResult<Vector<'py, f64>> {
        let bounds = run(py, |runtime| self.0.class_intervals(runtime, metric, confidence))?;
        Ok(bounds.into_flattened().into_pyarray(py))
    }

    /// TP, FP, FN and TN for each class, in rows.
    fn row_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, i64>; 4] {
        let each = self.0.outcomes(false).map(|own| own.to_array().map(|rows| rows as i64));
        to_columns(py, &Vec::from_iter(each))
    }

    /// The same by weight.
    fn mass_outcomes<'py>(&self, py: Python<'py>) -> [Vector<'py, f64>; 4] {
        to_columns(py, &Vec::from_iter(self.0.outcomes(true).map(Outcomes::to_array)))
    }

    /// The commonest pairs of a true class and the one that was predicted in its place.
    fn top_confusions<'py>(
        &self,
        py: Python<'py>,
        count: usize,
    ) -> PyResult<(Vector<'py, usize>, Vector<'py, usize>, Object<'py>)> {
        let mut found: Vec<Confusion> = match self.0.has_sets {
            true => run(py, |runtime| self.0.paired_mistakes(runtime))?,
            false => self.0.remarks(Mistake::WrongType as u32),
        };
        found.retain(|(pair, _, mass)| !pair.contains(&None) && *mass > 0.0);
        found.truncate(count);
        let side = |side: usize| PyArray1::from_iter(py, found.iter().flat_map(|own| own.0[side]));
        let amounts = match self.0.sizes().weighted {
            true => PyArray1::from_iter(py, found.iter().map(|own| own.2)).into_any(),
            false => PyArray1::from_iter(py, found.iter().map(|own| own.1 as i64)).into_any(),
        };
        Ok((side(0), side(1), amounts))
    }

    /// How many rows have no true label, and how many no predicted one.
    fn empty_rows(&self, py: Python) -> [u64; 2] {
        py.detach(|| self.0.empty_rows())
    }

    /// Fails if the rows may not mean what was counted.
    fn check_meant(&self) -> PyResult<()> {
        self.0.doubt.clone().map_or(Ok(()), |doubt| Err(to_python(doubt.into())))
    }

    /// For spans: each kind of mistake, how many there are, and their weight.
    fn mistakes(&self) -> [(&'static str, (u64, f64)); 5] {
        Mistake::ALL.map(|(name, kind)| (name, self.0.remark_total(kind as u32)))
    }

    /// For spans: how many true and how many predicted entities break the scheme.
    fn malformed(&self) -> [u64; 2] {
        [spans::MALFORMED_TRUTH, spans::MALFORMED_PREDICTION]
            .map(|kind| self.0.remark_total(kind).0)
    }
}

//! The options and the view of multilabel data and of spans.

use std::sync::Arc;

use hitmiss_core::base::options::{IGNORE_TRUE, MATCH, SCHEME, TAGS, THRESHOLD};
use hitmiss_core::tasks::items::{ItemEvaluation, ItemSpec};
use hitmiss_core::tasks::multilabel::{self, Multilabel, SetMatcher, Thresholds};
use hitmiss_core::tasks::spans::{self, Match, Mistake, Scheme, SpanMatcher, Spans};
use hitmiss_core::tasks::state::SlicedState;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::Object;
use crate::classes::ClassView;
use crate::labels::{option_label, option_labels, to_dict, to_object, to_tuple};
use crate::rules::{PyRules, describe_rules};
use crate::runtime::{choose, run, to_python};
use crate::state::{Bindings, NewState, PyState};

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

impl Bindings for Multilabel {
    type Evaluation = ItemEvaluation;

    fn view(py: Python, evaluation: Arc<ItemEvaluation>) -> PyResult<Py<PyAny>> {
        ClassView::extended(py, evaluation.clone(), ItemsView(evaluation))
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
        ClassView::extended(py, evaluation.clone(), ItemsView(evaluation))
    }

    fn describe(&self, options: &Bound<PyDict>) -> PyResult<()> {
        let (py, own) = (options.py(), &self.matcher);
        own.scheme.map(|scheme| options.set_item("scheme", scheme.name())).transpose()?;
        own.is_strict.then(|| options.set_item("strict_tags", true)).transpose()?;
        if own.rule != Match::default() {
            options.set_item("match", Match::ALL[own.rule as usize].0)?;
        }
        if !own.tags.is_empty() {
            options.set_item("tags", to_dict(py, &own.tags)?)?;
        }
        if !own.ignored.is_empty() {
            options.set_item("ignore_true", to_tuple(py, &own.ignored)?)?;
        }
        describe_rules(&self.resolver.rules, options)
    }
}

#[pyclass(frozen, extends = ClassView, module = "hitmiss._native")]
pub struct ItemsView(Arc<ItemEvaluation>);

#[pymethods]
impl ItemsView {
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

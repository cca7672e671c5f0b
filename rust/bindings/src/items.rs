//! The options and the view of multilabel data and of spans.

use hitmiss_core::base::options::{IGNORE_TRUE, MATCH, SCHEME, TAGS, THRESHOLD};
use hitmiss_core::tasks::items::{ItemEvaluation, ItemSpec};
use hitmiss_core::tasks::multilabel::{self, SetMatcher, Thresholds};
use hitmiss_core::tasks::spans::{self, Match, Mistake, Scheme, SpanMatcher};
use hitmiss_core::tasks::state::SlicedState;

use crate::classes::ClassView;
use crate::prelude::*;
use crate::rules::to_resolver;
use crate::state::{NewState, PyState};

/// `thresholds` has their values, and any labels.
#[pyfunction]
pub fn multilabel_state(
    rules: &Object,
    thresholds: Option<(Vec<f64>, Object)>,
    separator: Option<String>,
    indicators: Option<bool>,
) -> PyResult<NewState> {
    let thresholds = thresholds.map(|(values, labels)| {
        option_labels(THRESHOLD, &labels).map(|labels| Thresholds { values, labels })
    });
    let matcher = SetMatcher { thresholds: thresholds.transpose()?, separator, indicators };
    let matcher = matcher.checked().map_err(to_python)?;
    Ok(NewState::of(SlicedState::new(ItemSpec::new(to_resolver(rules)?, matcher))))
}

#[pyfunction]
pub fn spans_state(
    rules: &Object,
    scheme: Option<&str>,
    is_strict: bool,
    rule: &str,
    tags: Vec<[Object; 2]>,
    ignored: Object,
) -> PyResult<NewState> {
    let tags = tags.iter().map(|[id, tag]| Ok((option_label(TAGS, id)?, option_label(TAGS, tag)?)));
    let matcher = SpanMatcher {
        scheme: scheme.map(|name| choose(SCHEME, name, Scheme::ALL)).transpose()?,
        is_strict,
        rule: choose(MATCH, rule, Match::ALL)?,
        tags: tags.collect::<PyResult<_>>()?,
        ignored: option_labels(IGNORE_TRUE, &ignored)?,
    };
    let matcher = matcher.checked().map_err(to_python)?;
    Ok(NewState::of(SlicedState::new(ItemSpec::new(to_resolver(rules)?, matcher))))
}

#[pyfunction]
pub fn matrix_of_label(py: Python, state: &PyState, label: Object) -> PyResult<NewState> {
    let label = option_label("the index", &label)?;
    run(py, |runtime| multilabel::matrix_of(runtime, state.of_task()?, &label)).map(NewState::of)
}

#[pyclass(frozen, extends = ClassView, module = "hitmiss._native")]
pub struct ItemsView(pub Arc<ItemEvaluation>);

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
    fn mistakes(&self) -> Vec<(&'static str, (u64, f64))> {
        Mistake::ALL.iter().map(|&(name, kind)| (name, self.0.remark_total(kind as u32))).collect()
    }

    /// For spans: how many true and how many predicted entities break the scheme.
    fn malformed(&self) -> [u64; 2] {
        [spans::MALFORMED_TRUTH, spans::MALFORMED_PREDICTION]
            .map(|kind| self.0.remark_total(kind).0)
    }
}

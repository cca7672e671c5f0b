//! The options and the view of scores.

use hitmiss_core::base::memory::try_filled;
use hitmiss_core::base::options::{POS_LABEL, THRESHOLD};
use hitmiss_core::tasks::multilabel::SetMatcher;
use hitmiss_core::tasks::probabilities::{self, CurveKind, Objective, ScoreEvaluation, ScoreSpec};
use hitmiss_core::tasks::state::{PerSlice, SlicedState};

use crate::evaluation::{PyScoreOptions, TaskView};
use crate::labels::to_object;
use crate::prelude::*;
use crate::rules::to_resolver;
use crate::source::HeldColumn;
use crate::state::{NewState, PyState};
use crate::to_columns;

fn class(label: Option<Object>) -> PyResult<Option<Label>> {
    label.map(|label| option_label(POS_LABEL, &label)).transpose()
}

/// The positive class's scores, from the confidence in each of the `predicted` labels.
#[pyfunction]
pub fn positive_scores<'py>(
    py: Python<'py>,
    state: &PyState,
    confidence: Object,
    predicted: Object,
) -> PyResult<Vector<'py, f64>> {
    let confidence = HeldColumn::new(&confidence, Field::Pred(0))?;
    let predicted = HeldColumn::new(&predicted, Field::Truth)?;
    let (confidence, predicted) = (confidence.column(), predicted.column());
    let scores = run(py, |runtime| {
        let mut scores = try_filled(0.0, confidence.len().min(predicted.len()))?;
        let read = confidence.read_floats(0, &mut scores, runtime.simd);
        read.map_err(|bad| bad.in_field(Field::Pred(0)))?;
        let spec = &state.of_task::<PerSlice<ScoreSpec>>()?.spec;
        let oriented = probabilities::orient(spec, runtime, &predicted, &mut scores);
        oriented.map(|()| scores).map_err(|bad| bad.in_field(Field::Truth))
    })?;
    Ok(numpy::PyArray1::from_vec(py, scores))
}

#[pyfunction]
pub fn probabilities_state(
    rules: &Object,
    logits: Option<bool>,
    pos_label: Option<Object>,
    sets: (bool, Option<String>, Option<bool>),
    curves: Option<bool>,
    max_thresholds: Option<usize>,
) -> PyResult<NewState> {
    let (resolver, pos_label) = (to_resolver(rules)?, class(pos_label)?);
    let (multilabel, separator, indicators) = sets;
    let sets = SetMatcher { thresholds: None, separator, indicators };
    let spec = ScoreSpec {
        resolver,
        logits: logits == Some(true),
        may_be_logits: logits.is_none(),
        pos_label,
        multilabel,
        sets,
        curves,
        max_thresholds,
        is_improper: false,
    };
    Ok(NewState::of(SlicedState::new(spec.checked().map_err(to_python)?)))
}

#[pyfunction]
pub fn matrix_at(
    py: Python,
    state: &PyState,
    threshold: f64,
    label: Option<Object>,
) -> PyResult<NewState> {
    let label = class(label)?;
    run(py, |runtime| {
        probabilities::matrix_at(runtime, state.of_task()?, threshold, label.as_ref())
    })
    .map(NewState::of)
}

#[pyfunction]
pub fn label_sets_at(
    py: Python,
    state: &PyState,
    thresholds: Vec<(Object, f64)>,
) -> PyResult<NewState> {
    let each =
        thresholds.iter().map(|(label, value)| Ok((option_label(THRESHOLD, label)?, *value)));
    let thresholds = each.collect::<PyResult<Vec<_>>>()?;
    run(py, |runtime| probabilities::label_sets_at(runtime, state.of_task()?, &thresholds))
        .map(NewState::of)
}

#[pyclass(frozen, extends = TaskView, module = "hitmiss._native")]
pub struct ScoresView(pub Arc<ScoreEvaluation>);

#[pymethods]
impl ScoresView {
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.labels())
    }

    #[getter]
    fn n_columns(&self) -> usize {
        self.0.columns()
    }

    #[getter]
    fn positive<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.0.positive(None).ok().map(|class| to_object(py, &self.0.labels()[class])).transpose()
    }

    #[getter]
    fn keeps_scores(&self) -> bool {
        self.0.keeps_scores()
    }

    #[getter]
    fn are_probabilities(&self) -> bool {
        self.0.are_probabilities()
    }

    #[getter]
    fn is_merged(&self) -> bool {
        self.0.is_merged()
    }

    fn are_hard(&self) -> bool {
        self.0.are_hard()
    }

    fn look_like_probabilities(&self) -> bool {
        self.0.look_like_probabilities()
    }

    #[getter]
    fn is_multilabel(&self) -> bool {
        self.0.spec.multilabel
    }

    fn unlabelled_rows(&self) -> u64 {
        self.0.unlabelled_rows()
    }

    fn supports(&self) -> Vec<u64> {
        self.0.supports()
    }

    /// x, y, the thresholds, and the low and the high end of the band.
    fn curve<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        label: Option<Object>,
        confidence: f64,
        bins: usize,
        most: Option<usize>,
    ) -> PyResult<[Vector<'py, f64>; 5]> {
        let (kind, label) = (choose("the curve", kind, CurveKind::ALL)?, class(label)?);
        let points = run(py, |runtime| {
            self.0.curve(runtime, kind, label.as_ref(), confidence, (bins, most))
        })?;
        Ok(to_columns(py, &points))
    }

    /// The threshold, and how much choosing it here flatters the metric or the cost.
    fn choose_threshold(
        &self,
        py: Python,
        metric: Option<&str>,
        costs: Option<[f64; 2]>,
        label: Option<Object>,
        guarantee: Option<f64>,
    ) -> PyResult<(f64, f64)> {
        let label = class(label)?;
        run(py, |runtime| {
            let objective = match costs {
                Some(costs) => Objective::Cost(costs),
                None => Objective::named(metric.unwrap_or_default())?,
            };
            self.0.choose_threshold(runtime, &objective, label.as_ref(), guarantee).map(Into::into)
        })
    }

    fn cost_interval(
        &self,
        py: Python,
        threshold: f64,
        costs: [f64; 2],
        label: Option<Object>,
        confidence: f64,
    ) -> PyResult<(f64, f64, f64)> {
        let label = class(label)?;
        let found = run(py, |runtime| {
            self.0.cost_interval(runtime, threshold, costs, label.as_ref(), confidence)
        })?;
        Ok((found.estimate, found.bounds[0], found.bounds[1]))
    }

    fn reaches(&self, py: Python, metric: &str, options: PyScoreOptions) -> PyResult<bool> {
        let options = options.read()?;
        run(py, |runtime| self.0.reaches(runtime, metric, &options))
    }

    fn merging_error(&self, py: Python) -> PyResult<Option<f64>> {
        run(py, |runtime| self.0.merging_error(runtime))
    }
}

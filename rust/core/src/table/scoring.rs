//! Reads a column of predictions that may hold scores.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::column::{Column, Dtype, Numbers, Scores};
use crate::error::BadValue;
use crate::labels::{Label, Resolver, Role, UnknownRule};
use crate::simd::Backend;
use crate::{Error, Result, refuse};

/// What a column of predictions may have to borrow.
#[derive(Clone, Default)]
pub struct Scratch {
    names: Vec<Label>,
    scores: Vec<f64>,
}

pub struct Scoring<'a> {
    pub resolver: &'a Resolver,
    /// The lowest score that is positive, and the two labels.
    pub threshold: Option<(f64, [Label; 2])>,
    /// How many scores a row had, or 0 if it had a label.
    classes: AtomicUsize,
}

impl<'a> Scoring<'a> {
    pub fn new(resolver: &'a Resolver, threshold: Option<f64>) -> Result<Self> {
        let with_labels = |at| {
            let labels = resolver.score_labels(2, true)?;
            Ok::<_, crate::Error>((at, [labels[0].clone(), labels[1].clone()]))
        };
        Ok(Self { resolver, threshold: threshold.map(with_labels).transpose()?, classes: 0.into() })
    }

    /// The labels that `column` predicts. `blame` names the place of a bad value.
    ///
    /// The shard's `opening` value tells whether text is a list of scores, so that batches agree.
    pub fn predictions<'c>(
        &'c self,
        column: Column<'c>,
        opening: Option<&Label>,
        scratch: &'c mut Scratch,
        simd: Backend,
        blame: impl FnOnce(BadValue) -> Error,
    ) -> Result<Column<'c>> {
        let Scratch { names, scores } = scratch;
        let column = match self.listed_scores(&column, opening, scores, simd).map_err(blame)? {
            Some(classes) => {
                let scores = Scores::new(Numbers::from_slice(scores, Dtype::F64), classes);
                Column::Largest { scores, labels: &[] }
            }
            None => column,
        };
        Ok(match (column, &self.threshold) {
            (Column::Largest { scores, .. }, None) => {
                self.classes.store(scores.classes(), Relaxed);
                *names = self.resolver.score_labels(scores.classes(), false)?;
                Column::Largest { scores, labels: names }
            }
            (Column::Largest { .. }, Some(_)) => {
                refuse!(
                    "the predictions have a score for each class, but threshold= takes one per \
                     row; drop it"
                )
            }
            (scores, Some((at, labels))) => {
                Column::Threshold { scores: scores.into(), at: *at, labels }
            }
            (labels, None) => labels,
        })
    }

    /// Reads text such as `[0.1, 0.9]`, which is how a list is saved in CSV, and says how long it is.
    fn listed_scores(
        &self,
        column: &Column,
        opening: Option<&Label>,
        out: &mut Vec<f64>,
        simd: Backend,
    ) -> Result<Option<usize>, BadValue> {
        let label = |row| column.value(row, simd)?.into_label(row).map(|label| label.as_in_file());
        let items = |label: &Label| {
            let Label::Text(text) = label else { return None };
            let list = text.strip_prefix('[')?.strip_suffix(']')?.split([',', ' ', '\n', '\r']);
            Some(list.filter(|item| !item.is_empty()).map(String::from).collect::<Vec<_>>())
        };
        let rules = &self.resolver.rules;
        if !matches!(column, Column::Text(_)) || rules.unknown == UnknownRule::Wrong {
            return Ok(None);
        }
        let is_filled = |&row: &usize| !matches!(label(row), Ok(Label::Missing));
        let Some(start) = (0..column.len()).find(is_filled) else { return Ok(None) };
        let first = opening.cloned().map_or_else(|| label(start), Ok)?;
        let is_declared =
            rules.labels.is_some() && self.resolver.resolve(&first).role == Role::Class;
        let Some(firsts) = items(&first).filter(|items| items.len() > 1 && !is_declared) else {
            return Ok(None);
        };
        if firsts.iter().all(|item| item.parse::<i64>().is_ok())
            || firsts[0].starts_with(['\'', '"'])
        {
            let problem = format!(
                "{first} is a list of labels, and multilabel data needs one matrix for each \
                 label; if it is one label, list all with labels="
            );
            return Err(BadValue { row: start, problem });
        } else if firsts.iter().any(|item| item.parse::<f64>().is_err()) {
            return Ok(None);
        }
        for row in 0..column.len() {
            let found = label(row)?;
            let scores = items(&found).and_then(|items| {
                items.iter().map(|item| item.parse().ok()).collect::<Option<Vec<f64>>>()
            });
            match scores.filter(|scores| scores.len() == firsts.len()) {
                Some(scores) => out.extend(scores),
                None if found == Label::Missing => out.resize(out.len() + firsts.len(), f64::NAN),
                None => {
                    let problem = format!(
                        "{found} is not a list of {} scores, as earlier rows are; repair it",
                        firsts.len()
                    );
                    return Err(BadValue { row, problem });
                }
            }
        }
        Ok(Some(firsts.len()))
    }

    /// The labels that scores stood for, if any prediction was made from scores.
    pub fn labels(&self) -> Option<Vec<Label>> {
        match (&self.threshold, self.classes.load(Relaxed)) {
            (Some((_, labels)), _) => Some(labels.to_vec()),
            (None, 0) => None,
            (None, classes) => self.resolver.score_labels(classes, false).ok(),
        }
    }
}

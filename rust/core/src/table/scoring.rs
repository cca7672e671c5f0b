//! Reads a column of predictions that may hold scores.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::column::Column;
use crate::labels::{Label, Resolver};
use crate::{Result, refuse};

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
            Result::Ok((at, [labels[0].clone(), labels[1].clone()]))
        };
        Ok(Self { resolver, threshold: threshold.map(with_labels).transpose()?, classes: 0.into() })
    }

    /// The labels that `column` predicts. `names` is where those of its scores are kept.
    pub fn predictions<'c>(
        &'c self,
        column: Column<'c>,
        names: &'c mut Vec<Label>,
    ) -> Result<Column<'c>> {
        Ok(match (column, &self.threshold) {
            (Column::Largest { scores, .. }, None) => {
                self.classes.store(scores.classes(), Relaxed);
                *names = self.resolver.score_labels(scores.classes(), false)?;
                Column::Largest { scores, labels: names }
            }
            (Column::Largest { .. }, Some(_)) => {
                refuse!(
                    "the predictions have a score for each class, but threshold= takes one per row; drop it"
                )
            }
            (scores, Some((at, labels))) => {
                Column::Threshold { scores: scores.into(), at: *at, labels }
            }
            (labels, None) => labels,
        })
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

//! Reads truths and predictions that may be scores: a list in each cell, or a column for each class.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Cast, Columns, Whence};
use crate::base::error::BadValue;
use crate::base::simd::Backend;
use crate::column::{Column, Dtype, Numbers, Scores};
use crate::io::Rows;
use crate::labels::{Label, Resolver, Role, UnknownRule};
use crate::{Error, Result, message, refuse};

/// How far from 1 the sum of a truth's probabilities may be, for they may have been rounded.
const SUM_TOLERANCE: f64 = 0.021;

/// What a column of labels may have to borrow.
#[derive(Clone, Default)]
pub struct Scratch {
    names: Vec<Label>,
    scores: Vec<f64>,
}

pub struct Scoring<'a> {
    pub resolver: &'a Resolver,
    /// The lowest score that is positive, and the two labels.
    pub threshold: Option<(f64, [Label; 2])>,
    /// How many scores a prediction had whose classes go by position, or 0 if there was none.
    classes: AtomicUsize,
    simd: Backend,
}

impl<'a> Scoring<'a> {
    pub fn new(resolver: &'a Resolver, threshold: Option<f64>, simd: Backend) -> Result<Self> {
        let with_labels = |at| {
            let labels = resolver.score_labels(2, true)?;
            Ok::<_, Error>((at, [labels[0].clone(), labels[1].clone()]))
        };
        Ok(Self {
            resolver,
            threshold: threshold.map(with_labels).transpose()?,
            classes: 0.into(),
            simd,
        })
    }

    /// The values of a part whose `columns` were read from `slot` on, with scores made labels.
    pub fn column<'c>(
        &'c self,
        (cast, columns, slot): (Cast, &'c Columns, usize),
        rows: &'c dyn Rows,
        whence: &Whence,
        scratch: &'c mut Scratch,
    ) -> Result<Column<'c>> {
        let (column, Scratch { names, scores: floats }) = (rows.column(slot), scratch);
        if !matches!(cast, Cast::Truth | Cast::Prediction) {
            return Ok(column);
        }
        let blame =
            |row, problem| whence.blame_at(&rows.place(slot, row).to_string(), slot, problem);
        let classes = match columns.indexes.len() {
            1 => self
                .listed(&column, whence.opening(slot), floats)
                .map_err(|bad| blame(bad.row, bad.problem))?,
            width => {
                floats.resize(column.len() * width, 0.0);
                let mut own = vec![0.0; column.len()];
                for class in 0..width {
                    let read = rows.column(slot + class).read_floats(0, &mut own, self.simd);
                    read.map_err(|bad| whence.blame(rows, slot + class, bad))?;
                    let places = floats[class..].iter_mut().step_by(width);
                    places.zip(&own).for_each(|(place, &score)| *place = score);
                }
                Some(width)
            }
        };
        let threshold = self.threshold.as_ref().filter(|_| cast == Cast::Prediction);
        let scores = match (classes, column, threshold) {
            (Some(classes), ..) => Scores::new(Numbers::from_slice(floats, Dtype::F64), classes),
            (None, Column::Largest { scores, .. }, _) => scores,
            (None, scores, Some((at, labels))) => {
                return Ok(Column::Threshold { scores: scores.into(), at: *at, labels });
            }
            (None, labels, None) => return Ok(labels),
        };
        if threshold.is_some() {
            refuse!(
                "the predictions have a score for each class, but {THRESHOLD} takes one per row";
                "drop it"
            );
        }
        if (cast == Cast::Truth || columns.are_indicators)
            && let Some(row) = self.first_without_one_class(&scores, cast)
        {
            let problem = message!(
                "the row is not one-hot and does not sum to 1, so it names no single class";
                "multilabel data needs one matrix for each label"
            );
            return Err(blame(row, problem));
        }
        if !columns.classes.is_empty() {
            return Ok(Column::Largest { scores, labels: &columns.classes });
        }
        if cast == Cast::Prediction {
            self.classes.store(scores.classes(), Relaxed);
        }
        *names = self.resolver.score_labels(scores.classes(), false)?;
        Ok(Column::Largest { scores, labels: names })
    }

    /// A truth must be one-hot or sum to 1. A prediction of only zeros and ones must be one-hot.
    fn first_without_one_class(&self, scores: &Scores, cast: Cast) -> Option<usize> {
        let mut own = vec![0.0; scores.classes()];
        (0..scores.rows()).find(|&row| {
            scores.read(row, &mut own, self.simd);
            let is_bound = cast == Cast::Truth || own.iter().all(|&x| x == 0.0 || x == 1.0);
            // A NaN passes, and makes the row missing.
            let is_off = (own.iter().sum::<f64>() - 1.0).abs() > SUM_TOLERANCE;
            is_bound && (is_off || own.iter().any(|&x| x < 0.0))
        })
    }

    /// Reads text such as `[0.1, 0.9]`, which is how a list is saved in CSV, and says how long it is.
    ///
    /// The shard's `opening` value tells whether text is such a list, so that batches agree.
    fn listed(
        &self,
        column: &Column,
        opening: Option<&Label>,
        out: &mut Vec<f64>,
    ) -> Result<Option<usize>, BadValue> {
        let label = |row| {
            let value = column.value(row, self.simd).and_then(|value| value.into_label(row));
            value.map(|label| label.as_in_file())
        };
        let items = |label: &Label| {
            let Label::Text(text) = label else { return None };
            let list = text.strip_prefix('[')?.strip_suffix(']')?.split([',', ' ', '\n', '\r']);
            Some(list.filter(|item| !item.is_empty()).map(String::from).collect::<Vec<_>>())
        };
        let rules = &self.resolver.rules;
        if !matches!(column.innermost(), Column::Text(_)) || rules.unknown == UnknownRule::Wrong {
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
        let refuse = |row, problem| Err(BadValue { row, problem });
        if firsts.iter().all(|item| item.parse::<i64>().is_ok())
            || firsts[0].starts_with(['\'', '"'])
        {
            let problem = message!(
                "{first} is a list of labels, and multilabel data needs one matrix for each label";
                "if it is one label, list all with {LABELS}"
            );
            return refuse(start, problem);
        } else if firsts[0].contains('(') && firsts[0].bytes().any(|byte| byte.is_ascii_digit())
            || firsts.contains(&"...".into())
        {
            let problem = message!(
                "{first} is a list as numpy or torch prints it";
                "write plain numbers, as tolist() gives them"
            );
            return refuse(start, problem);
        } else if firsts.iter().any(|item| item.parse::<f64>().is_err()) {
            return Ok(None);
        }
        out.clear();
        for row in 0..column.len() {
            let (found, classes) = (label(row)?, firsts.len());
            let scores = items(&found).and_then(|items| {
                items.iter().map(|item| item.parse().ok()).collect::<Option<Vec<f64>>>()
            });
            match scores.filter(|scores| scores.len() == classes) {
                Some(scores) => out.extend(scores),
                None if found == Label::Missing => out.resize(out.len() + classes, f64::NAN),
                None => {
                    return refuse(
                        row,
                        message!(
                            "{found} is not a list of {classes} scores, as earlier rows are";
                            "repair it"
                        ),
                    );
                }
            }
        }
        Ok(Some(firsts.len()))
    }

    /// The labels that scores stood for by position, if any prediction was made so.
    pub fn labels(&self) -> Option<Vec<Label>> {
        match (&self.threshold, self.classes.load(Relaxed)) {
            (Some((_, labels)), _) => Some(labels.to_vec()),
            (None, 0) => None,
            (None, classes) => self.resolver.score_labels(classes, false).ok(),
        }
    }
}

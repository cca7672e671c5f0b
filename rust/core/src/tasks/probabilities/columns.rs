//! The class or label that each column of scores stands for.

use super::ScoreSpec;
use super::label_sets::summary_len;
use super::losses::SUMMARY;
use super::rows::ScoreRows;
use crate::base::options::marked;
use crate::prelude::*;
use crate::store::Reader;

/// Scores are kept unasked for up to so many classes.
const KEPT_CLASSES: usize = 100;

/// What the scores stand for.
#[derive(Clone, Default)]
pub struct ScoreColumns {
    /// With one column that is no label, the negative class and then the positive. One that no row has yet is
    /// [`Label::Missing`].
    pub classes: Arc<[Label]>,
    /// How many scores each system gives a row: 0 while none has given any.
    pub count: usize,
    /// If not, each system has a summary in place of its scores.
    pub keeps_scores: bool,
    /// Whether each column is a label of its own, of which a row may have any number.
    pub are_labels: bool,
    /// Whether classes that differ only in case are one.
    pub folds: bool,
}

impl ScoreColumns {
    /// How many numbers each system has in a row.
    pub fn kept(&self) -> usize {
        match (self.keeps_scores, self.are_labels) {
            (true, _) => self.count,
            (false, true) => summary_len(self.count),
            (false, false) => SUMMARY,
        }
    }

    /// Whether there is one column, for the second of two classes.
    pub fn is_single(&self) -> bool {
        self.count == 1 && !self.are_labels
    }

    /// Whether there is a column for each class, and each row is of one class.
    pub fn are_rivals(&self) -> bool {
        self.count > 1 && !self.are_labels
    }

    fn key(&self, label: &Label) -> Label {
        if self.folds { label.as_in_file().folded() } else { label.as_in_file().key() }
    }

    pub fn no_rows(&self, systems: usize) -> ScoreRows {
        let words = if self.are_labels { self.count.div_ceil(64) } else { 0 };
        ScoreRows { words, ..ScoreRows::new(systems * self.kept()) }
    }

    /// Where `other` has each of these labels, if it has the same ones in another order.
    ///
    /// Classes are sorted, but labels stay in the order of their columns, which thresholds follow.
    pub fn places_in(&self, other: &Self) -> Option<Vec<usize>> {
        if !self.are_labels || self.count != other.count || self.classes == other.classes {
            return None;
        }
        let key = |label: &Label| self.key(label);
        let mut places = HashMap::<_, _>::from_iter(other.classes.iter().map(key).zip(0..));
        self.classes.iter().map(|label| places.remove(&key(label))).collect()
    }

    pub fn merge(&self, other: &Self) -> Result<Self> {
        if self.count != other.count {
            refuse!(
                "some rows have {} scores and others {}", self.count, other.count;
                "give every row and system the same columns"
            );
        }
        // Only a saved file can say this, since one set of options decides it from the count.
        Reader::require(self.keeps_scores == other.keeps_scores)?;
        if self.classes == other.classes {
            return Ok(self.clone());
        }
        let theirs = self.places_in(other).map_or_else(
            || other.classes.clone(),
            |places| places.iter().map(|&place| other.classes[place].clone()).collect(),
        );
        let pairs = || self.classes.iter().zip(&*theirs);
        let is_open = |label: &Label| *label == Label::Missing;
        if pairs().any(|(a, b)| self.key(a) != self.key(b) && !is_open(a) && !is_open(b)) {
            let listed = |side: &Self| some_of(side.classes.iter().filter(|label| !is_open(label)));
            if self.are_labels {
                refuse!(
                    "some scores are for the labels {} and others for {}",
                    listed(self), listed(other);
                    "give every row and system the same columns"
                );
            }
            refuse!(
                "some rows have the classes {} and others {}", listed(self), listed(other);
                "give a score for each class, or make two classes with {LABEL_MAP}"
            );
        }
        let classes = pairs().map(|pair| match pair {
            (Label::Missing, known) | (known, Label::Missing) => known,
            (a @ Label::Text(_), b) => a.min(b),
            (a, b) => a.max(b),
        });
        Ok(Self { classes: classes.cloned().collect(), ..*self })
    }
}

pub fn width(column: &Column) -> usize {
    if let Column::Matrix(matrix) = column { matrix.width } else { 1 }
}

/// What to do about columns whose names are their classes after one prefix, such as `logit_0`.
pub fn prefix_remedy(names: &[Label]) -> Option<String> {
    let Label::Text(first) = names.first()? else { return None };
    let starts_all = |prefix: &&str| {
        names.iter().all(|name| matches!(name, Label::Text(text) if text.starts_with(prefix)))
    };
    let ends = first.rmatch_indices(['_', '.', ':', ' ', '-']);
    let prefix = ends.map(|(at, _)| &first[..=at]).find(starts_all)?;
    let pattern = marked(&format!("pred={}", quoted(&format!("{prefix}*"))));
    Some(format!(
        "if each name is {} and a class, give {pattern} for a file, or rename a frame's columns",
        quoted(prefix)
    ))
}

impl ScoreSpec {
    /// A column's name is text, so it matches a label that a file would spell that way.
    pub(super) fn key(&self, label: &Label) -> Label {
        self.resolver.key(&label.as_in_file())
    }

    /// The negative and then the positive class, where each row has one score.
    fn two_classes(&self) -> Result<Vec<Label>> {
        let mut classes = match self.resolver.rules.labels.as_deref() {
            None => vec![Label::Missing, self.pos_label.clone().unwrap_or(Label::Missing)],
            Some(two @ [_, _]) => two.to_vec(),
            Some(all) => refuse!(
                "there is one score in each row, but {LABELS} lists {} classes", all.len();
                "list two, or give a score for each class"
            ),
        };
        if classes[0].key() == Label::Int(1) && matches!(classes[1].key(), Label::Int(-1 | 0)) {
            classes.reverse();
        }
        if let Some(positive) = &self.pos_label {
            match classes.iter().rposition(|class| self.key(class) == self.key(positive)) {
                Some(place) => classes.swap(place, 1),
                None => refuse!("{POS_LABEL} is {positive}"; "choose one of {}", some_of(&classes)),
            }
        }
        Ok(classes)
    }

    /// What a system's scores stand for, and for each class the place of its score.
    pub(super) fn columns_of(
        &self,
        column: &Column,
        truth: &Column,
    ) -> Result<(ScoreColumns, Vec<usize>)> {
        let (count, declared) = (width(column), self.resolver.rules.labels.as_deref());
        let keeps_scores = self.curves.unwrap_or(count <= KEPT_CLASSES);
        let are_labels = self.multilabel;
        let columns = |classes: Vec<Label>| ScoreColumns {
            classes: classes.into(),
            count,
            keeps_scores,
            are_labels,
            folds: self.resolver.rules.fold_case,
        };
        let names = match (column, truth) {
            _ if count == 1 && !are_labels => {
                return Ok((columns(self.two_classes()?), vec![0]));
            }
            (Column::Matrix(matrix), _) if !matrix.classes.is_empty() => {
                matrix.classes.iter().map(Label::as_in_file).collect()
            }
            (_, Column::Matrix(truth)) if declared.is_none() && truth.classes.len() == count => {
                truth.classes.iter().map(Label::as_in_file).collect()
            }
            _ => self.resolver.score_labels(count, false)?,
        };
        let names = Vec::from_iter(names.iter().map(|name| self.resolver.resolve(name).spelling));
        let mut classes = declared.map_or_else(|| names.clone(), <[_]>::to_vec);
        if declared.is_none() && !are_labels {
            classes.sort();
        }
        let mut keyed = Vec::from_iter(names.iter().map(|name| self.key(name)).zip(0..));
        keyed.sort();
        let place = |class: &Label| {
            let found = keyed.binary_search_by_key(&&self.key(class), |entry| &entry.0).ok()?;
            Some(keyed[found].1)
        };
        let has_one_each =
            classes.len() == count && keyed.windows(2).all(|two| two[0].0 != two[1].0);
        match classes.iter().map(place).collect::<Option<Vec<_>>>() {
            Some(places) if has_one_each => Ok((columns(classes), places)),
            _ => refuse!(
                "the scores have columns for {}", some_of(&names);
                "{}", prefix_remedy(&names).unwrap_or_else(|| {
                    format!("give exactly one for each class of {LABELS}")
                })
            ),
        }
    }
}

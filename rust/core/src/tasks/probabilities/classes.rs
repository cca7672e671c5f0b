//! Which classes there are, and which of them a metric sets against which.

use super::ScoreEvaluation;
use super::counts::KeptScores;
use super::label_sets::members;
use super::metric::Average;
use super::one_versus_rest::OneVersusRest;
use super::split::with_lists;
use crate::base::options::POS_LABEL;
use crate::prelude::*;
use crate::tasks::ScoreOptions;

impl ScoreEvaluation {
    /// With one column, the negative class and then the positive.
    pub fn labels(&self) -> Vec<Label> {
        let mut labels = self.counts.columns.classes.to_vec();
        let are_bools = labels.iter().any(|label| matches!(label, Label::Bool(_)));
        for place in 0..labels.len() {
            let usual = if are_bools { Label::Bool(place == 1) } else { Label::Int(place as i128) };
            let clashes =
                |label: &Label| label.key() == usual.key() || matches!(label, Label::Text(_));
            if labels[place] == Label::Missing && !labels.iter().any(clashes) {
                labels[place] = usual;
            }
        }
        labels
    }

    /// How many rows each class has.
    pub fn supports(&self) -> Vec<u64> {
        let mut supports = vec![0; self.counts.columns.classes.len()];
        match &self.counts.kept {
            KeptScores::Split(split) => {
                supports = with_lists!(split, |lists| lists.sizes().map(|size| size as u64).into())
            }
            KeptScores::Rows(rows) if self.spec.multilabel => (0..rows.len()).for_each(|row| {
                members(rows.set(row)).for_each(|label| supports[label] += rows.sums(row).rows)
            }),
            KeptScores::Rows(rows) => (0..rows.len())
                .for_each(|row| supports[rows.truth[row] as usize] += rows.sums(row).rows),
        }
        supports
    }

    /// How many rows have an empty set for their truth.
    pub fn unlabelled_rows(&self) -> u64 {
        let (KeptScores::Rows(rows), true) = (&self.counts.kept, self.spec.multilabel) else {
            return 0;
        };
        let empty = (0..rows.len()).filter(|&row| members(rows.set(row)).next().is_none());
        empty.map(|row| rows.sums(row).rows).sum()
    }

    pub(super) fn class(&self, option: &str, label: &Label) -> Result<usize> {
        let (labels, key) = (self.labels(), self.spec.key(label));
        match labels.iter().position(|class| self.spec.key(class) == key) {
            Some(class) => Ok(class),
            None => refuse!(
                "{option} names {label}, which is no class"; "choose from {}", some_of(&labels)
            ),
        }
    }

    /// The class that a bare metric is about: `label`, or else the positive one.
    pub fn positive(&self, label: Option<&Label>) -> Result<usize> {
        let labels = self.labels();
        let class = match label.or(self.spec.pos_label.as_ref()) {
            Some(label) => self.class(POS_LABEL, label)?,
            None if self.columns() == 1 => labels.len() - 1,
            None if labels.len() == 2
                && !self.spec.multilabel
                && labels.iter().all(|label| matches!(label.key(), Label::Int(-1..=1))) =>
            {
                self.class(POS_LABEL, &Label::Int(1))?
            }
            None => refuse!(
                "this is about one class against the rest";
                "choose one of {} with {POS_LABEL}, or ask for an average such as roc_auc_macro",
                some_of(&labels)
            ),
        };
        if self.counts.columns.is_single() && class == 0 {
            refuse!(
                "the scores are for the class {}", labels[1];
                "if they are for the other, give {POS_LABEL} when counting"
            );
        }
        Ok(class)
    }

    /// The column that has the scores for a class.
    pub(super) fn column_of(&self, class: usize) -> usize {
        class.min(self.columns() - 1)
    }

    pub(super) fn one_versus_rest(&self, class: usize) -> OneVersusRest {
        OneVersusRest { columns: vec![[self.column_of(class), class]], other: None }
    }

    pub(super) fn rankings(
        &self,
        average: Average,
        options: &ScoreOptions,
    ) -> Result<Vec<OneVersusRest>> {
        if average == Average::Positive {
            return Ok(vec![self.one_versus_rest(self.positive(options.pos_label.as_ref())?)]);
        }
        let find = |option, named: &[Label]| {
            named.iter().map(|label| self.class(option, label).map(Some)).collect()
        };
        let chosen =
            options.chosen(self.labels().len(), find, |_, chosen| !chosen.contains(&true))?;
        let classes =
            (0..self.columns()).filter(|&class| chosen.as_ref().is_none_or(|all| all[class]));
        Ok(match average {
            Average::Micro => {
                let columns = classes.map(|class| [class; 2]).collect();
                vec![OneVersusRest { columns, other: None }]
            }
            Average::Pairs => {
                let against_others = |class: usize| {
                    let others = classes.clone().filter(move |&other| other != class).map(Some);
                    others.map(move |other| OneVersusRest { other, ..self.one_versus_rest(class) })
                };
                classes.clone().flat_map(against_others).collect()
            }
            _ => classes.map(|class| self.one_versus_rest(class)).collect(),
        })
    }
}

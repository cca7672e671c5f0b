//! Finds the labels that the rules refuse.

use crate::base::error;
use crate::base::options::LABELS;
use crate::labels::{LabelKind, MissingRule, Resolved, Resolver, Role, UnknownRule, mixed_kinds};
use crate::prelude::*;
use crate::tally::Tally;

/// Follows a growing list of labels, and knows the role of each.
pub struct Validator<'a> {
    resolver: &'a Resolver,
    /// A label of the kind that all others must share. One in a skipped row does not count.
    pub example: Option<Label>,
    /// For each label: its role, and its kind once renamed, if that must be the example's.
    known: Vec<(Role, Option<LabelKind>)>,
    /// The kind of the example, or until there is one, of the first label that could be it.
    kind: Option<LabelKind>,
    /// Whether any label could make a row wrong.
    may_refuse: bool,
}

impl<'a> Validator<'a> {
    pub fn new(resolver: &'a Resolver, example: Option<Label>) -> Self {
        let kind = example.as_ref().and_then(Label::kind);
        Self { resolver, example, known: Vec::new(), kind, may_refuse: false }
    }

    /// Resolves the labels that have been appended since the last call.
    fn resolve_new(&mut self, labels: &[Label]) {
        let rules = &self.resolver.rules;
        for label in &labels[self.known.len()..] {
            let Resolved { role, spelling, .. } = self.resolver.resolve(label);
            // In a file `1` and `unsure` are both just text, and declared labels are as meant.
            let must_match = match role {
                Role::Class => rules.labels.is_none(),
                role => role == Role::Undeclared,
            };
            let kind = spelling.kind().filter(|_| must_match && !self.resolver.from_file);
            self.known.push((role, kind));
            self.may_refuse |= role == Role::Undeclared
                || (role == Role::Missing && rules.missing == MissingRule::Error)
                || kind.is_some_and(|kind| kind != *self.kind.get_or_insert(kind));
        }
    }

    /// Whether further rows must be read, because one could be refused or there is no example yet.
    fn needs_rows(&self) -> bool {
        self.may_refuse || (self.example.is_none() && self.kind.is_some())
    }

    /// Checks a block of rows that starts at `start`: the truths, then each system's predictions.
    pub fn check_rows(&mut self, labels: &[Label], codes: &[Vec<u32>], start: usize) -> Result<()> {
        self.resolve_new(labels);
        for (row, &truth) in codes[0].iter().enumerate() {
            if !self.needs_rows() {
                break;
            }
            for (system, preds) in codes[1..].iter().enumerate() {
                if let Some((in_truth, problem)) = self.problem(labels, truth, preds[row]) {
                    let field = if in_truth { Field::Truth } else { Field::Pred(system) };
                    return Err(Error::Row { field, row: start + row, problem: Box::new(problem) });
                }
            }
        }
        Ok(())
    }

    pub fn check_tally(&mut self, tally: &Tally) -> Result<()> {
        self.resolve_new(&tally.labels);
        for [truth, pred] in tally.outcomes() {
            if !self.needs_rows() {
                break;
            }
            if let Some((_, problem)) = self.problem(&tally.labels, truth, pred) {
                return Err(problem.into());
            }
        }
        Ok(())
    }

    /// Takes `label` as the example if there is none, or else says how the two differ.
    #[cold]
    fn check_kind(&mut self, label: &Label) -> Option<Message> {
        let spelling = self.resolver.resolve(label).spelling;
        let example = self.example.get_or_insert_with(|| spelling.clone());
        self.kind = example.kind();
        (spelling.kind() != self.kind).then(|| {
            let mixed = mixed_kinds(&spelling, example);
            message!("{}", mixed.fault; "{}, or rename some with {LABEL_MAP}", mixed.remedy)
                .of(error::Kind::MixedLabels)
        })
    }

    /// What is wrong with a row, and whether that lies in its truth.
    #[inline(always)]
    fn problem(&mut self, labels: &[Label], truth: u32, pred: u32) -> Option<(bool, Message)> {
        let (of_truth, of_pred) = (self.known[truth as usize], self.known[pred as usize]);
        let roles = (of_truth.0, of_pred.0);
        let pred_kind = of_pred.1.filter(|_| !self.resolver.skips(roles.0, Role::Class));
        for (in_truth, code, kind) in [(true, truth, of_truth.1), (false, pred, pred_kind)] {
            if kind.is_some()
                && (kind != self.kind || self.example.is_none())
                && let Some(problem) = self.check_kind(&labels[code as usize])
            {
                return Some((in_truth, problem));
            }
        }
        let rules = &self.resolver.rules;
        let missing_is_error = rules.missing == MissingRule::Error;
        match roles {
            (Role::Missing, _) if missing_is_error => Some((
                true,
                message!("the true label is missing"; "{MISSING_DROP} skips such rows"),
            )),
            (Role::Undeclared, _) => {
                let problem = message!(
                    "{}", self.undeclared(&labels[truth as usize]);
                    "add it there, rename it with {LABEL_MAP} or skip it with {IGNORE_TRUE}"
                );
                Some((true, problem))
            }
            (Role::Class, Role::Missing) if missing_is_error => {
                let problem = message!(
                    "the prediction is missing";
                    "{MISSING_WRONG} counts such rows as misses, and {MISSING_DROP} skips them"
                );
                Some((false, problem))
            }
            (Role::Class, Role::Undeclared) if rules.unknown == UnknownRule::Auto => {
                let problem = message!(
                    "{}", self.undeclared(&labels[pred as usize]);
                    "add it there, or count it as a miss with {UNKNOWN_WRONG}"
                );
                Some((false, problem))
            }
            _ => None,
        }
    }

    #[cold]
    fn undeclared(&self, label: &Label) -> String {
        let declared = some_of(self.resolver.rules.labels.iter().flatten());
        format!("{label} is not in {LABELS} ({declared})")
    }
}

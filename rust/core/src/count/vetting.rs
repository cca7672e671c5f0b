//! Finds the labels that the rules refuse.

use super::Tally;
use crate::error::{Field, some_of};
use crate::labels::{Label, MissingRule, Resolver, Role, UnknownRule, mixed_kinds};
use crate::{Error, Result, refuse};

/// Follows a growing list of labels, and knows the role of each.
pub struct Vetter<'a> {
    resolver: &'a Resolver,
    /// A label of the kind that all others must share.
    pub example: Option<Label>,
    roles: Vec<Role>,
    /// The first label of another kind: its code, and what it is once renamed.
    stranger: Option<(u32, Label)>,
    /// Whether any label could make a row wrong. Until one does, rows need no look.
    doubtful: bool,
}

impl<'a> Vetter<'a> {
    pub fn new(resolver: &'a Resolver, example: Option<Label>) -> Self {
        Self { resolver, example, roles: Vec::new(), stranger: None, doubtful: false }
    }

    fn meet(&mut self, labels: &[Label]) {
        let rules = &self.resolver.rules;
        for (code, label) in (self.roles.len() as u32..).zip(&labels[self.roles.len()..]) {
            let resolved = self.resolver.resolve(label);
            self.roles.push(resolved.role);
            self.doubtful |= resolved.role == Role::Undeclared
                || (resolved.role == Role::Missing && rules.missing == MissingRule::Error);
            // In a file `1` and `unsure` are both just text, and declared labels are as meant.
            let must_match = match resolved.role {
                Role::Class => rules.labels.is_none(),
                role => role == Role::Undeclared,
            };
            if must_match && !self.resolver.from_file {
                let example = self.example.get_or_insert_with(|| resolved.spelling.clone());
                if example.kind() != resolved.spelling.kind() && self.stranger.is_none() {
                    self.stranger = Some((code, resolved.spelling));
                    self.doubtful = true;
                }
            }
        }
    }

    /// Checks a block of rows that starts at `start`: the truths, then each system's predictions.
    pub fn check_rows(&mut self, labels: &[Label], codes: &[Vec<u32>], start: usize) -> Result<()> {
        self.meet(labels);
        for (row, &truth) in codes[0].iter().enumerate().take_while(|_| self.doubtful) {
            for (system, preds) in codes[1..].iter().enumerate() {
                if let Some((in_truth, problem)) = self.problem(labels, truth, preds[row]) {
                    let field = if in_truth { Field::Truth } else { Field::Pred(system) };
                    return Err(Error::Row { field, row: start + row, problem });
                }
            }
        }
        Ok(())
    }

    pub fn check_tally(&mut self, tally: &Tally) -> Result<()> {
        self.meet(&tally.labels);
        let cells = tally.tables.iter().flat_map(|cells| cells.iter());
        for [truth, a, b] in cells.take_while(|_| self.doubtful).map(|entry| entry.cell.labels()) {
            let problem = |pred| self.problem(&tally.labels, truth, pred);
            if let Some((_, problem)) = problem(a).or_else(|| problem(b)) {
                refuse!("{problem}");
            }
        }
        Ok(())
    }

    /// What is wrong with a row, and whether that lies in its truth.
    #[inline(always)]
    fn problem(&self, labels: &[Label], truth: u32, pred: u32) -> Option<(bool, String)> {
        let roles = (self.roles[truth as usize], self.roles[pred as usize]);
        if roles == (Role::Class, Role::Class) && self.stranger.is_none() {
            return None;
        }
        let rules = &self.resolver.rules;
        let missing_is_error = rules.missing == MissingRule::Error;
        if let (Some((code, stranger)), Some(example)) = (&self.stranger, &self.example)
            && (*code == truth || (*code == pred && roles.0 != Role::Ignored))
        {
            return Some((
                *code == truth,
                mixed_kinds(stranger, example) + ", or rename some with label_map=",
            ));
        }
        match roles {
            (Role::Missing, _) if missing_is_error => {
                Some((true, "the true label is missing; missing=\"drop\" skips such rows".into()))
            }
            (Role::Undeclared, _) => {
                let remedy = "add it there, rename it with label_map= or skip it with ignore_true=";
                Some((true, self.undeclared(&labels[truth as usize], remedy)))
            }
            (Role::Class, Role::Missing) if missing_is_error => {
                let problem = "the prediction is missing; missing=\"wrong\" counts such rows as \
                               misses, and missing=\"drop\" skips them";
                Some((false, problem.into()))
            }
            (Role::Class, Role::Undeclared) if rules.unknown == UnknownRule::Auto => {
                let remedy = "add it there, or count it as a miss with unknown=\"wrong\"";
                Some((false, self.undeclared(&labels[pred as usize], remedy)))
            }
            _ => None,
        }
    }

    #[cold]
    fn undeclared(&self, label: &Label, remedy: &str) -> String {
        let declared = some_of(self.resolver.rules.labels.iter().flatten());
        format!("{label} is not in labels= ({declared}); {remedy}")
    }
}

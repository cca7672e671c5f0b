//! The options that decide what a label means: a class, a skipped row, a miss or an error.

use crate::base::options::{
    FOLD_CASE, IGNORE_TRUE, LABEL_MAP, LABELS, MISSING, THRESHOLD, UNKNOWN,
};
use crate::labels::{Named, Setting, Settings};
use crate::prelude::*;

crate::choices! {
    #[derive(Default)]
    pub enum MissingRule {
        #[default]
        Error: "error",
        Drop: "drop",
        Wrong: "wrong",
    }
}

impl MissingRule {
    pub fn setting(self) -> Named {
        (MISSING, (self != Self::Error).then(|| Setting::text(self.name())))
    }
}

crate::choices! {
    #[derive(Default)]
    pub enum UnknownRule {
        #[default]
        Auto: "auto",
        Wrong: "wrong",
    }
}

/// The options as the user gave them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub labels: Option<Vec<Label>>,
    /// Sorted, as is `ignore_true`, so that equal rules compare equal.
    pub label_map: Vec<(Label, Label)>,
    pub fold_case: bool,
    pub ignore_true: Vec<Label>,
    pub missing: MissingRule,
    pub unknown: UnknownRule,
}

impl Settings for Rules {
    fn settings(&self) -> Vec<Named> {
        vec![
            (LABELS, self.labels.as_deref().and_then(Setting::labels)),
            (LABEL_MAP, Setting::map(&self.label_map, Setting::One)),
            (FOLD_CASE, Setting::if_set(self.fold_case)),
            (IGNORE_TRUE, Setting::labels(&self.ignore_true)),
            self.missing.setting(),
            (UNKNOWN, (self.unknown == UnknownRule::Wrong).then(|| Setting::text("wrong"))),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A label that `labels=` lists, or any ordinary label if that was not given.
    Class,
    Undeclared,
    Ignored,
    Missing,
}

/// What the rules make of a label.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// Equal for labels that count as one.
    pub key: Label,
    /// The label after renaming, spelled as it arrived.
    pub spelling: Label,
    pub role: Role,
}

/// [`Rules`], indexed for look-up.
#[derive(Debug, Default)]
pub struct Resolver {
    pub rules: Rules,
    /// Whether the labels come from files, where the text `1` is the number 1.
    pub from_file: bool,
    renamed: HashMap<Label, Label>,
    ignored: HashSet<Label>,
    declared: HashSet<Label>,
    /// The numbers from 0 up to this one are all declared.
    declared_below: i32,
}

impl Resolver {
    pub fn new(rules: Rules, from_file: bool) -> Result<Self> {
        let (renamed, ignored, declared) = Default::default();
        let mut this = Self { rules, from_file, renamed, ignored, declared, declared_below: 0 };
        this.ignored = this.rules.ignore_true.iter().map(|label| this.key(label)).collect();
        for (old, new) in &this.rules.label_map {
            let earlier = this.renamed.insert(this.key(old), new.clone());
            if earlier.is_some_and(|earlier| this.key(&earlier) != this.key(new)) {
                refuse!("{LABEL_MAP} gives {old} two different names"; "keep one");
            }
        }
        for label in this.rules.labels.iter().flatten() {
            if matches!(this.key(label), Label::Missing | Label::Fraction(_)) {
                refuse!("{LABELS} holds {label}"; "a class is a whole number, a bool or text");
            }
            if !this.declared.insert(this.key(label)) {
                refuse!("{LABELS} holds {label} twice"; "list each class once");
            }
        }
        if this.rules.labels.as_ref().is_some_and(Vec::is_empty) {
            refuse!("{LABELS} is empty"; "list the classes, or leave it out to have them found");
        }
        while this.declared.contains(&Label::Int(this.declared_below.into())) {
            this.declared_below += 1;
        }
        Ok(this)
    }

    /// Whether each of these numbers is sure to be a class or ignored.
    pub fn accepts(&self, numbers: &[i32]) -> bool {
        let declared = |number: &i32| (0..self.declared_below).contains(number);
        let ignored = |&number: &i32| self.ignored.contains(&Label::Int(number.into()));
        self.renamed.is_empty()
            && (self.rules.labels.is_none() || numbers.iter().all(|n| declared(n) || ignored(n)))
    }

    pub fn key(&self, label: &Label) -> Label {
        let label = if self.from_file { &label.as_in_file() } else { label };
        if self.rules.fold_case { label.folded() } else { label.key() }
    }

    pub fn resolve(&self, label: &Label) -> Resolved {
        let key = self.key(label);
        let (key, spelling) = match self.renamed.get(&key) {
            Some(new) if self.from_file => (self.key(new), new.as_in_file()),
            Some(new) => (self.key(new), new.clone()),
            None => (key, label.clone()),
        };
        let role = if self.ignored.contains(&key) {
            Role::Ignored
        } else if key == Label::Missing {
            Role::Missing
        } else if self.rules.labels.is_none() || self.declared.contains(&key) {
            Role::Class
        } else {
            Role::Undeclared
        };
        Resolved { key, spelling, role }
    }

    /// Whether every label that occurs is a class, because the user said nothing of which are.
    pub fn finds_classes(&self) -> bool {
        self.rules.labels.is_none() && self.rules.unknown == UnknownRule::Auto
    }

    /// The keys of the classes among `labels`, if those are left to be found and any is text.
    pub fn found_keys(&self, labels: &[Label]) -> Vec<Label> {
        if !self.finds_classes() || !labels.iter().any(|label| matches!(label, Label::Text(_))) {
            return Vec::new();
        }
        let resolved = labels.iter().map(|label| self.resolve(label));
        resolved.filter(|own| own.role == Role::Class).map(|own| own.key).collect()
    }

    /// The declared labels that are not ignored, in order.
    pub fn declared_classes(&self) -> impl Iterator<Item = &Label> {
        self.rules.labels.iter().flatten().filter(|label| !self.ignored.contains(&self.key(label)))
    }

    /// The label that each of `count` scores stands for, or each side of a threshold.
    pub fn score_labels(&self, count: usize, threshold: bool) -> Result<Vec<Label>> {
        let subject = if threshold {
            format!("{THRESHOLD} needs")
        } else {
            "the scores have columns for".into()
        };
        let positions = (0..count).map(|position| Label::Int(position as i128));
        // A map from positions to names is applied later, like any other renaming.
        let renamed = positions.clone().all(|position| self.renamed.contains_key(&position));
        match self.rules.labels.as_ref().filter(|_| !renamed) {
            None => Ok(positions.collect()),
            Some(labels) if labels.len() == count => Ok(labels.clone()),
            Some(labels) => refuse!(
                "{subject} {count} classes, but {LABELS} lists {}", labels.len();
                "list one for each"
            ),
        }
    }

    /// Whether a row with this truth and prediction is left out.
    pub fn skips(&self, truth: Role, pred: Role) -> bool {
        matches!(truth, Role::Ignored | Role::Missing)
            || (pred == Role::Missing && self.rules.missing == MissingRule::Drop)
    }
}

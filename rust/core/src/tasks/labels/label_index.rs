//! What the rules make of a tally's labels. It does not depend on the rows, so slices share it.

use std::ops::Index;

use crate::labels::{Resolved, Resolver, Role};
use crate::prelude::*;

pub struct LabelIndex {
    /// The tally's labels.
    pub of: Arc<[Label]>,
    /// What the rules make of each of those labels.
    pub known: Vec<Resolved>,
    pub show: Spelling,
    /// The place that `labels=` or an ordered categorical gives each key.
    pub ranks: HashMap<Label, usize>,
    /// The classes of `labels=` as they are shown, in order, and their keys.
    pub declared: Arc<[Label]>,
    pub declared_keys: Arc<[Label]>,
}

impl LabelIndex {
    pub fn new(
        resolver: &Resolver,
        order: Option<&[Label]>,
        labels: &Arc<[Label]>,
    ) -> Result<Self> {
        let mut known = memory::try_with_capacity(labels.len())?;
        known.extend(labels.iter().map(|label| resolver.resolve(label)));
        let spelling = |label: &Label| match resolver.from_file {
            true => label.as_in_file(),
            false => label.clone(),
        };
        let declared: Vec<_> = resolver.declared_classes().map(spelling).collect();
        let keys: Vec<_> = resolver.declared_classes().map(|label| resolver.key(label)).collect();
        let ranks = match resolver.rules.labels {
            Some(_) => keys.iter().cloned().zip(0..).collect(),
            None => order.into_iter().flatten().map(|l| resolver.resolve(l).key).zip(0..).collect(),
        };
        let show = Spelling::of(resolver, &known, &declared);
        let declared = declared.iter().map(|label| show.apply(label)).collect();
        Ok(Self { of: labels.clone(), known, show, ranks, declared, declared_keys: keys.into() })
    }
}

/// The declared classes, which are shared, and then a view's other labels.
#[derive(Debug)]
pub struct LabelList {
    pub(super) declared: Arc<[Label]>,
    pub(super) found: Arc<[Label]>,
}

impl LabelList {
    pub fn len(&self) -> usize {
        self.declared.len() + self.found.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Label> + Clone {
        (0..self.len()).map(|position| &self[position])
    }

    pub fn to_vec(&self) -> Vec<Label> {
        [&*self.declared, &self.found].concat()
    }
}

impl Index<usize> for LabelList {
    type Output = Label;

    fn index(&self, position: usize) -> &Label {
        self.declared.get(position).unwrap_or_else(|| &self.found[position - self.declared.len()])
    }
}

impl PartialEq for LabelList {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

/// How numbers are shown. It is decided on all labels of a tally, so its slices agree.
#[derive(Clone, Copy)]
pub enum Spelling {
    Bools,
    Numbers,
    Text,
}

impl Spelling {
    fn of(resolver: &Resolver, known: &[Resolved], declared: &[Label]) -> Self {
        let with_role = |role| known.iter().filter(move |l| l.role == role).map(|l| &l.spelling);
        let mut ordinary =
            with_role(Role::Class).chain(with_role(Role::Undeclared)).chain(declared);
        let is_number = |label: &Label| matches!(label, Label::Int(_));
        let has_numbers = match resolver.rules.labels {
            Some(_) => declared.iter().any(is_number),
            None => with_role(Role::Class).any(is_number),
        };
        if resolver.from_file && ordinary.any(|label| matches!(label, Label::Text(_))) {
            Self::Text
        } else if has_numbers {
            Self::Numbers
        } else {
            Self::Bools
        }
    }

    pub fn apply(self, label: &Label) -> Label {
        match (self, label) {
            (Self::Numbers, Label::Bool(value)) => Label::Int((*value).into()),
            (Self::Text, Label::Bool(_) | Label::Int(_)) => Label::text(&label.plain()),
            _ => label.clone(),
        }
    }
}

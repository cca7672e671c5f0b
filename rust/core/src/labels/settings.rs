//! A task's options as data. They are compared before two states are added, and shown to the user.

use crate::prelude::*;

/// An option's value.
#[derive(PartialEq)]
pub enum Setting {
    One(Label),
    /// The bits of a float, so that NaN equals itself.
    Float(u64),
    List(Vec<Setting>),
    Map(Vec<(Label, Setting)>),
}

/// An option's name as [`crate::base::options`] has it, and its value unless that is the default.
pub type Named = (&'static str, Option<Setting>);

impl Setting {
    pub fn flag(value: bool) -> Self {
        Self::One(Label::Bool(value))
    }

    pub fn text(value: &str) -> Self {
        Self::One(Label::text(value))
    }

    pub fn float(value: f64) -> Self {
        Self::Float((value + 0.0).to_bits())
    }

    /// This and the two below give `None` for what is false or empty.
    pub fn if_set(value: bool) -> Option<Self> {
        value.then(|| Self::flag(true))
    }

    pub fn labels(labels: &[Label]) -> Option<Self> {
        (!labels.is_empty()).then(|| Self::List(labels.iter().cloned().map(Self::One).collect()))
    }

    pub fn map<T: Clone>(pairs: &[(Label, T)], value: fn(T) -> Self) -> Option<Self> {
        let each = pairs.iter().cloned().map(|(key, own)| (key, value(own)));
        (!pairs.is_empty()).then(|| Self::Map(each.collect()))
    }
}

pub trait Settings {
    fn settings(&self) -> Vec<Named>;

    /// The name of an option on which the two disagree.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let mut both = self.settings().into_iter().zip(other.settings());
        let differs = |(own, other): &(Named, Named)| match (&own.1, &other.1) {
            (Some(Setting::One(a)), Some(Setting::One(b))) => a.key() != b.key(),
            (a, b) => a != b,
        };
        both.find(differs).map(|(own, _)| own.0)
    }
}

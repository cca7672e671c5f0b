//! The scores from which each label is predicted.

use crate::labels::{Resolver, Setting};
use crate::prelude::*;
use crate::store::{Reader, Writer};

#[derive(Clone, PartialEq)]
pub struct Thresholds {
    /// One for all labels, or one for each.
    pub values: Vec<f64>,
    /// The label of each value, in order. If there are none, the values follow the columns.
    pub labels: Vec<Label>,
}

impl Thresholds {
    pub(super) fn check(&self) -> Result<()> {
        if self.values.is_empty() || self.values.iter().any(|value| value.is_nan()) {
            refuse!("{THRESHOLD} is empty or NaN"; "give one number, or one for each label");
        }
        Reader::require(self.labels.is_empty() || self.labels.len() == self.values.len())
    }

    /// The threshold of each column, whose classes have these keys.
    pub fn of_columns(&self, resolver: &Resolver, keys: &[&Label]) -> Result<Vec<f64>, Message> {
        let named = self.labels.iter().map(|label| resolver.key(label)).zip(&self.values);
        let named = hashbrown::HashMap::<_, _>::from_iter(named);
        let own = |key: &&Label| {
            let problem = || message!("{THRESHOLD} has none for {key}"; "give one for each label");
            named.get(*key).map(|value| **value).ok_or_else(problem)
        };
        match self.values[..] {
            _ if !named.is_empty() => keys.iter().map(own).collect(),
            [all] => Ok(vec![all; keys.len()]),
            _ if self.values.len() == keys.len() => Ok(self.values.clone()),
            _ => Err(message!(
                "there are scores for {} labels, but {THRESHOLD} has {} numbers",
                keys.len(), self.values.len();
                "give one number, or one for each label"
            )),
        }
    }

    pub(super) fn setting(&self) -> Setting {
        let values = self.values.iter().copied().map(Setting::float);
        match self.values[..] {
            _ if !self.labels.is_empty() => {
                Setting::Map(self.labels.iter().cloned().zip(values).collect())
            }
            [all] => Setting::float(all),
            _ => Setting::List(values.collect()),
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.list(&self.values, |out, &value| out.float(value));
        out.labels(&self.labels);
    }

    pub(super) fn read(input: &mut Reader) -> Result<Self> {
        Ok(Self { values: input.list(Reader::float)?, labels: input.labels()? })
    }
}

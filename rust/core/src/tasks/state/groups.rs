//! The numbers that stand for groups, and the names behind them.
//!
//! Shards then need no shared dictionary. Among ten million named groups, the chance that any two are
//! taken for one is three in a million.

use xxhash_rust::xxh3::xxh3_64;

use crate::prelude::*;
use crate::store::{Reader, Writer};

/// A whole number stands for itself. Other values share a number by a chance of 2⁻⁶⁴ for each pair.
pub fn group_number(label: &Label) -> u64 {
    match label.key() {
        Label::Int(value) if i64::try_from(value).is_ok() => value as u64,
        other => xxh3_64(other.plain().as_bytes()),
    }
}

/// The groups that do not stand for themselves, by rising number.
#[derive(Clone, Default)]
pub struct GroupNames(Arc<[(u64, Label)]>);

impl GroupNames {
    pub fn of(labels: impl IntoIterator<Item = Label>) -> Self {
        let all = labels.into_iter().map(|label| (group_number(&label), label));
        let named = all.filter(|(number, label)| *label != Label::Int((*number as i64).into()));
        Self::sorted(named.collect())
    }

    fn sorted(mut names: Vec<(u64, Label)>) -> Self {
        names.sort();
        names.dedup_by_key(|name| name.0);
        Self(names.into())
    }

    pub(super) fn size(&self) -> usize {
        self.0.len()
    }

    pub fn with(&self, other: &Self) -> Self {
        if Arc::ptr_eq(&self.0, &other.0) {
            self.clone()
        } else {
            Self::sorted([&self.0[..], &other.0].concat())
        }
    }

    pub fn name(&self, number: u64) -> Label {
        let found = self.0.binary_search_by_key(&number, |name| name.0);
        found.map_or(Label::Int((number as i64).into()), |index| self.0[index].1.clone())
    }

    pub fn write(&self, out: &mut Writer) {
        out.list(&*self.0, |out, name| out.label(&name.1));
    }

    pub fn read(input: &mut Reader) -> Result<Self> {
        input.labels().map(Self::of)
    }
}

//! The state of every task: its options, its systems' names, and all that it has counted.
//!
//! [`State`] names systems, merges, selects and compares, whatever the [`Counts`] are. There are two
//! kinds of those. A [`Tally`] of labels keeps groups and slices as columns of its cells.
//! [`PerSlice`] keeps any other task's counts apart for each slice.

mod coder;
mod counting;
mod groups;
mod pending;
mod per_slice;
mod saving;
mod spec;

use std::collections::BTreeMap;

use pending::Pending;

use super::pairs::check_systems;
use super::{Changed, Compared, Evaluation};
use crate::ingest::Origin;
use crate::labels::{Settings, combination};
use crate::prelude::*;
use crate::tally::{Batch, Part, Stack, Tally};
use crate::tasks::Pairs;

pub use coder::KeyCoder;
pub use counting::Block;
pub use groups::GroupNames;
pub use per_slice::{PerSlice, Slice, SlicedState};
pub use spec::{Counted, Kept, Layout, Spec};

/// The pairs to test grow with the square of this, and so may the tables.
const MAX_SYSTEMS: usize = 200;

/// Each slice's value and its counts.
pub type SliceCounts<C> = Vec<(Label, C)>;

/// What all systems made of some rows.
pub trait Counts: Part + Send + Sync + 'static {
    /// The value of `task=`.
    const NAME: &str;
    /// The options that the rows are counted under.
    type Spec: Settings + Clone + Send + Sync + 'static;
    type Evaluation: Evaluation;

    /// Skipped ones included.
    fn rows(&self) -> u64;

    /// A state with these options that holds only `batch`.
    fn count(state: &State<Self>, runtime: &Runtime, batch: &Batch) -> Result<State<Self>>;

    /// The options of the sum of two states, whose systems have these `names`.
    fn merged_spec(
        runtime: &Runtime,
        sides: [&State<Self>; 2],
        names: &[String],
    ) -> Result<Self::Spec>;

    /// The options for a comparison of other systems.
    fn spec_for(state: &State<Self>, _names: &[String]) -> Result<Self::Spec> {
        Ok(state.spec.clone())
    }

    /// The options that one system of a comparison would have had alone.
    fn spec_of(state: &State<Self>, _system: usize) -> Self::Spec {
        state.spec.clone()
    }

    /// Whether only adding up these parts can tell if they pass a limit.
    fn may_overflow(_parts: &[Arc<Self>]) -> bool {
        false
    }

    /// The sum of all parts, in the form in which it is scored.
    fn finished(self: Arc<Self>, _runtime: &Runtime) -> Result<Arc<Self>> {
        Ok(self)
    }

    /// The counts that these systems would have got alone, in this order.
    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self>;

    /// The same rows, in groups that no other counts have.
    fn in_new_groups(&self, runtime: &Runtime) -> Result<Self>;

    /// The counts of each slice, and the options that they share.
    fn split(
        &self,
        runtime: &Runtime,
        spec: &Self::Spec,
    ) -> Result<(Self::Spec, SliceCounts<Self>)>;

    /// What the user called the group that these counts know by this number.
    fn group_label(&self, group: u64) -> Label;

    /// Whether the weights look like counts of rows.
    fn looks_added_up(&self, runtime: &Runtime) -> Result<bool>;

    /// The rows as two systems predicted them. For the scores of one, `pair` has it twice.
    fn evaluate(
        state: &State<Self>,
        runtime: &Runtime,
        pair: [usize; 2],
    ) -> Result<Self::Evaluation>;

    /// Whether each pair of systems shows the same rows in both, whose systems are in one order.
    fn equals(runtime: &Runtime, sides: [&State<Self>; 2]) -> Result<bool>;

    /// As [`Compared::changed`].
    fn changed(&self, runtime: &Runtime, spec: &Self::Spec, of: Pairs) -> Result<Vec<Changed>>;

    /// As [`Compared::class_keys`].
    fn class_keys(&self, spec: &Self::Spec) -> Vec<Label>;
}

/// It is immutable, so an update that fails or is interrupted cannot harm it.
#[derive(Clone)]
pub struct State<C: Counts> {
    pub spec: C::Spec,
    pub is_comparison: bool,
    /// The names of a comparison's systems, once it has rows.
    pub names: Vec<String>,
    /// They are known to fit together, so adding them up can fail only for lack of memory.
    parts: Stack<C>,
    /// Small updates that are not counted yet. There are none unless there are parts.
    pending: Option<Arc<Pending<C>>>,
    /// Kept once it has been asked for, since a comparison asks again for each system and pair.
    total: OnceLock<Option<Arc<C>>>,
}

impl<C: Counts> State<C> {
    pub fn new(spec: C::Spec) -> Self {
        let (is_comparison, names, pending, total) = Default::default();
        Self { spec, is_comparison, names, parts: Stack::of(None), pending, total }
    }

    /// These options and systems, with no rows.
    fn emptied(&self) -> Self {
        let (is_comparison, names) = (self.is_comparison, self.names.clone());
        Self { is_comparison, names, ..Self::new(self.spec.clone()) }
    }

    /// These options and systems, with only `counts`.
    pub fn holding(&self, counts: C) -> Self {
        Self { parts: Stack::of((counts.rows() > 0).then(|| counts.into())), ..self.emptied() }
    }

    /// These options with no rows, for a comparison of other systems.
    pub fn naming(&self, names: Vec<String>) -> Result<Self> {
        if names.len() > MAX_SYSTEMS {
            refuse!("{} systems are past the limit of {MAX_SYSTEMS}", names.len(); "compare fewer");
        }
        if let Some((_, twice)) = names.iter().enumerate().find(|(i, s)| names[..*i].contains(s)) {
            refuse!("two systems are called {}", quoted(twice); "give each once, under its own name");
        }
        let spec = C::spec_for(self, &names)?;
        Ok(Self { is_comparison: true, names, ..Self::new(spec) })
    }

    /// These options, with the systems named after the columns that were found, if they need names.
    pub fn for_origins(&self, origins: &[Origin]) -> Result<Self> {
        match self.is_comparison && self.names.is_empty() {
            true => self.naming(Origin::system_names(origins)),
            false => Ok(self.clone()),
        }
    }

    /// How many columns of predictions a batch has.
    pub fn systems(&self) -> usize {
        self.names.len().max(1)
    }

    /// The rows held, skipped ones included.
    pub fn rows(&self) -> u64 {
        let waiting = self.pending.as_ref().map_or(0, |pending| pending.rows as u64);
        self.parts().iter().map(|part| part.rows()).sum::<u64>() + waiting
    }

    /// The counts as they are held, the largest first. None is without rows.
    pub fn parts(&self) -> &[Arc<C>] {
        self.parts.parts()
    }

    fn push(&mut self, runtime: &Runtime, part: Arc<C>) -> Result<()> {
        self.total = OnceLock::new();
        self.parts.push(runtime, part)?;
        if C::may_overflow(self.parts()) {
            self.parts = Stack::of(self.parts.total(runtime)?);
        }
        Ok(())
    }

    /// Everything counted, if there are any rows.
    pub fn total(&self, runtime: &Runtime) -> Result<Option<Arc<C>>> {
        let sum = || self.settled(runtime)?.parts.total(runtime);
        cached(&self.total, || sum()?.map(|all| all.finished(runtime)).transpose()).cloned()
    }

    pub fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let names = if self.names.is_empty() { &other.names } else { &self.names };
        let (mut sum, added) = (self.settled(runtime)?, other.in_order_of(runtime, names)?);
        (sum.spec, sum.names) = (C::merged_spec(runtime, [&sum, &added], names)?, names.clone());
        Tally::checked_rows([sum.rows(), added.rows()])?;
        for mine in sum.parts() {
            added.parts().iter().try_for_each(|theirs| mine.check_fits(theirs))?;
        }
        added.parts().iter().try_for_each(|part| sum.push(runtime, part.clone()))?;
        Ok(sum)
    }

    /// The sum of two test sets, in which groups of one name stay two groups.
    pub fn pooled(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let apart = other.total(runtime)?.map(|all| all.in_new_groups(runtime)).transpose()?;
        self.merge(runtime, &apart.map_or_else(|| other.clone(), |all| other.holding(all)))
    }

    /// The same rows, none of them pending, with the systems listed as `names` does.
    fn in_order_of(&self, runtime: &Runtime, names: &[String]) -> Result<Self> {
        if self.names.is_empty() || self.names == names {
            return self.settled(runtime);
        }
        let places = names.iter().map(|name| self.names.iter().position(|known| known == name));
        let places = places.collect::<Option<Vec<_>>>().filter(|_| names.len() == self.names.len());
        let Some(places) = places else {
            let listed = |names: &[String]| some_of(names.iter().map(|name| quoted(name)));
            refuse!(
                "the systems differ: {} against {}", listed(names), listed(&self.names);
                "use the same"
            );
        };
        Ok(Self { names: names.to_vec(), ..self.select(runtime, &places)? })
    }

    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self> {
        check_systems(self, systems)?;
        let selected = self.total(runtime)?.map(|all| all.select(runtime, systems)).transpose()?;
        Ok(selected.map_or_else(|| self.emptied(), |counts| self.holding(counts)))
    }

    /// The state that one system of a comparison would have got alone.
    pub fn system(&self, runtime: &Runtime, system: usize) -> Result<Self> {
        let parts = self.select(runtime, &[system])?.parts;
        Ok(Self { parts, ..Self::new(C::spec_of(self, system)) })
    }

    pub fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, Self)>> {
        let Some(all) = self.total(runtime)? else { return Ok(Vec::new()) };
        let (spec, slices) = all.split(runtime, &self.spec)?;
        let blank = Self { spec, ..self.emptied() };
        Ok(slices.into_iter().map(|(value, counts)| (value, blank.holding(counts))).collect())
    }

    /// Whether the weights look like counts of rows.
    pub fn looks_added_up(&self, runtime: &Runtime) -> Result<bool> {
        self.total(runtime)?.map_or(Ok(false), |all| all.looks_added_up(runtime))
    }

    /// The rows as two systems predicted them, or one.
    pub fn evaluate(&self, runtime: &Runtime, pair: [usize; 2]) -> Result<C::Evaluation> {
        check_systems(self, &pair)?;
        C::evaluate(self, runtime, pair)
    }

    /// Whether the two have the same systems, in any order, and each pair shows the same rows.
    pub fn equals(&self, runtime: &Runtime, other: &Self) -> Result<bool> {
        let has_all = self.names.iter().all(|name| other.names.contains(name));
        Ok(has_all
            && self.names.len() == other.names.len()
            && C::equals(runtime, [self, &other.in_order_of(runtime, &self.names)?])?)
    }
}

impl<C: Counts> Compared for State<C> {
    fn task(&self) -> &'static str {
        C::NAME
    }

    fn systems(&self) -> usize {
        self.systems()
    }

    fn pair(&self, runtime: &Runtime, pair: [usize; 2]) -> Result<Box<dyn Evaluation>> {
        Ok(Box::new(self.evaluate(runtime, pair)?))
    }

    fn slice_pairs(
        &self,
        runtime: &Runtime,
        column: Option<&str>,
        pair: [usize; 2],
    ) -> Result<Vec<Box<dyn Evaluation>>> {
        let mut slices = BTreeMap::<Label, Self>::new();
        for (value, part) in self.by_slice(runtime)? {
            let value = match column.zip(combination::split(&value)) {
                None => value,
                Some((column, parts)) => match parts.iter().find(|part| part.0 == column) {
                    Some(part) => part.1.clone(),
                    None => refuse!(
                        "{MEAN_OVER} is {}, which is no slice column", quoted(column);
                        "choose 'groups', 'slices' or one of {}", some_of(parts.iter().map(|part| quoted(part.0)))
                    ),
                },
            };
            let sum = slices.get(&value).map(|sum| sum.merge(runtime, &part)).transpose()?;
            slices.insert(value, sum.unwrap_or(part));
        }
        slices.values().map(|slice| slice.pair(runtime, pair)).collect()
    }

    fn group_labels(&self, runtime: &Runtime, groups: &[u64]) -> Result<Vec<Label>> {
        let all = self.total(runtime)?;
        Ok(all.iter().flat_map(|all| groups.iter().map(|&group| all.group_label(group))).collect())
    }

    fn class_keys(&self) -> Vec<Label> {
        self.parts().iter().flat_map(|part| part.class_keys(&self.spec)).collect()
    }

    fn changed(&self, runtime: &Runtime, of: Pairs) -> Result<Vec<Changed>> {
        check_systems(self, of.systems.as_flattened())?;
        match self.total(runtime)? {
            Some(counts) => counts.changed(runtime, &self.spec, of),
            None => Ok(vec![None; of.systems.len()]),
        }
    }
}

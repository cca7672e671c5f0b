//! Keeps a task's counts apart for each slice.

use super::{Counted, Counts, GroupNames, Kept, Layout, Spec, State};
use crate::ingest::count_arrays;
use crate::labels::combination;
use crate::prelude::*;
use crate::tally::{Batch, Part, Stack, Sums, check_same_keys};
use crate::tasks::{Changed, Pairs};

pub type SlicedState<S> = State<PerSlice<S>>;

/// A slice's value, its number of rows and its counts. Without slices there is one, of any value.
pub type Slice<C> = (Label, u64, Arc<C>);

#[derive(Clone)]
pub struct PerSlice<S: Spec> {
    layout: Layout,
    /// In the order of their values.
    slices: Vec<Slice<S::Counts>>,
    groups: GroupNames,
    /// The sum of all slices, once it is asked for.
    whole: OnceLock<Option<Arc<S::Counts>>>,
}

impl<S: Spec> PerSlice<S> {
    pub(super) fn new(layout: Layout, slices: Vec<Slice<S::Counts>>, groups: GroupNames) -> Self {
        let layout = Layout { rows: slices.iter().map(|slice| slice.1).sum(), ..layout };
        Self { layout, slices, groups, whole: OnceLock::new() }
    }

    /// Sorts the slices, and adds up those of one value.
    pub(super) fn collect(
        runtime: &Runtime,
        layout: Layout,
        mut slices: Vec<Slice<S::Counts>>,
        groups: GroupNames,
    ) -> Result<Self> {
        if slices.iter().any(|slice| matches!(slice.0, Label::Int(_))) {
            slices.iter_mut().for_each(|slice| slice.0 = slice.0.key());
        }
        slices.sort_by(|a, b| a.0.cmp(&b.0));
        let mut merged = Vec::<Slice<S::Counts>>::new();
        for slice in slices {
            match merged.last_mut().filter(|last| last.0 == slice.0) {
                Some(last) => {
                    runtime.check()?;
                    (last.1, last.2) = (last.1 + slice.1, last.2.merge(runtime, &slice.2)?.into());
                }
                None => merged.push(slice),
            }
        }
        merged.windows(2).try_for_each(|two| two[0].2.check_fits(&two[1].2))?;
        Ok(Self::new(layout, merged, groups))
    }

    /// The same slices with other counts, which are of so many `systems`.
    fn mapped(
        &self,
        systems: usize,
        new: impl Fn(&S::Counts) -> Result<S::Counts>,
    ) -> Result<Self> {
        let each = self.slices.iter().map(|own| Ok((own.0.clone(), own.1, new(&own.2)?.into())));
        Ok(Self::new(
            Layout { systems, ..self.layout },
            each.collect::<Result<_>>()?,
            self.groups.clone(),
        ))
    }

    fn whole(&self, runtime: &Runtime) -> Result<Option<Arc<S::Counts>>> {
        let sum = || {
            let mut sum = Stack::of(None);
            self.slices.iter().try_for_each(|slice| sum.push(runtime, slice.2.clone()))?;
            sum.total(runtime)
        };
        cached(&self.whole, sum).cloned()
    }
}

impl<S: Spec> Part for PerSlice<S> {
    fn size(&self) -> usize {
        self.slices.iter().map(|slice| 1 + slice.2.size()).sum::<usize>() + self.groups.size()
    }

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let weighted = self.layout.weighted || other.layout.weighted;
        let slices = [&self.slices[..], &other.slices].concat();
        let groups = self.groups.with(&other.groups);
        Self::collect(runtime, Layout { weighted, ..self.layout }, slices, groups)
    }

    fn check_fits(&self, other: &Self) -> Result<()> {
        let (a, b) = (self.layout, other.layout);
        check_same_keys([a.grouped, a.sliced], [b.grouped, b.sliced])?;
        combination::check_same_columns(&self.slices[0].0, &other.slices[0].0)?;
        self.slices[0].2.check_fits(&other.slices[0].2)
    }
}

impl<S: Spec> SlicedState<S> {
    pub fn layout(&self) -> Layout {
        let first = self.parts().first().map_or_else(Layout::default, |part| part.layout);
        let weighted = self.parts().iter().any(|part| part.layout.weighted);
        Layout { systems: self.systems(), rows: self.rows(), weighted, ..first }
    }

    pub fn slices(&self, runtime: &Runtime) -> Result<Vec<Slice<S::Counts>>> {
        Ok(self.total(runtime)?.map_or_else(Vec::new, |all| all.slices.clone()))
    }

    /// The counts of every slice and batch, as they are held.
    pub fn pieces(&self) -> impl Iterator<Item = &S::Counts> {
        self.parts().iter().flat_map(|part| &part.slices).map(|slice| &*slice.2)
    }

    pub fn group_names(&self) -> GroupNames {
        self.parts().iter().fold(GroupNames::default(), |all, part| all.with(&part.groups))
    }
}

impl<S: Spec> Counts for PerSlice<S> {
    const NAME: &str = S::CONTENT.name();
    type Spec = S;
    type Evaluation = S::Evaluation;

    fn rows(&self) -> u64 {
        self.layout.rows
    }

    fn count(state: &State<Self>, runtime: &Runtime, batch: &Batch) -> Result<State<Self>> {
        count_arrays(runtime, state, batch)
    }

    fn merged_spec(_: &Runtime, [a, b]: [&State<Self>; 2], _: &[String]) -> Result<S> {
        let is_blank =
            |side: &State<Self>| side.rows() == 0 && side.spec.difference(&S::default()).is_none();
        match a.spec.difference(&b.spec) {
            Some(_) if is_blank(a) => Ok(b.spec.clone()),
            Some(option) if !is_blank(b) => refuse!(
                "the two were counted with different {option}"; "use the same options for both"
            ),
            _ => Ok(a.spec.clone()),
        }
    }

    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self> {
        self.mapped(systems.len(), |counts| counts.select(runtime, systems))
    }

    fn in_new_groups(&self, runtime: &Runtime) -> Result<Self> {
        self.mapped(self.layout.systems, |counts| counts.regrouped(runtime, 0x9e37_79b9_7f4a_7c15))
    }

    fn split(&self, runtime: &Runtime, spec: &S) -> Result<(S, Vec<(Label, Self)>)> {
        let whole = if self.layout.sliced { self.whole(runtime)? } else { None };
        let Some(whole) = whole else { return Ok((spec.clone(), Vec::new())) };
        let layout = Layout { sliced: false, ..self.layout };
        let each = self.slices.iter().cloned().map(|(value, rows, counts)| {
            (value, Self::new(layout, vec![(Label::Missing, rows, counts)], self.groups.clone()))
        });
        Ok((spec.for_slices(runtime, &whole)?, each.collect()))
    }

    fn group_label(&self, group: u64) -> Label {
        self.groups.name(group)
    }

    fn looks_added_up(&self, runtime: &Runtime) -> Result<bool> {
        if !self.layout.weighted || self.layout.grouped || self.layout.rows > Sums::MOST_CELLS {
            return Ok(false);
        }
        let each = self.slices.iter().map(|slice| slice.2.cells(runtime));
        let cells = each.collect::<Result<Option<Vec<_>>>>()?;
        Ok(cells.is_some_and(|cells| Sums::look_added_up(cells.concat())))
    }

    fn evaluate(state: &State<Self>, runtime: &Runtime, pair: [usize; 2]) -> Result<S::Evaluation> {
        let counts = state.total(runtime)?.map_or(Ok(None), |all| all.whole(runtime))?;
        state.spec.evaluate(runtime, Counted { counts, layout: state.layout(), pair })
    }

    fn equals(runtime: &Runtime, [one, other]: [&State<Self>; 2]) -> Result<bool> {
        let (mine, theirs) = (one.by_slice(runtime)?, other.by_slice(runtime)?);
        let mut is_equal =
            mine.iter().map(|slice| slice.0.key()).eq(theirs.iter().map(|slice| slice.0.key()));
        let systems = one.systems();
        for (a, b) in mine.iter().zip(&theirs).map(|(a, b)| (&a.1, &b.1)).chain([(one, other)]) {
            for pair in (0..systems).flat_map(|x| (x..systems).map(move |y| [x, y])) {
                is_equal = is_equal && a.evaluate(runtime, pair)? == b.evaluate(runtime, pair)?;
            }
        }
        Ok(is_equal)
    }

    fn changed(&self, runtime: &Runtime, spec: &S, of: Pairs) -> Result<Vec<Changed>> {
        let whole = self.whole(runtime)?;
        whole.map_or(Ok(vec![None; of.systems.len()]), |all| spec.changed(runtime, &all, of))
    }

    fn class_keys(&self, spec: &S) -> Vec<Label> {
        let mut seen = hashbrown::HashSet::new();
        let keys = self.slices.iter().flat_map(|slice| spec.class_keys(&slice.2));
        keys.filter(|key| seen.insert(key.clone())).collect()
    }
}

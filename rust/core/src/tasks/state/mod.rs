//! The state of a task: its options, its systems' names, and what it counted in each slice.
//!
//! A task supplies a [`Spec`]. Weights, groups, slices, merging, saving and the systems of a
//! comparison are handled here, once.

mod comparing;
mod counting;
mod groups;
mod saving;

use std::sync::{Arc, OnceLock};

pub use counting::Block;
pub use groups::GroupNames;

use super::{Changed, Evaluation, ScoreOptions, Sizes, check_system_names, is_close};
use crate::base::error::{BadValue, quoted, some_of};
use crate::base::options::{GROUPS, SLICES};
use crate::base::parallel::Runtime;
use crate::column::{Column, Scratch};
use crate::ingest::{Input, Judge, Origin, Query, Schema};
use crate::labels::{Label, combination};
use crate::store::{Content, Reader, Writer};
use crate::tally::{Part, Stack, Sums, Tally};
use crate::{Result, refuse};

/// A task's options, and how it counts and scores under them. The default is no option given.
pub trait Spec: Clone + Default + Send + Sync + 'static {
    /// The value of `task=`.
    const NAME: &str;
    const CONTENT: Content;

    /// What all systems made of the rows of one slice.
    type Counts: Part + Clone + Send + Sync;
    /// What one thread has counted so far, in all slices.
    type Counter: Send;
    type Evaluation: Evaluation + PartialEq;

    fn schema(&self) -> Schema;

    /// The name of an option on which the two disagree.
    fn difference(&self, other: &Self) -> Option<&'static str>;

    fn counter(&self, runtime: &Runtime, input: Input, systems: usize) -> Self::Counter;

    fn add(&self, runtime: &Runtime, counter: &mut Self::Counter, block: &Block) -> Result<()>;

    /// As [`Task::judge`](crate::ingest::Task::judge), where the batches have so many `systems`.
    fn judge(
        &self,
        runtime: &Runtime,
        input: Input,
        systems: usize,
        query: &Query,
    ) -> Box<dyn Judge + '_>;

    /// Fails for what only all the rows of one call together can show.
    fn check_counters(&self, _counters: &[&Self::Counter]) -> Result<()> {
        Ok(())
    }

    /// The counts of each slice, by its code in the blocks.
    fn finish(&self, runtime: &Runtime, counter: Self::Counter) -> Result<Vec<Self::Counts>>;

    /// The counts that these systems would have got alone, in this order.
    fn select(runtime: &Runtime, counts: &Self::Counts, systems: &[usize]) -> Result<Self::Counts>;

    /// `counts` is `None` if there are no rows. For the scores of one system, `pair` has it twice.
    fn evaluate(
        &self,
        runtime: &Runtime,
        counts: Option<Arc<Self::Counts>>,
        layout: Layout,
        pair: [usize; 2],
    ) -> Result<Self::Evaluation>;

    /// As [`Compared::changed`](super::Compared::changed).
    fn changed(
        &self,
        runtime: &Runtime,
        counts: &Self::Counts,
        pairs: &[[usize; 2]],
        options: &ScoreOptions,
    ) -> Result<Vec<Changed>>;

    /// As [`Compared::class_keys`](super::Compared::class_keys).
    fn class_keys(&self, _counts: &Self::Counts) -> Vec<Label> {
        Vec::new()
    }

    /// As [`Task::check`](crate::ingest::Task::check), for the system that `origin` holds.
    fn check(_: &Runtime, _state: &State<Self>, _system: usize, _origin: &Origin) -> Result<()> {
        Ok(())
    }

    /// As [`Task::orient`](crate::ingest::Task::orient).
    fn orient(&self, _: &Runtime, _predicted: &Column, _: &mut [f64]) -> Result<(), BadValue> {
        Ok(())
    }

    /// The sums of each distinct outcome in a slice. `None` if outcomes are continuous, so that
    /// rows would be distinct in any case.
    fn cells(runtime: &Runtime, counts: &Self::Counts) -> Result<Option<Vec<Sums>>>;

    /// The options for each slice of `whole`, with whatever must be decided alike in all of them.
    /// [`Self::difference`] must pass over what this adds.
    fn for_slices(&self, runtime: &Runtime, whole: &Self::Counts) -> Result<Self>;

    fn write(&self, out: &mut Writer);

    fn read(input: &mut Reader) -> Result<Self>;

    fn write_counts(runtime: &Runtime, counts: &Self::Counts, out: &mut Writer) -> Result<()>;

    /// Checks that the counts are sound, and that they fit `layout`.
    fn read_counts(&self, input: &mut Reader, layout: Layout) -> Result<Self::Counts>;

    /// As [`Task::convert`](crate::ingest::Task::convert).
    fn convert<'c>(
        &self,
        runtime: &Runtime,
        origin: &Origin,
        column: Column<'c>,
        first: Option<&Label>,
        scratch: &'c mut Scratch,
    ) -> Result<Column<'c>>;

    /// As [`Task::within_cells`](crate::ingest::Task::within_cells).
    fn within_cells(&self) -> Option<u8> {
        None
    }

    /// As [`Task::truth_key`](crate::ingest::Task::truth_key).
    fn truth_key(&self, label: &Label) -> Label {
        label.key()
    }
}

/// What some counts were made from.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub systems: usize,
    /// Skipped ones included.
    pub rows: u64,
    pub weighted: bool,
    pub grouped: bool,
    pub sliced: bool,
}

impl Layout {
    /// Whether some of these rows could have added up to `sums`. Without weights each weighs 1.
    pub fn allows(self, sums: Sums) -> bool {
        let counts_rows = |sum: f64| is_close(sum, sums.rows as f64);
        sums.are_possible()
            && (self.weighted || counts_rows(sums.mass) && counts_rows(sums.squares))
    }

    /// The sizes of an evaluation that counts `rows` of these rows, in so many cells.
    pub fn sizes(self, rows: u64, cells: usize) -> Sizes {
        Sizes {
            rows,
            skipped: self.rows - rows,
            cells,
            weighted: self.weighted,
            sliced: self.sliced,
        }
    }
}

/// A slice's value, its number of rows and its counts. Without slices there is one, of any value.
pub type Slice<C> = (Label, u64, Arc<C>);

/// Slices in the order of their values.
struct Slices<C>(Vec<Slice<C>>, GroupNames);

impl<C: Part> Slices<C> {
    /// Sorts the slices, and adds up those of one value.
    fn of(runtime: &Runtime, mut slices: Vec<Slice<C>>, names: GroupNames) -> Result<Self> {
        if slices.iter().any(|slice| matches!(slice.0, Label::Int(_))) {
            slices.iter_mut().for_each(|slice| slice.0 = slice.0.key());
        }
        slices.sort_by(|a, b| a.0.cmp(&b.0));
        let mut merged = Vec::<Slice<C>>::new();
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
        Ok(Self(merged, names))
    }
}

impl<C: Part> Part for Slices<C> {
    fn size(&self) -> usize {
        self.0.iter().map(|slice| 1 + slice.2.size()).sum::<usize>() + self.1.size()
    }

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        Self::of(runtime, [&self.0[..], &other.0].concat(), self.1.with(&other.1))
    }
}

#[derive(Clone)]
pub struct State<S: Spec> {
    pub spec: S,
    pub is_comparison: bool,
    /// The names of a comparison's systems, once it has rows.
    pub names: Vec<String>,
    pub layout: Layout,
    parts: Stack<Slices<S::Counts>>,
    /// The sum of all slices, once it is asked for.
    total: OnceLock<Option<Arc<S::Counts>>>,
}

impl<S: Spec> State<S> {
    pub fn new(spec: S) -> Self {
        let (is_comparison, names, parts, total) = Default::default();
        let layout = Layout { systems: 1, ..Layout::default() };
        Self { spec, is_comparison, names, layout, parts, total }
    }

    /// A state with these options and no rows, for other systems.
    pub fn naming(&self, names: Vec<String>) -> Result<Self> {
        check_system_names(&names)?;
        let layout = Layout { systems: names.len().max(1), ..Layout::default() };
        Ok(Self { is_comparison: true, names, layout, ..Self::new(self.spec.clone()) })
    }

    /// A state with these options and systems that holds only `slices`.
    fn holding(&self, layout: Layout, slices: Slices<S::Counts>) -> Self {
        let rows = slices.0.iter().map(|slice| slice.1).sum();
        let (is_comparison, names) = (self.is_comparison, self.names.clone());
        let (layout, parts) = match rows {
            0 => (Layout { systems: layout.systems, ..Layout::default() }, Stack::default()),
            _ => (Layout { rows, ..layout }, Stack::of(slices)),
        };
        Self { is_comparison, names, layout, parts, ..Self::new(self.spec.clone()) }
    }

    pub fn slices(&self, runtime: &Runtime) -> Result<Vec<Slice<S::Counts>>> {
        Ok(self.parts.total(runtime)?.map_or_else(Vec::new, |all| all.0.clone()))
    }

    /// The counts of every slice and batch, as they are held.
    pub fn pieces(&self) -> impl Iterator<Item = &S::Counts> {
        self.parts.parts().iter().flat_map(|part| &part.0).map(|slice| &*slice.2)
    }

    pub fn group_names(&self) -> GroupNames {
        self.parts.parts().iter().fold(GroupNames::default(), |all, part| all.with(&part.1))
    }

    /// The counts of all slices together, if there are any rows.
    pub fn total(&self, runtime: &Runtime) -> Result<Option<Arc<S::Counts>>> {
        if let Some(total) = self.total.get() {
            return Ok(total.clone());
        }
        let mut sum = Stack::default();
        self.slices(runtime)?.into_iter().try_for_each(|slice| sum.push(runtime, slice.2))?;
        let total = sum.total(runtime)?;
        Ok(self.total.get_or_init(|| total).clone())
    }

    pub fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let is_blank =
            |side: &Self| side.layout.rows == 0 && side.spec.difference(&S::default()).is_none();
        let spec = match self.spec.difference(&other.spec) {
            Some(_) if is_blank(self) => &other.spec,
            Some(option) if !is_blank(other) => {
                refuse!(
                    "the two were counted with different {option}"; "use the same options for both"
                )
            }
            _ => &self.spec,
        };
        let names = if self.names.is_empty() { &other.names } else { &self.names };
        let other = other.in_order_of(runtime, names)?;
        let (a, b) = (self.layout, other.layout);
        for (option, same) in [(GROUPS, a.grouped == b.grouped), (SLICES, a.sliced == b.sliced)] {
            if !same && a.rows > 0 && b.rows > 0 {
                refuse!("some rows have {option} and others do not"; "give it for all or for none");
            }
        }
        let layout = Layout {
            systems: names.len().max(1),
            rows: Tally::checked_rows([a.rows, b.rows])?,
            weighted: a.weighted || b.weighted,
            grouped: a.grouped || b.grouped,
            sliced: a.sliced || b.sliced,
        };
        let firsts =
            |side: &Self| Vec::from_iter(side.parts.parts().iter().map(|part| part.0[0].clone()));
        for mine in firsts(self) {
            for theirs in firsts(&other) {
                combination::check_same_columns(&mine.0, &theirs.0)?;
                mine.2.check_fits(&theirs.2)?;
            }
        }
        let (mut parts, is_comparison) = (self.parts.clone(), self.is_comparison);
        other.parts.parts().iter().try_for_each(|part| parts.push(runtime, part.clone()))?;
        Ok(Self { is_comparison, names: names.clone(), layout, parts, ..Self::new(spec.clone()) })
    }

    fn in_order_of(&self, runtime: &Runtime, names: &[String]) -> Result<Self> {
        if self.names.is_empty() || self.names == names {
            return Ok(self.clone());
        }
        let places = names.iter().map(|name| self.names.iter().position(|own| own == name));
        let places = places.collect::<Option<Vec<_>>>().filter(|_| names.len() == self.names.len());
        let Some(places) = places else {
            let listed = |names: &[String]| some_of(names.iter().map(|name| quoted(name)));
            refuse!(
                "the systems differ: {} against {}", listed(names), listed(&self.names);
                "use the same"
            );
        };
        self.select(runtime, &places)
    }

    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self> {
        let select = |counts: &S::Counts| S::select(runtime, counts, systems).map(Arc::new);
        let slices = self
            .slices(runtime)?
            .into_iter()
            .map(|(value, rows, counts)| Ok((value, rows, select(&counts)?)));
        let layout = Layout { systems: systems.len(), ..self.layout };
        Ok(self.holding(layout, Slices(slices.collect::<Result<_>>()?, self.group_names())))
    }

    /// The state that one system of a comparison would have got alone.
    pub fn system(&self, runtime: &Runtime, system: usize) -> Result<Self> {
        Ok(Self { is_comparison: false, names: Vec::new(), ..self.select(runtime, &[system])? })
    }

    pub fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, Self)>> {
        if !self.layout.sliced {
            return Ok(Vec::new());
        }
        let Some(whole) = self.total(runtime)? else { return Ok(Vec::new()) };
        let (layout, spec) =
            (Layout { sliced: false, ..self.layout }, self.spec.for_slices(runtime, &whole)?);
        let names = self.group_names();
        let each = self.slices(runtime)?.into_iter().map(|(value, rows, counts)| {
            let part =
                self.holding(layout, Slices(vec![(Label::Missing, rows, counts)], names.clone()));
            (value, Self { spec: spec.clone(), ..part })
        });
        Ok(each.collect())
    }

    /// Whether the weights look like counts of rows: see [`Sums::look_added_up`].
    pub fn looks_added_up(&self, runtime: &Runtime) -> Result<bool> {
        if !self.layout.weighted || self.layout.grouped || self.layout.rows > Sums::MOST_CELLS {
            return Ok(false);
        }
        let each = self.slices(runtime)?.into_iter().map(|slice| S::cells(runtime, &slice.2));
        let cells = each.collect::<Result<Option<Vec<_>>>>()?;
        Ok(cells.is_some_and(|cells| Sums::look_added_up(cells.concat())))
    }

    /// The rows as two systems predicted them, or one.
    pub fn evaluate(&self, runtime: &Runtime, pair: [usize; 2]) -> Result<S::Evaluation> {
        self.spec.evaluate(runtime, self.total(runtime)?, self.layout, pair)
    }
}

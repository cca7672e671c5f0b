//! What a task supplies in order to count one slice.

use super::{Block, SlicedState};
use crate::ingest::{Filter, Origin, Query, Reading};
use crate::labels::Settings;
use crate::prelude::*;
use crate::store::{Content, Reader, Writer};
use crate::tally::{Part, Sums};
use crate::tasks::{Changed, Evaluation, Pairs, Sizes, is_close};

/// The options of a task whose counts are kept [`PerSlice`](super::PerSlice), and how it counts and scores under
/// them. The default is no option given.
pub trait Spec: Reading + Settings + Clone + Default + Send + Sync + 'static {
    /// Its name is the value of `task=`.
    const CONTENT: Content;

    /// What all systems made of the rows of one slice.
    type Counts: Kept;
    /// What one thread has counted so far, in all slices.
    type Counter: Send;
    type Evaluation: Evaluation + PartialEq;

    fn counter(&self, runtime: &Runtime, from_file: bool, systems: usize) -> Self::Counter;

    fn add(&self, runtime: &Runtime, counter: &mut Self::Counter, block: &Block) -> Result<()>;

    /// As [`Task::row_filter`](crate::ingest::Task::row_filter), where the batches have so many `systems`.
    fn row_filter(&self, runtime: &Runtime, systems: usize, query: &Query) -> Filter<'_>;

    /// Fails for what only all the rows of one call together can show.
    fn check_counters(&self, _counters: &[&Self::Counter]) -> Result<()> {
        Ok(())
    }

    /// The counts of each slice, by its code in the blocks.
    fn finish(&self, runtime: &Runtime, counter: Self::Counter) -> Result<Vec<Self::Counts>>;

    fn evaluate(&self, runtime: &Runtime, of: Counted<Self::Counts>) -> Result<Self::Evaluation>;

    /// As [`Counts::changed`](super::Counts::changed).
    fn changed(&self, runtime: &Runtime, counts: &Self::Counts, of: Pairs) -> Result<Vec<Changed>>;

    /// As [`Counts::class_keys`](super::Counts::class_keys).
    fn class_keys(&self, _counts: &Self::Counts) -> Vec<Label> {
        Vec::new()
    }

    /// As [`Task::check`](crate::ingest::Task::check), for one system.
    fn check(
        _: &Runtime,
        _state: &SlicedState<Self>,
        _system: usize,
        _origin: Option<&Origin>,
    ) -> Result<()> {
        Ok(())
    }

    /// The options for each slice of `whole`, with whatever must be decided alike in all of them.
    /// [`Settings::difference`] must pass over what this adds.
    fn for_slices(&self, runtime: &Runtime, whole: &Self::Counts) -> Result<Self>;

    fn write(&self, out: &mut Writer);

    fn read(input: &mut Reader) -> Result<Self>;

    /// Checks that the counts are sound, and that they fit `layout`.
    fn read_counts(&self, input: &mut Reader, layout: Layout) -> Result<Self::Counts>;
}

/// What a task keeps of the rows of one slice.
pub trait Kept: Part + Send + Sync {
    /// The counts that these systems would have got alone, in this order.
    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self>;

    /// The same rows, with these bits of each group's number flipped.
    fn regrouped(&self, runtime: &Runtime, flipped: u64) -> Result<Self>;

    /// The sums of each distinct outcome. `None` if outcomes are continuous, so that rows would be
    /// distinct in any case.
    fn cells(&self, runtime: &Runtime) -> Result<Option<Vec<Sums>>>;

    fn write(&self, runtime: &Runtime, out: &mut Writer) -> Result<()>;
}

/// All the rows of a state, as two of its systems predicted them.
pub struct Counted<C> {
    /// `None` if there are no rows.
    pub counts: Option<Arc<C>>,
    pub layout: Layout,
    /// For the scores of one system, this has it twice.
    pub pair: [usize; 2],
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
        let Self { weighted, grouped, sliced, .. } = self;
        Sizes { rows, skipped: self.rows - rows, cells, weighted, grouped, sliced }
    }
}

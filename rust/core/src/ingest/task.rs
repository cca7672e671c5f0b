//! What a kind of evaluation must provide in order to be fed arrays and files.

use super::{Filter, Origin, Query};
use crate::column::{Scratch, Shape};
use crate::io::table::Usual;
use crate::labels::Resolver;
use crate::prelude::*;
use crate::tally::Batch;

/// A kind of evaluation: it turns rows into a state.
///
/// The type that implements this is the state itself, together with the user's options. Counting
/// never changes it. It gives a new value with the same options that holds only the new rows, and
/// the caller merges the two, so a failed or interrupted call does no harm.
///
/// ```text
/// count_arrays:                          accumulator ─► add ─► finish
/// count_files:  for_columns ─► convert ─► accumulator ─► add ─► finish ─► check
/// ```
///
/// Finding columns, `where=`, joins, threads and Ctrl-C are handled outside the task. To report a
/// bad value, return an [`Error::Row`](crate::Error::Row) with its row in the batch. It reaches
/// the user with the array index, or with the file, line and column.
pub trait Task: Sized + Sync {
    /// What one thread has counted so far.
    type Accumulator<'a>: Send
    where
        Self: 'a;

    fn reading(&self) -> &dyn Reading;

    /// How many columns of predictions each batch has.
    fn systems(&self) -> usize {
        self.system_names().len().max(1)
    }

    /// The names of a comparison's systems.
    fn system_names(&self) -> &[String];

    /// Makes what one thread needs to list rows.
    fn row_filter(&self, runtime: &Runtime, query: &Query) -> Filter<'_>;

    /// Makes the accumulator of one thread.
    fn accumulator<'a>(&'a self, runtime: &'a Runtime, input: Input<'a>) -> Self::Accumulator<'a>;

    /// Adds some `rows` of a batch. Rows arrive in any order, and on any thread.
    ///
    /// From files, the columns have the shapes of the schema. Arrays come as the caller gave them.
    fn add(
        &self,
        accumulator: &mut Self::Accumulator<'_>,
        batch: &Batch,
        rows: Range<usize>,
    ) -> Result<()>;

    /// A state with these options that holds what the accumulators counted. There is at least one.
    fn finish(&self, runtime: &Runtime, accumulators: Vec<Self::Accumulator<'_>>) -> Result<Self>;

    /// These options, adjusted to the columns that were found in files, before any row is read.
    ///
    /// A comparison takes the names of its systems from [`Origin::system_names`] here.
    fn for_columns(&self, origins: &[Origin]) -> Result<Self>;

    /// Checks a finished state that has rows against any columns that it was read from.
    ///
    /// It fails if the input may not mean what was counted, and returns notes.
    fn check(&self, _runtime: &Runtime, _origins: &[Origin]) -> Result<Vec<Message>> {
        Ok(Vec::new())
    }
}

/// How a task reads its columns.
pub trait Reading: Sync {
    /// The columns that the task reads.
    fn schema(&self) -> Schema;

    /// Converts one batch of a file's truth or predictions, which may be plain, a matrix or lists.
    ///
    /// This runs in parallel, before rows are held for a join, so it is the place to make them
    /// small. The result is then brought into the schema's shape by [`Column::into_shape`].
    fn convert<'c>(&self, origin: &Origin, raw: RawColumn<'c, '_>) -> Result<Column<'c>>;

    /// Turns the confidence in each of the `predicted` labels into the positive class's score.
    /// Only a task that reads a [`Shape::Matrix`] is asked.
    fn orient(&self, _: &Runtime, _predicted: &Column, _: &mut [f64]) -> Result<(), BadValue> {
        Ok(())
    }

    /// What stands between the labels in a cell, if it is one byte.
    fn within_cells(&self) -> Option<u8> {
        None
    }

    /// The rules that labels are compared under, if the task has labels.
    fn resolver(&self) -> Option<&Arc<Resolver>> {
        None
    }
}

/// One batch of a column, as its file has it.
pub struct RawColumn<'c, 'f> {
    pub column: Column<'c>,
    /// The file's first value in this column, where it is known. A choice that is based on it is
    /// the same for every batch.
    pub first: Option<&'f Label>,
    pub scratch: &'c mut Scratch,
    pub simd: Backend,
}

/// The columns of a task. Weights, groups and slices are the same for all tasks.
#[derive(Clone, Copy)]
pub struct Schema {
    /// Without a truth, the first table leads a join, and a row that has no partner in another
    /// table has a missing value there.
    pub truth: Option<ColumnRole>,
    /// The column that each system has.
    pub prediction: ColumnRole,
    /// Whether a row of the truth may lack a partner in a join. Its prediction is then missing.
    pub allows_unpaired: bool,
    /// Whether each row is a sentence, and plain text is CoNLL columns unless a format is given.
    pub sentences: bool,
}

impl Schema {
    pub(super) fn roles(&self) -> impl Iterator<Item = &ColumnRole> {
        self.truth.iter().chain([&self.prediction])
    }
}

/// One of a task's columns.
#[derive(Clone, Copy)]
pub struct ColumnRole {
    pub shape: Shape,
    /// The names by which the column is found unaided, and the option that messages name for it.
    pub usual: &'static Usual,
}

/// Where an accumulator's rows will come from.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// One batch of this many rows, which all threads share.
    Arrays { rows: usize },
    /// Any number of batches, each of which is added by one thread.
    Files { origins: &'a [Origin<'a>] },
}

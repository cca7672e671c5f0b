//! Turns bytes into batches of columns. Nothing here knows what the columns are for.
//!
//! `stream` makes text of the bytes, `sniff` finds its dialect, and `delimited`, `json` or `conll`
//! parses it. Each gives a [`Source`], which is one file. [`table`] puts many files together as one
//! table, and pairs the rows of several tables.

mod conll;
mod delimited;
mod json;
pub mod mask;
mod open;
mod partitions;
pub mod patterns;
mod remarks;
mod sniff;
mod stream;
pub mod table;
#[cfg(test)]
mod tests;
mod wrapped;

pub use conll::{DOCSTART, is_tag};
pub use open::{Format, Options, open};
pub use partitions::with_partitions;
pub use remarks::{LeftOut, Remarks};
pub use sniff::are_distinct;
pub use stream::chunks::ChunkSizes;
pub use stream::signature::Signature;
pub use wrapped::{wrap_source, wrap_workers};

use crate::Result;
use crate::base::parallel::Runtime;
use crate::column::Column;
use crate::labels::Label;

/// A file or stream that is not open yet. A table may be split over thousands.
pub trait Shard: Sync {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Whether reading it uses it up.
    fn is_stream(&self) -> bool {
        false
    }

    fn open(&self, options: &Options, runtime: &Runtime) -> Result<Box<dyn Source>>;
}

/// One open file, whose rows can be read once, from start to end.
pub trait Source: Send {
    /// What messages call it.
    fn name(&self) -> &str;

    /// The names of its columns, in order. Without a header they are `0`, `1` and so on.
    fn columns(&self) -> &[String];

    /// How many of the last columns are not stored in the file, as partition folders are not.
    fn partitions(&self) -> usize {
        0
    }

    fn heading(&self) -> Heading;

    /// The first few values of a column, as text, to tell what it holds.
    fn peek(&self, column: usize) -> Vec<String>;

    /// Whether [`Self::peek`] shows rows that were read on opening, and so costs little.
    fn is_sampled(&self) -> bool {
        true
    }

    /// Whether it is delimited text or a sheet, in which people add rows that are no data.
    fn is_delimited(&self) -> bool {
        false
    }

    /// The categories of a column that is an ordered categorical.
    fn order(&self, _column: usize) -> Result<Option<Vec<Label>>> {
        Ok(None)
    }

    /// Says that each row holds a set of labels, so that a blank one is a row with none.
    fn expect_sets(&mut self) {}

    /// Starts to read the `wanted` columns, with one worker or more, up to `threads`.
    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>>;
}

/// Shows `consume` every batch of the `wanted` columns, on one thread for each of `states`.
///
/// Batches arrive in any order, but an error is that of the first that has one.
pub fn scan<S: Send>(
    source: Box<dyn Source>,
    wanted: &[usize],
    runtime: &Runtime,
    states: &mut [S],
    consume: impl Fn(&mut S, &dyn Rows) -> Result<()> + Sync,
) -> Result<()> {
    let mut workers: Vec<_> =
        source.workers(wanted, states.len())?.into_iter().zip(states).collect();
    runtime.pump(
        &mut workers,
        |(worker, _)| Ok(worker.fetch(runtime)?.then_some(())),
        |(worker, state), ()| worker.parse(runtime, &mut |rows| consume(state, rows)),
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    /// The columns have names.
    Named,
    /// They have none, because the format has none or the user said so.
    Unnamed,
    /// The first row had no known name, and was taken for data.
    Guessed,
    /// They have none, and are CoNLL columns: each row is a sentence, and each value a list.
    Conll,
}

/// Reads a share of a [`Source`]'s batches.
pub trait Worker: Send {
    /// Takes the source's next batch, or returns false if there is none. Workers take turns at
    /// this, so it does as little as it can.
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool>;

    /// Parses that batch and shows it to `consume`, unless it has no rows. This runs in parallel.
    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()>;
}

pub type Consumer<'a> = &'a mut dyn FnMut(&dyn Rows) -> Result<()>;

/// One batch of a [`Source`]. A `slot` is an index into the list of wanted columns.
pub trait Rows {
    /// The column is plain, a [`Column::Matrix`] or a [`Column::List`], as the source has it.
    fn column(&self, slot: usize) -> Column<'_>;

    /// Where a value stands in its source. It may be slow.
    fn place(&self, slot: usize, row: usize) -> Place;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Counted from 1.
    Line(u64),
    /// Counted from 0, in a source that has no lines.
    Row(u64),
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

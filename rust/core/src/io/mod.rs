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

pub use conll::{DOCSTART, is_tag};
pub use open::{Format, Options, open};

pub use remarks::{LeftOut, Remarks};
pub use sniff::are_distinct;
pub use stream::chunks::ChunkSizes;
pub use stream::signature::Signature;

use crate::prelude::*;

/// A file or stream that is not open yet. A table may be split over thousands.
pub trait Shard: Sync {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Whether reading it uses it up.
    fn is_stream(&self) -> bool {
        false
    }

    fn open(&self, options: &Options, runtime: &Runtime) -> Result<Source>;
}

pub type Workers = Vec<Box<dyn Worker>>;
type OfColumn<T> = Box<dyn Fn(usize) -> T + Send>;
type Start = Box<dyn FnOnce(&[usize], usize) -> Result<Workers> + Send>;

/// One open file, whose rows can be read once, from start to end.
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// The names of its columns, in order. Without a header they are `0`, `1` and so on.
    pub columns: Vec<String>,
    /// How many of them the file stores. The rest are partition folders.
    pub stored: usize,
    pub heading: Heading,
    /// Whether it is delimited text or a sheet, in which people add rows that are no data.
    pub is_delimited: bool,
    /// The first few values of a column, as text, to tell what it holds.
    pub peek: OfColumn<Vec<String>>,
    /// The categories of an ordered categorical. Only a binary format can tell them.
    pub order: Option<OfColumn<Result<Option<Vec<Label>>>>>,
    /// Starts to read the wanted columns, with one worker or more, up to the given number.
    pub start: Start,
}

impl Source {
    pub fn new(
        (name, columns, heading): (&str, Vec<String>, Heading),
        peek: impl Fn(usize) -> Vec<String> + Send + 'static,
        start: impl FnOnce(&[usize], usize) -> Result<Workers> + Send + 'static,
    ) -> Self {
        let (name, stored, peek, start) =
            (name.into(), columns.len(), Box::new(peek), Box::new(start));
        Self { name, columns, stored, heading, is_delimited: false, peek, order: None, start }
    }

    /// Whether `peek` shows rows that were read on opening, and so costs little.
    pub fn is_sampled(&self) -> bool {
        self.order.is_none()
    }

    fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        self.order.as_ref().filter(|_| column < self.stored).map_or(Ok(None), |order| order(column))
    }

    /// This source with at most so many workers, each passed through `wrap`.
    pub fn wrapped<W: Worker + 'static>(
        self,
        most: usize,
        wrap: impl Fn(Box<dyn Worker>) -> W + Send + 'static,
    ) -> Self {
        let start = move |wanted: &[usize], threads: usize| {
            let workers = (self.start)(wanted, threads.min(most))?.into_iter();
            Ok(workers.map(|worker| Box::new(wrap(worker)) as _).collect())
        };
        Self { start: Box::new(start), ..self }
    }
}

/// Shows `consume` every batch of the `wanted` columns, on one thread for each of `states`.
///
/// Batches arrive in any order, but an error is that of the first that has one.
pub fn scan<S: Send>(
    source: Source,
    wanted: &[usize],
    runtime: &Runtime,
    states: &mut [S],
    consume: impl Fn(&mut S, &Rows) -> Result<()> + Sync,
) -> Result<()> {
    let mut workers: Vec<_> =
        (source.start)(wanted, states.len())?.into_iter().zip(states).collect();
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

pub type Consumer<'a> = &'a mut dyn FnMut(&Rows) -> Result<()>;

/// One batch of a [`Source`]. A `slot` is an index into the list of wanted columns.
pub struct Rows<'a> {
    /// Each is plain, a [`Column::Matrix`] or a [`Column::List`], as the source has it.
    pub columns: Vec<Column<'a>>,
    /// Where the value of a slot and a row stands in its source. It may be slow.
    pub place: &'a dyn Fn(usize, usize) -> Place,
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

//! One table that may be split over many files, of any formats and with columns in any order.

use std::sync::{Arc, Mutex};

use super::{Chooser, ColumnRef};
use crate::error::{BadValue, quoted};
use crate::labels::Label;
use crate::parallel::{Runtime, lock};
use crate::read::{self, Heading, Options, Rows, Shard, Source};
use crate::{Error, Result, refuse};

pub struct Table<'a> {
    pub(super) shards: &'a [&'a dyn Shard],
    options: Options,
    /// Opened to find the columns, and kept because a pipe can be read only once.
    first: Mutex<Option<Box<dyn Source>>>,
    /// Those of the first shard, as is `heading`.
    pub name: String,
    pub columns: Vec<String>,
    pub heading: Heading,
}

/// The shard that a batch comes from, and the names of the wanted columns.
pub struct Whence {
    pub(super) shard: String,
    columns: Vec<String>,
    openings: Vec<Option<Label>>,
}

impl Whence {
    /// The shard's first value in a wanted column, missing ones aside, if its sample has one.
    pub fn opening(&self, slot: usize) -> Option<&Label> {
        self.openings[slot].as_ref()
    }

    pub fn blame(&self, rows: &dyn Rows, slot: usize, bad: BadValue) -> Error {
        self.blame_at(&rows.place(slot, bad.row).to_string(), slot, &bad.problem)
    }

    pub(super) fn blame_at(&self, place: &str, slot: usize, problem: &str) -> Error {
        let column = quoted(&self.columns[slot]);
        Error::input(format!("{}, {place}, column {column}: {problem}", self.shard))
    }
}

/// A source, the positions in it of the wanted columns, and how to name them.
type Opened = (Box<dyn Source>, Vec<usize>, Arc<Whence>);

impl<'a> Table<'a> {
    pub fn open(runtime: &Runtime, shards: &'a [&'a dyn Shard], options: &Options) -> Result<Self> {
        let Some(shard) = shards.first() else { refuse!("no file was given; name at least one") };
        let source = shard.open(options, runtime)?;
        let (name, columns, heading) =
            (source.name().into(), source.columns().to_vec(), source.heading());
        Ok(Self {
            shards,
            options: options.clone(),
            first: Mutex::new(Some(source)),
            name,
            columns,
            heading,
        })
    }

    pub fn shards(&self) -> usize {
        self.shards.len()
    }

    pub fn chooser(&self) -> Chooser<'_> {
        Chooser::new(&self.name, &self.columns)
    }

    /// The first few values of a column, until the table is read.
    pub fn peek(&self, column: usize) -> Vec<String> {
        lock(&self.first).as_ref().map_or_else(Vec::new, |source| source.peek(column))
    }

    /// `wanted` are columns of the first shard. Later ones are matched by name where they have any.
    pub(super) fn shard(
        &self,
        runtime: &Runtime,
        index: usize,
        wanted: &[usize],
    ) -> Result<Opened> {
        let names: Vec<_> = wanted.iter().map(|&column| self.columns[column].clone()).collect();
        let first = if index == 0 { lock(&self.first).take() } else { None };
        let source = match first {
            Some(source) => source,
            None => {
                let mut options = self.options.clone();
                options
                    .names
                    .extend(names.iter().filter(|_| self.heading == Heading::Named).cloned());
                self.shards[index].open(&options, runtime)?
            }
        };
        let (name, columns) = (source.name(), source.columns());
        let named = self.heading == Heading::Named && source.heading() == Heading::Named;
        let found: Vec<_> = if named && columns != self.columns {
            let mut chooser = Chooser::new(name, columns);
            let each =
                names.iter().map(|wanted| match chooser.find(&ColumnRef::Name(wanted.clone())) {
                    Some(column) => Ok(column),
                    None => refuse!(
                        "{name} has no column {}, which {} has; shards need the same columns",
                        quoted(wanted),
                        self.name
                    ),
                });
            each.collect::<Result<_>>()?
        } else if columns.len() == self.columns.len() {
            wanted.to_vec()
        } else {
            let (own, first) = (columns.len(), self.columns.len());
            refuse!(
                "{name} has {own} columns but {} has {first}; shards need the same columns",
                self.name
            );
        };
        let opening = |&column: &usize| {
            let values = if source.is_sampled() { source.peek(column) } else { Vec::new() };
            values
                .iter()
                .map(|value| Label::from_cell(value))
                .find(|label| *label != Label::Missing)
        };
        let openings = found.iter().map(opening).collect();
        let whence = Arc::new(Whence { shard: name.into(), columns: names, openings });
        Ok((source, found, whence))
    }

    /// As [`read::scan`], over every shard.
    pub fn scan<S: Send>(
        &self,
        runtime: &Runtime,
        wanted: &[usize],
        states: &mut [S],
        consume: impl Fn(&mut S, &dyn Rows, &Whence) -> Result<()> + Sync,
    ) -> Result<Vec<String>> {
        let warnings = Mutex::new(Vec::new());
        let scan_shard = |states: &mut [S], index: usize| {
            let (source, wanted, whence) = self.shard(runtime, index, wanted)?;
            let found =
                read::scan(source, &wanted, runtime, states, |s, rows| consume(s, rows, &whence))?;
            lock(&warnings).extend(found);
            Ok(())
        };
        let mut indexes = 0..self.shards.len();
        if indexes.len() < 4 * states.len() {
            indexes.try_for_each(|index| scan_shard(states, index))?;
        } else {
            // A shard for each thread, so that opening and unpacking run in parallel too.
            let alone = |state: &mut S, index| scan_shard(std::slice::from_mut(state), index);
            runtime.pump(states, |_| Ok(indexes.next()), alone)?;
        }
        let mut warnings = std::mem::take(&mut *lock(&warnings));
        warnings.sort();
        Ok(warnings)
    }
}

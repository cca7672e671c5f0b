//! One table that may be split over many files, of any formats and with columns in any order.

use std::sync::{Arc, Mutex};

use super::{Chooser, ColumnRef};
use crate::error::{BadValue, Kind, quoted};
use crate::labels::Label;
use crate::parallel::{Runtime, lock};
use crate::read::{self, Heading, Options, Rows, Shard, Source};
use crate::{Error, Result, refuse};

pub struct Table<'a> {
    pub(super) shards: &'a [&'a dyn Shard],
    options: Options,
    /// Opened to find the columns, and kept because a pipe can be read only once.
    first: Mutex<Option<Box<dyn Source>>>,
    /// What is said of the empty shards that stand before `shards`.
    pub(super) left_out: Vec<String>,
    /// Those of the first shard, as is `heading`.
    pub name: String,
    pub columns: Vec<String>,
    /// How many of `columns` the file stores. The rest are partition folders.
    pub stored: usize,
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

/// Opens a shard, unless it has no rows. A writer with none to write may still leave a file.
fn open_filled(
    runtime: &Runtime,
    shard: &dyn Shard,
    options: &Options,
) -> Result<Option<Box<dyn Source>>> {
    let source = match shard.open(options, runtime) {
        Err(error) if error.kind() == Some(Kind::NoRows) => return Ok(None),
        opened => opened?,
    };
    if !source.is_sampled() || !source.peek(0).is_empty() {
        return Ok(Some(source));
    }
    // A sample leaves out rows that are malformed, so only reading tells that there are none.
    let mut has_rows = [false];
    read::scan(source, &[0], runtime, &mut has_rows, |has_rows, _| {
        *has_rows = true;
        Ok(())
    })?;
    has_rows[0].then(|| shard.open(options, runtime)).transpose()
}

pub(super) fn left_out(shard: &dyn Shard) -> String {
    format!("{} is empty, and was left out", shard.name())
}

impl<'a> Table<'a> {
    pub fn open(runtime: &Runtime, shards: &'a [&'a dyn Shard], options: &Options) -> Result<Self> {
        let (mut shards, mut empty) = (shards, Vec::new());
        let source = loop {
            match shards {
                [] => refuse!("no file was given"; "name at least one"),
                [last] => break last.open(options, runtime)?,
                [first, rest @ ..] => match open_filled(runtime, *first, options)? {
                    Some(source) => break source,
                    None => {
                        empty.push(left_out(*first));
                        shards = rest;
                    }
                },
            }
        };
        let (name, columns, heading) =
            (source.name().into(), source.columns().to_vec(), source.heading());
        Ok(Self {
            shards,
            options: options.clone(),
            stored: columns.len() - source.partitions(),
            first: Mutex::new(Some(source)),
            left_out: empty,
            name,
            columns,
            heading,
        })
    }

    pub fn shards(&self) -> usize {
        self.shards.len()
    }

    pub fn chooser(&self) -> Chooser<'_> {
        Chooser::new(&self.name, &self.columns, self.stored)
    }

    /// The first few values of a column, until the table is read.
    pub fn peek(&self, column: usize) -> Vec<String> {
        lock(&self.first).as_ref().map_or_else(Vec::new, |source| source.peek(column))
    }

    /// The categories of an ordered categorical in the first shard, until the table is read.
    pub fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        lock(&self.first).as_ref().map_or(Ok(None), |source| source.order(column))
    }

    /// `wanted` are columns of the first shard. Later ones are matched by name where they have any.
    ///
    /// `None` if the shard has no rows.
    pub(super) fn shard(
        &self,
        runtime: &Runtime,
        index: usize,
        wanted: &[usize],
    ) -> Result<Option<Opened>> {
        let names: Vec<_> = wanted.iter().map(|&column| self.columns[column].clone()).collect();
        let first = if index == 0 { lock(&self.first).take() } else { None };
        let source = match first {
            Some(source) => source,
            None => {
                let mut options = self.options.clone();
                options
                    .names
                    .extend(names.iter().filter(|_| self.heading == Heading::Named).cloned());
                let Some(source) = open_filled(runtime, self.shards[index], &options)? else {
                    return Ok(None);
                };
                source
            }
        };
        let (name, columns) = (source.name(), source.columns());
        let named = self.heading == Heading::Named && source.heading() == Heading::Named;
        let (own, first) = (columns.len() - source.partitions(), self.stored);
        if !named && own != first {
            refuse!(
                "{name} has {own} columns but {} has {first}", self.name;
                "shards need the same columns"
            );
        }
        let (mut chooser, moved) = (Chooser::new(name, columns, own), columns != self.columns);
        let found = wanted.iter().zip(&names).map(|(&column, wanted)| {
            if !moved || !named && column < first {
                return Ok(column);
            }
            match chooser.find(&ColumnRef::Name(wanted.clone())) {
                Some(column) => Ok(column),
                None => refuse!(
                    "{name} has no column {}, which {} has", quoted(wanted), self.name;
                    "shards need the same columns"
                ),
            }
        });
        let found = found.collect::<Result<Vec<_>>>()?;
        let opening = |&column: &usize| {
            let values = if source.is_sampled() { source.peek(column) } else { Vec::new() };
            values
                .iter()
                .map(|value| Label::from_cell(value))
                .find(|label| *label != Label::Missing)
        };
        let openings = found.iter().map(opening).collect();
        let whence = Arc::new(Whence { shard: name.into(), columns: names, openings });
        Ok(Some((source, found, whence)))
    }

    /// As [`read::scan`], over every shard.
    pub fn scan<S: Send>(
        &self,
        runtime: &Runtime,
        wanted: &[usize],
        states: &mut [S],
        consume: impl Fn(&mut S, &dyn Rows, &Whence) -> Result<()> + Sync,
    ) -> Result<Vec<String>> {
        let warnings = Mutex::new(self.left_out.clone());
        let scan_shard = |states: &mut [S], index: usize| {
            let Some((source, wanted, whence)) = self.shard(runtime, index, wanted)? else {
                lock(&warnings).push(left_out(self.shards[index]));
                return Ok(());
            };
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

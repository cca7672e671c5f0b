//! One table that may be split over many files, of any formats and with columns in any order.

use super::choice::{matching, no_documents};
use super::filter::{Condition, Filter, select};
use super::{Chooser, sentences, totals};
use crate::base::options::WHERE;
use crate::io::{self, Heading, LeftOut, Options, Remarks, Rows, Shard, Source, Workers};
use crate::prelude::*;

pub struct Table<'a> {
    pub(super) shards: &'a [&'a dyn Shard],
    options: Options,
    /// The first shard. It is opened to find the columns, and kept because a pipe can be read only
    /// once.
    first: Mutex<Option<Source>>,
    pub(super) filter: Filter,
    /// The name of the first shard, which also gives the columns and the heading.
    pub name: String,
    pub columns: Vec<String>,
    /// How many of `columns` the file stores. The rest are partition folders.
    pub stored: usize,
    pub heading: Heading,
    pub rows_hold: OnceLock<RowsHold>,
    /// The columns whose categories were asked for, with those of each shard that was opened.
    orders: Mutex<Vec<(usize, Vec<Label>)>>,
}

/// What a table's rows are, if they are not simply the task's.
pub enum RowsHold {
    /// A run of rows that share the `key` columns is a sentence, and the `tags` columns its lists.
    Tokens { key: Vec<usize>, tags: Vec<usize> },
    /// Numbers, below which someone may have added a total that the first column names.
    Values,
}

/// The shard that a batch comes from, and the names of the wanted columns.
pub struct ShardInfo {
    pub(super) name: String,
    pub(super) columns: Vec<String>,
    first_values: Vec<Option<Label>>,
    /// Whether one more slot has the rows' names, among which a total is refused.
    has_names: bool,
}

impl ShardInfo {
    /// The shard's first value in a wanted column, missing ones aside, if its sample has one.
    pub fn first_value(&self, slot: usize) -> Option<&Label> {
        self.first_values[slot].as_ref()
    }

    pub fn blame(&self, rows: &Rows, slot: usize, bad: BadValue) -> Error {
        self.blame_at(&(rows.place)(slot, bad.row).to_string(), slot, bad.problem)
    }

    pub fn blame_at(&self, place: &str, slot: usize, problem: Message) -> Error {
        let column = quoted(&self.columns[slot]);
        problem.at(format!("{}, {place}, column {column}", self.name)).into()
    }
}

/// Where a row of a batch stands in its stretch.
pub type Position<'a> = &'a dyn Fn(usize) -> u64;

/// Opens a shard, unless it has no rows. Spark and Dask write files for empty partitions too.
fn open_filled(runtime: &Runtime, shard: &dyn Shard, options: &Options) -> Result<Option<Source>> {
    let leave_out = || {
        let warning = message!("{} is empty, and was left out", shard.name());
        options.remarks.add(warning.of(Kind::Warning));
        Ok(None)
    };
    let source = match shard.open(options, runtime) {
        Err(error) if error.kind() == Some(Kind::NoRows) => return leave_out(),
        opened => opened?,
    };
    if !source.is_sampled() || !(source.peek)(0).is_empty() {
        return Ok(Some(source));
    }
    // A sample leaves out rows that are malformed, so only reading tells that there are none.
    let mut has_rows = [false];
    io::scan(source, &[0], runtime, &mut has_rows, |has_rows, _| {
        *has_rows = true;
        Ok(())
    })?;
    if has_rows[0] { shard.open(options, runtime).map(Some) } else { leave_out() }
}

impl<'a> Table<'a> {
    pub fn open(
        runtime: &Runtime,
        shards: &'a [&'a dyn Shard],
        options: &Options,
        conditions: &[Condition],
    ) -> Result<Self> {
        let (mut shards, mut options) = (shards, options.clone());
        options.remarks = Remarks::default();
        options.names.extend(conditions.iter().filter_map(|condition| condition.column.name()));
        let source = loop {
            match shards {
                [] => refuse!("no file was given"; "name at least one"),
                [last] => break last.open(&options, runtime)?,
                [first, rest @ ..] => match open_filled(runtime, *first, &options)? {
                    Some(source) => break source,
                    None => shards = rest,
                },
            }
        };
        let (name, columns, heading) =
            (source.name.clone(), source.columns.clone(), source.heading);
        let mut table = Self {
            shards,
            options,
            stored: source.stored,
            first: Mutex::new(Some(source)),
            filter: Filter::default(),
            name,
            columns,
            heading,
            rows_hold: OnceLock::new(),
            orders: Mutex::default(),
        };
        table.filter = Filter::new(conditions, &Chooser::new(&table));
        Ok(table)
    }

    /// Fails unless each condition is on a column of some of `tables`.
    pub fn check_conditions(tables: &[Self], conditions: &[Condition]) -> Result<()> {
        let is_used =
            |index: &usize| tables.iter().any(|table| table.filter.conditions.contains(index));
        let mut unused = (0..conditions.len()).filter(|index| !is_used(index));
        unused.try_for_each(|index| {
            Chooser::new(&tables[0]).locate(WHERE, &conditions[index].column).map(drop)
        })
    }

    /// Whether the user said that it has a header.
    pub fn has_header_given(&self) -> bool {
        self.options.header == Some(true) && self.heading == Heading::Named
    }

    pub fn remarks(&self) -> &Remarks {
        &self.options.remarks
    }

    /// The warnings and notes so far, unless there is a doubt.
    pub fn messages(&self) -> Result<Vec<Message>> {
        self.remarks().messages(&match self.shards.len() {
            1 => self.name.clone(),
            shards => format!("{} and {} more", self.name, shards - 1),
        })
    }

    /// Why a table that was read gave no rows.
    pub fn no_rows(&self) -> Message {
        let name = &self.name;
        let problem = match self.remarks().left_out(LeftOut::Filtered) {
            0 => {
                message!("{name} has a header and no rows"; "check that it was written to the end")
            }
            _ => message!(
                "no row of {name} matches {WHERE}";
                "check the values given for {}",
                some_of(self.filter.columns.iter().map(|&column| quoted(&self.columns[column])))
            ),
        };
        problem.of(Kind::NoRows)
    }

    pub fn shards(&self) -> usize {
        self.shards.len()
    }

    /// The first few values of a column, until the table is read.
    pub fn peek(&self, column: usize) -> Vec<String> {
        lock(&self.first).as_ref().map_or_else(Vec::new, |source| (source.peek)(column))
    }

    /// The categories of an ordered categorical in the first shard, until the table is read.
    pub fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        let order = lock(&self.first).as_ref().map_or(Ok(None), |source| source.order(column))?;
        lock(&self.orders).extend(order.clone().map(|order| (column, order)));
        Ok(order)
    }

    /// The same in every shard that has been read since.
    pub fn orders(&self) -> Vec<Vec<Label>> {
        lock(&self.orders).iter().map(|(_, order)| order.clone()).collect()
    }

    /// Whether a scan of some columns leaves the others undecoded, and can be repeated at no cost.
    pub fn is_read_by_column(&self) -> bool {
        let is_binary = lock(&self.first).as_ref().is_some_and(|source| !source.is_sampled());
        is_binary
            && self.shards.len() == 1
            && !self.shards[0].is_stream()
            && self.filter.columns.is_empty()
            && !matches!(self.rows_hold.get(), Some(RowsHold::Tokens { .. }))
    }

    /// As [`Source::is_delimited`], until the table is read.
    pub fn is_delimited(&self) -> bool {
        lock(&self.first).as_ref().is_some_and(|source| source.is_delimited)
    }

    /// `wanted` are columns of the first shard. Later ones are matched by name where they have any.
    ///
    /// `None` if the shard has no rows.
    pub(super) fn shard(
        &self,
        runtime: &Runtime,
        index: usize,
        wanted: &[usize],
        threads: usize,
    ) -> Result<Option<(Workers, Arc<ShardInfo>)>> {
        let watched = match self.rows_hold.get() {
            Some(RowsHold::Tokens { key, .. }) => &key[..],
            _ => &[],
        };
        let wanted = [wanted, &self.filter.columns, watched].concat();
        let slots = wanted.len() - watched.len();
        let names: Vec<_> = wanted.iter().map(|&column| self.columns[column].clone()).collect();
        let first = if index == 0 { lock(&self.first).take() } else { None };
        let mut source = match first {
            Some(source) => source,
            None => {
                let mut options = self.options.clone();
                if self.heading == Heading::Named {
                    options.names.extend_from_slice(&names);
                }
                let Some(source) = open_filled(runtime, self.shards[index], &options)? else {
                    return Ok(None);
                };
                source
            }
        };
        let Source { name, columns, .. } = &source;
        let named = self.heading == Heading::Named && source.heading == Heading::Named;
        let (own, first) = (source.stored, self.stored);
        if (self.heading == Heading::Conll) != (source.heading == Heading::Conll) {
            refuse!(
                "only one of {name} and {} holds CoNLL columns", self.name;
                "write all shards alike, or give {AS_CONLL} if both do"
            );
        } else if !named && own != first {
            refuse!(
                "{name} has {own} columns but {} has {first}", self.name;
                "shards need the same columns"
            );
        }
        let moved = *columns != self.columns;
        let found = wanted.iter().zip(&names).map(|(&column, wanted)| {
            if !moved || !named && column < first {
                return Ok(column);
            }
            match matching(columns, wanted)[..] {
                [column] => Ok(column),
                _ if wanted == io::DOCSTART => Err(no_documents(name)),
                _ => refuse!(
                    "{name} has no column {}, which {} has", quoted(wanted), self.name;
                    "shards need the same columns"
                ),
            }
        });
        let mut found = found.collect::<Result<Vec<_>>>()?;
        let first_value = |&column: &usize| {
            let values = if source.is_sampled() { (source.peek)(column) } else { Vec::new() };
            let mut labels = values.iter().map(|value| Label::from_cell(value));
            labels.find(|label| *label != Label::Missing)
        };
        let first_values = found.iter().map(first_value).collect();
        for (&column, &own) in wanted.iter().zip(&found).filter(|_| index > 0) {
            if lock(&self.orders).iter().any(|(ordered, _)| *ordered == column) {
                let order = source.order(own)?;
                lock(&self.orders).extend(order.map(|order| (column, order)));
            }
        }
        let has_names =
            matches!(self.rows_hold.get(), Some(RowsHold::Values)) && source.is_delimited;
        found.extend(has_names.then_some(0));
        let shard = ShardInfo {
            name: name.into(),
            columns: names[..slots].into(),
            first_values,
            has_names,
        };
        if let Some(RowsHold::Tokens { tags, .. }) = self.rows_hold.get() {
            let are_tags = wanted[..slots].iter().map(|column| tags.contains(column));
            source = sentences::of_tokens(source, are_tags.collect());
        }
        Ok(Some(((source.start)(&found, threads)?, shard.into())))
    }

    /// Shows `consume` those rows of a batch that match the table's conditions, if any do, and
    /// which those are. The list is empty if there are no conditions.
    pub(super) fn filtered(
        &self,
        rows: &Rows,
        shard: &ShardInfo,
        simd: Backend,
        consume: impl FnOnce(&Rows, &[u32]) -> Result<()>,
    ) -> Result<()> {
        if shard.has_names {
            totals::refuse_in(rows, shard.columns.len(), &shard.name, simd)?;
        }
        if self.filter.columns.is_empty() {
            return consume(rows, &[]);
        }
        let kept = self.filter.matches(rows, shard, simd)?;
        self.remarks().leave_out(LeftOut::Filtered, (rows.columns[0].len() - kept.len()) as u64);
        if kept.is_empty() { Ok(()) } else { select(rows, &kept, |some| consume(some, &kept)) }
    }

    /// As [`io::scan`], over every shard.
    pub fn scan<S: Send>(
        &self,
        runtime: &Runtime,
        wanted: &[usize],
        states: &mut [S],
        consume: impl Fn(&mut S, &Rows, &ShardInfo) -> Result<()> + Sync,
    ) -> Result<()> {
        let scan_shard = |states: &mut [S], index: usize| {
            let consume = |state: &mut S, rows: &Rows, shard: &ShardInfo, _: Position| {
                consume(state, rows, shard)
            };
            self.scan_in_order(runtime, (index..index + 1, wanted), states, consume, |_, _, _| {
                Ok(())
            })
        };
        let mut indexes = 0..self.shards.len();
        if indexes.len() < 4 * states.len() {
            return indexes.try_for_each(|index| scan_shard(states, index));
        }
        // A shard for each thread, so that opening and unpacking run in parallel too.
        let alone = |state: &mut S, index| scan_shard(std::slice::from_mut(state), index);
        runtime.pump(states, |_| Ok(indexes.next()), alone)
    }

    /// As [`Self::scan`] of some shards, for work whose results must be put in order.
    ///
    /// The rows come in numbered stretches, each on one thread. `consume` is also told where each
    /// row stands in its stretch, and `done` gets each stretch's number and length.
    pub fn scan_in_order<S: Send>(
        &self,
        runtime: &Runtime,
        (shards, wanted): (Range<usize>, &[usize]),
        states: &mut [S],
        consume: impl Fn(&mut S, &Rows, &ShardInfo, Position) -> Result<()> + Sync,
        done: impl Fn(&mut S, usize, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut numbers = 0..;
        for index in shards {
            let Some((workers, shard)) = self.shard(runtime, index, wanted, states.len())? else {
                continue;
            };
            runtime.pump(
                &mut Vec::from_iter(workers.into_iter().zip(&mut *states)),
                |(worker, _)| Ok(worker.fetch(runtime)?.then(|| numbers.next()).flatten()),
                |(worker, state), number| {
                    let mut len = 0;
                    worker.parse(runtime, &mut |all| {
                        let before = len;
                        len += all.columns[0].len() as u64;
                        self.filtered(all, &shard, runtime.simd, |rows, kept| {
                            let own =
                                |row: usize| kept.get(row).map_or(row as u64, |&at| at.into());
                            consume(state, rows, &shard, &|row| before + own(row))
                        })
                    })?;
                    done(state, number, len)
                },
            )?;
        }
        Ok(())
    }

    /// Reads the table only to count its rows.
    pub fn count_rows(&self, runtime: &Runtime) -> Result<usize> {
        let mut counts = vec![0; runtime.threads];
        self.scan(runtime, &[0], &mut counts, |count, rows, _| {
            *count += rows.columns[0].len();
            Ok(())
        })?;
        Ok(counts.iter().sum())
    }
}

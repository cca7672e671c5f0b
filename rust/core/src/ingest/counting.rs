//! Counts the rows of one table, or of several that are paired.

use super::diagnostics::{self, Origin};
use super::pairing;
use super::roles::{Request, Roles, keyword};
use crate::base::error::{Field, Kind, Message};
use crate::base::parallel::Runtime;
use crate::column::Column;
use crate::io::table::{Cast, Join, Joined, Link, Scoring, Scratch, Side, Table};
use crate::io::{Heading, Options, Shard};
use crate::labels::Label;
use crate::tally::Batch;
use crate::tasks::labels::{Counter, Ledger};
use crate::{Error, Result, message, refuse};

/// Each table is a list of shards.
pub struct Files<'a> {
    /// One table for each system, or one for all.
    pub predictions: Vec<Vec<&'a dyn Shard>>,
    pub truth: Option<Vec<&'a dyn Shard>>,
    pub options: Options,
}

pub struct Counted {
    pub ledger: Ledger,
    /// Each keyword that takes a column, and the name of a column that was read for it.
    pub columns: Vec<(&'static str, String)>,
    /// Warnings, and notes on the rows that were left out.
    pub messages: Vec<Message>,
}

/// Counts `files` under the options of `ledger`, which must have been made for files.
///
/// A comparison that has no systems yet names them after their columns. A table with no rows is
/// not refused here, since it may be one shard of many: it gives a message of [`Kind::NoRows`].
pub fn count(
    runtime: &Runtime,
    ledger: &Ledger,
    files: &Files,
    request: &Request,
) -> Result<Counted> {
    let tables = open_tables(runtime, files, request)?;
    let mut choosers: Vec<_> = tables.iter().map(Table::chooser).collect();
    let (ids, roles) = match &mut choosers[..] {
        [only] => (vec![None], vec![request.roles_in_one(only)?]),
        several => (
            pairing::id_columns(request, several, files.truth.is_some())?,
            request.roles_in_many(several, files.truth.is_some())?,
        ),
    };
    // The first table that has the truth leads.
    let has_truth = |roles: &Roles| roles.iter().any(|(field, _)| *field == Field::Truth);
    let Some(lead) = roles.iter().position(has_truth) else {
        refuse!(
            "none of the files has a column of true labels";
            "name it with {TRUE}, or give {TRUE_FILE}"
        );
    };
    let order: Vec<_> =
        [lead].into_iter().chain((0..tables.len()).filter(|&i| i != lead)).collect();
    let mut origins = Vec::new();
    for (side, &index) in order.iter().enumerate() {
        let own = roles[index].iter().enumerate();
        origins.extend(own.map(|(at, (field, columns))| {
            Origin::new(&tables[index], *field, columns, (side, at))
        }));
    }
    origins.sort_by_key(|origin| origin.field);
    let mut ledger = ledger.clone();
    let labelled = origins.iter().filter(|origin| origin.holds_labels());
    if ledger.setup.is_comparison && ledger.setup.systems.is_empty() {
        let preds = labelled.clone().filter(|origin| origin.field != Field::Truth);
        ledger = ledger.naming(preds.map(|origin| origin.columns.name.clone()).collect())?;
    }
    let mut orders = labelled.map(|origin| origin.table.order(origin.columns.indexes[0]));
    ledger.setup.order = orders.find_map(Result::transpose).transpose()?.map(Into::into);
    let scoring = Scoring::new(ledger.resolver(), ledger.setup.threshold, runtime.simd)?;
    let job = Job { runtime, ledger: &ledger, scoring: &scoring, origins: &origins };
    let mut columns: Vec<_> =
        origins.iter().map(|o| (keyword(o.field), o.columns.name.clone())).collect();

    let counters = if let [only] = &tables[..] {
        job.count_one(only)?
    } else {
        let links = match request.by_position {
            true => vec![(Link::Position, None); tables.len()],
            false => pairing::links(
                &order.iter().map(|&i| &choosers[i]).collect::<Vec<_>>(),
                order.iter().map(|&i| ids[i].clone()).collect(),
            ),
        };
        if let (Link::Id, Some(id)) = &links[0] {
            columns.push(("id", id.name.clone()));
        }
        let sides = order.iter().zip(links).enumerate().map(|(side, (&index, (link, id)))| {
            let fields = roles[index].iter().map(|(field, columns)| match cast(*field) {
                // A group that is only compared with the one in use may be missing.
                Cast::Group if Origin::of(&origins, *field).home.0 != side => {
                    (Cast::Slice, columns.clone())
                }
                cast => (cast, columns.clone()),
            });
            let fields: Vec<_> = fields.chain(id.map(|columns| (Cast::Id, columns))).collect();
            (Side::new(runtime, &tables[index], &scoring, &fields), link)
        });
        // The first column of a CoNLL file holds tokens, whose first few may well be distinct.
        let allows_repeats = request.id.is_none()
            && request.true_id.is_none()
            && request.truth.is_some()
            && tables[lead].heading != Heading::Named;
        job.count_joined(Join {
            sides: sides.collect(),
            resolver: ledger.resolver(),
            allows_repeats,
        })?
    };
    let counted = ledger.with_counts(runtime, counters)?;
    let mut messages = match counted.size().0 {
        0 => vec![tables[lead].no_rows()],
        _ => diagnostics::check_counts(runtime, &counted, &origins, &scoring)?,
    };
    messages.extend(tables.iter().flat_map(Table::messages));
    Ok(Counted { ledger: counted, columns, messages })
}

/// With `header=True`, a table whose first row could be data has no header if only then it is as
/// long as the others.
fn open_tables<'a>(
    runtime: &Runtime,
    files: &'a Files,
    request: &Request,
) -> Result<Vec<Table<'a>>> {
    let sources: Vec<_> = files.truth.iter().chain(&files.predictions).collect();
    let open = |shards, header| {
        Table::open(
            runtime,
            shards,
            &Options { header, ..files.options.clone() },
            &request.conditions,
        )
    };
    let open_all =
        |header| sources.iter().map(|shards| open(shards, header)).collect::<Result<Vec<_>>>();
    let mut tables = open_all(files.options.header)?;
    let can_reread = !sources.iter().copied().flatten().any(|shard| shard.is_stream());
    let has_id = request.id.is_some() || request.true_id.is_some();
    if files.options.header == Some(true)
        && sources.len() > 1
        && can_reread
        && !has_id
        && let Ok(unaided) = open_all(None)
        && unaided.iter().any(|table| table.heading == Heading::Guessed)
    {
        let lengths = open_all(Some(true))?.into_iter().map(|table| table.count_rows(runtime));
        let lengths = lengths.collect::<Result<Vec<_>>>()?;
        for (index, table) in unaided.into_iter().enumerate() {
            if table.heading == Heading::Guessed
                && lengths.iter().max() == Some(&(lengths[index] + table.shards()))
            {
                let note = message!(
                    "it was read without a header, since only then is it as long as the other file"
                );
                table.remarks().add(note.at(&table.name).of(Kind::Note));
                tables[index] = table;
            }
        }
    }
    Table::check_conditions(&tables, &request.conditions)?;
    Ok(tables)
}

fn cast(field: Field) -> Cast {
    match field {
        Field::Truth => Cast::Truth,
        Field::Pred(_) => Cast::Prediction,
        Field::Weight => Cast::Weight,
        Field::Group => Cast::Group,
        Field::Slice | Field::Document => Cast::Slice,
    }
}

struct Job<'a> {
    runtime: &'a Runtime<'a>,
    ledger: &'a Ledger,
    scoring: &'a Scoring<'a>,
    /// Sorted by field. Of several with one field, the first is used.
    origins: &'a [Origin<'a>],
}

impl<'a> Job<'a> {
    fn count_one(&self, table: &Table) -> Result<Vec<Counter<'a>>> {
        let (mut wanted, mut slots) = (Vec::new(), Vec::new());
        for origin in self.origins {
            slots.push(wanted.len());
            wanted.extend(&origin.columns.indexes);
        }
        let scratch = vec![Scratch::default(); slots.len()];
        let worker = |_| (Counter::new(self.ledger, self.runtime), true, scratch.clone());
        let mut workers: Vec<_> = (0..self.runtime.threads).map(worker).collect();
        table.scan(
            self.runtime,
            &wanted,
            &mut workers,
            |(counter, fresh, scratch), rows, whence| {
                let columns = self.origins.iter().zip(&slots).zip(scratch).map(
                    |((origin, &slot), scratch)| {
                        let part = (cast(origin.field), &origin.columns, slot);
                        Ok((origin.field, self.scoring.column(part, rows, whence, scratch)?))
                    },
                );
                let batch = batch(columns.collect::<Result<Vec<_>>>()?);
                self.count(counter, &batch, std::mem::take(fresh), |origin, row, problem| {
                    let slot = slots[origin.home.1];
                    whence.blame_at(&rows.place(slot, row).to_string(), slot, problem)
                })
            },
        )?;
        Ok(workers.into_iter().map(|(counter, ..)| counter).collect())
    }

    fn count_joined(&self, join: Join) -> Result<Vec<Counter<'a>>> {
        let (mut counter, mut fresh) = (Counter::new(self.ledger, self.runtime), true);
        let fields: Vec<_> = self.origins.chunk_by(|a, b| a.field == b.field).collect();
        let mut unrefuted: Vec<_> =
            fields.iter().flat_map(|all| all[1..].iter().map(|other| (&all[0], other))).collect();
        join.run(self.runtime, |joined| {
            for (used, other) in std::mem::take(&mut unrefuted) {
                if self.agree(joined, used, other)? {
                    unrefuted.push((used, other));
                }
            }
            let batch = batch(
                fields
                    .iter()
                    .map(|all| (all[0].field, joined.column(all[0].home.0, all[0].home.1))),
            );
            self.count(&mut counter, &batch, std::mem::take(&mut fresh), |origin, row, problem| {
                joined.blame(origin.home.0, origin.home.1, row, problem)
            })
        })?;
        Ok(vec![counter])
    }

    /// Two tables that differ on the truth are an error, and on any other field a warning.
    fn agree(&self, joined: &Joined, used: &Origin, other: &Origin) -> Result<bool> {
        let is_truth = used.field == Field::Truth;
        let key = |label: &Label| {
            if is_truth { self.ledger.resolver().resolve(label).key } else { label.key() }
        };
        let Some((row, [first, own])) = joined.difference(used.home, other.home, key) else {
            return Ok(true);
        };
        let (place, name) = (joined.describe(row), &used.table.name);
        let problem = match is_truth {
            true => message!(
                "the truth is {own} here but {first} in {place}";
                "if the rows are in another order, pair them with {ID}. To settle on one truth, \
                 give {TRUE_FILE}"
            ),
            false => message!(
                "the value is {own} here but {first} in {place}, and those of {name} were used";
                "if the rows are in another order, pair them with {ID}. Else keep the column in \
                 one file only"
            ),
        };
        match joined.blame(other.home.0, other.home.1, row, problem) {
            Error::Input(warning) if !is_truth => other.table.remarks().add(*warning),
            error => return Err(error),
        }
        Ok(false)
    }

    fn count(
        &self,
        counter: &mut Counter,
        batch: &Batch,
        is_first: bool,
        blame: impl FnOnce(&Origin, usize, Message) -> Error,
    ) -> Result<()> {
        if is_first {
            diagnostics::check_sample(self.origins, self.ledger, batch, self.runtime.simd)?;
        }
        counter.count(batch).map_err(|error| match error {
            Error::Row { field, row, problem } => {
                let origin = Origin::of(self.origins, field);
                match problem.kind {
                    Kind::Fraction => blame(
                        origin,
                        row,
                        diagnostics::with_unused_label(self.origins, origin, *problem),
                    ),
                    _ => blame(origin, row, *problem),
                }
            }
            other => other,
        })
    }
}

/// `columns` are in the order of their fields.
fn batch<'c>(columns: impl IntoIterator<Item = (Field, Column<'c>)>) -> Batch<'c> {
    let mut batch = Batch {
        truth: Column::Labels(&[]),
        preds: Vec::new(),
        weight: None,
        group: None,
        slice: None,
    };
    for (field, column) in columns {
        match field {
            Field::Truth => batch.truth = column,
            Field::Pred(_) => batch.preds.push(column),
            Field::Weight => batch.weight = Some(column),
            Field::Group => batch.group = Some(column),
            Field::Slice | Field::Document => batch.slice = Some(column),
        }
    }
    batch
}

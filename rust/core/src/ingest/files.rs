//! Feeds a task the rows of one table, or of several that are paired.

use super::roles::{Request, Roles, keyword};
use super::{Input, Origin, Schema, Task, conll, pairing};
use crate::base::error::{Field, Kind, Message};
use crate::base::parallel::{Runtime, ranges};
use crate::column::{Column, Combined, Shape};
use crate::io::table::{
    Buffers, Cast, Columns, FieldReader, Join, Joined, Link, PRED, Repeats, Side, TRUTH, Table,
    is_usual_for_tags,
};
use crate::io::{Heading, Options, Shard};
use crate::labels::Label;
use crate::tally::Batch;
use crate::{Error, Result, message, refuse};

/// The most rows that a task is given at a time.
const MOST_ROWS: usize = 1 << 20;

/// Each table is a list of shards.
pub struct Files<'a> {
    /// One table for each system, or one for all.
    pub predictions: Vec<Vec<&'a dyn Shard>>,
    pub truth: Option<Vec<&'a dyn Shard>>,
    pub options: Options,
}

pub struct Counted<T> {
    pub state: T,
    /// Each keyword that takes a column, and the name of a column that was read for it.
    pub columns: Vec<(&'static str, String)>,
    /// Warnings, and notes on the rows that were left out.
    pub messages: Vec<Message>,
}

/// A state with the options of `task` that holds only the rows of `files`.
///
/// A table with no rows is not refused here, since it may be one shard of many. It gives a message
/// of [`Kind::NoRows`].
pub fn count_files<T: Task>(
    runtime: &Runtime,
    task: &T,
    files: &Files,
    request: &Request,
) -> Result<Counted<T>> {
    let (schema, has_true_file) = (task.schema(), files.truth.is_some());
    if schema.truth.is_none()
        && (has_true_file || request.truth.is_some() || request.true_id.is_some())
    {
        refuse!("this task reads no truth"; "leave out {TRUE}, {TRUE_FILE} and {TRUE_ID}");
    }
    let (sentences, within_cells) = (schema.sentences, task.within_cells());
    let options = Options { sentences, within_cells, ..files.options.clone() };
    let tables = open_tables(runtime, files, options, request, &schema)?;
    let may_be_conll = !schema.sentences && tables.iter().any(conll::is_likely);
    let mut outcome = count_tables(runtime, task, &tables, has_true_file, request);
    match &mut outcome {
        Err(Error::Input(message)) if may_be_conll => conll::advise(message),
        Ok(counted) if may_be_conll => counted.messages.iter_mut().for_each(conll::advise),
        _ => {}
    }
    outcome
}

fn count_tables<T: Task>(
    runtime: &Runtime,
    task: &T,
    tables: &[Table],
    has_true_file: bool,
    request: &Request,
) -> Result<Counted<T>> {
    let schema = task.schema();
    let mut choosers: Vec<_> = tables.iter().map(Table::chooser).collect();
    let wants_lists = matches!(schema.prediction.shape, Shape::List | Shape::Set);
    choosers.iter_mut().for_each(|chooser| chooser.wants_lists = wants_lists);
    let (ids, roles) = match &mut choosers[..] {
        [only] => (vec![None], vec![request.roles_in_one(&schema, only)?]),
        several => (
            pairing::id_columns(request, &schema, several, has_true_file)?,
            request.roles_in_many(&schema, several, has_true_file)?,
        ),
    };
    // The first table that has the truth leads a join, or the very first if the task has none.
    let can_lead = |roles: &Roles| {
        schema.truth.is_none() || roles.iter().any(|(field, _)| *field == Field::Truth)
    };
    let Some(lead) = roles.iter().position(can_lead) else {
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
    let task = task.for_columns(&origins)?;
    let names_slices = !request.named_slices.is_empty();
    let job = Job { runtime, task: &task, origins: &origins, names_slices };
    let mut columns: Vec<_> =
        origins.iter().map(|o| (keyword(o.field), o.columns.name.clone())).collect();

    let (accumulators, has_rows) = if let [only] = tables {
        job.count_one(only, pairing::lone_id(request, &schema, &mut choosers[0])?)?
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
            let mut own = Vec::from_iter(origins.iter().filter(|origin| origin.home.0 == side));
            own.sort_by_key(|origin| origin.home);
            let mut wanted = Vec::new();
            let mut fields =
                Vec::from_iter(own.iter().map(|origin| job.reader(origin, &mut wanted)));
            fields.extend(id.map(|columns| FieldReader::new(Cast::Id, &columns, &mut wanted)));
            Ok((Side::new(runtime, &tables[index], wanted, fields)?, link))
        });
        // The first column of a CoNLL file holds tokens, whose first few may well be distinct.
        let allows_repeats = request.id.is_none()
            && request.true_id.is_none()
            && request.truth.is_some()
            && tables[lead].heading != Heading::Named;
        job.count_joined(Join {
            sides: sides.collect::<Result<_>>()?,
            allows_unpaired: schema.allows_unpaired || schema.truth.is_none(),
            allows_repeats,
        })?
    };
    let state = task.finish(runtime, accumulators)?;
    let mut messages = match has_rows {
        true => state.check(runtime, &origins)?,
        false => vec![tables[lead].no_rows()],
    };
    messages.extend(tables.iter().flat_map(Table::messages));
    Ok(Counted { state, columns, messages })
}

/// With `header=True`, a table whose first row could be data has no header if only then it is as
/// long as the others.
fn open_tables<'a>(
    runtime: &Runtime,
    files: &'a Files,
    mut options: Options,
    request: &Request,
    schema: &Schema,
) -> Result<Vec<Table<'a>>> {
    // The readers know the usual names of labels. Those of this task also mark a header.
    let own_names = schema
        .roles()
        .flat_map(|role| role.usual.names)
        .filter(|name| TRUTH.fit(name) + PRED.fit(name) == 0);
    if schema.sentences {
        options.is_usual = is_usual_for_tags;
    }
    options.names.extend(own_names.map(|name| name.to_string()));
    let sources: Vec<_> = files.truth.iter().chain(&files.predictions).collect();
    let open = |shards, header| {
        Table::open(runtime, shards, &Options { header, ..options.clone() }, &request.conditions)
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

struct Job<'a, T> {
    runtime: &'a Runtime<'a>,
    task: &'a T,
    origins: &'a [Origin<'a>],
    /// Whether the slice columns are combined, with their names.
    names_slices: bool,
}

/// The accumulators of a job, and whether any row was added to them.
type Accumulated<'a, T> = (Vec<<T as Task>::Accumulator<'a>>, bool);

impl<'a, T: Task> Job<'a, T> {
    fn accumulator(&self) -> T::Accumulator<'a> {
        self.task.accumulator(self.runtime, Input::Files { origins: self.origins })
    }

    /// The reader of one field, whose columns are added to those that are `wanted`.
    fn reader(&self, origin: &'a Origin<'a>, wanted: &mut Vec<usize>) -> FieldReader<'a> {
        let (runtime, task, schema) = (self.runtime, self.task, self.task.schema());
        let is_counted = Origin::of(self.origins, origin.field).home == origin.home;
        let cast = match (origin.field, schema.truth) {
            (Field::Truth, Some(truth)) => Cast::Values(truth.shape),
            (Field::Pred(_), _) => Cast::Values(schema.prediction.shape),
            (Field::Weight, _) => Cast::Values(Shape::Number),
            // A group that is only compared with the counted one may be missing, as a slice may.
            (Field::Group, _) if is_counted => Cast::Group,
            _ => Cast::Slice,
        };
        let mut reader = FieldReader::new(cast, &origin.columns, wanted);
        if origin.is_evaluated() {
            reader.convert = Some(Box::new(move |column, first, scratch| {
                task.convert(runtime, origin, column, first, scratch)
            }));
        }
        reader
    }

    /// With `id`, it warns if the values of those columns repeat.
    fn count_one(&self, table: &Table, id: Option<Columns>) -> Result<Accumulated<'a, T>> {
        let mut wanted = Vec::new();
        let readers =
            Vec::from_iter(self.origins.iter().map(|origin| self.reader(origin, &mut wanted)));
        let repeats = id.map(|columns| Repeats::new(table, columns, &mut wanted));
        let worker = |_| (self.accumulator(), false, vec![Buffers::default(); readers.len()]);
        let mut workers: Vec<_> = (0..self.runtime.threads).map(worker).collect();
        table.scan(self.runtime, &wanted, &mut workers, |worker, rows, shard| {
            let (accumulator, has_rows, buffers) = worker;
            if let Some(repeats) = &repeats {
                repeats.search(rows, shard, self.runtime.simd)?;
            }
            let columns = readers
                .iter()
                .zip(buffers)
                .map(|(reader, buffers)| reader.read(rows, shard, buffers, self.runtime.simd));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            *has_rows |= columns.iter().any(|column| !column.is_empty());
            self.add(
                accumulator,
                self.origins.iter().zip(columns).collect(),
                |origin, row, problem| {
                    let slot = readers[origin.home.1].slot;
                    shard.blame_at(&rows.place(slot, row).to_string(), slot, problem)
                },
            )
        })?;
        let has_rows = workers.iter().any(|(_, has_rows, _)| *has_rows);
        Ok((workers.into_iter().map(|(accumulator, ..)| accumulator).collect(), has_rows))
    }

    fn count_joined(&self, join: Join) -> Result<Accumulated<'a, T>> {
        let (mut accumulator, mut has_rows) = (self.accumulator(), false);
        let fields: Vec<_> = self.origins.chunk_by(|a, b| a.field == b.field).collect();
        let mut agreeing: Vec<_> =
            fields.iter().flat_map(|all| all[1..].iter().map(|other| (&all[0], other))).collect();
        join.run(self.runtime, |joined| {
            for (used, other) in std::mem::take(&mut agreeing) {
                if self.agree(joined, used, other)? {
                    agreeing.push((used, other));
                }
            }
            let columns = Vec::from_iter(
                fields.iter().map(|all| (&all[0], joined.column(all[0].home.0, all[0].home.1))),
            );
            has_rows |= columns.iter().any(|(_, column)| !column.is_empty());
            self.add(&mut accumulator, columns, |origin, row, problem| {
                joined.blame(origin.home.0, origin.home.1, row, problem)
            })
        })?;
        Ok((vec![accumulator], has_rows))
    }

    /// Two tables that differ on the truth are an error, and on any other field a warning.
    fn agree(&self, joined: &Joined, used: &Origin, other: &Origin) -> Result<bool> {
        let is_truth = used.field == Field::Truth;
        let key = |label: &Label| {
            if is_truth { self.task.truth_key(label) } else { label.key() }
        };
        let Some((row, [first, own])) =
            joined.difference(used.home, other.home, key, self.runtime.simd)
        else {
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

    /// Adds a whole batch. `blame` names the file, line and column of a bad value.
    fn add(
        &self,
        accumulator: &mut T::Accumulator<'a>,
        mut columns: Vec<(&Origin, Column)>,
        blame: impl Fn(&Origin, usize, Message) -> Error,
    ) -> Result<()> {
        let placed = |error| match error {
            Error::Row { field, row, problem } => {
                blame(Origin::of(self.origins, field), row, *problem)
            }
            other => other,
        };
        let named = columns.extract_if(.., |(origin, _)| {
            self.names_slices && matches!(origin.field, Field::Slice(_))
        });
        let named = Vec::from_iter(named.map(|(origin, column)| (&*origin.columns.name, column)));
        let combined = self.names_slices.then(|| Combined::new(self.runtime, &named));
        let combined = combined.transpose().map_err(placed)?;
        let slice = combined.as_ref().map(|all| (Field::Slice(0), all.column()));
        let batch =
            batch(columns.into_iter().map(|(origin, column)| (origin.field, column)).chain(slice));
        batch.check_shape(self.task.schema().truth.is_some(), self.task.systems())?;
        ranges(0..batch.len(), MOST_ROWS)
            .try_for_each(|rows| self.task.add(accumulator, &batch, rows))
            .map_err(placed)
    }
}

/// `columns` are in the order of their fields.
fn batch<'c>(columns: impl IntoIterator<Item = (Field, Column<'c>)>) -> Batch<'c> {
    let mut batch = Batch::default();
    for (field, column) in columns {
        match field {
            Field::Truth => batch.truth = Some(column),
            Field::Pred(_) => batch.preds.push(column),
            Field::Weight => batch.weight = Some(column),
            Field::Group => batch.group = Some(column),
            Field::Slice(_) | Field::Document => batch.slice = Some(column),
        }
    }
    batch
}

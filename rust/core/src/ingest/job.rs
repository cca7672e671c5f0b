//! Hands a task the batches of one table or of a join, to count them and perhaps to list some.

use super::listing::{Beside, Kept, ListedRows, Lister};
use super::{Filter, Input, Origin, RawColumn, Task};
use crate::column::{Combined, Shape};
use crate::io::Rows;
use crate::io::table::{
    Buffers, Cast, Columns, FieldReader, Join, Joined, Repeat, Repeats, ShardInfo, Table,
};
use crate::labels::Spellings;
use crate::prelude::*;
use crate::tally::Batch;

/// The most rows that a task is given at a time.
const MOST_ROWS: usize = 1 << 20;

pub struct Job<'a, T> {
    pub runtime: &'a Runtime<'a>,
    pub task: &'a T,
    pub origins: &'a [Origin<'a>],
    /// Whether the slice columns are combined, with their names.
    pub names_slices: bool,
    pub lister: Option<&'a Lister<'a>>,
    pub kept: &'a [Kept],
}

/// What one thread works with.
struct JobWorker<'a, T: Task + 'a> {
    accumulator: T::Accumulator<'a>,
    has_rows: bool,
    listed: Option<(Filter<'a>, ListedRows)>,
}

/// The accumulators of a job, and whether any row was added to them.
type Accumulated<'a, T> = (Vec<<T as Task>::Accumulator<'a>>, bool);

impl<'a, T: Task> Job<'a, T> {
    fn worker(&self) -> JobWorker<'a, T> {
        let input = Input::Files { origins: self.origins };
        let filter = self.lister.map(|lister| self.task.row_filter(self.runtime, &lister.query));
        let listed = filter.map(|filter| (filter, ListedRows::default()));
        let accumulator = self.task.accumulator(self.runtime, input);
        JobWorker { accumulator, has_rows: false, listed }
    }

    /// Passes on what a worker has listed, as the sheet of this number.
    fn pass_on(&self, worker: &mut JobWorker<'a, T>, number: usize, rows: u64) -> Result<()> {
        let both = self.lister.zip(worker.listed.as_mut());
        both.map_or(Ok(()), |(lister, (_, sheet))| lister.take(number, std::mem::take(sheet), rows))
    }

    /// Turns the error with which a listing stops at its limit into success.
    fn unless_full(&self, outcome: Result<()>) -> Result<()> {
        if self.lister.is_some_and(Lister::is_full) { Ok(()) } else { outcome }
    }

    /// The reader of one field, whose columns are added to those that are `wanted`.
    pub fn reader(&self, origin: &'a Origin<'a>, wanted: &mut Vec<usize>) -> FieldReader<'a> {
        let (runtime, task, schema) = (self.runtime, self.task, self.task.reading().schema());
        let is_counted = Origin::of(self.origins, origin.field).home == origin.home;
        let cast = match (origin.field, schema.truth) {
            (Field::Truth, Some(truth)) => Cast::Values(truth.shape),
            (Field::Pred(_), _) => Cast::Values(schema.prediction.shape),
            (Field::Weight | Field::Frequency, _) => Cast::Values(Shape::Number),
            // A group that is only compared with the counted one may be missing, as a slice may.
            (Field::Group, _) if is_counted => Cast::Group,
            _ => Cast::Slice,
        };
        let mut reader = FieldReader::new(cast, &origin.columns, wanted);
        if origin.is_evaluated() {
            reader.convert = Some(Box::new(move |column, first, scratch| {
                task.reading()
                    .convert(origin, RawColumn { column, first, scratch, simd: runtime.simd })
            }));
        }
        if origin.columns.predicted.is_some() {
            reader.orient =
                Some(Box::new(|labels, scores| task.reading().orient(runtime, labels, scores)));
        }
        reader
    }

    /// The values of `ids` should not repeat. Each comes with whether it is the rows' own id.
    pub fn count_one(
        &self,
        table: &Table,
        ids: Vec<(Columns, Repeat)>,
    ) -> Result<Accumulated<'a, T>> {
        let mut wanted = Vec::new();
        let readers =
            Vec::from_iter(self.origins.iter().map(|origin| self.reader(origin, &mut wanted)));
        let (mut repeats, is_apart) = (Vec::new(), table.is_read_by_column());
        for (own, repeat) in ids {
            match is_apart {
                true => Repeats::search_apart(self.runtime, table, own, repeat)?,
                false => repeats.push(Repeats::new(table, own, repeat, &mut wanted)),
            }
        }
        let first_kept = wanted.len();
        wanted.extend(self.kept.iter().map(|kept| kept.column));
        let worker = |_| (self.worker(), vec![Buffers::default(); readers.len()]);
        let (mut workers, simd) =
            (Vec::from_iter((0..self.runtime.threads).map(worker)), self.runtime.simd);
        let consume = |(worker, buffers): &mut (JobWorker<'a, T>, Vec<Buffers>),
                       rows: &Rows,
                       shard: &ShardInfo,
                       position: &dyn Fn(usize) -> u64| {
            repeats.iter().try_for_each(|own| own.search(self.runtime, rows, shard))?;
            let columns = readers.iter().zip(buffers);
            let columns = columns.map(|(reader, buffers)| reader.read(rows, shard, buffers, simd));
            let columns = self.origins.iter().zip(columns.collect::<Result<Vec<_>>>()?).collect();
            let kept = &rows.columns[first_kept..wanted.len()];

            self.add(worker, columns, (position, kept), &|origin, row, problem| {
                let slot = readers[origin.home.1].slot;
                shard.blame_at(&(rows.place)(slot, row).to_string(), slot, problem)
            })
        };
        let done = |(worker, _): &mut (_, _), number, rows| self.pass_on(worker, number, rows);
        let all = (0..table.shards(), &wanted[..]);
        self.unless_full(match self.lister {
            None => table.scan(self.runtime, &wanted, &mut workers, |worker, rows, shard| {
                consume(worker, rows, shard, &|row| row as u64)
            }),
            Some(_) => table.scan_in_order(self.runtime, all, &mut workers, consume, done),
        })?;
        repeats.iter().try_for_each(|own| own.finish(self.runtime))?;
        Self::accumulated(workers.into_iter().map(|(worker, _)| worker).collect())
    }

    /// A listing counts only its first rows, so its judges show how the others' labels are spelled.
    fn accumulated(workers: Vec<JobWorker<'a, T>>) -> Result<Accumulated<'a, T>> {
        let filters = workers.iter().flat_map(|worker| &worker.listed);
        Spellings::default().admit(filters.flat_map(|(filter, _)| filter.class_keys()))?;
        let has_rows = workers.iter().any(|worker| worker.has_rows);
        Ok((workers.into_iter().map(|worker| worker.accumulator).collect(), has_rows))
    }

    /// The kept columns of each side follow the fields that have an origin.
    pub fn count_joined(&self, join: Join) -> Result<Accumulated<'a, T>> {
        let (mut worker, mut sheets) = (self.worker(), 0);
        let homes =
            Vec::from_iter(self.kept.iter().enumerate().map(|(index, Kept { side, .. })| {
                let own = self.origins.iter().filter(|origin| origin.home.0 == *side).count();
                (*side, own + self.kept[..index].iter().filter(|kept| kept.side == *side).count())
            }));
        let fields: Vec<_> = self.origins.chunk_by(|a, b| a.field == b.field).collect();
        let agreeing: Vec<_> =
            fields.iter().flat_map(|all| all[1..].iter().map(|other| (&all[0], other))).collect();
        let outcome = join.run(self.runtime, |joined| {
            agreeing.iter().try_for_each(|(used, other)| self.check_agree(joined, used, other))?;
            let columns = Vec::from_iter(
                fields.iter().map(|all| (&all[0], joined.column(all[0].home.0, all[0].home.1))),
            );
            let kept =
                Vec::from_iter(homes.iter().map(|&(side, field)| joined.column(side, field)));
            let position = |row| joined.position(row);
            self.add(&mut worker, columns, (&position, &kept), &|origin, row, problem| {
                joined.blame(origin.home.0, origin.home.1, row, problem)
            })?;
            sheets += 1;
            self.pass_on(&mut worker, sheets - 1, 0)
        });
        self.unless_full(outcome)?;
        Self::accumulated(vec![worker])
    }

    /// Fails if two tables that hold one field differ on it.
    fn check_agree(&self, joined: &Joined, used: &Origin, other: &Origin) -> Result<()> {
        let resolver = self.task.reading().resolver().filter(|_| used.field == Field::Truth);
        let key =
            |label: &Label| resolver.map_or_else(|| label.key(), |own| own.resolve(label).key);
        let found = joined.difference(used.home, other.home, key, self.runtime.simd);
        let Some((row, [first, own])) = found else { return Ok(()) };
        let place = joined.describe(row);
        let problem = match used.field {
            Field::Truth => message!(
                "the truth is {own} here but {first} in {place}";
                "if the rows are in another order, pair them with {ID}. To settle on one truth, \
                 give {TRUE_FILE}"
            ),
            Field::Fingerprint => message!(
                "the hash is {own} here but {first} in {place}, so they are different questions";
                "run both systems on one version of one task. If the questions are the same and in \
                 the same order, give {NO_ID}"
            ),
            _ => message!(
                "the value is {own} here but {first} in {place}";
                "if the rows are in another order, pair them with {ID}. Else keep the column in \
                 one file only"
            ),
        };
        Err(joined.blame(other.home.0, other.home.1, row, problem))
    }

    /// Adds a whole batch. `blame` names the file, line and column of a bad value.
    fn add(
        &self,
        worker: &mut JobWorker<'a, T>,
        mut columns: Vec<(&Origin, Column)>,
        beside: Beside,
        blame: &dyn Fn(&Origin, usize, Message) -> Error,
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
        batch.check_shape(self.task.reading().schema().truth.is_some(), self.task.systems())?;
        worker.has_rows |= batch.len() > 0;
        if self.lister.is_none_or(|lister| lister.checks(batch.len())) {
            ranges(0..batch.len(), MOST_ROWS)
                .try_for_each(|rows| self.task.add(&mut worker.accumulator, &batch, rows))
                .map_err(placed)?;
        }
        let Some((lister, listed)) = self.lister.zip(worker.listed.as_mut()) else { return Ok(()) };
        lister.search(self.runtime, listed, &batch, beside).map_err(placed)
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
            Field::Frequency => batch.frequency = Some(column),
            Field::Group => batch.group = Some(column),
            Field::Slice(_) | Field::Document => batch.slice = Some(column),
            Field::Fingerprint => {}
        }
    }
    batch
}

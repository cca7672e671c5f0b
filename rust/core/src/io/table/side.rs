//! One of the tables to be paired: parsed in parallel, but kept in order, as codes.

use super::held::{FieldCopier, Held, HeldField, MISSING};
use super::ids::Ids;
use super::places::{BatchPlaces, Places};
use super::{Buffers, Cast, FieldReader, ShardInfo, Table};
use crate::io::{Heading, Worker};
use crate::prelude::*;

/// The batches that each thread parses before they are put in order.
const BATCHES_PER_ROUND: usize = 8;
/// How many rows are read at a time while the tables run in step.
pub const STEP: usize = 1 << 18;

/// One batch, with its position in the round. Its labels have the codes of its thread.
struct ParsedBatch {
    number: usize,
    len: usize,
    values: Vec<Held>,
    shard: Arc<ShardInfo>,
    marks: BatchPlaces,
}

#[derive(Default)]
struct ThreadState {
    worker: Option<(Box<dyn Worker>, Arc<ShardInfo>)>,
    copiers: Vec<(FieldCopier, Buffers)>,
    pieces: Vec<ParsedBatch>,
    /// With conditions: each batch's number, its length, and the rows that match.
    filtered: Vec<(usize, usize, Vec<u32>)>,
}

/// How far the shards of a table have been read.
#[derive(Default)]
struct ShardCursor {
    wanted: Vec<usize>,
    /// The shard being read, those of its workers that no reader holds, and the shard after it.
    open: Option<Arc<ShardInfo>>,
    idle: Vec<Box<dyn Worker>>,
    next_shard: usize,
    exhausted: bool,
}

impl ShardCursor {
    /// Gives `reader` the table's next batch, moving on to later shards as needed.
    ///
    /// False if there is none, or if the open shard has no worker left for this reader.
    fn fetch(
        &mut self,
        runtime: &Runtime,
        table: &Table,
        reader: &mut ThreadState,
    ) -> Result<bool> {
        loop {
            if let Some((worker, shard)) = &mut reader.worker {
                if worker.fetch(runtime)? {
                    return Ok(true);
                }
                if self.open.take_if(|open| Arc::ptr_eq(open, shard)).is_some() {
                    self.idle.clear();
                }
                reader.worker = None;
            }
            if self.open.is_none() {
                if self.next_shard == table.shards.len() {
                    self.exhausted = true;
                    return Ok(false);
                }
                let index = self.next_shard;
                self.next_shard += 1;
                let opened = table.shard(runtime, index, &self.wanted, runtime.threads)?;
                let Some((workers, shard)) = opened else { continue };
                (self.idle, self.open) = (workers, Some(shard));
            }
            reader.worker = self.idle.pop().zip(self.open.clone());
            if reader.worker.is_none() {
                return Ok(false);
            }
        }
    }
}

pub struct Side<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) fields: Vec<HeldField<'a>>,
    readers: Vec<ThreadState>,
    cursor: ShardCursor,
    /// The rows that were dropped, and those that are held after them.
    pub(super) dropped: u64,
    pub(super) len: usize,
    pub(super) places: Places,
    /// With conditions: where each held row stands in the table, and how many rows were read.
    pub(super) positions: Vec<u64>,
    read: u64,
}

impl<'a> Side<'a> {
    /// `wanted` are the table's columns that `fields` read.
    pub fn new(
        runtime: &Runtime,
        table: &'a Table<'a>,
        wanted: Vec<usize>,
        fields: Vec<FieldReader<'a>>,
    ) -> Result<Self> {
        let fields = fields.into_iter().map(HeldField::new).collect::<Result<Vec<_>>>()?;
        let copier = |field: &HeldField| {
            (FieldCopier::new(field.reader.cast, runtime.simd), Buffers::default())
        };
        let reader =
            |_| ThreadState { copiers: fields.iter().map(copier).collect(), ..<_>::default() };
        let readers = (0..runtime.threads).map(reader).collect();
        let cursor = ShardCursor { wanted, ..ShardCursor::default() };
        let (dropped, len, places, positions, read) = Default::default();
        Ok(Self { table, fields, readers, cursor, dropped, len, places, positions, read })
    }

    pub(super) fn ids(&self) -> Option<&Ids> {
        self.fields
            .iter()
            .find_map(|field| if let Held::Ids(ids) = &field.values { Some(ids) } else { None })
    }

    pub(super) fn id_column(&self) -> &str {
        let field = self.fields.iter().find(|field| field.reader.cast == Cast::Id);
        field.map_or("", |field| &field.reader.columns.name)
    }

    /// Reads to the end, keeping nothing, and returns how many rows the table has.
    pub(super) fn count_all(&mut self, runtime: &Runtime) -> Result<u64> {
        while self.len > 0 || !self.cursor.exhausted {
            self.drop_first(self.len, true);
            self.fill(runtime, 1)?;
        }
        Ok(self.dropped)
    }

    /// The file and line of a row that is held.
    pub(super) fn describe(&self, row: usize) -> String {
        self.places.describe(self.dropped + row as u64, 0)
    }

    /// Reads on until at least `rows` are held, or there are no more.
    pub(super) fn fill(&mut self, runtime: &Runtime, rows: usize) -> Result<()> {
        while self.len < rows && !self.cursor.exhausted {
            // A round allocates its batches unchecked.
            crate::base::memory::check_headroom(0)?;
            self.read_round(runtime)?;
            let each = self.readers.iter_mut().enumerate();
            let mut pieces: Vec<_> =
                each.flat_map(|(i, r)| r.pieces.drain(..).map(move |p| (p, i))).collect();
            pieces.sort_by_key(|(piece, _)| piece.number);
            for (piece, reader) in pieces {
                self.append(piece, reader, runtime.simd)?;
            }
            let each = self.readers.iter_mut().flat_map(|reader| reader.filtered.drain(..));
            let mut filtered = Vec::from_iter(each);
            filtered.sort_by_key(|batch| batch.0);
            for (_, len, kept) in filtered {
                self.positions.extend(kept.iter().map(|&row| self.read + u64::from(row)));
                self.read += len as u64;
            }
        }
        Ok(())
    }

    fn read_round(&mut self, runtime: &Runtime) -> Result<()> {
        let Self { table, fields, readers, cursor, .. } = self;
        let (mut numbers, simd) = (0..BATCHES_PER_ROUND * readers.len(), runtime.simd);
        let next = |reader: &mut ThreadState| match numbers.next() {
            Some(number) => Ok(cursor.fetch(runtime, table, reader)?.then_some(number)),
            None => Ok(None),
        };
        runtime.pump(readers, next, |ThreadState { worker, copiers, pieces, filtered }, number| {
            let Some((worker, shard)) = worker else { return Ok(()) };
            worker.parse(runtime, &mut |all| {
                let mut matching = Vec::new();
                table.filtered(all, shard, simd, |rows, kept| {
                    matching.extend(kept);
                    let values =
                        copiers.iter_mut().zip(&*fields).map(|((copier, buffers), field)| {
                            copier.read(&field.reader, rows, shard, buffers, simd)
                        });
                    let (values, len) = (values.collect::<Result<_>>()?, rows.columns[0].len());
                    let marks = match table.heading {
                        Heading::Conll => BatchPlaces::of_all(rows, len),
                        _ => BatchPlaces::of(rows, len),
                    };
                    pieces.push(ParsedBatch { number, len, values, shard: shard.clone(), marks });
                    Ok(())
                })?;
                if !table.filter.columns.is_empty() {
                    filtered.push((number, all.columns[0].len(), matching));
                }
                Ok(())
            })
        })
    }

    /// Adds a batch that the reader at this position parsed.
    fn append(&mut self, piece: ParsedBatch, reader: usize, simd: Backend) -> Result<()> {
        let each = self.fields.iter_mut().zip(&mut self.readers[reader].copiers).zip(piece.values);
        for ((field, (copier, _)), mut values) in each {
            let new_labels = &copier.encoder.labels.labels()[copier.shared.len()..];
            if field.labels.is_large() {
                field.labels.make_room(new_labels.len())?;
            }
            let blame = |problem| piece.shard.blame_at("all rows", field.reader.slot, problem);
            for label in new_labels {
                let code =
                    if *label == Label::Missing { Ok(MISSING) } else { field.labels.code(label) };
                copier.shared.push(code.map_err(blame)?);
            }
            values.recode(&copier.shared);
            field.values.append(values, simd).map_err(|error| match error {
                Error::Input(problem) => blame(*problem),
                other => other,
            })?;
        }
        self.places.push(self.dropped + self.len as u64, piece.shard, piece.marks);
        self.len += piece.len;
        Ok(())
    }

    /// Lets go of the first `rows` that are held. Their places are kept unless `forget`.
    pub(super) fn drop_first(&mut self, rows: usize, forget: bool) {
        self.fields.iter_mut().for_each(|field| field.values.drop_first(rows));
        (self.dropped, self.len) = (self.dropped + rows as u64, self.len - rows);
        self.positions.drain(..rows.min(self.positions.len()));
        if forget {
            self.places.forget_before(self.dropped);
        }
    }
}

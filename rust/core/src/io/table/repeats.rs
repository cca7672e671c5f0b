//! Notices that ids repeat in a table that is not paired with another.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::xxh3_64;

use super::ids::Ids;
use super::{Columns, ShardInfo, Table};
use crate::base::sort::sorted;
use crate::io::Rows;
use crate::prelude::*;

/// The search ends after this many ids, which bounds its memory.
const MOST_IDS: usize = 1 << 20;
/// The same for a column that may only name groups, and so earns no more than a note.
const MOST_GROUPS: usize = 1 << 14;

/// What becomes of a value that repeats.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    Refused,
    Noted,
    /// Of two columns, the second must repeat wherever the first does.
    Needed,
}

/// Shared by all the threads that read one table.
pub struct Repeats<'a> {
    table: &'a Table<'a>,
    columns: Columns,
    repeat: Repeat,
    /// Where the first of `columns` is among the wanted columns. The others follow it.
    slot: usize,
    hashes: Mutex<Vec<u64>>,
    firsts: Mutex<HashMap<Label, Label>>,
    is_over: AtomicBool,
}

impl<'a> Repeats<'a> {
    /// A search in `columns`, which are added to those that are `wanted` from the table.
    pub fn new(
        table: &'a Table<'a>,
        columns: Columns,
        repeat: Repeat,
        wanted: &mut Vec<usize>,
    ) -> Self {
        let slot = wanted.len();
        wanted.extend(&columns.indexes);
        let (hashes, firsts, is_over) = Default::default();
        Self { table, columns, repeat, slot, hashes, firsts, is_over }
    }

    /// Reads just as many ids as are checked, so that the rest need not be decoded.
    pub fn search_apart(
        runtime: &Runtime,
        table: &'a Table<'a>,
        columns: Columns,
        repeat: Repeat,
    ) -> Result<()> {
        let mut wanted = Vec::new();
        let own = Self::new(table, columns, repeat, &mut wanted);
        let read =
            table.scan(runtime, &wanted, &mut vec![(); runtime.threads], |(), rows, shard| {
                own.search(runtime, rows, shard)?;
                if own.is_over.load(Relaxed) { Err(crate::Error::Interrupted) } else { Ok(()) }
            });
        match read {
            Ok(()) | Err(crate::Error::Interrupted) => {
                runtime.check().and_then(|()| own.finish(runtime))
            }
            failed => failed,
        }
    }

    /// Gathers the ids' hashes, and checks them once there are enough.
    pub fn search(&self, runtime: &Runtime, rows: &Rows, shard: &ShardInfo) -> Result<()> {
        if self.is_over.load(Relaxed) {
            return Ok(());
        } else if self.repeat == Repeat::Needed {
            return self.check_alike(rows, shard, runtime.simd);
        }
        let ids = match Ids::of(rows, shard, self.slot, &self.columns, runtime.simd) {
            Err(_) if self.repeat == Repeat::Noted => Ids::default(),
            ids => ids?,
        };
        let present = (0..ids.len()).map(|row| ids.get(row)).filter(|id| !id.is_empty());
        let most = if self.repeat == Repeat::Refused { MOST_IDS } else { MOST_GROUPS };
        let own = Vec::from_iter(present.take(most).map(xxh3_64));
        let is_full = {
            let mut hashes = lock(&self.hashes);
            hashes.extend(own);
            hashes.len() >= most
        };
        if is_full { self.finish(runtime) } else { Ok(()) }
    }

    fn check_alike(&self, rows: &Rows, shard: &ShardInfo, simd: Backend) -> Result<()> {
        let firsts = &mut *lock(&self.firsts);
        for row in 0..rows.columns[self.slot].len() {
            let cell = |at: usize| rows.columns[self.slot + at].cell(row, simd);
            if let (Ok(group), Ok(own)) = (cell(0), cell(1))
                && *firsts.entry(group.clone()).or_insert_with(|| own.clone()) != own
            {
                refuse!(
                    at &shard.name =>
                    "the rows of the group {group} differ in {}, so they are no samples of one \
                     question", quoted(&self.columns.name);
                    "of several filters, keep one with {WHERE}. For several tasks, name doc_hash \
                     with {GROUPS}"
                );
            }
        }
        Ok(())
    }

    /// Fails if an id repeats, or leaves a note with the table. It ends the search.
    pub fn finish(&self, runtime: &Runtime) -> Result<()> {
        self.is_over.store(true, Relaxed);
        let hashes = std::mem::take(&mut *lock(&self.hashes));
        let repeats = sorted(runtime, &[&hashes])?.windows(2).any(|two| two[0] == two[1]);
        let name = quoted(&self.columns.name);
        if repeats && self.repeat == Repeat::Refused {
            refuse!(
                at &self.table.name =>
                "ids repeat in {name}, so the rows are not independent";
                "if they are samples of one item, such as epochs or repeats, name the column with \
                 {GROUPS}, or keep one row of each with {WHERE}. If they are separate items, give \
                 {NO_ID}"
            );
        } else if repeats {
            let note = message!(
                "Values repeat in {name}, and the intervals take the rows as independent";
                "if rows that share one are alike, name the column with {GROUPS}"
            );
            self.table.remarks().add(note.of(Kind::Note));
        }
        Ok(())
    }
}

//! Notices that ids repeat in a table that is not paired with another.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use xxhash_rust::xxh3::xxh3_64;

use super::ids::Ids;
use super::{Columns, ShardInfo, Table};
use crate::base::error::quoted;
use crate::base::parallel::lock;
use crate::base::simd::Backend;
use crate::io::Rows;
use crate::{Result, message};

/// The search ends after this many distinct ids, which bounds its memory.
const MOST_IDS: usize = 1 << 20;

/// Shared by all the threads that read one table.
pub struct Repeats<'a> {
    table: &'a Table<'a>,
    columns: Columns,
    /// Where the first of `columns` is among the wanted columns. The others follow it.
    slot: usize,
    hashes: Mutex<HashSet<u64>>,
    is_over: AtomicBool,
}

impl<'a> Repeats<'a> {
    /// A search in `columns`, which are added to those that are `wanted` from the table.
    pub fn new(table: &'a Table<'a>, columns: Columns, wanted: &mut Vec<usize>) -> Self {
        let slot = wanted.len();
        wanted.extend(&columns.indexes);
        Self { table, columns, slot, hashes: Mutex::default(), is_over: AtomicBool::new(false) }
    }

    /// Leaves a warning with the table at the first id that was seen before.
    pub fn search(&self, rows: &dyn Rows, shard: &ShardInfo, simd: Backend) -> Result<()> {
        if self.is_over.load(Relaxed) {
            return Ok(());
        }
        let part =
            |slot| Ids::read(&rows.column(slot), simd).map_err(|bad| shard.blame(rows, slot, bad));
        let mut ids = part(self.slot)?;
        for later in 1..self.columns.indexes.len() {
            ids = ids.beside(&part(self.slot + later)?);
        }
        let present = (0..ids.len()).map(|row| ids.get(row)).filter(|id| !id.is_empty());
        let mut hashes = lock(&self.hashes);
        let room = MOST_IDS - hashes.len();
        let repeats = present.take(room).any(|id| !hashes.insert(xxh3_64(id)));
        if repeats {
            let warning = message!(
                "ids repeat in {}, but every row was counted as a separate item",
                quoted(&self.columns.name);
                "keep one row of each with {WHERE}, or name the column with {GROUPS} if they are \
                 samples of one item. If they are separate items, give {NO_ID}"
            );
            self.table.remarks().add(warning.at(&self.table.name));
        }
        self.is_over.fetch_or(repeats || hashes.len() == MOST_IDS, Relaxed);
        Ok(())
    }
}

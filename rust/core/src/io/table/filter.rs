//! Keeps the rows that `where=` asks for.

use super::{Chooser, ColumnRef, ShardInfo};
use crate::column::Strided;
use crate::io::Rows;
use crate::prelude::*;

/// A row matches if this column holds one of these values.
#[derive(Clone)]
pub struct Condition {
    pub column: ColumnRef,
    pub values: Vec<Label>,
}

/// The conditions on the columns that one table has.
#[derive(Default)]
pub struct Filter {
    /// Each condition's position among all that were given.
    pub conditions: Vec<usize>,
    pub columns: Vec<usize>,
    keys: Vec<Vec<Label>>,
}

impl Filter {
    pub fn new(conditions: &[Condition], chooser: &Chooser) -> Self {
        let mut filter = Self::default();
        for (index, Condition { column, values }) in conditions.iter().enumerate() {
            if let Ok(column) = chooser.locate("", column) {
                filter.conditions.push(index);
                filter.columns.push(column);
                filter.keys.push(values.iter().map(|value| value.as_in_file().key()).collect());
            }
        }
        filter
    }

    /// The rows that match. The filter's columns are the last of those that were read.
    pub fn matches(&self, all: &Rows, shard: &ShardInfo, simd: Backend) -> Result<Vec<u32>> {
        let (len, slots) = (all.columns[0].len(), shard.columns.len());
        let mut kept = Vec::from_iter(0..len as u32);
        for (keys, slot) in self.keys.iter().zip(slots - self.keys.len()..) {
            let found = all.columns[slot].distinct(0..len, true, simd);
            let (seen, codes) = found.map_err(|bad| shard.blame(all, slot, bad))?;
            let matches = Vec::from_iter(seen.iter().map(|label| keys.contains(&label.key())));
            kept.retain(|&row| matches[codes[row as usize] as usize]);
        }
        Ok(kept)
    }
}

/// Shows `consume` the `kept` rows of a batch.
pub fn select(all: &Rows, kept: &[u32], consume: impl FnOnce(&Rows) -> Result<()>) -> Result<()> {
    // A matrix cannot be wrapped in a selection, so its rows are copied.
    let copies = Vec::from_iter(all.columns.iter().map(|column| match column {
        Column::Matrix(matrix) => {
            let places =
                |&row: &u32| row as usize * matrix.width..(row as usize + 1) * matrix.width;
            kept.iter()
                .flat_map(places)
                .flat_map(|at| matrix.values.items.get(at))
                .copied()
                .collect()
        }
        _ => Vec::new(),
    }));
    let columns = all.columns.iter().cloned().zip(&copies).map(|(column, bytes)| match column {
        Column::Matrix(mut matrix) => {
            matrix.values.items = Strided::contiguous(bytes, matrix.values.dtype.size());
            Column::Matrix(matrix)
        }
        Column::List(list) => Column::List(list.select(kept)),
        values => Column::Selected { values: values.into(), rows: kept },
    });
    consume(&Rows {
        columns: columns.collect(),
        place: &|slot, row| (all.place)(slot, kept[row] as usize),
    })
}

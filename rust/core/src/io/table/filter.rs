//! Keeps the rows that `where=` asks for.

use std::cell::OnceCell;

use super::{Chooser, ColumnRef, ShardInfo};
use crate::Result;
use crate::base::simd::Backend;
use crate::column::{Column, Encoder, Matrix, Numbers, Strided};
use crate::io::{Place, Rows};
use crate::labels::{Dictionary, Label};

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
    pub fn select<'a>(
        &self,
        all: &'a dyn Rows,
        shard: &ShardInfo,
        simd: Backend,
    ) -> Result<Selection<'a>> {
        let (len, slots) = (all.column(0).len(), shard.slots());
        let (mut kept, mut codes) = (Vec::from_iter(0..len as u32), vec![0; len]);
        for (keys, slot) in self.keys.iter().zip(slots - self.keys.len()..) {
            let mut seen = Dictionary::of_slices(true);
            let encoded = Encoder::new(simd).encode(&all.column(slot), 0, &mut seen, &mut codes);
            encoded.map_err(|bad| shard.blame(all, slot, bad))?;
            let matches =
                Vec::from_iter(seen.labels().iter().map(|label| keys.contains(&label.key())));
            kept.retain(|&row| matches[codes[row as usize] as usize]);
        }
        Ok(Selection { all, kept, matrices: vec![OnceCell::new(); slots] })
    }
}

pub struct Selection<'a> {
    all: &'a dyn Rows,
    pub kept: Vec<u32>,
    /// For each column that is a matrix, the bytes of the rows that were kept.
    matrices: Vec<OnceCell<Vec<u8>>>,
}

impl Rows for Selection<'_> {
    fn column(&self, slot: usize) -> Column<'_> {
        match self.all.column(slot) {
            Column::Matrix(all) => {
                let (values, width) = (&all.values, all.width());
                let bytes = self.matrices[slot].get_or_init(|| {
                    let mut bytes =
                        Vec::with_capacity(self.kept.len() * width * values.dtype.size());
                    for start in self.kept.iter().map(|&row| row as usize * width) {
                        (start..start + width).for_each(|at| bytes.extend(values.items.get(at)));
                    }
                    bytes
                });
                let items = Strided::contiguous(bytes, values.dtype.size());
                let kept = Matrix::new(Numbers { items, ..*values }, width);
                Column::Matrix(kept.with_classes(all.classes))
            }
            Column::List(all) => Column::List(all.select(&self.kept)),
            values => Column::Selected { values: values.into(), rows: &self.kept },
        }
    }

    fn place(&self, slot: usize, row: usize) -> Place {
        self.all.place(slot, self.kept[row] as usize)
    }
}

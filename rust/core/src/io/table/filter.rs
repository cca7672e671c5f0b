//! Keeps the rows that `where=` asks for.

use std::cell::OnceCell;

use super::{Chooser, ColumnRef, Whence};
use crate::Result;
use crate::base::simd::Backend;
use crate::column::{Column, Dtype, Encoder, Numbers, Scores};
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
        whence: &Whence,
        simd: Backend,
    ) -> Result<Selection<'a>> {
        let (len, slots) = (all.column(0).len(), whence.slots());
        let (mut kept, mut codes) = (Vec::from_iter(0..len as u32), vec![0; len]);
        for (keys, slot) in self.keys.iter().zip(slots - self.keys.len()..) {
            let mut seen = Dictionary::of_slices(true);
            let encoded = Encoder::new(simd).encode(&all.column(slot), 0, &mut seen, &mut codes);
            encoded.map_err(|bad| whence.blame(all, slot, bad))?;
            let matches =
                Vec::from_iter(seen.labels().iter().map(|label| keys.contains(&label.key())));
            kept.retain(|&row| matches[codes[row as usize] as usize]);
        }
        Ok(Selection { all, kept, scores: vec![OnceCell::new(); slots], simd })
    }
}

pub struct Selection<'a> {
    all: &'a dyn Rows,
    pub kept: Vec<u32>,
    /// For each column that holds lists of scores, a copy of those that were kept.
    scores: Vec<OnceCell<Vec<f64>>>,
    simd: Backend,
}

impl Rows for Selection<'_> {
    fn column(&self, slot: usize) -> Column<'_> {
        let (all, labels) = match self.all.column(slot) {
            Column::Largest { scores, labels } => (scores, labels),
            values => return Column::Selected { values: values.into(), rows: &self.kept },
        };
        let kept = self.scores[slot].get_or_init(|| {
            let mut kept = vec![0.0; self.kept.len() * all.classes()];
            for (out, &row) in kept.chunks_mut(all.classes()).zip(&self.kept) {
                all.read(row as usize, out, self.simd);
            }
            kept
        });
        let scores = Scores::new(Numbers::from_slice(kept, Dtype::F64), all.classes());
        Column::Largest { scores, labels }
    }

    fn place(&self, slot: usize, row: usize) -> Place {
        self.all.place(slot, self.kept[row] as usize)
    }
}

//! Takes over cells that another engine has already counted.

use super::Ledger;
use crate::base::error::Field;
use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::column::{Column, Encoder};
use crate::labels::Dictionary;
use crate::tally::Share;
use crate::tally::coded::Table;
use crate::tally::{Batch, Cell, Entry, Tally, pairs};
use crate::{Result, refuse};

impl Ledger {
    /// A ledger with these options, in which each row of `batch` stands for that many of `rows`.
    ///
    /// `sums` holds the sum of their weights, and of the squares of those.
    pub fn count_aggregated(
        &self,
        runtime: &Runtime,
        batch: &Batch,
        rows: &[u64],
        sums: Option<&[[f64; 2]]>,
    ) -> Result<Self> {
        batch.check_shape(true, self.systems())?;
        let len = batch.len();
        if rows.len() != len || rows.contains(&0) || sums.is_some_and(|sums| sums.len() != len) {
            refuse!("each cell needs a count above 0");
        }
        if !sums.unwrap_or_default().as_flattened().iter().all(|sum| (0.0..=f64::MAX).contains(sum))
        {
            refuse!("a sum of weights is negative or not finite"; "check {SAMPLE_WEIGHT}");
        }
        Tally::checked_rows(rows.iter().copied())?;
        memory::check_room::<Entry>(len * pairs(self.systems()).count())?;
        let encode = |column: Option<&Column>, dictionary: &mut Dictionary, field| {
            let mut codes = vec![0; len];
            let encoded = column
                .map(|column| Encoder::new(runtime.simd).encode(column, 0, dictionary, &mut codes));
            encoded.transpose().map(|_| codes).map_err(|bad| bad.in_field(field))
        };
        let mut lists = [Dictionary::of_classes, Dictionary::of_groups, Dictionary::of_slices]
            .map(|new| new(false));
        let truths = encode(batch.truth.as_ref(), &mut lists[0], Field::Truth)?;
        let preds = batch
            .preds
            .iter()
            .enumerate()
            .map(|(i, pred)| encode(Some(pred), &mut lists[0], Field::Pred(i)));
        let preds = preds.collect::<Result<Vec<_>>>()?;
        let groups = encode(batch.group.as_ref(), &mut lists[1], Field::Group)?;
        let slices = encode(batch.slice.as_ref(), &mut lists[2], Field::Slice)?;
        let entry = &|row: usize, (a, b): (usize, usize)| {
            let cell =
                Cell::new(slices[row], groups[row], truths[row], preds[a][row], preds[b][row]);
            let plain = Entry::unweighted(cell, rows[row]);
            sums.map_or(plain, |sums| Entry { mass: sums[row][0], squares: sums[row][1], ..plain })
        };
        let table = |pair| Table::holding((0..len).map(|row| entry(row, pair)), sums.is_some());
        let (lists, tables) =
            (lists.map(Dictionary::into_labels), pairs(self.systems()).map(table));
        let share = Share { tables: tables.collect(), ..Share::default() };
        self.with_tally(Tally::from_shares(runtime, lists, vec![share], self.systems())?)
    }
}

//! Takes over cells that another engine has already counted.

use super::LabelState;
use crate::base::error::Field;
use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::column::{Column, Encoder};
use crate::labels::Dictionary;
use crate::tally::ThreadCounts;
use crate::tally::coded::TableBuilder;
use crate::tally::storage::TRUTH;
use crate::tally::{Batch, Cell, Entry, JointBuilder, JointRow, Tally};
use crate::{Result, refuse};

impl LabelState {
    /// A state with these options, in which each row of `batch` stands for that many of `rows`.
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
        let is_allowed = |sum: &f64| (0.0..=f64::MAX).contains(sum);
        if !sums.unwrap_or_default().as_flattened().iter().all(is_allowed) {
            refuse!("a sum of weights is negative or not finite"; "check {SAMPLE_WEIGHT}");
        }
        Tally::checked_rows(rows.iter().copied())?;
        let encode = |column: Option<&Column>, dictionary: &mut Dictionary, field| {
            let mut codes = vec![0; len];
            let encoded = column
                .map(|column| Encoder::new(runtime.simd).encode(column, 0, dictionary, &mut codes));
            encoded.transpose().map(|_| codes).map_err(|bad| bad.in_field(field))
        };
        let mut lists = [Dictionary::of_classes, Dictionary::of_groups, Dictionary::of_slices]
            .map(|new| new(false));
        let truths = encode(batch.truth.as_ref(), &mut lists[0], Field::Truth)?;
        let preds =
            batch.sides().skip(1).map(|(field, pred)| encode(Some(pred), &mut lists[0], field));
        let preds = preds.collect::<Result<Vec<_>>>()?;
        let groups = encode(batch.group.as_ref(), &mut lists[1], Field::Group)?;
        let slices = encode(batch.slice.as_ref(), &mut lists[2], Field::Slice(0))?;
        let lists = lists.map(Dictionary::into_labels);
        if self.systems() > 2 && len > 0 {
            let mut joint = JointBuilder::new(TRUTH + 1 + preds.len(), sums.map_or(0, |_| 2));
            for (row, &count) in rows.iter().enumerate() {
                let columns = [&slices, &groups, &truths].into_iter().chain(&preds);
                let key = Vec::from_iter(columns.map(|codes| codes[row]));
                let sums = sums.map_or(&[][..], |sums| &sums[row]);
                joint.add(JointRow { key: &key, count, sums })?;
            }
            return self.with_tally(Tally::from_joint(runtime, lists, joint)?);
        }
        let (a, b) = (&preds[0], &preds[preds.len() - 1]);
        let entry = |row: usize| {
            let cell = Cell::new(slices[row], groups[row], truths[row], a[row], b[row]);
            let plain = Entry::unweighted(cell, rows[row]);
            sums.map_or(plain, |sums| Entry { mass: sums[row][0], squares: sums[row][1], ..plain })
        };
        memory::check_room::<Entry>(len)?;
        let tables = vec![TableBuilder::holding((0..len).map(entry), sums.is_some())];
        let thread = ThreadCounts { tables, ..ThreadCounts::default() };
        self.with_tally(Tally::from_threads(runtime, lists, vec![thread], self.systems())?)
    }
}

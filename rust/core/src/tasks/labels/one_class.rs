//! Makes the matrix of one class against the rest, from another task's state.

use super::{LabelSpec, LabelState};
use crate::labels::{MissingRule, Resolver, Rules};
use crate::prelude::*;
use crate::tally::{Batch, JointBuilder, JointRow, Sums, Tally};
use crate::tasks::state::{Counts, SlicedState, Spec};

/// Takes some rows' group, whether they are and were predicted to be of the class, and their sums.
pub type AddRows<'a> = &'a mut dyn FnMut(Option<u64>, [bool; 2], Sums) -> Result<()>;

impl LabelState {
    /// `labels` are the negative and the positive one. `each` lists the rows of one slice's counts,
    /// and those that it leaves out are skipped.
    pub fn of_one_class<S: Spec>(
        runtime: &Runtime,
        state: &SlicedState<S>,
        labels: [Label; 2],
        declares: bool,
        each: impl Fn(&S::Counts, AddRows) -> Result<()>,
    ) -> Result<Self> {
        let (slices, names) = (state.slices(runtime)?, state.group_names());
        let (mut cells, mut skips) = (JointBuilder::new(5, 2), false);
        for (slice, (_, rows, counts)) in (0..).zip(&slices) {
            let (mut left, mut last) = (*rows, 0);
            let mut add = |group: u64, [truth, pred]: [u32; 2], Sums { rows, mass, squares }| {
                let key = [slice, (group >> 32) as u32, group as u32, truth, pred];
                cells.add(JointRow { key: &key, count: rows, sums: &[mass, squares] })
            };
            each(counts, &mut |group, outcome, sums| {
                (left, last) = (left - sums.rows, group.unwrap_or(0));
                add(last, outcome.map(u32::from), sums)
            })?;
            if left > 0 {
                skips = true;
                add(last, [2; 2], Sums::unweighted(left))?;
            }
        }
        let cells = cells.finish(runtime)?;
        let column = |label: &dyn Fn(&[u32]) -> Label| {
            Vec::from_iter(cells.iter().map(|cell| label(cell.key)))
        };
        let [truth, pred] = [3, 4].map(|place| {
            column(&|key| labels.get(key[place] as usize).cloned().unwrap_or(Label::Missing))
        });
        let groups = column(&|key| names.name(u64::from(key[1]) << 32 | u64::from(key[2])));
        let slices = column(&|key| slices[key[0] as usize].0.clone());
        let sums = Vec::from_iter(cells.iter().map(JointRow::weights));
        let batch = Batch {
            truth: Some(Column::Labels(&truth)),
            preds: vec![Column::Labels(&pred)],
            group: state.layout().grouped.then_some(Column::Labels(&groups)),
            slice: state.layout().sliced.then_some(Column::Labels(&slices)),
            sums: Some((&sums, state.layout().weighted)),
            ..Batch::default()
        };
        let missing = if skips { MissingRule::Drop } else { MissingRule::Error };
        let rules =
            Rules { labels: declares.then(|| labels.to_vec()), missing, ..Rules::default() };
        let blank = Self::new(LabelSpec::new(Resolver::new(rules, false)?.into()));
        Tally::count(&blank, runtime, &batch)
    }
}

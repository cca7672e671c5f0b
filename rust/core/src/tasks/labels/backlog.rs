//! Small batches that wait to be counted together, which is far cheaper than a tally for each.

use std::sync::{Arc, OnceLock};

use super::Ledger;
use crate::Result;
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::column::{Column, Dtype, Matrix, Numbers};
use crate::labels::{Kind, Label, MAX_LABELS};
use crate::tally::{Batch, Tally};

/// A longer batch is counted at once, since making a tally is then a small part of the cost.
const LONGEST_BATCH: usize = 1 << 13;
/// The most rows that may wait, which take 8 MB, or 12 with groups.
const CAPACITY: usize = 1 << 20;
/// A batch's own bookkeeping takes the memory of this many rows.
const OVERHEAD: usize = 24;

/// An immutable list, newest batch first, so that ledgers can share it.
pub struct Backlog {
    /// The truths, then the predictions, then any groups.
    batch: Vec<i32>,
    len: usize,
    earlier: Option<Arc<Self>>,
    pub rows: usize,
    batches: usize,
    /// The tally of the whole list, once anything has asked for it.
    tally: OnceLock<Arc<Tally>>,
}

impl Backlog {
    fn new(batch: Vec<i32>, len: usize, earlier: Option<Arc<Self>>) -> Self {
        let (rows, batches) = earlier.as_ref().map_or((0, 0), |list| (list.rows, list.batches));
        let (rows, batches) = (rows + len, batches + 1);
        Self { batch, len, earlier, rows, batches, tally: OnceLock::new() }
    }

    /// Whether another batch may be added. Once counted, a list must not be counted again.
    fn is_open(&self) -> bool {
        self.rows + OVERHEAD * self.batches < CAPACITY && self.tally.get().is_none()
    }

    /// The truths (0), the predictions (1) or the groups (2) of all batches.
    fn column(&self, index: usize) -> Vec<i32> {
        let all = std::iter::successors(Some(self), |list| list.earlier.as_deref());
        let mut parts = Vec::from_iter(all.flat_map(|list| list.batch.chunks(list.len).nth(index)));
        parts.reverse();
        parts.concat()
    }
}

impl Ledger {
    /// Whether each of so many scores stands for its own position.
    fn scores_are_positions(&self, count: usize) -> bool {
        let is_position = |(label, at): (&Label, i128)| *label == Label::Int(at);
        let are_positions =
            |all: &Vec<Label>| all.len() == count && all.iter().zip(0..).all(is_position);
        matches!(self.setup.class_axis, None | Some(1 | -1))
            && self.resolver.rules.labels.as_ref().is_none_or(are_positions)
    }

    /// This ledger and a small batch, which is counted later. `None` unless that cannot fail.
    ///
    /// With a `width`, `pred` has that many scores for each row.
    pub fn deferring(
        &self,
        truth: &Numbers,
        (pred, width): (&Numbers, Option<usize>),
        groups: Option<&Numbers>,
        simd: Backend,
    ) -> Option<Self> {
        let (first, len) = (self.parts.list().first()?, truth.len());
        let suits = (1..=LONGEST_BATCH).contains(&len)
            && pred.len() == len * width.unwrap_or(1)
            && width.is_none_or(|k| k > 1 && pred.dtype.is_float() && self.scores_are_positions(k))
            && groups.is_none_or(|own| own.len() == len && own.dtype != Dtype::Bool)
            && ![truth.dtype, pred.dtype].contains(&Dtype::Bool)
            && self.example.as_ref()?.kind() == Some(Kind::Number)
            && (first.groups.is_empty() == groups.is_none() && first.slices.is_empty())
            && (!self.setup.has_threshold() && !self.setup.is_comparison)
            && self.size().0 < Tally::MAX_ROWS / 2
            && self.parts.list().iter().map(|part| part.labels.len()).sum::<usize>()
                < MAX_LABELS / 2
            && self.backlog.as_ref().is_none_or(|backlog| backlog.is_open());
        let mut batch = suits.then(|| vec![0; (2 + usize::from(groups.is_some())) * len])?;
        let (labels, numbers) = batch.split_at_mut(2 * len);
        let (truths, preds) = labels.split_at_mut(len);
        let are_whole = match width {
            None => pred.read_i32(0, preds, simd),
            Some(width) => {
                Matrix::new(pred.clone(), width).largest(0, bytemuck::cast_slice_mut(preds), simd);
                !preds.contains(&(Matrix::UNDEFINED as i32))
            }
        };
        let is_sound = are_whole
            && truth.read_i32(0, truths, simd)
            && groups.is_none_or(|groups| groups.read_i32(0, numbers, simd))
            && self.resolver.accepts(labels);
        is_sound.then(|| {
            let backlog = Backlog::new(batch, len, self.backlog.clone());
            Self { backlog: Some(backlog.into()), ..self.clone() }
        })
    }

    /// The same rows, with none waiting.
    pub(super) fn settled(&self, runtime: &Runtime) -> Result<Self> {
        let mut settled = Self { backlog: None, ..self.clone() };
        let Some(backlog) = &self.backlog else { return Ok(settled) };
        if backlog.tally.get().is_none() {
            let all = [0, 1, 2].map(|index| backlog.column(index));
            let [truth, pred, group] =
                all.each_ref().map(|all| Column::Numbers(Numbers::from_slice(all, Dtype::I32)));
            let (truth, group) = (Some(truth), (!group.is_empty()).then_some(group));
            let batch = Batch { truth, preds: vec![pred], group, ..Batch::default() };
            _ = backlog.tally.set(settled.count(runtime, &batch)?.tally(runtime)?);
        }
        backlog.tally.get().map_or(Ok(()), |tally| settled.parts.push(runtime, tally.clone()))?;
        Ok(settled)
    }
}

/// Frees the list in a loop, because the default recursion would overflow the stack.
impl Drop for Backlog {
    fn drop(&mut self) {
        let mut next = self.earlier.take();
        while let Some(mut list) = next.and_then(Arc::into_inner) {
            next = list.earlier.take();
        }
    }
}

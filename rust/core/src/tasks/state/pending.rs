//! Small updates that wait to be counted together, which is far cheaper than counting each.

use super::{Counts, State};
use crate::prelude::*;
use crate::tally::Batch;

/// The most rows that may wait, which take 8 MB, or 12 with groups.
const CAPACITY: usize = 1 << 20;
/// A batch's own bookkeeping takes the memory of this many rows.
const OVERHEAD: usize = 24;

/// An immutable list, newest batch first, so that states can share it.
pub struct Pending<C> {
    /// The truths, then the predictions, then any groups.
    batch: Vec<i32>,
    len: usize,
    earlier: Option<Arc<Self>>,
    pub rows: usize,
    batches: usize,
    /// The counts of the whole list, once anything has asked for it.
    counts: OnceLock<Option<Arc<C>>>,
}

impl<C> Pending<C> {
    /// The truths (0), the predictions (1) or the groups (2) of all batches.
    fn column(&self, index: usize) -> Vec<i32> {
        let all = std::iter::successors(Some(self), |list| list.earlier.as_deref());
        let mut parts = Vec::from_iter(all.flat_map(|list| list.batch.chunks(list.len).nth(index)));
        parts.reverse();
        parts.concat()
    }
}

impl<C: Counts> State<C> {
    /// Whether [`Self::deferring`] may be given another batch. Once counted, a list must not be
    /// counted again.
    pub fn can_defer(&self) -> bool {
        self.pending.as_ref().is_none_or(|list| {
            list.rows + OVERHEAD * list.batches < CAPACITY && list.counts.get().is_none()
        })
    }

    /// This state, which has rows, and `len` more that the caller knows can be counted without an error.
    /// `batch` has their truths, then their predictions, then any groups.
    pub fn deferring(&self, batch: Vec<i32>, len: usize) -> Self {
        let (earlier, counts) = (self.pending.clone(), OnceLock::new());
        let (rows, batches) =
            earlier.as_ref().map_or((len, 1), |list| (list.rows + len, list.batches + 1));
        let pending = Some(Pending { batch, len, earlier, rows, batches, counts }.into());
        Self { pending, parts: self.parts.clone(), ..self.emptied() }
    }

    /// The same rows, with none waiting.
    pub(super) fn settled(&self, runtime: &Runtime) -> Result<Self> {
        let mut settled = Self { parts: self.parts.clone(), ..self.emptied() };
        let Some(pending) = &self.pending else { return Ok(settled) };
        if pending.counts.get().is_none() {
            let all = [0, 1, 2].map(|index| pending.column(index));
            let [truth, pred, group] =
                all.each_ref().map(|all| Column::Numbers(Numbers::from_slice(all, Dtype::I32)));
            let (truth, group) = (Some(truth), (!group.is_empty()).then_some(group));
            let batch = Batch { truth, preds: vec![pred], group, ..Batch::default() };
            _ = pending.counts.set(C::count(&settled, runtime, &batch)?.total(runtime)?);
        }
        if let Some(Some(counts)) = pending.counts.get() {
            settled.push(runtime, counts.clone())?;
        }
        Ok(settled)
    }
}

/// Frees the list in a loop, because the default recursion would overflow the stack.
impl<C> Drop for Pending<C> {
    fn drop(&mut self) {
        let mut next = self.earlier.take();
        while let Some(mut list) = next.and_then(Arc::into_inner) {
            next = list.earlier.take();
        }
    }
}

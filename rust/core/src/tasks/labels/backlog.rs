//! Small batches that wait to be counted together, which is far cheaper than a tally for each.

use std::sync::{Arc, OnceLock};

use super::Ledger;
use crate::Result;
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::column::{Column, Dtype, Numbers};
use crate::labels::{Kind, MAX_LABELS};
use crate::tally::{Batch, Tally};

/// A longer batch is counted at once, since making a tally is then a small part of the cost.
const LONGEST_BATCH: usize = 1 << 13;
/// The most rows that may wait, which take 8 MB.
const CAPACITY: usize = 1 << 20;
/// A batch's own bookkeeping takes the memory of this many rows.
const OVERHEAD: usize = 24;

/// An immutable list, newest batch first, so that ledgers can share it.
pub struct Backlog {
    /// The truths, then the predictions.
    batch: Vec<i32>,
    earlier: Option<Arc<Self>>,
    pub rows: usize,
    batches: usize,
    /// The tally of the whole list, once anything has asked for it.
    tally: OnceLock<Arc<Tally>>,
}

impl Backlog {
    fn new(batch: Vec<i32>, earlier: Option<Arc<Self>>) -> Self {
        let (rows, batches) = earlier.as_ref().map_or((0, 0), |list| (list.rows, list.batches));
        let (rows, batches) = (rows + batch.len() / 2, batches + 1);
        Self { batch, earlier, rows, batches, tally: OnceLock::new() }
    }

    /// Whether another batch may be added. Once counted, a list must not be counted again.
    fn is_open(&self) -> bool {
        self.rows + OVERHEAD * self.batches < CAPACITY && self.tally.get().is_none()
    }

    /// The truths and predictions of each batch.
    fn batches(&self) -> impl Iterator<Item = (&[i32], &[i32])> {
        let all = std::iter::successors(Some(self), |list| list.earlier.as_deref());
        all.map(|list| list.batch.split_at(list.batch.len() / 2))
    }
}

impl Ledger {
    /// This ledger and a small batch, which is counted later. `None` unless that cannot fail.
    pub fn deferring(&self, truth: &Numbers, pred: &Numbers, simd: Backend) -> Option<Self> {
        let (first, len) = (self.parts.list().first()?, truth.len());
        let suits = (1..=LONGEST_BATCH).contains(&len)
            && pred.len() == len
            && ![truth.dtype, pred.dtype].contains(&Dtype::Bool)
            && self.example.as_ref()?.kind() == Some(Kind::Number)
            && (first.groups.is_empty() && first.slices.is_empty())
            && (!self.setup.has_threshold() && !self.setup.is_comparison)
            && self.size().0 < Tally::MAX_ROWS / 2
            && self.parts.list().iter().map(|part| part.labels.len()).sum::<usize>()
                < MAX_LABELS / 2
            && self.backlog.as_ref().is_none_or(|backlog| backlog.is_open());
        let mut batch = suits.then(|| vec![0; 2 * len])?;
        let (truths, preds) = batch.split_at_mut(len);
        let whole = truth.read_i32(0, truths, simd) && pred.read_i32(0, preds, simd);
        (whole && self.resolver.accepts(&batch)).then(|| {
            let backlog = Backlog::new(batch, self.backlog.clone());
            Self { backlog: Some(backlog.into()), ..self.clone() }
        })
    }

    /// The same rows, with none waiting.
    pub(super) fn settled(&self, runtime: &Runtime) -> Result<Self> {
        let mut settled = Self { backlog: None, ..self.clone() };
        let Some(backlog) = &self.backlog else { return Ok(settled) };
        if backlog.tally.get().is_none() {
            let (truths, preds): (Vec<_>, Vec<_>) = backlog.batches().unzip();
            let (truths, preds) = (truths.concat(), preds.concat());
            let [truth, pred] =
                [&truths, &preds].map(|all| Column::Numbers(Numbers::from_slice(all, Dtype::I32)));
            let batch = Batch { truth: Some(truth), preds: vec![pred], ..Batch::default() };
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

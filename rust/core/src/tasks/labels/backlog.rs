//! Small batches that wait to be counted together, which is far cheaper than a tally for each.

use std::sync::{Arc, OnceLock};

use crate::tally::Tally;

/// A longer batch pays for its own tally.
pub const LONGEST_BATCH: usize = 1 << 13;
/// 8 MB of rows.
const CAPACITY: usize = 1 << 20;
/// What a batch takes besides its rows, in rows.
const OVERHEAD: usize = 24;

/// An immutable list, newest batch first, so that ledgers can share it.
pub struct Backlog {
    /// The truths, then the predictions.
    batch: Vec<i32>,
    earlier: Option<Arc<Self>>,
    pub rows: usize,
    batches: usize,
    /// Of the whole list, once anything has asked for it.
    pub tally: OnceLock<Arc<Tally>>,
}

impl Backlog {
    pub fn new(batch: Vec<i32>, earlier: Option<Arc<Self>>) -> Self {
        let (rows, batches) = earlier.as_ref().map_or((0, 0), |list| (list.rows, list.batches));
        let (rows, batches) = (rows + batch.len() / 2, batches + 1);
        Self { batch, earlier, rows, batches, tally: OnceLock::new() }
    }

    /// Whether another batch may be added. Once counted, a list must not be counted again.
    pub fn is_open(&self) -> bool {
        self.rows + OVERHEAD * self.batches < CAPACITY && self.tally.get().is_none()
    }

    /// The truths and predictions of each batch.
    pub fn batches(&self) -> impl Iterator<Item = (&[i32], &[i32])> {
        let all = std::iter::successors(Some(self), |list| list.earlier.as_deref());
        all.map(|list| list.batch.split_at(list.batch.len() / 2))
    }
}

/// In a loop, for the usual recursion would overflow the stack.
impl Drop for Backlog {
    fn drop(&mut self) {
        let mut next = self.earlier.take();
        while let Some(mut list) = next.and_then(Arc::into_inner) {
            next = list.earlier.take();
        }
    }
}

//! A total that is cheap to add a little to.

use crate::prelude::*;

/// Something immutable that adds up.
pub trait Part: Clone {
    /// Roughly what it costs to merge.
    fn size(&self) -> usize;

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self>;

    /// Fails now if merging the two later would.
    fn check_fits(&self, _other: &Self) -> Result<()> {
        Ok(())
    }
}

/// Parts that are each far smaller than the one before, so a small update costs only its own size.
#[derive(Clone)]
pub struct Stack<T>(Vec<Arc<T>>);

impl<T: Part> Stack<T> {
    pub fn of(part: Option<Arc<T>>) -> Self {
        Self(Vec::from_iter(part))
    }

    /// The largest first.
    pub fn parts(&self) -> &[Arc<T>] {
        &self.0
    }

    /// Adds a part, and merges it with those that are not far larger.
    pub fn push(&mut self, runtime: &Runtime, mut part: Arc<T>) -> Result<()> {
        while let Some(older) = self.0.pop_if(|older| older.size() <= 4 * part.size()) {
            part = Arc::new(older.merge(runtime, &part)?);
        }
        self.0.push(part);
        Ok(())
    }

    /// The sum of the parts, if there are any.
    pub fn total(&self, runtime: &Runtime) -> Result<Option<Arc<T>>> {
        let mut parts = self.0.iter().rev();
        let Some(smallest) = parts.next() else { return Ok(None) };
        let add = |sum: Arc<T>, part: &Arc<T>| part.merge(runtime, &sum).map(Arc::new);
        parts.try_fold(smallest.clone(), add).map(Some)
    }
}

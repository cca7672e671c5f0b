//! The tallies that a ledger has taken in, and their sum.

use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::base::parallel::Runtime;
use crate::labels::MAX_LABELS;
use crate::tally::{Stack, Tally};

/// Tallies that are known to fit together, so adding them up can fail only for lack of memory.
#[derive(Clone, Default)]
pub struct Parts {
    stack: Stack<Tally>,
    /// Kept once it has been asked for, since a comparison asks again for each system and pair.
    total: OnceLock<Arc<Tally>>,
}

impl Parts {
    pub fn of(tally: Tally) -> Self {
        let stack = if tally.rows > 0 { Stack::of(tally) } else { Stack::default() };
        Self { stack, total: OnceLock::new() }
    }

    /// The largest first. None is without rows.
    pub fn list(&self) -> &[Arc<Tally>] {
        self.stack.parts()
    }

    pub fn push(&mut self, runtime: &Runtime, part: Arc<Tally>) -> Result<()> {
        self.list().first().map_or(Ok(()), |first| first.check_fits(&part))?;
        self.total = OnceLock::new();
        self.stack.push(runtime, part)?;
        // Only a merge tells whether the parts together pass the limit on labels.
        let sizes = self.list().iter().map(|part| part.labels.len().max(part.slices.len()));
        if sizes.sum::<usize>() > MAX_LABELS {
            self.stack.collapse(runtime)?;
        }
        Ok(())
    }

    /// The sum of the parts, if there are any.
    pub fn total(&self, runtime: &Runtime) -> Result<Option<Arc<Tally>>> {
        if self.total.get().is_none()
            && let Some(total) = self.stack.total(runtime)?
        {
            _ = self.total.set(total.with_one_spelling(runtime)?);
        }
        Ok(self.total.get().cloned())
    }
}

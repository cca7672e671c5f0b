//! Keeps the work on one long document cancellable.

use crate::prelude::*;

/// Counts one thread's steps, and now and then asks whether the call was cancelled.
pub struct CancelCheck<'a> {
    pub runtime: &'a Runtime<'a>,
    steps: usize,
}

impl<'a> CancelCheck<'a> {
    /// The steps between checks. A step is about the work of one token.
    pub const STRIDE: usize = 1 << 14;

    pub fn new(runtime: &'a Runtime) -> Self {
        Self { runtime, steps: 0 }
    }

    #[inline(always)]
    pub fn step(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps < Self::STRIDE {
            return Ok(());
        }
        self.steps = 0;
        self.runtime.check()
    }
}

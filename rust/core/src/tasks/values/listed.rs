//! Values that seldom repeat, kept as they came.
//!
//! A mean and its interval need only their powers. Finding the distinct rows costs a hundred times
//! as much, so it waits until they are resampled, saved or too many to list.

use super::counts::{KeptValues, MAX_DISTINCT, Series, for_each_row, key_of, series};
use super::powers::Powers;
use crate::prelude::*;
use crate::tally::{Amounts, JointRows};

/// So many rows that all differ are sure to set more than [`MAX_DISTINCT`] marks.
pub const MOST_LISTED: usize = MAX_DISTINCT + MAX_DISTINCT / 8;
const MARK_BITS: u32 = 23;

#[derive(Clone)]
pub struct Listed {
    /// One for each system.
    pub columns: Vec<Arc<Vec<f64>>>,
    pub weights: Option<Arc<Vec<f64>>>,
}

impl Listed {
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    pub fn columns(&self) -> Vec<&[f64]> {
        self.columns.iter().map(|column| &column[..]).collect()
    }

    pub fn amounts(&self) -> Amounts<'_> {
        Amounts { weights: self.weights.as_ref().map(|all| &all[..]), repeats: None }
    }

    /// Either all rows have `weights`, or none has.
    pub fn extend(&mut self, columns: &[impl AsRef<[f64]>], weights: Option<&[f64]>) -> Result<()> {
        let weights = weights.map(|more| (self.weights.get_or_insert_default(), more));
        for (all, more) in
            self.columns.iter_mut().zip(columns.iter().map(AsRef::as_ref)).chain(weights)
        {
            memory::try_reserve(Arc::make_mut(all), more.len())?;
            Arc::make_mut(all).extend_from_slice(more);
        }
        Ok(())
    }

    pub fn powers(&self, runtime: &Runtime, series: Series) -> Powers {
        series.powers_in(&self.columns(), self.amounts(), runtime.simd)
    }

    pub fn all_powers(&self, runtime: &Runtime) -> Result<Vec<Powers>> {
        runtime.map(series(self.columns.len()).collect(), |each| Ok(self.powers(runtime, each)))
    }

    /// Each row marks one bit by its hash, so there are at least as many distinct rows as marks.
    pub fn are_surely_too_many(&self) -> bool {
        if self.len() <= MAX_DISTINCT {
            return false;
        }
        let mut marks = vec![0_u64; 1 << (MARK_BITS - 6)];
        for row in 0..self.len() {
            let mix = |hash: u64, column: &Arc<Vec<f64>>| {
                let [high, low] = key_of(column[row]).map(u64::from);
                (hash.rotate_left(23) ^ high << 32 ^ high ^ low).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            let bit = self.columns.iter().fold(0, mix) >> (64 - MARK_BITS);
            marks[bit as usize / 64] |= 1 << (bit % 64);
        }
        marks.iter().map(|word| word.count_ones() as usize).sum::<usize>() > MAX_DISTINCT
    }

    /// The distinct rows, or their powers if they are too many.
    pub fn settled(&self, runtime: &Runtime) -> Result<KeptValues> {
        if self.are_surely_too_many() {
            return self.all_powers(runtime).map(KeptValues::Powers);
        }
        let mut rows = JointRows::new(2 * self.columns.len(), 2);
        rows.reserve(self.len())?;
        for_each_row(runtime, &self.columns(), self.amounts(), |row| {
            rows.push(row);
            Ok(())
        })?;
        KeptValues::of_distinct(runtime, rows.sorted(runtime)?)
    }
}

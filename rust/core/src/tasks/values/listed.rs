//! Unweighted values that seldom repeat, kept as they came.
//!
//! A mean and its interval need only their powers. Finding the distinct rows costs a hundred times
//! as much, so it waits until they are resampled, saved or too many to list.

use std::sync::Arc;

use super::counts::{KeptValues, MAX_DISTINCT, Series, key_of, powers_of, series};
use super::powers::Powers;
use crate::Result;
use crate::base::memory;
use crate::base::parallel::{Runtime, ranges};
use crate::tally::{JointBuilder, JointRow};

/// So many rows that all differ are sure to set more than [`MAX_DISTINCT`] marks.
pub const MOST_LISTED: usize = MAX_DISTINCT + MAX_DISTINCT / 8;
const MARK_BITS: u32 = 23;

/// A column for each system.
#[derive(Clone)]
pub struct Listed(pub Vec<Arc<Vec<f64>>>);

impl Listed {
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    pub fn extend<'a>(&mut self, columns: impl Iterator<Item = &'a [f64]>) -> Result<()> {
        for (all, more) in self.0.iter_mut().map(Arc::make_mut).zip(columns) {
            memory::try_reserve(all, more.len())?;
            all.extend_from_slice(more);
        }
        Ok(())
    }

    pub fn powers(&self, runtime: &Runtime, series: Series) -> Powers {
        let (mut sum, mut scratch) = (Powers::default(), Vec::new());
        for rows in ranges(0..self.len(), 2048) {
            let values = match series {
                Series::Own([a, b]) if a == b => &self.0[a][rows],
                _ => {
                    scratch.clear();
                    scratch.extend(rows.map(|row| series.of(|system| self.0[system][row])));
                    &scratch
                }
            };
            sum.add(&Powers::of(values, None, runtime.simd));
        }
        sum
    }

    pub fn all_powers(&self, runtime: &Runtime) -> Result<Vec<Powers>> {
        series(self.0.len())
            .map(|each| runtime.check().map(|()| self.powers(runtime, each)))
            .collect()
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
            let bit = self.0.iter().fold(0, mix) >> (64 - MARK_BITS);
            marks[bit as usize / 64] |= 1 << (bit % 64);
        }
        marks.iter().map(|word| word.count_ones() as usize).sum::<usize>() > MAX_DISTINCT
    }

    pub fn add_to(&self, runtime: &Runtime, rows: &mut JointBuilder) -> Result<()> {
        let mut key = vec![[0; 2]; self.0.len()];
        for row in 0..self.len() {
            if row % (1 << 16) == 0 {
                runtime.check()?;
            }
            key.iter_mut().zip(&self.0).for_each(|(key, column)| *key = key_of(column[row]));
            rows.add(JointRow { key: key.as_flattened(), count: 1, sums: &[1.0; 2] })?;
        }
        Ok(())
    }

    /// The distinct rows, or their powers if they are too many.
    pub fn settled(&self, runtime: &Runtime) -> Result<KeptValues> {
        if self.are_surely_too_many() {
            return self.all_powers(runtime).map(KeptValues::Powers);
        }
        let mut rows = JointBuilder::new(2 * self.0.len(), 2);
        self.add_to(runtime, &mut rows)?;
        Ok(match rows.rows().len() > MAX_DISTINCT {
            true => KeptValues::Powers(powers_of(runtime, rows.rows())?),
            false => KeptValues::Distinct(rows.finish(runtime)?),
        })
    }
}

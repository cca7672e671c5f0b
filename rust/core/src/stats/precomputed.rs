//! A statistic of one system, carried over from its own units to units shared with other systems.

use super::{Facts, ResamplingProblem, Statistic, Units};
use crate::prelude::*;

/// All that a paired test needs without replicates. The shared units then need no sums.
pub struct Precomputed {
    facts: Facts,
    estimate: f64,
    /// [`Statistic::unseen`], of a row and of a whole unit.
    unseen: [[f64; 2]; 2],

    /// For each shared kind, the system's own kind, which indexes the two lists below.
    kinds: Arc<[u32]>,
    deviations: Vec<f64>,
    leverages: Vec<f64>,
}

impl Precomputed {
    /// Each statistic of `own`, the resampling problem of one system, which is `system` among the others.
    pub fn of(
        runtime: &Runtime,
        own: &ResamplingProblem,
        system: usize,
        kinds: Arc<[u32]>,
    ) -> Result<Vec<Self>> {
        let units = &own.units;
        let each = own.statistics.iter().map(|statistic| {
            let of_row = statistic.unseen(runtime, units, false)?;
            let of_unit =
                if units.grouped { statistic.unseen(runtime, units, true)? } else { of_row };
            Ok(Self {
                facts: Facts { system, ..statistic.facts() },
                estimate: statistic.estimate(units)?,
                unseen: [of_row, of_unit],

                kinds: kinds.clone(),
                deviations: statistic.deviations(runtime, units)?,
                leverages: statistic.leverages(units),
            })
        });
        each.collect()
    }

    fn for_shared_kinds(&self, own: &[f64]) -> Vec<f64> {
        self.kinds.iter().map(|&kind| own[kind as usize]).collect()
    }
}

impl Statistic for Precomputed {
    fn facts(&self) -> Facts {
        self.facts
    }

    fn value(&self, _: &[f64]) -> Result<f64> {
        refuse!("systems that are tested together cannot be resampled"; "test one pair at a time")
    }

    fn estimate(&self, _: &Units) -> Result<f64> {
        Ok(self.estimate)
    }

    fn deviations(&self, _: &Runtime, _: &Units) -> Result<Vec<f64>> {
        Ok(self.for_shared_kinds(&self.deviations))
    }

    fn leverages(&self, _: &Units) -> Vec<f64> {
        self.for_shared_kinds(&self.leverages)
    }

    fn unseen(&self, _: &Runtime, _: &Units, is_whole: bool) -> Result<[f64; 2]> {
        Ok(self.unseen[usize::from(is_whole)])
    }
}

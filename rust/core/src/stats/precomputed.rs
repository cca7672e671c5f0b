//! A statistic of one system, carried over from its own units to units shared with other systems.

use std::sync::Arc;

use super::{Question, Scale, Statistic, Units};
use crate::base::parallel::Runtime;
use crate::{Result, refuse};

/// All that a paired test needs without replicates. The shared units then need no sums.
pub struct Precomputed {
    system: usize,
    scale: Scale,
    estimate: f64,
    leverage: f64,
    is_accuracy: bool,
    /// For each shared kind, the system's own kind, which indexes the two lists below.
    kinds: Arc<[u32]>,
    deviations: Vec<f64>,
    merits: Vec<f64>,
}

impl Precomputed {
    /// Each statistic of `own`, the question of one system, which is `system` among the others.
    pub fn of(
        runtime: &Runtime,
        own: &Question,
        system: usize,
        kinds: Arc<[u32]>,
    ) -> Result<Vec<Self>> {
        let units = &own.units;
        let each = own.statistics.iter().map(|statistic| {
            Ok(Self {
                system,
                scale: statistic.scale(),
                estimate: statistic.estimate(units)?,
                leverage: statistic.leverage(units),
                is_accuracy: statistic.is_accuracy(),
                kinds: kinds.clone(),
                deviations: statistic.deviations(runtime, units)?,
                merits: (0..units.kinds.len()).map(|kind| statistic.merit(units, kind)).collect(),
            })
        });
        each.collect()
    }
}

impl Statistic for Precomputed {
    fn system(&self) -> usize {
        self.system
    }

    fn scale(&self) -> Scale {
        self.scale
    }

    fn value(&self, _: &[f64]) -> Result<f64> {
        refuse!("systems that are tested together cannot be resampled"; "test one pair at a time")
    }

    fn estimate(&self, _: &Units) -> Result<f64> {
        Ok(self.estimate)
    }

    fn deviations(&self, _: &Runtime, _: &Units) -> Result<Vec<f64>> {
        Ok(self.kinds.iter().map(|&kind| self.deviations[kind as usize]).collect())
    }

    fn leverage(&self, _: &Units) -> f64 {
        self.leverage
    }

    fn is_accuracy(&self) -> bool {
        self.is_accuracy
    }

    fn merit(&self, _: &Units, kind: usize) -> f64 {
        self.merits[self.kinds[kind] as usize]
    }
}

//! Metrics of rows that each hold any number of hits and mistakes, such as a sentence's entities.

use super::{ClassCounts, Metric, Outcomes, Ratio, Scope, Scorer, Totals};
use crate::prelude::*;
use crate::stats::{Facts, Lanes, Statistic, Units};

/// A ratio of the outcomes of all classes together: the sum in `slot` over that in `slot + 1`.
pub struct Pooled {
    pub system: usize,
    pub slot: usize,
    pub ratio: Ratio,
    pub zero_division: f64,
    /// How many hits and mistakes come together in a row.
    pub clump: f64,
    /// What a row without any adds to both sums.
    pub of_empty_row: [f64; 2],
}

impl Pooled {
    fn of(&self, [above, below]: [f64; 2]) -> f64 {
        if below > 0.0 { above / below } else { self.zero_division }
    }
}

impl Statistic for Pooled {
    fn facts(&self) -> Facts {
        let scale = Metric::Micro(self.ratio).scale();
        Facts { system: self.system, scale, is_discrete: true, ..Facts::default() }
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        Ok(self.of([sums[self.slot], sums[self.slot + 1]]))
    }

    fn values(&self, sums: &[Lanes], _: usize, _: Backend) -> Result<Lanes> {
        Ok(std::array::from_fn(|lane| self.of([0, 1].map(|part| sums[self.slot + part][lane]))))
    }

    fn deviations(&self, _: &Runtime, units: &Units) -> Result<Vec<f64>> {
        let ([above, below], first) =
            (units.total_pair(self.system, self.slot), units.slots(self.system).start);
        let each = (0..units.kinds.len()).map(|kind| match units.pair(kind, first + self.slot) {
            [own, trials] if below - trials > 1e-9 * trials => {
                (above / below * trials - own) / (below - trials)
            }
            _ => self.zero_division - self.of([above, below]),
        });
        Ok(each.collect())
    }

    fn leverages(&self, units: &Units) -> Vec<f64> {
        let (below, first) = (
            units.total_pair(self.system, self.slot)[1],
            units.slots(self.system).start + self.slot,
        );
        match below > 0.0 {
            true => (0..units.kinds.len()).map(|kind| units.pair(kind, first)[1] / below).collect(),
            false => units.shares_of_mass(),
        }
    }

    /// The unseen row has as many items as a typical one, and all have the same outcome.
    fn with_unseen(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        let (totals, none) = (units.total_pair(self.system, self.slot), Outcomes::default());
        let after = |which: usize| {
            let gain = std::array::from_fn(|i| if i == which { self.clump } else { 0.0 });
            let [tp, fp, fn_] = gain;
            let more = self.ratio.parts(Outcomes { tp, fp, fn_, ..none });
            let lost = self.ratio.parts(Outcomes { tn: self.clump, ..none });
            self.of([0, 1].map(|i| totals[i] + mass * (self.of_empty_row[i] + more[i] - lost[i])))
        };
        Ok(match totals[1] > 0.0 {
            true => (0..3).map(after).collect(),
            false => vec![0.0, 1.0],
        })
    }
}

/// One class's ratio or an average over classes, in rows of this `mass`.
pub fn score_items(scorer: &Scorer, counts: &ClassCounts, mass: f64) -> f64 {
    scorer.score_lanes(counts.lane(), &Totals::of_rows([mass]))[0]
}

/// That score with one more row, which weighs `unseen`. The row has one outcome, which the classes
/// share as they do their other outcomes.
pub(super) fn with_unseen(
    scorer: &Scorer,
    counts: &ClassCounts,
    mass: f64,
    unseen: f64,
) -> Vec<f64> {
    let admitted = || {
        let each = counts.0.iter().zip(&scorer.scopes);
        each.map(|(own, scope)| if *scope == Scope::Never { 0.0 } else { own.iter().sum() })
    };
    let all: f64 = admitted().sum();
    let after = |which: usize| {
        let mut counts = counts.clone();
        for (own, size) in counts.0.iter_mut().zip(admitted()) {
            own[which] += unseen * size / all.min(mass);
        }
        score_items(scorer, &counts, mass + unseen)
    };
    if all > 0.0 { (0..3).map(after).collect() } else { vec![0.0, 1.0] }
}

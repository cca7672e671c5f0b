//! Metrics of rows that each hold any number of hits and mistakes, such as a sentence's entities.

use std::sync::Arc;

use super::statistic::{averaged, leverages, summed_deviations};
use super::{
    ClassCounts, ClassShares, Metric, Observed, Outcomes, Ratio, Scope, Scorer, SlotLayout, Totals,
    has_closed_form, macro_average,
};
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::stats::{Lanes, Limits, Scale, Spread, Statistic, Units};
use crate::{Result, vectorized};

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

    fn totals(&self, units: &Units) -> [f64; 2] {
        [0, 1].map(|part| units.totals[units.slots(self.system)][self.slot + part])
    }
}

impl Statistic for Pooled {
    fn system(&self) -> usize {
        self.system
    }

    fn scale(&self) -> Scale {
        Metric::Micro(self.ratio).scale()
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        Ok(self.of([sums[self.slot], sums[self.slot + 1]]))
    }

    fn values(&self, sums: &[Lanes], _: usize, _: Backend) -> Result<Lanes> {
        Ok(std::array::from_fn(|lane| self.of([0, 1].map(|part| sums[self.slot + part][lane]))))
    }

    fn deviations(&self, _: &Runtime, units: &Units) -> Result<Vec<f64>> {
        let ([above, below], first) = (self.totals(units), units.slots(self.system).start);
        let each = (0..units.kinds.len()).map(|kind| match units.pair(kind, first + self.slot) {
            [own, trials] if below - trials > 1e-9 * trials => {
                (above / below * trials - own) / (below - trials)
            }
            _ => self.zero_division - self.of([above, below]),
        });
        Ok(each.collect())
    }

    fn leverages(&self, units: &Units) -> Vec<f64> {
        let (below, first) = (self.totals(units)[1], units.slots(self.system).start + self.slot);
        match below > 0.0 {
            true => (0..units.kinds.len()).map(|kind| units.pair(kind, first)[1] / below).collect(),
            false => units.shares_of_mass(),
        }
    }

    /// The unseen row has as many items as a typical one, and all have the same outcome.
    fn with_unseen(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        let (totals, none) = (self.totals(units), Outcomes::default());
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

/// One class's ratio, or an average over classes. The mass of the rows follows the classes' sums.
pub struct Averaged {
    pub system: usize,
    pub scorer: Scorer,
    pub layout: Arc<SlotLayout>,
    pub observed: Arc<Observed>,
    /// Whether a class has at most one trial in each unit, of weight 1.
    pub has_plain_trials: bool,
}

impl Averaged {
    fn outcomes(&self, units: &Units) -> Vec<Outcomes> {
        let (counts, rest) = self.layout.split(&units.totals[units.slots(self.system)]);
        counts.outcomes_among(Totals::of_rows([rest[0]])).collect()
    }

    fn score(&self, counts: &ClassCounts, mass: f64) -> f64 {
        self.scorer.score_lanes(counts.lane(), &Totals::of_rows([mass]))[0]
    }
}

impl Statistic for Averaged {
    fn system(&self) -> usize {
        self.system
    }

    fn scale(&self) -> Scale {
        self.scorer.metric.scale()
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        let (counts, rest) = self.layout.split(sums);
        Ok(self.score(&counts, rest[0]))
    }

    fn values(&self, sums: &[Lanes], _: usize, simd: Backend) -> Result<Lanes> {
        let labels = self.layout.labels;
        let (counts, totals) = (&sums.as_chunks().0[..labels], Totals::of_rows(sums[3 * labels]));
        Ok(vectorized!(simd, |_| self.scorer.score_lanes(counts, &totals)))
    }

    fn deviations(&self, runtime: &Runtime, units: &Units) -> Result<Vec<f64>> {
        let laid_out = (units, &*self.layout);
        summed_deviations(runtime, laid_out, self.system, &self.scorer, &self.outcomes(units))
    }

    fn leverages(&self, units: &Units) -> Vec<f64> {
        leverages((units, &self.layout), self.system, &self.scorer, &self.outcomes(units))
    }

    /// The unseen row has one outcome, which the classes share as they do their other outcomes.
    fn with_unseen(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        let (counts, rest) = self.layout.split(&units.totals[units.slots(self.system)]);
        let admitted = || {
            let each = counts.0.iter().zip(&self.scorer.scopes);
            each.map(|(own, scope)| if *scope == Scope::Never { 0.0 } else { own.iter().sum() })
        };
        let all: f64 = admitted().sum();
        let after = |which: usize| {
            let mut counts = counts.clone();
            for (own, size) in counts.0.iter_mut().zip(admitted()) {
                own[which] += mass * size / all.min(rest[0]);
            }
            self.score(&counts, rest[0] + mass)
        };
        Ok(if all > 0.0 { (0..3).map(after).collect() } else { vec![0.0, 1.0] })
    }

    fn limits<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        let (scorer, outcomes, laid_out) =
            (&self.scorer, self.outcomes(units), (units, &*self.layout));
        let mut admitted = (0..outcomes.len()).filter(|&i| scorer.scopes[i].admits(outcomes[i]));
        let ratio = scorer.metric.ratio().filter(|ratio| has_closed_form(*ratio));
        if let (Some(label), None, Some(ratio)) = (admitted.next(), admitted.next(), ratio) {
            let units = (!self.has_plain_trials).then_some(laid_out);
            Ok(ClassShares::new(&self.observed, units, ratio).limits(label))
        } else if let Some(ratio) = averaged(scorer.metric) {
            Ok(macro_average::limits(laid_out, scorer, ratio, &outcomes, || self.degrees(units)))
        } else {
            Ok(Spread::of(runtime, units, self)?.within(self.scale().range))
        }
    }

    fn proportion(&self, units: &Units) -> Option<[f64; 2]> {
        let Metric::Positive(ratio) = self.scorer.metric else { return None };
        let [hits, trials, ..] = self.scorer.sum_terms(self.outcomes(units).into_iter());
        (self.has_plain_trials && ratio.is_proportion()).then_some([hits, trials])
    }
}

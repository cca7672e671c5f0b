//! What is resampled: one system's score, as a function of a replicate's sums.

use super::sample::{Layout, Sample, Shape};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::metrics::{Counts, Options, Scorer, check_scorable};
use crate::tasks::labels::View;

/// A user's metric. It takes the system, (truth, prediction) pairs and the mass of each.
pub type Custom<'a> = &'a (dyn Fn(usize, &[[u32; 2]], &[f64]) -> Result<f64> + Sync);

#[derive(Clone, Copy)]
pub enum Measure<'a> {
    Named(&'a str),
    Custom(Custom<'a>),
}

/// Some metrics of one view.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub view: &'a View,
    pub measures: &'a [Measure<'a>],
    pub options: &'a Options,
}

pub enum Rule<'a> {
    Scorer(Scorer),
    Custom(Custom<'a>),
}

pub struct Statistic<'a> {
    pub system: usize,
    pub rule: Rule<'a>,
}

impl<'a> Question<'a> {
    /// Each measure for each of the view's first `systems`, measure by measure.
    pub(super) fn statistics(&self, systems: usize) -> Result<Vec<Statistic<'a>>> {
        let counts: Vec<_> = (0..systems).map(|i| Counts::of(self.view, i, |e| e.mass)).collect();
        check_scorable(self.view, &counts[0], self.options.zero_division)?;
        let each = self.measures.iter().flat_map(|measure| (0..systems).map(move |i| (measure, i)));
        let statistics = each.map(|(measure, system)| {
            let rule = match *measure {
                Measure::Custom(function) => Rule::Custom(function),
                Measure::Named(name) => Rule::Scorer(Scorer::new(
                    self.view,
                    system,
                    &counts[system],
                    name,
                    self.options,
                )?),
            };
            Ok(Statistic { system, rule })
        });
        statistics.collect()
    }

    pub(super) fn shape(&self, statistics: &[Statistic], systems: usize, stratify: bool) -> Shape {
        let (labels, grouped) = (self.view.labels.len(), !self.view.tally.groups.is_empty());
        let with_pairs = statistics.iter().any(|statistic| statistic.summed().is_none());
        Shape { labels, systems, grouped, stratify, with_pairs }
    }

    pub(super) fn prepare(
        &self,
        runtime: &Runtime,
        systems: usize,
        stratify: bool,
    ) -> Result<(Sample, Vec<Statistic<'a>>)> {
        let statistics = self.statistics(systems)?;
        let shape = self.shape(&statistics, systems, stratify);
        Ok((Sample::of(runtime, self.view, shape)?, statistics))
    }
}

impl Statistic<'_> {
    /// The scorer, if the score is a sum over the labels and reads no cells.
    pub fn summed(&self) -> Option<&Scorer> {
        self.scorer().filter(|scorer| !scorer.metric.reads_cells())
    }

    pub fn scorer(&self) -> Option<&Scorer> {
        match &self.rule {
            Rule::Scorer(scorer) => Some(scorer),
            Rule::Custom(_) => None,
        }
    }

    /// The counts and the masses of the pairs, out of the sums of all systems.
    pub fn own(&self, layout: &Layout, sums: impl Fn(usize) -> f64) -> (Counts, Vec<f64>) {
        let own: Vec<_> = layout.of_system(self.system).map(sums).collect();
        let (counts, masses) = own.split_at(3 * layout.labels);
        (Counts(counts.as_chunks().0.to_vec()), masses.to_vec())
    }

    pub fn score(&self, counts: &Counts, pairs: &[[u32; 2]], masses: &[f64]) -> Result<f64> {
        match &self.rule {
            Rule::Custom(function) => function(self.system, pairs, masses),
            Rule::Scorer(scorer) => {
                let cells =
                    pairs.iter().zip(masses).map(|([t, p], &m)| (*t as usize, *p as usize, m));
                Ok(scorer.score(counts, cells))
            }
        }
    }

    pub fn of_sums(&self, layout: &Layout, sums: impl Fn(usize) -> f64) -> Result<f64> {
        let (counts, masses) = self.own(layout, sums);
        self.score(&counts, &layout.pairs, &masses)
    }

    /// The score of the rows themselves, exactly as the view gives it.
    pub fn estimate(&self, view: &View, sample: &Sample) -> Result<f64> {
        match self.scorer() {
            Some(scorer) if sample.weighted || self.summed().is_none() => {
                Ok(scorer.estimate(view, self.system, &Counts::of(view, self.system, |e| e.mass)))
            }
            _ => self.of_sums(&sample.layout, |slot| sample.totals[slot]),
        }
    }
}

/// A user's function is called on the calling thread only.
pub fn threads_for(runtime: &Runtime, statistics: &[Statistic]) -> usize {
    if statistics.iter().all(|statistic| statistic.scorer().is_some()) {
        runtime.threads
    } else {
        1
    }
}

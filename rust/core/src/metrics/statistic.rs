//! A metric of the classes' counts, as the intervals and tests see it.

use super::per_class::{ClassShares, has_closed_form, unseen_weights};
use super::{
    ClassCounts, Metric, Outcomes, Ratio, Scope, Scorer, SlotLayout, Terms, Totals, items,
    macro_average, unseen,
};
use crate::prelude::*;
use crate::stats::{
    Draws, Facts, LANES, Lanes, Limits, Spread, Statistic, Units, leave_each_out, subtracting,
};

/// A user's metric. It takes the system, (truth, prediction) pairs and the mass of each.
pub type Custom<'a> = &'a (dyn Fn(usize, &[[u32; 2]], &[f64]) -> Result<f64> + Sync);

pub enum Rule<'a> {
    Scorer(Scorer),
    /// For rows that hold any number of items, whose mass follows the classes' sums.
    OfItems {
        scorer: Scorer,
        /// Whether a class has at most one trial in each unit, of weight 1.
        has_plain_trials: bool,
    },
    Custom(Custom<'a>),
}

/// One system's counts on the test set itself, by weight and by rows.
pub struct Observed {
    pub masses: ClassCounts,
    pub rows: ClassCounts,
}

pub struct ClassStatistic<'a> {
    pub system: usize,
    pub rule: Rule<'a>,
    pub layout: Arc<SlotLayout>,
    pub observed: Arc<Observed>,
    /// The estimate, where the sums of the units could differ from the test set's by rounding.
    pub exact: Option<f64>,
}

impl ClassStatistic<'_> {
    fn scorer(&self) -> Option<&Scorer> {
        match &self.rule {
            Rule::Scorer(scorer) | Rule::OfItems { scorer, .. } => Some(scorer),
            Rule::Custom(_) => None,
        }
    }

    /// The scorer, if the metric is a sum over the labels and reads no cells.
    fn summed(&self) -> Option<&Scorer> {
        self.scorer().filter(|scorer| !scorer.metric.reads_cells())
    }

    fn totals<'u>(&self, units: &'u Units) -> (ClassCounts, &'u [f64]) {
        self.layout.split(&units.totals[units.slots(self.system)])
    }

    fn outcomes(&self, units: &Units) -> Vec<Outcomes> {
        let (counts, masses) = self.totals(units);
        match self.rule {
            Rule::OfItems { .. } => counts.outcomes_among(Totals::of_rows([masses[0]])).collect(),
            _ => counts.outcomes().collect(),
        }
    }

    fn of_cells(&self, counts: &ClassCounts, pairs: &[[u32; 2]], masses: &[f64]) -> Result<f64> {
        match &self.rule {
            Rule::Custom(function) => function(self.system, pairs, masses),
            Rule::OfItems { scorer, .. } => Ok(items::score_items(scorer, counts, masses[0])),
            Rule::Scorer(scorer) => {
                let cells =
                    pairs.iter().zip(masses).map(|([t, p], &m)| (*t as usize, *p as usize, m));
                Ok(scorer.score(counts, cells))
            }
        }
    }
}

impl Statistic for ClassStatistic<'_> {
    fn facts(&self) -> Facts {
        let facts = Facts { system: self.system, is_discrete: true, ..Facts::default() };
        match self.scorer().map(|scorer| scorer.metric) {
            Some(own) => {
                Facts { scale: own.scale(), is_accuracy: own == Metric::Accuracy, ..facts }
            }
            None => Facts { is_opaque: true, draws: Draws::Bootstrap, ..facts },
        }
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        let (counts, masses) = self.layout.split(sums);
        self.of_cells(&counts, &self.layout.pairs, masses)
    }

    fn estimate(&self, units: &Units) -> Result<f64> {
        self.exact.map_or_else(|| self.value(&units.totals[units.slots(self.system)]), Ok)
    }

    fn values(&self, sums: &[Lanes], wanted: usize, simd: Backend) -> Result<Lanes> {
        let Some(scorer) = self.summed() else { return self.values_in_turn(sums, wanted) };
        let counts = &sums.as_chunks().0[..self.layout.labels];
        let totals = match self.rule {
            Rule::OfItems { .. } => Totals::of_rows(sums[3 * self.layout.labels]),
            _ => vectorized!(simd, |_| Totals::<LANES>::of(counts)),
        };
        Ok(vectorized!(simd, |_| scorer.score_lanes(counts, &totals)))
    }

    fn deviations(&self, runtime: &Runtime, units: &Units) -> Result<Vec<f64>> {
        let Some(scorer) = self.summed() else {
            // A count that loses its last row must be left at 0, not at a rounding error.
            let less =
                |sum: f64, part: f64| if sum - part > 1e-9 * part.abs() { sum - part } else { 0.0 };
            return subtracting(runtime, units, self, less);
        };
        let outcomes = self.outcomes(units);
        summed_deviations(runtime, (units, &self.layout), self.system, scorer, &outcomes)
    }

    fn leverages(&self, units: &Units) -> Vec<f64> {
        let outcomes = self.outcomes(units);
        let of = |scorer| leverages((units, &self.layout), self.system, scorer, &outcomes);
        self.scorer().map_or_else(|| units.shares_of_mass(), of)
    }

    fn with_unseen(&self, runtime: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        if let Some(Scorer { metric: Metric::Accuracy | Metric::ErrorRate, .. }) = self.scorer() {
            // These are means of 0 and 1, and know no cells.
            let (mean, share) = (self.estimate(units)?, mass / units.mass());
            return Ok([0.0, 1.0].map(|end| (mean + share * end) / (1.0 + share)).into());
        }
        let (counts, masses) = self.totals(units);
        if let Rule::OfItems { scorer, .. } = &self.rule {
            return Ok(items::with_unseen(scorer, &counts, masses[0], mass));
        }
        let outcomes: Vec<_> = counts.outcomes().collect();
        let cells = match self.summed() {
            Some(scorer) => unseen::influential_cells(runtime, scorer, &outcomes, mass)?,
            None => unseen::cells_of_the_rarest(&outcomes),
        };
        let weights = unseen_weights(units, &self.layout, self.system);
        let values = cells.into_iter().map(|[truth, pred]| {
            runtime.check()?;
            let mass = match &weights {
                Some(weights) if truth == pred => weights[truth][0],
                Some(weights) => weights[truth][2].max(weights[pred][1]),
                None => mass,
            };
            let mut counts = counts.clone();
            counts.add(truth, pred, mass);
            let pairs = [&self.layout.pairs[..], &[[truth as u32, pred as u32]]].concat();
            self.of_cells(&counts, &pairs, &[masses, &[mass]].concat())
        });
        values.collect()
    }

    fn limits<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        if let Some(scorer) = self.scorer() {
            let (outcomes, laid_out) = (self.outcomes(units), (units, &*self.layout));
            let (class, is_plain) = match self.rule {
                Rule::OfItems { has_plain_trials, .. } => {
                    (only_class(scorer, &outcomes), has_plain_trials)
                }
                _ => (
                    one_class(scorer, &outcomes),
                    !units.grouped && !units.weighted && units.strata.len() == 1,
                ),
            };
            if let Some((label, ratio)) = class.filter(|&(_, ratio)| has_closed_form(ratio)) {
                let units = (!is_plain).then_some(laid_out);
                return Ok(ClassShares::new(runtime, &self.observed, units, ratio)?.limits(label));
            } else if let Some(ratio) = averaged(scorer.metric) {
                let degrees = || self.degrees(units);
                return macro_average::limits(runtime, laid_out, scorer, ratio, &outcomes, degrees);
            }
        }
        Ok(Spread::of(runtime, units, self)?.within(self.facts().scale.range))
    }

    fn proportion(&self, units: &Units) -> Option<[f64; 2]> {
        let Rule::OfItems { scorer, has_plain_trials } = &self.rule else {
            return self.scorer()?.proportion(&self.totals(units).0);
        };
        let Metric::Positive(ratio) = scorer.metric else { return None };
        let [hits, trials, ..] = scorer.sum_terms(self.outcomes(units).into_iter());
        (*has_plain_trials && ratio.is_proportion()).then_some([hits, trials])
    }
}

/// Each kind's share of the denominator: of all classes together, or on average over the classes.
fn leverages(
    (units, layout): (&Units, &SlotLayout),
    system: usize,
    scorer: &Scorer,
    outcomes: &[Outcomes],
) -> Vec<f64> {
    let (ratio, is_pooled) = match scorer.metric {
        Metric::Positive(ratio) | Metric::Micro(ratio) => (ratio, true),
        Metric::Macro(ratio) => (ratio, false),
        Metric::BalancedAccuracy => (Ratio::RECALL, false),
        _ => return units.shares_of_mass(),
    };
    let below = |outcomes: Outcomes| ratio.parts(outcomes)[1];
    let factor = |(&own, scope): (&Outcomes, &Scope)| match below(own) {
        trials if trials <= 0.0 || !scope.admits(own) => 0.0,
        _ if is_pooled => 1.0,
        trials => 1.0 / trials,
    };
    let factors = Vec::from_iter(outcomes.iter().zip(&scorer.scopes).map(factor));
    let total: f64 = factors.iter().zip(outcomes).map(|(by, &own)| by * below(own)).sum();
    if total == 0.0 {
        return units.shares_of_mass();
    }
    // A unit is a true negative of every class, but for what it changes.
    let negatives = below(Outcomes { tn: factors.iter().sum(), ..Outcomes::default() });
    let each = units.kinds.iter().enumerate().map(|(index, kind)| {
        let changes = layout.changes(units, index, system).map(|(label, own)| {
            factors[label] * below(Outcomes { tn: -(own.tp + own.fp + own.fn_), ..own })
        });
        (kind.mass * negatives + changes.sum::<f64>()) / total
    });
    each.collect()
}

/// The jackknife of a sum over the labels. Only those that a kind touches are scored again.
fn summed_deviations(
    runtime: &Runtime,
    (units, layout): (&Units, &SlotLayout),
    system: usize,
    scorer: &Scorer,
    outcomes: &[Outcomes],
) -> Result<Vec<f64>> {
    let (reads_tn, mut order) =
        (scorer.metric.reads_true_negatives(), Vec::from_iter(0..units.kinds.len()));
    if reads_tn {
        runtime
            .sort_by(&mut order, |&x, &y| units.kinds[x].mass.total_cmp(&units.kinds[y].mass))?;
    }
    leave_each_out(runtime, units, order, || {
        // A mass, and the sums if every label lost that many true negatives.
        let mut untouched: Option<(f64, Terms)> = None;
        move |kind: usize, copies: f64| {
            let mass = copies * units.kinds[kind].mass;
            let lost = if reads_tn { mass } else { 0.0 };
            untouched.take_if(|(earlier, _)| *earlier != lost);
            let (_, mut sums) = *untouched.get_or_insert_with(|| {
                (lost, scorer.sum_terms(outcomes.iter().map(|own| own.less([0.0; 3], lost))))
            });
            let size = sums.map(f64::abs);
            for (label, Outcomes { tp, fp, fn_, .. }) in layout.changes(units, kind, system) {
                let (own, change) = (outcomes[label], [tp, fp, fn_].map(|part| part * copies));
                let old_and_new = [own.less([0.0; 3], lost), own.less(change, mass)];
                sums = scorer.swap_terms(sums, label, old_and_new);
            }
            // A sum whose last term has gone is 0.
            let cleared = |i: usize| if sums[i].abs() > 1e-13 * size[i] { sums[i] } else { 0.0 };
            Ok(scorer.finish(std::array::from_fn(cleared)))
        }
    })
}

/// The label and the ratio, if no other label takes part in the score.
fn only_class(scorer: &Scorer, outcomes: &[Outcomes]) -> Option<(usize, Ratio)> {
    let mut admitted = (0..outcomes.len()).filter(|&i| scorer.scopes[i].admits(outcomes[i]));
    let (label, ratio) = (admitted.next()?, scorer.metric.ratio().or(averaged(scorer.metric))?);
    (admitted.next().is_none() && scorer.absent_in_average() == 0.0).then_some((label, ratio))
}

/// The same for rows of one label each, as a table of the classes would show the score.
fn one_class(scorer: &Scorer, outcomes: &[Outcomes]) -> Option<(usize, Ratio)> {
    let (label, ratio) = only_class(scorer, outcomes)?;
    let mut others =
        (0..outcomes.len()).filter(|&i| i != label && Scope::IfSeen.admits(outcomes[i]));
    Some(match (others.next(), others.next()) {
        // Of two classes, one's specificity is the other's recall.
        (Some(other), None) if ratio.reads_true_negatives() => (other, ratio.mirrored()),
        _ => (label, ratio),
    })
}

/// The ratio that a metric averages, unless true negatives give every class plenty of rows for it.
fn averaged(metric: Metric) -> Option<Ratio> {
    match metric {
        Metric::BalancedAccuracy => Some(Ratio::RECALL),
        Metric::Macro(ratio) if !ratio.reads_true_negatives() => Some(ratio),
        _ => None,
    }
}

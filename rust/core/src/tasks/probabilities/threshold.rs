//! Chooses a threshold, and says how much choosing it on these rows flatters it.
//!
//! The optimism is Efron's (1983): a replicate's best threshold is scored on that replicate and on the
//! rows themselves, and the gaps are averaged.

use super::ScoreEvaluation;
use super::guarantee::safe_threshold;
use super::metric::ScoreMetric;
use super::one_versus_rest::{laid_out, masses};
use super::operating_point::OperatingPoint;
use super::steps::{Ranking, Step, best, direction, thresholds, totals};
use crate::metrics::{ClassCounts, Metric, Outcomes, Scope, Scorer};
use crate::prelude::*;
use crate::stats::{
    self, Facts, Interval, IntervalMethod, Plan, Record, ResamplingProblem, Scale, Share,
    Statistic, Tails, Units,
};
use crate::tasks::{Detail, Needs, ScoreOptions};

const PLAN: Plan = Plan { draws: 200, stratify: false, seed: 0 };
/// So many thresholds are enough to see how much the best of them owes to luck.
const CANDIDATES: usize = 2048;

pub enum Objective {
    Metric(Scorer),
    Constrained(OperatingPoint),
    /// What a false positive and a false negative cost.
    Cost([f64; 2]),
}

impl Objective {
    pub fn named(name: &str) -> Result<Self> {
        if let Ok(ScoreMetric::Ranked(Ranking::Best(point), _)) = name.parse() {
            return Ok(Self::Constrained(point));
        }
        let scopes = match name.parse() {
            Ok(Metric::Positive(_)) => vec![Scope::Never, Scope::Always],
            Ok(metric) if !metric.reads_cells() => vec![Scope::Always; 2],
            _ => refuse!(
                "no threshold can be chosen for {}", quoted(name);
                "give a metric such as f1, mcc, balanced_accuracy or recall@precision0.9"
            ),
        };
        Ok(Self::Metric(Scorer::new(name.parse()?, scopes, 0.0, 0)))
    }

    /// Higher is better. NaN if the threshold is ruled out.
    fn gain(&self, outcomes: Outcomes) -> f64 {
        match *self {
            Self::Constrained(point) => point.gain(outcomes),
            _ => self.raw_gain(outcomes),
        }
    }

    /// The gain, whether or not the threshold is ruled out.
    fn raw_gain(&self, outcomes @ Outcomes { tp, fp, fn_, tn }: Outcomes) -> f64 {
        match self {
            Self::Metric(scorer) => {
                let value = match scorer.metric {
                    Metric::Positive(ratio) => ratio.value(outcomes, 0.0),
                    _ => scorer.score(
                        &ClassCounts(vec![[tn, fn_, fp], [tp, fp, fn_]]),
                        std::iter::empty(),
                    ),
                };
                if scorer.metric.scale().lower_is_better { -value } else { value }
            }
            Self::Constrained(OperatingPoint { rate, .. }) => {
                direction(*rate) * rate.value(outcomes, 0.0)
            }
            Self::Cost([alarm, miss]) => -(alarm * fp + miss * fn_) / (tp + fp + fn_ + tn),
        }
    }
}

/// A replicate's best gain, less what its threshold gains on the test set itself.
struct Optimism<'a> {
    objective: &'a Objective,
    /// By the number of steps that a threshold takes in.
    observed: Vec<f64>,
}

impl Statistic for Optimism<'_> {
    fn facts(&self) -> Facts {
        Facts::default()
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        let found =
            best(masses(sums), totals(masses(sums)), |outcomes| self.objective.gain(outcomes));
        Ok(found.map_or(f64::NAN, |(taken, outcomes)| {
            self.objective.gain(outcomes) - self.observed[taken]
        }))
    }
}

/// Plain rows between two neighbouring candidates are alike but for their class, so they are two kinds.
fn pooled_steps(runtime: &Runtime, steps: &[Step]) -> Result<Units> {
    let pieces = steps.chunks(steps.len().div_ceil(CANDIDATES));
    let (mut units, mut records) = (Units::new(3 * pieces.len(), 1, false, false), Vec::new());
    for (piece, steps) in (0_u32..).zip(pieces) {
        let [positives, negatives] = totals(steps.iter().map(|step| step.masses));
        let classes = (3 * piece..).zip([negatives, positives]).filter(|(_, mass)| *mass > 0.0);
        for (outcome, mass) in classes {
            records.push(Record { outcome, group: 0, sums: stats::Sums::unweighted(mass as u64) });
        }
    }
    units.add_records(
        runtime,
        &mut records,
        |_| 0,
        |slot, amount, shares| shares.push(Share { slot, amount }),
    )?;
    Ok(units)
}

impl ScoreEvaluation {
    /// The lowest score that is to count as positive, if any threshold is allowed.
    fn best_threshold(
        &self,
        runtime: &Runtime,
        objective: &Objective,
        class: usize,
        guarantee: Option<f64>,
    ) -> Result<Option<f64>> {
        let steps = self.steps(runtime, class)?.0;
        let masses = steps.iter().map(|step| step.masses);
        let totals = totals(masses.clone());
        if totals.contains(&0.0) {
            refuse!(
                "a threshold needs rows of the class {} and of another", self.labels()[class];
                "count more rows"
            );
        }
        let found = match (guarantee, objective) {
            (None, _) => best(masses, totals, |outcomes| objective.gain(outcomes)).map(|own| own.0),
            (Some(_), _) if self.layout.grouped || self.layout.weighted => refuse!(
                "{GUARANTEE} rests on exact tests of independent rows, but these have {GROUPS} or {SAMPLE_WEIGHT}";
                "choose on one unweighted row of each group, or leave out {GUARANTEE}"
            ),
            (Some(guarantee), Objective::Constrained(point)) => {
                safe_threshold(*point, masses, guarantee)?
            }
            (Some(_), _) => refuse!(
                "{GUARANTEE} needs a condition to keep"; "choose for a metric such as recall@precision0.9"
            ),
        };
        Ok(found.map(|taken| {
            taken.checked_sub(1).map_or(f64::INFINITY, |last| self.shown(steps[last].cut))
        }))
    }

    /// Whether some threshold meets the level of a metric such as `recall@precision0.9`.
    pub fn reaches(&self, runtime: &Runtime, name: &str, options: &ScoreOptions) -> Result<bool> {
        let class = self.positive(options.pos_label.as_ref())?;
        Ok(self.best_threshold(runtime, &Objective::named(name)?, class, None)?.is_some())
    }

    /// The best threshold, and by how much its gain is expected to fall on new rows.
    pub fn choose_threshold(
        &self,
        runtime: &Runtime,
        objective: &Objective,
        label: Option<&Label>,
        guarantee: Option<f64>,
    ) -> Result<[f64; 2]> {
        self.check_ranked()?;
        let class = self.positive(label)?;
        let Some(threshold) = self.best_threshold(runtime, objective, class, guarantee)? else {
            if guarantee.is_some() {
                refuse!(
                    "these rows cannot show that any threshold keeps that level";
                    "count more rows, or ask for an easier level or a lower {GUARANTEE}"
                );
            }
            refuse!("no threshold reaches that level"; "ask for an easier one");
        };
        if guarantee.is_some() {
            // The tests chose it, and the score played next to no part.
            return Ok([threshold, 0.0]);
        }
        let steps = self.steps(runtime, class)?.0;
        let units = if steps.len() > CANDIDATES && !self.layout.grouped && !self.layout.weighted {
            pooled_steps(runtime, &steps)?
        } else {
            let sample = self.sample(runtime, Needs::of_one(Detail::Replicates))?;
            let ranking = [self.one_versus_rest(class)];
            laid_out(runtime, &sample, &ranking, &[self.first(0)], CANDIDATES)?.0
        };
        let mut observed = vec![f64::NAN; units.stride / 3 + 1];
        for (taken, outcomes) in thresholds(masses(&units.totals), totals(masses(&units.totals))) {
            observed[taken] = objective.raw_gain(outcomes);
        }
        let plan =
            Plan { draws: if units.kinds.len() > 1 << 18 { 16 } else { PLAN.draws }, ..PLAN };
        let problem = ResamplingProblem::new(units, [Optimism { objective, observed }]);
        let mut gaps = stats::resample(runtime, &problem, plan, stats::Stream::Bootstrap)?.concat();
        gaps.retain(|gap| gap.is_finite());
        Ok([threshold, (gaps.iter().sum::<f64>() / gaps.len() as f64).max(0.0)])
    }

    /// Whether a kept score is at or above a threshold as the user gives it.
    pub(super) fn is_positive(&self, score: f64, threshold: f64) -> bool {
        self.shown(score) >= self.rounded(threshold)
    }

    fn rounded(&self, threshold: f64) -> f64 {
        if self.keeps_log_odds() { threshold } else { self.counts.dtype.rounded(threshold) }
    }

    /// Fails if a threshold falls among scores of one column that were merged.
    pub(super) fn check_exact(
        &self,
        runtime: &Runtime,
        column: usize,
        threshold: f64,
    ) -> Result<()> {
        if !self.is_merged() {
            return Ok(());
        }
        let (rows, cut) = (self.counts.rows(runtime)?, self.rounded(threshold));
        let mut cells = (0..rows.len()).map(|row| self.shown_ends(rows.scores(row)[column]));
        match cells.find(|&[low, high]| low < cut && cut <= high) {
            Some([low, high]) => refuse!(
                "{MAX_THRESHOLDS} merged the scores on both sides of {threshold}";
                "cut at {low} or {}, or count the rows without it", high.next_up()
            ),
            None => Ok(()),
        }
    }

    /// The mean cost of a row at a threshold.
    pub fn cost_interval(
        &self,
        runtime: &Runtime,
        threshold: f64,
        costs: [f64; 2],
        label: Option<&Label>,
        confidence: f64,
    ) -> Result<Interval> {
        self.check_ranked()?;
        let (class, sample) =
            (self.positive(label)?, self.sample(runtime, Needs::of_one(Detail::Spread))?);
        let (place, rows) = (self.first(0) + self.column_of(class), &*sample.rows);
        let scale = Scale { range: [0.0, costs[0].max(costs[1])], lower_is_better: true };
        let problem = sample.mean(runtime, scale, Tails::Bounded, |_, _, row, _| {
            let is_true = rows.has(row, class);
            let is_right = is_true == self.is_positive(rows.scores(row)[place], threshold);
            if is_right { 0.0 } else { costs[usize::from(is_true)] }
        })?;
        Ok(stats::intervals(runtime, &problem, IntervalMethod::Auto, confidence, PLAN)?
            .swap_remove(0))
    }
}

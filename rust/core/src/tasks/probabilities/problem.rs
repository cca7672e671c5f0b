//! Poses the resampling problem of a metric, in the cheapest form that serves what is needed.

use super::columns::ScoreColumns;
use super::counts::{KeptScores, ScoreCounts};
use super::label_sets::SetScores;
use super::metric::{Average, Loss, ScoreMetric};
use super::one_versus_rest::effective;
use super::ranked::Ranked;
use super::rows::ScoreRows;
use super::split::{Split, with_lists};
use super::steps::Ranking;
use super::units::Sample;
use super::{ScoreEvaluation, calibration};
use crate::prelude::*;
use crate::stats::{ResamplingProblem, Scale};
use crate::tasks::{Detail, Needs, ScoreOptions};

/// With so many rows on each side of its threshold, a quantile is smooth enough for the jackknife.
const SMOOTH_ROWS: f64 = 100.0;

impl ScoreEvaluation {
    pub(super) fn ask(
        &self,
        runtime: &Runtime,
        name: &str,
        options: &ScoreOptions,
        needs: Needs,
    ) -> Result<ResamplingProblem<'static>> {
        let metric: ScoreMetric = name.parse()?;
        metric.check_fits(name, self.spec.multilabel)?;
        if !matches!(metric, ScoreMetric::Ranked(..))
            && let Some(narrowed) = self.narrowed(runtime, options)?
        {
            let options = ScoreOptions { bins: options.bins, ..ScoreOptions::default() };
            return narrowed.ask(runtime, name, &options, needs);
        }
        let scale = metric.scale(&self.counts.columns);
        match metric {
            ScoreMetric::Ranked(ranking, average) => {
                self.check_ranked()?;
                self.ranked(runtime, (ranking, average), scale, options, needs)
            }
            ScoreMetric::Mean(Loss::Top(_)) if self.columns() == 1 => refuse!(
                "{name} needs a score for each class";
                "with one score in each row, choose a threshold first"
            ),
            ScoreMetric::Mean(loss) => {
                match loss {
                    Loss::Log | Loss::Brier => self.check_proper(name)?,
                    _ => self.check_rows()?,
                }
                self.mean_loss(runtime, &self.sample_for_sums(runtime, needs)?, loss, scale)
            }
            ScoreMetric::Calibration { debiased } => {
                self.check_proper(name)?;
                if self.spec.multilabel {
                    self.check_ranked()?;
                }
                let sample = self.sample_for_sums(runtime, needs)?;
                calibration::problem(runtime, (self, &sample), options.bins, debiased)
            }
        }
    }

    /// The same rows with only the labels that the options take in, if they name any.
    fn narrowed(&self, runtime: &Runtime, options: &ScoreOptions) -> Result<Option<Self>> {
        if !self.spec.multilabel || options.narrowing()?.is_none() {
            return Ok(None);
        }
        self.check_ranked()?;
        let (all, rankings) = (&*self.counts, self.rankings(Average::Macro, options)?);
        let order = Vec::from_iter(rankings.iter().map(|own| own.columns[0][1]));
        let classes = order.iter().map(|&label| all.columns.classes[label].clone()).collect();
        let columns = ScoreColumns { classes, count: order.len(), ..all.columns };
        let kept = KeptScores::Rows(all.with_labels(&*all.rows(runtime)?, &order)?);
        let counts = ScoreCounts { columns, kept, are_proper: all.are_proper.clone(), ..*all };
        Ok(Some(Self { counts: counts.into(), ..self.clone() }))
    }

    /// The lists of scores, if they are what was kept and nothing more is needed.
    fn lists_for(&self, needs: Needs) -> Option<&Split> {
        let KeptScores::Split(split) = &self.counts.kept else { return None };
        (needs.detail <= Detail::Spread && !needs.stratify).then_some(split)
    }

    /// As [`Self::sample`], but lists of scores stay as they are if only sums over them are needed.
    fn sample_for_sums(&self, runtime: &Runtime, needs: Needs) -> Result<Sample<'_>> {
        let Some(split) = self.lists_for(needs) else { return self.sample(runtime, needs) };
        let blank = Sample::new(runtime, Cow::Owned(ScoreRows::new(1)), self.layout, needs)?;
        Ok(Sample { split: Some(split), ..blank })
    }

    fn ranked(
        &self,
        runtime: &Runtime,
        (ranking, average): (Ranking, Average),
        scale: Scale,
        options: &ScoreOptions,
        needs: Needs,
    ) -> Result<ResamplingProblem<'static>> {
        let Needs { systems, stratify, detail } = needs;
        let average = if self.counts.columns.is_single() { Average::Positive } else { average };
        let ranked = Ranked::new(ranking, average, scale);
        let rankings = self.rankings(average, options)?;
        if let Some(split) = self.lists_for(needs) {
            return with_lists!(split, |lists| {
                ranked.of_lists(runtime, lists.sorted(runtime)?, detail)
            });
        }
        let firsts = Vec::from_iter((0..systems).map(|system| self.first(system)));
        if let KeptScores::Rows(rows) = &self.counts.kept
            && rows.sums.is_empty()
            && !stratify
        {
            let is_single = average == Average::Positive && !self.layout.grouped;
            let most = if is_single { Detail::Spread } else { Detail::Estimate };
            let is_narrow = self.counts.dtype != Dtype::F64;
            if systems == 1 && detail <= most {
                let of_rows = match is_narrow && !self.spec.logits && !self.is_merged() {
                    true => Ranked::of_plain_rows::<u32>,
                    false => Ranked::of_plain_rows::<u64>,
                };
                return of_rows(ranked, runtime, (rows, firsts[0]), &rankings, detail);
            }
            let is_pair = systems == 2 && detail == Detail::PairedTest;
            let is_one_auc = ranking == Ranking::Auc && average == Average::Positive;
            if is_pair && is_one_auc && rows.words == 0 && rows.groups.is_empty() {
                let [column, class] = rankings[0].columns[0];
                let columns = [0, 1].map(|system| firsts[system] + column);
                let of_pair = match is_narrow && self.columns() == 1 {
                    true => Ranked::of_pair::<u32>,
                    false => Ranked::of_pair::<u64>,
                };
                if let Some(problem) = of_pair(ranked.clone(), runtime, rows, columns, class)? {
                    return Ok(problem);
                }
            }
        }
        let mut sample = self.sample(runtime, needs)?;
        if let (Ranking::Best(point), Detail::PairedTest) = (ranking, detail) {
            let cells = rankings[0].cells(runtime, &sample, firsts[0])?;
            if point.rows_beyond(effective(&sample, &cells)[0]) < SMOOTH_ROWS {
                sample = self.sample(runtime, Needs { detail: Detail::Replicates, ..needs })?;
            }
        }
        ranked.of_sample(runtime, &sample, &rankings, &firsts)
    }

    fn mean_loss(
        &self,
        runtime: &Runtime,
        sample: &Sample,
        loss: Loss,
        scale: Scale,
    ) -> Result<ResamplingProblem<'static>> {
        let columns = &self.counts.columns;
        if self.spec.multilabel {
            return sample.mean(runtime, scale, loss.tails(columns), |rows, system, row, _| {
                let numbers = &rows.scores(row)[self.first(system)..][..columns.kept()];
                let (set, are_odds) = (rows.set(row), self.spec.logits);
                SetScores { numbers, set, are_odds, is_summary: !columns.keeps_scores }.value(loss)
            });
        }
        sample.mean(runtime, scale, loss.tails(columns), |rows, system, row, scratch| {
            let summary = self.summary((rows, system, row), scratch);
            match loss {
                Loss::Log => summary.log_loss,
                Loss::Brier => summary.brier,
                Loss::Top(k) | Loss::PrecisionAt(k) | Loss::RecallAt(k) => {
                    f64::from(summary.rank < f64::from(k))
                }
            }
        })
    }
}

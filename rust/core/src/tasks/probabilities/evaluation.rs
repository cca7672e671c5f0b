//! The metrics of one or two systems' scores.

use std::borrow::Cow;
use std::sync::Arc;

use super::columns::ScoreColumns;
use super::counts::{KeptScores, ScoreCounts};
use super::label_sets::SetScores;
use super::losses::{Summary, sigmoid};
use super::metric::{Average, Loss, ScoreMetric};
use super::ranked::Ranked;
use super::rows::{ScoreGrid, ScoreRows};
use super::split::{self, with_lists};
use super::steps::{Ranking, Step};
use super::units::Sample;
use super::{ScoreSpec, calibration, one_versus_rest};
use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::column::Dtype;
use crate::stats::{ResamplingProblem, Scale};
use crate::tally::Part;
use crate::tasks::mean_over::GroupScore;
use crate::tasks::state::Layout;
use crate::tasks::{Detail, Evaluation, Measure, Needs, ScoreOptions, Sizes, is_close};
use crate::{Result, refuse};

const USUAL_BINS: usize = 15;
/// With so many rows on each side of its threshold, a quantile is smooth enough for the jackknife.
const SMOOTH_ROWS: f64 = 100.0;

#[derive(Clone)]
pub struct ScoreEvaluation {
    pub(super) spec: ScoreSpec,
    /// Only the rows that both systems scored.
    pub(super) counts: Arc<ScoreCounts>,
    pub(super) layout: Layout,
    pair: [usize; 2],
    rows: u64,
}

impl ScoreEvaluation {
    pub(super) fn new(
        spec: &ScoreSpec,
        counts: Option<Arc<ScoreCounts>>,
        layout: Layout,
        mut pair: [usize; 2],
    ) -> Result<Self> {
        let mut counts = counts.unwrap_or_else(|| ScoreCounts::new(spec, layout.systems).into());
        let firsts = pair.map(|system| system * counts.columns.kept());
        let is_whole = |scores: &[f64]| firsts.iter().all(|&first| !scores[first].is_nan());
        if matches!(&counts.kept, KeptScores::Rows(rows) if !(0..rows.len()).all(|row| is_whole(rows.scores(row))))
        {
            (counts, pair) = (counts.narrowed(&pair, is_whole)?.into(), [0, 1]);
        }
        Ok(Self { spec: spec.clone(), rows: counts.count(), counts, layout, pair })
    }

    pub fn columns(&self) -> usize {
        self.counts.columns.count
    }

    pub fn is_multilabel(&self) -> bool {
        self.spec.multilabel
    }

    pub fn keeps_scores(&self) -> bool {
        self.counts.columns.keeps_scores
    }

    pub fn are_probabilities(&self) -> bool {
        !self.spec.is_improper && self.pair.iter().all(|&system| self.counts.are_proper[system])
    }

    pub(super) fn check_rows(&self) -> Result<()> {
        let has_mass = !matches!(&self.counts.kept, KeptScores::Rows(rows) if (0..rows.len()).all(|row| rows.sums(row).mass == 0.0));
        Sizes::check_scorable(self.rows, self.layout.rows - self.rows, f64::from(has_mass))
    }

    pub(super) fn check_ranked(&self) -> Result<()> {
        self.check_rows()?;
        if !self.keeps_scores() {
            refuse!(
                "each class's scores were not kept, and this needs them";
                "count them with {KEEP_CURVES}"
            );
        } else if self.spec.may_be_logits
            && self.counts.columns.are_rivals()
            && !self.are_probabilities()
        {
            refuse!(
                "the rows' scores are no probabilities, and a softmax would rank the rows otherwise";
                "if they are logits, give {LOGITS}. To rank each column as it is, give {NO_LOGITS}"
            );
        }
        Ok(())
    }

    pub(super) fn check_proper(&self, what: &str) -> Result<()> {
        self.check_rows()?;
        if !self.are_probabilities() {
            let sum = if self.is_multilabel() {
                ""
            } else {
                " and with a column for each class sum to 1"
            };
            refuse!(
                "{what} needs probabilities, which lie between 0 and 1{sum}";
                "if the scores are logits, give {LOGITS}"
            );
        } else if self.merged().is_some() {
            refuse!(
                "{what} needs each row's own score, and {MAX_THRESHOLDS} merged them";
                "leave that out, or count them once more with {NO_CURVES}, which takes less memory"
            );
        }
        Ok(())
    }

    /// The grid and the bits that it dropped, if it merged any scores.
    pub(super) fn merged(&self) -> Option<(ScoreGrid, u32)> {
        let KeptScores::Rows(rows) = &self.counts.kept else { return None };
        self.counts.grid.filter(|_| rows.dropped > 0).map(|grid| (grid, rows.dropped))
    }

    pub fn is_merged(&self) -> bool {
        self.merged().is_some()
    }

    /// Whether the first system's scores were kept, and all lie between 0 and 1.
    pub fn look_like_probabilities(&self) -> bool {
        self.keeps_scores() && self.counts.all_scores(self.pair[0], |x| (0.0..=1.0).contains(x))
    }

    /// Whether they are all 0 or 1.
    pub fn are_hard(&self) -> bool {
        self.keeps_scores() && self.counts.all_scores(self.pair[0], |&x| x == 0.0 || x == 1.0)
    }

    /// The type that the edges of calibration bins are rounded to, as the probabilities were.
    pub(super) fn precision(&self) -> Dtype {
        if self.spec.logits { Dtype::F64 } else { self.counts.dtype }
    }

    /// The same rows with only the labels that the options take in, if they name any.
    fn narrowed(&self, runtime: &Runtime, options: &ScoreOptions) -> Result<Option<Self>> {
        if !self.is_multilabel() || options.narrowing()?.is_none() {
            return Ok(None);
        }
        self.check_ranked()?;
        let order = Vec::from_iter(
            self.rankings(Average::Macro, options)?.iter().map(|own| own.columns[0][1]),
        );
        let classes = order.iter().map(|&label| self.counts.columns.classes[label].clone());
        let counts = ScoreCounts {
            columns: ScoreColumns {
                classes: classes.collect(),
                count: order.len(),
                ..self.counts.columns
            },
            kept: KeptScores::Rows(self.counts.with_labels(&*self.counts.rows(runtime)?, &order)?),
            are_proper: self.counts.are_proper.clone(),
            ..*self.counts
        };
        Ok(Some(Self { counts: counts.into(), ..self.clone() }))
    }

    pub(super) fn sample(&self, runtime: &Runtime, needs: Needs) -> Result<Sample<'_>> {
        Sample::new(runtime, self.counts.rows(runtime)?, self.layout, needs)
    }

    /// As [`Self::sample`], but lists of scores stay as they are if only sums over them are needed.
    fn sample_for_sums(&self, runtime: &Runtime, needs: Needs) -> Result<Sample<'_>> {
        match &self.counts.kept {
            KeptScores::Split(split) if needs.detail <= Detail::Spread && !needs.stratify => {
                let blank =
                    Sample::new(runtime, Cow::Owned(ScoreRows::new(1)), self.layout, needs)?;
                Ok(Sample { split: Some(split), ..blank })
            }
            _ => self.sample(runtime, needs),
        }
    }

    /// Where the first (0) or the second (1) system's scores start in a row.
    pub(super) fn first(&self, system: usize) -> usize {
        self.pair[system] * self.counts.columns.kept()
    }

    #[inline(always)]
    pub(super) fn summary(
        &self,
        rows: &ScoreRows,
        system: usize,
        row: usize,
        scratch: &mut Vec<f64>,
    ) -> Summary {
        let own = &rows.scores(row)[self.first(system)..][..self.counts.columns.kept()];
        match self.keeps_scores() {
            true => Summary::of(own, rows.truth[row] as usize, self.spec.logits, scratch),
            false => Summary::of_numbers(own),
        }
    }

    /// The probability that a row gives a class, and whether the row is of it.
    pub(super) fn forecast(
        &self,
        rows: &ScoreRows,
        system: usize,
        row: usize,
        class: usize,
    ) -> [f64; 2] {
        let score = rows.scores(row)[self.first(system) + class];
        let probability = if self.spec.logits { sigmoid(score) } else { score.clamp(0.0, 1.0) };
        [probability, f64::from(rows.has(row, class))]
    }

    /// The steps of one class, and the effective numbers of negative and of positive units.
    pub(super) fn steps(&self, runtime: &Runtime, class: usize) -> Result<(Vec<Step>, [f64; 2])> {
        self.check_ranked()?;
        if let KeptScores::Split(split) = &self.counts.kept {
            return with_lists!(split, |lists| Ok((
                memory::try_collect(split::steps(runtime.simd, lists.sorted(runtime)?))?,
                lists.sizes().map(|size| size as f64)
            )));
        }
        let sample = self.sample(runtime, Needs::of_one(Detail::Estimate))?;
        let cells = self.one_versus_rest(class).cells(runtime, &sample, self.first(0))?;
        Ok((
            memory::try_collect(one_versus_rest::steps(&sample, &cells).map(|(step, _)| step))?,
            one_versus_rest::effective(&sample, &cells)[1],
        ))
    }

    /// How far merging scores can have moved any class's AUC, if it merged any.
    pub fn merging_error(&self, runtime: &Runtime) -> Result<Option<f64>> {
        if !self.is_merged() {
            return Ok(None);
        }
        (usize::from(self.counts.columns.is_single())..self.counts.columns.classes.len()).try_fold(
            Some(0.0),
            |most, class| {
                let steps = self.steps(runtime, class)?.0;
                let [p, n] = super::steps::totals(steps.iter().map(|step| step.masses));
                let tied: f64 = steps.iter().map(|step| step.masses[1] * step.masses[2]).sum();
                Ok(most.map(|most: f64| most.max(tied / (2.0 * p * n))))
            },
        )
    }

    pub(super) fn ask(
        &self,
        runtime: &Runtime,
        name: &str,
        options: &ScoreOptions,
        needs: Needs,
    ) -> Result<ResamplingProblem<'static>> {
        let metric: ScoreMetric = name.parse()?;
        metric.check_fits(name, self.is_multilabel())?;
        if !matches!(metric, ScoreMetric::Ranked(..))
            && let Some(narrowed) = self.narrowed(runtime, options)?
        {
            return narrowed.ask(
                runtime,
                name,
                &ScoreOptions { bins: options.bins, ..ScoreOptions::default() },
                needs,
            );
        }
        let scale = metric.scale(&self.counts.columns);
        match metric {
            ScoreMetric::Ranked(ranking, average) => {
                self.check_ranked()?;
                let average =
                    if self.counts.columns.is_single() { Average::Positive } else { average };
                let (ranked, rankings) =
                    (Ranked::new(ranking, average, scale), self.rankings(average, options)?);
                if let (KeptScores::Split(split), true) =
                    (&self.counts.kept, needs.detail <= Detail::Spread && !needs.stratify)
                {
                    return with_lists!(split, |lists| ranked.of_lists(
                        runtime,
                        lists.sorted(runtime)?,
                        needs.detail
                    ));
                }
                let firsts = Vec::from_iter((0..needs.systems).map(|system| self.first(system)));
                let is_single = average == Average::Positive && !self.layout.grouped;
                let most = if is_single { Detail::Spread } else { Detail::Estimate };
                if let KeptScores::Rows(rows) = &self.counts.kept
                    && rows.sums.is_empty()
                    && needs.detail <= most
                    && (needs.systems, needs.stratify) == (1, false)
                {
                    let is_narrow =
                        self.counts.dtype != Dtype::F64 && !self.spec.logits && !self.is_merged();
                    let of_rows = if is_narrow {
                        Ranked::of_plain_rows::<u32>
                    } else {
                        Ranked::of_plain_rows::<u64>
                    };
                    return of_rows(ranked, runtime, (rows, firsts[0]), &rankings, needs.detail);
                }
                let is_pair =
                    (needs.systems, needs.detail, needs.stratify) == (2, Detail::PairedTest, false);
                if let KeptScores::Rows(rows) = &self.counts.kept
                    && is_pair
                    && (ranking, average) == (Ranking::Auc, Average::Positive)
                    && rows.words == 0
                    && rows.sums.is_empty()
                    && rows.groups.is_empty()
                {
                    let [column, class] = rankings[0].columns[0];
                    let is_narrow = self.counts.dtype != Dtype::F64 && self.columns() == 1;
                    let of_pair =
                        if is_narrow { Ranked::of_pair::<u32> } else { Ranked::of_pair::<u64> };
                    if let Some(problem) = of_pair(
                        ranked.clone(),
                        runtime,
                        rows,
                        [0, 1].map(|i| firsts[i] + column),
                        class,
                    )? {
                        return Ok(problem);
                    }
                }
                let mut sample = self.sample(runtime, needs)?;
                if let (Ranking::Best(point), Detail::PairedTest) = (ranking, needs.detail) {
                    let cells = rankings[0].cells(runtime, &sample, firsts[0])?;
                    if point.rows_beyond(one_versus_rest::effective(&sample, &cells)[0])
                        < SMOOTH_ROWS
                    {
                        sample =
                            self.sample(runtime, Needs { detail: Detail::Replicates, ..needs })?;
                    }
                }
                ranked.of_sample(runtime, &sample, &rankings, &firsts)
            }
            ScoreMetric::Mean(loss) if self.is_multilabel() => {
                match loss {
                    Loss::Log | Loss::Brier => self.check_proper(name)?,
                    _ => self.check_rows()?,
                }
                let (sample, columns) =
                    (self.sample_for_sums(runtime, needs)?, &self.counts.columns);
                sample.mean(runtime, scale, loss.tails(columns), |rows, system, row, _| {
                    let numbers = &rows.scores(row)[self.first(system)..][..columns.kept()];
                    let (set, are_odds) = (rows.set(row), self.spec.logits);
                    SetScores { numbers, set, are_odds, is_summary: !columns.keeps_scores }
                        .value(loss)
                })
            }
            ScoreMetric::Mean(loss) => {
                match loss {
                    Loss::Top(_) if self.columns() == 1 => {
                        refuse!(
                            "{name} needs a score for each class";
                            "with one score in each row, choose a threshold first"
                        )
                    }
                    Loss::Top(_) => self.check_rows()?,
                    _ => self.check_proper(name)?,
                }
                let sample = self.sample_for_sums(runtime, needs)?;
                sample.mean(
                    runtime,
                    scale,
                    loss.tails(&self.counts.columns),
                    |rows, system, row, scratch| {
                        let summary = self.summary(rows, system, row, scratch);
                        match loss {
                            Loss::Log => summary.log_loss,
                            Loss::Brier => summary.brier,
                            Loss::Top(k) | Loss::PrecisionAt(k) | Loss::RecallAt(k) => {
                                f64::from(summary.rank < f64::from(k))
                            }
                        }
                    },
                )
            }
            ScoreMetric::Calibration { debiased } => {
                self.check_proper(name)?;
                let (sample, bins) = (
                    self.sample_for_sums(runtime, needs)?,
                    (checked_bins(options.bins)?, self.precision(), debiased),
                );
                if self.is_multilabel() {
                    self.check_ranked()?;
                    let labels = 0..self.columns();
                    return calibration::resampling_problem(
                        runtime,
                        &sample,
                        bins,
                        scale,
                        |rows, system, row, _, each| {
                            each.extend(
                                labels.clone().map(|label| self.forecast(rows, system, row, label)),
                            )
                        },
                    );
                }
                calibration::resampling_problem(
                    runtime,
                    &sample,
                    bins,
                    scale,
                    |rows, system, row, scratch, each| {
                        let summary = self.summary(rows, system, row, scratch);
                        each.push([summary.confidence, f64::from(summary.rank == 0.0)])
                    },
                )
            }
        }
    }

    /// The distinct rows of the two systems, with their labels in the order of `like`.
    fn distinct(&self, runtime: &Runtime, like: &Self) -> Result<ScoreRows> {
        let own = self.counts.select(&self.pair[..self.counts.are_proper.len().min(2)])?;
        let rows = own.rows_like(runtime, &like.counts.columns)?;
        let each = own.columns.kept();
        let places = Vec::from_iter((0..each).chain(rows.width.saturating_sub(each)..rows.width));
        rows.picked(&Vec::from_iter(0..rows.len()), &places)?.distinct(runtime)
    }
}

pub(super) fn checked_bins(bins: Option<usize>) -> Result<usize> {
    match bins.unwrap_or(USUAL_BINS) {
        bins @ 1..=10_000 => Ok(bins),
        bins => refuse!("{BINS} is {bins}"; "give a number from 1 to 10000"),
    }
}

impl Evaluation for ScoreEvaluation {
    fn sizes(&self) -> Sizes {
        self.layout.sizes(self.rows, self.counts.size())
    }

    fn groups(&self) -> Option<usize> {
        let KeptScores::Rows(rows) = &self.counts.kept else { return None };
        self.layout.grouped.then(|| hashbrown::HashSet::<_>::from_iter(&rows.groups).len())
    }

    fn skipped_for_truth(&self) -> u64 {
        self.counts.skipped_for_truth
    }

    fn scale(&self, name: &str) -> Result<Scale> {
        name.parse().map(|metric: ScoreMetric| metric.scale(&self.counts.columns))
    }

    fn estimate(&self, runtime: &Runtime, name: &str, options: &ScoreOptions) -> Result<f64> {
        let problem = self.ask(runtime, name, options, Needs::of_one(Detail::Estimate))?;
        problem.statistics[0].estimate(&problem.units)
    }

    fn shares_units(&self) -> bool {
        false
    }

    fn resampling_problem<'a>(
        &'a self,
        runtime: &Runtime,
        measures: &[Measure<'a>],
        options: &ScoreOptions,
        needs: Needs,
    ) -> Result<ResamplingProblem<'a>> {
        self.ask(runtime, measures[0].name()?, options, needs)
    }

    fn group_scores(
        &self,
        runtime: &Runtime,
        name: &str,
        options: &ScoreOptions,
        system: usize,
    ) -> Result<Vec<GroupScore>> {
        self.scores_by_group(runtime, name, options, system)
    }

    fn pooled<'a>(
        &'a self,
        runtime: &Runtime,
        sides: [&dyn Evaluation; 2],
        measures: &[Measure<'a>],
        options: &ScoreOptions,
    ) -> Result<ResamplingProblem<'a>> {
        let [a, b] = [sides[0].of_task::<Self>()?, sides[1].of_task()?];
        let (first, mut second) = (a.distinct(runtime, self)?, b.distinct(runtime, self)?);
        // Groups of one name in two test sets are two groups.
        second.groups.iter_mut().for_each(|group| *group ^= 0x9e37_79b9_7f4a_7c15);
        let (columns, kept): (ScoreColumns, _) =
            (self.counts.columns.clone(), KeptScores::Rows(ScoreRows::joined([&first, &second])?));
        let counts = ScoreCounts {
            columns,
            kept,
            are_proper: vec![self.are_probabilities(); 2],
            ..*self.counts
        };
        let needs = Needs { systems: 2, ..Needs::of_one(Detail::Replicates) };
        Self { counts: counts.into(), pair: [0, 0], ..self.clone() }.ask(
            runtime,
            measures[0].name()?,
            options,
            needs,
        )
    }
}

impl PartialEq for ScoreEvaluation {
    fn eq(&self, other: &Self) -> bool {
        let runtime = Runtime::new(1, Backend::best());
        let facts = |side: &Self| {
            let mut classes =
                Vec::from_iter(side.labels().iter().map(|label| label.as_in_file().key()));
            if side.is_multilabel() {
                classes.sort();
            }
            (
                side.rows,
                side.layout.rows,
                side.spec.logits,
                side.is_multilabel(),
                side.keeps_scores(),
                classes,
            )
        };
        let (true, Ok(a), Ok(b)) = (
            facts(self) == facts(other),
            self.distinct(&runtime, self),
            other.distinct(&runtime, self),
        ) else {
            return false;
        };
        let same = |row: usize| {
            a.sums(row).rows == b.sums(row).rows && is_close(a.sums(row).mass, b.sums(row).mass)
        };
        (&a.truth, &a.sets, &a.groups, &a.scores) == (&b.truth, &b.sets, &b.groups, &b.scores)
            && (0..a.len()).all(same)
    }
}

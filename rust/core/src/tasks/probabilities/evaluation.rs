//! The metrics of one or two systems' scores.

use super::counts::{KeptScores, ScoreCounts};
use super::losses::{Summary, sigmoid};
use super::metric::ScoreMetric;
use super::rows::{ScoreGrid, ScoreRows};
use super::split::{self, with_lists};
use super::steps::{Step, totals};
use super::units::Sample;
use super::{ScoreSpec, one_versus_rest};
use crate::prelude::*;
use crate::stats::{ResamplingProblem, Scale};
use crate::tally::Part;
use crate::tasks::mean_over::GroupScore;
use crate::tasks::state::{Counted, Layout};
use crate::tasks::{Detail, Estimand, Evaluation, Needs, Question, ScoreOptions, Sizes, is_close};

/// Some rows, the first (0) or the second (1) system, and the position of one row.
pub(super) type RowOf<'a> = (&'a ScoreRows, usize, usize);

#[derive(Clone)]
pub struct ScoreEvaluation {
    pub spec: ScoreSpec,
    /// Only the rows that both systems scored.
    pub(super) counts: Arc<ScoreCounts>,
    pub(super) layout: Layout,
    pub(super) pair: [usize; 2],
    pub(super) rows: u64,
}

impl ScoreEvaluation {
    pub(super) fn new(spec: &ScoreSpec, of: Counted<ScoreCounts>) -> Result<Self> {
        let Counted { counts, layout, mut pair } = of;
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
            let sum = match self.spec.multilabel {
                true => "",
                false => " and with a column for each class sum to 1",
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

    /// Whether each class's log odds were kept in place of the logits that were given.
    pub(super) fn keeps_log_odds(&self) -> bool {
        self.spec.logits && self.counts.columns.are_rivals()
    }

    pub(super) fn sample(&self, runtime: &Runtime, needs: Needs) -> Result<Sample<'_>> {
        Sample::new(runtime, self.counts.rows(runtime)?, self.layout, needs)
    }

    /// Where the first (0) or the second (1) system's scores start in a row.
    pub(super) fn first(&self, system: usize) -> usize {
        self.pair[system] * self.counts.columns.kept()
    }

    #[inline(always)]
    pub(super) fn summary(&self, (rows, system, row): RowOf, scratch: &mut Vec<f64>) -> Summary {
        let own = &rows.scores(row)[self.first(system)..][..self.counts.columns.kept()];
        match self.keeps_scores() {
            true => Summary::of(own, rows.truth[row] as usize, self.spec.logits, scratch),
            false => Summary::of_numbers(own),
        }
    }

    /// The probability that a row gives a class, and whether the row is of it.
    pub(super) fn forecast(&self, (rows, system, row): RowOf, class: usize) -> [f64; 2] {
        let score = rows.scores(row)[self.first(system) + class];
        let probability = if self.spec.logits { sigmoid(score) } else { score.clamp(0.0, 1.0) };
        [probability, f64::from(rows.has(row, class))]
    }

    /// Appends a system's confidences in a row, each with 1 if it came true. They share its weight.
    #[inline(always)]
    pub(super) fn forecasts(
        &self,
        (rows, system, row): RowOf,
        space: &mut Vec<f64>,
        out: &mut Vec<[f64; 2]>,
    ) {
        if self.spec.multilabel {
            return out
                .extend((0..self.columns()).map(|own| self.forecast((rows, system, row), own)));
        }
        let summary = self.summary((rows, system, row), space);
        out.push([summary.confidence, f64::from(summary.rank == 0.0)]);
    }

    /// The steps of one class, and the effective numbers of negative and of positive units.
    pub(super) fn steps(&self, runtime: &Runtime, class: usize) -> Result<(Vec<Step>, [f64; 2])> {
        self.check_ranked()?;
        if let KeptScores::Split(split) = &self.counts.kept {
            return with_lists!(split, |lists| {
                let steps = memory::try_collect(split::steps(lists.sorted(runtime)?))?;
                Ok((steps, lists.sizes().map(|size| size as f64)))
            });
        }
        let sample = self.sample(runtime, Needs::of_one(Detail::Estimate))?;
        let cells = self.one_versus_rest(class).cells(runtime, &sample, self.first(0))?;
        let steps = one_versus_rest::steps(&sample.rows, &cells).map(|(step, _)| step);
        Ok((memory::try_collect(steps)?, one_versus_rest::effective(&sample, &cells)[1]))
    }

    /// How far merging scores can have moved any class's AUC, if it merged any.
    pub fn merging_error(&self, runtime: &Runtime) -> Result<Option<f64>> {
        if !self.is_merged() {
            return Ok(None);
        }
        let (columns, mut most) = (&self.counts.columns, 0.0_f64);
        for class in usize::from(columns.is_single())..columns.classes.len() {
            let steps = self.steps(runtime, class)?.0;
            let [p, n] = totals(steps.iter().map(|step| step.masses));
            let tied: f64 = steps.iter().map(|step| step.masses[1] * step.masses[2]).sum();
            most = most.max(tied / (2.0 * p * n));
        }
        Ok(Some(most))
    }

    /// The distinct rows of the two systems, with their labels in the order of `like`.
    fn distinct(&self, runtime: &Runtime, like: &Self) -> Result<ScoreRows> {
        let systems = &self.pair[..self.counts.are_proper.len().min(2)];
        let own = self.counts.narrowed(systems, |_| true)?;
        let rows = own.rows_like(runtime, &like.counts.columns)?;
        let each = own.columns.kept();
        let places = Vec::from_iter((0..each).chain(rows.width.saturating_sub(each)..rows.width));
        rows.picked(&Vec::from_iter(0..rows.len()), &places)?.distinct(runtime)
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

    fn pose<'a>(&'a self, runtime: &Runtime, asked: Question<'a>) -> Result<ResamplingProblem<'a>> {
        self.ask(runtime, asked.measures[0].name()?, asked.options, asked.needs)
    }

    fn group_scores(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        self.by_group(runtime, of)
    }
}

impl PartialEq for ScoreEvaluation {
    fn eq(&self, other: &Self) -> bool {
        let runtime = Runtime::new(1, Backend::best());
        let facts = |side: &Self| {
            let mut classes =
                Vec::from_iter(side.labels().iter().map(|label| label.as_in_file().key()));
            if side.spec.multilabel {
                classes.sort();
            }
            let options = (side.spec.logits, side.spec.multilabel, side.keeps_scores());
            (side.rows, side.layout.rows, options, classes)
        };
        if facts(self) != facts(other) {
            return false;
        }
        let distinct = |side: &Self| side.distinct(&runtime, self);
        let (Ok(a), Ok(b)) = (distinct(self), distinct(other)) else { return false };
        let same = |row: usize| {
            a.sums(row).rows == b.sums(row).rows && is_close(a.sums(row).mass, b.sums(row).mass)
        };
        (&a.truth, &a.sets, &a.groups, &a.scores) == (&b.truth, &b.sets, &b.groups, &b.scores)
            && (0..a.len()).all(same)
    }
}

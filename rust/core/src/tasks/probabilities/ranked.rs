//! Averages of ranking metrics, as the intervals and tests see them.
//!
//! AUC is the share of (positive, negative) pairs that are ranked rightly, a tie counting half (Hanley
//! and McNeil 1982). Its interval is DeLong's (1988) on the logit scale. Average precision is
//! Σ precision × Δrecall over the steps. Each, and its jackknife, takes a pass or two over those.

use super::delong;
use super::metric::Average;
use super::one_versus_rest::{
    OneVersusRest, RankedRow, effective, effective_of_sets, laid_out, masses, steps,
};
use super::rows::ScoreRows;
use super::split::{self, ScoreKey};
use super::steps::{Ranking, totals, weighted_mean};
use super::units::Sample;
use crate::prelude::*;
use crate::stats::distributions::{normal_quantile, student_quantile};
use crate::stats::{
    Draws, Facts, LANES, Lanes, Limits, Moments, ResamplingProblem, Scale, Spread, Statistic,
    UnitKind, Units, moments,
};
use crate::tasks::Detail;

/// With fewer rows of a class, a paired test needs each row's own influence.
const MANY_ROWS: f64 = 500.0;
const AHEAD: usize = 32;

/// The limits of an operating point for a tail, once each row's mass is multiplied by a design effect.
type PointLimits = Arc<dyn Fn(f64, f64) -> [f64; 2] + Send + Sync>;

#[derive(Clone, Default)]
pub struct Ranked {
    ranking: Ranking,
    average: Average,
    scale: Scale,
    system: usize,
    estimate: f64,
    deviations: Vec<f64>,
    leverages: Vec<f64>,
    /// Where each one-versus-rest ranking's steps lie among a system's sums, if there are any.
    steps: Vec<Range<usize>>,
    /// The effective negatives and positives of the one-versus-rest ranking that has the fewest for its weight.
    rows: [f64; 2],
    degrees: f64,
    point_limits: Option<PointLimits>,
    /// The jackknife variance that independent rows would give.
    variance_of_rows: f64,
    /// Whether its jackknife is DeLong's variance.
    is_textbook: bool,
}

impl Ranking {
    pub fn of_lists<K: ScoreKey>(self, runtime: &Runtime, lists: &split::Sorted<K>) -> Result<f64> {
        let steps = split::steps(lists).map(|step| step.masses);
        match self {
            Self::Auc => split::auc(runtime, lists),
            other => Ok(vectorized!(runtime.simd, |_| other.value(steps))),
        }
    }
}

impl Ranked {
    pub fn new(ranking: Ranking, average: Average, scale: Scale) -> Self {
        let (rows, degrees) = ([f64::INFINITY; 2], f64::INFINITY);
        Self { ranking, average, scale, rows, degrees, ..Self::default() }
    }

    /// Turns a class's deviations into those whose jackknife variance is DeLong's.
    fn textbook_factors(&self, [p, n]: [f64; 2]) -> [f64; 2] {
        let factor = |own: f64| ((own - 1.0) / own * (p + n) / (p + n - 1.0)).sqrt();
        if self.is_textbook { [n, p].map(factor) } else { [1.0; 2] }
    }

    /// The resampling problem of one system's plain rows, with no unit laid out.
    pub fn of_lists<K: ScoreKey>(
        mut self,
        runtime: &Runtime,
        lists: &split::Sorted<K>,
        detail: Detail,
    ) -> Result<ResamplingProblem<'static>> {
        let simd = runtime.simd;
        let steps = split::steps(lists).map(|step| step.masses);
        let [n, p] = lists.each_ref().map(|list| list.len() as f64);
        // An operating point takes several passes, which repay keeping the steps.
        let kept =
            matches!(self.ranking, Ranking::Best(_)).then(|| memory::try_collect(steps.clone()));
        let kept = kept.transpose()?;
        self.estimate = match &kept {
            Some(steps) => self.ranking.value(steps.iter().copied()),
            None => self.ranking.of_lists(runtime, lists)?,
        };
        (self.rows, self.degrees, self.is_textbook) =
            ([n, p], n.min(p) - 1.0, self.ranking == Ranking::Auc);
        let (factors, mut powers) = (self.textbook_factors([p, n]), [0.0; 3]);
        // A class's only row cannot be left out.
        let factors = [factors[0] * f64::from(n > 1.0), factors[1] * f64::from(p > 1.0)];
        if let (Ranking::Best(point), Some(steps)) = (self.ranking, kept) {
            self.point_limits = Some(Arc::new(move |tail, effect| {
                point.limits(steps.iter().copied(), [effect; 2], tail)
            }));
        } else if detail > Detail::Estimate && self.estimate.is_finite() {
            vectorized!(simd, |_| self.ranking.deviations(
                steps,
                (self.estimate, [p, n]),
                [1.0; 2],
                |masses, deviations| {
                    let mut more = [0.0; 3];
                    for part in 0..3 {
                        let deviation = if deviations[part].is_finite() {
                            deviations[part] * factors[part % 2]
                        } else {
                            0.0
                        };
                        let term = masses[part] * deviation;
                        more = [
                            more[0] + term,
                            more[1] + term * deviation,
                            more[2] + term * deviation * deviation,
                        ];
                    }
                    powers = [powers[0] + more[0], powers[1] + more[1], powers[2] + more[2]];
                }
            ));
        }
        let (kind, moments) =
            (UnitKind::exact((p + n) as u64, 1.0), Moments::of_powers(p + n, powers));
        Ok(ResamplingProblem::new(Units::summarised(kind, false, vec![0.0], moments), [self]))
    }

    /// The resampling problem of one system's rows that each weigh 1: the estimate of an average, or
    /// anything up to the spread of one ranking.
    pub fn of_plain_rows<K: ScoreKey>(
        mut self,
        runtime: &Runtime,
        (rows, first): (&ScoreRows, usize),
        rankings: &[OneVersusRest],
        detail: Detail,
    ) -> Result<ResamplingProblem<'static>> {
        if let [only] = rankings {
            return self.of_lists::<K>(runtime, &only.lists(runtime, rows, first)?, detail);
        }
        let each = runtime.map(rankings.iter().collect(), |ranking| {
            let alone = &runtime.shared_if(false);
            let lists = ranking.lists::<K>(alone, rows, first)?;
            let weight =
                if self.average == Average::Weighted { lists[1].len() as f64 } else { 1.0 };
            Ok([weight, self.ranking.of_lists(alone, &lists)?])
        })?;
        self.estimate = weighted_mean(each);
        Ok(ResamplingProblem::new(Units::new(1, 1, false, false), [self]))
    }

    /// The resampling problem of two systems' AUCs on plain rows, if it needs no unit laid out.
    pub fn of_pair<K: ScoreKey>(
        mut self,
        runtime: &Runtime,
        rows: &ScoreRows,
        columns: [usize; 2],
        class: usize,
    ) -> Result<Option<ResamplingProblem<'static>>> {
        let p = rows.truth.iter().filter(|&&truth| truth as usize == class).count() as f64;
        let n = rows.len() as f64 - p;
        if p.min(n) < MANY_ROWS {
            return Ok(None);
        }
        (self.rows, self.degrees, self.is_textbook) = ([n, p], n.min(p) - 1.0, true);
        let factors = self.textbook_factors([p, n]);
        let (aucs, summary) =
            delong::compare::<K>(runtime, rows, (columns, class), [n, p], factors)?;
        let kind = UnitKind::exact(rows.len() as u64, 1.0);
        let mut units = Units::summarised(kind, false, vec![0.0], summary[0]);
        (units.totals, units.summary) = (vec![0.0; 2], Some(summary));
        let each = [0, 1].map(|system| Self { system, estimate: aucs[system], ..self.clone() });
        // Only the units can show which rows favour which system, where nothing varies.
        Ok((summary[2].variance > 1e-30).then(|| ResamplingProblem::new(units, each)))
    }

    /// Finds the estimate and each kind's deviation from one system's sorted cells.
    fn measure(
        &mut self,
        runtime: &Runtime,
        sample: &Sample,
        rankings: impl Iterator<Item = Result<Vec<RankedRow>>>,
        is_shared: bool,
    ) -> Result<()> {
        let kinds = sample.kinds() * usize::from(sample.needs.detail > Detail::Estimate);
        let h = f64::from(!sample.layout.weighted);
        let (mut sum, mut weights, mut total) = (0.0, 0.0, memory::try_filled(0.0, kinds)?);
        // Only a paired test reads these.
        let mut leverages =
            memory::try_filled(0.0, kinds * usize::from(sample.needs.detail > Detail::Spread))?;
        // For a weighted average, each kind's positive mass, and that times its class's value.
        let mut pulls = vec![[0.0; 2]; kinds * usize::from(self.average == Average::Weighted)];
        for cells in rankings {
            let cells = cells?;
            let steps =
                Vec::from_iter(steps(&sample.rows, &cells).map(|(step, end)| (step.masses, end)));
            let masses = steps.iter().map(|step| step.0);
            let (value, [p, n]) = (self.ranking.value(masses.clone()), totals(masses.clone()));
            if value.is_nan() {
                continue;
            }
            let weight = if self.average == Average::Weighted { p } else { 1.0 };
            (sum, weights) = (sum + weight * value, weights + weight);
            if kinds == 0 {
                continue;
            }
            let [rows, units] = effective(sample, &cells);
            self.rows = [0, 1].map(|class| self.rows[class].min(rows[class] / weight));
            self.degrees = self.degrees.min(units[0].min(units[1]) / weight);
            // A unit's negatives and positives: their mass, and the sum of their deviations.
            let mut shared = memory::try_filled([[0.0; 2]; 2], kinds * usize::from(is_shared))?;
            let (factors, mut ends, mut start) =
                (self.textbook_factors([p, n]), steps.iter().map(|step| step.1), 0);
            let change = |class: usize, [mass, deviation]: [f64; 2]| {
                let change = weight * factors[class] * deviation * ([n, p][class] - h)
                    / ([n, p][class] - mass);
                if change.is_finite() && mass < [n, p][class] * (1.0 - 1e-9) { change } else { 0.0 }
            };
            if let Ranking::Best(point) = self.ranking {
                let (steps, own) = (Vec::from_iter(masses.clone()), [n / rows[0], p / rows[1]]);
                self.point_limits = Some(Arc::new(move |tail, effect| {
                    point.limits(steps.iter().copied(), own.map(|mass| mass * effect), tail)
                }));
            }
            // The rarer class has most of the leverage.
            let leverage = [p / n, n / p].map(|own| weight * own / (p + n));
            self.ranking.deviations(
                masses,
                (value, [p, n]),
                [h, (p + n) / (rows[0] + rows[1])],
                |_, deviations| {
                    let own = &cells[start..ends.next().unwrap_or(start)];
                    // Each row's unit lies anywhere, so those of later rows are asked for now.
                    for later in
                        cells.get(start + AHEAD..).unwrap_or_default().iter().take(own.len())
                    {
                        prefetch(total.as_ptr().wrapping_add(later.row as usize));
                        prefetch(leverages.as_ptr().wrapping_add(later.row as usize));
                    }
                    let cut = own.iter().rfind(|cell| cell.is_positive).map(|cell| cell.key);
                    for cell in own {
                        let (row, class) = (cell.row as usize, usize::from(cell.is_positive));
                        let unit = sample.groups.get(row).map_or(row, |&unit| unit as usize);
                        let mass = sample.mass(row);
                        let deviation =
                            mass * deviations[if Some(cell.key) == cut { 2 - class } else { 0 }];
                        if let Some(share) = leverages.get_mut(unit) {
                            *share += mass * leverage[class];
                        }
                        if sample.layout.grouped && mass > 0.0 {
                            let squares = sample.rows.sums(row).squares;
                            self.variance_of_rows += squares * (deviation / mass).powi(2);
                        }
                        match shared.get_mut(unit) {
                            Some(own) => {
                                own[class] = [own[class][0] + mass, own[class][1] + deviation]
                            }
                            None => total[unit] += change(class, [mass, deviation]),
                        }
                        if let Some(pull) = pulls.get_mut(unit).filter(|_| cell.is_positive) {
                            *pull = [pull[0] + mass, pull[1] + mass * value];
                        }
                    }
                    start += own.len();
                },
            );
            for (total, own) in total.iter_mut().zip(shared) {
                *total += change(0, own[0]) + change(1, own[1]);
            }
            runtime.check()?;
        }
        self.estimate = sum / weights;
        for (total, [mass, valued]) in total.iter_mut().zip(pulls) {
            *total += mass * self.estimate - valued;
        }
        total.iter_mut().chain(&mut leverages).for_each(|own| *own /= weights);
        // Each class is set against each of the K − 1 others, with the same rows each time.
        let rankings =
            if self.average == Average::Pairs { (0.25 + weights).sqrt() + 0.5 } else { weights };
        (self.deviations, self.leverages) = (total, leverages);
        self.rows = self.rows.map(|rows| rows * rankings);
        let most = if sample.layout.grouped { kinds as f64 } else { f64::INFINITY };
        self.degrees = (self.degrees * rankings).min(most) - 1.0;
        Ok(())
    }

    /// `firsts` says where each system's scores start in a row.
    pub fn of_sample(
        self,
        runtime: &Runtime,
        sample: &Sample,
        rankings: &[OneVersusRest],
        firsts: &[usize],
    ) -> Result<ResamplingProblem<'static>> {
        let is_plain = !(sample.layout.grouped || sample.layout.weighted || sample.needs.stratify);
        let is_textbook =
            is_plain && (self.ranking, self.average) == (Ranking::Auc, Average::Positive);
        let is_shared = sample.layout.grouped || self.average == Average::Micro;
        let (units, steps) = match sample.needs.detail {
            Detail::Estimate => (Units::new(1, 1, false, false), Vec::new()),
            Detail::Replicates => laid_out(runtime, sample, rankings, firsts, usize::MAX)?,
            _ => (sample.units(runtime, 1, |_, _, _| {})?, Vec::new()),
        };
        let most = (sample.rows.words > 0 && sample.needs.detail > Detail::Estimate)
            .then(|| effective_of_sets(sample, rankings));
        let statistics = runtime.map(firsts.iter().enumerate().collect(), |(system, &first)| {
            let mut own = Self { system, is_textbook, steps: steps.clone(), ..self.clone() };
            let cells = rankings.iter().map(|ranking| ranking.cells(runtime, sample, first));
            own.measure(runtime, sample, cells, is_shared)?;
            if let Some([rows, units]) = most {
                own.rows = [0, 1].map(|class| own.rows[class].min(rows[class]));
                own.degrees = own.degrees.min(units[0].min(units[1]) - 1.0);
            }
            Ok(own)
        })?;
        Ok(ResamplingProblem::new(units, statistics))
    }
}

impl Statistic for Ranked {
    fn facts(&self) -> Facts {
        let Self { system, scale, is_textbook: is_delong, .. } = *self;
        let is_discrete = matches!(self.ranking, Ranking::Best(_));
        // The steps are laid out only if the rows near the threshold are few, or on request.
        let is_drawn = is_discrete && !self.steps.is_empty();
        let draws = if is_drawn { Draws::Bootstrap } else { Draws::Nothing };
        Facts { system, scale, is_discrete, is_delong, draws, ..Facts::default() }
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        let each = self.steps.iter().map(|place| masses(&sums[place.clone()]));
        let weight = |steps| if self.average == Average::Weighted { totals(steps)[0] } else { 1.0 };
        Ok(weighted_mean(each.map(|steps| [weight(steps.clone()), self.ranking.value(steps)])))
    }

    fn values(&self, sums: &[Lanes], wanted: usize, simd: Backend) -> Result<Lanes> {
        let (Ranking::Auc, [_]) = (self.ranking, &self.steps[..]) else {
            return self.values_in_turn(sums, wanted);
        };
        Ok(vectorized!(simd, |_| {
            let [mut tp, mut fp, mut sum] = [[0.0; LANES]; 3];
            for [above, positive, tied] in sums.as_chunks().0 {
                for i in 0..LANES {
                    sum[i] += above[i] * tp[i] + tied[i] * (tp[i] + positive[i] / 2.0);
                    (tp[i], fp[i]) = (tp[i] + positive[i], fp[i] + (above[i] + tied[i]));
                }
            }
            std::array::from_fn(|i| sum[i] / (tp[i] * fp[i]))
        }))
    }

    fn estimate(&self, _: &Units) -> Result<f64> {
        Ok(self.estimate)
    }

    fn deviations(&self, _: &Runtime, _: &Units) -> Result<Vec<f64>> {
        memory::check_room::<f64>(self.deviations.len()).map(|()| self.deviations.clone())
    }

    fn leverages(&self, units: &Units) -> Vec<f64> {
        let is_known = self.estimate.is_finite() && self.leverages.len() == units.kinds.len();
        if is_known { self.leverages.clone() } else { units.shares_of_mass() }
    }

    fn degrees(&self, _: &Units) -> f64 {
        self.degrees.max(1.0)
    }

    /// One more positive, which is ranked below every negative or above them all.
    fn with_unseen(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        let of_row = if units.grouped { units.mass() / units.rows as f64 } else { mass };
        let share = mass / of_row / self.rows[1];
        Ok([0.0, 1.0].map(|end| (self.estimate + share * end) / (1.0 + share)).into())
    }

    fn limits<'s>(&'s self, runtime: &Runtime, units: &'s Units) -> Result<Limits<'s>> {
        if self.ranking == Ranking::AveragePrecision {
            return Ok(Spread::of(runtime, units, self)?.within(self.scale.range));
        }
        let variance = moments(runtime, units, self)?.variance;
        let degrees = self.degrees(units);
        let Some(limits) = &self.point_limits else {
            let (auc, rows) = (self.estimate, self.rows);
            return Ok(Box::new(move |tail| delong::limits(auc, variance, degrees, rows, tail)));
        };
        Ok(Box::new(move |tail| {
            // Groups count as fewer rows, by the design effect and by Student's t.
            let inflation = student_quantile(tail, degrees) / normal_quantile(tail);
            let effect = (variance / self.variance_of_rows).max(1.0) * inflation.max(1.0).powi(2);
            limits(tail, if units.grouped && effect.is_finite() { effect } else { 1.0 })
        }))
    }
}

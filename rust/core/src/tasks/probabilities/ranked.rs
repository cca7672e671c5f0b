//! Averages of ranking metrics, as the intervals and tests see them.

use std::ops::Range;

use super::contest::{Cell, Contest, effective, effective_of_sets, laid_out, masses, steps};
use super::delong;
use super::metric::Average;
use super::rows::Rows;
use super::split::{self, ScoreKey};
use super::steps::{Ranking, totals};
use super::units::Sample;
use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::stats::{
    Kind, LANES, Lanes, Level, Moments, Question, Scale, Statistic, Units, jackknife_bounds,
    moments,
};
use crate::tasks::Detail;
use crate::{Result, vectorized};

#[derive(Clone)]
pub struct Ranked {
    pub ranking: Ranking,
    pub average: Average,
    pub scale: Scale,
    system: usize,
    estimate: f64,
    deviations: Vec<f64>,
    /// Where each contest's steps lie among a system's sums, if there are any.
    steps: Vec<Range<usize>>,
    /// The effective negatives and positives of the contest that has the fewest for its weight.
    rows: [f64; 2],
    degrees: f64,
    /// What the metric would be at other levels that the data allow.
    nearby: Vec<f64>,
    /// Whether its jackknife is DeLong's variance.
    is_textbook: bool,
}

impl Ranked {
    pub fn new(ranking: Ranking, average: Average, scale: Scale) -> Self {
        let (system, estimate, deviations, steps, nearby, is_textbook) = Default::default();
        let (rows, degrees) = ([f64::INFINITY; 2], f64::INFINITY);
        Self {
            ranking,
            average,
            scale,
            system,
            estimate,
            deviations,
            steps,
            rows,
            degrees,
            nearby,
            is_textbook,
        }
    }

    /// Turns a class's deviations into those whose jackknife variance is DeLong's.
    fn textbook_factors(&self, [p, n]: [f64; 2]) -> [f64; 2] {
        [n, p].map(|own| {
            if self.is_textbook {
                ((own - 1.0) / own * (p + n) / (p + n - 1.0)).sqrt()
            } else {
                1.0
            }
        })
    }

    /// The question of one system's plain rows, with no unit laid out.
    pub fn of_lists<K: ScoreKey>(
        mut self,
        runtime: &Runtime,
        lists: &split::Sorted<K>,
        detail: Detail,
    ) -> Result<Question<'static>> {
        let simd = runtime.simd;
        let (steps, [n, p]) = (
            split::steps(simd, lists).map(|step| step.masses),
            lists.each_ref().map(|list| list.len() as f64),
        );
        self.estimate = match self.ranking {
            Ranking::Auc => split::auc(runtime, lists)?,
            other => vectorized!(simd, |_| other.value(steps.clone())),
        };
        (self.rows, self.degrees, self.is_textbook) =
            ([n, p], n.min(p) - 1.0, self.ranking == Ranking::Auc);
        let (factors, mut powers) = (self.textbook_factors([p, n]), [0.0; 3]);
        if detail > Detail::Estimate && self.estimate.is_finite() {
            self.nearby = vectorized!(simd, |_| self.ranking.deviations(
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
        let kind = Kind { copies: (p + n) as u64, mass: 1.0, scatter: 0.0 };
        Ok(Question {
            units: Units::summarised(kind, false, vec![0.0], Moments::of_powers(p + n, powers)),
            statistics: vec![Box::new(self)],
        })
    }

    /// The question of two systems' AUCs on plain rows, if it needs no unit laid out.
    pub fn of_pair<K: ScoreKey>(
        mut self,
        runtime: &Runtime,
        rows: &Rows,
        columns: [usize; 2],
        class: usize,
    ) -> Result<Option<Question<'static>>> {
        let p = rows.truth.iter().filter(|&&truth| truth as usize == class).count() as f64;
        let n = rows.len() as f64 - p;
        if p.min(n) < 2.0 {
            return Ok(None);
        }
        (self.rows, self.degrees, self.is_textbook) = ([n, p], n.min(p) - 1.0, true);
        let (aucs, summary) = delong::compare::<K>(
            runtime,
            rows,
            (columns, class),
            [n, p],
            self.textbook_factors([p, n]),
        )?;
        let kind = Kind { copies: rows.len() as u64, mass: 1.0, scatter: 0.0 };
        let mut units = Units::summarised(kind, false, vec![0.0], summary[0]);
        (units.totals, units.summary) = (vec![0.0; 2], Some(summary));
        let each = aucs.into_iter().enumerate().map(|(system, estimate)| {
            Box::new(Self { system, estimate, ..self.clone() }) as Box<dyn Statistic>
        });
        // Only the units can show which rows favour which system, where nothing varies.
        Ok((summary[2].variance > 1e-30).then(|| Question { units, statistics: each.collect() }))
    }

    /// Finds the estimate and each kind's deviation from one system's sorted cells.
    fn measure(
        &mut self,
        runtime: &Runtime,
        sample: &Sample,
        contests: impl Iterator<Item = Result<Vec<Cell>>>,
        is_shared: bool,
    ) -> Result<()> {
        let (kinds, h) = (
            sample.kinds() * usize::from(sample.want.detail > Detail::Estimate),
            f64::from(!sample.layout.weighted),
        );
        let (mut sum, mut weights, mut total) = (0.0, 0.0, memory::try_filled(0.0, kinds)?);
        // For a weighted average, each kind's positive mass, and that times its class's value.
        let mut pulls = vec![[0.0; 2]; kinds * usize::from(self.average == Average::Weighted)];
        for cells in contests {
            let cells = cells?;
            let steps = Vec::from_iter(steps(sample, &cells).map(|(step, end)| (step.masses, end)));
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
            self.nearby = self.ranking.deviations(
                masses,
                (value, [p, n]),
                [h, (p + n) / (rows[0] + rows[1])],
                |_, deviations| {
                    let own = &cells[start..ends.next().unwrap_or(start)];
                    let cut = own.iter().rfind(|cell| cell.is_positive).map(|cell| cell.key);
                    for cell in own {
                        let (row, class) = (cell.row as usize, usize::from(cell.is_positive));
                        let (unit, mass) = (
                            sample.groups.get(row).map_or(row, |&unit| unit as usize),
                            sample.mass(row),
                        );
                        let deviation =
                            mass * deviations[if Some(cell.key) == cut { 2 - class } else { 0 }];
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
            total
                .iter_mut()
                .zip(shared)
                .for_each(|(total, own)| *total += change(0, own[0]) + change(1, own[1]));
            runtime.check()?;
        }
        self.estimate = sum / weights;
        total
            .iter_mut()
            .zip(pulls)
            .for_each(|(total, [mass, valued])| *total += mass * self.estimate - valued);
        total.iter_mut().for_each(|total| *total /= weights);
        (self.deviations, self.rows) = (total, self.rows.map(|rows| rows * weights));
        self.degrees = (self.degrees * weights).min(if sample.layout.grouped {
            kinds as f64
        } else {
            f64::INFINITY
        }) - 1.0;
        Ok(())
    }

    /// `firsts` says where each system's scores start in a row.
    pub fn of_sample(
        self,
        runtime: &Runtime,
        sample: &Sample,
        contests: &[Contest],
        firsts: &[usize],
    ) -> Result<Question<'static>> {
        let is_plain = !(sample.layout.grouped || sample.layout.weighted || sample.want.stratify);
        let is_textbook =
            is_plain && (self.ranking, self.average) == (Ranking::Auc, Average::Positive);
        let is_shared = sample.layout.grouped || self.average == Average::Micro;
        let (units, steps) = match sample.want.detail {
            Detail::Estimate => (Units::new(1, 1, false, false), Vec::new()),
            Detail::Replicates => laid_out(runtime, sample, contests, firsts, usize::MAX)?,
            _ => (sample.units(runtime, 1, |_, _, _| {})?, Vec::new()),
        };
        let most = (sample.rows.words > 0 && sample.want.detail > Detail::Estimate)
            .then(|| effective_of_sets(sample, contests));
        let statistics = runtime.map(firsts.iter().enumerate().collect(), |(system, &first)| {
            let mut own = Self {
                system,
                is_textbook,
                steps: steps.clone(),
                ..Self::new(self.ranking, self.average, self.scale)
            };
            own.measure(
                runtime,
                sample,
                contests.iter().map(|contest| contest.cells(runtime, sample, first)),
                is_shared,
            )?;
            if let Some([rows, units]) = most {
                own.rows = [0, 1].map(|class| own.rows[class].min(rows[class]));
                own.degrees = own.degrees.min(units[0].min(units[1]) - 1.0);
            }
            Ok(own)
        })?;
        Ok(Question {
            units,
            statistics: statistics
                .into_iter()
                .map(|own| Box::new(own) as Box<dyn Statistic>)
                .collect(),
        })
    }

    /// The bounds of an AUC: on the logit scale, and holding what a few unseen rows would do.
    fn auc_bounds(&self, variance: f64, level: Level) -> Vec<f64> {
        let (auc, z2, [n, p]) = (self.estimate, level.z * level.z, self.rows);
        let mut held = vec![(n.min(p) * auc + z2 / 2.0) / (n.min(p) + z2)];
        if variance > 1e-30 && auc > 0.0 && auc < 1.0 {
            let margin =
                level.student(self.degrees.max(1.0)) * variance.sqrt() / (auc * (1.0 - auc));
            held.extend([-margin, margin].map(|by| 1.0 / (1.0 + (1.0 - auc) / auc * (-by).exp())));
            return held;
        }
        // Newcombe's bounds use the variance that each candidate would have.
        let is_near = |x: f64| {
            let shape = 1.0 + ((n + p) / 2.0 - 1.0) * ((1.0 - x) / (2.0 - x) + x / (1.0 + x));
            (x - auc).powi(2) <= z2 * x * (1.0 - x) * shape / (n * p)
        };
        held.extend([0.0, 1.0].map(|end| {
            (0..50).fold([auc, end], |[near, far], _| {
                if is_near(near.midpoint(far)) {
                    [near.midpoint(far), far]
                } else {
                    [near, near.midpoint(far)]
                }
            })[0]
        }));
        held
    }
}

impl Statistic for Ranked {
    fn system(&self) -> usize {
        self.system
    }

    fn scale(&self) -> Scale {
        self.scale
    }

    fn value(&self, sums: &[f64]) -> Result<f64> {
        let (mut sum, mut weights) = (0.0, 0.0);
        for steps in self.steps.iter().map(|place| masses(&sums[place.clone()])) {
            let value = self.ranking.value(steps.clone());
            let weight = if self.average == Average::Weighted { totals(steps)[0] } else { 1.0 };
            if !value.is_nan() {
                (sum, weights) = (sum + weight * value, weights + weight);
            }
        }
        Ok(sum / weights)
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
        memory::try_concat(&[&self.deviations])
    }

    fn reach(&self, _: &Runtime, units: &Units, mass: f64) -> Result<Vec<f64>> {
        let unseen = mass
            / (units.mass() / units.rows as f64).max(if units.grouped {
                0.0
            } else {
                units.typical_mass()
            });
        let share = unseen
            / self.rows[1].min(if self.nearby.is_empty() { f64::INFINITY } else { self.rows[0] });
        Ok([0.0, 1.0]
            .iter()
            .map(|end| (self.estimate + share * end) / (1.0 + share))
            .chain(self.nearby.clone())
            .collect())
    }

    fn bounds(
        &self,
        runtime: &Runtime,
        units: &Units,
        level: Level,
        resampled: f64,
    ) -> Result<Vec<f64>> {
        match self.ranking {
            Ranking::Auc => Ok(self.auc_bounds(moments(runtime, units, self)?.variance, level)),
            _ => jackknife_bounds(runtime, units, self, level, resampled),
        }
    }

    fn caution(&self) -> [f64; 2] {
        [self.degrees.max(1.0), (0.25 / (self.rows[0].min(self.rows[1]) + 1.0)).powi(2)]
    }

    fn is_delong(&self) -> bool {
        self.is_textbook
    }

    fn merit(&self, _: &Units, kind: usize) -> f64 {
        self.deviations.get(kind).map_or(0.0, |deviation| -deviation)
    }
}

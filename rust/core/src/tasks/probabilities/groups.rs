//! Each group's own score, such as the AUC of one user.

use super::ScoreEvaluation;
use super::metric::{Average, ScoreMetric};
use super::one_versus_rest::steps;
use super::steps::totals;
use crate::prelude::*;
use crate::tasks::mean_over::GroupScore;
use crate::tasks::{Detail, Estimand, Needs};

impl ScoreEvaluation {
    pub(super) fn by_group(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        let Estimand { name, options, system } = of;
        let needs = Needs { systems: system + 1, stratify: false, detail: Detail::Deviations };
        let (sample, mut end) = (self.sample(runtime, needs)?, 0);
        let groups = Vec::from_iter(sample.groups.chunk_by(u32::eq).map(|rows| {
            end += rows.len();
            end - rows.len()..end
        }));
        let named = |rows: &Range<usize>, scores: Vec<f64>| {
            let count = rows.clone().map(|row| sample.rows.sums(row).rows).sum();
            GroupScore::of(sample.rows.groups[rows.start], count, scores)
        };
        let ScoreMetric::Ranked(ranking, average) = name.parse()? else {
            // Any other metric is a function of sums, and each group is a unit with its own.
            let problem = self.ask(runtime, name, options, needs)?;
            let (units, slots) = (&problem.units, problem.units.slots(system));
            let each = groups.iter().enumerate().map(|(unit, rows)| {
                let mut sums = vec![0.0; units.stride];
                for share in units.shares_in(unit, slots.clone()) {
                    sums[share.slot as usize - slots.start] = share.amount;
                }
                Ok(named(rows, vec![problem.statistics[system].value(&sums)?]))
            });
            return each.collect();
        };
        let average = if self.counts.columns.is_single() { Average::Positive } else { average };
        let rankings = self.rankings(average, options)?;
        let parts = runtime.map(groups.chunks(1024).collect(), |some| {
            let mut cells = Vec::new();
            let each = some.iter().map(|rows| {
                let each = rankings.iter().map(|one| {
                    cells.clear();
                    one.gather(&sample.rows, rows.clone(), self.first(system), &mut cells);
                    cells.sort_unstable_by_key(|cell| cell.key);
                    let masses = steps(&sample, &cells).map(|(step, _)| step.masses);
                    [ranking.value(masses.clone()), totals(masses)[0]]
                });
                let found = Vec::from_iter(each);
                let defined = found.iter().filter(|[score, _]| !score.is_nan());
                let [sum, mass] = defined.fold([0.0; 2], |[sum, mass], [score, positives]| {
                    [sum + score * positives, mass + positives]
                });
                match average {
                    Average::Weighted => named(rows, vec![sum / mass]),
                    _ => named(rows, found.iter().map(|[score, _]| *score).collect()),
                }
            });
            Ok(Vec::from_iter(each))
        })?;
        Ok(parts.into_iter().flatten().collect())
    }
}

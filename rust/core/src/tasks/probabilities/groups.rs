//! Each group's own score, such as the AUC of one user.

use super::ScoreEvaluation;
use super::metric::{Average, ScoreMetric};
use super::one_versus_rest::steps;
use super::steps::{totals, weighted_mean};
use crate::prelude::*;
use crate::tasks::mean_over::GroupScore;
use crate::tasks::{Detail, Estimand, Needs};

impl ScoreEvaluation {
    pub(super) fn by_group(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        let Estimand { name, options, system } = of;
        let metric @ ScoreMetric::Ranked(ranking, average) = name.parse()? else {
            return self.sums_by_group(runtime, of);
        };
        metric.check_fits(name, self.spec.multilabel)?;
        self.check_ranked()?;
        let rows = &*self.counts.rows(runtime)?;
        let order = rows.by_group(runtime)?;
        let groups = Vec::from_iter(order.chunk_by(|a, b| a.0 == b.0));
        let average = if self.counts.columns.is_single() { Average::Positive } else { average };
        let rankings = self.rankings(average, options)?;
        let parts = runtime.map(groups.chunks(1024).collect(), |some| {
            let mut cells = Vec::new();
            let each = some.iter().map(|group| {
                let own = group.iter().map(|&(_, row)| row);
                // A group's rows lie anywhere, so all are asked for before any is read.
                for row in own.clone() {
                    prefetch(rows.scores.as_ptr().wrapping_add(row * rows.width));
                    prefetch(rows.truth.as_ptr().wrapping_add(row));
                }
                let count = own.clone().map(|row| rows.sums(row).rows).sum();
                let each = rankings.iter().map(|one| {
                    cells.clear();
                    one.gather(rows, own.clone(), self.first(system), &mut cells);
                    cells.sort_unstable_by_key(|cell| cell.key);
                    let masses = steps(rows, &cells).map(|(step, _)| step.masses);
                    [totals(masses.clone())[0], ranking.value(masses)]
                });
                match average {
                    Average::Weighted => GroupScore::of(group[0].0, count, [weighted_mean(each)]),
                    _ => GroupScore::of(group[0].0, count, each.map(|[_, score]| score)),
                }
            });
            Ok(Vec::from_iter(each))
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// Any metric but a ranking's is a function of sums, and each group is a unit with its own.
    fn sums_by_group(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        let needs = Needs { systems: of.system + 1, stratify: false, detail: Detail::Deviations };
        let problem = self.ask(runtime, of.name, of.options, needs)?;
        let (units, slots) = (&problem.units, problem.units.slots(of.system));
        let rows = self.counts.rows(runtime)?;
        let order = rows.by_group(runtime)?;
        let each = order.chunk_by(|a, b| a.0 == b.0).enumerate().map(|(unit, group)| {
            let mut sums = vec![0.0; units.stride];
            for share in units.shares_in(unit, slots.clone()) {
                sums[share.slot as usize - slots.start] = share.amount;
            }
            let count = group.iter().map(|&(_, row)| rows.sums(row).rows).sum();
            Ok(GroupScore::of(group[0].0, count, [problem.statistics[of.system].value(&sums)?]))
        });
        each.collect()
    }
}

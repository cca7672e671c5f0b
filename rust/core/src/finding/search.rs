//! Tests each condition and each pair, and corrects for how many there were.
//!
//! A candidate's p-value is the largest hypergeometric tail of its mistakes within any parent: all
//! the rows, and for a pair each half. So a pair is found only if both halves matter. For two
//! systems the draws are the rows that were fixed or broken, and the sign test must agree too. If
//! hardly any were fixed, those draws cannot tell one slice from another, so all rows are drawn.

use std::mem::discriminant;

use super::census::SearchPlan;
use super::clusters::{Clusters, Draws};
use super::conditions::{Condition, Conditions};
use super::counting::{PairCounts, SliceCount};
use super::held::RowIndex;
use crate::prelude::*;
use crate::stats::distributions::{exact_interval, sign_test};

const MOST_FINDINGS: usize = 20;
/// So many of the strongest are tested with groups, and looked at for findings that differ.
const MOST_COMPARED: usize = 10_000;

pub struct Finding {
    pub conditions: Vec<Condition>,
    pub count: SliceCount,
    /// Of its share of bad rows, at the corrected level.
    pub interval: [f64; 2],
    pub p_value: f64,
    pub p_adjusted: f64,
}

#[derive(Default)]
pub struct Findings {
    pub total: SliceCount,
    pub candidates: usize,
    pub findings: Vec<Finding>,
    /// In a slice of a tenth of the draws, the fewest bad ones that would be found, and its draws.
    pub detectable: Option<Draws>,
    pub draws_changes: bool,
}

struct Candidate {
    ln_p: f64,
    /// The positions of its conditions, in rising order.
    conditions: Vec<usize>,
    count: SliceCount,
    /// What one of its rows is worth in independent rows.
    worth: f64,
}

pub(super) struct Search<'a> {
    pub conditions: &'a Conditions,
    pub counts: &'a PairCounts,
    pub plan: &'a SearchPlan,
    pub is_comparison: bool,
    pub draws_changes: bool,
}

impl Search<'_> {
    pub fn run(&self, runtime: &Runtime) -> Result<Findings> {
        let (candidates, mut passed) = self.test_rows(runtime)?;
        let index = RowIndex::new(&self.counts.held, self.conditions.codes);
        let is_grouped = index.rows.first().is_some_and(|row| row.group.is_some());
        let clusters = is_grouped.then(|| Clusters::new(&index));
        if let Some(clusters) = &clusters {
            runtime.for_each(passed.iter_mut(), |own| {
                self.test_groups(own, &index, clusters);
                Ok(())
            })?;
            passed.sort_by(|a, b| a.ln_p.total_cmp(&b.ln_p));
        }
        let (mut findings, mut p_adjusted) = (Vec::<Finding>::new(), 0.0_f64);
        // For each held row a bit for each finding that has it, and the mistakes held of each.
        let (mut marks, mut sizes) = (vec![0_u32; index.rows.len()], Vec::new());
        for (rank, candidate) in passed.iter().enumerate() {
            // Holm's correction.
            let (p_value, count) = (candidate.ln_p.exp(), candidate.count);
            p_adjusted = p_adjusted.max(p_value * (candidates - rank) as f64);
            if p_adjusted > self.plan.alpha || findings.len() == MOST_FINDINGS {
                break;
            }
            runtime.check()?;
            let (own, mut size) = (self.of(&candidate.conditions), 0);
            let (rows, mut shared) = (index.meeting(&own), vec![0; findings.len()]);
            for &row in &rows {
                let bad = u64::from(index.rows[row as usize].count.bad);
                set_bits(marks[row as usize].into()).for_each(|other| shared[other] += bad);
                size += bad;
            }
            let mut others = findings.iter().zip(&sizes).zip(shared);
            if others.any(|((other, &its), both)| {
                is_within(&own, other) || is_near_copy((&own, count), other, [size, its, both])
            }) {
                continue;
            }
            rows.iter().for_each(|&row| marks[row as usize] |= 1 << findings.len());
            sizes.push(size);
            let [bad, rows] = [count.bad, count.rows].map(|own| f64::from(own) * candidate.worth);
            let interval = exact_interval(bad, rows, self.plan.alpha / 2.0 / candidates as f64);
            let conditions = own.into_iter().cloned().collect();
            findings.push(Finding { conditions, count, interval, p_value, p_adjusted });
        }
        let total = self.counts.get(&(0..1), &(0..1));
        let detectable = self.detectable(total, clusters.as_ref(), candidates);
        Ok(Findings { total, candidates, findings, detectable, draws_changes: self.draws_changes })
    }

    fn of(&self, positions: &[usize]) -> Vec<&Condition> {
        positions.iter().map(|&at| &self.conditions.all[at]).collect()
    }

    fn draws(&self, of: SliceCount) -> Draws {
        [of.bad, if self.draws_changes { of.bad + of.fixed } else { of.rows }].map(f64::from)
    }

    /// How many candidates there are, and the strongest in order, if the rows are independent.
    fn test_rows(&self, runtime: &Runtime) -> Result<(usize, Vec<Candidate>)> {
        let (all, counts, plan) = (&self.conditions.all, self.counts, self.plan);
        let total = counts.get(&(0..1), &(0..1));
        let alone = Vec::from_iter(all.iter().map(|own| counts.get(&own.codes, &(0..1))));
        let keep_strongest = |passed: &mut Vec<Candidate>| {
            let order = |a: &Candidate, b: &Candidate| a.conditions.cmp(&b.conditions);
            passed.sort_unstable_by(|a, b| a.ln_p.total_cmp(&b.ln_p).then_with(|| order(a, b)));
            passed.truncate(MOST_COMPARED);
        };
        let start = || (0_usize, 0_usize, Vec::new());
        let parts = runtime.fold(0..all.len(), start, |(tried, failed, passed), last| {
            let partners = usize::from(plan.has_pairs) * last.min(self.conditions.dense);
            for first in (0..partners).map(Some).chain([None]) {
                let (count, parents) = match first {
                    None => (alone[last], [total; 3]),
                    Some(first) => {
                        let both = counts.get(&all[last].codes, &all[first].codes);
                        (both, [alone[first], alone[last], total])
                    }
                };
                // Sizes say nothing of the outcomes, so pruning by size needs no correction.
                if count.rows < plan.min_rows || parents.iter().any(|own| own.rows == count.rows) {
                    continue;
                }
                // Under Holm's rule a p-value must beat alpha over the number of those that fail.
                let most = (plan.alpha / (*failed + 1) as f64).ln();
                let parents = parents.map(|own| (self.draws(count), self.draws(own)));
                let ln_p = self.ln_p_value(count, &parents, most);
                (*tried, *failed) = (*tried + 1, *failed + usize::from(ln_p > most));
                if ln_p <= most {
                    let conditions = first.into_iter().chain([last]).collect();
                    passed.push(Candidate { ln_p, conditions, count, worth: 1.0 });
                }
            }
            if passed.len() > 2 * MOST_COMPARED {
                keep_strongest(passed);
            }
            Ok(())
        })?;
        let tried = parts.iter().map(|part| part.0).sum::<usize>();
        let mut passed = Vec::from_iter(parts.into_iter().flat_map(|part| part.2));
        keep_strongest(&mut passed);
        let bound = |rank: usize| (plan.alpha / (tried - rank) as f64).ln();
        let held = passed.iter().enumerate().take_while(|(rank, own)| own.ln_p <= bound(*rank));
        passed.truncate(held.count());
        Ok((tried, passed))
    }

    /// Raises a candidate's p-value to that of its effective counts, rounded against it.
    fn test_groups(&self, candidate: &mut Candidate, index: &RowIndex, clusters: &Clusters) {
        let conditions = self.of(&candidate.conditions);
        let sums = |conditions: &[&Condition]| clusters.sums(&index.meeting(conditions));
        let inside = sums(&conditions);
        let halves = conditions.iter().filter(|_| conditions.len() > 1).map(|half| sums(&[half]));
        let sides = clusters.effective(&inside, true).and_then(|[bad, all]| {
            candidate.worth = all / self.draws(candidate.count)[1];
            let own = [bad.floor(), all.ceil()];
            let each = halves.chain([clusters.whole.clone()]).map(|mut rest| {
                let pairs = rest.as_flattened_mut().iter_mut().zip(inside.as_flattened());
                pairs.for_each(|(count, own)| *count -= own);
                let [bad, all] = clusters.effective(&rest, false)?;
                Some((own, [own[0] + bad.ceil().min(all.floor()), own[1] + all.floor()]))
            });
            each.collect::<Option<Vec<_>>>()
        });
        let ln_p = sides.map_or(0.0, |own| self.ln_p_value(candidate.count, &own, 0.0));
        candidate.ln_p = candidate.ln_p.max(ln_p);
    }

    /// From a candidate's draws beside each parent's. A result over `most` is only a lower bound.
    fn ln_p_value(&self, count: SliceCount, parents: &[(Draws, Draws)], most: f64) -> f64 {
        let mut ln_p = f64::NEG_INFINITY;
        for &(own, parent) in parents {
            ln_p = if ln_p > most { return ln_p } else { ln_p.max(ln_tail(own, parent, most)) };
        }
        let [bad, mut draws] = parents[0].0;
        if !self.draws_changes {
            draws = bad + (bad * f64::from(count.fixed) / f64::from(count.bad.max(1))).ceil();
        }
        if self.is_comparison && ln_p <= most { ln_p.max(sign_test(bad, draws).ln()) } else { ln_p }
    }

    fn detectable(&self, of: SliceCount, groups: Option<&Clusters>, tried: usize) -> Option<Draws> {
        let all = self.draws(of);
        let effective = groups.map_or(Some(all), |own| own.effective(&own.whole, false))?;
        let [marked, total] = effective.map(f64::round);
        let (size, most) = ((total / 10.0).ceil(), (self.plan.alpha / tried.max(1) as f64).ln());
        let (mut low, mut high) = (0.0, size.min(marked) + 1.0);
        while high - low > 1.0 {
            let bad = ((low + high) / 2.0).floor();
            let is_found = self.ln_p_value(of, &[([bad, size], [marked, total])], most) <= most;
            *(if is_found { &mut high } else { &mut low }) = bad;
        }
        (high <= size.min(marked)).then(|| [high, size].map(|own| (own * all[1] / total).round()))
    }
}

/// Whether it only narrows the other's ranges. A pair was tested against each of its own halves.
fn is_within(own: &[&Condition], other: &Finding) -> bool {
    let holds =
        |a: &Condition, b: &Condition| a.codes.start <= b.codes.start && b.codes.end <= a.codes.end;
    let is_half =
        matches!(&other.conditions[..], [only] if own.iter().any(|b| b.codes == only.codes));
    !is_half && other.conditions.iter().all(|a| own.iter().any(|b| holds(a, b)))
}

/// Whether they are of like size and share over half of all their mistakes, or one only moves the
/// other's cuts.
fn is_near_copy(
    (own, count): (&[&Condition], SliceCount),
    other: &Finding,
    [a, b, shared]: [u64; 3],
) -> bool {
    let [rows, its] = [count.rows, other.count.rows].map(f64::from);
    let is_alike = |(a, b): (&&Condition, &Condition)| {
        a.column == b.column && discriminant(&a.operand) == discriminant(&b.operand)
    };
    let is_moved = own.len() == other.conditions.len()
        && own.iter().zip(&other.conditions).all(is_alike)
        && 2 * shared > a.min(b);
    3 * shared > a + b && rows.min(its) > 0.55 * rows.max(its) || is_moved
}

/// The logarithm of the chance of `k` or more marked items in `n`, drawn from `marked` in `all`.
/// At or under the mean the chance is taken as 1. A result over `most` is only a lower bound.
fn ln_tail([k, n]: Draws, [marked, all]: Draws, most: f64) -> f64 {
    if k * all <= n * marked {
        return 0.0;
    }
    let ln_choose =
        |n: f64, k: f64| libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    let first = ln_choose(marked, k) + ln_choose(all - marked, n - k) - ln_choose(all, n);
    let (mut sum, mut term, mut at) = (1.0, 1.0, k);
    while first <= most && term > 1e-12 * sum {
        term *= (marked - at) * (n - at) / ((at + 1.0) * (all - marked - n + at + 1.0));
        (sum, at) = (sum + term, at + 1.0);
    }
    (first + sum.ln()).min(0.0)
}

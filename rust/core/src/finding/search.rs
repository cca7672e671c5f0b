//! Tests each condition and each pair, and corrects for how many there were.
//!
//! A candidate's p-value is the largest hypergeometric tail of its mistakes within any parent: all
//! the rows, and for a pair each half. So a pair is found only if both halves matter. Two systems
//! share alpha between two such tests. One draws only the rows that were fixed or broken, and has no
//! power if hardly any were fixed. The other draws all rows. The sign test must agree too.

use std::f64::consts::LN_2;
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
/// Among all rows, a fixed one cancels so many broken ones: one for the net loss, and two for the
/// variance that it adds.
const CANCELLED: f64 = 3.0;

/// A candidate's draws, beside each parent's. Empty if they cannot be tested.
type Sides<'a> = &'a [(Draws, Draws)];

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
    /// In a slice of a tenth of the rows, the fewest bad ones that would be found, and its rows.
    pub detectable: Option<Draws>,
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
}

impl Search<'_> {
    pub fn run(&self, runtime: &Runtime) -> Result<Findings> {
        let (candidates, mut passed) = self.test_rows(runtime)?;
        let index = RowIndex::new(&self.counts.held, self.conditions.codes);
        let is_grouped = index.rows.first().is_some_and(|row| row.group.is_some());
        let kinds = [all_rows, changes].into_iter().take(1 + usize::from(self.is_comparison));
        let clusters =
            Vec::from_iter(kinds.filter(|_| is_grouped).map(|own| Clusters::new(&index, own)));
        if is_grouped {
            runtime.for_each(passed.iter_mut(), |own| {
                self.test_groups(own, &index, &clusters);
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
        let detectable = self.detectable(all_rows(total), clusters.first(), candidates);
        Ok(Findings { total, candidates, findings, detectable })
    }

    fn of(&self, positions: &[usize]) -> Vec<&Condition> {
        positions.iter().map(|&at| &self.conditions.all[at]).collect()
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
                let of_rows = parents.map(|own| (all_rows(count), all_rows(own)));
                let of_changes = parents.map(|own| (changes(count), changes(own)));
                let ln_p = self.ln_p_value(count, [&of_rows, &of_changes], changes(count), most);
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
    fn test_groups(&self, candidate: &mut Candidate, index: &RowIndex, kinds: &[Clusters]) {
        let conditions = self.of(&candidate.conditions);
        let (rows, halves) = (index.meeting(&conditions), conditions.iter());
        let halves = halves.filter(|_| conditions.len() > 1).map(|half| index.meeting(&[half]));
        let (halves, mut sides) = (Vec::from_iter(halves), [Vec::new(), Vec::new()]);
        let mut tosses = [0.0; 2];
        for (kind, clusters) in kinds.iter().enumerate() {
            let inside = clusters.sums(&rows);
            let Some([bad, all]) = clusters.effective(&inside, true) else { continue };
            let own = [bad.floor(), all.ceil()];
            match kind {
                0 => candidate.worth = all / f64::from(candidate.count.rows),
                _ => tosses = own,
            }
            let parents = halves.iter().map(|half| clusters.sums(half));
            let each = parents.chain([clusters.whole.clone()]).map(|mut rest| {
                let pairs = rest.as_flattened_mut().iter_mut().zip(inside.as_flattened());
                pairs.for_each(|(count, own)| *count -= own);
                let [bad, all] = clusters.effective(&rest, false)?;
                Some((own, [own[0] + bad.ceil().min(all.floor()), own[1] + all.floor()]))
            });
            sides[kind] = each.collect::<Option<_>>().unwrap_or_default();
        }
        let ln_p = self.ln_p_value(candidate.count, [&sides[0], &sides[1]], tosses, 0.0);
        candidate.ln_p = candidate.ln_p.max(ln_p);
    }

    /// From the draws of all rows and of changes. A result over `most` is only a lower bound.
    fn ln_p_value(&self, count: SliceCount, kinds: [Sides; 2], tosses: Draws, most: f64) -> f64 {
        let largest = |sides: Sides, cancelled: f64| {
            let mut ln_p = if sides.is_empty() { 0.0 } else { f64::NEG_INFINITY };
            for &([bad, size], [marked, all]) in sides {
                let lost = (bad * cancelled / f64::from(count.bad.max(1))).ceil().min(bad);
                let tail = || ln_tail([bad - lost, size], [marked - lost, all], most);
                ln_p = if ln_p > most { return ln_p } else { ln_p.max(tail()) };
            }
            ln_p
        };
        if !self.is_comparison {
            return largest(kinds[0], 0.0);
        }
        let of_rows = largest(kinds[0], CANCELLED * f64::from(count.fixed));
        let ln_p = (of_rows.min(largest(kinds[1], 0.0)) + LN_2).min(0.0);
        if ln_p <= most { ln_p.max(sign_test(tosses[0], tosses[1]).ln()) } else { ln_p }
    }

    fn detectable(&self, all: Draws, groups: Option<&Clusters>, tried: usize) -> Option<Draws> {
        let effective = groups.map_or(Some(all), |own| own.effective(&own.whole, false))?;
        let [marked, total] = effective.map(f64::round);
        let (size, most) = ((total / 10.0).ceil(), (self.plan.alpha / tried.max(1) as f64).ln());
        let (mut low, mut high) = (0.0, size.min(marked) + 1.0);
        while high - low > 1.0 {
            let bad = ((low + high) / 2.0).floor();
            let kinds = [&[([bad, size], [marked, total])][..], &[]];
            let is_found = self.ln_p_value(SliceCount::default(), kinds, [bad; 2], most) <= most;
            *(if is_found { &mut high } else { &mut low }) = bad;
        }
        (high <= size.min(marked)).then(|| [high, size].map(|own| (own * all[1] / total).round()))
    }
}

fn all_rows(of: SliceCount) -> Draws {
    [of.bad, of.rows].map(f64::from)
}

fn changes(of: SliceCount) -> Draws {
    [of.bad, of.bad + of.fixed].map(f64::from)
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

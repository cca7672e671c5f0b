//! Tests each condition and each pair, and corrects for how many there were.
//!
//! A candidate's p-value is the largest hypergeometric tail of its mistakes within any parent: all
//! the rows, and for a pair each half. So a pair is found only if both halves matter. For two
//! systems the draws are the rows that were fixed or broken, and the sign test must agree too.

use std::mem::discriminant;

use super::census::{Census, RowOutcome};
use super::conditions::{Condition, on_values, on_words};
use crate::base::parallel::{Runtime, lock};
use crate::stats::distributions::{exact_interval, sign_test};
use crate::{Result, refuse, vectorized};

const MOST_CANDIDATES: usize = 200_000_000;
const MOST_BITMAP_BYTES: usize = 2 << 30;
const MOST_FINDINGS: usize = 20;
/// So many of the strongest are looked at for findings that differ.
const MOST_COMPARED: usize = 2000;

pub struct SearchPlan {
    pub has_pairs: bool,
    pub min_rows: usize,
    pub alpha: f64,
    pub is_comparison: bool,
}

#[derive(Clone, Copy, Default)]
pub struct SliceCount {
    pub rows: u32,
    /// Wrong, or broken.
    pub bad: u32,
    pub fixed: u32,
}

pub struct Finding {
    pub conditions: Vec<Condition>,
    pub count: SliceCount,
    /// Of its share of bad rows, at the corrected level.
    pub interval: [f64; 2],
    pub p_value: f64,
    pub p_adjusted: f64,
}

pub struct Findings {
    pub columns: Vec<String>,
    pub total: SliceCount,
    pub candidates: usize,
    pub findings: Vec<Finding>,
}

/// A bit for each row.
struct RowSet(Vec<u64>);

impl RowSet {
    fn of(size: usize, rows: impl Iterator<Item = u32>) -> Self {
        let mut bits = vec![0; size.div_ceil(64)];
        rows.for_each(|row| bits[row as usize / 64] |= 1 << (row % 64));
        Self(bits)
    }

    fn has(&self, row: u32) -> bool {
        self.0[row as usize / 64] >> (row % 64) & 1 == 1
    }

    fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    #[inline(always)]
    fn shared(&self, other: &Self) -> u32 {
        let mut count = 0;
        for (a, b) in self.0.iter().zip(&other.0) {
            count += u64::from((a & b).count_ones());
        }
        count as u32
    }
}

/// A condition's position, with words after all others, and that of any second one.
type Candidate = (usize, Option<usize>);

#[derive(Default)]
struct Tested {
    count: usize,
    /// Those that would pass without a correction, each with the logarithm of its p-value.
    passed: Vec<(f64, Candidate, SliceCount)>,
}

pub fn search(runtime: &Runtime, census: &Census, plan: &SearchPlan) -> Result<Findings> {
    let all = &*lock(&census.rows);
    let (size, features) = (all.outcomes.len(), || all.features.iter());
    let values = Vec::from_iter(features().flat_map(|own| on_values(own, plan.min_rows)));
    let words = Vec::from_iter(features().flat_map(|own| on_words(own, plan.min_rows)));
    let pairs = usize::from(plan.has_pairs) * values.len() * (values.len() / 2 + words.len());
    if pairs > MOST_CANDIDATES || values.len() * (size / 8) > MOST_BITMAP_BYTES {
        refuse!(
            "{} conditions on {size} rows are too many to search", values.len() + words.len();
            "search fewer columns, or slices with more rows"
        );
    }
    let with = |outcome| {
        RowSet::of(size, (0..size as u32).filter(|&row| all.outcomes[row as usize] == outcome))
    };
    let (bad, fixed) = (with(RowOutcome::Bad), with(RowOutcome::Fixed));
    let count = |set: &RowSet| SliceCount {
        rows: set.shared(set),
        bad: set.shared(&bad),
        fixed: set.shared(&fixed),
    };
    let total = count(&RowSet::of(size, 0..size as u32));
    let sets = runtime.map(values.iter().collect(), |(_, lists)| {
        Ok(RowSet::of(size, lists.iter().flat_map(|rows| rows.iter().copied())))
    })?;
    let alone = Vec::from_iter(sets.iter().map(count));
    let try_out = |tested: &mut Tested, candidate, own: SliceCount, halves: &[SliceCount]| {
        // Sizes say nothing of the outcomes, so leaving candidates out by size needs no correction.
        let parents = || halves.iter().chain([&total]);
        if own.rows as usize >= plan.min_rows && parents().all(|parent| own.rows < parent.rows) {
            tested.count += 1;
            let ln_p = ln_p_value(own, parents(), plan.is_comparison);
            tested.passed.extend((ln_p <= plan.alpha.ln()).then_some((ln_p, candidate, own)));
        }
    };
    let parts = runtime.fold(0..sets.len() + words.len(), Tested::default, |tested, first| {
        let partners = 0..if plan.has_pairs { first.min(sets.len()) } else { 0 };
        if let Some(set) = sets.get(first) {
            try_out(tested, (first, None), alone[first], &[]);
            let (own_bad, own_fixed) = (set.and(&bad), set.and(&fixed));
            for second in partners {
                let other = &sets[second];
                let both = vectorized!(runtime.simd, |_simd| SliceCount {
                    rows: set.shared(other),
                    bad: own_bad.shared(other),
                    fixed: if plan.is_comparison { own_fixed.shared(other) } else { 0 },
                });
                try_out(tested, (first, Some(second)), both, &[alone[first], alone[second]]);
            }
        } else {
            let within = |set: Option<&RowSet>| {
                let rows = words[first - sets.len()].1.iter();
                rows.filter(|&&row| set.is_none_or(|set| set.has(row))).fold(
                    SliceCount::default(),
                    |sum, &row| SliceCount {
                        rows: sum.rows + 1,
                        bad: sum.bad + u32::from(bad.has(row)),
                        fixed: sum.fixed + u32::from(fixed.has(row)),
                    },
                )
            };
            let own = within(None);
            try_out(tested, (first, None), own, &[]);
            for second in partners {
                try_out(
                    tested,
                    (first, Some(second)),
                    within(Some(&sets[second])),
                    &[own, alone[second]],
                );
            }
        }
        runtime.check()
    })?;
    let candidates = parts.iter().map(|part| part.count).sum::<usize>();
    let mut passed = Vec::from_iter(parts.into_iter().flat_map(|part| part.passed));
    passed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

    let condition =
        |at: usize| values.get(at).map_or_else(|| &words[at - values.len()].0, |own| &own.0);
    let rows_of = |at: usize| match sets.get(at) {
        Some(set) => RowSet(set.0.clone()),
        None => RowSet::of(size, words[at - sets.len()].1.iter().copied()),
    };
    let (mut shown, mut p_adjusted) = (Vec::<(Finding, RowSet)>::new(), 0.0_f64);
    for (rank, &(ln_p, (first, second), count)) in passed.iter().enumerate().take(MOST_COMPARED) {
        // Holm's correction.
        p_adjusted = p_adjusted.max(ln_p.exp() * (candidates - rank) as f64);
        if p_adjusted > plan.alpha || shown.len() == MOST_FINDINGS {
            break;
        }
        runtime.check()?;
        let rows = second.iter().fold(rows_of(first), |rows, &at| rows.and(&sets[at]));
        let conditions = Vec::from_iter(second.into_iter().chain([first]).map(condition).cloned());
        if !shown
            .iter()
            .any(|(other, set)| is_near_copy((&conditions, count), other, rows.shared(set)))
        {
            let tail = plan.alpha / 2.0 / candidates as f64;
            let interval = exact_interval(count.bad.into(), count.rows.into(), tail);
            shown.push((
                Finding { conditions, count, interval, p_value: ln_p.exp(), p_adjusted },
                rows,
            ));
        }
    }
    let columns = features().map(|own| own.name.clone()).collect();
    Ok(Findings {
        columns,
        total,
        candidates,
        findings: shown.into_iter().map(|own| own.0).collect(),
    })
}

/// Whether over half of their rows together are shared, or one only moves the other's cuts.
fn is_near_copy(
    (conditions, count): (&[Condition], SliceCount),
    other: &Finding,
    shared: u32,
) -> bool {
    let kinds = |own: &[Condition]| {
        Vec::from_iter(own.iter().map(|own| (own.column.clone(), discriminant(&own.operand))))
    };
    let [a, b, shared] = [count.rows, other.count.rows, shared].map(u64::from);
    3 * shared > a + b || 2 * shared > a.min(b) && kinds(conditions) == kinds(&other.conditions)
}

fn ln_p_value<'a>(
    own: SliceCount,
    parents: impl Iterator<Item = &'a SliceCount>,
    is_comparison: bool,
) -> f64 {
    let draws = |of: SliceCount| {
        [of.bad, if is_comparison { of.bad + of.fixed } else { of.rows }].map(f64::from)
    };
    let tails = parents.map(|&parent| ln_upper_tail(draws(own), draws(parent)));
    let signs = is_comparison.then(|| sign_test(draws(own)[0], draws(own)[1]).ln());
    tails.chain(signs).fold(f64::NEG_INFINITY, f64::max)
}

/// The logarithm of the chance of `k` or more marked items in `n`, drawn from `marked` in `all`.
/// At or under the mean, the chance is taken as 1.
fn ln_upper_tail([k, n]: [f64; 2], [marked, all]: [f64; 2]) -> f64 {
    if k * all <= n * marked {
        return 0.0;
    }
    let ln_choose =
        |n: f64, k: f64| libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    let first = ln_choose(marked, k) + ln_choose(all - marked, n - k) - ln_choose(all, n);
    let (mut sum, mut term, mut at) = (1.0, 1.0, k);
    while term > 1e-12 * sum {
        term *= (marked - at) * (n - at) / ((at + 1.0) * (all - marked - n + at + 1.0));
        (sum, at) = (sum + term, at + 1.0);
    }
    (first + sum.ln()).min(0.0)
}

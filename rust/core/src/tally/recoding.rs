//! Sorts, joins and thins lists of labels, and moves cells to the codes that result.

use std::cmp::Ordering;

use super::Cell;
use crate::prelude::*;

/// A list of labels once it is sorted.
pub struct SortedLabels {
    pub list: Arc<[Label]>,
    /// The new code of each old one; empty if they are the same.
    pub codes: Vec<u32>,
}

impl SortedLabels {
    pub fn of(runtime: &Runtime, labels: Vec<Label>) -> Result<Self> {
        if labels.is_sorted() {
            memory::check_room::<Label>(labels.len())?;
            return Ok(Self { list: labels.into(), codes: Vec::new() });
        }
        memory::check_room::<([u64; 2], u32, Label)>(labels.len())?;
        // Each is a label's lead, and then its code.
        let mut keys: Vec<_> =
            labels.iter().zip(0..).map(|(l, code)| l.lead() << 32 | code).collect();
        let label = |key: &u128| &labels[*key as u32 as usize];
        runtime.sort_by(&mut keys, u128::cmp)?;
        for tied in keys.chunk_by_mut(|x, y| x >> 32 == y >> 32).filter(|tied| tied.len() > 1) {
            runtime.sort_by(tied, |x, y| label(x).cmp(label(y)))?;
        }
        let mut codes = vec![0; keys.len()];
        keys.iter().zip(0..).for_each(|(&old, new)| codes[old as u32 as usize] = new);
        Ok(Self { list: keys.iter().map(label).cloned().collect(), codes })
    }

    /// The new codes of these old ones, or of all if there are none.
    pub fn codes_of(&self, old: &[u32]) -> Cow<'_, [u32]> {
        match old {
            [] => Cow::Borrowed(&self.codes),
            _ => old.iter().map(|&code| *self.codes.get(code as usize).unwrap_or(&code)).collect(),
        }
    }
}

/// An empty list of codes leaves them as they are.
#[inline(always)]
pub fn recode(cell: Cell, [labels, groups, slices]: [&[u32]; 3]) -> Cell {
    let new = |codes: &[u32], code: u32| codes.get(code as usize).copied().unwrap_or(code);
    let [truth, a, b] = cell.labels().map(|code| new(labels, code));
    Cell::new(new(slices, cell.slice()), new(groups, cell.group()), truth, a, b)
}

/// The labels of two lists, and where those of each went.
type Union = (Arc<[Label]>, [Vec<u32>; 2]);

/// Joins two sorted lists.
pub fn union(left: &Arc<[Label]>, right: &Arc<[Label]>) -> Result<Union> {
    if left == right {
        return Ok((left.clone(), Default::default()));
    }
    memory::check_room::<(Label, [&Label; 2], u32)>(left.len() + right.len())?;
    let (mut all, mut codes) =
        (Vec::new(), [left, right].map(|list| Vec::with_capacity(list.len())));
    loop {
        let (next, sides) = match (left.get(codes[0].len()), right.get(codes[1].len())) {
            (Some(one), Some(other)) => match one.cmp(other) {
                Ordering::Less => (one, 0..1),
                Ordering::Equal => (one, 0..2),
                Ordering::Greater => (other, 1..2),
            },
            (Some(one), None) => (one, 0..1),
            (None, Some(other)) => (other, 1..2),
            (None, None) => break,
        };
        codes[sides].iter_mut().for_each(|codes| codes.push(all.len() as u32));
        all.push(next);
    }
    let whole = [left, right].into_iter().find(|list| list.len() == all.len());
    codes.iter_mut().filter(|codes| codes.len() == all.len()).for_each(Vec::clear);
    Ok((whole.cloned().unwrap_or_else(|| all.into_iter().cloned().collect()), codes))
}

/// Where a sorted list has both bools and numbers, makes numbers of the bools.
pub fn bools_as_numbers(list: &Arc<[Label]>) -> Result<(Arc<[Label]>, Vec<u32>)> {
    let bools = list.partition_point(|label| matches!(label, Label::Bool(_)));
    if bools == 0 || !matches!(list.get(bools), Some(Label::Int(_))) {
        return Ok((list.clone(), Vec::new()));
    }
    let numbers = list[..bools].iter().map(Label::key).collect();
    let (all, [_, mut of_rest]) = union(&numbers, &list[bools..].into())?;
    if of_rest.is_empty() {
        of_rest.extend(0..all.len() as u32);
    }
    let of_bools = numbers.iter().map(|number| all.partition_point(|l| l < number) as u32);
    let codes = of_bools.chain(of_rest).collect();
    Ok((all, codes))
}

/// The labels that are `used`, and the new code of each that is.
pub fn keep_used(labels: &[Label], used: &[bool]) -> (Arc<[Label]>, Vec<u32>) {
    let kept = labels.iter().zip(used).filter(|(_, used)| **used).map(|(label, _)| label.clone());
    let codes =
        used.iter().scan(0, |next, &used| Some(std::mem::replace(next, *next + u32::from(used))));
    (kept.collect(), codes.collect())
}

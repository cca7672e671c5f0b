//! The codes of some rows, for what the counts of pairs cannot tell.
//!
//! Without groups these are mistakes, which show whether two findings are near copies. Equal rows
//! are held once, and of too many only those with the lowest hashes, so the sample does not depend
//! on their order. With groups every row is held.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::conditions::Condition;
use super::counting::{RowOutcome, SliceCount};
use crate::prelude::*;

const MOST_SAMPLED: usize = 1 << 15;

pub struct HeldRow {
    pub group: Option<u64>,
    pub count: SliceCount,
    codes: Box<[u32]>,
}

#[derive(Default)]
pub struct HeldRows {
    by_hash: HashMap<u64, HeldRow>,
    /// A hash needs so many leading zeros.
    zeros: u32,
}

impl HeldRows {
    pub fn add(&mut self, codes: &[u32], group: Option<u64>, outcome: RowOutcome) {
        let hash = xxh3_64_with_seed(bytemuck::cast_slice(codes), group.unwrap_or(0));
        self.enter(hash, SliceCount::of(outcome, 1), group, || codes.into());
    }

    fn enter(
        &mut self,
        hash: u64,
        count: SliceCount,
        group: Option<u64>,
        codes: impl FnOnce() -> Box<[u32]>,
    ) {
        if hash.leading_zeros() >= self.zeros {
            let new = || HeldRow { group, count: SliceCount::default(), codes: codes() };
            let row = self.by_hash.entry(hash).or_insert_with(new);
            row.count = row.count.plus(count);
        }
        while group.is_none() && self.by_hash.len() > MOST_SAMPLED {
            self.thin(self.zeros + 1);
        }
    }

    fn thin(&mut self, zeros: u32) {
        self.zeros = self.zeros.max(zeros);
        self.by_hash.retain(|hash, _| hash.leading_zeros() >= zeros);
    }

    pub fn absorb(&mut self, other: Self) {
        self.thin(other.zeros);
        for (hash, HeldRow { group, count, codes }) in other.by_hash {
            self.enter(hash, count, group, || codes);
        }
    }
}

/// The held rows in the order of their groups, and for each code the rows that have it.
pub struct RowIndex<'a> {
    pub rows: Vec<&'a HeldRow>,
    postings: Vec<Vec<u32>>,
}

impl<'a> RowIndex<'a> {
    pub fn new(held: &'a HeldRows, codes: usize) -> Self {
        let mut rows = Vec::from_iter(held.by_hash.values());
        rows.sort_unstable_by_key(|row| row.group);
        let mut postings = vec![Vec::new(); codes];
        for (row, at) in rows.iter().zip(0..) {
            row.codes.iter().for_each(|&code| postings[code as usize].push(at));
        }
        Self { rows, postings }
    }

    /// The positions of the rows that meet all these conditions. The last should be the rarest.
    pub fn meeting(&self, conditions: &[&Condition]) -> Vec<u32> {
        let Some((last, others)) = conditions.split_last() else { return Vec::new() };
        let rows = last.codes.clone().flat_map(|code| &self.postings[code as usize]).copied();
        let is_met =
            |&row: &u32| others.iter().all(|own| own.is_met(&self.rows[row as usize].codes));
        rows.filter(is_met).collect()
    }
}

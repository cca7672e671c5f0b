//! Remembers where rows stood in their files, for errors that show only once rows are paired.

use super::ShardInfo;
use crate::io::{Place, Rows};
use crate::prelude::*;

/// Finding a line means counting line ends, so only this many are looked up for a batch.
const PROBES: usize = 64;

/// The places of some rows of a batch. Those between are known if no line was skipped there.
pub struct BatchPlaces(Vec<(usize, Place)>);

fn number(place: Place) -> u64 {
    let (Place::Line(number) | Place::Row(number)) = place;
    number
}

fn is_even([(from, first), (to, last)]: [(usize, Place); 2]) -> bool {
    number(last).wrapping_sub(number(first)) == (to - from) as u64
}

impl BatchPlaces {
    pub fn of(rows: &Rows, len: usize) -> Self {
        let mark = |row: usize| (row, (rows.place)(0, row));
        let (mut marks, mut at) = (vec![mark(0), mark(len - 1)], 0);
        while at + 1 < marks.len() && marks.len() < PROBES {
            let (from, to) = (marks[at], marks[at + 1]);
            if is_even([from, to]) || to.0 - from.0 < 2 {
                at += 1;
            } else {
                marks.insert(at + 1, mark(from.0.midpoint(to.0)));
            }
        }
        Self(marks)
    }

    /// The place of every row, for a source that has them at hand.
    pub fn of_all(rows: &Rows, len: usize) -> Self {
        Self((0..len).map(|row| (row, (rows.place)(0, row))).collect())
    }

    /// The place that is `below` lines further down than a row.
    fn describe(&self, row: usize, below: u64) -> String {
        let after = self.0.partition_point(|(marked, _)| *marked <= row);
        let from = self.0[after - 1];
        let offset = (row - from.0) as u64;
        match (from.1, self.0.get(after)) {
            (first, Some(&to)) if offset > 0 && !is_even([from, to]) => {
                format!("between {first} and {}", to.1)
            }
            (Place::Line(line), _) => Place::Line(line + offset + below).to_string(),
            (Place::Row(first), _) => Place::Row(first + offset).to_string(),
        }
    }
}

/// Each batch's first row in its table, in order.
#[derive(Default)]
pub struct Places(Vec<(u64, Arc<ShardInfo>, BatchPlaces)>);

impl Places {
    pub fn push(&mut self, first_row: u64, shard: Arc<ShardInfo>, marks: BatchPlaces) {
        self.0.push((first_row, shard, marks));
    }

    fn batch(&self, row: u64) -> usize {
        self.0.partition_point(|(first, ..)| *first <= row).saturating_sub(1)
    }

    pub fn forget_before(&mut self, row: u64) {
        self.0.drain(..self.batch(row));
    }

    /// The file and line of a row, or the line that is so many `lines` further down in it.
    pub fn describe(&self, row: u64, lines: u64) -> String {
        let (first, shard, marks) = &self.0[self.batch(row)];
        format!("{}, {}", shard.name, marks.describe((row - first) as usize, lines))
    }

    pub fn blame(&self, row: u64, slot: usize, problem: Message) -> Error {
        let (first, shard, marks) = &self.0[self.batch(row)];
        shard.blame_at(&marks.describe((row - first) as usize, 0), slot, problem)
    }
}

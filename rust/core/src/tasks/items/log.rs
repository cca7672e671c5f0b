//! Rows of marks, end to end.
//!
//! A score is one pass over them. Equal rows are added up only when the log grows large, or when it is
//! saved or resampled.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::prelude::*;
use crate::store::{Reader, Writer};
use crate::tally::Sums;
use crate::tasks::state::Layout;

/// What a mark says of its class. These are the places of TP, FP and FN in the class's counts.
pub const HIT: u32 = 0;
pub const SPURIOUS: u32 = 1;
pub const MISSED: u32 = 2;

/// In the word that starts an outcome: there is no prediction, and the row is skipped or is wrong.
pub(super) const DROPPED: u32 = 1 << 31;
pub(super) const FAILED: u32 = 1 << 30;
const LENGTH: u32 = FAILED - 1;

#[inline(always)]
pub fn mark(class: u32, what: u32) -> u32 {
    3 * class + what
}

/// What one system made of one row: a word with the number of marks, then the marks in order.
#[derive(Clone, Copy, PartialEq)]
pub struct Outcome<'a>(pub(super) &'a [u32]);

impl<'a> Outcome<'a> {
    #[inline(always)]
    fn split_off(words: &mut &'a [u32]) -> Self {
        let own;
        (own, *words) = words.split_at(1 + (words[0] & LENGTH) as usize);
        Self(own)
    }

    #[inline(always)]
    pub fn marks(self) -> &'a [u32] {
        &self.0[1..]
    }

    #[inline(always)]
    pub fn is_dropped(self) -> bool {
        self.0[0] & DROPPED != 0
    }

    pub fn has_failed(self) -> bool {
        self.0[0] & FAILED != 0
    }

    /// Whether there is a prediction, and it has no mistake in a class that `counts`.
    pub fn is_right(self, counts: impl Fn(usize) -> bool) -> bool {
        let is_mistake = |mark: &u32| mark % 3 != HIT && counts(*mark as usize / 3);
        !self.has_failed() && !self.marks().iter().any(is_mistake)
    }

    /// The classes of the marks that say `what`.
    pub fn classes(self, what: u32) -> impl Iterator<Item = u32> + Clone {
        self.marks().iter().filter(move |&mark| mark % 3 == what).map(|mark| mark / 3)
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Each system's outcome in turn.
    pub words: &'a [u32],
    pub group: u64,
    pub sums: Sums,
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn outcomes(self) -> impl Iterator<Item = Outcome<'a>> + Clone {
        let mut words = self.words;
        std::iter::from_fn(move || (!words.is_empty()).then(|| Outcome::split_off(&mut words)))
    }

    #[inline(always)]
    pub fn outcome(self, system: usize) -> Outcome<'a> {
        let mut words = self.words;
        (0..system).for_each(|_| _ = Outcome::split_off(&mut words));
        Outcome::split_off(&mut words)
    }
}

#[derive(Default)]
pub struct Log {
    pub(super) systems: usize,
    pub(super) len: usize,
    pub(super) words: Vec<u32>,
    /// Each row's, or empty if there are no groups.
    pub(super) groups: Vec<u64>,
    /// Those of the first rows. Each later one is one test row of weight 1.
    pub(super) sums: Vec<Sums>,
}

impl Log {
    pub fn new(systems: usize) -> Self {
        Self { systems, ..Self::default() }
    }

    /// Roughly its memory, in words.
    pub fn size(&self) -> usize {
        self.words.len() + 2 * self.groups.len() + 6 * self.sums.len()
    }

    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        let mut rest = &self.words[..];
        (0..self.len).map(move |index| {
            let start = rest;
            (0..self.systems).for_each(|_| _ = Outcome::split_off(&mut rest));
            Row {
                words: &start[..start.len() - rest.len()],
                group: self.groups.get(index).copied().unwrap_or(0),
                sums: self.sums(index),
            }
        })
    }

    #[inline(always)]
    fn sums(&self, row: usize) -> Sums {
        self.sums.get(row).copied().unwrap_or(Sums::unweighted(1))
    }

    /// Starts a row, whose outcomes must then be added to the words.
    #[inline(always)]
    pub(super) fn open_row(&mut self, group: Option<u64>, sums: Option<Sums>) -> Result<()> {
        if self.len % 1024 == 1023 {
            let usual = self.words.len() / self.len + 1;
            memory::try_reserve(&mut self.words, 4 * 1024 * usual)?;
            memory::try_reserve(&mut self.groups, group.map_or(0, |_| 1024))?;
            memory::try_reserve(&mut self.sums, sums.map_or(0, |_| 1024))?;
        }
        self.len += 1;
        self.groups.extend(group);
        self.sums.extend(sums);
        Ok(())
    }

    /// Gives each class the code that `ranks` has for it.
    pub(super) fn rank_classes(&mut self, ranks: &[u32]) {
        let mut rest = &mut self.words[..];
        while let [first, later @ ..] = rest {
            let marks;
            (marks, rest) = later.split_at_mut((*first & LENGTH) as usize);
            marks.iter_mut().for_each(|own| *own = mark(ranks[*own as usize / 3], *own % 3));
            marks.sort_unstable();
        }
    }

    /// About the size that it would have once settled, from one in 32 of its distinct rows.
    pub fn settled_size(&self) -> usize {
        let (mut seen, mut size) = (hashbrown::HashSet::new(), 0);
        for row in self.rows() {
            let hash = xxh3_64_with_seed(bytemuck::cast_slice(row.words), row.group);
            if hash.is_multiple_of(32) && seen.insert(hash) {
                size += row.words.len() + if self.groups.is_empty() { 6 } else { 8 };
            }
        }
        32 * size
    }

    /// The distinct rows, in an order that depends on nothing else. Equal outcomes are neighbours.
    pub fn settled(&self, runtime: &Runtime) -> Result<Self> {
        memory::check_room::<[u64; 10]>(self.len)?;
        let mut end = 0;
        let order = self.rows().enumerate().map(|(index, row)| {
            end += row.words.len();
            let hash = xxh3_64(bytemuck::cast_slice(row.words));
            (hash, end - row.words.len()..end, index)
        });
        let mut order = Vec::from_iter(order);
        let group = |index: usize| self.groups.get(index).copied();
        let key = |(_, words, index): &(u64, std::ops::Range<usize>, usize)| {
            (&self.words[words.clone()], group(*index))
        };
        runtime.sort_by(&mut order, |a, b| a.0.cmp(&b.0).then_with(|| key(a).cmp(&key(b))))?;
        let mut settled = Self::new(self.systems);
        for equal in order.chunk_by(|a, b| a.0 == b.0 && key(a) == key(b)) {
            let ((words, group), sums) =
                (key(&equal[0]), equal.iter().map(|own| self.sums(own.2)).sum());
            settled.open_row(group, Some(sums))?;
            settled.words.extend_from_slice(words);
        }
        runtime.check().map(|()| settled)
    }

    pub fn write(&self, out: &mut Writer) {
        out.number(self.len as u64);
        for row in self.rows() {
            for outcome in row.outcomes() {
                out.number(outcome.0[0] >> 30);
                out.list(outcome.marks(), |out, &mark| out.number(mark));
            }
            out.number(row.group);
            out.number(row.sums.rows);
            let is_plain = [row.sums.mass, row.sums.squares] == [row.sums.rows as f64; 2];
            out.list((!is_plain).then_some(row.sums), |out, sums| {
                [sums.mass, sums.squares].into_iter().for_each(|sum| out.float(sum));
            });
        }
    }

    pub fn read(input: &mut Reader, layout: Layout, classes: usize, sets: bool) -> Result<Self> {
        let (mut log, mut left) = (Self::new(layout.systems), layout.rows);
        for _ in 0..input.number::<usize>()? {
            for _ in 0..layout.systems {
                let state = input.index(3)? as u32;
                let marks = input.list(|input| Ok(input.index(3 * classes)? as u32))?;
                let in_order = |a: &u32, b: &u32| if sets { a / 3 < b / 3 } else { a <= b };
                Reader::require(marks.is_sorted_by(in_order) && marks.len() < LENGTH as usize)?;
                log.words.push(state << 30 | marks.len() as u32);
                log.words.extend(marks);
            }
            let (group, rows) = (input.number()?, input.number()?);
            let weights = input.option(|input| Ok([input.amount()?, input.amount()?]))?;
            Reader::require((1..=left).contains(&rows))?;
            left -= rows;
            let [mass, squares] = weights.unwrap_or([rows as f64; 2]);
            let sums = Sums { rows, mass, squares };
            Reader::require(layout.allows(sums))?;
            log.open_row(layout.grouped.then_some(group), Some(sums))?;
        }
        Ok(log)
    }
}

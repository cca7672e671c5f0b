//! Pairs the rows of several tables with those of the first, by id or by position.
//!
//! Tables are read in step, in constant memory, for as long as their ids agree. From the first
//! difference on, the rest of the first table is held and the others are looked up in it.

use super::arrange::{Arranged, arrange, index_of};
use super::held::{Held, HeldField};
use super::index::ABSENT;
use super::side::{STEP, Side};
use super::tokens::{OtherTokens, unequal_counts};
use crate::base::error::counted;
use crate::base::options::marked;
use crate::io::Heading;
use crate::prelude::*;

/// Repeated ids are looked for in this many rows even if the tables run in step.
const FIRST_STEP: usize = 1 << 20;

/// How a table's rows find those of the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Id,
    /// If it has a field of ids, they must agree row by row.
    Position,
    /// By position. Its ids are the tokens of each sentence, which must mostly agree.
    Tokens,
}

pub struct Join<'a> {
    /// The first leads: every row of the result is one of its rows. Its link is not used.
    pub sides: Vec<(Side<'a>, Link)>,
    /// Whether a row of the first table may have no partner. Its values there are then missing.
    pub allows_unpaired: bool,
    /// Whether ids may repeat if they agree row by row, as when they are only a guess.
    pub allows_repeats: bool,
}

/// Some paired rows.
pub struct Joined<'a> {
    join: &'a Join<'a>,
    arranged: &'a [Option<Arranged>],
    rows: Range<usize>,
}

impl Joined<'_> {
    fn parts(&self, side: usize, field: usize) -> (&HeldField<'_>, &Held) {
        let own = &self.join.sides[side].0.fields[field];
        let arranged = self.arranged.get(side).and_then(Option::as_ref);
        (own, arranged.map_or(&own.values, |arranged| &arranged.values[field]))
    }

    pub fn column(&self, side: usize, field: usize) -> Column<'_> {
        let (field, values) = self.parts(side, field);
        field.column(values, self.rows.clone())
    }

    /// Where a row stands in the first table, from 0. Those that `where=` left out count too.
    pub fn position(&self, row: usize) -> u64 {
        let (first, row) = (&self.join.sides[0].0, self.rows.start + row);
        first.positions.get(row).copied().unwrap_or(first.dropped + row as u64)
    }

    /// An error that names the file, line and column of a value.
    pub fn blame(&self, side: usize, field: usize, row: usize, problem: Message) -> Error {
        let (own, row) = (&self.join.sides[side].0, self.rows.start + row);
        let origin = match self.arranged.get(side).and_then(Option::as_ref) {
            Some(arranged) if arranged.origins[row] == ABSENT => {
                let place = self.join.sides[0].0.describe(row);
                return problem.at(format!("{place} has no row in {}", own.table.name)).into();
            }
            Some(arranged) => arranged.dropped + u64::from(arranged.origins[row]),
            None => own.dropped + row as u64,
        };
        own.places.blame(origin, own.fields[field].reader.slot, problem)
    }

    /// The file and line of a row in the first table.
    pub fn describe(&self, row: usize) -> String {
        self.join.sides[0].0.describe(self.rows.start + row)
    }

    /// The first row in which a field has a value whose `key` is not that of the `used` field's,
    /// and the two values. A field is a side and a position in it.
    pub fn difference(
        &self,
        used: (usize, usize),
        other: (usize, usize),
        key: impl Fn(&Label) -> Label,
        simd: Backend,
    ) -> Option<(usize, [Label; 2])> {
        let [used, other] = [used, other].map(|(side, field)| self.parts(side, field));
        // For each of the other's codes, one more than the code that it was last seen to equal.
        let mut equals = vec![0; other.0.labels.labels().len()];
        self.rows.clone().enumerate().find_map(|(index, row)| {
            match (used.1, other.1) {
                (Held::Floats(a), Held::Floats(b)) if a[row] == b[row] => return None,
                (Held::Codes(a), Held::Codes(b)) => {
                    let (known, code) = (equals.get_mut(b[row] as usize)?, u64::from(a[row]) + 1);
                    (std::mem::replace(known, code) != code).then_some(())?;
                }
                _ => {}
            }
            let values = |key: &dyn Fn(&Label) -> Label| {
                let first = used.0.value(used.1, row, key, simd).unwrap_or(Label::Missing);
                Some([first, other.0.value(other.1, row, key, simd)?])
            };
            values(&key).filter(|[first, own]| first != own)?;
            Some((index, values(&Label::clone)?))
        })
    }
}

impl Join<'_> {
    /// Shows `consume` all paired rows, in the first table's order.
    pub fn run(
        mut self,
        runtime: &Runtime,
        mut consume: impl FnMut(&Joined) -> Result<()>,
    ) -> Result<()> {
        let mut by_id = self.sides[1..].iter().any(|(_, link)| *link == Link::Id);
        let (mut step, mut checked) = (if by_id { FIRST_STEP } else { STEP }, None);
        let mut tokens = vec![OtherTokens::default(); self.sides.len()];
        loop {
            self.sides.iter_mut().try_for_each(|(side, _)| side.fill(runtime, step))?;
            let rows = self.sides.iter().map(|(side, _)| side.len).min().unwrap_or(0);
            let in_step = self.sides[1..]
                .iter()
                .all(|(side, link)| *link != Link::Id || self.disagreement(side, rows).is_none());
            if rows < step || !in_step {
                let end_together = self.sides.iter().all(|(side, _)| side.len == rows);
                if self.allows_repeats && by_id && in_step && end_together {
                    self.sides.iter_mut().for_each(|(_, link)| *link = Link::Position);
                    by_id = false;
                }
                break;
            }
            if step == FIRST_STEP && !self.allows_repeats {
                index_of(runtime, &self.sides[0].0)?;
                checked = Some(self.sides[0].0.len as u64);
            }
            self.pass_on(runtime, &[], rows, &mut tokens, &mut consume)?;
            self.sides.iter_mut().for_each(|(side, _)| side.drop_first(rows, true));
            step = STEP;
        }
        let arranged = self.finish_reading(runtime, by_id)?;
        let first = &self.sides[0].0;
        if checked.is_some_and(|checked| checked < first.dropped + first.len as u64) {
            let note = message!(
                "the files list their ids in the same order, so the check for duplicate ids \
                 stopped after the first million rows"
            );
            first.table.remarks().add(note.at(&first.table.name).of(Kind::Note));
        }
        self.pass_on(runtime, &arranged, first.len, &mut tokens, &mut consume)?;
        for ((side, _), tokens) in self.sides.iter().zip(tokens) {
            tokens.remark(first).into_iter().for_each(|own| side.table.remarks().add(own));
        }
        Ok(())
    }

    /// The first of `rows` in which the ids of `side` are not the first table's.
    fn disagreement(&self, side: &Side, rows: usize) -> Option<usize> {
        let (mine, theirs) = (side.ids()?, self.sides[0].0.ids()?);
        (0..rows).find(|&row| mine.get(row) != theirs.get(row))
    }

    fn pass_on(
        &self,
        runtime: &Runtime,
        arranged: &[Option<Arranged>],
        rows: usize,
        tokens: &mut [OtherTokens],
        consume: &mut impl FnMut(&Joined) -> Result<()>,
    ) -> Result<()> {
        let first = &self.sides[0].0;
        for (side, _) in self.sides[1..].iter().filter(|(_, link)| *link == Link::Position) {
            if let (Some(row), Some(mine), Some(theirs)) =
                (self.disagreement(side, rows), side.ids(), first.ids())
            {
                refuse!(
                    "{} has {} where {} has {}, so the rows cannot be paired by position",
                    side.describe(row), mine.show(row), first.describe(row), theirs.show(row);
                    "pair them by that column with {}, or give {NO_ID} if it is no id",
                    id_options(side.id_column(), first.id_column())
                );
            }
        }
        for ((side, link), tokens) in self.sides.iter().zip(tokens).skip(1) {
            if *link == Link::Tokens {
                tokens.search(first, side, rows);
            }
        }
        ranges(0..rows, FIRST_STEP).try_for_each(|rows| {
            runtime.check()?;
            consume(&Joined { join: self, arranged, rows })
        })
    }

    /// Leaves the first table's remaining rows held, with those of each other table beside them.
    fn finish_reading(&mut self, runtime: &Runtime, by_id: bool) -> Result<Vec<Option<Arranged>>> {
        let [(first, _), others @ ..] = &mut self.sides[..] else { return Ok(Vec::new()) };
        first.fill(runtime, if by_id { usize::MAX } else { 2 * STEP })?;
        for (side, _) in others.iter_mut().filter(|(_, link)| *link != Link::Id) {
            side.fill(runtime, first.len + 1)?;
            if side.len != first.len {
                if [side.table.heading, first.table.heading].contains(&Heading::Conll) {
                    return Err(unequal_counts(runtime, first, side)?);
                }
                let (mine, theirs) = (side.count_all(runtime)?, first.count_all(runtime)?);
                refuse!(
                    "{} has {} but {} has {}, so they cannot be paired by position",
                    side.table.name, counted(mine, "row"), first.table.name, counted(theirs, "row");
                    "if one starts with a header, give {HEADER}. Else look for a blank line or a \
                     cut-off file, or pair them with {ID}"
                );
            }
        }
        let index = by_id.then(|| index_of(runtime, first)).transpose()?.flatten();
        let allows_unpaired = self.allows_unpaired;
        let each = others.iter_mut().map(|(side, link)| {
            let index = index.as_ref().filter(|_| *link == Link::Id);
            index.map(|index| arrange(runtime, first, index, side, allows_unpaired)).transpose()
        });
        std::iter::once(Ok(None)).chain(each).collect()
    }
}

fn id_options(own: &str, of_truth: &str) -> String {
    let [id, true_id] = [("id", own), ("true_id", of_truth)]
        .map(|(option, name)| marked(&format!("{option}={}", quoted(name))));
    if own.eq_ignore_ascii_case(of_truth) { id } else { format!("{id} and {true_id}") }
}

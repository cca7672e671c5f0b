//! Pairs the rows of several tables with those of the first, by id or by position.
//!
//! Tables are read in step, in constant memory, for as long as their ids agree. From the first
//! difference on, the rest of the first table is held and the others are looked up in it.

use std::ops::Range;

use super::arrange::{Arranged, arrange, index_of};
use super::field::{Cast, Field, Values};
use super::index::ABSENT;
use super::side::{STEP, Side};
use crate::column::Column;
use crate::error::quoted;
use crate::labels::{Label, MissingRule, Resolver};
use crate::parallel::{Runtime, ranges};
use crate::{Error, Result, refuse};

/// Repeated ids are looked for in this many rows even if the tables run in step.
const FIRST_STEP: usize = 1 << 20;

/// How a table's rows find those of the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Id,
    /// If it has a field of ids, they must agree row by row.
    Position,
}

pub struct Join<'a> {
    /// The first holds the truth. Its link is not used.
    pub sides: Vec<(Side<'a>, Link)>,
    pub resolver: &'a Resolver,
}

/// Some paired rows.
pub struct Joined<'a> {
    join: &'a Join<'a>,
    arranged: &'a [Option<Arranged>],
    rows: Range<usize>,
}

impl Joined<'_> {
    fn parts(&self, side: usize, field: usize) -> (&Field, &Values) {
        let own = &self.join.sides[side].0.fields[field];
        let arranged = self.arranged.get(side).and_then(Option::as_ref);
        (own, arranged.map_or(&own.values, |arranged| &arranged.values[field]))
    }

    pub fn column(&self, side: usize, field: usize) -> Column<'_> {
        let (field, values) = self.parts(side, field);
        field.column(values, self.rows.clone())
    }

    /// An error that names the file, line and column of a value.
    pub fn blame(&self, side: usize, field: usize, row: usize, problem: &str) -> Error {
        let (own, row) = (&self.join.sides[side].0, self.rows.start + row);
        let origin = match self.arranged.get(side).and_then(Option::as_ref) {
            Some(arranged) if arranged.origins[row] == ABSENT => {
                let place = self.join.sides[0].0.describe(row);
                return Error::input(format!(
                    "{place} has no row in {}: {problem}",
                    own.table.name
                ));
            }
            Some(arranged) => arranged.dropped + u64::from(arranged.origins[row]),
            None => own.dropped + row as u64,
        };
        own.places.blame(origin, own.fields[field].slots.start, problem)
    }

    /// Fails if another table has a truth of its own that is not the first one's.
    fn check_truths(&self) -> Result<()> {
        let truths = self.join.sides.iter().enumerate().filter_map(|(index, (side, _))| {
            let field = side.fields.iter().position(|field| field.cast == Cast::Truth)?;
            let (own, Values::Codes(codes)) = self.parts(index, field) else { return None };
            let key = |label| self.join.resolver.resolve(label).key;
            Some((
                index,
                field,
                own.labels.labels().iter().map(key).collect::<Vec<_>>(),
                &codes[self.rows.clone()],
            ))
        });
        let truths: Vec<_> = truths.collect();
        let Some(((_, _, first_keys, first_codes), others)) = truths.split_first() else {
            return Ok(());
        };
        for (side, field, keys, codes) in others {
            for (row, (&mine, &theirs)) in codes.iter().zip(*first_codes).enumerate() {
                let theirs = first_keys.get(theirs as usize).unwrap_or(&Label::Missing);
                if let Some(mine) = keys.get(mine as usize).filter(|mine| *mine != theirs) {
                    let place = self.join.sides[0].0.describe(self.rows.start + row);
                    let problem = format!(
                        "the truth is {mine} here but {theirs} in {place}. If the rows are in another \
                         order, pair them with id=; to settle on one truth, give true_file="
                    );
                    return Err(self.blame(*side, *field, row, &problem));
                }
            }
        }
        Ok(())
    }
}

impl Join<'_> {
    /// Shows `consume` all paired rows, in the first table's order. Returns warnings.
    pub fn run(
        mut self,
        runtime: &Runtime,
        mut consume: impl FnMut(&Joined) -> Result<()>,
    ) -> Result<Vec<String>> {
        let by_id = self.sides[1..].iter().any(|(_, link)| *link == Link::Id);
        let mut step = if by_id { FIRST_STEP } else { STEP };
        loop {
            self.sides.iter_mut().try_for_each(|(side, _)| side.fill(runtime, step))?;
            let rows = self.sides.iter().map(|(side, _)| side.len).min().unwrap_or(0);
            let in_step = self.sides[1..].iter().all(|(side, link)| {
                *link == Link::Position || self.disagreement(side, rows).is_none()
            });
            if rows < step || !in_step {
                break;
            }
            if step == FIRST_STEP {
                index_of(runtime, &self.sides[0].0)?;
            }
            self.hand_over(runtime, &[], rows, &mut consume)?;
            self.sides.iter_mut().for_each(|(side, _)| side.drop_first(rows, true));
            step = STEP;
        }
        let arranged = self.finish_reading(runtime, by_id)?;
        self.hand_over(runtime, &arranged, self.sides[0].0.len, &mut consume)?;
        let mut warnings: Vec<_> =
            self.sides.into_iter().flat_map(|(side, _)| side.warnings).collect();
        warnings.sort();
        warnings.dedup();
        Ok(warnings)
    }

    /// The first of `rows` in which the ids of `side` are not the first table's.
    fn disagreement(&self, side: &Side, rows: usize) -> Option<usize> {
        let (mine, theirs) = (side.ids()?, self.sides[0].0.ids()?);
        (0..rows).find(|&row| mine.get(row) != theirs.get(row))
    }

    fn hand_over(
        &self,
        runtime: &Runtime,
        arranged: &[Option<Arranged>],
        rows: usize,
        consume: &mut impl FnMut(&Joined) -> Result<()>,
    ) -> Result<()> {
        let first = &self.sides[0].0;
        for (side, _) in self.sides[1..].iter().filter(|(_, link)| *link == Link::Position) {
            if let (Some(row), Some(mine), Some(theirs)) =
                (self.disagreement(side, rows), side.ids(), first.ids())
            {
                refuse!(
                    "{} has {} where {} has {}, so the rows cannot be paired by position; pair \
                     them by that column with id={}",
                    side.describe(row),
                    mine.show(row),
                    first.describe(row),
                    theirs.show(row),
                    quoted(side.id_column())
                );
            }
        }
        ranges(0..rows, FIRST_STEP).try_for_each(|rows| {
            runtime.check()?;
            let joined = Joined { join: self, arranged, rows };
            joined.check_truths()?;
            consume(&joined)
        })
    }

    /// Leaves the first table's remaining rows held, with those of each other table beside them.
    fn finish_reading(&mut self, runtime: &Runtime, by_id: bool) -> Result<Vec<Option<Arranged>>> {
        let [(first, _), others @ ..] = &mut self.sides[..] else { return Ok(Vec::new()) };
        first.fill(runtime, if by_id { usize::MAX } else { 2 * STEP })?;
        for (side, _) in others.iter_mut().filter(|(_, link)| *link == Link::Position) {
            side.fill(runtime, first.len + 1)?;
            if side.len != first.len {
                let (mine, theirs) = (side.count_all(runtime)?, first.count_all(runtime)?);
                refuse!(
                    "{} has {mine} rows but {} has {theirs}, so they cannot be paired by position; \
                     look for a header, a blank line or a cut-off file, or pair them with id=",
                    side.table.name,
                    first.table.name
                );
            }
        }
        let index = by_id.then(|| index_of(runtime, first)).transpose()?.flatten();
        let tolerant = self.resolver.rules.missing != MissingRule::Error;
        let each = others.iter_mut().map(|(side, link)| {
            let index = index.as_ref().filter(|_| *link == Link::Id);
            index.map(|index| arrange(runtime, first, index, side, tolerant)).transpose()
        });
        std::iter::once(Ok(None)).chain(each).collect()
    }
}

//! Pairs the rows of several tables with those of the first, by id or by position.
//!
//! Tables are read in step, in constant memory, for as long as their ids agree. From the first
//! difference on, the rest of the first table is held and the others are looked up in it.

use std::ops::Range;

use super::ids::{ABSENT, Ids, Index};
use super::side::{Cast, Field, MISSING, Side, Values};
use crate::column::Column;
use crate::error::{quoted, some_of};
use crate::labels::{Label, MissingRule, Resolver};
use crate::parallel::{Runtime, ranges};
use crate::simd::prefetch;
use crate::{Error, Result, memory, refuse};

/// Repeated ids are looked for in this many rows even if the tables run in step.
const FIRST_STEP: usize = 1 << 20;
const STEP: usize = 1 << 18;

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

/// A later table's fields, in the order of the first table's rows.
struct Arranged {
    values: Vec<Values>,
    /// For each row, which of the table's own it is, after the first `dropped`; or [`ABSENT`].
    origins: Vec<u32>,
    dropped: u64,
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
                return Error::Input(format!(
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
                self.index(runtime)?;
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

    fn index(&self, runtime: &Runtime) -> Result<()> {
        index_of(runtime, &self.sides[0].0).map(drop)
    }
}

fn index_of<'a>(runtime: &Runtime, side: &'a Side) -> Result<Option<Index<'a>>> {
    let Some(ids) = side.ids() else { return Ok(None) };
    if let Some(row) = (0..ids.len()).find(|&row| ids.get(row).is_empty()) {
        refuse!("{}: the id is missing; every row needs one", side.describe(row));
    }
    match Index::new(runtime, ids)? {
        (index, repeats) if repeats.is_empty() => Ok(Some(index)),
        (_, repeats) => Err(repeated(side, ids, &repeats)),
    }
}

fn repeated(side: &Side, ids: &Ids, rows: &[usize]) -> Error {
    let (place, shown) =
        (side.describe(rows[0]), some_of(rows.iter().take(5).map(|&row| ids.show(row))));
    Error::Input(format!(
        "{place}: duplicate ids, such as {shown}; remove the repeated rows, or give id= a column \
         that differs in every row"
    ))
}

/// Reads the rest of `side`, and puts each of its rows where `first` has that id.
fn arrange(
    runtime: &Runtime,
    first: &Side,
    index: &Index,
    side: &mut Side,
    tolerant: bool,
) -> Result<Arranged> {
    let blank = |field: &Field| match field.values {
        Values::Codes(_) => Values::Codes(memory::filled(MISSING, first.len)),
        Values::Floats(_) => Values::Floats(memory::filled(f64::NAN, first.len)),
        Values::Ids(_) => Values::Ids(Ids::default()),
    };
    let values = side.fields.iter().map(blank).collect();
    let mut arranged =
        Arranged { values, origins: memory::filled(ABSENT, first.len), dropped: side.dropped };
    while let ((), Some(ids)) = (side.fill(runtime, STEP)?, side.ids().filter(|ids| ids.len() > 0))
    {
        let found = index.find(runtime, ids)?;
        let strays: Vec<_> = (0..found.len()).filter(|&row| found[row] == ABSENT).take(5).collect();
        if let Some(&row) = strays.first() {
            refuse!(
                "{}: ids such as {} match no row of {}; check that both are for the same test set, \
                 and that id= names the right column",
                side.describe(row),
                some_of(strays.iter().map(|&row| ids.show(row))),
                first.table.name
            );
        }
        let (start, mut repeats) = ((side.dropped - arranged.dropped) as u32, Vec::new());
        for (row, &to) in found.iter().enumerate() {
            prefetch_ahead(&arranged.origins, &found, row);
            if std::mem::replace(&mut arranged.origins[to as usize], start + row as u32) != ABSENT {
                repeats.push(row);
            }
        }
        if !repeats.is_empty() {
            return Err(repeated(side, ids, &repeats));
        }
        for (field, values) in side.fields.iter().zip(&mut arranged.values) {
            match (&field.values, values) {
                (Values::Codes(from), Values::Codes(to)) => scatter(from, &found, to),
                (Values::Floats(from), Values::Floats(to)) => scatter(from, &found, to),
                _ => {}
            }
        }
        side.drop_first(side.len, false);
    }
    let unmatched = || (0..first.len).filter(|&row| arranged.origins[row] == ABSENT);
    if let (Some(row), Some(ids), false) = (unmatched().next(), first.ids(), tolerant) {
        refuse!(
            "{} has no prediction for {} of the ids, such as {} ({}); missing=\"wrong\" counts \
             them as misses, and missing=\"drop\" skips them",
            side.table.name,
            unmatched().count(),
            some_of(unmatched().take(5).map(|row| ids.show(row))),
            first.describe(row)
        );
    }
    Ok(arranged)
}

fn scatter<T: Copy>(values: &[T], places: &[u32], out: &mut [T]) {
    for (row, (&value, &place)) in values.iter().zip(places).enumerate() {
        prefetch_ahead(out, places, row);
        out[place as usize] = value;
    }
}

#[inline(always)]
fn prefetch_ahead<T>(table: &[T], places: &[u32], row: usize) {
    if let Some(&place) = places.get(row + 24) {
        prefetch(table.as_ptr().wrapping_add(place as usize));
    }
}

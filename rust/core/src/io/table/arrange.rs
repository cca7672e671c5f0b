//! Puts a table's rows in the order of another's, by id.

use super::held::{Held, HeldField, prefetch_ahead};
use super::ids::Ids;
use super::index::{ABSENT, Index};
use super::side::{STEP, Side};
use crate::io::LeftOut;
use crate::prelude::*;

/// A later table's fields, in the order of the first table's rows.
pub struct Arranged {
    pub values: Vec<Held>,
    /// For each row, which of the table's own it is, after the first `dropped`; or [`ABSENT`].
    pub origins: Vec<u32>,
    pub dropped: u64,
}

/// Fails if an id is missing or repeated.
pub fn index_of<'a>(runtime: &Runtime, side: &'a Side) -> Result<Option<Index<'a>>> {
    let Some(ids) = side.ids() else { return Ok(None) };
    if let Some(row) = (0..ids.len()).find(|&row| ids.get(row).is_empty()) {
        refuse!(
            at side.describe(row) =>
            "the id is missing";
            "every row needs one, unless {NO_ID} pairs rows by position"
        );
    }
    match Index::new(runtime, ids)? {
        (index, repeats) if repeats.is_empty() => Ok(Some(index)),
        (_, repeats) => Err(repeated(side, ids, &repeats)),
    }
}

fn repeated(side: &Side, ids: &Ids, rows: &[usize]) -> Error {
    let (place, shown) =
        (side.describe(rows[0]), some_of(rows.iter().take(5).map(|&row| ids.show(row))));
    let problem = message!(
        "duplicate ids, such as {shown}";
        "remove the repeated rows or keep some with {WHERE}, give {ID} columns that together \
         differ in every row, or pair the rows by position with {NO_ID}"
    );
    problem.at(place).into()
}

/// Reads the rest of `side`, and puts each of its rows where `first` has that id.
pub fn arrange(
    runtime: &Runtime,
    first: &Side,
    index: &Index,
    side: &mut Side,
    allows_unpaired: bool,
) -> Result<Arranged> {
    let blank = |field: &HeldField| Held::missing(field.reader.cast, first.len);
    let values = side.fields.iter().map(blank).collect::<Result<_>>()?;
    let mut arranged =
        Arranged { values, origins: memory::try_filled(ABSENT, first.len)?, dropped: side.dropped };
    // Where only the first table has a condition's column, rows here may belong to those it left
    // out.
    let mut conditions = first.table.filter.conditions.iter();
    let lacks_a_condition =
        conditions.any(|condition| !side.table.filter.conditions.contains(condition));
    let mut allowed_unmatched =
        if lacks_a_condition { first.table.remarks().left_out(LeftOut::Filtered) } else { 0 };
    loop {
        side.fill(runtime, STEP)?;
        let Some(ids) = side.ids().filter(|ids| ids.len() > 0) else { break };
        let found = index.find(runtime, ids)?;
        let mut strays = (0..found.len()).filter(|&row| found[row] == ABSENT).peekable();
        let count = strays.clone().count() as u64;
        if let Some(&row) = strays.peek().filter(|_| count > allowed_unmatched) {
            refuse!(
                at side.describe(row) =>
                "ids such as {} match no row of {}",
                some_of(strays.take(5).map(|row| ids.show(row))), first.table.name;
                "check that both are for the same test set, and that {ID} names the right column"
            );
        }
        allowed_unmatched -= count;
        side.table.remarks().leave_out(LeftOut::Filtered, count);
        let (start, mut repeats) = ((side.dropped - arranged.dropped) as u32, Vec::new());
        for (row, &to) in found.iter().enumerate().filter(|(_, to)| **to != ABSENT) {
            prefetch_ahead(&arranged.origins, &found, row);
            if std::mem::replace(&mut arranged.origins[to as usize], start + row as u32) != ABSENT {
                repeats.push(row);
            }
        }
        if !repeats.is_empty() {
            return Err(repeated(side, ids, &repeats));
        }
        let placed = |error| match error {
            Error::Input(problem) => problem.at(&side.table.name).into(),
            other => other,
        };
        for (field, values) in side.fields.iter_mut().zip(&mut arranged.values) {
            values.scatter(&mut field.values, &found, runtime.simd).map_err(placed)?;
        }
        side.drop_first(side.len, false);
    }
    let unmatched = || (0..first.len).filter(|&row| arranged.origins[row] == ABSENT);
    if let (Some(row), Some(ids), false) = (unmatched().next(), first.ids(), allows_unpaired) {
        refuse!(
            "{} has no prediction for {} of the ids, such as {} ({})",
            side.table.name,
            unmatched().count(),
            some_of(unmatched().take(5).map(|row| ids.show(row))),
            first.describe(row);
            "{MISSING_WRONG} counts them as misses, and {MISSING_DROP} skips them"
        );
    }
    Ok(arranged)
}

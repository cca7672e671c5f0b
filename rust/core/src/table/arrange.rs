//! Puts a table's rows in the order of another's, by id.

use super::field::{Field, MISSING, Values};
use super::ids::Ids;
use super::index::{ABSENT, Index};
use super::side::{STEP, Side};
use crate::error::some_of;
use crate::parallel::Runtime;
use crate::simd::prefetch;
use crate::{Error, Result, memory, refuse};

/// A later table's fields, in the order of the first table's rows.
pub struct Arranged {
    pub values: Vec<Values>,
    /// For each row, which of the table's own it is, after the first `dropped`; or [`ABSENT`].
    pub origins: Vec<u32>,
    pub dropped: u64,
}

/// Fails if an id is missing or repeated.
pub fn index_of<'a>(runtime: &Runtime, side: &'a Side) -> Result<Option<Index<'a>>> {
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
    Error::input(format!(
        "{place}: duplicate ids, such as {shown}; remove the repeated rows, or give id= a column \
         that differs in every row"
    ))
}

/// Reads the rest of `side`, and puts each of its rows where `first` has that id.
pub fn arrange(
    runtime: &Runtime,
    first: &Side,
    index: &Index,
    side: &mut Side,
    tolerant: bool,
) -> Result<Arranged> {
    let blank = |field: &Field| match field.values {
        Values::Codes(_) => memory::try_filled(MISSING, first.len).map(Values::Codes),
        Values::Floats(_) => memory::try_filled(f64::NAN, first.len).map(Values::Floats),
        Values::Ids(_) => Ok(Values::Ids(Ids::default())),
    };
    let values = side.fields.iter().map(blank).collect::<Result<_>>()?;
    let mut arranged =
        Arranged { values, origins: memory::try_filled(ABSENT, first.len)?, dropped: side.dropped };
    loop {
        side.fill(runtime, STEP)?;
        let Some(ids) = side.ids().filter(|ids| ids.len() > 0) else { break };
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

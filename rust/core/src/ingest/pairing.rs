//! Decides how the rows of several tables pair up.

use super::roles::Request;
use crate::Result;
use crate::column::parse_decimal;
use crate::read::Heading;
use crate::table::{Chooser, ColumnRef, Link, Table, may_be_id};

/// The id column of each table that has one. They are set aside in `choosers`.
pub fn id_columns(
    request: &Request,
    tables: &[Table],
    choosers: &mut [Chooser],
    answer_key: bool,
) -> Result<Vec<Option<usize>>> {
    let each = tables.iter().zip(choosers).enumerate().map(|(index, (table, chooser))| {
        let usual = ColumnRef::Name("id".into());
        match (&request.true_id, &request.id) {
            (Some(column), _) | (_, Some(column)) if answer_key && index == 0 => {
                chooser.given("true_id=", column).map(Some)
            }
            (_, Some(column)) => chooser.given("id=", column).map(Some),
            (Some(column), None) => match chooser.find(column) {
                Some(found) => Ok(Some(found)),
                None => chooser.given("id=", &usual).map(Some),
            },
            _ if table.heading == Heading::Named => Ok(chooser.find(&usual)),
            _ => {
                // Without a header, `id, label` shows by a first column that never repeats.
                let ids = table.peek(0);
                let named = [&request.truth, &request.preds.first().cloned()];
                let first_is_named =
                    named.into_iter().flatten().any(|column| column.is_position(0));
                let keyed = table.stored > 1
                    && !first_is_named
                    && are_distinct(&ids)
                    && !ids.iter().any(|id| is_decimal(id));
                Ok(keyed.then(|| chooser.find(&ColumnRef::Position(0))).flatten())
            }
        }
    });
    each.collect()
}

/// For each table, its link to the first, which holds the truth, and the column that it is checked
/// or paired by. The first table's is the column that those are compared with.
pub fn links(
    tables: &[&Table],
    choosers: &[&Chooser],
    ids: &[Option<usize>],
) -> Vec<(Link, Option<usize>)> {
    if ids[0].is_some() && ids[1..].iter().any(Option::is_some) {
        return ids
            .iter()
            .map(|&id| (if id.is_some() { Link::Id } else { Link::Position }, id))
            .collect();
    }
    let shared = |column: usize| {
        let (name, values) = (&tables[0].columns[column], tables[0].peek(column));
        let found = tables.iter().zip(choosers).skip(1).map(|(table, chooser)| {
            let same = |other: &usize| table.columns[*other].eq_ignore_ascii_case(name);
            let other = chooser.free().find(same).filter(|_| table.heading == Heading::Named)?;
            looks_like_id(name, &values, &table.peek(other)).then_some(other)
        });
        let found: Vec<_> = found.collect();
        found.iter().any(Option::is_some).then(|| [vec![Some(column)], found].concat())
    };
    // A row number agrees however the rows were shuffled before it was added, so it comes last.
    let mut candidates: Vec<_> =
        choosers[0].free().filter(|_| tables[0].heading == Heading::Named).collect();
    candidates.sort_by_key(|&column| {
        tables[0].peek(column).iter().all(|value| value.parse::<u64>().is_ok())
    });
    let checked =
        candidates.into_iter().find_map(shared).unwrap_or_else(|| vec![None; tables.len()]);
    checked.into_iter().map(|column| (Link::Position, column)).collect()
}

/// A column that merely differs between two files, such as each system's answer, is no id.
fn looks_like_id(name: &str, mine: &[String], theirs: &[String]) -> bool {
    let token = |value: &String| !value.contains(' ') && parse_decimal(value).is_none();
    let moved = mine
        .iter()
        .zip(theirs)
        .any(|(own, other)| own != other && theirs.contains(own) && own.contains(' '));
    may_be_id(name)
        || (are_distinct(mine)
            && are_distinct(theirs)
            && (moved || mine.iter().chain(theirs).all(token)))
}

fn are_distinct(values: &[String]) -> bool {
    values.len() > 1 && values.iter().enumerate().all(|(i, value)| !values[..i].contains(value))
}

fn is_decimal(value: &str) -> bool {
    value.contains(['.', ',']) && parse_decimal(value).is_some()
}

//! Decides how the rows of several tables pair up.

use std::cell::LazyCell;

use super::{Request, Schema, conll};
use crate::base::options::{ID, TRUE_ID};
use crate::column::parse_decimal;
use crate::io::table::{
    Chooser, ColumnRef, Columns, Link, Repeat, Table, is_index, may_be_id, may_name_groups,
};
use crate::io::{Heading, are_distinct};
use crate::prelude::*;

/// The id columns of each table that has any. They are set aside in `choosers`.
pub fn id_columns(
    request: &Request,
    schema: &Schema,
    choosers: &mut [Chooser],
    has_true_file: bool,
) -> Result<Vec<Option<Columns>>> {
    let tables: Vec<_> = choosers.iter().map(|chooser| chooser.table).collect();
    let each = choosers.iter_mut().enumerate().map(|(index, chooser)| {
        let usual = usual_id(request, schema, chooser);
        let column = match (&request.true_id, &request.id) {
            (Some(column), _) | (_, Some(column)) if has_true_file && index == 0 => {
                return chooser.several(TRUE_ID, column).map(Some);
            }
            (_, Some(column)) => return chooser.several(ID, column).map(Some),
            (Some(column), None) => {
                let found = chooser.several(ID, column).or_else(|_| chooser.several(ID, &usual));
                return found.map(Some);
            }
            _ if !request.by_position && chooser.locate(ID, &usual).is_ok() => chooser.find(&usual),
            _ if starts_with_id(request, schema, tables[index], &tables) => {
                chooser.find(&ColumnRef::Position(0))
            }
            _ => None,
        };
        Ok(column.map(|column| chooser.one(column)))
    });
    let mut ids = each.collect::<Result<Vec<_>>>()?;
    // A column that is the id in one table is the id in all that have it.
    let named = ids.iter().zip(&tables).filter(|(_, table)| table.heading == Heading::Named);
    if let Some(name) = named.flat_map(|(id, _)| id).map(|id| id.name.clone()).next() {
        for (id, chooser) in ids.iter_mut().zip(choosers).filter(|(id, _)| id.is_none()) {
            let is_same = |own: &usize| chooser.table.columns[*own].eq_ignore_ascii_case(&name);
            let found = chooser.free().find(is_same);
            *id = found.map(|own| chooser.take(own)).map(|own| chooser.one(own));
        }
    }
    Ok(ids)
}

/// The name of the column that is taken for the id unasked.
///
/// In a table of per-row values that is lm-evaluation-harness's `doc_id`, unless it names groups.
/// Beside labels, a `doc_id` is as likely to be shared by the rows of one document.
fn usual_id(request: &Request, schema: &Schema, chooser: &Chooser) -> ColumnRef {
    let doc_id = ColumnRef::Name("doc_id".into());
    let place = |column: &ColumnRef| chooser.locate(ID, column).ok();
    let is_free =
        place(&doc_id).is_some_and(|own| request.group.as_ref().and_then(place) != Some(own));
    if schema.truth.is_none() && is_free { doc_id } else { ColumnRef::Name("id".into()) }
}

/// The columns of a single table that should not repeat unless the rows have groups: its id, and
/// any other spare `*_id`. With groups, the [`question_columns`].
pub fn distinct_columns(
    request: &Request,
    schema: &Schema,
    chooser: &mut Chooser,
) -> Result<Vec<(Columns, Repeat)>> {
    if request.group.is_some() || request.by_position {
        return Ok(question_columns(request, chooser).unwrap_or_default());
    }
    let mut id = own_id(request, schema, chooser)?;
    let table = chooser.table;
    let mut others = Vec::from_iter(chooser.free().filter(|&i| may_name_groups(&table.columns[i])));
    // Benchmarks of language models name their items so.
    if let ([only], None, None) = (&others[..], &id, schema.truth)
        && ["task_id", "question_id"].contains(&&*table.columns[*only].to_lowercase())
    {
        id = others.pop().map(|column| chooser.one(column));
    }
    let others = others.into_iter().map(|column| (chooser.one(column), Repeat::Noted));
    Ok(id.map(|id| (id, Repeat::Refused)).into_iter().chain(others).collect())
}

/// If the groups are lm-evaluation-harness's questions, what all the samples of one must share.
fn question_columns(request: &Request, chooser: &Chooser) -> Option<Vec<(Columns, Repeat)>> {
    let named = |name: &str| chooser.table.columns.iter().position(|own| own == name);
    let group = chooser.locate(ID, request.group.as_ref()?).ok()?;
    let hash = named("doc_hash").filter(|_| !request.by_position)?;
    let shared = chooser.free().filter(|&own| own == hash || Some(own) == named("filter"));
    let both = |own| (Columns { indexes: vec![group, own], ..chooser.one(own) }, Repeat::Needed);
    (group == hash || Some(group) == named("doc_id")).then(|| shared.map(both).collect())
}

/// The id columns of a single table, if it has any.
pub fn own_id(
    request: &Request,
    schema: &Schema,
    chooser: &mut Chooser,
) -> Result<Option<Columns>> {
    if let Some(column) = &request.id {
        return chooser.several(ID, column).map(Some);
    }
    let found = chooser.find(&usual_id(request, schema, chooser));
    Ok(found.map(|column| chooser.one(column)))
}

/// Whether the first column is an id that no name marks as one. Its values must never repeat.
fn starts_with_id(request: &Request, schema: &Schema, table: &Table, all: &[&Table]) -> bool {
    let name = &table.columns[0];
    let has_part = request.truth.iter().chain(&request.preds).any(|column| {
        matches!(column, ColumnRef::Position(0))
            || column.is_all() && table.heading == Heading::Named && !may_be_id(name)
            || column
                .name()
                .is_some_and(|own| own.parse() == Ok(0) || own.eq_ignore_ascii_case(name))
    });
    let is_usual = |name: &String| schema.roles().any(|role| role.usual.fit(name) > 0);
    let agrees = |other: &&Table| {
        other.heading != Heading::Named || other.columns[0].eq_ignore_ascii_case(name)
    };
    let names_allow = table.heading != Heading::Named
        || !name.is_empty() && !table.columns.iter().any(is_usual) && all.iter().all(agrees);
    table.heading != Heading::Conll && table.stored > 1 && !has_part && names_allow && {
        let ids = table.peek(0);
        are_distinct(&ids) && !ids.iter().any(|id| is_decimal(id))
    }
}

/// For each table, its link to the first, and the column that it is checked
/// or paired by. The first table's is the column that those are compared with.
pub fn links(choosers: &[&Chooser], ids: Vec<Option<Columns>>) -> Vec<(Link, Option<Columns>)> {
    let tables: Vec<_> = choosers.iter().map(|chooser| chooser.table).collect();
    if ids[0].is_some() && ids[1..].iter().any(Option::is_some) {
        let link = |id: &Option<Columns>| if id.is_some() { Link::Id } else { Link::Position };
        return ids.into_iter().map(|id| (link(&id), id)).collect();
    }
    if tables[0].heading == Heading::Conll {
        let has_tokens = conll::tokens(choosers[0]).is_some();
        let tokens = |chooser| conll::tokens(chooser).filter(|_| has_tokens);
        return choosers.iter().map(|chooser| (Link::Tokens, tokens(chooser))).collect();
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
    let checked = candidates.into_iter().find_map(shared);
    let checked = checked.or_else(|| ids_of_other_names(choosers, &ids));
    let checked = checked.unwrap_or_else(|| vec![None; tables.len()]);
    let link = |(column, chooser): (Option<usize>, &&Chooser)| {
        (Link::Position, column.map(|c| chooser.one(c)))
    };
    checked.into_iter().zip(choosers).map(link).collect()
}

/// If two tables share no id, one's id or likely id, and a column of the other that is like it.
fn ids_of_other_names(
    choosers: &[&Chooser],
    ids: &[Option<Columns>],
) -> Option<Vec<Option<usize>>> {
    let (with, id) = match ids {
        [Some(id), None] => (0, id.indexes[0]),
        [None, Some(id)] => (1, id.indexes[0]),
        [None, None] => return likely_ids([choosers[0], choosers[1]]),
        _ => return None,
    };
    let (values, other) = (choosers[with].table.peek(id), choosers[1 - with].table);
    let is_number = |values: &[String]| values.iter().all(|own| parse_decimal(own).is_some());
    let fits = |&column: &usize| {
        let (name, own) = (&other.columns[column], other.peek(column));
        let is_alike = own.iter().any(|value| values.contains(value)) && !is_number(&own)
            || may_be_id(name) && !is_index(name) && is_number(&own) == is_number(&values);
        other.heading == Heading::Named && is_alike && are_distinct(&own)
    };
    let mut both = vec![Some(id), Some(choosers[1 - with].free().find(fits)?)];
    both.rotate_left(with);
    Some(both)
}

/// A column of each table that may be an id, and whose values are spelled alike but for their digits.
fn likely_ids([first, second]: [&Chooser; 2]) -> Option<Vec<Option<usize>>> {
    let patterns = |chooser: &Chooser| {
        let table = chooser.table;
        let likely = chooser.free().filter(|&own| may_be_id(&table.columns[own]));
        let distinct = likely.map(|own| (own, table.peek(own))).filter(|own| are_distinct(&own.1));
        let plain = |id: &String| id.replace(|sign: char| sign.is_ascii_digit(), "");
        Vec::from_iter(distinct.map(|(own, ids)| (own, Vec::from_iter(ids.iter().map(plain)))))
    };
    let others = LazyCell::new(|| patterns(second));
    patterns(first).into_iter().find_map(|(mine, own)| {
        let is_shared = |id: &String| !id.is_empty() && own.contains(id);
        let (theirs, _) = others.iter().find(|other| other.1.iter().any(is_shared))?;
        Some(vec![Some(mine), Some(*theirs)])
    })
}

/// A column that merely differs between two files, such as each system's answer, is no id.
fn looks_like_id(name: &str, mine: &[String], theirs: &[String]) -> bool {
    let token = |value: &String| !value.contains(' ') && parse_decimal(value).is_none();
    let moved = mine
        .iter()
        .zip(theirs)
        .any(|(own, other)| own != other && theirs.contains(own) && own.contains(' '));
    let never_repeat = are_distinct(mine) && are_distinct(theirs);
    may_be_id(name) || never_repeat && (moved || mine.iter().chain(theirs).all(token))
}

fn is_decimal(value: &str) -> bool {
    value.contains(['.', ',']) && parse_decimal(value).is_some()
}

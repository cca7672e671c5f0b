//! Decides what a table's rows and scores are, once its columns are chosen and before it is read.

use super::roles::Roles;
use super::{Request, Schema};
use crate::base::error::counted;
use crate::base::options::{CONFIDENCE_IN, SENTENCE};
use crate::column::parse_decimal;
use crate::io::Heading;
use crate::io::table::{Chooser, Columns, RowsHold, TRUTH, Table, names_predictions};
use crate::prelude::*;

/// The columns of `sentence=` and of `confidence_in=`. A table of the truth need not have the latter.
pub struct Named(Option<Columns>, Result<Option<usize>>);

/// Sets those columns aside, so that they are not guessed for another part.
pub fn take_named(request: &Request, chooser: &mut Chooser) -> Result<Named> {
    let sentence = request.sentence.as_ref().filter(|_| chooser.table.heading != Heading::Conll);
    let sentence = sentence.map(|column| chooser.several(SENTENCE, column)).transpose()?;
    let predicted = request.confidence_in.as_ref().map(|own| chooser.given(CONFIDENCE_IN, own));
    Ok(Named(sentence, predicted.transpose()))
}

pub fn settle(
    request: &Request,
    schema: &Schema,
    chooser: &Chooser,
    roles: &mut Roles,
    Named(sentence, predicted): Named,
) -> Result<()> {
    let table = chooser.table;
    if let Some(key) = sentence {
        let tags = roles.iter().filter(|(field, _)| matches!(field, Field::Truth | Field::Pred(_)));
        let is_token = |&at: &usize| {
            let is_named = ["token", "word"].contains(&&*table.columns[at].to_lowercase());
            is_named && !roles.iter().any(|(_, own)| own.indexes.contains(&at))
        };
        let tokens = (0..table.columns.len()).filter(is_token);
        let tags = tags.flat_map(|(_, own)| own.indexes.clone()).chain(tokens).collect();
        _ = table.rows_hold.set(RowsHold::Tokens { key: key.indexes, tags });
    } else if schema.truth.is_none() && !request.by_position {
        _ = table.rows_hold.set(RowsHold::Values);
    }
    let mut scores = roles.iter_mut().filter(|(field, _)| matches!(field, Field::Pred(_)));
    if let Some((_, own)) = scores.next() {
        own.predicted = predicted?;
        if own.predicted.is_some() && (own.indexes.len() > 1 || scores.next().is_some()) {
            refuse!(
                "{CONFIDENCE_IN} is for one column of scores, but {} has several", table.name;
                "choose one with {PRED}, and give each system a file of its own"
            );
        }
    }
    check_first_rows(table)?;
    table.messages().map(drop)
}

/// Fails if the first rows hold text in every column that has numbers below, as types or units do.
fn check_first_rows(table: &Table) -> Result<()> {
    const MOST_ROWS: usize = 3;
    const MISSING: [&str; 9] = ["", "na", "n/a", "#n/a", "null", "none", "-", "?", "."];
    if table.heading != Heading::Named || !table.is_delimited() || table.has_header_given() {
        return Ok(());
    }
    let is_text = |value: &String| {
        parse_decimal(value).is_none() && !MISSING.contains(&&*value.trim().to_lowercase())
    };
    let columns = (0..table.stored.min(100)).map(|column| (column, table.peek(column)));
    let mut numeric = columns.filter_map(|(column, values)| {
        let below = values.get(MOST_ROWS..).filter(|below| below.len() >= 5)?;
        let leading = values.iter().take_while(|value| is_text(value)).count();
        let are_numbers = below.iter().all(|value| parse_decimal(value).is_some());
        are_numbers.then_some((leading, column, values))
    });
    let Some((rows @ 1.., column, values)) = numeric.next() else { return Ok(()) };
    if numeric.next().is_some_and(|(own, ..)| own == rows) && numeric.all(|own| own.0 == rows) {
        refuse!(
            at &table.name =>
            "the header is followed by {} with text where the others have numbers, such as {} in {}",
            counted(rows as u64, "row"), quoted(&values[0]), quoted(&table.columns[column]);
            "if those are types or units, remove them, or give {} and {NO_HEADER} and name the \
             columns by position from 0. If they are data, give {HEADER}",
            marked(&format!("skip_rows={}", rows + 1))
        );
    }
    Ok(())
}

/// The name of an unread column of predicted labels, unless the user said what the scores are.
/// Beside scores and no truth, such a column is often called just `label`.
pub fn labels_beside(request: &Request, chooser: &Chooser, roles: &Roles) -> Option<String> {
    let has_truth = roles.iter().any(|(field, _)| *field == Field::Truth);
    let is_answer = |name: &str| ["answer", "output", "class"].contains(&&*name.to_lowercase());
    let is_label = |name: &&String| {
        names_predictions(name) || is_answer(name) || !has_truth && TRUTH.fit(name) == 2
    };
    let is_unread = |column: &usize| !roles.iter().any(|(_, own)| own.indexes.contains(column));
    let is_open = request.confidence_in.is_none() && !request.are_positive_scores;
    let mut names =
        (0..chooser.table.stored).filter(is_unread).map(|own| &chooser.table.columns[own]);
    names.find(is_label).filter(|_| is_open).cloned()
}

//! Which columns of a CoNLL file hold the tokens and the tags.

use crate::io::table::{Chooser, Columns, Table};
use crate::io::{Heading, is_tag};
use crate::prelude::*;

fn holds_tags(table: &Table, column: usize) -> bool {
    table.peek(column).iter().all(|value| is_tag(value.as_bytes()))
}

fn take(chooser: &mut Chooser, column: usize) -> Option<Columns> {
    chooser.free().find(|&free| free == column)?;
    chooser.take(column);
    Some(chooser.one(column))
}

/// Takes the last column for `option`.
pub fn tags(chooser: &mut Chooser, option: &str) -> Result<Columns> {
    match take(chooser, chooser.table.stored - 1) {
        Some(columns) => Ok(columns),
        None => refuse!(
            at &chooser.table.name =>
            "the last column already has another part";
            "give {option} the position of its tags"
        ),
    }
}

/// Takes the column before the first of the predictions, unless that holds the tokens.
pub fn truth<'a>(
    chooser: &mut Chooser,
    predictions: impl Iterator<Item = &'a Columns>,
) -> Option<Columns> {
    let column = predictions.map(|columns| columns.indexes[0]).min()?.checked_sub(1)?;
    (column > 0 || holds_tags(chooser.table, 0)).then(|| take(chooser, column))?
}

/// The first column of a CoNLL file, unless it holds tags.
pub fn tokens(chooser: &Chooser) -> Option<Columns> {
    let table = chooser.table;
    let is_free = table.heading == Heading::Conll && chooser.free().next() == Some(0);
    (is_free && !holds_tags(table, 0)).then(|| chooser.one(0))
}

/// Whether a table that was read line by line starts as CoNLL columns do.
pub fn is_likely(table: &Table) -> bool {
    let ends_in_tag = |value: &String| match value.rsplit_once(' ') {
        Some((_, last)) => is_tag(last.as_bytes()),
        None => table.stored > 1 && is_tag(value.as_bytes()),
    };
    let Some(last) = table.stored.checked_sub(1) else { return false };
    // A first token such as `Gold` is taken for a name.
    (table.heading != Heading::Named || ends_in_tag(&table.columns[last])) && {
        let values = table.peek(last);
        !values.is_empty() && values.iter().all(ends_in_tag)
    }
}

/// Adds the task that reads such files to an error.
pub fn advise(message: &mut Message) {
    let advice = message!("score the entities of CoNLL files with {AS_SPANS} (the class Spans)");
    let before = if message.remedy.is_empty() { "" } else { ". Or " };
    message.remedy.extend([before, &advice.fault]);
}

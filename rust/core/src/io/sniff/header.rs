//! Tells a header from a row of data.

use super::first_lines::{SampledRow, are_distinct, is_number};
use crate::io::Options;
use crate::io::patterns::asks_for;
use crate::prelude::*;

/// A cell of more bytes than this, padding included, is never a usual name of a column.
const LONGEST_USUAL: usize = 256;

/// Whether the user asked for a column of this name. Digits do not count: they may be a position.
fn is_requested(name: &str, options: &Options) -> bool {
    !name.bytes().all(|byte| byte.is_ascii_digit())
        && options.names.iter().any(|request| asks_for(request, name))
}

pub fn is_known(name: &str, options: &Options) -> bool {
    is_requested(name, options) || name.len() <= LONGEST_USUAL && options.is_usual(name)
}

/// Whether a row holds the header's names, in any order.
pub fn has_the_names(row: &[String], names: &[String]) -> bool {
    let sorted = |cells: &[String]| {
        let mut lower: Vec<_> = cells.iter().map(|cell| cell.to_ascii_lowercase()).collect();
        lower.sort();
        lower
    };
    sorted(row) == sorted(names)
}

/// Whether `names` is a header over `rows`, which are as wide as it is.
pub fn is_header(names: &[String], rows: &[SampledRow], options: &Options) -> bool {
    let others = || rows.iter().filter(|row| !has_the_names(row, names));
    let is_bool = |text: &String| matches!(Label::from_cell(text), Label::Bool(_));
    // A usual name such as `gold` or `true` may be a label, and then other rows hold it too.
    let is_label = |column: usize| {
        let all_bools = names.iter().all(is_bool);
        others().any(|row| row[column] == names[column] || all_bools && is_bool(&row[column]))
    };
    let is_name = |(column, name): (usize, &String)| {
        is_requested(name, options) || is_known(name, options) && !is_label(column)
    };
    // pandas and R leave the index unnamed.
    let over_index =
        names[0].is_empty() && names.len() > 1 && are_distinct(rows.iter().map(|r| &r[0]));
    let are_words = names.iter().all(|name| !is_number(name) && !is_bool(name))
        && (names.len() == 1 && !rows.iter().any(|row| row == names) || are_distinct(names));
    let over_numbers = |column: usize| {
        !names[column].is_empty() && holds_numbers(others().map(|row| &row[column]))
    };
    options.header == Some(true)
        || names.iter().enumerate().any(is_name)
        || over_index
        || are_words && (0..names.len()).any(over_numbers) && !(0..names.len()).any(is_label)
}

/// Whether a later row that holds the names can only be the header of a file that was appended.
pub fn cannot_be_data(names: &[String], rows: &[SampledRow], options: &Options) -> bool {
    let mut others: Vec<_> = rows.iter().filter(|row| !has_the_names(row, names)).collect();
    if let [name] = names {
        // Here every row with this label equals the header, so only the name itself can tell.
        let lower = name.to_lowercase();
        let is_no_label = ["label", "pred", "_"].iter().any(|part| lower.contains(part));
        let over_numbers = !is_number(name) && holds_numbers(others.iter().map(|row| &row[0]));
        return over_numbers || is_no_label && options.is_usual(name);
    }
    if others.is_empty() {
        others.extend(rows.iter().filter(|row| *row != names));
    }
    let occurs = |name: &String| others.iter().any(|row| row.contains(name));
    names.iter().any(|name| !is_number(name) && !occurs(name))
}

fn holds_numbers<'a>(cells: impl Iterator<Item = &'a String>) -> bool {
    let mut filled = cells.filter(|cell| !cell.is_empty()).peekable();
    filled.peek().is_some() && filled.all(|cell| is_number(cell))
}

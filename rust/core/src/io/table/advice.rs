//! What to suggest when it is not clear which column holds something.

use super::{Chooser, Usual};
use crate::base::options::{AS_VALUES, VALUE, marked};
use crate::column::{Shape, parse_decimal};
use crate::io::Heading;
use crate::prelude::*;

/// Sentences to follow "name it with the option", if no column has a usual name.
pub fn for_unknown(chooser: &Chooser, usual: &Usual, shape: Shape, spare: &[usize]) -> String {
    let table = chooser.table;
    let first = || spare.iter().copied().take(20);
    let holds_numbers = |index| table.peek(index).iter().all(|own| parse_decimal(own).is_some());
    let is_scores = shape == Shape::Matrix && table.heading == Heading::Named;
    let scores = Vec::from_iter(first().filter(|&index| is_scores && chooser.has_fractions(index)));
    let by_class = match (&scores[..], usual.for_each_class) {
        ([only], _) => {
            let given = marked(&format!("pred={}", quoted(&table.columns[*only])));
            return format!(". Only one holds fractions, so try {given}");
        }
        ([_, _, ..], _) if pattern(chooser, &scores).is_some() => {
            let all = for_each_class(chooser, usual, &scores);
            return format!("{all}. Of two classes, the positive one's column is enough");
        }
        (_, Some(advice)) if spare.len() > 1 && first().all(holds_numbers) => {
            format!(". If there is a column for each class, give {}", advice.join(" and "))
        }
        _ => String::new(),
    };
    let has_grades = shape == Shape::Label
        && usual.for_each_class.is_some()
        && first().any(|index| chooser.is_numeric(index));
    match has_grades {
        true => format!(
            "{by_class}. If each row holds its own grade or loss, give {AS_VALUES} and name that \
             column with {VALUE}"
        ),
        false => by_class,
    }
}

/// A sentence that offers the pattern of these columns' names, if they have one.
pub fn for_each_class(chooser: &Chooser, usual: &Usual, columns: &[usize]) -> String {
    let option = usual.option.trim_matches(crate::base::options::MARKS);
    match pattern(chooser, columns).filter(|_| usual.for_each_class.is_some()) {
        Some(pattern) => {
            let given = marked(&format!("{option}{}", quoted(&pattern)));
            format!(". If there is a column for each class or label, give {given}")
        }
        None => String::new(),
    }
}

/// As in `prob_*`, `*_true` and `p*`: the longest start or end that all share, and that stops at a
/// sign or before a number.
fn pattern(chooser: &Chooser, columns: &[usize]) -> Option<String> {
    let names = || columns.iter().map(|&column| &chooser.table.columns[column]);
    let (first, is_sign) = (names().next()?, |c: char| !c.is_alphanumeric());
    let cuts = || first.char_indices().skip(1).map(|(at, _)| first.split_at(at));
    let start = cuts().filter(|(start, rest)| {
        let is_number = !start.ends_with(char::is_numeric) && rest.parse::<u64>().is_ok();
        (start.ends_with(is_sign) || is_number) && names().all(|name| name.starts_with(start))
    });
    let shares_end = |end: &&str| end.starts_with(is_sign) && names().all(|own| own.ends_with(end));
    let end = || cuts().map(|(_, end)| end).find(shares_end).map(|end| format!("*{end}"));
    start.last().map(|(start, _)| format!("{start}*")).or_else(end)
}

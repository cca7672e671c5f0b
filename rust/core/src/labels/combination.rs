//! The values that a row has in several slice columns, as one label, which any task can count.
//!
//! The label is text: `MARK`, and then each column's name and value. Each of those is a letter for
//! its type, its length in bytes, a colon and its text. Saved files hold this form.

use crate::prelude::*;

/// Unicode sets this code point aside for a program's own use, so no data starts with it.
const MARK: char = '\u{fdd0}';

/// The label for these names of columns and their values.
pub fn join<'a>(parts: impl IntoIterator<Item = (&'a str, Label)>) -> Label {
    let mut joined = String::from(MARK);
    for item in parts.into_iter().flat_map(|(name, value)| [Label::text(name), value]) {
        let letter = match item {
            Label::Bool(_) => 'b',
            Label::Int(_) => 'i',
            Label::Fraction(_) => 'f',
            Label::Text(_) => 't',
            Label::Missing => 'm',
        };
        let text = item.plain();
        joined += &format!("{letter}{}:{text}", text.len());
    }
    Label::text(&joined)
}

/// What was given to [`join`], or `None` for any other label.
pub fn split(label: &Label) -> Option<Vec<(&str, Label)>> {
    let Label::Text(text) = label else { return None };
    let (mut rest, mut parts) = (text.strip_prefix(MARK)?, Vec::new());
    while parts.is_empty() || !rest.is_empty() {
        let (_, name) = take(&mut rest)?;
        let value = match take(&mut rest)? {
            ("b", text) => Label::Bool(text == "True"),
            ("i", text) => Label::Int(text.parse().ok()?),
            ("f", text) => Label::from_float(text.parse().ok()?),
            ("t", text) => Label::text(text),
            ("m", _) => Label::Missing,
            _ => return None,
        };
        parts.push((name, value));
    }
    Some(parts)
}

/// Removes the first item, and returns its letter and its text.
fn take<'a>(rest: &mut &'a str) -> Option<(&'a str, &'a str)> {
    let (letter, after) = rest.split_at_checked(1)?;
    let (length, after) = after.split_once(':')?;
    let (text, after) = after.split_at_checked(length.parse().ok()?)?;
    *rest = after;
    Some((letter, text))
}

/// A slice as it would be read back from a file. In a combination, that goes for each value.
pub fn as_in_file(slice: &Label) -> Label {
    match split(slice) {
        Some(parts) => join(parts.into_iter().map(|(name, value)| (name, value.as_in_file()))),
        None => slice.as_in_file(),
    }
}

/// Fails unless two slices come from the same columns, in the same order.
pub fn check_same_columns(a: &Label, b: &Label) -> Result<()> {
    let names = |slice| Some(Vec::from_iter(split(slice)?.into_iter().map(|(name, _)| name)));
    let (a, b) = (names(a), names(b));
    if a != b {
        let [a, b] = [a, b].map(|names| match names {
            Some(names) => some_of(names.iter().map(|name| quoted(name))),
            None => "one column with no name".into(),
        });
        refuse!(
            "some rows are sliced by {a} and others by {b}";
            "give {SLICES} the same columns for all, in the same order"
        );
    }
    Ok(())
}

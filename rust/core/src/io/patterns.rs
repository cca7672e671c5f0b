//! Requests that stand for several columns: `a,b,c` and `p_*`.

use unicode_normalization::UnicodeNormalization;

/// A column's name as it is compared: trimmed, composed and in lower case.
pub fn folded(name: &str) -> String {
    name.trim().nfc().collect::<String>().to_lowercase()
}

/// The part of `name` that the star in `pattern` stands for.
pub fn starred<'a>(pattern: &str, name: &'a str) -> Option<&'a str> {
    let (before, after) = pattern.trim().split_once('*')?;
    let (start, rest) = name.split_at_checked(before.len())?;
    let (middle, end) = rest.split_at_checked(rest.len().checked_sub(after.len())?)?;
    let fits = start.eq_ignore_ascii_case(before) && end.eq_ignore_ascii_case(after);
    (fits && !middle.is_empty()).then_some(middle)
}

/// Whether `request` spells out `name`, alone, in a list or around a star.
pub fn asks_for(request: &str, name: &str) -> bool {
    let wanted = folded(name);
    folded(request) == wanted
        || request.split(',').any(|part| {
            folded(part) == wanted || part.trim() != "*" && starred(part, name).is_some()
        })
}

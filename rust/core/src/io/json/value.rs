//! Gives meaning to values whose syntax is known to be right.

use jiter::Jiter;

use crate::column::Decode;
use crate::prelude::*;

/// Reads a scalar as it stands in the file. No bytes at all stand for an absent key.
pub const DECODE: Decode = Decode { name: "json", label };

/// The same for the items of a list, where `true` and `false` may stand for 1 and 0.
pub const DECODE_ITEM: Decode = Decode {
    name: "json item",
    label: |bytes| match bytes {
        b"true" | b"false" => Ok(Label::Bool(bytes == b"true")),
        _ => label(bytes),
    },
};

fn label(bytes: &[u8]) -> Result<Label, Message> {
    let text = Decode::utf8(bytes)?;
    Ok(match bytes {
        b"" | b"null" | b"NaN" => Label::Missing,
        [b'"', ..] => Label::text(&unescaped(text).ok_or_else(
            || message!("{} holds a lone surrogate", quoted(text); "repair or replace it"),
        )?),
        [b'{', ..] => {
            return Err(message!(
                "the list holds an object that is no span";
                "write its items as labels, or as spans with the keys {}", span_keys()
            ));
        }
        // Other numbers are read as cells are. A cell `1e3` may be a code, but `1e+3` is a number.
        _ => match text.split_once(['e', 'E']) {
            Some((digits, power)) if power.starts_with(|c: char| c.is_ascii_digit()) => {
                let signed = Label::from_cell(&format!("{digits}e+{power}"));
                if let Label::Int(_) = signed { signed } else { Label::text(text) }
            }
            _ => Label::text(text),
        },
    })
}

/// The text between the quotes, unless it holds half of a surrogate pair.
fn unescaped(string: &str) -> Option<Cow<'_, str>> {
    if !string.contains('\\') {
        return Some(string[1..string.len() - 1].into());
    }
    Some(Jiter::new(string.as_bytes()).next_str().ok()?.to_owned().into())
}

/// The name of a key. One that cannot be decoded is named as it is written.
pub fn key_name(key: &[u8]) -> Cow<'_, str> {
    let decoded = std::str::from_utf8(key).ok().and_then(unescaped);
    decoded.unwrap_or_else(|| String::from_utf8_lossy(&key[1..key.len() - 1]))
}

/// Whether an item of a list is written as a float, and not as a whole number.
pub fn is_float(item: &[u8]) -> bool {
    item.iter().any(|byte| b".eENI".contains(byte)) && score(item).is_some()
}

/// An item of a list of scores. JavaScript and pandas write NaN as null.
pub fn score(item: &[u8]) -> Option<f64> {
    if item == b"null" { Some(f64::NAN) } else { std::str::from_utf8(item).ok()?.parse().ok() }
}

fn span_keys() -> String {
    let each =
        crate::column::SPAN_KEYS.map(|names| Vec::from_iter(names.iter().map(|own| quoted(own))));
    each.map(|names| names.join(" or ")).join(", ")
}

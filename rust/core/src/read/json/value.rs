//! Gives meaning to values whose syntax is known to be right.

use std::borrow::Cow;

use crate::column::Decode;
use crate::error::quoted;
use crate::labels::Label;

/// Reads a scalar as it stands in the file. No bytes at all stand for an absent key.
pub const DECODE: Decode = Decode { name: "json", label };

fn label(bytes: &[u8]) -> Result<Label, String> {
    let text = Decode::utf8(bytes)?;
    Ok(match bytes {
        b"null" | b"NaN" => Label::Missing,
        [b'"', ..] => Label::text(&unescaped(text).ok_or_else(|| {
            format!("{} holds a lone surrogate; repair or replace it", quoted(text))
        })?),
        _ => match text.parse::<f64>() {
            Ok(number) if text.contains(['e', 'E']) && number.fract() == 0.0 => {
                if number.abs() < 1e15 { Label::Int(number as i128) } else { Label::text(text) }
            }
            _ if text.is_empty() => Label::Missing,
            _ => Label::text(text),
        },
    })
}

/// The text between the quotes, unless it holds half of a surrogate pair.
fn unescaped(string: &str) -> Option<Cow<'_, str>> {
    let mut rest = &string[1..string.len() - 1];
    if !rest.contains('\\') {
        return Some(rest.into());
    }
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        text += &rest[..at];
        rest = &rest[at..];
        if rest.starts_with("\\u") {
            let units = std::iter::from_fn(|| {
                let (digits, after) = rest.strip_prefix("\\u")?.split_at(4);
                rest = after;
                u16::from_str_radix(digits, 16).ok()
            });
            for character in char::decode_utf16(units) {
                text.push(character.ok()?);
            }
        } else {
            text.push(match rest.as_bytes()[1] {
                b'b' => '\u{8}',
                b'f' => '\u{c}',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                itself => itself.into(),
            });
            rest = &rest[2..];
        }
    }
    Some((text + rest).into())
}

/// The name of a key. One that cannot be decoded is named as it is written.
pub fn key_name(key: &[u8]) -> Cow<'_, str> {
    let decoded = std::str::from_utf8(key).ok().and_then(unescaped);
    decoded.unwrap_or_else(|| String::from_utf8_lossy(&key[1..key.len() - 1]))
}

/// An item of a list of scores. JavaScript and pandas write NaN as null.
pub fn score(item: &[u8]) -> Option<f64> {
    if item == b"null" { Some(f64::NAN) } else { std::str::from_utf8(item).ok()?.parse().ok() }
}

//! Gives meaning to values whose syntax is known to be right.

use std::borrow::Cow;

use super::syntax::{Fault, Scan, Scanner, Span};
use crate::column::Decode;
use crate::error::quoted;
use crate::labels::Label;
use crate::simd::Simd;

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

pub fn repeated_key<T>(at: usize, key: &str) -> Scan<T> {
    Fault::at(at, format!("the key {} occurs twice in one object; keep one of them", quoted(key)))
}

impl<S: Simd> Scanner<'_, S> {
    pub fn is_nested(&self, at: usize) -> bool {
        matches!(self.byte(at), b'{' | b'[')
    }

    /// The keys and values of an object, the items of a list, or nothing.
    pub fn entries(&self, at: usize) -> Scan<Vec<(Span, Span)>> {
        let mut entries = Vec::new();
        if self.is_nested(at) {
            self.children(at, 0, |key, value| {
                entries.push((key, value));
                Ok(())
            })?;
        }
        Ok(entries)
    }

    /// The value that `steps` lead to. In a list a step is a position, negative from the end.
    pub fn follow(&self, mut value: Span, steps: &[String]) -> Scan<Option<Span>> {
        for step in steps {
            let mut found = None;
            if self.byte(value[0]) == b'{' {
                self.children(value[0], 0, |key, child| {
                    if key_name(self.text(key)) == *step && found.replace(child).is_some() {
                        return repeated_key(key[0], step);
                    }
                    Ok(())
                })?;
            } else if let Ok(position) = step.parse::<isize>() {
                let items = self.entries(value[0])?;
                let base = if position < 0 { items.len() } else { 0 };
                found = base.checked_add_signed(position).and_then(|i| Some(items.get(i)?.1));
            }
            let Some(child) = found else { return Ok(None) };
            value = child;
        }
        Ok(Some(value))
    }

    /// Splits a dotted name into steps that lead to a value. The longest key wins.
    pub fn resolve(&self, value: Span, name: &str) -> Scan<Option<Vec<String>>> {
        for end in [name.len()].into_iter().chain(name.rmatch_indices('.').map(|(at, _)| at)) {
            let mut steps = vec![name[..end].to_owned()];
            let Some(child) = self.follow(value, &steps)? else { continue };
            let rest = match name.get(end + 1..) {
                Some(rest) => self.resolve(child, rest)?,
                None => Some(Vec::new()),
            };
            if let Some(rest) = rest {
                steps.extend(rest);
                return Ok(Some(steps));
            }
        }
        Ok(None)
    }
}

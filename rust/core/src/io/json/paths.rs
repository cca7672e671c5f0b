//! Finds the values inside lists and objects.

use super::syntax::{JsonFault, Scan, Scanner, Span};
use super::value::key_name;
use crate::prelude::*;

pub fn repeated_key<T>(at: usize, key: &str) -> Scan<T> {
    JsonFault::at(
        at,
        message!("the key {} occurs twice in one object", quoted(key); "keep one of them"),
    )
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

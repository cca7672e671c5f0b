//! Splits an object into its values, by matching the text between them against the last object's.
//!
//! Text that equals text already checked needs no checking, so keys are neither parsed nor
//! looked up while objects keep the same keys, order and spacing.

use super::paths::repeated_key;
use super::syntax::{Scan, Scanner, Span};
use super::value::key_name;
use crate::prelude::*;

/// The text before a value, such as `, "label": `, or after the last one.
struct Literal {
    /// Where it stands in [`Template::text`].
    span: Span,
    /// Its first 16 bytes, and a mask of those that exist.
    head: u128,
    mask: u128,
}

#[derive(Default)]
pub struct Template {
    text: Vec<u8>,
    literals: Vec<Literal>,
    /// The values of the last object.
    pub values: Vec<Span>,
    /// For each wanted key, its index in `values`.
    pub places: Vec<Option<usize>>,
}

impl Template {
    /// The end of the object at `at`, if it is well formed and laid out like the last.
    #[inline(always)]
    pub fn matches<S: Simd>(&mut self, json: &Scanner<S>, mut at: usize) -> Option<usize> {
        let (last, literals) = self.literals.split_last()?;
        for (literal, value) in literals.iter().zip(&mut self.values) {
            let start = literal.skip(&self.text, json.bytes, at)?;
            at = json.value(start, 1).ok()?;
            *value = [start, at];
        }
        last.skip(&self.text, json.bytes, at)
    }

    /// Parses the object at `start` in full, makes it the template, and returns its end.
    #[inline(always)]
    pub fn learn<'k, S: Simd>(
        &mut self,
        json: &Scanner<S>,
        start: usize,
        wanted: impl Iterator<Item = &'k String> + Clone,
    ) -> Scan<usize> {
        self.text.clear();
        self.literals.clear();
        self.values.clear();
        self.places.clear();
        self.places.extend(wanted.clone().map(|_| None));
        let mut from = start;
        let end = json.children(start, 0, |key, value| {
            let name = key_name(json.text(key));
            for (place, wanted) in self.places.iter_mut().zip(wanted.clone()) {
                if name == *wanted && place.replace(self.values.len()).is_some() {
                    return repeated_key(key[0], wanted);
                }
            }
            self.add_literal(json.text([from, value[0]]));
            self.values.push(value);
            from = value[1];
            Ok(())
        });
        let end = end.inspect_err(|_| self.literals.clear())?;
        self.add_literal(json.text([from, end]));
        Ok(end)
    }

    fn add_literal(&mut self, text: &[u8]) {
        let (mut head, len) = ([0; 16], text.len().min(16));
        head[..len].copy_from_slice(&text[..len]);
        self.literals.push(Literal {
            span: [self.text.len(), self.text.len() + text.len()],
            head: u128::from_le_bytes(head),
            mask: u128::MAX >> (8 * (16 - len)),
        });
        self.text.extend_from_slice(text);
    }
}

impl Literal {
    #[inline(always)]
    fn skip(&self, text: &[u8], bytes: &[u8], at: usize) -> Option<usize> {
        let ([start, end], rest) = (self.span, &bytes[at..]);
        let same = match rest.first_chunk() {
            Some(head) if end - start <= 16 => u128::from_le_bytes(*head) & self.mask == self.head,
            _ => rest.starts_with(&text[start..end]),
        };
        same.then_some(at + end - start)
    }
}

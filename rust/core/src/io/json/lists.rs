//! Finds the items of a column whose values are lists.

use super::syntax::{Scan, Scanner};
use super::value::DECODE;
use crate::base::simd::Simd;
use crate::column::{Bounds, Column, List, Text, TextLayout};

/// The values that `spans` mark in `bytes`, undecoded.
pub fn plain_column<'a>(spans: &'a [[u32; 2]], bytes: &'a [u8]) -> Column<'a> {
    Column::Text(Text { layout: TextLayout::Spans { spans, bytes }, decode: DECODE })
}

/// The lists of one batch.
#[derive(Clone, Default)]
pub struct Lists {
    /// The bounds of the rows, then those of their items if these are lists too, and so on.
    levels: Vec<Vec<Bounds>>,
    /// Where the innermost items stand in the text.
    items: Vec<[u32; 2]>,
}

impl Lists {
    /// Splits each of `values`. Beside lists, a single value counts as a list of one.
    pub fn split<S: Simd>(json: &Scanner<S>, values: &[[u32; 2]]) -> Scan<Self> {
        let text = |span: &[u32; 2]| json.text(span.map(|at| at as usize));
        let mut lists = Self { levels: Vec::new(), items: values.to_vec() };
        while lists.items.iter().any(|item| text(item).starts_with(b"[")) {
            let (mut bounds, mut items) = (Vec::new(), Vec::new());
            for value in &lists.items {
                let start = items.len();
                match text(value) {
                    b"" | b"null" | b"NaN" => {
                        bounds.push(List::NULL);
                        continue;
                    }
                    [b'[', ..] => {
                        json.children(value[0] as usize, 0, |_, item| {
                            items.push(item.map(|at| at as u32));
                            Ok(())
                        })?;
                    }
                    _ => items.push(*value),
                }
                bounds.push([start, items.len()]);
            }
            lists.levels.push(bounds);
            lists.items = items;
        }
        Ok(lists)
    }

    pub fn column<'a>(&'a self, bytes: &'a [u8]) -> Column<'a> {
        List::nest(&self.levels, plain_column(&self.items, bytes))
    }
}

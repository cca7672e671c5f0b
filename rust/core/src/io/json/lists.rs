//! Finds the items of a column whose values are lists.

use super::syntax::{Scan, Scanner};
use super::value::{DECODE_ITEM, key_name};
use crate::column::{Bounds, List, SPAN_KEYS};
use crate::prelude::*;

/// The lists of one batch.
#[derive(Clone, Default)]
pub struct JsonLists {
    /// The bounds of the rows, then those of their items if these are lists too, and so on.
    levels: Vec<Vec<Bounds>>,
    /// Where the innermost items stand in the text.
    items: Vec<[u32; 2]>,
}

impl JsonLists {
    /// Splits each of `values`. Beside lists, a single value counts as a list of one.
    pub fn split(json: &Scanner, values: &[[u32; 2]]) -> Scan<Self> {
        let text = |span: &[u32; 2]| json.text(span.map(|at| at as usize));
        let mut lists = Self { levels: Vec::new(), items: values.to_vec() };
        // Only the items of the rows' own lists may be records, which stand for spans.
        let has_parts = |item: &[u8], level: usize| {
            item.starts_with(b"[") || level == 1 && item.starts_with(b"{")
        };
        while lists.items.iter().any(|item| has_parts(text(item), lists.levels.len())) {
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
                    [b'{', ..] if lists.levels.len() == 1 => match span_parts(json, value[0])? {
                        Some(parts) => items.extend(parts),
                        None => items.push(*value),
                    },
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
        List::nest(&self.levels, Column::spans(&self.items, bytes, DECODE_ITEM))
    }
}

/// The start, the end and the type in the object at `at`, if it has all three.
fn span_parts(json: &Scanner, at: u32) -> Scan<Option<[[u32; 2]; 3]>> {
    let entries = json.entries(at as usize)?;
    let named = |name: &&str| entries.iter().find(|(key, _)| key_name(json.text(*key)) == *name);
    let [start, end, kind] = SPAN_KEYS
        .map(|names| names.iter().find_map(named).map(|(_, value)| value.map(|at| at as u32)));
    Ok(start.zip(end).zip(kind).map(|((start, end), kind)| [start, end, kind]))
}

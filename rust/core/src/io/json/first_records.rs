//! Learns the columns from the first records.

use std::collections::HashSet;

use super::extract::Path;
use super::syntax::{Framing, Scan, Scanner, Span};
use super::value::{DECODE, is_float, key_name, score};
use crate::base::simd::Portable;
use crate::prelude::*;

const MOST_RECORDS: usize = 1000;
const MOST_BYTES: usize = 4 << 20;
/// The records that are searched for nested values, and the values that `peek` shows.
const FEW: usize = 20;
const MOST_LEAVES: usize = 24;

/// A copy of the first records, whose syntax is right.
#[derive(Default)]
pub struct FirstRecords {
    pub bytes: Vec<u8>,
    records: Vec<Span>,
}

impl FirstRecords {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.records.len() >= MOST_RECORDS || self.bytes.len() >= MOST_BYTES
    }

    pub fn has_keys(&self) -> bool {
        self.bytes.starts_with(b"{")
    }

    /// Looks at the records, which are too few to need Ctrl-C or vector code.
    pub fn scan<T>(&self, look: impl FnOnce(&Scanner) -> T) -> T {
        let runtime = Runtime::new(1, Backend::Portable(Portable));
        look(&Scanner::new(&self.bytes, Framing::Document, Portable, &runtime))
    }

    /// Adds the records from `start` on, while there is room.
    pub fn add(&mut self, json: &Scanner, start: usize) -> Scan<()> {
        let mut at = json.gap(start);
        while at < json.bytes.len() && !self.is_full() {
            let end = json.value(at, 0)?;
            self.records.push([self.bytes.len(), self.bytes.len() + end - at]);
            self.bytes.extend_from_slice(json.text([at, end]));
            // Keeps two numbers from running together.
            self.bytes.push(b'\n');
            at = json.next_record(end)?;
        }
        Ok(())
    }

    /// The top-level keys, then the dotted paths among `names`, then a few nested values.
    ///
    /// Here and below, `json` scans [`Self::bytes`].
    pub fn columns(&self, json: &Scanner, names: &[String]) -> Scan<Vec<Path>> {
        let has_keys = self.has_keys();
        let objects = || self.records.iter().filter(|[at, _]| has_keys && json.byte(*at) == b'{');
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for &[at, _] in objects() {
            for (key, _) in json.entries(at)? {
                let name = key_name(json.text(key));
                if seen.insert(name.clone()) {
                    columns.push(Path { name: name.to_string(), steps: vec![name.into()] });
                }
            }
        }
        if !has_keys {
            columns.push(Path { name: "0".into(), steps: Vec::new() });
        }
        let mut names = Vec::from_iter(
            names.iter().flat_map(|name| name.split(',').chain([&name[..]])).map(String::from),
        );
        // `scores.*` asks for every key of that object, however many there are.
        for outer in
            names.clone().iter().filter_map(|name| name.split_once('*')?.0.rsplit_once('.'))
        {
            for &record in objects().take(FEW) {
                let Some(steps) = json.resolve(record, outer.0)? else { continue };
                let Some([at, _]) =
                    json.follow(record, &steps)?.filter(|[at, _]| json.byte(*at) == b'{')
                else {
                    continue;
                };
                for (key, _) in json.entries(at)? {
                    names.push(format!("{}.{}", outer.0, key_name(json.text(key))));
                }
            }
        }
        for name in names.iter().filter(|name| name.contains('.')) {
            let dotted = if has_keys { Some(&name[..]) } else { name.strip_prefix("0.") };
            let Some(dotted) = dotted.filter(|_| !seen.contains(&name[..])) else { continue };
            // A record with a repeated key resolves nothing here, and is refused when it is read.
            let resolve = |&record| json.resolve(record, dotted).ok().flatten();
            if let Some(steps) = self.records.iter().find_map(resolve) {
                seen.insert(name.clone().into());
                columns.push(Path { name: name.clone(), steps });
            }
        }
        let mut leaves = Vec::new();
        for &[at, _] in objects().take(FEW) {
            add_leaves(json, at, &mut Vec::new(), &mut leaves)?;
        }
        let leaves = leaves.into_iter().map(|steps| Path { name: steps.join("."), steps });
        columns.extend(leaves.filter(|leaf| seen.insert(leaf.name.clone().into())));
        Ok(columns)
    }

    fn values(&self, json: &Scanner, path: &Path) -> impl Iterator<Item = Option<Span>> {
        self.records.iter().map(|&record| json.follow(record, &path.steps).ok().flatten())
    }

    pub fn peek(&self, json: &Scanner, path: &Path) -> Vec<String> {
        let show = |value: Option<Span>| {
            let text = value.map_or(&[][..], |value| json.text(value));
            match (DECODE.label)(text) {
                Ok(Label::Missing) => String::new(),
                Ok(Label::Text(text)) => text.to_string(),
                Ok(label) => label.plain(),
                Err(_) => String::from_utf8_lossy(text).into(),
            }
        };
        self.values(json, path).take(FEW).map(show).collect()
    }

    /// How long the lists are, if the column holds scores.
    ///
    /// One float in any list is enough, because JavaScript writes `[1.0, 0.0]` as `[1,0]`. Whole
    /// numbers in lists of several lengths are labels.
    pub fn classes(&self, json: &Scanner, path: &Path) -> Option<usize> {
        let values = self.values(json, path).flatten();
        let mut values = values.filter(|&value| !matches!(json.text(value), b"null" | b"NaN"));
        let items = |[at, _]: Span| json.entries(at).ok().filter(|_| json.byte(at) == b'[');
        let first = items(values.next()?)?;
        let classes = first.len();
        let lists = Vec::from_iter([first].into_iter().chain(values.filter_map(items)));
        let mut all = lists.iter().flatten().map(|&(_, item)| json.text(item));
        let are_labels = lists.iter().any(|list| list.len() != classes)
            && all.clone().all(|item| score(item).is_some_and(|number| number.fract() == 0.0));
        (classes > 1 && !are_labels && all.any(is_float)).then_some(classes)
    }
}

/// Finds the scalars inside nested objects and lists of one item.
fn add_leaves(
    json: &Scanner,
    at: usize,
    steps: &mut Vec<String>,
    leaves: &mut Vec<Vec<String>>,
) -> Scan<()> {
    const DEEPEST: usize = 4;
    let (entries, is_list) = (json.entries(at)?, json.byte(at) == b'[');
    if is_list && entries.len() > 1 {
        return Ok(());
    }
    for (key, [value, _]) in entries {
        if leaves.len() == MOST_LEAVES {
            break;
        }
        steps.push(if is_list { "0".into() } else { key_name(json.text(key)).into() });
        if json.is_nested(value) {
            if steps.len() < DEEPEST {
                add_leaves(json, value, steps, leaves)?;
            }
        } else if steps.len() > 1 && !leaves.contains(steps) {
            leaves.push(steps.clone());
        }
        steps.pop();
    }
    Ok(())
}

//! Reads one object that holds a whole column under each key.
//!
//! The columns are written out as JSON Lines, a row at a time, and then read as any others.

use std::io;

use super::syntax::{Framing, JsonFault, Scan, Scanner, Span};
use super::value::{is_float, key_name, score};
use crate::base::options::marked;
use crate::base::simd::Portable;
use crate::io::Options;
use crate::io::stream::chunks::{ByteStream, Chunk, generated, is_line_end};
use crate::prelude::*;

pub struct ColumnObject {
    cursors: Vec<ColumnCursor>,
    rows: usize,
    /// Whether the object would make as much sense as one record with lists in it.
    pub may_be_record: bool,
}

/// One column, and where its next entry starts.
struct ColumnCursor {
    key: Vec<u8>,
    at: usize,
    holds: ColumnContent,
}

impl ColumnCursor {
    fn new(key: impl Into<Vec<u8>>, at: usize, holds: ColumnContent) -> Self {
        Self { key: key.into(), at, holds }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ColumnContent {
    Items,
    /// The keys of an object, which is how pandas writes its index.
    Keys,
    Values,
}

/// The remedy for a text that was taken for one record but holds columns, or the reverse.
pub fn remedy(are_columns: bool) -> String {
    let (what, format) =
        if are_columns { ("it holds columns", "json") } else { ("it is one record", "jsonl") };
    format!("if {what}, give {}", marked(&format!("input_format=\"{format}\"")))
}

/// The columns of the object `root`, unless it is one record.
pub fn find(json: &Scanner, root: Span, options: &Options) -> Scan<Option<ColumnObject>> {
    let entries = json.entries(root[0])?;
    let name = |key: Span| key_name(json.text(key));
    let is_known = |key: Span| {
        let name = name(key);
        options.is_usual(&name) || options.names.iter().any(|n| n.eq_ignore_ascii_case(&name))
    };
    let known = |entries: &[(Span, Span)]| entries.iter().filter(|entry| is_known(entry.0)).count();
    // A dotted path leads into one record.
    for path in options.names.iter().filter(|name| name.contains('.')) {
        if json.resolve(root, path)?.is_some_and(|steps| steps.len() > 1) {
            return Ok(None);
        }
    }
    let refuse_orient = |orient: &str| {
        let problem = message!(
            "the table is laid out as by pandas' orient=\"{orient}\"";
            "write it as a list of records, as orient=\"records\" does"
        );
        JsonFault::at(root[0], problem)
    };
    if !entries.is_empty() && entries.iter().all(|(_, value)| json.byte(value[0]) == b'{') {
        let first = json.entries(entries[0].1[0])?;
        let is_numbered = first.iter().all(|&(key, _)| name(key).parse::<i64>().is_ok());
        if known(&first) > known(&entries).max(1) {
            return refuse_orient("index");
        }
        let are_columns = known(&first) == 0 && (is_numbered || known(&entries) > 0);
        return are_columns.then(|| indexed(json, &entries, &first)).transpose();
    }
    let (lists, others): (Vec<_>, Vec<_>) =
        entries.iter().copied().partition(|(_, value)| json.byte(value[0]) == b'[');
    if ["columns", "data"].iter().all(|part| lists.iter().any(|&(key, _)| name(key) == *part)) {
        return refuse_orient("split");
    }
    // Beside two known lists, an id may well name the run.
    let names_run = |key: Span| known(&lists) > 1 && name(key) == "id";
    if others.iter().any(|&(key, _)| is_known(key) && !names_run(key))
        || !others.is_empty() && known(&lists) == 0
    {
        return Ok(None);
    }
    let mut columns = listed(json, &lists)?;
    columns.may_be_record |= !others.is_empty();
    Ok(Some(columns))
}

/// `{"label": [1, 0], "pred": [1, 1]}`
fn listed(json: &Scanner, lists: &[(Span, Span)]) -> Scan<ColumnObject> {
    let (mut cursors, mut length, mut all_floats, mut sums_to_one) =
        (Vec::new(), None, true, false);
    for &(key, [at, _]) in lists {
        let (mut count, mut sum, mut has_float) = (0, 0.0, false);
        json.children(at, 0, |_, item| {
            count += 1;
            has_float = has_float || is_float(json.text(item));
            if all_floats {
                sum += score(json.text(item)).unwrap_or(f64::NAN);
            }
            Ok(())
        })?;
        all_floats &= has_float;
        sums_to_one |= (sum - 1.0).abs() < 0.01;
        let rows = *length.get_or_insert(count);
        if count != rows {
            let [own, first] = [key, lists[0].0].map(|key| quoted(&key_name(json.text(key))));
            let problem = message!(
                "the column {own} has {count} values but {first} has {rows}";
                "make them equally long or, {}", remedy(false)
            );
            return JsonFault::at(at, problem);
        }
        cursors.push(ColumnCursor::new(json.text(key), at + 1, ColumnContent::Items));
    }
    let rows = length.unwrap_or(0);
    Ok(ColumnObject { cursors, rows, may_be_record: rows > 1 && all_floats && sums_to_one })
}

/// `{"label": {"0": 1, "1": 0}, "pred": {"0": 1, "1": 1}}`, of which `first` is the first column.
fn indexed(json: &Scanner, columns: &[(Span, Span)], first: &[(Span, Span)]) -> Scan<ColumnObject> {
    let name = |key: Span| key_name(json.text(key));
    let mut cursors = Vec::new();
    for &(key, [at, _]) in columns {
        let text = |entry: &(Span, Span)| json.text(entry.0);
        if !json.entries(at)?.iter().map(text).eq(first.iter().map(text)) {
            let [own, first] = [key, columns[0].0].map(|key| quoted(&name(key)));
            let problem = message!(
                "the column {own} does not have the keys of {first} in the same order";
                "write the table as a list of records"
            );
            return JsonFault::at(at, problem);
        }
        cursors.push(ColumnCursor::new(json.text(key), at + 1, ColumnContent::Values));
    }
    // Row numbers must not pair rows with another file's ids, but any other index is an id.
    let is_row = |&(key, _): &(Span, Span)| name(key).parse().is_ok_and(|n: usize| n < first.len());
    let index = if first.iter().all(is_row) { "index" } else { "id" };
    if !columns.iter().any(|&(key, _)| name(key).eq_ignore_ascii_case(index)) {
        cursors.push(ColumnCursor::new(format!("\"{index}\""), cursors[0].at, ColumnContent::Keys));
    }
    Ok(ColumnObject { cursors, rows: first.len(), may_be_record: false })
}

impl ColumnObject {
    /// One line for each row. `chunk` holds the text that the columns were found in.
    pub fn into_lines(mut self, chunk: Arc<Chunk>) -> ByteStream {
        generated(move |out| {
            let runtime = Runtime::new(1, Backend::Portable(Portable));
            let json = Scanner::new(chunk.view().bytes, Framing::Document, Portable, &runtime);
            while out.len() < 1 << 16 && self.rows > 0 {
                self.write_row(&json, out)
                    .map_err(|_| io::Error::other("the JSON is malformed"))?;
            }
            Ok(self.rows > 0)
        })
    }

    fn write_row(&mut self, json: &Scanner, out: &mut Vec<u8>) -> Scan<()> {
        for (number, cursor) in self.cursors.iter_mut().enumerate() {
            let next = |at| {
                let start = json.space(at);
                json.value(start, 0).map(|end| ([start, end], json.space(end) + 1))
            };
            let (first, after) = next(cursor.at)?;
            let (value, after) =
                if cursor.holds == ColumnContent::Items { (first, after) } else { next(after)? };
            cursor.at = after;
            out.push(if number == 0 { b'{' } else { b',' });
            out.extend(&cursor.key);
            out.push(b':');
            // A line end in a value is only ever space.
            let text = json.text(if cursor.holds == ColumnContent::Keys { first } else { value });
            out.extend(text.iter().map(|&byte| if is_line_end(byte) { b' ' } else { byte }));
        }
        out.extend(b"}\n");
        self.rows -= 1;
        Ok(())
    }
}

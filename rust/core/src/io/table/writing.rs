//! Writes cells as JSON, and as CSV that a spreadsheet can open without running any of it.

use std::io::Write;

use crate::column::Value;
use crate::prelude::*;

/// One line for each row of `columns`, which are equally long.
pub fn to_csv(columns: &[Vec<impl AsRef<str>>]) -> Vec<u8> {
    let mut csv = Vec::new();
    for row in 0..columns.iter().map(Vec::len).min().unwrap_or(0) {
        for column in columns {
            push_csv_cell(&mut csv, column[row].as_ref());
            csv.push(b',');
        }
        csv.pop();
        csv.push(b'\n');
    }
    csv
}

/// A space makes a formula text, and is trimmed when the cell is read back as a label.
pub fn push_csv_cell(csv: &mut Vec<u8>, cell: &str) {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
        && !cell.parse().is_ok_and(f64::is_finite);
    // Some spreadsheets also split at semicolons or tabs.
    if is_formula || cell.contains([',', '"', '\n', '\r', ';', '\t']) {
        csv.extend_from_slice(if is_formula { b"\" " } else { b"\"" });
        csv.extend_from_slice(cell.replace('"', "\"\"").as_bytes());
        csv.push(b'"');
    } else {
        csv.extend_from_slice(cell.as_bytes());
    }
}

/// What some readers take for the end of a line is escaped too.
pub fn push_json_text(json: &mut Vec<u8>, text: &str) {
    json.push(b'"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => json.extend([b'\\', letter as u8]),
            '\n' => json.extend(b"\\n"),
            '\0'..' ' | '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' => {
                _ = write!(json, "\\u{:04x}", u32::from(letter));
            }
            _ => json.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    json.push(b'"');
}

/// A value that is written as plain digits, as most ids are. This is far quicker than its text.
#[inline]
pub fn cell_number(column: &Column, row: usize) -> Option<Label> {
    let Column::Text(text) = column else { return None };
    let digits @ [b'1'..=b'9', ..] = text.get(row) else { return None };
    let add = |number: u64, digit: &u8| number * 10 + u64::from(digit - b'0');
    let is_plain = digits.len() <= 18 && digits.iter().all(u8::is_ascii_digit);
    is_plain.then(|| Label::Int(digits.iter().fold(0, add).into()))
}

/// Any value as text, unless it is missing. A list is written as JSON, and a value that is no label
/// as it stands in its file.
pub fn cell_text(column: &Column, row: usize, simd: Backend) -> Label {
    let listed = |items: &Column, rows: std::ops::Range<usize>| {
        let mut json = vec![b'['];
        for row in rows.clone() {
            json.extend_from_slice(if row == rows.start { b"" } else { b", " });
            match (cell_text(items, row, simd), items.innermost()) {
                (Label::Text(text), Column::List(_) | Column::Numbers(_)) => {
                    json.extend(text.bytes())
                }
                (Label::Text(text), _) => push_json_text(&mut json, &text),
                _ => json.extend(b"null"),
            }
        }
        Label::text(&(String::from_utf8_lossy(&json) + "]"))
    };
    let label = match column {
        Column::List(list) => list.get(row).map(|items| listed(&list.items, items)),
        Column::Matrix(matrix) => {
            let cells = row * matrix.width..(row + 1) * matrix.width;
            Some(listed(&Column::Numbers(matrix.values.clone()), cells))
        }
        plain => plain.value(row, simd).ok().map(|value| match value {
            Value::Raw(bytes, decode) => (decode.label)(bytes)
                .unwrap_or_else(|_| Label::text(&String::from_utf8_lossy(bytes))),
            Value::Label(label) => label,
        }),
    };
    match label.unwrap_or(Label::Missing) {
        same @ (Label::Text(_) | Label::Missing) => same,
        other => Label::text(&other.plain()),
    }
}

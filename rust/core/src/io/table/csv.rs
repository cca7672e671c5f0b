//! Writes CSV that a spreadsheet can open without running any of it.

/// One line for each row of `columns`, which are equally long.
pub fn to_csv(columns: &[Vec<impl AsRef<str>>]) -> String {
    let mut csv = String::new();
    for row in 0..columns.iter().map(Vec::len).min().unwrap_or(0) {
        for column in columns {
            push_cell(&mut csv, column[row].as_ref());
            csv.push(',');
        }
        csv.pop();
        csv.push('\n');
    }
    csv
}

/// A space makes a formula text, and is trimmed when the cell is read back as a label.
fn push_cell(csv: &mut String, cell: &str) {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
        && !cell.parse().is_ok_and(f64::is_finite);
    // Some spreadsheets also split at semicolons or tabs.
    if is_formula || cell.contains([',', '"', '\n', '\r', ';', '\t']) {
        csv.push_str(if is_formula { "\" " } else { "\"" });
        csv.push_str(&cell.replace('"', "\"\""));
        csv.push('"');
    } else {
        csv.push_str(cell);
    }
}

//! Refuses a last row that sums up the others, as people add in a spreadsheet.

use crate::io::Rows;
use crate::prelude::*;

const NAMES: &[&str] = &[
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
    "avg",
    "overall",
    "gesamt",
    "summe",
    "合計",
    "合计",
    "平均",
    "합계",
    "평균",
];
/// So many of a batch's last rows are looked at, which costs nothing beside reading it.
const LAST_ROWS: usize = 4;

/// The rows' names are in `slot`.
pub fn refuse_in(rows: &Rows, slot: usize, file: &str, simd: Backend) -> Result<()> {
    let names = &rows.columns[slot];
    for row in names.len().saturating_sub(LAST_ROWS)..names.len() {
        if let Ok(cell @ Label::Text(_)) = names.cell(row, simd)
            && NAMES.contains(&cell.plain().to_lowercase().trim_matches([' ', ':']))
        {
            refuse!(
                at format!("{file}, {}", (rows.place)(slot, row)) =>
                "the row is called {cell}, so it may sum up the others";
                "if it does, remove it. If it is an item of that name, give {NO_ID}"
            );
        }
    }
    Ok(())
}

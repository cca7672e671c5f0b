//! Refuses a last row that sums up the others, as people add in a spreadsheet.

use crate::base::parallel::Runtime;
use crate::io::{Consumer, Source, Worker, wrap_workers};
use crate::labels::Label;
use crate::{Result, refuse};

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
pub fn refuse_in(source: Box<dyn Source>, slot: usize) -> Box<dyn Source> {
    let name = source.name().to_owned();
    wrap_workers(source, usize::MAX, move |inner| Watcher { inner, slot, name: name.clone() })
}

struct Watcher {
    inner: Box<dyn Worker>,
    slot: usize,
    name: String,
}

impl Worker for Watcher {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        self.inner.fetch(runtime)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        self.inner.parse(runtime, &mut |rows| {
            let names = rows.column(self.slot);
            for row in names.len().saturating_sub(LAST_ROWS)..names.len() {
                if let Ok(cell @ Label::Text(_)) = names.cell(row, runtime.simd)
                    && NAMES.contains(&cell.plain().to_lowercase().trim_matches([' ', ':']))
                {
                    refuse!(
                        at format!("{}, {}", self.name, rows.place(self.slot, row)) =>
                        "the row is called {cell}, so it may sum up the others";
                        "if it does, remove it. If it is an item of that name, give {NO_ID}"
                    );
                }
            }
            consume(rows)
        })
    }
}

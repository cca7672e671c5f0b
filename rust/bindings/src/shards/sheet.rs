//! Refuses to read the columns of a sheet in which formulas were never computed.

use hitmiss_core::io::{Heading, Source, Worker};
use hitmiss_core::{Result, refuse};

/// `uncomputed` has each such column's position, and the name of one of its cells.
pub fn guard(source: Box<dyn Source>, uncomputed: Vec<(usize, String)>) -> Box<dyn Source> {
    if uncomputed.is_empty() { source } else { Box::new(Sheet { source, uncomputed }) }
}

struct Sheet {
    source: Box<dyn Source>,
    uncomputed: Vec<(usize, String)>,
}

impl Source for Sheet {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn columns(&self) -> &[String] {
        self.source.columns()
    }

    fn heading(&self) -> Heading {
        self.source.heading()
    }

    fn is_delimited(&self) -> bool {
        true
    }

    fn peek(&self, column: usize) -> Vec<String> {
        self.source.peek(column)
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        // A column with no values at all is not among the source's, and may be the one meant.
        let matters = |column: &usize| wanted.contains(column) || *column >= self.columns().len();
        if let Some((_, cell)) = self.uncomputed.iter().find(|(column, _)| matters(column)) {
            refuse!(
                "{}: the formula in cell {cell} was never computed", self.name();
                "recalculate and save the workbook in a spreadsheet program, or write values in \
                 place of formulas"
            );
        }
        self.source.workers(wanted, threads)
    }
}

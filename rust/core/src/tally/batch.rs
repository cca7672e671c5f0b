//! The columns of some rows.

use crate::column::Column;
use crate::{Result, refuse};

/// A group or slice of this many rows together, such as an image, is worth a grid of its own.
const LONG_RUN: usize = 1 << 12;

/// Columns of equal length.
pub struct Batch<'a> {
    pub truth: Column<'a>,
    /// One for each system.
    pub preds: Vec<Column<'a>>,
    pub weight: Option<Column<'a>>,
    pub group: Option<Column<'a>>,
    pub slice: Option<Column<'a>>,
}

impl<'a> Batch<'a> {
    pub(crate) fn columns(&self) -> impl Iterator<Item = &Column<'a>> {
        let extras = [&self.weight, &self.group, &self.slice].into_iter().flatten();
        std::iter::once(&self.truth).chain(&self.preds).chain(extras)
    }

    pub(crate) fn check_shape(&self, systems: usize) -> Result<()> {
        if self.preds.len() != systems || self.columns().any(|c| c.len() != self.truth.len()) {
            refuse!("the columns do not line up"; "give one value per row in each");
        }
        Ok(())
    }

    /// How many rows from `row` on are sure to share its group and slice, if that is many.
    pub(crate) fn run_from(&self, row: usize) -> Option<usize> {
        [&self.group, &self.slice].into_iter().flatten().try_fold(usize::MAX, |len, column| {
            let Column::Repeated { times: times @ LONG_RUN.., .. } = column else { return None };
            Some(len.min(times - row % times))
        })
    }
}

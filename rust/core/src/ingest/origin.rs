//! Where a column of a batch was read from.

use crate::io::Heading;
use crate::io::table::{Columns, Table};
use crate::prelude::*;

/// The table and the columns that one field is read from.
///
/// Lists of origins are sorted by field. Where several tables hold the same field, the first is
/// counted and the others are only compared with it.
pub struct Origin<'a> {
    pub field: Field,
    pub table: &'a Table<'a>,
    pub columns: Columns,
    /// The position of its table in a join, and its own position among that table's fields.
    pub home: (usize, usize),
    /// What the table's first row holds in this column, whether that is a name or a value.
    pub first_row: Label,
    /// The name of a column of predicted labels that stands unread beside these scores.
    pub labels_beside: Option<String>,
    /// Lets a task's `convert` tell its `check` that it turned a matrix into something else.
    pub matrix_width: OnceLock<usize>,
}

impl<'a> Origin<'a> {
    pub(super) fn new(
        table: &'a Table<'a>,
        field: Field,
        columns: &Columns,
        home: (usize, usize),
        labels_beside: Option<String>,
    ) -> Self {
        let first = match table.heading {
            Heading::Named => Some(columns.name.clone()),
            _ => table.peek(columns.indexes[0]).into_iter().next(),
        };
        let first_row = Label::from_cell(&first.unwrap_or_default());
        let (columns, matrix_width) = (columns.clone(), OnceLock::new());
        Self { field, table, columns, home, first_row, labels_beside, matrix_width }
    }

    /// The origin of the column that is counted for `field`.
    pub fn of(all: &[Self], field: Field) -> &Self {
        Self::find(all, field).unwrap_or(&all[0])
    }

    pub fn find(all: &[Self], field: Field) -> Option<&Self> {
        all.iter().find(|origin| origin.field == field)
    }

    /// Arrays have no origin, and their doubts no place.
    pub fn blame(origin: Option<&Self>, doubt: Message) -> Message {
        if let Some(origin) = origin { doubt.at(&origin.table.name) } else { doubt }
    }

    /// The name of each system's column, in order.
    pub fn system_names(all: &[Self]) -> Vec<String> {
        let systems = all.iter().filter(|origin| matches!(origin.field, Field::Pred(_)));
        systems.map(|origin| origin.columns.name.clone()).collect()
    }

    /// Whether it is the truth or a prediction, and not a weight, a group or a slice.
    pub fn is_evaluated(&self) -> bool {
        matches!(self.field, Field::Truth | Field::Pred(_))
    }
}

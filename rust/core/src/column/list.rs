//! Columns in which each row holds any number of items.

use crate::prelude::*;

/// The start and the end of one row's items.
pub type Bounds = [usize; 2];

/// A record in a list is read as the list `[start, end, type]`. These are the names that each of
/// the three may have, of which the earliest wins.
pub const SPAN_KEYS: [&[&str]; 3] =
    [&["start", "start_offset"], &["end", "end_offset"], &["type", "label", "entity_group"]];

/// Each row is a stretch of `items`, or null. The items may be lists themselves.
///
/// Rows may take their items in any order and leave some unused, so selecting or reordering rows
/// never copies an item.
#[derive(Clone)]
pub struct List<'a> {
    pub bounds: Cow<'a, [Bounds]>,
    pub items: Box<Column<'a>>,
    /// For a sparse matrix, how many columns it has. The items are the positions of its ones.
    pub width: Option<usize>,
}

impl<'a> List<'a> {
    /// The bounds of a row that is missing, which is not the same as an empty list.
    pub const NULL: Bounds = [usize::MAX; 2];

    pub fn new(bounds: impl Into<Cow<'a, [Bounds]>>, items: Column<'a>) -> Self {
        Self { bounds: bounds.into(), items: Box::new(items), width: None }
    }

    /// Lists of lists of `items`, as deep as there are `levels`. The first level is the rows'.
    pub fn nest(levels: &'a [Vec<Bounds>], items: Column<'a>) -> Column<'a> {
        levels.iter().rev().fold(items, |items, bounds| Column::List(Self::new(bounds, items)))
    }

    /// The error for a record that has none of one entry of [`SPAN_KEYS`].
    pub fn lacks_key(keys: &[&str]) -> Message {
        message!(
            "the list holds a record that lacks {}",
            keys.iter().map(|key| quoted(key)).collect::<Vec<_>>().join(" or ");
            "write its items as labels, or as spans with a start, an end and a type"
        )
    }

    /// The row to blame where single values were wanted, unless all rows are null.
    ///
    /// A row of several items comes first, since a reader may give single values as lists of one.
    pub fn example_row(&self) -> Option<usize> {
        let first_with = |least| {
            (0..self.rows()).find(|&row| self.get(row).is_some_and(|items| items.len() >= least))
        };
        first_with(2).or_else(|| first_with(0))
    }

    pub fn rows(&self) -> usize {
        self.bounds.len()
    }

    /// Where the items of a row are, unless the row is null.
    pub fn get(&self, row: usize) -> Option<Range<usize>> {
        let bounds @ [start, end] = self.bounds[row];
        (bounds != Self::NULL).then_some(start..end)
    }

    /// Fills `out` with the numbers of a row, or with NaN if it is null. It must have as many.
    pub fn read_floats(&self, row: usize, out: &mut [f64], simd: Backend) -> Result<(), BadValue> {
        let Some(items) = self.get(row) else {
            out.fill(f64::NAN);
            return Ok(());
        };
        if items.len() != out.len() {
            return Err(BadValue::new(row, Self::uneven(items.len(), out.len())));
        }
        self.items.read_floats(items.start, out, simd).map_err(|bad| BadValue { row, ..bad })
    }

    pub fn uneven(found: usize, wanted: usize) -> Message {
        message!("the row has {found} values where others have {wanted}"; "give each row one for each class")
    }

    /// The given rows, in that order.
    pub fn select(self, rows: &[u32]) -> Self {
        Self { bounds: rows.iter().map(|&row| self.bounds[row as usize]).collect(), ..self }
    }
}

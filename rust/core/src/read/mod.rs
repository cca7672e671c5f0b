//! Turns bytes into batches of columns. Nothing here knows what the columns are for.

mod chunks;
mod delimited;

pub use chunks::Sizes;
pub use delimited::Delimited;

use crate::Result;
use crate::column::Column;
use crate::parallel::Runtime;

/// A table that can be read once, from start to end.
pub trait Source {
    /// What messages call it.
    fn name(&self) -> &str;

    /// The names of its columns, in order.
    fn columns(&self) -> &[String];

    /// Hands the `wanted` columns to `consume` in batches, on one thread for each of `states`.
    ///
    /// Batches arrive in any order, but an error is that of the first batch that has one.
    /// Returns warnings about what had to be guessed.
    fn scan<S: Send>(
        self,
        wanted: &[usize],
        runtime: &Runtime,
        states: &mut [S],
        consume: impl Fn(&mut S, &dyn Rows) -> Result<()> + Sync,
    ) -> Result<Vec<String>>;
}

/// One batch of a [`Source`]. A `slot` is an index into the list of wanted columns.
pub trait Rows {
    fn column(&self, slot: usize) -> Column<'_>;

    /// Where a value stands in its source, such as `line 12`. It may be slow.
    fn place(&self, slot: usize, row: usize) -> String;
}

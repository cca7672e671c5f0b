//! Decides which columns of a source play which part.

mod choice;
mod usual;

pub use choice::{Chooser, ColumnRef};
pub use usual::{PRED, TRUTH, Usual, is_usual};

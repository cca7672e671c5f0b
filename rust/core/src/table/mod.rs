//! Tables made of shards: which column plays which part, and how the rows of two tables pair up.

mod choice;
mod csv;
mod ids;
mod join;
mod places;
mod scoring;
mod shards;
mod side;
mod usual;

pub use choice::{Chooser, ColumnRef};
pub use csv::to_csv;
pub use join::{Join, Joined, Link};
pub use scoring::{Scoring, Scratch};
pub use shards::{Table, Whence};
pub use side::{Cast, Side};
pub use usual::{LABEL, PRED, TEXT, TRUTH, Usual, is_id, is_usual, may_be_id};

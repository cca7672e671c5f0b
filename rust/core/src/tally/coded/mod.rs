//! Counts rows whose labels a dictionary has coded.
//!
//! Blocks of codes go to a `builder`: into its `array` while there are few possible cells,
//! else into its `log`. At the end `gather` reads every builder, and sorts the cells.
//! Small groups that come in order take the shorter way of `ascending`.

mod array;
pub mod ascending;
mod builder;
mod gather;
mod log;
mod packing;

pub use builder::{BLOCK, CodedBlock, TableBuilder};
pub use gather::gather;

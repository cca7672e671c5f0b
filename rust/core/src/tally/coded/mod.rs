//! Counts rows whose labels a dictionary has coded.
//!
//! Blocks of codes go to a `table`: into its `array` while there are few possible cells, else into
//! its `log`. At the end `gather` reads all that the tables hold, and sorts it by `radix`.

mod array;
mod gather;
mod log;
mod packing;
mod radix;
mod table;

pub use gather::gather;
pub use table::{BLOCK, Block, Table};

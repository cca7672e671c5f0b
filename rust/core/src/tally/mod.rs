//! Counts rows into a tally, and reads the tally as a confusion matrix.
//!
//! A [`Counter`] turns batches into a [`Tally`], which knows nothing of the user's rules. A
//! [`Ledger`] keeps tallies together with those rules, and a [`View`] applies them.
//!
//! Each thread has a counter. Plain numbers go to its `grid`, which needs no codes. Other rows
//! are coded a block at a time and go to a `table`: into its `array` while there are few possible
//! cells, else into its `log`. At the end `gather` reads all that the tables hold, each part as a
//! pile of entries, and sorts them by `radix` into the tally's [`Cells`].

mod aggregated;
mod array;
mod backlog;
mod batch;
mod cells;
mod counter;
mod gather;
mod grid;
mod joint;
mod ledger;
mod legend;
mod log;
mod packing;
mod radix;
mod recoding;
mod renaming;
mod stack;
mod state;
mod strip;
mod table;
mod vetting;
mod view;

pub use batch::Batch;
pub use cells::{Cell, Cells, Entry, Sums};
pub use counter::{Counter, MAX_WEIGHT};
pub use joint::{JointBuilder, JointRow, JointRows};
pub use ledger::{Ledger, Setup};
pub use legend::LabelList;
pub use renaming::Renaming;
pub use stack::{Part, Stack};
pub use state::{Tally, pairs};
pub use view::View;

//! Feeds arrays and files to a [`Task`], and documents to the text models.

mod arrays;
mod conll;
mod documents;
mod files;
mod job;
mod layouts;
mod listing;
mod origin;
mod pairing;
mod roles;
mod task;

pub use arrays::{accumulate, count_arrays, row_ranges};
pub use documents::{DocumentReader, Labelling, Wanted};
pub use files::{Counted, Files, count_files};
pub use listing::{Change, Filter, ListedValue, Listing, Page, Query, RowFilter, Topic};
pub use origin::Origin;
pub use roles::Request;
pub use task::{ColumnRole, Input, RawColumn, Reading, Schema, Task};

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
pub use documents::{Documents, Labelling, Wanted};
pub use files::{Counted, Files, count_files};
pub use listing::{Cell, Change, Judge, Listing, Page, Query, Topic};
pub use origin::Origin;
pub use roles::Request;
pub use task::{Input, Role, Schema, Task};

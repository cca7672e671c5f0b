//! Lists the rows behind a number: one system's mistakes, or the rows on which two differ.
//!
//! Files are read and joined just as they are for counting. A task's [`RowFilter`] picks rows and puts
//! them on a [`Page`], in parallel, and the pages are then taken in the order of the input.

mod kept;
mod lister;
mod page;

use crate::finding::Census;
use crate::io::table::ColumnRef;
use crate::prelude::*;
use crate::tally::Batch;

pub(super) use kept::{Kept, choose_kept};
pub(super) use lister::{Beside, Lister};
pub(super) use page::ListedRows;
pub use page::{ListedValue, Page};

crate::choices! {
    /// What the first of two systems made of a row, against the second.
    pub enum Change {
        Fixed: "fixed",
        Broken: "broken",
        Changed: "changed",
    }
}

impl Change {
    /// For a row on which the two differ.
    pub fn of([first_is_right, second_is_right]: [bool; 2]) -> Self {
        match (first_is_right, second_is_right) {
            (true, false) => Self::Fixed,
            (false, true) => Self::Broken,
            _ => Self::Changed,
        }
    }
}

/// Some of the listed rows. Labels are given by their keys.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    All,
    Change(Change),
    Class(Label),
    /// A true class, and the one that the first system predicted.
    Confusion([Label; 2]),
    /// The bad rows of the census's finding at this position.
    Finding(usize),
}

/// Which rows a filter looks for.
#[derive(Clone)]
pub struct Query {
    /// One, or two. None stands for all that there are.
    pub systems: Vec<usize>,
    /// Only the rows of these topics, all at once.
    pub only: Vec<Topic>,
    pub limit: Option<usize>,
}

pub struct Listing<'a> {
    pub query: Query,
    pub keep: Vec<ColumnRef>,
    /// JSON Lines, or else CSV.
    pub is_json: bool,
    /// If any are given, each gets a sample of `limit` rows, drawn with this seed.
    pub samples: (Vec<Topic>, u64),
    /// If there is one, it is shown every row, and only its findings' rows are listed.
    pub census: Option<&'a Census>,
    /// Takes whole lines. It is also called with none, so that it can stop a long search. A sample
    /// follows a line that holds the number of rows that it was drawn from.
    pub write: &'a (dyn Fn(&[u8]) -> Result<()> + Sync),
}

/// Finds the rows of one task. Each thread has its own.
pub trait RowFilter: Send {
    /// The names of the cells that it gives a row, for systems of these names.
    fn columns(&self, systems: &[String]) -> Vec<String>;

    /// Whether its rows have ranks, so that a limit takes the highest and not the first.
    fn ranks(&self) -> bool {
        false
    }

    /// As [`Compared::class_keys`](crate::tasks::Compared::class_keys), for the rows so far.
    fn class_keys(&self) -> Vec<Label> {
        Vec::new()
    }

    /// Refuses what counting would refuse.
    fn find(&mut self, batch: &Batch, rows: Range<usize>, page: &mut Page) -> Result<()>;
}

pub type Filter<'a> = Box<dyn RowFilter + 'a>;

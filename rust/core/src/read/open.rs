//! Finds out what a stream of bytes holds, and opens it as a table.

use std::io::Read;

use super::{Delimited, Sizes, Source};
use crate::Result;
use crate::parallel::Runtime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    /// One value on each line, whatever it holds.
    Lines,
    JsonLines,
    Json,
}

/// What the user said about a file. Whatever is `None` is found from its name and content.
#[derive(Clone)]
pub struct Options {
    pub format: Option<Format>,
    pub delimiter: Option<String>,
    pub header: Option<bool>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<String>,
    /// The columns that were asked for by name.
    pub names: Vec<String>,
    /// Whether a name is a usual one for a column. A row that holds such a name is a header.
    pub is_usual: fn(&str) -> bool,
    pub sizes: Sizes,
}

pub fn open(
    name: &str,
    input: Box<dyn Read + Send>,
    options: &Options,
    runtime: &Runtime,
) -> Result<Box<dyn Source>> {
    Ok(Box::new(Delimited::open(name, input, options.sizes, runtime)?))
}

//! What can go wrong, in words meant for the user.

use std::fmt::Write;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input. The message names the place and the remedy.
    #[error("{0}")]
    Input(String),
    /// A bad value. Only the caller knows whether its row is an array index or a line of a file.
    #[error("row {row}: {problem}")]
    Row { field: Field, row: usize, problem: String },
    #[error("{path}: {source}")]
    Io { path: String, source: std::io::Error },
    #[error("there is no memory for a table of {} MB", .0 / 1_000_000)]
    Memory(usize),
    #[error("interrupted")]
    Interrupted,
}

/// The part that a column plays in a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Truth,
    /// The predictions of the system with this index.
    Pred(usize),
    Weight,
    Group,
    Slice,
    Document,
}

/// A bad value in a column that does not know which [`Field`] it is.
#[derive(Debug)]
pub struct BadValue {
    pub row: usize,
    pub problem: String,
}

impl BadValue {
    pub fn in_field(self, field: Field) -> Error {
        Error::Row { field, row: self.row, problem: self.problem }
    }
}

/// Returns an [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Input(format!($($message)*)).into())
    };
}

/// A user's text as a message shows it: quoted, cut short, and harmless to a terminal.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::from("'");
    for (i, c) in text.chars().enumerate() {
        match c {
            _ if i == LONGEST => {
                shown.push('…');
                break;
            }
            '\'' | '\\' => shown.extend(['\\', c]),
            _ if c.is_control() => _ = write!(shown, "{}", c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown + "'"
}

/// The first few of `items`, for a message that lists the choices.
pub fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

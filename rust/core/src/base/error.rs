//! What can go wrong, as data that a front end puts into words.

use std::fmt::{self, Write};

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input.
    #[error("{0}")]
    Input(Box<Message>),
    /// A bad value. Only the caller knows whether its row is an array index or a line of a file.
    #[error("row {row}: {problem}")]
    Row { field: Field, row: usize, problem: Box<Message> },
    #[error("{path}: {source}")]
    Io { path: String, source: std::io::Error },
    #[error("there is no memory for {} MB more", .0.div_ceil(1_000_000))]
    Memory(usize),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn input(message: impl Into<Message>) -> Self {
        Self::Input(Box::new(message.into()))
    }

    /// The kind of bad input, if that is what went wrong.
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Input(message) | Self::Row { problem: message, .. } => Some(message.kind),
            _ => None,
        }
    }
}

crate::choices! {
    /// What a caller can tell about a [`Message`] without reading it.
    #[derive(Default)]
    pub enum Kind {
        #[default]
        Invalid: "invalid",
        /// A file or a table has no rows.
        NoRows: "no_rows",
        /// Numbers and text are mixed in the labels.
        MixedLabels: "mixed_labels",
        /// A fraction stands where a label should.
        Fraction: "fraction",
        /// Something is odd, but cannot change a result.
        Warning: "warning",
        /// Nothing is wrong, but a report should say this.
        Note: "note",
    }
}

/// An error, a warning or a note. Build one with [`message!`](crate::message).
///
/// The fault and the remedy name options through the constants of [`crate::base::options`], which
/// mark them, so that each front end can spell them its own way.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    /// The file, line and column, as far as they are known.
    pub place: String,
    pub fault: String,
    pub remedy: String,
    pub kind: Kind,
}

impl Message {
    pub fn at(self, place: impl ToString) -> Self {
        Self { place: place.to_string(), ..self }
    }

    pub fn of(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}

impl From<String> for Message {
    fn from(fault: String) -> Self {
        Self { fault, ..Self::default() }
    }
}

impl From<&str> for Message {
    fn from(fault: &str) -> Self {
        fault.to_owned().into()
    }
}

impl From<Message> for Error {
    fn from(message: Message) -> Self {
        Self::input(message)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, fault, remedy, .. } = self;
        let colon = if place.is_empty() { "" } else { ": " };
        let semicolon = if remedy.is_empty() { "" } else { "; " };
        let text = format!("{place}{colon}{fault}{semicolon}{remedy}");
        f.write_str(&text.replace(crate::base::options::MARKS, ""))
    }
}

/// The part that a column plays in a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Truth,
    /// The predictions of the system with this index.
    Pred(usize),
    Weight,
    Frequency,
    Group,
    /// The slice column with this index.
    Slice(usize),
    Document,
    /// What tables that are paired must agree on, though it is not counted.
    Fingerprint,
}

/// A bad value in a column that does not know which [`Field`] it is.
#[derive(Debug)]
pub struct BadValue {
    pub row: usize,
    pub problem: Message,
}

impl BadValue {
    pub fn new(row: usize, problem: impl Into<Message>) -> Self {
        Self { row, problem: problem.into() }
    }

    pub fn in_field(self, field: Field) -> Error {
        Error::Row { field, row: self.row, problem: Box::new(self.problem) }
    }
}

/// Formats a [`Message`] from `fault; remedy`. Each half takes the arguments of `format!`, and
/// can capture the constants of [`crate::base::options`].
#[macro_export]
macro_rules! message {
    ($($fault:expr),+ $(,)? $(; $($remedy:expr),+ $(,)?)?) => {{
        #[allow(unused_imports)]
        use $crate::base::options::*;
        $crate::base::error::Message {
            $(remedy: format!($($remedy),+),)?
            ..format!($($fault),+).into()
        }
    }};
}

/// Returns an [`Error::Input`] with such a message. `at place =>` may come first.
#[macro_export]
macro_rules! refuse {
    (at $place:expr => $($message:tt)*) => {
        return Err($crate::Error::input($crate::message!($($message)*).at($place)))
    };
    ($($message:tt)*) => {
        return Err($crate::Error::input($crate::message!($($message)*)))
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
            _ if is_invisible(c) => _ = write!(shown, "{}", c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown + "'"
}

/// Whether a character moves the cursor, reorders text or takes no room, instead of being shown.
pub fn is_invisible(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    matches!(c.general_category(), Control | Format | LineSeparator | ParagraphSeparator)
}

/// As in `1 row` and `12,000 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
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

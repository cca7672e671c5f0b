//! What the user should be told about a table: doubts, and the rows that were left out.
//!
//! A doubt that could change a result is an error. It waits here until the table's columns are
//! chosen, since a reader does not know yet whether a plainer error will come first.

use std::collections::BTreeMap;

use crate::base::error::counted;
use crate::prelude::*;

/// Why a line of a file is not among its table's rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    Title,
    RepeatedHeader,
    EmptyCells,
    Filtered,
}

/// Shared by all the shards and threads of one table.
#[derive(Clone, Default)]
pub struct Remarks(Arc<Mutex<Gathered>>);

#[derive(Default)]
struct Gathered {
    /// Each with the first line that it is about, if it is about lines.
    messages: BTreeMap<Message, Option<u64>>,
    left_out: BTreeMap<LeftOut, u64>,
    /// What else to try if a column is not found.
    hint: String,
}

impl Remarks {
    pub fn add(&self, message: Message) {
        lock(&self.0).messages.insert(message, None);
    }

    /// However often it is said of a file, the message stands once, with its first line.
    pub fn add_on_line(&self, message: Message, line: u64) {
        let mut gathered = lock(&self.0);
        let first = gathered.messages.entry(message).or_default();
        *first = Some(first.unwrap_or(line).min(line));
    }

    pub fn set_hint(&self, hint: String) {
        lock(&self.0).hint = hint;
    }

    pub fn hint(&self) -> String {
        lock(&self.0).hint.clone()
    }

    pub fn leave_out(&self, why: LeftOut, rows: u64) {
        if rows > 0 {
            *lock(&self.0).left_out.entry(why).or_default() += rows;
        }
    }

    pub fn left_out(&self, why: LeftOut) -> u64 {
        lock(&self.0).left_out.get(&why).copied().unwrap_or(0)
    }

    /// Fails at the first doubt. Else it gives the warnings, and then a note for each reason that
    /// rows of `table` were left out.
    pub fn messages(&self, table: &str) -> Result<Vec<Message>> {
        let gathered = lock(&self.0);
        let warnings = gathered.messages.iter().map(|(message, line)| match line {
            Some(line) => message.clone().at(format!("{}, line {line}", message.place)),
            None => message.clone(),
        });
        let notes = gathered.left_out.iter().map(|(why, &count)| {
            let (lines, rows) = (counted(count, "line"), counted(count, "row"));
            let note = match why {
                LeftOut::Title => message!("left out {lines} above the table"),
                LeftOut::RepeatedHeader => {
                    message!("left out {rows} that only repeated the header")
                }
                LeftOut::EmptyCells => message!("left out {rows} whose cells were all empty"),
                LeftOut::Filtered => message!("left out {rows} that did not match {WHERE}"),
            };
            note.at(table).of(Kind::Note)
        });
        let each = warnings.chain(notes);
        each.map(|own| if own.kind == Kind::Invalid { Err(own.into()) } else { Ok(own) }).collect()
    }
}

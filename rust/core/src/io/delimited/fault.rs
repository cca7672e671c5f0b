//! What can be wrong with delimited text.

use memchr::memmem;

use super::dialect::Dialect;
use super::record::MOST_FIELDS;
use super::separator::Separator;
use crate::base::error::counted;
use crate::io::Heading;
use crate::prelude::*;

pub struct Fault {
    /// The offset of the byte to blame, unless it is the file as a whole.
    pub at: Option<usize>,
    pub problem: Box<Message>,
}

impl From<Message> for Fault {
    fn from(problem: Message) -> Self {
        Self { at: None, problem: problem.into() }
    }
}

impl Fault {
    pub fn new(at: usize, problem: Message) -> Self {
        Self { at: Some(at), problem: problem.into() }
    }

    pub fn open_quote(at: usize) -> Self {
        let problem = message!(
            "a quote opens a field and is never closed";
            "close it, or check whether the file was cut off"
        );
        Self::new(at, problem)
    }

    pub fn wrong_width(at: usize, found: usize, dialect: &Dialect) -> Self {
        let remedy = match (found < dialect.width(), &dialect.separator) {
            (true, _) => "complete the row, or check whether the file was cut off",
            (false, Separator::Byte(_)) => "put quotes around a field that holds the delimiter",
            (false, _) => "take the delimiter out of the field that holds it",
        };
        let expected = dialect.width();
        let found = if found > MOST_FIELDS {
            "over a million fields".into()
        } else {
            counted(found as u64, "field")
        };
        let problem = match dialect.heading {
            Heading::Named => {
                message!("the row has {found} but the header has {expected}"; "{remedy}")
            }
            _ => message!(
                "the row has {found} but others have {expected}";
                "{remedy}. If the file is misread, give {SKIP_ROWS}, {DELIMITER} or {INPUT_FORMAT}"
            ),
        };
        Self::new(at, problem)
    }

    pub fn reordered_header(at: usize) -> Self {
        let problem = message!(
            "the row holds the header's names in another order, as if unlike files were joined";
            "give the files one by one. If the row is data, give {NO_HEADER} and skip the first \
             with {SKIP_ROWS}"
        );
        Self::new(at, problem)
    }

    /// Advises `escape=` instead if the line to blame, in `text`, has a backslash before a quote.
    pub fn with_escape_advice(mut self, text: &[u8]) -> Self {
        let rest = self.at.and_then(|at| text.get(at..)).unwrap_or_default();
        let line = rest.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        if memmem::find(line, b"\\\"").is_some() {
            self.problem.remedy = message!(
                "if quotes are written \\\" there, as Spark writes them, give {BACKSLASH}"
            )
            .fault;
        }
        self
    }

    /// `line` gives the number of the line that holds an offset.
    pub fn located(self, name: &str, line: impl FnOnce(usize) -> u64) -> Error {
        match self.at {
            Some(at) => self.problem.at(format!("{name}, line {}", line(at))).into(),
            None => Error::Input(self.problem),
        }
    }
}

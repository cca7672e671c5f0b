//! Finds columns by name, by position, or unaided.

use unicode_normalization::UnicodeNormalization;

use super::usual::{Usual, is_id, may_be_id};
use crate::error::{quoted, some_of};
use crate::{Result, refuse};

/// A column as the user named it.
#[derive(Clone, Debug)]
pub enum ColumnRef {
    /// In any letter case. Digits that name no column are a position.
    Name(String),
    /// From 0; negative from the end.
    Position(i64),
}

impl ColumnRef {
    pub fn name(&self) -> Option<String> {
        if let Self::Name(name) = self { Some(name.clone()) } else { None }
    }

    pub fn is_position(&self, wanted: i64) -> bool {
        match self {
            Self::Name(name) => name.parse() == Ok(wanted),
            Self::Position(position) => *position == wanted,
        }
    }
}

/// Chooses among one source's columns. A column that was chosen is never guessed for another part.
pub struct Chooser<'a> {
    source: &'a str,
    names: &'a [String],
    /// The names from here on are partition folders. They have no position, and are chosen
    /// unaided only by a usual name that no stored column has.
    stored: usize,
    taken: Vec<bool>,
}

impl<'a> Chooser<'a> {
    pub fn new(source: &'a str, names: &'a [String], stored: usize) -> Self {
        Self { source, names, stored, taken: vec![false; names.len()] }
    }

    /// The column that the user gave for `option`.
    pub fn given(&mut self, option: &str, column: &ColumnRef) -> Result<usize> {
        let index = match column {
            ColumnRef::Name(name) => self.named(option, name)?,
            ColumnRef::Position(position) => self.at(option, *position)?,
        };
        Ok(self.take(index))
    }

    /// The same, if the source has such a column.
    pub fn find(&mut self, column: &ColumnRef) -> Option<usize> {
        self.given("", column).ok()
    }

    /// The free columns that are not ids.
    pub fn candidates(&self) -> Vec<usize> {
        self.free().filter(|&index| !is_id(&self.names[index])).collect()
    }

    /// The free column whose name fits best, if any fits.
    pub fn usual(&mut self, usual: &Usual) -> Result<Option<usize>> {
        let fit = |index: usize| usual.fit(&self.names[index]);
        let folders = (self.stored..self.names.len()).filter(|&i| !self.taken[i] && fit(i) == 2);
        let mut fitting: Vec<_> = self.free().filter(|&i| fit(i) > 0).chain(folders).collect();
        let rank = |&index: &usize| (fit(index), index < self.stored);
        let best = fitting.iter().map(rank).max();
        fitting.retain(|index| Some(rank(index)) == best);
        match fitting[..] {
            [] => Ok(None),
            [only] => Ok(Some(self.take(only))),
            ref several => refuse!(
                "{}: each of {} could hold {}; choose one with {}",
                self.source,
                self.list(several.iter().copied()),
                usual.holds,
                usual.option
            ),
        }
    }

    /// The only free column that is not an id.
    pub fn remaining(&mut self, usual: &Usual) -> Result<usize> {
        let mut candidates = self.candidates();
        if candidates.len() > 1 {
            candidates.retain(|&index| !may_be_id(&self.names[index]));
        }
        match candidates[..] {
            [only] => Ok(self.take(only)),
            _ => refuse!(
                "{}: cannot tell which column holds {}; name it with {}. The columns are {}{}",
                self.source,
                usual.holds,
                usual.option,
                self.list(0..self.names.len()),
                self.hint()
            ),
        }
    }

    /// The column with a usual name, or else the only one left.
    pub fn unaided(&mut self, usual: &Usual) -> Result<usize> {
        self.usual(usual)?.map_or_else(|| self.remaining(usual), Ok)
    }

    fn named(&self, option: &str, name: &str) -> Result<usize> {
        let fold = |name: &str| name.trim().nfc().collect::<String>().to_lowercase();
        let all = 0..self.names.len();
        let mut matches: Vec<_> = all.clone().filter(|&i| self.names[i] == name).collect();
        if matches.is_empty() {
            matches.extend(all.clone().filter(|&i| fold(&self.names[i]) == fold(name)));
        }
        let (source, shown) = (self.source, quoted(name));
        match (&matches[..], name.parse()) {
            ([only], _) => Ok(*only),
            ([], Ok(position)) => self.at(option, position),
            ([], _) => {
                refuse!(
                    "{source} has no column {shown}; give {option} one of {}{}",
                    self.list(all),
                    self.hint()
                )
            }
            _ => refuse!(
                "{source} has several columns named {shown}; give {option} one of the positions {}",
                some_of(matches)
            ),
        }
    }

    fn at(&self, option: &str, position: i64) -> Result<usize> {
        let count = self.stored;
        let index = if position < 0 { position + count as i64 } else { position };
        if !(0..count as i64).contains(&index) {
            refuse!(
                "{} has no column at position {position}; give {option} a position from 0 to {}, \
                 or one of {}",
                self.source,
                count.saturating_sub(1),
                self.list(0..count)
            );
        }
        Ok(index as usize)
    }

    fn take(&mut self, index: usize) -> usize {
        self.taken[index] = true;
        index
    }

    pub fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.stored).filter(|&index| !self.taken[index])
    }

    fn hint(&self) -> &'static str {
        match (0..self.stored).all(|position| self.names[position].parse() == Ok(position)) {
            true => {
                ". No header was found: if there is one, give header=True, with skip_rows= for any \
                 rows above it. Of a workbook, only the first sheet is read"
            }
            false => "",
        }
    }

    fn list(&self, columns: impl Iterator<Item = usize>) -> String {
        some_of(columns.map(|index| quoted(&self.names[index])))
    }
}

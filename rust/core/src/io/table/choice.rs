//! Finds columns by name, by position, or unaided.

use super::usual::{Usual, is_id, is_index, may_be_id, names_predictions};
use super::{Table, advice};
use crate::base::options::{HEADER, SKIP_ROWS};
use crate::column::{Shape, parse_decimal};
use crate::io::patterns::{folded, starred};
use crate::io::{DOCSTART, Heading};
use crate::prelude::*;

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

    /// Whether it stands for every column that has no other part.
    pub fn is_all(&self) -> bool {
        matches!(self, Self::Name(name) if name.trim() == "*")
    }
}

/// The columns that play one part: a single one, one for each class, or those of an id.
#[derive(Clone, Default)]
pub struct Columns {
    pub indexes: Vec<usize>,
    /// The class of each. Empty if there is one column, or if classes go by position.
    pub classes: Vec<Label>,
    /// The class of a single column that a star matched.
    pub lone_class: Option<Label>,
    /// Whether several columns hold only 0 and 1, as far as the first rows show.
    pub are_indicators: bool,
    /// The column of the predicted labels, if a single score is the confidence in those.
    pub predicted: Option<usize>,
    /// What reports call them.
    pub name: String,
}

/// The columns that have this name: exactly, or else in another letter case.
pub(super) fn matching(names: &[String], name: &str) -> Vec<usize> {
    let exact: Vec<_> = (0..names.len()).filter(|&i| names[i] == name).collect();
    let name = folded(name);
    let in_any_case = (0..names.len()).filter(|&i| folded(&names[i]) == name);
    if exact.is_empty() { in_any_case.collect() } else { exact }
}

pub(super) fn no_documents(file: &str) -> Error {
    Error::input(message!(
        "{file} has no {DOCSTART} line at or near its start";
        "put one before each document, or leave out the option that names it"
    ))
}

/// Chooses among one table's columns. A column that was chosen is never guessed for another part.
///
/// Partition folders have no position, and are chosen unaided only by a usual name that no stored
/// column has.
pub struct Chooser<'a> {
    pub table: &'a Table<'a>,
    source: &'a str,
    names: &'a [String],
    stored: usize,
    taken: Vec<bool>,
    /// Whether lists are wanted whole, so that a path into one is never chosen unaided.
    pub wants_lists: bool,
}

impl<'a> Chooser<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        let Table { name: source, columns: names, stored, .. } = table;
        let taken = vec![false; names.len()];
        Self { table, source, names, stored: *stored, taken, wants_lists: false }
    }

    /// Where the column is that the user gave for `option`.
    pub fn locate(&self, option: &str, column: &ColumnRef) -> Result<usize> {
        match column {
            ColumnRef::Name(name) => self.named(option, name),
            ColumnRef::Position(position) => self.at(option, *position),
        }
    }

    /// Takes that column.
    pub fn given(&mut self, option: &str, column: &ColumnRef) -> Result<usize> {
        Ok(self.take(self.locate(option, column)?))
    }

    /// The same, if the table has such a column.
    pub fn find(&mut self, column: &ColumnRef) -> Option<usize> {
        self.given("", column).ok()
    }

    /// Takes one column, those of a list such as `a,b`, or the free ones that match `p_*`.
    pub fn several(&mut self, option: &str, request: &ColumnRef) -> Result<Columns> {
        let is_several =
            |name: &String| name.contains([',', '*']) && matching(self.names, name).is_empty();
        let Some(name) = request.name().filter(is_several) else {
            return self.given(option, request).map(|index| self.one(index));
        };
        let mut found = Vec::new();
        for part in name.split(',').map(str::trim) {
            if !part.contains('*') || !matching(self.names, part).is_empty() {
                let index = self.named(option, part)?;
                found.push((index, &self.names[index][..]));
                continue;
            }
            let before = found.len();
            let open = self.spare().filter(|&index| !is_index(&self.names[index]));
            found
                .extend(open.filter_map(|index| Some((index, starred(part, &self.names[index])?))));
            // Among `.pred_no` and `.pred_yes`, the column `.pred_class` is no class.
            let is_stray =
                |index: usize| names_predictions(&self.names[index]) && !self.has_fractions(index);
            if found.iter().any(|own| is_stray(own.0))
                && found.iter().any(|own| self.has_fractions(own.0))
            {
                found.retain(|own| !is_stray(own.0));
            }
            if found.len() == before {
                refuse!(
                    "{} has no spare column that matches {}", self.source, quoted(part);
                    "give {option} some of {}{}", self.list(0..self.names.len()), self.hint()
                );
            }
        }
        let (indexes, classes): (Vec<_>, Vec<_>) = found
            .into_iter()
            .map(|(index, class)| (self.take(index), Label::from_cell(class)))
            .unzip();
        let mut sorted = Vec::from_iter(classes.iter().map(Label::key));
        sorted.sort();
        if let Some(twice) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            refuse!(
                at self.source => "{option} names two columns for {}", twice[0]; "name each once"
            );
        }
        // Without names, the first column that was asked for is the first class, wherever it is.
        let by_position = self.table.heading != Heading::Named
            || (0..).zip(&classes).all(|(position, class)| *class == Label::Int(position));
        Ok(match indexes[..] {
            [only] => Columns { lone_class: classes.into_iter().next(), ..self.one(only) },
            _ => Columns {
                classes: if by_position { Vec::new() } else { classes },
                name,
                ..self.each_class(indexes)
            },
        })
    }

    pub fn one(&self, index: usize) -> Columns {
        Columns { indexes: vec![index], name: self.names[index].clone(), ..Columns::default() }
    }

    /// Columns that stand for the classes by position.
    pub fn each_class(&self, indexes: Vec<usize>) -> Columns {
        let is_bit = |value: &String| {
            matches!(Label::from_cell(value).key(), Label::Int(0 | 1) | Label::Missing)
        };
        let are_indicators = indexes.iter().all(|&index| self.table.peek(index).iter().all(is_bit));
        let name = format!("{} to {}", indexes[0], indexes[indexes.len() - 1]);
        Columns { indexes, are_indicators, name, ..Columns::default() }
    }

    /// The free columns that no condition is on.
    fn spare(&self) -> impl Iterator<Item = usize> {
        self.free().filter(|index| !self.table.filter.columns.contains(index))
    }

    /// Whether the column is an unwanted part of another, as `tags.0` is of `tags`. JSON offers
    /// such a column where one of its first lists has a single item.
    fn is_item(&self, index: usize) -> bool {
        let name = &self.names[index];
        self.wants_lists
            && name.match_indices(".0").any(|(at, _)| {
                matches!(name.as_bytes().get(at + 2), None | Some(b'.'))
                    && self.names.iter().any(|list| *list == name[..at])
            })
    }

    /// The spare columns that are not ids.
    pub fn candidates(&self) -> Vec<usize> {
        self.spare().filter(|&index| !is_id(&self.names[index]) && !self.is_item(index)).collect()
    }

    /// The free column whose name fits best, if any fits.
    pub fn usual(&mut self, usual: &Usual) -> Result<Option<usize>> {
        let fit = |index: usize| usual.fit(&self.names[index]);
        let folders = (self.stored..self.names.len()).filter(|&i| !self.taken[i] && fit(i) == 2);
        let mut fitting: Vec<_> =
            self.free().filter(|&i| fit(i) > 0 && !self.is_item(i)).chain(folders).collect();
        let rank = |&index: &usize| (fit(index), index < self.stored);
        let best = fitting.iter().map(rank).max();
        fitting.retain(|index| Some(rank(index)) == best);
        match fitting[..] {
            [] => Ok(None),
            [only] => Ok(Some(self.take(only))),
            ref several => refuse!(
                at self.source =>
                "each of {} could hold {}", self.list(several.iter().copied()), usual.holds;
                "choose one with {}{}", usual.option, advice::for_each_class(self, usual, several)
            ),
        }
    }

    /// Takes the columns `p_CLASS`, if there are two or more. One alone may be a p-value.
    pub fn class_scores(&mut self, usual: &Usual) -> Result<Option<Columns>> {
        const PATTERN: &str = "p_*";
        let found = self.spare().filter_map(|index| starred(PATTERN, &self.names[index])).count();
        let request = ColumnRef::Name(PATTERN.into());
        (found > 1).then(|| self.several(usual.option, &request)).transpose()
    }

    /// The only spare column that is not an id. If a number is wanted, the error lists only the
    /// numeric columns.
    pub fn remaining(&mut self, usual: &Usual, shape: Shape) -> Result<usize> {
        let mut candidates = self.candidates();
        if candidates.len() > 1 {
            candidates.retain(|&index| !may_be_id(&self.names[index]));
        }
        if let [only] = candidates[..] {
            let mut folders = (self.stored..self.names.len()).filter(|&index| !self.taken[index]);
            if let Some(folder) = folders.next().filter(|_| self.stored > 1) {
                let doubt = message!(
                    "{} was taken to hold {}, though the folders' {} could too",
                    quoted(&self.names[only]), usual.holds, quoted(&self.names[folder]);
                    "choose one with {}", usual.option
                );
                self.table.remarks().add(doubt.at(self.source));
            }
            return Ok(self.take(only));
        }
        if self.table.heading != Heading::Named && self.stored > 2 && self.table.peek(0).len() == 1
        {
            refuse!(
                at self.source =>
                "its {} values are all on one line", self.stored;
                "write one label on each line or, if they are one row, name a column with {}",
                usual.option
            );
        }
        let by_class = advice::for_unknown(self, usual, shape, &candidates);
        let numeric = Vec::from_iter(
            self.candidates().into_iter().filter(|&i| shape == Shape::Number && self.is_numeric(i)),
        );
        let listed = match numeric.is_empty() {
            true => format!("columns are {}", self.list(0..self.names.len())),
            false => format!("numeric columns are {}", self.list(numeric.into_iter())),
        };
        refuse!(
            at self.source =>
            "cannot tell which column holds {}", usual.holds;
            "name it with {}. The {listed}{by_class}{}", usual.option, self.hint()
        )
    }

    /// Whether a column's first values are numbers or bools, apart from those that are missing.
    pub(super) fn is_numeric(&self, index: usize) -> bool {
        let mut values = self.table.peek(index);
        values.retain(|value| Label::from_cell(value) != Label::Missing);
        let is_number = |value: &String| {
            value.trim().parse::<f64>().is_ok() || matches!(Label::from_cell(value), Label::Bool(_))
        };
        !values.is_empty() && values.iter().all(is_number)
    }

    /// Whether a column's first values are numbers, of which some are not whole.
    pub(super) fn has_fractions(&self, index: usize) -> bool {
        let values = self.table.peek(index);
        let numbers = values.iter().filter(|value| !value.is_empty()).map(|own| parse_decimal(own));
        let numbers = numbers.collect::<Option<Vec<_>>>().unwrap_or_default();
        numbers.iter().any(|number| number.fract().abs() > 0.0)
    }

    /// The column with a usual name, or else the only one left.
    pub fn unaided(&mut self, usual: &Usual, shape: Shape) -> Result<Columns> {
        let column = self.usual(usual)?.map_or_else(|| self.remaining(usual, shape), Ok)?;
        Ok(self.one(column))
    }

    fn named(&self, option: &str, name: &str) -> Result<usize> {
        let (source, shown, matches) = (self.source, quoted(name), matching(self.names, name));
        match (&matches[..], name.parse()) {
            ([only], _) => Ok(*only),
            ([], Ok(position)) => self.at(option, position),
            ([], _) if self.table.heading == Heading::Conll && name == DOCSTART => {
                Err(no_documents(source))
            }
            ([], _) => refuse!(
                "{source} has no column {shown}";
                "give {option} one of {}{}", self.list(0..self.names.len()), self.hint()
            ),
            _ => refuse!(
                "{source} has several columns named {shown}";
                "give {option} one of the positions {}", some_of(matches)
            ),
        }
    }

    fn at(&self, option: &str, position: i64) -> Result<usize> {
        let count = self.stored;
        let index = if position < 0 { position + count as i64 } else { position };
        if !(0..count as i64).contains(&index) {
            refuse!(
                "{} has no column at position {position}", self.source;
                "give {option} a position from 0 to {}, or one of {}",
                count.saturating_sub(1), self.list(0..count)
            );
        }
        Ok(index as usize)
    }

    /// Gives the column a part, and returns its position.
    pub fn take(&mut self, index: usize) -> usize {
        self.taken[index] = true;
        index
    }

    /// Every column that has no part yet.
    pub fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&column| !self.taken[column])
    }

    pub fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.stored).filter(|&index| !self.taken[index])
    }

    fn hint(&self) -> String {
        match self.table.heading {
            Heading::Named | Heading::Conll => self.table.remarks().hint(),
            _ => format!(
                ". No header was found: if there is one, give {HEADER}, with {SKIP_ROWS} for any \
                 rows above it"
            ),
        }
    }

    fn list(&self, columns: impl Iterator<Item = usize>) -> String {
        some_of(columns.map(|index| quoted(&self.names[index])))
    }
}

//! Checks that the forms of the truth and the predictions can mean only one thing.

use hashbrown::HashSet;

use super::SetReader;
use crate::base::error::some_of;
use crate::column::Column;
use crate::labels::Label;
use crate::{Result, refuse};

/// What the lists of one side have looked like so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Lists {
    #[default]
    Unseen,
    /// Each has this many items, which are all 0 or 1.
    Binary(usize),
    Labels,
}

impl Lists {
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            _ if self == other => self,
            _ => Self::Labels,
        }
    }
}

/// The names of the first matrix that has any. A matrix without names takes them, by position.
pub fn column_names<'c>(mut columns: impl Iterator<Item = &'c Column<'c>>) -> &'c [Label] {
    let names = |column: &'c Column| match column {
        Column::Matrix(matrix) if !matrix.classes.is_empty() => Some(matrix.classes),
        _ => None,
    };
    columns.find_map(names).unwrap_or_default()
}

/// `threads` has each thread's readers: the truth's, then each system's.
pub fn check_forms(threads: &[&[SetReader]]) -> Result<()> {
    let sides = threads.first().map_or(0, |readers| readers.len());
    let name = |side| if side == 0 { "the truth" } else { "the predictions" };
    for side in 0..sides {
        let lists = threads.iter().fold(Lists::Unseen, |all, own| all.and(own[side].lists));
        if let Lists::Binary(length @ 1..) = lists {
            refuse!(
                "every list in {} has {length} of only 0 and 1, so it may hold a flag for each \
                 label, or the labels 0 and 1",
                name(side);
                "give {ARE_INDICATORS} for the first, or {ARE_LABELS} for the second"
            );
        }
    }
    let readers = || threads.iter().flat_map(|own| own.iter().enumerate());
    let mut matrices = readers().filter(|(_, reader)| !reader.keys.is_empty());
    let Some((first_side, first)) = matrices.next() else { return Ok(()) };
    let known = HashSet::<&Label>::from_iter(&first.keys);
    for (side, other) in matrices.filter(|(_, other)| other.keys != first.keys) {
        if HashSet::from_iter(&other.keys) != known {
            refuse!(
                "{} has {} columns ({}), but {} has {} ({})",
                if first_side == 0 { "the truth" } else { "one matrix" },
                first.keys.len(),
                some_of(&first.keys),
                if first_side == 0 && side > 0 { "a prediction" } else { "another" },
                other.keys.len(),
                some_of(&other.keys);
                "give both the same columns, or rename them with {LABEL_MAP}"
            );
        }
    }
    if first.is_unnamed && readers().any(|(_, reader)| reader.has_text) {
        refuse!(
            "one side names its labels, but the columns of the other have no names";
            "list the columns' labels in order with {LABELS}"
        );
    }
    Ok(())
}

//! Checks that the forms of the truth and the predictions can mean only one thing.

use super::sets::may_be_flag;
use super::{SetMatcher, SetReader};
use crate::column::are_packed_flags;
use crate::prelude::*;
use crate::tasks::items::ItemEvaluation;

/// What the lists of one side have looked like so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum ListForm {
    #[default]
    Unseen,
    /// Each has this many items, which are all 0 or 1.
    Binary(usize),
    Labels,
}

impl ListForm {
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            _ if self == other => self,
            _ => Self::Labels,
        }
    }
}

/// The names of the first matrix that has any. A matrix without names takes them, by position,
/// unless they are its own positions in another order.
pub fn column_names<'c>(mut columns: impl Iterator<Item = &'c Column<'c>>) -> &'c [Label] {
    let are_positions = |names: &[Label]| {
        let all = 0..names.len() as i128;
        let is_position = |key: Label| matches!(key, Label::Int(at) if all.contains(&at));
        names.iter().all(|name| is_position(name.as_in_file().key()))
    };
    let names = |column: &'c Column| match column {
        Column::Matrix(matrix) if !are_positions(matrix.classes) => Some(matrix.classes),
        _ => None,
    };
    columns.find_map(names).unwrap_or_default()
}

fn may_be_flags(is_truth: bool, length: usize) -> Message {
    message!(
        "every list in the {} has {length} of only 0 and 1 or the like, so it may hold a flag for \
         each label, or labels of those names",
        if is_truth { "truth" } else { "predictions" };
        "give {ARE_INDICATORS} and only 0 and 1 for the first, or {ARE_LABELS} for the second"
    )
}

/// What may be misread if each row is a list or a cell. It is judged on all the rows, so that it does
/// not matter how they were cut into batches.
pub fn doubt(options: &SetMatcher, whole: &ItemEvaluation) -> Option<Message> {
    let are_flags = options.indicators.is_none() && whole.labels().all(may_be_flag);
    // A lone yes or no is as likely a label.
    let is_word = |label: &Label| matches!(label.key(), Label::Text(_));
    let least = usize::from(are_flags && whole.labels().any(is_word));
    [true, false].into_iter().filter(|_| whole.counts.columns.is_empty()).find_map(|is_truth| {
        let length = whole.lengths(is_truth).next().filter(|&length| are_flags && length > least);
        if let Some(length) = length.filter(|&all| whole.lengths(is_truth).all(|own| own == all)) {
            return Some(may_be_flags(is_truth, length));
        }
        let is_open = options.separator.is_none() && whole.n_given == 0;
        (is_open && whole.lengths(is_truth).all(|own| own < 2)).then(|| joined(whole, is_truth))?
    })
}

/// The doubt about a label that looks like several, on a side where no row has more than one.
fn joined(whole: &ItemEvaluation, is_truth: bool) -> Option<Message> {
    let known = HashSet::<_>::from_iter(whole.labels().map(Label::plain));
    let each = whole.labels().zip(whole.outcomes(false));
    let own = each.filter(|(_, own)| own.tp + if is_truth { own.fn_ } else { own.fp } > 0.0);
    let labels = Vec::from_iter(own.map(|(label, _)| label.plain()));
    let are_flags = |text: &String| text.len() > 1 && are_packed_flags(text);
    if labels.iter().all(are_flags)
        && labels.iter().any(|text| text.parse::<u64>().is_err() || text.starts_with('0'))
    {
        return Some(message!(
            "{} looks like a flag for each label, in one cell", quoted(&labels[0]);
            "give {ARE_INDICATORS} if it is. If it is one label, list all with {LABELS}"
        ));
    }
    let (label, sign) = labels.iter().find_map(|text| {
        let is_item = |own: &str| known.contains(own) || may_be_flag(&Label::from_cell(own));
        let is_between =
            |&sign: &char| text.contains(sign) && (sign != ' ' || text.split(sign).all(is_item));
        Some((text, ";|, ".chars().find(is_between)?))
    })?;
    Some(message!(
        "{} looks like several labels in one cell", quoted(label);
        "give {} if it is. If it is one label, list all with {LABELS}",
        marked(&format!("separator={}", quoted(&sign.to_string())))
    ))
}

/// `threads` has each thread's readers: the truth's, then each system's. `columns` is the number of
/// labels, if scores show it.
pub fn check_forms(threads: &[&[SetReader]], columns: Option<usize>) -> Result<()> {
    let readers = || threads.iter().flat_map(|own| own.iter().enumerate());
    let mut matrices = readers().filter(|(_, reader)| !reader.keys.is_empty());
    let first = matrices.next();
    let columns = columns.or(first.map(|(_, reader)| reader.keys.len()));
    for side in 0..threads.first().map_or(0, |readers| readers.len()) {
        let lists = threads.iter().fold(ListForm::Unseen, |all, own| all.and(own[side].lists));
        if let Some(length) = columns.filter(|&length| lists == ListForm::Binary(length)) {
            return Err(may_be_flags(side == 0, length).into());
        }
    }
    let Some((first_side, first)) = first else { return Ok(()) };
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
    let mut listed = readers().flat_map(|(_, reader)| &reader.listed).filter(|_| first.is_unnamed);
    match listed.find(|key| !known.contains(key)) {
        Some(Label::Text(_)) => refuse!(
            "one side names its labels, but the columns of the other have no names";
            "list the columns' labels in order with {LABELS}"
        ),
        Some(label) => refuse!(
            "the label {label} has no column, for those of a matrix count from 0 to {}",
            known.len() - 1;
            "list the columns' labels in order with {LABELS}"
        ),
        None => Ok(()),
    }
}

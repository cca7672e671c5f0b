//! The classes of a classifier, from the labels of its training rows.

use crate::prelude::*;

/// Sorts `labels` into classes, and turns `codes` from positions among them into those of classes.
pub fn sorted_classes(labels: &[Label], codes: &mut [u32]) -> Result<Vec<Label>, BadValue> {
    let label = |row: usize| &labels[codes[row] as usize];
    let is_odd = |&row: &usize| label(row).kind().is_none() || label(row).kind() != label(0).kind();
    if let Some(row) = (0..codes.len()).find(is_odd) {
        let problem = match label(row) {
            Label::Missing => message!("the label is missing"; "drop the row"),
            other => mixed_kinds(other, label(0)),
        };
        return Err(BadValue::new(row, problem));
    }
    let all_bools = labels.iter().all(|label| matches!(label, Label::Bool(_)));
    let spell = |label: &Label| if all_bools { label.clone() } else { label.key() };
    let mut classes: Vec<_> = labels.iter().map(spell).collect();
    classes.sort();
    classes.dedup();
    let place = |label| classes.partition_point(|class| *class < spell(label)) as u32;
    let moved: Vec<_> = labels.iter().map(place).collect();
    codes.iter_mut().for_each(|code| *code = moved[*code as usize]);
    Ok(classes)
}

pub fn mixed_kinds(one: &Label, other: &Label) -> Message {
    let kind = |label: &Label| match label {
        Label::Text(_) => "text (str)",
        Label::Bool(_) => "a bool",
        _ => "a number (int)",
    };
    let (own, others) = (kind(one), kind(other));
    message!(
        "the label {one} is {own} but {other} is {others}, and such labels never match";
        "convert them to one type"
    )
    .of(Kind::MixedLabels)
}

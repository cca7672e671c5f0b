//! Turns the scores in a file into labels: by a threshold, or by the largest of each row.

use super::LabelState;
use crate::column::{Matrix, Scratch, printed_items};
use crate::ingest::{Origin, RawColumn};
use crate::labels::{Resolver, Role, UnknownRule};
use crate::prelude::*;
use crate::tasks::SUM_TOLERANCE;

/// One label for each row of a truth or of predictions. Labels pass through as they are.
pub fn to_labels<'c>(
    state: &LabelState,
    origin: &Origin,
    raw: RawColumn<'c, '_>,
) -> Result<Column<'c>> {
    let RawColumn { column, first, scratch: Scratch { labels, floats, .. }, simd } = raw;
    let (resolver, is_truth) = (&*state.spec.resolver, origin.field == Field::Truth);
    let placed = |bad: BadValue| bad.in_field(origin.field);
    refuse_lists(&column, origin.field, Some(&origin.columns.name))?;
    let column = if let Column::List(_) = column { Column::missing(column.len()) } else { column };
    let threshold = match origin.field {
        Field::Pred(system) => state.threshold_of(system),
        _ => None,
    };
    let width = printed_width(resolver, &column, first, simd).map_err(placed)?;
    let scores = match (width, column, threshold) {
        (Some(width), text, _) => text.printed_matrix(width, floats, simd).map_err(placed)?,
        (None, Column::Matrix(scores), _) => scores,
        (None, scores, Some(at)) => {
            *labels = resolver.score_labels(2, true)?;
            return Ok(Column::Threshold { scores: scores.into(), at, labels });
        }
        (None, plain, None) => return Ok(plain),
    };
    if threshold.is_some() {
        refuse!(
            "the predictions have a score for each class, but {THRESHOLD} takes one per row";
            "drop it"
        );
    }
    if (is_truth || origin.columns.are_indicators)
        && let Some(row) = first_without_one_class(&scores, is_truth, simd)
    {
        let problem = message!(
            "the row is not one-hot and does not sum to 1, so it names no single class";
            "if a row may have any number of labels, give {AS_MULTILABEL} (hm.Multilabel)"
        );
        return Err(placed(BadValue::new(row, problem)));
    }
    if !scores.classes.is_empty() {
        return Ok(Column::Largest(scores));
    }
    let (width, usual) = (scores.width, *origin.matrix_width.get_or_init(|| scores.width));
    if width != usual {
        let problem = message!(
            "this row has {width} scores and others {usual}";
            "give every row one score for each class"
        );
        return Err(placed(BadValue::new(0, problem)));
    }
    *labels = resolver.score_labels(width, false)?;
    Ok(Column::Largest(scores.with_classes(labels)))
}

/// Fails if a column has lists, or a matrix of integers, which may mark several labels in a row.
///
/// `name` is what the column is called, if it is in a file.
pub fn refuse_lists(column: &Column, field: Field, name: Option<&str>) -> Result<()> {
    let row = match column {
        Column::List(list) => list.example_row(),
        Column::Matrix(matrix) if !matrix.values.dtype.is_float() => Some(0),
        _ => None,
    };
    let Some(row) = row else { return Ok(()) };
    let by_path = name.map(|name| {
        format!(". In JSON, name one item with a path such as {}", quoted(&format!("{name}.0")))
    });
    let problem = message!(
        "the row holds a list where one label should be";
        "give {AS_MULTILABEL} (hm.Multilabel) for sets of labels, or {AS_SPANS} (hm.Spans) for \
         sentences. Else give every row one label, or a float score for each class{}",
        by_path.unwrap_or_default()
    );
    Err(BadValue::new(row, problem).in_field(field))
}

/// The labels that a system's scores stood for by position, if its predictions were made so.
pub fn positional_labels(state: &LabelState, origin: &Origin) -> Option<Vec<Label>> {
    let has_threshold = state.spec.has_threshold();
    let count = if has_threshold { 2 } else { *origin.matrix_width.get()? };
    state.spec.resolver.score_labels(count, has_threshold).ok()
}

/// A truth must be one-hot or sum to 1. A prediction of only zeros and ones must be one-hot.
fn first_without_one_class(scores: &Matrix, is_truth: bool, simd: Backend) -> Option<usize> {
    let mut own = vec![0.0; scores.width];
    (0..scores.rows()).find(|&row| {
        scores.read(row, &mut own, simd);
        let is_bound = is_truth || own.iter().all(|&x| x == 0.0 || x == 1.0);
        // A NaN passes, and makes the row missing.
        let is_off = (own.iter().sum::<f64>() - 1.0).abs() > SUM_TOLERANCE;
        is_bound && (is_off || own.iter().any(|&x| x < 0.0))
    })
}

/// How many scores each row has, if the column is text such as `[0.1, 0.9]` that is no label.
fn printed_width(
    resolver: &Resolver,
    column: &Column,
    first: Option<&Label>,
    simd: Backend,
) -> Result<Option<usize>, BadValue> {
    if resolver.rules.unknown == UnknownRule::Wrong {
        return Ok(None);
    }
    let Some((row, first)) = column.first_text(first, simd)? else { return Ok(None) };
    let items = Vec::from_iter(printed_items(&first).into_iter().flatten());
    let is_declared =
        || resolver.rules.labels.is_some() && resolver.resolve(&first).role == Role::Class;
    if items.len() < 2 || is_declared() {
        return Ok(None);
    }
    let problem = if items.iter().all(|item| item.parse::<i64>().is_ok())
        || items[0].starts_with(['\'', '"'])
    {
        message!(
            "{first} is a list of labels";
            "give {AS_MULTILABEL} (hm.Multilabel) for sets of labels, or {AS_SPANS} (hm.Spans) for \
             sentences. If it is one label, list all with {LABELS}"
        )
    } else if items[0].contains('(') && items[0].bytes().any(|byte| byte.is_ascii_digit())
        || items.contains(&"...")
    {
        message!(
            "{first} is a list as numpy or torch prints it";
            "write plain numbers, as tolist() gives them"
        )
    } else {
        return Ok(items.iter().all(|item| item.parse::<f64>().is_ok()).then_some(items.len()));
    };
    Err(BadValue::new(row, problem))
}

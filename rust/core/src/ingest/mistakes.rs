//! Catches files that can be counted, but not as the user meant.
//!
//! In a file every cell is a possible label, so the checks that arrays get from their types have
//! to be made on the values.

use super::counting::Plan;
use crate::column::{Column, Encoder};
use crate::count::{Batch, Ledger, View};
use crate::error::{Field, quoted};
use crate::labels::{Dictionary, Label};
use crate::parallel::Runtime;
use crate::simd::Backend;
use crate::{Error, Result, refuse};

/// Refuses an obvious column of scores at once, before each score has become a label.
pub fn check_sample(plan: &Plan, ledger: &Ledger, batch: &Batch, simd: Backend) -> Result<()> {
    const ROWS: usize = 1024;
    let distinct = |column: &Column| {
        let (mut seen, mut codes) = (Dictionary::of_classes(true), vec![0; column.len().min(ROWS)]);
        // Counting reports a bad value, with its place.
        let _ = Encoder::new(simd).encode(column, 0, &mut seen, &mut codes);
        Vec::from_iter(seen.labels().iter().map(|label| ledger.resolver().resolve(label).key))
    };
    if !distinct(&batch.truth).iter().all(is_whole) {
        return Ok(());
    }
    for (system, column) in batch.preds.iter().enumerate() {
        let fractions: Vec<_> = distinct(column).into_iter().filter(is_fraction).collect();
        if fractions.len() > ROWS / 8 {
            return Err(needs_threshold(plan, system, &fractions[0]));
        }
    }
    Ok(())
}

/// Checks the finished counts, and returns warnings.
pub fn check_counts(plan: &Plan, ledger: &Ledger, runtime: &Runtime) -> Result<Vec<String>> {
    let tally = ledger.tally(runtime)?;
    if tally.rows == 0 {
        refuse!("{} has a header and no rows; check that it was written to the end", plan.source);
    }
    if plan.threshold.is_some() || tally.labels.iter().any(is_fraction) {
        for system in 0..ledger.systems() {
            check_scores(plan, system, &ledger.view(runtime, system, system)?)?;
        }
    }
    let names = [Field::Truth, Field::Pred(0)].map(|field| Label::from_cell(plan.name(field)));
    let header_is_data = names.iter().all(|name| tally.labels.contains(name));
    Ok(Vec::from_iter(header_is_data.then(|| {
        format!(
            "{}: the first row was read as the header, but {} and {} are also labels; if it is \
             data, add a header above it",
            plan.source, names[0], names[1]
        )
    })))
}

fn check_scores(plan: &Plan, system: usize, view: &View) -> Result<()> {
    // A view shows numbers as text once any label is text; their keys are still numbers.
    let mut truths =
        view.flat.iter().map(|entry| view.resolver.key(&view.labels[entry.cell.truth() as usize]));
    if let Some((_, pair)) = &plan.threshold {
        let keys = pair.each_ref().map(|label| view.resolver.resolve(label).key);
        if let Some(other) = truths.find(|truth| !keys.contains(truth)) {
            refuse!(
                "{}: threshold= predicts {} or {}, but the truth holds {other}; give the two \
                 classes with labels=, the one for high scores last",
                plan.source,
                pair[0],
                pair[1]
            );
        }
    } else if view.resolver.rules.labels.is_none() && truths.all(|truth| is_whole(&truth)) {
        let fractions = view.flat.iter().map(|entry| (entry.cell.a() as usize, entry.rows));
        let mut fractions = fractions.filter(|&(pred, _)| is_fraction(&view.labels[pred]));
        // Under unknown="wrong" they are no classes, and a few are just wrong answers.
        let mostly = 2 * fractions.clone().map(|(_, rows)| rows).sum::<u64>() > view.rows;
        if let Some((pred, _)) = fractions.find(|&(pred, _)| mostly || pred < view.classes) {
            return Err(needs_threshold(plan, system, &view.labels[pred]));
        }
    }
    Ok(())
}

fn needs_threshold(plan: &Plan, system: usize, example: &Label) -> Error {
    Error::Input(format!(
        "{}: column {} holds fractions such as {example}, but the true labels are whole numbers. \
         If they are scores, give threshold=; if they are labels, list all labels with labels=",
        plan.source,
        quoted(plan.name(Field::Pred(system)))
    ))
}

fn is_whole(label: &Label) -> bool {
    !matches!(label, Label::Text(_))
}

fn is_fraction(label: &Label) -> bool {
    let Label::Text(text) = label else { return false };
    let (digits, scale) = text.strip_suffix('%').map_or((&**text, 1.0), |digits| (digits, 100.0));
    digits
        .replacen(',', ".", 1)
        .parse::<f64>()
        .is_ok_and(|value| (value / scale).fract().abs() > 0.0)
}

//! Catches files that can be counted, but not as the user meant.
//!
//! In a file every cell is a possible label, so the checks that arrays get from their types have
//! to be made on the values.

use std::ops::RangeInclusive;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::column::{Column, Encoder, parse_decimal};
use crate::count::{Batch, Cells, Ledger, Tally, View};
use crate::error::{Field, Kind, quoted, some_of};
use crate::labels::{Dictionary, Label, Resolved, Role};
use crate::parallel::Runtime;
use crate::read::Heading;
use crate::simd::Backend;
use crate::table::{Scoring, Table};
use crate::{Error, Result, message, refuse};

/// Where a field was read from.
pub struct Origin {
    pub field: Field,
    table: String,
    pub column: String,
    heading: Heading,
    shards: usize,
    /// What the first row holds there, be it a name or a value.
    first: Label,
}

impl Origin {
    pub fn new(table: &Table, field: Field, columns: &[usize]) -> Self {
        let column = match columns {
            [first, .., last] => format!("{first} to {last}"),
            _ => table.columns[columns[0]].clone(),
        };
        let value =
            table.peek(columns[0]).into_iter().next().filter(|_| table.heading != Heading::Named);
        let first = Label::from_cell(value.as_ref().unwrap_or(&column));
        Self {
            field,
            table: table.name.clone(),
            column,
            heading: table.heading,
            shards: table.shards(),
            first,
        }
    }

    fn of(all: &[Self], field: Field) -> &Self {
        all.iter().find(|origin| origin.field == field).unwrap_or(&all[0])
    }
}

/// Refuses an obvious column of scores at once, before each score has become a label.
pub fn check_sample(
    origins: &[Origin],
    ledger: &Ledger,
    batch: &Batch,
    simd: Backend,
) -> Result<()> {
    const ROWS: usize = 1024;
    let distinct = |column: &Column| {
        let (mut seen, mut codes) = (Dictionary::of_classes(true), vec![0; column.len().min(ROWS)]);
        // Counting reports a bad value, with its place.
        let _ = Encoder::new(simd).encode(column, 0, &mut seen, &mut codes);
        Vec::from_iter(seen.labels().iter().map(|label| ledger.resolver().resolve(label)))
    };
    let has_labels = ledger.resolver().rules.labels.is_some();
    let is_score =
        |label: &Resolved| is_fraction(&label.key) && !(has_labels && label.role == Role::Class);
    if !distinct(&batch.truth).iter().all(|label| is_whole(&label.key)) {
        return Ok(());
    }
    for (system, column) in batch.preds.iter().enumerate() {
        let fractions: Vec<_> = distinct(column).into_iter().filter(is_score).collect();
        if fractions.len() > ROWS / 8 {
            let origin = Origin::of(origins, Field::Pred(system));
            return Err(needs_threshold(origin, &fractions[0].key));
        }
    }
    Ok(())
}

/// Checks the finished counts, and returns warnings.
pub fn check_counts(
    runtime: &Runtime,
    ledger: &Ledger,
    origins: &[Origin],
    scoring: &Scoring,
) -> Result<Vec<String>> {
    let tally = ledger.tally(runtime)?;
    if tally.rows == 0 {
        let table = &origins[0].table;
        let empty =
            message!("{table} has a header and no rows"; "check that it was written to the end");
        return Err(empty.of(Kind::NoRows).into());
    }
    let mut warnings = Vec::from_iter(doubt_header(&tally, origins));
    for system in 0..ledger.systems() {
        let (view, origin) =
            (ledger.view(runtime, system, system)?, Origin::of(origins, Field::Pred(system)));
        check_scores(origin, scoring, &view)?;
        warnings.extend(doubt_spelling(origin, &view));
    }
    warnings.dedup();
    Ok(warnings)
}

/// Whether a first row was taken for the header or for data, its labels should fit that.
fn doubt_header(tally: &Tally, origins: &[Origin]) -> Option<String> {
    let rows_with = |label: &Label| {
        let Ok(code) = tally.labels.binary_search(label) else { return 0 };
        let holding = |cells: &Arc<Cells>| {
            cells.iter().filter(|e| e.cell.labels().contains(&(code as u32))).map(|e| e.rows).sum()
        };
        tally.tables.iter().map(holding).max().unwrap_or(0_u64)
    };
    let labelled: Vec<_> =
        origins.iter().filter(|o| matches!(o.field, Field::Truth | Field::Pred(_))).collect();
    labelled.chunk_by(|x, y| x.table == y.table).find_map(|own| {
        let Origin { table, heading, shards, .. } = own[0];
        let firsts = || own.iter().map(|origin| &origin.first);
        let shown = some_of(firsts());
        let all_occur = |times: RangeInclusive<u64>| {
            firsts().all(|label| !is_whole(label) && times.contains(&rows_with(label)))
        };
        match heading {
            Heading::Named if all_occur(1..=u64::MAX) => Some(format!(
                "{table}: the first row was read as the header, but {shown} also occur as labels; \
                 if it is data, give header=False"
            )),
            Heading::Guessed if all_occur(1..=*shards as u64) => Some(format!(
                "{table}: the first row was counted as data, but its labels ({shown}) never \
                 occur again; if it is a header, give header=True"
            )),
            _ => None,
        }
    })
}

fn doubt_spelling(origin: &Origin, view: &View) -> Option<String> {
    // More than this, and they are no classes that someone typed.
    const MOST: usize = 100_000;
    let mut spellings = HashMap::new();
    let texts = view.labels.iter().take(MOST).filter(|label| matches!(label, Label::Text(_)));
    let twins = texts
        .filter_map(|label| Some([spellings.insert(label.plain().to_lowercase(), label)?, label]));
    if let Some([one, other]) = twins.min() {
        return Some(format!(
            "{}: the labels {one} and {other} differ only in case and are counted apart; \
             fold_case=True makes them one",
            origin.table
        ));
    }
    let mut sides = vec![[false; 2]; view.labels.len()];
    for entry in view.flat.iter() {
        (sides[entry.cell.truth() as usize][0], sides[entry.cell.a() as usize][1]) = (true, true);
    }
    let first = view
        .flat
        .iter()
        .next()
        .filter(|_| view.rows > 10 && sides.len() > 3 && !sides.contains(&[true; 2]))?;
    let [truth, pred, _] = first.cell.labels().map(|code| &view.labels[code as usize]);
    Some(format!(
        "{}: no predicted label is also a true label (such as {pred} against {truth}); check \
         pred=, or rename one side with label_map=",
        origin.table
    ))
}

fn check_scores(origin: &Origin, scoring: &Scoring, view: &View) -> Result<()> {
    // A view shows numbers as text once any label is text; their keys are still numbers.
    let mut codes: Vec<_> = view.flat.iter().map(|entry| entry.cell.truth() as usize).collect();
    codes.dedup();
    let mut truths = codes.iter().map(|&code| view.resolver.key(&view.labels[code]));
    if let Some(labels) = scoring.labels() {
        let keys: HashSet<_> =
            labels.iter().map(|label| view.resolver.resolve(label).key).collect();
        if let Some(other) = truths.find(|truth| !keys.contains(truth)) {
            let scores = if scoring.threshold.is_some() {
                "threshold= predicts"
            } else {
                "the scores stand for"
            };
            refuse!(
                "{}: {scores} {}, but the truth holds {other}; list the classes with labels=, in \
                 the order of the scores or with the positive one last",
                origin.table,
                some_of(labels)
            );
        }
    } else if view.resolver.rules.labels.is_none() && truths.all(|truth| is_whole(&truth)) {
        let fractional: Vec<_> = view.labels.iter().map(is_fraction).collect();
        let fractions = view.flat.iter().map(|entry| (entry.cell.a() as usize, entry.rows));
        let mut fractions = fractions.filter(|&(pred, _)| fractional[pred]);
        // Under unknown="wrong" they are no classes, and a few are just wrong answers.
        let mostly = 2 * fractions.clone().map(|(_, rows)| rows).sum::<u64>() > view.rows;
        if let Some((pred, _)) = fractions.find(|&(pred, _)| mostly || pred < view.classes) {
            return Err(needs_threshold(origin, &view.labels[pred]));
        }
    }
    Ok(())
}

fn needs_threshold(origin: &Origin, example: &Label) -> Error {
    Error::input(format!(
        "{}: column {} holds fractions such as {example}, but the true labels are whole numbers. \
         If they are scores, give threshold=; if they are labels, list all labels with labels=",
        origin.table,
        quoted(&origin.column)
    ))
}

fn is_whole(label: &Label) -> bool {
    !matches!(label, Label::Text(_))
}

fn is_fraction(label: &Label) -> bool {
    let Label::Text(text) = label else { return false };
    parse_decimal(text).is_some_and(|value| value.fract().abs() > 0.0)
}

//! Catches files that can be counted, but not as the user meant.
//!
//! In a file every cell is a possible label, so the checks that arrays get from their types have
//! to be made on the values.

use std::ops::RangeInclusive;

use super::{LabelState, View, scores};
use crate::base::options::marked;
use crate::column::{Encoder, parse_decimal};
use crate::ingest::Origin;
use crate::io::table::{PRED, TEXT, TRUTH, Usual};
use crate::io::{Heading, LeftOut};
use crate::labels::{Dictionary, Extent, Resolved, Role, check_disjoint};
use crate::prelude::*;
use crate::tally::{Batch, Tally};

/// Scores were taken for labels. A label beside its confidence is often called just `label`, and
/// then the scores are not the predictions at all.
pub fn with_unused_label(origins: &[Origin], pred: &Origin, mut problem: Message) -> Message {
    let has_truth = origins.iter().any(|o| o.field == Field::Truth && o.home.0 == pred.home.0);
    if let Some(name) = pred.table.columns.iter().find(|name| !has_truth && TRUTH.fit(name) == 2) {
        let option = marked(&format!("pred={}", quoted(name)));
        problem.remedy = format!(
            "if that is only the confidence in the label beside it, give {option}. Else, {}",
            problem.remedy
        );
    }
    problem
}

/// Refuses an obvious column of scores at once, before each score has become a label.
pub fn check_sample(
    origins: &[Origin],
    state: &LabelState,
    batch: &Batch,
    simd: Backend,
) -> Result<()> {
    const ROWS: usize = 1024;
    let distinct = |column: &Column| {
        let mut encoder = Encoder::new(Dictionary::of_classes(true), simd);
        // Counting reports a bad value, with its place.
        let _ = encoder.encode(column, 0, &mut vec![0; column.len().min(ROWS)]);
        Vec::from_iter(
            encoder.labels.labels().iter().map(|label| state.spec.resolver.resolve(label)),
        )
    };
    let has_labels = state.spec.resolver.rules.labels.is_some();
    let is_score =
        |label: &Resolved| is_fraction(&label.key) && !(has_labels && label.role == Role::Class);
    if batch.truth.iter().flat_map(distinct).any(|label| is_fraction(&label.key)) {
        return Ok(());
    }
    for (system, column) in batch.preds.iter().enumerate() {
        let fractions: Vec<_> = distinct(column).into_iter().filter(is_score).collect();
        if fractions.len() > ROWS / 8 {
            let origin = Origin::of(origins, Field::Pred(system));
            return Err(needs_threshold(origins, origin, &fractions[0].key));
        }
    }
    Ok(())
}

/// Checks the finished counts, and returns notes. Arrays have no `origins`.
pub fn check_counts(
    runtime: &Runtime,
    state: &LabelState,
    origins: &[Origin],
) -> Result<Vec<Message>> {
    let tally = state.tally(runtime)?;
    for system in (0..state.systems()).filter(|&own| !origins.is_empty() || !tally.has_hit(own)) {
        let view = state.view(runtime, system, system)?;
        let origin = Origin::find(origins, Field::Pred(system));
        origin.map_or(Ok(()), |origin| check_scores(origins, origin, state, &view))?;
        check_vocabularies(&view, origin.is_some())
            .map_err(|doubt| Origin::blame(origin, doubt))?;
    }
    match doubt_header(&tally, origins) {
        Some(doubt) if doubt.kind != Kind::Note => Err(doubt.into()),
        note => Ok(Vec::from_iter(note)),
    }
}

/// Whether a first row was taken for the header or for data, its labels should fit that.
fn doubt_header(tally: &Tally, origins: &[Origin]) -> Option<Message> {
    let mut labelled: Vec<_> =
        origins.iter().filter(|o| o.is_evaluated() && o.columns.indexes.len() == 1).collect();
    labelled.sort_by_key(|origin| origin.home);
    labelled.chunk_by(|x, y| x.home.0 == y.home.0).find_map(|own| {
        let (table, firsts) = (own[0].table, || own.iter().map(|origin| &origin.first_row));
        let shown = some_of(firsts());
        let all_occur = |times: RangeInclusive<u64>| {
            firsts().all(|label| !is_whole(label) && times.contains(&tally.rows_with(label)))
        };
        let is_vouched =
            table.has_header_given() && table.remarks().left_out(LeftOut::RepeatedHeader) == 0;
        let has_text = table.columns.iter().any(|name| TEXT.fit(name) == 2);
        let doubt = match table.heading {
            Heading::Named if !has_text && all_occur(1..=u64::MAX) => message!(
                "the first row was read as the header, but {shown} also occur as labels";
                "if it is data, give {NO_HEADER}, and if it is not, {HEADER}"
            ),
            Heading::Guessed if all_occur(1..=table.shards() as u64) => message!(
                "the first row was counted as data, but its labels ({shown}) never occur again";
                "if it is a header, give {HEADER}, and if it is not, {NO_HEADER}"
            ),
            _ => return None,
        };
        let note = message!("the header's names ({shown}) also occur in rows, which were counted");
        Some(if is_vouched { note.of(Kind::Note) } else { doubt }.at(&table.name))
    })
}

/// Checks that the truths and the predictions are labels of one kind.
fn check_vocabularies(view: &View, is_file: bool) -> Result<(), Message> {
    let mut sides = vec![[false; 2]; view.labels.len()];
    let mut pairs = Vec::new();
    for entry in view.flat.iter() {
        let (truth, pred) = (entry.cell.truth() as usize, entry.cell.a() as usize);
        (sides[truth][0], sides[pred][1]) = (true, true);
        pairs.extend(
            (is_file && pairs.len() < 10_000).then(|| [&view.labels[truth], &view.labels[pred]]),
        );
    }
    let is_named =
        |label: &Label, usual: &Usual| matches!(label, Label::Text(text) if usual.fit(text) == 2);
    let is_header = |[a, b]: &&[&Label; 2]| {
        is_named(a, &TRUTH) && is_named(b, &PRED) || is_named(a, &PRED) && is_named(b, &TRUTH)
    };
    let is_undeclared = view.resolver.rules.labels.is_none();
    if let Some([a, b]) = pairs.iter().find(is_header).filter(|_| is_undeclared) {
        return Err(message!(
            "a row holds the column names {a} and {b}, as if unlike files were joined";
            "give the files one by one or, if they are labels, list all with {LABELS}"
        ));
    }
    if sides.contains(&[true; 2]) {
        return Ok(());
    }
    let wraps = |outer: &Label, inner: &Label| {
        let (outer, inner) = (outer.plain(), inner.plain());
        let inside =
            outer.split_once(['(', '[', '\'']).filter(|_| outer.ends_with([')', ']', '\'']));
        inside.is_some_and(|(_, inside)| {
            inside
                .split(['(', ')', '[', ']', '\'', ','])
                .any(|part| Label::from_cell(part.trim_end_matches('.')).plain() == inner)
        })
    };
    let mut both_ways = pairs.iter().flat_map(|&[truth, pred]| [[pred, truth], [truth, pred]]);
    if let Some([outer, inner]) = both_ways.find(|[outer, inner]| wraps(outer, inner)) {
        return Err(message!(
            "{outer} is {inner} as Python prints it inside a tensor, an array or a list";
            "write plain labels, as tolist() gives them, or rename these with {LABEL_MAP}"
        ));
    }
    let starts_alike =
        |[truth, pred]: &&[&Label; 2]| pred.plain().starts_with(&(truth.plain() + " "));
    if let Some([truth, pred]) =
        pairs.iter().find(starts_alike).filter(|_| view.resolver.finds_classes())
    {
        return Err(message!(
            "no predicted label is also a true label (such as {pred} against {truth})";
            "check {PRED} and {DELIMITER}, or rename one side with {LABEL_MAP}"
        ));
    }
    let [truths, preds] = [0, 1].map(|side| {
        let own = view.labels.iter().zip(&sides).take(view.classes).filter(|(_, on)| on[side]);
        Vec::from_iter(own.map(|(label, _)| label.clone()))
    });
    let extent = match is_file {
        true => Extent::File { are_many: view.rows > 10 && sides.len() > 3 },
        false => Extent::Arrays { rows: view.rows as f64 },
    };
    check_disjoint(&view.resolver, [&truths, &preds], extent)
}

fn check_scores(
    origins: &[Origin],
    origin: &Origin,
    state: &LabelState,
    view: &View,
) -> Result<()> {
    // A view shows numbers as text once any label is text; their keys are still numbers.
    let mut codes: Vec<_> = view.flat.iter().map(|entry| entry.cell.truth() as usize).collect();
    codes.dedup();
    let mut truths = codes.iter().map(|&code| view.resolver.key(&view.labels[code]));
    let (table, named) = (&origin.table.name, &origin.columns.classes);
    let of_columns = (!named.is_empty()).then(|| named.clone());
    if let Some(labels) = of_columns.or_else(|| scores::positional_labels(state, origin)) {
        let keys: HashSet<_> =
            labels.iter().map(|label| view.resolver.resolve(label).key).collect();
        let Some(other) = truths.clone().find(|truth| !keys.contains(truth)) else {
            return Ok(());
        };
        let labels = some_of(labels);
        if named.is_empty() {
            let scores = match state.spec.has_threshold() {
                true => message!("{THRESHOLD} predicts").fault,
                false => "the scores stand for".into(),
            };
            refuse!(
                at table =>
                "{scores} {labels}, but the truth holds {other}";
                "list the classes with {LABELS}, in the order of the scores or with the positive \
                 one last"
            );
        }
        if view.resolver.rules.labels.is_some() && truths.any(|truth| keys.contains(&truth)) {
            return Ok(());
        }
        refuse!(
            at table => "the columns stand for {labels}, but the truth also holds {other}";
            "check {PRED}, or rename the classes with {LABEL_MAP} or {FOLD_CASE}. If it is never \
             predicted, list all the classes with {LABELS}"
        );
    }
    if view.resolver.rules.labels.is_none() && !truths.clone().any(|truth| is_fraction(&truth)) {
        let fractional: Vec<_> = view.labels.iter().map(is_fraction).collect();
        let fractions = view.flat.iter().map(|entry| (entry.cell.a() as usize, entry.sums.rows));
        let mut fractions = fractions.filter(|&(pred, _)| fractional[pred]);
        // Under unknown="wrong" or beside words, a few fractions are just wrong answers.
        let mostly = 2 * fractions.clone().map(|(_, rows)| rows).sum::<u64>() > view.rows;
        let are_whole = truths.all(|truth| is_whole(&truth));
        if let Some((pred, _)) =
            fractions.find(|&(pred, _)| mostly || are_whole && pred < view.classes)
        {
            return Err(needs_threshold(origins, origin, &view.labels[pred]));
        }
    }
    Ok(())
}

fn needs_threshold(origins: &[Origin], origin: &Origin, example: &Label) -> Error {
    let problem = message!(
        "column {} holds fractions such as {example}, but the truth holds none",
        quoted(&origin.columns.name);
        "if they are scores of the positive class, give {THRESHOLD} or {AS_PROBABILITIES} \
         (hm.Probabilities), and if they are labels, list all labels with {LABELS}"
    );
    with_unused_label(origins, origin, problem).at(&origin.table.name).into()
}

fn is_whole(label: &Label) -> bool {
    !matches!(label, Label::Text(_))
}

fn is_fraction(label: &Label) -> bool {
    let Label::Text(text) = label else { return false };
    parse_decimal(text).is_some_and(|value| value.fract().abs() > 0.0)
}

/// Fails if there is a true label that is none of the `classes` of a system's scores.
pub fn check_columns(state: &LabelState, classes: &[Label]) -> Result<()> {
    let resolver = &*state.spec.resolver;
    // Where columns are numbered, each label is at its own place.
    let is_own = |label: &Label| match label.key() {
        Label::Int(at) => classes.get(at as usize) == Some(&Label::Int(at)),
        _ => false,
    };
    for tally in state.parts().iter().filter(|_| resolver.rules.labels.is_none()) {
        let stray = tally.labels.iter().zip(0..).filter(|(label, _)| !is_own(label));
        let stray = stray.map(|(label, code)| (code, resolver.resolve(label)));
        let mut stray = HashMap::<u32, _>::from_iter(stray.filter(|own| own.1.role == Role::Class));
        if !stray.is_empty() {
            let keys = HashSet::<_>::from_iter(classes.iter().map(|own| resolver.resolve(own).key));
            stray.retain(|_, own| !keys.contains(&own.key));
        }
        let mut truths = tally.outcomes().take_while(|_| !stray.is_empty());
        if let Some(own) = truths.find_map(|[truth, _]| stray.get(&truth)) {
            refuse!(
                "the true label {} has no column of scores, which are for {}",
                own.spelling, some_of(classes);
                "name the columns after their classes, or give an array and list those in order \
                 with {LABELS}. If that class is never predicted, give the predicted labels"
            );
        }
    }
    Ok(())
}

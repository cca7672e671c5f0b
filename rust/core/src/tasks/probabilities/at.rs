//! Turns scores into a confusion matrix, or into sets of labels, at a threshold.

use super::ScoreSpec;
use crate::base::options::THRESHOLD;
use crate::column::Matrix;
use crate::ingest::count_arrays;
use crate::labels::{Resolver, Rules};
use crate::prelude::*;
use crate::tally::{Batch, Sums};
use crate::tasks::labels::LabelState;
use crate::tasks::multilabel::{Multilabel, SetMatcher};
use crate::tasks::state::SlicedState;

/// With more than two classes, or sets of labels, the labels say whether a row is of the chosen one.
pub fn matrix_at(
    runtime: &Runtime,
    state: &SlicedState<ScoreSpec>,
    threshold: f64,
    label: Option<&Label>,
) -> Result<LabelState> {
    let whole = state.evaluate(runtime, [0, 0])?;
    whole.check_ranked()?;
    if threshold.is_nan() {
        refuse!("the threshold is NaN"; "give the lowest score that counts as positive");
    }
    let class = whole.positive(label)?;
    let labels = match &whole.labels()[..] {
        two @ [_, _] if !whole.spec.multilabel && !two.contains(&Label::Missing) => {
            [two[1 - class].clone(), two[class].clone()]
        }
        _ => [Label::Bool(false), Label::Bool(true)],
    };
    let place = whole.column_of(class);
    whole.check_exact(runtime, place, threshold)?;
    let declares = state.spec.resolver.rules.labels.is_some();
    LabelState::of_one_class(runtime, state, labels, declares, |counts, add| {
        let rows = counts.rows_like(runtime, &whole.counts.columns)?;
        let mut cells = [[Sums::default(); 2]; 2];
        for row in (0..rows.len()).filter(|&row| !rows.scores(row)[0].is_nan()) {
            let outcome =
                [rows.has(row, class), whole.is_positive(rows.scores(row)[place], threshold)];
            match rows.groups.get(row) {
                Some(&group) => add(Some(group), outcome, rows.sums(row))?,
                None => cells[usize::from(outcome[0])][usize::from(outcome[1])] += rows.sums(row),
            }
        }
        let mut filled = (0..).zip(cells.as_flattened()).filter(|(_, sums)| sums.rows > 0);
        filled.try_for_each(|(cell, &sums)| add(None, [cell > 1, cell % 2 == 1], sums))
    })
}

/// The labels whose scores are at least their thresholds, against the true ones.
pub fn label_sets_at(
    runtime: &Runtime,
    state: &SlicedState<ScoreSpec>,
    thresholds: &[(Label, f64)],
) -> Result<SlicedState<Multilabel>> {
    let whole = state.evaluate(runtime, [0, 0])?;
    whole.check_ranked()?;
    let (labels, mut cuts) = (whole.labels(), vec![f64::NAN; whole.columns()]);
    for (place, (label, threshold)) in thresholds.iter().enumerate() {
        let is_in_order = labels.get(place) == Some(label);
        cuts[if is_in_order { place } else { whole.class(THRESHOLD, label)? }] = *threshold;
    }
    if let Some(place) = cuts.iter().position(|cut| cut.is_nan()) {
        refuse!(
            "the threshold of {} is missing or NaN", labels[place];
            "give one number, or one for each label"
        );
    }
    cuts.iter().enumerate().try_for_each(|(place, &cut)| whole.check_exact(runtime, place, cut))?;
    let Resolver { rules, from_file, .. } = &*state.spec.resolver;
    // The labels were renamed when they were counted.
    let resolver = Resolver::new(Rules { label_map: Vec::new(), ..rules.clone() }, *from_file)?;
    let blank = SlicedState::new(Multilabel::new(resolver.into(), SetMatcher::default()));
    let (names, layout, mut all) = (state.group_names(), state.layout(), blank.clone());
    for (slice, total, counts) in state.slices(runtime)? {
        let rows = counts.rows_like(runtime, &whole.counts.columns)?;
        // One more row stands for those that were skipped for their truth. A row of NaN is missing.
        let len = rows.len() + 1;
        let mut truth = memory::try_filled(f32::NAN, len.saturating_mul(cuts.len()))?;
        let mut pred = memory::try_filled(f32::NAN, truth.len())?;
        for row in 0..rows.len() {
            for (label, (&score, &cut)) in rows.scores(row).iter().zip(&cuts).enumerate() {
                truth[row * cuts.len() + label] = rows.has(row, label).into();
                if !score.is_nan() {
                    pred[row * cuts.len() + label] = whole.is_positive(score, cut).into();
                }
            }
        }
        let skipped = Sums::unweighted(total - rows.count());
        let sums = Vec::from_iter((0..rows.len()).map(|row| rows.sums(row)).chain([skipped]));
        let groups = Vec::from_iter(rows.groups.iter().chain(&[0]).map(|&group| names.name(group)));
        let matrix = |cells| {
            let matrix = Matrix::new(Numbers::from_slice::<f32>(cells, Dtype::F32), cuts.len());
            Column::Matrix(matrix.with_classes(&labels))
        };

        let slices = vec![slice; len * usize::from(layout.sliced)];
        let batch = Batch {
            truth: Some(matrix(&truth)),
            preds: vec![matrix(&pred)],
            sums: Some((&sums, layout.weighted)),
            group: layout.grouped.then_some(Column::Labels(&groups)),
            slice: layout.sliced.then_some(Column::Labels(&slices)),
            ..Batch::default()
        };
        all = all.merge(runtime, &count_arrays(runtime, &blank, &batch)?)?;
    }
    Ok(all)
}

//! Finds the cells in which a few more rows would move a metric most.

use super::{Metric, Outcomes, Scope, Scorer};
use crate::prelude::*;

pub fn influential_cells(
    runtime: &Runtime,
    scorer: &Scorer,
    outcomes: &[Outcomes],
    mass: f64,
) -> Result<Vec<[usize; 2]>> {
    let positive = |label: usize| {
        matches!(scorer.metric, Metric::Positive(_)) && scorer.scopes[label] == Scope::Always
    };
    let mut classes: Vec<_> = (0..outcomes.len())
        .filter(|&label| outcomes[label].support() > 0.0 || positive(label))
        .collect();
    let sums = scorer.sum_terms(outcomes.iter().copied());
    // The two classes that move the score furthest each way by gaining TP (0), FP (1) or FN (2).
    let extremes = |classes: &[usize], which: usize| {
        let gain = std::array::from_fn(|i| if i == which { -mass } else { 0.0 });
        let moved = classes.iter().map(|&label| {
            let change = [outcomes[label], outcomes[label].less(gain, -mass)];
            (scorer.finish(scorer.swap_terms(sums, label, change)), label)
        });
        let mut moved: Vec<_> = moved.collect();
        runtime.sort_by(&mut moved, |x, y| x.0.total_cmp(&y.0).then(x.1.cmp(&y.1)))?;
        moved.drain(2.min(moved.len())..moved.len().saturating_sub(2).max(2.min(moved.len())));
        runtime.check().map(|()| moved.into_iter().map(|(_, label)| label).collect::<Vec<_>>())
    };
    let mut cells: Vec<_> = extremes(&classes, 0)?.into_iter().map(|label| [label; 2]).collect();
    let truths = extremes(&classes, 2)?;
    if classes.len() == 1 {
        // With one class, a miss goes to the label that stands for an absent one.
        classes.push(outcomes.len() - 1);
    }
    let preds = extremes(&classes, 1)?;
    cells.extend(truths.iter().flat_map(|&truth| preds.iter().map(move |&pred| [truth, pred])));
    Ok(cells)
}

/// For a metric that cannot be taken apart: the rarest class's hits, and misses to its neighbours.
pub fn cells_of_the_rarest(outcomes: &[Outcomes]) -> Vec<[usize; 2]> {
    let support = |label: &usize| outcomes[*label].support();
    let classes: Vec<_> = (0..outcomes.len()).filter(|label| support(label) > 0.0).collect();
    let by_support = |x: &usize, y: &usize| support(&classes[*x]).total_cmp(&support(&classes[*y]));
    let Some(rarest) = (0..classes.len()).min_by(by_support) else { return Vec::new() };
    let near = &classes[rarest.saturating_sub(1)..classes.len().min(rarest + 2)];
    near.iter().flat_map(|&other| [[classes[rarest], other], [other, classes[rarest]]]).collect()
}

//! The rows in which only one system of a pair found the true class likeliest.

use super::ScoreSpec;
use super::counts::{KeptScores, ScoreCounts};
use super::losses::{Summary, rank};
use crate::tasks::{Changed, Verdicts};

/// A mistake counts only if it concerns a class that is `taken_in`.
pub fn changed(
    spec: &ScoreSpec,
    counts: &ScoreCounts,
    pairs: &[[usize; 2]],
    taken_in: &[bool],
) -> Vec<Changed> {
    let columns = &counts.columns;
    // Merged scores have ties that the rows had not, and a summary of a set has no cut.
    let can_judge = columns.keeps_scores || !spec.multilabel;
    let rows = match &counts.kept {
        KeptScores::Rows(rows) if rows.dropped == 0 && can_judge => rows,
        _ => return vec![None; pairs.len()],
    };
    let cut = if spec.logits { 0.0 } else { 0.5 };
    let is_right = |row: usize, scores: &[f64]| {
        let truth = rows.truth[row] as usize;
        match (columns.keeps_scores, columns.is_single()) {
            _ if spec.multilabel => {
                let mut counted = scores.iter().enumerate().filter(|(label, _)| taken_in[*label]);
                counted.all(|(label, &own)| (own >= cut) == rows.has(row, label))
            }
            (true, true) => (scores[0] >= cut) == (truth == 1),
            (true, false) if !taken_in[truth] => {
                (0..scores.len()).any(|class| !taken_in[class] && rank(scores, class) == 0.0)
            }
            (true, false) => rank(scores, truth) == 0.0,
            (false, true) => (Summary::of_numbers(scores).confidence >= 0.5) == (truth == 1),
            (false, false) => Summary::of_numbers(scores).rank == 0.0,
        }
    };
    let mut verdicts = Verdicts::default();
    for row in 0..rows.len() {
        let systems = rows.scores(row).chunks(columns.kept());
        let rights = systems.map(|own| (!own[0].is_nan()).then(|| is_right(row, own)));
        verdicts.add(rows.sums(row).rows, rights);
    }
    // Raw scores have a greatest, but no cut.
    let needs_cut = spec.multilabel || columns.is_single();
    let is_known = |&system: &usize| !needs_cut || !spec.is_improper && counts.are_proper[system];
    let of_pair = |&pair: &[usize; 2]| verdicts.changed(pair).filter(|_| pair.iter().all(is_known));
    pairs.iter().map(of_pair).collect()
}

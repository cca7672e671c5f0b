//! Notices predictions that would be mostly right under other names.

use super::View;
use crate::prelude::*;

impl View {
    /// A renaming that makes most rows right and halves the errors, if it is no fluke.
    ///
    /// It gives the position of the label whose renaming gains most and of its new name, and the
    /// share of rows that would then be right. Each predicted label claims its commonest truth, and the largest claim on a class wins.
    pub fn likely_renaming(&self) -> Option<([usize; 2], f64)> {
        let size = self.labels.len();
        let (mut support, mut hits) = (vec![0; size], vec![0; size]);
        let mut commonest = vec![(0, 0); size];
        for entry in self.flat.iter() {
            let (truth, pred) = (entry.cell.truth() as usize, entry.cell.a() as usize);
            support[truth] += entry.sums.rows;
            hits[truth] += if truth == pred { entry.sums.rows } else { 0 };
            commonest[pred] = commonest[pred].max((entry.sums.rows, truth));
        }
        let mut claims = vec![(0, 0); size];
        let named = |&(pred, _): &(usize, _)| self.labels[pred] != Label::Missing;
        for (pred, (rows, truth)) in commonest.into_iter().enumerate().filter(named) {
            claims[truth] = claims[truth].max((rows, pred));
        }
        let rows = self.rows as f64;
        let right = hits.iter().sum::<u64>() as f64;
        let matched = claims.iter().map(|(rows, _)| rows).sum::<u64>() as f64;
        let majority = support.into_iter().max()? as f64;
        // With a row or two for each class, some renaming fits any predictions.
        let is_fluke = matched < 3.0 * claims.iter().filter(|(rows, _)| *rows > 0).count() as f64
            || matched - right <= 2.0 * rows.sqrt();
        let is_better = matched > majority.max(rows / 2.0) && 2.0 * (rows - matched) < rows - right;
        let moved = (0..size).filter(|&truth| claims[truth].1 != truth);
        let truth = moved.max_by_key(|&truth| claims[truth].0)?;
        (is_better && !is_fluke).then(|| ([claims[truth].1, truth], matched / rows))
    }
}

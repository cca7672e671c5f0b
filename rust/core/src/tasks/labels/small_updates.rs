//! Decides which small updates are sure to be counted without an error, so that they can wait.

use super::LabelState;
use crate::column::Matrix;
use crate::labels::{LabelKind, MAX_LABELS};
use crate::prelude::*;
use crate::tally::Tally;

/// A longer batch is counted at once, since making a tally is then a small part of the cost.
const LONGEST_BATCH: usize = 1 << 13;

impl LabelState {
    /// Whether each of so many scores stands for its own position.
    fn scores_are_positions(&self, count: usize) -> bool {
        let is_position = |(label, at): (&Label, i128)| *label == Label::Int(at);
        let are_positions =
            |all: &Vec<Label>| all.len() == count && all.iter().zip(0..).all(is_position);
        matches!(self.spec.class_axis, None | Some(1 | -1))
            && self.spec.resolver.rules.labels.as_ref().is_none_or(are_positions)
    }

    /// This state and a small batch, which is counted later. `None` unless that cannot fail.
    ///
    /// With a `width`, `pred` has that many scores for each row.
    pub fn try_deferring(
        &self,
        truth: &Numbers,
        (pred, width): (&Numbers, Option<usize>),
        groups: Option<&Numbers>,
        simd: Backend,
    ) -> Option<Self> {
        let (first, len) = (self.parts().first()?, truth.len());
        let suits = (1..=LONGEST_BATCH).contains(&len)
            && pred.len() == len * width.unwrap_or(1)
            && width.is_none_or(|k| k > 1 && pred.dtype.is_float() && self.scores_are_positions(k))
            && groups.is_none_or(|own| own.len() == len && own.dtype != Dtype::Bool)
            && ![truth.dtype, pred.dtype].contains(&Dtype::Bool)
            && self.spec.example.as_ref()?.kind() == Some(LabelKind::Number)
            && (first.groups.is_empty() == groups.is_none() && first.slices.is_empty())
            && (!self.spec.has_threshold() && !self.is_comparison)
            && self.rows() < Tally::MAX_ROWS / 2
            && self.parts().iter().map(|part| part.labels.len()).sum::<usize>() < MAX_LABELS / 2
            && self.can_defer();
        let mut batch = suits.then(|| vec![0; (2 + usize::from(groups.is_some())) * len])?;
        let (labels, numbers) = batch.split_at_mut(2 * len);
        let (truths, preds) = labels.split_at_mut(len);
        let are_whole = match width {
            None => pred.read_i32(0, preds, simd),
            Some(width) => {
                Matrix::new(pred.clone(), width).largest(0, bytemuck::cast_slice_mut(preds), simd);
                !preds.contains(&(Matrix::UNDEFINED as i32))
            }
        };
        let is_sound = are_whole
            && truth.read_i32(0, truths, simd)
            && groups.is_none_or(|groups| groups.read_i32(0, numbers, simd))
            && self.spec.resolver.accepts(labels);
        is_sound.then(|| self.deferring(batch, len))
    }
}

//! Scores token ids by a model of one column, straight from the caller's array.

use bytemuck::Pod;

use super::reader::PART;
use super::weight_table::sum_in_chains;
use super::{Documents, Model, Vocabulary, Weights};
use crate::prelude::*;

/// How far ahead of a document the ids are fetched, in bytes.
const AHEAD: usize = 2048;

/// Gives the same sums as a [`super::scorer::DocumentScorer`], with one look-up for each id.
pub struct WeightsById<'a> {
    ids: &'a Numbers<'a>,
    offsets: &'a [i64],
    weights: Vec<f64>,
    unknown: f64,
    bias: f64,
}

impl<'a> WeightsById<'a> {
    /// `None` unless there are enough ids to pay for the table.
    pub fn new(model: &Model, documents: &'a Documents) -> Option<Self> {
        let (Weights::Exact(rows), Documents::Ids { ids, offsets }, &[bias]) =
            (&model.weights, documents, &model.bias[..])
        else {
            return None;
        };
        let Vocabulary { by_id, has_large_ids, .. } = &model.vocabulary;
        let indexes = Some(by_id).filter(|all| !has_large_ids && all.len() < ids.len())?;
        let weight = |index: usize| rows.row(rows.tokens.min(index))[0];
        let weights = indexes.iter().map(|&index| weight(index as usize)).collect();
        Some(Self { ids, offsets, weights, unknown: weight(rows.tokens), bias })
    }

    /// Returns how many tokens there were, or `None` to leave these rows to the general path:
    /// it converts other arrays, reads long documents in parts, and names what is wrong.
    pub fn score(&self, rows: Range<usize>, out: &mut [f64]) -> Option<u64> {
        let offsets = &self.offsets[rows.start..=rows.end];
        match self.ids.dtype {
            Dtype::U16 => self.add_up::<u16>(offsets, out),
            Dtype::I32 => self.add_up::<i32>(offsets, out),
            Dtype::U32 => self.add_up::<u32>(offsets, out),
            Dtype::I64 => self.add_up::<i64>(offsets, out),
            _ => None,
        }
    }

    fn add_up<T: Pod + Into<i64>>(&self, offsets: &[i64], out: &mut [f64]) -> Option<u64> {
        let (ids, weights, mut tokens) = (self.ids.as_slice::<T>()?, &self.weights[..], 0);
        let weight = |id: T| match usize::try_from(id.into()) {
            Ok(id) if id < weights.len() => weights[id],
            _ => self.outside(id.into()),
        };
        for (ends, out) in offsets.windows(2).zip(out) {
            let own =
                ids.get(ends[0] as usize..ends[1] as usize).filter(|own| own.len() <= PART)?;
            for at in (AHEAD..AHEAD + size_of_val(own)).step_by(64) {
                prefetch(own.as_ptr().wrapping_byte_add(at));
            }
            *out = sum_in_chains(own, weight) + self.bias;
            if out.is_nan() {
                return None;
            }
            tokens += own.len() as u64;
        }
        Some(tokens)
    }

    #[cold]
    #[inline(always)]
    fn outside(&self, id: i64) -> f64 {
        if id < 0 { f64::NAN } else { self.unknown }
    }
}

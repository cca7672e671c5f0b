//! Distinct tokens, end to end, and their fixed order.

use std::cmp::Ordering;

use super::cancel::CancelCheck;
use crate::prelude::*;

/// A token of `TokenIds` is held as its digits.
#[derive(Clone)]
pub struct TokenList {
    bytes: Vec<u8>,
    bounds: Vec<usize>,
    /// Whether the tokens are ids, once that is known.
    pub of_ids: Option<bool>,
}

impl TokenList {
    pub fn holding(of_ids: Option<bool>) -> Self {
        Self { bytes: Vec::new(), bounds: vec![0], of_ids }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline(always)]
    pub fn token(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }

    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|index| self.token(index))
    }

    /// Returns the token's index.
    pub fn push(&mut self, token: &[u8]) -> u32 {
        memory::reserve(&mut self.bytes, token.len());
        memory::reserve(&mut self.bounds, 1);
        self.bytes.extend_from_slice(token);
        self.bounds.push(self.bytes.len());
        self.len() as u32 - 1
    }

    /// Fails if these tokens are ids and the others text, or the reverse.
    pub fn check_kind(&self, of_ids: Option<bool>) -> Result<()> {
        match self.of_ids.zip(of_ids) {
            Some((true, false)) => {
                refuse!("the model was fitted on TokenIds"; "give it TokenIds, not text")
            }
            Some((false, true)) => {
                refuse!("the model was fitted on text"; "give it text, not TokenIds")
            }
            _ => Ok(()),
        }
    }

    /// Text goes by its bytes, and ids by their value.
    fn order(&self, x: &[u8], y: &[u8]) -> Ordering {
        if self.of_ids == Some(true) { (x.len(), x).cmp(&(y.len(), y)) } else { x.cmp(y) }
    }

    /// Whether the tokens are distinct and in order.
    pub fn is_sorted(&self) -> bool {
        self.tokens().is_sorted_by(|x, y| self.order(x, y).is_lt())
    }

    /// The tokens in order, and the index here of each.
    pub(super) fn sorted(&self, runtime: &Runtime) -> Result<(Self, Vec<u32>)> {
        // Most comparisons are settled by the first eight bytes, without a visit to the token.
        let lead = |token: &[u8]| {
            let first = std::array::from_fn(|i| token.get(i).copied().unwrap_or(0));
            match u64::from_be_bytes(first) {
                first if self.of_ids != Some(true) => first,
                first if token.len() < 0xff => (token.len() as u64) << 56 | first >> 8,
                _ => u64::MAX,
            }
        };
        let mut order: Vec<_> = self.tokens().map(lead).zip(0_u32..).collect();
        runtime.sort_by(&mut order, |x, y| {
            x.0.cmp(&y.0)
                .then_with(|| self.order(self.token(x.1 as usize), self.token(y.1 as usize)))
        })?;
        let (mut sorted, mut cancel) = (Self::holding(self.of_ids), CancelCheck::new(runtime));
        for some in order.chunks(64) {
            cancel.step(some.len())?;
            // The tokens are prefetched together, so that the cache misses overlap.
            let mut tokens: [&[u8]; 64] = [&[]; 64];
            for (token, &(_, index)) in tokens.iter_mut().zip(some) {
                *token = self.token(index as usize);
                prefetch(token.as_ptr());
            }
            tokens[..some.len()].iter().for_each(|token| _ = sorted.push(token));
        }
        Ok((sorted, order.into_iter().map(|(_, index)| index).collect()))
    }

    /// The tokens of two sorted lists, in order, and where each list's went.
    pub(super) fn union(
        &self,
        other: &Self,
        cancel: &mut CancelCheck,
    ) -> Result<(Self, [Vec<u32>; 2])> {
        let mut all = Self::holding(self.of_ids.or(other.of_ids));
        let mut moved = [self, other].map(|list| Vec::with_capacity(list.len()));
        loop {
            cancel.step(1)?;
            let [mine, theirs] = [(self, moved[0].len()), (other, moved[1].len())]
                .map(|(list, next)| (next < list.len()).then(|| list.token(next)));
            let (order, token) = match (mine, theirs) {
                (Some(x), Some(y)) => match all.order(x, y) {
                    Ordering::Greater => (Ordering::Greater, y),
                    order => (order, x),
                },
                (Some(x), None) => (Ordering::Less, x),
                (None, Some(y)) => (Ordering::Greater, y),
                (None, None) => return Ok((all, moved)),
            };
            let index = all.push(token);
            moved[0].extend(order.is_le().then_some(index));
            moved[1].extend(order.is_ge().then_some(index));
        }
    }
}

/// Where each index stands in `order`.
pub fn inverse(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&index, place)| places[index as usize] = place);
    places
}

//! A document as its distinct known tokens, each with a value.

use super::Vocabulary;

/// What a token's row is multiplied by.
pub enum Weighting {
    Count,
    /// TF-IDF, which holds each token's inverse document frequency.
    TfIdf(Vec<f32>),
}

impl Weighting {
    /// Turns one document's counts into values. Words and character n-grams each get length 1.
    pub(super) fn weigh(&self, features: &mut [(u32, f32)], is_chars: impl Fn(u32) -> bool) {
        let Self::TfIdf(rarity) = self else { return };
        let mut squares = [0.0; 2];
        for (token, value) in &mut *features {
            let damped = if *value > 1.0 { 1.0 + libm::logf(*value) } else { 1.0 };
            *value = damped * rarity[*token as usize];
            squares[usize::from(is_chars(*token))] += f64::from(*value).powi(2);
        }
        let scales = squares.map(|sum| sum.sqrt().recip() as f32);
        features
            .iter_mut()
            .for_each(|(token, value)| *value *= scales[usize::from(is_chars(*token))]);
    }
}

/// Counts the known tokens of one document, which may come in several parts.
#[derive(Default)]
pub struct Bag {
    counts: Vec<(u32, u64)>,
    /// How many of the leading counts are already sorted, with no token twice.
    settled: usize,
}

impl Bag {
    pub fn add(&mut self, tokens: &mut [u32]) {
        tokens.sort_unstable();
        let known = &tokens[..tokens.partition_point(|&token| token != Vocabulary::UNKNOWN)];
        self.counts.extend(known.chunk_by(|x, y| x == y).map(|run| (run[0], run.len() as u64)));
        if self.settled == 0 {
            self.settled = self.counts.len();
        } else if self.counts.len() > 2 * self.settled {
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.counts.sort_by_key(|(token, _)| *token);
        self.counts.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            kept.1 += if is_same { next.1 } else { 0 };
            is_same
        });
        self.settled = self.counts.len();
    }

    /// Appends the tokens, in order, with their counts.
    pub fn empty_into(&mut self, out: &mut Vec<(u32, f32)>) {
        if self.settled < self.counts.len() {
            self.settle();
        }
        out.extend(self.counts.drain(..).map(|(token, count)| (token, count as f32)));
        self.settled = 0;
    }
}

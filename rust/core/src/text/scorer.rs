//! Scores one document: a bias, plus the rows of its tokens.

use super::features::Bag;
use super::reader::{Sink, TokenReader};
use super::{Model, Vocabulary, Weights};
use crate::prelude::*;

/// One thread's buffers.
pub struct DocumentScorer<'a> {
    model: &'a Model,
    simd: Backend,
    /// How many tokens all documents so far had.
    pub tokens: u64,
    scores: Vec<f64>,
    /// The log-probability of the spelling of the document's unknown tokens.
    spelling: f64,
    /// For exact weights, the sums of one part. For sparse ones, how many tokens each class saw.
    doubles: Vec<f64>,
    /// For sparse weights, or if that is all that is asked, how many of the document's tokens are known.
    known: u64,
    only_counts: bool,
    /// Whether tokens go into `bag`, because their values depend on the whole document.
    is_bagging: bool,
    bag: Bag,
    features: Vec<(u32, f32)>,
    singles: Vec<f32>,
}

impl Sink for DocumentScorer<'_> {
    fn vocabulary(&self) -> &Vocabulary {
        &self.model.vocabulary
    }

    fn wants_unknown(&self) -> bool {
        self.model.speller.is_some() && !self.only_counts
    }

    fn unknown(&mut self, token: &[u8]) -> u32 {
        if let Some(speller) = &self.model.speller {
            self.spelling += speller(&String::from_utf8_lossy(token));
        }
        Vocabulary::UNKNOWN
    }

    fn take(&mut self, tokens: &mut [u32]) {
        self.tokens += tokens.len() as u64;
        match &self.model.weights {
            _ if self.only_counts => {
                self.known +=
                    tokens.iter().filter(|&&own| own != Vocabulary::UNKNOWN).count() as u64
            }
            Weights::Exact(rows) if !self.is_bagging && rows.width == 1 => {
                self.scores[0] += rows.sum_column(tokens);
            }
            Weights::Exact(rows) if !self.is_bagging => {
                let (each, sums) = (tokens.iter().map(|&token| (token, 1.0)), &mut self.doubles);
                vectorized!(self.simd, |_| rows.sum(each, sums));
                self.scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += *sum);
            }
            Weights::Sparse { starts, present, .. } if !self.is_bagging => {
                let known = tokens.iter().filter(|&&token| token != Vocabulary::UNKNOWN);
                for token in known.map(|&token| token as usize) {
                    self.known += 1;
                    for &(class, weight) in &present[starts[token]..starts[token + 1]] {
                        self.scores[class as usize] += weight;
                        self.doubles[class as usize] += 1.0;
                    }
                }
            }
            _ => self.bag.add(tokens),
        }
    }
}

impl<'a> DocumentScorer<'a> {
    pub fn new(model: &'a Model, simd: Backend) -> Self {
        let (doubles, singles) = match &model.weights {
            Weights::Exact(rows) => (rows.stride, 0),
            Weights::Single(rows) => (0, rows.stride),
            Weights::Sparse { absent, .. } => (absent.len(), 0),
        };
        Self {
            model,
            simd,
            tokens: 0,
            scores: vec![0.0; model.bias.len()],
            spelling: 0.0,
            doubles: vec![0.0; doubles],
            known: 0,
            only_counts: false,
            is_bagging: matches!(model.weights, Weights::Single(_)),
            bag: Bag::default(),
            features: Vec::new(),
            singles: vec![0.0; singles],
        }
    }

    /// A score for each column.
    #[inline(always)]
    pub fn score(&mut self, reader: &mut TokenReader, row: usize) -> Result<&[f64]> {
        let before = self.tokens;
        self.scores.fill(0.0);
        (self.spelling, self.known) = (0.0, 0);
        reader.read(row, self)?;
        let tokens = self.tokens - before;
        reader.space.cancel.step((1 + tokens as usize) * (self.scores.len() / 16))?;
        match &self.model.weights {
            Weights::Exact(_) => {}
            Weights::Single(rows) => {
                self.find_features();
                let (each, sums) = (self.features.iter().copied(), &mut self.singles);
                vectorized!(self.simd, |_| rows.sum(each, sums));
                self.scores.iter_mut().zip(sums).for_each(|(score, sum)| *score = f64::from(*sum));
            }
            Weights::Sparse { absent, unknown, .. } => self.add_absent(absent, *unknown, tokens),
        }
        let biased = self.scores.iter_mut().zip(&self.model.bias);
        biased.for_each(|(score, bias)| *score += bias + self.spelling);
        Ok(&self.scores)
    }

    /// Absent tokens are counted rather than subtracted, because their weight may be -inf.
    fn add_absent(&mut self, absent: &[f64], unknown: f64, tokens: u64) {
        let times = |count: f64, weight: f64| if count > 0.0 { count * weight } else { 0.0 };
        let strangers = times((tokens - self.known) as f64, unknown);
        for ((score, seen), &absent) in self.scores.iter_mut().zip(&mut self.doubles).zip(absent) {
            *score += times(self.known as f64 - std::mem::take(seen), absent) + strangers;
        }
    }

    fn find_features(&mut self) {
        let Model { tokenizer, vocabulary, weighting, .. } = self.model;
        self.features.clear();
        self.bag.empty_into(&mut self.features);
        let is_chars = |token| tokenizer.is_bracketed(vocabulary.token(token as usize));
        weighting.weigh(&mut self.features, is_chars);
    }

    /// How many of a document's tokens are known.
    pub fn count_known(&mut self, reader: &mut TokenReader, row: usize) -> Result<u64> {
        (self.only_counts, self.known) = (true, 0);
        reader.read(row, self).map(|()| self.known)
    }

    /// Those of the first document.
    pub fn into_features(mut self, reader: &mut TokenReader) -> Result<Vec<(u32, f32)>> {
        self.is_bagging = true;
        reader.read(0, &mut self)?;
        self.find_features();
        Ok(self.features)
    }
}

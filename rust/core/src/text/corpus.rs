//! Documents held as sparse counts, for a model that must read them many times.

use super::features::Bag;
use super::reader::{Learner, TokenReader};
use super::token_list::inverse;
use super::{Documents, Tokenizer, Vocabulary, Weighting};
use crate::prelude::*;

/// Consecutive documents. Document `i` has the tokens and values `features[bounds[i]..bounds[i +
/// 1]]`.
pub(super) struct DocumentBlock {
    first: usize,
    bounds: Vec<usize>,
    features: Vec<(u32, f32)>,
}

impl DocumentBlock {
    pub fn documents(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        self.bounds.windows(2).map(|ends| &self.features[ends[0]..ends[1]])
    }
}

pub struct Corpus {
    pub(super) tokenizer: Tokenizer,
    pub(super) vocabulary: Vocabulary,
    pub(super) blocks: Vec<DocumentBlock>,
    pub(super) len: usize,
}

impl Corpus {
    pub fn new(tokenizer: Tokenizer) -> Self {
        Self { tokenizer, vocabulary: Vocabulary::holding(None), blocks: Vec::new(), len: 0 }
    }

    /// Returns how many documents there are now.
    pub fn add(&mut self, runtime: &Runtime, documents: &Documents) -> Result<usize> {
        self.vocabulary.check_kind(documents.are_ids())?;
        // Each thread has token indexes of its own.
        let share = || {
            let reader = TokenReader::new(runtime, &self.tokenizer, documents);
            (reader, Vocabulary::holding(documents.are_ids()), Bag::default(), Vec::new())
        };
        let tasks = documents.tasks(runtime.simd).into_iter();
        let shares = runtime.fold(tasks, share, |(reader, vocabulary, bag, blocks), rows| {
            Vocabulary::check_room(vocabulary.len())?;
            let first = self.len + rows.start;
            let mut block = DocumentBlock { first, bounds: vec![0], features: Vec::new() };
            for row in rows {
                reader.read(row, &mut Learner(vocabulary, |tokens: &mut _, _| bag.add(tokens)))?;
                bag.empty_into(&mut block.features);
                block.bounds.push(block.features.len());
            }
            block.features.shrink_to_fit();
            blocks.push(block);
            Ok(())
        })?;
        for (_, vocabulary, _, mut blocks) in shares {
            let moved = self.vocabulary.absorb(runtime, &vocabulary)?;
            runtime.for_each(blocks.iter_mut(), |block| {
                block.features.iter_mut().for_each(|(token, _)| *token = moved[*token as usize]);
                Ok(())
            })?;
            self.blocks.extend(blocks);
        }
        self.len += documents.len();
        Ok(self.len)
    }

    /// Puts documents and tokens in a fixed order, and turns the counts into values.
    pub(super) fn finish(&mut self, runtime: &Runtime, tfidf: bool) -> Result<Weighting> {
        let (sorted, order) = self.vocabulary.sorted(runtime)?;
        let (vocabulary, moved) = (Vocabulary::of(runtime, sorted)?, inverse(&order));
        let mut frequencies = vec![0_u32; if tfidf { moved.len() } else { 0 }];
        for block in self.blocks.iter().filter(|_| tfidf) {
            runtime.check()?;
            for &(token, _) in &block.features {
                frequencies[moved[token as usize] as usize] += 1;
            }
        }
        let rarity =
            |&n: &u32| (libm::log((1 + self.len) as f64 / (1.0 + f64::from(n))) + 1.0) as f32;
        let weighting = if tfidf {
            Weighting::TfIdf(frequencies.iter().map(rarity).collect())
        } else {
            Weighting::Count
        };
        let is_chars: Vec<_> =
            vocabulary.tokens().map(|token| self.tokenizer.is_bracketed(token)).collect();
        runtime.for_each(self.blocks.iter_mut(), |block| {
            block.features.iter_mut().for_each(|(token, _)| *token = moved[*token as usize]);
            for ends in block.bounds.windows(2) {
                let document = &mut block.features[ends[0]..ends[1]];
                document.sort_unstable_by_key(|(token, _)| *token);
                weighting.weigh(document, |token| is_chars[token as usize]);
            }
            Ok(())
        })?;
        self.blocks.sort_by_key(|block| block.first);
        self.vocabulary = vocabulary;
        Ok(weighting)
    }
}

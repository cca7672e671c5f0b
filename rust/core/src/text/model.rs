//! A fitted model, and what can be asked of it.

use std::hint::select_unpredictable;

use super::by_id::WeightsById;
use super::reader::TokenReader;
use super::scorer::DocumentScorer;
use super::spelling::Speller;
use super::weight_table::WeightTable;
use super::{Documents, Tokenizer, Vocabulary, Weighting};
use crate::prelude::*;

pub enum Weights {
    Exact(WeightTable<f64>),
    Single(WeightTable<f32>),
    /// Sparse weights, for models with many classes of which most never saw a given token.
    Sparse {
        /// Token `i` has the classes and weights `present[starts[i]..starts[i + 1]]`.
        starts: Vec<usize>,
        present: Vec<(u32, f64)>,
        /// For each class, the weight of a token that only other classes saw.
        absent: Vec<f64>,
        unknown: f64,
    },
}

pub struct Model {
    pub tokenizer: Tokenizer,
    pub vocabulary: Vocabulary,
    pub classes: Vec<Label>,
    pub weighting: Weighting,
    pub weights: Weights,
    /// One for each column: each class, or just the second of two for a sigmoid.
    pub bias: Vec<f64>,
    pub(crate) speller: Option<Speller>,
}

impl Model {
    /// Fills `out` with a score for each document and column. Returns how many tokens there were.
    pub fn score(&self, runtime: &Runtime, documents: &Documents, out: &mut [f64]) -> Result<u64> {
        let by_id = WeightsById::new(self, documents);
        self.in_parallel(runtime, documents, out, self.bias.len(), |reader, scorer, rows, out| {
            if let Some(by_id) = &by_id
                && let Some(tokens) = by_id.score(rows.clone(), out)
            {
                scorer.tokens += tokens;
                return Ok(());
            }
            rows.zip(out.chunks_mut(self.bias.len())).try_for_each(|(row, out)| {
                scorer.score(reader, row).map(|scores| out.copy_from_slice(scores))
            })
        })
    }

    /// Fills `out` with the position of each document's likeliest class, the first of equals.
    pub fn predict(&self, runtime: &Runtime, documents: &Documents, out: &mut [u32]) -> Result<()> {
        let likeliest = |scores: &[f64]| match highest(scores) {
            (_, lead) if scores.len() < self.classes.len() => u32::from(lead > 0.0),
            // If every class gives the document probability zero, the prior decides.
            (_, f64::NEG_INFINITY) => highest(&self.bias).0,
            (position, _) => position,
        };
        let tokens = self.in_parallel(runtime, documents, out, 1, |reader, scorer, rows, out| {
            rows.zip(out).try_for_each(|(row, out)| {
                scorer.score(reader, row).map(|scores| *out = likeliest(scores))
            })
        });
        tokens.map(drop)
    }

    /// How many of the documents' tokens are unknown, and how many there are in all.
    pub fn count_unknown(&self, runtime: &Runtime, documents: &Documents) -> Result<(u64, u64)> {
        let mut known = vec![0; documents.len()];
        let tokens =
            self.in_parallel(runtime, documents, &mut known, 1, |reader, scorer, rows, out| {
                rows.zip(out)
                    .try_for_each(|(row, out)| scorer.count_known(reader, row).map(|n| *out = n))
            })?;
        Ok((tokens - known.iter().sum::<u64>(), tokens))
    }

    /// Gives `work` some rows, and their part of `out`, which has `width` places for each.
    fn in_parallel<T: Send>(
        &self,
        runtime: &Runtime,
        documents: &Documents,
        mut out: &mut [T],
        width: usize,
        work: impl Fn(&mut TokenReader, &mut DocumentScorer, Range<usize>, &mut [T]) -> Result<()>
        + Sync,
    ) -> Result<u64> {
        self.vocabulary.check_kind(documents.are_ids())?;
        if out.len() != documents.len() * width {
            refuse!("the documents changed while they were being read"; "give a copy");
        }
        let tasks = documents.tasks(runtime.simd).into_iter();
        let tasks =
            tasks.map(|rows| (out.split_off_mut(..rows.len() * width).unwrap_or_default(), rows));
        let reader = || TokenReader::new(runtime, &self.tokenizer, documents);
        let buffers = || (reader(), DocumentScorer::new(self, runtime.simd));
        let threads = runtime.fold(tasks, buffers, |(reader, scorer), (out, rows)| {
            work(reader, scorer, rows, out)
        })?;
        Ok(threads.iter().map(|(_, scorer)| scorer.tokens).sum())
    }

    pub fn weight(&self, token: usize, column: usize) -> f64 {
        match &self.weights {
            Weights::Exact(rows) => rows.row(token)[column],
            Weights::Single(rows) => rows.row(token)[column].into(),
            Weights::Sparse { starts, present, absent, .. } => {
                let own = &present[starts[token]..starts[token + 1]];
                own.binary_search_by_key(&(column as u32), |(class, _)| *class)
                    .map_or(absent[column], |at| own[at].1)
            }
        }
    }

    /// The known tokens of the first document, and what each one's row is multiplied by.
    pub fn features(&self, runtime: &Runtime, documents: &Documents) -> Result<Vec<(u32, f32)>> {
        self.vocabulary.check_kind(documents.are_ids())?;
        if documents.len() == 0 {
            return Ok(Vec::new());
        }
        let reader = &mut TokenReader::new(runtime, &self.tokenizer, documents);
        DocumentScorer::new(self, runtime.simd).into_features(reader)
    }
}

#[inline(always)]
fn highest(scores: &[f64]) -> (u32, f64) {
    let higher = |best: (u32, f64), next: (u32, f64)| {
        (select_unpredictable(next.1 > best.1, next.0, best.0), best.1.max(next.1))
    };
    (0..).zip(scores.iter().copied()).fold((0, f64::NEG_INFINITY), higher)
}

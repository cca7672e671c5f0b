//! Turns counts into log-probabilities: a unigram model for each class, and the classes' prior.

use super::cancel::CancelCheck;
use super::spelling::by_characters;
use super::subwords::Subwords;
use super::weight_table::WeightTable;
use super::{Model, TokenCounts, Vocabulary, Weighting, Weights};
use crate::prelude::*;

/// A table of at most this many entries for each count is kept dense.
const DENSE_RATIO: usize = 8;
/// A table of at most this many entries in all is kept dense too.
const SMALL_TABLE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Smoothing {
    /// Added to every count.
    pub alpha: f64,
    /// The share of the model of unknown words.
    pub unk_weight: f64,
    pub unk_model: UnknownWords,
}

#[derive(Clone, Copy)]
pub enum UnknownWords {
    /// Each of this many words is as likely as the next.
    Uniform(f64),
    Characters,
    Subwords,
}

impl TokenCounts {
    pub fn unigram(&self, runtime: &Runtime, smoothing: Smoothing) -> Result<Model> {
        self.log_probabilities(runtime, smoothing, false)
    }

    /// `prior` has a chance for each class, in sorted order.
    pub fn naive_bayes(
        &self,
        runtime: &Runtime,
        smoothing: Smoothing,
        prior: Option<Vec<f64>>,
    ) -> Result<Model> {
        let prior = prior.unwrap_or_else(|| self.classes.iter().map(|(_, mass)| *mass).collect());
        if prior.len() != self.classes.len() {
            refuse!(
                "{CLASS_PRIOR} has {} values for {} classes", prior.len(), self.classes.len();
                "give one for each"
            );
        }
        let total: f64 = prior.iter().sum();
        if total <= 0.0 {
            refuse!("every class has a weight of 0"; "check {SAMPLE_WEIGHT} and {CLASS_PRIOR}");
        }
        let bias = prior.iter().map(|mass| (mass / total).ln()).collect();
        let model = self.log_probabilities(runtime, smoothing, smoothing.unk_weight == 0.0)?;
        Ok(Model { bias, ..model })
    }

    fn log_probabilities(
        &self,
        runtime: &Runtime,
        smoothing: Smoothing,
        skip_unknown: bool,
    ) -> Result<Model> {
        let Smoothing { alpha, unk_weight, unk_model } = smoothing;
        let (vocabulary, classes, cells) =
            (Vocabulary::of(runtime, self.tokens.clone())?, &self.classes, &self.cells);
        if !matches!(unk_model, UnknownWords::Uniform(_)) && vocabulary.of_ids == Some(true) {
            refuse!("token ids have no characters to spell"; "use {UNIFORM}");
        }
        let (words, width) = (vocabulary.len(), classes.len());
        let mut totals = vec![alpha * words as f64; width];
        cells.iter().for_each(|&([_, class], count)| totals[class as usize] += count);
        let speller = match unk_model {
            UnknownWords::Uniform(_) => None,
            UnknownWords::Characters => Some(by_characters(&vocabulary)),
            UnknownWords::Subwords => Some(Subwords::speller(runtime, &vocabulary)?),
        };
        // A speller adds each unknown word's own part as it comes.
        let unknown_chance = match unk_model {
            UnknownWords::Uniform(size) => unk_weight / size,
            _ => unk_weight,
        };
        let unknown = unknown_chance.ln();
        let log_chance = |token: usize, class: usize, count: f64| {
            // A class with no tokens at all favours none.
            let own = if totals[class] > 0.0 {
                (count + alpha) / totals[class]
            } else {
                1.0 / words as f64
            };
            let known = (1.0 - unk_weight) * own;
            let Some(speller) = &speller else { return (known + unknown_chance).ln() };
            let spelled = unknown + speller(&String::from_utf8_lossy(vocabulary.token(token)));
            if own == 0.0 { spelled } else { (known + spelled.exp()).ln() }
        };
        let absent: Vec<_> = (0..width)
            .map(|class| if words > 0 { log_chance(0, class, 0.0) } else { 0.0 })
            .collect();
        let unknown = if skip_unknown { 0.0 } else { unknown };
        let mut cancel = CancelCheck::new(runtime);
        let mut weights = if words * width <= SMALL_TABLE.max(DENSE_RATIO * cells.len()) {
            Weights::Exact(WeightTable::filled(words, &absent, unknown))
        } else {
            let starts = (0..=words as u32).scan(0, |at, token| {
                *at += cells[*at..].iter().take_while(|cell| cell.0[0] < token).count();
                Some(*at)
            });
            Weights::Sparse {
                starts: starts.collect(),
                present: Vec::with_capacity(cells.len()),
                absent,
                unknown,
            }
        };
        for &([token, class], count) in cells {
            cancel.step(1)?;
            let weight = log_chance(token as usize, class as usize, count);
            if let Weights::Sparse { present, .. } = &mut weights {
                present.push((class, weight));
            } else if let Weights::Exact(rows) = &mut weights {
                rows.row_mut(token as usize)[class as usize] = weight;
            }
        }
        let (tokenizer, bias) = (self.tokenizer.clone(), vec![0.0; width]);
        let classes = classes.iter().map(|(label, _)| label.clone()).collect();
        let weighting = Weighting::Count;
        Ok(Model { tokenizer, vocabulary, classes, weighting, weights, bias, speller })
    }
}

//! The chance of a word that was never seen, from its characters or its pieces.

use super::Vocabulary;
use super::subwords::Subwords;
use crate::prelude::*;

/// Every Unicode scalar value, and the end of a word.
pub const SYMBOLS: f64 = (0x11_0000 - 0x800 + 1) as f64;

pub enum Speller {
    Characters(Characters),
    Subwords(Subwords),
}

impl Speller {
    pub fn log_chance(&self, token: &[u8]) -> f64 {
        let word = String::from_utf8_lossy(token);
        match self {
            Self::Characters(model) => model.log_chance(&word),
            Self::Subwords(model) => model.log_chance(&word),
        }
    }
}

pub struct Characters {
    seen: HashMap<char, f64>,
    unseen: f64,
    end: f64,
}

impl Characters {
    /// Counts each distinct word once, since new words look like rare ones. One more count is
    /// shared among all symbols.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let mut seen = HashMap::new();
        for token in vocabulary.tokens() {
            String::from_utf8_lossy(token)
                .chars()
                .for_each(|c| *seen.entry(c).or_insert(0.0) += 1.0);
        }
        let ends = vocabulary.len() as f64;
        let total = seen.values().sum::<f64>() + ends + 1.0;
        let log_chance = |count: f64| ((count + 1.0 / SYMBOLS) / total).ln();
        seen.values_mut().for_each(|count| *count = log_chance(*count));
        Self { seen, unseen: log_chance(0.0), end: log_chance(ends) }
    }

    fn log_chance(&self, word: &str) -> f64 {
        word.chars().map(|c| self.seen.get(&c).unwrap_or(&self.unseen)).sum::<f64>() + self.end
    }
}

//! The chance of a word that was never seen, from its characters or its pieces.

use super::Vocabulary;
use crate::prelude::*;

/// Every Unicode scalar value, and the end of a word.
pub const SYMBOLS: f64 = (0x11_0000 - 0x800 + 1) as f64;

/// Gives the log of that chance.
pub type Speller = Box<dyn Fn(&str) -> f64 + Send + Sync>;

/// Counts each distinct word once, since new words look like rare ones. One more count is shared
/// among all symbols.
pub fn by_characters(vocabulary: &Vocabulary) -> Speller {
    let mut seen = HashMap::new();
    for token in vocabulary.tokens() {
        String::from_utf8_lossy(token).chars().for_each(|c| *seen.entry(c).or_insert(0.0) += 1.0);
    }
    let ends = vocabulary.len() as f64;
    let total = seen.values().sum::<f64>() + ends + 1.0;
    let log_chance = |count: f64| ((count + 1.0 / SYMBOLS) / total).ln();
    seen.values_mut().for_each(|count| *count = log_chance(*count));
    let (unseen, end) = (log_chance(0.0), log_chance(ends));
    Box::new(move |word| word.chars().map(|c| seen.get(&c).unwrap_or(&unseen)).sum::<f64>() + end)
}

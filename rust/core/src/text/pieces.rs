//! Learns the pieces that words are made of, by expectation-maximisation.

use super::TokenList;
use super::cancel::CancelCheck;
use crate::prelude::*;

/// The most characters in a piece.
pub const LONGEST: usize = 8;
/// The index of the empty string, which is no piece.
pub const ROOT: u32 = 0;
/// A larger vocabulary is sampled at even steps.
const MOST_WORDS: usize = 1 << 16;
/// Only this much of a word is learned from, so that its probability cannot underflow.
const MOST_CHARACTERS: usize = 32;
/// A substring that occurs less often than this is no candidate.
const LEAST_COUNT: f64 = 3.0;
const ROUNDS: usize = 8;

/// A node of a trie: the string of `parent`, and then `last`.
pub struct Subword {
    pub parent: u32,
    pub last: char,
    pub len: usize,
    /// How often the training words use it. It is 0 once the piece has been pruned.
    pub count: f64,
}

/// The candidates, shorter ones first, and where they occur in the words.
pub struct Pieces {
    pub all: Vec<Subword>,
    /// For each word and each place in it, the piece of each length that starts there, or `ROOT`.
    starting: Vec<Vec<[u32; LONGEST]>>,
}

impl Pieces {
    /// Counts each distinct word once. The words are sorted, so the result depends only on them.
    pub fn learn(runtime: &Runtime, words: &TokenList) -> Result<Self> {
        let mut cancel = CancelCheck::new(runtime);
        let mut pieces = Self::frequent_substrings(words, &mut cancel)?;
        (0..ROUNDS).try_for_each(|_| pieces.recount(&mut cancel)).map(|()| pieces)
    }

    /// How many words were learned from, which is also the count of the end of a word.
    pub fn ends(&self) -> f64 {
        self.starting.len() as f64
    }

    pub fn total(&self) -> f64 {
        self.all.iter().map(|piece| piece.count).sum::<f64>() + self.ends()
    }

    fn frequent_substrings(words: &TokenList, cancel: &mut CancelCheck) -> Result<Self> {
        let mut all = vec![Subword { parent: ROOT, last: '\0', len: 0, count: 0.0 }];
        let mut children = HashMap::new();
        let mut child = |all: &mut Vec<Subword>, parent: u32, last: char| {
            *children.entry((parent, last)).or_insert_with(|| {
                all.push(Subword { parent, last, len: all[parent as usize].len + 1, count: 0.0 });
                all.len() as u32 - 1
            })
        };
        let (mut sample, step) = (Vec::<Vec<char>>::new(), words.len().div_ceil(MOST_WORDS));
        for (index, word) in words.tokens().enumerate() {
            cancel.step(word.len())?;
            let word = String::from_utf8_lossy(word);
            word.chars().for_each(|last| _ = child(&mut all, ROOT, last));
            if index % step == 0 {
                sample.push(word.chars().take(MOST_CHARACTERS).collect());
            }
        }
        let mut starting: Vec<_> =
            sample.iter().map(|word| vec![[ROOT; LONGEST]; word.len()]).collect();
        for len in 1..=LONGEST {
            for (word, places) in sample.iter().zip(&mut starting) {
                cancel.step(word.len())?;
                for (place, &last) in places.iter_mut().zip(word.iter().skip(len - 1)) {
                    let parent = if len == 1 { ROOT } else { place[len - 2] };
                    // A string is no more frequent than its prefix.
                    if len == 1 || all[parent as usize].count >= LEAST_COUNT {
                        place[len - 1] = child(&mut all, parent, last);
                        all[place[len - 1] as usize].count += 1.0;
                    }
                }
            }
        }
        let rare = all.iter_mut().filter(|piece| piece.len > 1 && piece.count < LEAST_COUNT);
        rare.for_each(|piece| piece.count = 0.0);
        Ok(Self { all, starting })
    }

    /// Replaces each count by its expectation over all cuts of the words.
    fn recount(&mut self, cancel: &mut CancelCheck) -> Result<()> {
        let total = self.total();
        let chances: Vec<_> = self.all.iter().map(|piece| piece.count / total).collect();
        let mut expected = vec![0.0; chances.len()];
        for places in &self.starting {
            cancel.step(places.len())?;
            // The probability of the word from each place on, and up to each place.
            let [mut after, mut before] = [[0.0; MOST_CHARACTERS + LONGEST]; 2];
            (after[places.len()], before[0]) = (1.0, 1.0);
            for (at, place) in places.iter().enumerate().rev() {
                let each = place.iter().zip(&after[at + 1..]);
                after[at] = each.map(|(&piece, rest)| chances[piece as usize] * rest).sum();
            }
            for (at, place) in places.iter().enumerate() {
                for (end, &piece) in (at + 1..).zip(place).take_while(|(_, piece)| **piece != ROOT)
                {
                    let through = before[at] * chances[piece as usize];
                    before[end] += through;
                    expected[piece as usize] += through * after[end] / after[0];
                }
            }
        }
        // A longer piece gives up one use, which prunes those that serve only one word. A
        // character gains one, so that it stays likely outside the pieces that hold it.
        for (piece, expected) in self.all.iter_mut().zip(expected) {
            piece.count = if piece.len == 1 { expected + 1.0 } else { (expected - 1.0).max(0.0) };
        }
        Ok(())
    }
}

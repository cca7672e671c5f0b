//! The chance of a word, summed over every way to cut it into pieces.

use super::TokenList;
use super::pieces::{LONGEST, Pieces, ROOT};
use super::spelling::{SYMBOLS, Speller};
use crate::prelude::*;

/// The running chances are divided by this whenever the latest falls below it.
const TINY: f64 = 1e-100;

/// An Aho-Corasick automaton. A state is the longest end of the text that begins some piece.
pub struct Subwords {
    next: HashMap<u64, u32>,
    /// For each state, the longest of its proper suffixes that is a state.
    shorter: Vec<u32>,
    /// For each state, the chance of the piece of each length that ends there, or 0.
    ending: Vec<[f64; LONGEST]>,
    end: f64,
}

fn edge(state: u32, character: char) -> u64 {
    u64::from(state) << 32 | u64::from(character)
}

impl Subwords {
    /// One more count than the pieces have is shared among all characters and the end of a word.
    pub fn speller(runtime: &Runtime, words: &TokenList) -> Result<Speller> {
        let pieces = Pieces::learn(runtime, words)?;
        let (all, total) = (&pieces.all, pieces.total() + 1.0);
        let symbol = |count: f64| (count + 1.0 / SYMBOLS) / total;
        let mut is_needed: Vec<_> = all.iter().map(|piece| piece.count > 0.0).collect();
        for (index, piece) in all.iter().enumerate().rev() {
            is_needed[piece.parent as usize] |= is_needed[index];
        }
        // Only a character that was never seen leads to the root.
        let mut unseen = [0.0; LONGEST];
        unseen[0] = symbol(0.0);
        let (next, end) = (HashMap::new(), symbol(pieces.ends()));
        let mut model = Self { next, shorter: vec![ROOT], ending: vec![unseen], end };
        let mut states = vec![ROOT; all.len()];
        for (index, piece) in all.iter().enumerate().skip(1).filter(|(at, _)| is_needed[*at]) {
            let parent = states[piece.parent as usize];
            let shorter = model.step(model.shorter[parent as usize], piece.last);
            let mut ending = model.ending[shorter as usize];
            ending[piece.len - 1] =
                if piece.len == 1 { symbol(piece.count) } else { piece.count / total };
            states[index] = model.ending.len() as u32;
            model.next.insert(edge(parent, piece.last), states[index]);
            model.shorter.push(shorter);
            model.ending.push(ending);
        }
        Ok(Box::new(move |word| model.log_chance(word)))
    }

    #[inline(always)]
    fn step(&self, mut state: u32, character: char) -> u32 {
        loop {
            match self.next.get(&edge(state, character)) {
                Some(&next) => return next,
                None if state == ROOT => return ROOT,
                None => state = self.shorter[state as usize],
            }
        }
    }

    fn log_chance(&self, word: &str) -> f64 {
        // The chances of the text so far, of that text less one character, and so on.
        let mut recent = [0.0; LONGEST];
        recent[0] = 1.0;
        let (mut state, mut log_scale) = (ROOT, 0.0);
        for character in word.chars() {
            state = self.step(state, character);
            // The latest chance comes last, so that the other terms need not wait for it.
            let cuts = self.ending[state as usize].iter().zip(&recent).rev();
            let chance: f64 = cuts.map(|(piece, before)| piece * before).sum();
            recent = std::array::from_fn(|back| if back == 0 { chance } else { recent[back - 1] });
            if chance < TINY {
                recent = recent.map(|chance| chance / TINY);
                log_scale += TINY.ln();
            }
        }
        (recent[0] * self.end).ln() + log_scale
    }
}

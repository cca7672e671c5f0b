//! Turns a text into tokens: words, word n-grams and character n-grams.

use std::ops::RangeInclusive;

use super::cancel::CancelCheck;
use super::normalise::{Form, PADDING};
use super::words::Words;
use crate::prelude::*;

crate::choices! {
    pub enum WordSplit {
        Words: "words",
        Whitespace: "whitespace",
        Sklearn: "sklearn",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tokenizer {
    pub split: WordSplit,
    pub lowercase: bool,
    pub ngrams: Option<RangeInclusive<usize>>,
    pub char_ngrams: Option<RangeInclusive<usize>>,
}

/// One thread's buffers.
pub struct Workspace<'a> {
    pub(super) cancel: CancelCheck<'a>,
    text: String,
    words: Words,
    token: Vec<u8>,
    bounds: Vec<usize>,
}

impl Tokenizer {
    /// The longest text, in bytes. Lower case and NFC cannot take it past 31 bits.
    pub const MAX_TEXT: usize = 256 << 20;
    pub const MAX_NGRAM: usize = 32;

    /// Beside words, a character n-gram is written in brackets to keep the two apart.
    pub fn is_bracketed(&self, token: &[u8]) -> bool {
        self.ngrams.is_some() && self.char_ngrams.is_some() && matches!(token, [b'[', .., b']'])
    }

    /// Calls `emit` with a window that starts with each token, and the token's length.
    #[inline(always)]
    pub fn tokenize(
        &self,
        text: &str,
        space: &mut Workspace,
        mut emit: impl FnMut(&[u8], usize),
    ) -> Result<()> {
        space.normalise(
            text,
            Form { lowercase: self.lowercase, nfc: self.split == WordSplit::Words },
        )?;
        if let Some(sizes) = &self.ngrams {
            space.find_words(self.split)?;
            if sizes.contains(&1) {
                space.single_words(&mut emit)?;
            }
            for size in 2.max(*sizes.start())..*sizes.end() + 1 {
                space.word_ngrams(size, &mut emit)?;
            }
        }
        if let Some(sizes) = &self.char_ngrams {
            space.find_words(WordSplit::Whitespace)?;
            space.char_ngrams(sizes.clone(), self.ngrams.is_some(), &mut emit)?;
        }
        Ok(())
    }
}

impl<'a> Workspace<'a> {
    pub fn new(runtime: &'a Runtime) -> Self {
        let (text, words, token, bounds) = Default::default();
        Self { cancel: CancelCheck::new(runtime), text, words, token, bounds }
    }

    fn normalise(&mut self, given: &str, form: Form) -> Result<()> {
        let Self { text, cancel, .. } = self;
        vectorized!(cancel.runtime.simd, |simd| form.write(given, text, simd, cancel))
    }

    fn find_words(&mut self, split: WordSplit) -> Result<()> {
        let Self { text, words, cancel, .. } = self;
        vectorized!(cancel.runtime.simd, |simd| words.find(text, split, simd, cancel))
    }

    #[inline(always)]
    fn single_words(&mut self, emit: &mut impl FnMut(&[u8], usize)) -> Result<()> {
        let (text, mut before) = (self.text.as_bytes(), 0);
        for some in self.words.all().chunks(CancelCheck::STRIDE) {
            for word in some {
                let span = Words::span(word);
                if Words::pairs(word) {
                    emit(&text[before..], span.end - before);
                }
                emit(&text[span.start..], span.end - span.start);
                before = span.start;
            }
            self.cancel.step(some.len())?;
        }
        Ok(())
    }

    #[inline(always)]
    fn word_ngrams(&mut self, size: usize, emit: &mut impl FnMut(&[u8], usize)) -> Result<()> {
        for run in self.words.all().windows(size) {
            self.token.clear();
            for word in run {
                self.token.extend_from_slice(&self.text.as_bytes()[Words::span(word)]);
                self.token.push(b' ');
            }
            let len = self.token.len() - 1;
            self.token.extend_from_slice(&PADDING.as_bytes()[..16]);
            emit(&self.token, len);
            self.cancel.step(size)?;
        }
        Ok(())
    }

    /// Emits the character n-grams of each run of non-spaces, padded with a space at both ends.
    #[inline(always)]
    fn char_ngrams(
        &mut self,
        sizes: RangeInclusive<usize>,
        bracketed: bool,
        emit: &mut impl FnMut(&[u8], usize),
    ) -> Result<()> {
        for word in self.words.all() {
            let word = &self.text.as_bytes()[Words::span(word)];
            // The first byte is room for a bracket.
            self.token.clear();
            [b"  ", word, &PADDING.as_bytes()[..18]]
                .iter()
                .for_each(|part| self.token.extend_from_slice(part));
            self.bounds.clear();
            for some in ranges(1..word.len() + 4, CancelCheck::STRIDE) {
                self.cancel.step(some.len())?;
                self.bounds.extend(some.filter(|&at| self.token[at] as i8 >= -0x40));
            }
            for size in sizes.clone() {
                // A space alone is no token, since every word has one.
                let edge = usize::from(size == 1);
                for ends in self.bounds[edge..self.bounds.len() - edge].windows(size + 1) {
                    self.cancel.step(1)?;
                    let (start, end) = (ends[0], ends[size]);
                    if !bracketed {
                        emit(&self.token[start..], end - start);
                        continue;
                    }
                    let covered = (self.token[start - 1], self.token[end]);
                    (self.token[start - 1], self.token[end]) = (b'[', b']');
                    emit(&self.token[start - 1..], end - start + 2);
                    (self.token[start - 1], self.token[end]) = covered;
                }
            }
        }
        Ok(())
    }
}

//! Turns a text into tokens: words, word n-grams and character n-grams.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::words::{self, Word};
use crate::simd::Backend;
use crate::vectorized;

/// Spaces after a text or a token, so that it can be read in whole vectors.
const PADDING: [u8; 64] = [b' '; 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Words,
    Whitespace,
    Sklearn,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tokenizer {
    pub split: Split,
    pub lowercase: bool,
    pub ngrams: Option<RangeInclusive<usize>>,
    pub char_ngrams: Option<RangeInclusive<usize>>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Workspace {
    text: Vec<u8>,
    words: Vec<Word>,
    token: Vec<u8>,
    bounds: Vec<usize>,
}

impl Tokenizer {
    /// The longest text, in bytes. Lower case and NFC cannot take it past 32 bits.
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
        simd: Backend,
        mut emit: impl FnMut(&[u8], usize),
    ) {
        let unicode = (!text.is_ascii()).then(|| self.normalise(text));
        space.text.clear();
        space.text.extend_from_slice(unicode.as_deref().unwrap_or(text).as_bytes());
        space.text.extend_from_slice(&PADDING);
        if self.lowercase && unicode.is_none() {
            space.text.make_ascii_lowercase();
        }
        if let Some(sizes) = &self.ngrams {
            space.find_words(unicode.as_deref(), self.split, simd);
            if sizes.contains(&1) {
                for (index, word) in space.words.iter().enumerate() {
                    if word.pairs {
                        let start = space.words[index - 1].start;
                        emit(&space.text[start as usize..], (word.end - start) as usize);
                    }
                    emit(&space.text[word.start as usize..], (word.end - word.start) as usize);
                }
            }
            space.word_ngrams(2.max(*sizes.start())..=*sizes.end(), &mut emit);
        }
        if let Some(sizes) = &self.char_ngrams {
            space.find_words(unicode.as_deref(), Split::Whitespace, simd);
            space.char_ngrams(sizes.clone(), self.ngrams.is_some(), &mut emit);
        }
    }

    fn normalise<'t>(&self, text: &'t str) -> Cow<'t, str> {
        // Most scripts have no case, and the test is far quicker than the conversion.
        let cased = |c: char| {
            c.is_ascii_uppercase()
                || !(c.is_ascii() || matches!(c, '\u{2d00}'..='\u{a63f}' | '\u{ac00}'..='\u{ff20}'))
        };
        let text: Cow<str> = if self.lowercase && text.contains(cased) {
            text.to_lowercase().into()
        } else {
            text.into()
        };
        // Kana, Han and Hangul syllables are in NFC wherever they stand.
        let plain = |c: &char| matches!(c, '\0'..='\u{2ff}' | '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
        let others = text.chars().map(|c| if plain(&c) { ' ' } else { c });
        if self.split != Split::Words || is_nfc_quick(others) == IsNormalized::Yes {
            return text;
        }
        text.nfc().collect::<String>().into()
    }
}

impl Workspace {
    fn find_words(&mut self, unicode: Option<&str>, split: Split, simd: Backend) {
        self.words.clear();
        match unicode {
            Some(text) => words::in_unicode(text, split, &mut self.words),
            None => {
                vectorized!(simd, |simd| words::in_ascii(&self.text, split, simd, &mut self.words))
            }
        }
    }

    fn word_ngrams(&mut self, sizes: RangeInclusive<usize>, emit: &mut impl FnMut(&[u8], usize)) {
        for run in sizes.flat_map(|size| self.words.windows(size)) {
            self.token.clear();
            for word in run {
                self.token.extend_from_slice(&self.text[word.start as usize..word.end as usize]);
                self.token.push(b' ');
            }
            let len = self.token.len() - 1;
            self.token.extend_from_slice(&PADDING[..16]);
            emit(&self.token, len);
        }
    }

    /// Within each run of non-spaces, with a space added at both ends.
    fn char_ngrams(
        &mut self,
        sizes: RangeInclusive<usize>,
        bracketed: bool,
        emit: &mut impl FnMut(&[u8], usize),
    ) {
        for word in &self.words {
            let word = &self.text[word.start as usize..word.end as usize];
            // The first byte is room for a bracket.
            self.token.clear();
            [b"  ", word, &PADDING[..18]]
                .iter()
                .for_each(|part| self.token.extend_from_slice(part));
            self.bounds.clear();
            self.bounds.extend((1..word.len() + 4).filter(|&at| self.token[at] as i8 >= -0x40));
            for size in sizes.clone() {
                // A space alone says nothing.
                let edge = usize::from(size == 1);
                for ends in self.bounds[edge..self.bounds.len() - edge].windows(size + 1) {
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
    }
}

//! Finds the words of a text that is already normalised.

use super::Split;
use super::script::{Class, Classes, JOINER, is_regional};
use crate::simd::{Simd, set_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub start: u32,
    pub end: u32,
    /// One character of an unspaced script, right after another.
    pub pairs: bool,
}

/// For ASCII: `padded` is the text, then at least 64 spaces.
#[inline(always)]
pub fn in_ascii(padded: &[u8], split: Split, simd: impl Simd, words: &mut Vec<Word>) {
    let (mut inside, mut start) = (0, None);
    for (block, at) in padded.as_chunks::<64>().0.iter().zip((0_u32..).step_by(64)) {
        let mask = match split {
            // As Python's `split` has them.
            Split::Whitespace => !(simd.between(block, 9, 13) | simd.between(block, 28, 32)),
            _ => {
                let letters = simd.between(block, b'a', b'z') | simd.between(block, b'A', b'Z');
                letters | simd.between(block, b'0', b'9') | simd.find(block, b'_')
            }
        };
        for edge in set_bits(mask ^ (mask << 1 | inside)).map(|bit| at + bit as u32) {
            match start.take() {
                None => start = Some(edge),
                Some(start) => words.push(Word { start, end: edge, pairs: false }),
            }
        }
        inside = mask >> 63;
    }
    if split == Split::Sklearn {
        words.retain(|word| word.end - word.start > 1);
    }
}

pub fn in_unicode(text: &str, split: Split, words: &mut Vec<Word>) {
    let classes = Classes::get();
    let span = |word: &str| {
        let start = (word.as_ptr().addr() - text.as_ptr().addr()) as u32;
        Word { start, end: start + word.len() as u32, pairs: false }
    };
    match split {
        Split::Whitespace => {
            let pieces = text.split(|c: char| c.is_whitespace() || matches!(c, '\x1c'..='\x1f'));
            words.extend(pieces.filter(|word| !word.is_empty()).map(span));
        }
        Split::Sklearn => {
            let pieces = text.split(|c| !matches!(classes.of(c), Class::Word | Class::Unspaced));
            words.extend(pieces.filter(|word| word.chars().nth(1).is_some()).map(span));
        }
        Split::Words => by_class(text, classes, words),
    }
}

fn by_class(text: &str, classes: Classes, words: &mut Vec<Word>) {
    // The class of the word that ends at this character, and the character before.
    let (mut open, mut before, mut half_flag) = (Class::Other, ' ', false);
    for (at, c) in text.char_indices() {
        let (class, end) = (classes.of(c), (at + c.len_utf8()) as u32);
        let continues = match class {
            Class::Word => open == Class::Word,
            Class::Mark => open != Class::Other,
            Class::Emoji => {
                open == Class::Emoji && (before == JOINER || half_flag && is_regional(c))
            }
            Class::Other | Class::Unspaced => false,
        };
        match (words.last_mut().filter(|_| continues), class) {
            (Some(word), _) => word.end = end,
            (None, Class::Other | Class::Mark) => open = Class::Other,
            (None, _) => {
                words.push(Word {
                    start: at as u32,
                    end,
                    pairs: class == Class::Unspaced && open == class,
                });
                open = class;
            }
        }
        (before, half_flag) = (c, is_regional(c) && !continues);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::Backend;
    use crate::vectorized;

    proptest! {
        #[test]
        fn every_back_end_splits_ascii_as_the_general_path_does(text in "([a-zA-Z0-9_]{1,70}|[\\x00-\\x7f]){0,40}") {
            let padded = [text.as_bytes(), &[b' '; 64]].concat();
            for split in [Split::Words, Split::Whitespace, Split::Sklearn] {
                let mut expected = Vec::new();
                in_unicode(&text, split, &mut expected);
                for backend in Backend::available() {
                    let mut found = Vec::new();
                    vectorized!(backend, |simd| in_ascii(&padded, split, simd, &mut found));
                    prop_assert_eq!(&found, &expected);
                }
            }
        }
    }
}

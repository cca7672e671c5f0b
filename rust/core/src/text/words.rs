//! Finds the words of a text that is already normalised.
//!
//! It classes 64 bytes at a time. Only the stretches around other characters than ASCII go through a table.

use super::WordSplit;
use super::cancel::CancelCheck;
use super::normalise::PADDING;
use super::script::{CLASSES, CharClass, JOINER, is_regional};
use crate::prelude::*;

/// Set in the start of a character of an unspaced script that comes right after another.
const PAIRS: u32 = 1 << 31;
/// Few blocks of 64 bytes have more edges than this.
const EDGES_AT_A_TIME: usize = 28;

/// A start and an end.
pub type WordSpan = [u32; 2];

#[derive(Default)]
pub struct Words {
    /// The offsets at which words start and end, alternately.
    edges: Vec<u32>,
}

impl Words {
    pub fn all(&self) -> &[WordSpan] {
        self.edges.as_chunks().0
    }

    #[inline(always)]
    pub fn span(&[start, end]: &WordSpan) -> Range<usize> {
        (start & !PAIRS) as usize..end as usize
    }

    /// Whether this word and the one before it also make a token together.
    #[inline(always)]
    pub fn pairs(&[start, _]: &WordSpan) -> bool {
        start & PAIRS != 0
    }

    /// Splits ASCII 64 bytes at a time, and goes by characters only around the others.
    /// `padded` ends with [`PADDING`].
    #[inline(always)]
    pub fn find(
        &mut self,
        padded: &str,
        split: WordSplit,
        simd: impl Simd,
        cancel: &mut CancelCheck,
    ) -> Result<()> {
        self.edges.clear();
        let (bytes, mut at, mut inside) = (padded.as_bytes(), 0, 0);
        while let Some(block) = bytes[at..].first_chunk() {
            cancel.step(8)?;
            let (mask, wide) = (word_bytes(block, split, simd), simd.between(block, 0x80, 0xff));
            // The edges before the first byte that is not ASCII.
            self.push_edges(at, (mask ^ (mask << 1 | inside)) & wide.wrapping_sub(1) & !wide);
            if wide == 0 {
                (at, inside) = (at + 64, mask >> 63);
                continue;
            }
            let open = (self.edges.len() % 2 == 1).then(|| self.edges.pop()).flatten();
            let start = open.map_or(at + wide.trailing_zeros() as usize, |start| start as usize);
            // No word, mark or pair reaches across a space.
            let last = at + wide.ilog2() as usize;
            let space = memchr::memchr(b' ', &bytes[last..]).map(|distance| last + distance);
            (at, inside) = (space.unwrap_or(bytes.len() - PADDING.len()), 0);
            self.by_character(padded, start..at, split, cancel)?;
        }
        if split == WordSplit::Sklearn {
            self.drop_single_bytes(cancel)?;
        }
        Ok(())
    }

    /// Writes a fixed number of edges and then truncates, which avoids a branch for each.
    #[inline(always)]
    fn push_edges(&mut self, at: usize, mut mask: u64) {
        let len = self.edges.len() + mask.count_ones() as usize;
        while mask != 0 {
            let start = self.edges.len();
            self.edges.extend_from_slice(&[0; EDGES_AT_A_TIME]);
            for edge in &mut self.edges[start..][..EDGES_AT_A_TIME] {
                *edge = at as u32 + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
        }
        self.edges.truncate(len);
    }

    fn drop_single_bytes(&mut self, cancel: &mut CancelCheck) -> Result<()> {
        let (words, mut kept) = (self.edges.as_chunks_mut::<2>().0, 0);
        for at in 0..words.len() {
            cancel.step(1)?;
            let [start, end] = words[at];
            words[kept] = [start, end];
            kept += usize::from(end - start > 1);
        }
        self.edges.truncate(2 * kept);
        Ok(())
    }

    /// Splits any text, one character at a time.
    fn by_character(
        &mut self,
        text: &str,
        span: Range<usize>,
        split: WordSplit,
        cancel: &mut CancelCheck,
    ) -> Result<()> {
        let (classes, part) = (CLASSES.table(), &text[span.clone()]);
        let mut push = |word: &str, is_kept: bool| {
            let start = (word.as_ptr().addr() - text.as_ptr().addr()) as u32;
            self.edges
                .extend(is_kept.then_some([start, start + word.len() as u32]).iter().flatten());
            cancel.step(1 + word.len())
        };
        match split {
            WordSplit::Whitespace => part
                .split(|c: char| c.is_whitespace() || matches!(c, '\x1c'..='\x1f'))
                .try_for_each(|word| push(word, !word.is_empty())),
            WordSplit::Sklearn => part
                .split(|c| !matches!(classes.of(c), CharClass::Word | CharClass::Unspaced))
                .try_for_each(|word| push(word, word.chars().nth(1).is_some())),
            WordSplit::Words => self.by_class(part, span.start, cancel),
        }
    }

    fn by_class(&mut self, part: &str, offset: usize, cancel: &mut CancelCheck) -> Result<()> {
        let classes = CLASSES.table();
        // The class of the word that ends at this character, and the character before.
        let (mut open, mut before, mut half_flag) = (CharClass::Other, ' ', false);
        let (mut rest, mut end) = (part.chars(), offset as u32);
        while let Some(c) = rest.next() {
            cancel.step(1)?;
            let (class, start) = (classes.of(c), end);
            end = (offset + part.len() - rest.as_str().len()) as u32;
            let continues = match class {
                CharClass::Word => open == CharClass::Word,
                CharClass::Mark => open != CharClass::Other,
                CharClass::Emoji => {
                    open == CharClass::Emoji && (before == JOINER || half_flag && is_regional(c))
                }
                CharClass::Other | CharClass::Unspaced => false,
            };
            match (self.edges.last_mut().filter(|_| continues), class) {
                (Some(last), _) => *last = end,
                (None, CharClass::Other | CharClass::Mark) => open = CharClass::Other,
                (None, _) => {
                    let pairs =
                        if class == CharClass::Unspaced && open == class { PAIRS } else { 0 };
                    self.edges.extend_from_slice(&[start | pairs, end]);
                    open = class;
                }
            }
            (before, half_flag) = (c, is_regional(c) && !continues);
        }
        Ok(())
    }
}

/// The ASCII bytes that are in words.
#[inline(always)]
fn word_bytes(block: &[u8; 64], split: WordSplit, simd: impl Simd) -> u64 {
    match split {
        // These are the ASCII characters that Python's `str.split` treats as spaces.
        WordSplit::Whitespace => !(simd.between(block, 9, 13) | simd.between(block, 28, 32)),
        _ => {
            let letters = simd.between(block, b'a', b'z') | simd.between(block, b'A', b'Z');
            letters | simd.between(block, b'0', b'9') | simd.find(block, b'_')
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::parallel::Runtime;
    use crate::base::simd::Backend;
    use crate::vectorized;

    const ASCII: &str = "([a-zA-Z0-9_]{1,70}|[\\x00-\\x7f]|(a ){1,40}){0,40}";
    const MIXED: &str = "([a-z]{1,70}|[ .]{1,3}|[é“猫\u{a0}\u{301}\u{200d}😀🇯]{1,3}){0,40}";

    proptest! {
        #[test]
        fn every_back_end_splits_as_the_plain_way_does(text in prop_oneof![ASCII, MIXED]) {
            let (padded, runtime) = (text.clone() + PADDING, Runtime::new(1, Backend::best()));
            let (cancel, mut found) = (&mut CancelCheck::new(&runtime), Words::default());
            for split in [WordSplit::Words, WordSplit::Whitespace, WordSplit::Sklearn] {
                let mut expected = Words::default();
                expected.by_character(&text, 0..text.len(), split, cancel).unwrap();
                for backend in Backend::available() {
                    vectorized!(backend, |simd| found.find(&padded, split, simd, cancel)).unwrap();
                    prop_assert_eq!(&found.edges, &expected.edges);
                }
            }
        }
    }
}

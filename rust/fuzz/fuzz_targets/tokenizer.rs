//! The tokeniser's vector path against its general one, and its n-grams against plain loops.
#![no_main]

use std::ops::RangeInclusive;

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::base::simd::Backend;
use hitmiss_core::text::{Tokenizer, WordSplit, Workspace};
use hitmiss_fuzz::Choices;
use unicode_normalization::UnicodeNormalization;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((mut choices, bytes)) = Choices::split::<3>(data) else { return };
    let text = String::from_utf8_lossy(bytes);
    let split = choices.among(&[WordSplit::Words, WordSplit::Whitespace, WordSplit::Sklearn]);
    let (lowercase, simd) = (choices.flag(), choices.runtime().simd);
    let (ngrams, char_ngrams) = (sizes(&mut choices), sizes(&mut choices));
    let tokenizer = Tokenizer { split, lowercase, ngrams, char_ngrams };
    let found = tokens(&tokenizer, &text, simd);

    // No-break spaces split as spaces do, and keep the text off the vector path.
    let plain = if lowercase { text.to_lowercase() } else { text.into() };
    let mut plain = format!("\u{a0}{}", plain.replace(' ', "\u{a0}"));
    if split == WordSplit::Words {
        plain = plain.nfc().collect();
    }
    let (mut expected, is_bracketed) = (Vec::new(), tokenizer.ngrams.is_some());
    if let Some(sizes) = tokenizer.ngrams {
        let single = Tokenizer { split, lowercase: false, ngrams: Some(1..=1), char_ngrams: None };
        if split == WordSplit::Words && plain.contains(|c| c >= '\u{e00}') {
            // From Thai on there are unspaced scripts, whose single tokens include pairs.
            expected = tokens(&Tokenizer { ngrams: Some(sizes), ..single }, &plain, simd);
        } else {
            let words = tokens(&single, &plain, simd);
            expected.extend(sizes.flat_map(|size| words.windows(size)).map(|run| run.join(" ")));
        }
    }
    if let Some(sizes) = tokenizer.char_ngrams {
        let words = plain.split(|c: char| c.is_whitespace() || matches!(c, '\x1c'..='\x1f'));
        for word in words.filter(|word| !word.is_empty()) {
            let letters: Vec<_> = format!(" {word} ").chars().collect();
            let runs = sizes.clone().flat_map(|size| letters.windows(size));
            let runs = runs.filter(|run| *run != [' ']).map(String::from_iter);
            expected.extend(runs.map(|run| if is_bracketed { format!("[{run}]") } else { run }));
        }
    }
    assert_eq!(found, expected);
});

fn sizes(choices: &mut Choices) -> Option<RangeInclusive<usize>> {
    const MOST: usize = Tokenizer::MAX_NGRAM;
    let ranges = [1..=1, 1..=2, 2..=2, 2..=5, 3..=4, MOST - 1..=MOST];
    ranges.get(choices.below(ranges.len() + 1)).cloned()
}

fn tokens(tokenizer: &Tokenizer, text: &str, simd: Backend) -> Vec<String> {
    let mut tokens = Vec::new();
    let keep = |window: &[u8], len| tokens.push(str::from_utf8(&window[..len]).unwrap().to_owned());
    tokenizer.tokenize(text, &mut Workspace::new(&Runtime::new(1, simd)), keep).unwrap();
    tokens
}

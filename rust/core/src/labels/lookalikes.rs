//! Finds labels that are counted apart, though they differ only in how they are written.

use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::Label;
use crate::base::error::is_invisible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Case,
    Spacing,
    /// They are different Unicode forms of one text, such as full-width letters or ligatures.
    Form,
    Punctuation,
    LeadingZeros,
    /// They are one number with more or fewer zeros, as `2.5` and `2.50` are.
    TrailingZeros,
}

impl Difference {
    const ALL: [Self; 6] = [
        Self::Case,
        Self::Spacing,
        Self::Form,
        Self::Punctuation,
        Self::LeadingZeros,
        Self::TrailingZeros,
    ];

    /// Completes "the labels differ in".
    pub fn name(self) -> &'static str {
        match self {
            Self::Case => "case",
            Self::Spacing => "spacing",
            Self::Form => "Unicode form",
            Self::Punctuation => "punctuation",
            Self::LeadingZeros => "leading zeros",
            Self::TrailingZeros => "trailing zeros",
        }
    }

    fn forget(self, text: &str) -> String {
        match self {
            Self::Case => text.to_uppercase().to_lowercase(),
            Self::Spacing => text.replace(|c: char| c.is_whitespace() || is_invisible(c), ""),
            Self::Form => text.nfkc().collect(),
            Self::Punctuation => without_punctuation(text).into(),
            Self::LeadingZeros => without_leading_zeros(text),
            Self::TrailingZeros if text.contains('.') && text.parse::<f64>().is_ok() => {
                text.trim_end_matches('0').into()
            }
            Self::TrailingZeros => text.into(),
        }
    }
}

/// The labels that have one difference from an earlier label.
pub struct Lookalikes {
    pub difference: Difference,
    /// The positions of the first such pair.
    pub example: [usize; 2],
    pub pairs: usize,
}

/// Each step ignores one more kind of difference, so `New York` also matches `newyork`.
pub fn lookalikes<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<Lookalikes> {
    let present = labels.into_iter().enumerate().filter(|(_, label)| **label != Label::Missing);
    let mut distinct: Vec<_> = present.map(|(position, label)| (position, label.plain())).collect();
    let step = |difference: Difference| {
        let (mut firsts, mut example, before) = (HashMap::new(), None, distinct.len());
        distinct.retain_mut(|(position, text)| {
            *text = difference.forget(text);
            let first = *firsts.entry(text.clone()).or_insert(*position);
            example = example.or((first != *position).then_some([first, *position]));
            first == *position
        });
        Some(Lookalikes { difference, example: example?, pairs: before - distinct.len() })
    };
    Difference::ALL.into_iter().filter_map(step).collect()
}

/// Takes off what ends a sentence, and quotes or emphasis around the whole. Signs stay, since
/// `C++` is not `C`, and so does a label that is all punctuation, as tags for it are.
fn without_punctuation(text: &str) -> &str {
    const ENDINGS: [char; 8] = ['.', ',', ';', ':', '!', '?', '。', '、'];
    const WRAPPERS: [char; 11] = ['"', '\'', '`', '*', '“', '”', '‘', '’', '«', '»', '_'];
    let mut bare = text.trim_end_matches(ENDINGS);
    if bare.starts_with(WRAPPERS) && bare.ends_with(WRAPPERS) {
        bare = bare.trim_matches(WRAPPERS).trim_end_matches(ENDINGS);
    }
    if bare.contains(char::is_alphanumeric) { bare } else { text }
}

/// `07` becomes `7`, but `1.07` and `1,007` stay.
fn without_leading_zeros(text: &str) -> String {
    let (mut kept, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        let in_number = kept.ends_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
        if c != '0' || in_number || !chars.peek().is_some_and(char::is_ascii_digit) {
            kept.push(c);
        }
    }
    kept
}

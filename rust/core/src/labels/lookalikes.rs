//! Finds labels that are counted apart, though they differ only in how they are written.

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use super::Resolver;
use crate::base::error::is_invisible;
use crate::base::options::{FOLD_CASE, LABEL_MAP};
use crate::prelude::*;

/// What completes "the labels differ in", and a text without that difference.
type Respelling = (&'static str, fn(&str) -> String);

const RESPELLINGS: [Respelling; 6] = [
    ("case", |text| text.to_uppercase().to_lowercase()),
    ("spacing", |text| text.replace(|c: char| c.is_whitespace() || is_invisible(c), "")),
    // Such as full-width letters or ligatures.
    ("Unicode form", |text| text.nfkc().collect()),
    ("punctuation", |text| without_punctuation(text).into()),
    ("leading zeros", without_leading_zeros),
    // One number with more or fewer zeros, as `2.5` and `2.50` are.
    ("trailing zeros", |text| match text.contains('.') && text.parse::<f64>().is_ok() {
        true => text.trim_end_matches('0').into(),
        false => text.into(),
    }),
];

/// The labels that have one difference from an earlier label.
pub struct Lookalikes {
    pub difference: &'static str,
    /// The positions of the first such pair.
    pub example: [usize; 2],
    pub pairs: usize,
}

/// Each step ignores one more kind of difference, so `New York` also matches `newyork`.
pub fn lookalikes<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<Lookalikes> {
    let present = labels.into_iter().enumerate().filter(|(_, label)| **label != Label::Missing);
    let mut distinct: Vec<_> = present.map(|(position, label)| (position, label.plain())).collect();
    let step = |(difference, forget): Respelling| {
        let (mut firsts, mut example, before) = (HashMap::new(), None, distinct.len());
        distinct.retain_mut(|(position, text)| {
            *text = forget(text);
            let first = *firsts.entry(text.clone()).or_insert(*position);
            example = example.or((first != *position).then_some([first, *position]));
            first == *position
        });
        Some(Lookalikes { difference, example: example?, pairs: before - distinct.len() })
    };
    RESPELLINGS.into_iter().filter_map(step).collect()
}

/// The classes so far, by what is left of each when every [`Respelling`] is forgotten.
#[derive(Default)]
pub struct Spellings {
    firsts: HashMap<u64, Label>,
    /// Those that were counted apart before any check.
    tolerated: HashSet<Label>,
}

impl Spellings {
    pub fn of(keys: Vec<Label>) -> Self {
        let mut known = Self::default();
        for key in keys {
            if *known.firsts.entry(skeleton(&key)).or_insert_with(|| key.clone()) != key {
                known.tolerated.insert(key);
            }
        }
        known
    }

    /// Adds some classes, or none if one looks like another.
    pub fn admit(&mut self, keys: impl IntoIterator<Item = Label>) -> Result<(), Message> {
        let mut new = HashMap::new();
        for key in keys {
            let hash = skeleton(&key);
            let first =
                self.firsts.get(&hash).unwrap_or_else(|| new.entry(hash).or_insert(key.clone()));
            if *first != key
                && !self.tolerated.contains(&key)
                && let Some(Lookalikes { difference, .. }) = lookalikes([first, &key]).pop()
            {
                let option = if difference == "case" { FOLD_CASE } else { LABEL_MAP };
                return Err(message!(
                    "the labels {first} and {key} differ only in {difference}";
                    "if they are one class, {option} joins them. If they are two, list all the \
                     classes with {LABELS}"
                ));
            }
        }
        self.firsts.extend(new);
        Ok(())
    }
}

fn skeleton(label: &Label) -> u64 {
    let text = label.plain();
    // Most labels have nothing to forget but their case.
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'/');
    let is_padded = |two: &[u8]| two[1] == b'0' && !two[0].is_ascii_digit();
    let is_simple = text.bytes().all(is_bare)
        && !text.starts_with(['0', '_'])
        && !text.as_bytes().windows(2).any(is_padded);
    let left = match is_simple {
        true => text.to_ascii_lowercase(),
        false => RESPELLINGS.iter().fold(text, |text, (_, forget)| forget(&text)),
    };
    xxh3_64(left.as_bytes())
}

/// How much of the input shares no label.
pub enum Extent {
    /// With whether there are too many labels for every one to be a mistake.
    File { are_many: bool },
    /// These may be one batch of a poor model, so each side needs several names, and several rows
    /// for each.
    Arrays { rows: f64 },
}

/// Fails if truths and predictions, which share no label, seem to be of two vocabularies.
pub fn check_disjoint(
    resolver: &Resolver,
    [truths, preds]: [&[Label]; 2],
    extent: Extent,
) -> Result<(), Message> {
    let (Some(truth), Some(pred)) = (truths.first(), preds.first()) else { return Ok(()) };
    let kind = |label: &Label| label.as_in_file().kind();
    let is_all = |side: &[Label], like: &Label| side.iter().all(|own| kind(own) == kind(like));
    let are_unlike = kind(truth) != kind(pred) && is_all(truths, truth) && is_all(preds, pred);
    let are_names = matches!(truth, Label::Text(_)) && truths.len().min(preds.len()) > 1;
    let is_doubtful = match extent {
        Extent::File { are_many } => are_unlike || are_many,
        Extent::Arrays { rows } => are_names && rows >= 5.0 * (truths.len() + preds.len()) as f64,
    };
    if resolver.finds_classes() && is_doubtful {
        return Err(message!(
            "no predicted label is also a true label (such as {pred} against {truth})";
            "check the columns (of files, {TRUE}, {PRED} and {TRUE_FILE}), or rename one side with \
             {LABEL_MAP}. If every prediction is wrong, list all the classes with {LABELS}"
        ));
    }
    Ok(())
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

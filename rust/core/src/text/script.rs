//! What part a character plays in a word.

use unicode_properties::{
    GeneralCategory, GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory,
};

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CharClass {
    /// Spaces, punctuation and the like.
    Other,
    /// A letter, a digit or `_`.
    Word,
    /// A letter of a script that is written without spaces.
    Unspaced,
    /// Belongs to the character before it.
    Mark,
    Emoji,
}

pub const JOINER: char = '\u{200d}';

pub static CLASSES: ByCharacter<CharClass> = ByCharacter::new(class);

/// A property that is looked up for the Basic Multilingual Plane, rather than searched for.
pub struct ByCharacter<T> {
    search: fn(char) -> T,
    known: OnceLock<Vec<T>>,
}

#[derive(Clone, Copy)]
pub struct CachedProperty<'a, T>(&'a [T], fn(char) -> T);

impl<T> ByCharacter<T> {
    pub const fn new(search: fn(char) -> T) -> Self {
        Self { search, known: OnceLock::new() }
    }

    pub fn table(&self) -> CachedProperty<'_, T> {
        let all = (0..=0xffff).map(|point| char::from_u32(point).unwrap_or_default());
        CachedProperty(self.known.get_or_init(|| all.map(self.search).collect()), self.search)
    }
}

impl<T: Copy> CachedProperty<'_, T> {
    #[inline(always)]
    pub fn of(self, c: char) -> T {
        self.0.get(c as usize).copied().unwrap_or_else(|| self.1(c))
    }
}

fn class(c: char) -> CharClass {
    let unspaced = matches!(c as u32,
        0x0e00..=0x0eff // Thai, Lao
        | 0x1000..=0x109f // Myanmar
        | 0x1780..=0x17ff // Khmer
        | 0x3005..=0x3007 | 0x3040..=0x30ff | 0x31f0..=0x31ff | 0xff66..=0xff9f // kana
        | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x3ffff // Han
    );
    match c.general_category_group() {
        GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number if unspaced => {
            CharClass::Unspaced
        }
        GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number => CharClass::Word,
        GeneralCategoryGroup::Mark => CharClass::Mark,
        // The joiners, skin tones, and the tags of regional flags.
        _ if matches!(c as u32, 0x200c | 0x200d | 0x1f3fb..=0x1f3ff | 0xe0020..=0xe007f) => {
            CharClass::Mark
        }
        _ if c == '_' => CharClass::Word,
        _ if c.is_emoji_char() && c.general_category() == GeneralCategory::OtherSymbol => {
            CharClass::Emoji
        }
        _ => CharClass::Other,
    }
}

/// Whether it is a regional indicator, two of which make a flag.
pub fn is_regional(c: char) -> bool {
    matches!(c as u32, 0x1f1e6..=0x1f1ff)
}

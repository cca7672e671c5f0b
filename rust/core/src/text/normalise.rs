//! Puts a text in lower case and in NFC.

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::cancel::CancelCheck;
use super::script::ByCharacter;
use crate::prelude::*;

/// These bytes follow a text, so that it can be read in whole vectors.
pub const PADDING: &str = "                                                                ";

const HAS_LOWER_CASE: u8 = 1;
/// A text with no such character is in NFC.
const MAY_COMPOSE: u8 = 2;

static CHANGES: ByCharacter<u8> = ByCharacter::new(|c| {
    let is_stable =
        canonical_combining_class(c) == 0 && is_nfc_quick([c].into_iter()) == IsNormalized::Yes;
    u8::from(c.to_lowercase().ne([c])) * HAS_LOWER_CASE + u8::from(!is_stable) * MAY_COMPOSE
});

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub lowercase: bool,
    pub nfc: bool,
}

impl Form {
    /// Sets `out` to `text` in this form, and then [`PADDING`].
    #[inline(always)]
    pub fn write(
        self,
        mut text: &str,
        out: &mut String,
        simd: impl Simd,
        cancel: &mut CancelCheck,
    ) -> Result<()> {
        out.clear();
        loop {
            let (piece, start);
            ((piece, text), start) = (cut(text, CancelCheck::STRIDE), out.len());
            out.push_str(piece);
            out.push_str(PADDING);
            if !self.change_in_place(piece, out, start, simd) {
                out.truncate(start);
                out.push_str(&self.of(piece));
                out.push_str(PADDING);
            }
            if text.is_empty() {
                return Ok(());
            }
            out.truncate(out.len() - PADDING.len());
            cancel.step(piece.len())?;
        }
    }

    /// Changes the padded copy of `piece` at `start`. Gives up at a character that changes its
    /// length or depends on its neighbours.
    #[inline(always)]
    fn change_in_place(self, piece: &str, out: &mut String, start: usize, simd: impl Simd) -> bool {
        if self.lowercase {
            out[start..start + piece.len().next_multiple_of(64)].make_ascii_lowercase();
        }
        let wanted = u8::from(self.lowercase) * HAS_LOWER_CASE + u8::from(self.nfc) * MAY_COMPOSE;
        for block in (0..piece.len()).step_by(64) {
            let bytes = out.as_bytes()[start + block..].first_chunk().unwrap();
            let leads = simd.between(bytes, 0xc0, 0xff);
            if leads == 0 {
                continue;
            }
            let changes = CHANGES.table();
            for at in set_bits(leads).map(|bit| block + bit) {
                let c = piece[at..].chars().next().unwrap_or_default();
                match changes.of(c) & wanted {
                    0 => {}
                    HAS_LOWER_CASE if lower_in_place(c, out, start + at) => {}
                    _ => return false,
                }
            }
        }
        true
    }

    /// Normalises any text, without the short cuts for ASCII.
    fn of(self, text: &str) -> Cow<'_, str> {
        let text: Cow<str> = if self.lowercase { text.to_lowercase().into() } else { text.into() };
        if !self.nfc || is_nfc_quick(text.chars()) == IsNormalized::Yes {
            return text;
        }
        text.nfc().collect::<String>().into()
    }
}

fn lower_in_place(c: char, out: &mut String, at: usize) -> bool {
    let mut lowered = c.to_lowercase();
    // A sigma has another lower case at the end of a word.
    let (Some(lower), None, false) = (lowered.next(), lowered.next(), c == 'Σ') else {
        return false;
    };
    let fits = lower.len_utf8() == c.len_utf8() && CHANGES.table().of(lower) == 0;
    if fits {
        out.replace_range(at..at + c.len_utf8(), lower.encode_utf8(&mut [0; 4]));
    }
    fits
}

/// Cuts after `least` bytes or more, before a character that neither case nor NFC looks across.
#[inline(always)]
fn cut(text: &str, least: usize) -> (&str, &str) {
    if text.len() <= least {
        return (text, "");
    }
    let from = (least..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
    let is_barrier = |c| matches!(c, '\0'..='&' | ',' | '0'..='9' | 'ぁ'..='ゖ' | '一'..='鿿');
    text.split_at(text[from..].find(is_barrier).map_or(text.len(), |at| from + at))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::parallel::Runtime;
    use crate::base::simd::Backend;
    use crate::vectorized;

    const TEXT: &str =
        "([a-zA-Z ]{1,70}|[ÉЖé“猫😀𐐀]){0,9}[ΣΑİ\u{212a}\u{301}\u{323}\u{3099}か'.,5#= e]{0,6}\\PC?";

    proptest! {
        #[test]
        fn every_back_end_agrees_with_the_plain_way(text in TEXT, lowercase: bool, nfc: bool) {
            let (form, mut found) = (Form { lowercase, nfc }, String::new());
            for backend in Backend::available() {
                let runtime = Runtime::new(1, backend);
                let cancel = &mut CancelCheck::new(&runtime);
                vectorized!(backend, |simd| form.write(&text, &mut found, simd, cancel)).unwrap();
                prop_assert_eq!(&found, &(form.of(&text) + PADDING));
            }
        }

        #[test]
        fn a_cut_changes_nothing(text in "[ΣΑ\u{301}\u{338}\u{3099}か猫'.,5#= e]{0,12}", least in 0..12_usize) {
            let (form, (first, second)) = (Form { lowercase: true, nfc: true }, cut(&text, least));
            prop_assert_eq!(form.of(first) + form.of(second), form.of(&text));
        }
    }
}

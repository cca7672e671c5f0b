//! One value of a truth, prediction, group or slice column.

use std::fmt;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::prelude::*;

/// A value as it arrived. The derived order is the order of a tally.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    Bool(bool),
    /// Wide enough to tell `u64::MAX` from `-1`.
    Int(i128),
    /// A number that is not whole, as bits that sort like the number. Never a class.
    Fraction(u64),
    Text(Arc<str>),
    Missing,
}

/// Numbers and text never match, so arrays that mix them are a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelKind {
    Number,
    Text,
}

impl Label {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn from_float(value: f64) -> Self {
        if value.is_nan() {
            Self::Missing
        } else if value.fract() == 0.0 && value.abs() < i128::MAX as f64 {
            Self::Int(value as i128)
        } else {
            let bits = value.to_bits();
            Self::Fraction(if value < 0.0 { !bits } else { bits | 1 << 63 })
        }
    }

    pub fn to_float(&self) -> Option<f64> {
        match *self {
            Self::Bool(value) => Some(f64::from(value)),
            Self::Int(value) => Some(value as f64),
            Self::Fraction(bits) if bits >> 63 == 0 => Some(f64::from_bits(!bits)),
            Self::Fraction(bits) => Some(f64::from_bits(bits ^ 1 << 63)),
            Self::Text(_) => None,
            Self::Missing => Some(f64::NAN),
        }
    }

    /// The label that a cell of a file holds: `1.0` is 1 and `TRUE` is true, but `01` is text.
    pub fn from_cell(cell: &str) -> Self {
        let cell = cell.trim();
        if cell.is_empty() {
            Self::Missing
        } else if let Some(value) = whole_number(cell) {
            Self::Int(value)
        } else if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") {
            Self::Bool(cell.len() == 4)
        } else if is_nfc(cell) {
            Self::text(cell)
        } else {
            Self::Text(cell.nfc().collect::<String>().into())
        }
    }

    /// This label as it would be read back from a file.
    pub fn as_in_file(&self) -> Self {
        match self {
            Self::Text(text) => Self::from_cell(text),
            Self::Fraction(_) => Self::text(&self.plain()),
            other => other.clone(),
        }
    }

    /// What labels are compared by, so that `True` equals 1.
    pub fn key(&self) -> Self {
        if let Self::Bool(value) = self { Self::Int((*value).into()) } else { self.clone() }
    }

    /// The same, whatever the letter case.
    pub fn folded(&self) -> Self {
        match self {
            // Going through upper case also joins ß with ss, and both Greek sigmas.
            Self::Text(text) => Self::text(&text.to_uppercase().to_lowercase()),
            other => other.key(),
        }
    }

    /// A 96-bit sort key. It never contradicts the order of labels, and differs for most of them.
    pub fn lead(&self) -> u128 {
        const HALF: i128 = 1 << 87;
        let (variant, rest): (u128, _) = match self {
            Self::Bool(value) => (0, u128::from(*value)),
            Self::Int(value) => (1, (*value.clamp(&-HALF, &(HALF - 1)) + HALF) as u128),
            Self::Fraction(bits) => (2, u128::from(*bits)),
            Self::Text(text) => {
                let byte = |i: usize| u128::from(text.as_bytes().get(i).copied().unwrap_or(0));
                (3, (0..11).fold(0, |lead, i| lead << 8 | byte(i)))
            }
            Self::Missing => (4, 0),
        };
        variant << 88 | rest
    }

    pub fn kind(&self) -> Option<LabelKind> {
        match self {
            Self::Text(_) => Some(LabelKind::Text),
            Self::Missing => None,
            _ => Some(LabelKind::Number),
        }
    }

    /// The label written out, with no quotes.
    pub fn plain(&self) -> String {
        match self {
            Self::Bool(true) => "True".into(),
            Self::Bool(false) => "False".into(),
            Self::Int(value) => value.to_string(),
            Self::Fraction(_) => format!("{:?}", self.to_float().unwrap_or(f64::NAN)),
            Self::Text(text) => text.to_string(),
            Self::Missing => "None".into(),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(&quoted(text)),
            other => f.write_str(&other.plain()),
        }
    }
}

/// Reads `-12`, `+12`, `12.00`, a spreadsheet's `12,0`, R's `1e+05`, Java's `1.0E7` and SQL's
/// `0E-9`.
///
/// `012` and `1e3` stay text: no program writes a number so, but codes and hashes look like that.
fn whole_number(cell: &str) -> Option<i128> {
    let (whole, rest) = cell.split_at(cell.find(['.', ',', 'e', 'E']).unwrap_or(cell.len()));
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    let padded = digits.len() > 1 && digits.starts_with('0');
    if padded || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let value = whole.parse().ok()?;
    match rest.as_bytes() {
        // `1,000` stays text, since it may mean either one or a thousand.
        [] | b",0" | b",00" => Some(value),
        [b'.', zeros @ ..] if !zeros.is_empty() && zeros.iter().all(|&z| z == b'0') => Some(value),
        [b'.' | b',', ..] | [_, b'+' | b'-', ..] if rest.contains(['e', 'E']) => {
            match Label::from_float(cell.replace(',', ".").parse().ok()?) {
                Label::Int(exact) if exact != 0 || value == 0 => Some(exact),
                _ => None,
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_numbers_only_when_nothing_is_lost() {
        for one in [
            "1",
            " 1 ",
            "1.0",
            "1.000",
            "1,0",
            "1.000000000000000000e+00",
            "+1",
            "1e+00",
            "1.0E0",
            "10e-1",
            "1,00E+00",
        ] {
            assert_eq!(Label::from_cell(one), Label::Int(1), "{one}");
        }
        for text in [
            "01", "+01", "1e-400", "1e+99", "1.5e+00", "1.", "1.5", "1,000", "1e3", "-", "NA",
            "None", "nan",
        ] {
            assert_eq!(Label::from_cell(text), Label::text(text));
        }
        assert_eq!(Label::from_cell("1.0000001E7"), Label::Int(10_000_001));
        assert_eq!(Label::from_cell("0E-9"), Label::Int(0));
        assert_eq!(Label::from_cell("TRUE"), Label::Bool(true));
        assert_eq!(Label::from_cell("cafe\u{301}"), Label::text("café"));
        assert_eq!(Label::from_cell(" "), Label::Missing);
    }

    #[test]
    fn fractions_keep_their_value_and_order() {
        let values = [f64::NEG_INFINITY, -2.5, -0.1, 0.1, 2.5];
        let labels = values.map(Label::from_float);
        assert!(labels.is_sorted());
        assert_eq!(labels.map(|label| label.to_float().unwrap()), values);
    }
}

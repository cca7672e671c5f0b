//! The first lines of a file, and the delimiter that they suggest when no header tells it.

use std::collections::HashSet;

use memchr::{memchr_iter, memrchr2};

use super::search::Reading;
use crate::column::parse_decimal;
use crate::io::delimited::{FieldRanges, Separator, around_comma, cell, find_line_end};
use crate::io::stream::chunks::{ByteWindow, after_line_end};
use crate::prelude::*;

/// The most rows that a guess looks at.
const ROWS: usize = 50;

pub type SampledRow = Vec<String>;

/// Whole lines of a file, from the offset `start` on.
#[derive(Clone, Copy)]
pub struct FirstLines<'a> {
    bytes: &'a [u8],
    pub start: usize,
}

impl<'a> FirstLines<'a> {
    pub fn new(bytes: &'a [u8], is_last: bool) -> Self {
        let whole = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        let whole = &whole[..memrchr2(b'\n', b'\r', whole).map_or(0, |last| last + 1)];
        Self { bytes: if is_last { bytes } else { whole }, start: 0 }
    }

    pub fn from(self, start: usize) -> Self {
        Self { start: start.min(self.bytes.len()), ..self }
    }

    pub fn rest(self) -> &'a [u8] {
        &self.bytes[self.start..]
    }

    pub fn view(self) -> ByteWindow<'a> {
        ByteWindow { bytes: self.bytes, is_last: true }
    }

    /// The first lines that are not blank, each with its offset.
    pub fn lines(self) -> impl Iterator<Item = (usize, &'a [u8])> {
        let mut at = self.start;
        let lines = std::iter::from_fn(move || {
            let end = find_line_end(self.view(), at).ok().filter(|_| at < self.bytes.len())?;
            let start = std::mem::replace(&mut at, after_line_end(self.bytes, end));
            Some((start, &self.bytes[start..end]))
        });
        lines.filter(|(_, line)| !line.trim_ascii().is_empty()).take(ROWS)
    }

    /// The first records that are not blank, each with what follows it.
    pub fn records(
        self,
        separator: &Separator,
        width: Option<usize>,
    ) -> impl Iterator<Item = (SampledRow, Self)> {
        let (mut at, mut fields) = (self.start, FieldRanges::new());
        let records = std::iter::from_fn(move || {
            (at < self.bytes.len()).then_some(())?;
            at = separator.record(width, self.view(), at, &mut fields).ok()?.next;
            let text = |field| String::from_utf8_lossy(&cell(field)).into_owned();
            Some((
                fields.iter().map(|field| text(&self.bytes[field.clone()])).collect::<SampledRow>(),
                self.from(at),
            ))
        });
        records.filter(|(row, _)| row.iter().any(|cell| !cell.is_empty())).take(ROWS)
    }

    pub fn rows(self, separator: &Separator, width: Option<usize>) -> Vec<SampledRow> {
        self.records(separator, width).map(|(row, _)| row).collect()
    }

    /// The share of rows that have `width` fields, or `None` if there are no rows.
    pub fn agreement(self, separator: &Separator, width: usize) -> Option<f64> {
        let rows = self.rows(separator, Some(width));
        let agreeing = rows.iter().filter(|row| row.len() == width).count();
        (!rows.is_empty()).then(|| agreeing as f64 / rows.len() as f64)
    }

    /// The likeliest number of fields, and the share of rows that have it.
    pub fn shape(self, separator: &Separator) -> (usize, f64) {
        let mut widths = vec![commonest(self.rows(separator, None).iter().map(Vec::len))];
        if let &Separator::Byte(byte) = separator {
            // A stray quote can hide most lines from the count above.
            let raw = self.lines().map(|(_, line)| memchr_iter(byte, line).count() + 1);
            widths.insert(0, commonest(raw));
            widths.dedup();
        }
        let shapes = widths.into_iter().map(|w| (w, self.agreement(separator, w).unwrap_or(0.0)));
        shapes.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((1, 0.0))
    }

    /// Chooses among `candidates`, of which the likelier come first. `hint` is from the extension.
    pub fn guess(self, candidates: &[Separator], hint: Option<u8>) -> Reading<'a> {
        let one_column = |separator, assumed: Option<&str>| {
            Reading {
            doubt: assumed.map(|assumed| {
                message!("{assumed}"; "give {AS_LINES} if that is right, or else {DELIMITER}")
            }),
            ..Reading::unnamed(separator, 1, self)
        }
        };
        let lines = self.rows(&Separator::Nothing, None);
        if has_decimal_commas(lines.iter().map(|row| row[0].as_str())) {
            return one_column(Separator::Nothing, Some("its commas were read as decimal commas"));
        }
        let (mut best, mut best_share, mut doubt) = (None, 0.0, None);
        for separator in candidates {
            let (width, share) = self.shape(separator);
            let (fits, is_sure) = match *separator {
                _ if width < 2 => continue,
                Separator::Spaces => {
                    (best.is_none() && share == 1.0 && self.is_spaced(width), false)
                }
                Separator::Byte(b'\t') | Separator::Text(_) => (share >= 0.5, true),
                Separator::Byte(byte) if self.is_only_in_brackets(byte) => continue,
                _ => {
                    doubt = Some("each line was read as one label, though most hold a delimiter");
                    let is_hinted = hint.is_some_and(|hint| separator.is(hint));
                    (share >= if is_hinted { 0.5 } else { 0.9 }, false)
                }
            };
            if fits && share > best_share {
                best = Some(Reading::unnamed(separator.clone(), width, self));
                best_share = share;
                if is_sure || share == 1.0 {
                    break;
                }
            }
        }
        best.unwrap_or_else(|| one_column(self.one_column(), doubt))
    }

    /// A single column that is quoted as in CSV may hold line breaks.
    fn one_column(self) -> Separator {
        let comma = Separator::Byte(b',');
        let is_csv = self.lines().any(|(_, line)| line.trim_ascii().starts_with(b"\""))
            && self.records(&comma, None).all(|(row, _)| row.len() == 1);
        if is_csv { comma } else { Separator::Nothing }
    }

    /// Whether the delimiter stands inside brackets, as the comma does in `Cause-Effect(e1,e2)`.
    fn is_only_in_brackets(self, delimiter: u8) -> bool {
        self.lines().all(|(_, line)| {
            let mut depth = 0_usize;
            let inside = line.iter().all(|&byte| {
                match byte {
                    b'(' | b'[' | b'{' => depth += 1,
                    b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                byte != delimiter || depth > 0
            });
            inside && depth == 0
        })
    }

    /// Whether lines of equally many words are columns, rather than labels such as `very good`.
    fn is_spaced(self, width: usize) -> bool {
        let rows = self.rows(&Separator::Spaces, None);
        let values = |i: usize| rows.iter().map(|row| row[i].as_str()).collect::<HashSet<_>>();
        let is_numeric = |i: usize| rows.iter().all(|row| is_number(&row[i]));
        let is_aligned =
            self.lines().any(|(_, line)| line.trim_ascii().windows(2).any(|pair| pair == b"  "));
        // Labels repeat, while ids never do and tokens seldom.
        let (firsts, lasts) = (values(0).len(), values(width - 1).len());
        let has_ids =
            rows.len() > 5 && (firsts == rows.len() || 2 * firsts > rows.len().max(4 * lasts));
        let pairs_labels = !values(width - 2).is_disjoint(&values(width - 1));
        is_aligned || has_ids || pairs_labels || (0..width).all(is_numeric)
    }
}

pub fn is_number(cell: &str) -> bool {
    cell.bytes().any(|byte| byte.is_ascii_digit()) && parse_decimal(cell).is_some()
}

/// Whether there are several cells, and no two are equal.
pub fn are_distinct<'a>(cells: impl IntoIterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    cells.into_iter().all(|cell| seen.insert(cell)) && seen.len() > 1
}

/// Whether values such as `0,25` are scores, rather than pairs of labels such as `0,1`.
pub fn has_decimal_commas<'a>(values: impl Iterator<Item = &'a str>) -> bool {
    let mut numbers = Vec::new();
    for value in values.filter(|value| !value.is_empty() && value.parse::<i64>().is_err()) {
        let Some(parts) = around_comma(value) else { return false };
        numbers.push(parts);
    }
    let is_zero = |digits: &str| digits.bytes().all(|digit| digit == b'0');
    let has_leading_zero = |digits: &str| digits.len() > 1 && digits.starts_with('0');
    let fractions: Vec<_> = numbers.iter().map(|n| n.1).filter(|part| !is_zero(part)).collect();
    // A file of pairs that is sorted by class also starts `0,`, but mostly with `0,0`.
    let are_probabilities = numbers.iter().all(|n| n.0 == "0" || n.0 == "1" && is_zero(n.1))
        && 2 * fractions.len() > numbers.len()
        && fractions.iter().any(|&fraction| fraction != "1");
    let are_padded = numbers.iter().any(|n| has_leading_zero(n.1))
        && !numbers.iter().any(|n| has_leading_zero(n.0));
    are_probabilities || are_padded
}

/// The commonest width. Of equally common ones the widest wins, and with no rows it is 1.
fn commonest(widths: impl Iterator<Item = usize>) -> usize {
    let widths: Vec<_> = widths.collect();
    let count = |width| widths.iter().filter(|&&other| other == width).count();
    widths.iter().copied().max_by_key(|&width| (count(width), width)).unwrap_or(1)
}

//! The first lines of a file, and the delimiter that they suggest when no header tells it.

use std::collections::HashSet;

use memchr::{memchr_iter, memrchr2};

use super::commas::has_decimal_commas;
use super::header::cell;
use super::record::{Fields, find_line_end};
use super::separator::{LABEL_PREFIX, Separator};
use crate::read::chunks::{View, after_line_end};

/// The most rows that a guess looks at.
const ROWS: usize = 50;

pub type Row = Vec<String>;

/// Whole lines.
#[derive(Clone, Copy)]
pub struct Sample<'a>(pub &'a [u8]);

pub struct Guess {
    pub separator: Separator,
    pub width: usize,
    /// What was assumed, if another reading is likely too.
    pub doubt: Option<&'static str>,
}

impl<'a> Sample<'a> {
    pub fn new(bytes: &'a [u8], is_last: bool) -> Self {
        if is_last {
            return Self(bytes);
        }
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        Self(&bytes[..memrchr2(b'\n', b'\r', bytes).map_or(0, |last| last + 1)])
    }

    pub fn from(self, start: usize) -> Self {
        Self(&self.0[start..])
    }

    pub fn view(self) -> View<'a> {
        View { bytes: self.0, is_last: true }
    }

    /// The first lines that are not blank, each with its offset.
    pub fn lines(self) -> impl Iterator<Item = (usize, &'a [u8])> {
        let mut at = 0;
        let lines = std::iter::from_fn(move || {
            let end = find_line_end(self.view(), at).ok().filter(|_| at < self.0.len())?;
            let start = std::mem::replace(&mut at, after_line_end(self.0, end));
            Some((start, &self.0[start..end]))
        });
        lines.filter(|(_, line)| !line.trim_ascii().is_empty()).take(ROWS)
    }

    /// The first records that are not blank, each with the offset of what follows it.
    pub fn records(
        self,
        separator: &Separator,
        width: Option<usize>,
    ) -> impl Iterator<Item = (Row, usize)> {
        let (mut at, mut fields) = (0, Fields::new());
        let records = std::iter::from_fn(move || {
            (at < self.0.len()).then_some(())?;
            at = separator.record(width, self.view(), at, &mut fields).ok()?.next;
            let text = |field| String::from_utf8_lossy(&cell(field)).into_owned();
            Some((fields.iter().map(|field| text(&self.0[field.clone()])).collect::<Row>(), at))
        });
        records.filter(|(row, _)| row.iter().any(|cell| !cell.is_empty())).take(ROWS)
    }

    pub fn rows(self, separator: &Separator, width: Option<usize>) -> Vec<Row> {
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

    /// Chooses among `candidates`, the likelier first. The file's name speaks for `hint`.
    pub fn guess(self, candidates: &[Separator], hint: Option<u8>) -> Guess {
        let one_column = |doubt| Guess { separator: self.one_column(), width: 1, doubt };
        let lines = self.rows(&Separator::Nothing, None);
        if has_decimal_commas(lines.iter().map(|row| row[0].as_str())) {
            let doubt = Some("its commas were read as decimal commas");
            return Guess { separator: Separator::Nothing, width: 1, doubt };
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
                best = Some(Guess { separator: separator.clone(), width, doubt: None });
                best_share = share;
                if is_sure || share == 1.0 {
                    break;
                }
            }
        }
        best.unwrap_or_else(|| one_column(doubt))
    }

    /// A single column that is quoted as in CSV may hold line breaks.
    fn one_column(self) -> Separator {
        let comma = Separator::Byte(b',');
        let is_csv = self.lines().any(|(_, line)| line.trim_ascii().starts_with(b"\""))
            && self.records(&comma, None).all(|(row, _)| row.len() == 1);
        if is_csv { comma } else { Separator::Nothing }
    }

    pub fn is_fast_text(self) -> bool {
        self.records(&Separator::FastText, None).next().is_some_and(|(row, _)| {
            row[0].as_bytes().starts_with(LABEL_PREFIX) && row[0].matches("__label__").count() == 1
        })
    }

    /// As the comma is in `Cause-Effect(e1,e2)`.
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
        let is_numeric = |i: usize| rows.iter().all(|row| row[i].parse::<f64>().is_ok());
        let is_aligned =
            self.lines().any(|(_, line)| line.trim_ascii().windows(2).any(|pair| pair == b"  "));
        let has_ids = values(0).len() == rows.len() && rows.len() > 5;
        let pairs_labels = !values(width - 2).is_disjoint(&values(width - 1));
        is_aligned || has_ids || pairs_labels || (0..width).all(is_numeric)
    }
}

/// The widest among equals, or 1 if there are none.
fn commonest(widths: impl Iterator<Item = usize>) -> usize {
    let widths: Vec<_> = widths.collect();
    let count = |width| widths.iter().filter(|&&other| other == width).count();
    widths.iter().copied().max_by_key(|&width| (count(width), width)).unwrap_or(1)
}

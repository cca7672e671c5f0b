//! Writes the rows that a filter finds in one batch, apart from their numbers.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use super::{Change, Lister, Topic};
use crate::io::table::{cell_number, cell_text, push_csv_cell, push_json_text};
use crate::prelude::*;

pub enum ListedValue<'a> {
    Null,
    Label(&'a Label),
    /// NaN and the infinities are null.
    Number(f64),
    List(Vec<ListedValue<'a>>),
    /// What [`Page::written`] made of a cell that many rows have.
    Written(&'a [u8]),
}

impl ListedValue<'_> {
    pub(super) fn write_json(&self, out: &mut Vec<u8>) {
        match self {
            Self::Label(Label::Text(text)) => push_json_text(out, text),
            Self::Label(Label::Bool(value)) => _ = write!(out, "{value}"),
            Self::Label(Label::Int(value)) => {
                out.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes());
            }
            Self::Label(other) => {
                Self::Number(other.to_float().unwrap_or(f64::NAN)).write_json(out)
            }
            Self::Number(value) if value.is_finite() => _ = write!(out, "{value:?}"),
            Self::Null | Self::Number(_) => out.extend(b"null"),
            Self::Written(bytes) => out.extend_from_slice(bytes),
            Self::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    out.extend_from_slice(if index == 0 { b"" } else { b", " });
                    item.write_json(out);
                }
                out.push(b']');
            }
        }
    }

    #[inline]
    fn write(&self, is_json: bool, out: &mut Vec<u8>) {
        match self {
            Self::Written(bytes) => out.extend_from_slice(bytes),
            _ if is_json => self.write_json(out),
            Self::Null | Self::Label(Label::Missing) => {}
            Self::Number(value) if !value.is_finite() => {}
            Self::Number(_) | Self::Label(Label::Int(_)) => self.write_json(out),
            Self::Label(Label::Text(text)) => push_csv_cell(out, text),
            Self::Label(other) => push_csv_cell(out, &other.plain()),
            Self::List(_) => {
                let mut json = Vec::new();
                self.write_json(&mut json);
                push_csv_cell(out, &String::from_utf8_lossy(&json));
            }
        }
    }
}

pub(super) struct Line {
    /// Counted from the start of the sheet.
    pub row: u64,
    /// Where its text ends.
    pub end: usize,
    pub rank: f64,
    /// The samples that it may be drawn for.
    pub samples: Vec<usize>,
}

/// The lines of a stretch of the input.
#[derive(Default)]
pub struct ListedRows {
    pub(super) text: Vec<u8>,
    pub(super) lines: Vec<Line>,
}

pub struct Page<'a> {
    pub(super) lister: &'a Lister<'a>,
    pub(super) sheet: &'a mut ListedRows,
    /// Where a row of the batch stands in the sheet's stretch.
    pub(super) position: &'a dyn Fn(usize) -> u64,
    pub(super) kept: &'a [Column<'a>],
    pub runtime: &'a Runtime<'a>,
    /// While the rows of a batch are judged for a census, the severity of each. Otherwise empty.
    pub(super) severities: Vec<f64>,
    /// After a census, each row has a bit for each finding that it is a bad row of.
    pub(super) findings: Vec<u32>,
}

impl Page<'_> {
    pub fn written(&self, cell: &ListedValue) -> Vec<u8> {
        let mut bytes = Vec::new();
        cell.write(self.lister.listing.is_json, &mut bytes);
        bytes
    }

    /// Whether the filter must say which rows count, with [`Self::judge`].
    pub fn is_judged(&self) -> bool {
        !self.severities.is_empty()
    }

    /// Gives rows the severity that a census takes. Any other is skipped, unless it is added.
    #[inline]
    pub fn judge(&mut self, rows: std::ops::Range<usize>, severity: f64) {
        self.severities.get_mut(rows).into_iter().for_each(|some| some.fill(severity));
    }

    /// Whether a row of this rank could still be among the highest.
    pub fn wants(&self, rank: f64) -> bool {
        rank >= f64::from_bits(self.lister.floor.load(Relaxed))
    }

    /// Lists a row, if it is asked for. `topics` gives those of its classes and confusions.
    #[inline]
    pub fn add(
        &mut self,
        (row, rank): (usize, f64),
        change: Option<Change>,
        cells: &[ListedValue],
        topics: &dyn Fn() -> Vec<Topic>,
    ) {
        if self.is_judged() {
            let by_change = |change: Change| [-1.0, 1.0, 0.0][change as usize];
            return self.judge(row..row + 1, change.map_or(1.0, by_change));
        }
        let (lister, findings) = (self.lister, self.findings.get(row).copied().unwrap_or(0));
        let topics =
            || [topics(), set_bits(findings.into()).map(Topic::Finding).collect()].concat();
        let Some(samples) = lister.select(change, &topics) else { return };
        let (text, mut keys) = (&mut self.sheet.text, lister.keys.iter());
        let mut write = |cell: &ListedValue| {
            text.extend_from_slice(keys.next().map_or(&[], |key| key));
            cell.write(lister.listing.is_json, text);
        };
        let kept = |column| cell_text(column, row, self.runtime.simd);
        for id in &self.kept[..lister.ids] {
            write(&ListedValue::Label(
                &cell_number(id, row).unwrap_or_else(|| kept(id).as_in_file()),
            ));
        }
        cells.iter().for_each(&mut write);
        change.iter().for_each(|&own| write(&ListedValue::Written(&lister.changes[own as usize])));
        self.kept[lister.ids..lister.kept]
            .iter()
            .for_each(|own| write(&ListedValue::Label(&kept(own))));
        text.extend_from_slice(if lister.listing.is_json { b"}\n" } else { b"\n" });
        self.sheet.lines.push(Line { row: (self.position)(row), end: text.len(), rank, samples });
    }
}

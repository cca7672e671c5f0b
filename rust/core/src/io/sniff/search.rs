//! Chooses how to read a file's first lines: which is the header, and what separates fields.

use std::cmp::Reverse;

use super::first_lines::{FirstLines, SampledRow, are_distinct};
use super::header::{is_header, is_known};
use crate::io::delimited::{FieldRanges, MOST_FIELDS, Separator};
use crate::io::{Format, Options};
use crate::prelude::*;

/// One way to read a sample.
pub struct Reading<'a> {
    pub separator: Separator,
    pub width: usize,
    pub names: Option<SampledRow>,
    /// The sampled lines, from the first row of data on.
    pub rows: FirstLines<'a>,
    /// A warning that says what was assumed, if another reading is likely too.
    pub doubt: Option<Message>,
}

impl<'a> Reading<'a> {
    pub fn unnamed(separator: Separator, width: usize, rows: FirstLines<'a>) -> Self {
        Self { separator, width, names: None, rows, doubt: None }
    }

    pub fn named(separator: Separator, names: SampledRow, rows: FirstLines<'a>) -> Self {
        Self { separator, width: names.len(), names: Some(names), rows, doubt: None }
    }

    fn has_header(&self, options: &Options) -> bool {
        let mut rows = self.rows.rows(&self.separator, Some(self.width));
        rows.retain(|row| row.len() == self.width);
        self.names.as_ref().is_some_and(|names| is_header(names, &rows, options))
    }
}

pub struct Search<'a> {
    sample: FirstLines<'a>,
    options: &'a Options,
    candidates: Vec<Separator>,
    /// Whether the separator must be guessed, because the user gave none.
    pub is_free: bool,
    /// The delimiter that the file's extension suggests.
    hint: Option<u8>,
}

impl<'a> Search<'a> {
    pub fn new(
        sample: FirstLines<'a>,
        options: &'a Options,
        given: Option<Separator>,
        hint: Option<u8>,
    ) -> Self {
        let is_free = given.is_none() && options.format != Some(Format::Csv);
        let [tab, semicolon, comma, bar] = b"\t;,|".map(Separator::Byte);
        let candidates = match given {
            Some(separator) => vec![separator],
            None if !is_free => vec![comma, semicolon],
            None => vec![tab, Separator::text(" |||"), semicolon, comma, bar, Separator::Spaces],
        };
        Self { sample, options, candidates, is_free, hint }
    }

    /// Whether some reading gives the record at `start` too many fields to be considered.
    pub fn is_too_wide(&self, start: usize) -> bool {
        let mut fields = FieldRanges::new();
        self.candidates.iter().any(|separator| {
            let record = separator.record(None, self.sample.view(), start, &mut fields);
            record.is_ok() && fields.len() > MOST_FIELDS
        })
    }

    pub fn reading(&self) -> Reading<'a> {
        let may_skip = self.options.skip_rows.is_none();
        let lines: Vec<_> = self.sample.lines().take(if may_skip { 30 } else { 1 }).collect();
        let comments = lines.iter().take_while(|(_, line)| may_skip && is_comment(line)).count();
        let below = lines.get(comments).filter(|_| comments > 0);
        let table = below.map_or(self.sample, |&(at, _)| self.sample.from(at));
        if self.options.header == Some(false) {
            return self.by_rows(table);
        }
        let titled = lines.iter().enumerate().filter(|(_, (_, line))| !is_comment(line));
        let found = titled.clone().find_map(|(i, &(at, _))| {
            let (reading, known) = self.header_at(at)?;
            self.below_titles(reading, known, &lines[..i])
        });
        // NumPy writes its header as the last comment.
        let commented = |_| Some(self.header_at(lines[comments - 1].0 + 2)?.0);
        found
            .or_else(|| below.and_then(commented))
            .or_else(|| self.with_row_names(table))
            .unwrap_or_else(|| {
                let reading = self.by_rows(table);
                // The header is kept even if the rows do not fit it, so the parser names the first
                // bad row.
                let misfit = titled.take_while(|_| reading.width < 2).find_map(|(i, &(at, _))| {
                    let (header, known) = self.headers(at).into_iter().next()?;
                    let is_plain = match self.is_loose(&header.separator) {
                        true => known > 1 && header.rows.shape(&header.separator).0 > 2,
                        false => i == comments,
                    };
                    is_plain.then_some(header)
                });
                misfit.unwrap_or_else(|| self.with_first_row(reading))
            })
    }

    /// Sentences hold commas and common words, so that a table of them needs better evidence.
    pub fn is_prose(&self, reading: &Reading) -> bool {
        let is_lines = self.options.format == Some(Format::Lines);
        if self.options.header == Some(true) || is_lines || !self.is_free {
            return is_lines && self.options.header != Some(true);
        }
        let Reading { separator, width, names, rows, .. } = reading;
        let fits = rows.agreement(separator, *width).is_none_or(|share| share >= 0.9);
        let has_titles = self.sample.lines().nth(1).is_some_and(|(at, _)| at < rows.start);
        let is_table = match separator {
            Separator::Byte(b'\t') | Separator::Text(_) => fits || names.is_some(),
            Separator::Spaces => false,
            _ => names.is_some() && (!has_titles || fits && *width > 1),
        };
        self.hint.is_none() && !is_table
    }

    /// Finds a header of several columns at `at` that fits the rows, and counts its known names.
    fn header_at(&self, at: usize) -> Option<(Reading<'a>, usize)> {
        self.headers(at).into_iter().find_map(|(header, known)| {
            let reading = Reading { separator: self.rows_separator(&header)?, ..header };
            reading.has_header(self.options).then_some((reading, known))
        })
    }

    /// The ways to split the record at `at` into several names, some of them known. Best first.
    fn headers(&self, at: usize) -> Vec<(Reading<'a>, usize)> {
        let sample = self.sample.from(at);
        let line = sample.lines().next().map_or(&[][..], |(_, line)| line);
        let is_one_name = is_known(String::from_utf8_lossy(line).trim(), self.options);
        let split = |own: &Separator| {
            let (names, rows) = sample.records(own, None).next()?;
            let known = names.iter().filter(|name| is_known(name, self.options)).count();
            let fits = names.len() > 1 && known > usize::from(is_one_name && self.is_loose(own));
            fits.then(|| (Reading::named(own.clone(), names, rows), known))
        };
        let mut headers: Vec<_> = self.candidates.iter().filter_map(split).collect();
        headers.sort_by_key(|(header, known)| (self.is_loose(&header.separator), Reverse(*known)));
        headers
    }

    /// Whether a separator could equally be part of a title or a label.
    fn is_loose(&self, separator: &Separator) -> bool {
        self.is_free && matches!(separator, Separator::Spaces)
    }

    /// The separator that makes the rows as wide as the header. The header's own is tried first.
    fn rows_separator(&self, header: &Reading) -> Option<Separator> {
        let own = &header.separator;
        let share = |separator: &Separator| header.rows.agreement(separator, header.width);
        let needed = if self.is_loose(own) { 0.75 } else { 0.5 };
        let is_spaced_tsv = self.is_loose(own) && share(&Separator::Byte(b'\t')) == Some(1.0);
        if !is_spaced_tsv && share(own).is_none_or(|share| share >= needed) {
            return Some(own.clone());
        }
        let others = self.candidates.iter().filter(|other| !(own.is(b',') && self.is_loose(other)));
        others.into_iter().find(|other| share(other) >= Some(0.9)).cloned()
    }

    /// Accepts a header unless the lines `above` it are more likely rows of data.
    fn below_titles(
        &self,
        reading: Reading<'a>,
        known: usize,
        above: &[(usize, &[u8])],
    ) -> Option<Reading<'a>> {
        let is_row = |line: &[u8]| {
            let rows = FirstLines::new(line, true).rows(&reading.separator, Some(reading.width));
            let filled = |row: &SampledRow| row.iter().filter(|cell| !cell.is_empty()).count();
            !line.starts_with(b"#")
                && rows.iter().any(|r| r.len() == reading.width && filled(r) > 1)
        };
        let has_rows = reading.rows.lines().next().is_some();
        let is_weak = known < 2 && (!has_rows || self.is_loose(&reading.separator));
        match above.iter().filter(|(_, line)| is_row(line)).count() {
            _ if is_weak && above.iter().any(|(_, line)| !is_comment(line)) => None,
            0 => Some(reading),
            1..=3 if known > 1 && has_rows => {
                let doubt = message!(
                    "the lines above the header were skipped, though they could be rows";
                    "give {SKIP_ROWS} with their number if that is right, and {NO_HEADER} if it is not"
                );
                Some(Reading { doubt: Some(doubt), ..reading })
            }
            _ => None,
        }
    }

    /// R writes a name or a number before each row, and nothing above it in the header.
    fn with_row_names(&self, table: FirstLines<'a>) -> Option<Reading<'a>> {
        self.candidates.iter().find_map(|separator| {
            let (names, below) = table.records(separator, None).next()?;
            let (rows, width) = (below.rows(separator, None), names.len() + 1);
            let is_quoted = table.lines().all(|(_, line)| line.starts_with(b"\""));
            let is_numbered = width > 2 && rows.iter().all(|row| row[0].parse::<u64>().is_ok());
            let fits = rows.iter().all(|row| row.len() == width)
                && (is_quoted || is_numbered && !names[0].to_lowercase().ends_with("id"))
                && are_distinct(rows.iter().map(|row| &row[0]))
                && rows.iter().any(|row| !row[width - 1].is_empty());
            let reading =
                Reading::named(separator.clone(), [vec![String::new()], names].concat(), below);
            fits.then_some(reading)
        })
    }

    /// The reading that the rows alone suggest, with no header.
    fn by_rows(&self, table: FirstLines<'a>) -> Reading<'a> {
        let mut reading = match &self.candidates[..] {
            all if self.is_free => {
                let taken = self.options.within_cells.filter(|&byte| Some(byte) != self.hint);
                let left = all.iter().filter(|own| !taken.is_some_and(|byte| own.is(byte)));
                table.guess(&Vec::from_iter(left.cloned()), self.hint)
            }
            candidates => {
                let is_wide = |separator: &&Separator| table.shape(separator).0 > 1;
                let separator = candidates.iter().find(is_wide).unwrap_or(&candidates[0]);
                Reading::unnamed(separator.clone(), table.shape(separator).0, table)
            }
        };
        if table.start > self.sample.start && reading.width == 1 {
            reading.doubt = Some(message!(
                "the first lines, which start with #, were skipped";
                "give {SKIP_ROWS} to say how many are not labels"
            ));
        }
        reading
    }

    /// The same reading with its first row as the header, if it is one.
    fn with_first_row(&self, mut reading: Reading<'a>) -> Reading<'a> {
        let table = reading.rows;
        let first = |separator: &Separator| table.records(separator, None).next();
        let is_lone_name = first(&reading.separator)
            .is_some_and(|(row, _)| row.len() == 1 && is_known(&row[0], self.options));
        if self.is_free && is_lone_name && reading.width > 1 && !reading.separator.is(b'\t') {
            (reading.separator, reading.width) = (Separator::Nothing, 1);
        }
        // A header may have a separator of its own.
        let separators = [&reading.separator].into_iter().chain(&self.candidates);
        let fitting = separators.filter_map(first).find(|(names, _)| names.len() == reading.width);
        let fitting = fitting.filter(|_| self.options.header == Some(true));
        let Some((names, rows)) = fitting.or_else(|| first(&reading.separator)) else {
            return reading;
        };
        let named = Reading::named(reading.separator.clone(), names, rows);
        if named.has_header(self.options) {
            Reading { doubt: reading.doubt, ..named }
        } else {
            reading
        }
    }
}

/// A label may start with `#`, but hardly with a space after it.
fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"# ")
}

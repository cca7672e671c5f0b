//! Weighs the readings of a sample: which line is the header, and what separates the fields.

use super::record::{Fields, MOST_FIELDS};
use super::sample::{Guess, Row, Sample};
use super::separator::Separator;
use crate::read::{Format, Options};

/// No usual name of a column has more bytes, whatever pads it.
const LONGEST_USUAL: usize = 256;

/// A reading of the sample.
pub struct Table {
    pub separator: Separator,
    pub width: usize,
    pub names: Option<Row>,
    /// The offset of the first row of data.
    pub start: usize,
    pub doubt: Option<String>,
}

pub struct Search<'a> {
    sample: Sample<'a>,
    options: &'a Options,
    candidates: Vec<Separator>,
    /// Whether nobody has said how fields are separated.
    pub is_free: bool,
    hint: Option<u8>,
}

impl<'a> Search<'a> {
    pub fn new(
        sample: Sample<'a>,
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

    /// Whether some reading gives the record at `start` too many fields to weigh.
    pub fn is_too_wide(&self, start: usize) -> bool {
        let mut fields = Fields::new();
        self.candidates.iter().any(|separator| {
            let record = separator.record(None, self.sample.view(), start, &mut fields);
            record.is_ok() && fields.len() > MOST_FIELDS
        })
    }

    pub fn table(&self) -> Table {
        let may_skip = self.options.skip_rows.is_none();
        let may_be_named = self.options.header != Some(false);
        let lines: Vec<_> = self.sample.lines().take(if may_skip { 30 } else { 1 }).collect();
        let mut commented = None;
        for (i, &(at, line)) in lines.iter().enumerate().filter(|_| may_be_named) {
            if is_comment(line) {
                // NumPy writes its header as a comment.
                commented = self.header_at(at + 2).map(|(table, _)| table);
            } else if let Some((table, known)) = self.header_at(at)
                && let Some(table) = self.below_titles(table, known, &lines[..i])
            {
                return table;
            }
        }
        let comments = lines.iter().take_while(|(_, line)| may_skip && is_comment(line)).count();
        let start = lines.get(comments).filter(|_| comments > 0).map_or(0, |&(at, _)| at);
        let is_last_comment = |table: &Table| {
            self.sample
                .from(table.start)
                .lines()
                .next()
                .is_some_and(|(at, _)| table.start + at == start)
        };
        commented.filter(is_last_comment).unwrap_or_else(|| self.table_at(start))
    }

    /// Sentences hold commas and common words, so that a table of them needs better evidence.
    pub fn is_prose(&self, table: &Table) -> bool {
        let is_lines = self.options.format == Some(Format::Lines);
        if self.options.header == Some(true) || is_lines || !self.is_free {
            return is_lines && self.options.header != Some(true);
        }
        let rows = self.sample.from(table.start);
        let fits = rows.agreement(&table.separator, table.width).is_none_or(|share| share >= 0.9);
        let has_titles = self.sample.lines().nth(1).is_some_and(|(at, _)| at < table.start);
        let is_table = match table.separator {
            Separator::Byte(b'\t') | Separator::Text(_) => fits || table.names.is_some(),
            Separator::Spaces => false,
            _ => table.names.is_some() && (!has_titles || fits && table.width > 1),
        };
        self.hint.is_none() && !is_table
    }

    /// A header of several columns at `at` that the rows bear out, and its known names' number.
    fn header_at(&self, at: usize) -> Option<(Table, usize)> {
        self.headers(at).into_iter().find_map(|(own, names, start, known)| {
            let separator = self.rows_separator(own, names.len(), start)?;
            let table = Table { separator, width: names.len(), names: None, start, doubt: None };
            self.is_header(&names, &table).then_some((Table { names: Some(names), ..table }, known))
        })
    }

    /// The ways to split the record at `at` into several names, some of them known. Best first.
    fn headers(&self, at: usize) -> Vec<(&Separator, Row, usize, usize)> {
        let sample = self.sample.from(at);
        let line = sample.lines().next().map_or(&[][..], |(_, line)| line);
        let is_one_name = self.is_known(String::from_utf8_lossy(line).trim());
        let mut headers: Vec<_> = (self.candidates.iter())
            .filter_map(|own| {
                let (names, next) = sample.records(own, None).next()?;
                let known = names.iter().filter(|name| self.is_known(name)).count();
                let needed = 1 + usize::from(is_one_name && self.is_loose(own));
                (names.len() > 1 && known >= needed).then_some((own, names, at + next, known))
            })
            .collect();
        headers.sort_by_key(|header| (self.is_loose(header.0), std::cmp::Reverse(header.3)));
        headers
    }

    /// Whether a separator may as well be part of a title or a label.
    fn is_loose(&self, separator: &Separator) -> bool {
        self.is_free && matches!(separator, Separator::Spaces)
    }

    /// What splits the rows from `start` on into `width` fields: the header's `own` if it can.
    fn rows_separator(&self, own: &Separator, width: usize, start: usize) -> Option<Separator> {
        let rows = self.sample.from(start);
        let needed = if self.is_loose(own) { 0.75 } else { 0.5 };
        let is_spaced_tsv =
            self.is_loose(own) && rows.agreement(&Separator::Byte(b'\t'), width) == Some(1.0);
        if !is_spaced_tsv && rows.agreement(own, width).is_none_or(|share| share >= needed) {
            return Some(own.clone());
        }
        let others = self.candidates.iter().filter(|other| !(own.is(b',') && self.is_loose(other)));
        others.into_iter().find(|other| rows.agreement(other, width) >= Some(0.9)).cloned()
    }

    fn is_requested(&self, name: &str) -> bool {
        !name.bytes().all(|byte| byte.is_ascii_digit())
            && self.options.names.iter().any(|own| own.trim().to_lowercase() == name.to_lowercase())
    }

    fn is_known(&self, name: &str) -> bool {
        self.is_requested(name) || name.len() <= LONGEST_USUAL && (self.options.is_usual)(name)
    }

    /// Whether a known name is more than a label such as `gold` or `true`, which rows hold too.
    fn is_header(&self, names: &Row, table: &Table) -> bool {
        let rows = self.sample.from(table.start).rows(&table.separator, Some(table.width));
        let is_bool = |text: &str| ["true", "false"].iter().any(|b| text.eq_ignore_ascii_case(b));
        let is_label = |column: usize, name: &str| {
            rows.iter().filter(|row| row.len() == names.len()).any(|row| {
                let is_repeat = row.iter().zip(names).all(|(a, b)| a.eq_ignore_ascii_case(b));
                row[column] == name && !is_repeat
                    || names.iter().all(|name| is_bool(name)) && is_bool(&row[column])
            })
        };
        self.options.header == Some(true)
            || names.iter().enumerate().any(|(column, name)| {
                self.is_requested(name) || self.is_known(name) && !is_label(column, name)
            })
    }

    /// Accepts a header unless the lines `above` it are more likely rows of data.
    fn below_titles(&self, table: Table, known: usize, above: &[(usize, &[u8])]) -> Option<Table> {
        let is_row = |line: &[u8]| {
            let rows = Sample(line).rows(&table.separator, Some(table.width));
            let filled = |row: &Row| row.iter().filter(|cell| !cell.is_empty()).count();
            !line.starts_with(b"#") && rows.iter().any(|r| r.len() == table.width && filled(r) > 1)
        };
        let has_rows = self.sample.from(table.start).lines().next().is_some();
        let is_weak = known < 2 && (!has_rows || self.is_loose(&table.separator));
        match above.iter().filter(|(_, line)| is_row(line)).count() {
            _ if is_weak && above.iter().any(|(_, line)| !is_comment(line)) => None,
            0 => Some(table),
            1..=3 if known > 1 && has_rows => {
                let doubt = "the lines above the header were skipped, though they could be rows; \
                             give skip_rows= if that is right, and header= if it is not";
                Some(Table { doubt: Some(doubt.into()), ..table })
            }
            _ => None,
        }
    }

    /// The table that starts at `start`, when no header of several columns fits the rows.
    fn table_at(&self, start: usize) -> Table {
        let sample = self.sample.from(start);
        let may_be_named = self.options.header != Some(false);
        let Guess { mut separator, mut width, doubt } = match &self.candidates[..] {
            _ if self.is_free => sample.guess(&self.candidates, self.hint),
            candidates => {
                let is_wide = |separator: &&Separator| sample.shape(separator).0 > 1;
                let separator = candidates.iter().find(is_wide).unwrap_or(&candidates[0]).clone();
                Guess { width: sample.shape(&separator).0, separator, doubt: None }
            }
        };
        let mut doubt = doubt.map(|doubt| {
            format!("{doubt}; give input_format= as lines if that is right, or else delimiter=")
        });
        if let Some((own, names, start, _)) = self.headers(start).into_iter().next()
            && may_be_named
            && !self.is_loose(own)
            && width < 2
        {
            // The rows are damaged, and reading them will say where.
            let (separator, width) = (own.clone(), names.len());
            return Table { separator, width, names: Some(names), start, doubt: None };
        }
        if start > 0 && width == 1 {
            let skipped = "the first lines, which start with #, were skipped; give skip_rows= to \
                           say how many are not labels";
            doubt = Some(skipped.into());
        }
        let first = |separator: &Separator| sample.records(separator, None).next();
        let is_lone_name =
            first(&separator).is_some_and(|(row, _)| row.len() == 1 && self.is_known(&row[0]));
        if self.is_free && may_be_named && is_lone_name && width > 1 && !separator.is(b'\t') {
            (separator, width) = (Separator::Nothing, 1);
        }
        let table = Table { separator, width, names: None, start, doubt };
        let fitting = [&table.separator]
            .into_iter()
            .chain(&self.candidates)
            .filter_map(first)
            .find(|(names, _)| names.len() == width);
        let is_forced = self.options.header == Some(true);
        let record =
            if is_forced { fitting.or(first(&table.separator)) } else { first(&table.separator) };
        let Some((names, next)) = record.filter(|_| may_be_named) else { return table };
        let mut named = Table {
            separator: table.separator.clone(),
            width: names.len(),
            names: None,
            start: start + next,
            doubt: table.doubt.clone(),
        };
        if !self.is_header(&names, &named) {
            return table;
        }
        let repeats = |(row, _): (Row, usize)| row[0].eq_ignore_ascii_case(&names[0]);
        if names.len() == 1
            && !is_forced
            && !self.is_requested(&names[0])
            && sample.from(next).records(&named.separator, None).any(repeats)
        {
            let doubt = "the first line and its repeats were read as a header; give header= to \
                         say whether they are labels";
            named.doubt = Some(doubt.into());
        }
        Table { names: Some(names), ..named }
    }
}

/// A label may start with `#`, but hardly with a space after it.
fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"# ")
}

//! Finds a table's header, its delimiter and its first row.

use super::header::Header;
use super::record::{Fields, Stop};
use super::sample::{Guess, Row, Sample};
use super::separator::Separator;
use super::split::Fault;
use crate::read::head::Head;
use crate::read::{Format, Heading, Options, encoding};
use crate::{Result, refuse};

/// How far the sample grows in search of a few whole rows, once it holds a line.
const LARGEST_SAMPLE: usize = 4 << 20;

pub struct Layout {
    pub header: Header,
    /// The first rows of data that are not blank.
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
    /// Whether each line is a document, blank or not, and quotes mean nothing.
    pub is_prose: bool,
}

/// A reading of the sample.
struct Table {
    separator: Separator,
    width: usize,
    names: Option<Row>,
    /// The offset of the first row of data.
    start: usize,
    doubt: Option<String>,
}

impl Layout {
    /// Leaves `head` at the first row of data. The file's name speaks for the delimiter `hint`.
    pub fn find(head: &mut Head, options: &Options, hint: Option<u8>) -> Result<Self> {
        let name = head.name;
        head.skip_lines(options.skip_rows.unwrap_or(0))?;
        let given = given_separator(head, options)?;
        grow(head, options)?;
        let sample = Sample::new(&head.bytes, head.is_last);
        let Some((first, _)) = sample.lines().next() else {
            let skipped = if options.skip_rows > Some(0) { " after skip_rows=" } else { "" };
            refuse!("{name} is empty{skipped}; it needs at least one row");
        };
        let is_free = given.is_none() && options.format != Some(Format::Csv);
        let mut candidates: Vec<_> = match given {
            Some(separator) => vec![separator],
            None if !is_free => b",;".map(Separator::Byte).into(),
            None => b"\t;,|".map(Separator::Byte).into(),
        };
        if is_free {
            candidates.insert(1, Separator::text(" |||"));
            candidates.push(Separator::Spaces);
        }
        let search = Search { sample, options, candidates, is_free, hint };
        let is_fast_text = is_free && options.header != Some(true) && sample.is_fast_text();
        let table = if is_fast_text { fast_text(sample) } else { search.table() };
        let is_prose = options.may_be_prose && !is_fast_text && search.is_prose(&table);
        let table = match is_prose {
            true => Table {
                separator: Separator::Nothing,
                width: 1,
                names: None,
                start: 0,
                doubt: None,
            },
            false => table,
        };

        if let Err(Stop::OpenQuote(at)) =
            table.separator.record(None, sample.view(), first, &mut Fields::new())
            && table.start <= first
            && head.is_last
        {
            return Err(Fault::open_quote(at).on_line(name, head.line_at(at)));
        }
        let names = table.names.as_deref().unwrap_or_default();
        let is_lost = |wanted: &String| !wanted.is_ascii() && !names.contains(wanted);
        let first_line = sample.lines().next().map_or(&[][..], |(_, line)| line);
        if options.names.iter().any(is_lost) && str::from_utf8(first_line).is_err() {
            let line = head.line_at(first);
            refuse!("{name}, line {line}: the text is not UTF-8; {}", encoding::REMEDY);
        }

        let heading = match table.names {
            Some(_) => Heading::Named,
            None if is_fast_text || options.header == Some(false) => Heading::Unnamed,
            None => Heading::Guessed,
        };
        let mut rows = sample.from(table.start).rows(&table.separator, Some(table.width));
        let names =
            table.names.unwrap_or_else(|| (0..table.width).map(|i| i.to_string()).collect());
        let header = Header { separator: table.separator, names, heading };
        rows.retain(|row| {
            row.len() == header.width() && !header.is_filler(row.iter().map(String::as_bytes))
        });
        head.skip(table.start);
        let warnings = table.doubt.into_iter().map(|doubt| format!("{name}: {doubt}")).collect();
        Ok(Self { header, rows, warnings, is_prose })
    }
}

/// The separator that the user or Excel's `sep=` line asks for. That line is skipped.
fn given_separator(head: &mut Head, options: &Options) -> Result<Option<Separator>> {
    let line = head.bytes.split(|&byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or(&[]);
    let declared = match line.strip_prefix(b"\"").unwrap_or(line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, rest @ ..]
            if byte.is_ascii() && rest.iter().all(|b| b == byte || b" \",".contains(b)) =>
        {
            Some(char::from(*byte).to_string())
        }
        _ => None,
    };
    head.skip_lines(declared.iter().len())?;
    Ok(match (options.format, options.delimiter.as_ref()) {
        (Some(Format::Lines), Some(_)) => {
            refuse!("one value on each line leaves no use for delimiter=; leave it out")
        }
        (Some(Format::Lines), None) => Some(Separator::Nothing),
        (Some(Format::Tsv), None) => Some(Separator::Byte(b'\t')),
        (_, given) => given.or(declared.as_ref()).map(|text| Separator::given(text)).transpose()?,
    })
}

/// Reads on until the sample holds a few whole rows.
fn grow(head: &mut Head, options: &Options) -> Result<()> {
    while !head.is_last {
        let (sample, size) = (Sample::new(&head.bytes, false), head.bytes.len());
        let has_line = sample.lines().next().is_some();
        let has_rows = sample.records(&Separator::Byte(b','), None).nth(4).is_some();
        if has_rows || has_line && size >= LARGEST_SAMPLE.min(options.sizes.record) {
            break;
        }
        if size > options.sizes.record {
            let (name, limit) = (head.name, options.sizes.record >> 20);
            refuse!("{name} has no whole row in its first {limit} MB; check that it is a table");
        }
        head.fill((2 * size + 1).min(options.sizes.record + 2))?;
    }
    Ok(())
}

/// Lines with nothing but a label are what `fasttext predict` writes.
fn fast_text(sample: Sample) -> Table {
    let separator = Separator::FastText;
    let has_text = sample.records(&separator, None).any(|(row, _)| !row[1].is_empty());
    let names = has_text.then(|| vec!["label".into(), "text".into()]);
    Table { separator, width: 1 + usize::from(has_text), names, start: 0, doubt: None }
}

struct Search<'a> {
    sample: Sample<'a>,
    options: &'a Options,
    candidates: Vec<Separator>,
    /// Whether nobody has said how fields are separated.
    is_free: bool,
    hint: Option<u8>,
}

impl Search<'_> {
    fn table(&self) -> Table {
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
    fn is_prose(&self, table: &Table) -> bool {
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
        self.is_requested(name) || (self.options.is_usual)(name)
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
            doubt = Some("the first lines, which start with #, were skipped; give skip_rows= to say how many are not labels".into());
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
            named.doubt = Some("the first line and its repeats were read as a header; give header= to say whether they are labels".into());
        }
        Table { names: Some(names), ..named }
    }
}

/// A label may start with `#`, but hardly with a space after it.
fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"# ")
}

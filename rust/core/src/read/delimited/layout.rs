//! Reads the start of a table, as far as its first row of data.

use super::header::Header;
use super::record::{Fields, MOST_FIELDS, Stop};
use super::sample::{Row, Sample};
use super::search::{Search, Table};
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

impl Layout {
    /// Leaves `head` at the first row of data. The file's name speaks for the delimiter `hint`.
    pub fn find(head: &mut Head, options: &Options, hint: Option<u8>) -> Result<Self> {
        let name = head.name;
        let given = given_separator(head, options)?;
        grow(head, options)?;
        let sample = Sample::new(&head.bytes, head.is_last);
        let Some((first, _)) = sample.lines().next() else {
            let skipped = if options.skip_rows > Some(0) { " after skip_rows=" } else { "" };
            let empty = crate::message!("{name} is empty{skipped}"; "it needs at least one row");
            return Err(empty.of(crate::error::Kind::NoRows).into());
        };
        let search = Search::new(sample, options, given, hint);
        let too_wide = |head: &Head| {
            refuse!(
                "{name}, line {}: the row is past the limit of a million columns; write each \
                 label on a line of its own or, if the file is misread, give delimiter=",
                head.line_at(first)
            )
        };
        if !options.may_be_prose && search.is_too_wide(first) {
            return too_wide(head);
        }
        let is_fast_text = search.is_free && options.header != Some(true) && sample.is_fast_text();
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
        if table.width > MOST_FIELDS {
            return too_wide(head);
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

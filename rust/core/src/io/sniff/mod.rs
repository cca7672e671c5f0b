//! All the guessing about a text file, as one pure step from its first bytes to a dialect.
//!
//! The parsers take the result as final.

mod first_lines;
mod header;
mod printed;
mod search;
mod sentences;

pub use first_lines::are_distinct;
use first_lines::{FirstLines, has_decimal_commas, is_number};
use search::{Reading, Search};

use super::delimited::{Dialect, Fault, FieldRanges, MOST_FIELDS, Separator, Stop, TableStart};
use super::stream::encoding;
use super::{Format, Heading, Options};
use crate::io::conll::is_universal;
use crate::prelude::*;

/// How far the sample grows in search of a few whole rows, once it holds a line.
const LARGEST_SAMPLE: usize = 4 << 20;

pub enum Sniffed {
    /// The bytes hold too few whole rows to tell.
    NeedsMore,
    /// Without `lines`, the parser finds out whether it is JSON Lines or one document.
    Json {
        lines: Option<bool>,
    },
    Conll,
    Delimited(Box<TableStart>),
}

/// `head` is the UTF-8 start of the file called `name`, and all of it if `is_last`.
pub fn sniff(name: &str, head: &[u8], is_last: bool, options: &Options) -> Result<Sniffed, Fault> {
    let lower = name.to_ascii_lowercase();
    let suffix = lower.rsplit('.').find(|part| !["gz", "zst", "zstd"].contains(part));
    let is_named_json = matches!(suffix, Some("json" | "jsonl" | "ndjson"));
    match options.format {
        Some(Format::JsonLines) => return Ok(Sniffed::Json { lines: Some(true) }),
        Some(Format::Json) => return Ok(Sniffed::Json { lines: Some(false) }),
        Some(Format::Conll) => return Ok(Sniffed::Conll),
        None if options.delimiter.is_none() && is_json(head, is_named_json) => {
            return Ok(Sniffed::Json { lines: None });
        }
        None if is_named_json && matches!(head.trim_ascii_start(), [b'`' | b'/' | b'#', ..]) => {
            let problem = message!("a comment or a code fence stands before the JSON"; "remove it");
            return Err(Fault::new(0, problem));
        }
        _ => {}
    }
    if options.format.is_none() && options.delimiter.is_none() && is_universal(name, head)
        || options.sentences && sentences::is_conll(FirstLines::new(head, is_last), suffix, options)
    {
        return Ok(Sniffed::Conll);
    }
    let (given, from) = given_separator(head, options)?;
    let sample = FirstLines::new(head, is_last).from(from);
    let (first, limit) = (sample.lines().next(), options.sizes.record);
    let has_rows = sample.records(&Separator::Byte(b','), None).nth(4).is_some();
    if !(is_last || has_rows || first.is_some() && head.len() >= LARGEST_SAMPLE.min(limit)) {
        let problem =
            message!("no row ends in the first {} MB", limit >> 20; "check that it is a table");
        return if head.len() > limit {
            Err(Fault::new(0, problem))
        } else {
            Ok(Sniffed::NeedsMore)
        };
    }
    let Some((first, first_line)) = first else {
        let skipped =
            if options.skip_rows > Some(0) { message!(" after {SKIP_ROWS}") } else { "".into() };
        let problem = message!("{name} is empty{}", skipped.fault; "it needs at least one row");
        return Err(problem.of(Kind::NoRows).into());
    };
    let search = Search::new(sample, options, given, (suffix == Some("csv")).then_some(b','));
    let too_wide = || {
        let problem = message!(
            "the row is past the limit of a million columns";
            "write each label on a line of its own or, if the file is misread, give {DELIMITER}"
        );
        Err(Fault::new(first, problem))
    };
    if !options.may_be_prose && search.is_too_wide(first) {
        return too_wide();
    }
    let labelled = label_first(sample).filter(|_| search.is_free && options.header != Some(true));
    let is_labelled = labelled.is_some();
    let reading = labelled.unwrap_or_else(|| search.reading());
    let is_prose = options.may_be_prose && !is_labelled && search.is_prose(&reading);
    let reading = if is_prose { Reading::unnamed(Separator::Nothing, 1, sample) } else { reading };
    if reading.width > MOST_FIELDS {
        return too_wide();
    }
    if !is_prose && options.format != Some(Format::Lines) {
        printed::check(sample, &reading, is_last)?;
    }
    let Reading { separator, width, names, rows, doubt, .. } = reading;
    if let Err(Stop::OpenQuote(at)) =
        separator.record(None, sample.view(), first, &mut FieldRanges::new())
        && rows.start <= first
        && is_last
    {
        return Err(Fault::open_quote(at).with_escape_advice(head));
    }
    let is_lost =
        |name: &String| !name.is_ascii() && !names.iter().flatten().any(|own| own == name);
    if options.names.iter().any(is_lost) && str::from_utf8(first_line).is_err() {
        return Err(Fault::new(first, message!("the text is not UTF-8"; "{}", encoding::remedy())));
    }

    let heading = match names {
        Some(_) => Heading::Named,
        None if is_labelled || options.header == Some(false) => Heading::Unnamed,
        None => Heading::Guessed,
    };
    let mut cells = rows.rows(&separator, Some(width));
    cells.retain(|row| row.len() == width);
    let has_header = names.is_some() && !is_labelled;
    let names = names.unwrap_or_else(|| (0..width).map(|i| i.to_string()).collect());
    let skips_headers = has_header && header::cannot_be_data(&names, &cells, options);
    cells.retain(|row| !(skips_headers && header::has_the_names(row, &names)));
    let doubt = options.sentences.then(|| sentences::doubt(&cells, options)).flatten().or(doubt);
    let commas = |column: usize| has_decimal_commas(cells.iter().map(|row| row[column].as_str()));
    let decimal_commas = (0..width).map(commas).collect();
    let above = sample.lines().take_while(|(at, _)| *at < rows.start).count();
    let header_lines = usize::from(has_header) + names.iter().filter(|n| n.contains('\n')).count();
    let dialect = Dialect { separator, names, heading, skips_headers, decimal_commas, is_prose };
    let titles = above.saturating_sub(header_lines);
    Ok(Sniffed::Delimited(Box::new(TableStart {
        dialect,
        start: rows.start,
        titles,
        rows: cells,
        doubt,
    })))
}

/// The separator that the user or Excel's `sep=` line asks for, and where the text after that
/// line starts.
fn given_separator(head: &[u8], options: &Options) -> Result<(Option<Separator>, usize), Fault> {
    let line = head.split(|&byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or(&[]);
    let declared = match line.strip_prefix(b"\"").unwrap_or(line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, rest @ ..]
            if byte.is_ascii() && rest.iter().all(|b| b == byte || b" \",".contains(b)) =>
        {
            Some(char::from(*byte).to_string())
        }
        _ => None,
    };
    let from =
        declared.as_ref().map_or(0, |_| super::stream::chunks::after_line_end(head, line.len()));
    let separator = match (options.format, options.delimiter.as_ref()) {
        (Some(Format::Lines), None) => Some(Separator::Nothing),
        (Some(Format::Tsv), None) => Some(Separator::Byte(b'\t')),
        (_, given) => given.or(declared.as_ref()).map(|text| Separator::given(text)).transpose()?,
    };
    Ok((separator, from))
}

/// The formats that have no header, and start each line with a label: fastText's and LIBSVM's.
fn label_first(sample: FirstLines) -> Option<Reading> {
    let rows = sample.rows(&Separator::FirstSpace, None);
    let first = &rows.first()?[0];
    // In fastText's format, the rest of a line starts after all its labels.
    let fasttext = first.starts_with("__label__").then(|| sample.rows(&Separator::FastText, None));
    let mut rests = fasttext
        .as_ref()
        .unwrap_or(&rows)
        .iter()
        .map(|row| &row[1][..])
        .filter(|rest| !rest.is_empty())
        .peekable();
    let is_feature = |word: &str| {
        word.split_once(':')
            .is_some_and(|(key, value)| (key == "qid" || is_number(key)) && is_number(value))
    };
    let (separator, names) = if first.starts_with("__label__")
        && first.matches("__label__").count() == 1
    {
        if rests.peek().is_none() {
            return Some(Reading::unnamed(Separator::FastText, 1, sample));
        }
        let names =
            if rests.all(is_number) { ["prediction", "probability"] } else { ["label", "text"] };
        (Separator::FastText, names)
    } else if is_number(first)
        && rests.peek().is_some()
        && rests.flat_map(|rest| rest.split(' ')).all(is_feature)
        && !sample.rest().contains(&b'\t')
    {
        (Separator::FirstSpace, ["label", "features"])
    } else {
        return None;
    };
    Some(Reading::named(separator, names.map(String::from).into(), sample))
}

/// Whether text starts as JSON does, and not with a label such as `[bold]` or `[1],[2]`.
fn is_json(text: &[u8], is_named_json: bool) -> bool {
    let text = text.trim_ascii_start();
    let [open @ (b'{' | b'['), rest @ ..] = text else { return false };
    let rest = rest.trim_ascii_start();
    let starts_well = match (open, rest.first()) {
        (_, None | Some(b'"')) | (b'{', Some(b'}')) | (b'[', Some(b'{' | b']')) => true,
        (b'[', _) => {
            let mut words = rest.split(|byte| b"[],".contains(byte)).map(<[u8]>::trim_ascii);
            let word = String::from_utf8_lossy(words.find(|w| !w.is_empty()).unwrap_or(b"null"));
            word.starts_with(['"', '{'])
                || matches!(&*word, "true" | "false" | "null")
                || word.parse::<f64>().is_ok()
        }
        _ => false,
    };
    is_named_json || starts_well && !starts_with_cell(text)
}

/// Whether the first bracket closes on its line, and another field follows it there.
fn starts_with_cell(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or(text);
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, line.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if in_string => _ = bytes.next(),
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth > 1 => depth -= 1,
            b']' | b'}' => {
                return !matches!(bytes.as_slice().trim_ascii(), [] | [b','] | [b'{' | b'[', ..]);
            }
            _ => {}
        }
    }
    false
}

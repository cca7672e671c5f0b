//! Tells CoNLL columns from a table, for a task whose rows are sentences.

use super::first_lines::{FirstLines, SampledRow};
use super::header::is_known;
use crate::io::Options;
use crate::io::conll::{is_tag, starts_document};
use crate::prelude::*;

/// Whether plain text is CoNLL columns, as it is unless an option, its suffix or a header says no.
pub fn is_conll(sample: FirstLines, suffix: Option<&str>, options: &Options) -> bool {
    let is_header = |line: &[u8]| {
        let mut names = line.split(|byte| b"\t,;".contains(byte)).map(String::from_utf8_lossy);
        // A first token such as `Gold` is told from a name by its tag.
        !starts_document(line)
            && !line.split(u8::is_ascii_whitespace).any(is_tag)
            && names.any(|name| is_known(name.trim().trim_matches('"'), options))
    };
    options.format.is_none()
        && options.delimiter.is_none()
        && options.escape.is_none()
        && options.header != Some(true)
        && suffix != Some("csv")
        && (options.header == Some(false)
            || !sample.lines().next().is_some_and(|(_, line)| is_header(line)))
}

/// A doubt if a table's rows, which are read as sentences, look like tokens.
pub fn doubt(rows: &[SampledRow], options: &Options) -> Option<Message> {
    let is_one_tag = |cell: &str| is_tag(cell.as_bytes()) && !cell.contains(' ');
    let has_tags = |column: usize| rows.iter().all(|row| is_one_tag(row[column].trim()));
    (options.format.is_none() && rows.len() > 1 && (0..rows[0].len()).any(has_tags)).then(|| {
        message!(
            "each row was read as a sentence, though the first ones hold one tag each";
            "if they are tokens, name the column that says which sentence each is in with \
             {SENTENCE}, or for CoNLL columns give {AS_CONLL} and skip the header with \
             {SKIP_ROWS}. If they are sentences, name the table's format with {INPUT_FORMAT}"
        )
    })
}

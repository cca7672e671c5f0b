//! Delimited text, against the csv crate and across chunk sizes and back ends.
#![no_main]

use csv::{QuoteStyle, ReaderBuilder, Terminator, WriterBuilder};
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::base::simd::{Backend, Portable};
use hitmiss_core::io::Options;
use hitmiss_core::labels::Label;
use hitmiss_fuzz::{Choices, WHOLE, table, with_chunk};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((mut choices, bytes)) = Choices::split::<3>(data) else { return };
    // Many control characters make a file binary.
    let text = String::from_utf8_lossy(bytes).replace(|c| c < '\t', "x");
    let (delimiter, width) = (choices.among(b",\t;"), 1 + choices.below(4));
    let names: Vec<_> = (0..width).map(|column| format!("c{column}")).collect();
    let options = Options {
        delimiter: Some(char::from(delimiter).into()),
        header: Some(true),
        skip_rows: Some(0),
        usual_names: Some(|_| false),
        ..Options::default()
    };
    let (runtime, chunked) = (choices.runtime(), with_chunk(&options, 1 + choices.below(200)));

    // Parsers differ on careless quoting, so the text as it came is held only to itself.
    let raw = names.join(&char::from(delimiter).to_string()) + "\n" + &text;
    let portable = Runtime::new(1, Backend::Portable(Portable));
    let whole = table(raw.as_bytes(), &with_chunk(&options, WHOLE), &portable);
    assert_eq!(table(raw.as_bytes(), &chunked, &runtime), whole);

    // What the csv crate makes of it must come back from the file that it writes.
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).flexible(true).has_headers(false);
    let records = reader.from_reader(text.as_bytes()).into_records().map(|record| {
        let mut cells = Vec::from_iter(record.unwrap().iter().map(|c| c.replace('\u{feff}', "")));
        cells.resize(width, String::new());
        cells
    });
    let records: Vec<_> = records.filter(|cells| !is_filler(cells, &names)).collect();
    let ends = [Terminator::Any(b'\n'), Terminator::CRLF, Terminator::Any(b'\r')];
    let mut writer = WriterBuilder::new()
        .delimiter(delimiter)
        .terminator(choices.among(&ends))
        .quote_style(choices.among(&[QuoteStyle::Necessary, QuoteStyle::Always]))
        .from_writer(Vec::new());
    for record in [&names].into_iter().chain(&records) {
        writer.write_record(record).unwrap();
    }
    let found = table(&writer.into_inner().unwrap(), &chunked, &runtime);
    // Tabs and line breaks in quotes can look like whole rows, but are never misread in silence.
    let is_ambiguous =
        |text: String| (width == 1 || text.contains('\t')) && text.contains(['\n', '\r']);
    if delimiter == b'\t'
        && records.iter().map(|cells| cells.concat()).any(is_ambiguous)
        && !found.as_ref().is_ok_and(|found| found.warnings.is_empty())
    {
        return;
    }
    // Near the top, a rule of such marks or a code fence is taken for part of a printout.
    let is_rule = |line: &str| line.len() > 4 && line.chars().all(|c| "-+|: \t\x0c".contains(c));
    let mut top = records.iter().take(3).flatten().flat_map(|cell| cell.split(['\n', '\r']));
    let is_printed = |text: &String| text.contains("drawn with") || text.contains("code fence");
    if top.any(|line| is_rule(line) || line.contains("```"))
        && found.as_ref().is_err_and(is_printed)
    {
        return;
    }
    let found = found.unwrap();
    // Decimal commas are read as points.
    let pointed = |cells: Vec<String>| Vec::from_iter(cells.iter().map(|c| c.replace(',', ".")));
    let rows = found.rows.iter().map(|row| row.iter().map(Label::plain).collect());
    assert_eq!(Vec::from_iter(rows.map(pointed)), Vec::from_iter(records.into_iter().map(pointed)));
});

/// A blank row, or one of the header's names in any order.
fn is_filler(cells: &[String], names: &[String]) -> bool {
    cells.iter().all(|cell| cell.trim_ascii().is_empty())
        || names.iter().all(|name| cells.iter().any(|c| c.trim_ascii().eq_ignore_ascii_case(name)))
}

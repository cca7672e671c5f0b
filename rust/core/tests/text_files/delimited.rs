//! Holds the reader to a plain parser that sees the whole file at once.

use std::io::Read;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{options, table};
use hitmiss_core::io::{ChunkSizes, Options};
use hitmiss_core::prelude::*;

/// Each row's line and cells, or the line of the first fault.
type Parsed = Result<Vec<(usize, Vec<String>)>, usize>;

/// The text of the quoted field that `rest` starts with, if it is closed, and what follows it.
fn quoted_part(rest: &str) -> Option<(String, &str)> {
    let (mut rest, mut text) = (rest.trim_start_matches(' ').strip_prefix('"')?, String::new());
    loop {
        let (part, after) = rest.split_once('"')?;
        text += part;
        let Some(after) = after.strip_prefix('"') else {
            return Some((text, after.trim_start_matches(' ')));
        };
        text.push('"');
        rest = after;
    }
}

fn plain_cell(field: &str) -> String {
    quoted_part(field).filter(|(_, after)| after.is_empty()).map_or(field.into(), |(text, _)| text)
}

/// One record's cells and the text from its line end on, or the text from an open quote on.
fn plain_record(mut rest: &str, delimiter: char) -> Result<(Vec<String>, &str), &str> {
    let (mut cells, stops) = (Vec::new(), [delimiter, '\n', '\r']);
    loop {
        let opens = rest.trim_start_matches(' ').starts_with('"');
        let end = match quoted_part(rest) {
            Some((_, after)) if after.is_empty() || after.starts_with(stops) => {
                rest.len() - after.len()
            }
            Some((text, _)) if delimiter == ',' && text.contains(['\n', '\r']) => return Err(rest),
            None if delimiter == ',' && opens => return Err(rest),
            _ => rest.find(stops).unwrap_or(rest.len()),
        };
        cells.push(plain_cell(&rest[..end]));
        match rest[end..].strip_prefix(delimiter) {
            Some(after) => rest = after,
            None => return Ok((cells, &rest[end..])),
        }
    }
}

fn reference(text: &str, delimiter: char) -> Parsed {
    let line_of = |rest: &str| {
        text[..text.len() - rest.len()].replace("\r\n", "\n").matches(['\n', '\r']).count() + 1
    };
    let (mut rest, mut rows) = (text.trim_start_matches('\u{feff}'), Vec::new());
    let mut header = Vec::new();
    while !rest.trim().is_empty() {
        let (mut cells, mut after) = plain_record(rest, delimiter).map_err(line_of)?;
        let whole = |line: &str| line.split(delimiter).count() == header.len();
        let first = rest.split(['\n', '\r']).next().unwrap();
        let mut lines = rest[..rest.len() - after.len()].split(['\n', '\r']);
        if delimiter == '\t'
            && whole(first)
            && (cells.len() != header.len() || lines.all(|line| line.is_empty() || whole(line)))
        {
            (cells, after) = (first.split('\t').map(plain_cell).collect(), &rest[first.len()..]);
        }
        let bare: Vec<_> = cells.iter().map(|cell| cell.trim().to_lowercase()).collect();
        let blank = header.len() != 1 && bare.iter().all(String::is_empty);
        if header.is_empty() && !blank {
            header = bare;
        } else if !blank && bare != header {
            if cells.len() != header.len() {
                return Err(line_of(rest));
            }
            rows.push((line_of(rest), cells));
        }
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or("");
    }
    Ok(rows)
}

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let most = out.len().min(self.1);
        self.0.read(&mut out[..most])
    }
}

fn line_in(message: &str) -> usize {
    message.split("line ").nth(1).unwrap().split(':').next().unwrap().parse().unwrap()
}

fn read(
    input: impl Read + Send + 'static,
    delimiter: char,
    sizes: ChunkSizes,
    runtime: &Runtime,
) -> Result<Vec<(usize, Vec<String>)>> {
    let options = Options { sizes, header: Some(true), skip_rows: Some(0), ..options() };
    let options = Options { delimiter: Some(delimiter.into()), ..options };
    Ok(table(input, &options, runtime)?.rows)
}

fn parse(text: &str, delimiter: char, chunk: usize, runtime: &Runtime) -> Parsed {
    let (input, sizes) = (
        Trickle(text.as_bytes().to_vec().leak(), chunk / 2 + 1),
        ChunkSizes { chunk, ..<_>::default() },
    );
    read(input, delimiter, sizes, runtime).map_err(|error| line_in(&error.to_string()))
}

fn agree(text: &str, delimiter: char, chunks: &[usize]) -> Result<(), TestCaseError> {
    let expected = reference(text, delimiter);
    for (turn, simd) in Backend::available().enumerate() {
        for &chunk in chunks {
            let runtime = Runtime::new(1 + (chunk + turn) % 3, simd);
            prop_assert_eq!(
                &parse(text, delimiter, chunk, &runtime),
                &expected,
                "chunks of {}",
                chunk
            );
        }
    }
    Ok(())
}

/// A file and its delimiter. One field in `calm` is written carelessly, and the rest correctly.
fn file(rows: usize, calm: u32) -> impl Strategy<Value = (String, char)> {
    (select(&[',', '\t']), 1..5_usize).prop_flat_map(move |(delimiter, width)| {
        let delimiter = if width == 1 { ',' } else { delimiter };
        let text = |pieces: &'static [&str]| vec(select(pieces), 0..4).prop_map(|parts| parts.concat());
        let any = text(&["a", "é", " ", "\"", "\"", ",", "\t", "\n", "\r", "\r\n", "a long run of text"]);
        let field = prop_oneof![
            calm => text(&["a", "b", " ", "label", "a long run of text"]),
            calm / 4 => any.clone().prop_map(|text| format!("\"{}\"", text.replace('"', "\"\""))),
            2 => select(&["5\" nail", "\"so\" true", " \"padded\" ", "end\""]).prop_map(String::from),
            1 => any,
        ];
        let join = move |fields: Vec<String>| fields.join(&delimiter.to_string());
        let names = ["label", "c1", "c2", "c3"].into_iter().take(width);
        let header = join(names.clone().map(String::from).collect());
        let again = join(names.map(|name| format!("\"{}\"", name.to_uppercase())).collect());
        let row = prop_oneof![
            20 => vec(field, width).prop_map(join),
            1 => select(vec![header.clone(), again, String::new(), join(vec![String::new(); width])]),
        ];
        let rows = vec((select(&["\n", "\n", "\r\n", "\r"]), row), 0..rows);
        let parts = (select(&["", "\u{feff}", "\n \r\n"]), rows, select(&["", "\n", "\r\n", "\r"]));
        parts.prop_map(move |(start, rows, end)| {
            let rows: String = rows.into_iter().map(|(end, row)| end.to_owned() + &row).collect();
            (format!("{start}{header}{rows}{end}"), delimiter)
        })
    })
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..<_>::default()
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_chunk_size_agrees_with_the_reference((text, delimiter) in file(8, 12)) {
        agree(&text, delimiter, &Vec::from_iter(1..=text.len()))?;
    }

    #[test]
    fn files_of_several_windows_agree((text, delimiter) in file(1500, 4000), chunk in 100..40_000_usize) {
        agree(&text, delimiter, &[chunk, 1 << 18])?;
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn careless_files_agree((text, delimiter) in file(12, 4), chunk in 1..200_usize) {
        agree(&text, delimiter, &[chunk, 4096])?;
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn lines_agree_with_plain_splitting(
        rows in vec((vec(select(&["a", "b,c", "5\" nail", "a long run of text"]), 2), select(&["\n", "\r\n", "\r", "\n\n"])), 1..60),
        is_whole: bool,
        chunk in 1..300_usize,
    ) {
        let text: String = rows.iter().map(|(cells, end)| cells.join(" ||| ") + end).collect();
        let plain = text.replace("\r\n", "\n");
        let lines = (1..).zip(plain.trim_end().split(['\n', '\r']));
        let expected: Vec<_> = lines
            .filter(|(_, line)| is_whole || !line.is_empty())
            .map(|(i, line)| (i, Vec::from_iter(line.splitn(if is_whole { 1 } else { 2 }, " |||").map(String::from))))
            .collect();
        let format = is_whole.then_some(hitmiss_core::io::Format::Lines);
        let options = Options { format, sizes: ChunkSizes { chunk, ..<_>::default() }, ..options() };
        for simd in Backend::available() {
            let found = table(std::io::Cursor::new(text.clone()), &options, &Runtime::new(2, simd));
            prop_assert_eq!(&found.unwrap().rows, &expected);
        }
    }
}

#[test]
fn a_block_of_nothing_but_separators_is_indexed() {
    let header: Vec<_> = (0..200).map(|i| format!("c{i}")).collect();
    let text = header.join(",") + &format!("\n{}x", ",".repeat(199)).repeat(200);
    agree(&text, ',', &[1 << 18]).unwrap();
}

#[test]
fn quotes_in_a_long_field_are_read_at_every_offset() {
    let filler = |len: usize| "x,\n".chars().cycle().take(len).collect::<String>();
    for (quotes, offset) in (1..=5).flat_map(|quotes| (120..200).map(move |at| (quotes, at))) {
        for after in [",b\n2,\"".into(), filler(63), filler(150)] {
            let field = filler(offset) + &"\"".repeat(quotes) + &after;
            let text = format!("label,c1\n0,a\n\"{field}\",b\n{}", "3,c\n".repeat(40));
            agree(&text, ',', &[300, 4096]).unwrap();
        }
    }
}

#[test]
fn records_that_are_not_data_are_found_among_numbered_rows() {
    for odd in
        ["label,c1", "LABEL,C1", "\"label\",c1", " label,c1", ",", "\nlabel,c1", "1", "1,2,3"]
    {
        for before in 0..3 {
            let text = format!("label,c1\n{}{odd}\n2,b\n", "1,a\n".repeat(before));
            agree(&text, ',', &[8, 4096]).unwrap();
        }
    }
}

#[test]
fn an_endless_row_is_refused_at_the_limit() {
    let sizes = ChunkSizes { chunk: 1000, record: 1 << 20 };
    let input = b"a,b\n1,2\n3,\"".chain(std::io::repeat(b'x'));
    let error = read(input, ',', sizes, &Runtime::new(2, Backend::best())).unwrap_err().to_string();
    assert!(error.starts_with("f, line 3: the row is longer than the limit of 1 MB"), "{error}");
}

#[test]
fn a_stray_quote_does_not_hold_the_rest_of_a_tsv_in_memory() {
    let text = format!("a\tb\n1\t\"open\n{}", format!("2\t{}\n", "x".repeat(1000)).repeat(5000));
    let sizes = ChunkSizes { chunk: 4096, record: 2 << 20 };
    let rows =
        read(std::io::Cursor::new(text), '\t', sizes, &Runtime::new(2, Backend::best())).unwrap();
    assert_eq!((rows.len(), rows[0].1[1].as_str()), (5001, "\"open"));
}

#[test]
fn an_endless_stream_can_be_interrupted() {
    let runtime = Runtime::new(2, Backend::best()).watched_by(&|| true);
    let outcome =
        read(b"a,b\n".chain(std::io::repeat(b'\n')), ',', ChunkSizes::default(), &runtime);
    assert!(matches!(outcome, Err(Error::Interrupted)));
}

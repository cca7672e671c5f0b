//! Holds the reader to serde_json, and checks what it says about bad files.

use std::io::Cursor;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

use hitmiss_core::io::scan;
use hitmiss_core::io::*;
use hitmiss_core::prelude::*;

fn options(names: &[&str], chunk: usize) -> Options {
    Options {
        names: names.iter().map(|&name| name.into()).collect(),
        sizes: ChunkSizes { chunk, ..ChunkSizes::default() },
        usual_names: Some(|name| ["id", "label", "pred"].contains(&name)),
        ..Options::default()
    }
}

fn source(text: &str, options: &Options) -> Result<Source> {
    let input = Box::new(Cursor::new(text.to_owned()));
    let runtime = Runtime::new(1, Backend::best());
    open("f.json", input, options, &runtime)
}

/// Each row's line and labels, or the message of the error.
type Lines = Result<Vec<(u64, Vec<Label>)>, String>;

fn read_with(text: &str, options: &Options, runtime: &Runtime) -> Lines {
    let source = source(text, options).map_err(|error| error.to_string())?;
    let position = |name| source.columns.iter().position(|column| column == name).unwrap();
    let wanted: Vec<_> = options.names.iter().map(position).collect();
    let mut parts = vec![Vec::new(); runtime.threads];
    scan(source, &wanted, runtime, &mut parts, |part, rows| {
        let column = |slot: usize| {
            let column = match rows.columns[slot].clone() {
                Column::Matrix(scores) => Column::Largest(scores),
                other => other,
            };
            Ok(column.to_labels(runtime.simd)?.iter().map(Label::as_in_file).collect::<Vec<_>>())
        };
        let columns = (0..wanted.len()).map(column);
        let columns = columns.collect::<Result<Vec<_>>>()?;
        for row in 0..columns[0].len() {
            let Place::Line(line) = (rows.place)(0, row) else { panic!("JSON has lines") };
            part.push((line, columns.iter().map(|column| column[row].clone()).collect()));
        }
        Ok(())
    })
    .map_err(|error| error.to_string())?;
    let mut rows = parts.concat();
    rows.sort_by_key(|(line, _)| *line);
    Ok(rows)
}

/// The labels of one column, or the error.
fn read(text: &str, name: &str) -> String {
    read_as(None, text, name)
}

fn read_as(format: Option<Format>, text: &str, name: &str) -> String {
    match read_with(
        text,
        &Options { format, ..options(&[name], 16) },
        &Runtime::new(1, Backend::best()),
    ) {
        Ok(rows) => rows.iter().map(|(_, row)| row[0].to_string()).collect::<Vec<_>>().join(" "),
        Err(message) => message,
    }
}

/// The rows, or the first line that is wrong.
fn reference(text: &str) -> Result<Vec<(u64, Vec<Label>)>, u64> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let row = |line: &str| {
        let record = serde_json::from_str::<Value>(line).ok().filter(Value::is_object)?;
        let label = |value: &Value| match value {
            Value::Null => Some(Label::Missing),
            Value::Bool(value) => Some(Label::Bool(*value)),
            Value::Number(number) => Some(Label::from_float(number.as_f64()?).as_in_file()),
            Value::String(text) => Some(Label::from_cell(text)),
            _ => None,
        };
        [&record["a"], &record["b"]["c"]].map(label).into_iter().collect::<Option<_>>()
    };
    lines.map(|(number, line)| Ok((number, row(line).ok_or(number)?))).collect()
}

fn line() -> impl Strategy<Value = String> {
    let scalar = || {
        let words = ["1", "-12.0", "1e2", "0", "true", "null", r#""\ud83d\ude00\/""#, r#""1""#];
        prop_oneof![
            select(words.to_vec()).prop_map(String::from),
            "[a-z]{0,70}[é\"\\\\\n\t{},: ]{0,3}".prop_map(|text| Value::from(text).to_string()),
        ]
    };
    let others = ["0.12345678901234567", "-1.5E-3", "[]", r#"[1, {"a": [null, "]"]}, {}]"#];
    let ends = ["\n", "\n", "\r\n", " \n\n"];
    (scalar(), scalar(), select(others.to_vec()), 0..10, select(ends.to_vec())).prop_map(
        |(a, c, other, template, end)| match template {
            0 => format!(r#"{{"b":{{"c":{c}}},"\u0061":{a}}}{end}"#),
            1 => format!(r#" {{ "a" : {a} }}{end}"#),
            _ => format!(r#"{{"a": {a}, "a rather long key": {other}, "b": {{"c": {c}}}}}{end}"#),
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn lines_are_read_as_serde_reads_them(
        lines in vec(line(), 1..12),
        damage in proptest::option::of((any::<Index>(), "[\",:{}\\[\\]\\\\x\n]?", any::<bool>())),
        chunk in 1..400_usize,
        threads in 1..4_usize,
    ) {
        let mut rest: Vec<_> = lines.concat().chars().collect();
        if let Some((at, new, replaces)) = damage {
            let at = at.index(rest.len());
            if rest[at].is_ascii_punctuation() {
                rest.splice(at..at + usize::from(replaces), new.chars());
            }
        }
        // So many that the sample is full, and the damage is left for the workers to find.
        let start = "{\"a\": 1, \"b\": {\"c\": 2}}\n".repeat(if chunk % 4 == 0 { 1000 } else { 1 });
        let text = start + &String::from_iter(rest);
        let (expected, options) = (reference(&text), options(&["a", "b.c"], chunk));
        for simd in Backend::available() {
            match (read_with(&text, &options, &Runtime::new(threads, simd)), &expected) {
                (Ok(found), Ok(expected)) => prop_assert_eq!(&found, expected),
                (Err(message), Err(line)) => prop_assert!(
                    message.starts_with(&format!("f.json, line {line}:")) || message.contains("surrogate"),
                    "{message}"
                ),
                // serde_json also refuses a lone surrogate in a value that is not wanted.
                (Ok(_), Err(_)) if text.contains("ud83d") && !text.contains(r"\ud83d\ude00") => {}
                (found, _) => prop_assert!(false, "{:?}, not {:?}", found.err(), expected.as_ref().err()),
            }
        }
    }

    #[test]
    fn a_document_gives_what_its_lines_give(
        lines in vec(line(), 0..12),
        chunk in 1..400_usize,
        threads in 1..4_usize,
    ) {
        let lines = [vec!["{\"a\": 1, \"b\": {\"c\": 2}}\n".into()], lines].concat();
        let text = format!(r#"{{"meta": {{"n": [1]}}, "results": [{}]}}"#, lines.join(","));
        let runtime = Runtime::new(threads, Backend::best());
        let found = read_with(&text, &options(&["a", "b.c"], chunk), &runtime);
        prop_assert_eq!(found.ok(), reference(&lines.concat()).ok());
    }
}

#[test]
fn the_shape_is_told_from_the_content() {
    for (text, name, labels) in [
        (r#"{"a": 1}"#, "a", "1"),
        ("{\n \"a\": 1\n}\n{\n \"a\": 2\n}\n", "a", "1 2"),
        ("[\n{\"a\": 1},\n{\"a\": 2}\n]", "a", "1 2"),
        ("\u{feff}{\"a\": 1}\r\n\r\n\u{feff}{\"b\": 1}\r{\"a\": NaN}", "a", "1 None None"),
        (r#"{"id": "run", "runs": [{"x": 1}], "rows": [{"a": 1}, {"a": 2}]}"#, "a", "1 2"),
        (r#"{"label": "x", "spans": [{"start": 1}]}"#, "label", "'x'"),
        (r#"[1, 1.0, 1e0, "1", "01", "null", 0.5]"#, "0", "1 1 1 1 '01' 'null' '0.5'"),
        ("[0.1, 0.9]\n[1, 0]\n[-Infinity, -3e2]\n", "0", "1 0 1"),
        ("[\"x\"]\n[\"y\"]\n", "0.0", "'x' 'y'"),
        (r#"[{"s": [1, 0]}, {"s": [0.2, 0.8]}]"#, "s", "0 1"),
        (r#"[{"r": [1, 2, 3]}, {"r": [4]}, {"r": []}]"#, "r.-1", "3 4 None"),
        (r#"{"a": {"b": 1}, "a.b": 2}"#, "a.b", "2"),
        (r#"{"a": {"b.c": [[7]]}}"#, "a.b.c.0.0", "7"),
    ] {
        assert_eq!(read(text, name), labels, "{text}");
    }
    assert_eq!(read_as(Some(Format::JsonLines), "\"x\"\n2\nnull\n", "0"), "'x' 2 None");
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let deep = format!("{{\"a\": 1}}\n{{\"a\": 1, \"b\": {}", "[".repeat(100_000));
    for (text, line, cause) in [
        ("{\"a\": 1}\n{\"a\": \"x", 2, "half-written"),
        ("{\"a\": 1\n{\"a\": 2}\n", 1, "half-written"),
        ("[\n{\"a\": 1},\n{\"a\": 2}", 3, "half-written"),
        ("{\"a\": 1}\n{\"a\": 1, \"b\": 01}", 2, "malformed"),
        ("{\"a\": 1}\n{\"a\": 1}{\"a\": 1}", 2, "the end of the line"),
        ("{\"a\": 1}\n{\"a\": 1, \"a\": 2}", 2, "'a' occurs twice"),
        ("{\"a\": 1}\n3", 2, "not an object"),
        (r#"[{"a": {"b": 1}}]"#, 1, "'a.b'"),
        ("{\"a\": [0.5, 0.5]}\n{\"a\": [0.5, 0.2, 0.3]}", 2, "a list of 3"),
        ("{\"a\": [0.5, 0.5]}\n{\"a\": [0.5, \"x\"]}", 2, "2 scores"),
        (r#"{"dev": [{"a": 1}], "test": [{"a": 2}]}"#, 1, "'dev', 'test'"),
        (&deep, 2, "200 levels"),
    ] {
        let message = read(text, "a");
        assert!(message.starts_with(&format!("f.json, line {line}:")), "{message}");
        assert!(message.contains(cause), "{message}");
    }
    assert!(read_as(Some(Format::Json), " \n", "a").contains("no records"));
    assert!(read_as(Some(Format::Json), "[{\"a\": 1}] 2", "a").contains("more follows"));
    assert!(read("[]", "a").contains("no records"));
}

#[test]
fn a_long_line_is_refused() {
    let options = Options { sizes: ChunkSizes { chunk: 16, record: 64 }, ..options(&["a"], 0) };
    let text = format!("{{\"a\": 1}}\n{{\"a\": \"{}\"}}\n", "x".repeat(200));
    let message = source(&text, &options).err().unwrap().to_string();
    assert!(message.starts_with("f.json, line 2: the line is longer"), "{message}");
}

#[test]
fn columns_are_keys_then_paths_then_nested_values() {
    let text = "{\"id\": \"a\\u00e9\", \"doc\": {\"gold\": 1}}\n{\"r\": [1, 2], \"id\": null}\n";
    let source = source(text, &options(&["r.1", "r.2"], 8)).unwrap();
    assert_eq!(source.columns, ["id", "doc", "r", "r.1", "doc.gold"]);
    assert_eq!((source.peek)(0), ["aé", ""]);
}

#[test]
fn numbers_and_quoted_numbers_are_floats() {
    let source = source(r#"[0.25, "2", 1e-3, null]"#, &options(&[], 99)).unwrap();
    let (runtime, mut floats) = (Runtime::new(1, Backend::best()), [[0.0; 4]]);
    scan(source, &[0], &runtime, &mut floats, |floats, rows| {
        rows.columns[0].clone().read_floats(0, floats, runtime.simd).unwrap();
        Ok(())
    })
    .unwrap();
    assert_eq!(floats[0][..3], [0.25, 2.0, 1e-3]);
    assert!(floats[0][3].is_nan());
}

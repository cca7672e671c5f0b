//! JSON Lines and JSON documents, against serde_json.
#![no_main]

use hitmiss_core::io::{Format, Options};
use hitmiss_core::labels::Label;
use hitmiss_fuzz::{Choices, WHOLE, table, with_chunk};
use serde::de::IgnoredAny;
use serde_json::Value;

/// Makes sure of the columns.
const FIRST: &str = r#"{"a":1,"b":{"c":2},"d":[3]}"#;
/// Enough records that the reader has stopped sampling, and its fast path meets a fault first.
const PAST_THE_SAMPLE: usize = 1000;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((mut choices, bytes)) = Choices::split::<3>(data) else { return };
    let format = choices.among(&[Format::JsonLines, Format::Json]);
    let free = Options {
        format: Some(format),
        usual_names: Some(|name| name == "a"),
        ..Options::default()
    };
    let (runtime, chunk) = (choices.runtime(), 1 + choices.below(200));
    let [whole, pieces] =
        [WHOLE, chunk].map(|chunk| table(bytes, &with_chunk(&free, chunk), &runtime));
    assert_eq!(whole, pieces);

    let Ok(text) = str::from_utf8(bytes) else { return };
    // These are accepted though they are not JSON.
    if ["NaN", "Infinity", "\u{feff}"].iter().any(|word| text.contains(word)) {
        return;
    }
    let text = match format {
        Format::Json => format!("[{FIRST},{text}]"),
        _ if choices.below(32) == 1 => format!("{FIRST}\n{}{text}", "{}\n".repeat(PAST_THE_SAMPLE)),
        _ => format!("{FIRST}\n{text}"),
    };
    let options = Options { names: ["a", "b.c", "d.-1"].map(String::from).into(), ..free };
    let found = table(text.as_bytes(), &with_chunk(&options, chunk), &runtime);

    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_matches([' ', '\t']).is_empty());
    let parts = if format == Format::Json { vec![&text[..]] } else { lines.collect() };
    if parts.iter().any(|part| serde_json::from_str::<IgnoredAny>(part).is_err()) {
        return assert!(found.is_err(), "malformed JSON was read");
    }
    // serde_json builds no value from a lone surrogate, a huge number or deep nesting.
    let values = parts.into_iter().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>();
    let Ok(values) = values else { return };
    let records = values[0].as_array().unwrap_or(&values);
    // A key that is spelled like a path outranks it.
    if records.iter().any(|record| record.get("b.c").or(record.get("d.-1")).is_some()) {
        return;
    }
    match (found, records.iter().map(wanted).collect::<Option<Vec<_>>>()) {
        (Ok(found), Some(expected)) => {
            assert_eq!(found.rows.len(), expected.len());
            for (label, value) in found.rows.iter().flatten().zip(expected.into_iter().flatten()) {
                assert!(agree(label, value), "{label:?} for {value}");
            }
        }
        (Ok(_), None) => panic!("a list or an object was read as a label"),
        // serde_json keeps the last of two equal keys.
        (Err(message), Some(_)) => assert!(message.contains("occurs twice"), "{message}"),
        (Err(_), None) => {}
    }
});

/// The record's `a`, `b.c` and `d.-1`, if it is an object and they are scalars.
fn wanted(record: &Value) -> Option<[&Value; 3]> {
    let last = record["d"].as_array().and_then(|items| items.last());
    let values = [&record["a"], &record["b"]["c"], last.unwrap_or(&record["d"]["-1"])];
    let are_scalars = values.iter().all(|value| !value.is_array() && !value.is_object());
    (record.is_object() && are_scalars).then_some(values)
}

fn agree(label: &Label, value: &Value) -> bool {
    match value {
        Value::Bool(value) => label.as_in_file() == Label::Bool(*value),
        Value::Number(number) => label.plain().parse().ok() == number.as_f64(),
        Value::String(text) => *label == Label::text(text),
        _ => *label == Label::Missing,
    }
}

//! CoNLL columns, against a plain count of tokens and across chunk sizes and back ends.
#![no_main]

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::base::simd::{Backend, Portable};
use hitmiss_core::column::Column;
use hitmiss_core::io::{self, DOCSTART, Format, Options, Place, Shard};
use hitmiss_fuzz::{Choices, File, WHOLE, message, with_chunk};

/// A sentence's first line, and the items of each column. A document is one item.
type Sentence = (Place, Vec<Vec<Vec<u8>>>);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((mut choices, bytes)) = Choices::split::<2>(data) else { return };
    // Many control characters make a file binary, and a byte order mark is no part of a line.
    let text = String::from_utf8_lossy(bytes).replace(|c| c < '\t' || c == '\u{feff}', "x");
    let options = Options {
        format: Some(Format::Conll),
        sentences: true,
        names: vec![DOCSTART.into()],
        usual_names: Some(|_| false),
        ..Options::default()
    };
    let (runtime, chunked) = (choices.runtime(), with_chunk(&options, 1 + choices.below(200)));
    let portable = Runtime::new(1, Backend::Portable(Portable));
    let whole = sentences(&text, &with_chunk(&options, WHOLE), &portable);
    assert_eq!(sentences(&text, &chunked, &runtime), whole);

    // Each line that has a token is in one sentence, at its own place. A file that starts with a
    // comment may be CoNLL-U, some of whose lines are no tokens.
    let (Ok(whole), false) = (whole, text.starts_with("# ")) else { return };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let has_token =
        |line: &str| line.split_ascii_whitespace().next().is_some_and(|w| w != DOCSTART);
    let expected = (1..).zip(text.lines()).filter(|(_, line)| has_token(line)).map(|(at, _)| at);
    let found = whole.iter().flat_map(|(place, columns)| {
        let &Place::Line(first) = place else { panic!("no line") };
        first..first + columns[0].len() as u64
    });
    assert!(found.eq(expected));
});

fn sentences(text: &str, options: &Options, runtime: &Runtime) -> Result<Vec<Sentence>, String> {
    let source = File("f", text.as_bytes()).open(options, runtime).map_err(message)?;
    let (wanted, mut found) = (Vec::from_iter(0..source.columns.len()), [Vec::new()]);
    let outcome = io::scan(source, &wanted, runtime, &mut found, |found, rows| {
        for row in 0..rows.columns[0].len() {
            let cell = |&slot: &usize| {
                let (range, items) = match rows.columns[slot].clone() {
                    Column::List(list) => (list.get(row).unwrap(), *list.items),
                    plain => (row..row + 1, plain),
                };
                let Column::Text(text) = items else { panic!("not text") };
                range.map(|at| text.get(at).to_vec()).collect()
            };
            found.push(((rows.place)(0, row), wanted.iter().map(cell).collect()));
        }
        Ok(())
    });
    let [found] = found;
    outcome.map(|()| found).map_err(message)
}

//! Any bytes, as one file or two, from decompression to counting. Chunk size must not matter.
#![no_main]

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::ingest::{self, DocumentReader, Files, Labelling, Request, Wanted};
use hitmiss_core::io::table::{ColumnRef, Condition};
use hitmiss_core::io::{Format, Options, Shard};
use hitmiss_core::labels::{Label, MissingRule, Rules};
use hitmiss_core::tasks::labels::{LabelSpec, LabelState};
use hitmiss_fuzz::{Choices, File, WHOLE, message, with_chunk};

/// Stands between two files.
const BREAK: &[u8] = b"====";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((mut choices, bytes)) = Choices::split::<5>(data) else { return };
    let name = choices.among(&["f", "f.csv", "f.json"]);
    let files = match bytes.windows(BREAK.len()).position(|window| window == BREAK) {
        Some(at) => vec![File(name, &bytes[..at]), File("g", &bytes[at + BREAK.len()..])],
        None => vec![File(name, bytes)],
    };
    let shards: Vec<_> = files.iter().map(|file| file as &dyn Shard).collect();
    let (task, options) = (choices.below(4), options(&mut choices));
    let (runtime, chunk) = (choices.runtime(), 1 + choices.below(32));
    if task == 3 {
        read_documents(&runtime, &shards, &with_chunk(&options, chunk), &mut choices);
        return;
    }
    let (first, others) = (shards[..1].to_vec(), shards[1..].to_vec());
    let (truth, predictions) = match task {
        1 if shards.len() > 1 => (Some(first), vec![others]),
        2 if shards.len() > 1 => (None, vec![first, others]),
        _ => (None, vec![shards]),
    };
    let (state, request) = (state(&mut choices, predictions.len()), request(&mut choices));
    let options = Options { names: request.names(), ..options };
    let [whole, pieces] = [WHOLE, chunk].map(|chunk| {
        let options = with_chunk(&options, chunk);
        let files = Files {
            predictions: predictions.clone(),
            truth: truth.clone(),
            options,
            listing: None,
        };
        let counted = ingest::count_files(&runtime, &state, &files, &request).map_err(message)?;
        let view = counted.state.view(&runtime, 0, state.systems() - 1).map_err(message)?;
        let cells = view.cells.iter().map(|entry| (entry.cell, entry.sums.rows));
        Ok::<_, String>((Vec::from_iter(cells), view.labels.to_vec(), counted.messages))
    });
    // Of two faults, either may be met first.
    assert!(whole == pieces || whole.is_err() && pieces.is_err(), "{whole:?} but {pieces:?}");
});

fn options(choices: &mut Choices) -> Options {
    let mut options = Options::default();
    let formats = [Format::Csv, Format::Tsv, Format::Lines, Format::JsonLines, Format::Json];
    let encodings = ["cp1252", "shift_jis", "utf-16", "iso2022jp"];
    for _ in 0..2 {
        match choices.below(8) {
            1 => options.format = Some(choices.among(&formats)),
            2 => options.delimiter = Some(choices.among(&[",", "tab", " ", "::"]).into()),
            3 => options.header = Some(choices.flag()),
            4 => options.skip_rows = Some(choices.below(3)),
            5 => options.encoding = Some(choices.among(&encodings).into()),
            6 => options.escape = Some(b'\\'),
            _ => {}
        }
    }
    options
}

fn state(choices: &mut Choices, tables: usize) -> LabelState {
    let missing = choices.among(&[MissingRule::Error, MissingRule::Drop, MissingRule::Wrong]);
    let rules = Rules { missing, ..Rules::default() };
    let mut spec = LabelSpec::new(hitmiss_core::labels::Resolver::new(rules, true).unwrap().into());
    spec.threshold = (choices.below(4) == 1).then_some(0.5);
    let state = LabelState::new(spec);
    if tables == 1 { state } else { state.naming(vec!["a".into(), "b".into()]).unwrap() }
}

fn request(choices: &mut Choices) -> Request {
    let mut request = Request::default();
    let (first, last) = (ColumnRef::Position(0), ColumnRef::Position(-1));
    if choices.flag() {
        (request.truth, request.preds) = (Some(first.clone()), vec![last.clone()]);
    }
    match choices.below(8) {
        1 => request.weight = Some(last),
        2 => request.group = Some(first),
        3 => request.slice = Some(last),
        4 => request.id = Some(first),
        5 => request.preds = vec![ColumnRef::Name("a.0".into())],
        6 => request.preds = vec![ColumnRef::Name("*".into())],
        7 => request.conditions = vec![Condition { column: first, values: vec![Label::Int(1)] }],
        _ => {}
    }
    request
}

fn read_documents(
    runtime: &Runtime,
    shards: &[&dyn Shard],
    options: &Options,
    choices: &mut Choices,
) {
    let labelling = choices.among(&[Labelling::Unused, Labelling::Copied, Labelling::Learned]);
    let wanted = Wanted {
        text: None,
        label: None,
        id: None,
        keep: Vec::new(),
        weight: None,
        conditions: Vec::new(),
        labelling,
    };
    let outcome = DocumentReader::open(runtime, shards, options, &wanted).and_then(|documents| {
        documents.read(runtime, |columns| {
            assert!(columns.iter().all(|column| column.len() == columns[0].len()));
            Ok(())
        })
    });
    _ = outcome.map_err(message);
}

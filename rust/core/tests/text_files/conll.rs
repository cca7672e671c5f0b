//! The reader against a plain splitter, and one example of each odd line.

use std::io::Cursor;

use hitmiss_core::io::DOCSTART;
use hitmiss_core::io::{ChunkSizes, Format, Heading, Options, Place, open, scan};
use hitmiss_core::prelude::*;

/// A sentence's first line, and the items of each column. A document is one item.
type Sentence = (u64, Vec<Vec<String>>);

fn options() -> Options {
    let names = vec![DOCSTART.into()];
    Options { sentences: true, names, ..Options::default() }
}

fn read(text: &str, sizes: ChunkSizes, simd: Backend) -> hitmiss_core::Result<Vec<Sentence>> {
    let runtime = Runtime::new(2, simd);
    let options = Options { format: Some(Format::Conll), sizes, ..options() };
    let source = open("f", Box::new(Cursor::new(text.to_owned())), &options, &runtime)?;
    let wanted = Vec::from_iter(0..source.columns.len());
    let mut found = [Vec::new(), Vec::new()];
    scan(source, &wanted, &runtime, &mut found, |found, rows| {
        for row in 0..rows.columns[0].len() {
            let cell = |&slot: &usize| {
                let (items, range) = match rows.columns[slot].clone() {
                    Column::List(list) => {
                        let range = list.get(row).unwrap();
                        (*list.items, range)
                    }
                    plain => (plain, row..row + 1),
                };
                let Column::Text(text) = items else { panic!("not text") };
                range.map(|at| String::from_utf8_lossy(text.get(at)).into()).collect()
            };
            let Place::Line(line) = (rows.place)(0, row) else { panic!("no line") };
            found.push((line, wanted.iter().map(cell).collect()));
        }
        Ok(())
    })?;
    let mut sentences = found.concat();
    sentences.sort();
    Ok(sentences)
}

fn reference(text: &str, width: usize) -> Vec<Sentence> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace())));
    let has_documents = lines.iter().any(|words| words.first() == Some(&DOCSTART));
    let (mut sentences, mut is_open, mut document) = (Vec::<Sentence>::new(), false, 0);
    for (words, number) in lines.iter().zip(1..) {
        if words.first().is_none_or(|first| *first == DOCSTART) {
            (is_open, document) = (false, document + usize::from(!words.is_empty()));
            continue;
        }
        if !std::mem::replace(&mut is_open, true) {
            let mut columns = vec![Vec::new(); width];
            columns.extend(has_documents.then(|| vec![format!("f:{document}")]));
            sentences.push((number, columns));
        }
        let columns = &mut sentences.last_mut().unwrap().1;
        columns.iter_mut().zip(words).for_each(|(column, word)| column.push(word.to_string()));
    }
    sentences
}

#[test]
fn random_files_are_split_as_the_reference_splits_them() {
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let tokens = ["a", "#", "\"", ",", "猫", "O", "-DOCSTART-x", "x-DOCSTART-", "[", "'s"];
    let breaks = ["", "", " ", "\t", DOCSTART, " -DOCSTART- -DOCSTART- O"];
    for _ in 0..60 {
        let (width, gap) = (1 + below(4), ["\t", " ", "  ", " \t"][below(4)]);
        let (mut text, lines) = (String::new(), 1 + below(40));
        for line in 0..lines {
            if line + 1 < lines && below(3) == 0 {
                text += breaks[below(breaks.len())];
            } else {
                text += tokens[below(tokens.len())];
                (1..width).for_each(|_| text.extend([gap, ["O", "B-X", "I-long-type"][below(3)]]));
            }
            text += ["\n", "\r\n", "\r", " \n", ""][below(if line + 1 < lines { 4 } else { 5 })];
        }
        let expected = reference(&text, width);
        for (chunk, simd) in
            (1..=text.len() + 1).zip(Vec::from_iter(Backend::available()).iter().cycle())
        {
            let found = read(&text, ChunkSizes { chunk, ..ChunkSizes::default() }, *simd).unwrap();
            assert_eq!(found, expected, "{text:?} in chunks of {chunk}");
        }
    }
}

fn shown(text: &str) -> String {
    match read(text, ChunkSizes::default(), Backend::best()) {
        Ok(sentences) => {
            let columns = sentences.iter().flat_map(|(_, columns)| columns);
            Vec::from_iter(columns.map(|items| items.join("/"))).join("; ")
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_token_may_hold_spaces_or_be_blank() {
    assert_eq!(shown("a O O\nNew  York B-X O\nb O O"), "a/New  York/b; O/B-X/O; O/O/O");
    assert_eq!(shown("a\tO\nNew York\tB-a b\n \tO\nb O\nc\tO"), "a/New York//b/c; O/B-a b/O/O/O");
    assert_eq!(shown("\u{feff}a NN O\tB-X\n"), "a; NN; O; B-X");
}

#[test]
fn a_line_that_lost_or_gained_a_tag_is_refused() {
    for text in [
        "a O O\nb O\n",
        "a\tO\tO\nb\t\tO\n",
        "a\tO\nNew York\t\n",
        "a\tO\n\tb\n",
        "a O\nb O B-X\nc O\n",
        "a O\nb O 0.9\nc O\n",
        "a\tO\nb\tc\tO\nd\tO\n",
        "O\nb O\nO\n",
    ] {
        assert!(shown(text).starts_with("f, line 2: the line has "), "{text:?}");
    }
}

#[test]
fn comments_are_refused() {
    for text in ["# sent_id = 1\n# text = a\na O\n", "# sent_id = 1\na b c O\n", "# id 1\na\tO"] {
        assert!(shown(text).starts_with("f, line 1: the line is a comment"), "{text:?}");
    }
}

#[test]
fn a_sentence_past_the_limit_is_refused_with_its_line() {
    let text = "a O\n\n".to_owned() + &"b O\n".repeat(100);
    let error = read(&text, ChunkSizes { chunk: 16, record: 64 }, Backend::best()).unwrap_err();
    assert!(error.to_string().starts_with("f, line 3: the sentence is longer"), "{error}");
}

#[test]
fn plain_text_is_conll_unless_it_is_named_or_headed_as_a_table() {
    let is_conll = |name, text: &'static str| {
        let runtime = Runtime::new(1, Backend::best());
        let source = open(name, Box::new(text.as_bytes()), &options(), &runtime).unwrap();
        source.heading == Heading::Conll
    };
    for text in ["Gold\tO\n", "id B-X\n", "-DOCSTART-\n\na O\n", "[\tO\n", "Paris\tLOC\n"] {
        assert!(is_conll("a.tsv", text) && is_conll("a", text), "{text:?}");
    }
    for text in ["label\tpred\nO O\tO O\n", "label,pred\nO O,O O\n", "{\"label\": [\"O\"]}\n"] {
        assert!(!is_conll("a.tsv", text) && !is_conll("a", text), "{text:?}");
    }
    assert!(!is_conll("a.csv.gz", "O O,O O\n"));
}

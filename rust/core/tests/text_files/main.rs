//! One example of each kind of text file, from its bytes to its rows.

mod conll;
mod delimited;
mod json;

use std::io::{Cursor, Read, Write};

use hitmiss_core::io::*;
use hitmiss_core::prelude::*;

pub struct Parsed {
    pub columns: Vec<String>,
    pub heading: Heading,
    /// Each row's line and cells.
    pub rows: Vec<(usize, Vec<String>)>,
    pub warnings: Vec<String>,
}

pub fn options() -> Options {
    Options {
        usual_names: Some(|name| {
            ["id", "label", "pred", "gold", "true"].contains(&&*name.to_lowercase())
        }),
        ..Options::default()
    }
}

pub fn table(
    input: impl Read + Send + 'static,
    options: &Options,
    runtime: &Runtime,
) -> Result<Parsed> {
    let options = Options { remarks: Remarks::default(), ..options.clone() };
    let source = open("f", Box::new(input), &options, runtime)?;
    let (columns, heading) = (source.columns.to_vec(), source.heading);
    let wanted: Vec<_> = (0..columns.len()).collect();
    let mut found = vec![Vec::new(); runtime.threads];
    scan(source, &wanted, runtime, &mut found, |found, rows| {
        let cell = |slot: usize, row| {
            let Column::Text(text) = rows.columns[slot].clone() else { panic!("not text") };
            (text.decode.label)(text.get(row)).as_ref().map(Label::plain).map_err(Clone::clone)
        };
        for row in 0..rows.columns[0].len() {
            let cells: Result<_, _> = wanted.iter().map(|&slot| cell(slot, row)).collect();
            let Place::Line(line) = (rows.place)(0, row) else { panic!("no line") };
            found.push((line as usize, cells.map_err(hitmiss_core::Error::input)?));
        }
        Ok(())
    })?;
    let mut rows = found.concat();
    rows.sort();
    let warnings = Vec::from_iter(options.remarks.messages("f").err().map(|own| own.to_string()));
    Ok(Parsed { columns, heading, rows, warnings })
}

/// The names if any, then the rows, then `!` if there is a warning. Chunk size must not matter.
fn shown(bytes: impl AsRef<[u8]>, options: &Options) -> String {
    let [first, others @ ..] = [1 << 18, 1, 2, 7].map(|chunk| {
        let options = Options { sizes: ChunkSizes { chunk, ..options.sizes }, ..options.clone() };
        let runtime = Runtime::new(2, Backend::best());
        match table(Cursor::new(bytes.as_ref().to_vec()), &options, &runtime) {
            Err(error) => error.to_string(),
            Ok(Parsed { columns, heading, rows, warnings }) => {
                let names = (heading == Heading::Named).then(|| columns.join("/") + ": ");
                let rows: Vec<_> = (rows.iter())
                    .map(|(_, row)| Vec::from_iter(row.iter().map(|cell| cell.trim())).join("/"))
                    .collect();
                names.unwrap_or_default() + &rows.join("; ") + &"!".repeat(warnings.len())
            }
        }
    });
    assert!(others.iter().all(|other| *other == first), "{first} but also {others:?}");
    first
}

fn check(options: &Options, cases: &[(&str, &str)]) {
    let found: Vec<_> = cases.iter().map(|&(text, _)| (text, shown(text, options))).collect();
    let wrong: Vec<_> = found.iter().zip(cases).filter(|(found, case)| found.1 != case.1).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn assert_holds(message: String, part: &str) {
    assert!(message.contains(part), "{message}");
}

const CLEAN: &str = "label,pred\na,b\nc,d\n";
const ROWS: &str = "label/pred: a/b; c/d";

#[test]
fn delimiters_and_titles_give_the_clean_rows() {
    let delimited = ["\t", ";", "|", " ||| ", " ", "   ", " , "].map(|d| CLEAN.replace(',', d));
    let titles = [
        "Results\n\n",
        "Pred\n",
        "Run 3,\n,\n",
        "# gold, silver\n",
        "My pred list\n",
        "# ",
        "sep=,\r\n",
    ];
    let titled = titles.map(|title| format!("{title}{CLEAN}"));
    let others = [
        "sep=:\nlabel:pred\na:b\nc:d",
        "label \t pred \na , b \nc , d \n",
        "label ||| pred\na ||| b\n\nlabel ||| pred\nc ||| d",
        "\"label\" \"pred\"\n\"a\" b\n c \"d\"\n",
    ];
    let texts = delimited.iter().chain(&titled).map(String::as_str).chain(others);
    check(&options(), &Vec::from_iter(texts.map(|text| (text, ROWS))));
}

#[test]
fn a_first_row_without_a_known_name_is_data() {
    check(
        &options(),
        &[
            ("a,b\na,b\n", "a/b; a/b"),
            ("a,b\ngold,c\nd,e\n", "a/b; gold/c; d/e"),
            ("gold,b\ngold,c\n", "gold/b; gold/c"),
            ("1\tTopic(e1,e2)\r\n2\tOther\r\n", "1/Topic(e1,e2); 2/Other"),
            ("1 ||| a , b\n0 ||| \"c , d\n", "1/a , b; 0/\"c , d"),
            ("a\t\"open\nb\tx\nc\ty\n", "a/\"open; b/x; c/y"),
            ("0 1\n1 1\n", "0/1; 1/1"),
            ("cat dog\ndog dog\n", "cat/dog; dog/dog"),
            ("0,0\n0,12\n0,0\n", "0/0; 0/12; 0/0"),
            ("1;0,25\n0;0,5\n", "1/0.25; 0/0.5"),
            ("[1],[2]\n[2],[2]\n", "[1]/[2]; [2]/[2]"),
            ("Run,3\nlabel,pred\na,b\n", "label/pred: a/b!"),
        ],
    );
}

#[test]
fn one_label_on_each_line_stays_whole_and_in_place() {
    check(
        &options(),
        &[
            ("Topic(e1,e2)\nTopic(e2,e1)\n", "Topic(e1,e2); Topic(e2,e1)"),
            ("very good\nvery bad\n", "very good; very bad"),
            ("[bold]\nx\n", "[bold]; x"),
            ("0,25\n0,5\n1\n", "0.25; 0.5; 1!"),
            ("a, b\nc, d\ne\n", "a, b; c, d; e!"),
            ("\na\r\n\r\n\rb\n\n \n\r\n", "; a; ; ; b"),
            ("\nlabel\na,b\nc,d\n", "label: a,b; c,d!"),
            ("label\n\"a,\nb\"\n\nc\n\n", "label: a,\nb; ; c"),
            ("gold\nsilver\ngold\n", "gold: silver; gold"),
            ("true\nfalse\n", "true; false"),
        ],
    );
}

#[test]
fn fast_text_loses_its_prefix() {
    check(
        &options(),
        &[
            ("__label__a x, y\n\n__label__b\tz\n", "label/text: a/x, y; b/z"),
            ("__label__a\n\n__label__b\n", "a; ; b"),
        ],
    );
    assert_holds(shown("__label__a x\ny\n", &options()), "line 2: the line does not start");
}

#[test]
fn options_outrank_guesses() {
    check(&Options { header: Some(false), ..options() }, &[(CLEAN, "label/pred; a/b; c/d")]);
    check(&Options { header: Some(true), ..options() }, &[("x,y\na,b\n", "x/y: a/b")]);
    check(&Options { skip_rows: Some(2), ..options() }, &[("x\r\ny,z\r\na,b\n", "a/b")]);
    check(&Options { delimiter: Some("::".into()), ..options() }, &[("a,b::c\n", "a,b/c")]);
    check(&Options { delimiter: Some(",".into()), ..options() }, &[("0,2\n0,3\n", "0/2; 0/3")]);
    check(&Options { format: Some(Format::Lines), ..options() }, &[("a,b\nc,d\n", "a,b; c,d")]);
    let named = Options { names: vec!["X".into(), "1".into()], ..options() };
    check(&named, &[("x,y\na,b\n", "x/y: a/b"), ("1,2\n3,4\n", "1/2; 3/4")]);
    let long = "title\r\n".repeat(20_000) + CLEAN + "e\n";
    assert_holds(shown(long, &Options { skip_rows: Some(20_000), ..options() }), "line 20004:");
}

#[test]
fn compressed_streams_are_read_whole_or_refused() {
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), <_>::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let zstd = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    for pack in [gzip, zstd] {
        let packed = [pack(CLEAN), pack("e,f\n")].concat();
        assert_eq!(shown(&packed, &options()), format!("{ROWS}; e/f"));
        assert_holds(shown(&packed[..packed.len() - 2], &options()), "data is cut off");
        let long = [pack(&CLEAN.repeat(3000)), b"what follows is not packed".into()].concat();
        assert_holds(shown(long, &options()), "f, line 9001: the");
    }
}

#[test]
fn binary_formats_are_named() {
    assert_holds(shown(b"BZh91AY&SY", &options()), "bz2");
    assert_holds(shown(b"\x80\x04\x95", &options()), "pickle");
    assert_holds(shown(b"PAR1\x15\x04", &options()), "Parquet");
    assert_holds(shown([0; 99], &options()), "not text");
    assert_eq!(shown("PAR1\nPK\n", &options()), "PAR1; PK");
}

#[test]
fn encodings_are_decoded_strictly() {
    for mark in ["", "\u{feff}"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = format!("{mark}{CLEAN}").encode_utf16().flat_map(order).collect();
            assert_eq!(shown(&bytes, &options()), ROWS);
            assert_holds(shown(&bytes[..bytes.len() - 1], &options()), "line 3: the text is not");
        }
    }
    let with = |name: &str| Options { encoding: Some(name.into()), ..options() };
    let cases: [(_, &[u8], _); 5] = [
        ("cp1252", b"\x80", "€"),
        ("latin-1", b"\xe9", "é"),
        ("shift_jis", b"\x94\x4c", "猫"),
        ("cp949", b"\xb0\xb3", "개"),
        ("euc_kr", b"\xb0\xb3", "개"),
    ];
    for (name, bytes, text) in cases {
        let file = [b"label,pred\na,", bytes].concat();
        assert_eq!(shown(&file, &with(name)), format!("label/pred: a/{text}"));
        assert_holds(shown(&file, &with("utf-8-sig")), "encoding=");
    }
    assert_holds(shown(CLEAN, &with("klingon")), "'klingon' is not an encoding");
}

//! CoNLL columns: a token and its tags on each line, and a blank line after each sentence.
//!
//! A row is a sentence, and each column holds lists. One thread at a time reads a chunk and finds
//! its last blank line; all of them split chunks into fields. For a task of labels, a row of
//! CoNLL-U is a token.

mod layout;
mod sentences;

use layout::{ConllLayout, Fields, UNIVERSAL, field, has_token};
use sentences::{Position, Sentences, count_documents, cut};

use super::delimited::{DECODE_VERBATIM, MOST_FIELDS};
use super::stream::chunks::{Chunk, Chunker, is_line_end};
use super::stream::lookahead::Lookahead;
use super::{Consumer, Heading, Options, Source, Worker};
use crate::column::Decode;
use crate::prelude::*;

pub use layout::{is_tag, is_universal, starts_document};

/// What a line starts with that stands before a document, and the column that numbers those.
pub const DOCSTART: &str = "-DOCSTART-";

pub(super) const DECODE: Decode = Decode { name: "conll", ..DECODE_VERBATIM };

/// The most lines from which the layout is found.
const SAMPLED: usize = 1000;
/// The most values that [`Source::peek`] shows.
const PEEKED: usize = 20;
/// How far into a file its first `-DOCSTART-` line is looked for.
const FIRST_DOCUMENT: usize = 4 << 20;

/// The whole lines that the stream has shown so far, if they have a token.
fn token_lines<'a>(stream: &'a Lookahead) -> impl Iterator<Item = &'a [u8]> {
    let mut lines = stream.bytes.split(|&byte| is_line_end(byte));
    if !stream.is_last {
        lines.next_back();
    }
    lines.filter(|line| has_token(line))
}

pub fn open(mut stream: Lookahead, options: &Options) -> Result<Source> {
    let (name, limit) = (stream.name, options.sizes.record);
    let is_universal = is_universal(name, &stream.bytes);
    if !options.sentences && !is_universal {
        refuse!(
            at name =>
            "CoNLL columns are read only for entities";
            "score those with {AS_SPANS} (the class Spans), or leave out {INPUT_FORMAT}"
        );
    } else if options.header == Some(true) {
        refuse!(
            at name =>
            "CoNLL columns have no header";
            "leave out {HEADER}, and skip any lines above the tokens with {SKIP_ROWS}"
        );
    }
    let wants_documents = options.names.iter().any(|name| name.eq_ignore_ascii_case(DOCSTART));
    let lacks_documents =
        |stream: &Lookahead| wants_documents && count_documents(&stream.bytes) == 0;
    while !stream.is_last
        && (token_lines(&stream).nth(PEEKED).is_none() && stream.bytes.len() <= limit
            || lacks_documents(&stream) && stream.bytes.len() < FIRST_DOCUMENT)
    {
        stream.fill(2 * stream.bytes.len() + 1)?;
    }
    let lines = Vec::from_iter(token_lines(&stream).take(SAMPLED));
    if lines.is_empty() && stream.is_last {
        let problem = message!("{name} has no tokens"; "it needs at least one sentence");
        return Err(problem.of(Kind::NoRows).into());
    }
    let layout = if is_universal { ConllLayout::UNIVERSAL } else { ConllLayout::of(&lines) };
    if lines.is_empty() || layout.width > MOST_FIELDS {
        refuse!(
            at name =>
            "its first lines are not CoNLL columns";
            "write each token on a line of its own, or give another {INPUT_FORMAT}"
        );
    }
    let mut fields = Fields::new();
    let cells = |line: &&[u8]| {
        layout.read(line, &mut fields).ok().filter(|()| !layout.skips(line))?;
        Some(fields.iter().map(|&span| String::from_utf8_lossy(field(line, span)).into()).collect())
    };
    let first_tokens: Vec<Vec<String>> = lines.iter().filter_map(cells).take(PEEKED).collect();
    let mut columns = Vec::from_iter((0..layout.width).map(|column| column.to_string()));
    if is_universal {
        columns = UNIVERSAL.map(String::from).into();
    }
    columns.extend((wants_documents && !lacks_documents(&stream)).then(|| DOCSTART.into()));
    let mut chunker = stream.into_chunker(options.sizes);
    chunker.record = ("sentence", "put a blank line after each sentence");
    let rows_are_tokens = !options.sentences;
    let heading = if rows_are_tokens { Heading::Named } else { Heading::Conll };
    // The values are those of the first tokens, whatever their sentences.
    let peek = move |at| first_tokens.iter().filter_map(|fields| fields.get(at).cloned()).collect();
    let shared = Arc::new(SharedFile { name: name.into(), layout, unread: (chunker, 0).into() });
    let start = move |wanted: &[usize], threads| {
        let worker = |_| {
            let (shared, sentences) = (shared.clone(), Sentences::new(wanted, rows_are_tokens));
            Box::new(ConllWorker { shared, chunk: Chunk::default(), documents: 0, sentences }) as _
        };
        Ok((0..threads).map(worker).collect())
    };
    Ok(Source { stored: layout.width, ..Source::new((name, columns, heading), peek, start) })
}

struct SharedFile {
    name: String,
    layout: ConllLayout,

    /// The rest of the file, and how many documents have started before it.
    unread: Mutex<(Chunker, u64)>,
}

struct ConllWorker {
    shared: Arc<SharedFile>,
    chunk: Chunk,
    /// How many documents have started before the chunk.
    documents: u64,
    sentences: Sentences,
}

impl Worker for ConllWorker {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let (chunker, documents) = &mut *lock(&self.shared.unread);
        let has_more = chunker.next(&mut self.chunk, runtime, cut)?;
        self.documents = *documents;
        if self.sentences.wanted.contains(&self.shared.layout.width) {
            *documents += count_documents(&self.chunk.view().bytes[..self.chunk.end]);
        }
        Ok(has_more)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let (Self { shared, chunk, documents, sentences }, simd) = (self, runtime.simd);
        let bytes = &chunk.view().bytes[..chunk.end];
        let position = Position { line: chunk.line_at(0, simd), documents: *documents };
        let outcome = sentences.split(&shared.name, shared.layout, bytes, position, simd);
        // The sentences before a fault are passed on first, since one may hold an earlier error.
        if !sentences.is_empty() {
            sentences.show(bytes, shared.layout.width, consume)?;
        }
        Ok(outcome?)
    }
}

//! Finds the sentences of a chunk.

use std::io::Write;

use memchr::{memmem, memrchr2};

use super::layout::{ConllLayout, Fields, has_token, is_blank, starts_document};
use super::{DECODE, DOCSTART};
use crate::column::{Bounds, Decode, List};
use crate::io::delimited::find_lines;
use crate::io::stream::chunks::ByteWindow;
use crate::io::{Consumer, Place, Rows};
use crate::prelude::*;

fn line_start(bytes: &[u8], at: usize) -> usize {
    memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |end| end + 1)
}

/// Where the last blank line of `view` ends, or 0 if it has none.
pub fn cut(ByteWindow { bytes, is_last }: ByteWindow) -> usize {
    if is_last {
        return bytes.len();
    }
    let mut end = line_start(bytes, bytes.len());
    while end > 0 {
        let text_end = end - 1 - usize::from(bytes[..end].ends_with(b"\r\n"));
        let start = line_start(bytes, text_end);
        if is_blank(&bytes[start..text_end]) {
            break;
        }
        end = start;
    }
    end
}

/// How many lines of `bytes` start a document.
pub fn count_documents(bytes: &[u8]) -> u64 {
    // Each search for the start of a line stops at the previous match.
    let mut searched = 0;
    let starts = memmem::find_iter(bytes, DOCSTART).filter(|&at| {
        let from = std::mem::replace(&mut searched, at + DOCSTART.len());
        let start = from + line_start(&bytes[from..], at - from);
        (start > from || from == 0) && starts_document(&bytes[start..])
    });
    starts.count() as u64
}

/// Where a chunk stands in its file.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub line: u64,
    /// How many documents have started before it.
    pub documents: u64,
}

/// The wanted columns of one chunk. The column after the stored ones holds the documents.
#[derive(Default)]
pub struct Sentences {
    pub wanted: Vec<usize>,
    rows_are_tokens: bool,
    /// For each wanted column, the span of each token's field, or of each sentence's document.
    spans: Vec<Vec<[u32; 2]>>,
    bounds: Vec<Bounds>,
    first_lines: Vec<u64>,
    /// The names of the documents, end to end.
    documents: Vec<u8>,
    lines: Vec<[u32; 2]>,
    fields: Fields,
}

impl Sentences {
    pub fn new(wanted: &[usize], rows_are_tokens: bool) -> Self {
        let spans = vec![Vec::new(); wanted.len()];
        Self { wanted: wanted.into(), rows_are_tokens, spans, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
    }

    /// Reads the sentences of `bytes`, up to the first that has a bad line.
    ///
    /// A document is named after `file`, so that those of two shards are never taken for one.
    pub fn split(
        &mut self,
        file: &str,
        layout: ConllLayout,
        bytes: &[u8],
        position: Position,
        simd: Backend,
    ) -> Result<(), Message> {
        let Self { wanted, rows_are_tokens, spans, bounds, first_lines, documents, lines, fields } =
            self;
        spans.iter_mut().for_each(Vec::clear);
        bounds.clear();
        first_lines.clear();
        documents.clear();
        lines.clear();
        find_lines(bytes, simd, lines);
        let (mut document, mut name) = (position.documents, None);
        let (mut tokens, mut number) = (0, position.line);
        let text = |&[start, end]: &[u32; 2]| &bytes[start as usize..end as usize];
        let mut rest = &lines[..];
        while let Some(first) = rest.first() {
            let len = rest.iter().take_while(|line| has_token(text(line))).count();
            let mut count = 0;
            for (line, number) in rest[..len].iter().zip(number..) {
                if layout.skips(text(line)) {
                    continue;
                }
                if let Err(problem) = layout.read(text(line), fields) {
                    let stored = spans.iter_mut().zip(&*wanted).filter(|own| *own.1 < layout.width);
                    stored.for_each(|(spans, _)| spans.truncate(tokens));
                    return Err(problem.at(format!("{file}, line {number}")));
                }
                for (spans, &column) in spans.iter_mut().zip(&*wanted) {
                    spans.extend(fields.get(column).map(|span| span.map(|at| line[0] + at)));
                }
                first_lines.extend((*rows_are_tokens || count == 0).then_some(number));
                count += 1;
            }
            if count > 0 {
                bounds.push([tokens, tokens + count]);
                for (spans, _) in
                    spans.iter_mut().zip(&*wanted).filter(|own| *own.1 == layout.width)
                {
                    spans.push(*name.get_or_insert_with(|| {
                        let start = documents.len() as u32;
                        _ = write!(documents, "{file}:{document}");
                        [start, documents.len() as u32]
                    }));
                }
            } else if starts_document(text(first)) {
                (document, name) = (document + 1, None);
            }
            let used = len.max(1);
            (tokens, number, rest) = (tokens + count, number + used as u64, &rest[used..]);
        }
        Ok(())
    }

    /// Shows `consume` the sentences that were split from `bytes`, which has `width` columns.
    pub fn show(&self, bytes: &[u8], width: usize, consume: Consumer) -> crate::Result<()> {
        let columns = self.wanted.iter().zip(&self.spans).map(|(&column, spans)| {
            let text = |bytes, decode| Column::spans(spans, bytes, decode);
            match column < width {
                true if self.rows_are_tokens => text(bytes, DECODE),
                true => Column::List(List::new(&self.bounds, text(bytes, DECODE))),
                false => text(&self.documents, Decode::UTF8),
            }
        });
        consume(&Rows {
            columns: columns.collect(),
            place: &|_, row| Place::Line(self.first_lines[row]),
        })
    }
}

//! CSV and TSV with a header.
//!
//! One thread at a time reads a chunk and finds its last whole record; all of them split chunks
//! into fields. A field stays where it was read, quotes and all, until a consumer decodes it.

mod blocks;
mod header;
mod record;
mod split;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use header::Header;
use split::Splitter;

use super::chunks::{Chunk, Chunker};
use super::{Rows, Sizes, Source};
use crate::Result;
use crate::column::{Column, Text, TextLayout};
use crate::parallel::Runtime;
use crate::simd::Backend;

pub struct Delimited<R> {
    name: String,
    header: Header,
    chunker: Chunker<R>,
}

impl<R: Read> Delimited<R> {
    /// Reads the header, which also tells the delimiter.
    pub fn open(name: &str, input: R, sizes: Sizes, runtime: &Runtime) -> Result<Self> {
        let mut chunker = Chunker::new(name, input, sizes, runtime)?;
        let header = Header::read(name, &mut chunker, runtime)?;
        Ok(Self { name: name.into(), header, chunker })
    }
}

impl<R: Read + Send> Source for Delimited<R> {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[String] {
        &self.header.names
    }

    fn scan<S: Send>(
        self,
        wanted: &[usize],
        runtime: &Runtime,
        states: &mut [S],
        consume: impl Fn(&mut S, &dyn Rows) -> Result<()> + Sync,
    ) -> Result<Vec<String>> {
        let (Self { name, header, mut chunker }, simd) = (self, runtime.simd);
        let worker = |state| (state, Chunk::default(), Splitter::new(&header, wanted));
        let mut workers: Vec<_> = states.iter_mut().map(worker).collect();
        let first_doubt = AtomicU64::new(u64::MAX);
        runtime.pump(
            &mut workers,
            |(_, chunk, _)| {
                let more =
                    chunker.next(chunk, runtime, |view| blocks::cut(header.dialect, view, simd));
                Ok(more?.then_some(()))
            },
            |(state, chunk, splitter), ()| {
                let outcome = splitter.split(chunk, simd);
                if let Some(at) = splitter.doubt {
                    first_doubt.fetch_min(chunk.line_at(at, simd), Relaxed);
                }
                // The rows before a fault may hold an earlier one.
                if !splitter.spans[0].is_empty() {
                    consume(state, &Batch { chunk, spans: &splitter.spans, simd })?;
                }
                outcome.map_err(|fault| fault.in_file(&name, chunk, simd))
            },
        )?;
        Ok(match first_doubt.into_inner() {
            u64::MAX => Vec::new(),
            line => vec![format!(
                "{name}, line {line}: a pair of quotes spans lines that are each a whole row, so \
                 they were read as separate rows; if they are one row, save the file as CSV"
            )],
        })
    }
}

struct Batch<'a> {
    chunk: &'a Chunk,
    spans: &'a [Vec<[u32; 2]>],
    simd: Backend,
}

impl Rows for Batch<'_> {
    fn column(&self, slot: usize) -> Column<'_> {
        let layout = TextLayout::Spans { spans: &self.spans[slot], bytes: self.chunk.view().bytes };
        Column::Text(Text { layout, decode: record::DECODE })
    }

    fn place(&self, slot: usize, row: usize) -> String {
        format!("line {}", self.chunk.line_at(self.spans[slot][row][0] as usize, self.simd))
    }
}

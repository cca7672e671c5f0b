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
use std::sync::{Arc, Mutex};

use header::Header;
use split::Splitter;

use super::chunks::{Chunk, Chunker, View};
use super::{Consumer, Heading, Place, Rows, Sizes, Source, Worker};
use crate::Result;
use crate::column::{Column, Text, TextLayout};
use crate::parallel::{Runtime, lock};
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

impl<R: Read + Send + 'static> Source for Delimited<R> {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[String] {
        &self.header.names
    }

    fn heading(&self) -> Heading {
        Heading::Named
    }

    fn peek(&self, _: usize) -> Vec<String> {
        Vec::new()
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let header = Arc::new(self.header);
        let chunker = Mutex::new(self.chunker);
        let shared = Arc::new(Shared {
            name: self.name,
            header: header.clone(),
            chunker,
            first_doubt: u64::MAX.into(),
        });
        let worker = |_| -> Box<dyn Worker> {
            let splitter = Splitter::new(header.clone(), wanted);
            Box::new(Reader { shared: shared.clone(), chunk: Chunk::default(), splitter })
        };
        Ok((0..threads).map(worker).collect())
    }
}

struct Shared<R> {
    name: String,
    header: Arc<Header>,
    chunker: Mutex<Chunker<R>>,
    first_doubt: AtomicU64,
}

struct Reader<R> {
    shared: Arc<Shared<R>>,
    chunk: Chunk,
    splitter: Splitter,
}

impl<R: Read + Send> Worker for Reader<R> {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let cut = |view: View| blocks::cut(self.shared.header.dialect, view, runtime.simd);
        lock(&self.shared.chunker).next(&mut self.chunk, runtime, cut)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let (Self { shared, chunk, splitter }, simd) = (self, runtime.simd);
        let outcome = splitter.split(chunk, simd);
        if let Some(at) = splitter.doubt {
            shared.first_doubt.fetch_min(chunk.line_at(at, simd), Relaxed);
        }
        // The rows before a fault may hold an earlier one.
        if !splitter.spans[0].is_empty() {
            consume(&Batch { chunk, spans: &splitter.spans, simd })?;
        }
        outcome.map_err(|fault| fault.in_file(&shared.name, chunk, simd))
    }

    fn warnings(&self) -> Vec<String> {
        match self.shared.first_doubt.load(Relaxed) {
            u64::MAX => Vec::new(),
            line => vec![format!(
                "{}, line {line}: a pair of quotes spans lines that are each a whole row, so \
                 they were read as separate rows; if they are one row, save the file as CSV",
                self.shared.name
            )],
        }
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

    fn place(&self, slot: usize, row: usize) -> Place {
        Place::Line(self.chunk.line_at(self.spans[slot][row][0] as usize, self.simd))
    }
}

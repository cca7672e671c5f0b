//! Cuts a stream of text into chunks of whole records, in bounded memory.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use crate::prelude::*;

pub type ByteStream = Box<dyn Read + Send>;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug)]
pub struct ChunkSizes {
    /// The bytes read at a time: few enough to be parsed while they are still in the cache.
    pub chunk: usize,
    /// The longest record that is accepted. Offsets into a chunk must fit in 32 bits.
    pub record: usize,
}

impl Default for ChunkSizes {
    fn default() -> Self {
        Self { chunk: 256 << 10, record: 256 << 20 }
    }
}

/// Text that starts at a record. It never ends between the halves of a CRLF.
#[derive(Clone, Copy)]
pub struct ByteWindow<'a> {
    pub bytes: &'a [u8],
    /// Whether the stream ends where `bytes` does.
    pub is_last: bool,
}

/// A buffer that one thread fills and parses, and then reuses for its next chunk.
#[derive(Default)]
pub struct Chunk {
    buffer: Vec<u8>,
    filled: usize,
    is_last: bool,
    first_line: u64,
    /// Where its records end. What follows was seen when cutting, and starts the next chunk.
    pub end: usize,
}

impl Chunk {
    pub fn view(&self) -> ByteWindow<'_> {
        let bytes = &self.buffer[..self.filled];
        let bytes = bytes.strip_suffix(b"\r").filter(|_| !self.is_last).unwrap_or(bytes);
        ByteWindow { bytes, is_last: self.is_last }
    }

    /// The number, from 1, of the stream's line that holds this byte of the chunk.
    pub fn line_at(&self, offset: usize, simd: Backend) -> u64 {
        self.first_line + count_line_ends(&self.buffer[..offset], simd)
    }
}

pub struct Chunker {
    name: String,
    input: ByteStream,
    sizes: ChunkSizes,
    /// Bytes that were read after the last chunk's records, and start the next chunk.
    rest: Vec<u8>,
    exhausted: bool,
    line: u64,
    /// What a record is called, and what to do about one that is too long.
    pub record: (&'static str, &'static str),
}

impl Chunker {
    /// `input` starts in the line with the number `line`.
    pub fn new(name: &str, input: ByteStream, line: u64, sizes: ChunkSizes) -> Self {
        let record = ("row", "look for a quote that is never closed");
        Self { name: name.into(), input, sizes, rest: Vec::new(), exhausted: false, line, record }
    }

    /// Fills `chunk` with the next records, or returns false if there are none.
    ///
    /// `cut` returns where the last whole record ends, or 0 if it needs more bytes to tell.
    pub fn next(
        &mut self,
        chunk: &mut Chunk,
        runtime: &Runtime,
        mut cut: impl FnMut(ByteWindow) -> usize,
    ) -> Result<bool> {
        let ChunkSizes { chunk: step, record: longest } = self.sizes;
        chunk.buffer.resize(chunk.buffer.len().max(self.rest.len()), 0);
        chunk.buffer[..self.rest.len()].copy_from_slice(&self.rest);
        (chunk.filled, chunk.first_line) = (self.rest.len(), self.line);
        let most = longest + b"\r\n".len();
        let mut size = chunk.filled.max(step);
        loop {
            self.fill(chunk, size.min(most), runtime)?;
            chunk.end = cut(chunk.view());
            if chunk.end > 0 || chunk.is_last {
                break;
            }
            if size >= most {
                let (noun, remedy) = self.record;
                refuse!(
                    "{}, line {}: the {noun} is longer than the limit of {} MB",
                    self.name, self.line, longest >> 20;
                    "{remedy}"
                );
            }
            size *= 2;
        }
        self.rest.clear();
        self.rest.extend_from_slice(&chunk.buffer[chunk.end..chunk.filled]);
        self.line = chunk.line_at(chunk.end, runtime.simd);
        Ok(chunk.end > 0)
    }

    /// Puts back the blank lines that stand just before the input, none of which was read yet.
    pub fn restore_blank_lines(&mut self, count: u64) {
        (self.rest, self.line) = (b"\r\n".repeat(count as usize), self.line - count);
    }

    fn fill(&mut self, chunk: &mut Chunk, size: usize, runtime: &Runtime) -> Result<()> {
        while chunk.filled < size && !self.exhausted {
            runtime.check()?;
            // The buffer is filled in steps, so that a long record neither delays Ctrl-C nor claims
            // memory early.
            let until = size.min(chunk.filled + (4 << 20));
            chunk.buffer.resize(chunk.buffer.len().max(until), 0);
            let (before, free) = chunk.buffer[..until].split_at_mut(chunk.filled);
            let line = || self.line + count_line_ends(before, runtime.simd);
            let count = read_some(&self.name, &mut self.input, free, line)?;
            self.exhausted = count == Some(0);
            chunk.filled += count.unwrap_or(0);
        }
        chunk.is_last = self.exhausted;
        Ok(())
    }
}

/// What is wrong with a stream's content, from a reader that cannot know the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StreamFault(pub Message);

impl From<StreamFault> for io::Error {
    fn from(damage: StreamFault) -> Self {
        Self::new(ErrorKind::InvalidData, damage)
    }
}

/// Reads once. Returns `None` if a signal came first.
pub fn read_some(
    name: &str,
    input: &mut impl Read,
    out: &mut [u8],
    line: impl FnOnce() -> u64,
) -> Result<Option<usize>> {
    match input.read(out).map_err(io::Error::downcast) {
        Ok(count) => Ok(Some(count)),
        Err(Ok(StreamFault(problem))) => Err(problem.at(format!("{name}, line {}", line())).into()),
        Err(Err(error)) if error.kind() == ErrorKind::Interrupted => Ok(None),
        Err(Err(source)) => Err(Error::Io { path: name.into(), source }),
    }
}

/// Where the line after the one that ends at `end` starts.
pub fn after_line_end(bytes: &[u8], end: usize) -> usize {
    bytes.len().min(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")))
}

#[inline(always)]
pub fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The bytes after the last whole block of 64, padded with zeros.
#[inline(always)]
pub fn padded(tail: &[u8]) -> [u8; 64] {
    let mut block = [0; 64];
    block[..tail.len()].copy_from_slice(tail);
    block
}

/// Counts the line ends, of which LF, CRLF and CR are one each.
pub fn count_line_ends(bytes: &[u8], backend: Backend) -> u64 {
    let (blocks, tail) = bytes.as_chunks::<64>();
    let tail = [padded(tail)];
    vectorized!(backend, |simd| {
        let (mut count, mut after_cr) = (0, 0);
        for blocks in [blocks, &tail] {
            for block in blocks {
                let (cr, lf) = (simd.find(block, b'\r'), simd.find(block, b'\n'));
                count += u64::from((cr | lf & !(cr << 1 | after_cr)).count_ones());
                after_cr = cr >> 63;
            }
        }
        count
    })
}

/// A stream of the blocks that `refill` writes, until it returns false.
pub fn generated(
    refill: impl FnMut(&mut Vec<u8>) -> io::Result<bool> + Send + 'static,
) -> ByteStream {
    /// The function, its last block, and whether another may follow.
    struct Blocks<F>(F, Cursor<Vec<u8>>, bool);

    impl<F: FnMut(&mut Vec<u8>) -> io::Result<bool>> Read for Blocks<F> {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            let Self(refill, ready, has_more) = self;
            while *has_more && ready.fill_buf()?.is_empty() {
                ready.get_mut().clear();
                ready.set_position(0);
                *has_more = refill(ready.get_mut())?;
            }
            ready.read(out)
        }
    }
    Box::new(Blocks(refill, Cursor::default(), true))
}

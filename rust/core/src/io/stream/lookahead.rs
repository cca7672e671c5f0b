//! Looks at the start of a stream without losing it.

use std::io::{Cursor, Read};

use memchr::memchr2;

use super::chunks::{ByteStream, ChunkSizes, Chunker, after_line_end, count_line_ends, read_some};
use crate::prelude::*;

/// Enough to tell what a file holds, and little enough to read from each of many shards.
pub const SAMPLE: usize = 32 << 10;

pub struct Lookahead<'a> {
    pub name: &'a str,
    pub bytes: Vec<u8>,
    /// Whether the stream ends where `bytes` does.
    pub is_last: bool,
    /// The number of the line that `bytes` starts in.
    line: u64,
    rest: ByteStream,
    runtime: &'a Runtime<'a>,
}

impl<'a> Lookahead<'a> {
    pub fn new(name: &'a str, rest: ByteStream, runtime: &'a Runtime) -> Result<Self> {
        let mut this = Self { name, bytes: Vec::new(), is_last: false, line: 1, rest, runtime };
        this.fill(SAMPLE)?;
        Ok(this)
    }

    /// Reads until it holds `size` bytes or the whole stream.
    pub fn fill(&mut self, size: usize) -> Result<()> {
        let mut filled = self.bytes.len();
        self.bytes.resize(size.max(filled), 0);
        while filled < size && !self.is_last {
            self.runtime.check()?;
            let (before, free) = self.bytes.split_at_mut(filled);
            let line = || self.line + count_line_ends(before, self.runtime.simd);
            let count = read_some(self.name, &mut self.rest, free, line)?;
            self.is_last = count == Some(0);
            filled += count.unwrap_or(0);
        }
        self.bytes.truncate(filled);
        Ok(())
    }

    /// Passes the whole stream through `convert`, and looks at the start of the result.
    pub fn through(self, convert: impl FnOnce(ByteStream) -> Result<ByteStream>) -> Result<Self> {
        let (name, runtime) = (self.name, self.runtime);
        Self::new(name, convert(self.into_input())?, runtime)
    }

    pub fn line_at(&self, offset: usize) -> u64 {
        self.line + count_line_ends(&self.bytes[..offset], self.runtime.simd)
    }

    /// Drops `count` bytes, which must not end between the halves of a CRLF.
    pub fn skip(&mut self, count: usize) {
        self.line = self.line_at(count);
        self.bytes.drain(..count);
    }

    pub fn skip_lines(&mut self, mut count: usize) -> Result<()> {
        while count > 0 && !self.bytes.is_empty() {
            // The last byte waits for the next round, as it may be half a CRLF.
            let (mut at, seen) = (0, self.bytes.len() - usize::from(!self.is_last));
            while count > 0 && at < seen {
                let end = memchr2(b'\n', b'\r', &self.bytes[at..seen]);
                count -= usize::from(end.is_some());
                at = end.map_or(seen, |end| after_line_end(&self.bytes, at + end));
            }
            self.skip(at);
            self.fill(SAMPLE)?;
        }
        Ok(())
    }

    fn into_input(self) -> ByteStream {
        let start = Cursor::new(self.bytes);
        // A terminal would wait for more if it were read again after its end.
        if self.is_last { Box::new(start) } else { Box::new(start.chain(self.rest)) }
    }

    pub fn into_chunker(self, sizes: ChunkSizes) -> Chunker {
        let (name, line) = (self.name, self.line);
        Chunker::new(name, self.into_input(), line, sizes)
    }
}

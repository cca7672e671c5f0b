//! Rewrites quotes that are escaped, as Spark writes them, into the doubled ones of RFC 4180.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use memchr::memchr2;

use super::chunks::ByteStream;
use super::lookahead::SAMPLE;

pub struct QuoteDoubler {
    input: BufReader<ByteStream>,
    escape: u8,
    ready: Cursor<Vec<u8>>,
    in_quotes: bool,
    /// Whether the last byte was an escape, which is held back until the next one is seen.
    escaping: bool,
}

impl QuoteDoubler {
    pub fn new(input: ByteStream, escape: u8) -> Self {
        let input = BufReader::with_capacity(SAMPLE, input);
        Self { input, escape, ready: Cursor::default(), in_quotes: false, escaping: false }
    }

    /// Rewrites the next block of input. Returns false at its end.
    fn refill(&mut self) -> io::Result<bool> {
        let block = self.input.fill_buf()?;
        let (mut rest, len, out) = (block, block.len(), self.ready.get_mut());
        let mut last = out.last().copied().unwrap_or(b'\n');
        out.clear();
        if len == 0 && std::mem::take(&mut self.escaping) {
            out.push(self.escape);
        }
        while let [byte, after @ ..] = rest {
            last = out.last().copied().unwrap_or(last);
            let escaped = std::mem::take(&mut self.escaping);
            match *byte {
                b'"' if escaped => out.extend(&b"\"\""[usize::from(!self.in_quotes)..]),
                // Outside quotes, Spark writes the escape character as it is.
                byte if escaped && byte == self.escape && self.in_quotes => out.push(byte),
                _ if escaped => {
                    out.push(self.escape);
                    continue;
                }
                byte if byte == self.escape => self.escaping = true,
                b'"' => {
                    // The quote in `5" nail` opens nothing.
                    self.in_quotes = !self.in_quotes && !last.is_ascii_alphanumeric();
                    out.push(b'"');
                }
                _ => {
                    let plain = memchr2(b'"', self.escape, rest).unwrap_or(rest.len());
                    out.extend_from_slice(&rest[..plain]);
                    rest = &rest[plain..];
                    continue;
                }
            }
            rest = after;
        }
        let more = len > 0 || !out.is_empty();
        self.input.consume(len);
        self.ready.set_position(0);
        Ok(more)
    }
}

impl Read for QuoteDoubler {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && self.refill()? {}
        self.ready.read(out)
    }
}

//! Rewrites quotes that are escaped, as Spark writes them, into the doubled ones of RFC 4180.

use std::io::{BufRead, BufReader};

use memchr::memchr2;

use super::chunks::{ByteStream, generated};
use super::lookahead::SAMPLE;

pub fn double_quotes(input: ByteStream, escape: u8) -> ByteStream {
    let mut input = BufReader::with_capacity(SAMPLE, input);
    // An escape is held back until the next byte is seen.
    let (mut in_quotes, mut escaping, mut last) = (false, false, b'\n');
    generated(move |out| {
        let mut rest = input.fill_buf()?;
        let len = rest.len();
        out.extend((len == 0 && escaping).then_some(escape));
        while let [byte, after @ ..] = rest {
            last = out.last().copied().unwrap_or(last);
            let escaped = std::mem::take(&mut escaping);
            match *byte {
                b'"' if escaped => out.extend(&b"\"\""[usize::from(!in_quotes)..]),
                // Outside quotes, Spark writes the escape character as it is.
                byte if escaped && byte == escape && in_quotes => out.push(byte),
                _ if escaped => {
                    out.push(escape);
                    continue;
                }
                byte if byte == escape => escaping = true,
                b'"' => {
                    // The quote in `5" nail` opens nothing.
                    in_quotes = !in_quotes && !last.is_ascii_alphanumeric();
                    out.push(b'"');
                }
                _ => {
                    let plain = memchr2(b'"', escape, rest).unwrap_or(rest.len());
                    out.extend_from_slice(&rest[..plain]);
                    rest = &rest[plain..];
                    continue;
                }
            }
            rest = after;
        }
        last = out.last().copied().unwrap_or(last);
        input.consume(len);
        Ok(len > 0)
    })
}

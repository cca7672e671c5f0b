//! Checks JSON and finds where its values end, without building or unescaping any.

use std::cell::Cell;

use crate::base::simd::Portable;
use crate::io::Place;
use crate::io::stream::chunks::{BOM, is_line_end, padded};
use crate::prelude::*;

const DEEPEST: usize = 200;
const CHECK_EVERY: usize = 1 << 20;

/// The start and end of a value, with its quotes or brackets.
pub type Span = [usize; 2];

pub type Scan<T> = Result<T, Box<JsonFault>>;

pub enum JsonFault {
    At(usize, Message),
    Stopped(Error),
}

impl JsonFault {
    #[cold]
    pub fn at<T>(offset: usize, problem: Message) -> Scan<T> {
        Err(Box::new(Self::At(offset, problem)))
    }

    /// `place` says where an offset stands in the file.
    pub fn in_file(self, name: &str, place: impl FnOnce(usize) -> Place) -> Error {
        match self {
            Self::At(offset, problem) => problem.at(format!("{name}, {}", place(offset))).into(),
            Self::Stopped(error) => error,
        }
    }
}

/// How records follow one another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// One on each line.
    Lines,
    /// Anywhere, in a document whose commas were checked when it was opened.
    Document,
}

/// Its methods take the offset at which something starts, and return the offset after it.
pub struct Scanner<'a, S = Portable> {
    pub bytes: &'a [u8],
    pub framing: Framing,
    simd: S,
    runtime: &'a Runtime<'a>,
    unchecked: Cell<usize>,
}

impl<'a, S: Simd> Scanner<'a, S> {
    pub fn new(bytes: &'a [u8], framing: Framing, simd: S, runtime: &'a Runtime<'a>) -> Self {
        Self { bytes, framing, simd, runtime, unchecked: Cell::new(0) }
    }

    /// Past the end this gives zero, which JSON allows nowhere, so callers need no bounds check.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    pub fn text(&self, [start, end]: Span) -> &'a [u8] {
        &self.bytes[start..end]
    }

    #[inline(always)]
    pub fn space(&self, mut at: usize) -> usize {
        while match self.byte(at) {
            b' ' | b'\t' => true,
            b'\n' | b'\r' => self.framing == Framing::Document,
            _ => false,
        } {
            at += 1;
        }
        at
    }

    /// Skips what may stand between top-level values.
    #[inline(always)]
    pub fn gap(&self, mut at: usize) -> usize {
        loop {
            match self.byte(at) {
                b'\n' | b'\r' | b' ' | b'\t' => at += 1,
                0xef if self.bytes[at..].starts_with(BOM) => at += BOM.len(),
                _ => return at,
            }
        }
    }

    /// Moves from the end of one record to the start of the next.
    #[inline(always)]
    pub fn next_record(&self, end: usize) -> Scan<usize> {
        let at = self.space(end);
        match self.byte(at) {
            b'\n' | b'\r' => Ok(self.gap(at + 1)),
            _ if at == self.bytes.len() => Ok(at),
            b',' if self.framing == Framing::Document => Ok(self.gap(at + 1)),
            _ if self.framing == Framing::Document => Ok(self.gap(at)),
            _ => self.expected(at, "the end of the line"),
        }
    }

    /// Counts bytes of work, and looks for Ctrl-C when there were many.
    #[inline(always)]
    pub fn advance(&self, bytes: usize) -> Scan<()> {
        self.unchecked.set(self.unchecked.get() + bytes);
        if self.unchecked.get() >= CHECK_EVERY {
            self.runtime.check().map_err(JsonFault::Stopped)?;
            self.unchecked.set(0);
        }
        Ok(())
    }

    /// Skips any value that lies inside `depth` lists and objects.
    #[inline(always)]
    pub fn value(&self, at: usize, depth: usize) -> Scan<usize> {
        match self.byte(at) {
            b'"' => self.string(at),
            b'0'..=b'9' => self.unsigned(at),
            b'-' if self.byte(at + 1) != b'I' => self.unsigned(at + 1),
            b'{' | b'[' => self.nested(at, depth),
            _ => self.word(at),
        }
    }

    #[inline(never)]
    fn nested(&self, at: usize, depth: usize) -> Scan<usize> {
        if depth >= DEEPEST {
            let problem =
                message!("the JSON nests past the limit of {DEEPEST} levels"; "flatten it");
            return JsonFault::at(at, problem);
        }
        self.simd.enable(
            #[inline(always)]
            || self.children(at, depth, |_, _| Ok(())),
        )
    }

    /// Skips a list or an object. `visit` gets each key, which is empty in a list, and each value.
    #[inline(always)]
    pub fn children(
        &self,
        start: usize,
        depth: usize,
        mut visit: impl FnMut(Span, Span) -> Scan<()>,
    ) -> Scan<usize> {
        let is_object = self.byte(start) == b'{';
        let close = if is_object { b'}' } else { b']' };
        let mut at = self.space(start + 1);
        if self.byte(at) == close {
            return Ok(at + 1);
        }
        loop {
            let mut key = [at, at];
            if is_object {
                if self.byte(at) != b'"' {
                    return self.expected(at, "a key in double quotes");
                }
                key[1] = self.string(at)?;
                at = self.space(key[1]);
                if self.byte(at) != b':' {
                    return self.expected(at, "a colon");
                }
                at = self.space(at + 1);
            }
            let end = self.value(at, depth + 1)?;
            visit(key, [at, end])?;
            self.advance(end - key[0])?;
            at = self.space(end);
            match self.byte(at) {
                b',' => at = self.space(at + 1),
                byte if byte == close => return Ok(at + 1),
                _ if is_object => return self.expected(at, "a comma or }"),
                _ => return self.expected(at, "a comma or ]"),
            }
        }
    }

    #[inline(always)]
    fn string(&self, start: usize) -> Scan<usize> {
        let mut at = start + 1;
        loop {
            let rest = &self.bytes[at..];
            let stops = match rest.first_chunk() {
                Some(block) => self.stops(block),
                None => self.stops(&padded(rest)),
            };
            at += stops.trailing_zeros() as usize;
            match self.byte(at) {
                b'"' => return Ok(at + 1),
                b'\\' => at = self.escape(at)?,
                ..0x20 => return self.expected(at, "a closing quote or an escape"),
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn stops(&self, block: &[u8; 64]) -> u64 {
        let simd = self.simd;
        simd.find(block, b'"') | simd.find(block, b'\\') | simd.between(block, 0, 0x1f)
    }

    fn escape(&self, at: usize) -> Scan<usize> {
        match self.byte(at + 1) {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Ok(at + 2),
            b'u' => match (at + 2..at + 6).find(|&at| !self.byte(at).is_ascii_hexdigit()) {
                None => Ok(at + 6),
                Some(at) => self.expected(at, "a hexadecimal digit"),
            },
            _ => self.expected(at + 1, "an escape such as \\n or \\\\"),
        }
    }

    #[inline(always)]
    fn unsigned(&self, start: usize) -> Scan<usize> {
        let mut at = if self.byte(start) == b'0' { start + 1 } else { self.digits(start)? };
        if self.byte(at) == b'.' {
            at = self.digits(at + 1)?;
        }
        if self.byte(at) | 0x20 == b'e' {
            at = self.digits(at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-')))?;
        }
        Ok(at)
    }

    /// Skips one digit or more, eight at a time.
    #[inline(always)]
    fn digits(&self, start: usize) -> Scan<usize> {
        const EACH: u64 = u64::MAX / 255;
        let mut at = start;
        while let Some(eight) = self.bytes[at..].first_chunk() {
            // A digit becomes 0 to 9. A carry spoils only the bytes after one that is no digit.
            let values = u64::from_le_bytes(*eight) ^ (EACH * 0x30);
            let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
            if others != 0 {
                at += others.trailing_zeros() as usize / 8;
                break;
            }
            at += 8;
        }
        while self.byte(at).is_ascii_digit() {
            at += 1;
        }
        if at == start { self.expected(at, "a digit") } else { Ok(at) }
    }

    /// Skips a keyword. `NaN` and the infinities are not JSON, but Python writes them.
    fn word(&self, at: usize) -> Scan<usize> {
        let words = ["true", "false", "null", "NaN", "Infinity", "-Infinity"];
        match words.iter().find(|word| self.bytes[at..].starts_with(word.as_bytes())) {
            Some(word) => Ok(at + word.len()),
            None => self.expected(at, "a value"),
        }
    }

    #[cold]
    fn expected<T>(&self, at: usize, wanted: &str) -> Scan<T> {
        let rest = &self.bytes[at..self.bytes.len().min(at + 24)];
        let line = rest.split(|&byte| is_line_end(byte)).next().unwrap_or(rest);
        let problem = if line.is_empty() {
            let what = if rest.is_empty() { "file" } else { "line" };
            message!(
                "the {what} ends where the JSON needs {wanted}";
                "if the record is half-written, finish or remove it"
            )
        } else {
            let found = crate::base::error::quoted(&String::from_utf8_lossy(line));
            message!(
                "the JSON is malformed: expected {wanted}, found {found}"; "repair or remove it"
            )
        };
        JsonFault::at(at, problem)
    }
}

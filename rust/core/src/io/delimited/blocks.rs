//! Finds delimiters and line ends outside quotes, 64 bytes at a time.
//!
//! Counting quotes is right only while each one opens a field, closes it or is doubled. A scan
//! stops at the first that does not, and leaves that record to [`Quoting::record`].

use memchr::{memchr, memrchr2};

use super::record::{FieldRanges, Quoting, Stop};
use crate::io::stream::chunks::{ByteWindow, padded};
use crate::prelude::*;

/// Calls `visit` with each block's offset, delimiters and line-end bytes, as far as quotes are
/// regular. After a block with neither, it may pass over more such blocks.
///
/// `bytes` starts at a record. Returns whether the scan reached its end.
#[inline(always)]
fn scan(
    simd: impl Simd,
    quoting: Quoting,
    bytes: &[u8],
    mut visit: impl FnMut(usize, u64, u64),
) -> bool {
    let (blocks, tail) = bytes.as_chunks::<64>();
    let last = padded(tail);
    let never_quoted = if quoting.quotes_are_optional() { u64::MAX } else { 0 };
    // State carried over from the last block. The first is a whole mask, the others one bit.
    let (mut was_inside, mut was_edge, mut was_closing) = (0_u64, 1, 0);
    let mut i = 0;
    while i <= blocks.len() {
        let block = blocks.get(i).unwrap_or(&last);
        let quotes = simd.find(block, b'"');
        let delimiters = simd.find(block, quoting.delimiter);
        let ends = simd.find(block, b'\n') | simd.find(block, b'\r');
        let edges = quotes | delimiters | ends;
        let (mut keep, mut irregular) = (u64::MAX, 0);
        if quotes | was_inside | was_closing != 0 {
            let inside = simd.running_parity(quotes) ^ was_inside;
            let closing = quotes & !inside;
            irregular = quotes & inside & !(edges << 1 | was_edge)
                | (closing << 1 | was_closing) & !edges
                | (delimiters | ends) & inside & never_quoted;
            keep = !inside & irregular.wrapping_sub(1) & !irregular;
            (was_inside, was_closing) = ((inside as i64 >> 63) as u64, closing >> 63);
        }
        was_edge = edges >> 63;
        visit(64 * i, delimiters & keep, ends & keep);
        if irregular != 0 {
            return false;
        }
        i += 1;
        if (delimiters | ends) & keep == 0 && (was_inside | was_closing) & !never_quoted != 0 {
            // A long quoted field goes on while its quotes come in pairs, whatever else it holds.
            while let Some(block) = blocks.get(i)
                && let Some(unpaired) = pair_quotes(simd.find(block, b'"'), was_closing)
            {
                (was_inside, was_edge, was_closing) =
                    (unpaired.wrapping_sub(1), unpaired, unpaired);
                i += 1;
            }
        }
    }
    true
}

/// If a block's quotes stand two by two, returns 1 if its last byte starts a pair, and otherwise 0.
/// `unpaired` is that bit of the block before.
#[inline(always)]
fn pair_quotes(quotes: u64, unpaired: u64) -> Option<u64> {
    let rest = quotes & !unpaired;
    let firsts = rest & !(rest << 1);
    (quotes == firsts | firsts << 1 | unpaired).then_some(firsts >> 63)
}

/// Where the last whole record of `view` ends, or 0 if it has none.
pub fn cut(quoting: Option<Quoting>, view: ByteWindow, backend: Backend) -> usize {
    let bytes = view.bytes;
    if view.is_last {
        return bytes.len();
    }
    let Some(quoting) = quoting.filter(|_| memchr(b'"', bytes).is_some()) else {
        return memrchr2(b'\n', b'\r', bytes).map_or(0, |last| last + 1);
    };
    let (mut at, mut fields) = (0, FieldRanges::new());
    loop {
        let mut whole = 0;
        let finished = vectorized!(backend, |simd| {
            scan(
                simd,
                quoting,
                &bytes[at..],
                #[inline(always)]
                |offset, _, ends| {
                    let after = offset + 64 - ends.leading_zeros() as usize;
                    whole = std::hint::select_unpredictable(ends == 0, whole, after);
                },
            )
        });
        at += whole;
        if finished {
            return at;
        }
        match quoting.record(view, at, &mut fields) {
            Ok(record) => at = record.next,
            Err(Stop::NeedMore) => return at,
            // The parser meets this fault too, and reports it only if the chunk has no earlier one.
            Err(Stop::OpenQuote(_)) => return bytes.len(),
        }
    }
}

/// Where each field of a stretch of text ends.
pub struct Separators {
    offsets: Box<[u16; Self::WINDOW + 64]>,
    len: usize,
    /// How many of them end a line. A run of line ends counts as its first byte.
    pub lines: usize,
}

impl Default for Separators {
    fn default() -> Self {
        Self { offsets: Box::new([0; Self::WINDOW + 64]), len: 0, lines: 0 }
    }
}

impl Separators {
    /// The most bytes indexed at once: they and their offsets stay in the nearest cache.
    pub const WINDOW: usize = 1 << 14;

    pub fn offsets(&self) -> &[u16] {
        &self.offsets[..self.len]
    }

    /// Indexes `window`, which starts at a record, as far as its quotes are regular.
    pub fn find(&mut self, quoting: Quoting, window: &[u8], backend: Backend) {
        let offsets = &mut *self.offsets;
        (self.len, self.lines) = vectorized!(backend, |simd| {
            let (mut len, mut lines, mut was_end) = (0, 0, 1);
            scan(
                simd,
                quoting,
                window,
                #[inline(always)]
                |offset, delimiters, ends| {
                    if delimiters | ends == 0 {
                        return was_end = 0;
                    }
                    let first_ends = ends & !(ends << 1 | was_end);
                    was_end = ends >> 63;
                    lines += first_ends.count_ones() as usize;
                    let bits = delimiters | first_ends;
                    write_offsets(bits, offset as u16, &mut offsets[len..len + 64]);
                    len += bits.count_ones() as usize;
                },
            );
            (len, lines)
        });
    }
}

/// Writes the offsets of the set bits. It writes unused entries after them, to avoid branches.
#[inline(always)]
fn write_offsets(mut bits: u64, base: u16, out: &mut [u16]) {
    for group in out.chunks_exact_mut(10) {
        for slot in group {
            *slot = base + bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            return;
        }
    }
    for (slot, bit) in out[60..].iter_mut().zip(crate::base::simd::set_bits(bits)) {
        *slot = base + bit as u16;
    }
}

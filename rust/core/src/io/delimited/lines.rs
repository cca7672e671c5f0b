//! Splits chunks in which every line is one record.

use super::fault::Fault;
use super::record::FieldRanges;
use super::separator::LABEL_PREFIX;
use crate::column::Bounds;
use crate::io::stream::chunks::padded;
use crate::prelude::*;

/// Appends the start and end of each line, blank ones too.
pub fn find_lines(bytes: &[u8], backend: Backend, lines: &mut Vec<[u32; 2]>) {
    let (blocks, tail) = bytes.as_chunks::<64>();
    let last = padded(tail);
    let start = vectorized!(backend, |simd| {
        let (mut start, mut after_cr) = (0, 0);
        for i in 0..=blocks.len() {
            let block = blocks.get(i).unwrap_or(&last);
            let (cr, lf) = (simd.find(block, b'\r'), simd.find(block, b'\n'));
            let mut ends = cr | lf & !(cr << 1 | after_cr);
            after_cr = cr >> 63;
            if cr == 0 {
                // A range has a known length, so that room is claimed once for the block.
                lines.extend((0..ends.count_ones()).map(|_| {
                    let end = 64 * i as u32 + ends.trailing_zeros();
                    ends &= ends - 1;
                    [std::mem::replace(&mut start, end + 1), end]
                }));
                continue;
            }
            for bit in set_bits(ends) {
                let end = 64 * i + bit;
                lines.push([start, end as u32]);
                start = (end + 1 + usize::from(bytes[end..].starts_with(b"\r\n"))) as u32;
            }
        }
        start
    });
    if (start as usize) < bytes.len() {
        lines.push([start, bytes.len() as u32]);
    }
}

/// Takes `__label__` off the first field of one of fastText's lines. False if the line is blank.
pub fn without_prefix(bytes: &[u8], fields: &mut FieldRanges) -> Result<bool, Fault> {
    let labels = &bytes[fields[0].clone()];
    if labels.is_empty() {
        return Ok(false);
    } else if !labels.starts_with(LABEL_PREFIX) {
        let problem = message!(
            "the line does not start with __label__ as the first one does"; "add its label"
        );
        return Err(Fault::new(fields[0].start, problem));
    }
    fields[0].start += LABEL_PREFIX.len();
    Ok(true)
}

/// From the first label to the last in the fastText line that runs from `start` to the end of
/// `bytes`. Their prefixes and any words between them are kept.
pub fn all_labels(bytes: &[u8], start: usize) -> Range<usize> {
    let starts_word = |at: &usize| *at == start || bytes[at - 1].is_ascii_whitespace();
    let mut labels = (start..bytes.len())
        .filter(|&at| bytes[at] == b'_' && bytes[at..].starts_with(LABEL_PREFIX))
        .filter(starts_word);
    let Some(first) = labels.next() else { return start..start };
    let last = labels.next_back().unwrap_or(first);
    first..last + bytes[last..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count()
}

/// The labels of fastText's lines, in a batch where some line has several.
pub struct LabelLists {
    pub bounds: Vec<Bounds>,
    /// The start and end of each label, without its prefix.
    pub labels: Vec<[u32; 2]>,
}

impl LabelLists {
    /// Splits the first `fields` that [`without_prefix`] left, unless each has at most one label.
    pub fn split(bytes: &[u8], fields: &[[u32; 2]]) -> Option<Self> {
        let text = |&[start, end]: &[u32; 2]| &bytes[start as usize..end as usize];
        let is_space = |byte: &u8| matches!(byte, b' ' | b'\t');
        fields.iter().find(|field| text(field).iter().any(is_space))?;
        let (mut bounds, mut labels) = (Vec::new(), Vec::new());
        for field in fields {
            let (first, mut at) = (labels.len(), field[0]);
            for word in text(field).split(is_space) {
                let label = if at == field[0] {
                    word
                } else {
                    word.trim_ascii_start().get(LABEL_PREFIX.len()..).unwrap_or_default()
                };
                let end = at + word.len() as u32;
                labels.extend((!label.is_empty()).then(|| [end - label.len() as u32, end]));
                at = end + 1;
            }
            bounds.push([first, labels.len()]);
        }
        Some(Self { bounds, labels })
    }
}

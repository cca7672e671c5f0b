//! Strings, in each of the ways that their owners lay them out.

use std::convert::Infallible;
use std::hint::select_unpredictable;

use super::Strided;
use crate::labels::Interner;
use crate::prelude::*;

/// Turns the bytes of one value into a label, or says what is wrong with them.
///
/// It runs once for each distinct value, so quoting and escapes cost nothing per row.
#[derive(Clone, Copy)]
pub struct Decode {
    /// Tells decoders apart: a cache filled through one is useless to another.
    pub name: &'static str,
    pub label: fn(&[u8]) -> Result<Label, Message>,
}

impl Decode {
    pub const UTF8: Self =
        Self { name: "utf-8", label: |bytes| Self::utf8(bytes).map(Label::text) };
    pub const UTF32_LE: Self = Self { name: "utf-32le", label: |b| utf32(b, u32::from_le_bytes) };
    pub const UTF32_BE: Self = Self { name: "utf-32be", label: |b| utf32(b, u32::from_be_bytes) };

    pub fn utf8(bytes: &[u8]) -> Result<&str, Message> {
        std::str::from_utf8(bytes).map_err(|_| {
            message!("{} is not UTF-8", quoted(&String::from_utf8_lossy(bytes)); "decode it first")
        })
    }
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Result<Label, Message> {
    let points = bytes.chunks(4).map(|unit| {
        // Trimming the padding also took the last character's zero bytes.
        char::from_u32(read(std::array::from_fn(|i| unit.get(i).copied().unwrap_or(0))))
    });
    let text: Option<String> = points.collect();
    text.map(|text| Label::text(&text))
        .ok_or_else(|| message!("the text holds a lone surrogate"; "repair or replace it"))
}

#[derive(Clone)]
pub enum TextLayout<'a> {
    /// Value `i` is `bytes[offsets[i]..offsets[i + 1]]`.
    Offsets32 {
        offsets: &'a [i32],
        bytes: &'a [u8],
    },
    Offsets64 {
        offsets: &'a [i64],
        bytes: &'a [u8],
    },
    /// Arrow's views: a length, then up to 12 bytes in place or a pointer into `buffers`.
    /// The last buffer is the views themselves.
    Views {
        views: &'a [[u8; 16]],
        buffers: Vec<&'a [u8]>,
    },
    /// numpy's fixed-width strings, padded with zeros.
    Padded(Strided<'a>),
    /// The start and end of each value in `bytes`.
    Spans {
        spans: &'a [[u32; 2]],
        bytes: &'a [u8],
    },
}

#[derive(Clone)]
pub struct Text<'a> {
    pub layout: TextLayout<'a>,
    pub decode: Decode,
}

impl<'a> Text<'a> {
    pub fn len(&self) -> usize {
        match &self.layout {
            TextLayout::Offsets32 { offsets, .. } => offsets.len().saturating_sub(1),
            TextLayout::Offsets64 { offsets, .. } => offsets.len().saturating_sub(1),
            TextLayout::Views { views, .. } => views.len(),
            TextLayout::Padded(items) => items.len(),
            TextLayout::Spans { spans, .. } => spans.len(),
        }
    }

    /// The undecoded bytes of one value.
    #[inline]
    pub fn get(&self, row: usize) -> &'a [u8] {
        let mut found = [&[][..]];
        let Ok::<_, Infallible>(()) = self.for_each(row, &mut found, |slot, _, window, len| {
            *slot = &window[..len];
            Ok(())
        });
        found[0]
    }

    /// Calls `visit` with each slot of `out`, its row, and a window that starts with that row's
    /// value, which is as long as the last argument.
    #[inline(always)]
    pub fn for_each<T, E>(
        &self,
        start: usize,
        out: &mut [T],
        mut visit: impl FnMut(&mut T, usize, &'a [u8], usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let slots = out.iter_mut().zip(start..);
        match &self.layout {
            TextLayout::Offsets32 { offsets, bytes } => {
                for ((slot, row), ends) in slots.zip(offsets[start..].windows(2)) {
                    visit(slot, row, &bytes[ends[0] as usize..], (ends[1] - ends[0]) as usize)?;
                }
            }
            TextLayout::Offsets64 { offsets, bytes } => {
                for ((slot, row), ends) in slots.zip(offsets[start..].windows(2)) {
                    visit(slot, row, &bytes[ends[0] as usize..], (ends[1] - ends[0]) as usize)?;
                }
            }
            TextLayout::Views { views, buffers } => {
                // Short and long values alternate at random, so a branch would be mispredicted.
                for ((slot, row), view) in slots.zip(&views[start..]) {
                    let [len, _, buffer, at] =
                        bytemuck::cast::<_, [u32; 4]>(*view).map(|n| n as usize);
                    let home = select_unpredictable(len <= 12, buffers.len() - 1, buffer);
                    let at = select_unpredictable(len <= 12, 16 * row + 4, at);
                    visit(slot, row, &buffers[home][at..], len)?;
                }
            }
            TextLayout::Padded(items) => {
                for (slot, row) in slots {
                    let padded = items.get(row);
                    visit(slot, row, padded, without_padding(padded).len())?;
                }
            }
            TextLayout::Spans { spans, bytes } => {
                for ((slot, row), span) in slots.zip(&spans[start..]) {
                    visit(slot, row, &bytes[span[0] as usize..], (span[1] - span[0]) as usize)?;
                }
            }
        }
        Ok(())
    }

    /// Fills `out` with the codes of the rows from `start` on. The error is the first unknown row.
    #[inline(never)]
    pub(super) fn known_codes(
        &self,
        start: usize,
        known: &Interner,
        out: &mut [u32],
    ) -> Result<(), usize> {
        self.for_each(
            start,
            out,
            #[inline(always)]
            |slot, row, window, len| {
                *slot = known.get_leading(window, len).ok_or(row)?;
                Ok(())
            },
        )
    }

    pub(super) fn read_floats(&self, start: usize, out: &mut [f64]) -> Result<(), BadValue> {
        for (value, row) in out.iter_mut().zip(start..) {
            let bytes = self.get(row);
            *value = match std::str::from_utf8(bytes).map(str::parse) {
                Ok(Ok(plain)) => plain,
                _ => {
                    let label = (self.decode.label)(bytes);
                    to_float(&label.map_err(|problem| BadValue::new(row, problem))?, row)?
                }
            };
        }
        Ok(())
    }
}

#[inline(always)]
fn without_padding(mut bytes: &[u8]) -> &[u8] {
    while let Some((rest, last)) = bytes.split_last_chunk::<8>() {
        match u64::from_le_bytes(*last) {
            0 => bytes = rest,
            word => return &bytes[..bytes.len() - word.leading_zeros() as usize / 8],
        }
    }
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// The number that a weight or score stands for.
pub fn to_float(label: &Label, row: usize) -> Result<f64, BadValue> {
    let Label::Text(text) = label else {
        return Ok(label.to_float().unwrap_or(f64::NAN));
    };
    let text = text.trim();
    if let Some((whole, decimals)) = text.split_once(',')
        && decimals.len() == 3
        && whole.trim_start_matches('-') != "0"
    {
        let problem = message!(
            "{label} may have a decimal comma or a thousands separator"; "write it with neither"
        );
        return Err(BadValue::new(row, problem));
    }
    let is_grouped = |sign| {
        let mut groups = text.split(['.', ',', sign]).skip(1);
        groups.next().is_some_and(|own| own.len() == 3)
            && text.replace(['.', ',', sign], "").parse::<i64>().is_ok()
    };
    let problem = match parse_decimal(text) {
        Some(value) => return Ok(value),
        None if text.is_empty() => return Ok(f64::NAN),
        None if [' ', '\'', '\u{a0}', '\u{202f}'].into_iter().any(is_grouped) => {
            message!("{label} has a thousands separator"; "write it without one")
        }
        None => message!(
            "{label} is not a number";
            "a score, a weight or a value must be one, so repair it or choose another column"
        ),
    };
    Err(BadValue::new(row, problem))
}

/// A number as people write it: perhaps padded, with a decimal comma, or in per cent.
pub fn parse_decimal(text: &str) -> Option<f64> {
    let text = text.trim();
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    digits.trim_end().replacen(',', ".", 1).parse::<f64>().ok().map(|value| value / scale)
}

//! The ids of rows.

use std::io::Write;

use super::{Columns, ShardInfo};
use crate::column::Value;
use crate::io::{Rows, conll};
use crate::prelude::*;

/// No UTF-8 text holds this byte.
const BETWEEN_PARTS: u8 = 0xff;

/// Ids as text, spelled as labels are: `7`, `7.0` and `"7"` are one.
pub struct Ids {
    pub bytes: Vec<u8>,
    /// Id `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    pub bounds: Vec<usize>,
}

impl Default for Ids {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Ids {
    /// The ids that `columns` make together. The first is in `slot`, and the others follow it.
    pub fn of(
        rows: &Rows,
        shard: &ShardInfo,
        slot: usize,
        columns: &Columns,
        simd: Backend,
    ) -> crate::Result<Self> {
        let part = |slot| {
            Self::read(&rows.columns[slot], simd).map_err(|bad| shard.blame(rows, slot, bad))
        };
        let mut others = slot + 1..slot + columns.indexes.len();
        others.try_fold(part(slot)?, |ids, slot| Ok(ids.beside(&part(slot)?)))
    }

    fn read(column: &Column, simd: Backend) -> Result<Self, BadValue> {
        let mut ids = Self::default();
        ids.bounds.reserve(column.len());
        // A CoNLL sentence is known by its tokens, as they are written.
        if let Column::List(list) = column
            && let Column::Text(tokens) = &*list.items
            && tokens.decode.name == conll::DECODE.name
        {
            for &[start, end] in list.bounds.iter() {
                for token in start..end {
                    ids.bytes.extend((token > start).then_some(BETWEEN_PARTS));
                    ids.bytes.extend_from_slice(tokens.get(token));
                }
                ids.bounds.push(ids.bytes.len());
            }
        } else if let Column::Text(text) = column
            && !text.decode.name.starts_with("utf-32")
        {
            // As far as the values need no decoding.
            let _ = text.for_each(
                0,
                &mut vec![(); text.len()],
                #[inline(always)]
                |(), _, window, len| {
                    ids.bytes.extend_from_slice(plain(&window[..len]).ok_or(())?);
                    ids.bounds.push(ids.bytes.len());
                    Ok::<_, ()>(())
                },
            );
        }
        for row in ids.len()..column.len() {
            let value = column.value(row, simd)?;
            if let Value::Raw(bytes, decode) = &value
                && !decode.name.starts_with("utf-32")
                && let Some(plain) = plain(bytes)
            {
                ids.bytes.extend_from_slice(plain);
            } else {
                match value.into_label(row)?.as_in_file() {
                    Label::Missing => {}
                    Label::Int(number) => _ = write!(ids.bytes, "{number}"),
                    label => ids.bytes.extend(label.plain().as_bytes()),
                }
            }
            ids.bounds.push(ids.bytes.len());
        }
        Ok(ids)
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.bounds[row]..self.bounds[row + 1]]
    }

    pub fn parts(&self, row: usize) -> impl Iterator<Item = &[u8]> {
        self.get(row).split(|&byte| byte == BETWEEN_PARTS)
    }

    pub fn show(&self, row: usize) -> String {
        let parts = self.parts(row);
        let parts = Vec::from_iter(parts.map(|part| quoted(&String::from_utf8_lossy(part))));
        if parts.len() == 1 { parts.concat() } else { format!("({})", parts.join(", ")) }
    }

    /// The ids that are made of these and another column. One that lacks a part is missing.
    fn beside(&self, other: &Self) -> Self {
        let mut joined = Self::default();
        for row in 0..self.len() {
            if let (first @ [_, ..], second @ [_, ..]) = (self.get(row), other.get(row)) {
                joined.bytes.extend(first.iter().chain(&[BETWEEN_PARTS]).chain(second));
            }
            joined.bounds.push(joined.bytes.len());
        }
        joined
    }

    pub fn append(&mut self, later: &Self) -> crate::Result<()> {
        let shift = self.bytes.len();
        memory::try_reserve(&mut self.bytes, later.bytes.len())?;
        memory::try_reserve(&mut self.bounds, later.len())?;
        self.bytes.extend_from_slice(&later.bytes);
        self.bounds.extend(later.bounds[1..].iter().map(|end| end + shift));
        Ok(())
    }

    pub fn drop_first(&mut self, rows: usize) {
        let shift = self.bounds[rows];
        self.bytes.drain(..shift);
        self.bounds.drain(..rows);
        self.bounds.iter_mut().for_each(|bound| *bound -= shift);
    }
}

/// The text of a field that needs no decoding in any format.
#[inline(always)]
fn plain(field: &[u8]) -> Option<&[u8]> {
    let text = match field {
        [b'"', inner @ .., b'"'] => inner,
        b"null" | b"NaN" => return None,
        _ => field,
    };
    const DOT: u8 = 1;
    const OTHER: u8 = 2;
    static KINDS: [u8; 256] = {
        let (mut kinds, mut byte) = ([OTHER; 256], 0_u8);
        while byte < 128 {
            if byte.is_ascii_alphanumeric() || matches!(byte, b'-'..=b':' | b'_') {
                kinds[byte as usize] = if byte == b'.' { DOT } else { 0 };
            }
            byte += 1;
        }
        kinds
    };
    // `7.0` is a number to be respelled, but `7.png` is not.
    let refused = if text.last()?.is_ascii_digit() { DOT | OTHER } else { OTHER };
    // So are `10e-1`, `-0` and `TRUE`.
    let is_special =
        matches!(text, [.., b'e' | b'E', b'-', _] | [.., b'e' | b'E', b'-', _, _] | b"-0")
            || text.eq_ignore_ascii_case(b"true")
            || text.eq_ignore_ascii_case(b"false");
    let kinds = text.iter().fold(0, |kinds, &byte| kinds | KINDS[usize::from(byte)]);
    (kinds & refused == 0 && !is_special).then_some(text)
}

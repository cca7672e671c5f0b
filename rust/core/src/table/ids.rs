//! The ids of rows, and an index from id to row.

use std::hash::BuildHasher;
use std::io::Write;
use std::ops::Range;

use foldhash::quality::RandomState;

use crate::column::{Column, Value};
use crate::error::{BadValue, quoted};
use crate::labels::Label;
use crate::parallel::{Runtime, ranges};
use crate::simd::{Backend, prefetch};
use crate::{Result, memory, refuse};

/// Ids as text, spelled as labels are: `7`, `7.0` and `"7"` are one.
pub struct Ids {
    bytes: Vec<u8>,
    /// Id `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
}

impl Default for Ids {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Ids {
    pub fn read(column: &Column, simd: Backend) -> Result<Self, BadValue> {
        let mut ids = Self::default();
        ids.bounds.reserve(column.len());
        if let Column::Text(text) = column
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
            match column.value(row, simd)? {
                Value::Raw(bytes, decode)
                    if !decode.name.starts_with("utf-32")
                        && let Some(plain) = plain(bytes) =>
                {
                    ids.bytes.extend_from_slice(plain);
                }
                other => match other.into_label(row)?.as_in_file() {
                    Label::Missing => {}
                    Label::Int(number) => _ = write!(ids.bytes, "{number}"),
                    label => ids.bytes.extend(label.plain().as_bytes()),
                },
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

    pub fn show(&self, row: usize) -> String {
        quoted(&String::from_utf8_lossy(self.get(row)))
    }

    pub fn append(&mut self, later: &Self) {
        let shift = self.bytes.len();
        memory::reserve(&mut self.bytes, later.bytes.len());
        memory::reserve(&mut self.bounds, later.len());
        self.bytes.extend_from_slice(&later.bytes);
        self.bounds.extend(later.bounds[1..].iter().map(|end| end + shift));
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
    let text = if let [b'"', inner @ .., b'"'] = field { inner } else { field };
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
    (text.iter().fold(0, |kinds, &byte| kinds | KINDS[usize::from(byte)]) & refused == 0)
        .then_some(text)
}

pub const ABSENT: u32 = u32::MAX;
const VACANT: u64 = 0;
/// The rows whose memory is asked for together.
const FLIGHT: usize = 128;

pub struct Index<'a> {
    ids: &'a Ids,
    hasher: RandomState,
    /// Open addressing. A slot holds half of the id's hash, and its row plus one.
    slots: Vec<u64>,
}

impl<'a> Index<'a> {
    /// Also returns the first few rows whose id an earlier row has.
    pub fn new(runtime: &Runtime, ids: &'a Ids) -> Result<(Self, Vec<usize>)> {
        if ids.len() >= ABSENT as usize {
            refuse!("more than {ABSENT} rows cannot be paired by id; sort both files alike");
        }
        let slots = memory::filled(VACANT, 2 * ids.len() + 1);
        let (mut index, mut repeats) =
            (Self { ids, hasher: RandomState::default(), slots }, Vec::new());
        for rows in ranges(0..ids.len(), FLIGHT) {
            if rows.start % (1 << 16) == 0 {
                runtime.check()?;
            }
            for (row, hash) in rows.clone().zip(index.hashes(ids, rows)) {
                let at = index.seek(hash, index.home(hash), |other| ids.get(other) == ids.get(row));
                match index.slots[at] {
                    VACANT => index.slots[at] = hash << 32 | (row as u64 + 1),
                    _ if repeats.len() < 1000 => repeats.push(row),
                    _ => return Ok((index, repeats)),
                }
            }
        }
        Ok((index, repeats))
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    fn hashes(&self, ids: &Ids, rows: Range<usize>) -> [u64; FLIGHT] {
        let mut hashes = [0; FLIGHT];
        for (hash, row) in hashes.iter_mut().zip(rows) {
            *hash = self.hasher.hash_one(ids.get(row));
            prefetch(&self.slots[self.home(*hash)]);
        }
        hashes
    }

    /// The first slot from `at` on that is vacant, or holds a row with this hash that `matches`.
    #[inline(always)]
    fn seek(&self, hash: u64, mut at: usize, matches: impl Fn(usize) -> bool) -> usize {
        while let slot @ 1.. = self.slots[at] {
            if slot >> 32 == hash & 0xffff_ffff && matches(slot as u32 as usize - 1) {
                break;
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        at
    }

    /// The row with each of `wanted`, or [`ABSENT`].
    pub fn find(&self, runtime: &Runtime, wanted: &Ids) -> Result<Vec<u32>> {
        const TASK: usize = 64 * FLIGHT;
        let mut found = vec![ABSENT; wanted.len()];
        runtime.for_each(found.chunks_mut(TASK).enumerate(), |(task, found)| {
            for (found, start) in found.chunks_mut(FLIGHT).zip((task * TASK..).step_by(FLIGHT)) {
                self.find_some(wanted, start, found);
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Each step is taken for all rows before the next, so that their cache misses overlap.
    fn find_some(&self, wanted: &Ids, start: usize, found: &mut [u32]) {
        let hashes = self.hashes(wanted, start..start + found.len());
        let row_in = |at: usize| (self.slots[at] as u32).wrapping_sub(1);
        for (found, &hash) in found.iter_mut().zip(&hashes) {
            *found = row_in(self.seek(hash, self.home(hash), |_| true));
            prefetch(self.ids.bounds.as_ptr().wrapping_add(*found as usize));
        }
        for bound in found.iter().filter_map(|&row| self.ids.bounds.get(row as usize)) {
            prefetch(self.ids.bytes.as_ptr().wrapping_add(*bound));
        }
        for ((found, &hash), row) in found.iter_mut().zip(&hashes).zip(start..) {
            let same = |other: usize| self.ids.get(other) == wanted.get(row);
            if *found != ABSENT && !same(*found as usize) {
                *found = row_in(self.seek(hash, self.home(hash), same));
            }
        }
    }
}

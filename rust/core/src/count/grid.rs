//! The fast path: whole-number labels in a narrow range index a square table directly.

use std::ops::Range;
use std::sync::Arc;

use super::strip::{self, COPIES, Lane, Lanes, STRIP, Window, square_index, table_len};
use super::{Cell, Cells, Entry, Tally};
use crate::column::{Dtype, Numbers};
use crate::labels::Label;
use crate::simd::{Backend, Simd};
use crate::vectorized;

/// The largest side whose labels fit one byte.
const BYTE_SIDE: usize = 256;
/// A table of 17 MB.
const MAX_SIDE: usize = 2048;

/// Two columns, and the row of each at which counting starts.
pub type Sides<'a> = [(&'a Numbers<'a>, usize); 2];

#[derive(Default)]
pub struct Grid {
    window: Window,
    table: Vec<u32>,
    /// No counter can wrap while this fits its type.
    rows: u32,
    numbers_seen: bool,
}

impl Grid {
    pub fn has_room_for(&self, rows: usize) -> bool {
        u32::try_from(rows).is_ok_and(|rows| self.rows.checked_add(rows).is_some())
    }

    /// Counts up to `len` rows, and returns how many it could. `expected` rows may come in all.
    pub fn count(&mut self, sides: Sides, len: usize, expected: usize, simd: Backend) -> usize {
        assert!(self.has_room_for(len));
        // The table should not cost more to clear and read than the rows do to count.
        let max_side = (16 * expected).isqrt().clamp(32, MAX_SIDE);
        let mut done = 0;
        while done < len {
            let before = self.window;
            done = vectorized!(simd, |token| self.count_within(sides, done..len, token, simd));
            let strip = done..len.min(done + STRIP);
            let wanted = span(sides, strip, simd);
            if !wanted.is_some_and(|labels| self.cover(labels, max_side)) || self.window == before {
                break;
            }
        }
        self.rows += done as u32;
        self.numbers_seen |= done > 0 && sides.iter().any(|(side, _)| side.dtype != Dtype::Bool);
        done
    }

    /// Counts strips until one leaves the window, and returns the first row not counted.
    #[inline(always)]
    fn count_within(
        &mut self,
        sides: Sides,
        rows: Range<usize>,
        simd: impl Simd,
        backend: Backend,
    ) -> usize {
        let (window, side, table) = (self.window, self.window.side, &mut self.table[..]);
        let (mut bytes, mut words) = ([[0_u8; STRIP + 64]; 2], [[0_u16; STRIP + 64]; 2]);
        for start in rows.clone().step_by(STRIP) {
            let len = STRIP.min(rows.end - start);
            if side > BYTE_SIDE {
                if !narrow_both(window, sides, start, len, &mut words, backend) {
                    return start;
                }
                // SAFETY: both were just narrowed to the window.
                unsafe { strip::count_rows(&words[0][..len], &words[1][..len], side, table) };
                continue;
            }
            if side == 0 || !narrow_both(window, sides, start, len, &mut bytes, backend) {
                return start;
            }
            let [truth, pred] = &bytes;
            if len == STRIP && side == 2 {
                strip::count_binary(truth, pred, table, simd);
            } else if len < STRIP || !strip::count_runs(truth, pred, side, table, simd) {
                // SAFETY: both were just narrowed to the window.
                unsafe { strip::count_rows(&truth[..len], &pred[..len], side, table) };
            }
        }
        rows.end
    }

    fn labels(&self) -> Range<i64> {
        self.window.base..self.window.base + self.window.side as i64
    }

    /// Widens the window to hold `wanted`, unless that takes more than `max_side`.
    fn cover(&mut self, wanted: Range<i64>, max_side: usize) -> bool {
        let held = if self.table.is_empty() { wanted.clone() } else { self.labels() };
        let (mut start, mut end) = (held.start.min(wanted.start), held.end.max(wanted.end));
        let needed = (end - start) as usize;
        if needed == self.window.side || needed > max_side {
            return needed == self.window.side;
        }
        // Room to spare keeps sorted labels from costing one copy each.
        let limit = if needed <= BYTE_SIDE { max_side.min(BYTE_SIDE) } else { max_side };
        let spare = (needed / 8).min((limit - needed) / 2) as i64;
        if start < held.start {
            start = (start - spare).max(if start < 0 { i32::MIN.into() } else { 0 });
        }
        if end > held.end {
            end += spare;
        }
        let window = Window { base: start, side: (end - start) as usize };
        let wider = Self { window, table: vec![0; table_len(window.side)], ..*self };
        let narrower = std::mem::replace(self, wider);
        self.add_table(&narrower);
        true
    }

    fn add_table(&mut self, other: &Self) {
        let (side, theirs) = (self.window.side, other.window.side);
        let shift = (other.window.base - self.window.base) as usize;
        let add = |sums: &mut [u32], counts: &[u32]| {
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        };
        for label in 0..theirs {
            let diagonal = &other.table[COPIES * label..][..COPIES];
            add(&mut self.table[COPIES * (shift + label)..], diagonal);
            let row = &other.table[square_index(theirs, label, 0)..][..theirs];
            add(&mut self.table[square_index(side, shift + label, shift)..], row);
        }
    }

    /// Moves the counts of `other` here, if they fit.
    pub fn absorb(&mut self, other: &mut Self) {
        if other.rows > 0
            && self.has_room_for(other.rows as usize)
            && self.cover(other.labels(), MAX_SIDE)
        {
            self.add_table(other);
            self.rows += other.rows;
            self.numbers_seen |= other.numbers_seen;
            *other = Self::default();
        }
    }

    /// Empties the grid. `None` if it was empty.
    pub fn take(&mut self) -> Option<Tally> {
        let Self { window, mut table, rows, numbers_seen } = std::mem::take(self);
        if rows == 0 {
            return None;
        }
        let side = window.side;
        let (diagonal, square) = table.split_at_mut(COPIES * side);
        for (label, copies) in diagonal.chunks(COPIES).enumerate() {
            square[label * side + label] += copies.iter().sum::<u32>();
        }
        let (mut used, mut filled) = (vec![0_u32; side], 0);
        for (truth, row) in square.chunks(side).enumerate() {
            used.iter_mut().zip(row).for_each(|(used, count)| *used |= count);
            let in_row = row.iter().filter(|&&count| count > 0).count();
            used[truth] |= in_row as u32;
            filled += in_row;
        }
        let (mut labels, mut codes) = (Vec::with_capacity(side), used);
        for (value, code) in (window.base..).zip(&mut codes).filter(|(_, used)| **used > 0) {
            *code = labels.len() as u32;
            labels.push(if numbers_seen {
                Label::Int(value.into())
            } else {
                Label::Bool(value > 0)
            });
        }
        let mut cells = Cells::with_capacity(filled, false);
        for (row, &truth) in square.chunks(side).zip(&codes) {
            for (&count, &pred) in row.iter().zip(&codes).filter(|(count, _)| **count > 0) {
                cells.push(Entry::unweighted(Cell::plain(truth, pred), count.into()));
            }
        }
        let (groups, slices) = Default::default();
        let (labels, tables) = (labels.into(), vec![Arc::new(cells)]);
        Some(Tally { labels, groups, slices, systems: 1, tables, rows: rows.into() })
    }
}

#[inline(always)]
fn narrow_both<L: Lane>(
    window: Window,
    sides: Sides,
    start: usize,
    len: usize,
    lanes: &mut [Lanes<L>; 2],
    backend: Backend,
) -> bool {
    for ((column, first), lanes) in sides.into_iter().zip(lanes) {
        if !window.narrow(column, first + start, &mut lanes[..len], backend) {
            return false;
        }
    }
    true
}

/// The range of the labels in `rows`, if there are any and all are small whole numbers.
fn span(sides: Sides, rows: Range<usize>, simd: Backend) -> Option<Range<i64>> {
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    let values = &mut [0; STRIP][..rows.len()];
    for (column, first) in sides {
        column.read_i32(first + rows.start, values, simd).then_some(())?;
        vectorized!(simd, |_| {
            (low, high) = values.iter().fold((low, high), |(l, h), &v| (l.min(v), h.max(v)));
        });
    }
    (low <= high).then(|| low.into()..i64::from(high) + 1)
}

//! The fast path: whole-number labels in a narrow range index a square table directly.
//!
//! The labels may span 2,048 values. Without weights, a table of more than 256 labels counts in bytes,
//! and has wider counters only as far as the last byte that overflowed. It is then cheap to clear and to
//! search, so it pays from one row for every 16 cells.

use std::iter::once;
use std::ops::{Add, Mul};

use super::kernels::{self, Ahead, BLOCK, COPIES, Lane, Scatter, Window, square_index, table_len};
use crate::base::simd::prefetch_each;
use crate::prelude::*;
use crate::tally::counters::Counters;
use crate::tally::{Cell, Cells, Storage, Sums, Tally};

/// The largest side whose labels fit one byte.
const BYTE_SIDE: usize = 256;
/// A table of 4 MB, and of 21 MB once its bytes overflow.
const MAX_SIDE: usize = 2048;

/// Two columns, and the row of each at which counting starts.
pub type LabelColumns<'a> = [(&'a Numbers<'a>, usize); 2];

/// A square table of counts, whose window of labels widens as new ones appear.
#[derive(Default)]
pub struct Grid {
    window: Window,
    /// Of `table_len(window.side)` places.
    table: Counters,
    /// For rows with weights, the mass and the squares of each place in `table`.
    masses: Vec<[f64; 2]>,
    /// No counter can wrap while this fits its type.
    rows: u32,
    numbers_seen: bool,
}

impl Grid {
    pub fn has_room_for(&self, rows: usize) -> bool {
        u32::try_from(rows).is_ok_and(|rows| self.rows.checked_add(rows).is_some())
    }

    /// Counts up to `len` rows, and returns how many it could. `expected` rows may come in all.
    ///
    /// Either all rows of a grid have `weights`, or none has. With them comes where later ones lie.
    pub fn count(
        &mut self,
        (sides, weights): (LabelColumns, Option<(&[f64], Ahead)>),
        len: usize,
        expected: usize,
        simd: Backend,
    ) -> Result<usize> {
        assert!(self.has_room_for(len));
        // The table should not cost more to clear and read than the rows do to count.
        let places = if weights.is_some() { expected / 8 } else { 16 * expected };
        let max_side = places.isqrt().clamp(32, MAX_SIDE);
        let mut done = 0;
        while done < len {
            let before = self.window;
            done = match weights {
                None => vectorized!(simd, |token| self.count_within(sides, done..len, token, simd)),
                Some(weights) => {
                    memory::try_lengthen(&mut self.masses, table_len(self.window.side))?;
                    vectorized!(simd, |_| self.count_weighted(sides, weights, done..len, simd))
                }
            };
            let block = done..len.min(done + BLOCK);
            let wanted = span(sides, block, simd);
            if !wanted.is_some_and(|labels| self.cover(labels, max_side)) || self.window == before {
                break;
            }
        }
        self.rows += done as u32;
        self.numbers_seen |= done > 0 && sides.iter().any(|(side, _)| side.dtype != Dtype::Bool);
        Ok(done)
    }

    /// Counts blocks until one leaves the window, and returns the first row not counted.
    #[inline(always)]
    fn count_within(
        &mut self,
        sides: LabelColumns,
        rows: Range<usize>,
        simd: impl Simd,
        backend: Backend,
    ) -> usize {
        match self.window.side {
            0 => rows.start,
            side if table_len(side) < 1 << 16 => {
                self.count_few_labels::<u16>(sides, rows, simd, backend)
            }
            1..=BYTE_SIDE => self.count_few_labels::<u32>(sides, rows, simd, backend),
            _ => self.count_many_labels(sides, rows, backend),
        }
    }

    #[inline(always)]
    fn count_few_labels<I: Lane + From<u8> + Add<Output = I> + Mul<Output = I>>(
        &mut self,
        sides: LabelColumns,
        rows: Range<usize>,
        simd: impl Simd,
        backend: Backend,
    ) -> usize {
        let side = self.window.side;
        let table = self.table.words(table_len(side));
        let (mut lanes, mut scatter) = ([[0_u8; BLOCK]; 2], Scatter::<I>::new(side));
        let in_place = sides.map(|(column, first)| match (column.dtype, self.window.base, side) {
            (Dtype::U8, 0, _) | (Dtype::Bool, 0, 2) | (Dtype::I8, 0, ..=128) => {
                column.as_slice::<u8>().map(|bytes| &bytes[first..first + rows.end])
            }
            _ => None,
        });
        let (mut start, step) = (rows.start, block_len(sides));
        while start < rows.end {
            if let [Some(truth), Some(pred)] = in_place {
                let rest = [&truth[start..], &pred[start..]];
                start += kernels::count_by_shortcut(rest, side, table, ahead(sides, start), simd);
            }
            let (len, ahead) = (step.min(rows.end - start), ahead(sides, start));
            if !narrow_both(self.window, sides, start, len, &mut lanes, backend) {
                return start;
            }
            let [truth, pred] = [&lanes[0][..len], &lanes[1][..len]];
            let done = kernels::count_by_shortcut([truth, pred], side, table, ahead, simd);
            let missed = match (done, len) {
                (0, BLOCK) => kernels::count_hits(&mut lanes, side, table, ahead, simd),
                _ => None,
            };
            let rest = done..missed.unwrap_or(len);
            // SAFETY: both were just narrowed to the window, which the table covers.
            let add = |index: usize| *unsafe { table.get_unchecked_mut(index) } += 1;
            scatter.count([&lanes[0][rest.clone()], &lanes[1][rest]], ahead, add);
            start += len;
        }
        rows.end
    }

    #[inline(always)]
    fn count_many_labels(
        &mut self,
        sides: LabelColumns,
        rows: Range<usize>,
        backend: Backend,
    ) -> usize {
        let mut lanes = [[0_u16; BLOCK]; 2];
        let mut scatter = Scatter::<u32>::new(self.window.side);
        let places = table_len(self.window.side);
        let mut add = self.table.in_bytes(places);
        for Range { start, end } in ranges(rows.clone(), block_len(sides)) {
            let len = end - start;
            if !narrow_both(self.window, sides, start, len, &mut lanes, backend) {
                return start;
            }
            let both = [&lanes[0][..len], &lanes[1][..len]];
            scatter.count(both, ahead(sides, start), |index| {
                // SAFETY: both were just narrowed to the window, which the table covers.
                unsafe { std::hint::assert_unchecked(index < places) };
                add(index);
            });
        }
        rows.end
    }

    #[inline(always)]
    fn count_weighted(
        &mut self,
        sides: LabelColumns,
        (weights, (later, size)): (&[f64], Ahead),
        rows: Range<usize>,
        backend: Backend,
    ) -> usize {
        let (mut lanes, side) = ([[0_u16; BLOCK]; 2], self.window.side);
        let mut scatter = Scatter::<u32>::new(side);
        let (table, masses) = (self.table.words(table_len(side)), &mut self.masses[..]);
        for Range { start, end } in ranges(rows.clone(), block_len(sides)) {
            let len = end - start;
            if side == 0 || !narrow_both(self.window, sides, start, len, &mut lanes, backend) {
                return start;
            }
            let indexes = scatter.indexes([&lanes[0][..len], &lanes[1][..len]]);
            let [of_truth, of_pred] = ahead(sides, start);
            let ahead = [of_truth, of_pred, (later.wrapping_add(start / 8 * size), size)];
            // A large table is not in the cache, so the places of a whole block are asked for first.
            if side > BYTE_SIDE {
                prefetch_each(table, indexes);
                prefetch_each(masses, indexes);
            }
            let mut add = |index: u32, weight: f64| {
                let sums = &mut masses[index as usize];
                *sums = [sums[0] + weight, sums[1] + weight * weight];
                table[index as usize] += 1;
            };
            let (indexes, weights) =
                (indexes.as_chunks::<8>(), weights[start..end].as_chunks::<8>());
            for (i, (indexes, weights)) in indexes.0.iter().zip(weights.0).enumerate() {
                for (first, step) in ahead {
                    prefetch(first.wrapping_add(i * step));
                }
                for row in 0..8 {
                    add(indexes[row], weights[row]);
                }
            }
            for (&index, &weight) in indexes.1.iter().zip(weights.1) {
                add(index, weight);
            }
        }
        rows.end
    }

    fn labels(&self) -> Range<i64> {
        self.window.base..self.window.base + self.window.side as i64
    }

    /// Widens the window to hold `wanted`, unless that takes more than `max_side`.
    fn cover(&mut self, wanted: Range<i64>, max_side: usize) -> bool {
        // A first block seldom has the lowest and highest of many labels, and widening a large
        // table is dear, so it starts with round ends.
        let round = wanted.start & !15..(wanted.end + 15) & !15;
        let held = match self.window.side {
            0 if (BYTE_SIDE + 32..=max_side).contains(&((round.end - round.start) as usize)) => {
                round
            }
            0 => wanted.clone(),
            _ => self.labels(),
        };
        let (mut start, mut end) = (held.start.min(wanted.start), held.end.max(wanted.end));
        let needed = (end - start) as usize;
        if needed == self.window.side || needed > max_side {
            return needed == self.window.side;
        }
        // Without spare room, sorted labels would copy the table once for each new label.
        let limit = if needed <= BYTE_SIDE { max_side.min(BYTE_SIDE) } else { max_side };
        let spare = (needed / 8).min((limit - needed) / 2) as i64;
        if start < held.start {
            start = (start - spare).max(if start < 0 { i32::MIN.into() } else { 0 });
        }
        if end > held.end {
            end += spare;
        }
        let window = Window { base: start, side: (end - start) as usize };
        let weighted_places = if self.masses.is_empty() { 0 } else { table_len(window.side) };
        let (table, masses) = (Counters::default(), memory::filled([0.0; 2], weighted_places));
        let narrower = std::mem::replace(self, Self { window, table, masses, ..*self });
        self.add_table(&narrower);
        true
    }

    fn add_table(&mut self, other: &Self) {
        let (side, theirs) = (self.window.side, other.window.side);
        let shift = (other.window.base - self.window.base) as usize;
        if !other.masses.is_empty() {
            self.masses.resize(table_len(side), [0.0; 2]);
        }
        for (row, places) in ranges(0..table_len(theirs), theirs.max(1)).enumerate() {
            let start = if row < COPIES { row } else { row + shift } * side + shift;
            self.table.add(start, &other.table, places.clone());
            if let Some(masses) = other.masses.get(places) {
                let sums = self.masses[start..].as_flattened_mut().iter_mut();
                sums.zip(masses.as_flattened()).for_each(|(sum, more)| *sum += more);
            }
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

    /// What the table holds for a cell. One on the diagonal has several places.
    #[inline(always)]
    fn sums(&self, truth: usize, pred: usize) -> Sums {
        let side = self.window.side;
        let at = |place: usize| {
            let [mass, squares] = self.masses.get(place).copied().unwrap_or_default();
            Sums { rows: self.table.get(place).into(), mass, squares }
        };
        let mut sums = at(square_index(side, truth, pred));
        if truth == pred {
            (0..COPIES).for_each(|copy| sums += at(copy * side + truth));
        }
        sums
    }

    /// Calls `visit` with each prediction that `truth` has rows for, in order.
    #[inline(always)]
    fn for_each_pred(&self, truth: usize, simd: impl Simd, mut visit: impl FnMut(usize)) {
        let start = square_index(self.window.side, truth, 0);
        let (diagonal, end) = (start + truth, start + self.window.side);
        self.table.for_each_filled(start..diagonal, simd, |place| visit(place - start));
        if self.sums(truth, truth).rows > 0 {
            visit(truth);
        }
        self.table.for_each_filled(diagonal + 1..end, simd, |place| visit(place - start));
    }

    /// The predictions of all cells that have rows, and where those of each truth end.
    #[inline(always)]
    fn filled(&self, simd: impl Simd) -> (Vec<u16>, Vec<usize>) {
        let side = self.window.side;
        let (mut preds, mut ends, mut row) = (Vec::new(), vec![0; side], vec![0; side]);
        for (truth, end) in ends.iter_mut().enumerate() {
            let mut found = 0;
            self.for_each_pred(truth, simd, |pred| {
                row[found] = pred as u16;
                found += 1;
            });
            preds.extend_from_slice(&row[..found]);
            *end = preds.len();
        }
        (preds, ends)
    }

    /// Empties the grid. `None` if it was empty.
    pub fn take(&mut self, simd: Backend) -> Result<Option<Tally>> {
        let grid = std::mem::take(self);
        let Self { window, rows: rows @ 1.., numbers_seen, .. } = grid else { return Ok(None) };
        let (preds, ends) = vectorized!(simd, |token| grid.filled(token));
        let by_truth = once(&0).chain(&ends).zip(&ends).map(|(&start, &end)| &preds[start..end]);
        let mut codes = Vec::from_iter(by_truth.clone().map(|row| u32::from(!row.is_empty())));
        preds.iter().for_each(|&pred| codes[usize::from(pred)] = 1);
        let mut labels = Vec::with_capacity(window.side);
        for (value, code) in (window.base..).zip(&mut codes).filter(|(_, used)| **used > 0) {
            *code = labels.len() as u32;
            let label =
                if numbers_seen { Label::Int(value.into()) } else { Label::Bool(value > 0) };
            labels.push(label);
        }
        let mut cells = Cells::with_capacity(preds.len(), !grid.masses.is_empty())?;
        for ((truth, row), &code) in by_truth.enumerate().zip(&codes) {
            cells.append(row.iter().map(
                #[inline(always)]
                |&pred| grid.sums(truth, pred.into()).of(Cell::plain(code, codes[pred as usize])),
            ));
        }
        let (groups, slices) = Default::default();
        let (labels, storage) = (labels.into(), Storage::Pairs(vec![Arc::new(cells)]));
        Ok(Some(Tally { labels, groups, slices, systems: 1, storage, rows: rows.into() }))
    }
}

/// Wide labels take short blocks, so that what was prefetched is still in the cache.
#[inline(always)]
fn block_len(sides: LabelColumns) -> usize {
    match sides[0].0.dtype.size().max(sides[1].0.dtype.size()) {
        8 => 256,
        4 => 768,
        _ => BLOCK,
    }
}

#[inline(always)]
fn ahead([(truth, t), (pred, p)]: LabelColumns, row: usize) -> [Ahead; 2] {
    [kernels::ahead(truth, t + row), kernels::ahead(pred, p + row)]
}

#[inline(always)]
fn narrow_both<L: Lane>(
    window: Window,
    sides: LabelColumns,
    start: usize,
    len: usize,
    lanes: &mut [[L; BLOCK]; 2],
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
fn span(sides: LabelColumns, rows: Range<usize>, simd: Backend) -> Option<Range<i64>> {
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    let values = &mut [0; BLOCK][..rows.len()];
    for (column, first) in sides {
        column.read_i32(first + rows.start, values, simd).then_some(())?;
        vectorized!(simd, |_| {
            (low, high) = values.iter().fold((low, high), |(l, h), &v| (l.min(v), h.max(v)));
        });
    }
    (low <= high).then(|| low.into()..i64::from(high) + 1)
}

//! Counts many small groups whose numbers rise from row to row, such as a corpus's sentences.
//!
//! Such rows need no dictionary, and each piece of them can be sorted alone, in the cache.

use super::gather::add_up;
use super::packing::Packing;
use crate::prelude::*;
use crate::tally::cells::axis;
use crate::tally::recoding::keep_used;
use crate::tally::{Batch, Cell, Cells, Storage, Sums, Tally};

/// Roughly the rows in a piece.
const PIECE: usize = 1 << 14;
/// The most rows that a piece is lengthened by, to end with a group.
const LONGEST: usize = 1 << 10;
/// The labels that can be counted here, with room for the usual marks of an ignored row.
const LABELS: Range<i32> = -128..1 << 16;

/// The sorted cells of some whole groups.
struct SortedPiece {
    groups: Vec<Label>,
    /// The label whose code is 0.
    lowest: i32,
    /// Whether each label from there on occurs.
    seen: Vec<bool>,
    packing: Packing,
    totals: Vec<(u64, u32)>,
}

/// The pieces so far, end to end.
struct JoinedPieces {
    cells: Cells,
    groups: Vec<Label>,
    /// The label whose code is 0, and whether each from there on occurs.
    base: i32,
    used: Vec<bool>,
}

/// The tally of one system's rows, if they are of this kind.
pub fn count(runtime: &Runtime, batch: &Batch) -> Result<Option<Tally>> {
    let suits = (4 * PIECE..i32::MAX as usize).contains(&batch.len());
    let Some(columns) = integer_columns(batch).filter(|_| suits) else { return Ok(None) };
    // The first piece goes alone, so that other kinds of rows lose little time.
    let Some(mut start) = group_end(runtime, columns[0], PIECE) else { return Ok(None) };
    // Where most rows repeat a cell, an array is quicker.
    let first = sort(runtime, columns, 0..start)?.filter(|piece| 8 * piece.totals.len() >= PIECE);
    let Some(first) = first else { return Ok(None) };
    let cells = Cells::with_capacity(batch.len() / PIECE * first.totals.len() / 8 * 9, false)?;
    let (base, used) = (first.lowest.min(0), vec![false; LABELS.len()]);
    let (mut joined, mut pieces) =
        (JoinedPieces { cells, groups: Vec::new(), base, used }, vec![first]);
    while start < batch.len() {
        let mut wave = Vec::new();
        while start < batch.len() && wave.len() < 16 * runtime.threads {
            let Some(end) = group_end(runtime, columns[0], start + PIECE) else { return Ok(None) };
            wave.push(std::mem::replace(&mut start, end)..end);
        }
        // The first thread to start joins the last wave, while the others sort this one.
        let waiting = Mutex::new(Some((&mut joined, pieces)));
        let sorted = runtime.map(wave, |rows| {
            let waiting = lock(&waiting).take();
            let fits = waiting.map_or(Ok(true), |(joined, pieces)| joined.append(pieces))?;
            if fits { sort(runtime, columns, rows) } else { Ok(None) }
        })?;
        let Some(sorted) = sorted.into_iter().collect() else { return Ok(None) };
        pieces = sorted;
    }
    joined.append(pieces)?.then(|| joined.into_tally(runtime)).transpose()
}

impl JoinedPieces {
    /// False if a piece's groups do not follow those here, or it has a label below `base`.
    fn append(&mut self, pieces: Vec<SortedPiece>) -> Result<bool> {
        for SortedPiece { groups, lowest, seen, packing, totals } in pieces {
            if lowest < self.base || self.groups.last() >= groups.first() {
                return Ok(false);
            }
            let (first, shift) = (self.groups.len() as u32, (lowest - self.base) as u32);
            let entries = totals.iter().map(|&(key, rows)| {
                let cell = packing.cell(key);
                let (truth, pred) = (cell.truth() + shift, cell.a() + shift);
                let cell = Cell::new(0, first + cell.group(), truth, pred, pred);
                Sums::unweighted(rows.into()).of(cell)
            });
            self.used[shift as usize..].iter_mut().zip(seen).for_each(|(used, seen)| *used |= seen);
            self.cells.make_room(totals.len())?;
            self.cells.append(entries);
            memory::try_reserve(&mut self.groups, groups.len())?;
            self.groups.extend(groups);
        }
        Ok(true)
    }

    fn into_tally(self, runtime: &Runtime) -> Result<Tally> {
        let Self { mut cells, groups, base, mut used } = self;
        used.truncate(used.iter().rposition(|&used| used).map_or(0, |last| last + 1));
        let window = (base..).take(used.len()).map(|label| Label::Int(label.into()));
        let (labels, codes) = keep_used(&Vec::from_iter(window), &used);
        if labels.len() < used.len() {
            let recode = |cell: Cell| cell.with_labels(cell.labels().map(|c| codes[c as usize]));
            cells = cells.remap(runtime, |cell| Some(recode(cell)))?;
        }
        memory::check_room::<Label>(groups.len())?;
        let storage = Storage::Pairs(vec![Arc::new(cells.trimmed())]);
        Ok(Tally::new([labels, groups.into(), Arc::default()], 1, storage))
    }
}

/// The groups, the truth and the predictions, if the batch has just these and all are integers.
fn integer_columns<'a>(batch: &'a Batch) -> Option<[&'a Numbers<'a>; 3]> {
    let Batch {
        group: Some(group),
        truth: Some(truth),
        preds,
        weight: None,
        frequency: None,
        slice: None,
        sums: None,
    } = batch
    else {
        return None;
    };
    let integers = |column: &'a Column| match column {
        Column::Numbers(n) if !n.dtype.is_float() && n.dtype != Dtype::Bool => Some(n),
        _ => None,
    };
    let [pred] = &preds[..] else { return None };
    Some([integers(group)?, integers(truth)?, integers(pred)?])
}

/// Where the group of `row` ends, if that is soon.
fn group_end(runtime: &Runtime, groups: &Numbers, row: usize) -> Option<usize> {
    if row + LONGEST >= groups.len() {
        return Some(groups.len());
    }
    let mut keys = [0; LONGEST];
    groups.read_keys(row, &mut keys, runtime.simd);
    keys.iter().position(|&key| key != keys[0]).map(|len| row + len)
}

fn sort(
    runtime: &Runtime,
    [group, truth, pred]: [&Numbers; 3],
    rows: Range<usize>,
) -> Result<Option<SortedPiece>> {
    let (mut keys, mut labels) = (vec![0; rows.len()], vec![0; 2 * rows.len()]);
    group.read_keys(rows.start, &mut keys, runtime.simd);
    // What does not fit is read as `i32::MIN`, which is outside `LABELS`.
    for (column, out) in [truth, pred].into_iter().zip(labels.chunks_mut(rows.len())) {
        column.read_i32(rows.start, out, runtime.simd);
    }
    let (lowest, highest) = vectorized!(runtime.simd, |_| {
        labels.iter().fold((i32::MAX, i32::MIN), |(low, high), &x| (low.min(x), high.max(x)))
    });
    if !LABELS.contains(&lowest) || !LABELS.contains(&highest) {
        return Ok(None);
    }
    // Each key becomes its group's code. Where a group ends is unpredictable, so no branch asks.
    let (mut firsts, mut code, mut last) = (vec![0; rows.len()], 0, keys[0]);
    for key in &mut keys {
        code += usize::from(*key != last);
        (firsts[code], last, *key) = (*key, *key, code as u64);
    }
    let groups = Vec::from_iter(firsts[..=code].iter().map(|&key| group.dtype.label(key)));
    let side = (highest - lowest) as usize + 1;
    let packing = Packing::of([0, groups.len(), side, side, 0]);
    let Some(packing) = packing.filter(|_| groups.is_sorted()) else { return Ok(None) };
    let [by_group, by_truth] = [axis::GROUP, axis::TRUTH].map(|axis| packing.shifts[axis]);
    let (truths, preds) = labels.split_at(rows.len());
    let items = keys.iter().zip(truths).zip(preds).map(|((group, truth), pred)| {
        (group << by_group | ((truth - lowest) as u64) << by_truth | (pred - lowest) as u64, 1)
    });
    let totals = add_up(runtime, vec![items.collect()])?;
    let mut seen = vec![false; side];
    labels.iter().for_each(|label| seen[(label - lowest) as usize] = true);
    Ok(Some(SortedPiece { groups, lowest, seen, packing, totals }))
}

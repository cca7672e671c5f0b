//! The TP, FP and FN of two indicator matrices, by label or by row, with no row kept.

use super::{SetForm, SetReader, compare};
use crate::column::Matrix;
use crate::prelude::*;
use crate::tasks::items::Namer;

/// TP, FP and FN.
pub type IndicatorSums = [f64; 3];

/// The fewest cells that are worth a thread.
const PIECE: usize = 1 << 19;
/// About how many cells of a dense matrix are read at a time.
const BLOCK: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SumBy {
    Label,
    Row,
}

/// Sums the truth and the prediction, which are dense or sparse and hold only 0 and 1.
///
/// Sums by label may have a weight for each row, and sums by row one for each label. Weights may
/// be negative. The result does not depend on the number of threads.
pub fn indicator_sums(
    runtime: &Runtime,
    sides: [&Column; 2],
    by: SumBy,
    weights: Option<&[f64]>,
) -> Result<Vec<IndicatorSums>> {
    let [shape, other] = sides.map(|side| match side {
        Column::Matrix(matrix) => Some((matrix.rows(), matrix.width)),
        Column::List(list) => list.width.map(|width| (list.rows(), width)),
        _ => None,
    });
    let Some((rows, width)) = shape.filter(|&(_, width)| shape == other && width > 0) else {
        refuse!("the two sides are not matrices of one shape"; "give a prediction for each cell");
    };
    let weighed = if by == SumBy::Label { rows } else { width };
    if weights.is_some_and(|weights| weights.len() != weighed) {
        refuse!("the weights do not fit the matrices"; "give {weighed} of them");
    }
    // Each piece has its own sums by label, so wide matrices get fewer pieces.
    let most_pieces = if by == SumBy::Label { (PIECE / width).clamp(1, 64) } else { 64 };
    let size = rows.div_ceil(most_pieces).max(PIECE.div_ceil(width));
    let pieces = ranges(0..rows, size);
    let (len, each) = match by {
        SumBy::Label => (pieces.len().max(1) * width, width),
        SumBy::Row => (rows, size),
    };
    let mut sums = vec![[0.0; 3]; len];
    let tasks = pieces.zip(sums.chunks_mut(each));
    if let ([Column::Matrix(truth), Column::Matrix(pred)], None) = (sides, weights) {
        runtime.for_each(tasks, |(rows, out)| sum_flags(runtime, [truth, pred], rows, by, out))?;
    } else {
        let readers = || (Namer::default(), sides.map(|_| SetReader::new(runtime.simd)));
        runtime.fold(tasks, readers, |readers, (rows, out)| {
            sum_sets(runtime, readers, sides, rows, (by, weights), out)
        })?;
    }
    if by == SumBy::Label {
        let (first, later) = sums.split_at_mut(width);
        (0..width).cycle().zip(later).for_each(|(label, more)| add(&mut first[label], *more));
        sums.truncate(width);
    }
    Ok(sums)
}

fn add(sums: &mut IndicatorSums, more: IndicatorSums) {
    *sums = std::array::from_fn(|i| sums[i] + more[i]);
}

#[inline(always)]
fn from_margins(truth: u64, pred: u64, both: u64) -> IndicatorSums {
    [both as f64, pred as f64 - both as f64, truth as f64 - both as f64]
}

fn not_flags() -> Error {
    Error::input("a matrix holds a value that is neither 0 nor 1")
}

/// The plain path. A new [`Namer`] gives each column its position as its code.
fn sum_sets(
    runtime: &Runtime,
    (namer, readers): &mut (Namer, [SetReader; 2]),
    sides: [&Column; 2],
    rows: Range<usize>,
    (by, weights): (SumBy, Option<&[f64]>),
    out: &mut [IndicatorSums],
) -> Result<()> {
    let (first, mut marks) = (rows.start, Vec::new());
    for block in ranges(rows, 256) {
        runtime.check()?;
        for (side, field) in [Field::Truth, Field::Pred(0)].into_iter().enumerate() {
            let read = readers[side].read(sides[side], block.clone(), SetForm::default(), namer);
            read.map_err(|bad| bad.in_field(field))?;
        }
        for (offset, row) in block.enumerate() {
            let both = readers[0].row(offset).zip(readers[1].row(offset));
            let (truth, pred) = both.ok_or_else(not_flags)?;
            marks.clear();
            compare(truth, pred, &mut marks);
            // A mark is three times its label, plus the place of its sum.
            for &found in &marks {
                let (label, what) = (found as usize / 3, found as usize % 3);
                let (unit, other) =
                    if by == SumBy::Row { (row - first, label) } else { (label, row) };
                out[unit][what] += weights.map_or(1.0, |all| all[other]);
            }
        }
    }
    Ok(())
}

/// The vector path, for dense matrices without weights.
fn sum_flags(
    runtime: &Runtime,
    sides: [&Matrix; 2],
    rows: Range<usize>,
    by: SumBy,
    out: &mut [IndicatorSums],
) -> Result<()> {
    let (width, simd, first) = (sides[0].width, runtime.simd, rows.start);
    let (step, [mut truths, mut preds]) = (block_rows(width), <[Flags; 2]>::default());
    let mut lanes =
        FlagLanes::new(if by == SumBy::Label { step.min(rows.len()) * width } else { 0 });
    for stretch in ranges(rows, step * usize::from(u8::MAX)) {
        runtime.check()?;
        for block in ranges(stretch, step) {
            let cells = block.start * width..block.end * width;
            let truth = truths.read(sides[0], cells.clone(), simd);
            let pred = preds.read(sides[1], cells, simd);
            let are_flags = match by {
                SumBy::Label => vectorized!(simd, |_| lanes.add(truth, pred)),
                SumBy::Row => {
                    let out = &mut out[block.start - first..block.end - first];
                    vectorized!(simd, |simd| sum_rows(simd, [truth, pred], width, out))
                }
            };
            if !are_flags {
                return Err(not_flags());
            }
        }
        lanes.flush(out);
    }
    Ok(())
}

/// How many rows make a block. If they can, they fill whole vectors.
fn block_rows(width: usize) -> usize {
    let (most, whole) = ((BLOCK / width).max(1), 64 >> width.trailing_zeros().min(6));
    if most < whole { most } else { most - most % whole }
}

/// Room for a block of a matrix that does not have packed bytes.
#[derive(Default)]
struct Flags {
    wholes: Vec<i32>,
    bytes: Vec<u8>,
}

impl Flags {
    /// A byte for each cell, which is above 1 if the value is neither 0 nor 1.
    fn read<'a>(&'a mut self, matrix: &'a Matrix, cells: Range<usize>, simd: Backend) -> &'a [u8] {
        let values = &matrix.values;
        if let (Dtype::Bool | Dtype::U8 | Dtype::I8, Some(all)) = (values.dtype, values.as_slice())
        {
            return &all[cells];
        }
        self.wholes.resize(cells.len(), 0);
        self.bytes.resize(cells.len(), 0);
        values.read_i32(cells.start, &mut self.wholes, simd);
        vectorized!(simd, |_| {
            for (byte, &whole) in self.bytes.iter_mut().zip(&self.wholes) {
                *byte = (whole as u32).min(2) as u8;
            }
        });
        &self.bytes
    }
}

/// For each cell of a block, how many blocks had a 1 there in the truth, the prediction and both.
struct FlagLanes([Vec<u8>; 3]);

impl FlagLanes {
    fn new(cells: usize) -> Self {
        Self(std::array::from_fn(|_| vec![0; cells]))
    }

    /// Returns whether all bytes are 0 or 1. At most 255 blocks fit between two flushes.
    #[inline(always)]
    fn add(&mut self, truth: &[u8], pred: &[u8]) -> bool {
        let ([truths, preds, boths], mut seen) = (&mut self.0, 0);
        let lanes = truths.iter_mut().zip(preds.iter_mut()).zip(boths.iter_mut());
        for (((truths, preds), boths), (&truth, &pred)) in lanes.zip(truth.iter().zip(pred)) {
            *truths = truths.wrapping_add(truth);
            *preds = preds.wrapping_add(pred);
            *boths = boths.wrapping_add(truth & pred);
            seen |= truth | pred;
        }
        seen <= 1
    }

    fn flush(&mut self, by_label: &mut [IndicatorSums]) {
        let [truths, preds, boths] = &self.0;
        for (cell, label) in (0..truths.len()).zip((0..by_label.len()).cycle()) {
            let more = from_margins(truths[cell].into(), preds[cell].into(), boths[cell].into());
            add(&mut by_label[label], more);
        }
        self.0.iter_mut().for_each(|lane| lane.fill(0));
    }
}

/// Fills `out` with the sums of each row, and returns whether all bytes are 0 or 1.
#[inline(always)]
fn sum_rows(
    simd: impl Simd,
    [truth, pred]: [&[u8]; 2],
    width: usize,
    out: &mut [IndicatorSums],
) -> bool {
    let mut others = 0;
    for (row, sums) in out.iter_mut().enumerate() {
        let (mut truths, mut preds, mut boths) = (0, 0, 0);
        for first in (0..width).step_by(64) {
            let own = u64::MAX >> 64_usize.saturating_sub(width - first);
            let truth = ones(simd, &truth[row * width + first..], &mut others) & own;
            let pred = ones(simd, &pred[row * width + first..], &mut others) & own;
            truths += u64::from(truth.count_ones());
            preds += u64::from(pred.count_ones());
            boths += u64::from((truth & pred).count_ones());
        }
        *sums = from_margins(truths, preds, boths);
    }
    others == 0
}

/// Which of the first 64 bytes are 1. Those above 1 are noted in `others`.
#[inline(always)]
fn ones(simd: impl Simd, bytes: &[u8], others: &mut u64) -> u64 {
    let mut padded;
    let window = match bytes.first_chunk() {
        Some(window) => window,
        None => {
            padded = [0; 64];
            padded[..bytes.len()].copy_from_slice(bytes);
            &padded
        }
    };
    *others |= !simd.between(window, 0, 1);
    simd.find(window, 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::Numbers;

    fn matrix(bytes: &[u8], width: usize) -> Column<'_> {
        Column::Matrix(Matrix::new(Numbers::from_slice(bytes, Dtype::U8), width))
    }

    #[test]
    fn the_vector_path_agrees_with_the_plain_one_around_each_flush() {
        // The first column is all ones, so its lanes fill up.
        let flags = |width: usize, cells: usize, odd: u64| {
            let is_one = |at: usize| ((at * at) as u64).wrapping_mul(odd) >> 61 == 0;
            Vec::from_iter((0..cells).map(|at| u8::from(at.is_multiple_of(width) || is_one(at))))
        };
        let plain = Runtime::new(1, Backend::best());
        for width in 1..=200 {
            let flush = block_rows(width) * 255;
            let [truth, pred] = [0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f]
                .map(|odd| flags(width, (flush + block_rows(width)) * width, odd));
            for rows in [1, flush - 1, flush, flush + 1, flush + block_rows(width)] {
                let bytes = [&truth, &pred].map(|all| &all[..rows * width]);
                let sides = bytes.map(|bytes| matrix(bytes, width));
                let [Column::Matrix(truth), Column::Matrix(pred)] = &sides else { unreachable!() };
                for (by, len, other) in [(SumBy::Label, width, rows), (SumBy::Row, rows, width)] {
                    if by == SumBy::Row && rows > 1 && rows != flush + 1 {
                        continue;
                    }
                    let weights = vec![1.0; other];
                    let expected = indicator_sums(&plain, sides.each_ref(), by, Some(&weights));
                    let expected = expected.unwrap();
                    for simd in Backend::available() {
                        let mut found = vec![[0.0; 3]; len];
                        sum_flags(&Runtime::new(1, simd), [truth, pred], 0..rows, by, &mut found)
                            .unwrap();
                        assert!(found == expected, "{rows} by {width}, {by:?}, {simd:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn another_value_is_found_in_any_cell() {
        let zeros = [0; 3 * 67];
        for (at, simd) in (0..zeros.len()).flat_map(|at| Backend::available().map(move |s| (at, s)))
        {
            let mut bytes = zeros;
            bytes[at] = 2 << (at % 7);
            let (good, bad) = (matrix(&zeros, 67), matrix(&bytes, 67));
            for sides in [[&good, &bad], [&bad, &good]] {
                for by in [SumBy::Label, SumBy::Row] {
                    assert!(indicator_sums(&Runtime::new(1, simd), sides, by, None).is_err());
                }
            }
        }
    }
}

//! Feeds a task the rows of columns that are in memory.

use super::{Input, Task};
use crate::prelude::*;
use crate::tally::Batch;

/// The input bytes in one range: enough to repay handing it out, and few enough to cancel promptly.
const RANGE_BYTES: usize = 1 << 21;

/// A state with the options of `task` that holds only the rows of `batch`.
pub fn count_arrays<T: Task>(runtime: &Runtime, task: &T, batch: &Batch) -> Result<T> {
    task.finish(runtime, accumulate(runtime, task, batch)?)
}

/// Shares the rows of `batch` among threads, and returns the accumulator of each.
pub fn accumulate<'a, T: Task>(
    runtime: &'a Runtime,
    task: &'a T,
    batch: &Batch,
) -> Result<Vec<T::Accumulator<'a>>> {
    batch.check_shape(task.reading().schema().truth.is_some(), task.systems())?;
    runtime.fold(
        row_ranges(batch),
        || task.accumulator(runtime, Input::Arrays { rows: batch.len() }),
        |accumulator, rows| task.add(accumulator, batch, rows),
    )
}

/// Splits a batch into ranges that each take about the same short time.
pub fn row_ranges(batch: &Batch) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
    let row_cost = batch.columns().map(Column::row_bytes).sum::<usize>() * batch.preds.len();
    let rows = (RANGE_BYTES / row_cost.max(1)).next_power_of_two();
    ranges(0..batch.len(), rows.clamp(1 << 10, 1 << 19))
}

//! Reads Arrow lists: those of scores as a matrix, and all others as bounds over their items.

use arrow_data::ArrayData;
use arrow_schema::DataType;
use arrow_schema::DataType::*;
use hitmiss_core::column::{self, Bounds};

use super::chunk::{ArrowChunk, ChunkOptions, fixed};
use crate::prelude::*;

/// A float of any width that has only these bytes is NaN, which makes its row missing.
const NULL: u8 = 0xff;

/// The type of the items, if the values are lists.
pub fn item_type(data_type: &DataType) -> Option<&DataType> {
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            Some(item.data_type())
        }
        FixedSizeList(item, _) => Some(item.data_type()),
        _ => None,
    }
}

/// Whether lists of this type of item are scores. Whole numbers in lists of several lengths are
/// labels, which pandas and Spark often keep as floats.
pub fn are_scores(items: &DataType, arrays: &[ArrayData]) -> bool {
    let are_whole = |lists: &ArrayData| {
        let values = used_items(lists).1;
        match items {
            Float32 => values.buffer::<f32>(0)[..values.len()].iter().all(|x| x.fract() == 0.0),
            Float64 => values.buffer::<f64>(0)[..values.len()].iter().all(|x| x.fract() == 0.0),
            _ => false,
        }
    };
    (items.is_floating() || items.is_decimal())
        && (common_length(arrays).is_ok() || !arrays.iter().all(are_whole))
}

/// The items of all `arrays`, and the bounds of each row once those are put end to end.
pub fn flatten(arrays: &[ArrayData]) -> Result<(Vec<Bounds>, Vec<ArrayData>)> {
    let mut bounds = memory::try_with_capacity(arrays.iter().map(ArrayData::len).sum())?;
    let (mut items, mut before) = (Vec::new(), 0);
    for lists in arrays {
        let (first, own) = used_items(lists);
        let place = |span: Range<usize>| [span.start, span.end].map(|at| at - first + before);
        bounds.extend(spans(lists).map(|span| span.map_or(column::List::NULL, place)));
        before += own.len();
        items.push(own);
    }
    Ok((bounds, items))
}

/// The stretch of items that the rows use, and where it starts.
///
/// A slice of lists still has all the items of the array that it was cut from.
fn used_items(lists: &ArrayData) -> (usize, ArrayData) {
    let used = spans(lists).flatten().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let used = used.unwrap_or_default();
    (used.start, lists.child_data()[0].slice(used.start, used.len()))
}

/// The bytes of the scores, the size of one, and how many a row has: 0 if every row is null.
pub fn scores(
    items: &DataType,
    arrays: &[ArrayData],
    runtime: &Runtime,
) -> Result<(Vec<u8>, usize, usize)> {
    let size = items.primitive_width().filter(|_| items.is_floating()).unwrap_or(size_of::<f64>());
    let classes = common_length(arrays)?;
    let mut out = memory::try_with_capacity(
        arrays.iter().map(ArrayData::len).sum::<usize>() * classes * size,
    )?;
    for lists in arrays {
        runtime.check()?;
        let (start, values) = used_items(lists);
        let mut decimals = Vec::new();
        let bytes = if items.is_decimal() {
            decimals.resize(values.len(), 0.0);
            let chunk = ArrowChunk::new(&values, ChunkOptions::default())?;
            let read = chunk.column().read_floats(0, &mut decimals, runtime.simd);
            read.map_err(|bad| Error::input(bad.problem))?;
            bytemuck::cast_slice(&decimals)
        } else {
            fixed(&values, size)
        };
        for span in spans(lists) {
            let row = out.len();
            let Some(first) = span.map(|span| span.start - start) else {
                out.resize(row + classes * size, NULL);
                continue;
            };
            out.extend_from_slice(&bytes[first * size..][..classes * size]);
            if values.null_count() > 0 && (first..first + classes).any(|at| values.is_null(at)) {
                out[row..].fill(NULL);
            }
        }
    }
    Ok((out, size, classes))
}

fn common_length(arrays: &[ArrayData]) -> Result<usize> {
    const REMEDY: &str = "give every row one score for each class";
    let mut lengths = arrays.iter().flat_map(spans).flatten().map(|span| span.len());
    let Some(first) = lengths.next() else { return Ok(0) };
    match lengths.find(|&length| length != first) {
        Some(other) => {
            let (fewer, more) = (first.min(other), first.max(other));
            refuse!("it holds lists of {fewer} and {more} scores"; "{REMEDY}")
        }
        None if first == 0 => refuse!("it holds lists of 0 scores"; "{REMEDY}"),
        None => Ok(first),
    }
}

/// Where each row's items are, unless the row is null.
fn spans(lists: &ArrayData) -> impl Iterator<Item = Option<Range<usize>>> {
    let (mut narrow, mut wide): ([&[i32]; 2], [&[i64]; 2]) = Default::default();
    match lists.data_type() {
        _ if lists.is_empty() => {}
        List(_) => narrow = [lists.buffer(0), &lists.buffer(0)[1..]],
        LargeList(_) => wide = [lists.buffer(0), &lists.buffer(0)[1..]],
        ListView(_) => narrow = [lists.buffer(0), lists.buffer(1)],
        LargeListView(_) => wide = [lists.buffer(0), lists.buffer(1)],
        _ => {}
    }
    let span = move |row: usize| match lists.data_type() {
        List(_) => narrow[0][row] as usize..narrow[1][row] as usize,
        LargeList(_) => wide[0][row] as usize..wide[1][row] as usize,
        ListView(_) => narrow[0][row] as usize..(narrow[0][row] + narrow[1][row]) as usize,
        FixedSizeList(_, length) => {
            let (place, length) = (lists.offset() + row, *length as usize);
            place * length..(place + 1) * length
        }
        _ => wide[0][row] as usize..(wide[0][row] + wide[1][row]) as usize,
    };
    (0..lists.len()).map(move |row| lists.is_valid(row).then(|| span(row)))
}

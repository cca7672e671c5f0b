//! Holds Python lists of lists, items with offsets, and cells of text, as list columns.

use hitmiss_core::column::{
    Bounds, List, MatrixBuffer, SPAN_KEYS, Shape, ShapeBuffers, SplitCells,
};
use pyo3::intern;
use pyo3::types::{PyDict, PyInt};

use crate::labels::to_label;
use crate::lists::{Ran, for_each_item};
use crate::objects::ObjectCoder;
use crate::prelude::*;
use crate::source::HeldColumn;

/// Rows of spans need two levels. The limit also ends the reading of a list that holds itself.
const MOST_LEVELS: usize = 4;
const SIGNALS_EVERY: usize = 1 << 12;

pub struct Nested {
    /// The bounds of the rows, then those of their items if these are lists too, and so on.
    levels: Vec<Vec<Bounds>>,
    items: Box<HeldColumn>,
    /// As [`List::width`].
    width: Option<usize>,
}

impl Nested {
    /// Row `i` has the items from `offsets[i]` up to `offsets[i + 1]`.
    pub fn from_offsets(
        offsets: &[i64],
        items: HeldColumn,
        width: Option<usize>,
    ) -> PyResult<Self> {
        let len = items.column().len();
        if !offsets.is_sorted() || !offsets.iter().all(|at| (0..=len as i64).contains(at)) {
            let problem = message!(
                "the offsets of the lists fall, or reach outside the {len} items"; "rebuild them"
            );
            return Err(to_python(problem.into()));
        }
        let bounds = offsets.windows(2).map(|pair| [pair[0] as usize, pair[1] as usize]);
        Ok(Self { levels: vec![bounds.collect()], items: items.into(), width })
    }

    /// Each row is a collection, a missing value, or a single label. Beside collections, a single
    /// label is a list of one. If no row is a collection, the column is plain.
    pub fn from_objects(rows: &Bound<PyList>, field: Field) -> PyResult<Self> {
        let mut depth = 0;
        loop {
            let coder = ObjectCoder::new(field, rows.len());
            let mut walk = Walk { levels: vec![Vec::new(); depth], coder };
            let done = rows.iter().enumerate().try_for_each(|(row, value)| {
                if row % SIGNALS_EVERY == 0 {
                    rows.py().check_signals()?;
                }
                walk.coder.row = Some(row);
                walk.value(&value, 0)
            });
            match done {
                Err(ReadFailure::Deeper) => depth += 1,
                Err(ReadFailure::Failed(error)) => return Err(error),
                Ok(()) => {
                    let items = HeldColumn::Objects(walk.coder.finish()).into();
                    return Ok(Self { levels: walk.levels, items, width: None });
                }
            }
        }
    }

    pub fn column(&self) -> Column<'_> {
        match List::nest(&self.levels, self.items.column()) {
            Column::List(list) => Column::List(List { width: self.width, ..list }),
            plain => plain,
        }
    }
}

/// One pass over Python's rows, which takes them to be nested as deep as it has levels.
struct Walk<'py> {
    levels: Vec<Vec<Bounds>>,
    coder: ObjectCoder<'py>,
}

enum ReadFailure {
    /// A collection stands where a label was expected.
    Deeper,
    Failed(PyErr),
}

impl From<PyErr> for ReadFailure {
    fn from(error: PyErr) -> Self {
        Self::Failed(error)
    }
}

impl<'py> Walk<'py> {
    #[inline(always)]
    fn value(&mut self, value: &Bound<'py, PyAny>, level: usize) -> Result<(), ReadFailure> {
        if level < self.levels.len() {
            return self.list(value, level);
        }
        if level < MOST_LEVELS && is_collection(value, level) {
            return Err(ReadFailure::Deeper);
        }
        Ok(self.coder.push(value)?)
    }

    /// How many values have been taken at the level below this one.
    fn taken(&self, level: usize) -> usize {
        self.levels.get(level + 1).map_or_else(|| self.coder.len(), Vec::len)
    }

    fn list(&mut self, value: &Bound<'py, PyAny>, level: usize) -> Result<(), ReadFailure> {
        let (py, start) = (value.py(), self.taken(level));
        if let Ok(list) = value.cast_exact::<PyList>() {
            self.items(list, level + 1)?;
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            tuple.iter_borrowed().try_for_each(|item| self.value(&item, level + 1))?;
        } else if let Some(record) = value.cast::<PyDict>().ok().filter(|_| level > 0) {
            for keys in SPAN_KEYS {
                let found = keys.iter().find_map(|key| record.get_item(key).transpose());
                let item = found.ok_or_else(|| self.coder.refuse(List::lacks_key(keys)))??;
                self.value(&item, level + 1)?;
            }
        } else if is_collection(value, level) {
            // An array or a tensor gives Python's own numbers far faster than it gives its scalars.
            let listed = value.getattr_opt(intern!(py, "tolist"))?.map(|tolist| tolist.call0());
            let mut items = listed.unwrap_or_else(|| Ok(value.clone()))?.try_iter()?;
            items.try_for_each(|item| self.value(&item?, level + 1))?;
        } else if to_label(value) == Ok(Label::Missing) {
            self.levels[level].push(List::NULL);
            return Ok(());
        } else {
            self.value(value, level + 1)?;
        }
        let end = self.taken(level);
        self.levels[level].push([start, end]);
        Ok(())
    }

    #[inline(always)]
    fn items(&mut self, list: &Bound<'py, PyList>, level: usize) -> Result<(), ReadFailure> {
        let is_flat = level >= self.levels.len();
        let visit = |item: &Bound<'py, PyAny>| {
            if is_flat && self.coder.push_known(item) {
                return Ok(Ran::NoPython);
            }
            self.value(&item.clone(), level).map(|()| Ran::Python)
        };
        // SAFETY: `push_known` runs no Python code, and `value` gets a reference of its own.
        unsafe { for_each_item(list, is_flat, visit) }
    }
}

/// A dict is a span if it is an item, and is refused as a label if it is a whole row.
fn is_collection(value: &Bound<PyAny>, level: usize) -> bool {
    let is_single = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyInt>()
        || value.is_instance_of::<PyBytes>()
        || level == 0 && value.is_instance_of::<PyDict>();
    !is_single && value.len().is_ok()
}

/// Any column as lists or as a matrix: the cells of a plain one are split, and lists that hold
/// fractions are rows of scores.
pub fn as_sets(
    py: Python,
    held: HeldColumn,
    separator: Option<&str>,
    field: Field,
) -> PyResult<HeldColumn> {
    let made = run(py, |runtime| {
        let (simd, placed) = (runtime.simd, |bad: BadValue| bad.in_field(field));
        Ok(match held.column() {
            Column::List(list) if has_fractions(&list.items) => {
                let mut buffers = ShapeBuffers::default();
                match Column::List(list).into_shape(Shape::Matrix, None, &mut buffers, simd) {
                    Ok(Column::Matrix(scores)) => {
                        let rows = ranges(0..scores.rows(), SIGNALS_EVERY);
                        Some(HeldColumn::Scores(MatrixBuffer::copy(&scores, rows, simd)))
                    }
                    other => other.map(|_| None).map_err(placed)?,
                }
            }
            Column::List(_) | Column::Matrix(_) => None,
            plain => {
                let mut cells = SplitCells::default();
                cells.split(&plain, separator, None, simd).map_err(placed)?;
                Some(HeldColumn::Cells(cells))
            }
        })
    })?;
    Ok(made.unwrap_or(held))
}

fn has_fractions(items: &Column) -> bool {
    let is_fraction = |label: &Label| matches!(label, Label::Fraction(_));
    matches!(items.innermost(), Column::Labels(labels) if labels.iter().any(is_fraction))
}

//! Holds Python lists of lists, and items with offsets, as list columns.

use hitmiss_core::base::error::Field;
use hitmiss_core::column::{Bounds, Column, List};
use hitmiss_core::labels::Label;
use hitmiss_core::message;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyInt, PyList, PyString};

use crate::labels::to_label;
use crate::objects::Objects;
use crate::runtime::to_python;
use crate::source::HeldColumn;

/// Rows of spans need two levels. The limit also ends the reading of a list that holds itself.
const MOST_LEVELS: usize = 4;
const SIGNALS_EVERY: usize = 1 << 16;

pub struct Nested {
    /// The bounds of the rows, then those of their items if these are lists too, and so on.
    levels: Vec<Vec<Bounds>>,
    items: Box<HeldColumn>,
}

impl Nested {
    /// Row `i` has the items from `offsets[i]` up to `offsets[i + 1]`.
    pub fn from_offsets(offsets: &[i64], items: HeldColumn) -> PyResult<Self> {
        let len = items.column().len();
        if !offsets.is_sorted() || !offsets.iter().all(|at| (0..=len as i64).contains(at)) {
            let problem = message!(
                "the offsets of the lists fall, or reach outside the {len} items"; "rebuild them"
            );
            return Err(to_python(problem.into()));
        }
        let bounds = offsets.windows(2).map(|pair| [pair[0] as usize, pair[1] as usize]);
        Ok(Self { levels: vec![bounds.collect()], items: items.into() })
    }

    /// Each row is a collection, a missing value, or a single label, which is a list of one.
    pub fn from_objects(rows: &Bound<PyList>, field: Field) -> PyResult<Self> {
        let (py, mut values, mut levels) = (rows.py(), rows.clone(), Vec::new());
        while levels.is_empty()
            || levels.len() < MOST_LEVELS && values.iter().any(|value| is_collection(&value))
        {
            let (mut bounds, items) = (Vec::with_capacity(values.len()), PyList::empty(py));
            for (index, value) in values.iter().enumerate() {
                if index % SIGNALS_EVERY == 0 {
                    py.check_signals()?;
                }
                let start = items.len();
                if is_collection(&value) {
                    value.try_iter()?.try_for_each(|item| items.append(item?))?;
                } else if to_label(&value) == Ok(Label::Missing) {
                    bounds.push(List::NULL);
                    continue;
                } else {
                    items.append(value)?;
                }
                bounds.push([start, items.len()]);
            }
            levels.push(bounds);
            values = items;
        }
        let owner = |item: usize, bounds: &Vec<Bounds>| {
            bounds.iter().position(|&[start, end]| (start..end).contains(&item)).unwrap_or(0)
        };
        let row_of = |item| levels.iter().rev().fold(item, owner);
        let items = Objects::from_lists(PyList::new(py, [values])?.as_any(), field, &row_of)?;
        Ok(Self { levels, items: HeldColumn::Objects(items).into() })
    }

    pub fn column(&self) -> Column<'_> {
        List::nest(&self.levels, self.items.column())
    }
}

fn is_collection(value: &Bound<PyAny>) -> bool {
    let is_single = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyInt>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyDict>();
    !is_single && value.len().is_ok()
}

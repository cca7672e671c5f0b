//! Keeps alive what a column borrows. `hitmiss._inputs.columns` describes each column as a `Source`.

use hitmiss_core::base::error::Field;
use hitmiss_core::base::options::LABELS;
use hitmiss_core::column::{Cells, Column, Combined, Mask, Matrix, MatrixBuffer};
use hitmiss_core::labels::Label;
use hitmiss_core::tally::Batch;
use numpy::{PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrays::{HeldNumbers, HeldText};
use crate::arrow::ArrowColumn;
use crate::labels::option_labels;
use crate::nested::{Nested, as_sets};
use crate::objects::Objects;
use crate::runtime::run;

/// A column from memory or from a binary file. Once it is made, reading it needs no GIL.
pub enum HeldColumn {
    Numbers(HeldNumbers),
    Text(HeldText),
    Arrow(Py<ArrowColumn>),
    Objects(Objects),
    Nested(Nested),
    Cells(Cells),
    Scores(MatrixBuffer),
    Combined(Combined),
    Coded { codes: HeldNumbers, values: Box<Self> },
    Masked { values: Box<Self>, missing: HeldNumbers },
    Repeated { values: Box<Self>, times: usize },
    Matrix { values: HeldNumbers, width: usize, classes: Vec<Label> },
    Largest { scores: HeldNumbers, classes: usize, labels: Vec<Label> },
    Threshold { scores: Box<Self>, at: f64, labels: [Label; 2] },
}

impl HeldColumn {
    /// From an array, an [`ArrowColumn`], or one of these tuples:
    ///
    /// | Tuple | Column |
    /// |---|---|
    /// | `("lists", pieces)` | The Python objects of several lists, end to end |
    /// | `("coded", codes, values)`, `("masked", values, missing)`, `("repeated", values, times)` | Plain values |
    /// | `("matrix", numbers, width, classes)` | A matrix. `classes` may be empty |
    /// | `("nested", rows)` | A list column, from a Python list of collections |
    /// | `("offsets", offsets, items)` | A list column, from `int64` offsets into another column |
    /// | `("sparse", offsets, positions, width)` | The same, for the ones of a sparse matrix |
    /// | `("sets", values, separator)` | A list column or a matrix, from lists or from cells of text |
    /// | `("combined", names, columns)` | Several slice columns as one |
    /// | `("largest", scores, width, labels)`, `("threshold", scores, at, labels)` | Labels from scores |
    pub fn new(source: &Bound<PyAny>, field: Field) -> PyResult<Self> {
        if let Ok(column) = source.cast::<ArrowColumn>() {
            return Ok(Self::Arrow(column.clone().unbind()));
        } else if let Ok(array) = source.cast::<PyUntypedArray>() {
            return match array.dtype().kind() {
                b'O' => Objects::from_array(array, field).map(Self::Objects),
                b'S' | b'U' => Ok(Self::Text(HeldText::new(array))),
                _ => HeldNumbers::new(array).map(Self::Numbers),
            };
        }
        let part = |index: usize| source.get_item(index);
        let array = |index| HeldNumbers::new(part(index)?.cast()?);
        let inner = |index| Self::new(&part(index)?, field).map(Box::new);
        let labels = |index| option_labels(LABELS, &part(index)?);
        let unknown = || PyTypeError::new_err("not a source");
        Ok(match &*part(0)?.extract::<String>()? {
            "lists" => Self::Objects(Objects::from_lists(&part(1)?, field)?),
            "nested" => Self::Nested(Nested::from_objects(part(1)?.cast()?, field)?),
            kind @ ("offsets" | "sparse") => {
                let offsets: PyReadonlyArray1<i64> = part(1)?.extract()?;
                let width = if kind == "sparse" { Some(part(3)?.extract()?) } else { None };
                Self::Nested(Nested::from_offsets(offsets.as_slice()?, *inner(2)?, width)?)
            }
            "sets" => {
                let separator: Option<String> = part(2)?.extract()?;
                as_sets(source.py(), *inner(1)?, separator.as_deref(), field)?
            }
            "combined" => {
                let (names, sources): (Vec<String>, Vec<Bound<PyAny>>) =
                    (part(1)?.extract()?, part(2)?.extract()?);
                let held = (0..).zip(&sources).map(|(i, own)| Self::new(own, Field::Slice(i)));
                let held = held.collect::<PyResult<Vec<_>>>()?;
                let named = names.iter().map(String::as_str).zip(held.iter().map(Self::column));
                let named = Vec::from_iter(named);
                Self::Combined(run(source.py(), |runtime| Combined::new(runtime, &named))?)
            }
            "coded" => Self::Coded { codes: array(1)?, values: inner(2)? },
            "masked" => Self::Masked { values: inner(1)?, missing: array(2)? },
            "repeated" => Self::Repeated { values: inner(1)?, times: part(2)?.extract()? },
            "matrix" => {
                Self::Matrix { values: array(1)?, width: part(2)?.extract()?, classes: labels(3)? }
            }
            // A file's reader knows no labels, and leaves the choice among the scores to the task.
            "largest" if part(3)?.is_empty()? => {
                Self::Matrix { values: array(1)?, width: part(2)?.extract()?, classes: Vec::new() }
            }
            "largest" => Self::Largest {
                scores: array(1)?,
                classes: part(2)?.extract()?,
                labels: labels(3)?,
            },
            "threshold" => {
                let labels = labels(3)?.try_into().map_err(|_| unknown())?;
                Self::Threshold { scores: inner(1)?, at: part(2)?.extract()?, labels }
            }
            _ => return Err(unknown()),
        })
    }

    pub fn column(&self) -> Column<'_> {
        match self {
            Self::Numbers(array) => Column::Numbers(array.numbers()),
            Self::Text(array) => array.column(),
            Self::Arrow(column) => column.get().column(),
            Self::Objects(objects) => objects.column(),
            Self::Combined(slices) => slices.column(),
            Self::Nested(lists) => lists.column(),
            Self::Cells(cells) => cells.column(),
            Self::Scores(scores) => Column::Matrix(scores.matrix(0..scores.rows(), &[])),
            Self::Coded { codes, values } => Column::coded(codes.numbers(), values.column()),
            Self::Masked { values, missing } => {
                let mask = Mask::Missing(missing.numbers());
                Column::Nullable { values: values.column().into(), mask }
            }
            Self::Repeated { values, times } => {
                Column::Repeated { values: values.column().into(), times: *times }
            }
            Self::Matrix { values, width, classes } => {
                Column::Matrix(Matrix::new(values.numbers(), *width).with_classes(classes))
            }
            Self::Largest { scores, classes, labels } => {
                Column::Largest(Matrix::new(scores.numbers(), *classes).with_classes(labels))
            }
            Self::Threshold { scores, at, labels } => {
                Column::Threshold { scores: scores.column().into(), at: *at, labels }
            }
        }
    }
}

/// The columns of one batch.
pub struct Sources {
    truth: Option<HeldColumn>,
    preds: Vec<HeldColumn>,
    /// The weights, groups, slices and frequencies.
    extras: [Option<HeldColumn>; 4],
}

impl Sources {
    pub fn new<'py>(
        truth: Option<&Bound<'py, PyAny>>,
        preds: &[Bound<'py, PyAny>],
        [weight, group, slice, frequency]: [Option<Bound<'py, PyAny>>; 4],
    ) -> PyResult<Self> {
        let preds = preds.iter().enumerate().map(|(i, pred)| HeldColumn::new(pred, Field::Pred(i)));
        let open =
            |source: Option<_>, field| source.map(|s| HeldColumn::new(&s, field)).transpose();
        Ok(Self {
            truth: truth.map(|truth| HeldColumn::new(truth, Field::Truth)).transpose()?,
            preds: preds.collect::<PyResult<_>>()?,
            extras: [
                open(weight, Field::Weight)?,
                open(group, Field::Group)?,
                open(slice, Field::Slice(0))?,
                open(frequency, Field::Frequency)?,
            ],
        })
    }

    pub fn batch(&self) -> Batch<'_> {
        let [weight, group, slice, frequency] =
            self.extras.each_ref().map(|source| source.as_ref().map(HeldColumn::column));
        let preds = self.preds.iter().map(HeldColumn::column).collect();
        Batch {
            truth: self.truth.as_ref().map(HeldColumn::column),
            preds,
            weight,
            frequency,
            group,
            slice,
        }
    }
}

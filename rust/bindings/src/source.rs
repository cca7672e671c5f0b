//! Keeps alive what a column borrows. `hitmiss._columns` describes each column as a `Source`.

use hitmiss_core::column::{Column, Mask, Scores};
use hitmiss_core::count::Batch;
use hitmiss_core::error::Field;
use hitmiss_core::labels::Label;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrays::{self, Array};
use crate::arrow::ArrowColumn;
use crate::labels::option_labels;
use crate::objects::Objects;

pub enum Source<'py> {
    Array(Array<'py>),
    Arrow(Bound<'py, ArrowColumn>),
    Objects(Objects),
    Coded { codes: Array<'py>, values: Box<Self> },
    Masked { values: Box<Self>, missing: Array<'py> },
    Repeated { values: Box<Self>, times: usize },
    Largest { scores: Array<'py>, classes: usize, labels: Vec<Label> },
    Threshold { scores: Box<Self>, at: f64, labels: [Label; 2] },
}

impl<'py> Source<'py> {
    /// From an array, an [`ArrowColumn`], or a tuple of a variant's name and its fields.
    pub fn new(source: &Bound<'py, PyAny>, field: Field) -> PyResult<Self> {
        if let Ok(array) = source.cast::<PyUntypedArray>() {
            return match array.dtype().kind() {
                b'O' => Objects::from_array(array, field).map(Self::Objects),
                _ => Ok(Self::Array(array.clone())),
            };
        } else if let Ok(column) = source.cast::<ArrowColumn>() {
            return Ok(Self::Arrow(column.clone()));
        }
        let part = |index: usize| source.get_item(index);
        let array = |index| PyResult::Ok(part(index)?.cast_into::<PyUntypedArray>()?);
        let inner = |index| Self::new(&part(index)?, field).map(Box::new);
        let labels = |index| option_labels("labels=", &part(index)?);
        let unknown = || PyTypeError::new_err("not a source");
        Ok(match &*part(0)?.extract::<String>()? {
            "lists" => Self::Objects(Objects::from_lists(&part(1)?, field)?),
            "coded" => Self::Coded { codes: array(1)?, values: inner(2)? },
            "masked" => Self::Masked { values: inner(1)?, missing: array(2)? },
            "repeated" => Self::Repeated { values: inner(1)?, times: part(2)?.extract()? },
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

    pub fn column(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Array(array) => arrays::column(array)?,
            Self::Arrow(column) => column.get().column()?,
            Self::Objects(objects) => objects.column(),
            Self::Coded { codes, values } => {
                Column::coded(arrays::numbers(codes)?, values.column()?)
            }
            Self::Masked { values, missing } => {
                let mask = Mask::Missing(arrays::numbers(missing)?);
                Column::Nullable { values: values.column()?.into(), mask }
            }
            Self::Repeated { values, times } => {
                Column::Repeated { values: values.column()?.into(), times: *times }
            }
            Self::Largest { scores, classes, labels } => {
                Column::Largest { scores: Scores::new(arrays::numbers(scores)?, *classes), labels }
            }
            Self::Threshold { scores, at, labels } => {
                Column::Threshold { scores: scores.column()?.into(), at: *at, labels }
            }
        })
    }
}

/// The columns of one batch.
pub struct Sources<'py> {
    truth: Source<'py>,
    preds: Vec<Source<'py>>,
    /// The weights, groups and slices.
    extras: [Option<Source<'py>>; 3],
}

impl<'py> Sources<'py> {
    pub fn new(
        truth: &Bound<'py, PyAny>,
        preds: &[Bound<'py, PyAny>],
        [weight, group, slice]: [Option<Bound<'py, PyAny>>; 3],
    ) -> PyResult<Self> {
        let preds = preds.iter().enumerate().map(|(i, pred)| Source::new(pred, Field::Pred(i)));
        let open = |source: Option<_>, field| source.map(|s| Source::new(&s, field)).transpose();
        Ok(Self {
            truth: Source::new(truth, Field::Truth)?,
            preds: preds.collect::<PyResult<_>>()?,
            extras: [
                open(weight, Field::Weight)?,
                open(group, Field::Group)?,
                open(slice, Field::Slice)?,
            ],
        })
    }

    pub fn batch(&self) -> PyResult<Batch<'_>> {
        let extra = |index: usize| self.extras[index].as_ref().map(Source::column).transpose();
        Ok(Batch {
            truth: self.truth.column()?,
            preds: self.preds.iter().map(Source::column).collect::<PyResult<_>>()?,
            weight: extra(0)?,
            group: extra(1)?,
            slice: extra(2)?,
        })
    }
}

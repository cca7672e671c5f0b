//! Keeps alive what a column borrows. `hitmiss._inputs.encodings` has the forms that one comes in.

use hitmiss_core::base::options::LABELS;
use hitmiss_core::column::{Combined, Mask, Matrix, MatrixBuffer, SplitCells};
use hitmiss_core::tally::Batch;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;

use crate::arrays::{HeldNumbers, HeldText};
use crate::arrow::ArrowColumn;
use crate::nested::{Nested, as_sets};
use crate::objects::Objects;
use crate::prelude::*;

/// A column from memory or from a binary file. Once it is made, reading it needs no GIL.
pub enum HeldColumn {
    Numbers(HeldNumbers),
    Text(HeldText),
    Arrow(Py<ArrowColumn>),
    Objects(Objects),
    Nested(Nested),
    Cells(SplitCells),
    Scores(MatrixBuffer),
    Combined(Combined),
    Coded { codes: HeldNumbers, values: Box<Self> },
    Masked { values: Box<Self>, missing: HeldNumbers },
    Repeated { values: Box<Self>, times: usize },
    Matrix { values: HeldNumbers, width: usize, classes: Vec<Label>, takes_largest: bool },
    Threshold { scores: Box<Self>, at: f64, labels: [Label; 2] },
}

impl HeldColumn {
    /// From an array, an [`ArrowColumn`], or a named tuple that says how the values are encoded.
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
        let part = |name: &str| source.getattr(name);
        let array = |name| HeldNumbers::new(part(name)?.cast()?);
        let values = || Self::new(&part("values")?, field).map(Box::new);
        let classes = || option_labels(LABELS, &part("classes")?);
        let unknown = || PyTypeError::new_err("not a source");
        Ok(match &*source.get_type().name()?.to_cow()? {
            "Objects" => Self::Objects(Objects::from_lists(&part("pieces")?, field)?),
            "Nested" => Self::Nested(Nested::from_objects(part("rows")?.cast()?, field)?),
            "Ragged" => {
                let offsets: PyReadonlyArray1<i64> = part("offsets")?.extract()?;
                let width = part("width")?.extract()?;
                Self::Nested(Nested::from_offsets(offsets.as_slice()?, *values()?, width)?)
            }
            "Sets" => {
                let separator: Option<String> = part("separator")?.extract()?;
                as_sets(source.py(), *values()?, separator.as_deref(), field)?
            }
            "Combined" => {
                let (names, sources): (Vec<String>, Vec<Bound<PyAny>>) =
                    (part("names")?.extract()?, part("columns")?.extract()?);
                let held =
                    (0..).zip(&sources).map(|(i, column)| Self::new(column, Field::Slice(i)));
                let held = held.collect::<PyResult<Vec<_>>>()?;
                let named = names.iter().map(String::as_str).zip(held.iter().map(Self::column));
                let named = Vec::from_iter(named);
                Self::Combined(run(source.py(), |runtime| Combined::new(runtime, &named))?)
            }
            "Coded" => Self::Coded { codes: array("codes")?, values: values()? },
            "Masked" => Self::Masked { values: values()?, missing: array("missing")? },
            "Repeated" => Self::Repeated { values: values()?, times: part("times")?.extract()? },
            form @ ("Matrix" | "Largest") => Self::Matrix {
                values: array("values")?,
                width: part("width")?.extract()?,
                classes: classes()?,
                takes_largest: form == "Largest",
            },
            "Thresholded" => {
                let labels = classes()?.try_into().map_err(|_| unknown())?;
                Self::Threshold { scores: values()?, at: part("threshold")?.extract()?, labels }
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
            Self::Matrix { values, width, classes, takes_largest } => {
                let matrix = Matrix::new(values.numbers(), *width).with_classes(classes);
                if *takes_largest { Column::Largest(matrix) } else { Column::Matrix(matrix) }
            }
            Self::Threshold { scores, at, labels } => {
                Column::Threshold { scores: scores.column().into(), at: *at, labels }
            }
        }
    }
}

/// The columns that any task may have beside its truth and predictions.
#[derive(FromPyObject)]
pub struct Extras<'py> {
    pub sample_weight: Option<Bound<'py, PyAny>>,
    pub groups: Option<Bound<'py, PyAny>>,
    pub slices: Option<Bound<'py, PyAny>>,
    pub frequency: Option<Bound<'py, PyAny>>,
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
        extras: Extras<'py>,
    ) -> PyResult<Self> {
        let preds = preds.iter().enumerate().map(|(i, pred)| HeldColumn::new(pred, Field::Pred(i)));
        let open =
            |source: Option<_>, field| source.map(|s| HeldColumn::new(&s, field)).transpose();
        Ok(Self {
            truth: truth.map(|truth| HeldColumn::new(truth, Field::Truth)).transpose()?,
            preds: preds.collect::<PyResult<_>>()?,
            extras: [
                open(extras.sample_weight, Field::Weight)?,
                open(extras.groups, Field::Group)?,
                open(extras.slices, Field::Slice(0))?,
                open(extras.frequency, Field::Frequency)?,
            ],
        })
    }

    pub fn batch(&self) -> Batch<'_> {
        let [weight, group, slice, frequency] =
            self.extras.each_ref().map(|source| source.as_ref().map(HeldColumn::column));
        let preds = self.preds.iter().map(HeldColumn::column).collect();
        let truth = self.truth.as_ref().map(HeldColumn::column);
        Batch { truth, preds, weight, frequency, group, slice, sums: None }
    }
}

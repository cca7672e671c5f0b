//! The values that one part, such as the truth or the id, has in a table that is to be paired.

use std::ops::Range;

use super::ids::Ids;
use super::{Columns, Scoring, Scratch, Whence};
use crate::Result;
use crate::base::simd::Backend;
use crate::column::{Column, Dtype, Encoder, Numbers};
use crate::io::Rows;
use crate::labels::{Dictionary, Label};

/// The code of a missing label, in every column.
pub const MISSING: u32 = u32::MAX;

/// The rows that are coded at a time, once there is room for all their labels.
const BLOCK: usize = 1024;

/// How a field is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Truth,
    /// A label, or scores in one column or in several.
    Prediction,
    Group,
    Slice,
    Weight,
    Id,
}

impl Cast {
    fn dictionary(self) -> Dictionary {
        match self {
            Self::Group => Dictionary::of_groups(true),
            Self::Slice => Dictionary::of_slices(true),
            _ => Dictionary::of_classes(true),
        }
    }
}

pub enum Values {
    Codes(Vec<u32>),
    Floats(Vec<f64>),
    Ids(Ids),
}

pub struct Field {
    pub cast: Cast,
    pub columns: Columns,
    /// Where the first of them is among the wanted columns.
    pub slot: usize,
    pub labels: Dictionary,
    pub values: Values,
}

impl Field {
    pub fn new(cast: Cast, columns: Columns, slot: usize) -> Self {
        let values = match cast {
            Cast::Id => Values::Ids(Ids::default()),
            Cast::Weight => Values::Floats(Vec::new()),
            _ => Values::Codes(Vec::new()),
        };
        Self { cast, columns, slot, labels: cast.dictionary(), values }
    }

    /// The value of a row, unless it is missing. `values` are as for [`Self::column`].
    pub fn value(&self, values: &Values, row: usize) -> Option<Label> {
        match values {
            Values::Codes(codes) => self.labels.labels().get(codes[row] as usize).cloned(),
            Values::Floats(floats) => {
                (!floats[row].is_nan()).then(|| Label::from_float(floats[row]))
            }
            Values::Ids(_) => None,
        }
    }

    /// Makes room for more `labels`, and for the codes or weights of more `rows`.
    pub fn make_room(&mut self, labels: usize, rows: usize) -> Result<()> {
        if self.labels.is_large() {
            self.labels.make_room(labels)?;
        }
        match &mut self.values {
            Values::Codes(codes) => crate::base::memory::try_reserve(codes, rows),
            Values::Floats(floats) => crate::base::memory::try_reserve(floats, rows),
            Values::Ids(_) => Ok(()),
        }
    }

    /// `values` are this field's, or the same put in another order.
    pub fn column<'a>(&'a self, values: &'a Values, rows: Range<usize>) -> Column<'a> {
        match values {
            Values::Codes(codes) => {
                // As a signed number, the missing code is negative.
                let codes = Numbers::from_slice(&codes[rows], Dtype::I32);
                Column::coded(codes, Column::Labels(self.labels.labels()))
            }
            Values::Floats(floats) => {
                Column::Numbers(Numbers::from_slice(&floats[rows], Dtype::F64))
            }
            Values::Ids(_) => Column::Labels(&[]),
        }
    }
}

/// One thread's coder for one field, and the side's code for each of its own.
pub struct Coder {
    encoder: Encoder,
    pub labels: Dictionary,
    pub shared: Vec<u32>,
}

impl Coder {
    pub fn new(field: &Field, simd: Backend) -> Self {
        Self { encoder: Encoder::new(simd), labels: field.cast.dictionary(), shared: Vec::new() }
    }

    pub fn read(
        &mut self,
        field: &Field,
        scoring: &Scoring,
        rows: &dyn Rows,
        whence: &Whence,
        simd: Backend,
    ) -> Result<Values> {
        let (&Field { cast, slot, .. }, mut scratch) = (field, Scratch::default());
        let column = scoring.column((cast, &field.columns, slot), rows, whence, &mut scratch)?;
        let blame = |bad| whence.blame(rows, slot, bad);
        Ok(match cast {
            Cast::Id => {
                let read = |slot| {
                    Ids::read(&rows.column(slot), simd).map_err(|bad| whence.blame(rows, slot, bad))
                };
                let mut others = slot + 1..slot + field.columns.indexes.len();
                Values::Ids(
                    others.try_fold(read(slot)?, |ids, slot| {
                        read(slot).map(|next| ids.beside(&next))
                    })?,
                )
            }
            Cast::Weight => {
                let mut floats = vec![0.0; column.len()];
                column.read_floats(0, &mut floats, simd).map_err(blame)?;
                Values::Floats(floats)
            }
            _ => {
                let mut codes = vec![0; column.len()];
                for (start, codes) in (0..).step_by(BLOCK).zip(codes.chunks_mut(BLOCK)) {
                    self.encoder.make_room(&mut self.labels, codes.len())?;
                    self.encoder.encode(&column, start, &mut self.labels, codes).map_err(blame)?;
                }
                Values::Codes(codes)
            }
        })
    }
}

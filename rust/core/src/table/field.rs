//! The values that one part, such as the truth or the id, has in a table that is to be paired.

use std::ops::Range;

use super::ids::Ids;
use super::{Scoring, Scratch, Whence};
use crate::Result;
use crate::column::{Column, Dtype, Encoder, Numbers, Scores};
use crate::labels::Dictionary;
use crate::read::Rows;
use crate::simd::Backend;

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
    /// Among the wanted columns.
    pub slots: Range<usize>,
    pub labels: Dictionary,
    pub values: Values,
}

impl Field {
    pub fn new(cast: Cast, slots: Range<usize>) -> Self {
        let values = match cast {
            Cast::Id => Values::Ids(Ids::default()),
            Cast::Weight => Values::Floats(Vec::new()),
            _ => Values::Codes(Vec::new()),
        };
        Self { cast, slots, labels: cast.dictionary(), values }
    }

    /// Makes room for more `labels`, and for the codes or weights of more `rows`.
    pub fn make_room(&mut self, labels: usize, rows: usize) -> Result<()> {
        if self.labels.is_large() {
            self.labels.make_room(labels)?;
        }
        match &mut self.values {
            Values::Codes(codes) => crate::memory::try_reserve(codes, rows),
            Values::Floats(floats) => crate::memory::try_reserve(floats, rows),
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
    cast: Cast,
    slots: Range<usize>,
    encoder: Encoder,
    pub labels: Dictionary,
    pub shared: Vec<u32>,
}

impl Coder {
    pub fn new(field: &Field, simd: Backend) -> Self {
        let (cast, slots, encoder) = (field.cast, field.slots.clone(), Encoder::new(simd));
        Self { cast, slots, encoder, labels: cast.dictionary(), shared: Vec::new() }
    }

    pub fn read(
        &mut self,
        scoring: &Scoring,
        rows: &dyn Rows,
        whence: &Whence,
        simd: Backend,
    ) -> Result<Values> {
        let (first, width) = (self.slots.start, self.slots.len());
        let (mut column, mut scratch, mut table) =
            (rows.column(first), Scratch::default(), Vec::new());
        let (len, blame) = (column.len(), |bad| whence.blame(rows, first, bad));
        let floats = |slot: usize| {
            let mut floats = vec![0.0; len];
            let read = rows.column(slot).read_floats(0, &mut floats, simd);
            read.map(|()| floats).map_err(|bad| whence.blame(rows, slot, bad))
        };
        match self.cast {
            Cast::Id => return Ids::read(&column, simd).map(Values::Ids).map_err(blame),
            Cast::Weight => return floats(first).map(Values::Floats),
            Cast::Prediction => {
                if width > 1 {
                    table.resize(len * width, 0.0);
                    for (class, slot) in self.slots.clone().enumerate() {
                        let places = table[class..].iter_mut().step_by(width);
                        places.zip(floats(slot)?).for_each(|(place, score)| *place = score);
                    }
                    let scores = Scores::new(Numbers::from_slice(&table, Dtype::F64), width);
                    column = Column::Largest { scores, labels: &[] };
                }
                column = scoring.predictions(
                    column,
                    whence.opening(first),
                    &mut scratch,
                    simd,
                    blame,
                )?;
            }
            _ => {}
        }
        let mut codes = vec![0; len];
        for (start, codes) in (0..).step_by(BLOCK).zip(codes.chunks_mut(BLOCK)) {
            self.encoder.make_room(&mut self.labels, codes.len())?;
            self.encoder.encode(&column, start, &mut self.labels, codes).map_err(blame)?;
        }
        Ok(Values::Codes(codes))
    }
}

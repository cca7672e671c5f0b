//! Gives the values of a group or slice column their codes.

use crate::column::Encoder;
use crate::labels::Dictionary;
use crate::prelude::*;
use crate::tally::Batch;

pub struct KeyCoder {
    field: Field,
    pub encoder: Encoder,
    /// Those of the last block. Empty if the rows have no such column.
    pub codes: Vec<u32>,
}

impl KeyCoder {
    pub fn of_slices_and_groups(from_file: bool, simd: Backend) -> [Self; 2] {
        let coder = |field, of| Self { field, encoder: Encoder::new(of, simd), codes: Vec::new() };
        [
            coder(Field::Slice(0), Dictionary::of_slices(from_file)),
            coder(Field::Group, Dictionary::of_groups(from_file)),
        ]
    }

    pub fn code(&mut self, batch: &Batch, rows: &Range<usize>) -> Result<()> {
        let column = if self.field == Field::Group { &batch.group } else { &batch.slice };
        let Some(column) = column else { return Ok(()) };
        self.encoder.code((self.field, column), rows, &mut self.codes)
    }
}

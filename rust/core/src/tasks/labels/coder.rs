//! Gives the truths and the predictions of a block their codes, and checks them against the rules.

use super::validate::Validator;
use crate::column::Encoder;
use crate::labels::Dictionary;
use crate::prelude::*;
use crate::tally::Batch;

pub struct LabelCoder<'a> {
    pub encoder: Encoder,
    /// Those of the last block: the truth's, then each system's.
    pub codes: Vec<Vec<u32>>,
    validator: Validator<'a>,
}

impl<'a> LabelCoder<'a> {
    pub fn new(from_file: bool, validator: Validator<'a>, simd: Backend) -> Self {
        let encoder = Encoder::new(Dictionary::of_classes(from_file), simd);
        Self { encoder, codes: Vec::new(), validator }
    }

    pub fn code(&mut self, batch: &Batch, rows: &Range<usize>) -> Result<()> {
        self.codes.resize_with(1 + batch.preds.len(), Vec::new);
        for (column, codes) in batch.sides().zip(&mut self.codes) {
            self.encoder.code(column, rows, codes)?;
        }
        self.validator.check_rows(self.encoder.labels.labels(), &self.codes, rows.start)
    }
}

//! Gives the truths and the predictions of a block their codes, and checks them against the rules.

use super::validate::Validator;
use crate::column::Encoder;
use crate::labels::Dictionary;
use crate::prelude::*;
use crate::tally::Batch;

pub struct LabelCoder<'a> {
    pub labels: Dictionary,
    /// Those of the last block: the truth's, then each system's.
    pub codes: Vec<Vec<u32>>,
    encoders: Vec<Encoder>,
    validator: Validator<'a>,
    simd: Backend,
}

impl<'a> LabelCoder<'a> {
    pub fn new(from_file: bool, validator: Validator<'a>, simd: Backend) -> Self {
        let labels = Dictionary::of_classes(from_file);
        Self { labels, codes: Vec::new(), encoders: Vec::new(), validator, simd }
    }

    pub fn code(&mut self, batch: &Batch, rows: &Range<usize>) -> Result<()> {
        self.encoders.resize_with(1 + batch.preds.len(), || Encoder::new(self.simd));
        self.codes.resize_with(self.encoders.len(), Vec::new);
        for (side, column) in batch.sides().enumerate() {
            self.encoders[side].code(column, rows, &mut self.labels, &mut self.codes[side])?;
        }
        self.validator.check_rows(self.labels.labels(), &self.codes, rows.start)
    }
}

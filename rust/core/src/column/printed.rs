//! Lists that were printed as text, such as `[0.1, 0.9]`, which is how CSV holds them.

use super::Matrix;
use crate::prelude::*;

/// The items of a value that is a printed list. Commas and white space both separate them.
pub fn printed_items(value: &Label) -> Option<impl Iterator<Item = &str> + Clone> {
    let Label::Text(text) = value else { return None };
    let items = text.strip_prefix('[')?.strip_suffix(']')?.split([',', ' ', '\n', '\r']);
    Some(items.filter(|item| !item.is_empty()))
}

impl Column<'_> {
    pub fn cell(&self, row: usize, simd: Backend) -> Result<Label, BadValue> {
        Ok(self.value(row, simd)?.into_label(row)?.as_in_file())
    }

    /// For a column of text, its first row that is not missing, and the value that tells whether
    /// it holds printed lists.
    ///
    /// That is the file's `first` value where it is known, so that all batches of a file agree.
    pub fn first_text(
        &self,
        first: Option<&Label>,
        simd: Backend,
    ) -> Result<Option<(usize, Label)>, BadValue> {
        if !matches!(self.innermost(), Self::Text(_)) {
            return Ok(None);
        }
        let is_filled = |&row: &usize| !matches!(self.cell(row, simd), Ok(Label::Missing));
        let Some(row) = (0..self.len()).find(is_filled) else { return Ok(None) };
        Ok(Some((row, first.cloned().map_or_else(|| self.cell(row, simd), Ok)?)))
    }

    /// Reads a printed list of `width` numbers from each row. A missing row is all NaN.
    pub fn printed_matrix<'o>(
        &self,
        width: usize,
        out: &'o mut Vec<f64>,
        simd: Backend,
    ) -> Result<Matrix<'o>, BadValue> {
        out.clear();
        for row in 0..self.len() {
            let (found, end) = (self.cell(row, simd)?, (row + 1) * width);
            let are_numbers = printed_items(&found).is_some_and(|mut items| {
                items.all(|item| item.parse().map(|number| out.push(number)).is_ok())
            });
            if found == Label::Missing {
                out.resize(end, f64::NAN);
            } else if !are_numbers || out.len() != end {
                let problem = message!(
                    "{found} is not a list of {width} scores, as earlier rows are"; "repair it"
                );
                return Err(BadValue::new(row, problem));
            }
        }
        Ok(Matrix::new(Numbers::from_slice(out, Dtype::F64), width))
    }
}

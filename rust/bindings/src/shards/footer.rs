//! What a Parquet footer says of the columns' pages. pyarrow aborts the process when it is asked
//! this of a damaged one.

use parquet::basic::Type;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use pyo3::prelude::*;

use super::parquet::quietly;

/// It is empty if the footer cannot be parsed. Whether the file can be read is for pyarrow to say.
#[pyclass(frozen, module = "hitmiss._native")]
pub struct ParquetFooter(Option<ParquetMetaData>);

#[pymethods]
impl ParquetFooter {
    #[new]
    fn new(footer: &[u8]) -> Self {
        Self(quietly(|| ParquetMetaDataReader::decode_metadata(footer).ok()))
    }

    /// The offset at which the last page ends.
    fn end_of_pages(&self) -> Option<i64> {
        let last = self.0.as_ref()?.row_groups().last()?.columns().last()?;
        let start = last.dictionary_page_offset().filter(|&offset| offset > 0);
        start.unwrap_or(last.data_page_offset()).checked_add(last.compressed_size())
    }

    /// The leaves of a row group that are best left as codes, and the bytes that all decode to.
    fn plan(&self, group: usize, leaves: Vec<usize>) -> Option<(Vec<usize>, i128)> {
        let chunks = self.0.as_ref()?.row_groups().get(group)?.columns();
        let (mut coded, mut size) = (Vec::new(), 0);
        for leaf in leaves {
            let chunk = chunks.get(leaf)?;
            let (kind, count) = (chunk.column_type(), i128::from(chunk.num_values()));
            let text = if kind == Type::BYTE_ARRAY { chunk.uncompressed_size().into() } else { 0 };
            // Labels repeat enough for this, and ids do not.
            let is_coded = kind == Type::BYTE_ARRAY
                && chunk.dictionary_page_offset().is_some()
                && text < 4 * count + (1 << 18);
            coded.extend(is_coded.then_some(leaf));
            let width = if is_coded || matches!(kind, Type::INT32 | Type::FLOAT) { 4 } else { 8 };
            size += width * count + text;
        }
        Some((coded, size))
    }
}

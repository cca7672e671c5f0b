//! Borrows columns through the Arrow PyCapsule interface.

mod chunk;
mod lists;
mod records;
mod written;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayReader};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field};
use hitmiss_core::column::{Bounds, List};
use pyo3::types::PyCapsule;
use records::Records;

use crate::prelude::*;

pub use chunk::{ArrowChunk, ChunkOptions};

/// Reads an Arrow array or stream. Lists of scores give their bytes row by row, the size of one
/// score, the number of rows and how many scores each has. Anything else gives an [`ArrowColumn`].
///
/// `extension` names an extension type that the owner does not declare.
#[pyfunction]
pub fn read_arrow<'py>(
    owner: &Bound<'py, PyAny>,
    extension: Option<&str>,
    in_file: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let py = owner.py();
    let imported = match owner.hasattr("__arrow_c_stream__")? {
        true => from_stream(owner.call_method0("__arrow_c_stream__")?.cast()?)?,
        false => from_array(owner.call_method0("__arrow_c_array__")?.extract()?)?,
    };
    let remedy = "cast them to integers, floats or strings";
    let (field, mut arrays) = imported.map_err(|error| {
        to_python(Error::input(message!("the values cannot be read ({error})"; "{remedy}")))
    })?;
    if let Some(items) = lists::item_type(field.data_type())
        && lists::are_scores(items, &arrays)
    {
        let (bytes, size, classes) = run(py, |runtime| lists::scores(items, &arrays, runtime))?;
        let rows: usize = arrays.iter().map(ArrayData::len).sum();
        return (PyArray1::from_vec(py, bytes), size, rows, classes).into_bound_py_any(py);
    }
    let (mut levels, mut data_type) = (Vec::new(), field.data_type());
    while let Some(item_type) = lists::item_type(data_type) {
        let (bounds, items) = run(py, |_| lists::flatten(&arrays))?;
        levels.push(bounds);
        (arrays, data_type) = (items, item_type);
    }
    let how = ChunkOptions { extension: extension.or(field.extension_type_name()), in_file };
    if let DataType::Struct(fields) = data_type
        && !levels.is_empty()
    {
        let records = Some(run(py, |runtime| Records::new(fields, &arrays, how, runtime))?);
        let column = ArrowColumn { chunks: Vec::new(), records, levels, is_ordered: false };
        return column.into_bound_py_any(py);
    }
    let read = || arrays.iter().map(|data| ArrowChunk::new(data, how)).collect();
    // Taking the GIL back can take longer than borrowing a column does.
    let chunks: hitmiss_core::Result<_> =
        if chunk::is_borrowed(data_type) { read() } else { py.detach(read) };
    let is_ordered = field.dict_is_ordered() == Some(true);
    let chunks = chunks.map_err(to_python)?;
    ArrowColumn { chunks, records: None, levels, is_ordered }.into_bound_py_any(py)
}

#[pyclass(frozen, module = "hitmiss._native")]
pub struct ArrowColumn {
    /// The values or, in a column of lists, the innermost items.
    chunks: Vec<ArrowChunk>,
    /// In place of `chunks`, the items of lists of structs.
    records: Option<Records>,
    /// In a column of lists, the bounds of the rows, then those of their items, and so on.
    levels: Vec<Vec<Bounds>>,
    is_ordered: bool,
}

#[pymethods]
impl ArrowColumn {
    fn __len__(&self) -> usize {
        self.levels.first().map_or_else(|| self.chunks.iter().map(ArrowChunk::len).sum(), Vec::len)
    }

    #[getter]
    fn holds_lists(&self) -> bool {
        !self.levels.is_empty()
    }

    /// The bytes in each value, if the values are floats.
    #[getter]
    fn float_size(&self) -> Option<usize> {
        self.chunks.first().filter(|_| self.levels.is_empty())?.float_size()
    }

    /// The categories, if the column is an ordered categorical.
    #[getter]
    fn order<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let fullest =
            self.chunks.iter().filter_map(ArrowChunk::categories).max_by_key(|all| all.len());
        let Some(values) = fullest.filter(|_| self.is_ordered) else { return Ok(None) };
        to_tuple(py, &run(py, |runtime| values.column().to_labels(runtime.simd))?).map(Some)
    }
}

impl ArrowColumn {
    pub fn column(&self) -> Column<'_> {
        let chunks = || Column::concat(self.chunks.iter().map(ArrowChunk::column).collect());
        List::nest(&self.levels, self.records.as_ref().map_or_else(chunks, Records::column))
    }
}

type Imported = Result<(Field, Vec<ArrayData>), ArrowError>;

fn from_stream(capsule: &Bound<PyCapsule>) -> PyResult<Imported> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of this name holds an ArrowArrayStream that the consumer may take.
    let reader = unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) };
    Ok(reader.and_then(|reader| {
        let field = Field::clone(reader.field());
        Ok((field, reader.map(|chunk| Ok(chunk?.to_data())).collect::<Result<_, ArrowError>>()?))
    }))
}

fn from_array((schema, array): (Bound<PyCapsule>, Bound<PyCapsule>)) -> PyResult<Imported> {
    let schema_at = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array_at = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: capsules of these names hold a schema and an array that it describes, which the
    // consumer may take. The schema's capsule outlives the reference.
    let (described, data) = unsafe {
        let described = schema_at.as_ref();
        (described, from_ffi(FFI_ArrowArray::from_raw(array_at.as_ptr()), described))
    };
    Ok(data.and_then(|data| Ok((described.try_into()?, vec![data]))))
}

//! Borrows columns through the Arrow PyCapsule interface.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayReader};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field};
use hitmiss_core::column::{Bits, Column, Decode, Dtype, Mask, Numbers, Strided, Text, TextLayout};
use hitmiss_core::labels::Label;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

use crate::labels::to_tuple;
use crate::runtime::{InputError, run};

#[pyclass(frozen, module = "hitmiss._native")]
pub struct ArrowColumn {
    field: Field,
    chunks: Vec<ArrayData>,
}

#[pymethods]
impl ArrowColumn {
    #[new]
    fn new(owner: &Bound<PyAny>) -> PyResult<Self> {
        let imported = match owner.hasattr("__arrow_c_stream__")? {
            true => Self::from_stream(owner.call_method0("__arrow_c_stream__")?.cast()?)?,
            false => Self::from_array(owner.call_method0("__arrow_c_array__")?.extract()?)?,
        };
        let this = imported.map_err(|error| InputError::new_err(error.to_string()))?;
        this.column()?;
        Ok(this)
    }

    fn __len__(&self) -> usize {
        self.chunks.iter().map(ArrayData::len).sum()
    }

    /// The bytes in each value, if the values are floats.
    #[getter]
    fn float_size(&self) -> Option<usize> {
        dtype(self.field.data_type()).filter(|dtype| dtype.is_float()).map(Dtype::size)
    }

    /// The categories, if the column is an ordered categorical.
    #[getter]
    fn order<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let categories = self.chunks.iter().filter_map(|chunk| chunk.child_data().first());
        let fullest = categories.max_by_key(|values| values.len());
        let Some(values) = fullest.filter(|_| self.field.dict_is_ordered() == Some(true)) else {
            return Ok(None);
        };
        let values = chunk_column(values)?;
        to_tuple(py, &run(py, |runtime| values.to_labels(runtime.simd))?).map(Some)
    }
}

impl ArrowColumn {
    fn from_stream(capsule: &Bound<PyCapsule>) -> PyResult<Result<Self, ArrowError>> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds an ArrowArrayStream that the consumer may take.
        let reader = unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) };
        Ok(reader.and_then(|reader| {
            let field = Field::clone(reader.field());
            let chunks =
                reader.map(|chunk| Ok(chunk?.to_data())).collect::<Result<_, ArrowError>>()?;
            Ok(Self { field, chunks })
        }))
    }

    fn from_array(
        (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>),
    ) -> PyResult<Result<Self, ArrowError>> {
        let schema_at = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
        let array_at = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
        // SAFETY: capsules of these names hold a schema and an array that it describes, which the
        // consumer may take. The schema's capsule outlives the reference.
        let (described, data) = unsafe {
            let described = schema_at.as_ref();
            (described, from_ffi(FFI_ArrowArray::from_raw(array_at.as_ptr()), described))
        };
        Ok(data.and_then(|data| Ok(Self { field: described.try_into()?, chunks: vec![data] })))
    }

    pub fn column(&self) -> PyResult<Column<'_>> {
        let filled = self.chunks.iter().filter(|chunk| !chunk.is_empty());
        filled.map(chunk_column).collect::<PyResult<_>>().map(Column::concat)
    }
}

fn dtype(data_type: &DataType) -> Option<Dtype> {
    let kind = match data_type {
        number if number.is_signed_integer() => b'i',
        number if number.is_unsigned_integer() => b'u',
        number if number.is_floating() => b'f',
        _ => return None,
    };
    Dtype::from_numpy(kind, data_type.primitive_width()?)
}

fn chunk_column(data: &ArrayData) -> PyResult<Column<'_>> {
    use DataType::*;
    static MISSING: [Label; 1] = [Label::Missing];
    let (offset, len) = (data.offset(), data.len());
    let buffer = |index: usize| data.buffers()[index].as_slice();
    let fixed = |size: usize, count: usize| &buffer(0)[offset * size..][..count * size];
    let text = |layout| Column::Text(Text { layout, decode: Decode::UTF8 });
    let numbers = |data_type: &DataType| {
        let dtype = dtype(data_type).ok_or_else(|| unsupported(data_type))?;
        let items = Strided::contiguous(fixed(dtype.size(), len), dtype.size());
        PyResult::Ok(Numbers { items, dtype, swapped: false })
    };
    let values = match data.data_type() {
        _ if len == 0 => Column::Labels(&[]),
        Null => Column::Repeated { values: Box::new(Column::Labels(&MISSING)), times: len },
        Boolean => Column::Bits(Bits { bytes: buffer(0), offset, len }),
        Utf8 | Binary => {
            text(TextLayout::Offsets32 { offsets: &data.buffer(0)[..=len], bytes: buffer(1) })
        }
        LargeUtf8 | LargeBinary => {
            text(TextLayout::Offsets64 { offsets: &data.buffer(0)[..=len], bytes: buffer(1) })
        }
        Utf8View | BinaryView => text(TextLayout::Views {
            views: fixed(16, len).as_chunks().0,
            buffers: (1..data.buffers().len()).map(buffer).chain([fixed(16, len)]).collect(),
        }),
        Dictionary(codes, _) => {
            Column::coded(numbers(codes)?, chunk_column(&data.child_data()[0])?)
        }
        other => Column::Numbers(numbers(other)?),
    };
    Ok(match data.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => {
            let valid = Bits { bytes: nulls.validity(), offset: nulls.offset(), len };
            Column::Nullable { values: Box::new(values), mask: Mask::Valid(valid) }
        }
        None => values,
    })
}

fn unsupported(data_type: &DataType) -> PyErr {
    let remedy = match data_type.is_nested() {
        true => {
            "give one label per row, or scores as a 2-D array; multilabel data needs one matrix for each label"
        }
        false => "cast them to integers or strings",
    };
    InputError::new_err(format!("values of type {data_type} cannot be labels; {remedy}"))
}

//! Borrows the memory of numpy arrays, whatever their strides, alignment and byte order.

use hitmiss_core::column::{Decode, Strided, Text, TextLayout};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};

use crate::prelude::*;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

pub fn items<'a>(array: &'a Array) -> Strided<'a> {
    let (item, shape, strides) = (array.dtype().itemsize(), array.shape(), array.strides());
    let extent = Strided::extent(item, shape, strides);
    let bytes: &[u8] = match extent.is_empty() {
        true => &[],
        // SAFETY: numpy keeps every item inside one allocation, which lives as long as `array`.
        // Another thread may write to it; readers check a private copy of what they index with.
        false => unsafe {
            let first = (*array.as_array_ptr()).fields.data.cast::<u8>();
            std::slice::from_raw_parts(first.offset(extent.start), extent.len())
        },
    };
    Strided::new(bytes, item, shape, strides)
}

pub fn numbers<'a>(array: &'a Array) -> PyResult<Numbers<'a>> {
    let descr = array.dtype();
    let dtype = Dtype::from_numpy(descr.kind(), descr.itemsize()).ok_or_else(|| {
        to_python(message!("values of type {descr} are not numbers"; "convert them first").into())
    })?;
    // numpy has no bfloat16, so `hitmiss._inputs.tensors` marks the float32 that stands for one.
    let metadata =
        || descr.getattr(pyo3::intern!(array.py(), "metadata")).ok().filter(|own| !own.is_none());
    let is_marked = || metadata().is_some_and(|own| own.contains("bfloat16").unwrap_or(false));
    let dtype = if dtype == Dtype::F32 && is_marked() { Dtype::Bf16 } else { dtype };
    Ok(Numbers { items: items(array), dtype, swapped: descr.is_native_byteorder() == Some(false) })
}

/// Keeps an array alive, so that its values can be read without the GIL.
pub struct HeldArray<T> {
    _owner: Py<PyUntypedArray>,
    /// Borrows from the owner, and is lent out only for as long as `self` is.
    values: T,
}

fn held_items(array: &Array) -> Strided<'static> {
    // SAFETY: only the lifetime changes, and each caller puts the items in a `HeldArray` of
    // `array`.
    unsafe { std::mem::transmute::<Strided<'_>, Strided<'static>>(items(array)) }
}

pub type HeldNumbers = HeldArray<Numbers<'static>>;

impl HeldNumbers {
    pub fn new(array: &Array) -> PyResult<Self> {
        let Numbers { dtype, swapped, .. } = numbers(array)?;
        let values = Numbers { items: held_items(array), dtype, swapped };
        Ok(Self { _owner: array.clone().unbind(), values })
    }

    pub fn numbers(&self) -> Numbers<'_> {
        self.values.clone()
    }
}

pub type HeldText = HeldArray<(Strided<'static>, Decode)>;

impl HeldText {
    /// From an array of fixed-width strings.
    pub fn new(array: &Array) -> Self {
        let descr = array.dtype();
        let little_endian =
            (descr.is_native_byteorder() != Some(false)) == cfg!(target_endian = "little");
        let decode = match descr.kind() {
            b'S' => Decode::UTF8,
            _ if little_endian => Decode::UTF32_LE,
            _ => Decode::UTF32_BE,
        };
        Self { _owner: array.clone().unbind(), values: (held_items(array), decode) }
    }

    pub fn column(&self) -> Column<'_> {
        let (items, decode) = self.values.clone();
        Column::Text(Text { layout: TextLayout::Padded(items), decode })
    }
}

//! Segmentation masks.

use std::io::Cursor;

use hitmiss_core::io::mask::{self, Mask, Pixels};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::Object;
use crate::runtime::run;

/// The flat pixels, the height and width, and the colours that the pixels stand for, if any.
type Decoded<'py> = (Object<'py>, (usize, usize), Vec<String>);

#[pyfunction]
pub fn decode_png<'py>(py: Python<'py>, file: &[u8], as_colour: bool) -> PyResult<Decoded<'py>> {
    Ok(decoded(py, run(py, |_| mask::decode_png(Cursor::new(file), as_colour))?))
}

#[pyfunction]
pub fn decode_rgba<'py>(
    py: Python<'py>,
    pixels: &[u8],
    shape: [usize; 2],
    as_colour: bool,
) -> PyResult<Decoded<'py>> {
    Ok(decoded(py, run(py, |_| mask::of_channels(shape, pixels, 4, as_colour))?))
}

fn decoded(py: Python, Mask { shape, pixels, colours }: Mask) -> Decoded {
    let pixels = match pixels {
        Pixels::Narrow(values) => PyArray1::from_vec(py, values).into_any(),
        Pixels::Wide(values) => PyArray1::from_vec(py, values).into_any(),
    };
    (pixels, shape.into(), colours)
}

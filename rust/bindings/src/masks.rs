//! Segmentation masks.

use std::path::PathBuf;

use hitmiss_core::io::mask::{self, Mask, Pixels};

use crate::prelude::*;

/// The flat pixels, the height and width, and the colours that the pixels stand for, if any.
type Decoded<'py> = (Object<'py>, (usize, usize), Vec<String>);

#[pyfunction]
pub fn read_png(py: Python, path: PathBuf, as_colour: bool) -> PyResult<Decoded> {
    let failed = |source| Error::Io { path: path.display().to_string(), source };
    let read = || mask::decode_png(&std::fs::read(&path).map_err(failed)?, as_colour);
    Ok(decoded(py, run(py, |_| read())?))
}

#[pyfunction]
pub fn decode_rgba<'py>(
    py: Python<'py>,
    pixels: &[u8],
    shape: [usize; 2],
    as_colour: bool,
) -> PyResult<Decoded<'py>> {
    Ok(decoded(py, run(py, |_| mask::of_channels(shape, (pixels, Pixels::Narrow), 4, as_colour))?))
}

fn decoded(py: Python, Mask { shape, pixels, colours }: Mask) -> Decoded {
    let pixels = match pixels {
        Pixels::Narrow(values) => PyArray1::from_vec(py, values).into_any(),
        Pixels::Wide(values) => PyArray1::from_vec(py, values).into_any(),
    };
    (pixels, shape.into(), colours)
}

//! Borrows a batch of documents, and codes their labels.

use std::borrow::Cow;

use hitmiss_core::column::Encoder;
use hitmiss_core::error::{BadValue, Field};
use hitmiss_core::labels::{Dictionary, Label, sorted_classes};
use hitmiss_core::parallel::Runtime;
use hitmiss_core::text::Documents;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use crate::arrays::{self, Array};
use crate::labels::{to_label, to_tuple};
use crate::runtime::{run, to_python};
use crate::source::Source;

/// Runs `work` without the GIL on a list of strings or of token lists, on a pair of ids and
/// offsets, or on a column.
pub fn with_documents<T: Send>(
    batch: &Bound<PyAny>,
    work: impl FnOnce(&Runtime, &Documents) -> hitmiss_core::Result<T> + Send,
) -> PyResult<T> {
    let py = batch.py();
    if let Ok(list) = batch.cast::<PyList>() {
        let (strings, offsets) = strings(list)?;
        let texts: Vec<_> = strings
            .iter()
            .map(|text| text.to_str().map_or_else(|_| text.to_string_lossy(), Cow::from))
            .collect();
        let documents = match &offsets {
            Some(offsets) => Documents::Tokens { tokens: &texts, offsets },
            None => Documents::Texts(&texts),
        };
        return run(py, |runtime| work(runtime, &documents));
    }
    if let Ok((ids, offsets)) = batch.extract::<(Array, PyReadonlyArray1<i64>)>() {
        let documents =
            Documents::Ids { ids: arrays::numbers(&ids)?, offsets: offsets.as_slice()? };
        return run(py, |runtime| work(runtime, &documents));
    }
    let source = Source::new(batch, Field::Document)?;
    let documents = Documents::Column(source.column()?);
    run(py, |runtime| work(runtime, &documents))
}

type Strings<'py> = (Vec<Bound<'py, PyString>>, Option<Vec<usize>>);

/// The texts; or, if the first document is a list, all tokens and where each document's start.
fn strings<'py>(list: &Bound<'py, PyList>) -> PyResult<Strings<'py>> {
    let is_list = |item: &Bound<PyAny>| {
        item.is_instance_of::<PyList>()
            || item.is_instance_of::<PyTuple>()
            || item.cast::<numpy::PyUntypedArray>().is_ok()
    };
    let mut offsets = list.iter().next().filter(is_list).map(|_| vec![0]);
    let mut strings = Vec::with_capacity(list.len());
    for (row, document) in list.iter().enumerate() {
        let wrong = |found: &Bound<PyAny>, expected: &str| {
            let kind = found.get_type().name().map(|name| name.to_string()).unwrap_or_default();
            let problem = match to_label(found) {
                Ok(Label::Missing) if found.is(&document) => Documents::MISSING.into(),
                _ => format!(
                    "found {kind} where {expected} should be; give all documents as str, as lists of str, or as TokenIds"
                ),
            };
            to_python(BadValue { row, problem }.in_field(Field::Document))
        };
        match &mut offsets {
            None => strings
                .push(document.cast::<PyString>().map_err(|_| wrong(&document, "a text"))?.clone()),
            Some(_) if !is_list(&document) => return Err(wrong(&document, "a list of tokens")),
            Some(offsets) => {
                for token in document.try_iter()? {
                    strings.push(
                        token?
                            .cast_into()
                            .map_err(|error| wrong(&error.into_inner(), "a token"))?,
                    );
                }
                offsets.push(strings.len());
            }
        }
    }
    Ok((strings, offsets))
}

/// The sorted classes of a column, and each row's position among them.
#[pyfunction]
pub fn encode_classes<'py>(
    column: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyArray1<u32>>)> {
    let (py, source) = (column.py(), Source::new(column, Field::Truth)?);
    let column = source.column()?;
    let (classes, codes) = run(py, |runtime| {
        let (mut seen, mut codes) = (Dictionary::of_classes(false), vec![0; column.len()]);
        Encoder::new(runtime.simd)
            .encode(&column, 0, &mut seen, &mut codes)
            .map_err(|bad| bad.in_field(Field::Truth))?;
        Ok((
            sorted_classes(seen.labels(), &mut codes).map_err(|bad| bad.in_field(Field::Truth))?,
            codes,
        ))
    })?;
    Ok((to_tuple(py, &classes)?, codes.into_pyarray(py)))
}

//! Borrows a batch of documents, and codes their labels.

use hitmiss_core::column::Encoder;
use hitmiss_core::labels::{Dictionary, sorted_classes};
use hitmiss_core::text::Documents;

use crate::arrays::{self, Array};
use crate::labels::to_label;
use crate::prelude::*;
use crate::source::HeldColumn;

/// A list's items are fetched into the cache this far ahead.
const AHEAD: usize = 12;

/// Runs `work` without the GIL on a list of strings or of token lists, on a pair of ids and
/// offsets, or on a column.
pub fn with_documents<T: Send>(
    batch: &Bound<PyAny>,
    work: impl FnOnce(&Runtime, &Documents) -> hitmiss_core::Result<T> + Send,
) -> PyResult<T> {
    let py = batch.py();
    if let Ok(list) = batch.cast::<PyList>() {
        let (strings, offsets) = strings(list)?;
        let documents = match &offsets {
            Some(offsets) => Documents::Tokens { tokens: strings.texts(), offsets },
            None => Documents::Texts(strings.texts()),
        };
        return run(py, |runtime| work(runtime, &documents));
    }
    if let Ok((ids, offsets)) = batch.extract::<(Array, PyReadonlyArray1<i64>)>() {
        let documents =
            Documents::Ids { ids: arrays::numbers(&ids)?, offsets: offsets.as_slice()? };
        return run(py, |runtime| work(runtime, &documents));
    }
    let source = HeldColumn::new(batch, Field::Document)?;
    let documents = Documents::Column(source.column());
    run(py, |runtime| work(runtime, &documents))
}

/// Strings and their texts, taken in one visit, because each visit is a cache miss under the GIL.
struct Strings<'py> {
    texts: Vec<Cow<'py, str>>,
    owners: Vec<Bound<'py, PyString>>,
}

impl<'py> Strings<'py> {
    fn push(&mut self, string: Bound<'py, PyString>) -> PyResult<()> {
        // Python may have to encode each string first.
        if self.texts.len() % 64 == 63 {
            string.py().check_signals()?;
        }
        self.texts.push(match string.to_str() {
            // SAFETY: a string's UTF-8 stays in place while the string lives. `owners` keeps it
            // alive, and `texts` lends it for no longer than `self` is borrowed.
            Ok(text) => Cow::Borrowed(unsafe { &*std::ptr::from_ref(text) }),
            Err(_) => Cow::Owned(string.to_string_lossy().into_owned()),
        });
        self.owners.push(string);
        Ok(())
    }

    fn texts(&self) -> &[Cow<'_, str>] {
        &self.texts
    }
}

/// The texts; or, if the first document is a list, all tokens and where each document's start.
fn strings<'py>(list: &Bound<'py, PyList>) -> PyResult<(Strings<'py>, Option<Vec<usize>>)> {
    let is_list = |item: &Bound<PyAny>| {
        item.is_instance_of::<PyList>()
            || item.is_instance_of::<PyTuple>()
            || item.cast::<numpy::PyUntypedArray>().is_ok()
    };
    let mut offsets = list.iter().next().filter(is_list).map(|_| vec![0]);
    let mut strings =
        Strings { texts: Vec::with_capacity(list.len()), owners: Vec::with_capacity(list.len()) };
    for (row, document) in list.iter().enumerate() {
        if row + AHEAD < list.len() {
            // SAFETY: the GIL is held and the index is in the list. The item is not read.
            prefetch(unsafe { pyo3::ffi::PyList_GetItem(list.as_ptr(), (row + AHEAD) as isize) });
        }
        let wrong = |found: &Bound<PyAny>, expected: &str, is_document: bool| {
            let kind = found.get_type().name().map(|name| name.to_string()).unwrap_or_default();
            let problem = match to_label(found) {
                Ok(Label::Missing) if is_document => Documents::missing(),
                _ => message!(
                    "found {kind} where {expected} should be";
                    "give all documents as str, as lists of str, or as lists of ids"
                ),
            };
            to_python(BadValue::new(row, problem).in_field(Field::Document))
        };
        let string = |item: Bound<'py, PyAny>, expected: &str, is_document: bool| {
            item.cast_into().map_err(|error| wrong(&error.into_inner(), expected, is_document))
        };
        match &mut offsets {
            None => strings.push(string(document, "a text", true)?)?,
            Some(_) if !is_list(&document) => {
                return Err(wrong(&document, "a list of tokens", true));
            }
            Some(offsets) => {
                for token in document.try_iter()? {
                    strings.push(string(token?, "a token", false)?)?;
                }
                offsets.push(strings.texts.len());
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
    let (py, source) = (column.py(), HeldColumn::new(column, Field::Truth)?);
    let column = source.column();
    let (classes, codes) = run(py, |runtime| {
        let encoder = Encoder::new(Dictionary::of_classes(false), runtime.simd);
        let placed = |bad: BadValue| bad.in_field(Field::Truth);
        let (seen, mut codes) = encoder.distinct(&column, 0..column.len()).map_err(placed)?;
        Ok((sorted_classes(&seen, &mut codes).map_err(placed)?, codes))
    })?;
    Ok((to_tuple(py, &classes)?, codes.into_pyarray(py)))
}

//! Codes Python objects while the GIL is held, so that counting can go on without it.

use std::collections::HashMap;

use hitmiss_core::column::{Column, Dtype, Numbers};
use hitmiss_core::error::{BadValue, Field};
use hitmiss_core::labels::{Interner, Key, Label};
use hitmiss_core::parallel::ranges;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::arrays::{self, Array};
use crate::labels::to_label;
use crate::runtime::to_python;

const SIGNALS_EVERY: usize = 1 << 16;
const RECENT_BITS: u32 = 11;

#[derive(Default)]
pub struct Objects {
    codes: Vec<u32>,
    labels: Vec<Label>,
}

impl Objects {
    pub fn from_array(array: &Array, field: Field) -> PyResult<Self> {
        let (py, items) = (array.py(), arrays::items(array));
        let mut coder = Coder::new(field, items.len());
        for rows in ranges(0..items.len(), SIGNALS_EVERY) {
            py.check_signals()?;
            for row in rows {
                let address = bytemuck::pod_read_unaligned::<usize>(items.get(row));
                coder.push(address, || {
                    let pointer = std::ptr::with_exposed_provenance_mut(address);
                    // SAFETY: the array owns the object, and no Python code ran since it was read.
                    let object = unsafe { Bound::from_borrowed_ptr_or_opt(py, pointer) };
                    object.unwrap_or_else(|| py.None().into_bound(py))
                })?;
            }
        }
        Ok(coder.done)
    }

    /// From the items of each list that `lists` yields.
    pub fn from_lists(lists: &Bound<PyAny>, field: Field) -> PyResult<Self> {
        let mut coder = Coder::new(field, 0);
        for list in lists.try_iter()? {
            let list = list?.cast_into::<PyList>()?;
            coder.done.codes.reserve(list.len());
            for (index, object) in list.iter().enumerate() {
                if index % SIGNALS_EVERY == 0 {
                    lists.py().check_signals()?;
                }
                coder.push(object.as_ptr().addr(), || object)?;
            }
        }
        Ok(coder.done)
    }

    pub fn column(&self) -> Column<'_> {
        Column::coded(Numbers::from_slice(&self.codes, Dtype::U32), Column::Labels(&self.labels))
    }
}

struct Coder<'py> {
    field: Field,
    done: Objects,
    /// Rows mostly share a few objects. Holding one keeps its address from being reused.
    recent: Vec<Option<(Bound<'py, PyAny>, u32)>>,
    texts: Interner,
    others: HashMap<Label, u32>,
}

impl<'py> Coder<'py> {
    fn new(field: Field, rows: usize) -> Self {
        let done = Objects { codes: Vec::with_capacity(rows), labels: Vec::new() };
        let (recent, texts, others) =
            (vec![None; 1 << RECENT_BITS], <_>::default(), <_>::default());
        Self { field, done, recent, texts, others }
    }

    #[inline(always)]
    fn push(&mut self, address: usize, object: impl FnOnce() -> Bound<'py, PyAny>) -> PyResult<()> {
        let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (hash >> (64 - RECENT_BITS)) as usize;
        let code = match &self.recent[slot] {
            Some((held, code)) if held.as_ptr().addr() == address => *code,
            _ => {
                let object = object();
                let code = self.code(&object)?;
                self.recent[slot] = Some((object, code));
                code
            }
        };
        self.done.codes.push(code);
        Ok(())
    }

    fn code(&mut self, object: &Bound<PyAny>) -> PyResult<u32> {
        let text = object.cast::<PyString>().ok().and_then(|text| text.to_str().ok());
        let bytes = text.map(str::as_bytes);
        if let Some(code) = bytes.and_then(|bytes| self.texts.get(Key::of(bytes), || bytes)) {
            return Ok(code);
        }
        let (row, next) = (self.done.codes.len(), self.done.labels.len() as u32);
        let label = to_label(object)
            .map_err(|problem| to_python(BadValue { row, problem }.in_field(self.field)))?;
        let code = match bytes {
            Some(bytes) => {
                self.texts.insert(bytes, next);
                next
            }
            None => *self.others.entry(label.clone()).or_insert(next),
        };
        if code == next {
            self.done.labels.push(label);
        }
        Ok(code)
    }
}

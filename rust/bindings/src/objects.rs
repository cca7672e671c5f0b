//! Codes Python objects while the GIL is held, so that counting can go on without it.

use bytemuck::pod_read_unaligned;
use hitmiss_core::labels::{Interner, Key, Wholes};
use pyo3::types::PyInt;

use crate::arrays::{self, Array};
use crate::labels::to_label;
use crate::lists::{Ran, for_each_item};
use crate::prelude::*;

const SIGNALS_EVERY: usize = 1 << 16;
const AHEAD: usize = 24;
const RECENT_BITS: u32 = 12;

#[derive(Default)]
pub struct Objects {
    /// The first rows, for as long as a byte holds every code.
    narrow: Vec<u8>,
    wide: Vec<u32>,
    labels: Vec<Label>,
}

impl Objects {
    pub fn from_array(array: &Array, field: Field) -> PyResult<Self> {
        let items = arrays::items(array);
        let mut coder = ObjectCoder::new(field, items.len());
        match items.as_bytes().map(|bytes| bytes.as_chunks().0) {
            Some(packed) => {
                coder.push_all(array.py(), packed.len(), |row| usize::from_ne_bytes(packed[row]))?
            }
            None => {
                coder.push_all(array.py(), items.len(), |row| pod_read_unaligned(items.get(row)))?
            }
        }
        Ok(coder.done)
    }

    /// From the items of each list that `lists` yields.
    pub fn from_lists<'py>(lists: &Bound<'py, PyAny>, field: Field) -> PyResult<Self> {
        let mut coder = ObjectCoder::new(field, 0);
        for list in lists.try_iter()? {
            let list = list?.cast_into::<PyList>()?;
            // Only the list that the codes go to is ever touched.
            memory::try_reserve(&mut coder.done.narrow, list.len()).map_err(to_python)?;
            memory::try_reserve(&mut coder.done.wide, list.len()).map_err(to_python)?;
            let visit = |item: &Bound<'py, PyAny>| {
                let is_due = coder.len().is_multiple_of(SIGNALS_EVERY);
                if !is_due && coder.push_known(item) {
                    return Ok(Ran::NoPython);
                }
                coder.push(&item.clone())?;
                if is_due {
                    lists.py().check_signals()?;
                }
                PyResult::Ok(Ran::Python)
            };
            // SAFETY: `push_known` runs no Python code, and `push` gets a reference of its own.
            unsafe { for_each_item(&list, true, visit) }?;
        }
        Ok(coder.done)
    }

    pub fn column(&self) -> Column<'_> {
        let codes = [
            Numbers::from_slice(&self.narrow, Dtype::U8),
            Numbers::from_slice(&self.wide, Dtype::U32),
        ];
        Column::concat(codes.map(|codes| Column::coded(codes, Column::Labels(&self.labels))).into())
    }
}

/// Room is made for this many labels at a time.
const STRIDE: usize = 1 << 12;

pub struct ObjectCoder<'py> {
    /// The row that errors name, if a row may have several objects.
    pub row: Option<usize>,
    field: Field,
    done: Objects,
    /// Rows mostly share a few objects. Holding one keeps its address from being reused.
    recent: Vec<Option<(Bound<'py, PyAny>, u32)>>,
    texts: Interner,
    wholes: Wholes,
    others: HashMap<Label, u32>,
}

impl<'py> ObjectCoder<'py> {
    pub fn new(field: Field, rows: usize) -> Self {
        let done = Objects { narrow: Vec::with_capacity(rows), ..Objects::default() };
        let (texts, wholes, others) = Default::default();
        let recent = vec![None; 1 << RECENT_BITS];
        Self { row: None, field, done, recent, texts, wholes, others }
    }

    pub fn finish(self) -> Objects {
        self.done
    }

    /// How many objects have been coded.
    pub fn len(&self) -> usize {
        self.done.narrow.len() + self.done.wide.len()
    }

    /// The error for what is wrong with the next object.
    pub fn refuse(&self, problem: Message) -> PyErr {
        let row = self.row.unwrap_or(self.len());
        to_python(BadValue::new(row, problem).in_field(self.field))
    }

    /// `address` reads the pointer in a row of an object array.
    fn push_all(
        &mut self,
        py: Python<'py>,
        len: usize,
        address: impl Fn(usize) -> usize,
    ) -> PyResult<()> {
        let pointer =
            |row| std::ptr::with_exposed_provenance_mut::<pyo3::ffi::PyObject>(address(row));
        for rows in ranges(0..len, SIGNALS_EVERY) {
            py.check_signals()?;
            for row in rows {
                // A short string's text follows its header, often on the next cache line.
                let later = pointer((row + AHEAD).min(len - 1));
                [later, later.wrapping_byte_add(64)].into_iter().for_each(|line| prefetch(line));
                // SAFETY: the array owns the object, and `push` takes its own reference before it
                // runs any Python code.
                match unsafe { Borrowed::from_ptr_or_opt(py, pointer(row)) } {
                    Some(object) => self.push(&object)?,
                    None => self.push(py.None().bind(py))?,
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, object: &Bound<'py, PyAny>) -> PyResult<()> {
        let slot = slot_of(object);
        let code = match slot.and_then(|slot| self.recent[slot].as_ref()) {
            Some((held, code)) if held.is(object) => *code,
            _ => self.code(object, slot)?,
        };
        self.push_code(code);
        Ok(())
    }

    /// Codes a `str` or an `int` whose value was met before, and runs no Python code in doing so.
    /// Returns false for any other object.
    #[inline(always)]
    pub fn push_known(&mut self, object: &Bound<'py, PyAny>) -> bool {
        let slot = slot_of(object);
        if let Some((held, code)) = slot.and_then(|slot| self.recent[slot].as_ref())
            && held.is(object)
        {
            self.push_code(*code);
            return true;
        }
        let known = self.look_up(object);
        // Only an empty slot is filled, since letting go of an object may run Python code.
        if let (Some(code), Some(slot)) = (known, slot) {
            self.recent[slot].get_or_insert_with(|| (object.clone(), code));
        }
        known.map(|code| self.push_code(code)).is_some()
    }

    /// The code of a `str` or an `int` whose value was met before. It runs no Python code.
    #[inline(always)]
    fn look_up(&mut self, object: &Bound<PyAny>) -> Option<u32> {
        if object.is_exact_instance_of::<PyInt>() {
            return self.wholes.get(object.extract::<i64>().ok()?.into());
        }
        let text = object.cast_exact::<PyString>().or_else(|_| object.cast()).ok()?;
        let bytes = text.to_str().ok()?.as_bytes();
        self.texts.get(Key::of(bytes), bytes)
    }

    #[inline(always)]
    fn push_code(&mut self, code: u32) {
        match self.done.labels.len() {
            ..=256 => self.done.narrow.push(code as u8),
            _ => self.done.wide.push(code),
        }
    }

    /// `slot` is where to remember an object that other rows may share.
    #[inline(always)]
    fn code(&mut self, object: &Bound<'py, PyAny>, slot: Option<usize>) -> PyResult<u32> {
        let known = self.look_up(object);
        if let (Some(code), None) = (known, slot) {
            return Ok(code);
        }
        let held = object.clone();
        let code = known.map_or_else(|| self.learn(&held), Ok)?;
        if let Some(slot) = slot {
            self.recent[slot] = Some((held, code));
        }
        Ok(code)
    }

    /// Makes room for the next labels, so that a lack of memory is an error.
    fn make_room(&mut self) -> hitmiss_core::Result<()> {
        memory::try_reserve(&mut self.done.labels, STRIDE)?;
        self.texts.make_room(STRIDE)?;
        self.wholes.make_room(STRIDE)?;
        memory::check_headroom(0)
    }

    fn learn(&mut self, object: &Bound<PyAny>) -> PyResult<u32> {
        let next = self.done.labels.len() as u32;
        if next % STRIDE as u32 == STRIDE as u32 - 1 {
            self.make_room().map_err(to_python)?;
        }
        let label = to_label(object).map_err(|problem| self.refuse(problem))?;
        let code = match &label {
            Label::Text(text) if object.is_instance_of::<PyString>() => {
                self.texts.insert(text.as_bytes(), next);
                next
            }
            &Label::Int(number) => self.wholes.get(number).unwrap_or_else(|| {
                self.wholes.insert(number, next);
                next
            }),
            _ => *self.others.entry(label.clone()).or_insert(next),
        };
        if code == next {
            self.done.labels.push(label);
        }
        Ok(code)
    }
}

/// Where an object is remembered by its address, if other rows may share it.
#[inline(always)]
fn slot_of(object: &Bound<PyAny>) -> Option<usize> {
    // SAFETY: the object is alive, and the GIL is held.
    let shared = unsafe { pyo3::ffi::Py_REFCNT(object.as_ptr()) } > 2;
    let hash = (object.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    shared.then_some((hash >> (64 - RECENT_BITS)) as usize)
}

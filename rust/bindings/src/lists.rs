//! Walks a Python list without counting references, a block of prefetched items at a time.

use pyo3::ffi;

use crate::prelude::*;

const BLOCK: usize = 32;

/// Whether a visit may have run Python code, which can change the list.
pub enum Ran {
    NoPython,
    Python,
}

/// Calls `visit` with each item. `starts_quick` is a guess that it will run no Python code.
///
/// # Safety
///
/// Before `visit` runs any Python code, it must take its own reference to the item, if it still
/// needs that. It must then return [`Ran::Python`] or an error.
#[inline(always)]
pub unsafe fn for_each_item<'py, E: From<PyErr>>(
    list: &Bound<'py, PyList>,
    starts_quick: bool,
    mut visit: impl FnMut(&Bound<'py, PyAny>) -> Result<Ran, E>,
) -> Result<(), E> {
    let mut block = [std::ptr::null_mut(); BLOCK];
    let (mut done, mut most) = (0, if starts_quick { BLOCK } else { 1 });
    while let left @ 1.. = list.len().saturating_sub(done) {
        let block = &mut block[..most.min(left)];
        most = BLOCK;
        for (slot, index) in block.iter_mut().zip(done..) {
            // SAFETY: the GIL is held, and the index is within the list.
            *slot = unsafe { ffi::PyList_GetItem(list.as_ptr(), index as isize) };
            // A short string's text follows its header, often on the next cache line.
            [*slot, slot.wrapping_byte_add(64)].into_iter().for_each(|line| prefetch(line));
        }
        for &pointer in &*block {
            // SAFETY: the list owns the object, since no Python code has run since the pointer
            // was read: the block is read anew after any visit that could have run some.
            let item = unsafe { Borrowed::from_ptr_or_err(list.py(), pointer) }?;
            done += 1;
            if let Ran::Python = visit(&item)? {
                most = 1;
                break;
            }
        }
    }
    Ok(())
}

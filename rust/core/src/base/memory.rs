//! Allocates large tables. With the `try_` and `check_` functions, a lack of memory is an error.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::{Error, Result};

/// Asks for huge pages behind the untouched part of `table`. Without them, finding the page costs
/// more than the read. It is only a hint.
fn prefer_huge_pages<T>(table: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (start, bytes) = (table.as_mut_ptr().cast::<u8>(), table.capacity() * size_of::<T>());
        if bytes >= 2 * HUGE_PAGE {
            // The advice starts at the table's first page, so it stays one mapping that can grow in
            // place.
            let lead = start.addr() % 4096;
            // SAFETY: this advice changes how pages are backed, never what they hold.
            unsafe {
                libc::madvise(start.wrapping_sub(lead).cast(), lead + bytes, libc::MADV_HUGEPAGE)
            };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = table;
}

pub fn filled<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut table = Vec::with_capacity(len);
    prefer_huge_pages(&mut table);
    table.resize(len, value);
    table
}

/// Makes room for `more` items.
pub fn reserve<T>(table: &mut Vec<T>, more: usize) {
    if table.capacity() - table.len() < more {
        table.reserve(more);
        prefer_huge_pages(table);
    }
}

/// The bytes left free beside every large table, for the small allocations that cannot report a
/// failure. It is over the 64 MB of address space that glibc may reserve for a thread at any time,
/// and so over the 32 MB that it would take as a hint to keep freed blocks.
const HEADROOM: usize = 80 << 20;
/// An allocation of fewer bytes is not checked, since the headroom covers it.
const LARGE: usize = 1 << 20;

/// Fails unless `bytes` and the headroom could be allocated now. No page is touched.
pub fn check_headroom(bytes: usize) -> Result<()> {
    let mut trial = Vec::<u8>::new();
    let bytes = bytes.saturating_add(HEADROOM);
    trial.try_reserve_exact(bytes).map_err(|_| Error::Memory(bytes))?;
    // The compiler may otherwise remove an allocation that is never used.
    std::hint::black_box(trial);
    Ok(())
}

/// Fails unless `len` items fit, before a step such as `collect` that would abort if they did not.
pub fn check_room<T>(len: usize) -> Result<()> {
    match len.saturating_mul(size_of::<T>()) {
        ..LARGE => Ok(()),
        bytes => check_headroom(bytes),
    }
}

/// As [`reserve`], but a lack of memory is an error.
#[inline]
pub fn try_reserve<T>(table: &mut Vec<T>, more: usize) -> Result<()> {
    if table.capacity() - table.len() >= more { Ok(()) } else { grow(table, more) }
}

fn grow<T>(table: &mut Vec<T>, more: usize) -> Result<()> {
    let bytes = table.len().saturating_add(more).saturating_mul(size_of::<T>());
    check_growth(table.try_reserve(more).is_ok(), bytes)?;
    prefer_huge_pages(table);
    Ok(())
}

fn check_growth(is_grown: bool, bytes: usize) -> Result<()> {
    match (is_grown, bytes) {
        (false, _) => Err(Error::Memory(bytes)),
        (true, ..LARGE) => Ok(()),
        (true, _) => check_headroom(0),
    }
}

/// Makes room for `more` entries in a map that has any.
pub fn try_reserve_map<K: Eq + Hash, V>(map: &mut HashMap<K, V>, more: usize) -> Result<()> {
    if map.is_empty() || map.capacity() - map.len() >= more {
        return Ok(());
    }
    let bytes = 2 * (map.len() + more) * size_of::<(K, V)>();
    check_growth(map.try_reserve(more).is_ok(), bytes)
}

pub fn try_lengthen<T: Clone + Default>(table: &mut Vec<T>, len: usize) -> Result<()> {
    try_reserve(table, len - table.len())?;
    table.resize(len, T::default());
    Ok(())
}

/// An empty table with room for `len` items.
pub fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut table = Vec::new();
    try_reserve(&mut table, len).map(|()| table)
}

/// As [`filled`], but a lack of memory is an error.
pub fn try_filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut table = try_with_capacity(len)?;
    table.resize(len, value);
    Ok(table)
}

/// A table of zeros whose pages are not touched yet, so the threads that fill it share that cost.
pub fn try_zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    check_room::<T>(len)?;
    let mut table = bytemuck::zeroed_vec(len);
    prefer_huge_pages(&mut table);
    Ok(table)
}

/// As `collect`, but a lack of memory is an error.
pub fn try_collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let (mut table, items) = (Vec::new(), items.into_iter());
    try_reserve(&mut table, items.size_hint().0)?;
    for item in items {
        try_reserve(&mut table, 1)?;
        table.push(item);
    }
    Ok(table)
}

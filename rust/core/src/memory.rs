//! Allocates large tables.

use crate::{Error, Result};

/// Asks for huge pages behind the untouched part of `table`. Without them, finding the page costs
/// more than the read. It is only a hint.
fn prefer_huge_pages<T>(table: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (start, bytes) = (table.as_mut_ptr().cast::<u8>(), table.capacity() * size_of::<T>());
        if bytes >= 4 * HUGE_PAGE {
            // From the start of its first page, which keeps it one mapping that can grow in place.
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

pub fn lengthen<T: Clone + Default>(table: &mut Vec<T>, len: usize) {
    reserve(table, len - table.len());
    table.resize(len, T::default());
}

/// As [`filled`], for a table that may be far larger than the input that calls for it.
pub fn try_filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut table = Vec::new();
    table.try_reserve_exact(len).map_err(|_| Error::Memory(len.saturating_mul(size_of::<T>())))?;
    prefer_huge_pages(&mut table);
    table.resize(len, value);
    Ok(table)
}

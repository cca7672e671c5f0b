//! An n-dimensional array of fixed-size items, read as a flat sequence in C order.

use crate::prelude::*;

#[derive(Clone)]
pub struct Strided<'a> {
    /// Spans every item.
    bytes: &'a [u8],
    /// Where in `bytes` the first item lies.
    first: usize,
    item: usize,
    /// The length and byte stride of the axis that changes fastest.
    pub(super) inner: (usize, isize),
    /// The other axes, fastest first. Axes that continue one another are joined.
    outer: Vec<(usize, isize)>,
    len: usize,
}

impl<'a> Strided<'a> {
    pub fn contiguous(bytes: &'a [u8], item: usize) -> Self {
        let len = bytes.len() / item;
        Self { bytes, first: 0, item, inner: (len, item as isize), outer: Vec::new(), len }
    }

    /// The bytes that an array covers, relative to its first item.
    pub fn extent(item: usize, shape: &[usize], strides: &[isize]) -> Range<isize> {
        if shape.contains(&0) {
            return 0..0;
        }
        let reach = shape.iter().zip(strides).map(|(&len, stride)| (len as isize - 1) * stride);
        reach.fold(0..item as isize, |span, far| span.start + far.min(0)..span.end + far.max(0))
    }

    /// `bytes` is the memory of [`Self::extent`].
    pub fn new(bytes: &'a [u8], item: usize, shape: &[usize], strides: &[isize]) -> Self {
        let first = Self::extent(item, shape, strides).start.unsigned_abs();
        let (mut inner, mut outer) = ((1, item as isize), Vec::new());
        for (&len, &stride) in shape.iter().zip(strides).rev().filter(|(len, _)| **len != 1) {
            match outer.last_mut().unwrap_or(&mut inner) {
                last if last.0 == 1 => *last = (len, stride),
                last if last.0 as isize * last.1 == stride => last.0 *= len,
                _ => outer.push((len, stride)),
            }
        }
        Self { bytes, first, item, inner, outer, len: shape.iter().product() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Splits off the fastest `count` items: the array of every `count`th item, starting at `nth`.
    ///
    /// `None` unless those items are exactly the fastest axis.
    pub(super) fn plane(&self, count: usize, nth: usize) -> Option<Self> {
        let (&inner, outer) = self.outer.split_first().filter(|_| self.inner.0 == count)?;
        let first = self.first.wrapping_add_signed(nth as isize * self.inner.1);
        Some(Self { first, inner, outer: outer.to_vec(), len: self.len / count, ..*self })
    }

    /// All items as one slice, if they lie that way.
    #[inline(always)]
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        let packed = self.outer.is_empty() && self.inner.1 == self.item as isize;
        packed.then(|| &self.bytes[self.first..][..self.len * self.item])
    }

    /// The byte offset of an item, and how many items from it on are evenly spaced.
    #[inline(always)]
    fn locate(&self, index: usize) -> (usize, usize) {
        let (mut rest, within) = match self.outer.is_empty() {
            true => (0, index),
            false => (index / self.inner.0, index % self.inner.0),
        };
        let mut offset = within as isize * self.inner.1;
        for &(len, stride) in &self.outer {
            offset += (rest % len) as isize * stride;
            rest /= len;
        }
        (self.first.wrapping_add_signed(offset), self.inner.0 - within)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &'a [u8] {
        &self.bytes[self.locate(index).0..][..self.item]
    }

    /// Fills `out` with `convert` of the items from `start` on, which are `N` bytes each.
    #[inline(always)]
    pub fn gather<const N: usize, T>(
        &self,
        mut start: usize,
        mut out: &mut [T],
        mut convert: impl FnMut([u8; N]) -> T,
    ) {
        assert!(N == self.item && start + out.len() <= self.len);
        while !out.is_empty() {
            let (mut at, run) = self.locate(start);
            let (now, later) = out.split_at_mut(run.min(out.len()));
            if self.inner.1 == N as isize {
                for (slot, item) in now.iter_mut().zip(self.bytes[at..].as_chunks::<N>().0) {
                    *slot = convert(*item);
                }
            } else {
                // Packed first, so that the conversion is vectorised.
                for slots in now.chunks_mut(128) {
                    let packed = &mut [[0; N]; 128][..slots.len()];
                    for item in &mut *packed {
                        *item = self.bytes[at..at + N].try_into().unwrap();
                        at = at.wrapping_add_signed(self.inner.1);
                    }
                    slots.iter_mut().zip(packed).for_each(|(slot, item)| *slot = convert(*item));
                }
            }
            start += now.len();
            out = later;
        }
    }
}

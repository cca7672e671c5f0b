//! A table from whole numbers to codes.

use super::{Interner, Key};
use crate::prelude::*;

/// Stands for a code that is not known yet.
pub const UNSEEN: u32 = u32::MAX;

/// The array starts low enough for the usual marks of an ignored row, -1 and -100.
const LOWEST: i32 = -128;

/// Replaces each number by what `table`, which starts at `lowest`, holds for it. The table ends
/// with [`UNSEEN`], which a number outside it gets too.
#[inline(always)]
pub fn translate(table: &[u32], lowest: i32, numbers: &mut [u32]) {
    let Some(last) = table.len().checked_sub(1) else { return numbers.fill(UNSEEN) };
    for number in numbers {
        *number = table[last.min(number.wrapping_sub(lowest as u32) as usize)];
    }
}

/// Numbers near zero index an array, and all others are hashed.
#[derive(Default)]
pub struct Wholes {
    small: Vec<u32>,
    large: Option<Interner<2>>,
    len: usize,
}

#[inline(always)]
fn place(value: i128) -> usize {
    usize::try_from(value.wrapping_sub(LOWEST.into())).unwrap_or(usize::MAX)
}

impl Wholes {
    /// How many look-ups ahead a prefetch pays.
    pub const AHEAD: usize = 16;

    /// Replaces the bits of each `i32` by its code, or by [`UNSEEN`] if the array lacks it.
    #[inline(always)]
    pub fn translate(&self, numbers: &mut [u32]) {
        translate(&self.small, LOWEST, numbers);
    }

    /// Fills in each [`UNSEEN`] code that is hashed and has no place in the array, where
    /// [`Self::get`] would move it. `value` gives the number in a row.
    #[inline(always)]
    pub fn find_hashed(&self, codes: &mut [u32], value: impl Fn(usize) -> i128) {
        let (len, room, is_vast) = (codes.len(), self.room(), self.len > 1 << 12);
        for (row, code) in codes.iter_mut().enumerate().take_while(|_| self.large.is_some()) {
            if is_vast && row + Self::AHEAD < len {
                self.prefetch(value(row + Self::AHEAD));
            }
            if *code == UNSEEN && place(value(row)) >= room {
                *code = self.find(value(row)).unwrap_or(UNSEEN);
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, value: i128) {
        if let Some(large) = &self.large {
            large.prefetch(Key::of_whole(value));
        }
    }

    #[inline(always)]
    fn find(&self, value: i128) -> Option<u32> {
        self.large.as_ref()?.get(Key::of_whole(value), &value.to_le_bytes())
    }

    #[inline(always)]
    pub fn get(&mut self, value: i128) -> Option<u32> {
        let place = place(value);
        if let Some(&code) = self.small.get(place).filter(|code| **code != UNSEEN) {
            return Some(code);
        }
        let code = self.find(value)?;
        self.keep_in_array(place, code);
        Some(code)
    }

    /// Adds a number that is not in the table.
    pub fn insert(&mut self, value: i128, code: u32) {
        self.len += 1;
        if !self.keep_in_array(place(value), code) {
            self.large.get_or_insert_default().insert_as(
                Key::of_whole(value),
                &value.to_le_bytes(),
                code,
            );
        }
    }

    /// Makes room to hash `more` numbers, if any are hashed.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        self.large.as_mut().map_or(Ok(()), |large| large.make_room(more))
    }

    /// The array may be sparse, but not so sparse that filling it costs more than hashing.
    fn room(&self) -> usize {
        (2048 + 64 * self.len).min(1 << 30)
    }

    #[inline(always)]
    fn keep_in_array(&mut self, place: usize, code: u32) -> bool {
        // Without the memory for a longer array, the number is hashed.
        let more = place.saturating_add(2).saturating_sub(self.small.len());
        let fits = place < self.room() && self.small.try_reserve(more).is_ok();
        if fits {
            self.small.resize(self.small.len().max(place + 2), UNSEEN);
            self.small[place] = code;
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_behaves_like_a_standard_map(values in vec((-200_i128..9000, 0..130_u32), 0..500)) {
            let (mut table, mut expected) = (Wholes::default(), std::collections::HashMap::new());
            let values = values.iter().map(|&(n, shift)| if shift < 127 && n % 3 == 0 { n << shift } else { n });
            for (code, value) in (0..).zip(values.clone().chain(values)) {
                let mut quick = [i32::try_from(value).unwrap_or(i32::MIN) as u32];
                table.translate(&mut quick);
                prop_assert!(quick[0] == UNSEEN || Some(&quick[0]) == expected.get(&value));
                prop_assert_eq!(table.get(value), expected.get(&value).copied());
                expected.entry(value).or_insert_with(|| {
                    table.insert(value, code);
                    code
                });
            }
        }
    }
}

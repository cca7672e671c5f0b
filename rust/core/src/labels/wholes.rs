//! A table from whole numbers to codes.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use crate::Result;
use crate::base::memory;
use crate::base::simd::prefetch;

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

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct NumberSlot {
    value: i128,
    code: u32,
}

const VACANT: NumberSlot = NumberSlot { value: 0, code: UNSEEN };

/// Numbers near zero index an array, and all others are hashed.
#[derive(Default)]
pub struct Wholes {
    small: Vec<u32>,
    /// Open addressing, so that a slot can be prefetched. The length is 0 or a power of two.
    large: Vec<NumberSlot>,
    seed: u64,
    hashed: usize,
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
        let (len, room, is_vast) = (codes.len(), self.room(), self.hashed > 1 << 12);
        for (row, code) in codes.iter_mut().enumerate().take_while(|_| self.hashed > 0) {
            if is_vast && row + Self::AHEAD < len {
                self.prefetch(value(row + Self::AHEAD));
            }
            if *code == UNSEEN && place(value(row)) >= room {
                *code = self.find(value(row)).map_or(UNSEEN, |at| self.large[at].code);
            }
        }
    }

    #[inline(always)]
    fn home(&self, value: i128) -> usize {
        let product = u128::from(value as u64 ^ self.seed) * 0x9e37_79b9_7f4a_7c15;
        let folded = product as u64 ^ (product >> 64) as u64 ^ (value >> 64) as u64;
        (folded.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
            & self.large.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn prefetch(&self, value: i128) {
        // A search often goes on to the next slots, which may lie in the next cache line.
        let home = self.large.as_ptr().wrapping_add(self.home(value));
        prefetch(home);
        prefetch(home.wrapping_add(2).wrapping_byte_add(size_of::<NumberSlot>() - 1));
    }

    /// Where `value` is among the hashed numbers, or else would go.
    #[inline(always)]
    fn find(&self, value: i128) -> Option<usize> {
        let mut at = self.home(value);
        loop {
            let slot = self.large.get(at)?;
            if { slot.value } == value || slot.code == UNSEEN {
                return Some(at);
            }
            at = (at + 1) & (self.large.len() - 1);
        }
    }

    #[inline(always)]
    pub fn get(&mut self, value: i128) -> Option<u32> {
        let place = place(value);
        if let Some(&code) = self.small.get(place).filter(|code| **code != UNSEEN) {
            return Some(code);
        }
        let code = Some(self.large[self.find(value)?].code).filter(|&code| code != UNSEEN)?;
        self.keep_in_array(place, code);
        Some(code)
    }

    /// Adds a number that is not in the table.
    pub fn insert(&mut self, value: i128, code: u32) {
        self.len += 1;
        if self.keep_in_array(place(value), code) {
            return;
        }
        self.hashed += 1;
        // A second probe is a mispredicted branch, so a table that fits the cache stays sparse.
        let wanted = self.hashed * if self.hashed <= 1 << 9 { 16 } else { 2 };
        if wanted > self.large.len() {
            if self.large.is_empty() {
                self.seed = RandomState::default().hash_one(0);
            }
            self.move_to(memory::filled(VACANT, wanted.next_power_of_two()));
        }
        self.put(NumberSlot { value, code });
    }

    /// Makes room to hash `more` numbers, if any are hashed.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        let wanted = 2 * (self.hashed + more);
        if self.hashed > 0 && wanted > self.large.len() {
            self.move_to(memory::try_filled(VACANT, wanted.next_power_of_two())?);
        }
        Ok(())
    }

    fn move_to(&mut self, larger: Vec<NumberSlot>) {
        let slots = std::mem::replace(&mut self.large, larger);
        slots.into_iter().filter(|slot| slot.code != UNSEEN).for_each(|slot| self.put(slot));
    }

    fn put(&mut self, slot: NumberSlot) {
        if let Some(at) = self.find(slot.value) {
            self.large[at] = slot;
        }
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

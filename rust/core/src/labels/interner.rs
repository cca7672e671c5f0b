//! A hash table from byte strings to `u32`, tuned for the short strings that labels and words are.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::{FixedState, RandomState};

use crate::simd::prefetch;

/// Stands for a string in the table.
///
/// Up to 15 bytes are held whole, with the length in the top byte, so equal keys mean equal
/// strings. A longer string is held as a hash, and a match is confirmed against its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key([u64; 2]);

const LONG: u64 = 0xff << 56;
/// No string has this key: its length byte is neither short nor [`LONG`].
const VACANT: Key = Key([0, 0xfe << 56]);

/// For each length, the bits of a 16-byte load that belong to the string.
static KEEP: [[u64; 2]; 16] = {
    let mut masks = [[0; 2]; 16];
    let mut len = 0;
    while len < 16 {
        let mask = (1_u128 << (8 * len)) - 1;
        masks[len] = [mask as u64, (mask >> 64) as u64];
        len += 1;
    }
    masks
};

impl Key {
    pub const SHORT: usize = 15;

    /// The key of the first `len` bytes of `window`, for a `len` up to [`Self::SHORT`].
    #[inline(always)]
    pub fn short(window: u128, len: usize) -> Self {
        let keep = KEEP[len & 15];
        Self([window as u64 & keep[0], (window >> 64) as u64 & keep[1] | (len as u64) << 56])
    }

    /// The key of `buffer[start..end]`. Reading past `end`, where that is possible, saves a copy.
    #[inline(always)]
    pub fn within(buffer: &[u8], start: usize, end: usize) -> Self {
        match buffer.get(start..start + 16) {
            Some(window) if end - start <= Self::SHORT => {
                Self::short(u128::from_le_bytes(window.try_into().unwrap()), end - start)
            }
            _ => Self::of(&buffer[start..end]),
        }
    }

    #[inline]
    pub fn of(bytes: &[u8]) -> Self {
        let len = bytes.len();
        let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
        let half = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
        let byte = |at: usize| u128::from(bytes[at]) << (8 * at);
        // The two loads overlap, and agree where they do.
        let window = match len {
            0 => 0,
            1..4 => byte(0) | byte(len / 2) | byte(len - 1),
            4..8 => u128::from(u64::from(half(0)) | u64::from(half(len - 4)) << (8 * (len - 4))),
            8..=Self::SHORT => u128::from(word(0)) | u128::from(word(len - 8)) << (8 * (len - 8)),
            _ => {
                let mut hasher = FixedState::default().build_hasher();
                hasher.write(bytes);
                return Self([hasher.finish(), LONG]);
            }
        };
        Self::short(window, len)
    }

    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.0[1] != LONG
    }
}

#[derive(Clone, Copy)]
struct Slot {
    key: Key,
    value: u32,
    /// For a long string, its place in `long`.
    spilled: u32,
}

#[derive(Clone)]
pub struct Interner {
    /// Open addressing; the length is a power of two.
    slots: Vec<Slot>,
    long: Vec<Box<[u8]>>,
    len: usize,
    seeds: [u64; 2],
}

impl Default for Interner {
    fn default() -> Self {
        let random = RandomState::default();
        let seeds = [random.hash_one(0), random.hash_one(1)];
        Self { slots: Self::vacant(16), long: Vec::new(), len: 0, seeds }
    }
}

impl Interner {
    fn vacant(slots: usize) -> Vec<Slot> {
        vec![Slot { key: VACANT, value: 0, spilled: 0 }; slots]
    }

    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        let product = u128::from(key.0[0] ^ self.seeds[0]) * u128::from(key.0[1] ^ self.seeds[1]);
        let folded = product as u64 ^ (product >> 64) as u64;
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (self.slots.len() - 1)
    }

    /// Starts to load the slot that a later [`Self::get`] of `key` will read.
    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(key)));
    }

    /// The value of the string with this key. `bytes` is called only for a long one.
    #[inline(always)]
    pub fn get<'b>(&self, key: Key, bytes: impl Fn() -> &'b [u8]) -> Option<u32> {
        let mut at = self.home(key);
        loop {
            let slot = &self.slots[at];
            if slot.key == key && (key.is_short() || *self.long[slot.spilled as usize] == *bytes())
            {
                return Some(slot.value);
            }
            if slot.key == VACANT {
                return None;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// Adds a string that is not in the table.
    pub fn insert(&mut self, bytes: &[u8], value: u32) {
        // A second probe is a mispredicted branch, so a table that fits the cache stays sparse.
        let room = if self.len < 1 << 9 { 32 } else { 2 };
        self.len += 1;
        if self.len * room > self.slots.len() {
            let bigger = Self::vacant((self.len * room).next_power_of_two());
            for slot in std::mem::replace(&mut self.slots, bigger) {
                if slot.key != VACANT {
                    self.place(slot);
                }
            }
        }
        let key = Key::of(bytes);
        self.place(Slot { key, value, spilled: self.long.len() as u32 });
        if !key.is_short() {
            self.long.push(bytes.into());
        }
    }

    fn place(&mut self, slot: Slot) {
        let mut at = self.home(slot.key);
        while self.slots[at].key != VACANT {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = slot;
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_behaves_like_a_standard_map(strings in vec(vec(0_u8..3, 0..20), 0..300)) {
            let (mut table, mut expected) = (Interner::default(), std::collections::HashMap::new());
            let joined = strings.concat();
            let mut start = 0;
            for (value, string) in strings.iter().enumerate() {
                let key = Key::within(&joined, start, start + string.len());
                start += string.len();
                prop_assert_eq!(key, Key::of(string));
                prop_assert_eq!(table.get(key, || string), expected.get(string).copied());
                expected.entry(string).or_insert_with(|| {
                    table.insert(string, value as u32);
                    value as u32
                });
            }
        }
    }
}

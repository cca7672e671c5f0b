//! A hash table from byte strings to `u32`, tuned for the short strings that labels and words are.

use std::hash::{BuildHasher, Hasher};
use std::hint::select_unpredictable;

use foldhash::fast::{FixedState, RandomState};

use crate::prelude::*;

/// Stands for a string in the table, in `W` words: 2 or 4.
///
/// A string shorter than the key is held whole, with its length in the top byte, so equal keys
/// mean equal strings. A longer one is held as a hash, and a match is confirmed against its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key<const W: usize = 4>([u64; W]);

/// Loading from `KEEP[32 - len..]` gives a mask for the first `len` bytes.
static KEEP: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap())
}

impl<const W: usize> Key<W> {
    const LONG: usize = 0xff;
    /// No string has this key.
    const VACANT: Self = Self([u64::MAX - 1; W]);

    #[inline(always)]
    fn tagged(mut words: [u64; W], tag: usize) -> Self {
        words[W - 1] |= (tag as u64) << 56;
        Self(words)
    }

    /// The key of `window[..len]`. Where the window goes on, no branch depends on the length.
    #[inline(always)]
    pub fn leading(window: &[u8], len: usize) -> Self {
        match Self::masked(window, len) {
            Some(key) => key,
            None => Self::of(&window[..len]),
        }
    }

    /// The key of `window[..len]`, if that is short and the window is as long as a key.
    #[inline(always)]
    fn masked(window: &[u8], len: usize) -> Option<Self> {
        if len >= 8 * W || window.len() < 8 * W {
            return None;
        }
        let keep = &KEEP.as_flattened()[32 - len..];
        Some(Self::tagged(std::array::from_fn(|i| word(window, 8 * i) & word(keep, 8 * i)), len))
    }

    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        let (len, mut words) = (bytes.len(), [0; W]);
        let half = |at: usize| u64::from(u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()));
        let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
        // The loads overlap, and agree where they do.
        match len {
            0 => {}
            1..4 => words[0] = byte(0) | byte(len / 2) | byte(len - 1),
            // Labels are often just under or over eight bytes, so a branch here would mispredict.
            _ if len < 8 * W => {
                let second = len.min(8) - 4;
                words[0] = half(0) | half(second) << (8 * second);
                let whole = select_unpredictable(len >= 8, bytes, &[0; 8]);
                for (i, slot) in words.iter_mut().enumerate().skip(1) {
                    let at = (8 * i).min(whole.len() - 8);
                    *slot = word(whole, at).unbounded_shr(8 * (8 * i - at) as u32);
                }
            }
            _ => {
                let mut hasher = FixedState::default().build_hasher();
                hasher.write(bytes);
                words[0] = hasher.finish();
                return Self::tagged(words, Self::LONG);
            }
        }
        Self::tagged(words, len)
    }

    #[inline(always)]
    pub fn is_short(&self) -> bool {
        self.0[W - 1] != (Self::LONG as u64) << 56
    }

    /// Calls `read` with the string of a short key.
    #[inline(always)]
    pub fn spelled<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        read(&self.0.map(u64::to_le_bytes).as_flattened()[..(self.0[W - 1] >> 56) as usize])
    }

    /// Unlike `==`, this stays in the registers that the key was built in.
    #[inline(always)]
    fn matches(&self, other: &Self) -> bool {
        (0..W).fold(0, |differences, i| differences | self.0[i] ^ other.0[i]) == 0
    }
}

impl Key<2> {
    /// The key of a number, whose bytes are its 16. It is short if the top one only repeats the sign.
    #[inline(always)]
    pub fn of_whole(value: i128) -> Self {
        match value << 8 >> 8 == value {
            true => Self([value as u64, (value << 8 >> 64) as u64 >> 8]),
            false => Self::of(&value.to_le_bytes()),
        }
    }
}

#[derive(Clone, Copy)]
struct Slot<const W: usize> {
    key: Key<W>,
    value: u32,
    /// For a long string, its place in `long`.
    spilled: u32,
}

#[derive(Clone)]
pub struct Interner<const W: usize = 4> {
    /// Open addressing; the length is a power of two.
    slots: Vec<Slot<W>>,
    pub long: Vec<Box<[u8]>>,
    len: usize,
    seeds: [u64; W],
}

impl<const W: usize> Default for Interner<W> {
    fn default() -> Self {
        let random = RandomState::default();
        let seeds = std::array::from_fn(|i| random.hash_one(i));
        Self { slots: vec![Self::VACANT; 16], long: Vec::new(), len: 0, seeds }
    }
}

impl<const W: usize> Interner<W> {
    const VACANT: Slot<W> = Slot { key: Key::VACANT, value: 0, spilled: 0 };

    #[inline(always)]
    fn home(&self, key: Key<W>) -> usize {
        let seeded = |i: usize| u128::from(key.0[i] ^ self.seeds[i]);
        let product = (0..W / 2).fold(0, |all, i| all ^ (seeded(2 * i) * seeded(2 * i + 1)));
        let folded = product as u64 ^ (product >> 64) as u64;
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (self.slots.len() - 1)
    }

    /// Starts to load the slot that a later [`Self::get`] of `key` will read.
    #[inline(always)]
    pub fn prefetch(&self, key: Key<W>) {
        // A search often goes on to the next slot, which may end in the next cache line.
        let home = self.slots.as_ptr().wrapping_add(self.home(key));
        [home, home.wrapping_add(2).wrapping_byte_sub(1)].into_iter().for_each(prefetch);
    }

    /// The value of the string with this key. `bytes` are read only for a long one.
    #[inline(always)]
    pub fn get(&self, key: Key<W>, bytes: &[u8]) -> Option<u32> {
        let mut at = self.home(key);
        loop {
            let slot = &self.slots[at];
            if slot.key.matches(&key)
                && (key.is_short() || *self.long[slot.spilled as usize] == *bytes)
            {
                return Some(slot.value);
            }
            if slot.key == Key::VACANT {
                return None;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// The value of `window[..len]`. Only the usual case is inlined, that of a short string in its
    /// first slot, so that the caller's loop stays in registers.
    #[inline(always)]
    pub fn get_leading(&self, window: &[u8], len: usize) -> Option<u32> {
        if let Some(key) = Key::masked(window, len)
            && let slot = &self.slots[self.home(key)]
            && slot.key.matches(&key)
        {
            return Some(slot.value);
        }
        self.search(window, len)
    }

    #[cold]
    #[inline(never)]
    fn search(&self, window: &[u8], len: usize) -> Option<u32> {
        self.get(Key::leading(window, len), &window[..len])
    }

    /// Sets `out` to the values of short keys, or to `absent`.
    ///
    /// No branch waits for a key's first slot, so the cache misses overlap.
    #[inline(always)]
    pub fn get_all(&self, keys: &[Key<W>], absent: u32, out: &mut [u32]) {
        for (keys, out) in keys.chunks(64).zip(out.chunks_mut(64)) {
            for (&key, out) in keys.iter().zip(&mut *out) {
                let home = self.home(key);
                prefetch(self.slots.as_ptr().wrapping_add(home));
                *out = home as u32;
            }
            let mut elsewhere = 0;
            for (key, out) in keys.iter().zip(&mut *out) {
                let slot = &self.slots[*out as usize];
                elsewhere = 2 * elsewhere + u64::from(!slot.key.matches(key));
                *out = slot.value;
            }
            for at in set_bits(elsewhere).map(|bit| keys.len() - 1 - bit) {
                out[at] = self.get(keys[at], &[]).unwrap_or(absent);
            }
        }
    }

    /// Adds a string that is not in the table.
    pub fn insert(&mut self, bytes: &[u8], value: u32) {
        self.insert_as(Key::of(bytes), bytes, value);
    }

    pub fn insert_as(&mut self, key: Key<W>, bytes: &[u8], value: u32) {
        self.len += 1;
        self.reserve(self.len);

        self.place(Slot { key, value, spilled: self.long.len() as u32 });
        if !key.is_short() {
            self.long.push(bytes.into());
        }
    }

    /// Makes room for `more` strings, so that adding them cannot run out of memory.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        let wanted = 2 * (self.len + more);
        if wanted > self.slots.len() {
            self.move_to(memory::try_filled(Self::VACANT, wanted.next_power_of_two())?);
        }
        memory::try_reserve(&mut self.long, more)
    }

    /// Makes room for `len` strings in all.
    pub fn reserve(&mut self, len: usize) {
        // A second probe is a mispredicted branch, so a table that fits the cache stays sparse.
        let room = if len <= 1 << 9 { 16 } else { 2 };
        if len * room > self.slots.len() {
            self.move_to(memory::filled(Self::VACANT, (len * room).next_power_of_two()));
        }
    }

    fn move_to(&mut self, larger: Vec<Slot<W>>) {
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.key != Key::VACANT {
                self.place(slot);
            }
        }
    }

    fn place(&mut self, slot: Slot<W>) {
        let mut at = self.home(slot.key);
        while self.slots[at].key != Key::VACANT {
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
        fn it_behaves_like_a_standard_map(strings in vec(vec(0_u8..3, 0..40), 0..300)) {
            let (mut table, mut expected) = (<Interner>::default(), std::collections::HashMap::new());
            let joined = strings.concat();
            let mut start = 0;
            for (value, string) in strings.iter().enumerate() {
                let key = Key::leading(&joined[start..], string.len());
                let found = table.get_leading(&joined[start..], string.len());
                prop_assert_eq!(found, expected.get(string).copied());
                start += string.len();
                prop_assert_eq!(key, Key::of(string));
                prop_assert_eq!(table.get(key, string), expected.get(string).copied());
                expected.entry(string).or_insert_with(|| {
                    table.insert(string, value as u32);
                    value as u32
                });
            }
            let short = strings.iter().map(|string| &string[..string.len().min(31)]);
            let keys: Vec<Key> = short.clone().map(Key::of).collect();
            let mut found = vec![0; keys.len()];
            table.get_all(&keys, 999, &mut found);
            for ((string, key), found) in short.zip(keys).zip(found) {
                prop_assert_eq!(key.spelled(<[u8]>::to_vec), string);
                prop_assert_eq!(found, *expected.get(&string.to_vec()).unwrap_or(&999));
            }
        }
    }
}

//! A count for each place of a table, kept in a byte for as long as it fits.

use crate::prelude::*;

/// Both lists grow by this many places, which one vector comparison looks at.
const LINE: usize = 64;

/// A place's count is its byte plus its word. Past the end of either list, that part is 0.
///
/// A small table counts in words. A large one counts in bytes, which stay in the cache and are
/// quick to clear and to search, and has words only up to the last byte that overflowed.
#[derive(Default)]
pub struct Counters {
    bytes: Vec<u8>,
    words: Vec<u32>,
}

impl Counters {
    /// The words of at least `places` places.
    #[inline(always)]
    pub fn words(&mut self, places: usize) -> &mut [u32] {
        lengthen(&mut self.words, places);
        &mut self.words
    }

    /// Makes sure that counting in `places` places cannot run out of memory.
    pub fn make_room(&mut self, places: usize) -> Result<()> {
        let more = |len: usize| places.next_multiple_of(LINE).saturating_sub(len);
        let (bytes, words) = (more(self.bytes.len()), more(self.words.len()));
        memory::try_reserve(&mut self.bytes, bytes)?;
        memory::try_reserve(&mut self.words, words)
    }

    /// A function that adds one to the byte of a place below `places`.
    #[inline(always)]
    pub fn in_bytes(&mut self, places: usize) -> impl FnMut(usize) {
        lengthen(&mut self.bytes, places);
        let (bytes, words) = (&mut self.bytes[..places], &mut self.words);
        #[inline(always)]
        move |place| {
            bytes[place] = bytes[place].wrapping_add(1);
            if bytes[place] == 0 {
                carry(words, place);
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> u32 {
        self.bytes.get(place).map_or(0, |&byte| byte.into()) + self.words.get(place).unwrap_or(&0)
    }

    /// Adds the counts of `other` in `places` to as many places here, from `start` on.
    pub fn add(&mut self, start: usize, other: &Self, places: Range<usize>) {
        let (bytes, words) = (within(&other.bytes, &places), within(&other.words, &places));
        if !words.is_empty() {
            let sums = &mut self.words(start + words.len())[start..];
            sums.iter_mut().zip(words).for_each(|(sum, word)| *sum += word);
        }
        if !bytes.is_empty() {
            lengthen(&mut self.bytes, start + bytes.len());
            let sums = &mut self.bytes[start..];
            sums.iter_mut().zip(bytes).for_each(|(sum, byte)| *sum = sum.wrapping_add(*byte));
            // A sum that wrapped is less than what was added.
            let wrapped = sums.iter().zip(bytes).map(|(sum, byte)| sum < byte);
            if wrapped.clone().fold(false, |any, wrapped| any | wrapped) {
                let places = (start..).zip(wrapped).filter(|(_, wrapped)| *wrapped);
                places.for_each(|(place, _)| carry(&mut self.words, place));
            }
        }
    }

    /// Calls `visit` with each of `places` whose count is not 0, in order.
    #[inline(always)]
    pub fn for_each_filled(
        &self,
        places: Range<usize>,
        simd: impl Simd,
        mut visit: impl FnMut(usize),
    ) {
        let (bytes, words) = (self.bytes.as_chunks::<LINE>().0, self.words.as_chunks::<LINE>().0);
        for line in places.start / LINE..places.end.div_ceil(LINE) {
            let mut filled = bytes.get(line).map_or(0, |bytes| !simd.find(bytes, 0));
            if let Some(words) = words.get(line) {
                filled |= simd.find(&std::array::from_fn(|i| u8::from(words[i] > 0)), 1);
            }
            let first = line * LINE;
            filled &= u64::MAX << places.start.saturating_sub(first);
            filled &= u64::MAX >> (first + LINE).saturating_sub(places.end);
            for bit in set_bits(filled) {
                visit(first + bit);
            }
        }
    }
}

#[inline(always)]
fn lengthen<T: Clone + Default>(list: &mut Vec<T>, places: usize) {
    if list.len() < places {
        grow(list, places);
    }
}

#[cold]
#[inline(never)]
fn grow<T: Clone + Default>(list: &mut Vec<T>, places: usize) {
    list.resize(places.next_multiple_of(LINE), T::default());
}

#[inline(always)]
fn carry(words: &mut Vec<u32>, place: usize) {
    lengthen(words, place + 1);
    words[place] += 256;
}

fn within<'a, T>(list: &'a [T], places: &Range<usize>) -> &'a [T] {
    &list[places.start.min(list.len())..places.end.min(list.len())]
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::base::simd::Backend;
    use crate::vectorized;

    const PLACES: usize = 300;

    /// Counters, and the same counts in a plain list.
    fn counted(steps: &[(usize, u32, bool)]) -> (Counters, [u32; PLACES]) {
        let (mut counters, mut plain) = (Counters::default(), [0; PLACES]);
        for &(place, rows, in_bytes) in steps {
            plain[place] += rows;
            match in_bytes {
                true => (0..rows).map(|_| place).for_each(counters.in_bytes(place + 1)),
                false => counters.words(place + 1)[place] += rows,
            }
        }
        (counters, plain)
    }

    proptest! {
        #[test]
        fn they_add_up_like_a_plain_list(
            steps in vec(vec((0..PLACES, prop_oneof![0..600_u32, Just(256)], any::<bool>()), 0..200), 2),
            [start, first, len, from, until] in [0..100_usize, 0..100, 0..200, 0..PLACES, 0..PLACES],
        ) {
            let ((mut sum, mut plain), (other, more)) = (counted(&steps[0]), counted(&steps[1]));
            sum.add(start, &other, first..first + len);
            (0..len).for_each(|i| plain[start + i] += more[first + i]);
            prop_assert_eq!(std::array::from_fn(|place| sum.get(place)), plain);
            let places = from.min(until)..until;
            let expected = Vec::from_iter(places.clone().filter(|&place| plain[place] > 0));
            for backend in Backend::available() {
                let mut filled = Vec::new();
                vectorized!(backend, |simd| {
                    sum.for_each_filled(places.clone(), simd, |place| filled.push(place));
                });
                prop_assert_eq!(&filled, &expected);
            }
        }
    }
}

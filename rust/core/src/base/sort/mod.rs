//! Parallel sorts for scores.
//!
//! The radix sort deals the items into buckets that fit the cache, and sorts each bucket there in
//! two more passes. Bare keys go to a quicksort instead, where a register holds eight or more.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod quicksort;

use super::memory;
use super::parallel::Runtime;
use super::simd::Backend;
use crate::Result;

/// About how many bytes a bucket holds.
const BUCKET_BYTES: usize = 1 << 17;
const MOST_BUCKETS: usize = 2048;
/// The keys are cut into 2¹⁴ equal ranges, and neighbouring ones share a bucket.
const RANGE_BITS: u32 = 14;
const PIECE: usize = 1 << 20;
/// Fewer items are sorted by comparing them.
const FEW: usize = 1 << 10;

pub trait Keyed: Copy + Default + Send + Sync {
    fn key(&self) -> u64;
}

impl<K: Word> Keyed for K {
    #[inline(always)]
    fn key(&self) -> u64 {
        (*self).into()
    }
}

/// A bare key.
pub trait Word: bytemuck::Pod + Default + Send + Sync + Ord + Into<u64> {
    /// How many fill 64 bytes.
    const LANES: usize = 64 / size_of::<Self>();
    const IS_WIDE: bool = size_of::<Self>() == 8;
}

impl Word for u32 {}
impl Word for u64 {}

/// Bits that rise as the score falls. Both zeros have the same.
#[inline(always)]
pub fn descending_key(score: f64) -> u64 {
    let bits = (score + 0.0).to_bits();
    bits ^ (!((bits as i64 >> 63) as u64) >> 1)
}

/// The inverse of [`descending_key`].
#[inline(always)]
pub fn score_of_key(key: u64) -> f64 {
    f64::from_bits(key ^ (!((key as i64 >> 63) as u64) >> 1))
}

/// Copies each key to the side that its class, 0 or 1, names, and returns how many each side got.
///
/// Each side needs room for all the keys and [`Word::LANES`] more.
pub fn deal<K: Word>(
    simd: Backend,
    keys: &[K],
    classes: &[u32],
    sides: [&mut [K]; 2],
) -> [usize; 2] {
    match simd {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: this back end exists only where the CPU has the instructions.
        Backend::Avx512(_) => unsafe { avx512::deal(keys, classes, sides) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: likewise.
        Backend::Avx2(_) => unsafe { avx2::deal(keys, classes, sides) },
        _ => {
            let mut ones = 0;
            // Writing to both sides spares a branch that could not be predicted.
            for (row, (&class, &key)) in classes.iter().zip(keys).enumerate() {
                (sides[0][row - ones], sides[1][ones]) = (key, key);
                ones += class as usize;
            }
            [keys.len() - ones, ones]
        }
    }
}

/// How many of `keys` are below `key`, and how many are at most `key`.
#[inline(always)]
pub fn rank_among<K: Word>(simd: Backend, keys: &[K; 16], key: K) -> [u32; 2] {
    match simd {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: this back end exists only where the CPU has the instructions.
        Backend::Avx512(_) => unsafe { avx512::rank_among(keys, key) },
        _ => {
            let (mut before, mut within) = (0_u32, 0_u32);
            for &other in keys {
                (before, within) =
                    (before + u32::from(other < key), within + u32::from(other <= key));
            }
            [before, within]
        }
    }
}

/// As [`sorted`], for bare keys.
pub fn sorted_keys<K: Word>(runtime: &Runtime, parts: &[&[K]]) -> Result<Vec<K>> {
    match runtime.simd {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: this back end exists only where the CPU has the instructions.
        Backend::Avx512(_) => unsafe { in_registers(runtime, parts, avx512::halve, avx512::sort) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: likewise.
        Backend::Avx2(_) if !K::IS_WIDE => unsafe {
            in_registers(runtime, parts, avx2::halve, avx2::sort)
        },
        _ => sorted(runtime, parts),
    }
}

/// Halves the keys on all threads until each piece is short enough for one thread to sort.
///
/// # Safety
///
/// The CPU must have the instructions of `halve` and `sort`.
#[cfg(target_arch = "x86_64")]
unsafe fn in_registers<K: Word>(
    runtime: &Runtime,
    parts: &[&[K]],
    halve: unsafe fn(&mut [K]) -> [&mut [K]; 2],
    sort: unsafe fn(&mut [K], u32),
) -> Result<Vec<K>> {
    const SHARE: usize = 1 << 17;
    const DEPTH: u32 = 32;
    let mut all = concat(runtime, parts)?;
    let mut pieces = vec![&mut all[..]];
    for round in 0..=DEPTH {
        // SAFETY: the caller vouches for the instructions.
        let halves = runtime.map(pieces, |piece| unsafe {
            if piece.len() > SHARE && round < DEPTH {
                return Ok(halve(piece));
            }
            sort(piece, DEPTH);
            Ok(Default::default())
        })?;
        pieces = halves.into_iter().flatten().filter(|half| !half.is_empty()).collect();
    }
    Ok(all)
}

/// Copies on all threads, since the first write to each page costs more than the copy.
#[cfg(target_arch = "x86_64")]
fn concat<K: Word>(runtime: &Runtime, parts: &[&[K]]) -> Result<Vec<K>> {
    let (mut all, len) = (Vec::new(), parts.iter().map(|part| part.len()).sum());
    if len < PIECE {
        return memory::try_concat(parts);
    }
    memory::try_reserve(&mut all, len)?;
    let (mut rest, pieces) =
        (all.spare_capacity_mut(), parts.iter().flat_map(|part| part.chunks(PIECE)));
    let tasks = pieces.map(|piece| (piece, rest.split_off_mut(..piece.len()).unwrap_or_default()));
    runtime.for_each(Vec::from_iter(tasks).into_iter(), |(piece, places)| {
        places.iter_mut().zip(piece).for_each(|(place, &key)| _ = place.write(key));
        Ok(())
    })?;
    // SAFETY: the pieces cover the first `len` places, and each was written.
    unsafe { all.set_len(len) };
    Ok(all)
}

/// The items of all `parts`, by rising key. Equal keys come in any order.
pub fn sorted<T: Keyed>(runtime: &Runtime, parts: &[&[T]]) -> Result<Vec<T>> {
    let len: usize = parts.iter().map(|part| part.len()).sum();
    let buckets = (len * size_of::<T>() / BUCKET_BYTES).min(MOST_BUCKETS);
    if buckets < 4 {
        let mut all = parts.concat();
        sort_in_cache(&mut all, &mut Vec::new());
        return Ok(all);
    }
    let sample = parts.iter().flat_map(|part| part.iter().step_by(len / (16 * buckets)));
    let mut sample = Vec::from_iter(sample.map(T::key));
    sample.sort_unstable();
    let (low, high) = (sample[0], sample[sample.len() - 1]);
    let shift = (64 - (high - low).leading_zeros()).saturating_sub(RANGE_BITS);
    let ranges = (0..=(high - low) >> shift).map(|range| {
        let below = sample.partition_point(|&key| key < low + (range << shift));
        (below * buckets / (sample.len() + 1)) as u16
    });
    let table = Vec::from_iter(ranges);
    let bucket_of =
        |item: &T| usize::from(table[((item.key().max(low).min(high) - low) >> shift) as usize]);

    let pieces = Vec::from_iter(parts.iter().flat_map(|part| part.chunks(PIECE)));
    let counts = runtime.map(pieces.clone(), |piece| {
        let mut counts = vec![0_usize; buckets];
        piece.iter().for_each(|item| counts[bucket_of(item)] += 1);
        Ok(counts)
    })?;
    let mut all = memory::try_filled(T::default(), len)?;
    let (mut rest, mut places) = (&mut all[..], Vec::from_iter(pieces.iter().map(|_| Vec::new())));
    for bucket in 0..buckets {
        for (places, counts) in places.iter_mut().zip(&counts) {
            places.push(rest.split_off_mut(..counts[bucket]).unwrap_or_default().iter_mut());
        }
    }
    runtime.for_each(pieces.into_iter().zip(places), |(piece, mut places)| {
        for item in piece {
            if let Some(place) = places[bucket_of(item)].next() {
                *place = *item;
            }
        }
        Ok(())
    })?;
    let mut rest = &mut all[..];
    let sizes = (0..buckets).map(|bucket| counts.iter().map(|counts| counts[bucket]).sum());
    let each = sizes.map(|size: usize| rest.split_off_mut(..size).unwrap_or_default());
    runtime.fold(each, Vec::new, |scratch, bucket| {
        sort_in_cache(bucket, scratch);
        Ok(())
    })?;
    Ok(all)
}

/// Sorts by the top 22 bits in which the keys differ, and then each run that those leave tied.
fn sort_in_cache<T: Keyed>(items: &mut [T], scratch: &mut Vec<T>) {
    if items.len() < FEW {
        return items.sort_unstable_by_key(T::key);
    }
    let (low, high) = items
        .iter()
        .fold((u64::MAX, 0), |(low, high), item| (item.key().min(low), item.key().max(high)));
    let bits = 64 - (high - low).leading_zeros();
    if bits == 0 {
        return;
    }
    let (shift, half) = (bits.saturating_sub(22), bits.min(22).div_ceil(2));
    let prefix = |item: &T| ((item.key() - low) >> shift) as usize;
    let digits = |item: &T| {
        [prefix(item) & ((1 << half) - 1), prefix(item) >> half].map(|digit| digit % 2048)
    };
    let mut starts = [[0_usize; 2048]; 2];
    for item in &*items {
        let [lower, upper] = digits(item);
        starts[0][lower] += 1;
        starts[1][upper] += 1;
    }
    for starts in &mut starts {
        starts[..1 << half]
            .iter_mut()
            .fold(0, |start, count| start + std::mem::replace(count, start));
    }
    scratch.resize(items.len(), T::default());
    let mut deal = |pass: usize, from: &[T], to: &mut [T]| {
        for item in from {
            let next = &mut starts[pass][digits(item)[pass]];
            to[*next] = *item;
            *next += 1;
        }
    };
    deal(0, items, scratch);
    deal(1, scratch, items);
    if shift > 0 {
        let tied = items.chunk_by_mut(|a, b| prefix(a) == prefix(b)).filter(|run| run.len() > 1);
        tied.for_each(|run| run.sort_unstable_by_key(T::key));
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn check_keys<K: Word>(narrow: fn(u64) -> K) {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
        for len in (0..600).chain([PIECE + 1]) {
            for (mask, flip) in [(0, u64::MAX), (3, 0), (3, u64::MAX), (u64::MAX, 0)] {
                let keys =
                    Vec::from_iter((0..len).map(|_| narrow(random.random::<u64>() & mask ^ flip)));
                let mut expected = keys.clone();
                expected.sort_unstable();
                for backend in Backend::available() {
                    let parts: [&[K]; 2] = keys.split_at(len / 3).into();
                    let found = sorted_keys(&Runtime::new(2, backend), &parts).unwrap();
                    assert!(found == expected, "{len} keys on {}", backend.name());
                }
            }
        }
    }

    #[test]
    fn every_back_end_sorts_bare_keys() {
        check_keys(|key| key);
        check_keys(|key| key as u32);
    }

    #[test]
    fn it_sorts_as_comparing_does() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
        for (len, distinct) in
            [(0, 1), (900, 50), (5000, 1 << 40), (300_000, 3), (300_000, 1_u64 << 50)]
        {
            let score = |_| (random.random_range(0..distinct) as f64 - 1.0).powi(3);
            let mut scores = Vec::from_iter((0..len).map(score));
            let keys = Vec::from_iter(scores.iter().copied().map(descending_key));
            let parts: [&[u64]; 2] = keys.split_at(len / 3).into();
            let found = sorted(&Runtime::new(2, Backend::best()), &parts).unwrap();
            scores.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(Vec::from_iter(found.into_iter().map(score_of_key)), scores);
        }
    }
}

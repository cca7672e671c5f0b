//! A parallel radix sort for scores and cells.
//!
//! It deals the items into buckets that fit the cache, and sorts each bucket there in two more
//! passes. A quicksort in AVX-512 registers is no faster on millions of keys.

use bytemuck::Zeroable;

use crate::Result;
use crate::base::memory;
use crate::base::parallel::Runtime;

/// About how many bytes a bucket holds.
const BUCKET_BYTES: usize = 1 << 17;
const MOST_BUCKETS: usize = 2048;
/// The keys are cut into 2¹⁴ equal ranges, and neighbouring ones share a bucket.
const RANGE_BITS: u32 = 14;
/// The fewest items that are worth a task.
const PIECE: usize = 1 << 16;
/// Fewer items are sorted by comparing them.
const FEW: usize = 1 << 10;

pub trait Keyed: Copy + Zeroable + Send + Sync {
    fn key(&self) -> u64;
}

impl Keyed for u32 {
    #[inline(always)]
    fn key(&self) -> u64 {
        (*self).into()
    }
}

/// A key and what it carries.
impl<K: Keyed, T: Copy + Zeroable + Send + Sync> Keyed for (K, T) {
    #[inline(always)]
    fn key(&self) -> u64 {
        self.0.key()
    }
}

impl Keyed for u64 {
    #[inline(always)]
    fn key(&self) -> u64 {
        *self
    }
}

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

    let pieces = Vec::from_iter(parts.iter().flat_map(|part| part.chunks(PIECE.max(len / 64))));
    let counts = runtime.map(pieces.clone(), |piece| {
        let mut counts = vec![0_usize; buckets];
        piece.iter().for_each(|item| counts[bucket_of(item)] += 1);
        Ok(counts)
    })?;
    let mut all = memory::try_zeroed(len)?;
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
    if !(FEW..=u32::MAX as usize).contains(&items.len()) {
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
    let mut starts = [[0_u32; 2048]; 2];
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
    scratch.resize(items.len(), T::zeroed());
    let mut deal = |pass: usize, from: &[T], to: &mut [T]| {
        for item in from {
            let next = &mut starts[pass][digits(item)[pass]];
            to[*next as usize] = *item;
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
    use crate::base::simd::Backend;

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
            let mut narrow = Vec::from_iter(keys.iter().map(|key| (key >> 32) as u32));
            let found = sorted(&Runtime::new(2, Backend::best()), &[&narrow]).unwrap();
            narrow.sort_unstable();
            assert_eq!(found, narrow);
        }
    }
}

//! Alias tables: a draw from any finite distribution takes one random number and no branch.
//!
//! Each of n columns holds at most two outcomes and 1/n of the probability. A draw picks a column,
//! then one of its two (Walker 1977; built as in Vose 1991).

use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::AddAssign;

use rand::Rng;

/// A Poisson value less likely than this, against the likeliest, is left out.
const NEGLIGIBLE: f64 = 1e-14;
/// A table this short is drawn from with half a random number, to 26 bits or better.
const SHORT: usize = 64;

/// So many draws repay the start of eight generators, if the table has at most `FEW` values.
pub const LONG: usize = 1 << 12;
const FEW: usize = 32;

/// How often a kind is drawn. A byte keeps many rare kinds in the cache.
pub trait Count: Copy + Default + AddAssign + Into<f64> + Send {
    fn of(count: u32) -> Self;

    fn of_float(count: f64) -> Self;
}

impl Count for u8 {
    #[inline(always)]
    fn of(count: u32) -> Self {
        count as u8
    }

    fn of_float(count: f64) -> Self {
        count as u8
    }
}

impl Count for f64 {
    #[inline(always)]
    fn of(count: u32) -> Self {
        f64::from(count as i32)
    }

    #[inline(always)]
    fn of_float(count: f64) -> Self {
        count
    }
}

/// Eight xoshiro256++ generators side by side, which vector registers step at once.
struct Generators([[u64; 8]; 4]);

impl Generators {
    #[inline(always)]
    fn next(&mut self) -> [u64; 8] {
        let [a, b, c, d] = &mut self.0;
        let output = from_fn(|i| a[i].wrapping_add(d[i]).rotate_left(23).wrapping_add(a[i]));
        for i in 0..8 {
            let shifted = b[i] << 17;
            c[i] ^= a[i];
            d[i] ^= b[i];
            b[i] ^= c[i];
            a[i] ^= d[i];
            c[i] ^= shifted;
            d[i] = d[i].rotate_left(45);
        }
        output
    }
}

#[derive(Clone, Copy)]
struct Bucket {
    /// The share of the bucket, out of 2^32, that gives its own value rather than `alias`.
    own: u32,
    alias: u32,
}

pub struct Alias {
    /// The value of the first bucket.
    lowest: u32,
    buckets: Vec<Bucket>,
    /// With few values, the cumulative chances out of 2^32 at which the value rises by one.
    steps: Vec<u32>,
}

impl Alias {
    /// Draws `lowest + i` in proportion to `chances[i]`.
    pub fn new(lowest: u32, mut chances: Vec<f64>) -> Self {
        if chances.is_empty() {
            chances.push(1.0);
        }
        let len = chances.len();
        let mut buckets: Vec<_> =
            (0..len as u32).map(|alias| Bucket { own: u32::MAX, alias }).collect();
        // Vose's method: each short bucket is filled up from a tall one.
        let scale = len as f64 / chances.iter().sum::<f64>();
        chances.iter_mut().for_each(|chance| *chance *= scale);
        let rising =
            chances.iter().take(if len <= FEW { len - 1 } else { 0 }).scan(0.0, |sum, chance| {
                *sum += chance / len as f64;
                Some((*sum * 2_f64.powi(32)) as u32)
            });
        let steps = rising.take_while(|&step| step < u32::MAX).collect();
        let (mut short, mut tall): (Vec<_>, Vec<_>) = (0..len).partition(|&i| chances[i] < 1.0);
        while let (Some(low), Some(&high)) = (short.pop(), tall.last()) {
            buckets[low] =
                Bucket { own: (chances[low] * 2_f64.powi(32)) as u32, alias: high as u32 };
            chances[high] -= 1.0 - chances[low];
            if chances[high] < 1.0 {
                short.extend(tall.pop());
            }
        }
        Self { lowest, buckets, steps }
    }

    pub fn poisson(rate: f64) -> Self {
        let mode = rate as u32;
        let next = |chance: &mut f64, factor: f64| {
            *chance *= factor;
            (*chance >= NEGLIGIBLE).then_some(*chance)
        };
        let mut chances: Vec<_> =
            (1..=mode).rev().map(|k| f64::from(k) / rate).scan(1.0, next).collect();
        chances.reverse();
        let lowest = mode - chances.len() as u32;
        chances.push(1.0);
        chances.extend((mode + 1..).map(|k| rate / f64::from(k)).scan(1.0, next));
        Self::new(lowest, chances)
    }

    /// The value at a point whose whole part is a bucket's index, and whose fraction has 32 bits.
    #[inline(always)]
    fn value(&self, point: u64) -> u32 {
        let index = (point >> 32) as u32;
        // SAFETY: each caller multiplies a number below 1 by the length, which `new` keeps above 0.
        let bucket = unsafe { self.buckets.get_unchecked(index as usize) };
        self.lowest + select_unpredictable((point as u32) < bucket.own, index, bucket.alias)
    }

    #[inline(always)]
    pub fn draw(&self, random: &mut impl Rng) -> u32 {
        self.value(((u128::from(random.next_u64()) * self.buckets.len() as u128) >> 32) as u64)
    }

    /// Fills `out` with draws, and returns their sum.
    #[inline(always)]
    pub fn fill<T: Count>(&self, random: &mut impl Rng, mut out: &mut [T]) -> u64 {
        let mut sum = 0;
        if out.len() >= LONG && !self.steps.is_empty() {
            let (blocks, rest) = out.as_chunks_mut();
            sum = self.fill_blocks(random, blocks);
            out = rest;
        }
        let mut put = |slot: &mut T, value: u32| {
            *slot = T::of(value);
            sum += u64::from(value);
        };
        if self.buckets.len() <= SHORT {
            let (pairs, rest) = out.as_chunks_mut::<2>();
            for pair in pairs {
                let bits = random.next_u64();
                for (slot, half) in pair.iter_mut().zip([bits >> 32, bits & 0xffff_ffff]) {
                    put(slot, self.value(half * self.buckets.len() as u64));
                }
            }
            out = rest;
        }
        out.iter_mut().for_each(|slot| put(slot, self.draw(random)));
        sum
    }

    /// Counts the steps below each random number, which needs no look-up.
    #[inline(always)]
    fn fill_blocks<T: Count>(&self, random: &mut impl Rng, blocks: &mut [[T; 64]]) -> u64 {
        let (mut generators, mut sum) =
            (Generators(from_fn(|_| from_fn(|_| random.next_u64()))), 0);
        for block in blocks {
            let mut words = [[0; 8]; 4];
            for word in &mut words {
                *word = generators.next();
            }
            let (points, mut values): ([u32; 64], _) = (bytemuck::cast(words), [self.lowest; 64]);
            for &step in &self.steps {
                for i in 0..64 {
                    values[i] += u32::from(points[i] >= step);
                }
            }
            for i in 0..64 {
                block[i] = T::of(values[i]);
            }
            sum += u64::from(values.iter().sum::<u32>());
        }
        sum
    }
}

//! Alias tables: a draw from any finite distribution takes one random number and no branch.

use std::hint::select_unpredictable;

use rand::Rng;

/// A Poisson value less likely than this, against the likeliest, is left out.
const NEGLIGIBLE: f64 = 1e-14;
/// A table this short is drawn from with half a random number, to 26 bits or better.
const SHORT: usize = 64;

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
        let (mut short, mut tall): (Vec<_>, Vec<_>) = (0..len).partition(|&i| chances[i] < 1.0);
        while let (Some(low), Some(&high)) = (short.pop(), tall.last()) {
            buckets[low] =
                Bucket { own: (chances[low] * 2_f64.powi(32)) as u32, alias: high as u32 };
            chances[high] -= 1.0 - chances[low];
            if chances[high] < 1.0 {
                short.extend(tall.pop());
            }
        }
        Self { lowest, buckets }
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

    /// About how many buckets a Poisson table takes.
    pub fn poisson_size(rate: u64) -> u64 {
        16 * (rate.isqrt() + 1)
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

    #[inline(always)]
    pub fn fill(&self, random: &mut impl Rng, mut out: &mut [u32]) {
        if let [only] = out {
            return *only = self.draw(random);
        } else if self.buckets.len() <= SHORT {
            let (pairs, rest) = out.as_chunks_mut::<2>();
            for pair in pairs {
                let bits = random.next_u64();
                for (slot, half) in pair.iter_mut().zip([bits >> 32, bits & 0xffff_ffff]) {
                    *slot = self.value(half * self.buckets.len() as u64);
                }
            }
            out = rest;
        }
        out.iter_mut().for_each(|slot| *slot = self.draw(random));
    }
}

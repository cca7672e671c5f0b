//! Poisson draws from alias tables: one random number and no branch for each.

use std::hint::select_unpredictable;

use rand::Rng;

/// A value less likely than this, against the likeliest, is left out.
const NEGLIGIBLE: f64 = 1e-14;

#[derive(Clone, Copy)]
struct Bucket {
    /// The share of the bucket, out of 2^32, that gives its own value rather than `alias`.
    own: u32,
    alias: u32,
}

/// The buckets of one rate.
#[derive(Clone, Copy)]
struct Table {
    start: u32,
    len: u32,
    /// The value of the first bucket.
    lowest: u32,
}

/// Tables for several rates.
pub struct Poissons {
    tables: Vec<Table>,
    buckets: Vec<Bucket>,
}

impl Poissons {
    /// About how many buckets a rate takes.
    pub fn size(rate: u64) -> u64 {
        16 * (rate.isqrt() + 1)
    }

    pub fn new(rates: impl Iterator<Item = f64>) -> Self {
        let mut this = Self { tables: Vec::new(), buckets: Vec::new() };
        rates.for_each(|rate| this.add(rate));
        this
    }

    fn add(&mut self, rate: f64) {
        let (mode, mut chance, mut chances) = (rate as u32, 1.0, Vec::new());
        for value in (1..=mode).rev() {
            chance *= f64::from(value) / rate;
            if chance < NEGLIGIBLE {
                break;
            }
            chances.push(chance);
        }
        chances.reverse();
        let lowest = mode - chances.len() as u32;
        chance = 1.0;
        for next in mode + 1.. {
            chances.push(chance);
            chance *= rate / f64::from(next);
            if chance < NEGLIGIBLE {
                break;
            }
        }
        let (start, len) = (self.buckets.len(), chances.len());
        self.tables.push(Table { start: start as u32, len: len as u32, lowest });
        self.buckets.extend((0..len as u32).map(|alias| Bucket { own: u32::MAX, alias }));

        // Vose's method: each short bucket is filled up from a tall one.
        let scale = len as f64 / chances.iter().sum::<f64>();
        chances.iter_mut().for_each(|chance| *chance *= scale);
        let (mut short, mut tall): (Vec<_>, Vec<_>) = (0..len).partition(|&i| chances[i] < 1.0);
        while let (Some(low), Some(&high)) = (short.pop(), tall.last()) {
            let own = (chances[low] * 2_f64.powi(32)) as u32;
            self.buckets[start + low] = Bucket { own, alias: high as u32 };
            chances[high] -= 1.0 - chances[low];
            if chances[high] < 1.0 {
                short.extend(tall.pop());
            }
        }
    }

    /// Draws at the rate with each index in `rates`, and returns the sum.
    #[inline(always)]
    pub fn fill(&self, rates: &[u32], random: &mut (impl Rng + Clone), out: &mut [f64]) -> u64 {
        // A local copy stays in registers.
        let (mut local, mut sum) = (random.clone(), 0);
        for (slot, &rate) in out.iter_mut().zip(rates) {
            let table = self.tables[rate as usize];
            let point = u128::from(local.next_u64()) * u128::from(table.len);
            let (index, within) = ((point >> 64) as u32, (point >> 32) as u32);
            let bucket = self.buckets[(table.start + index) as usize];
            let value =
                table.lowest + select_unpredictable(within < bucket.own, index, bucket.alias);
            sum += u64::from(value);
            *slot = value.into();
        }
        *random = local;
        sum
    }
}

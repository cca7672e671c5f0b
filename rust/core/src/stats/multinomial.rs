//! Draws as many rows as there are, with replacement, at a cost that follows the distinct ones.
//!
//! Independent Poisson counts are multinomial once their sum is known. So passes of Poisson draws
//! that fall short of the total can be added up, and the last few rows picked one by one.

use rand::distr::Distribution;
use rand_distr::Binomial;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::alias::{Alias, Count};

pub type Random = Xoshiro256PlusPlus;

/// Past this count, a table would cost more to build than binomial draws do to make.
const LARGEST_TABLED: u64 = 1 << 18;

pub struct Multinomial {
    total: u64,
    /// The lengths of the runs of equal counts. These come first, and share a table.
    runs: Vec<usize>,
    /// The counts of the remaining kinds, which are drawn by binomials.
    heavy: Vec<u64>,
    /// The rows that a pass draws on average, most first, and its table for each run.
    passes: Vec<(f64, Vec<Alias>)>,
    picker: Alias,
}

impl Multinomial {
    /// `counts` are in rising order. The first pass may have tables of about `buckets` buckets.
    pub fn new(counts: &[u64], mut buckets: u64) -> Self {
        let affordable = |run: &&[u64]| {
            // A Poisson table spans about 16 standard deviations.
            buckets = buckets.saturating_sub(16 * (run[0].isqrt() + 1));
            buckets > 0 && run[0] <= LARGEST_TABLED && counts.len() > 1
        };
        let runs: Vec<_> = counts.chunk_by(|x, y| x == y).take_while(affordable).collect();
        let (light, heavy) = counts.split_at(runs.iter().map(|run| run.len()).sum());
        let rows = light.iter().sum::<u64>() as f64;

        // The heavy kinds leave the others a number of rows that varies, so aim lower for those.
        let margin = if heavy.is_empty() { 2.0 } else { 3.0 } * rows.sqrt();
        let second = if heavy.is_empty() { margin.min(rows / 2.0) } else { rows / 2.0 };
        let halvings = std::iter::successors(Some(second), |mean| Some(mean / 2.0));
        let worthwhile = |mean: &f64| *mean > light.len().max(8) as f64;
        let later = halvings.take_while(worthwhile).filter(|&mean| mean < rows - margin);
        let first = Some(rows - margin).filter(|mean| worthwhile(&(2.0 * mean)));
        let tables =
            |mean| runs.iter().map(|run| Alias::poisson(run[0] as f64 * mean / rows)).collect();
        Self {
            total: counts.iter().sum(),
            runs: runs.iter().map(|run| run.len()).collect(),
            heavy: heavy.to_vec(),
            passes: first.into_iter().chain(later).map(|mean| (mean, tables(mean))).collect(),
            picker: Alias::new(0, light.iter().map(|&count| count as f64).collect()),
        }
    }

    /// Fills `out` with how often each kind is drawn. `scratch` is at least as long.
    #[inline(always)]
    pub fn draw<T: Count>(&self, random: &mut Random, out: &mut [T], scratch: &mut [T]) {
        let (out, out_heavy) = out.split_at_mut(out.len() - self.heavy.len());
        let (mut left, mut pool, scratch) = (self.total, self.total, &mut scratch[..out.len()]);
        for (slot, &count) in out_heavy.iter_mut().zip(&self.heavy) {
            let drawn = binomial(left, count as f64 / pool as f64, random);
            *slot = T::of_float(drawn as f64);
            (left, pool) = (left - drawn, pool - count);
        }
        out.fill(T::default());
        // A local copy stays in registers.
        let mut local = random.clone();
        for (mean, tables) in &self.passes {
            while mean + mean.sqrt() <= left as f64 {
                let (mut start, mut drawn) = (0, 0);
                for (table, len) in tables.iter().zip(&self.runs) {
                    drawn += table.fill(&mut local, &mut scratch[start..start + len]);
                    start += len;
                }
                // A pass that overshoots is thrown away, which depends only on its sum.
                if let Some(rest) = left.checked_sub(drawn) {
                    out.iter_mut().zip(&*scratch).for_each(|(sum, &n)| *sum += n);
                    left = rest;
                }
            }
        }
        (0..left).for_each(|_| out[self.picker.draw(&mut local) as usize] += T::of(1));
        *random = local;
    }
}

pub fn binomial(trials: u64, chance: f64, random: &mut Random) -> u64 {
    Binomial::new(trials, chance).map_or(0, |binomial| binomial.sample(random).min(trials))
}

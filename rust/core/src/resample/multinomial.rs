//! Draws as many rows as there are, with replacement, at a cost that follows the distinct ones.
//!
//! Independent Poisson counts are multinomial once their sum is known. So passes of Poisson draws
//! that fall short of the total can be added up, and the last few rows picked one by one.

use rand::distr::Distribution;
use rand_distr::Binomial;
use rand_distr::weighted::WeightedAliasIndex;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::poisson::Poissons;

pub type Random = Xoshiro256PlusPlus;

/// Past this count, a table would cost more to build than binomial draws do to make.
const LARGEST_TABLED: u64 = 1 << 18;
/// Picking one row costs about as much as this many Poisson draws.
const PICK_COST: f64 = 4.0;

pub struct Multinomial {
    total: u64,
    /// The position and count of each kind that is drawn by a binomial.
    heavy: Vec<(usize, u64)>,
    /// For each kind, the index of its rate in every pass.
    rates: Vec<u32>,
    /// With the rows that each draws on average, most first.
    passes: Vec<(f64, Poissons)>,
    picker: Option<WeightedAliasIndex<u64>>,
}

impl Multinomial {
    /// The first pass may have tables of about `buckets` buckets.
    pub fn new(counts: &[u64], buckets: u64) -> Self {
        let mut tabled = vec![0];
        if counts.len() > 1 {
            tabled.extend(counts.iter().filter(|&&count| count <= LARGEST_TABLED));
        }
        tabled.sort_unstable();
        tabled.dedup();
        let sizes = tabled.iter().scan(0, |sum, &count| {
            *sum += Poissons::size(count);
            Some(*sum)
        });
        tabled.truncate(sizes.take_while(|&sum| sum <= buckets).count().max(1));

        let rate = |count: &u64| tabled.binary_search(count).unwrap_or(0) as u32;
        let rates: Vec<_> = counts.iter().map(rate).collect();
        let heavy = counts.iter().copied().enumerate().filter(|&(kind, _)| rates[kind] == 0);
        let heavy: Vec<_> = heavy.collect();
        let light: Vec<_> = rates.iter().map(|&rate| tabled[rate as usize]).collect();
        let rows = light.iter().sum::<u64>() as f64;

        // The heavy kinds leave the others a number of rows that varies, so aim lower for those.
        let margin = if heavy.is_empty() { 2.0 } else { 3.0 } * rows.sqrt();
        let second = if heavy.is_empty() { margin.min(rows / 2.0) } else { rows / 2.0 };
        let halvings = std::iter::successors(Some(second), |mean| Some(mean / 2.0));
        let worthwhile = |mean: &f64| mean * PICK_COST > counts.len().max(16) as f64;
        let later = halvings.take_while(worthwhile).filter(|&mean| mean < rows - margin);
        let means = Some(rows - margin).filter(worthwhile).into_iter().chain(later);
        let pass =
            |mean: f64| Poissons::new(tabled.iter().map(|&count| count as f64 * mean / rows));
        let passes = means.map(|mean| (mean, pass(mean))).collect();
        let picker = WeightedAliasIndex::new(light).ok();
        Self { total: counts.iter().sum(), heavy, rates, passes, picker }
    }

    /// Fills `out` with how often each kind is drawn. `scratch` is at least as long.
    #[inline(always)]
    pub fn draw(&self, random: &mut Random, out: &mut [f64], scratch: &mut [f64]) {
        let (mut left, mut pool, scratch) = (self.total, self.total, &mut scratch[..out.len()]);
        out.fill(0.0);
        for &(kind, count) in &self.heavy {
            let drawn = binomial(left, count as f64 / pool as f64, random);
            out[kind] = drawn as f64;
            (left, pool) = (left - drawn, pool - count);
        }
        for (mean, poissons) in &self.passes {
            while mean + mean.sqrt() <= left as f64 {
                // A pass that overshoots is thrown away, which depends only on its sum.
                if let Some(rest) = left.checked_sub(poissons.fill(&self.rates, random, scratch)) {
                    out.iter_mut().zip(&*scratch).for_each(|(sum, drawn)| *sum += drawn);
                    left = rest;
                }
            }
        }
        if let Some(picker) = &self.picker {
            (0..left).for_each(|_| out[picker.sample(random)] += 1.0);
        }
    }
}

pub fn binomial(trials: u64, chance: f64, random: &mut Random) -> u64 {
    Binomial::new(trials, chance).map_or(0, |binomial| binomial.sample(random).min(trials))
}

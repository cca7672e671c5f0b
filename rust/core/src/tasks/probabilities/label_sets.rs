//! A row's true labels as bits, and what its scores come to against them.

use super::losses::{Summary, rank};
use super::metric::Loss;
use crate::prelude::*;

/// A summary has the log loss and the Brier score, and then a bit for each rank, which is set if the
/// label of that rank is true. A float holds so many bits exactly.
const RANKS: usize = 53;

pub fn summary_len(labels: usize) -> usize {
    2 + labels.div_ceil(RANKS)
}

#[inline(always)]
pub fn contains(set: &[u64], label: usize) -> bool {
    set[label / 64] >> (label % 64) & 1 == 1
}

pub fn insert(set: &mut [u64], label: usize) {
    set[label / 64] |= 1 << (label % 64);
}

pub fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter()
        .enumerate()
        .flat_map(|(index, &word)| set_bits(word).map(move |bit| 64 * index + bit))
}

/// One row, as one system scored it.
pub struct SetScores<'a> {
    /// A score for each label, or their summary.
    pub numbers: &'a [f64],
    pub is_summary: bool,
    pub are_odds: bool,
    pub set: &'a [u64],
}

impl SetScores<'_> {
    /// The log loss and the Brier score, as means over the labels.
    #[inline(always)]
    fn losses(&self) -> [f64; 2] {
        if self.is_summary {
            return [self.numbers[0], self.numbers[1]];
        }
        let each = self.numbers.iter().enumerate().map(|(label, &score)| {
            Summary::of(&[score], contains(self.set, label).into(), self.are_odds, &mut Vec::new())
        });
        let sums = each.fold([0.0; 2], |[log, brier], own| [log + own.log_loss, brier + own.brier]);
        sums.map(|sum| sum / self.numbers.len() as f64)
    }

    /// How many of the top `k` labels are true.
    fn hits(&self, k: u32) -> f64 {
        if !self.is_summary {
            return members(self.set).filter(|&label| rank(self.numbers, label) < k.into()).count()
                as f64;
        }
        let each = self.numbers[2..].iter().zip((0..k as usize).step_by(RANKS));
        let within =
            each.map(|(&bits, first)| bits as u64 & ((1 << RANKS.min(k as usize - first)) - 1));
        within.map(u64::count_ones).sum::<u32>().into()
    }

    pub fn value(&self, loss: Loss) -> f64 {
        match loss {
            Loss::Log => self.losses()[0],
            Loss::Brier => self.losses()[1],
            Loss::Top(k) | Loss::PrecisionAt(k) => self.hits(k) / f64::from(k),
            Loss::RecallAt(k) => self.hits(k) / members(self.set).count().max(1) as f64,
        }
    }

    /// Appends the summary of these scores, which is NaN throughout if they are missing.
    #[inline(always)]
    pub fn summarise(&self, out: &mut Vec<f64>) {
        let start = out.len();
        if self.numbers[0].is_nan() {
            return out.resize(start + summary_len(self.numbers.len()), f64::NAN);
        }
        out.extend(self.losses());
        out.resize(start + summary_len(self.numbers.len()), 0.0);
        for label in members(self.set) {
            let rank = rank(self.numbers, label) as usize;
            out[start + 2 + rank / RANKS] += (1_u64 << (rank % RANKS)) as f64;
        }
    }
}

//! Turns the counts of rows in groups into those of as many independent rows as they are worth.
//!
//! A group larger than the upper quartile of sizes is first scaled down to that. Counts are then
//! divided by Kish's design effect, 1 + (Σm²/Σm − 1)ρ, where m is a group's size and ρ the
//! correlation within groups, pooled over all of them.

use super::counting::SliceCount;
use super::held::RowIndex;

const LEAST_GROUPS: usize = 10;

/// How many rows are marked, and how many were drawn.
pub type Draws = [f64; 2];

pub struct Clusters {
    /// For each held row, its group's position and its draws.
    rows: Vec<(usize, Draws)>,
    pub whole: Vec<Draws>,
    weights: Vec<f64>,
    correlation: f64,
}

impl Clusters {
    pub fn new(index: &RowIndex, draws: fn(SliceCount) -> Draws) -> Self {
        let groups = index.rows.chunk_by(|a, b| a.group == b.group);
        let rows = Vec::from_iter(
            groups
                .clone()
                .enumerate()
                .flat_map(|(group, rows)| rows.iter().map(move |row| (group, draws(row.count)))),
        );
        let whole = vec![[0.0; 2]; groups.count()];
        let mut all = Self { rows, whole, weights: Vec::new(), correlation: 0.0 };
        all.whole = all.sums(&Vec::from_iter(0..all.rows.len() as u32));
        let mut sizes = Vec::from_iter(all.whole.iter().map(|own| own[1]).filter(|&own| own > 0.0));
        sizes.sort_unstable_by(f64::total_cmp);
        let cap = sizes.get(sizes.len() * 3 / 4).copied().unwrap_or(1.0);
        all.weights = all.whole.iter().map(|own| (cap / own[1]).min(1.0)).collect();
        // By the method of moments: a group's variance is p(1 − p)(m + m(m − 1)ρ).
        let (mut alone, mut pairs) = (0.0, 0.0);
        for ([_, size], weight) in all.whole.iter().zip(&all.weights) {
            alone += weight * weight * size;
            pairs += weight * weight * size * (size - 1.0);
        }
        let correlation = (all.scatter(&all.whole) - alone) / pairs;
        all.correlation = if correlation > 0.0 { correlation.min(1.0) } else { 0.0 };
        all
    }

    /// The draws of these held rows in each group.
    pub fn sums(&self, rows: &[u32]) -> Vec<Draws> {
        let mut sums = vec![[0.0; 2]; self.whole.len()];
        for &(group, [marked, size]) in rows.iter().map(|&row| &self.rows[row as usize]) {
            sums[group] = [sums[group][0] + marked, sums[group][1] + size];
        }
        sums
    }

    fn scaled<'a>(&'a self, groups: &'a [Draws]) -> impl Iterator<Item = Draws> + Clone {
        groups.iter().zip(&self.weights).map(|(own, weight)| own.map(|count| count * weight))
    }

    fn total(&self, groups: &[Draws]) -> Draws {
        self.scaled(groups).fold([0.0; 2], |[k, n], [marked, size]| [k + marked, n + size])
    }

    /// The groups' squared residuals, in units of one independent row's variance.
    fn scatter(&self, groups: &[Draws]) -> f64 {
        let [marked, size] = self.total(groups);
        let share = marked / size;
        let squares = self.scaled(groups).map(|[marked, size]| (marked - share * size).powi(2));
        squares.sum::<f64>() / (share * (1.0 - share))
    }

    /// `None` if too few groups have rows. A candidate's own groups may vary more than all do.
    pub fn effective(&self, groups: &[Draws], is_candidate: bool) -> Option<Draws> {
        let count = groups.iter().filter(|own| own[1] > 0.0).count();
        let total = (count >= LEAST_GROUPS).then(|| self.total(groups))?;
        let squares = self.scaled(groups).map(|[_, size]| size * size).sum::<f64>();
        let mut effect = (1.0 + (squares / total[1] - 1.0) * self.correlation).max(1.0);
        if is_candidate {
            effect =
                effect.max(self.scatter(groups) / total[1] * count as f64 / (count - 1) as f64);
        }
        Some(total.map(|count| count / effect))
    }
}

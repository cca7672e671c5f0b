//! Sorts the scores of kept rows into steps, and lays those out for replicates.

use super::rows::ScoreRows;
use super::split::{Lists, ScoreKey, Sorted};
use super::steps::{Masses, Step};
use super::units::Sample;
use crate::base::sort::{Keyed, descending_key, score_of_key, sorted};
use crate::prelude::*;
use crate::stats::{Share, Units};

/// One ranking: each of `columns`' scores, in the rows of its own class against those of `other`.
pub struct OneVersusRest {
    /// Each is a column, and the class that it is for.
    pub columns: Vec<[usize; 2]>,
    /// `None` stands for every other class.
    pub other: Option<usize>,
}

/// One score of one row.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct RankedRow {
    pub key: u64,
    pub row: u32,
    pub is_positive: bool,
}

impl Keyed for RankedRow {
    #[inline(always)]
    fn key(&self) -> u64 {
        self.key
    }
}

impl OneVersusRest {
    /// Whether a row takes part in the ranking of a class, and if so whether it is of that class.
    #[inline(always)]
    fn side(&self, rows: &ScoreRows, row: usize, class: usize) -> Option<bool> {
        let is_positive = rows.has(row, class);
        self.other.is_none_or(|other| is_positive || rows.has(row, other)).then_some(is_positive)
    }

    /// Appends the cells of `some` rows, for the system whose scores start at `first`.
    pub fn gather(
        &self,
        rows: &ScoreRows,
        some: impl Iterator<Item = usize> + Clone,
        first: usize,
        out: &mut Vec<RankedRow>,
    ) {
        for &[column, class] in &self.columns {
            out.extend(some.clone().filter_map(|row| {
                let key = descending_key(rows.scores[row * rows.width + first + column]);
                Some(RankedRow { key, row: row as u32, is_positive: self.side(rows, row, class)? })
            }));
        }
    }

    /// The sorted scores of rows that each weigh 1, of the system whose scores start at `first`.
    pub fn lists<K: ScoreKey>(
        &self,
        runtime: &Runtime,
        rows: &ScoreRows,
        first: usize,
    ) -> Result<Sorted<K>> {
        let (mut lists, mut cells) = (Lists::<K>::default(), Vec::new());
        for some in ranges(0..rows.len(), 4096_usize.div_ceil(self.columns.len().max(1))) {
            cells.clear();
            self.gather(rows, some, first, &mut cells);
            lists.extend(cells.iter().map(|cell| (cell.is_positive, score_of_key(cell.key))))?;
            runtime.check()?;
        }
        lists.sorted(runtime).cloned()
    }

    /// The cells from the top score down, of the system whose scores start at `first`.
    pub fn cells(
        &self,
        runtime: &Runtime,
        sample: &Sample,
        first: usize,
    ) -> Result<Vec<RankedRow>> {
        let (rows, mut cells) = (&*sample.rows, Vec::new());
        let room = if self.other.is_none() { rows.len() * self.columns.len() } else { 0 };
        memory::try_reserve(&mut cells, room)?;
        self.gather(rows, 0..rows.len(), first, &mut cells);
        sorted(runtime, &[&cells])
    }
}

/// The steps of sorted cells, each with the number of cells up to its end.
pub fn steps<'a>(
    rows: &'a ScoreRows,
    cells: &'a [RankedRow],
) -> impl Iterator<Item = (Step, usize)> + Clone + 'a {
    let (mut next, mut is_done) = (0, false);
    std::iter::from_fn(move || {
        let mut step = Step { masses: [0.0; 3], floor: f64::NAN, cut: f64::NAN };
        while let Some(&RankedRow { key, .. }) = cells.get(next) {
            let (mut masses, mut has_positive) = ([0.0; 2], false);
            while let Some(cell) = cells.get(next).filter(|cell| cell.key == key) {
                masses[usize::from(cell.is_positive)] += rows.sums(cell.row as usize).mass;
                (next, has_positive) = (next + 1, has_positive | cell.is_positive);
            }
            if has_positive {
                let masses = [step.masses[0], masses[1], masses[0]];
                return Some((Step { masses, cut: score_of_key(key), ..step }, next));
            }
            (step.masses[0], step.floor) = (step.masses[0] + masses[0], score_of_key(key));
        }
        (!std::mem::replace(&mut is_done, true)).then_some((step, next))
    })
}

/// Kish's effective number of rows, and of units, among the negatives and among the positives.
pub fn effective(sample: &Sample, cells: &[RankedRow]) -> [[f64; 2]; 2] {
    kish(sample, cells.iter().map(|cell| (cell.row as usize, cell.is_positive.into(), 1.0)))
}

/// As [`effective`], of all these one-versus-rest rankings together. The labels of one row are not independent, so
/// it counts as one row with the weight of them all.
pub fn effective_of_sets(sample: &Sample, rankings: &[OneVersusRest]) -> [[f64; 2]; 2] {
    let labels =
        Vec::from_iter(rankings.iter().flat_map(|each| &each.columns).map(|[_, label]| *label));
    let each = (0..sample.rows.len()).flat_map(|row| {
        let positives = labels.iter().filter(|&&label| sample.rows.has(row, label)).count();
        [(row, 0, (labels.len() - positives) as f64), (row, 1, positives as f64)]
    });
    kish(sample, each)
}

/// Each part is a row, 1 if it is positive, and a factor on its weight.
#[inline(always)]
fn kish(sample: &Sample, parts: impl Iterator<Item = (usize, usize, f64)>) -> [[f64; 2]; 2] {
    let (mut sums, mut by_group) =
        ([[0.0; 2]; 2], vec![[0.0; 2]; sample.kinds() * usize::from(sample.layout.grouped)]);
    for (row, class, factor) in parts {
        let own = sample.rows.sums(row);
        let (mass, squares) = (factor * own.mass, factor * factor * own.squares);
        sums[class] = [sums[class][0] + mass, sums[class][1] + squares];
        if let Some(&group) = sample.groups.get(row) {
            by_group[group as usize][class] += mass;
        }
    }
    let rows = sums.map(|[mass, squares]| mass * mass / squares);
    let groups = [0, 1].map(|class| {
        sums[class][0].powi(2) / by_group.iter().map(|own| own[class].powi(2)).sum::<f64>()
    });
    [rows, if sample.layout.grouped { groups } else { rows }]
}

/// Units whose sums are the masses of each one-versus-rest ranking's steps, and where those lie.
///
/// All systems have the same steps, so that a permutation can swap their rows. Of more than `most`,
/// only every so many is kept.
pub fn laid_out(
    runtime: &Runtime,
    sample: &Sample,
    rankings: &[OneVersusRest],
    firsts: &[usize],
    most: usize,
) -> Result<(Units, Vec<Range<usize>>)> {
    let (rows, mut places, mut cuts) = (&*sample.rows, Vec::<Range<usize>>::new(), Vec::new());
    for ranking in rankings {
        let mut keys = Vec::new();
        for &[column, class] in &ranking.columns {
            for first in firsts {
                let positives = (0..rows.len()).filter(|&row| rows.has(row, class));
                keys.extend(positives.map(|row| descending_key(rows.scores(row)[first + column])));
            }
        }
        let mut keys = sorted(runtime, &[&keys])?;
        keys.dedup();
        let every = keys.len().div_ceil(most).max(1);
        let keys = Vec::from_iter(keys.chunks(every).map(|some| some[some.len() - 1]));
        let start = places.last().map_or(0, |last| last.end);
        places.push(start..start + 3 * (keys.len() + 1));
        cuts.push(keys);
    }
    let stride = places.last().map_or(1, |last| last.end);
    if stride * firsts.len() > 1 << 27 {
        refuse!(
            "there are too many distinct scores to resample";
            "use the default methods, or merge scores with {MAX_THRESHOLDS}"
        );
    }
    let units = sample.units(runtime, stride, |row, amount, shares| {
        for ((ranking, cuts), place) in rankings.iter().zip(&cuts).zip(&places) {
            for &[column, class] in &ranking.columns {
                let Some(is_positive) = ranking.side(rows, row, class) else { continue };
                shares.extend(firsts.iter().enumerate().map(|(system, first)| {
                    let key = descending_key(rows.scores(row)[first + column]);
                    let step = cuts.partition_point(|&cut| cut < key);
                    let is_tied = cuts.get(step) == Some(&key);
                    let part = if is_positive { 1 } else { 2 * usize::from(is_tied) };
                    Share { slot: (system * stride + place.start + 3 * step + part) as u32, amount }
                }));
            }
        }
    })?;
    Ok((units, places))
}

pub fn masses(sums: &[f64]) -> impl Masses {
    sums.as_chunks().0.iter().copied()
}

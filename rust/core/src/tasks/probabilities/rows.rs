//! Rows with their truth and every system's scores.

use super::label_sets::{contains, members};
use crate::base::sort::{descending_key, score_of_key, sorted};
use crate::prelude::*;
use crate::store::{Reader, Writer};
use crate::tally::Sums;
use crate::tasks::state::Layout;

#[derive(Clone, Default)]
pub struct ScoreRows {
    /// How many scores each row has, system after system.
    pub width: usize,
    /// The position of each row's class, or 0 where the truth is a set.
    pub truth: Vec<u32>,
    /// How many words each row has in `sets`: 0 unless the truth is a set.
    pub words: usize,
    /// A bit for each label of each row.
    pub sets: Vec<u64>,
    /// A system that has none for a row has NaN.
    pub scores: Vec<f64>,
    /// Empty without groups.
    pub groups: Vec<u64>,
    /// Empty while each row stands for one, of weight 1.
    pub sums: Vec<Sums>,
    /// How many low bits [`ScoreGrid`] has dropped from each score.
    pub dropped: u32,
}

/// Merges scores by dropping their low bits. Each coarser grid joins whole cells of a finer one, so
/// the result does not depend on the order of the rows.
#[derive(Clone, Copy)]
pub struct ScoreGrid {
    pub most: usize,
    /// Whether a score between a half and 1 is cut by its distance from 1, as log loss needs.
    pub is_mirrored: bool,
}

impl ScoreGrid {
    pub fn cut(self, score: f64, dropped: u32) -> f64 {
        let cut = |x: f64| f64::from_bits(x.to_bits() >> dropped << dropped);
        match score {
            _ if !score.is_finite() => score,
            0.5..=1.0 if self.is_mirrored && score > 0.5 => 1.0 - cut(1.0 - score),
            _ if self.is_mirrored && score > 1.0 => cut(score).max(1.0),
            _ => cut(score),
        }
    }

    /// The least and the greatest number of this type that [`Self::cut`] makes into `cell`.
    pub fn ends(self, cell: f64, dropped: u32, dtype: Dtype) -> [f64; 2] {
        let outward = |x: f64| f64::from_bits(x.to_bits() + (1 << dropped));
        let above = |x: f64| match dtype.rounded(x) {
            rounded if rounded > x => rounded,
            rounded if dtype == Dtype::F64 => rounded.next_up(),
            rounded => (rounded as f32).next_up().into(),
        };
        match cell {
            _ if !cell.is_finite() => [cell; 2],
            0.5..=1.0 if self.is_mirrored && cell > 0.5 => {
                [above((1.0 - outward(1.0 - cell)).max(0.5)).min(cell), cell]
            }
            0.5 if self.is_mirrored => [cell; 2],
            ..0.0 => [above(outward(cell)).min(cell), cell],
            _ => [cell, outward(cell).next_down()],
        }
    }
}

impl ScoreRows {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// No rows, but room for the same truth and so many scores.
    fn like(&self, width: usize) -> Self {
        Self { dropped: self.dropped, words: self.words, ..Self::new(width) }
    }

    pub fn len(&self) -> usize {
        self.truth.len()
    }

    #[inline(always)]
    pub fn scores(&self, row: usize) -> &[f64] {
        &self.scores[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn set(&self, row: usize) -> &[u64] {
        &self.sets[row * self.words..][..self.words]
    }

    /// Whether a row is of a class, or has a label.
    #[inline(always)]
    pub fn has(&self, row: usize, class: usize) -> bool {
        match self.words {
            0 => self.truth[row] as usize == class,
            _ => contains(self.set(row), class),
        }
    }

    #[inline(always)]
    pub fn sums(&self, row: usize) -> Sums {
        self.sums.get(row).copied().unwrap_or(Sums::unweighted(1))
    }

    /// How many test rows these stand for.
    pub fn count(&self) -> u64 {
        if self.sums.is_empty() {
            self.len() as u64
        } else {
            self.sums.iter().map(|sums| sums.rows).sum()
        }
    }

    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        if self.len() + rows > i32::MAX as usize {
            refuse!(
                "there are over two billion rows of scores to keep";
                "merge them with {MAX_THRESHOLDS}"
            );
        }
        memory::try_reserve(&mut self.truth, rows)?;
        memory::try_reserve(&mut self.scores, rows * self.width)?;
        memory::try_reserve(&mut self.sets, rows * self.words)?;
        let [groups, sums] = [self.groups.len(), self.sums.len()].map(|len| len.min(1) * rows);
        memory::try_reserve(&mut self.groups, groups)?;
        memory::try_reserve(&mut self.sums, sums)
    }

    /// Appends a row, but for its set and its scores.
    #[inline(always)]
    pub fn begin(&mut self, truth: u32, group: Option<u64>, sums: Option<Sums>) {
        if sums.is_some() || !self.sums.is_empty() {
            self.sums.resize(self.len(), Sums::unweighted(1));
            self.sums.push(sums.unwrap_or(Sums::unweighted(1)));
        }
        self.truth.push(truth);
        self.groups.extend(group);
    }

    /// Appends plain rows, with one score from each system.
    pub fn extend(&mut self, truth: &[u32], systems: &[Vec<f64>]) -> Result<()> {
        self.reserve(truth.len())?;
        let start = self.scores.len();
        self.truth.extend_from_slice(truth);
        self.scores.resize(self.len() * self.width, 0.0);
        if !self.sums.is_empty() {
            self.sums.resize(self.len(), Sums::unweighted(1));
        }
        for (place, scores) in systems.iter().enumerate() {
            let slots = self.scores[start..].chunks_exact_mut(self.width);
            slots.zip(scores).for_each(|(row, &score)| row[place] = score);
        }
        Ok(())
    }

    /// Each row's group and position, in the order of the groups.
    pub fn by_group(&self, runtime: &Runtime) -> Result<Vec<(u64, usize)>> {
        sorted(runtime, &[&memory::try_collect(self.groups.iter().copied().zip(0..self.len()))?])
    }

    /// These rows, with these of each one's scores.
    pub fn picked(&self, rows: &[usize], places: &[usize]) -> Result<Self> {
        let mut picked = self.like(places.len());
        picked.reserve(rows.len())?;
        // A column at a time, so that the cache misses overlap.
        picked.truth.extend(rows.iter().map(|&row| self.truth[row]));
        let [grouped, summed] =
            [self.groups.len(), self.sums.len()].map(|len| len.min(1) * rows.len());
        picked.groups.extend(rows[..grouped].iter().map(|&row| self.groups[row]));
        picked.sums.extend(rows[..summed].iter().map(|&row| self.sums[row]));
        rows.iter().filter(|_| self.words > 0).for_each(|&row| picked.sets.extend(self.set(row)));
        picked.scores.resize(rows.len() * places.len(), 0.0);
        for (at, &place) in places.iter().enumerate() {
            let slots = picked.scores.chunks_exact_mut(places.len()).zip(rows);
            slots.for_each(|(own, &row)| own[at] = self.scores[row * self.width + place]);
        }
        Ok(picked)
    }

    pub fn joined(parts: [&Self; 2]) -> Result<Self> {
        let [a, b] = parts;
        let mut all = Self { dropped: a.dropped.max(b.dropped), ..a.like(a.width) };
        let (rows, has_sums) = (a.len() + b.len(), !a.sums.is_empty() || !b.sums.is_empty());
        all.reserve(rows)?;
        memory::try_reserve(&mut all.sums, if has_sums { rows } else { 0 })?;
        memory::try_reserve(&mut all.groups, a.groups.len() + b.groups.len())?;
        for part in parts {
            if has_sums {
                all.sums.extend((0..part.len()).map(|row| part.sums(row)));
            }
            all.truth.extend_from_slice(&part.truth);
            all.sets.extend_from_slice(&part.sets);
            all.groups.extend_from_slice(&part.groups);
            all.scores.extend_from_slice(&part.scores);
        }
        Ok(all)
    }

    /// The distinct rows, in an order that depends only on what they hold.
    pub fn distinct(&self, runtime: &Runtime) -> Result<Self> {
        let lead = |row: usize| {
            let group = self.groups.get(row).copied().unwrap_or(0);
            (group, self.truth[row], descending_key(self.scores(row)[0]))
        };
        let rest = |row: usize| self.scores(row)[1..].iter().map(|&score| descending_key(score));
        memory::check_room::<[u64; 4]>(self.len())?;
        let mut order = Vec::from_iter((0..self.len()).map(|row| (lead(row), row)));
        let compare = |a: &(_, usize), b: &(_, usize)| {
            Ord::cmp(&a.0, &b.0).then_with(|| {
                rest(a.1).cmp(rest(b.1)).then_with(|| self.set(a.1).iter().cmp(self.set(b.1)))
            })
        };
        runtime.sort_by(&mut order, compare)?;
        let mut distinct = self.like(self.width);
        for equal in order.chunk_by(|a, b| compare(a, b).is_eq()) {
            let row = equal[0].1;
            let total = equal.iter().map(|each| self.sums(each.1)).sum();
            let total = (equal.len() > 1 || !self.sums.is_empty()).then_some(total);
            distinct.begin(self.truth[row], self.groups.get(row).copied(), total);
            distinct.sets.extend(self.set(row).iter().copied());
            distinct.scores.extend_from_slice(self.scores(row));
        }
        Ok(distinct)
    }

    /// The distinct rows on the finest grid that leaves no column too many scores.
    pub fn merged(mut self, runtime: &Runtime, grid: ScoreGrid) -> Result<Self> {
        for place in 0..self.width {
            let column = self.scores.iter().skip(place).step_by(self.width);
            let keys = column.filter(|score| score.is_finite()).map(|&score| descending_key(score));
            let keys = sorted(runtime, &[&Vec::from_iter(keys)])?;
            let mut scores = Vec::from_iter(keys.into_iter().map(score_of_key));
            loop {
                scores.iter_mut().for_each(|score| *score = grid.cut(*score, self.dropped));
                scores.dedup();
                if scores.len() <= grid.most || self.dropped == 63 {
                    break;
                }
                self.dropped += 1;
            }
        }
        self.scores.iter_mut().for_each(|score| *score = grid.cut(*score, self.dropped));
        self.distinct(runtime)
    }

    pub fn write(&self, out: &mut Writer) {
        let is_single =
            self.scores.iter().all(|&score| f64::from(score as f32) == score && score.is_finite());
        out.number(self.dropped);
        out.number(is_single);
        out.number(!self.sums.is_empty());
        out.list(0..self.len(), |out, row| {
            match self.words {
                0 => out.number(self.truth[row]),
                _ => self.set(row).iter().for_each(|&word| out.number(word)),
            }
            self.groups.get(row).into_iter().for_each(|&group| out.number(group));
            if let Some(sums) = self.sums.get(row) {
                out.number(sums.rows);
                [sums.mass, sums.squares].into_iter().for_each(|sum| out.float(sum));
            }
            for &score in self.scores(row) {
                if is_single { out.single(score as f32) } else { out.float(score) }
            }
        });
    }

    /// Reads the rows of `blank`, which has none.
    pub fn read(input: &mut Reader, blank: Self, classes: usize, layout: Layout) -> Result<Self> {
        let (width, words) = (blank.width, blank.words);
        let mut rows = Self { dropped: input.index(64)? as u32, ..blank };
        let (is_single, has_sums, mut total) = (input.flag()?, input.flag()?, 0_u64);
        input.list(|input| {
            let truth = if words == 0 { input.index(classes)? as u32 } else { 0 };
            (0..words).try_for_each(|_| input.number().map(|word| rows.sets.push(word)))?;
            Reader::require(members(rows.set(rows.len())).all(|label| label < classes))?;
            let group = layout.grouped.then(|| input.number()).transpose()?;
            let sums = has_sums.then(|| -> Result<_> {
                Ok(Sums { rows: input.number()?, mass: input.amount()?, squares: input.amount()? })
            });
            rows.begin(truth, group, sums.transpose()?);
            let own = rows.sums(rows.len() - 1);
            total = total.saturating_add(own.rows);
            Reader::require(layout.allows(own) && total < 1 << 63)?;
            match is_single {
                true => rows.scores.extend(input.singles(width)?.map(f64::from)),
                false => (0..width)
                    .try_for_each(|_| input.float().map(|score| rows.scores.push(score)))?,
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

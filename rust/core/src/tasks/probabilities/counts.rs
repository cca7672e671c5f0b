//! What is kept of one slice's scores.

use super::ScoreSpec;
use super::columns::ScoreColumns;
use super::label_sets::{contains, insert};
use super::losses::Summary;
use super::rows::{ScoreGrid, ScoreRows};
use super::split::{Split, with_lists};
use crate::prelude::*;
use crate::stats::Sums;
use crate::store::{Reader, Writer};
use crate::tally::Part;
use crate::tasks::state::{Kept, Layout};

/// In the order of their codes in a saved file.
const DTYPES: [Dtype; 4] = [Dtype::F16, Dtype::F32, Dtype::F64, Dtype::Bf16];

#[derive(Clone)]
pub enum KeptScores {
    Split(Split),
    Rows(ScoreRows),
}

impl Default for KeptScores {
    fn default() -> Self {
        Self::Rows(ScoreRows::default())
    }
}

#[derive(Clone, Default)]
pub struct ScoreCounts {
    pub columns: ScoreColumns,
    pub kept: KeptScores,
    pub skipped_for_truth: u64,
    /// For each system, whether all its scores are probabilities.
    pub are_proper: Vec<bool>,
    /// The type of the scores, to which a threshold is rounded.
    pub dtype: Dtype,
    pub grid: Option<ScoreGrid>,
}

pub fn wider(a: Dtype, b: Dtype) -> Dtype {
    let mut rising = [Dtype::F16, Dtype::Bf16, Dtype::F32, Dtype::F64].into_iter();
    let both = [a, b].map(|own| if own.is_float() { own } else { Dtype::F64 });
    rising.rfind(|own| both.contains(own)).unwrap_or(Dtype::F64)
}

impl Part for ScoreCounts {
    fn size(&self) -> usize {
        match &self.kept {
            KeptScores::Split(split) => split.count(),
            KeptScores::Rows(rows) => rows.len(),
        }
    }

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let columns = match (self.columns.count, other.columns.count) {
            (_, 0) => self.columns.clone(),
            (0, _) => other.columns.clone(),
            _ => self.columns.merge(&other.columns)?,
        };
        let kept = match (&self.kept, &other.kept) {
            (kept, _) if other.columns.count == 0 => kept.clone(),
            (_, kept) if self.columns.count == 0 => kept.clone(),
            (KeptScores::Split(Split::Single(a)), KeptScores::Split(Split::Single(b))) => {
                KeptScores::Split(Split::Single(a.joined(b)))
            }
            (KeptScores::Split(Split::Double(a)), KeptScores::Split(Split::Double(b))) => {
                KeptScores::Split(Split::Double(a.joined(b)))
            }
            _ => {
                let (own, more) = (self.rows(runtime)?, other.rows_like(runtime, &self.columns)?);
                let joined = ScoreRows::joined([&own, &more])?;
                drop((own, more));
                let has_ties = joined.count() > 2 * joined.len() as u64;
                KeptScores::Rows(match self.grid {
                    Some(grid) => joined.merged(runtime, grid)?,
                    None if has_ties => joined.distinct(runtime)?,
                    None => joined,
                })
            }
        };
        Ok(Self {
            columns,
            kept,
            skipped_for_truth: self.skipped_for_truth + other.skipped_for_truth,
            are_proper: self.are_proper.iter().zip(&other.are_proper).map(|(a, b)| a & b).collect(),
            dtype: wider(self.dtype, other.dtype),
            grid: self.grid.or(other.grid),
        })
    }

    fn check_fits(&self, other: &Self) -> Result<()> {
        let has_columns = self.columns.count > 0 && other.columns.count > 0;
        if has_columns { self.columns.merge(&other.columns).map(drop) } else { Ok(()) }
    }
}

impl ScoreCounts {
    pub fn new(spec: &ScoreSpec, systems: usize) -> Self {
        let grid = spec.max_thresholds.map(|most| ScoreGrid { most, is_mirrored: !spec.logits });
        let (are_labels, folds) = (spec.multilabel, spec.resolver.rules.fold_case);
        let columns = ScoreColumns { are_labels, folds, ..ScoreColumns::default() };
        let (kept, are_proper) = (KeptScores::Rows(ScoreRows::new(systems)), vec![true; systems]);
        Self { columns, kept, skipped_for_truth: 0, are_proper, dtype: Dtype::F16, grid }
    }

    pub fn rows(&self, runtime: &Runtime) -> Result<Cow<'_, ScoreRows>> {
        match &self.kept {
            KeptScores::Split(split) => {
                with_lists!(split, |lists| lists.rows(runtime, |x| x).map(Cow::Owned))
            }
            KeptScores::Rows(rows) => Ok(Cow::Borrowed(rows)),
        }
    }

    /// The rows, with their labels in the order that `columns` has them in.
    pub fn rows_like(
        &self,
        runtime: &Runtime,
        columns: &ScoreColumns,
    ) -> Result<Cow<'_, ScoreRows>> {
        let rows = self.rows(runtime)?;
        match columns.places_in(&self.columns) {
            Some(order) => self.with_labels(&rows, &order).map(Cow::Owned),
            None => Ok(rows),
        }
    }

    /// The rows with these labels, in this order. If no scores were kept, those must be all.
    pub fn with_labels(&self, rows: &ScoreRows, order: &[usize]) -> Result<ScoreRows> {
        let places = match self.columns.keeps_scores {
            true => {
                let firsts = (0..rows.width).step_by(self.columns.count);
                firsts.flat_map(|first| order.iter().map(move |label| first + label)).collect()
            }
            false => Vec::from_iter(0..rows.width),
        };
        let mut moved = rows.picked(&Vec::from_iter(0..rows.len()), &places)?;
        moved.words = order.len().div_ceil(64);
        moved.sets.truncate(rows.len() * moved.words);
        for (row, set) in moved.sets.chunks_mut(moved.words).enumerate() {
            set.fill(0);
            (0..order.len())
                .filter(|&label| contains(rows.set(row), order[label]))
                .for_each(|label| insert(set, label));
        }
        Ok(moved)
    }

    /// Whether each of one system's scores that are kept passes a test.
    pub fn all_scores(&self, system: usize, test: impl Fn(&f64) -> bool) -> bool {
        let (fits, each) = (|score: f64| score.is_nan() || test(&score), self.columns.kept());
        match &self.kept {
            KeptScores::Split(split) => with_lists!(split, |lists| lists.all(fits)),
            KeptScores::Rows(rows) => (0..rows.len()).all(|row| {
                let own = &rows.scores(row)[system * each..][..each];
                match self.columns.keeps_scores {
                    true => own.iter().all(|&score| fits(score)),
                    false => fits(Summary::of_numbers(own).confidence),
                }
            }),
        }
    }

    /// How many test rows are kept.
    pub fn count(&self) -> u64 {
        if let KeptScores::Rows(rows) = &self.kept { rows.count() } else { self.size() as u64 }
    }

    /// The scores of these systems, in the rows that `keeps` admits.
    pub fn narrowed(&self, systems: &[usize], keeps: impl Fn(&[f64]) -> bool) -> Result<Self> {
        let each = self.columns.kept();
        let kept = match &self.kept {
            KeptScores::Split(split) => KeptScores::Split(split.clone()),
            KeptScores::Rows(rows) => {
                let places = systems.iter().flat_map(|system| system * each..(system + 1) * each);
                let admitted = (0..rows.len()).filter(|&row| keeps(rows.scores(row)));
                KeptScores::Rows(rows.picked(&Vec::from_iter(admitted), &Vec::from_iter(places))?)
            }
        };
        let are_proper = systems.iter().map(|&system| self.are_proper[system]).collect();
        Ok(Self { columns: self.columns.clone(), kept, are_proper, ..*self })
    }

    pub fn read(spec: &ScoreSpec, input: &mut Reader, layout: Layout) -> Result<Self> {
        let columns = ScoreColumns {
            classes: input.labels()?.into(),
            count: input.number()?,
            keeps_scores: input.flag()?,
            are_labels: spec.multilabel,
            folds: spec.resolver.rules.fold_case,
        };
        let classes = columns.classes.len();
        Reader::require(
            classes == if columns.is_single() { 2 } else { columns.count }
                && !(columns.count == 0 && columns.keeps_scores),
        )?;
        let skipped_for_truth: u64 = input.number()?;
        let are_proper = (0..layout.systems).map(|_| input.flag()).collect::<Result<_>>()?;
        let dtype = DTYPES[input.index(DTYPES.len())?];
        let rows = ScoreRows::read(input, columns.no_rows(layout.systems), classes, layout)?;
        Reader::require(rows.count().saturating_add(skipped_for_truth) <= layout.rows)?;
        let grid = Self::new(spec, 1).grid.filter(|_| columns.keeps_scores);
        let kept = KeptScores::Rows(rows);
        Ok(Self { columns, kept, skipped_for_truth, are_proper, dtype, grid })
    }
}

impl Kept for ScoreCounts {
    fn select(&self, _: &Runtime, systems: &[usize]) -> Result<Self> {
        self.narrowed(systems, |_| true)
    }

    fn regrouped(&self, runtime: &Runtime, flipped: u64) -> Result<Self> {
        let mut rows = self.rows(runtime)?.into_owned();
        rows.groups.iter_mut().for_each(|group| *group ^= flipped);
        Ok(Self { kept: KeptScores::Rows(rows), ..self.clone() })
    }

    /// Scores count as cells if at least half of the rows share theirs with a row of another truth.
    fn cells(&self, runtime: &Runtime) -> Result<Option<Vec<Sums>>> {
        let rows = self.rows(runtime)?.distinct(runtime)?;
        let bits =
            |row: usize| Vec::from_iter(rows.scores(row).iter().map(|score| score.to_bits()));
        let scores = hashbrown::HashSet::<_>::from_iter((0..rows.len()).map(bits));
        Ok((4 * scores.len() <= 3 * rows.len())
            .then(|| (0..rows.len()).map(|row| rows.sums(row)).collect()))
    }

    fn write(&self, runtime: &Runtime, out: &mut Writer) -> Result<()> {
        out.labels(&self.columns.classes);
        out.number(self.columns.count as u64);
        out.number(self.columns.keeps_scores);
        out.number(self.skipped_for_truth);
        self.are_proper.iter().for_each(|&flag| out.number(flag));
        out.number(DTYPES.iter().position(|known| *known == self.dtype).unwrap_or(2) as u8);
        self.rows(runtime).map(|rows| rows.write(out))
    }
}

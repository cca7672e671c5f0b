//! The columns of some rows.

use super::{MAX_WEIGHT, Tally};
use crate::prelude::*;
use crate::stats::Sums;

/// A group or slice of this many rows together, such as an image, is worth a grid of its own.
const LONG_RUN: usize = 1 << 12;

/// Columns of equal length.
#[derive(Default)]
pub struct Batch<'a> {
    /// `None` for a task that has no truth.
    pub truth: Option<Column<'a>>,
    /// One for each system.
    pub preds: Vec<Column<'a>>,
    pub weight: Option<Column<'a>>,
    /// How many rows each stands for.
    pub frequency: Option<Column<'a>>,
    pub group: Option<Column<'a>>,
    pub slice: Option<Column<'a>>,
    /// In place of weights and frequencies, what each row adds up to and whether that is of weights.
    pub sums: Option<(&'a [Sums], bool)>,
}

/// What some rows count for. Each list has one entry for each of them.
#[derive(Clone, Copy, Default)]
pub struct Amounts<'a> {
    pub weights: Option<&'a [f64]>,
    /// If a row may stand for several, what each adds up to, with its weight.
    pub repeats: Option<&'a [Sums]>,
}

impl Amounts<'_> {
    /// Whether each is one row of weight 1.
    pub fn are_plain(self) -> bool {
        self.weights.is_none() && self.repeats.is_none()
    }

    #[inline(always)]
    pub fn of(self, row: usize) -> Sums {
        let once = || Sums::repeated(self.weights.map_or(1.0, |all| all[row]), 1);
        self.repeats.map_or_else(once, |all| all[row])
    }
}

impl<'a> Batch<'a> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns().next().map_or(0, Column::len)
    }

    pub fn is_weighted(&self) -> bool {
        self.weight.is_some() || matches!(self.sums, Some((_, true)))
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &Column<'a>> {
        let extras =
            [&self.weight, &self.frequency, &self.group, &self.slice].into_iter().flatten();
        self.truth.iter().chain(&self.preds).chain(extras)
    }

    /// The truth and each system's predictions, with the fields that errors name.
    pub(crate) fn sides(&self) -> impl Iterator<Item = (Field, &Column<'a>)> {
        let preds = self.preds.iter().enumerate().map(|(i, pred)| (Field::Pred(i), pred));
        self.truth.iter().map(|truth| (Field::Truth, truth)).chain(preds)
    }

    pub(crate) fn check_shape(&self, has_truth: bool, systems: usize) -> Result<()> {
        let has_roles = self.truth.is_some() == has_truth && self.preds.len() == systems;
        let has_sums = self.sums.is_none_or(|(all, _)| all.len() == self.len());
        if !has_roles || !has_sums || self.columns().any(|column| column.len() != self.len()) {
            refuse!("the columns do not line up"; "give one value per row in each");
        }
        Ok(())
    }

    /// Fills `weights` with those of `rows`, if the batch has any.
    pub fn read_weights(
        &self,
        rows: Range<usize>,
        weights: &mut Vec<f64>,
        simd: Backend,
    ) -> Result<()> {
        let Some(column) = &self.weight else { return Ok(()) };
        weights.resize(rows.len(), 0.0);
        column.read_floats(rows.start, weights, simd).map_err(|bad| bad.in_field(Field::Weight))?;
        let valid = |weight: &f64| (0.0..=MAX_WEIGHT).contains(weight);
        if vectorized!(simd, |_| weights.iter().fold(true, |all, w| all & valid(w))) {
            return Ok(());
        }
        let at = weights.iter().take_while(|weight| valid(weight)).count();
        let weight = weights[at];
        let found = if weight.is_nan() { "missing or NaN".into() } else { format!("{weight:?}") };
        let problem = message!(
            "the weight is {found}";
            "a weight is a number from 0 to {MAX_WEIGHT:e}, so repair or remove this row"
        );
        Err(BadValue::new(rows.start + at, problem).in_field(Field::Weight))
    }

    /// What each of `rows` adds up to before it is weighted, if it may stand for several.
    fn read_repeats(&self, rows: Range<usize>, simd: Backend) -> Result<Option<Vec<Sums>>> {
        let Some(column) = &self.frequency else {
            return Ok(self.sums.map(|(all, _)| all[rows].to_vec()));
        };
        let mut given = vec![0.0; rows.len()];
        let read = column.read_floats(rows.start, &mut given, simd);
        read.map_err(|bad| bad.in_field(Field::Frequency))?;
        if let Some(at) = given.iter().position(|&own| !(own >= 0.0 && own.fract() == 0.0)) {
            let found =
                if given[at].is_nan() { "missing".into() } else { format!("{:?}", given[at]) };
            let problem = message!(
                "the frequency is {found}";
                "give a whole number of rows, 0 or more. Weights go in {SAMPLE_WEIGHT}"
            );
            return Err(BadValue::new(rows.start + at, problem).in_field(Field::Frequency));
        }
        Ok(Some(given.iter().map(|&own| Sums::unweighted(own as u64)).collect()))
    }

    /// Calls `count` with each run of `rows` that stand for any. A row of frequency 0 is never read,
    /// just as if it were not there.
    ///
    /// `total` is raised by the rows that they stand for, and must stay within a tally's limit.
    pub fn for_each_run(
        &self,
        rows: Range<usize>,
        (total, weights): (&mut u64, &mut Vec<f64>),
        simd: Backend,
        mut count: impl FnMut(Range<usize>, Amounts) -> Result<()>,
    ) -> Result<()> {
        let mut take = |run: Range<usize>, mut repeats: Option<&mut [Sums]>| {
            self.read_weights(run.clone(), weights, simd)?;
            let weights = self.weight.as_ref().map(|_| &weights[..]);
            if let (Some(repeats), Some(weights)) = (&mut repeats, weights) {
                repeats
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(own, &by)| *own = Sums::repeated(by, own.rows));
            }
            count(run, Amounts { weights, repeats: repeats.as_deref() })
        };
        let Some(mut repeats) = self.read_repeats(rows.clone(), simd)? else {
            *total += rows.len() as u64;
            return take(rows, None);
        };
        *total = Tally::checked_rows(repeats.iter().map(|own| own.rows).chain([*total]))?;
        let mut next = rows.start;
        repeats.split_mut(|own| own.rows == 0).try_for_each(|run| {
            let some = next..next + run.len();
            next = some.end + 1;
            if run.is_empty() { Ok(()) } else { take(some, Some(run)) }
        })
    }

    /// How many rows from `row` on are sure to share its group and slice, if that is many.
    pub(crate) fn run_from(&self, row: usize) -> Option<usize> {
        [&self.group, &self.slice].into_iter().flatten().try_fold(usize::MAX, |len, column| {
            let Column::Repeated { times: times @ LONG_RUN.., .. } = column else { return None };
            Some(len.min(times - row % times))
        })
    }
}

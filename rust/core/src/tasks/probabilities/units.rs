//! Lays rows out as units, and poses the means of their losses.

use super::rows::ScoreRows;
use super::split::{ScoreKey, Split, with_lists};
use crate::prelude::*;
use crate::stats::{Mean, ResamplingProblem, Scale, Share, Tails, UnitKind, Units};
use crate::tasks::state::Layout;
use crate::tasks::values::Powers;
use crate::tasks::{Detail, Needs};

/// Rows in the order of their units.
pub struct Sample<'a> {
    pub rows: Cow<'a, ScoreRows>,
    pub layout: Layout,
    pub needs: Needs,
    /// With groups, the unit of each row. Otherwise each row is a kind of its own.
    pub groups: Vec<u32>,
    /// Stands in for the rows, where only [`Self::map_pieces`] reads them.
    pub split: Option<&'a Split>,
}

impl<'a> Sample<'a> {
    pub fn new(
        runtime: &Runtime,
        mut rows: Cow<'a, ScoreRows>,
        layout: Layout,
        needs: Needs,
    ) -> Result<Self> {
        Needs::check_strata(layout.grouped, needs.stratify)?;
        if rows.words > 0 && needs.stratify {
            refuse!(
                "{STRATIFY} draws rows within each class, but with {MULTILABEL} a row has no one \
                 class";
                "leave it out"
            );
        }
        // Equal rows share the jackknife of their mean weight, however the resampling problem is asked.
        let has_mean_weights =
            layout.weighted && !layout.grouped && needs.detail > Detail::Estimate;
        if needs.detail == Detail::Replicates || has_mean_weights {
            rows = Cow::Owned(rows.distinct(runtime)?);
        }
        let key = |row: usize| match layout.grouped {
            true => (rows.groups[row], 0),
            false => (u64::from(rows.truth[row]) * u64::from(needs.stratify), rows.sums(row).rows),
        };
        let needs_order = layout.grouped || needs.stratify || needs.detail == Detail::Replicates;
        if needs_order && !(0..rows.len()).is_sorted_by_key(key) {
            let mut order = Vec::from_iter(0..rows.len());
            if layout.grouped {
                order = rows.by_group(runtime)?.into_iter().map(|own| own.1).collect();
            } else {
                order.sort_by_key(|&row| key(row));
            }
            rows = Cow::Owned(rows.picked(&order, &Vec::from_iter(0..rows.width))?);
        }
        let each = rows.groups.chunk_by(u64::eq).zip(0..);
        let groups =
            each.flat_map(|(group, unit)| std::iter::repeat_n(unit, group.len())).collect();
        Ok(Self { rows, layout, needs, groups, split: None })
    }

    /// What `work` makes of each stretch of rows, on all threads.
    pub fn map_pieces<T: Send>(
        &self,
        runtime: &Runtime,
        work: impl Fn(&ScoreRows, Range<usize>) -> T + Sync,
    ) -> Result<Vec<T>> {
        const PIECE: usize = 4096;
        let Some(split) = self.split else {
            return runtime.map(ranges(0..self.rows.len(), PIECE).collect(), |some| {
                Ok(work(&self.rows, some))
            });
        };
        with_lists!(split, |lists| {
            let classes = (0..).zip(lists.sorted(runtime)?);
            let pieces =
                classes.flat_map(|(truth, keys)| keys.chunks(PIECE).map(move |keys| (truth, keys)));
            runtime.map(pieces.collect(), |(truth, keys)| {
                let scores = keys.iter().map(|key| key.score()).collect();
                let rows =
                    ScoreRows { truth: vec![truth; keys.len()], scores, ..ScoreRows::new(1) };
                Ok(work(&rows, 0..keys.len()))
            })
        })
    }

    pub fn kinds(&self) -> usize {
        self.groups.last().map_or(self.rows.len(), |&last| last as usize + 1)
    }

    /// Whether the spread of each estimate is all that is wanted, and needs no units.
    pub fn is_summarised(&self) -> bool {
        self.needs.detail <= Detail::Spread && !self.layout.grouped && !self.needs.stratify
    }

    /// The mass that a row brings to one copy of its unit.
    #[inline(always)]
    pub fn mass(&self, row: usize) -> f64 {
        let sums = self.rows.sums(row);
        if self.layout.grouped { sums.mass } else { sums.mass / sums.rows as f64 }
    }

    /// `spread` appends what so much mass of a row adds to each sum.
    pub fn units(
        &self,
        runtime: &Runtime,
        stride: usize,
        mut spread: impl FnMut(usize, f64, &mut Vec<Share>),
    ) -> Result<Units> {
        let (rows, Layout { grouped, weighted, .. }) = (&*self.rows, self.layout);
        let (mut units, mut start) = (Units::new(stride, self.needs.systems, grouped, weighted), 0);
        units.reserve(self.kinds())?;
        while start < rows.len() {
            let len = self
                .groups
                .get(start..)
                .map_or(0, |rest| rest.iter().take_while(|&&unit| unit == rest[0]).count());
            let (own, sums) = (start..start + len.max(1), rows.sums(start));
            let kind = match grouped {
                true => UnitKind::exact(1, own.clone().map(|row| self.mass(row)).sum()),
                false => UnitKind::of_rows(sums),
            };
            units.add_kind(runtime, kind, |shares| {
                own.clone().for_each(|row| spread(row, self.mass(row), shares))
            })?;
            start = own.end;
            if start == rows.len()
                || self.needs.stratify && rows.truth[start] != rows.truth[start - 1]
            {
                units.end_stratum();
            }
        }
        units.rows = rows.count();
        Ok(units)
    }

    /// The mean of what `value` makes of some rows, a system and a row. It may use the space that it is given.
    pub fn mean(
        &self,
        runtime: &Runtime,
        scale: Scale,
        tails: Tails,
        value: impl Fn(&ScoreRows, usize, usize, &mut Vec<f64>) -> f64 + Sync,
    ) -> Result<ResamplingProblem<'static>> {
        let (rows, mut scratch) = (&*self.rows, Vec::new());
        let units = if self.is_summarised() {
            let parts = self.map_pieces(runtime, |rows, some| {
                let (mut scratch, mut sum) = (Vec::new(), Powers::default());
                let values =
                    Vec::from_iter(some.clone().map(|row| value(rows, 0, row, &mut scratch)));
                match rows.sums.get(some) {
                    None => sum = Powers::of(&values, None, runtime.simd),
                    Some(sums) => values
                        .iter()
                        .zip(sums)
                        .for_each(|(&x, &own)| sum.add(&Powers::of_equal(x, own))),
                }
                sum
            })?;
            let mut all = Powers::default();
            parts.iter().for_each(|part| all.add(part));
            let kind = UnitKind::of_rows(all.weights());
            let mean = if matches!(tails, Tails::Binary) && !self.layout.weighted {
                (all.mean() * all.mass()).round() / all.mass()
            } else {
                all.mean()
            };
            let totals = vec![all.mass(), mean * all.mass()];
            Units::summarised(kind, self.layout.weighted, totals, all.moments())
        } else {
            self.units(runtime, 2, |row, mass, shares| {
                for system in 0..self.needs.systems {
                    let (slot, amount) =
                        (2 * system as u32, mass * value(rows, system, row, &mut scratch));
                    shares.extend([Share { slot, amount: mass }, Share { slot: slot + 1, amount }]);
                }
            })?
        };
        Ok(ResamplingProblem::new(units, Mean::of_each(self.needs.systems, scale, tails)))
    }
}

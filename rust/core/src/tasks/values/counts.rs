//! What is kept of the values of one or more systems.
//!
//! That is their distinct rows, or each group's sums. Past a million distinct rows it is sums of powers.

use super::listed::{Listed, MOST_LISTED};
use super::powers::Powers;
use super::spec::MAX_VALUE;
use crate::base::sort::{descending_key, score_of_key};
use crate::prelude::*;
use crate::store::{Reader, Writer};
use crate::tally::{Amounts, JointBuilder, JointRow, JointRows, Part, Sums};
use crate::tasks::Changed;
use crate::tasks::state::{Kept, Layout};

/// Past this many distinct rows of values, only their powers are kept.
pub const MAX_DISTINCT: usize = 1_000_000;

#[derive(Clone)]
pub struct ValueCounts {
    pub(super) kept: KeptValues,
    /// One for each system.
    pub(super) extents: Vec<Extent>,
}

#[derive(Clone)]
pub(super) enum KeptValues {
    /// The key is each system's value, as [`key_of`] gives it. The sums are of w and of w².
    Distinct(JointRows),
    /// The key is the group's number, then 1 for each system that has a value in these rows. The
    /// sums are of w, then of w x for each system.
    Groups(JointRows),
    /// The series that [`series`] lists.
    Powers(Vec<Powers>),
    /// Stands for `Distinct` or `Powers`, until it matters which.
    Listed(Listed),
}

/// How many codes and how many sums a kept row has.
pub(super) fn row_shape(systems: usize, grouped: bool) -> (usize, usize) {
    if grouped { (2 + systems, 1 + systems) } else { (2 * systems, 2) }
}

/// The least and the greatest value, and whether all are 0 or 1.
#[derive(Clone, Copy)]
pub struct Extent {
    pub range: [f64; 2],
    pub is_binary: bool,
    /// Whether a missing value was counted as 0 or 1, for want of bounds.
    pub assumes_share: bool,
}

impl Extent {
    pub const NONE: Self =
        Self { range: [f64::INFINITY, f64::NEG_INFINITY], is_binary: true, assumes_share: false };

    pub fn with(self, other: Self) -> Self {
        let range = [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])];
        let is_binary = self.is_binary && other.is_binary;
        Self { range, is_binary, assumes_share: self.assumes_share || other.assumes_share }
    }

    pub fn is_share(&self) -> bool {
        self.range[0] >= 0.0 && self.range[1] <= 1.0
    }
}

/// Two codes that sort as the value does. Both zeros are one value, and so is every NaN.
#[inline(always)]
pub(super) fn key_of(value: f64) -> [u32; 2] {
    let ordered = !descending_key(if value.is_nan() { f64::NAN.abs() } else { value });
    [(ordered >> 32) as u32, ordered as u32]
}

pub(super) fn value_in(key: &[u32], system: usize) -> f64 {
    score_of_key(!(u64::from(key[2 * system]) << 32 | u64::from(key[2 * system + 1])))
}

/// A number that is made from the values of two systems, and is missing if either is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Series {
    /// The first one's value.
    Own([usize; 2]),
    Gap([usize; 2]),
}

impl Series {
    #[inline(always)]
    fn of(self, [a, b]: [f64; 2]) -> f64 {
        if let Self::Own(_) = self { a + 0.0 * b } else { a - b }
    }

    /// Of rows that have a column for each system.
    pub fn powers_in(
        self,
        columns: &[impl AsRef<[f64]>],
        amounts: Amounts,
        simd: Backend,
    ) -> Powers {
        let (Self::Own(pair) | Self::Gap(pair)) = self;
        let (mut sum, mut scratch) = (Powers::default(), Vec::new());
        for rows in ranges(0..columns[0].as_ref().len(), 2048) {
            let [mut values, others] = pair.map(|system| &columns[system].as_ref()[rows.clone()]);
            if pair[0] != pair[1] {
                scratch.clear();
                scratch.extend(values.iter().zip(others).map(|(&a, &b)| self.of([a, b])));
                values = &scratch;
            }
            match amounts.repeats {
                None => sum.add(&Powers::of(values, amounts.weights.map(|all| &all[rows]), simd)),
                Some(all) => values
                    .iter()
                    .zip(&all[rows])
                    .for_each(|(&x, &own)| sum.add(&Powers::of_equal(x, own))),
            }
        }
        sum
    }

    pub fn powers(self, all: &[Powers], systems: usize) -> Powers {
        match self {
            Self::Own([a, b]) => all[a * systems + b],
            Self::Gap([a, b]) if a > b => Self::Gap([b, a]).powers(all, systems).negated(),
            Self::Gap([a, b]) if a < b => {
                all[systems * systems + a * (2 * systems - a - 1) / 2 + b - a - 1]
            }
            Self::Gap([a, _]) => Powers::of_equal(0.0, all[a * systems + a].weights()),
        }
    }
}

/// Each system's values beside each system, and then the differences.
pub(super) fn series(systems: usize) -> impl Iterator<Item = Series> {
    let own = (0..systems * systems).map(move |i| Series::Own([i / systems, i % systems]));
    own.chain((0..systems).flat_map(move |a| (a + 1..systems).map(move |b| Series::Gap([a, b]))))
}

pub(super) fn powers_of(runtime: &Runtime, rows: &JointRows) -> Result<Vec<Powers>> {
    runtime.map(series(rows.width / 2).collect(), |series| {
        let mut sum = Powers::default();
        for row in rows.iter() {
            let (Series::Own(pair) | Series::Gap(pair)) = series;
            let value = series.of(pair.map(|system| value_in(row.key, system)));
            sum.add(&Powers::of_equal(value, row.weights()));
        }
        Ok(sum)
    })
}

pub(super) fn for_each_row(
    runtime: &Runtime,
    columns: &[impl AsRef<[f64]>],
    amounts: Amounts,
    mut add: impl FnMut(JointRow) -> Result<()>,
) -> Result<()> {
    let mut key = vec![[0; 2]; columns.len()];
    for row in 0..columns[0].as_ref().len() {
        runtime.check_at(row)?;
        key.iter_mut().zip(columns).for_each(|(key, own)| *key = key_of(own.as_ref()[row]));
        let Sums { rows: count, mass, squares } = amounts.of(row);
        add(JointRow { key: key.as_flattened(), count, sums: &[mass, squares] })?;
    }
    Ok(())
}

impl KeptValues {
    /// These rows, or their powers if they are too many.
    pub fn of_distinct(runtime: &Runtime, rows: JointRows) -> Result<Self> {
        match rows.len() > MAX_DISTINCT {
            true => powers_of(runtime, &rows).map(Self::Powers),
            false => Ok(Self::Distinct(rows)),
        }
    }

    /// In any form but a list.
    pub fn settled(&self, runtime: &Runtime) -> Result<Cow<'_, Self>> {
        match self {
            Self::Listed(listed) => listed.settled(runtime).map(Cow::Owned),
            other => Ok(Cow::Borrowed(other)),
        }
    }

    fn sum(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        use KeptValues::{Distinct, Groups};
        Ok(match (self, other) {
            (Groups(a), Groups(b)) => Groups(JointRows::sum(runtime, [a, b], |_, _| {})?),
            (Distinct(a), Distinct(b)) => {
                Self::of_distinct(runtime, JointRows::sum(runtime, [a, b], |_, _| {})?)?
            }
            (Self::Listed(a), Self::Listed(b)) if a.weights.is_some() == b.weights.is_some() => {
                let mut all = a.clone();
                all.extend(&b.columns(), b.amounts().weights)?;
                if all.len() > MOST_LISTED { all.settled(runtime)? } else { Self::Listed(all) }
            }
            (Self::Listed(listed), rows @ (Distinct(_) | Self::Listed(_)))
            | (rows @ Distinct(_), Self::Listed(listed)) => {
                listed.settled(runtime)?.sum(runtime, rows)?
            }
            (a, b) => {
                let mut sum = a.powers(runtime)?;
                sum.iter_mut().zip(b.powers(runtime)?).for_each(|(sum, more)| sum.add(&more));
                Self::Powers(sum)
            }
        })
    }

    fn powers(&self, runtime: &Runtime) -> Result<Vec<Powers>> {
        match self {
            Self::Powers(powers) => Ok(powers.clone()),
            Self::Listed(listed) => listed.all_powers(runtime),
            Self::Distinct(rows) | Self::Groups(rows) => powers_of(runtime, rows),
        }
    }
}

impl Part for ValueCounts {
    fn size(&self) -> usize {
        match &self.kept {
            KeptValues::Distinct(rows) | KeptValues::Groups(rows) => rows.len(),
            KeptValues::Powers(_) => 0,
            KeptValues::Listed(listed) => listed.len(),
        }
    }

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let kept = self.kept.sum(runtime, &other.kept)?;
        let extents = self.extents.iter().zip(&other.extents).map(|(a, b)| a.with(*b)).collect();
        Ok(Self { kept, extents })
    }
}

impl ValueCounts {
    pub(super) fn extent(&self, [a, b]: [usize; 2]) -> Extent {
        self.extents[a].with(self.extents[b])
    }

    /// The rows in which each system has the better value. Sums do not tell.
    pub(super) fn changed(
        &self,
        runtime: &Runtime,
        pair: [usize; 2],
        lower_is_better: bool,
    ) -> Result<Changed> {
        let [mut above, mut below] = [0; 2];
        let mut add = |[a, b]: [f64; 2], rows: u64| {
            above += u64::from(a > b) * rows;
            below += u64::from(a < b) * rows;
        };
        match &self.kept {
            KeptValues::Distinct(rows) => rows
                .iter()
                .for_each(|row| add(pair.map(|system| value_in(row.key, system)), row.count)),
            KeptValues::Listed(listed) if listed.len() <= MAX_DISTINCT => (0..listed.len())
                .for_each(|row| add(pair.map(|system| listed.columns[system][row]), 1)),
            KeptValues::Listed(listed) => {
                let settled = Self { kept: listed.settled(runtime)?, extents: Vec::new() };
                return settled.changed(runtime, pair, lower_is_better);
            }
            _ => return Ok(None),
        }
        Ok(Some(if lower_is_better { [below, above] } else { [above, below] }))
    }

    pub fn read(input: &mut Reader, layout: Layout) -> Result<Self> {
        let Layout { systems, rows, grouped, .. } = layout;
        let extents = (0..systems).map(|_| {
            let range = [input.float()?, input.float()?];
            Ok(Extent { range, is_binary: input.flag()?, assumes_share: input.flag()? })
        });
        let extents = extents.collect::<Result<_>>()?;
        if input.flag()? {
            let all =
                series(systems).map(|_| Powers::read(input, layout)).collect::<Result<Vec<_>>>()?;
            Reader::require(!grouped && all.iter().all(|powers| powers.rows <= rows))?;
            return Ok(Self { kept: KeptValues::Powers(all), extents });
        }
        let kept = JointRows::read(input)?;
        Reader::require((kept.width, kept.lanes) == row_shape(systems, grouped))?;
        Reader::require(kept.iter().map(|row| row.count).sum::<u64>() == rows)?;
        let is_sound = |row: JointRow| match grouped {
            // A group keeps no sum of squares, so its rows stand in for that.
            true => {
                layout.allows(Sums { mass: row.sums[0], ..Sums::unweighted(row.count) })
                    && row.key[2..].iter().all(|&has_value| has_value <= 1)
            }
            false => {
                layout.allows(row.weights())
                    && !(0..systems).any(|system| value_in(row.key, system).abs() > MAX_VALUE)
            }
        };
        Reader::require(kept.iter().all(is_sound))?;
        let kept = if grouped { KeptValues::Groups(kept) } else { KeptValues::Distinct(kept) };
        Ok(Self { kept, extents })
    }
}

impl Kept for ValueCounts {
    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self> {
        let chosen = |first: usize, each: usize| {
            let own = systems.iter().flat_map(|s| first + each * s..first + each * (s + 1));
            Vec::from_iter((0..first).chain(own))
        };
        let narrowed = |rows: &JointRows, codes: Vec<usize>, lanes: Vec<usize>| {
            let mut narrow = JointBuilder::new(codes.len(), lanes.len());
            let (mut key, mut sums) = (vec![0; codes.len()], vec![0.0; lanes.len()]);
            for row in rows.iter() {
                key.iter_mut().zip(&codes).for_each(|(code, &place)| *code = row.key[place]);
                sums.iter_mut().zip(&lanes).for_each(|(sum, &place)| *sum = row.sums[place]);
                narrow.add(JointRow { key: &key, count: row.count, sums: &sums })?;
            }
            narrow.finish(runtime)
        };
        let kept = match &self.kept {
            KeptValues::Distinct(rows) => {
                KeptValues::Distinct(narrowed(rows, chosen(0, 2), vec![0, 1])?)
            }
            KeptValues::Groups(rows) => {
                KeptValues::Groups(narrowed(rows, chosen(2, 1), chosen(1, 1))?)
            }
            KeptValues::Listed(all) => {
                let columns = systems.iter().map(|&system| all.columns[system].clone()).collect();
                KeptValues::Listed(Listed { columns, weights: all.weights.clone() })
            }
            KeptValues::Powers(all) => {
                let before = series(systems.len()).map(|series| match series {
                    Series::Own(pair) => Series::Own(pair.map(|i| systems[i])),
                    Series::Gap(pair) => Series::Gap(pair.map(|i| systems[i])),
                });
                let powers = before.map(|series| series.powers(all, self.extents.len()));
                KeptValues::Powers(powers.collect())
            }
        };
        Ok(Self { kept, extents: systems.iter().map(|&system| self.extents[system]).collect() })
    }

    /// The sums of each distinct row, if the values are grades: whole numbers up to 10 apart.
    fn cells(&self, _: &Runtime) -> Result<Option<Vec<Sums>>> {
        let KeptValues::Distinct(rows) = &self.kept else { return Ok(None) };
        let is_whole = |row: JointRow| {
            (0..self.extents.len()).all(|system| value_in(row.key, system).fract() == 0.0)
        };
        let are_close = self.extents.iter().all(|own| own.range[1] - own.range[0] <= 10.0);
        let are_grades = are_close && rows.iter().all(is_whole);
        Ok(are_grades.then(|| rows.iter().map(JointRow::weights).collect()))
    }

    fn write(&self, runtime: &Runtime, out: &mut Writer) -> Result<()> {
        let kept = self.kept.settled(runtime)?;
        for extent in &self.extents {
            extent.range.into_iter().for_each(|end| out.float(end));
            out.number(extent.is_binary);
            out.number(extent.assumes_share);
        }
        out.number(matches!(*kept, KeptValues::Powers(_)));
        match &*kept {
            KeptValues::Distinct(rows) | KeptValues::Groups(rows) => rows.write(out),
            KeptValues::Powers(all) => all.iter().for_each(|powers| powers.write(out)),
            KeptValues::Listed(_) => unreachable!("a list is settled first"),
        }
        Ok(())
    }

    fn regrouped(&self, runtime: &Runtime, flipped: u64) -> Result<Self> {
        let KeptValues::Groups(rows) = &self.kept else { return Ok(self.clone()) };
        let rows = rows.clone().recoded(runtime, |key| key[0] ^= (flipped >> 32) as u32)?;
        Ok(Self { kept: KeptValues::Groups(rows), extents: self.extents.clone() })
    }
}

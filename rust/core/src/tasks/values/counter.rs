//! Gathers blocks of numbers on one thread.

use super::counts::{
    Extent, KeptValues, MAX_DISTINCT, ValueCounts, for_each_row, key_of, powers_of, row_shape,
    series, value_in,
};
use super::listed::{Listed, MOST_LISTED};
use super::powers::Powers;
use crate::prelude::*;
use crate::tally::{Amounts, JointBuilder, JointRow, Sums};
use crate::tasks::state::Block;

/// So few distinct values are quicker to count by comparing a whole block with each.
const FEW: usize = 12;
/// So many first rows show whether the values seldom repeat.
const SAMPLED: usize = 32;

#[derive(Default)]
pub struct ValueCounter {
    /// The block's numbers, for each system. NaN is a value that is left out.
    pub(super) values: Vec<Vec<f64>>,
    /// Whether [`Reading::convert`](crate::ingest::Reading::convert) has made numbers of the columns.
    pub(super) is_converted: bool,
    /// Without slices: for each group's code, its rows, their weight, and each system's sum.
    by_group: (Vec<u64>, Vec<f64>),
    slices: Vec<SliceValues>,
    /// See [`Extent::assumes_share`].
    pub(super) assumes_share: Vec<bool>,
    /// The rows of a block by slice.
    order: Vec<usize>,
}

struct SliceValues {
    extents: Vec<Extent>,
    rows: JointBuilder,
    is_grouped: bool,
    listed: Option<Listed>,
    powers: Option<Vec<Powers>>,
}

#[inline(always)]
fn extent(values: &[f64]) -> Extent {
    // NaN loses each comparison, and so is passed over.
    let widen = |(low, high, odd): (f64, f64, f64), x: f64| {
        let gap = (x * (1.0 - x)).abs();
        (
            if x < low { x } else { low },
            if x > high { x } else { high },
            if gap > odd { gap } else { odd },
        )
    };
    let (chunks, rest) = values.as_chunks::<16>();
    let (mut low, mut high, mut odd) = ([f64::INFINITY; 16], [f64::NEG_INFINITY; 16], [0.0; 16]);
    for chunk in chunks {
        (0..16)
            .for_each(|i| (low[i], high[i], odd[i]) = widen((low[i], high[i], odd[i]), chunk[i]));
    }
    for (i, &x) in rest.iter().enumerate() {
        (low[i], high[i], odd[i]) = widen((low[i], high[i], odd[i]), x);
    }
    let lane =
        |i: usize| Extent { range: [low[i], high[i]], is_binary: odd[i] == 0.0, ..Extent::NONE };
    (0..16).map(lane).fold(Extent::NONE, Extent::with)
}

impl SliceValues {
    fn new(systems: usize, is_grouped: bool) -> Self {
        let (codes, lanes) = row_shape(systems, is_grouped);
        let rows = JointBuilder::new(codes, lanes);
        Self { extents: vec![Extent::NONE; systems], rows, is_grouped, listed: None, powers: None }
    }

    fn add_groups(&mut self, values: &[Vec<f64>], amounts: Amounts, groups: &[u64]) -> Result<()> {
        let (mut key, mut sums) = (vec![0; 2 + values.len()], vec![0.0; 1 + values.len()]);
        for (row, &group) in groups.iter().enumerate() {
            let Sums { rows: count, mass: weight, .. } = amounts.of(row);
            (key[0], key[1], sums[0]) = ((group >> 32) as u32, group as u32, weight);
            for (system, value) in values.iter().map(|values| values[row]).enumerate() {
                (key[2 + system], sums[1 + system]) =
                    if value.is_nan() { (0, 0.0) } else { (1, weight * value) };
            }
            self.rows.add(JointRow { key: &key, count, sums: &sums })?;
        }
        Ok(())
    }

    /// Counts one system's unweighted values if each is among the few that are known.
    fn add_known(&mut self, values: &[f64], simd: Backend) -> Result<bool> {
        let known = Vec::from_iter(self.rows.rows.iter().map(|row| value_in(row.key, 0)));
        let times =
            |known: f64| vectorized!(simd, |_| values.iter().map(|&x| u64::from(x == known)).sum());
        let counts: Vec<u64> = known.iter().copied().map(times).collect();
        if counts.iter().sum::<u64>() < values.len() as u64 {
            return Ok(false);
        }
        for (value, count) in known.into_iter().zip(counts) {
            self.rows.add(JointRow { key: &key_of(value), count, sums: &[count as f64; 2] })?;
        }
        Ok(true)
    }

    /// Turns the list into distinct rows or powers, which later rows are added to.
    fn end_list(&mut self, runtime: &Runtime) -> Result<()> {
        match self.listed.take() {
            Some(listed) if listed.are_surely_too_many() => {
                self.powers = Some(listed.all_powers(runtime)?)
            }
            Some(listed) => for_each_row(runtime, &listed.columns(), listed.amounts(), |row| {
                self.rows.add(row)
            })?,
            None => {}
        }
        Ok(())
    }

    fn add(
        &mut self,
        runtime: &Runtime,
        values: &[Vec<f64>],
        amounts: Amounts,
        most_repeats: usize,
    ) -> Result<()> {
        let known = self.rows.rows.len();
        let is_first = known == 0 && self.powers.is_none() && self.listed.is_none();
        if is_first
            && amounts.repeats.is_none()
            && repeats(values).is_some_and(|found| found <= most_repeats)
        {
            self.listed =
                Some(Listed { columns: vec![Default::default(); values.len()], weights: None });
        }
        if let Some(powers) = &mut self.powers {
            for (sum, series) in powers.iter_mut().zip(series(values.len())) {
                sum.add(&series.powers_in(values, amounts, runtime.simd));
            }
        } else if let Some(listed) = &mut self.listed {
            listed.extend(values, amounts.weights)?;
            if listed.len() > MOST_LISTED {
                self.end_list(runtime)?;
            }
        } else if !(values.len() == 1
            && amounts.are_plain()
            && known <= FEW
            && self.add_known(&values[0], runtime.simd)?)
        {
            for_each_row(runtime, values, amounts, |row| self.rows.add(row))?;
        }
        if self.rows.rows.len() > MAX_DISTINCT && self.powers.is_none() && !self.is_grouped {
            let rows = std::mem::replace(&mut self.rows, JointBuilder::new(0, 0));
            self.powers = Some(powers_of(runtime, &rows.rows)?);
        }
        Ok(())
    }
}

/// How many of the first system's first values repeat an earlier one, if there are enough.
fn repeats(values: &[Vec<f64>]) -> Option<usize> {
    let mut first = values[0].first_chunk::<SAMPLED>()?.map(f64::to_bits);
    first.sort_unstable();
    Some(first.windows(2).filter(|two| two[0] == two[1]).count())
}

/// Adds rows that have every value to the sums of their groups, which need no hashing.
fn add_by_code(
    (numbers, sums): &mut (Vec<u64>, Vec<f64>),
    values: &[Vec<f64>],
    amounts: Amounts,
    (groups, codes): (&[u64], &[u32]),
) -> Result<()> {
    let (lanes, known) = (2 + values.len(), numbers.len());
    let needed = codes.iter().max().map_or(0, |&code| code as usize + 1).max(known);
    memory::try_lengthen(numbers, needed)?;
    memory::try_lengthen(sums, needed * lanes)?;
    codes.iter().for_each(|&code| prefetch(sums.as_ptr().wrapping_add(code as usize * lanes)));
    for (row, &code) in codes.iter().enumerate() {
        let (group, weight) = (&mut sums[code as usize * lanes..][..lanes], amounts.of(row).mass);
        if group[0] == 0.0 {
            numbers[code as usize] = groups[row];
        }
        (group[0], group[1]) = (group[0] + 1.0, group[1] + weight);
        group[2..].iter_mut().zip(values).for_each(|(sum, column)| *sum += weight * column[row]);
    }
    Ok(())
}

fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}

impl ValueCounter {
    pub fn new(systems: usize, is_converted: bool) -> Self {
        let (values, assumes_share) = (vec![Vec::new(); systems], vec![false; systems]);
        Self { values, is_converted, assumes_share, ..Self::default() }
    }

    /// Adds [`Self::values`], which are those of the rows of `block`.
    pub fn add(&mut self, runtime: &Runtime, block: &Block) -> Result<()> {
        let (values, systems) = (&self.values[..], self.values.len());
        let order = &mut self.order;
        self.slices
            .resize_with(block.slice_count, || SliceValues::new(systems, block.groups.is_some()));
        // Slices may be many, so each lists its values only if they look continuous.
        let most_repeats = if block.slices.is_some() { 0 } else { SAMPLED - FEW - 1 };
        let by_group = &mut self.by_group;
        let codes = block.group_codes.filter(|_| {
            let is_whole =
                |column: &Vec<f64>| !column.iter().fold(false, |any, x| any | x.is_nan());
            block.slices.is_none() && block.amounts.repeats.is_none() && values.iter().all(is_whole)
        });
        let mut add =
            |slice: usize, values: &[Vec<f64>], amounts: Amounts, groups: Option<&[u64]>| {
                let slice = &mut self.slices[slice];
                for (seen, values) in slice.extents.iter_mut().zip(values) {
                    // A row of weight 0 says nothing of the range.
                    let weights = amounts.weights.filter(|weights| weights.contains(&0.0));
                    let counted = weights.map(|weights| {
                        let each = values.iter().zip(weights).filter(|own| *own.1 > 0.0);
                        Vec::from_iter(each.map(|own| *own.0))
                    });
                    let values = counted.as_ref().unwrap_or(values);
                    *seen = seen.with(vectorized!(runtime.simd, |_| extent(values)));
                }
                match (groups, codes) {
                    (Some(groups), Some(codes)) => {
                        add_by_code(by_group, values, amounts, (groups, codes))
                    }
                    (Some(groups), None) => slice.add_groups(values, amounts, groups),
                    (None, _) => slice.add(runtime, values, amounts, most_repeats),
                }
            };
        let Block { amounts, groups, .. } = *block;
        let Some(slices) = block.slices else {
            return add(0, values, amounts, groups);
        };
        order.clear();
        order.extend(0..slices.len());
        order.sort_by_key(|&row| slices[row]);
        order.chunk_by(|&a, &b| slices[a] == slices[b]).try_for_each(|rows| {
            let values = Vec::from_iter(values.iter().map(|own| pick(own, rows)));
            let (weights, repeats) = (
                amounts.weights.map(|all| pick(all, rows)),
                amounts.repeats.map(|all| pick(all, rows)),
            );
            let (amounts, groups) = (
                Amounts { weights: weights.as_deref(), repeats: repeats.as_deref() },
                groups.map(|all| pick(all, rows)),
            );
            add(block.slice(rows[0]), &values, amounts, groups.as_deref())
        })
    }

    /// The counts of each slice.
    pub fn finish(self, runtime: &Runtime) -> Result<Vec<ValueCounts>> {
        let ((numbers, sums), mut key) = (&self.by_group, vec![1; 2 + self.values.len()]);
        let each = self.slices.into_iter().map(|slice| {
            let kept = match (slice.powers, slice.listed) {
                (Some(powers), _) => KeptValues::Powers(powers),
                (_, Some(listed)) => KeptValues::Listed(listed),
                _ if slice.is_grouped => {
                    let mut rows = slice.rows.rows;
                    rows.reserve(numbers.len())?;
                    for (&number, sums) in
                        numbers.iter().zip(sums.chunks(key.len())).filter(|own| own.1[0] > 0.0)
                    {
                        (key[0], key[1]) = ((number >> 32) as u32, number as u32);
                        rows.push(JointRow { key: &key, count: sums[0] as u64, sums: &sums[1..] });
                    }
                    KeptValues::Groups(rows.sorted(runtime)?)
                }
                _ => KeptValues::Distinct(slice.rows.finish(runtime)?),
            };
            let extents = slice.extents.into_iter().zip(&self.assumes_share);
            let extents = extents.map(|(seen, &assumes_share)| Extent { assumes_share, ..seen });
            Ok(ValueCounts { kept, extents: extents.collect() })
        });
        each.collect()
    }
}

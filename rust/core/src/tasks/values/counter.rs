//! Gathers blocks of numbers on one thread.

use super::counts::{
    Extent, KeptValues, MAX_DISTINCT, Series, ValueCounts, key_of, powers_of, series, value_in,
};
use super::powers::Powers;
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::ingest::Input;
use crate::tally::{JointBuilder, JointRow, Sums};
use crate::tasks::state::Block;
use crate::{Result, vectorized};

/// So few distinct values are quicker to count by comparing a whole block with each.
const FEW: usize = 12;
/// After so many distinct rows, a long array is likely to pass [`MAX_DISTINCT`].
const MANY: usize = 1 << 13;
const MARK_BITS: u32 = 23;

pub struct ValueCounter {
    systems: usize,
    /// Whether the rows may well be enough to pass [`MAX_DISTINCT`].
    is_long: bool,
    slices: Vec<SliceValues>,
    /// See [`Extent::assumes_share`].
    pub(super) assumes_share: Vec<bool>,
    /// The values of one series, and the rows of a block by slice.
    scratch: (Vec<f64>, Vec<usize>),
}

/// The weights and the frequencies of some rows, where they have any.
#[derive(Clone, Copy, Default)]
struct Amounts<'a> {
    weights: Option<&'a [f64]>,
    frequencies: Option<&'a [u64]>,
}

impl Amounts<'_> {
    fn are_plain(self) -> bool {
        self.weights.is_none() && self.frequencies.is_none()
    }

    #[inline(always)]
    fn of(self, row: usize) -> Sums {
        Sums::repeated(
            self.weights.map_or(1.0, |all| all[row]),
            self.frequencies.map_or(1, |all| all[row]),
        )
    }
}

struct SliceValues {
    extents: Vec<Extent>,
    rows: JointBuilder,
    is_grouped: bool,
    /// Rows that wait to be hashed, in case they prove too many to be worth it.
    waiting: Option<Waiting>,
    powers: Option<Vec<Powers>>,
}

/// Each row marks one bit by its hash, so there are at least as many distinct rows as marks.
struct Waiting {
    values: Vec<Vec<f64>>,
    marks: Vec<u64>,
    marked: usize,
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
    let lanes = (0..16).map(|i| Extent {
        range: [low[i], high[i]],
        is_binary: odd[i] == 0.0,
        ..Extent::NONE
    });
    lanes.fold(Extent::NONE, Extent::with)
}

impl SliceValues {
    fn new(systems: usize, is_grouped: bool) -> Self {
        let rows = if is_grouped {
            JointBuilder::new(2 + systems, 1 + systems)
        } else {
            JointBuilder::new(2 * systems, 2)
        };
        Self { extents: vec![Extent::NONE; systems], rows, is_grouped, waiting: None, powers: None }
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

    fn add_distinct(&mut self, values: &[Vec<f64>], amounts: Amounts) -> Result<()> {
        let mut key = vec![[0; 2]; values.len()];
        for row in 0..values[0].len() {
            key.iter_mut().zip(values).for_each(|(key, values)| *key = key_of(values[row]));
            let Sums { rows, mass, squares } = amounts.of(row);
            self.rows.add(JointRow {
                key: key.as_flattened(),
                count: rows,
                sums: &[mass, squares],
            })?;
        }
        Ok(())
    }

    /// Counts one system's unweighted values if each is among the few that are known.
    fn add_known(&mut self, values: &[f64], simd: Backend) -> Result<bool> {
        let known = Vec::from_iter(self.rows.rows().iter().map(|row| value_in(row.key, 0)));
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

    /// Puts unweighted rows aside until their marks prove them too many, or fall too far behind.
    fn wait(
        &mut self,
        runtime: &Runtime,
        mut waiting: Waiting,
        values: &[Vec<f64>],
        scratch: &mut Vec<f64>,
    ) -> Result<()> {
        for row in 0..values[0].len() {
            let mix = |hash: u64, own: &Vec<f64>| {
                let [high, low] = key_of(own[row]).map(u64::from);
                (hash.rotate_left(23) ^ high << 32 ^ high ^ low).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            let bit = values.iter().fold(0, mix) >> (64 - MARK_BITS);
            let word = &mut waiting.marks[bit as usize / 64];
            waiting.marked += (!*word >> (bit % 64) & 1) as usize;
            *word |= 1 << (bit % 64);
        }
        waiting.values.iter_mut().zip(values).for_each(|(all, more)| all.extend(more));
        if waiting.marked > MAX_DISTINCT {
            let powers = self.powers.insert(powers_of(runtime, self.rows.rows())?);
            add_powers(powers, &waiting.values, Amounts::default(), scratch, runtime.simd);
        } else if waiting.values[0].len() > 4 * waiting.marked + MANY {
            self.add_distinct(&waiting.values, Amounts::default())?;
        } else {
            self.waiting = Some(waiting);
        }
        Ok(())
    }

    fn add(
        &mut self,
        runtime: &Runtime,
        values: &[Vec<f64>],
        amounts: Amounts,
        is_long: bool,
        scratch: &mut Vec<f64>,
    ) -> Result<()> {
        let known = self.rows.rows().len();
        if let Some(powers) = &mut self.powers {
            add_powers(powers, values, amounts, scratch, runtime.simd);
        } else if let Some(waiting) = self.waiting.take() {
            self.wait(runtime, waiting, values, scratch)?;
        } else if !(values.len() == 1
            && amounts.are_plain()
            && known <= FEW
            && self.add_known(&values[0], runtime.simd)?)
        {
            self.add_distinct(values, amounts)?;
            if is_long && amounts.are_plain() && known < MANY && self.rows.rows().len() >= MANY {
                let (values, marks) =
                    (vec![Vec::new(); values.len()], vec![0; 1 << (MARK_BITS - 6)]);
                self.waiting = Some(Waiting { values, marks, marked: 0 });
            }
        }
        self.check_limit(runtime)
    }

    fn check_limit(&mut self, runtime: &Runtime) -> Result<()> {
        if self.rows.rows().len() > MAX_DISTINCT && self.powers.is_none() && !self.is_grouped {
            let rows = std::mem::replace(&mut self.rows, JointBuilder::new(0, 0));
            self.powers = Some(powers_of(runtime, rows.rows())?);
        }
        Ok(())
    }
}

fn add_powers(
    powers: &mut [Powers],
    values: &[Vec<f64>],
    amounts: Amounts,
    scratch: &mut Vec<f64>,
    simd: Backend,
) {
    for (powers, series) in powers.iter_mut().zip(series(values.len())) {
        let own = match series {
            Series::Own([a, b]) if a == b => &values[a],
            _ => {
                scratch.clear();
                scratch.extend(
                    (0..values[0].len()).map(|row| series.of(|system| values[system][row])),
                );
                &*scratch
            }
        };
        if amounts.frequencies.is_none() {
            powers.add(&Powers::of(own, amounts.weights, simd));
            continue;
        }
        for (row, &value) in own.iter().enumerate() {
            let Sums { rows, mass, squares } = amounts.of(row);
            powers.add(&Powers::of_equal(value, rows, [mass, squares]));
        }
    }
}

impl ValueCounter {
    pub fn new(systems: usize, input: Input) -> Self {
        let is_long = !matches!(input, Input::Arrays { rows: ..=MAX_DISTINCT });
        Self {
            systems,
            is_long,
            slices: Vec::new(),
            assumes_share: vec![false; systems],
            scratch: Default::default(),
        }
    }

    /// Adds each system's values for the rows of `block`. NaN is a value that is left out.
    pub fn add(&mut self, runtime: &Runtime, values: &[Vec<f64>], block: &Block) -> Result<()> {
        let (systems, (scratch, order)) = (self.systems, &mut self.scratch);
        self.slices
            .resize_with(block.slice_count, || SliceValues::new(systems, block.groups.is_some()));
        let is_long = self.is_long && block.slices.is_none();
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
                match groups {
                    Some(groups) => slice.add_groups(values, amounts, groups),
                    None => slice.add(runtime, values, amounts, is_long, scratch),
                }
            };
        let Block { weights, frequencies, groups, .. } = *block;
        let Some(slices) = block.slices else {
            return add(0, values, Amounts { weights, frequencies }, groups);
        };
        order.clear();
        order.extend(0..slices.len());
        order.sort_by_key(|&row| slices[row]);
        order.chunk_by(|&a, &b| slices[a] == slices[b]).try_for_each(|rows| {
            let pick = |all: &[f64]| Vec::from_iter(rows.iter().map(|&row| all[row]));
            let [groups, frequencies] = [groups, frequencies]
                .map(|all| all.map(|all| Vec::from_iter(rows.iter().map(|&row| all[row]))));
            let (values, weights) =
                (Vec::from_iter(values.iter().map(|own| pick(own))), weights.map(pick));
            let amounts =
                Amounts { weights: weights.as_deref(), frequencies: frequencies.as_deref() };
            add(block.slice(rows[0]), &values, amounts, groups.as_deref())
        })
    }

    /// The counts of each slice.
    pub fn finish(self, runtime: &Runtime) -> Result<Vec<ValueCounts>> {
        let each = self.slices.into_iter().map(|mut slice| {
            if let Some(waiting) = slice.waiting.take() {
                slice.add_distinct(&waiting.values, Amounts::default())?;
                slice.check_limit(runtime)?;
            }
            let kept = match slice.powers {
                Some(powers) => KeptValues::Powers(powers),
                None if slice.is_grouped => KeptValues::Groups(slice.rows.finish(runtime)?),
                None => KeptValues::Distinct(slice.rows.finish(runtime)?),
            };
            let extents = slice.extents.into_iter().zip(&self.assumes_share);
            Ok(ValueCounts {
                kept,
                extents: extents
                    .map(|(seen, &assumes_share)| Extent { assumes_share, ..seen })
                    .collect(),
            })
        });
        each.collect()
    }
}

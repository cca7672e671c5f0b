//! The two ways to keep the counts of several systems, and the choice between them.
//!
//! Joint rows give any pair's cells on demand, but can grow with the rows. So a comparison changes to a
//! table for each pair once those are smaller, or once a few systems have many rows. Both forms give the
//! same results, and they add to each other.

use super::recoding::recode;
use super::{Cell, Cells, JointRow, JointRows, Sums};
use crate::prelude::*;

/// Where the truth stands in the key of a joint row. The slice and the group come before it, and
/// each system's prediction follows it.
pub const TRUTH: usize = 2;
/// Joint rows of fewer bytes are kept even where tables would be smaller.
const SMALL_BYTES: usize = 8 << 20;
/// Up to this many rows, either form is counted in a moment.
const FEW_ROWS: u64 = 1 << 15;

/// Either form gives the same cells for a system or a pair of systems.
#[derive(Clone)]
pub enum Storage {
    /// One table for each of [`pairs`]. Their size is bounded by the labels, whatever the rows.
    Pairs(Vec<Arc<Cells>>),
    /// Only for three systems or more. Their size grows with the systems, not with the pairs.
    Joint(Arc<Joint>),
}

/// Joint rows of labels. If the rows have weights, the two lanes sum those and their squares.
pub struct Joint {
    pub rows: JointRows,
    /// Whether any row holds each label, once that has been asked.
    pub(super) used: OnceLock<Vec<bool>>,
}

/// The two systems behind each table. A single system is paired with itself.
pub fn pairs(systems: usize) -> impl Iterator<Item = (usize, usize)> {
    let distinct = (0..systems).flat_map(move |a| (a + 1..systems).map(move |b| (a, b)));
    distinct.chain((systems == 1).then_some((0, 0)))
}

/// Whether there are so few pairs that a table for each is quicker to count than joint rows.
///
/// Rows with groups or slices are `placed`. Their tables are slower to count, and far larger.
pub fn tables_are_quicker(systems: usize, rows: u64, placed: bool) -> bool {
    systems <= 2 || (rows > FEW_ROWS && systems <= if placed { 4 } else { 10 })
}

/// Whether joint rows, in any order, take more memory than the tables would. A few pairs stand
/// for all.
pub fn tables_are_smaller(runtime: &Runtime, rows: &JointRows) -> Result<bool> {
    let (systems, sums_bytes) = (systems_of(rows), 8 + 8 * rows.lanes);
    let bytes = rows.len() * (4 * rows.width + sums_bytes);
    if bytes <= SMALL_BYTES {
        return Ok(false);
    }
    for a in [0, systems / 2, systems - 1] {
        let cells = cells_of(runtime, rows, a, (a + 1) % systems)?.len();
        if cells * (size_of::<Cell>() + sums_bytes) * systems * (systems - 1) / 2 > bytes {
            return Ok(false);
        }
    }
    Ok(true)
}

fn systems_of(rows: &JointRows) -> usize {
    rows.width - TRUTH - 1
}

impl JointRow<'_> {
    /// The sums of a joint row whose lanes, if it has any, sum the weights and their squares.
    #[inline(always)]
    pub fn weights(self) -> Sums {
        match *self.sums {
            [mass, squares] => Sums { rows: self.count, mass, squares },
            _ => Sums::unweighted(self.count),
        }
    }
}

fn cells_of(runtime: &Runtime, rows: &JointRows, a: usize, b: usize) -> Result<Cells> {
    Cells::from_fn(runtime, rows.len(), rows.lanes > 0, |index| {
        let row @ JointRow { key, .. } = rows.get(index);
        let preds = &key[TRUTH + 1..];
        Some(row.weights().of(Cell::new(key[0], key[1], key[TRUTH], preds[a], preds[b])))
    })
}

/// As [`recode`], for the key of a joint row.
pub(super) fn recode_key(key: &mut [u32], [labels, groups, slices]: [&[u32]; 3]) {
    let (place, own) = key.split_at_mut(TRUTH);
    let (slice, group) = place.split_at_mut(1);
    for (old, codes) in [(slice, slices), (group, groups), (own, labels)] {
        if !codes.is_empty() {
            old.iter_mut().for_each(|code| *code = codes[*code as usize]);
        }
    }
}

impl From<JointRows> for Storage {
    fn from(rows: JointRows) -> Self {
        Self::Joint(Arc::new(Joint { rows, used: OnceLock::new() }))
    }
}

impl Storage {
    /// The tables, or none if the rows are joint.
    pub fn tables(&self) -> &[Arc<Cells>] {
        if let Self::Pairs(tables) = self { tables } else { &[] }
    }

    pub fn joint(&self) -> Option<&JointRows> {
        if let Self::Joint(joint) = self { Some(&joint.rows) } else { None }
    }

    /// The number of joint rows, or of cells in one table.
    pub(super) fn len(&self) -> usize {
        self.joint().map_or_else(|| self.tables()[0].len(), JointRows::len)
    }

    pub(super) fn total_rows(&self) -> u64 {
        match self {
            Self::Pairs(tables) => tables[0].total_rows(),
            Self::Joint(joint) => joint.rows.iter().map(|row| row.count).sum(),
        }
    }

    /// The cells with system `a`'s predictions first and `b`'s second. Both are below `systems`.
    pub(super) fn table(
        &self,
        runtime: &Runtime,
        systems: usize,
        [a, b]: [usize; 2],
    ) -> Result<Arc<Cells>> {
        let tables = match self {
            Self::Pairs(tables) => tables,
            Self::Joint(joint) => return cells_of(runtime, &joint.rows, a, b).map(Arc::new),
        };
        // One system is read from the first table that has it.
        let pair = if a == b { (0, a.max(1).min(systems - 1)) } else { (a.min(b), a.max(b)) };
        let earlier = pair.0 * (2 * systems - pair.0 - 1) / 2;
        let cells = &tables[earlier + (pair.1 - pair.0).saturating_sub(1)];
        if pair == (a, b) {
            return Ok(cells.clone());
        }
        let pred = |cell: Cell, system| if system == pair.0 { cell.a() } else { cell.b() };
        let pick =
            |cell: Cell| Some(cell.with_labels([cell.truth(), pred(cell, a), pred(cell, b)]));
        cells.remap(runtime, pick).map(Arc::new)
    }

    pub(super) fn to_tables(&self, runtime: &Runtime) -> Result<Vec<Arc<Cells>>> {
        let Some(rows) = self.joint() else { return Ok(self.tables().to_vec()) };
        let table = |(a, b)| cells_of(runtime, rows, a, b).map(Arc::new);
        pairs(systems_of(rows)).map(table).collect()
    }

    /// The sum of two tallies' counts, after each is recoded in a way that keeps its order.
    pub(super) fn sum(
        runtime: &Runtime,
        [left, right]: [&Self; 2],
        codes: [[&[u32]; 3]; 2],
    ) -> Result<Self> {
        if let (Some(left), Some(right)) = (left.joint(), right.joint()) {
            let recode = |side: usize, key: &mut [u32]| recode_key(key, codes[side]);
            return JointRows::sum(runtime, [left, right], recode).map(Self::from);
        }
        let side = |side: usize| move |cell| recode(cell, codes[side]);
        let both = left.to_tables(runtime)?.into_iter().zip(right.to_tables(runtime)?);
        let sums = both.map(|(left, right)| {
            Cells::sum(runtime, (&left, side(0)), (&right, side(1))).map(Arc::new)
        });
        sums.collect::<Result<_>>().map(Self::Pairs)
    }

    /// The same rows under new codes for the labels, groups and slices, which may coincide.
    pub(super) fn recoded(&self, runtime: &Runtime, codes: [&[u32]; 3]) -> Result<Self> {
        if let Some(rows) = self.joint() {
            let rows = rows.part(0..rows.len())?;
            return rows.recoded(runtime, |key| recode_key(key, codes)).map(Self::from);
        }
        let moved = |cell| Some(recode(cell, codes));
        let tables = self.tables().iter().map(|cells| cells.remap(runtime, moved).map(Arc::new));
        tables.collect::<Result<_>>().map(Self::Pairs)
    }

    /// The same rows, in which system `i` is the one that was `places[i]`.
    pub(super) fn reordered(&self, runtime: &Runtime, places: &[usize]) -> Result<Self> {
        let Some(rows) = self.joint() else {
            let table = |(a, b)| self.table(runtime, places.len(), [places[a], places[b]]);
            return pairs(places.len()).map(table).collect::<Result<_>>().map(Self::Pairs);
        };
        let mut old = vec![0; places.len()];
        let reorder = |key: &mut [u32]| {
            old.copy_from_slice(&key[TRUTH + 1..]);
            key[TRUTH + 1..].iter_mut().zip(places).for_each(|(pred, &place)| *pred = old[place]);
        };
        rows.part(0..rows.len())?.recoded(runtime, reorder).map(Self::from)
    }

    /// The rows of one slice as if there were no others, and the old codes of the groups that
    /// they have, which are now numbered from 0.
    pub(super) fn slice(&self, runtime: &Runtime, slice: u32) -> Result<(Self, Vec<u32>)> {
        let mut groups: Vec<_> = match self {
            Self::Pairs(tables) => {
                tables[0].in_slice(slice).map(|index| tables[0].get(index).cell.group()).collect()
            }
            Self::Joint(joint) => {
                joint.rows.starting_with(slice).map(|index| joint.rows.get(index).key[1]).collect()
            }
        };
        groups.dedup();
        let position = |group: u32| groups.partition_point(|&other| other < group) as u32;
        if let Some(rows) = self.joint() {
            let lift = |key: &mut [u32]| (key[0], key[1]) = (0, position(key[1]));
            let own = rows.part(rows.starting_with(slice))?.recoded(runtime, lift)?;
            return Ok((own.into(), groups));
        }
        let tables = self.tables().iter().map(|cells| {
            let own = cells.in_slice(slice);
            let lifted = |index| {
                let entry = cells.get(own.start + index);
                Some(entry.sums.of(entry.cell.with_place(0, position(entry.cell.group()))))
            };
            Cells::from_fn(runtime, own.len(), cells.is_weighted(), lifted).map(Arc::new)
        });
        Ok((Self::Pairs(tables.collect::<Result<_>>()?), groups))
    }
}

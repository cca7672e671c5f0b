//! The distinct cells of some rows, and how often each occurred.

use std::sync::Arc;

use super::coded::{Table, gather};
use super::recoding::{Sorted, bools_as_numbers, keep_used, recode, union};
use super::{Cell, Cells, Entry};
use crate::base::options::{GROUPS, SLICES};
use crate::base::parallel::Runtime;
use crate::labels::{Label, MAX_LABELS};
use crate::{Result, refuse};

/// Immutable, and the same whatever the order of the rows: each list of labels is sorted.
///
/// Ignored and missing values are labels like any other here.
#[derive(Clone, Debug)]
pub struct Tally {
    pub labels: Arc<[Label]>,
    /// Empty if the rows have none, as is `slices`.
    pub groups: Arc<[Label]>,
    pub slices: Arc<[Label]>,
    pub systems: usize,
    /// One for each of [`pairs`].
    pub tables: Vec<Arc<Cells>>,
    pub rows: u64,
}

/// The two systems behind each table. A joint table of many systems would grow with the rows.
pub fn pairs(systems: usize) -> impl Iterator<Item = (usize, usize)> {
    let distinct = (0..systems).flat_map(move |a| (a + 1..systems).map(move |b| (a, b)));
    distinct.chain((systems == 1).then_some((0, 0)))
}

/// How many codes each column of a cell has, from the numbers of labels, groups and slices.
pub(crate) fn sizes([labels, groups, slices]: [usize; 3], systems: usize) -> [usize; 5] {
    [slices, groups, labels, labels, if systems > 1 { labels } else { 0 }]
}

/// What one thread counted.
#[derive(Default)]
pub(crate) struct Share {
    pub tables: Vec<Table>,
    /// Where its labels, groups and slices stand in the common lists; empty if it used those.
    pub codes: [Vec<u32>; 3],
}

impl Tally {
    /// Counts are handed to users as signed 64-bit integers.
    pub const MAX_ROWS: u64 = i64::MAX as u64;

    pub fn empty(systems: usize) -> Self {
        let (labels, groups, slices) = Default::default();
        let tables = pairs(systems).map(|_| Arc::default()).collect();
        Self { labels, groups, slices, systems, tables, rows: 0 }
    }

    /// Builds a tally from lists of distinct labels, groups and slices, in any order.
    pub(crate) fn from_shares(
        runtime: &Runtime,
        [labels, groups, slices]: [Vec<Label>; 3],
        shares: Vec<Share>,
        systems: usize,
    ) -> Result<Self> {
        let sizes = sizes([&labels, &groups, &slices].map(Vec::len), systems);
        let sorted = |list| Sorted::of(runtime, list);
        let (labels, groups, slices) = (sorted(labels)?, sorted(groups)?, sorted(slices)?);
        let recoded = |share: &Share| {
            let [of_labels, of_groups, of_slices] = &share.codes;
            [labels.codes_of(of_labels), groups.codes_of(of_groups), slices.codes_of(of_slices)]
        };
        let codes: Vec<_> = shares.iter().map(recoded).collect();
        let mut shares: Vec<_> = shares.into_iter().map(|share| share.tables.into_iter()).collect();
        let tables = pairs(systems).map(|_| {
            let tables: Vec<_> = shares.iter_mut().filter_map(Iterator::next).collect();
            let piles = tables
                .iter()
                .zip(&codes)
                .flat_map(|(table, codes)| table.piles(codes.each_ref().map(|codes| &**codes)));
            let weighted = tables.iter().any(|table| table.weighted);
            gather(runtime, runtime.threads, &piles.collect::<Vec<_>>(), sizes, weighted)
                .map(Arc::new)
        });
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let rows = tables[0].total_rows();
        Ok(Self {
            labels: labels.list,
            groups: groups.list,
            slices: slices.list,
            systems,
            tables,
            rows,
        })
    }

    /// The tally of one system from the count of each (truth, prediction).
    pub fn from_counts(
        runtime: &Runtime,
        labels: Vec<Label>,
        counts: &[([u32; 2], u64)],
    ) -> Result<Self> {
        Self::checked_rows(counts.iter().map(|(_, rows)| *rows))?;
        let filled = counts.iter().filter(|(_, rows)| *rows > 0);
        let entries = filled.map(|&([t, p], rows)| Entry::unweighted(Cell::plain(t, p), rows));
        let share = Share { tables: vec![Table::holding(entries, false)], ..Share::default() };
        Self::from_shares(runtime, [labels, vec![], vec![]], vec![share], 1)
    }

    pub fn checked_rows(counts: impl IntoIterator<Item = u64>) -> Result<u64> {
        match counts.into_iter().try_fold(0_u64, u64::checked_add) {
            Some(rows @ ..=Self::MAX_ROWS) => Ok(rows),
            _ => refuse!(
                "the counts add up to more than {} rows", Self::MAX_ROWS; "scale them down"
            ),
        }
    }

    /// What it costs to merge this tally with another.
    pub fn size(&self) -> usize {
        self.tables[0].len() + self.labels.len()
    }

    /// Fails unless the two can be added.
    pub fn check_fits(&self, other: &Self) -> Result<()> {
        let columns =
            [(GROUPS, &self.groups, &other.groups), (SLICES, &self.slices, &other.slices)];
        for (option, mine, theirs) in columns {
            if mine.is_empty() != theirs.is_empty() {
                refuse!("some rows have {option} and others do not"; "give it for all or for none");
            }
        }
        Ok(())
    }

    pub fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        if self.rows == 0 || other.rows == 0 {
            return Ok(if self.rows == 0 { other.clone() } else { self.clone() });
        }
        self.check_fits(other)?;
        let rows = Self::checked_rows([self.rows, other.rows])?;
        let (labels, label_codes) = union(&self.labels, &other.labels)?;
        let (groups, group_codes) = union(&self.groups, &other.groups)?;
        let (slices, slice_codes) = union(&self.slices, &other.slices)?;
        if labels.len().max(slices.len()) > MAX_LABELS || groups.len() > i32::MAX as usize {
            refuse!("there are more than {MAX_LABELS} distinct labels"; "check for an id column");
        }
        let side = |i: usize| {
            let codes = [&label_codes[i][..], &group_codes[i], &slice_codes[i]];
            move |cell| recode(cell, codes)
        };
        let tables = self.tables.iter().zip(&other.tables).map(|(mine, theirs)| {
            Cells::sum(runtime, (mine, side(0)), (theirs, side(1))).map(Arc::new)
        });
        Ok(Self { labels, groups, slices, tables: tables.collect::<Result<_>>()?, rows, ..*self })
    }

    /// The same rows, with `True` and 1 as one group or slice. For classes a view sees to that.
    pub(crate) fn with_one_spelling(self: Arc<Self>, runtime: &Runtime) -> Result<Arc<Self>> {
        let (groups, of_groups) = bools_as_numbers(&self.groups)?;
        let (slices, of_slices) = bools_as_numbers(&self.slices)?;
        if of_groups.is_empty() && of_slices.is_empty() {
            return Ok(self);
        }
        let moved = |cell| Some(recode(cell, [&[], &of_groups, &of_slices]));
        let tables = self.tables.iter().map(|cells| cells.remap(runtime, moved).map(Arc::new));
        let tables = tables.collect::<Result<_>>()?;
        Ok(Arc::new(Self { groups, slices, tables, labels: self.labels.clone(), ..*self }))
    }

    /// The cells with system `a`'s predictions first and `b`'s second. The two may be one system.
    pub fn table(&self, runtime: &Runtime, a: usize, b: usize) -> Result<Arc<Cells>> {
        let mut tables = pairs(self.systems).zip(&self.tables);
        let holds = |(x, y), system| system == x || system == y;
        let Some((pair, cells)) = tables.find(|(pair, _)| holds(*pair, a) && holds(*pair, b))
        else {
            refuse!("there are only {} systems", self.systems);
        };
        if pair == (a, b) {
            return Ok(cells.clone());
        }
        let pred = |cell: Cell, system| if system == pair.0 { cell.a() } else { cell.b() };
        let pick =
            |cell: Cell| Some(cell.with_labels([cell.truth(), pred(cell, a), pred(cell, b)]));
        cells.remap(runtime, pick).map(Arc::new)
    }

    /// The tally that one system would have got alone.
    pub fn system(&self, runtime: &Runtime, system: usize) -> Result<Self> {
        let cells = self.table(runtime, system, system)?;
        // Only other systems' labels go: a slice keeps those that none of its rows has.
        let mut used = vec![true; self.labels.len()];
        let of_any = self.tables.iter().take(self.systems - 1).flat_map(|cells| cells.iter());
        of_any.flat_map(|e| e.cell.labels()).for_each(|code| used[code as usize] = false);
        cells.iter().flat_map(|e| e.cell.labels()).for_each(|code| used[code as usize] = true);
        let (labels, codes) = keep_used(&self.labels, &used);
        let compact = |cell: Cell| Some(cell.with_labels(cell.labels().map(|c| codes[c as usize])));
        let tables = vec![Arc::new(cells.remap(runtime, compact)?)];
        Ok(Self { labels, systems: 1, tables, ..self.clone() })
    }

    /// The rows of one slice. It keeps every label, so that options may name one that it lacks.
    pub fn slice(&self, runtime: &Runtime, slice: u32) -> Result<Self> {
        let tables = self.tables.iter().map(|cells| cells.slice(runtime, slice).map(Arc::new));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        Ok(Self { slices: Arc::default(), rows: tables[0].total_rows(), tables, ..self.clone() })
    }
}

//! The distinct cells of some rows, and how often each occurred.

use std::sync::Arc;

use super::{Cell, Cells, Entry};
use crate::labels::{Label, MAX_LABELS};
use crate::parallel::Runtime;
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

impl Tally {
    /// Counts are handed to users as signed 64-bit integers.
    pub const MAX_ROWS: u64 = i64::MAX as u64;

    pub fn empty(systems: usize) -> Self {
        let (labels, groups, slices) = Default::default();
        let tables = pairs(systems).map(|_| Arc::default()).collect();
        Self { labels, groups, slices, systems, tables, rows: 0 }
    }

    /// Builds a tally from entries in any order, coded by lists of distinct labels in any order.
    pub fn from_entries<E: Iterator<Item = Entry>>(
        runtime: &Runtime,
        [labels, groups, slices]: [Vec<Label>; 3],
        tables: impl Iterator<Item = E>,
        systems: usize,
        weighted: bool,
    ) -> Result<Self> {
        let (labels, groups, slices) = (
            Recoded::sorted(runtime, labels)?,
            Recoded::sorted(runtime, groups)?,
            Recoded::sorted(runtime, slices)?,
        );
        let codes = [&labels.codes[..], &groups.codes, &slices.codes];
        let tables = tables.map(|entries| {
            let entries = entries.map(|entry| Entry { cell: recode(entry.cell, codes), ..entry });
            Cells::collect(runtime, entries, weighted).map(Arc::new)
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
        Self::from_entries(runtime, [labels, vec![], vec![]], [entries].into_iter(), 1, false)
    }

    pub fn checked_rows(counts: impl IntoIterator<Item = u64>) -> Result<u64> {
        match counts.into_iter().try_fold(0_u64, u64::checked_add) {
            Some(rows @ ..=Self::MAX_ROWS) => Ok(rows),
            _ => refuse!("the counts add up to more than {} rows; scale them down", Self::MAX_ROWS),
        }
    }

    /// What it costs to merge this tally with another.
    pub fn size(&self) -> usize {
        self.tables[0].len() + self.labels.len()
    }

    /// Fails unless the two can be added.
    pub fn check_fits(&self, other: &Self) -> Result<()> {
        let columns =
            [("groups=", &self.groups, &other.groups), ("slices=", &self.slices, &other.slices)];
        for (option, mine, theirs) in columns {
            if mine.is_empty() != theirs.is_empty() {
                refuse!("some rows have {option} and others do not; give it for all or for none");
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
        let (labels, label_codes) = union(&self.labels, &other.labels);
        let (groups, group_codes) = union(&self.groups, &other.groups);
        let (slices, slice_codes) = union(&self.slices, &other.slices);
        if labels.len().max(slices.len()) > MAX_LABELS || groups.len() > i32::MAX as usize {
            refuse!("there are more than {MAX_LABELS} distinct labels; check for an id column");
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
        let tables = self.tables.iter().map(|cells| {
            let lift = |e: Entry| Entry { cell: e.cell.with_place(0, e.cell.group()), ..e };
            Cells::collect(runtime, cells.in_slice(slice).map(lift), cells.is_weighted())
        });
        let tables = tables.map(|cells| cells.map(Arc::new)).collect::<Result<Vec<_>>>()?;
        Ok(Self { slices: Arc::default(), rows: tables[0].total_rows(), tables, ..self.clone() })
    }
}

/// A sorted list of labels, and the place in it of each code of an earlier list.
struct Recoded {
    list: Arc<[Label]>,
    codes: Vec<u32>,
}

impl Recoded {
    fn sorted(runtime: &Runtime, labels: Vec<Label>) -> Result<Self> {
        let mut coded: Vec<(Label, u32)> = labels.into_iter().zip(0..).collect();
        runtime.sort_by(&mut coded, |x, y| x.0.cmp(&y.0))?;
        let mut codes = vec![0; coded.len()];
        coded.iter().zip(0..).for_each(|((_, old), new)| codes[*old as usize] = new);
        Ok(Self { list: coded.into_iter().map(|(label, _)| label).collect(), codes })
    }
}

/// An empty list of codes leaves them as they are.
#[inline(always)]
fn recode(cell: Cell, [labels, groups, slices]: [&[u32]; 3]) -> Cell {
    let new = |codes: &[u32], code: u32| codes.get(code as usize).copied().unwrap_or(code);
    let [truth, a, b] = cell.labels().map(|code| new(labels, code));
    Cell::new(new(slices, cell.slice()), new(groups, cell.group()), truth, a, b)
}

/// Joins two sorted lists, and says where the labels of each went.
fn union(left: &Arc<[Label]>, right: &Arc<[Label]>) -> (Arc<[Label]>, [Vec<u32>; 2]) {
    if left == right {
        return (left.clone(), Default::default());
    }
    let (mut all, mut codes) = (Vec::new(), [Vec::new(), Vec::new()]);
    loop {
        let heads = [left.get(codes[0].len()), right.get(codes[1].len())];
        let Some(next) = heads.into_iter().flatten().min() else { return (all.into(), codes) };
        for (codes, _) in codes.iter_mut().zip(heads).filter(|(_, head)| *head == Some(next)) {
            codes.push(all.len() as u32);
        }
        all.push(next.clone());
    }
}

fn keep_used(labels: &[Label], used: &[bool]) -> (Arc<[Label]>, Vec<u32>) {
    let kept = labels.iter().zip(used).filter(|(_, used)| **used).map(|(label, _)| label.clone());
    let codes =
        used.iter().scan(0, |next, &used| Some(std::mem::replace(next, *next + u32::from(used))));
    (kept.collect(), codes.collect())
}

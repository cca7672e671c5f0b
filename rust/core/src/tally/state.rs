//! The distinct cells of some rows, and how often each occurred.

use super::coded::{TableBuilder, gather};
use super::recoding::{SortedLabels, bools_as_numbers, keep_used, union};
use super::storage::{TRUTH, recode_key, tables_are_quicker, tables_are_smaller};
use super::{Cell, Cells, JointBuilder, Part, Storage, pairs};
use crate::base::options::{GROUPS, SLICES};
use crate::labels::{MAX_LABELS, combination};
use crate::prelude::*;

/// Immutable, and the same whatever the order of the rows: each list of labels is sorted.
///
/// Ignored and missing values are labels like any other here.
#[derive(Clone)]
pub struct Tally {
    pub labels: Arc<[Label]>,
    /// Empty if the rows have none, as is `slices`.
    pub groups: Arc<[Label]>,
    pub slices: Arc<[Label]>,
    pub systems: usize,
    pub storage: Storage,
    pub rows: u64,
}

/// How many codes each column of a cell has, from the numbers of labels, groups and slices.
pub(crate) fn sizes([labels, groups, slices]: [usize; 3], systems: usize) -> [usize; 5] {
    [slices, groups, labels, labels, if systems > 1 { labels } else { 0 }]
}

/// Fails unless two parts agree on whether their rows have groups, and slices.
pub(crate) fn check_same_keys(mine: [bool; 2], theirs: [bool; 2]) -> Result<()> {
    if let Some(differing) = (0..2).find(|&key| mine[key] != theirs[key]) {
        let option = [GROUPS, SLICES][differing];
        refuse!("some rows have {option} and others do not"; "give it for all or for none");
    }
    Ok(())
}

/// What one thread counted.
#[derive(Default)]
pub(crate) struct ThreadCounts {
    /// One for each of [`pairs`].
    pub tables: Vec<TableBuilder>,
    /// Where its labels, groups and slices stand in the common lists; empty if it used those.
    pub codes: [Vec<u32>; 3],
}

impl Tally {
    /// Counts are handed to users as signed 64-bit integers.
    pub const MAX_ROWS: u64 = i64::MAX as u64;

    pub fn empty(systems: usize) -> Self {
        let storage = Storage::Pairs(vec![Arc::default(); pairs(systems).count()]);
        Self::new(Default::default(), systems, storage)
    }

    /// A tally of sorted labels, groups and slices, and of counts in their codes.
    pub(crate) fn new(lists: [Arc<[Label]>; 3], systems: usize, storage: Storage) -> Self {
        let [labels, groups, slices] = lists;
        Self { labels, groups, slices, systems, rows: storage.total_rows(), storage }
    }

    /// Builds a tally from joint rows and their distinct labels, groups and slices, in any order.
    pub(crate) fn from_joint(
        runtime: &Runtime,
        lists: [Vec<Label>; 3],
        rows: JointBuilder,
    ) -> Result<Self> {
        let [labels, groups, slices] = lists.map(|list| SortedLabels::of(runtime, list));
        let lists = [labels?, groups?, slices?];
        let codes = lists.each_ref().map(|list| &list.codes[..]);
        let rows = rows.rows.recoded(runtime, |key| recode_key(key, codes))?;
        let systems = rows.width - TRUTH - 1;
        Self::new(lists.map(|sorted| sorted.list), systems, rows.into()).in_best_storage(runtime)
    }

    /// Trades joint rows for tables once those are better. Nothing can trade them back.
    fn in_best_storage(self, runtime: &Runtime) -> Result<Self> {
        let placed = !self.groups.is_empty() || !self.slices.is_empty();
        if let Some(rows) = self.storage.joint()
            && (tables_are_quicker(self.systems, self.rows, placed)
                || tables_are_smaller(runtime, rows)?)
        {
            return Ok(Self { storage: Storage::Pairs(self.storage.to_tables(runtime)?), ..self });
        }
        Ok(self)
    }

    /// Builds a tally from lists of distinct labels, groups and slices, in any order.
    pub(crate) fn from_threads(
        runtime: &Runtime,
        [labels, groups, slices]: [Vec<Label>; 3],
        threads: Vec<ThreadCounts>,
        systems: usize,
    ) -> Result<Self> {
        let sizes = sizes([&labels, &groups, &slices].map(Vec::len), systems);
        let sorted = |list| SortedLabels::of(runtime, list);
        let (labels, groups, slices) = (sorted(labels)?, sorted(groups)?, sorted(slices)?);
        let recoded = |thread: &ThreadCounts| {
            let [of_labels, of_groups, of_slices] = &thread.codes;
            [labels.codes_of(of_labels), groups.codes_of(of_groups), slices.codes_of(of_slices)]
        };
        let codes: Vec<_> = threads.iter().map(recoded).collect();
        let mut threads: Vec<_> =
            threads.into_iter().map(|thread| thread.tables.into_iter()).collect();
        let tables = pairs(systems).map(|_| {
            let tables: Vec<_> = threads.iter_mut().filter_map(Iterator::next).collect();
            let codes = codes.iter().map(|own| own.each_ref().map(|codes| &**codes));
            let sources = tables.iter().zip(codes).flat_map(|(table, codes)| table.sources(codes));
            let weighted = tables.iter().any(|table| table.weighted);
            let rows = tables.iter().map(|table| table.rows).sum();
            gather(runtime, &Vec::from_iter(sources), sizes, (rows, weighted)).map(Arc::new)
        });
        let storage = Storage::Pairs(tables.collect::<Result<_>>()?);
        Ok(Self::new([labels.list, groups.list, slices.list], systems, storage))
    }

    pub fn checked_rows(counts: impl IntoIterator<Item = u64>) -> Result<u64> {
        match counts.into_iter().try_fold(0_u64, u64::checked_add) {
            Some(rows @ ..=Self::MAX_ROWS) => Ok(rows),
            _ => refuse!(
                "the counts add up to more than {} rows", Self::MAX_ROWS; "scale them down"
            ),
        }
    }

    /// The same rows, with `True` and 1 as one group or slice. A view does the same for classes.
    pub(crate) fn with_one_spelling(self: Arc<Self>, runtime: &Runtime) -> Result<Arc<Self>> {
        let (groups, of_groups) = bools_as_numbers(&self.groups)?;
        let (slices, of_slices) = bools_as_numbers(&self.slices)?;
        if of_groups.is_empty() && of_slices.is_empty() {
            return Ok(self);
        }
        let storage = self.storage.recoded(runtime, [&[], &of_groups, &of_slices])?;
        Ok(Arc::new(Self { groups, slices, storage, labels: self.labels.clone(), ..*self }))
    }

    /// The cells with system `a`'s predictions first and `b`'s second. The two may be one system.
    pub fn table(&self, runtime: &Runtime, a: usize, b: usize) -> Result<Arc<Cells>> {
        self.storage.table(runtime, self.systems, [a, b])
    }

    /// The same rows, in which system `i` is the one that was `places[i]`.
    pub fn reordered(&self, runtime: &Runtime, places: &[usize]) -> Result<Self> {
        Ok(Self { storage: self.storage.reordered(runtime, places)?, ..self.clone() })
    }

    /// Each truth with each prediction that some system gave it, at least once.
    pub fn outcomes(&self) -> impl Iterator<Item = [u32; 2]> {
        // The first system's tables hold every system.
        let tables = self.storage.tables().iter().take(self.systems.max(2) - 1);
        let cells = tables.flat_map(|cells| cells.iter().map(|entry| entry.cell));
        let rows = self.storage.joint().into_iter().flat_map(|rows| rows.iter());
        let of_rows = rows
            .flat_map(|row| row.key[TRUTH + 1..].iter().map(move |&pred| [row.key[TRUTH], pred]));
        cells.flat_map(|cell| [[cell.truth(), cell.a()], [cell.truth(), cell.b()]]).chain(of_rows)
    }

    /// How many rows have a truth whose code is `wanted`.
    pub fn rows_with_truth(&self, wanted: impl Fn(u32) -> bool) -> u64 {
        match self.storage.joint() {
            Some(rows) => rows.iter().filter(|r| wanted(r.key[TRUTH])).map(|r| r.count).sum(),
            None => {
                let entries = self.storage.tables()[0].iter();
                entries.filter(|e| wanted(e.cell.truth())).map(|e| e.sums.rows).sum()
            }
        }
    }

    /// Whether a system's prediction is ever the true label, as that was given.
    pub fn has_hit(&self, system: usize) -> bool {
        if let Some(rows) = self.storage.joint() {
            return rows.iter().any(|row| row.key[TRUTH] == row.key[TRUTH + 1 + system]);
        }
        // The first tables pair system 0 with each of the others.
        let mut entries = self.storage.tables()[system.saturating_sub(1)].iter();
        entries.any(|own| own.cell.truth() == own.cell.labels()[1 + system.min(1)])
    }

    /// At least how many rows hold `label` in some column. It is exact up to two rows.
    pub fn rows_with(&self, label: &Label) -> u64 {
        let Ok(code) = self.labels.binary_search(label).map(|code| code as u32) else { return 0 };
        if let Some(rows) = self.storage.joint() {
            return rows.iter().filter(|r| r.key[TRUTH..].contains(&code)).map(|r| r.count).sum();
        }
        let holding = |cells: &Arc<Cells>| {
            cells.iter().filter(|e| e.cell.labels().contains(&code)).map(|e| e.sums.rows).sum()
        };
        self.storage.tables().iter().map(holding).max().unwrap_or(0)
    }

    /// Whether any row holds each label.
    fn used_labels(&self) -> Vec<bool> {
        let find = || {
            let mut used = vec![false; self.labels.len()];
            self.outcomes().flatten().for_each(|code| used[code as usize] = true);
            used
        };
        match &self.storage {
            Storage::Joint(joint) => joint.used.get_or_init(find).clone(),
            Storage::Pairs(_) => find(),
        }
    }

    /// The tally that one system would have got alone.
    pub fn system(&self, runtime: &Runtime, system: usize) -> Result<Self> {
        let (mut labels, mut cells) = (self.labels.clone(), self.table(runtime, system, system)?);
        let mut kept = vec![false; labels.len()];
        cells.iter().flat_map(|e| e.cell.labels()).for_each(|code| kept[code as usize] = true);
        if kept.contains(&false) {
            // Only other systems' labels go: a slice keeps those that none of its rows has.
            kept.iter_mut().zip(self.used_labels()).for_each(|(kept, used)| *kept |= !used);
        }
        if kept.contains(&false) {
            let codes;
            (labels, codes) = keep_used(&labels, &kept);
            let compact =
                |cell: Cell| Some(cell.with_labels(cell.labels().map(|c| codes[c as usize])));
            cells = cells.remap(runtime, compact)?.into();
        }
        let lists = [labels, self.groups.clone(), self.slices.clone()];
        Ok(Self::new(lists, 1, Storage::Pairs(vec![cells])))
    }

    /// The rows of one slice. It keeps every label, so that options may name one that it lacks.
    pub fn slice(&self, runtime: &Runtime, slice: u32) -> Result<Self> {
        let (storage, groups) = self.storage.slice(runtime, slice)?;
        let groups = groups.iter().filter_map(|&code| self.groups.get(code as usize)).cloned();
        let lists = [self.labels.clone(), groups.collect(), Arc::default()];
        Ok(Self::new(lists, self.systems, storage))
    }
}

impl Part for Tally {
    fn size(&self) -> usize {
        self.storage.len() + self.labels.len()
    }

    fn check_fits(&self, other: &Self) -> Result<()> {
        let columns = |tally: &Self| [!tally.groups.is_empty(), !tally.slices.is_empty()];
        check_same_keys(columns(self), columns(other))?;
        let firsts = self.slices.first().zip(other.slices.first());
        firsts.map_or(Ok(()), |(mine, theirs)| combination::check_same_columns(mine, theirs))
    }

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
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
        let codes = [0, 1].map(|i| [&label_codes[i][..], &group_codes[i], &slice_codes[i]]);
        let storage = Storage::sum(runtime, [&self.storage, &other.storage], codes)?;
        Self { labels, groups, slices, storage, rows, ..*self }.in_best_storage(runtime)
    }
}

//! A tally as the user sees it: rows skipped, labels renamed, and classes before other labels.
//!
//! The options are applied last, so shards agree even when one of them lacks a label. Where they change
//! nothing, the view shares the tally's labels and cells.

use super::class_order::{ClassOrder, Use};
use super::label_index::{LabelIndex, LabelList};
use crate::labels::{Resolver, Role};
use crate::prelude::*;
use crate::tally::{Cell, Cells, Entry, Tally};

pub struct View {
    pub resolver: Arc<Resolver>,
    pub tally: Arc<Tally>,
    /// The classes, then the ignored, unknown and missing values that were predicted.
    pub labels: LabelList,
    /// The [key](crate::labels::Resolved::key) of each label.
    keys: LabelList,
    pub classes: usize,
    /// Whether `labels=` or the classes themselves make them evenly spaced steps of a scale.
    pub is_scale: bool,
    /// How many declared classes [`Self::without_absent`] has left out.
    pub absent: usize,
    /// The counted rows, coded by position in `labels`.
    pub cells: Arc<Cells>,
    /// The same, summed over slices and groups.
    pub flat: Arc<Cells>,
    pub rows: u64,
}

impl View {
    /// A view that also has the labels which `uses` marks, and the position of each tally label.
    pub(super) fn new(
        runtime: &Runtime,
        resolver: Arc<Resolver>,
        label_index: &LabelIndex,
        tally: Arc<Tally>,
        [a, b]: [usize; 2],
        mut uses: Vec<Use>,
    ) -> Result<(Self, Vec<u32>)> {
        let (known, cells) = (&label_index.known, tally.table(runtime, a, b)?);
        // Apart from the rest, the roles of a million labels stay in the cache.
        let roles = Vec::from_iter(known.iter().map(|label| label.role));
        let skips_any = roles.iter().any(|&role| resolver.skips(role, role));
        let counted = |cell: Cell| {
            !skips_any || {
                let [truth, a, b] = cell.labels().map(|code| roles[code as usize]);
                !resolver.skips(truth, a) && !resolver.skips(truth, b)
            }
        };
        let flat = match tally.groups.is_empty() && tally.slices.is_empty() {
            true => cells.clone(),
            false => Arc::new(cells.flattened(runtime, tally.labels.len(), a == b)?),
        };
        let mut rows = 0;
        let (mut is_true, mut is_predicted) = (vec![false; uses.len()], vec![false; uses.len()]);
        for (cell, count) in flat.rows().filter(|&(cell, _)| counted(cell)) {
            rows += count;
            let [truth, a, b] = cell.labels().map(|code| code as usize);
            (is_true[truth], is_predicted[a], is_predicted[b]) = (true, true, true);
        }
        for (how, seen) in uses.iter_mut().zip(is_true.into_iter().zip(is_predicted)) {
            match seen {
                (true, _) => *how = Use::True,
                (false, true) => *how = Use::Predicted.max(*how),
                (false, false) => {}
            }
        }
        runtime.check()?;

        let ClassOrder { keys, labels, classes, is_scale, positions: codes } =
            ClassOrder::new(runtime, &resolver, label_index, &uses)?;
        let unchanged = rows == tally.rows && (0..).zip(&codes).all(|(i, c)| i == *c);
        let recode = |cell: Cell| cell.with_labels(cell.labels().map(|code| codes[code as usize]));
        let shown = |cells: &Arc<Cells>| match unchanged {
            true => Ok(cells.clone()),
            false => cells.remap(runtime, |cell| counted(cell).then(|| recode(cell))).map(Arc::new),
        };
        let (same, cells) = (Arc::ptr_eq(&cells, &flat), shown(&cells)?);
        let flat = if same { cells.clone() } else { shown(&flat)? };
        let classes = label_index.declared.len() + classes;
        let keys = LabelList { declared: label_index.declared_keys.clone(), found: keys };
        let labels = LabelList { declared: label_index.declared.clone(), found: labels };
        let view =
            Self { resolver, tally, labels, keys, classes, is_scale, absent: 0, cells, flat, rows };
        Ok((view, codes))
    }

    /// The same rows without the declared classes that none of them has, if those are most.
    ///
    /// It is far quicker to score, but only for the metrics that `can_skip_absent` allows.
    pub fn without_absent(&self, runtime: &Runtime) -> Result<Option<Self>> {
        if self.keys.declared.len() < 64 + 4 * self.flat.len() {
            return Ok(None);
        }
        let mut used: Vec<_> = self.flat.iter().flat_map(|entry| entry.cell.labels()).collect();
        used.sort_unstable();
        used.dedup();
        let position = |code: u32| used.partition_point(|&other| other < code);
        let recode = |cell: Cell| Some(cell.with_labels(cell.labels().map(|c| position(c) as u32)));
        let kept = |list: &LabelList| LabelList {
            declared: Arc::default(),
            found: used.iter().map(|&code| list[code as usize].clone()).collect(),
        };
        let classes = position(self.classes as u32);
        Ok(Some(Self {
            resolver: self.resolver.clone(),
            tally: self.tally.clone(),
            labels: kept(&self.labels),
            keys: kept(&self.keys),
            classes,
            absent: self.classes - classes,
            cells: self.cells.remap(runtime, recode)?.into(),
            flat: self.flat.remap(runtime, recode)?.into(),
            ..*self
        }))
    }

    pub fn skipped(&self) -> u64 {
        self.tally.rows - self.rows
    }

    /// The position of each wanted label: `None` for one that the tally knows but this view lacks.
    ///
    /// Fails with the first label that the tally does not know.
    pub fn find<'a>(&self, wanted: &'a [Label]) -> Result<Vec<Option<usize>>, &'a Label> {
        let mut places: HashMap<_, _> =
            wanted.iter().map(|l| (self.resolver.key(l), None)).collect();
        let counted =
            self.tally.labels.iter().map(|label| (self.resolver.resolve(label).key, None));
        for (key, place) in counted.chain(self.keys.iter().cloned().zip((0..).map(Some))) {
            places.entry(key).and_modify(|found| *found = Some(place));
        }
        wanted.iter().map(|label| places[&self.resolver.key(label)].ok_or(label)).collect()
    }

    /// Whether neither this view nor the rest of its tally has a class outside `named`.
    pub fn are_all_classes(&self, named: &[Label]) -> bool {
        let named: HashSet<_> = named.iter().map(|label| self.resolver.key(label)).collect();
        let mut counted = self.tally.labels.iter().map(|label| self.resolver.resolve(label));
        self.keys.iter().take(self.classes).all(|key| named.contains(key))
            && counted.all(|label| label.role != Role::Class || named.contains(&label.key))
    }

    /// The positive class, if the classes are among 0 and 1, -1 and 1, or a mask's 0 and 255.
    pub fn usual_positive(&self) -> Option<Label> {
        let pairs = [[0, 1], [-1, 1], [0, 255]].map(|pair| pair.map(Label::Int));
        let classes = || self.keys.iter().take(self.classes);
        let found = pairs.into_iter().find(|pair| classes().all(|key| pair.contains(key)));
        found.map(|[_, positive]| positive)
    }
}

/// Whether entries of two views hold the same rows. Sums of weights may differ by rounding.
fn are_same_rows((one, x): (&View, Entry), (other, y): (&View, Entry)) -> bool {
    let (mine, theirs) = (&one.tally, &other.tally);
    (x.cell.labels(), x.sums.rows) == (y.cell.labels(), y.sums.rows)
        && (x.sums.mass - y.sums.mass).abs() <= 1e-9 * x.sums.mass.max(y.sums.mass)
        && mine.groups.get(x.cell.group() as usize) == theirs.groups.get(y.cell.group() as usize)
        && mine.slices.get(x.cell.slice() as usize) == theirs.slices.get(y.cell.slice() as usize)
}

/// Views are equal if they show the same rows.
impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        let same = |(x, y)| are_same_rows((self, x), (other, y));
        (self.classes, self.skipped(), self.cells.len())
            == (other.classes, other.skipped(), other.cells.len())
            && (self.keys == other.keys || self.labels == other.labels)
            && self.cells.iter().zip(other.cells.iter()).all(same)
    }
}

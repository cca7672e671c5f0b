//! A tally as the user sees it: rows skipped, labels renamed, and classes before other labels.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::legend::{LabelList, Legend, Spelling};
use crate::Result;
use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::labels::{Label, Resolved, Resolver, Role, UnknownRule};
use crate::tally::{Cell, Cells, Entry, Tally};

pub struct View {
    pub resolver: Arc<Resolver>,
    pub tally: Arc<Tally>,
    /// The classes, then the ignored, unknown and missing values that were predicted.
    pub labels: LabelList,
    /// The [`Resolved::key`] of each label.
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

/// How a label of the tally occurs in the counted rows. Where several labels count as one, the
/// one with the greatest use gives the spelling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    None,
    Predicted,
    True,
}

/// The labels of the tally that count as one.
struct Merged {
    key: Label,
    shown: Label,
    is_class: bool,
    /// The place that `labels=` or an ordered categorical gives it.
    rank: usize,
}

impl View {
    pub(super) fn new(
        runtime: &Runtime,
        resolver: Arc<Resolver>,
        legend: &Legend,
        tally: Arc<Tally>,
        cells: Arc<Cells>,
    ) -> Result<Self> {
        let uses = vec![Use::None; legend.known.len()];
        Self::with_uses(runtime, resolver, legend, tally, cells, uses).map(|(view, _)| view)
    }

    /// A view that also has the labels which `uses` marks, and the position of each tally label.
    pub(super) fn with_uses(
        runtime: &Runtime,
        resolver: Arc<Resolver>,
        legend: &Legend,
        tally: Arc<Tally>,
        cells: Arc<Cells>,
        mut uses: Vec<Use>,
    ) -> Result<(Self, Vec<u32>)> {
        let known = &legend.known;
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
            false => Arc::new(cells.flattened(runtime, tally.labels.len())?),
        };
        let mut rows = 0;
        for Entry { cell, rows: count, .. } in flat.iter().filter(|entry| counted(entry.cell)) {
            rows += count;
            for (code, how) in
                cell.labels().into_iter().zip([Use::True, Use::Predicted, Use::Predicted])
            {
                if uses[code as usize] < how {
                    uses[code as usize] = how;
                }
            }
        }
        runtime.check()?;

        let (merged, codes) = merge_labels(runtime, &resolver, legend, &uses)?;
        let unchanged = rows == tally.rows && (0..).zip(&codes).all(|(i, c)| i == *c);
        let recode = |cell: Cell| cell.with_labels(cell.labels().map(|code| codes[code as usize]));
        let shown = |cells: &Arc<Cells>| match unchanged {
            true => Ok(cells.clone()),
            false => cells.remap(runtime, |cell| counted(cell).then(|| recode(cell))).map(Arc::new),
        };
        let (same, cells) = (Arc::ptr_eq(&cells, &flat), shown(&cells)?);
        let flat = if same { cells.clone() } else { shown(&flat)? };
        let found = &merged[..merged.partition_point(|label| label.is_class)];
        let (classes, is_scale) = (legend.declared.len() + found.len(), is_scale(found));
        memory::check_room::<[Label; 2]>(merged.len())?;
        let (keys, labels) = merged.into_iter().map(|label| (label.key, label.shown)).unzip();
        let keys = LabelList { declared: legend.declared_keys.clone(), found: keys };
        let labels = LabelList { declared: legend.declared.clone(), found: labels };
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

    /// How many rows were skipped for their true label, whatever was predicted.
    pub fn skipped_for_truth(&self) -> u64 {
        let skips = |label| self.resolver.skips(self.resolver.resolve(label).role, Role::Class);
        let skipped: Vec<_> = self.tally.labels.iter().map(skips).collect();
        self.tally.rows_with_truth(|truth| skipped[truth as usize])
    }

    /// How many groups have a counted row, if the rows have groups.
    pub fn groups(&self) -> Option<usize> {
        let mut seen = vec![false; self.tally.groups.len()];
        (!seen.is_empty()).then(|| {
            self.cells.iter().for_each(|entry| seen[entry.cell.group() as usize] = true);
            seen.iter().filter(|&&seen| seen).count()
        })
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

    /// Whether the classes are among 0 and 1, or among -1 and 1.
    pub fn is_binary(&self) -> bool {
        let among = |negative| {
            let allowed = [Label::Int(negative), Label::Int(1)];
            self.keys.iter().take(self.classes).all(|key| allowed.contains(key))
        };
        among(0) || among(-1)
    }

    /// The heaviest cells off the diagonal, heaviest first.
    pub fn top_confusions(&self, count: usize) -> Vec<Entry> {
        let heavier = |x: &Entry, y: &Entry| y.mass.total_cmp(&x.mass).then(x.cell.cmp(&y.cell));
        let mut top = Vec::new();
        for entry in self.flat.iter().filter(|e| e.cell.truth() != e.cell.a() && e.mass > 0.0) {
            top.push(entry);
            if top.len() > count.saturating_mul(2).saturating_add(1024) {
                top.select_nth_unstable_by(count, heavier);
                top.truncate(count);
            }
        }
        top.sort_unstable_by(heavier);
        top.truncate(count);
        top
    }
}

/// Whether entries of two views hold the same rows. Sums of weights may differ by rounding.
pub(super) fn are_same_rows((one, x): (&View, Entry), (other, y): (&View, Entry)) -> bool {
    let (mine, theirs) = (&one.tally, &other.tally);
    (x.cell.labels(), x.rows) == (y.cell.labels(), y.rows)
        && (x.mass - y.mass).abs() <= 1e-9 * x.mass.max(y.mass)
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

/// Whether the classes' ranks, or else their numbers, rise in equal steps. Any two classes do.
fn is_scale(classes: &[Merged]) -> bool {
    let is_ranked = classes.iter().any(|class| class.rank != usize::MAX);
    let value = |class: &Merged| match class.key {
        _ if is_ranked => (class.rank != usize::MAX).then_some(class.rank as i128),
        Label::Int(value) => Some(value),
        _ => None,
    };
    let step = |pair: &[Merged]| value(&pair[1])?.checked_sub(value(&pair[0])?);
    classes
        .windows(3)
        .all(|three| step(three).is_some_and(|x| x > 0 && step(&three[1..]) == Some(x)))
}

/// The labels to show after the declared classes, and the position of each label that is used.
fn merge_labels(
    runtime: &Runtime,
    resolver: &Resolver,
    legend: &Legend,
    uses: &[Use],
) -> Result<(Vec<Merged>, Vec<u32>)> {
    let Legend { known, show, ranks, .. } = legend;
    let (mut used, mut positions) = (Vec::new(), vec![u32::MAX; known.len()]);
    for code in (0..known.len()).filter(|&code| uses[code] != Use::None) {
        match known[code].role == Role::Class && resolver.rules.labels.is_some() {
            true => positions[code] = ranks[&known[code].key] as u32,
            false => used.push(code),
        }
    }
    runtime.sort_by(&mut used, |&x, &y| {
        known[x].key.cmp(&known[y].key).then(uses[y].cmp(&uses[x])).then(x.cmp(&y))
    })?;
    let must_be_true = resolver.rules.unknown == UnknownRule::Wrong;
    let merge = |codes: &[usize]| {
        let (Resolved { key, spelling, role }, best_use) = (&known[codes[0]], uses[codes[0]]);
        let is_class = *role == Role::Class && (best_use == Use::True || !must_be_true);
        let rank = ranks.get(key).copied().filter(|_| is_class).unwrap_or(usize::MAX);
        Merged { key: key.clone(), shown: show.apply(spelling), is_class, rank }
    };
    let mut merged = Vec::new();
    memory::try_reserve(&mut merged, used.len())?;
    let same_key = used.chunk_by(|&x, &y| known[x].key == known[y].key);
    merged.extend(same_key.map(|codes| (merge(codes), codes)));
    runtime.sort_by(&mut merged, |(x, _), (y, _)| {
        let by_name = || match show {
            Spelling::Text if !resolver.rules.fold_case => x.shown.cmp(&y.shown),
            _ => x.key.cmp(&y.key),
        };
        y.is_class.cmp(&x.is_class).then(x.rank.cmp(&y.rank)).then_with(by_name)
    })?;
    for (position, (_, codes)) in (legend.declared.len() as u32..).zip(&merged) {
        codes.iter().for_each(|&code| positions[code] = position);
    }
    Ok((merged.into_iter().map(|(label, _)| label).collect(), positions))
}

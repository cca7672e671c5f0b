//! A tally as the user sees it: rows skipped, labels renamed, and classes before other labels.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::{Cell, Cells, Entry, Tally};
use crate::Result;
use crate::labels::{Label, Resolved, Resolver, Role, UnknownRule};
use crate::parallel::Runtime;

pub struct View {
    pub resolver: Arc<Resolver>,
    pub tally: Arc<Tally>,
    /// The classes, then the ignored, unknown and missing values that were predicted.
    pub labels: Vec<Label>,
    /// The [`Resolved::key`] of each label.
    keys: Vec<Label>,
    pub classes: usize,
    /// The counted rows, coded by position in `labels`.
    pub cells: Arc<Cells>,
    /// The same, summed over slices and groups.
    pub flat: Arc<Cells>,
    pub rows: u64,
}

/// How a label of the tally occurs in the counted rows. A later one is the better spelling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    Predicted,
    True,
    Declared,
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
        order: Option<&[Label]>,
        tally: Arc<Tally>,
        cells: Arc<Cells>,
    ) -> Result<Self> {
        let mut known: Vec<_> = tally.labels.iter().map(|label| resolver.resolve(label)).collect();
        let roles: Vec<_> = known.iter().map(|label| label.role).collect();
        let counted = |cell: Cell| {
            let [truth, a, b] = cell.labels().map(|code| roles[code as usize]);
            !resolver.skips(truth, a) && !resolver.skips(truth, b)
        };
        let flat = match tally.groups.is_empty() && tally.slices.is_empty() {
            true => cells.clone(),
            false => Arc::new(cells.remap(runtime, |cell| Some(cell.with_place(0, 0)))?),
        };
        let (mut uses, mut rows) = (vec![Use::None; known.len()], 0);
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
        for label in resolver.declared_classes() {
            let spelling = if resolver.from_file { label.as_in_file() } else { label.clone() };
            known.push(Resolved { key: resolver.key(label), spelling, role: Role::Class });
            uses.push(Use::Declared);
        }
        runtime.check()?;

        let (merged, codes) = merge_labels(runtime, &resolver, order, &known, &uses)?;
        let unchanged =
            rows == tally.rows && (0..).zip(&codes[..roles.len()]).all(|(i, c)| i == *c);
        let recode = |cell: Cell| cell.with_labels(cell.labels().map(|code| codes[code as usize]));
        let shown = |cells: &Arc<Cells>| match unchanged {
            true => Ok(cells.clone()),
            false => cells.remap(runtime, |cell| counted(cell).then(|| recode(cell))).map(Arc::new),
        };
        let (same, cells) = (Arc::ptr_eq(&cells, &flat), shown(&cells)?);
        let flat = if same { cells.clone() } else { shown(&flat)? };
        let classes = merged.partition_point(|label| label.is_class);
        let (keys, labels) = merged.into_iter().map(|label| (label.key, label.shown)).unzip();
        Ok(Self { resolver, tally, labels, keys, classes, cells, flat, rows })
    }

    pub fn skipped(&self) -> u64 {
        self.tally.rows - self.rows
    }

    /// The skipped rows that no prediction could have saved.
    pub fn skipped_for_truth(&self) -> u64 {
        let skips = |label| self.resolver.skips(self.resolver.resolve(label).role, Role::Class);
        let skipped: Vec<_> = self.tally.labels.iter().map(skips).collect();
        self.tally.tables[0]
            .iter()
            .filter(|e| skipped[e.cell.truth() as usize])
            .map(|e| e.rows)
            .sum()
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
        self.keys[..self.classes].iter().all(|key| named.contains(key))
            && counted.all(|label| label.role != Role::Class || named.contains(&label.key))
    }

    /// Whether the classes are among 0 and 1, or among -1 and 1.
    pub fn is_binary(&self) -> bool {
        let among = |negative| {
            let allowed = [Label::Int(negative), Label::Int(1)];
            self.keys[..self.classes].iter().all(|key| allowed.contains(key))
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

/// Views are equal if they show the same rows. Sums of weights may differ by rounding.
impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        let close = |x: f64, y: f64| (x - y).abs() <= 1e-9 * x.max(y);
        let same = |(x, y): (Entry, Entry)| {
            let (mine, theirs) = (&self.tally, &other.tally);
            (x.cell.labels(), x.rows) == (y.cell.labels(), y.rows)
                && close(x.mass, y.mass)
                && mine.groups.get(x.cell.group() as usize)
                    == theirs.groups.get(y.cell.group() as usize)
                && mine.slices.get(x.cell.slice() as usize)
                    == theirs.slices.get(y.cell.slice() as usize)
        };
        (self.classes, self.skipped(), self.cells.len())
            == (other.classes, other.skipped(), other.cells.len())
            && (self.keys == other.keys || self.labels == other.labels)
            && self.cells.iter().zip(other.cells.iter()).all(same)
    }
}

/// The labels to show, in order, and the position among them of each of `known` that is used.
fn merge_labels(
    runtime: &Runtime,
    resolver: &Resolver,
    order: Option<&[Label]>,
    known: &[Resolved],
    uses: &[Use],
) -> Result<(Vec<Merged>, Vec<u32>)> {
    let mut used: Vec<_> = (0..known.len()).filter(|&code| uses[code] != Use::None).collect();
    runtime.sort_by(&mut used, |&x, &y| {
        known[x].key.cmp(&known[y].key).then(uses[y].cmp(&uses[x])).then(x.cmp(&y))
    })?;
    let ranks: HashMap<Label, usize> = match &resolver.rules.labels {
        Some(declared) => declared.iter().map(|label| resolver.key(label)).zip(0..).collect(),
        None => order.into_iter().flatten().map(|l| resolver.resolve(l).key).zip(0..).collect(),
    };
    let show = Spelling::of(resolver, known, uses);
    let must_be_true = resolver.rules.unknown == UnknownRule::Wrong;
    let merge = |codes: &[usize]| {
        let (Resolved { key, spelling, role }, best_use) = (&known[codes[0]], uses[codes[0]]);
        let is_class = *role == Role::Class && (best_use >= Use::True || !must_be_true);
        let rank = ranks.get(key).copied().filter(|_| is_class).unwrap_or(usize::MAX);
        Merged { key: key.clone(), shown: show.apply(spelling), is_class, rank }
    };
    let same_key = used.chunk_by(|&x, &y| known[x].key == known[y].key);
    let mut merged: Vec<_> = same_key.map(|codes| (merge(codes), codes)).collect();
    runtime.sort_by(&mut merged, |(x, _), (y, _)| {
        let by_name = || match show {
            Spelling::Text if !resolver.rules.fold_case => x.shown.cmp(&y.shown),
            _ => x.key.cmp(&y.key),
        };
        y.is_class.cmp(&x.is_class).then(x.rank.cmp(&y.rank)).then_with(by_name)
    })?;
    let mut positions = vec![u32::MAX; known.len()];
    for (position, (_, codes)) in (0..).zip(&merged) {
        codes.iter().for_each(|&code| positions[code] = position);
    }
    Ok((merged.into_iter().map(|(label, _)| label).collect(), positions))
}

/// How numbers are shown. It is decided on all labels of a tally, so its slices agree.
#[derive(Clone, Copy)]
enum Spelling {
    Bools,
    Numbers,
    Text,
}

impl Spelling {
    fn of(resolver: &Resolver, known: &[Resolved], uses: &[Use]) -> Self {
        let declared = resolver.rules.labels.is_some();
        let ordinary = || known.iter().filter(|l| matches!(l.role, Role::Class | Role::Undeclared));
        let mut deciding = known.iter().zip(uses).filter(|(label, how)| match declared {
            true => **how == Use::Declared,
            false => label.role == Role::Class,
        });
        if resolver.from_file && ordinary().any(|label| matches!(label.spelling, Label::Text(_))) {
            Self::Text
        } else if deciding.any(|(label, _)| matches!(label.spelling, Label::Int(_))) {
            Self::Numbers
        } else {
            Self::Bools
        }
    }

    fn apply(self, label: &Label) -> Label {
        match (self, label) {
            (Self::Numbers, Label::Bool(value)) => Label::Int((*value).into()),
            (Self::Text, Label::Bool(_) | Label::Int(_)) => Label::text(&label.plain()),
            _ => label.clone(),
        }
    }
}

//! Which of a tally's labels a view shows, how they are spelled, and in what order.

use super::label_index::{LabelIndex, Spelling};
use crate::labels::{Resolved, Resolver, Role, UnknownRule};
use crate::prelude::*;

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

/// The labels that follow the declared classes.
pub(super) struct ClassOrder {
    pub keys: Arc<[Label]>,
    pub labels: Arc<[Label]>,
    /// How many are classes. Those come first.
    pub classes: usize,
    pub is_scale: bool,
    /// The position in the view of each label of the tally that is used.
    pub positions: Vec<u32>,
}

impl ClassOrder {
    pub fn new(
        runtime: &Runtime,
        resolver: &Resolver,
        label_index: &LabelIndex,
        uses: &[Use],
    ) -> Result<Self> {
        if shows_the_tally(resolver, label_index, uses) {
            let (keys, labels) = (label_index.of.clone(), label_index.of.clone());
            let (classes, is_scale) = (keys.len(), has_equal_steps(&keys, number));
            let positions = (0..classes as u32).collect();
            return Ok(Self { keys, labels, classes, is_scale, positions });
        }
        let (merged, positions) = merge_labels(runtime, resolver, label_index, uses)?;
        let classes = &merged[..merged.partition_point(|label| label.is_class)];
        let rank = |class: &Merged| (class.rank != usize::MAX).then_some(class.rank as i128);
        let is_scale = match classes.iter().any(|class| rank(class).is_some()) {
            true => has_equal_steps(classes, rank),
            false => has_equal_steps(classes, |class| number(&class.key)),
        };
        memory::check_room::<[Label; 2]>(merged.len())?;
        let keys = merged.iter().map(|label| label.key.clone()).collect();
        let labels = merged.iter().map(|label| label.shown.clone()).collect();
        Ok(Self { keys, labels, classes: classes.len(), is_scale, positions })
    }
}

/// Whether every label of the tally is a class that the rules neither change nor move.
fn shows_the_tally(resolver: &Resolver, label_index: &LabelIndex, uses: &[Use]) -> bool {
    let least =
        if resolver.rules.unknown == UnknownRule::Wrong { Use::True } else { Use::Predicted };
    let is_plain = |(known, label): (&Resolved, &Label)| {
        known.role == Role::Class
            && known.key == *label
            && label_index.show.apply(&known.spelling) == *label
    };
    resolver.rules.labels.is_none()
        && label_index.ranks.is_empty()
        && uses.iter().all(|&how| how >= least)
        && label_index.known.iter().zip(&*label_index.of).all(is_plain)
}

fn number(label: &Label) -> Option<i128> {
    if let Label::Int(value) = *label { Some(value) } else { None }
}

/// Whether the values of the classes rise in equal steps. Any two classes do.
fn has_equal_steps<T>(classes: &[T], value: impl Fn(&T) -> Option<i128>) -> bool {
    let step = |pair: &[T]| value(&pair[1])?.checked_sub(value(&pair[0])?);
    classes
        .windows(3)
        .all(|three| step(three).is_some_and(|x| x > 0 && step(&three[1..]) == Some(x)))
}

/// The labels to show after the declared classes, and the position of each label that is used.
fn merge_labels(
    runtime: &Runtime,
    resolver: &Resolver,
    label_index: &LabelIndex,
    uses: &[Use],
) -> Result<(Vec<Merged>, Vec<u32>)> {
    let LabelIndex { known, show, ranks, .. } = label_index;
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
    let mut merged = memory::try_with_capacity(used.len())?;
    let same_key = used.chunk_by(|&x, &y| known[x].key == known[y].key);
    merged.extend(same_key.map(|codes| (merge(codes), codes)));
    runtime.sort_by(&mut merged, |(x, _), (y, _)| {
        let by_name = || match show {
            Spelling::Text if !resolver.rules.fold_case => x.shown.cmp(&y.shown),
            _ => x.key.cmp(&y.key),
        };
        y.is_class.cmp(&x.is_class).then(x.rank.cmp(&y.rank)).then_with(by_name)
    })?;
    for (position, (_, codes)) in (label_index.declared.len() as u32..).zip(&merged) {
        codes.iter().for_each(|&code| positions[code] = position);
    }
    Ok((merged.into_iter().map(|(label, _)| label).collect(), positions))
}

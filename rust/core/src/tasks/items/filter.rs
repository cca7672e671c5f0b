//! Finds the rows that have a missed or a spurious item, or on which two systems differ.

use super::{Class, HIT, ItemSpec, MISSED, Matcher, Recorder, SPURIOUS};
use crate::ingest::{Change, ListedValue, Page, RowFilter, Topic};
use crate::prelude::*;
use crate::tally::Batch;
use crate::tasks::state::Block;

/// A true or a predicted label or entity.
#[derive(Clone, Copy, PartialEq)]
pub struct Item<C = u32> {
    pub is_true: bool,
    pub is_hit: bool,
    /// Where an entity starts and ends.
    pub place: Option<[u64; 2]>,
    pub class: C,
}

impl<C: Copy> Item<C> {
    /// The items that one mark stands for.
    pub fn of_label(class: C, what: u32) -> impl Iterator<Item = Self> {
        let sides = [(true, what != SPURIOUS), (false, what != MISSED)].into_iter();
        let item = move |(is_true, _)| Self { is_true, is_hit: what == HIT, place: None, class };
        sides.filter(|side| side.1).map(item)
    }
}

/// The names of the cells that [`list_items`] gives.
pub fn item_columns(systems: &[String]) -> Vec<String> {
    let kinds = ["missed", "spurious"];
    let of_second = systems[1..].iter().flat_map(|own| kinds.map(|kind| format!("{own}_{kind}")));
    let fixed = kinds.map(String::from);
    ["label".into()].iter().chain(systems).cloned().chain(fixed).chain(of_second).collect()
}

/// Lists a row if one system's `items` hold a mistake, or if those of two differ. A system that
/// has `failed` gave no prediction, which is wrong even if the truth is empty.
pub fn list_items(
    page: &mut Page,
    row: (usize, f64),
    items: &mut [Vec<Item<&Class>>],
    failed: &[bool],
) {
    items.iter_mut().for_each(|own| own.sort_by_key(|item| (item.place, item.class, item.is_true)));
    let is_right = |system: usize| !failed[system] && items[system].iter().all(|item| item.is_hit);
    let change = match &*items {
        [a, b] if a != b || is_right(0) != is_right(1) => Some(Change::of([0, 1].map(is_right))),
        [_] if !is_right(0) => None,
        _ => return,
    };
    let ends_of = |item: &Item<_>| item.place.map(|ends| ends.map(|at| Label::Int(at.into())));
    let ends = Vec::from_iter(items.iter().map(|own| Vec::from_iter(own.iter().map(ends_of))));
    let list = |system: usize, is_true: bool, with_hits: bool| {
        let own = items[system].iter().zip(&ends[system]);
        let chosen = own.filter(|(item, _)| item.is_true == is_true && (with_hits || !item.is_hit));
        ListedValue::List(Vec::from_iter(chosen.map(|(item, ends)| match ends {
            None => ListedValue::Label(&item.class.spelling),
            Some([start, end]) => {
                ListedValue::List([start, end, &item.class.spelling].map(ListedValue::Label).into())
            }
        })))
    };
    let systems = 0..items.len();
    let mut cells = vec![list(0, true, true)];
    cells.extend(systems.clone().map(|system| list(system, false, true)));
    cells.extend(systems.flat_map(|system| [true, false].map(|side| list(system, side, false))));
    page.add(row, change, &cells, &|| {
        let is_shared =
            |item: &Item<_>| items.len() == 2 && items.iter().all(|own| own.contains(item));
        let mistakes = items.iter().flatten().filter(|item| !item.is_hit && !is_shared(item));
        let mut topics = Vec::from_iter(mistakes.map(|item| Topic::Class(item.class.key.clone())));
        let wrong =
            |is_true| items[0].iter().filter(move |own| !own.is_hit && own.is_true == is_true);
        for missed in wrong(true) {
            let instead = wrong(false).filter(|spurious| spurious.place == missed.place);
            let keys = instead.map(|own| [missed, own].map(|item| item.class.key.clone()));
            topics.extend(keys.map(Topic::Confusion));
        }
        topics
    });
}

pub struct ItemFilter<'a, M: Matcher> {
    pub spec: &'a ItemSpec<M>,
    pub reader: M::Reader,
    pub recorder: Recorder,
    pub systems: Vec<usize>,
}

impl<M: Matcher> RowFilter for ItemFilter<'_, M> {
    fn columns(&self, systems: &[String]) -> Vec<String> {
        item_columns(systems)
    }

    fn class_keys(&self) -> Vec<Label> {
        super::found_keys(&self.spec.resolver, &self.recorder.namer.classes)
    }

    fn find(&mut self, batch: &Batch, rows: Range<usize>, page: &mut Page) -> Result<()> {
        let block = Block::plain(batch, rows);
        self.recorder.start_trace(page.runtime, &block)?;
        self.spec.matcher.add(&mut self.reader, &block, &mut self.recorder)?;
        let classes = &self.recorder.namer.classes;
        for (own, traced) in self.recorder.traced() {
            let outcomes = || self.systems.iter().map(|&system| (system, own.outcome(system)));
            if outcomes().any(|(_, outcome)| outcome.is_dropped()) {
                continue;
            }
            page.judge(traced.row..traced.row + 1, 0.0);
            if outcomes().all(|(_, own)| own.is_right(|_| true)) {
                continue;
            }
            let mut items =
                Vec::from_iter(outcomes().map(|(system, outcome)| match M::HAS_SETS {
                    true => {
                        let marks = outcome.marks().iter();
                        Vec::from_iter(
                            marks.flat_map(|m| Item::of_label(&classes[*m as usize / 3], m % 3)),
                        )
                    }
                    false => {
                        let own = traced.entities.iter().filter(|entity| entity.0 == system);
                        Vec::from_iter(own.map(|&(_, Item { is_true, is_hit, place, class })| {
                            Item { is_true, is_hit, place, class: &classes[class as usize] }
                        }))
                    }
                }));
            let failed = Vec::from_iter(outcomes().map(|(_, own)| own.has_failed()));
            list_items(page, (traced.row, 0.0), &mut items, &failed);
        }
        Ok(())
    }
}

//! Pairs the true entities of a sentence with the predicted ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::tasks::items::{HIT, Item, MISSED, SPURIOUS, mark};

/// The end is excluded.
#[derive(Clone, Copy, PartialEq)]
pub struct Entity {
    pub start: u64,
    pub end: u64,
    pub class: u32,
}

impl Entity {
    fn place(&self) -> (u64, u64) {
        (self.start, self.end)
    }
}

crate::choices! {
    /// What a predicted entity must share with a true one to be a hit.
    #[derive(Default)]
    pub enum Match {
        #[default]
        Exact: "exact",
        Boundary: "boundary",
        Overlap: "overlap",
    }
}

crate::choices! {
    /// What became of an entity, or of a pair. It does not depend on the [`Match`].
    pub enum Mistake {
        None: "correct",
        /// The same tokens.
        WrongType: "wrong_type",
        /// The same type, and some of the tokens.
        WrongBoundary: "wrong_boundary",
        Missed: "missed",
        Spurious: "spurious",
    }
}

/// A true entity, a predicted one, or both.
type SpanPair = [Option<Entity>; 2];

#[derive(Default)]
pub struct Pairing {
    /// Each entity of the last sentence is in exactly one.
    pub pairs: Vec<(Mistake, SpanPair)>,
    /// The entities that have no partner yet, each with its side.
    loose: Vec<(Entity, usize)>,
    overlaps: Overlaps,
    /// The pairs under a [`Match`], and whether each is a hit.
    matched: Vec<(SpanPair, bool)>,
}

impl Pairing {
    /// Both sides are sorted by place.
    pub fn pair(&mut self, mut truth: &[Entity], mut pred: &[Entity]) {
        self.pairs.clear();
        self.loose.clear();
        while let Some(place) =
            [truth, pred].iter().flat_map(|s| s.first()).map(Entity::place).min()
        {
            let here = |side: &[Entity]| side.iter().take_while(|own| own.place() == place).count();
            let (own, others);
            ((own, truth), (others, pred)) =
                (truth.split_at(here(truth)), pred.split_at(here(pred)));
            let same = own.iter().filter(|entity| others.contains(entity));
            self.pairs.extend(same.map(|&entity| (Mistake::None, [Some(entity); 2])));
            let mut missed = own.iter().filter(|entity| !others.contains(entity));
            let mut spurious = others.iter().filter(|entity| !own.contains(entity));
            loop {
                match [missed.next().copied(), spurious.next().copied()] {
                    [None, None] => break,
                    [Some(entity), None] => self.loose.push((entity, 0)),
                    [None, Some(entity)] => self.loose.push((entity, 1)),
                    both => self.pairs.push((Mistake::WrongType, both)),
                }
            }
        }
        self.overlaps.pair(&mut self.loose, |pair| {
            let kind = match pair {
                [None, _] => Mistake::Spurious,
                [_, None] => Mistake::Missed,
                _ => Mistake::WrongBoundary,
            };
            self.pairs.push((kind, pair));
        });
    }

    /// Appends the marks of the sentence that was last paired, in order.
    pub fn marks(&mut self, rule: Match, sides: [&[Entity]; 2], marks: &mut Vec<u32>) {
        self.matched.clear();
        if rule == Match::Overlap {
            self.loose.clear();
            self.loose.extend((0..2).flat_map(|side| sides[side].iter().map(move |&e| (e, side))));
            let matched = &mut self.matched;
            self.overlaps.pair(&mut self.loose, |pair| matched.push((pair, !pair.contains(&None))));
        } else {
            let also = if rule == Match::Boundary { Mistake::WrongType } else { Mistake::None };
            let each = self.pairs.iter();
            self.matched
                .extend(each.map(|&(kind, pair)| (pair, kind == Mistake::None || kind == also)));
        }
        let start = marks.len();
        for &([truth, pred], is_hit) in &self.matched {
            marks.extend(truth.map(|own| mark(own.class, if is_hit { HIT } else { MISSED })));
            marks.extend(pred.filter(|_| !is_hit).map(|own| mark(own.class, SPURIOUS)));
        }
        marks[start..].sort_unstable();
    }

    /// The entities behind the last marks.
    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.matched.iter().flat_map(|&(pair, is_hit)| {
            pair.into_iter().zip([true, false]).filter_map(move |(own, is_true)| {
                let Entity { start, end, class } = own?;
                Some(Item { is_true, is_hit, place: Some([start, end]), class })
            })
        })
    }
}

/// Room for pairing entities of one type that share a token.
#[derive(Default)]
struct Overlaps {
    by_end: Vec<usize>,
    is_used: Vec<bool>,
    /// For each side, the ends and the positions of the entities that have started.
    open: [BinaryHeap<Reverse<(u64, usize)>>; 2],
}

impl Overlaps {
    /// Makes as many pairs as there can be: the entity that ends first takes, of those that it
    /// overlaps, the one that ends first. Those that are left over are given alone.
    fn pair(&mut self, entities: &mut [(Entity, usize)], mut give: impl FnMut(SpanPair)) {
        entities.sort_unstable_by_key(|(own, side)| (own.class, own.place(), *side));
        for all in entities.chunk_by(|a, b| a.0.class == b.0.class) {
            self.by_end.clear();
            self.by_end.extend(0..all.len());
            self.by_end.sort_unstable_by_key(|&at| (all[at].0.end, at));
            self.is_used.clear();
            self.is_used.resize(all.len(), false);
            self.open.iter_mut().for_each(BinaryHeap::clear);
            let mut started = 0;
            for &at in &self.by_end {
                if std::mem::replace(&mut self.is_used[at], true) {
                    continue;
                }
                let (entity, side) = all[at];
                while let Some((next, side)) = all.get(started).filter(|e| e.0.start < entity.end) {
                    self.open[*side].push(Reverse((next.end, started)));
                    started += 1;
                }
                let mut others = std::iter::from_fn(|| self.open[1 - side].pop());
                let partner = others.find(|Reverse((_, other))| !self.is_used[*other]);
                let mut pair = [Some(entity); 2];
                pair[1 - side] = partner.map(|Reverse((_, other))| {
                    self.is_used[other] = true;
                    all[other].0
                });
                give(pair);
            }
        }
    }
}

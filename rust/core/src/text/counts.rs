//! How often each token occurs in each class. Memory follows the distinct pairs, not the corpus.
//!
//! Counts are sorted and never change, as tallies are. Adding makes new ones, so it needs no lock,
//! and a failed or interrupted addition leaves the old ones whole.

use super::cancel::CancelCheck;
use super::token_list::inverse;
use super::{TokenList, Tokenizer};
use crate::prelude::*;

/// A token, a class and their count.
type TokenCell = ([u32; 2], f64);

pub struct TokenCounts {
    pub tokenizer: Tokenizer,
    pub tokens: TokenList,
    /// Each class and the weight of its documents. A unigram model has one, which is missing.
    pub classes: Vec<(Label, f64)>,
    /// Sorted by token, and then by class.
    pub cells: Vec<TokenCell>,
}

impl TokenCounts {
    pub fn new(tokenizer: Tokenizer) -> Self {
        Self { tokenizer, tokens: TokenList::holding(None), classes: Vec::new(), cells: Vec::new() }
    }

    fn size(&self) -> usize {
        self.tokens.len() + self.classes.len() + self.cells.len()
    }

    fn check_alike(&self, other: &Self) -> Result<()> {
        if self.tokenizer != other.tokenizer {
            refuse!("the two were counted with different tokenizers"; "use the same for both");
        }
        self.tokens.check_kind(other.tokens.of_ids)?;
        if let (Some((one, _)), Some((another, _))) = (self.classes.first(), other.classes.first())
            && one.kind() != another.kind()
        {
            refuse!(
                "the classes {one} and {another} are of different types"; "convert them to one"
            );
        }
        Ok(())
    }

    pub fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        self.check_alike(other)?;
        let cancel = &mut CancelCheck::new(runtime);
        let (tokens, moved) = self.tokens.union(&other.tokens, cancel)?;
        let classes = joined_classes([self, other]);
        let places = [self, other].map(|counts| {
            let place = |label: &Label| classes.partition_point(|(x, _)| x.key() < label.key());
            counts.classes.iter().map(|(label, _)| place(label) as u64).collect::<Vec<_>>()
        });
        // Both sides keep their order under the new indexes.
        let (sides, mut next, mut cells) = ([&self.cells, &other.cells], [0, 0], Vec::new());
        let cell = |side: usize, at: usize| {
            sides[side].get(at).map_or((u64::MAX, 0.0), |&([token, class], count)| {
                (u64::from(moved[side][token as usize]) << 32 | places[side][class as usize], count)
            })
        };
        memory::reserve(&mut cells, self.cells.len() + other.cells.len());
        while next != sides.map(Vec::len) {
            cancel.step(1)?;
            let (mine, theirs) = (cell(0, next[0]), cell(1, next[1]));
            let key = mine.0.min(theirs.0);
            let taken = [mine.0 == key, theirs.0 == key];
            let part = |is_taken: bool, count: f64| u64::from(is_taken) * count.to_bits();
            let count =
                f64::from_bits(part(taken[0], mine.1)) + f64::from_bits(part(taken[1], theirs.1));
            cells.push(([(key >> 32) as u32, key as u32], count));
            next = [next[0] + usize::from(taken[0]), next[1] + usize::from(taken[1])];
        }
        cells.shrink_to_fit();
        Ok(Self { tokenizer: self.tokenizer.clone(), tokens, classes, cells })
    }

    /// The same counts, with distinct `names` for the classes in turn.
    pub fn renamed(&self, runtime: &Runtime, names: &[Label]) -> Result<Self> {
        if names.len() != self.classes.len() {
            refuse!("there are {} names for {} classes", names.len(), self.classes.len());
        }
        let mut order: Vec<_> = (0..names.len() as u32).collect();
        order.sort_by_key(|&class| names[class as usize].key());
        if let Some(pair) =
            order.windows(2).find(|x| names[x[0] as usize].key() == names[x[1] as usize].key())
        {
            refuse!(
                "two classes are both named {}", names[pair[0] as usize]; "write each label one way"
            );
        }
        let named = |&class: &u32| (names[class as usize].clone(), self.classes[class as usize].1);
        let (classes, moved) = (order.iter().map(named).collect(), inverse(&order));
        let mut cells = self.cells.clone();
        cells.iter_mut().for_each(|([_, class], _)| *class = moved[*class as usize]);
        runtime.sort_by(&mut cells, |x, y| x.0.cmp(&y.0))?;
        Ok(Self { tokenizer: self.tokenizer.clone(), tokens: self.tokens.clone(), classes, cells })
    }
}

/// The sorted classes of several counts, with their weights added up.
fn joined_classes<'a>(all: impl IntoIterator<Item = &'a TokenCounts>) -> Vec<(Label, f64)> {
    let mut classes: Vec<_> = all.into_iter().flat_map(|counts| &counts.classes).collect();
    classes.sort_by_key(|(label, _)| label.key());
    let same = classes.chunk_by(|x, y| x.0.key() == y.0.key());
    same.map(|run| (run[0].0.clone(), run.iter().map(|(_, mass)| mass).sum())).collect()
}

/// A few counts of falling size, so that adding a small batch does not pay for a large total.
pub struct RunningCounts {
    /// There is always at least one.
    parts: Vec<Arc<TokenCounts>>,
}

impl From<TokenCounts> for RunningCounts {
    fn from(counts: TokenCounts) -> Self {
        Self { parts: vec![counts.into()] }
    }
}

impl RunningCounts {
    pub fn plus(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let (mut parts, mut last) = (self.parts.clone(), other.total(runtime)?);
        parts.iter().try_for_each(|part| part.check_alike(&last))?;
        parts.retain(|part| part.size() > 0);
        while let Some(part) = parts.pop_if(|part| part.size() <= 2 * last.size()) {
            last = part.merge(runtime, &last)?.into();
        }
        parts.push(last);
        Ok(Self { parts })
    }

    pub fn total(&self, runtime: &Runtime) -> Result<Arc<TokenCounts>> {
        let smallest = self.parts[self.parts.len() - 1].clone();
        let mut others = self.parts.iter().rev().skip(1);
        others.try_fold(smallest, |total, part| part.merge(runtime, &total).map(Arc::new))
    }

    /// Sorted.
    pub fn classes(&self) -> Vec<Label> {
        let classes = joined_classes(self.parts.iter().map(Arc::as_ref));
        classes.into_iter().map(|(label, _)| label).collect()
    }

    pub fn has_tokens(&self) -> bool {
        self.parts.iter().any(|part| !part.cells.is_empty())
    }
}

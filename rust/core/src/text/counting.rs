//! Counts the tokens of one batch of documents, class by class.

use super::cancel::CancelCheck;
use super::reader::{Sink, TokenReader};
use super::token_list::inverse;
use super::{Documents, Targets, TokenCounts, Tokenizer, Vocabulary};
use crate::prelude::*;

/// Up to this many classes, a thread counts in a token × class array.
const FEW_CLASSES: usize = 16;

/// What one thread has counted, with token indexes of its own.
struct ThreadTokens {
    vocabulary: Vocabulary,
    width: usize,
    array: Vec<f64>,
    cells: HashMap<[u32; 2], f64>,
    /// The class and weight of the document that is being read.
    class: u32,
    weight: f64,
}

impl Sink for ThreadTokens {
    fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    fn unknown(&mut self, token: &[u8]) -> u32 {
        self.vocabulary.add(token)
    }

    fn take(&mut self, tokens: &mut [u32]) {
        let Self { width, class, weight, .. } = *self;
        if width <= FEW_CLASSES {
            let more = self.vocabulary.len() * width - self.array.len();
            memory::reserve(&mut self.array, more);
            self.array.resize(self.array.len() + more, 0.0);
            let column = &mut self.array[class as usize..];
            tokens.iter().for_each(|&token| column[token as usize * width] += weight);
        } else if weight > 0.0 {
            tokens
                .iter()
                .for_each(|&token| *self.cells.entry([token, class]).or_default() += weight);
        }
    }
}

impl ThreadTokens {
    /// The classes are given no weight.
    fn sorted(
        self,
        runtime: &Runtime,
        tokenizer: &Tokenizer,
        classes: &[Label],
    ) -> Result<TokenCounts> {
        let (tokens, order) = self.vocabulary.into_list().sorted(runtime)?;
        let (mut cells, mut cancel) = (Vec::new(), CancelCheck::new(runtime));
        if self.width <= FEW_CLASSES {
            let start = |old: u32| old as usize * self.width;
            for (token, &old) in order.iter().enumerate() {
                cancel.step(1)?;
                if let Some(&later) = order.get(token + 16) {
                    prefetch(&self.array[start(later)]);
                }
                let row = (0..).zip(&self.array[start(old)..][..self.width]);
                let filled = row.filter(|(_, count)| **count > 0.0);
                memory::reserve(&mut cells, self.width);
                cells.extend(filled.map(|(class, &count)| ([token as u32, class], count)));
            }
        } else {
            let moved = inverse(&order);
            for ([token, class], count) in self.cells {
                cancel.step(1)?;
                cells.push(([moved[token as usize], class], count));
            }
            runtime.sort_by(&mut cells, |x, y| x.0.cmp(&y.0))?;
        }
        let classes = classes.iter().map(|label| (label.clone(), 0.0)).collect();
        Ok(TokenCounts { tokenizer: tokenizer.clone(), tokens, classes, cells })
    }
}

impl TokenCounts {
    /// The counts of one batch. Without `targets`, its documents are of one class.
    pub fn of(
        runtime: &Runtime,
        tokenizer: &Tokenizer,
        documents: &Documents,
        targets: Option<Targets>,
    ) -> Result<Self> {
        let zeros = vec![0; if targets.is_some() { 0 } else { documents.len() }];
        let targets =
            targets.unwrap_or(Targets { classes: &[Label::Missing], codes: &zeros, weights: None });
        targets.check(documents.len())?;
        let share = || {
            let (vocabulary, width) =
                (Vocabulary::holding(documents.are_ids()), targets.classes.len());
            let (array, cells, class, weight) = Default::default();
            let share = ThreadTokens { vocabulary, width, array, cells, class, weight };
            (TokenReader::new(runtime, tokenizer, documents), share)
        };
        let tasks = documents.tasks(runtime.simd).into_iter();
        let shares = runtime.fold(tasks, share, |(reader, share), mut rows| {
            Vocabulary::check_room(share.vocabulary.len())?;
            rows.try_for_each(|row| {
                (share.class, share.weight) = (targets.codes[row], targets.weight(row));
                reader.read(row, share)
            })
        })?;
        let mut parts = each_alone(runtime, shares, |runtime, (_, share)| {
            share.sorted(runtime, tokenizer, targets.classes)
        })?;
        while parts.len() > 1 {
            let odd = (parts.len() % 2 == 1).then(|| parts.pop()).flatten();
            let pairs = parts.as_chunks().0.iter().collect();
            parts = each_alone(runtime, pairs, |runtime, [x, y]: &[Self; 2]| x.merge(runtime, y))?;
            parts.extend(odd);
        }
        let mut counts = parts.swap_remove(0);
        counts.classes.iter_mut().zip(targets.masses()).for_each(|(class, mass)| class.1 = mass);
        Ok(counts)
    }
}

/// Maps the items in parallel, each with a runtime of one thread.
fn each_alone<T: Send, U: Send>(
    runtime: &Runtime,
    items: Vec<T>,
    work: impl Fn(&Runtime, T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let should_stop = || runtime.check().is_err();
    runtime.map(items, |item| work(&Runtime::new(1, runtime.simd).watched_by(&should_stop), item))
}

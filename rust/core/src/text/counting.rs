//! Counts the tokens of one batch of documents, class by class.

use super::cancel::CancelCheck;
use super::reader::{Learner, TokenReader};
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
}

impl ThreadTokens {
    fn read(&mut self, reader: &mut TokenReader, row: usize, targets: &Targets) -> Result<()> {
        let (width, class, weight) = (self.width, targets.codes[row], targets.weight(row));
        let take = |tokens: &mut [u32], known: usize| {
            if width <= FEW_CLASSES {
                let more = known * width - self.array.len();
                memory::reserve(&mut self.array, more);
                self.array.resize(self.array.len() + more, 0.0);
                let column = &mut self.array[class as usize..];
                tokens.iter().for_each(|&token| column[token as usize * width] += weight);
            } else if weight > 0.0 {
                for &token in &*tokens {
                    *self.cells.entry([token, class]).or_default() += weight;
                }
            }
        };
        reader.read(row, &mut Learner(&mut self.vocabulary, take))
    }

    /// The classes are given no weight.
    fn sorted(
        self,
        runtime: &Runtime,
        tokenizer: &Tokenizer,
        classes: &[Label],
    ) -> Result<TokenCounts> {
        let (tokens, order) = self.vocabulary.list.sorted(runtime)?;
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
        let (classes, weights) = (vec![Label::Missing], None);
        let targets = &targets.unwrap_or_else(|| Targets {
            classes,
            codes: vec![0; documents.len()],
            weights,
        });
        targets.check(documents.len())?;
        let share = || {
            let (vocabulary, width) =
                (Vocabulary::holding(documents.are_ids()), targets.classes.len());
            let share =
                ThreadTokens { vocabulary, width, array: Vec::new(), cells: HashMap::new() };
            (TokenReader::new(runtime, tokenizer, documents), share)
        };
        let tasks = documents.tasks(runtime.simd).into_iter();
        let shares = runtime.fold(tasks, share, |(reader, share), mut rows| {
            Vocabulary::check_room(share.vocabulary.len())?;
            rows.try_for_each(|row| share.read(reader, row, targets))
        })?;
        let alone = &runtime.shared_if(false);
        let mut parts =
            runtime.map(shares, |(_, share)| share.sorted(alone, tokenizer, &targets.classes))?;
        while parts.len() > 1 {
            let odd = (parts.len() % 2 == 1).then(|| parts.pop()).flatten();
            let pairs = parts.as_chunks().0.iter().collect();
            parts = runtime.map(pairs, |[x, y]: &[Self; 2]| x.merge(alone, y))?;
            parts.extend(odd);
        }
        let mut counts = parts.swap_remove(0);
        counts.classes.iter_mut().zip(targets.masses()).for_each(|(class, mass)| class.1 = mass);
        Ok(counts)
    }
}

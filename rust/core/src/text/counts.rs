//! How often each token occurs in each class. Memory follows the distinct pairs, not the corpus.

use hashbrown::HashMap;

use super::documents::Learner;
use super::{Documents, Tokenizer, Vocabulary, Workspace};
use crate::labels::Label;
use crate::parallel::Runtime;
use crate::{Result, refuse};

/// Up to this many classes, a thread counts in a token × class array.
const FEW_CLASSES: usize = 16;

/// The class and weight of each document.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub classes: &'a [Label],
    /// Positions in `classes`.
    pub codes: &'a [u32],
    /// Finite, and not negative.
    pub weights: Option<&'a [f64]>,
}

impl Targets<'_> {
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(super) fn check(&self, documents: usize) -> Result<()> {
        if self.codes.len() != documents || self.weights.is_some_and(|w| w.len() != documents) {
            refuse!(
                "there are {documents} documents but {} labels; give one for each",
                self.codes.len()
            );
        }
        if self.codes.iter().any(|&code| code as usize >= self.classes.len()) {
            refuse!("a label's code has no class");
        }
        Ok(())
    }

    /// The weight of each class's documents.
    pub(super) fn masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.classes.len()];
        self.codes
            .iter()
            .enumerate()
            .for_each(|(row, &code)| masses[code as usize] += self.weight(row));
        masses
    }
}

/// Tokens and classes are indexed in order of arrival until [`Self::sorted`].
#[derive(Clone)]
pub struct TokenCounts {
    pub tokenizer: Tokenizer,
    pub vocabulary: Vocabulary,
    /// Each class and the weight of its documents. A unigram model has one, which is missing.
    pub classes: Vec<(Label, f64)>,
    /// By token and class.
    pub cells: HashMap<[u32; 2], f64>,
}

/// The same in a fixed order, with the cells by token and then class.
pub struct Sorted {
    pub vocabulary: Vocabulary,
    pub classes: Vec<(Label, f64)>,
    pub cells: Vec<([u32; 2], f64)>,
}

#[derive(Default)]
struct Share {
    vocabulary: Vocabulary,
    space: Workspace,
    tokens: Vec<u32>,
    array: Vec<f64>,
    cells: HashMap<[u32; 2], f64>,
}

impl TokenCounts {
    pub fn new(tokenizer: Tokenizer) -> Self {
        let (vocabulary, classes, cells) = Default::default();
        Self { tokenizer, vocabulary, classes, cells }
    }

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
        let width = targets.classes.len();
        let share =
            || Share { vocabulary: Vocabulary::holding(documents.are_ids()), ..Share::default() };
        let shares =
            runtime.fold(documents.tasks(runtime.simd).into_iter(), share, |share, rows| {
                for row in rows {
                    share.tokens.clear();
                    let learner = &mut Learner(&mut share.vocabulary, &mut share.tokens);
                    documents.read(row, tokenizer, &mut share.space, runtime.simd, learner)?;
                    let (class, weight, tokens) =
                        (targets.codes[row], targets.weight(row), share.tokens.iter());
                    if width <= FEW_CLASSES {
                        share.array.resize(share.vocabulary.len() * width, 0.0);
                        tokens.for_each(|&token| {
                            share.array[token as usize * width + class as usize] += weight
                        });
                    } else {
                        tokens.for_each(|&token| {
                            *share.cells.entry([token, class]).or_default() += weight
                        });
                    }
                }
                Ok(())
            })?;
        let mut counts = Self::new(tokenizer.clone());
        counts.classes = targets.classes.iter().cloned().zip(targets.masses()).collect();
        for (index, Share { vocabulary, array, cells, .. }) in shares.into_iter().enumerate() {
            runtime.check()?;
            let moved = match index {
                0 => {
                    counts.vocabulary = vocabulary;
                    Vec::new()
                }
                _ => counts.vocabulary.absorb(&vocabulary),
            };
            let place = |at: usize| [(at / width) as u32, (at % width) as u32];
            let filled =
                array.iter().enumerate().filter(|(_, n)| **n > 0.0).map(|(at, &n)| (place(at), n));
            counts.cells.reserve(filled.clone().count() + cells.len());
            for ([token, class], count) in filled.chain(cells).filter(|(_, count)| *count > 0.0) {
                let token = moved.get(token as usize).copied().unwrap_or(token);
                *counts.cells.entry([token, class]).or_default() += count;
            }
        }
        Ok(counts)
    }

    /// Changes nothing if it fails.
    pub fn absorb(&mut self, other: &Self) -> Result<()> {
        if self.tokenizer != other.tokenizer {
            refuse!("the two were counted with different tokenizers; use the same for both");
        }
        self.vocabulary.check_kind(other.vocabulary.of_ids)?;
        if let (Some((one, _)), Some((another, _))) = (self.classes.first(), other.classes.first())
            && one.kind() != another.kind()
        {
            refuse!("the classes {one} and {another} are of different types; convert them to one");
        }
        let mut known: HashMap<_, _> =
            self.classes.iter().map(|(label, _)| label.key()).zip(0_u32..).collect();
        let classes = other.classes.iter().map(|(label, mass)| {
            let class = *known.entry(label.key()).or_insert_with(|| {
                self.classes.push((label.clone(), 0.0));
                self.classes.len() as u32 - 1
            });
            self.classes[class as usize].1 += mass;
            class
        });
        let (classes, tokens): (Vec<_>, _) =
            (classes.collect(), self.vocabulary.absorb(&other.vocabulary));
        for (&[token, class], count) in &other.cells {
            *self.cells.entry([tokens[token as usize], classes[class as usize]]).or_default() +=
                count;
        }
        Ok(())
    }

    /// Gives each class that is a position in `names` the name that stands there.
    pub fn name_classes(&mut self, names: &[Label]) {
        for (class, _) in &mut self.classes {
            if let Label::Int(position) = *class
                && let Some(name) = names.get(position as usize)
            {
                *class = name.clone();
            }
        }
    }

    pub fn sorted_classes(&self) -> Vec<(Label, f64)> {
        let mut classes = self.classes.clone();
        classes.sort_by_key(|(label, _)| label.key());
        classes
    }

    pub fn sorted(&self, runtime: &Runtime) -> Result<Sorted> {
        let ((vocabulary, tokens), classes) =
            (self.vocabulary.sorted(runtime)?, self.sorted_classes());
        let place =
            |label: &Label| classes.partition_point(|(other, _)| other.key() < label.key()) as u32;
        let moved: Vec<_> = self.classes.iter().map(|(label, _)| place(label)).collect();
        let cells = self
            .cells
            .iter()
            .map(|(&[token, class], &n)| ([tokens[token as usize], moved[class as usize]], n));
        let mut cells: Vec<_> = cells.collect();
        runtime.sort_by(&mut cells, |x, y| x.0.cmp(&y.0))?;
        Ok(Sorted { vocabulary, classes, cells })
    }
}

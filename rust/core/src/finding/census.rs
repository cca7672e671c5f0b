//! Each row's outcome, and its values as codes.

use std::sync::Mutex;

use hashbrown::HashMap;

use crate::base::parallel::{Runtime, lock};
use crate::io::table::{SCORES, TEXT, may_be_id, names_predictions};
use crate::labels::Label;
use crate::text::{Tokenizer, WordSplit, Workspace};
use crate::{Result, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowOutcome {
    /// Right, or for two systems neither fixed nor broken.
    Plain,
    /// Wrong, or broken.
    Bad,
    Fixed,
}

/// The rows that have each value of a column, or each word of a text.
#[derive(Default)]
pub(super) struct Postings(pub HashMap<String, Vec<u32>>);

impl Postings {
    fn add(&mut self, value: &str, row: u32) {
        let rows = self.0.entry_ref(value).or_default();
        if rows.last() != Some(&row) {
            rows.push(row);
        }
    }
}

pub(super) struct Feature {
    pub name: String,
    /// Its position among the kept columns.
    kept: usize,
    /// Of a text, these are its lengths in words.
    pub values: Postings,
    pub words: Option<Postings>,
    /// Whether its values are classes, even if they are numbers.
    pub is_truth: bool,
}

#[derive(Default)]
pub(super) struct Surveyed {
    pub outcomes: Vec<RowOutcome>,
    pub features: Vec<Feature>,
}

pub struct Census {
    /// The columns that were asked for by name, and so are searched whatever that is.
    named: Vec<String>,
    text: Option<String>,
    truth: Option<String>,
    pub(super) rows: Mutex<Surveyed>,
}

impl Census {
    pub fn new(named: Vec<String>, text: Option<String>, truth: Option<String>) -> Self {
        Self { named, text, truth, rows: Mutex::default() }
    }

    /// Chooses among the kept columns, each given by its position and name.
    pub fn start<'a>(&self, columns: impl Iterator<Item = (usize, &'a String)>) {
        let features = columns.filter_map(|(kept, name)| {
            let is_truth = self.truth.as_ref() == Some(name);
            let is_text = self.text.as_ref().map_or(TEXT.fit(name) == 2, |text| text == name);
            let is_output = may_be_id(name) || names_predictions(name) || SCORES.fit(name) > 0;
            (is_truth || is_text || !is_output || self.named.contains(name)).then(|| Feature {
                name: name.clone(),
                kept,
                values: Postings::default(),
                words: is_text.then(Postings::default),
                is_truth,
            })
        });
        lock(&self.rows).features = features.collect();
    }

    /// Adds a batch. `cell` gives the text of a kept column in one of its rows.
    pub fn add(
        &self,
        runtime: &Runtime,
        outcomes: &[RowOutcome],
        cell: &dyn Fn(usize, usize) -> Label,
    ) -> Result<()> {
        let tokenizer = Tokenizer {
            split: WordSplit::Words,
            lowercase: true,
            ngrams: Some(1..=1),
            char_ngrams: None,
        };
        let (all, mut space) = (&mut *lock(&self.rows), Workspace::new(runtime));
        let first = all.outcomes.len();
        if u32::try_from(first + outcomes.len()).is_err() {
            refuse!("slices are searched in at most 2^32 rows"; "give a sample of them");
        }
        all.outcomes.extend_from_slice(outcomes);
        for Feature { kept, values, words, .. } in &mut all.features {
            runtime.check()?;
            for (offset, row) in (first as u32..).take(outcomes.len()).enumerate() {
                let text = match cell(*kept, offset) {
                    Label::Missing => String::new(),
                    label => label.plain(),
                };
                let Some(words) = words else {
                    values.add(text.trim(), row);
                    continue;
                };
                let mut length = 0;
                tokenizer.tokenize(&text, &mut space, |window, size| {
                    length += 1;
                    words.add(&String::from_utf8_lossy(&window[..size]), row);
                })?;
                values.add(itoa::Buffer::new().format::<u64>(length), row);
            }
        }
        Ok(())
    }
}

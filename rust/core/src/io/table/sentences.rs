//! Gathers the rows of a table of tokens into sentences, in the file's order and so on one thread.

use hashbrown::HashSet;

use crate::base::error::some_of;
use crate::base::parallel::Runtime;
use crate::column::{Bounds, Column, List};
use crate::io::{Consumer, Place, Rows, Source, Worker, wrap_workers};
use crate::labels::Label;
use crate::{Result, refuse};

/// Each slot that `are_tags` marks becomes a list, and each other one keeps a sentence's first value.
/// The slots after those, up to `slots`, name the sentence. They may be empty after its first token.
pub fn of_tokens(source: Box<dyn Source>, are_tags: Vec<bool>, slots: usize) -> Box<dyn Source> {
    let name = source.name().to_owned();
    wrap_workers(source, 1, move |inner| {
        let (values, are_tags) = (vec![Vec::new(); are_tags.len()], are_tags.clone());
        let held = SentenceGatherer { are_tags, values, bounds: Vec::new(), places: Vec::new() };
        let (key, seen) = Default::default();
        Gatherer { inner, name: name.clone(), slots, key, seen, held, is_last: false }
    })
}

struct SentenceGatherer {
    are_tags: Vec<bool>,
    /// For each slot, a value for each token or for each sentence.
    values: Vec<Vec<Label>>,
    bounds: Vec<Bounds>,
    places: Vec<Place>,
}

impl SentenceGatherer {
    /// Takes all but the last sentence, which the next batch may continue.
    fn take_finished(&mut self, is_last: bool) -> Self {
        let count = self.bounds.len().saturating_sub(usize::from(!is_last));
        let bounds = Vec::from_iter(self.bounds.drain(..count));
        let tokens = bounds.last().map_or(0, |[_, end]| *end);
        self.bounds.iter_mut().flatten().for_each(|bound| *bound -= tokens);
        let values = self.values.iter_mut().zip(&self.are_tags);
        let values =
            values.map(|(all, &is)| all.drain(..if is { tokens } else { count }).collect());
        let (are_tags, places) = (self.are_tags.clone(), self.places.drain(..count).collect());
        Self { are_tags, values: values.collect(), bounds, places }
    }
}

impl Rows for SentenceGatherer {
    fn column(&self, slot: usize) -> Column<'_> {
        let values = Column::Labels(&self.values[slot]);
        if self.are_tags[slot] { Column::List(List::new(&self.bounds, values)) } else { values }
    }

    fn place(&self, _: usize, row: usize) -> Place {
        self.places[row]
    }
}

struct Gatherer {
    inner: Box<dyn Worker>,
    name: String,
    slots: usize,
    /// What names the last sentence, and all so far.
    key: Vec<Label>,
    seen: HashSet<Vec<Label>>,
    held: SentenceGatherer,
    is_last: bool,
}

impl Worker for Gatherer {
    /// One more turn follows the last batch, for the last sentence.
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let has_more = !self.is_last;
        self.is_last = self.is_last || !self.inner.fetch(runtime)?;
        Ok(has_more)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let Self { inner, name, slots, key, seen, held, is_last } = self;
        let mut gather = |rows: &dyn Rows| {
            let columns = Vec::from_iter((0..*slots).map(|slot| rows.column(slot)));
            for row in 0..columns[0].len() {
                let place = || format!("{name}, {}", rows.place(0, row));
                let cell = |column: &Column| {
                    let cell = column.cell(row, runtime.simd).map(|cell| cell.as_in_file());
                    cell.map_err(|bad| bad.problem.at(place()))
                };
                let own = columns[held.values.len()..].iter().map(cell);
                let own = own.collect::<Result<Vec<_>, _>>()?;
                let is_named = own.iter().any(|part| *part != Label::Missing);
                let is_first = held.bounds.is_empty() || is_named && own != *key;
                if is_first {
                    if !seen.insert(own.clone()) {
                        refuse!(
                            at place() => "the sentence {} goes on after another", some_of(&own);
                            "sort the tokens by sentence. If the numbers start anew in each \
                             document, give {SENTENCE} both columns, with a comma between them"
                        );
                    }
                    *key = own;
                    held.bounds.push([held.bounds.last().map_or(0, |[_, end]| *end); 2]);
                    held.places.push(rows.place(0, row));
                }
                held.bounds.last_mut().into_iter().for_each(|[_, end]| *end += 1);
                for ((values, column), is_tag) in
                    held.values.iter_mut().zip(&columns).zip(&held.are_tags)
                {
                    values.extend((*is_tag || is_first).then(|| cell(column)).transpose()?);
                }
            }
            Ok(())
        };
        if !*is_last {
            inner.parse(runtime, &mut gather)?;
        }
        let finished = held.take_finished(*is_last);
        if finished.bounds.is_empty() { Ok(()) } else { consume(&finished) }
    }
}

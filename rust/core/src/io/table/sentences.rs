//! Gathers the rows of a table of tokens into sentences, in the file's order and so on one thread.

use crate::column::{Bounds, List};
use crate::io::{Consumer, Place, Rows, Source, Worker};
use crate::prelude::*;

/// Each slot that `are_tags` marks becomes a list, and each other one keeps a sentence's first value.
/// The slots after those name the sentence. They may be empty after its first token.
pub fn of_tokens(source: Source, are_tags: Vec<bool>) -> Source {
    let name = source.name.clone();
    source.wrapped(1, move |inner| {
        let (values, are_tags) = (vec![Vec::new(); are_tags.len()], are_tags.clone());
        let (name, (key, seen, bounds, places, is_last)) = (name.clone(), Default::default());
        Gatherer { inner, name, are_tags, key, seen, values, bounds, places, is_last }
    })
}

struct Gatherer {
    inner: Box<dyn Worker>,
    name: String,
    are_tags: Vec<bool>,
    ///
    /// What names the last sentence, and all so far.
    key: Vec<Label>,
    seen: HashSet<Vec<Label>>,
    /// For each slot, a value for each token or for each sentence that is not passed on yet.
    values: Vec<Vec<Label>>,
    bounds: Vec<Bounds>,
    places: Vec<Place>,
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
        let Self { inner, name, are_tags, key, seen, values, bounds, places, is_last } = self;
        let mut gather = |rows: &Rows| {
            let columns = &rows.columns;
            for row in 0..columns[0].len() {
                let place = || format!("{name}, {}", (rows.place)(0, row));
                let cell = |column: &Column| {
                    let cell = column.cell(row, runtime.simd).map(|cell| cell.as_in_file());
                    cell.map_err(|bad| bad.problem.at(place()))
                };
                let own = columns[values.len()..].iter().map(cell);
                let own = own.collect::<Result<Vec<_>, _>>()?;
                let is_named = own.iter().any(|part| *part != Label::Missing);
                let is_first = bounds.is_empty() || is_named && own != *key;
                if is_first {
                    if !seen.insert(own.clone()) {
                        refuse!(
                            at place() => "the sentence {} goes on after another", some_of(&own);
                            "sort the tokens by sentence. If the numbers start anew in each \
                             document, give {SENTENCE} both columns, with a comma between them"
                        );
                    }
                    *key = own;
                    bounds.push([bounds.last().map_or(0, |[_, end]| *end); 2]);
                    places.push((rows.place)(0, row));
                }
                bounds.last_mut().into_iter().for_each(|[_, end]| *end += 1);
                for ((values, column), is_tag) in values.iter_mut().zip(columns).zip(&*are_tags) {
                    values.extend((*is_tag || is_first).then(|| cell(column)).transpose()?);
                }
            }
            Ok(())
        };
        if !*is_last {
            inner.parse(runtime, &mut gather)?;
        }
        // The next batch may continue the last sentence.
        let count = bounds.len().saturating_sub(usize::from(!*is_last));
        let Some(&[_, tokens]) = bounds[..count].last() else { return Ok(()) };
        let columns = values.iter().zip(&*are_tags).map(|(all, is_tag)| match is_tag {
            true => Column::List(List::new(&bounds[..count], Column::Labels(&all[..tokens]))),
            false => Column::Labels(&all[..count]),
        });
        consume(&Rows { columns: columns.collect(), place: &|_, row| places[row] })?;
        for (all, &is_tag) in values.iter_mut().zip(&*are_tags) {
            all.drain(..if is_tag { tokens } else { count });
        }
        _ = (bounds.drain(..count), places.drain(..count));
        bounds.iter_mut().flatten().for_each(|bound| *bound -= tokens);
        Ok(())
    }
}

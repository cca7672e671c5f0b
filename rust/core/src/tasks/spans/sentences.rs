//! Reads one side's entities, from lists of tags or of `(start, end, type)`.

use super::tags::{Tag, decode};
use super::{Entity, SpanMatcher};
use crate::column::Encoder;
use crate::labels::Dictionary;
use crate::prelude::*;
use crate::tasks::items::{Namer, encode_items};

/// What a value means, once it has been needed.
#[derive(Clone, Copy, Default)]
struct Meaning {
    tag: Option<Tag>,
    is_ignored: Option<bool>,
    class: Option<Option<u32>>,
}

#[derive(Default)]
pub struct SentenceReader {
    /// The values as they came, and the codes of those in the block.
    values: Encoder,
    meanings: Vec<Meaning>,
    codes: Vec<u32>,
    bounds: Vec<Option<Range<usize>>>,
    /// Whether the block has three codes for each entity, and not one for each token.
    has_triples: bool,
    /// Of the last sentence: how many tokens it has, and the tags of those that count.
    length: Option<usize>,
    tags: Vec<(u32, Tag)>,
    /// Sorted, and distinct.
    pub entities: Vec<Entity>,
    pub malformed: usize,
}

impl SentenceReader {
    pub fn new(simd: Backend) -> Self {
        Self { values: Encoder::new(Dictionary::of_slices(false), simd), ..Self::default() }
    }

    pub fn load(&mut self, column: &Column, rows: Range<usize>) -> Result<(), BadValue> {
        let Column::List(list) = column else {
            let problem = message!("the row holds no list"; "give each sentence as one");
            return Err(BadValue::new(rows.start, problem));
        };
        let (encoder, items) = (&mut self.values, |row| list.get(row).unwrap_or_default());
        self.has_triples = matches!(*list.items, Column::List(_));
        if let Column::List(spans) = &*list.items {
            let is_triple = |span| spans.get(span).is_some_and(|own| own.len() == 3);
            if let Some(row) = rows.clone().find(|&row| !items(row).all(is_triple)) {
                let problem = message!(
                    "an entity is not (start, end, type)";
                    "give each sentence as a list of those, or as a list of tags"
                );
                return Err(BadValue::new(row, problem));
            }
            encode_items(spans, rows.clone().flat_map(items), encoder, &mut self.codes).map_err(
                |bad| {
                    let row = rows.clone().find(|&row| items(row).contains(&bad.row));
                    BadValue { row: row.unwrap_or(rows.start), ..bad }
                },
            )?;
        } else {
            encode_items(list, rows.clone(), encoder, &mut self.codes)?;
        }
        self.meanings.resize(encoder.labels.labels().len(), Meaning::default());
        let (each, mut end) = (if self.has_triples { 3 } else { 1 }, 0);
        self.bounds.clear();
        self.bounds.extend(rows.map(|row| {
            let start = end;
            end += each * list.get(row)?.len();
            Some(start..end)
        }));
        Ok(())
    }

    /// Finds the entities of one sentence, and returns false if it is missing.
    ///
    /// A prediction is given the `truth` of that sentence, whose ignored tokens it leaves out too.
    pub fn decode(
        &mut self,
        options: &SpanMatcher,
        (offset, row): (usize, usize),
        truth: Option<&Self>,
        namer: &mut Namer,
    ) -> Result<bool, BadValue> {
        self.entities.clear();
        (self.malformed, self.length) = (0, None);
        let Some(own) = self.bounds[offset].clone() else { return Ok(false) };
        let outcome = match self.has_triples {
            true => self.read_triples(own, options, namer),
            false => self.read_tags(own, options, truth, namer),
        };
        outcome.map(|()| true).map_err(|problem| BadValue::new(row, problem))
    }

    fn read_tags(
        &mut self,
        own: Range<usize>,
        options: &SpanMatcher,
        truth: Option<&Self>,
        namer: &mut Namer,
    ) -> Result<(), Message> {
        let (codes, values) = (&self.codes[own], self.values.labels.labels());
        let truth_length = truth.and_then(|truth| truth.length);
        if let Some(length) = truth_length.filter(|&length| length != codes.len()) {
            return Err(message!(
                "the sentence has {} tags, but its truth has {length}", codes.len();
                "give one tag for each token"
            ));
        }
        self.length = Some(codes.len());
        self.tags.clear();
        let kept = truth.filter(|truth| truth_length.is_some_and(|all| truth.tags.len() < all));
        let may_ignore = truth.is_none() && !options.ignored.is_empty();
        for index in 0..kept.map_or(codes.len(), |truth| truth.tags.len()) {
            let position = kept.map_or(index as u32, |truth| truth.tags[index].0);
            let code = codes[position as usize] as usize;
            let meaning = &mut self.meanings[code];
            let is_ignored = || {
                let key = |label: &Label| namer.resolver.key(label);
                let named = options.tags.iter().find(|(id, _)| key(id) == key(&values[code]));
                let names = [Some(&values[code]), named.map(|(_, tag)| tag)];
                options.ignored.iter().any(|own| names.iter().flatten().any(|n| key(n) == key(own)))
            };
            if may_ignore && *meaning.is_ignored.get_or_insert_with(is_ignored) {
                continue;
            }
            let tag = match meaning.tag {
                Some(tag) => tag,
                None => *meaning.tag.insert(Tag::read(&values[code], options, namer)?),
            };
            self.tags.push((position, tag));
        }
        self.malformed = decode(&self.tags, options, &mut self.entities);
        Ok(())
    }

    fn read_triples(
        &mut self,
        own: Range<usize>,
        options: &SpanMatcher,
        namer: &mut Namer,
    ) -> Result<(), Message> {
        let values = self.values.labels.labels();
        for &[start, end, kind] in self.codes[own].as_chunks().0 {
            let [start, end] = [start, end].map(|code| values[code as usize].as_in_file());
            let place = |label: &Label| match label {
                Label::Int(at) => u64::try_from(*at).ok(),
                _ => None,
            };
            let Some((start, end)) = place(&start).zip(place(&end)).filter(|(a, b)| a < b) else {
                return Err(message!(
                    "an entity runs from {start} to {end}";
                    "give (start, end, type), with whole numbers from 0 and the end excluded"
                ));
            };
            let meaning = &mut self.meanings[kind as usize];
            let class = match meaning.class {
                Some(class) => class,
                None => {
                    *meaning.class.insert(options.class(&values[kind as usize], false, namer)?)
                }
            };
            self.entities.extend(class.map(|class| Entity { start, end, class }));
        }
        // Types sort by name, so that the result does not depend on which came first.
        let key = |own: &Entity| (own.start, own.end, &namer.classes[own.class as usize].key);
        self.entities.sort_unstable_by(|a, b| key(a).cmp(&key(b)));
        self.entities.dedup();
        Ok(())
    }
}

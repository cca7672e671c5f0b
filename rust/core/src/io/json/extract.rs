//! Takes the wanted values out of records.

use super::lists::JsonLists;
use super::syntax::{JsonFault, Scan, Scanner, Span};
use super::template::Template;
use super::value::{DECODE, key_name, score};
use crate::column::Matrix;
use crate::prelude::*;

/// A batch ends early at this many scores, since a short record with none still takes a full row.
const MOST_SCORES: usize = 1 << 20;

/// A column, and the steps that lead to it from a record.
#[derive(Clone)]
pub struct Path {
    pub name: String,
    pub steps: Vec<String>,
}

/// One wanted column of a batch.
#[derive(Clone)]
pub struct WantedColumn {
    path: Path,
    /// The length of each list, in a column of scores.
    classes: Option<usize>,
    /// An absent value has an empty span at the start of its record.
    pub spans: Vec<[u32; 2]>,
    scores: Vec<f64>,
    /// Whether the batch's values are lists other than scores. A batch never mixes those with
    /// single values, so a consumer that refuses lists can name the line of a real one.
    has_lists: bool,
    lists: JsonLists,
}

pub struct Extractor {
    pub slots: Vec<WantedColumn>,
    /// The rows of the batch that are whole.
    pub rows: usize,
    has_keys: bool,
    template: Template,
}

impl Extractor {
    pub fn new(slots: Vec<WantedColumn>, has_keys: bool) -> Self {
        Self { slots, rows: 0, has_keys, template: Template::default() }
    }

    /// Makes a batch of the records from `start` on, and returns where it stopped.
    #[inline(always)]
    pub fn extract<S: Simd>(&mut self, json: &Scanner<S>, start: usize) -> Scan<usize> {
        self.rows = 0;
        for slot in &mut self.slots {
            slot.spans.clear();
            slot.scores.clear();
            slot.has_lists = false;
        }
        let widest = self.slots.iter().filter_map(|slot| slot.classes).max();
        let most = MOST_SCORES.div_ceil(widest.unwrap_or(1));
        let mut at = json.gap(start);
        while at < json.bytes.len() && self.rows < most {
            let next = if self.has_keys { self.object(json, at)? } else { self.plain(json, at)? };
            let Some(next) = next else { break };
            at = next;
            self.rows += 1;
        }
        Ok(at)
    }

    /// Finds the items in the batch's columns of lists.
    pub fn split_lists(&mut self, json: &Scanner) -> Scan<()> {
        for slot in self.slots.iter_mut().filter(|slot| slot.has_lists) {
            slot.lists = JsonLists::split(json, &slot.spans[..self.rows])?;
        }
        Ok(())
    }

    /// Takes the record at `at` and returns where the next starts, unless it belongs in a new
    /// batch.
    #[inline(always)]
    fn object<S: Simd>(&mut self, json: &Scanner<S>, at: usize) -> Scan<Option<usize>> {
        let end = match self.template.matches(json, at) {
            Some(end) => end,
            None if json.byte(at) == b'{' => {
                self.template.learn(json, at, self.slots.iter().map(|slot| &slot.path.steps[0]))?
            }
            None => {
                json.value(at, 0)?;
                let problem = message!(
                    "this record is not an object, as the first is"; "repair or remove it"
                );
                return JsonFault::at(at, problem);
            }
        };
        let next = json.next_record(end)?;
        for (slot, place) in self.slots.iter_mut().zip(&self.template.places) {
            if !slot.push(json, at, place.map(|place| self.template.values[place]), 1)? {
                return Ok(None);
            }
        }
        Ok(Some(next))
    }

    /// The same for a record that has no keys.
    #[inline(always)]
    fn plain<S: Simd>(&mut self, json: &Scanner<S>, at: usize) -> Scan<Option<usize>> {
        let end = json.value(at, 0)?;
        let next = json.next_record(end)?;
        for slot in &mut self.slots {
            if !slot.push(json, at, Some([at, end]), 0)? {
                return Ok(None);
            }
        }
        Ok(Some(next))
    }
}

impl WantedColumn {
    pub fn new(path: Path, classes: Option<usize>) -> Self {
        let (spans, scores, has_lists, lists) = Default::default();
        Self { path, classes, spans, scores, has_lists, lists }
    }

    /// The first `rows` values. `bytes` is the text that they were taken from.
    pub fn column<'a>(&'a self, rows: usize, bytes: &'a [u8]) -> Column<'a> {
        match self.classes {
            Some(width) => {
                let scores = Numbers::from_slice(&self.scores[..rows * width], Dtype::F64);
                Column::Matrix(Matrix::new(scores, width))
            }
            None if self.has_lists => self.lists.column(bytes),
            None => Column::spans(&self.spans[..rows], bytes, DECODE),
        }
    }

    /// Adds a record's value, or returns false if it belongs in a new batch.
    ///
    /// `value` is where the first `taken` steps of the path led.
    #[inline(always)]
    fn push<S: Simd>(
        &mut self,
        json: &Scanner<S>,
        record: usize,
        mut value: Option<Span>,
        taken: usize,
    ) -> Scan<bool> {
        if self.path.steps.len() > taken
            && let Some(outer) = value
        {
            value = json.follow(outer, &self.path.steps[taken..])?;
        }
        match (self.classes, value) {
            (Some(classes), _) => self.push_scores(json, value, classes)?,
            (None, Some([at, _]))
                if (self.has_lists || json.is_nested(at)) && !self.admits(json, at)? =>
            {
                return Ok(false);
            }
            (None, _) => {}
        }
        let [start, end] = value.unwrap_or([record; 2]);
        self.spans.push([start as u32, end as u32]);
        Ok(true)
    }

    fn push_scores<S: Simd>(
        &mut self,
        json: &Scanner<S>,
        value: Option<Span>,
        classes: usize,
    ) -> Scan<()> {
        let (name, before) = (&self.path.name, self.scores.len());
        let Some(list) = value.filter(|&value| !matches!(json.text(value), b"null" | b"NaN"))
        else {
            self.scores.resize(before + classes, f64::NAN);
            return Ok(());
        };
        let unlike = |at: usize, found: String| {
            let problem = message!(
                "{} holds {found}, but its first list has {classes} scores", quoted(name);
                "give every record one score for each class"
            );
            JsonFault::at(at, problem)
        };
        let shown = |value| quoted(&String::from_utf8_lossy(json.text(value)));
        if json.byte(list[0]) != b'[' {
            return unlike(list[0], shown(list));
        }
        json.children(list[0], 0, |_, item| {
            let Some(score) = score(json.text(item)) else {
                return unlike(item[0], format!("a list with {} in it", shown(item)));
            };
            self.scores.push(score);
            Ok(())
        })?;
        match self.scores.len() - before {
            count if count == classes => Ok(()),
            count => unlike(list[0], format!("a list of {count}")),
        }
    }

    /// Whether the value at `at` fits this batch, whose first row decides if it holds lists.
    #[inline(never)]
    fn admits<S: Simd>(&mut self, json: &Scanner<S>, at: usize) -> Scan<bool> {
        match json.byte(at) {
            b'{' => self.refuse_object(json, at),
            b'[' => {
                self.has_lists |= self.spans.is_empty();
                Ok(self.has_lists)
            }
            first => Ok(matches!(first, b'n' | b'N')),
        }
    }

    fn refuse_object<S: Simd, T>(&self, json: &Scanner<S>, at: usize) -> Scan<T> {
        let (name, shown) = (&self.path.name, quoted(&self.path.name));
        let problem = match json.entries(at)?.first() {
            None => message!(
                "where a label should be, {shown} holds an empty object";
                "write null if it has none"
            ),
            Some(&(key, _)) => message!(
                "where a label should be, {shown} holds an object";
                "name one of its values with a dotted path such as {}",
                quoted(&format!("{name}.{}", key_name(json.text(key))))
            ),
        };
        JsonFault::at(at, problem)
    }
}

//! Takes the wanted values out of records.

use super::layout::Layout;
use super::syntax::{Fault, Scan, Scanner, Span};
use super::value::score;
use crate::base::error::quoted;
use crate::base::simd::Simd;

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
pub struct Slot {
    path: Path,
    /// The length of each list, in a column of scores.
    pub classes: Option<usize>,
    /// An absent value has an empty span at the start of its record.
    pub spans: Vec<[u32; 2]>,
    pub scores: Vec<f64>,
}

pub struct Extractor {
    pub slots: Vec<Slot>,
    /// The rows of the batch that are whole.
    pub rows: usize,
    has_keys: bool,
    layout: Layout,
}

impl Extractor {
    pub fn new(slots: Vec<Slot>, has_keys: bool) -> Self {
        Self { slots, rows: 0, has_keys, layout: Layout::default() }
    }

    /// Makes a batch of the records from `start` on, and returns where it stopped.
    #[inline(always)]
    pub fn extract<S: Simd>(&mut self, json: &Scanner<S>, start: usize) -> Scan<usize> {
        self.rows = 0;
        for slot in &mut self.slots {
            slot.spans.clear();
            slot.scores.clear();
        }
        let widest = self.slots.iter().filter_map(|slot| slot.classes).max();
        let most = MOST_SCORES.div_ceil(widest.unwrap_or(1));
        let mut at = json.gap(start);
        while at < json.bytes.len() && self.rows < most {
            at = if self.has_keys { self.object(json, at)? } else { self.plain(json, at)? };
            self.rows += 1;
        }
        Ok(at)
    }

    #[inline(always)]
    fn object<S: Simd>(&mut self, json: &Scanner<S>, at: usize) -> Scan<usize> {
        let end = match self.layout.matches(json, at) {
            Some(end) => end,
            None if json.byte(at) == b'{' => {
                self.layout.learn(json, at, self.slots.iter().map(|slot| &slot.path.steps[0]))?
            }
            None => {
                json.value(at, 0)?;
                let problem = "this record is not an object, as the first is; repair or remove it";
                return Fault::at(at, problem.into());
            }
        };
        let next = json.next_record(end)?;
        for (slot, place) in self.slots.iter_mut().zip(&self.layout.places) {
            slot.push(json, at, place.map(|place| self.layout.values[place]), 1)?;
        }
        Ok(next)
    }

    #[inline(always)]
    fn plain<S: Simd>(&mut self, json: &Scanner<S>, at: usize) -> Scan<usize> {
        let end = json.value(at, 0)?;
        let next = json.next_record(end)?;
        for slot in &mut self.slots {
            slot.push(json, at, Some([at, end]), 0)?;
        }
        Ok(next)
    }
}

impl Slot {
    pub fn new(path: Path, classes: Option<usize>) -> Self {
        Self { path, classes, spans: Vec::new(), scores: Vec::new() }
    }

    /// `value` is where the first `taken` steps of the path led.
    #[inline(always)]
    fn push<S: Simd>(
        &mut self,
        json: &Scanner<S>,
        record: usize,
        mut value: Option<Span>,
        taken: usize,
    ) -> Scan<()> {
        if self.path.steps.len() > taken
            && let Some(outer) = value
        {
            value = json.follow(outer, &self.path.steps[taken..])?;
        }
        match (self.classes, value) {
            (Some(classes), _) => self.push_scores(json, value, classes)?,
            (None, Some([at, _])) if json.is_nested(at) => return self.refuse_nested(json, at),
            (None, _) => {}
        }
        let [start, end] = value.unwrap_or([record; 2]);
        self.spans.push([start as u32, end as u32]);
        Ok(())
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
            let problem = format!(
                "{} holds {found}, but its first list has {classes} scores; give every record \
                 one score for each class",
                quoted(name)
            );
            Fault::at(at, problem)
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

    #[cold]
    fn refuse_nested<S: Simd>(&self, json: &Scanner<S>, at: usize) -> Scan<()> {
        let (name, entries) = (&self.path.name, json.entries(at)?);
        let path = |step: &str| quoted(&format!("{name}.{step}"));
        let is_fraction =
            |item| json.text(item).contains(&b'.') && score(json.text(item)).is_some();
        let problem = match entries[..] {
            [] if json.byte(at) == b'{' => "an empty object; write null if it has none".into(),
            [(key, _), ..] if json.byte(at) == b'{' => format!(
                "an object; name one of its values with a dotted path such as {}",
                path(&super::value::key_name(json.text(key)))
            ),
            [_] => format!(
                "a list of one value; if it is not multilabel data, name that value with the path {}",
                path("0")
            ),
            [(_, first), ..] if json.is_nested(first[0]) => format!(
                "a list of lists or objects; name one value with a dotted path that starts with {}",
                path("0")
            ),
            _ if entries.iter().any(|&(_, item)| is_fraction(item)) => {
                "a list of scores, unlike the first records; make them all labels or all equally \
                 long lists of floats"
                    .into()
            }
            _ => format!(
                "a list, and multilabel data is not supported; give each row one label, or name \
                 one item with a path such as {}",
                path("0")
            ),
        };
        Fault::at(at, format!("where a label should be, {} holds {problem}", quoted(name)))
    }
}

//! The true and the predicted entities of a sentence.

mod matching;
mod sentences;
mod tags;

pub use matching::{Entity, Match, Mistake};
pub use tags::Scheme;

use self::matching::Pairing;
use self::sentences::SentenceReader;

use super::items::{ItemSpec, Matcher, NO_CLASS, Recorder};
use super::state::Block;
use crate::base::options::{IGNORE_TRUE, MATCH, SCHEME, STRICT_TAGS, TAGS};
use crate::column::Shape;
use crate::io::table::{PRED_TAGS, TRUE_TAGS, Usual};
use crate::labels::{Named, Setting, Settings};
use crate::prelude::*;
use crate::store::{Content, Reader, Writer};

pub type Spans = ItemSpec<SpanMatcher>;

/// The kinds of remark that follow those of [`Mistake`]: an entity whose tags break the scheme.
pub const MALFORMED_TRUTH: u32 = Mistake::ALL.len() as u32;
pub const MALFORMED_PREDICTION: u32 = MALFORMED_TRUTH + 1;

#[derive(Clone, Default)]
pub struct SpanMatcher {
    pub scheme: Option<Scheme>,
    pub is_strict: bool,
    pub rule: Match,
    /// Each id and its tag, sorted.
    pub tags: Vec<(Label, Label)>,
    /// The true tags or ids whose tokens are left out, sorted.
    pub ignored: Vec<Label>,
}

impl SpanMatcher {
    pub fn checked(mut self) -> Result<Self> {
        if self.is_strict && self.scheme.is_none() {
            refuse!(
                "{STRICT_TAGS} needs to know which tags are well formed";
                "name the scheme with {SCHEME}, such as \"IOB2\""
            );
        }
        self.tags.sort();
        self.ignored.sort();
        Ok(self)
    }
}

impl Matcher for SpanMatcher {
    const CONTENT: Content = Content::Spans;
    const COLUMNS: (Shape, [&Usual; 2]) = (Shape::List, [&TRUE_TAGS, &PRED_TAGS]);
    const HAS_SETS: bool = false;
    const REMARKS: u32 = MALFORMED_PREDICTION + 1;
    const IF_EMPTY: &str = "if the sentence has no entities, give only O tags, or no spans";

    /// The truth's reader, then each system's.
    type Reader = (Vec<SentenceReader>, Pairing);

    fn separator(&self) -> Option<&str> {
        Some(" ")
    }

    fn reader(simd: Backend, systems: usize) -> Self::Reader {
        ((0..=systems).map(|_| SentenceReader::new(simd)).collect(), Pairing::default())
    }

    fn add(&self, reader: &mut Self::Reader, block: &Block, out: &mut Recorder) -> Result<()> {
        let (readers, pairing) = reader;
        for (reader, (field, column)) in readers.iter_mut().zip(block.batch.sides()) {
            reader.load(column, block.rows.clone()).map_err(|bad| bad.in_field(field))?;
        }
        let [truths, preds @ ..] = &mut readers[..] else { return Ok(()) };
        for (offset, row) in block.rows.clone().enumerate() {
            let found = truths.decode(self, (offset, row), None, &mut out.namer);
            if !found.map_err(|bad| bad.in_field(Field::Truth))? {
                out.skip_row::<Self>(row)?;
                continue;
            }
            out.open_row(block, offset)?;
            for (system, preds) in preds.iter_mut().enumerate() {
                let found = preds.decode(self, (offset, row), Some(truths), &mut out.namer);
                let is_there = found.map_err(|bad| bad.in_field(Field::Pred(system)))?;
                pairing.pair(&truths.entities, &preds.entities);
                let write = |marks: &mut Vec<u32>| {
                    pairing.marks(self.rule, [&truths.entities, &preds.entities], marks);
                };
                if is_there {
                    out.outcome(0, write);
                } else if !out.no_outcome::<Self>((system, row), write)? {
                    continue;
                }
                out.trace(system, pairing.items());
                for (kind, [truth, pred]) in &pairing.pairs {
                    let class = |own: &Option<Entity>| own.map_or(NO_CLASS, |own| own.class);
                    out.remark(system, *kind as u32, [class(truth), class(pred)])?;
                }
                for (kind, side) in [(MALFORMED_TRUTH, &*truths), (MALFORMED_PREDICTION, preds)] {
                    (0..side.malformed)
                        .try_for_each(|_| out.remark(system, kind, [NO_CLASS; 2]))?;
                }
            }
        }
        Ok(())
    }

    fn write(&self, out: &mut Writer) {
        out.list(self.scheme, |out, scheme| out.number(scheme as u8));
        out.number(self.is_strict);
        out.number(self.rule as u8);
        out.list(&self.tags, |out, (id, tag)| [id, tag].into_iter().for_each(|own| out.label(own)));
        out.labels(&self.ignored);
    }

    fn read(input: &mut Reader) -> Result<Self> {
        let matcher = Self {
            scheme: input.option(|input| input.choice(Scheme::ALL))?,
            is_strict: input.flag()?,
            rule: input.choice(Match::ALL)?,
            tags: input.list(|input| Ok((input.label()?, input.label()?)))?,
            ignored: input.labels()?,
        };
        matcher.checked()
    }
}

impl Settings for SpanMatcher {
    fn settings(&self) -> Vec<Named> {
        vec![
            (SCHEME, self.scheme.map(Scheme::name).map(Setting::text)),
            (STRICT_TAGS, Setting::if_set(self.is_strict)),
            (MATCH, (self.rule != Match::default()).then(|| Setting::text(self.rule.name()))),
            (TAGS, Setting::map(&self.tags, Setting::One)),
            (IGNORE_TRUE, Setting::labels(&self.ignored)),
        ]
    }
}

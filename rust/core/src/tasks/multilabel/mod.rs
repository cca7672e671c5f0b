//! A set of true and a set of predicted labels in each row.

mod forms;
mod sets;
mod sums;
mod thresholds;

pub use forms::{check_forms, column_names};
pub use sets::{SetForm, SetReader};
pub use sums::{IndicatorSums, SumBy, indicator_sums};
pub use thresholds::Thresholds;

use super::items::{HIT, ItemEvaluation, ItemSpec, MISSED, Matcher, Recorder, SPURIOUS, mark};
use super::labels::LabelState;
use super::state::{Block, SlicedState};
use crate::base::options::{INDICATORS, SEPARATOR, THRESHOLD};
use crate::column::Shape;
use crate::io::table::{PRED, TRUTH, Usual};
use crate::labels::{Named, Setting, Settings};
use crate::prelude::*;
use crate::store::{Content, Reader, Writer};

pub type Multilabel = ItemSpec<SetMatcher>;

#[derive(Clone, Default)]
pub struct SetMatcher {
    pub thresholds: Option<Thresholds>,
    pub separator: Option<String>,
    /// Whether lists of numbers have a 0 or 1 for each label, if the user said.
    pub indicators: Option<bool>,
}

impl SetMatcher {
    pub fn checked(self) -> Result<Self> {
        if self.separator.as_deref() == Some("") {
            refuse!("{SEPARATOR} is empty"; "give the text that stands between two labels");
        }
        self.thresholds.iter().try_for_each(Thresholds::check).map(|()| self)
    }
}

impl Matcher for SetMatcher {
    const CONTENT: Content = Content::Multilabel;
    const COLUMNS: (Shape, [&Usual; 2]) = (Shape::Set, [&TRUTH, &PRED]);
    const HAS_SETS: bool = true;
    const REMARKS: u32 = 0;
    const IF_EMPTY: &str = "if the row has no labels, give an empty list";

    /// The truth's, then each system's.
    type Reader = Vec<SetReader>;

    fn separator(&self) -> Option<&str> {
        self.separator.as_deref().or((self.indicators == Some(true)).then_some(""))
    }

    fn doubt(&self, whole: &ItemEvaluation) -> Option<Message> {
        forms::doubt(self, whole)
    }

    fn lists_labels(&self, field: Field) -> bool {
        self.indicators == Some(false) && (field == Field::Truth || self.thresholds.is_none())
    }

    fn reader(simd: Backend, systems: usize) -> Self::Reader {
        (0..=systems).map(|_| SetReader::new(simd)).collect()
    }

    fn add(&self, readers: &mut Self::Reader, block: &Block, out: &mut Recorder) -> Result<()> {
        let names = column_names(block.batch.sides().map(|(_, column)| column));
        for (reader, (field, column)) in readers.iter_mut().zip(block.batch.sides()) {
            let thresholds = self.thresholds.as_ref().filter(|_| field != Field::Truth);
            let form = SetForm { thresholds, indicators: self.indicators, names };
            let read = reader.read(column, block.rows.clone(), form, &mut out.namer);
            read.map_err(|bad| bad.in_field(field))?;
            if out.columns.is_empty() {
                out.columns.extend(&reader.columns);
            }
        }
        let [truths, preds @ ..] = &readers[..] else { return Ok(()) };
        for (offset, row) in block.rows.clone().enumerate() {
            let Some(truth) = truths.row(offset) else {
                out.skip_row::<Self>(row)?;
                continue;
            };
            out.open_row(block, offset)?;
            for (system, preds) in preds.iter().enumerate() {
                match preds.row(offset) {
                    Some(pred) => out.outcome(0, |marks| compare(truth, pred, marks)),
                    None => {
                        out.no_outcome::<Self>((system, row), |marks| compare(truth, &[], marks))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn check_readers(&self, readers: &[&Self::Reader]) -> Result<()> {
        check_forms(&Vec::from_iter(readers.iter().map(|own| &own[..])), None)
    }

    fn write(&self, out: &mut Writer) {
        out.list(&self.thresholds, |out, thresholds| thresholds.write(out));
        out.list(&self.separator, |out, separator| out.text(separator));
        out.list(self.indicators, Writer::number);
    }

    fn read(input: &mut Reader) -> Result<Self> {
        let thresholds = input.option(Thresholds::read)?;
        let separator = input.option(|input| input.text().map(String::from))?;
        Self { thresholds, separator, indicators: input.option(Reader::flag)? }.checked()
    }
}

/// Appends the marks of two sorted sets, without a branch on which of them has the next label.
#[inline(always)]
fn compare(truth: &[u32], pred: &[u32], marks: &mut Vec<u32>) {
    let (mut i, mut j) = (0, 0);
    while i < truth.len() || j < pred.len() {
        let next = |set: &[u32], at: usize| set.get(at).copied().unwrap_or(u32::MAX);
        let (own, other) = (next(truth, i), next(pred, j));
        let what = HIT + SPURIOUS * u32::from(other < own) + MISSED * u32::from(own < other);
        marks.push(mark(own.min(other), what));
        (i, j) = (i + usize::from(own <= other), j + usize::from(other <= own));
    }
}

/// The matrix of one label against its absence, whose classes are 0 and 1.
pub fn matrix_of(
    runtime: &Runtime,
    state: &SlicedState<Multilabel>,
    label: &Label,
) -> Result<LabelState> {
    state.evaluate(runtime, [0; 2])?.find("the index", label)?;
    let key = state.spec.resolver.key(label);
    LabelState::of_one_class(runtime, state, [0, 1].map(Label::Int), true, |counts, add| {
        counts.marks_of(&key).try_for_each(|(group, sums, what)| {
            let outcome = [MISSED, SPURIOUS].map(|own| what == Some(HIT) || what == Some(own));
            add(Some(group), outcome, sums)
        })
    })
}

impl Settings for SetMatcher {
    fn settings(&self) -> Vec<Named> {
        vec![
            (THRESHOLD, self.thresholds.as_ref().map(Thresholds::setting)),
            (SEPARATOR, self.separator.as_deref().map(Setting::text)),
            (INDICATORS, self.indicators.map(Setting::flag)),
        ]
    }
}

//! The options of the task.

use super::ScoreEvaluation;
use super::counter::ScoreCounter;
use super::counts::ScoreCounts;
use super::filter::ScoreFilter;
use crate::base::options::{CURVES, LOGITS, MAX_THRESHOLDS, MULTILABEL, POS_LABEL};
use crate::column::Shape;
use crate::ingest::{ColumnRole, Filter, Origin, Query, RawColumn, Reading, Schema};
use crate::io::table::{SCORES, TRUTH};
use crate::labels::{MissingRule, Named, Resolver, Setting, Settings};
use crate::prelude::*;
use crate::store::{Content, Reader, Writer};
use crate::tasks::items::Matcher;
use crate::tasks::multilabel::{SetMatcher, check_forms};
use crate::tasks::state::{Block, Counted, Layout, SlicedState, Spec};
use crate::tasks::{Changed, Pairs};

#[derive(Clone, Default)]
pub struct ScoreSpec {
    pub resolver: Arc<Resolver>,
    pub logits: bool,
    /// Whether the user did not say if the scores are logits.
    pub may_be_logits: bool,
    pub pos_label: Option<Label>,
    /// Whether the truth is a set of labels, each of which has a column.
    pub multilabel: bool,
    /// How such a truth is read. It has no thresholds.
    pub sets: SetMatcher,
    /// Whether to keep each class's scores. By default they are kept for a few classes.
    pub curves: Option<bool>,
    pub max_thresholds: Option<usize>,
    /// In a slice, whether other slices have scores that are no probabilities.
    pub is_improper: bool,
}

impl ScoreSpec {
    pub fn checked(self) -> Result<Self> {
        if self.max_thresholds.is_some_and(|most| most < 2) {
            refuse!("{MAX_THRESHOLDS} is under 2"; "give a number such as 100000");
        }
        let set_option = self.sets.difference(&SetMatcher::default());
        if let Some(option) = set_option.filter(|_| !self.multilabel) {
            refuse!("{option} is for a truth with several labels in a row"; "give {MULTILABEL} too");
        }
        if self.multilabel && !self.resolver.rules.ignore_true.is_empty() {
            refuse!(
                "{IGNORE_TRUE} skips the rows of a class, but with {MULTILABEL} a row has no one \
                 class";
                "leave a label out of the averages with {EXCLUDE}"
            );
        }
        Ok(Self { sets: self.sets.checked()?, ..self })
    }
}

impl Spec for ScoreSpec {
    const CONTENT: Content = Content::Probabilities;

    type Counts = ScoreCounts;
    type Counter = ScoreCounter;
    type Evaluation = ScoreEvaluation;

    fn counter(&self, runtime: &Runtime, from_file: bool, systems: usize) -> ScoreCounter {
        ScoreCounter::new(self, runtime, from_file, systems)
    }

    fn add(&self, runtime: &Runtime, counter: &mut ScoreCounter, block: &Block) -> Result<()> {
        counter.add(self, runtime, block)
    }

    fn row_filter(&self, runtime: &Runtime, systems: usize, query: &Query) -> Filter<'_> {
        Box::new(ScoreFilter::new(self, runtime, systems, query))
    }

    fn check_counters(&self, counters: &[&ScoreCounter]) -> Result<()> {
        let are_shares = |own: &&ScoreCounter| own.columns() > 1 && own.only_shares.contains(&true);
        if self.logits && !counters.is_empty() && counters.iter().all(are_shares) {
            refuse!(
                "{LOGITS} was given, but each row's scores lie between 0 and 1 and sum to 1";
                "leave it out, for they are probabilities"
            );
        }
        let readers = counters.iter().map(|own| std::slice::from_ref(&own.sets.reader));
        check_forms(&Vec::from_iter(readers), counters.iter().map(|own| own.columns()).max())
    }

    fn check(
        _: &Runtime,
        state: &SlicedState<Self>,
        system: usize,
        origin: Option<&Origin>,
    ) -> Result<()> {
        let is_sure = |own: &ScoreCounts| {
            let lie_in = |top: f64| own.all_scores(system, |x| (top / 2.0..=top).contains(x));
            own.columns.is_single() && (lie_in(1.0) || lie_in(100.0))
        };
        if let Some(origin @ Origin { labels_beside: Some(name), .. }) = origin
            && state.pieces().all(is_sure)
        {
            refuse!(
                at &origin.table.name =>
                "no score in {} is under a half, so each may be the confidence in the label in {}",
                quoted(&origin.columns.name), quoted(name);
                "if it is, give {}. If it is the positive class's score, give {NO_CONFIDENCE_IN}",
                marked(&format!("confidence_in={}", quoted(name)))
            );
        }
        Ok(())
    }

    fn finish(&self, runtime: &Runtime, counter: ScoreCounter) -> Result<Vec<ScoreCounts>> {
        counter.finish(runtime)
    }

    fn evaluate(&self, _: &Runtime, of: Counted<ScoreCounts>) -> Result<ScoreEvaluation> {
        ScoreEvaluation::new(self, of)
    }

    fn changed(&self, _: &Runtime, counts: &ScoreCounts, of: Pairs) -> Result<Vec<Changed>> {
        let takes_in = of.options.takes_in(|label| self.key(label))?;
        let classes = counts.columns.classes.iter().map(|class| takes_in(&self.key(class)));
        Ok(super::changed::changed(self, counts, of.systems, &Vec::from_iter(classes)))
    }

    fn for_slices(&self, _: &Runtime, whole: &ScoreCounts) -> Result<Self> {
        let is_improper = self.is_improper || whole.are_proper.contains(&false);
        Ok(Self { is_improper, ..self.clone() })
    }

    fn write(&self, out: &mut Writer) {
        self.resolver.write(out);
        let flags = [self.logits, self.multilabel, self.may_be_logits].map(u8::from);
        out.number(flags[0] + 2 * flags[1] + 4 * flags[2]);
        out.number(self.is_improper);
        out.list(&self.pos_label, Writer::label);
        out.list(self.curves, Writer::number);
        out.list(self.max_thresholds, |out, most| out.number(most as u64));
        if self.multilabel {
            self.sets.write(out);
        }
    }

    fn read(input: &mut Reader) -> Result<Self> {
        let (resolver, flags) = (Resolver::read(input)?, input.index(8)?);
        let multilabel = flags & 2 != 0;
        let spec = Self {
            resolver,
            logits: flags & 1 != 0,
            may_be_logits: flags & 4 != 0,
            multilabel,
            is_improper: input.flag()?,
            pos_label: input.option(Reader::label)?,
            curves: input.option(Reader::flag)?,
            max_thresholds: input.option(Reader::number)?,
            sets: if multilabel { SetMatcher::read(input)? } else { SetMatcher::default() },
        };
        spec.checked()
    }

    fn read_counts(&self, input: &mut Reader, layout: Layout) -> Result<ScoreCounts> {
        ScoreCounts::read(self, input, layout)
    }
}

impl Reading for ScoreSpec {
    fn schema(&self) -> Schema {
        let shape = if self.multilabel { Shape::Set } else { Shape::Label };
        Schema {
            truth: Some(ColumnRole { shape, usual: &TRUTH }),
            prediction: ColumnRole { shape: Shape::Matrix, usual: &SCORES },
            allows_unpaired: self.resolver.rules.missing != MissingRule::Error,
            sentences: false,
        }
    }

    fn convert<'c>(&self, origin: &Origin, raw: RawColumn<'c, '_>) -> Result<Column<'c>> {
        let RawColumn { column, first, scratch, simd } = raw;
        let several = |bad: BadValue| {
            let problem = message!(
                "the truth has several values in a row";
                "give each row one label or, if it may have several, give {MULTILABEL}"
            );
            BadValue::new(bad.row, problem)
        };
        let converted = match origin.field {
            Field::Truth if self.multilabel => {
                column.split_cells(self.sets.separator(), first, scratch, simd)
            }
            Field::Truth => column.into_plain().map_err(several),
            _ => Ok(column),
        };
        converted.map_err(|bad| bad.in_field(origin.field))
    }

    fn orient(
        &self,
        runtime: &Runtime,
        predicted: &Column,
        scores: &mut [f64],
    ) -> Result<(), BadValue> {
        super::confidence::orient(self, runtime, predicted, scores)
    }

    fn resolver(&self) -> Option<&Arc<Resolver>> {
        Some(&self.resolver)
    }
}

impl Settings for ScoreSpec {
    fn settings(&self) -> Vec<Named> {
        let kind = [
            (LOGITS, Setting::if_set(self.logits)),
            (MULTILABEL, Setting::if_set(self.multilabel)),
        ];
        let own = [
            (POS_LABEL, self.pos_label.clone().map(Setting::One)),
            (CURVES, self.curves.map(Setting::flag)),
            (
                MAX_THRESHOLDS,
                self.max_thresholds.map(|most| Setting::One(Label::Int(most as i128))),
            ),
        ];
        let all = kind.into_iter().chain(self.sets.settings()).chain(own);
        all.chain(self.resolver.rules.settings()).collect()
    }
}

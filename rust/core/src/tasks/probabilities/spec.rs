//! The options of the task.

use std::sync::Arc;

use super::ScoreEvaluation;
use super::counter::Counter;
use super::counts::ScoreCounts;
use crate::base::options::{CURVES, LOGITS, MAX_THRESHOLDS, POS_LABEL};
use crate::base::parallel::Runtime;
use crate::column::Shape;
use crate::ingest::{Input, Role, Schema};
use crate::io::table::{SCORES, TRUTH};
use crate::labels::{Label, MissingRule, Resolver, Rules};
use crate::store::{Content, Reader, Writer};
use crate::tasks::state::{Block, Layout, Spec};
use crate::{Result, refuse};

#[derive(Clone, Default)]
pub struct ScoreSpec {
    pub resolver: Arc<Resolver>,
    pub logits: bool,
    pub pos_label: Option<Label>,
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
        Ok(self)
    }
}

impl Spec for ScoreSpec {
    const NAME: &str = "probabilities";
    const CONTENT: Content = Content::Probabilities;

    type Counts = ScoreCounts;
    type Counter = Counter;
    type Evaluation = ScoreEvaluation;

    fn schema(&self) -> Schema {
        Schema {
            truth: Some(Role { shape: Shape::Label, usual: &TRUTH }),
            prediction: Role { shape: Shape::Matrix, usual: &SCORES },
            allows_unpaired: self.resolver.rules.missing != MissingRule::Error,
            sentences: false,
        }
    }

    fn difference(&self, other: &Self) -> Option<&'static str> {
        let options = [
            (LOGITS, self.logits == other.logits),
            (
                POS_LABEL,
                self.pos_label.as_ref().map(Label::key) == other.pos_label.as_ref().map(Label::key),
            ),
            (CURVES, self.curves == other.curves),
            (MAX_THRESHOLDS, self.max_thresholds == other.max_thresholds),
        ];
        let own = options.into_iter().find(|(_, same)| !same).map(|(name, _)| name);
        own.or_else(|| self.resolver.rules.difference(&other.resolver.rules))
    }

    fn counter(&self, runtime: &Runtime, input: Input, systems: usize) -> Counter {
        Counter::new(self, runtime, input, systems)
    }

    fn add(&self, runtime: &Runtime, counter: &mut Counter, block: &Block) -> Result<()> {
        counter.add(self, runtime, block)
    }

    fn finish(&self, runtime: &Runtime, counter: Counter) -> Result<Vec<ScoreCounts>> {
        counter.finish(runtime)
    }

    fn select(_: &Runtime, counts: &ScoreCounts, systems: &[usize]) -> Result<ScoreCounts> {
        counts.select(systems)
    }

    fn evaluate(
        &self,
        _: &Runtime,
        counts: Option<Arc<ScoreCounts>>,
        layout: Layout,
        pair: [usize; 2],
    ) -> Result<ScoreEvaluation> {
        ScoreEvaluation::new(self, counts, layout, pair)
    }

    fn for_slices(&self, _: &Runtime, whole: &ScoreCounts) -> Result<Self> {
        Ok(Self {
            is_improper: self.is_improper || whole.are_proper.contains(&false),
            ..self.clone()
        })
    }

    fn write(&self, out: &mut Writer) {
        self.resolver.rules.write(out);
        [self.resolver.from_file, self.logits, self.is_improper]
            .into_iter()
            .for_each(|flag| out.number(flag));
        out.list(&self.pos_label, Writer::label);
        out.list(self.curves, Writer::number);
        out.list(self.max_thresholds, |out, most| out.number(most as u64));
    }

    fn read(input: &mut Reader) -> Result<Self> {
        let spec = Self {
            resolver: Resolver::new(Rules::read(input)?, input.flag()?)?.into(),
            logits: input.flag()?,
            is_improper: input.flag()?,
            pos_label: input.option(Reader::label)?,
            curves: input.option(Reader::flag)?,
            max_thresholds: input.option(Reader::number)?,
        };
        spec.checked()
    }

    fn write_counts(runtime: &Runtime, counts: &ScoreCounts, out: &mut Writer) -> Result<()> {
        counts.write(runtime, out)
    }

    fn read_counts(&self, input: &mut Reader, layout: Layout) -> Result<ScoreCounts> {
        ScoreCounts::read(self, input, layout)
    }

    fn truth_key(&self, label: &Label) -> Label {
        self.resolver.resolve(label).key
    }
}

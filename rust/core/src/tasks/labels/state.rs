//! Makes a [`Tally`] the counts of a [`State`].

use super::class_order::Use;
use super::{LabelEvaluation, LabelSpec, View, changed};
use crate::ingest::{self, Input, Task};
use crate::labels::MAX_LABELS;
use crate::prelude::*;
use crate::tally::coded::ascending;
use crate::tally::{Batch, Cells, JointRow, Sums, Tally};
use crate::tasks::state::{Counts, State};
use crate::tasks::{Changed, Pairs};

/// The state of a confusion matrix, or of a comparison of labels.
pub type LabelState = State<Tally>;

impl LabelState {
    /// The threshold of the system at this position.
    pub fn threshold_of(&self, system: usize) -> Option<f64> {
        let by_name = || self.spec.system_thresholds.get(self.names.get(system)?).copied();
        self.spec.threshold.or_else(by_name)
    }

    pub fn check_thresholds(&self) -> Result<()> {
        self.spec.check_thresholds(self.is_comparison, &self.names)
    }

    pub(super) fn adds_to_tables(&self) -> bool {
        self.spec.adds_to_tables || self.parts().iter().any(|part| part.storage.joint().is_none())
    }

    /// A state with these options that holds only `tally`, if the rules allow its labels.
    pub fn with_tally(&self, tally: Tally) -> Result<Self> {
        let mut validator = self.spec.validator();
        validator.check_tally(&tally)?;
        let mut state = self.holding(tally);
        state.spec.example = validator.example;
        Ok(state)
    }

    /// Everything counted.
    pub fn tally(&self, runtime: &Runtime) -> Result<Arc<Tally>> {
        Ok(self.total(runtime)?.unwrap_or_else(|| Tally::empty(self.systems()).into()))
    }

    /// The rows as systems `a` and `b` predicted them. For one matrix both are 0.
    pub fn view(&self, runtime: &Runtime, a: usize, b: usize) -> Result<View> {
        let tally = self.tally(runtime)?;

        let (resolver, label_index) = (self.spec.resolver.clone(), self.spec.index_of(&tally)?);
        let uses = vec![Use::None; label_index.known.len()];
        Ok(View::new(runtime, resolver, &label_index, tally, [a, b], uses)?.0)
    }
}

impl Counts for Tally {
    const NAME: &str = "labels";
    type Spec = LabelSpec;
    type Evaluation = LabelEvaluation;

    fn rows(&self) -> u64 {
        self.rows
    }

    fn count(state: &LabelState, runtime: &Runtime, batch: &Batch) -> Result<LabelState> {
        batch.check_shape(true, state.systems())?;
        let outcome = match ascending::count(runtime, batch)? {
            Some(tally) => state.with_tally(tally),
            None => state.finish(runtime, ingest::accumulate(runtime, state, batch)?),
        };
        if let Err(Error::Input(_)) = outcome {
            // A grid cannot tell in which row a refused label stood, so one pass without it does.
            let mut careful = state.accumulator(runtime, Input::Arrays { rows: batch.len() });
            careful.grid = None;
            for rows in ingest::row_ranges(batch) {
                runtime.check()?;
                careful.count_rows(batch, rows)?;
            }
        }
        outcome
    }

    fn merged_spec(
        runtime: &Runtime,
        sides: [&LabelState; 2],
        names: &[String],
    ) -> Result<LabelSpec> {
        let spec = LabelSpec::of_sum(runtime, sides)?;
        spec.check_thresholds(sides[0].is_comparison, names).map(|()| spec)
    }

    fn spec_for(state: &LabelState, names: &[String]) -> Result<LabelSpec> {
        state.spec.check_thresholds(true, names)?;
        Ok(LabelSpec { adds_to_tables: state.adds_to_tables(), ..state.spec.clone() })
    }

    fn spec_of(state: &LabelState, system: usize) -> LabelSpec {
        let (threshold, system_thresholds) = (state.threshold_of(system), Default::default());
        LabelSpec { threshold, system_thresholds, ..state.spec.clone() }
    }

    fn may_overflow(parts: &[Arc<Self>]) -> bool {
        parts.iter().map(|part| part.labels.len().max(part.slices.len())).sum::<usize>()
            > MAX_LABELS
    }

    fn finished(self: Arc<Self>, runtime: &Runtime) -> Result<Arc<Self>> {
        self.with_one_spelling(runtime)
    }

    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self> {
        match *systems {
            [system] => self.system(runtime, system),
            _ => self.reordered(runtime, systems),
        }
    }

    fn in_new_groups(&self, _: &Runtime) -> Result<Self> {
        // These are the bits of NaNs, which no label has.
        let groups = (0..self.groups.len() as u64).map(Label::Fraction).collect();
        Ok(Self { groups, ..self.clone() })
    }

    fn split(
        &self,
        runtime: &Runtime,
        spec: &LabelSpec,
    ) -> Result<(LabelSpec, Vec<(Label, Self)>)> {
        let each = (0..).zip(&*self.slices).map(|(code, value)| {
            runtime.check()?;
            Ok((value.clone(), self.slice(runtime, code)?))
        });
        let spec = LabelSpec { label_index: Some(spec.index_of(self)?), ..spec.clone() };
        Ok((spec, each.collect::<Result<_>>()?))
    }

    fn group_label(&self, group: u64) -> Label {
        self.groups[group as usize].clone()
    }

    fn looks_added_up(&self, _: &Runtime) -> Result<bool> {
        let is_added_up =
            |cells: &Arc<Cells>| Sums::look_added_up(cells.iter().map(|entry| entry.sums));
        Ok(match self.storage.joint() {
            _ if !self.groups.is_empty() => false,
            Some(rows) => Sums::look_added_up(rows.iter().map(JointRow::weights)),
            None => self.storage.tables().iter().any(is_added_up),
        })
    }

    fn evaluate(
        state: &LabelState,
        runtime: &Runtime,
        [a, b]: [usize; 2],
    ) -> Result<LabelEvaluation> {
        LabelEvaluation::new(runtime, state.view(runtime, a, b)?)
    }

    fn equals(runtime: &Runtime, [one, other]: [&LabelState; 2]) -> Result<bool> {
        let (mine, theirs) = (one.tally(runtime)?, other.tally(runtime)?);
        // Equal joint rows settle every pair at once. Unequal ones may still have equal pairs.
        let are_same =
            mine.storage.joint().is_some_and(|rows| Some(rows) == theirs.storage.joint())
                && [&mine.labels, &mine.groups, &mine.slices]
                    == [&theirs.labels, &theirs.groups, &theirs.slices]
                && one.spec.resolver.rules == other.spec.resolver.rules;
        let pairs = crate::tally::pairs(one.systems()).filter(|_| !are_same);
        for (a, b) in (0..one.systems()).map(|system| (system, system)).chain(pairs) {
            if one.view(runtime, a, b)? != other.view(runtime, a, b)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn changed(&self, runtime: &Runtime, spec: &LabelSpec, of: Pairs) -> Result<Vec<Changed>> {
        changed::changed(runtime, self, spec, of)
    }

    fn class_keys(&self, spec: &LabelSpec) -> Vec<Label> {
        spec.resolver.found_keys(&self.labels)
    }
}

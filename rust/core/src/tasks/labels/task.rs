//! Lets arrays and files be counted into a [`LabelState`].

use super::filter::LabelFilter;
use super::spec::longer_order;
use super::{LabelCounter, LabelState, diagnostics, scores};
use crate::column::{Scratch, Shape};
use crate::ingest::{ColumnRole, Input, Origin, Query, Reading, RowFilter, Schema, Task};
use crate::io::table::{PRED, TRUTH};
use crate::labels::MissingRule;
use crate::prelude::*;
use crate::tally::Batch;

pub struct LabelAccumulator<'a> {
    runtime: &'a Runtime<'a>,
    input: Input<'a>,
    counter: LabelCounter<'a>,
    is_empty: bool,
}

impl Task for LabelState {
    type Accumulator<'a> = LabelAccumulator<'a>;

    fn reading(&self) -> &dyn Reading {
        self
    }

    fn systems(&self) -> usize {
        self.systems()
    }

    fn system_names(&self) -> &[String] {
        &self.names
    }

    fn row_filter<'a>(
        &'a self,
        runtime: &Runtime,
        _: Input,
        query: &Query,
    ) -> Box<dyn RowFilter + 'a> {
        Box::new(LabelFilter::new(self, runtime, query))
    }

    fn accumulator<'a>(&'a self, runtime: &'a Runtime, input: Input<'a>) -> LabelAccumulator<'a> {
        let is_undeclared = self.spec.resolver.rules.labels.is_none();
        let counter = match input {
            Input::Arrays { rows } => LabelCounter::new(self, runtime, rows, true),
            Input::Files { .. } => LabelCounter::new(self, runtime, 0, is_undeclared),
        };
        LabelAccumulator { runtime, input, counter, is_empty: true }
    }

    fn add(
        &self,
        accumulator: &mut LabelAccumulator,
        batch: &Batch,
        rows: Range<usize>,
    ) -> Result<()> {
        let LabelAccumulator { runtime, input, counter, is_empty } = accumulator;
        let Input::Files { origins } = *input else {
            for (field, column) in batch.sides() {
                scores::refuse_lists(column, field, None)?;
            }
            return counter.count_rows(batch, rows);
        };
        if std::mem::take(is_empty) {
            diagnostics::check_sample(origins, self, batch, runtime.simd)?;
        }
        counter.expect_more(rows.len());
        counter.count_rows(batch, rows).map_err(|error| match error {
            Error::Row { field, row, problem } if problem.kind == Kind::Fraction => {
                let origin = Origin::of(origins, field);
                let problem = diagnostics::with_unused_label(origins, origin, *problem).into();
                Error::Row { field, row, problem }
            }
            other => other,
        })
    }

    fn finish(&self, runtime: &Runtime, accumulators: Vec<LabelAccumulator>) -> Result<Self> {
        let mut orders = match accumulators[0].input {
            Input::Files { origins } => origins.iter().flat_map(|own| own.table.orders()).collect(),
            Input::Arrays { .. } => Vec::new(),
        };
        let counters = accumulators.into_iter().map(|each| each.counter).collect();
        let mut state =
            self.with_tally(LabelCounter::finish(runtime, counters, self.systems())?)?;
        // A shard may lack categories, so the longest list must hold each of the others.
        orders.sort_by_key(|order| (std::cmp::Reverse(order.len()), order.clone()));
        if let ([first, rest @ ..], None) = (&orders[..], &self.spec.resolver.rules.labels) {
            let longer = |all: Arc<[Label]>, own: &Vec<_>| longer_order(&all, &own[..].into());
            state.spec.order = Some(rest.iter().try_fold(first[..].into(), longer)?);
        }
        Ok(state)
    }

    fn for_columns(&self, origins: &[Origin]) -> Result<Self> {
        let mut state = self.for_origins(origins)?;
        let labelled = origins.iter().filter(|origin| origin.is_evaluated());
        let mut orders = labelled.map(|origin| origin.table.order(origin.columns.indexes[0]));
        state.spec.order = orders.find_map(Result::transpose).transpose()?.map(Into::into);
        state.check_thresholds()?;
        if state.spec.has_threshold() {
            state.spec.resolver.score_labels(2, true)?;
        }
        Ok(state)
    }

    fn check(&self, runtime: &Runtime, origins: &[Origin]) -> Result<Vec<Message>> {
        diagnostics::check_counts(runtime, self, origins)
    }
}

impl Reading for LabelState {
    fn schema(&self) -> Schema {
        Schema {
            truth: Some(ColumnRole { shape: Shape::Label, usual: &TRUTH }),
            prediction: ColumnRole { shape: Shape::Label, usual: &PRED },
            allows_unpaired: self.spec.resolver.rules.missing != MissingRule::Error,
            sentences: false,
        }
    }

    fn convert<'c>(
        &self,
        runtime: &Runtime,
        origin: &Origin,
        column: Column<'c>,
        first: Option<&Label>,
        scratch: &'c mut Scratch,
    ) -> Result<Column<'c>> {
        scores::to_labels(self, origin, column, first, scratch, runtime.simd)
    }

    fn truth_key(&self, label: &Label) -> Label {
        self.spec.resolver.resolve(label).key
    }
}

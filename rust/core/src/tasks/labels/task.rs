//! Lets arrays and files be counted into a [`LabelState`].

use super::filter::LabelFilter;
use super::spec::longer_order;
use super::{LabelCounter, LabelState, diagnostics, scores};
use crate::column::Shape;
use crate::ingest::{ColumnRole, Filter, Input, Origin, Query, RawColumn, Reading, Schema, Task};
use crate::io::table::{PRED, TRUTH};
use crate::labels::{MissingRule, Resolver};
use crate::prelude::*;
use crate::tally::Batch;

impl Task for LabelState {
    type Accumulator<'a> = LabelCounter<'a>;

    fn reading(&self) -> &dyn Reading {
        self
    }

    fn system_names(&self) -> &[String] {
        &self.names
    }

    fn row_filter(&self, runtime: &Runtime, query: &Query) -> Filter<'_> {
        Box::new(LabelFilter::new(self, runtime, query))
    }

    fn accumulator<'a>(&'a self, runtime: &'a Runtime, input: Input<'a>) -> LabelCounter<'a> {
        LabelCounter::new(self, runtime, input)
    }

    fn add(&self, counter: &mut LabelCounter, batch: &Batch, rows: Range<usize>) -> Result<()> {
        let Input::Files { origins } = counter.input else {
            for (field, column) in batch.sides() {
                scores::refuse_lists(column, field, None)?;
            }
            return counter.count_rows(batch, rows);
        };
        if counter.expected == 0 {
            diagnostics::check_sample(origins, self, batch, counter.runtime.simd)?;
        }
        counter.expected += rows.len();
        counter.count_rows(batch, rows).map_err(|error| match error {
            Error::Row { field, row, problem } if problem.kind == Kind::Fraction => {
                let origin = Origin::of(origins, field);
                let problem = diagnostics::with_unused_label(origins, origin, *problem).into();
                Error::Row { field, row, problem }
            }
            other => other,
        })
    }

    fn finish(&self, runtime: &Runtime, counters: Vec<LabelCounter>) -> Result<Self> {
        let mut orders = match counters[0].input {
            Input::Files { origins } => origins.iter().flat_map(|own| own.table.orders()).collect(),
            Input::Arrays { .. } => Vec::new(),
        };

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

    fn convert<'c>(&self, origin: &Origin, raw: RawColumn<'c, '_>) -> Result<Column<'c>> {
        scores::to_labels(self, origin, raw)
    }

    fn resolver(&self) -> Option<&Arc<Resolver>> {
        Some(&self.spec.resolver)
    }
}

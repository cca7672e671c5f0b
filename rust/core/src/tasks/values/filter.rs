//! Finds the rows whose value is not the best, or on which two systems differ.

use super::ValueSpec;
use crate::ingest::{Change, ListedValue, Page, Query, RowFilter};
use crate::prelude::*;
use crate::tally::Batch;

pub struct ValueFilter<'a> {
    pub spec: &'a ValueSpec,
    pub query: Query,
}

impl RowFilter for ValueFilter<'_> {
    fn columns(&self, systems: &[String]) -> Vec<String> {
        systems.to_vec()
    }

    fn ranks(&self) -> bool {
        true
    }

    fn find(&mut self, batch: &Batch, rows: Range<usize>, page: &mut Page) -> Result<()> {
        let (spec, simd) = (self.spec, page.runtime.simd);
        let read = |&system: &usize| {
            let mut values = vec![0.0; rows.len()];
            let read = batch.preds[system].read_floats(rows.start, &mut values, simd);
            let settled = read.and_then(|()| spec.settle(&mut values, rows.start, simd));
            settled.map(|_| values).map_err(|bad| bad.in_field(Field::Pred(system)))
        };
        let sides = self.query.systems.iter().map(read).collect::<Result<Vec<_>>>()?;
        let sign: f64 = if spec.lower_is_better { -1.0 } else { 1.0 };
        let best = spec.bounds.unwrap_or([0.0, 1.0])[usize::from(!spec.lower_is_better)];
        let knows_best = spec.bounds.is_some() || self.query.limit.is_none();
        for (offset, (row, &value)) in rows.clone().zip(&sides[0]).enumerate() {
            if page.is_judged() {
                let sign_of = |gap: f64| if gap == 0.0 { 0.0 } else { gap.signum() };
                let against = |others: &Vec<f64>| sign_of(others[offset] - value);
                page.judge(
                    row..row + 1,
                    sign * sides.get(1).map_or(sign.max(0.0) - value, against),
                );
                continue;
            }
            let (rank, change, other) = match sides.get(1).map(|others| others[offset]) {
                Some(other) if other == value => continue,
                Some(other) => {
                    let is_better = sign * value > sign * other;
                    ((value - other).abs(), Some(Change::of([is_better, !is_better])), other)
                }
                None if knows_best && value == best => continue,
                None if knows_best && spec.bounds.is_none() && value.min(1.0 - value) < 0.0 => {
                    let problem = message!(
                        "{value} is outside 0 to 1, so it is not known which values are mistakes";
                        "give {LIMIT} for the worst rows, or {BOUNDS} for all but those with the \
                         best value"
                    );
                    let field = Field::Pred(self.query.systems[0]);
                    return Err(BadValue::new(row, problem).in_field(field));
                }
                None => (-sign * value, None, 0.0),
            };
            // The rank of a missing value is NaN, which is never wanted.
            if page.wants(rank) {
                let cells = [value, other].map(ListedValue::Number);
                page.add((row, rank), change, &cells[..sides.len()], &Vec::new);
            }
        }
        Ok(())
    }
}

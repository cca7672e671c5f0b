//! Lets the pairs of a comparison be tested together, from its joint rows.

use std::sync::Arc;

use super::evaluation::question_of;
use super::joint_view::JointView;
use super::units::{self, Shape};
use super::{LabelEvaluation, Ledger};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::metrics::{Counts, Observed, Scorer};
use crate::stats::{Question, Record};
use crate::tally::storage::TRUTH;
use crate::tally::{JointRows, Sums};
use crate::tasks::{Compared, Evaluation, Measure, ScoreOptions};

impl Compared for Ledger {
    fn systems(&self) -> usize {
        Ledger::systems(self)
    }

    fn pair(&self, runtime: &Runtime, [a, b]: [usize; 2]) -> Result<Box<dyn Evaluation>> {
        Ok(Box::new(LabelEvaluation::new(runtime, self.view(runtime, a, b)?)?))
    }

    fn joint_question<'a>(
        &self,
        runtime: &Runtime,
        measures: &[Measure<'a>],
        options: &ScoreOptions,
        stratify: bool,
    ) -> Result<Option<Question<'a>>> {
        let Some(joint) = JointView::of(runtime, self)? else { return Ok(None) };
        let (view, mut rows) = (&joint.view, joint.rows());
        let shape = Shape::of(view);
        // The jackknife leaves out a row of its cell's mean weight, and a pair has other cells.
        let has_mean_weights = shape.weighted && !shape.grouped;
        // A pair's own view can leave out the declared classes that no row has.
        let is_mostly_absent = shape.labels > 64 + rows.len() * self.systems();
        if joint.drops_predictions || has_mean_weights || is_mostly_absent {
            return Ok(None);
        }
        let unsliced;
        if !view.tally.slices.is_empty() {
            unsliced = rows.part(0..rows.len())?.recoded(runtime, |key| key[0] = 0)?;
            rows = &unsliced;
        }
        let exact = |scorer: &Scorer, system: usize, observed: &Observed| {
            let cells = rows.iter().map(|row| {
                (row.key[TRUTH] as usize, row.key[TRUTH + 1 + system] as usize, row.weights().mass)
            });
            scorer.score(&observed.masses, cells)
        };
        let lay_out = |shape| {
            let records = rows.iter().map(|row| {
                let Sums { rows, mass, squares } = row.weights();
                Record { outcome: &row.key[TRUTH..], group: row.key[1].into(), rows, mass, squares }
            });
            units::of_records(runtime, records.collect(), Shape { stratify, ..shape })
        };
        let observed = observe(rows, self.systems(), shape);
        question_of(view, &observed, measures, options, exact, lay_out).map(Some)
    }
}

/// The counts of each system.
fn observe(rows: &JointRows, systems: usize, shape: Shape) -> Vec<Arc<Observed>> {
    let counts = |amount: fn(Sums) -> f64| {
        let mut each = vec![Counts::new(shape.labels); systems];
        for row in rows.iter() {
            let (truth, amount) = (row.key[TRUTH] as usize, amount(row.weights()));
            let preds = each.iter_mut().zip(&row.key[TRUTH + 1..]);
            preds.for_each(|(counts, &pred)| counts.add(truth, pred as usize, amount));
        }
        each
    };
    let masses = counts(|sums| sums.mass);
    let rows = if shape.weighted { counts(|sums| sums.rows as f64) } else { masses.clone() };
    masses.into_iter().zip(rows).map(|(masses, rows)| Arc::new(Observed { masses, rows })).collect()
}

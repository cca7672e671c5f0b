//! Lets the pairs of a comparison be tested together, from its joint rows.
//!
//! Each system's jackknife is made on its own cells, which are far fewer than the joint rows.

use super::evaluation::problem_of;
use super::joint_view::JointView;
use super::units::{self, UnitShape};
use super::{LabelState, View};
use crate::metrics::{ClassCounts, Observed, Scorer};
use crate::prelude::*;
use crate::stats::{Precomputed, Record, ResamplingProblem, Statistic, Units};
use crate::tally::storage::TRUTH;
use crate::tally::{JointRow, JointRows};
use crate::tasks::Question;

/// One resampling problem of every system, if it gives each pair the answers that its own would.
/// It is never resampled.
pub fn joint_problem<'a>(
    runtime: &Runtime,
    state: &LabelState,
    asked: Question<'a>,
) -> Result<Option<ResamplingProblem<'a>>> {
    let Some(joint) = JointView::of(runtime, state)? else { return Ok(None) };
    let (view, mut rows) = (&joint.view, joint.rows());
    let (shape, stratify) = (UnitShape::of(view), asked.needs.stratify);
    // The jackknife leaves out a row of its cell's mean weight, and a pair has other cells.
    let has_mean_weights = shape.weighted && !shape.grouped;
    // A pair's own view can leave out the declared classes that no row has.
    let is_mostly_absent = shape.labels > 64 + rows.len() * state.systems();
    let stratifies_groups = shape.grouped && stratify;
    if joint.drops_predictions || has_mean_weights || is_mostly_absent || stratifies_groups {
        return Ok(None);
    }
    let unsliced;
    if !view.tally.slices.is_empty() {
        unsliced = rows.part(0..rows.len())?.recoded(runtime, |key| key[0] = 0)?;
        rows = &unsliced;
    }
    // A kind for each joint row, or for each group, since no two groups hold the same positions.
    let mut units = Units::new(1, state.systems(), shape.grouped, shape.weighted);
    let record = |(outcome, row): (usize, JointRow)| Record {
        outcome,
        group: row.key[1].into(),
        sums: row.weights(),
    };
    let mut order = Vec::from_iter(rows.iter().enumerate().map(record));
    let stratum = |index: usize| if stratify { rows.get(index).key[TRUTH] } else { 0 };
    units.add_records(runtime, &mut order, stratum, |_, _, _| ())?;
    let of_system = |system| {
        let (mut records, mut kinds) = own_records(rows, &order, system, shape.grouped);
        let problem = system_problem(runtime, view, &mut records, asked)?;
        if !shape.grouped {
            // Making the units has put the records in the order of their kinds.
            let mut positions = vec![0; records.len()];
            records.iter().zip(0..).for_each(|(own, at)| positions[own.group as usize] = at);
            kinds.iter_mut().for_each(|kind| *kind = positions[*kind as usize]);
        }
        Precomputed::of(runtime, &problem, system, kinds.into())
    };
    let systems = Vec::from_iter(0..state.systems());
    // Starting threads pays only for many rows.
    let each = runtime.shared_if(rows.len() * systems.len() > 1 << 16).map(systems, of_system)?;
    let mut each = Vec::from_iter(each.into_iter().map(Vec::into_iter));
    let mut statistics = Vec::<Box<dyn Statistic>>::new();
    for _ in asked.measures {
        statistics.extend(each.iter_mut().flat_map(Iterator::next).map(|s| Box::new(s) as _));
    }
    Ok(Some(ResamplingProblem { units, statistics }))
}

/// One system's records, and which of them, or of their groups, each joint kind is.
///
/// Without groups there is a record for each cell, and its `group` holds its position.
fn own_records(
    rows: &JointRows,
    order: &[Record<usize>],
    system: usize,
    grouped: bool,
) -> (Vec<Record<[u32; 2]>>, Vec<u32>) {
    let own = order.iter().map(|&Record { outcome: index, group, sums }| {
        let key = rows.get(index).key;
        Record { outcome: [key[TRUTH], key[TRUTH + 1 + system]], group, sums }
    });
    if grouped {
        let records = Vec::from_iter(own);
        let groups = records.chunk_by(|x, y| x.group == y.group).count();
        return (records, (0..groups as u32).collect());
    }
    let (mut positions, mut records) = (HashMap::new(), Vec::<Record<_>>::new());
    let kinds = own.map(|new| {
        let position = *positions.entry(new.outcome).or_insert(records.len());
        match records.get_mut(position) {
            Some(old) => old.sums += new.sums,
            None => records.push(Record { group: position as u64, ..new }),
        }
        position as u32
    });
    let kinds = kinds.collect();
    (records, kinds)
}

/// The resampling problem of the one system that has these records, under the labels of `view`.
fn system_problem<'a>(
    runtime: &Runtime,
    view: &View,
    records: &mut [Record<[u32; 2]>],
    asked: Question<'a>,
) -> Result<ResamplingProblem<'a>> {
    let (mut masses, mut rows) =
        (ClassCounts::new(view.labels.len()), ClassCounts::new(view.labels.len()));
    let mut cells = Vec::with_capacity(records.len());
    for own in &*records {
        let [truth, pred] = own.outcome.map(|code| code as usize);
        masses.add(truth, pred, own.sums.mass);
        rows.add(truth, pred, own.sums.rows as f64);
        cells.push((truth, pred, own.sums.mass));
    }
    let exact =
        |scorer: &Scorer, _, own: &Observed| scorer.score(&own.masses, cells.iter().copied());
    // Groups with weights are never merged, so they stay in step with the joint kinds.
    let lay_out = |shape: UnitShape| {
        units::of_records(runtime, records, UnitShape { weighted: shape.grouped, ..shape })
    };
    problem_of(view, &[Arc::new(Observed { masses, rows })], asked, exact, lay_out)
}

//! Turns cells into units, whose sums are each system's TP, FP and FN by label.

use super::View;
use crate::metrics::{SlotLayout, slots};
use crate::prelude::*;
use crate::stats::{Record, Share, Units};
use crate::tally::Entry;
use crate::tasks::Needs;

#[derive(Clone, Copy)]
pub struct UnitShape {
    pub labels: usize,
    pub systems: usize,
    pub grouped: bool,
    pub weighted: bool,
    pub stratify: bool,
    /// Whether a metric reads the mass of each (truth, prediction) pair.
    pub with_pairs: bool,
}

impl UnitShape {
    /// For one system, and metrics that read no pairs.
    pub fn of(view: &View) -> Self {
        let (grouped, weighted) = (!view.tally.groups.is_empty(), view.flat.is_weighted());
        let labels = view.labels.len();
        Self { labels, systems: 1, grouped, weighted, stratify: false, with_pairs: false }
    }
}

/// The units of a view. A group that spans several slices is one unit.
pub fn of_view(runtime: &Runtime, view: &View, shape: UnitShape) -> Result<(Units, SlotLayout)> {
    let cells = match (shape.grouped, view.tally.slices.is_empty()) {
        (false, _) => &view.flat,
        (true, true) => &view.cells,
        (true, false) => {
            &view.cells.remap(runtime, |cell| Some(cell.with_place(0, cell.group())))?.into()
        }
    };
    let record = |entry: Entry| Record {
        outcome: entry.cell.labels(),
        group: entry.cell.group().into(),
        sums: entry.sums,
    };
    of_records(runtime, &mut memory::try_collect(cells.iter().map(record))?, shape)
}

/// An outcome is the truth, then each system's prediction. Records are sorted by group, then outcome.
/// Without groups, they are left in the order of their kinds.
pub fn of_records<O: AsRef<[u32]> + Copy + Ord + Send + Sync>(
    runtime: &Runtime,
    records: &mut [Record<O>],
    shape: UnitShape,
) -> Result<(Units, SlotLayout)> {
    Needs::check_strata(shape.grouped, shape.stratify)?;
    let mut pairs = Vec::new();
    for labels in records.iter().filter(|_| shape.with_pairs).map(|record| record.outcome.as_ref())
    {
        pairs.extend(labels[1..].iter().map(|&pred| [labels[0], pred]));
    }
    runtime.sort_by(&mut pairs, Ord::cmp)?;
    pairs.dedup();
    let layout = SlotLayout { labels: shape.labels + 1, pairs };
    let stride = layout.stride();
    let spread = |outcome: O, amount: f64, shares: &mut Vec<Share>| {
        let labels = outcome.as_ref();
        for (system, &pred) in labels[1..=shape.systems].iter().enumerate() {
            let pair =
                layout.pairs.binary_search(&[labels[0], pred]).map(|at| 3 * layout.labels + at);
            let own = slots(labels[0] as usize, pred as usize).chain(pair);
            shares.extend(own.map(|slot| Share { slot: (system * stride + slot) as u32, amount }));
        }
    };
    let mut units = Units::new(stride, shape.systems, shape.grouped, shape.weighted);
    let stratum = |outcome: O| if shape.stratify { outcome.as_ref()[0] } else { 0 };
    units.add_records(runtime, records, stratum, spread)?;
    Ok((units, layout))
}

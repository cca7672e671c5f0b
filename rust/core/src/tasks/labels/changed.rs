//! The rows that only one system of a pair labelled rightly.

use super::LabelSpec;
use crate::prelude::*;
use crate::tally::Tally;
use crate::tally::storage::TRUTH;
use crate::tasks::{Changed, Pairs, Verdicts};

pub fn changed(
    runtime: &Runtime,
    tally: &Tally,
    spec: &LabelSpec,
    of: Pairs,
) -> Result<Vec<Changed>> {
    let label_index = spec.index_of(tally)?;
    // Labels that count as one get the code of the first, and so do all that are left out.
    let takes_in = of.options.takes_in(|label| spec.resolver.key(label))?;
    let mut firsts = HashMap::new();
    let labels = label_index.known.iter().zip(0_u32..);
    let labels = Vec::from_iter(labels.map(|(label, code)| {
        (*firsts.entry(takes_in(&label.key).then_some(&label.key)).or_insert(code), label.role)
    }));
    let is_right = |truth: u32, pred: u32| {
        let (truth, pred) = (labels[truth as usize], labels[pred as usize]);
        (!spec.resolver.skips(truth.1, pred.1)).then_some(truth.0 == pred.0)
    };
    if let Some(rows) = tally.storage.joint() {
        let mut verdicts = Verdicts::default();
        for row in rows.iter() {
            let preds = row.key[TRUTH + 1..].iter();
            verdicts.add(row.count, preds.map(|&pred| is_right(row.key[TRUTH], pred)));
        }
        return Ok(of.systems.iter().map(|&pair| verdicts.changed(pair)).collect());
    }
    let of_table = |&[a, b]: &[usize; 2]| {
        runtime.check()?;
        let mut only = [0; 2];
        for entry in tally.table(runtime, a, b)?.iter() {
            let [truth, first, second] = entry.cell.labels();
            if let Some((first, second)) = is_right(truth, first).zip(is_right(truth, second)) {
                only[usize::from(second)] += if first == second { 0 } else { entry.sums.rows };
            }
        }
        Ok(Some(only))
    };
    of.systems.iter().map(of_table).collect()
}

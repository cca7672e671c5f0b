//! Turns scores into a confusion matrix at one threshold.

use super::ScoreSpec;
use crate::base::parallel::Runtime;
use crate::labels::Label;
use crate::tasks::labels::Ledger;
use crate::tasks::state::State;
use crate::{Result, refuse};

/// With more than two classes, the labels say whether a row is of the chosen one.
pub fn ledger_at(
    runtime: &Runtime,
    state: &State<ScoreSpec>,
    threshold: f64,
    label: Option<&Label>,
) -> Result<Ledger> {
    let whole = state.evaluate(runtime, [0, 0])?;
    whole.check_ranked()?;
    if threshold.is_nan() {
        refuse!("the threshold is NaN"; "give the lowest score that counts as positive");
    }
    let (class, mut labels) = (whole.positive(label)?, whole.labels());
    match &mut labels[..] {
        [negative, positive] if *negative != Label::Missing && *positive != Label::Missing => {
            labels.swap(class, 1)
        }
        _ => labels = vec![Label::Bool(false), Label::Bool(true)],
    }
    let (place, declares) =
        (whole.contest(class).columns[0][0], state.spec.resolver.rules.labels.is_some());
    Ledger::of_one_class(
        runtime,
        state,
        [labels[0].clone(), labels[1].clone()],
        declares,
        |counts, add| {
            let rows = counts.rows(runtime)?;
            for row in (0..rows.len()).filter(|&row| !rows.scores(row)[0].is_nan()) {
                let outcome = [
                    rows.truth[row] as usize == class,
                    whole.is_positive(rows.scores(row)[place], threshold),
                ];
                add(rows.groups.get(row).copied(), outcome, rows.sums(row))?;
            }
            Ok(())
        },
    )
}

//! Decides which of a view's labels take part in a metric.

use super::View;
use crate::base::options::POS_LABEL;
use crate::labels::UnknownRule;
use crate::metrics::{ClassCounts, Metric, Observed, Scope, Scorer};
use crate::prelude::*;
use crate::tasks::{ScoreOptions, Sizes};

/// Whether every class without rows adds the same terms, whatever the other rows are.
pub fn can_skip_absent(name: &str, options: &ScoreOptions) -> bool {
    let ScoreOptions { pos_label: None, include: None, exclude: None, .. } = options else {
        return false;
    };
    match name.parse() {
        Ok(Metric::Macro(ratio) | Metric::Micro(ratio) | Metric::Weighted(ratio)) => {
            !ratio.reads_true_negatives()
        }
        Ok(Metric::Positive(_) | Metric::WeightedKappa { .. }) | Err(_) => false,
        Ok(_) => true,
    }
}

/// The scorer of a system that has these counts.
pub(super) fn scorer(
    view: &View,
    observed: &Observed,
    name: &str,
    options: &ScoreOptions,
) -> Result<Scorer> {
    let metric = name.parse()?;
    check_scorable(view, &observed.masses, options.stand_in())?;
    let positive = options.pos_label.as_ref().map(|label| positive(view, label)).transpose()?;
    let chosen = chosen_classes(view, options)?;
    let mut scopes = vec![Scope::Never; view.labels.len() + 1];
    let keeps_absent = options.zero_division.is_some() || !matches!(metric, Metric::Macro(_));
    match metric {
        Metric::Accuracy | Metric::ErrorRate | Metric::Mcc | Metric::Kappa => {
            scopes.fill(Scope::Always);
        }
        Metric::BalancedAccuracy => scopes[..view.classes].fill(Scope::IfTrue),
        Metric::WeightedKappa { .. } => class_scopes(view, observed, true, &mut scopes),
        Metric::Positive(_) => {
            scopes[positive.map_or_else(|| default_positive(view, name), Ok)?] = Scope::Always;
        }
        Metric::Macro(_) | Metric::Micro(_) | Metric::Weighted(_) => {
            class_scopes(view, observed, keeps_absent, &mut scopes);
            let left_out = scopes.iter_mut().zip(chosen.iter().flatten()).filter(|(_, c)| !**c);
            left_out.for_each(|(scope, _)| *scope = Scope::Never);
        }
    }
    Ok(Scorer::new(metric, scopes, options.stand_in(), if keeps_absent { view.absent } else { 0 }))
}

pub(super) fn check_scorable(view: &View, counts: &ClassCounts, zero_division: f64) -> Result<()> {
    ScoreOptions::check_zero_division(zero_division)?;
    Sizes::check_scorable(view.rows, view.skipped(), counts.total())
}

/// With `keeps_absent`, a declared class takes part even if it is neither true nor predicted.
fn class_scopes(view: &View, observed: &Observed, keeps_absent: bool, scopes: &mut [Scope]) {
    let scope = match &view.resolver.rules {
        rules if rules.labels.is_some() && keeps_absent => Scope::Always,
        rules if rules.labels.is_none() && rules.unknown == UnknownRule::Wrong => Scope::IfTrue,
        _ => Scope::IfSeen,
    };
    scopes[..view.classes].fill(scope);
    if view.flat.is_weighted() {
        // A class whose rows all weigh nothing has still been seen.
        let outcomes = observed.rows.outcomes().zip(observed.masses.outcomes());
        for (scope, (rows, mass)) in scopes.iter_mut().zip(outcomes) {
            if scope.admits(rows) && !scope.admits(mass) {
                *scope = Scope::Always;
            }
        }
    }
}

fn no_such_class(view: &View, option: &str, label: &Label) -> Error {
    let classes = some_of(view.labels.iter().take(view.classes));
    Error::input(format!("{option} names {label}, which is not a class; the classes are {classes}"))
}

/// The label's index in [`ClassCounts`].
fn positive(view: &View, label: &Label) -> Result<usize> {
    let is_binary = |usual| [Label::Int(0), usual].contains(&view.resolver.key(label));
    let binary_label = view.usual_positive().is_some_and(is_binary);
    match view.find(std::slice::from_ref(label)).map(|found| found[0]) {
        Ok(Some(position)) if position < view.classes => Ok(position),
        Ok(None) => Ok(view.labels.len()),
        // A batch of negatives is still a binary problem.
        Err(_) if binary_label && view.classes < 2 => Ok(view.labels.len()),
        _ => Err(no_such_class(view, POS_LABEL, label)),
    }
}

fn default_positive(view: &View, name: &str) -> Result<usize> {
    let Some(usual) = view.usual_positive() else {
        refuse!(
            "{name} scores one class, so choose it with {POS_LABEL} from {}",
            some_of(view.labels.iter().take(view.classes));
            "or average over the classes with {name}_macro, {name}_micro or {name}_weighted"
        );
    };
    positive(view, &usual)
}

/// Whether each label is left in the averages, if `include=` or `exclude=` was given.
pub fn chosen_classes(view: &View, options: &ScoreOptions) -> Result<Option<Vec<bool>>> {
    let find = |option, named: &[Label]| {
        view.find(named).map_err(|label| no_such_class(view, option, label))
    };
    options.chosen(view.labels.len(), find, |named, _| view.are_all_classes(named))
}

//! The default interval of an average over classes, some of which may have very few rows.
//!
//! The plain jackknife fails there. Leaving out a class's only row drops the class from the
//! average, and that jump passes for both bias and variance. So the classes are held fixed here:
//!
//! 1. Each class's jackknife bias is scaled by (m − 1)/m, if m units bear on it.
//! 2. A class of one unit shows no variance, so that unit is set against the others like it.
//! 3. The unseen unit of [`Spread`] falls in the class where it matters most.
//! 4. The upper limit gains what the estimate is known to lack: a class of 0/0 may be perfect, and
//!    one row gives on average Jaccard's index, which is below F-beta by a known most.

use super::per_class::spreads;
use super::{Outcomes, Ratio, Scope, Scorer, SlotLayout};
use crate::prelude::*;
use crate::stats::{Limits, Moments, Spread, Units};

/// One class of the average.
#[derive(Clone, Copy, Default)]
struct ClassTerm {
    /// NaN if it is 0/0.
    value: f64,
    below: f64,
    /// How many units bear on the value.
    units: f64,
}

pub fn limits(
    runtime: &Runtime,
    (units, layout): (&Units, &SlotLayout),
    scorer: &Scorer,
    ratio: Ratio,
    outcomes: &[Outcomes],
    degrees: impl FnOnce() -> f64,
) -> Result<Limits<'static>> {
    let class = |(scope, &own): (&Scope, &Outcomes)| {
        let (value, below) = (ratio.value(own, f64::NAN), ratio.parts(own)[1]);
        let counts = scope.admits(own) && !(value.is_nan() && scorer.zero_division.is_nan());
        counts.then(|| ClassTerm { value, below, ..ClassTerm::default() })
    };
    let mut classes: Vec<_> = scorer.scopes.iter().zip(outcomes).map(class).collect();
    let changes =
        |kind| layout.changes(units, kind, 0).filter(|(_, change)| ratio.trials(*change) > 0.0);
    for (index, kind) in units.kinds.iter().enumerate() {
        runtime.check_at(index)?;
        for (label, _) in changes(index) {
            classes[label].iter_mut().for_each(|class| class.units += kind.multiplicity as f64);
        }
    }
    let count = classes.iter().flatten().count() as f64 + scorer.absent_in_average();
    let defined = || classes.iter().flatten().filter(|class| !class.value.is_nan());
    let singles = || defined().filter(|class| class.units == 1.0);
    let n_singles = singles().count() as f64;
    let typical_single = singles().map(|class| class.value).sum::<f64>() / n_singles;

    // How the average moves when one unit is left out, as the bias and as the variance see it.
    let (mut shifts, mut deviations) = (vec![0.0; units.kinds.len()], vec![0.0; units.kinds.len()]);
    for (index, (shift, deviation)) in shifts.iter_mut().zip(&mut deviations).enumerate() {
        runtime.check_at(index)?;
        for (label, change) in changes(index) {
            let (Some(class), [above, below]) = (classes[label], ratio.parts(change)) else {
                continue;
            };
            if class.units == 1.0 {
                // One unit shows no variance of its own, so it is set against the others like it.
                *deviation += (typical_single - class.value) / count;
            } else if class.below - below > 1e-9 * below {
                let moved = (class.value * below - above) / (class.below - below) / count;
                *shift += moved * (class.units - 1.0) / class.units;
                *deviation += moved;
            }
        }
    }
    let moments = Moments::of(units, &deviations);
    let centre =
        defined().map(|class| class.value).sum::<f64>() / count - Moments::of(units, &shifts).bias;
    let each = spreads(runtime, (units, layout), ratio, outcomes)?.into_iter().zip(&classes);
    let unseen = each.filter(|(_, class)| class.is_some_and(|class| !class.value.is_nan()));
    let spread = Spread {
        centre,
        variance: moments.variance,
        skew: moments.skew(),
        degrees: match (units.grouped, units.weighted) {
            (true, _) => moments.degrees(units).min(degrees()),
            // Each class may lack its own heavy row, and only one is added.
            (false, true) => degrees(),
            (false, false) => f64::INFINITY,
        },
        unseen: unseen.fold([0.0; 2], |most, (own, _)| {
            // A limit lies about three unseen units away, and no class can leave its own range.
            let room = [own.centre, 1.0 - own.centre];
            [0, 1].map(|side| most[side].max(own.unseen[side].min(room[side] / 3.0) / count))
        }),
    };
    let root = ratio.least_mistake_cost().sqrt();
    let lacking = n_singles * (1.0 - root) / (1.0 + root) + count - defined().count() as f64;
    Ok(Box::new(move |tail| {
        let [low, high] = spread.limits([0.0, 1.0], tail);
        [low, high + lacking / count]
    }))
}

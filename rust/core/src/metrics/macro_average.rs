//! The default interval of an average over classes, some of which may have very few rows.
//!
//! The plain jackknife fails there. Leaving out a class's only row drops the class from the
//! average, and that jump passes for both bias and variance. So the classes are held fixed here,
//! and what their few rows cannot show is added back. `docs/statistics.md` gives the steps.

use super::{Layout, Outcomes, Ratio, Scope, Scorer};
use crate::stats::{Level, Moments, Units};

/// One class of the average.
#[derive(Clone, Copy, Default)]
struct Class {
    /// NaN if it is 0/0.
    value: f64,
    below: f64,
    /// How many units bear on the value.
    units: f64,
    /// The mass that they bring to it, and the sum of the squares of that.
    mass: f64,
    squares: f64,
}

pub fn bounds(
    (units, layout): (&Units, &Layout),
    scorer: &Scorer,
    ratio: Ratio,
    outcomes: &[Outcomes],
    Level { z, t, .. }: Level,
) -> [f64; 2] {
    let class = |(scope, &own): (&Scope, &Outcomes)| {
        let (value, below) = (ratio.value(own, f64::NAN), ratio.parts(own)[1]);
        let counts = scope.admits(own) && !(value.is_nan() && scorer.zero_division.is_nan());
        counts.then(|| Class { value, below, ..Class::default() })
    };
    let mut classes: Vec<_> = scorer.scopes.iter().zip(outcomes).map(class).collect();
    let changes =
        |kind| layout.changes(units, kind, 0).filter(|(_, change)| ratio.trials(*change) > 0.0);
    for (index, kind) in units.kinds.iter().enumerate() {
        for (label, change) in changes(index) {
            let (Some(class), copies, mass) =
                (&mut classes[label], kind.copies as f64, ratio.trials(change))
            else {
                continue;
            };
            class.units += copies;
            class.mass += copies * mass;
            class.squares += copies * mass * mass * (1.0 + kind.scatter);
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
    let [below, above] = moments.skew_allowances(z);

    // A class with no hit, or no mistake, could be as far off as Wilson's interval says.
    let [cheap, dear] = ratio.mistake_costs();
    let at_share = |hits: f64, cost: f64| hits / (hits + cost * (1.0 - hits));
    let unseen = |extreme: f64| {
        let own = defined().filter(|class| class.value == extreme);
        own.map(|class| z * z / (class.mass * class.mass / class.squares + z * z))
            .fold(0.0, f64::max)
    };
    let half =
        |skew: f64, unseen: f64| ((t + skew) * moments.variance.sqrt()).hypot(unseen / count);
    // A single row scores 0 or 1, so on average it gives Jaccard's index, which is below F-beta.
    let shortfall = n_singles * (1.0 - cheap.sqrt()) / (1.0 + cheap.sqrt());
    let undefined = count - defined().count() as f64;
    [
        centre - half(below, 1.0 - at_share(1.0 - unseen(1.0), dear)),
        centre + half(above, at_share(unseen(0.0), cheap)) + (shortfall + undefined) / count,
    ]
}

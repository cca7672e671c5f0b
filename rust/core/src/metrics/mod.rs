//! Counts to scores.
//!
//! Each metric is a sum of terms over the labels, then one closing formula. Point scores,
//! replicates and jackknife values all go through that one definition in [`Scorer`].

mod counts;
mod metric;
mod ratio;
mod scorer;

pub use counts::{Counts, LaneCounts, Outcomes, Totals, slots};
pub use metric::Metric;
pub use ratio::Ratio;
pub use scorer::{
    Options, Scope, Scorer, Terms, can_skip_absent, check_scorable, chosen_classes, per_class,
};

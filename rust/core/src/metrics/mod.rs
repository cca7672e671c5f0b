//! Metrics of the TP, FP and FN of each class, for any task that counts those.
//!
//! Each metric is a sum of terms over the labels, then one closing formula. Estimates, replicates
//! and the jackknife all go through that one definition in [`Scorer`].

mod counts;
mod items;
mod macro_average;
mod metric;
mod moves;
mod per_class;
mod ratio;
mod scorer;
mod statistic;
mod unseen;

pub use counts::{ClassCounts, LaneCounts, Outcomes, SlotLayout, Totals, slots};
pub use items::{Pooled, score_items};
pub use metric::Metric;
pub use moves::{Move, f1_moves};
pub use per_class::{ClassShares, closed_form_ratio};
pub use ratio::Ratio;
pub use scorer::{Scope, Scorer, Terms};
pub use statistic::{ClassStatistic, Custom, Observed, Rule};

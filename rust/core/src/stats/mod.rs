//! Intervals, tests and replicates for any task. `docs/methods.md` gives the methods.
//!
//! Everything here is written over two things. [`Units`] are a test set's distinct independent
//! units, rows or groups, each with what it adds to some sums. A [`Statistic`] turns one system's
//! sums into a number. Nothing here knows what the sums mean.

mod alias;
mod contrast;
pub mod corrections;
mod difference;
pub mod distributions;
mod interval;
mod jackknife;
mod mean;
mod multinomial;
mod paired;
mod permutation;
mod precomputed;
mod replicates;
mod runs;
mod sign_flip;
mod spread;
mod statistic;
mod sums;
mod units;
mod unpaired;

pub use contrast::{Contrast, Influence, Pair};
pub use difference::{Alternative, Difference, Test, TestMethod};
pub use interval::{Interval, IntervalMethod, default_limits, intervals};
pub use jackknife::{Moments, leave_each_out, moments, subtracting};
pub use mean::{Mean, Tails};
pub use paired::paired;
pub use precomputed::Precomputed;
pub use replicates::{LANES, Lanes, Plan, Stream, resample};
pub use runs::{between_runs, training_margin};
pub use spread::{Limits, Spread};
pub use statistic::{Draws, Facts, ResamplingProblem, Scale, Statistic};
pub use sums::{MAX_WEIGHT, Sums};
pub use units::{Record, Share, UnitKind, Units};
pub use unpaired::unpaired;

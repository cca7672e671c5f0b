//! One number in each row: a grade, a loss, or 0 or 1.

mod counter;
mod counts;
mod evaluation;
mod filter;
mod listed;
mod powers;
mod spec;

use counter::ValueCounter;
use counts::ValueCounts;
pub use evaluation::ValueEvaluation;
pub(super) use powers::Powers;
pub use spec::ValueSpec;

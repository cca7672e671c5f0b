//! One true and one predicted label in each row.
//!
//! A [`Counter`] turns batches into a tally, which knows nothing of the user's rules. A [`LabelState`]
//! keeps tallies together with those rules, and a [`View`] applies them.

mod aggregated;
mod changed;
mod counter;
mod diagnostics;
mod evaluation;
mod joint_view;
mod judge;
mod legend;
mod one_class;
mod pairs;
mod renaming;
mod saving;
mod scopes;
mod scores;
mod shown;
mod small_updates;
mod spec;
mod state;
mod task;
mod units;
mod validate;
mod view;

pub use counter::Counter;
pub use diagnostics::check_columns;
pub use evaluation::LabelEvaluation;
pub use legend::LabelList;
pub use renaming::Renaming;
pub use scopes::{chosen_classes, per_class};
pub use spec::LabelSpec;
pub use state::LabelState;
pub use view::View;

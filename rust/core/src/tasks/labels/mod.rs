//! One true and one predicted label in each row.
//!
//! A [`Counter`] turns batches into a tally, which knows nothing of the user's rules. A [`Ledger`]
//! keeps tallies together with those rules, and a [`View`] applies them.

mod aggregated;
mod backlog;
mod changed;
mod counter;
mod diagnostics;
mod evaluation;
mod joint_view;
mod judge;
mod ledger;
mod legend;
mod merging;
mod one_class;
mod pairs;
mod parts;
mod renaming;
mod saving;
mod scopes;
mod scores;
mod setup;
mod shown;
mod task;
mod units;
mod validate;
mod view;

pub use counter::Counter;
pub use diagnostics::check_columns;
pub use evaluation::LabelEvaluation;
pub use ledger::Ledger;
pub use legend::LabelList;
pub use renaming::Renaming;
pub use scopes::{chosen_classes, per_class};
pub use setup::Setup;
pub use view::View;

//! One true and one predicted label in each row.
//!
//! A [`LabelCounter`] turns batches into a tally, which knows nothing of the user's rules. A [`LabelState`]
//! keeps tallies together with those rules, and a [`View`] applies them.

mod changed;
mod class_order;
mod coder;
mod counter;
mod diagnostics;
mod evaluation;
mod filter;
mod joint_view;
mod label_index;
mod one_class;
mod pairs;
mod renaming;
mod saving;
mod scopes;
mod scores;
mod small_updates;
mod spec;
mod state;
mod task;
mod units;
mod validate;
mod view;

pub use counter::LabelCounter;
pub use diagnostics::check_columns;
pub use evaluation::LabelEvaluation;
pub use label_index::LabelList;
pub(super) use pairs::joint_problem;

pub use spec::LabelSpec;
pub use state::LabelState;
pub use view::View;

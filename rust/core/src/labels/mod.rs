//! Labels, the dense codes that stand for them, and the rules that turn them into classes.

mod classes;
pub mod combination;
mod dictionary;
mod interner;
mod label;
mod lookalikes;
mod rules;
mod settings;
mod wholes;

pub use classes::{mixed_kinds, sorted_classes};
pub use dictionary::{Dictionary, MAX_LABELS};
pub use interner::{Interner, Key};
pub use label::{Label, LabelKind};
pub use lookalikes::{Extent, Lookalikes, Spellings, check_disjoint, lookalikes};
pub use rules::{MissingRule, Resolved, Resolver, Role, Rules, UnknownRule};
pub use settings::{Named, Setting, Settings};
pub use wholes::{UNSEEN, Wholes, translate};

//! Tables made of shards: which column plays which part, and how the rows of two tables pair up.

mod advice;
mod arrange;
mod choice;
mod filter;
mod held;
mod ids;
mod index;
mod join;
mod places;
mod reader;
mod repeats;
mod sentences;
mod shards;
mod side;
mod tokens;
mod totals;
mod usual;
mod writing;

pub use choice::{Chooser, ColumnRef, Columns};
pub use filter::Condition;
pub use join::{Join, Joined, Link};
pub use reader::{Buffers, Cast, Convert, FieldReader};
pub use repeats::{Repeat, Repeats};
pub use shards::{RowsHold, ShardInfo, Table};
pub use side::Side;
pub use usual::{
    LABEL, PRED, PRED_TAGS, SCORES, TEXT, TRUE_TAGS, TRUTH, Usual, VALUE, is_index, is_usual,
    is_usual_for_tags, may_be_id, may_name_groups, names_predictions,
};
pub use writing::{cell_number, cell_text, push_csv_cell, push_json_text, to_csv};

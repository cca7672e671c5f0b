//! Text models. `docs/text.md` gives the formulas.
//!
//! Text becomes tokens, tokens become counts, and counts become a table of weights. A document's
//! score is a bias plus its tokens' rows. The models differ only in how the table is filled.

mod by_id;
mod cancel;
mod corpus;
mod counting;
mod counts;
mod documents;
mod features;
mod generative;
mod logistic;
mod model;
mod normalise;
mod pieces;
mod reader;
mod scorer;
mod script;
mod softmax;
mod spelling;
mod subwords;
mod targets;
mod token_list;
mod tokenizer;

mod vocabulary;
mod weight_table;
mod words;

pub use corpus::Corpus;
pub use counts::{RunningCounts, TokenCounts};
pub use documents::Documents;
pub use features::Weighting;
pub use generative::{Smoothing, UnknownWords};
pub use logistic::Training;
pub use model::{Model, Weights};
pub use targets::Targets;
pub use token_list::TokenList;
pub use tokenizer::{Tokenizer, WordSplit, Workspace};
pub use vocabulary::Vocabulary;
pub use weight_table::WeightTable;

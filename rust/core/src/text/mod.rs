//! Text models. `docs/text.md` gives the formulas.
//!
//! Text becomes tokens, tokens become counts, and counts become a table of weights. A document's
//! score is a bias plus its tokens' rows. The models differ only in how the table is filled.

mod corpus;
mod counts;
mod documents;
mod generative;
mod logistic;
mod model;
mod rows;
mod script;
mod softmax;
mod spelling;
mod tokenizer;
mod vocabulary;
mod words;

pub use corpus::Corpus;
pub use counts::{Targets, TokenCounts};
pub use documents::Documents;
pub use generative::Smoothing;
pub use logistic::{Fit, Training};
pub use model::{Model, Weighting, Weights};
pub use rows::Rows;
pub use tokenizer::{Split, Tokenizer, Workspace};
pub use vocabulary::Vocabulary;

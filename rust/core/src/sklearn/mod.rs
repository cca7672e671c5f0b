//! What only scikit-learn's functions need: negative weights, partial areas, a point at every
//! score, and clipping by the type of the scores. The kernels are those of
//! [`probabilities`](crate::tasks::probabilities).

mod curves;
mod losses;

pub use curves::{Area, Steps, areas};
pub use losses::{BinaryLoss, sum_losses};

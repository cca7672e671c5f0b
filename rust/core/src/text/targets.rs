//! What a classifier is taught about each document.

use crate::prelude::*;

/// The class and weight of each document.
pub struct Targets {
    /// Sorted.
    pub classes: Vec<Label>,
    /// Positions in `classes`.
    pub codes: Vec<u32>,
    /// Finite, and not negative.
    pub weights: Option<Vec<f64>>,
}

impl Targets {
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(super) fn check(&self, documents: usize) -> Result<()> {
        if self.codes.len() != documents
            || self.weights.as_ref().is_some_and(|w| w.len() != documents)
        {
            refuse!(
                "there are {documents} documents but {} labels", self.codes.len();
                "give one for each"
            );
        }
        Ok(())
    }

    /// The weight of each class's documents.
    pub(super) fn masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.classes.len()];
        for (row, &code) in self.codes.iter().enumerate() {
            masses[code as usize] += self.weight(row);
        }
        masses
    }
}

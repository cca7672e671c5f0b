//! Compares two states, and the systems within one.

use super::{Spec, State};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::labels::Label;
use crate::tasks::{Changed, Compared, Evaluation, ScoreOptions};

impl<S: Spec> State<S> {
    /// Whether each pair of systems shows the same rows in both, slice by slice.
    pub fn equals(&self, runtime: &Runtime, other: &Self) -> Result<bool> {
        let has_all = self.names.iter().all(|name| other.names.contains(name));
        if !has_all
            || self.names.len() != other.names.len()
            || self.layout.sliced != other.layout.sliced
        {
            return Ok(false);
        }
        let other = other.in_order_of(runtime, &self.names)?;
        let (mine, theirs) = (self.by_slice(runtime)?, other.by_slice(runtime)?);
        let mut is_equal = mine
            .iter()
            .map(|(value, _)| value.key())
            .eq(theirs.iter().map(|(value, _)| value.key()));
        let (slices, systems) =
            (mine.iter().zip(&theirs).map(|(a, b)| (&a.1, &b.1)), self.layout.systems);
        for (a, b) in slices.chain([(self, &other)]) {
            for pair in
                (0..systems).flat_map(|first| (first..systems).map(move |second| [first, second]))
            {
                is_equal = is_equal && a.evaluate(runtime, pair)? == b.evaluate(runtime, pair)?;
            }
        }
        Ok(is_equal)
    }
}

impl<S: Spec> Compared for State<S> {
    fn systems(&self) -> usize {
        self.layout.systems
    }

    fn pair(&self, runtime: &Runtime, pair: [usize; 2]) -> Result<Box<dyn Evaluation>> {
        Ok(Box::new(self.evaluate(runtime, pair)?))
    }

    fn class_keys(&self) -> Vec<Label> {
        let mut keys = hashbrown::HashSet::new();
        self.pieces()
            .flat_map(|own| self.spec.class_keys(own))
            .filter(|key| keys.insert(key.clone()))
            .collect()
    }

    fn changed(
        &self,
        runtime: &Runtime,
        pairs: &[[usize; 2]],
        options: &ScoreOptions,
    ) -> Result<Vec<Changed>> {
        match self.total(runtime)? {
            Some(counts) => self.spec.changed(runtime, &counts, pairs, options),
            None => Ok(vec![None; pairs.len()]),
        }
    }
}

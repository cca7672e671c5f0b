//! The options of a ledger that say nothing about what a label means.

use std::sync::Arc;

use crate::base::error::{quoted, some_of};
use crate::labels::Label;
use crate::{Result, refuse};

/// What a ledger remembers besides its rules.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub is_comparison: bool,
    /// The names of a comparison's systems, once it has rows.
    pub systems: Vec<String>,
    /// How later batches turn scores into predictions.
    pub threshold: Option<f64>,
    pub class_axis: Option<i64>,
    /// The categories of an ordered categorical.
    pub order: Option<Arc<[Label]>>,
    /// Whether the rows were the elements of masks or token grids.
    pub gridded: bool,
}

impl Setup {
    pub(super) fn merge(&self, other: &Self) -> Result<Self> {
        if self.systems != other.systems && !self.systems.is_empty() && !other.systems.is_empty() {
            let names = |setup: &Self| some_of(setup.systems.iter().map(|name| quoted(name)));
            refuse!("the systems differ: {} against {}", names(self), names(other); "use the same");
        }
        let order = match (&self.order, &other.order) {
            (Some(mine), Some(theirs)) => Some(longer_order(mine, theirs)?),
            (mine, theirs) => mine.as_ref().or(theirs.as_ref()).cloned(),
        };
        Ok(Self {
            is_comparison: self.is_comparison,
            systems: if self.systems.is_empty() { &other.systems } else { &self.systems }.clone(),
            threshold: self.threshold.or(other.threshold),
            class_axis: self.class_axis.or(other.class_axis),
            order,
            gridded: self.gridded || other.gridded,
        })
    }
}

/// The order that contains the other.
fn longer_order(one: &Arc<[Label]>, other: &Arc<[Label]>) -> Result<Arc<[Label]>> {
    let (long, short) = if one.len() < other.len() { (other, one) } else { (one, other) };
    let mut rest = long.iter();
    if !short.iter().all(|label| rest.any(|candidate| candidate == label)) {
        let (one, other) = (some_of(one.iter()), some_of(other.iter()));
        refuse!(
            "the categories are ordered as {one} and as {other}"; "give the order with {LABELS}"
        );
    }
    Ok(long.clone())
}

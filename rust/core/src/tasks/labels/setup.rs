//! The options of a ledger that say nothing about what a label means.

use std::collections::BTreeMap;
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
    /// A threshold for each system by its name, if there is none that all share.
    pub system_thresholds: BTreeMap<String, f64>,
    pub class_axis: Option<i64>,
    /// The categories of an ordered categorical.
    pub order: Option<Arc<[Label]>>,
    /// Whether the rows were the elements of masks or token grids.
    pub gridded: bool,
}

impl Setup {
    pub fn has_threshold(&self) -> bool {
        self.threshold.is_some() || !self.system_thresholds.is_empty()
    }

    /// The threshold of the system at this position.
    pub fn threshold_of(&self, system: usize) -> Option<f64> {
        let own = || self.system_thresholds.get(self.systems.get(system)?).copied();
        self.threshold.or_else(own)
    }

    /// Fails unless the thresholds that have names are those of the systems, once these are known.
    pub fn check_thresholds(&self) -> Result<()> {
        let (named, systems) = (&self.system_thresholds, &self.systems);
        if named.is_empty() || self.is_comparison && systems.is_empty() {
            return Ok(());
        }
        if !self.is_comparison {
            refuse!("{THRESHOLD} names systems, but this is no comparison"; "give one number");
        }
        let all = || some_of(systems.iter().map(|name| quoted(name)));
        if let Some(name) = named.keys().find(|name| !systems.contains(name)) {
            refuse!(
                "{THRESHOLD} names {}, which is no system", quoted(name);
                "give one for each of {}", all()
            );
        }
        if let Some(name) = systems.iter().find(|name| !named.contains_key(*name)) {
            refuse!("{THRESHOLD} has none for {}", quoted(name); "give one for each of {}", all());
        }
        Ok(())
    }

    pub(super) fn merge(&self, other: &Self) -> Result<Self> {
        if self.systems != other.systems && !self.systems.is_empty() && !other.systems.is_empty() {
            let names = |setup: &Self| some_of(setup.systems.iter().map(|name| quoted(name)));
            refuse!("the systems differ: {} against {}", names(self), names(other); "use the same");
        }
        let order = match (&self.order, &other.order) {
            (Some(mine), Some(theirs)) => Some(longer_order(mine, theirs)?),
            (mine, theirs) => mine.as_ref().or(theirs.as_ref()).cloned(),
        };
        let cutting = if self.has_threshold() { self } else { other };
        let merged = Self {
            is_comparison: self.is_comparison,
            systems: if self.systems.is_empty() { &other.systems } else { &self.systems }.clone(),
            threshold: cutting.threshold,
            system_thresholds: cutting.system_thresholds.clone(),
            class_axis: self.class_axis.or(other.class_axis),
            order,
            gridded: self.gridded || other.gridded,
        };
        merged.check_thresholds()?;
        Ok(merged)
    }
}

/// The order that contains the other.
pub(super) fn longer_order(one: &Arc<[Label]>, other: &Arc<[Label]>) -> Result<Arc<[Label]>> {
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

//! The options that labels are counted under.

use std::collections::BTreeMap;

use super::LabelState;
use super::label_index::LabelIndex;
use super::validate::Validator;
use crate::labels::{Named, Resolver, Rules, Settings, mixed_kinds};
use crate::prelude::*;
use crate::tally::Tally;

#[derive(Clone, Default)]
pub struct LabelSpec {
    pub resolver: Arc<Resolver>,
    /// How later batches turn scores into predictions.
    pub threshold: Option<f64>,
    /// A threshold for each system by its name, if there is none that all share.
    pub system_thresholds: BTreeMap<String, f64>,
    pub class_axis: Option<i64>,
    /// The categories of an ordered categorical.
    pub order: Option<Arc<[Label]>>,
    /// Whether the rows were the elements of masks or token grids.
    pub gridded: bool,
    /// A label of the kind, number or text, that later ones must share.
    pub(super) example: Option<Label>,
    /// In a slice, the label index that it shares with the other slices.
    pub(super) label_index: Option<Arc<LabelIndex>>,
    /// Whether what is counted will be added to tables of pairs. Joint rows would then only have
    /// to be converted.
    pub(super) adds_to_tables: bool,
}

impl LabelSpec {
    pub fn new(resolver: Arc<Resolver>) -> Self {
        let example = resolver.declared_classes().next().cloned();
        Self { resolver, example, ..Self::default() }
    }

    pub fn has_threshold(&self) -> bool {
        self.threshold.is_some() || !self.system_thresholds.is_empty()
    }

    pub(super) fn validator(&self) -> Validator<'_> {
        Validator::new(&self.resolver, self.example.clone())
    }

    pub(super) fn index_of(&self, tally: &Tally) -> Result<Arc<LabelIndex>> {
        match &self.label_index {
            Some(shared) if Arc::ptr_eq(&shared.of, &tally.labels) => Ok(shared.clone()),
            _ => {
                LabelIndex::new(&self.resolver, self.order.as_deref(), &tally.labels).map(Arc::new)
            }
        }
    }

    /// Fails unless the thresholds that have names are those of the systems, once these are known.
    pub fn check_thresholds(&self, is_comparison: bool, systems: &[String]) -> Result<()> {
        let named = &self.system_thresholds;
        if named.is_empty() || is_comparison && systems.is_empty() {
            return Ok(());
        }
        if !is_comparison {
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

    /// The options of a sum, whose rules must allow the rows of both sides.
    pub(super) fn of_sum(runtime: &Runtime, sides: [&LabelState; 2]) -> Result<Self> {
        let resolver = shared_resolver(sides)?;
        let example_of = |side: &LabelState| -> Result<_> {
            let known = &side.spec.resolver;
            if Arc::ptr_eq(known, &resolver) || known.rules == resolver.rules {
                return Ok(side.spec.example.clone());
            }
            let fresh = LabelState::new(Self::new(resolver.clone()));
            Ok(fresh.with_tally(Tally::clone(&*side.tally(runtime)?))?.spec.example)
        };
        let examples = (example_of(sides[0])?, example_of(sides[1])?);
        let [a, b] = sides.map(|side| &side.spec);
        let order = match (&a.order, &b.order) {
            (Some(mine), Some(theirs)) => Some(longer_order(mine, theirs)?),
            (mine, theirs) => mine.as_ref().or(theirs.as_ref()).cloned(),
        };
        if let ((Some(one), Some(other)), false) = (&examples, resolver.from_file)
            && one.kind() != other.kind()
        {
            return Err(mixed_kinds(other, one).into());
        }
        let cutting = if a.has_threshold() { a } else { b };
        Ok(Self {
            resolver,
            threshold: cutting.threshold,
            system_thresholds: cutting.system_thresholds.clone(),
            class_axis: a.class_axis.or(b.class_axis),
            order,
            gridded: a.gridded || b.gridded,
            example: examples.0.or(examples.1),
            label_index: None,
            adds_to_tables: false,
        })
    }
}

/// The rules of a sum. A side that declares no labels, or is blank, follows the other.
fn shared_resolver(sides: [&LabelState; 2]) -> Result<Arc<Resolver>> {
    let [a, b] = sides.map(|side| &side.spec.resolver);
    let is_blank =
        |side: &LabelState| side.rows() == 0 && side.spec.resolver.rules == Rules::default();
    if Arc::ptr_eq(a, b) || is_blank(sides[1]) {
        return Ok(a.clone());
    } else if is_blank(sides[0]) {
        return Ok(b.clone());
    }
    let (mine, theirs) = (&a.rules, &b.rules);
    let declaring = |rules: &Rules, fallback: &Rules| Rules {
        labels: rules.labels.clone().or_else(|| fallback.labels.clone()),
        ..rules.clone()
    };
    let rules = declaring(mine, theirs);
    if let Some(option) = rules.difference(&declaring(theirs, mine)) {
        refuse!(
            "the two were counted with different {option}"; "use the same options for both"
        );
    }
    let from_file = a.from_file || b.from_file;
    if rules == *mine && from_file == a.from_file {
        return Ok(a.clone());
    }
    Resolver::new(rules, from_file).map(Arc::new)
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

impl Settings for LabelSpec {
    fn settings(&self) -> Vec<Named> {
        self.resolver.rules.settings()
    }
}

//! The mean of the groups' own scores.
//!
//! A macro average is taken over the groups first and then over the K classes, as nnU-Net does
//! (Isensee et al. 2021). If class c has a score in n_c of the G groups, with mean m_c, a group's
//! pseudo-value is θ + G/K · Σ_c (x_c − m_c) / n_c. Their mean is the estimate θ, and their spread is
//! that of its linear approximation. With one class they are the scores themselves.

use std::collections::BTreeMap;

use super::group_scores;
use crate::prelude::*;
use crate::stats::{Mean, ResamplingProblem, Share, Tails, UnitKind, Units};
use crate::tasks::{Estimand, Evaluation, Question};

pub struct GroupScore {
    /// What the counts know it by.
    pub group: u64,
    pub rows: u64,
    /// Each class that has a score, with that. Any metric but a macro average is one class.
    pub parts: Vec<(usize, f64)>,
}

impl GroupScore {
    /// Of a score for each class in turn. NaN is none.
    pub fn of(group: u64, rows: u64, scores: impl IntoIterator<Item = f64>) -> Self {
        let parts = scores.into_iter().enumerate().filter(|(_, score)| !score.is_nan()).collect();
        Self { group, rows, parts }
    }

    pub fn score(&self) -> f64 {
        self.parts.iter().map(|part| part.1).sum::<f64>() / self.parts.len() as f64
    }
}

/// For each class that has a score in any group: in how many, and its mean.
pub fn class_means(groups: &[GroupScore]) -> BTreeMap<usize, [f64; 2]> {
    let mut classes = BTreeMap::new();
    for &(class, score) in groups.iter().flat_map(|group| &group.parts) {
        let [count, sum] = classes.entry(class).or_insert([0.0; 2]);
        (*count, *sum) = (*count + 1.0, *sum + score);
    }
    classes.values_mut().for_each(|[count, sum]| *sum /= *count);
    classes
}

pub(super) fn mean(groups: &[GroupScore]) -> f64 {
    let classes = class_means(groups);
    classes.values().map(|[_, mean]| mean).sum::<f64>() / classes.len() as f64
}

/// NaN for a group that has no score.
fn pseudo_values(groups: &[GroupScore]) -> Vec<f64> {
    let (classes, estimate) = (class_means(groups), mean(groups));
    let factor =
        groups.iter().filter(|group| !group.parts.is_empty()).count() as f64 / classes.len() as f64;
    let each = groups.iter().map(|group| match group.parts[..] {
        [] => f64::NAN,
        [(_, score)] if classes.len() == 1 => score,
        _ => {
            let gap =
                |(class, score): &(usize, f64)| (score - classes[class][1]) / classes[class][0];
            estimate + factor * group.parts.iter().map(gap).sum::<f64>()
        }
    });
    each.collect()
}

/// A unit for each group that has a score in either system.
pub(super) fn problem(
    runtime: &Runtime,
    rows: &dyn Evaluation,
    Question { measures, options, needs }: Question,
) -> Result<ResamplingProblem<'static>> {
    let (name, systems) = (measures[0].name()?, needs.systems);
    let each = (0..systems).map(|system| {
        Ok(pseudo_values(&group_scores(runtime, rows, Estimand { name, options, system })?))
    });
    let (values, scale) = (each.collect::<Result<Vec<_>>>()?, rows.scale(name)?);
    let mut units = Units::new(2, systems, true, false);
    let has_score = |&group: &usize| values.iter().any(|all| !all[group].is_nan());
    for group in (0..values[0].len()).filter(has_score) {
        let each = (0..).step_by(2).zip(values.iter().map(|all| all[group]));
        units.add_kind(runtime, UnitKind::exact(1, 1.0), |shares| {
            for (slot, amount) in each.filter(|(_, value)| !value.is_nan()) {
                shares.extend([Share { slot, amount: 1.0 }, Share { slot: slot + 1, amount }]);
            }
        })?;
    }
    units.end_stratum();
    units.rows = units.count();
    let tails =
        if scale.range.iter().all(|end| end.is_finite()) { Tails::Scores } else { Tails::Open };
    Ok(ResamplingProblem::new(units, Mean::of_each(systems, scale, tails)))
}

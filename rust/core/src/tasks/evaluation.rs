//! What every task offers to the intervals, tests and reports.

use std::any::Any;

use super::mean_over::{GroupScore, Over};
use crate::base::options::{EXCLUDE, INCLUDE};
use crate::metrics::Custom;
use crate::prelude::*;
use crate::stats::{ResamplingProblem, Scale};

/// A metric, by its name or as a user's function.
#[derive(Clone, Copy)]
pub enum Measure<'a> {
    Named(&'a str),
    Custom(Custom<'a>),
}

impl<'a> Measure<'a> {
    /// For a task that takes no functions.
    pub fn name(self) -> Result<&'a str> {
        match self {
            Self::Named(name) => Ok(name),
            Self::Custom(_) => refuse!("this task takes no function as a metric"; "give a name"),
        }
    }
}

/// Whether two sums differ by no more than the order of their terms explains.
pub fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-11 * (a.abs() + b.abs())
}

/// Which classes a metric is about. A task without classes refuses any that are given.
#[derive(Clone, Debug, Default)]
pub struct ScoreOptions {
    pub pos_label: Option<Label>,
    pub include: Option<Vec<Label>>,
    pub exclude: Option<Vec<Label>>,
    /// The stand-in for 0/0. If it is given, classes without rows stay in macro averages.
    pub zero_division: Option<f64>,
    pub bins: Option<usize>,
    pub mean_over: Option<Over>,
}

impl ScoreOptions {
    pub fn stand_in(&self) -> f64 {
        self.zero_division.unwrap_or(0.0)
    }

    /// These options for one group, in which a 0/0 is undefined unless it has a stand-in.
    pub fn in_a_group(&self) -> Self {
        Self { zero_division: self.zero_division.or(Some(f64::NAN)), ..self.clone() }
    }

    pub fn check_zero_division(value: f64) -> Result<()> {
        if !(value == 0.0 || value == 1.0 || value.is_nan()) {
            refuse!("{ZERO_DIVISION} is {value}"; "it must be 0, 1 or NaN");
        }
        Ok(())
    }

    /// The option that narrows the averages, its labels, and whether those are the ones to keep.
    pub fn narrowing(&self) -> Result<Option<(&'static str, &[Label], bool)>> {
        Ok(match (&self.include, &self.exclude) {
            (None, None) => None,
            (Some(named), None) if named.is_empty() => {
                refuse!("{INCLUDE} is empty"; "name the classes to average over, or leave it out")
            }
            (Some(named), None) => Some((INCLUDE, named, true)),
            (None, Some(named)) => Some((EXCLUDE, named, false)),
            (Some(_), Some(_)) => refuse!("give {INCLUDE} or {EXCLUDE}, not both"),
        })
    }

    /// Whether each of so many `labels` stays in the averages, unless all do.
    ///
    /// `find` gives the positions of those that an option names. `are_all` tells whether those are
    /// all the classes of the whole test set: a slice may be left with none, and scores NaN.
    pub fn chosen(
        &self,
        labels: usize,
        find: impl FnOnce(&'static str, &[Label]) -> Result<Vec<Option<usize>>>,
        are_all: impl FnOnce(&[Label], &[bool]) -> bool,
    ) -> Result<Option<Vec<bool>>> {
        let Some((option, named, keep)) = self.narrowing()? else { return Ok(None) };
        let mut chosen = vec![!keep; labels];
        find(option, named)?.into_iter().flatten().for_each(|position| chosen[position] = keep);
        if !keep && are_all(named, &chosen) {
            refuse!("{EXCLUDE} names every class, so nothing is left to average"; "name fewer");
        }
        Ok(Some(chosen))
    }

    /// A test of whether a class takes part, by the `key` that labels are compared with.
    pub fn takes_in(&self, key: impl Fn(&Label) -> Label) -> Result<impl Fn(&Label) -> bool> {
        let (_, named, keeps) = self.narrowing()?.unwrap_or((EXCLUDE, &[], false));
        let named = hashbrown::HashSet::<_>::from_iter(named.iter().map(key));
        Ok(move |key: &Label| named.contains(key) == keeps)
    }
}

/// A named metric of the first (0) or the second (1) system.
#[derive(Clone, Copy)]
pub struct Estimand<'a> {
    pub name: &'a str,
    pub options: &'a ScoreOptions,
    pub system: usize,
}

/// How much a resampling problem must be able to answer. Each allows what those before it do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Estimate,
    /// One system's default interval.
    Spread,
    /// Each unit's deviation.
    Deviations,
    /// Those, and replicates if the metric's default paired test draws any.
    PairedTest,
    Replicates,
}

#[derive(Clone, Copy)]
pub struct Needs {
    pub systems: usize,
    pub stratify: bool,
    pub detail: Detail,
}

impl Needs {
    pub fn check_strata(grouped: bool, stratify: bool) -> Result<()> {
        if grouped && stratify {
            refuse!("{STRATIFY} draws rows within each class, but {GROUPS} draws whole groups"; "drop one");
        }
        Ok(())
    }

    pub fn of_one(detail: Detail) -> Self {
        Self { systems: 1, stratify: false, detail }
    }
}

/// Some metrics, and how much must be known of them.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub measures: &'a [Measure<'a>],
    pub options: &'a ScoreOptions,
    pub needs: Needs,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sizes {
    pub rows: u64,
    pub skipped: u64,
    /// How many kinds of unit a replicate has to draw, at most.
    pub cells: usize,
    pub weighted: bool,
    pub grouped: bool,
    pub sliced: bool,
}

impl Sizes {
    /// Fails unless there is something to score. `mass` is the sum of the rows' weights.
    pub fn check_scorable(rows: u64, skipped: u64, mass: f64) -> Result<()> {
        match (rows, skipped) {
            (0, 0) => refuse!("there are no rows to score"; "count some first"),
            (0, all) => refuse!(
                "there are no rows to score: all {all} were skipped by {MISSING} or, where there \
                 is a truth, {IGNORE_TRUE}"
            ),
            _ if mass == 0.0 => {
                refuse!("every weight is 0, so there is nothing to score"; "check {SAMPLE_WEIGHT}")
            }
            _ => Ok(()),
        }
    }
}

/// A test set's rows as one system predicted them, or as two did, with the user's rules applied.
pub trait Evaluation: Any + Send + Sync {
    fn sizes(&self) -> Sizes;

    /// How many groups the counted rows are in, if they have any.
    fn groups(&self) -> Option<usize>;

    /// The skipped rows that no prediction could have saved.
    fn skipped_for_truth(&self) -> u64 {
        0
    }

    fn scale(&self, name: &str) -> Result<Scale>;

    /// A metric of the first system.
    fn estimate(&self, runtime: &Runtime, name: &str, options: &ScoreOptions) -> Result<f64>;

    /// Whether one resampling problem can hold several metrics. If not, it is asked for one at a time.
    fn shares_units(&self) -> bool {
        true
    }

    /// The units, and each of the metrics for the first one or two systems.
    fn pose<'a>(&'a self, runtime: &Runtime, asked: Question<'a>) -> Result<ResamplingProblem<'a>>;

    /// Each group's own score, in one order for both systems. It fails as the estimate would.
    fn group_scores(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>>;

    /// Whether an option may name this label.
    fn knows(&self, _label: &Label) -> bool {
        true
    }
}

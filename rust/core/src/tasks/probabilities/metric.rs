//! The metrics of scores, and their names.

use std::str::FromStr;

use super::columns::ScoreColumns;
use super::operating_point::OperatingPoint;
use super::steps::{Ranking, direction};
use crate::metrics::Ratio;
use crate::prelude::*;
use crate::stats::{Scale, Tails};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Average {
    /// No average: the positive class against the rest.
    #[default]
    Positive,
    Macro,
    Weighted,
    Micro,
    /// Each class against each other one.
    Pairs,
}

/// The mean of a number that each row has.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Log,
    Brier,
    /// 1 if the true class is among so many of the top scores.
    Top(u32),
    /// The share of so many top labels that are true.
    PrecisionAt(u32),
    /// The share of the true labels that are among so many top ones.
    RecallAt(u32),
}

impl Loss {
    /// A mean loss implies how sure a typical forecast is, and so what it would cost if it failed.
    pub fn tails(self, columns: &ScoreColumns) -> Tails {
        match self {
            Self::Top(_) | Self::PrecisionAt(1) => Tails::Binary,
            Self::PrecisionAt(_) | Self::RecallAt(_) => Tails::Bounded,
            Self::Log | Self::Brier if columns.are_labels => Tails::Scores,
            Self::Log => Tails::Loss(|mean| -(-(-mean).exp_m1()).max(f64::EPSILON).ln()),
            Self::Brier if columns.count > 2 => {
                Tails::Loss(|mean| (2_f64.sqrt() - mean.sqrt()).powi(2))
            }
            Self::Brier => Tails::Loss(|mean| (1.0 - mean.sqrt()).powi(2)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScoreMetric {
    Ranked(Ranking, Average),
    Mean(Loss),
    Calibration { debiased: bool },
}

impl ScoreMetric {
    /// Refuses a metric that is only for the other kind of truth.
    pub fn check_fits(self, name: &str, is_multilabel: bool) -> Result<()> {
        match (self, is_multilabel) {
            (Self::Mean(Loss::PrecisionAt(k) | Loss::RecallAt(k)), false) => refuse!(
                "{name} is for rows that have a set of true labels";
                "count them with {MULTILABEL}, or with one class in each row ask for \
                 top{k}_accuracy"
            ),
            (Self::Mean(Loss::Top(k)), true) => refuse!(
                "{name} needs one true class in each row";
                "with {MULTILABEL}, ask for precision@{k} or recall@{k}"
            ),
            (Self::Ranked(_, Average::Pairs), true) => refuse!(
                "{name} needs one true class in each row";
                "with {MULTILABEL}, ask for roc_auc_macro"
            ),
            _ => Ok(()),
        }
    }

    pub fn scale(self, columns: &ScoreColumns) -> Scale {
        let (most, lower_is_better) = match self {
            Self::Ranked(Ranking::Best(point), _) => (1.0, direction(point.rate) < 0.0),
            Self::Ranked(..)
            | Self::Mean(Loss::Top(_) | Loss::PrecisionAt(_) | Loss::RecallAt(_)) => (1.0, false),
            Self::Mean(Loss::Log) => (f64::INFINITY, true),
            Self::Mean(Loss::Brier) if columns.are_rivals() && columns.count > 2 => (2.0, true),
            Self::Mean(Loss::Brier) | Self::Calibration { .. } => (1.0, true),
        };
        Scale { range: [0.0, most], lower_is_better }
    }
}

/// Reads a name such as `recall@fpr0.01`.
fn constrained(name: &str) -> Option<Ranking> {
    let (rate, rest) = name.split_once('@')?;
    let (given, level) = rest.split_at(rest.find(|c: char| c.is_ascii_digit() || c == '.')?);
    let level = level.parse().ok().filter(|level| (0.0..=1.0).contains(level))?;
    let (rate, given) = (Ratio::named(rate)?, Ratio::named(given)?);
    Some(Ranking::Best(OperatingPoint { rate, given, level }))
}

impl FromStr for ScoreMetric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.split_once('@').map(|(rate, k)| (rate, k.parse())) {
            Some(("precision", Ok(k @ 1..))) => return Ok(Self::Mean(Loss::PrecisionAt(k))),
            Some(("recall", Ok(k @ 1..))) => return Ok(Self::Mean(Loss::RecallAt(k))),
            _ => {}
        }
        let (stem, average) = match name.rsplit_once('_') {
            Some((stem, "macro")) => (stem, Average::Macro),
            Some((stem, "weighted")) => (stem, Average::Weighted),
            Some((stem, "micro")) => (stem, Average::Micro),
            Some((stem @ "roc_auc", "ovo")) => (stem, Average::Pairs),
            _ => (name, Average::Positive),
        };
        let top =
            name.strip_prefix("top").and_then(|rest| rest.strip_suffix("_accuracy")?.parse().ok());
        Ok(match (name, stem, constrained(name), top) {
            (_, "roc_auc", ..) => Self::Ranked(Ranking::Auc, average),
            (_, "average_precision", ..) => Self::Ranked(Ranking::AveragePrecision, average),
            (.., Some(ranking), _) => Self::Ranked(ranking, Average::Positive),
            (.., Some(k @ 1..)) => Self::Mean(Loss::Top(k)),
            ("accuracy", ..) => Self::Mean(Loss::Top(1)),
            ("log_loss", ..) => Self::Mean(Loss::Log),
            ("brier", ..) => Self::Mean(Loss::Brier),
            ("ece" | "ece_debiased", ..) => Self::Calibration { debiased: name != "ece" },
            _ => refuse!(
                "{} is no metric of scores", quoted(name);
                "choose roc_auc or average_precision, alone or with _macro, _weighted or _micro; \
                 roc_auc_ovo, log_loss, brier, ece, ece_debiased or accuracy; or one such as \
                 top5_accuracy, recall@fpr0.01 or, with {MULTILABEL}, precision@5"
            ),
        })
    }
}

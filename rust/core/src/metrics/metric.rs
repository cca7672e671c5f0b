//! The metrics, and their names.

use std::str::FromStr;

use super::Ratio;
use crate::prelude::*;
use crate::stats::Scale;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    Accuracy,
    ErrorRate,
    BalancedAccuracy,
    Mcc,
    Kappa,
    /// A miss costs the distance between its classes, or the square of that.
    WeightedKappa {
        squared: bool,
    },
    /// The ratio of the positive label.
    Positive(Ratio),
    Macro(Ratio),
    Micro(Ratio),
    Weighted(Ratio),
}

impl Metric {
    pub fn ratio(self) -> Option<Ratio> {
        match self {
            Self::Positive(r) | Self::Macro(r) | Self::Micro(r) | Self::Weighted(r) => Some(r),
            _ => None,
        }
    }

    pub fn scale(self) -> Scale {
        let is_agreement = matches!(self, Self::Mcc | Self::Kappa | Self::WeightedKappa { .. });
        let counts_mistakes = |ratio| [Ratio::FPR, Ratio::FNR, Ratio::WRONG].contains(&ratio);
        Scale {
            range: [if is_agreement { -1.0 } else { 0.0 }, 1.0],
            lower_is_better: self == Self::ErrorRate || self.ratio().is_some_and(counts_mistakes),
        }
    }

    /// Whether it needs the cells, and not just each label's counts.
    pub fn reads_cells(self) -> bool {
        matches!(self, Self::WeightedKappa { .. })
    }

    pub fn reads_true_negatives(self) -> bool {
        matches!(self, Self::Mcc | Self::Kappa)
            || self.ratio().is_some_and(|r| r.reads_true_negatives())
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = match name {
            "accuracy" => Some(Self::Accuracy),
            "error_rate" => Some(Self::ErrorRate),
            "miou" => Some(Self::Macro(Ratio::JACCARD)),
            "balanced_accuracy" => Some(Self::BalancedAccuracy),
            "mcc" => Some(Self::Mcc),
            "kappa" => Some(Self::Kappa),
            "kappa_linear" => Some(Self::WeightedKappa { squared: false }),
            "kappa_quadratic" => Some(Self::WeightedKappa { squared: true }),
            _ => match name.rsplit_once('_') {
                Some((ratio, "macro")) => Ratio::named(ratio).map(Self::Macro),
                Some((ratio, "micro")) => Ratio::named(ratio).map(Self::Micro),
                Some((ratio, "weighted")) => Ratio::named(ratio).map(Self::Weighted),
                _ => Ratio::named(name).map(Self::Positive),
            },
        };
        let Some(metric) = found else {
            refuse!(
                "{} is not a metric", quoted(name);
                "choose accuracy, error_rate, balanced_accuracy, mcc, kappa, kappa_linear or \
                 kappa_quadratic, or one of {}, alone or averaged as in f1_macro, f1_micro and \
                 f1_weighted",
                Ratio::NAMES
            );
        };
        Ok(metric)
    }
}

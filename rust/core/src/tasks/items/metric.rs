//! The names of the metrics.

use crate::metrics::{Metric, Ratio};
use crate::prelude::*;
use crate::stats::Scale;

#[derive(Clone, Copy, PartialEq)]
pub enum ItemMetric {
    /// One class's ratio, or its macro or weighted average.
    OfClasses(Metric),
    Pooled(Ratio),
    /// The mean of each row's own ratio.
    OfRows(Ratio),
    SubsetAccuracy,
}

impl ItemMetric {
    pub fn named(name: &str, has_sets: bool) -> Result<Self> {
        let of_rows = name.strip_suffix("_samples").and_then(Ratio::named).map(Self::OfRows);
        let found = match (name, name.parse()) {
            ("subset_accuracy", _) => Some(Self::SubsetAccuracy),
            ("hamming_loss", _) => Some(Self::Pooled(Ratio::WRONG)),
            (_, Ok(Metric::Micro(ratio))) => Some(Self::Pooled(ratio)),
            (_, Ok(metric)) => metric.ratio().map(|_| Self::OfClasses(metric)),
            _ => of_rows,
        };
        let needs_sets = |metric: &Self| match *metric {
            Self::OfClasses(metric) => metric.reads_true_negatives(),
            Self::Pooled(ratio) => ratio.reads_true_negatives(),
            Self::OfRows(_) | Self::SubsetAccuracy => true,
        };
        match found.filter(|metric| has_sets || !needs_sets(metric)) {
            Some(metric) => Ok(metric),
            None if has_sets => refuse!(
                "{} is not a metric of multilabel data", quoted(name);
                "choose subset_accuracy or hamming_loss, or one of {}, averaged as in f1_micro, \
                 f1_macro, f1_weighted and f1_samples",
                Ratio::NAMES
            ),
            None => refuse!(
                "{} is not a metric of spans", quoted(name);
                "choose precision, recall or f1 (or f2, f0.5 and so on), averaged as in f1_micro, \
                 f1_macro and f1_weighted"
            ),
        }
    }

    pub fn scale(self) -> Scale {
        match self {
            Self::OfClasses(metric) => metric.scale(),
            Self::Pooled(ratio) | Self::OfRows(ratio) => Metric::Micro(ratio).scale(),
            Self::SubsetAccuracy => Metric::Accuracy.scale(),
        }
    }
}

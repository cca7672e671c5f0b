//! What every task with classes offers, written once over each class's TP, FP and FN.

use super::{Evaluation, ScoreOptions};
use crate::metrics::{
    ClassShares, Move, Observed, Outcomes, Ratio, SlotLayout, closed_form_ratio, f1_moves,
};
use crate::prelude::*;
use crate::stats::Units;
use crate::tally::Entry;

/// An evaluation that counts hits and mistakes by class. Unless said otherwise, it answers for the
/// first system.
pub trait ByClass: Evaluation {
    /// The classes, then any other values that were predicted.
    fn class_labels(&self) -> Vec<Label>;

    fn class_count(&self) -> usize;

    /// An entity that is neither true nor predicted cannot be counted.
    fn has_true_negatives(&self) -> bool {
        true
    }

    fn observed(&self) -> Arc<Observed>;

    /// Each label's outcomes by weight.
    fn mass_outcomes(&self) -> Vec<Outcomes>;

    /// Each label's TP, FP, FN and TN in rows.
    fn row_outcomes(&self) -> Vec<[i64; 4]>;

    /// Fails if there is nothing to score.
    fn check_counts(&self, zero_division: f64) -> Result<()>;

    /// Whether the options leave each class in the averages.
    fn averaged(&self, options: &ScoreOptions) -> Result<Vec<bool>>;

    /// Whether a class has at most one trial in each unit, of weight 1, so that its counts alone
    /// give its interval.
    fn has_plain_trials(&self) -> bool;

    /// The units, whose sums start with the counts by class of one system or two.
    fn class_units(
        &self,
        runtime: &Runtime,
        systems: usize,
        stratify: bool,
    ) -> Result<(Units, SlotLayout)>;

    /// At most `count` true classes, each with one predicted in its place, the heaviest first.
    /// Of their sums, only the rows and the mass are known.
    fn confused_pairs(&self, runtime: &Runtime, count: usize) -> Result<Vec<Entry>>;
}

impl dyn ByClass {
    /// A ratio for each label. One that is no class has none.
    pub fn per_class(&self, name: &str, zero_division: f64) -> Result<Vec<f64>> {
        let is_known = |ratio: &Ratio| self.has_true_negatives() || !ratio.reads_true_negatives();
        let Some(ratio) = Ratio::named(name).filter(is_known) else {
            let (ratios, counts) = match self.has_true_negatives() {
                true => (Ratio::NAMES, "tp, fp, fn, tn"),
                false => ("precision, recall, f1 (or f2, f0.5 and so on)", "tp, fp, fn"),
            };
            refuse!(
                "{} is not a per-class metric", quoted(name); "choose {ratios}, {counts} or support"
            );
        };
        self.check_counts(zero_division)?;
        let each = self.mass_outcomes().into_iter().map(|label| ratio.value(label, zero_division));
        let mut values = Vec::from_iter(each);
        values[self.class_count()..].fill(f64::NAN);
        Ok(values)
    }

    /// For each of `names`, which are precision, recall or F1, the interval of each class.
    pub fn class_intervals(
        &self,
        runtime: &Runtime,
        names: &[String],
        confidence: f64,
        stratify: bool,
    ) -> Result<Vec<[f64; 2]>> {
        let ratios =
            names.iter().map(|name| closed_form_ratio(name)).collect::<Result<Vec<_>>>()?;
        let units =
            (stratify || !self.has_plain_trials()).then(|| self.class_units(runtime, 1, stratify));
        let units = units.transpose()?;
        let laid_out = units.as_ref().map(|(units, layout)| (units, layout));
        let observed = self.observed();
        let shares =
            ratios.into_iter().map(|ratio| ClassShares::new(runtime, &observed, laid_out, ratio));
        let each = shares.map(|shares| shares?.intervals(runtime, self.class_count(), confidence));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    /// How each class's F1 differs between the two systems.
    pub fn moves(&self, runtime: &Runtime, confidence: f64) -> Result<Vec<Move>> {
        let (units, layout) = self.class_units(runtime, 2, false)?;
        f1_moves(runtime, (&units, &layout), self.class_count(), confidence)
    }
}

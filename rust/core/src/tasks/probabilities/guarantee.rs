//! Finds a threshold that keeps its condition on new rows with a stated probability.
//!
//! Thresholds are tried from the safest on, each by an exact binomial test, until one fails. A
//! fixed sequence of tests needs no correction ("Learn then Test": Angelopoulos et al. 2021).
//!
//! Recall and the false positive rate only get worse along the sequence. Precision need not, and
//! its safest thresholds have too few rows to pass. So its sequence has several starts, at sizes
//! that grow fourfold, which share the chance of an error.

use super::operating_point::OperatingPoint;
use super::steps::{Masses, direction, thresholds, totals};
use crate::metrics::{Outcomes, Ratio};
use crate::prelude::*;
use crate::stats::distributions::beta_cdf;

/// How many steps the best threshold takes in, among those that pass. The rows have no weights.
pub fn safe_threshold(
    point: OperatingPoint,
    steps: impl Masses,
    guarantee: f64,
) -> Result<Option<usize>> {
    let (OperatingPoint { rate, given, level }, totals) = (point, totals(steps.clone()));
    let mut candidates = Vec::from_iter(thresholds(steps, totals));
    let is_predictive = [Ratio::PRECISION, Ratio::NPV].contains(&given);
    if [Ratio::RECALL, Ratio::FNR, Ratio::NPV].contains(&given) {
        candidates.reverse();
    } else if ![Ratio::PRECISION, Ratio::FPR, Ratio::SPECIFICITY].contains(&given) {
        refuse!("{GUARANTEE} cannot keep this condition"; "set one on precision, recall, fpr or npv");
    }
    let wanted = if direction(given) > 0.0 { level } else { 1.0 - level };
    let counts = |outcomes: Outcomes| match given.parts(outcomes) {
        [above, trials] if direction(given) > 0.0 => [above, trials],
        [above, trials] => [trials - above, trials],
    };
    let mut starts = vec![0.0];
    if is_predictive {
        // Half of this many rows could pass only without a single mistake.
        let fewest = (2.0 * (1.0 - guarantee).ln() / wanted.ln()).max(1.0);
        let sizes = std::iter::successors(Some(fewest), |size| Some(4.0 * size));
        let most = totals[usize::from(given == Ratio::NPV)] / wanted.max(0.01);
        starts = Vec::from_iter(sizes.take_while(|&size| size == fewest || size <= most).take(32));
    }
    let risk = (1.0 - guarantee) / starts.len() as f64;
    let passes = |[good, trials]: [f64; 2]| {
        // By Hoeffding's inequality, so large a lead passes without the exact sum.
        let lead = good - wanted * trials;
        lead > 0.0
            && (2.0 * lead * lead > -risk.ln() * trials
                || beta_cdf(wanted, good, trials - good + 1.0) <= risk)
    };
    let (mut starts, mut is_running) = (starts.into_iter().peekable(), false);
    let (mut chosen, mut good_before) = ((f64::NEG_INFINITY, None), 0.0);
    for (taken, outcomes) in candidates {
        let [good, trials] = counts(outcomes);
        // A step ends on its positives, so precision is lowest just before them.
        let gained = good - std::mem::replace(&mut good_before, good);
        if given == Ratio::PRECISION && is_running {
            is_running = passes([good - gained, trials - gained]);
        }
        while starts.next_if(|&size| size <= trials).is_some() {
            is_running = true;
        }
        is_running = is_running && passes([good, trials]);
        let gain = direction(rate) * rate.value(outcomes, f64::NAN);
        if is_running && taken > 0 && gain > chosen.0 {
            chosen = (gain, Some(taken));
        }
    }
    Ok(chosen.1)
}

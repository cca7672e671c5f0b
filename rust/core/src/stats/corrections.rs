//! Corrections for having looked at many things: at many tests, or at many thresholds.

use super::Scale;

/// The bootstrap finds about four fifths of the optimism of a maximum.
const OPTIMISM_FACTOR: f64 = 1.25;

/// Adjusts a family of m p-values so that the chance of any false rejection is kept: the i-th
/// smallest, from 0, becomes the largest of (m − j) pⱼ over j ≤ i. A NaN is no member, and stays.
///
/// Holm (1979), "A simple sequentially rejective multiple test procedure".
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter((0..p_values.len()).filter(|&test| !p_values[test].is_nan()));
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut largest) = (p_values.to_vec(), 0.0_f64);
    for (smaller, &test) in order.iter().enumerate() {
        largest = largest.max(p_values[test] * (order.len() - smaller) as f64);
        adjusted[test] = largest.min(1.0);
    }
    adjusted
}

/// The best and the worst rank that the data allow a system, from its lead over each other system
/// and the two-sided p of that. It is below all that beat it, and above all that it beats.
///
/// Mogstad, Romano, Shaikh and Wilhelm (2024), "Inference for ranks".
pub fn rank_range(leads: &[f64], p_values: &[f64], level: f64) -> [usize; 2] {
    let adjusted = holm(p_values);
    let clear = || leads.iter().zip(&adjusted).filter(|(_, p)| **p < level).map(|(lead, _)| *lead);
    let (beaten, beats) = (clear().filter(|&lead| lead < 0.0), clear().filter(|&lead| lead > 0.0));
    [1 + beaten.count(), 1 + leads.len() - beats.count()]
}

/// The estimate and bounds of a score whose threshold was chosen on the same rows, less the
/// optimism of that choice. The bound on the good side stays.
///
/// Efron (1983), "Estimating the error rate of a prediction rule".
pub fn less_optimism([estimate, low, high]: [f64; 3], optimism: f64, scale: Scale) -> [f64; 3] {
    // Unlike `f64::min` and `max`, these keep an undefined score undefined.
    let at_most = |value: f64, limit: f64| if limit < value { limit } else { value };
    let at_least = |value: f64, limit: f64| if limit > value { limit } else { value };
    let [least, most] = scale.range;
    if scale.lower_is_better {
        let estimate = at_most(estimate + OPTIMISM_FACTOR * optimism, most);
        return [estimate, low, at_most(at_least(high + optimism, estimate), most)];
    }
    let estimate = at_least(estimate - OPTIMISM_FACTOR * optimism, least);
    [estimate, at_least(at_most(low - optimism, estimate), least), high]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn holm_agrees_with_r() {
        // p.adjust(c(0.01, 0.04, NA, 0.03, 0.005), "holm")
        let adjusted = holm(&[0.01, 0.04, f64::NAN, 0.03, 0.005]);
        assert!(adjusted[2].is_nan());
        for (test, wanted) in [(0, 0.03), (1, 0.06), (3, 0.06), (4, 0.02)] {
            assert!((adjusted[test] - wanted).abs() < 1e-12);
        }
    }

    proptest! {
        #[test]
        fn holm_rejects_as_the_step_down_rule_does(p_values in prop::collection::vec(0.0..0.1, 1..9)) {
            let mut rising: Vec<f64> = p_values.clone();
            rising.sort_by(f64::total_cmp);
            let passes = |(done, p): &(usize, &f64)| **p * ((rising.len() - done) as f64) < 0.05;
            let rejected = rising.iter().enumerate().take_while(passes).count();
            prop_assert_eq!(holm(&p_values).iter().filter(|&&p| p < 0.05).count(), rejected);
        }
    }

    #[test]
    fn only_clear_leads_narrow_a_rank() {
        assert_eq!(rank_range(&[0.1, -0.2, 0.3], &[0.001, 0.002, 0.04], 0.05), [2, 2]);
        assert_eq!(rank_range(&[0.1, -0.2, 0.3], &[0.001, 0.03, 0.04], 0.05), [1, 3]);
    }

    #[test]
    fn optimism_makes_a_score_worse_within_its_range() {
        let scale = |lower_is_better| Scale { range: [0.0, 1.0], lower_is_better };
        assert_eq!(less_optimism([0.5, 0.125, 0.75], 0.25, scale(false)), [0.1875, 0.0, 0.75]);
        assert_eq!(less_optimism([0.5, 0.125, 0.875], 0.25, scale(true)), [0.8125, 0.125, 1.0]);
    }
}

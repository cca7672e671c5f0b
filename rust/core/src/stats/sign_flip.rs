//! The sign-flip test (Fisher 1935), worked out without draws.
//!
//! A paired difference is a sum of one term for each unit. If the two systems are equal, each term
//! is as likely to have the other sign. The few largest terms are flipped in every way, and the sum
//! of the others is taken as normal. With terms of one size, this is McNemar's test.

use super::distributions::normal_cdf;

/// So many terms are flipped in every way.
const EXACT: usize = 8;

/// The chance that the flipped terms sum to `observed` or more, which is positive.
///
/// Each of `terms` is a size and how many units have it. `squares` and `largest` are the sum and
/// the greatest of their squares. A sum that equals `observed` counts `of_ties`: a half for mid-p.
pub fn upper_tail(
    observed: f64,
    terms: impl Iterator<Item = (f64, f64)>,
    [squares, largest]: [f64; 2],
    of_ties: f64,
) -> f64 {
    if largest < squares / 16.0 {
        return normal_cdf(-observed / squares.sqrt());
    }
    // Smaller terms are only rounding.
    let tolerance = 1e-7 * largest.sqrt();
    let (mut top, mut count) = ([0.0; EXACT], 0.0);
    for (size, multiplicity) in terms.map(|(size, multiplicity)| (size.abs(), multiplicity)) {
        count += if size > tolerance { multiplicity } else { 0.0 };
        for _ in 0..(multiplicity as usize).min(EXACT) {
            if size > top[0] {
                top[0] = size;
                top.sort_by(f64::total_cmp);
            }
        }
    }
    let rest = (squares - top.iter().map(|size| size * size).sum::<f64>()).max(0.0).sqrt();
    let mut sums = vec![0.0];
    for size in top.into_iter().filter(|&size| size > tolerance) {
        sums = sums.iter().flat_map(|sum| [sum - size, sum + size]).collect();
    }
    let beyond = |sum: &f64| match sum - observed {
        gap if count > EXACT as f64 && rest > 0.0 => normal_cdf(gap / rest),
        gap if gap.abs() <= tolerance * EXACT as f64 => of_ties,
        gap => f64::from(gap > 0.0),
    };
    // The signs that were observed are always one of the ways.
    (sums.iter().map(beyond).sum::<f64>() / sums.len() as f64).max(of_ties * 0.5_f64.powf(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tail(terms: &[f64], of_ties: f64) -> f64 {
        let squares = || terms.iter().map(|term| term * term);
        let sizes = [squares().sum(), squares().fold(0.0, f64::max)];
        upper_tail(terms.iter().sum(), terms.iter().map(|&term| (term, 1.0)), sizes, of_ties)
    }

    fn enumerated(terms: &[f64]) -> f64 {
        let flipped = |signs: usize| {
            terms.iter().enumerate().filter(|(i, _)| signs >> i & 1 == 1).map(|t| t.1).sum::<f64>()
        };
        let ways = 1 << terms.len();
        (0..ways).filter(|&signs| flipped(signs) <= 1e-12).count() as f64 / ways as f64
    }

    #[test]
    fn few_terms_are_exact() {
        let terms = [3.0, 1.0, -1.0, 2.5, 0.0, 4.0, -0.5];
        assert_eq!(tail(&terms, 1.0), enumerated(&terms));
        assert_eq!(tail(&[1.0; 5], 0.5), 1.0 / 64.0);
    }

    #[test]
    fn more_terms_are_close_to_exact() {
        let terms = [9.0, 5.1, -1.3, 2.5, 0.7, 4.2, -0.5, 1.9, -2.2, 0.3, 1.1, -3.4, 0.9, 1.6];
        assert!((tail(&terms, 1.0) / enumerated(&terms) - 1.0).abs() < 0.05);
    }
}

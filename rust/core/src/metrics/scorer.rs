//! One metric, fixed to the labels of one test set.
//!
//! A metric is a sum of terms over the labels, and then one closing formula. MCC and kappa sum each
//! label's `TP·TN − FP·FN`. That equals the textbook numerator (Gorodkin 2004) without its difference of
//! two huge squares, and so works for weights too.

use super::{ClassCounts, LaneCounts, Metric, Outcomes, Ratio, Totals};

/// What one label adds to a metric's sums.
pub type Terms = [f64; 4];

/// When a label takes part in a metric. A replicate may lack a class that the test set has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Never,
    Always,
    IfSeen,
    IfTrue,
}

impl Scope {
    #[inline(always)]
    pub fn admits(self, Outcomes { tp, fp, fn_, .. }: Outcomes) -> bool {
        let predicted = if self == Self::IfSeen { fp } else { 0.0 };
        (self == Self::Always) | ((self != Self::Never) & (tp + fn_ + predicted > 0.0))
    }
}

#[derive(Clone, Debug)]
pub struct Scorer {
    pub metric: Metric,
    /// Aligned with [`ClassCounts`].
    pub scopes: Vec<Scope>,
    pub zero_division: f64,
    /// What the absent classes add to the sums.
    of_absent: Terms,
}

impl Scorer {
    /// `absent` more classes, which have no rows, are left out of `scopes` to save time.
    pub fn new(metric: Metric, scopes: Vec<Scope>, zero_division: f64, absent: usize) -> Self {
        let scorer = Self { metric, scopes, zero_division, of_absent: [0.0; 4] };
        let scope = if metric == Metric::BalancedAccuracy { Scope::IfTrue } else { Scope::Always };
        let each = scorer.terms_as(metric, scope, Outcomes::default());
        Self { of_absent: each.map(|term| term * absent as f64), ..scorer }
    }

    /// How many of those absent classes count in a macro average.
    pub fn absent_in_average(&self) -> f64 {
        if matches!(self.metric, Metric::Macro(_)) { self.of_absent[1] } else { 0.0 }
    }

    /// The score of `counts`. Only weighted kappa reads `cells`: truth, prediction and mass.
    pub fn score(
        &self,
        counts: &ClassCounts,
        cells: impl Iterator<Item = (usize, usize, f64)>,
    ) -> f64 {
        match self.metric {
            Metric::WeightedKappa { squared } => self.weighted_kappa(counts, cells, squared),
            _ => self.score_lanes(counts.lane(), &Totals::of(counts.lane()))[0],
        }
    }

    /// For a macro average, each class's own ratio, or NaN if it takes no part.
    pub fn class_scores(&self, outcomes: impl Iterator<Item = Outcomes>) -> Option<Vec<f64>> {
        let Metric::Macro(ratio) = self.metric else { return None };
        let each = outcomes.zip(&self.scopes).map(|(class, scope)| match scope {
            Scope::Never => f64::NAN,
            _ => ratio.value(class, self.zero_division),
        });
        Some(each.collect())
    }

    /// Scores `L` sets of counts at once, for a metric that reads no cells.
    #[inline(always)]
    pub fn score_lanes<const L: usize>(
        &self,
        counts: &LaneCounts<L>,
        totals: &Totals<L>,
    ) -> [f64; L] {
        // With the metric known, the loop over the lanes has no branch and is vectorised.
        let sums = match self.metric {
            Metric::Accuracy => self.sum_lanes(Metric::Accuracy, counts, totals),
            Metric::ErrorRate => self.sum_lanes(Metric::ErrorRate, counts, totals),
            Metric::BalancedAccuracy => self.sum_lanes(Metric::BalancedAccuracy, counts, totals),
            Metric::Mcc => self.sum_lanes(Metric::Mcc, counts, totals),
            Metric::Kappa => self.sum_lanes(Metric::Kappa, counts, totals),
            Metric::WeightedKappa { .. } => [[0.0; L]; 4],
            Metric::Positive(ratio) | Metric::Micro(ratio) => {
                self.sum_lanes(Metric::Micro(ratio), counts, totals)
            }
            Metric::Macro(ratio) | Metric::Weighted(ratio) => {
                self.sum_lanes(Metric::Macro(ratio), counts, totals)
            }
        };
        std::array::from_fn(|lane| self.finish(sums.map(|sum| sum[lane])))
    }

    #[inline(always)]
    fn sum_lanes<const L: usize>(
        &self,
        metric: Metric,
        counts: &LaneCounts<L>,
        totals: &Totals<L>,
    ) -> [[f64; L]; 4] {
        let mut sums = [[0.0; L]; 4];
        for (&scope, label) in self.scopes.iter().zip(counts).filter(|(s, _)| **s != Scope::Never) {
            // The compiler gives up on so short a loop unless it sees that nothing overlaps.
            let mut terms = [[0.0; L]; 4];
            #[allow(clippy::needless_range_loop, reason = "the lane is the inner index")]
            for lane in 0..L {
                [terms[0][lane], terms[1][lane], terms[2][lane], terms[3][lane]] =
                    self.terms_as(metric, scope, totals.outcomes(label, lane));
            }
            let both = sums.as_flattened_mut().iter_mut().zip(terms.as_flattened());
            both.for_each(|(sum, term)| *sum += term);
        }
        sums
    }

    /// What a label with these outcomes adds to the sums.
    #[inline(always)]
    fn terms(&self, label: usize, outcomes: Outcomes) -> Terms {
        self.terms_as(self.metric, self.scopes[label], outcomes)
    }

    /// The sums of all labels, from the outcomes of each.
    pub fn sum_terms(&self, outcomes: impl Iterator<Item = Outcomes>) -> Terms {
        let each = outcomes.enumerate().map(|(label, outcomes)| self.terms(label, outcomes));
        each.fold([0.0; 4], |sums, terms| std::array::from_fn(|i| sums[i] + terms[i]))
    }

    /// `sums`, once the outcomes of one label have changed from `old` to `new`.
    #[inline]
    pub fn swap_terms(&self, sums: Terms, label: usize, [old, new]: [Outcomes; 2]) -> Terms {
        let (old, new) = (self.terms(label, old), self.terms(label, new));
        std::array::from_fn(|i| sums[i] + (new[i] - old[i]))
    }

    #[inline(always)]
    fn terms_as(&self, metric: Metric, scope: Scope, outcomes: Outcomes) -> Terms {
        let Outcomes { tp, fp, fn_, tn } = outcomes;
        let (support, mut admitted) = (tp + fn_, scope.admits(outcomes));
        let terms = match metric {
            Metric::Accuracy => [tp, support, 0.0, 0.0],
            Metric::ErrorRate => [fn_, support, 0.0, 0.0],
            Metric::BalancedAccuracy => [tp / support, 1.0, 0.0, 0.0],
            // Summed over labels these are the textbook's, without its differences of huge squares.
            Metric::Mcc => [tp * tn - fp * fn_, (tp + fp) * (tn + fn_), support * (tn + fp), 0.0],
            Metric::Kappa => [tp * tn - fp * fn_, support * (tn + fn_), 0.0, 0.0],
            Metric::WeightedKappa { .. } => [0.0; 4],
            Metric::Positive(ratio) | Metric::Micro(ratio) => {
                let [above, below] = ratio.parts(outcomes);
                [above, below, 1.0, 0.0]
            }
            Metric::Macro(ratio) | Metric::Weighted(ratio) => {
                let value = ratio.value(outcomes, self.zero_division);
                admitted &= !value.is_nan();
                [value, 1.0, value * support, support]
            }
        };
        let kept =
            |i: usize| f64::from_bits(terms[i].to_bits() & u64::from(admitted).wrapping_neg());
        [kept(0), kept(1), kept(2), kept(3)]
    }

    /// The hits and trials, if the score is a share of rows that each count at most once.
    pub fn proportion(&self, counts: &ClassCounts) -> Option<[f64; 2]> {
        let [hits, trials, ..] = self.sum_terms(counts.outcomes());
        let mut labels = self.scopes.iter().zip(counts.outcomes());
        let all_classes = labels.all(|(scope, o)| scope.admits(o) || !Scope::IfSeen.admits(o));
        match self.metric {
            Metric::Accuracy | Metric::ErrorRate => Some([hits, trials]),
            Metric::Positive(ratio) if ratio.is_proportion() => Some([hits, trials]),
            Metric::Micro(Ratio::PRECISION | Ratio::RECALL | Ratio::FNR) => Some([hits, trials]),
            // Over all classes this is accuracy, with each row counted twice.
            Metric::Micro(f1) if f1 == Ratio::f_beta(1.0) && all_classes => {
                Some([hits / 2.0, trials / 2.0])
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub fn finish(&self, sums: Terms) -> f64 {
        let [a, b, c, d] = std::array::from_fn(|i| sums[i] + self.of_absent[i]);
        match self.metric {
            Metric::Mcc if b * c > 0.0 => (a / (b * c).sqrt()).clamp(-1.0, 1.0),
            Metric::Mcc => 0.0,
            Metric::Positive(_) | Metric::Micro(_) if b <= 0.0 && c > 0.0 => self.zero_division,
            // With no support at all, scikit-learn weighs the classes equally.
            Metric::Weighted(_) if d > 0.0 => c / d,
            _ => a / b,
        }
    }

    /// A prediction that is no class is as far from the truth as any class could be.
    fn weighted_kappa(
        &self,
        counts: &ClassCounts,
        cells: impl Iterator<Item = (usize, usize, f64)>,
        squared: bool,
    ) -> f64 {
        let (mut ranks, mut classes, mut strays) = (Vec::new(), Vec::new(), 0.0);
        for (scope, outcomes) in self.scopes.iter().zip(counts.outcomes()) {
            ranks.push(scope.admits(outcomes).then_some(classes.len()));
            match scope.admits(outcomes) {
                true => classes.push((outcomes.tp + outcomes.fn_, outcomes.tp + outcomes.fp)),
                false => strays += outcomes.fp,
            }
        }
        let cost = |distance: usize| (distance as f64).powi(1 + i32::from(squared));
        let farthest = cost(classes.len().max(2) - 1);
        let observed = cells.map(|(truth, pred, mass)| match (ranks[truth], ranks[pred]) {
            (Some(truth), Some(pred)) => mass * cost(truth.abs_diff(pred)),
            _ => mass * farthest,
        });
        // Each sweep carries the mass of the predictions behind it, and its first two moments.
        let sweep = |classes: &mut dyn Iterator<Item = &(f64, f64)>| {
            let (mut mass, mut first, mut second, mut sum) = (0.0, 0.0, 0.0, 0.0);
            for (support, predicted) in classes {
                sum += support * if squared { second } else { first };
                mass += predicted;
                (first, second) = (first + mass, second + 2.0 * first + mass);
            }
            sum
        };
        let total = counts.total();
        let by_chance = sweep(&mut classes.iter()) + sweep(&mut classes.iter().rev());
        1.0 - observed.sum::<f64>() / (by_chance / total + strays * farthest)
    }
}

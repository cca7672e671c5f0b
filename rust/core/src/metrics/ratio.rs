//! The per-class metrics. Each is one weighted sum of a label's outcomes over another.

use super::Outcomes;

/// The factors of TP, FP, FN and TN above and below the line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    above: [f64; 4],
    below: [f64; 4],
}

impl Ratio {
    pub const NAMES: &str =
        "precision, recall, f1 (or f2, f0.5 and so on), jaccard, specificity, npv, fpr, fnr";

    pub const PRECISION: Self = Self { above: [1., 0., 0., 0.], below: [1., 1., 0., 0.] };
    pub const RECALL: Self = Self { above: [1., 0., 0., 0.], below: [1., 0., 1., 0.] };
    pub const JACCARD: Self = Self { above: [1., 0., 0., 0.], below: [1., 1., 1., 0.] };
    pub const SPECIFICITY: Self = Self { above: [0., 0., 0., 1.], below: [0., 1., 0., 1.] };
    pub const NPV: Self = Self { above: [0., 0., 0., 1.], below: [0., 0., 1., 1.] };
    pub const FPR: Self = Self { above: [0., 1., 0., 0.], below: [0., 1., 0., 1.] };
    pub const FNR: Self = Self { above: [0., 0., 1., 0.], below: [1., 0., 1., 0.] };
    pub const WRONG: Self = Self { above: [0., 1., 1., 0.], below: [1., 1., 1., 1.] };

    pub fn f_beta(beta: f64) -> Self {
        let square = beta * beta;
        if square > 1e100 {
            return Self::RECALL;
        }
        Self { above: [1. + square, 0., 0., 0.], below: [1. + square, 1., square, 0.] }
    }

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "precision" | "ppv" => Self::PRECISION,
            "recall" | "sensitivity" | "tpr" => Self::RECALL,
            "jaccard" | "iou" => Self::JACCARD,
            "dice" => Self::f_beta(1.0),
            "specificity" => Self::SPECIFICITY,
            "npv" => Self::NPV,
            "fpr" => Self::FPR,
            "fnr" => Self::FNR,
            _ => {
                let beta = name.strip_prefix('f').filter(|b| b.starts_with(char::is_numeric))?;
                Self::f_beta(beta.parse().ok()?)
            }
        })
    }

    pub fn reads_true_negatives(&self) -> bool {
        self.below[3] > 0.0
    }

    /// Whether it is a share of rows: each counts once below the line, and at most once above.
    pub fn is_proportion(&self) -> bool {
        self.below.iter().all(|&factor| factor == 0.0 || factor == 1.0)
    }

    /// The same ratio of the other class, where there are only two.
    pub fn mirrored(self) -> Self {
        let mirror = |[tp, fp, fn_, tn]: [f64; 4]| [tn, fn_, fp, tp];
        Self { above: mirror(self.above), below: mirror(self.below) }
    }

    /// What the lighter kind of mistake weighs against a hit: a half in F1.
    pub fn least_mistake_cost(&self) -> f64 {
        let [hit, fp, fn_, _] = self.below;
        if self.is_proportion() { 1.0 } else { fp.min(fn_) / hit }
    }

    /// The mass of the outcomes that bear on it.
    pub fn trials(&self, outcomes: Outcomes) -> f64 {
        Self { below: self.below.map(|factor| f64::from(factor > 0.0)), ..*self }.parts(outcomes)[1]
    }

    /// The numerator and the denominator.
    #[inline(always)]
    pub fn parts(&self, Outcomes { tp, fp, fn_, tn }: Outcomes) -> [f64; 2] {
        let sum = |by: &[f64; 4]| by[0] * tp + by[1] * fp + by[2] * fn_ + by[3] * tn;
        [sum(&self.above), sum(&self.below)]
    }

    #[inline(always)]
    pub fn value(&self, outcomes: Outcomes, zero_division: f64) -> f64 {
        let [above, below] = self.parts(outcomes);
        if below > 0.0 { above / below } else { zero_division }
    }
}

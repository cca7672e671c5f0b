//! Hits and misses for each label.

use std::ops::AddAssign;

use crate::count::{Entry, View};

/// One label against all others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcomes {
    pub tp: f64,
    pub fp: f64,
    pub fn_: f64,
    pub tn: f64,
}

/// Indexed by label. The last label has no rows: it stands for a positive label that is absent.
#[derive(Clone, Debug)]
pub struct Counts<T = f64> {
    pub tp: Vec<T>,
    pub fp: Vec<T>,
    pub fn_: Vec<T>,
}

impl<T: Copy + Default + AddAssign> Counts<T> {
    pub fn zeros(labels: usize) -> Self {
        let zeros = vec![T::default(); labels + 1];
        Self { tp: zeros.clone(), fp: zeros.clone(), fn_: zeros }
    }

    /// The counts of the view's first (0) or second (1) system, with `amount` for each cell.
    pub fn of(view: &View, system: usize, amount: impl Fn(&Entry) -> T) -> Self {
        let mut counts = Self::zeros(view.labels.len());
        for entry in view.flat.iter() {
            let labels = entry.cell.labels();
            counts.add(labels[0] as usize, labels[1 + system] as usize, amount(&entry));
        }
        counts
    }

    #[inline(always)]
    pub fn add(&mut self, truth: usize, pred: usize, amount: T) {
        if truth == pred {
            self.tp[truth] += amount;
        } else {
            self.fn_[truth] += amount;
            self.fp[pred] += amount;
        }
    }
}

impl Counts {
    #[inline(always)]
    pub fn supports(&self) -> impl Iterator<Item = f64> + Clone {
        self.tp.iter().zip(&self.fn_).map(|(tp, fn_)| tp + fn_)
    }

    #[inline(always)]
    pub fn outcomes(&self) -> impl Iterator<Item = Outcomes> {
        let total: f64 = self.supports().sum();
        // Taking a huge class from the total would round the small ones away.
        let minority: f64 = self.supports().map(|s| if s > 0.75 * total { 0.0 } else { s }).sum();
        self.tp.iter().zip(&self.fp).zip(&self.fn_).map(move |((&tp, &fp), &fn_)| {
            let negatives = if tp + fn_ > 0.75 * total { minority } else { total - (tp + fn_) };
            // What is left of sums of weights that should cancel is not a true negative.
            let tn = if negatives - fp > 4e-16 * negatives { negatives - fp } else { 0.0 };
            Outcomes { tp, fp, fn_, tn }
        })
    }
}

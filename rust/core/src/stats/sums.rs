//! What some rows add up to.

use std::ops::AddAssign;

/// Products of sums of such weights still fit an f64.
pub const MAX_WEIGHT: f64 = 1e50;

/// A number of rows, the sum of their weights, and the sum of the squares of those. A row weighs 1
/// unless the user gave weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Zeroable)]
pub struct Sums {
    pub rows: u64,
    pub mass: f64,
    pub squares: f64,
}

impl Sums {
    /// More rows than this are not searched for signs of having been added up.
    pub const MOST_CELLS: u64 = 1 << 18;

    /// Whether allowed weights could add up to these sums, with room for rounding. Scores of
    /// anything heavier would overflow.
    pub fn are_possible(self) -> bool {
        let most = 2.0 * MAX_WEIGHT * self.rows as f64;
        self.rows > 0
            && (0.0..=most).contains(&self.mass)
            && (0.0..=most * MAX_WEIGHT).contains(&self.squares)
    }

    #[inline(always)]
    pub fn unweighted(rows: u64) -> Self {
        Self { rows, mass: rows as f64, squares: rows as f64 }
    }

    /// Of so many rows of one weight.
    #[inline(always)]
    pub fn repeated(weight: f64, rows: u64) -> Self {
        Self { rows, mass: rows as f64 * weight, squares: rows as f64 * weight * weight }
    }

    /// Whether each of these cells is one row whose weight is a whole number, and not all are 1.
    /// That is what counts look like once they have been added up elsewhere.
    pub fn look_added_up(cells: impl IntoIterator<Item = Self>) -> bool {
        let mut most = 0.0_f64;
        let is_count = |own: Self| {
            most = most.max(own.mass);
            own.rows == 1 && own.mass.fract() == 0.0
        };
        cells.into_iter().all(is_count) && most > 1.0
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.mass += other.mass;
        self.squares += other.squares;
    }
}

impl std::iter::Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|more| total += more);
        total
    }
}

//! Sums of powers, which stand in for values that are too many to keep.
//!
//! They are taken about the mean, and two sets merge by the binomial theorem (Pébay 2008).

use std::array::from_fn;

use crate::prelude::*;
use crate::stats::Moments;
use crate::store::{Reader, Writer};
use crate::tally::Sums;
use crate::tasks::state::Layout;

/// Enough partial sums to keep the vector units busy.
const LANES: usize = 32;

/// For rows of weight w and value x, `sums[k - 1][j]` is the sum of wᵏ (x − centre)ʲ, for j up to k.
///
/// The centre is kept at the mean, so a large offset costs no precision.
#[derive(Clone, Copy, Default)]
pub struct Powers {
    pub rows: u64,
    centre: f64,
    sums: [[f64; 5]; 4],
}

/// The sums of what `terms` makes of each value.
#[inline(always)]
fn add_up<const N: usize>(values: &[f64], terms: impl Fn(f64) -> [f64; N]) -> [f64; N] {
    let (mut sums, (chunks, rest)) = ([[0.0; LANES]; N], values.as_chunks::<LANES>());
    for chunk in chunks {
        for (lane, &value) in chunk.iter().enumerate() {
            sums.iter_mut().zip(terms(value)).for_each(|(sums, term)| sums[lane] += term);
        }
    }
    let sums = sums.map(|lanes| lanes.iter().sum());
    rest.iter()
        .map(|&value| terms(value))
        .fold(sums, |sums: [f64; N], terms| from_fn(|i| sums[i] + terms[i]))
}

impl Powers {
    /// Of some rows with one value.
    ///
    /// Higher powers of unequal weights are taken as those of a gamma distribution.
    pub fn of_equal(value: f64, Sums { rows, mass, squares }: Sums) -> Self {
        if value.is_nan() {
            return Self::default();
        }
        let step = if mass > 0.0 { squares / mass - mass / rows as f64 } else { 0.0 };
        let cubes = squares * (mass / rows as f64 + 2.0 * step);
        let powers = [mass, squares, cubes, cubes * (mass / rows as f64 + 3.0 * step)];
        Self { rows, centre: value, sums: powers.map(|sum| [sum, 0.0, 0.0, 0.0, 0.0]) }
    }

    /// Of the values that are not NaN.
    pub fn of(values: &[f64], weights: Option<&[f64]>, simd: Backend) -> Self {
        let [sum] = vectorized!(simd, |_| add_up(values, |value| [value]));
        if weights.is_some() || sum.is_nan() {
            return Self::of_each(values, |row| weights.map_or(1.0, |weights| weights[row]));
        }
        let (rows, centre) = (values.len() as f64, sum / values.len().max(1) as f64);
        let [one, two, three, four] = vectorized!(simd, |_| add_up(values, |value| {
            let (gap, square) = (value - centre, (value - centre) * (value - centre));
            [gap, square, square * gap, square * square]
        }));
        let sums = from_fn(|k| {
            from_fn(|j| if j <= k + 1 { [rows, one, two, three, four][j] } else { 0.0 })
        });
        Self { rows: values.len() as u64, centre, sums }
    }

    fn of_each(values: &[f64], weight: impl Fn(usize) -> f64) -> Self {
        let present = || {
            values.iter().enumerate().filter(|(_, x)| !x.is_nan()).map(|(row, &x)| (x, weight(row)))
        };
        let (sum, mass) = present().fold((0.0, 0.0), |(sum, mass), (x, w)| (sum + w * x, mass + w));
        let mut found =
            Self { centre: if mass > 0.0 { sum / mass } else { 0.0 }, ..Self::default() };
        for (value, weight) in present() {
            let (gap, mut factor) = (value - found.centre, 1.0);
            let gaps = [1.0, gap, gap * gap, gap * gap * gap, gap * gap * gap * gap];
            for (k, sums) in found.sums.iter_mut().enumerate() {
                factor *= weight;
                sums[..k + 2].iter_mut().zip(gaps).for_each(|(sum, gap)| *sum += factor * gap);
            }
            found.rows += 1;
        }
        found
    }

    /// The sums about another centre, by the binomial theorem.
    fn about(&self, centre: f64) -> [[f64; 5]; 4] {
        let (mut sums, shift) = (self.sums, self.centre - centre);
        for (k, sums) in sums.iter_mut().enumerate() {
            for first in 1..k + 2 {
                (first..k + 2).rev().for_each(|j| sums[j] += shift * sums[j - 1]);
            }
        }
        sums
    }

    pub fn add(&mut self, other: &Self) {
        let share =
            if other.mass() > 0.0 { other.mass() / (self.mass() + other.mass()) } else { 0.0 };
        let centre = if share == 1.0 {
            other.centre
        } else {
            self.centre + share * (other.centre - self.centre)
        };
        let (mine, theirs) = (self.about(centre), other.about(centre));
        let sums = from_fn(|k| from_fn(|j| mine[k][j] + theirs[k][j]));
        *self = Self { rows: self.rows + other.rows, centre, sums };
    }

    pub fn negated(&self) -> Self {
        let sums = self.sums.map(|sums| from_fn(|j| if j % 2 == 1 { -sums[j] } else { sums[j] }));
        Self { centre: -self.centre, sums, ..*self }
    }

    pub fn mass(&self) -> f64 {
        self.sums[0][0]
    }

    pub fn weights(&self) -> Sums {
        Sums { rows: self.rows, mass: self.mass(), squares: self.sums[1][0] }
    }

    pub fn mean(&self) -> f64 {
        self.centre + if self.mass() > 0.0 { self.sums[0][1] / self.mass() } else { 0.0 }
    }

    /// What the jackknife finds for the mean of so many rows.
    pub fn moments(&self) -> Moments {
        let (sums, rows) = (self.about(self.mean()), self.rows as f64);
        let (squares, cubes, fourths) = (sums[1][2].max(0.0), sums[2][3], sums[3][4]);
        Moments {
            bias: 0.0,
            variance: squares / self.mass().powi(2) * rows / (rows - 1.0),
            acceleration: cubes / (6.0 * squares.powf(1.5)),
            peakedness: fourths / squares / squares,
        }
    }

    pub fn write(&self, out: &mut Writer) {
        out.number(self.rows);
        out.float(self.centre);
        self.sums.as_flattened().iter().for_each(|&sum| out.float(sum));
    }

    pub fn read(input: &mut Reader, layout: Layout) -> Result<Self> {
        let mut read = Self { rows: input.number()?, centre: input.float()?, ..Self::default() };
        for sum in read.sums.as_flattened_mut() {
            *sum = input.float()?;
        }
        let sums = read.weights();
        let is_empty = sums.rows == 0 && sums.mass == 0.0;
        Reader::require(read.centre.is_finite() && (is_empty || layout.allows(sums)))?;
        Ok(read)
    }
}

//! Counts the rows that only one system of a pair got right.

use super::ScoreOptions;

/// The rows that only the first system got right, and only the second. `None` if it is not known.
pub type Changed = Option<[u64; 2]>;

/// Some pairs of a comparison's systems. A mistake is none if it concerns only classes that the
/// options leave out.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    pub systems: &'a [[usize; 2]],
    pub options: &'a ScoreOptions,
}

/// Whether each system got each row right, as bits, so that a pair takes 64 rows in one step.
#[derive(Default)]
pub struct Verdicts {
    /// A row is in plane `i` if its number of copies has bit `i`.
    planes: Vec<Plane>,
}

struct Plane {
    rows: usize,
    /// For each system and each 64 rows, the bits of the right ones and of the wrong ones.
    systems: Vec<Vec<[u64; 2]>>,
}

impl Verdicts {
    /// Adds equal rows. `rights` has each system's verdict, or `None` if it predicted nothing.
    pub fn add(&mut self, mut copies: u64, rights: impl Iterator<Item = Option<bool>> + Clone) {
        while copies != 0 {
            let bit = copies.trailing_zeros() as usize;
            copies &= copies - 1;
            while self.planes.len() <= bit {
                let systems = vec![Vec::new(); rights.clone().count()];
                self.planes.push(Plane { rows: 0, systems });
            }
            let Plane { rows, systems } = &mut self.planes[bit];
            for (words, right) in systems.iter_mut().zip(rights.clone()) {
                words.resize(*rows / 64 + 1, [0; 2]);
                words[*rows / 64][usize::from(right == Some(false))] |=
                    u64::from(right.is_some()) << (*rows % 64);
            }
            *rows += 1;
        }
    }

    pub fn changed(&self, [a, b]: [usize; 2]) -> Changed {
        let only = |right: usize, wrong: usize| {
            let each = self.planes.iter().enumerate().map(|(bit, plane)| {
                let words = plane.systems[right].iter().zip(&plane.systems[wrong]);
                words.map(|(x, y)| u64::from((x[0] & y[1]).count_ones())).sum::<u64>() << bit
            });
            each.sum()
        };
        Some([only(a, b), only(b, a)])
    }
}

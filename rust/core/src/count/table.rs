//! Adds up blocks of coded rows: in an array while the codes are few, else in a hash table.

use hashbrown::HashMap;

use super::{Cell, Entry};
use crate::simd::Backend;
use crate::vectorized;

/// The rows in a block. Its codes stay in the first-level cache.
pub const BLOCK: usize = 1024;

/// The codes of one block, in the order of [`Cell::new`]. A column that is absent is empty.
pub type Codes<'a> = [&'a [u32]; 5];

#[derive(Clone, Copy, Default)]
struct Sums {
    rows: u64,
    mass: f64,
    squares: f64,
}

impl Sums {
    #[inline(always)]
    fn of(rows: u64, weights: Option<&[f64]>) -> Self {
        let Some(weights) = weights else {
            return Self { rows, mass: rows as f64, squares: rows as f64 };
        };
        Self { rows, mass: weights.iter().sum(), squares: weights.iter().map(|w| w * w).sum() }
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.mass += other.mass;
        self.squares += other.squares;
    }
}

#[derive(Default)]
pub struct Table {
    /// How many codes of each column the array has room for; 0 for a column that is absent.
    shape: [usize; 5],
    /// The array for rows without weights, and the one for rows with them. One is empty.
    counts: Vec<u64>,
    sums: Vec<Sums>,
    sparse: HashMap<Cell, Sums>,
}

impl Table {
    /// Adds rows whose codes are below `sizes`, in an array if that takes at most `budget` cells.
    pub fn add(
        &mut self,
        codes: Codes,
        sizes: [usize; 5],
        weights: Option<&[f64]>,
        budget: usize,
        simd: Backend,
    ) {
        let len = codes[2].len();
        if !self.make_room(sizes, weights.is_some(), budget) {
            return self.add_sparse(codes, weights);
        }
        let indexes = &mut [0_u32; BLOCK][..len];
        vectorized!(simd, |_| {
            for (column, &size) in codes.iter().zip(&self.shape) {
                for (index, code) in indexes.iter_mut().zip(*column) {
                    *index = *index * size as u32 + code;
                }
            }
        });
        match weights {
            None => indexes.iter().for_each(|&index| self.counts[index as usize] += 1),
            Some(weights) => {
                for (&index, &mass) in indexes.iter().zip(weights) {
                    self.sums[index as usize].add(Sums { rows: 1, mass, squares: mass * mass });
                }
            }
        }
    }

    fn make_room(&mut self, sizes: [usize; 5], weighted: bool, budget: usize) -> bool {
        let ready = if weighted { !self.sums.is_empty() } else { !self.counts.is_empty() };
        if ready && sizes.iter().zip(&self.shape).all(|(size, room)| size <= room) {
            return true;
        }
        let (shape, entries) = (self.shape, self.take_array());
        for Entry { cell, rows, mass, squares } in entries {
            self.sparse.entry(cell).or_default().add(Sums { rows, mass, squares });
        }
        self.shape = std::array::from_fn(|i| match shape[i] {
            room if sizes[i] <= room => room,
            // Labels mostly come early, while groups keep coming.
            _ if i < 2 => sizes[i].next_power_of_two(),
            _ => sizes[i] + sizes[i] / 8,
        });
        let cells = self.shape.iter().fold(1_usize, |cells, &n| cells.saturating_mul(n.max(1)));
        match (cells <= budget, weighted) {
            (true, true) => self.sums = vec![Sums::default(); cells],
            (true, false) => self.counts = vec![0; cells],
            (false, _) => return false,
        }
        true
    }

    fn add_sparse(&mut self, codes: Codes, weights: Option<&[f64]>) {
        let cell = |row: usize| cell_of(codes.map(|column| column.get(row).copied()));
        let (mut start, len) = (0, codes[2].len());
        while start < len {
            let current = cell(start);
            let end = (start + 1..len).find(|&row| cell(row) != current).unwrap_or(len);
            let run = Sums::of((end - start) as u64, weights.map(|weights| &weights[start..end]));
            self.sparse.entry(current).or_default().add(run);
            start = end;
        }
    }

    fn take_array(&mut self) -> impl Iterator<Item = Entry> + use<> {
        let counts = std::mem::take(&mut self.counts).into_iter().map(|rows| Sums::of(rows, None));
        let (all, shape) = (counts.chain(std::mem::take(&mut self.sums)), self.shape);
        (0_u32..).zip(all).filter(|(_, sums)| sums.rows > 0).map(move |(mut index, sums)| {
            let mut codes = [None; 5];
            for (code, size) in codes.iter_mut().zip(shape).rev().filter(|(_, size)| *size > 0) {
                (*code, index) = (Some(index % size as u32), index / size as u32);
            }
            Entry { cell: cell_of(codes), rows: sums.rows, mass: sums.mass, squares: sums.squares }
        })
    }

    /// Everything added, in no order. A cell may come twice.
    pub fn into_entries(mut self) -> impl Iterator<Item = Entry> {
        let array = self.take_array();
        let sparse = self.sparse.into_iter();
        array.chain(sparse.map(|(cell, Sums { rows, mass, squares })| Entry {
            cell,
            rows,
            mass,
            squares,
        }))
    }
}

#[inline(always)]
fn cell_of([slice, group, truth, a, b]: [Option<u32>; 5]) -> Cell {
    let a = a.unwrap_or(0);
    Cell::new(slice.unwrap_or(0), group.unwrap_or(0), truth.unwrap_or(0), a, b.unwrap_or(a))
}

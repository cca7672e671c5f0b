//! The sorted, non-zero cells of one table.

use crate::prelude::*;
use crate::stats::Sums;

/// Where each column stands in [`Cell::codes`], and in every other array of five.
pub mod axis {
    pub const SLICE: usize = 0;
    pub const GROUP: usize = 1;
    pub const TRUTH: usize = 2;
    pub const A: usize = 3;
    pub const B: usize = 4;
}

/// The codes that make up one cell, packed so that cells sort by slice, group, truth, `a`, `b`.
///
/// `a` and `b` are two systems' predictions. In the table of a single system they are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C, packed(8))]
pub struct Cell(u128);

impl Cell {
    const LABEL: u32 = (1 << 24) - 1;

    #[inline(always)]
    pub fn new(slice: u32, group: u32, truth: u32, a: u32, b: u32) -> Self {
        let [slice, group, truth, a, b] = [slice, group, truth, a, b].map(u128::from);
        Self(slice << 104 | group << 72 | truth << 48 | a << 24 | b)
    }

    /// The cell of one system, with no slice or group.
    #[inline(always)]
    pub fn plain(truth: u32, pred: u32) -> Self {
        Self::new(0, 0, truth, pred, pred)
    }

    pub fn slice(self) -> u32 {
        (self.0 >> 104) as u32
    }

    pub fn group(self) -> u32 {
        (self.0 >> 72) as u32
    }

    pub fn truth(self) -> u32 {
        (self.0 >> 48) as u32 & Self::LABEL
    }

    pub fn a(self) -> u32 {
        (self.0 >> 24) as u32 & Self::LABEL
    }

    pub fn b(self) -> u32 {
        self.0 as u32 & Self::LABEL
    }

    /// The codes of the truth and both predictions.
    pub fn labels(self) -> [u32; 3] {
        [self.truth(), self.a(), self.b()]
    }

    /// Every code, in the order of [`Self::new`].
    pub fn codes(self) -> [u32; 5] {
        [self.slice(), self.group(), self.truth(), self.a(), self.b()]
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn with_labels(self, [truth, a, b]: [u32; 3]) -> Self {
        Self::new(self.slice(), self.group(), truth, a, b)
    }

    pub fn with_place(self, slice: u32, group: u32) -> Self {
        Self::new(slice, group, self.truth(), self.a(), self.b())
    }
}

/// One cell and what fell into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub cell: Cell,
    pub sums: Sums,
}

impl Sums {
    #[inline(always)]
    pub fn of(self, cell: Cell) -> Entry {
        Entry { cell, sums: self }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cells {
    cells: Vec<Cell>,
    rows: Vec<u64>,
    /// Mass and squares for each cell, if the rows have weights.
    weights: Option<Vec<[f64; 2]>>,
}

impl Cells {
    pub fn with_capacity(capacity: usize, weighted: bool) -> Result<Self> {
        let mut cells = Self { weights: weighted.then(Vec::new), ..Self::default() };
        cells.make_room(capacity)?;
        Ok(cells)
    }

    pub fn make_room(&mut self, more: usize) -> Result<()> {
        memory::try_reserve(&mut self.cells, more)?;
        memory::try_reserve(&mut self.rows, more)?;
        self.weights.iter_mut().try_for_each(|sums| memory::try_reserve(sums, more))
    }

    /// Appends an entry whose cell is not before the last one.
    #[inline(always)]
    pub fn push(&mut self, Entry { cell, sums: Sums { rows, mass, squares } }: Entry) {
        if self.cells.last() == Some(&cell) {
            let last = self.cells.len() - 1;
            self.rows[last] += rows;
            if let Some(weights) = &mut self.weights {
                weights[last] = [weights[last][0] + mass, weights[last][1] + squares];
            }
        } else {
            self.cells.push(cell);
            self.rows.push(rows);
            if let Some(weights) = &mut self.weights {
                weights.push([mass, squares]);
            }
        }
    }

    /// Appends entries of distinct cells, in order, which come after those here.
    #[inline(always)]
    pub fn append(&mut self, entries: impl Iterator<Item = Entry> + Clone) {
        self.cells.extend(entries.clone().map(|entry| entry.cell));
        self.rows.extend(entries.clone().map(|entry| entry.sums.rows));
        if let Some(weights) = &mut self.weights {
            weights.extend(entries.map(|entry| [entry.sums.mass, entry.sums.squares]));
        }
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    pub fn total_rows(&self) -> u64 {
        self.rows.iter().sum()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Entry {
        let (cell, rows) = (self.cells[index], self.rows[index]);
        match &self.weights {
            Some(sums) => Sums { rows, mass: sums[index][0], squares: sums[index][1] }.of(cell),
            None => Sums::unweighted(rows).of(cell),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entry> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Each cell and its number of rows. It is quicker than [`Self::iter`].
    pub fn rows(&self) -> impl Iterator<Item = (Cell, u64)> {
        self.cells.iter().copied().zip(self.rows.iter().copied())
    }

    /// Where the cells of one slice lie.
    pub fn in_slice(&self, slice: u32) -> Range<usize> {
        let start = |slice| self.cells.partition_point(|cell| cell.slice() < slice);
        start(slice)..start(slice + 1)
    }

    pub fn trimmed(mut self) -> Self {
        self.cells.shrink_to_fit();
        self.rows.shrink_to_fit();
        self.weights.iter_mut().for_each(Vec::shrink_to_fit);
        self
    }

    /// The sum of two tables, after each is recoded in a way that keeps its order.
    pub fn sum(
        runtime: &Runtime,
        (left, recode_left): (&Self, impl Fn(Cell) -> Cell),
        (right, recode_right): (&Self, impl Fn(Cell) -> Cell),
    ) -> Result<Self> {
        let weighted = left.is_weighted() || right.is_weighted();
        let mut sum = Self::with_capacity(left.len() + right.len(), weighted)?;
        let mut right = right.iter().map(|e| Entry { cell: recode_right(e.cell), ..e }).peekable();
        for (index, entry) in left.iter().enumerate() {
            runtime.check_at(index)?;
            let cell = recode_left(entry.cell);
            while let Some(earlier) = right.next_if(|other| other.cell < cell) {
                sum.push(earlier);
            }
            sum.push(Entry { cell, ..entry });
        }
        right.for_each(|entry| sum.push(entry));
        Ok(sum.trimmed())
    }
}

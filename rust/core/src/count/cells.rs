//! The sorted, non-zero cells of one table.

use crate::parallel::Runtime;
use crate::{Result, memory};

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
    pub rows: u64,
    /// The sum of the rows' weights, which are 1 unless the user gave others.
    pub mass: f64,
    /// The sum of their squares.
    pub squares: f64,
}

impl Entry {
    #[inline(always)]
    pub fn unweighted(cell: Cell, rows: u64) -> Self {
        Self { cell, rows, mass: rows as f64, squares: rows as f64 }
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
    pub fn with_capacity(capacity: usize, weighted: bool) -> Self {
        let mut cells = Self { weights: weighted.then(Vec::new), ..Self::default() };
        memory::reserve(&mut cells.cells, capacity);
        memory::reserve(&mut cells.rows, capacity);
        cells.weights.iter_mut().for_each(|weights| memory::reserve(weights, capacity));
        cells
    }

    /// Gathers entries that come in any order and may repeat a cell.
    pub fn collect(
        runtime: &Runtime,
        mut entries: impl Iterator<Item = Entry>,
        weighted: bool,
    ) -> Result<Self> {
        let mut cells = Self::with_capacity(entries.size_hint().0, weighted);
        // Usually they are in order already.
        let late = entries.find(|&entry| {
            let in_order = cells.cells.last().is_none_or(|last| *last <= entry.cell);
            !in_order || {
                cells.push(entry);
                false
            }
        });
        if late.is_some() {
            let mut all: Vec<_> = cells.iter().chain(late).chain(entries).collect();
            runtime.sort_by(&mut all, |x, y| x.cell.cmp(&y.cell))?;
            let distinct = all.chunk_by(|x, y| x.cell == y.cell).count();
            cells = Self::with_capacity(distinct, weighted);
            all.into_iter().for_each(|entry| cells.push(entry));
        }
        Ok(cells)
    }

    /// Appends an entry whose cell is not before the last one.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        if self.cells.last() == Some(&entry.cell) {
            let last = self.cells.len() - 1;
            self.rows[last] += entry.rows;
            if let Some(weights) = &mut self.weights {
                weights[last] = [weights[last][0] + entry.mass, weights[last][1] + entry.squares];
            }
        } else {
            self.cells.push(entry.cell);
            self.rows.push(entry.rows);
            if let Some(weights) = &mut self.weights {
                weights.push([entry.mass, entry.squares]);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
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
            Some(sums) => Entry { cell, rows, mass: sums[index][0], squares: sums[index][1] },
            None => Entry::unweighted(cell, rows),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entry> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn in_slice(&self, slice: u32) -> impl Iterator<Item = Entry> {
        let start = |slice| self.cells.partition_point(|cell| cell.slice() < slice);
        (start(slice)..start(slice + 1)).map(|index| self.get(index))
    }

    /// Moves each entry to another cell, or drops it.
    pub fn remap(&self, runtime: &Runtime, to: impl Fn(Cell) -> Option<Cell>) -> Result<Self> {
        let moved = self.iter().filter_map(|entry| Some(Entry { cell: to(entry.cell)?, ..entry }));
        Self::collect(runtime, moved, self.is_weighted())
    }

    /// The sum of two tables, after each is recoded in a way that keeps its order.
    pub fn sum(
        runtime: &Runtime,
        (left, recode_left): (&Self, impl Fn(Cell) -> Cell),
        (right, recode_right): (&Self, impl Fn(Cell) -> Cell),
    ) -> Result<Self> {
        let weighted = left.is_weighted() || right.is_weighted();
        let mut sum = Self::with_capacity(left.len().max(right.len()), weighted);
        let mut right = right.iter().map(|e| Entry { cell: recode_right(e.cell), ..e }).peekable();
        for (index, entry) in left.iter().enumerate() {
            if index % (1 << 18) == (1 << 18) - 1 {
                runtime.check()?;
            }
            let cell = recode_left(entry.cell);
            while let Some(earlier) = right.next_if(|other| other.cell < cell) {
                sum.push(earlier);
            }
            sum.push(Entry { cell, ..entry });
        }
        right.for_each(|entry| sum.push(entry));
        Ok(sum)
    }
}

//! One thread's share of the counting.

use std::ops::Range;

use super::grid::Grid;
use super::table::{BLOCK, Table};
use super::vetting::Vetter;
use super::{Ledger, Tally, pairs};
use crate::column::{Column, Encoder};
use crate::error::Field;
use crate::labels::Dictionary;
use crate::parallel::{Runtime, ranges};
use crate::simd::Backend;
use crate::{Error, Result, refuse, vectorized};

/// The most cells that a thread keeps in arrays.
const ARRAY_CELLS: usize = 1 << 21;
/// Products of sums of such weights still fit an f64.
pub const MAX_WEIGHT: f64 = 1e50;

/// Columns of equal length.
pub struct Batch<'a> {
    pub truth: Column<'a>,
    /// One for each system.
    pub preds: Vec<Column<'a>>,
    pub weight: Option<Column<'a>>,
    pub group: Option<Column<'a>>,
    pub slice: Option<Column<'a>>,
}

impl<'a> Batch<'a> {
    pub(super) fn columns(&self) -> impl Iterator<Item = &Column<'a>> {
        let extras = [&self.weight, &self.group, &self.slice].into_iter().flatten();
        std::iter::once(&self.truth).chain(&self.preds).chain(extras)
    }

    pub(super) fn check_shape(&self, systems: usize) -> Result<()> {
        if self.preds.len() != systems || self.columns().any(|c| c.len() != self.truth.len()) {
            refuse!("the columns do not line up; give one value per row in each");
        }
        Ok(())
    }
}

/// Codes one group or slice column.
struct Keys {
    dictionary: Dictionary,
    encoder: Encoder,
    codes: Vec<u32>,
}

/// Scratch space: nothing reaches a ledger until [`Ledger::with_counts`].
pub struct Counter<'a> {
    simd: Backend,
    systems: usize,
    /// `None` where a refused label must be traced to its row, which a grid cannot do.
    grid: Option<Grid>,
    /// Grids that filled up.
    full: Vec<Tally>,
    /// The rows in sight, which say how much table is worth clearing.
    expected: usize,
    labels: Dictionary,
    vetter: Vetter<'a>,
    /// For the truth, then for each system.
    encoders: Vec<Encoder>,
    codes: Vec<Vec<u32>>,
    /// For slices, then groups.
    keys: [Keys; 2],
    weights: Vec<f64>,
    tables: Vec<Table>,
}

impl<'a> Counter<'a> {
    pub fn new(ledger: &'a Ledger, simd: Backend) -> Self {
        Self::expecting(ledger, simd, 0, ledger.resolver().rules.labels.is_none())
    }

    pub(super) fn expecting(ledger: &'a Ledger, simd: Backend, rows: usize, grid: bool) -> Self {
        let from_file = ledger.resolver().from_file;
        let keys = [Dictionary::of_slices(from_file), Dictionary::of_groups(from_file)]
            .map(|dictionary| Keys { dictionary, encoder: Encoder::new(simd), codes: Vec::new() });
        Self {
            simd,
            systems: ledger.systems(),
            grid: grid.then(Grid::default),
            full: Vec::new(),
            expected: rows,
            labels: Dictionary::of_classes(from_file),
            vetter: ledger.vetter(),
            encoders: Vec::new(),
            codes: Vec::new(),
            keys,
            weights: Vec::new(),
            tables: Vec::new(),
        }
    }

    /// Counts a whole batch. Every batch must have the same columns.
    pub fn count(&mut self, batch: &Batch) -> Result<()> {
        batch.check_shape(self.systems)?;
        self.expected += batch.truth.len();
        ranges(0..batch.truth.len(), 1 << 20).try_for_each(|rows| self.count_rows(batch, rows))
    }

    pub(super) fn count_rows(&mut self, batch: &Batch, mut rows: Range<usize>) -> Result<()> {
        while let Some(counted @ 1..) = self.count_on_grid(batch, rows.clone()) {
            rows.start += counted;
        }
        ranges(rows, BLOCK).try_for_each(|block| self.count_block(batch, block))
    }

    /// Counts the first of `rows` if they are plain numbers, and says how many.
    fn count_on_grid(&mut self, batch: &Batch, rows: Range<usize>) -> Option<usize> {
        let grid =
            self.grid.as_mut().filter(|_| !rows.is_empty() && batch.columns().count() == 2)?;
        let pieces = (batch.truth.piece_at(rows.start), batch.preds[0].piece_at(rows.start));
        let ((Column::Numbers(truth), of_truth), (Column::Numbers(pred), of_pred)) = pieces else {
            return None;
        };
        let len = rows.end.min(of_truth.end).min(of_pred.end) - rows.start;
        if !grid.has_room_for(len) {
            self.full.extend(grid.take());
        }
        let sides = [(truth, rows.start - of_truth.start), (pred, rows.start - of_pred.start)];
        Some(grid.count(sides, len, self.expected, self.simd))
    }

    fn count_block(&mut self, batch: &Batch, rows: Range<usize>) -> Result<()> {
        if self.tables.is_empty() {
            self.encoders.resize_with(1 + self.systems, || Encoder::new(self.simd));
            self.codes.resize_with(1 + self.systems, Vec::new);
            self.tables.resize_with(pairs(self.systems).count(), Table::default);
        }
        let columns = std::iter::once(&batch.truth).chain(&batch.preds);
        for (i, (column, codes)) in columns.zip(&mut self.codes).enumerate() {
            codes.resize(rows.len(), 0);
            let field = i.checked_sub(1).map_or(Field::Truth, Field::Pred);
            let encoded = self.encoders[i].encode(column, rows.start, &mut self.labels, codes);
            encoded.map_err(|bad| bad.in_field(field))?;
        }
        self.vetter.check_rows(self.labels.labels(), &self.codes, rows.start)?;
        let places = [(&batch.slice, Field::Slice), (&batch.group, Field::Group)];
        for (Keys { dictionary, encoder, codes }, (column, field)) in
            self.keys.iter_mut().zip(places)
        {
            if let Some(column) = column {
                codes.resize(rows.len(), 0);
                let encoded = encoder.encode(column, rows.start, dictionary, codes);
                encoded.map_err(|bad| bad.in_field(field))?;
            }
        }
        if let Some(column) = &batch.weight {
            self.read_weights(column, rows)?;
        }

        let weights = batch.weight.as_ref().map(|_| &self.weights[..]);
        let budget = (ARRAY_CELLS / self.tables.len()).min(4096 + 4 * self.expected);
        let [slices, groups] = self.keys.each_ref().map(|keys| keys.dictionary.labels().len());
        let (labels, [slice, group]) = (self.labels.labels().len(), &self.keys);
        for (table, (a, b)) in self.tables.iter_mut().zip(pairs(self.systems)) {
            let (second, seconds) =
                if a == b { (&[][..], 0) } else { (&*self.codes[1 + b], labels) };
            let codes = [&slice.codes, &group.codes, &self.codes[0], &self.codes[1 + a], second];
            table.add(codes, [slices, groups, labels, labels, seconds], weights, budget, self.simd);
        }
        Ok(())
    }

    fn read_weights(&mut self, column: &Column, rows: Range<usize>) -> Result<()> {
        let (weights, field) = (&mut self.weights, Field::Weight);
        weights.resize(rows.len(), 0.0);
        column.read_floats(rows.start, weights, self.simd).map_err(|bad| bad.in_field(field))?;
        let valid = |weight: &f64| (0.0..=MAX_WEIGHT).contains(weight);
        if vectorized!(self.simd, |_| weights.iter().fold(true, |all, w| all & valid(w))) {
            return Ok(());
        }
        let at = weights.iter().take_while(|weight| valid(weight)).count();
        let found = if weights[at].is_nan() {
            "missing or NaN".into()
        } else {
            format!("{:?}", weights[at])
        };
        let problem = format!(
            "the weight is {found}; a weight is a number from 0 to {MAX_WEIGHT:e}, so repair or \
             remove this row"
        );
        Err(Error::Row { field, row: rows.start + at, problem })
    }

    /// The tally of everything that these counters counted.
    pub(super) fn finish(runtime: &Runtime, mut counters: Vec<Self>) -> Result<Option<Tally>> {
        let mut grids = counters.iter_mut().filter_map(|counter| counter.grid.as_mut());
        if let Some(first) = grids.next() {
            grids.for_each(|other| first.absorb(other));
        }
        let mut total: Option<Tally> = None;
        for counter in counters {
            for part in counter.into_tallies(runtime)? {
                total = Some(match total {
                    Some(total) => total.merge(runtime, &part)?,
                    None => part,
                });
            }
        }
        Ok(total)
    }

    fn into_tallies(mut self, runtime: &Runtime) -> Result<Vec<Tally>> {
        self.full.extend(self.grid.as_mut().and_then(Grid::take));
        if !self.tables.is_empty() {
            let [slices, groups] = self.keys.map(|keys| keys.dictionary.into_labels());
            let lists = [self.labels.into_labels(), groups, slices];
            let tables = self.tables.into_iter().map(Table::into_entries);
            let weighted = !self.weights.is_empty();
            self.full.push(Tally::from_entries(runtime, lists, tables, self.systems, weighted)?);
        }
        Ok(self.full)
    }
}

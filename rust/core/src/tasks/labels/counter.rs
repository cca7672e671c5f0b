//! Codes and counts the rows that one thread is given.

use std::mem::take;

use super::LabelState;
use super::coder::LabelCoder;
use crate::ingest::Input;
use crate::labels::{Dictionary, MAX_LABELS, Resolver};
use crate::prelude::*;
use crate::tally::coded::{BLOCK, CodedBlock, TableBuilder};
use crate::tally::dense::{Grid, ahead};
use crate::tally::storage::{TRUTH, tables_are_quicker, tables_are_smaller};
use crate::tally::{
    Amounts, Batch, Cell, Entry, JointBuilder, JointRow, Part, Sums, Tally, ThreadCounts, pairs,
    sizes,
};
use crate::tasks::state::KeyCoder;

/// The most bytes that a thread keeps in arrays.
const ARRAY_BYTES: usize = 1 << 24;
/// The rows that a thread may log before it first sorts them.
const LOG_ROWS: usize = 1 << 18;
/// So many weights or scores are made ready for the grid at a time.
const CONVERTED: usize = 1 << 13;

/// Scratch space: nothing reaches a state until [`Self::finish`].
pub struct LabelCounter<'a> {
    pub(super) runtime: &'a Runtime<'a>,
    pub(super) input: Input<'a>,
    systems: usize,
    /// `None` where a refused label must be traced to its row, which a grid cannot do.
    pub(super) grid: Option<Grid>,
    /// Grids that filled up.
    full: Vec<Tally>,
    /// How many rows are known to be coming or counted. More rows justify a larger array.
    pub(super) expected: usize,
    /// How many rows the blocks so far stand for.
    total: u64,
    coder: LabelCoder<'a>,
    /// For slices, then groups.
    keys: [KeyCoder; 2],
    weights: Vec<f64>,
    /// What a threshold makes of some scores.
    decisions: Vec<u8>,
    /// Rows go here until `uses_tables`, and stay here afterwards.
    joint: Option<JointBuilder>,
    /// How many joint rows there were when their size was last compared with that of tables.
    compared_at: usize,
    uses_tables: bool,
    tables: Vec<TableBuilder>,
}

impl<'a> LabelCounter<'a> {
    pub(super) fn new(state: &'a LabelState, runtime: &'a Runtime, input: Input<'a>) -> Self {
        let Resolver { rules, from_file, .. } = &*state.spec.resolver;
        let (from_file, is_array) = (*from_file, matches!(input, Input::Arrays { .. }));
        Self {
            runtime,
            input,
            systems: state.systems(),
            grid: (is_array || rules.labels.is_none()).then(Grid::default),
            full: Vec::new(),
            expected: if let Input::Arrays { rows } = input { rows } else { 0 },
            total: 0,
            coder: LabelCoder::new(from_file, state.spec.validator(), runtime.simd),
            keys: KeyCoder::of_slices_and_groups(from_file, runtime.simd),
            weights: Vec::new(),
            decisions: Vec::new(),
            joint: None,
            compared_at: 0,
            uses_tables: state.systems() <= 2 || state.adds_to_tables(),
            tables: Vec::new(),
        }
    }

    pub(super) fn count_rows(&mut self, batch: &Batch, mut rows: Range<usize>) -> Result<()> {
        while let counted @ 1.. = self.count_on_grid(batch, rows.clone())? {
            // A grid knows no groups or slices, so it must not outlast this run of them.
            if batch.group.is_some() || batch.slice.is_some() {
                self.empty_grid(batch, rows.start)?;
            }
            rows.start += counted;
        }
        let (simd, mut total, mut weights) =
            (self.runtime.simd, self.total, take(&mut self.weights));
        for block in ranges(rows, BLOCK) {
            batch.for_each_run(block, (&mut total, &mut weights), simd, |run, amounts| {
                self.count_block(batch, run, amounts)
            })?;
        }
        (self.total, self.weights) = (total, weights);
        let (slack, sizes) = (LOG_ROWS / self.tables.len().max(1), self.sizes());
        self.tables.iter_mut().try_for_each(|table| table.compact(self.runtime, sizes, slack))
    }

    fn sizes(&self) -> [usize; 5] {
        let [slices, groups] = self.keys.each_ref().map(|keys| &keys.encoder.labels);
        sizes(
            [&self.coder.encoder.labels, groups, slices].map(|list| list.labels().len()),
            self.systems,
        )
    }

    /// Counts leading `rows` of plain numbers that share a group and slice, and says how many.
    fn count_on_grid(&mut self, batch: &Batch, rows: Range<usize>) -> Result<usize> {
        let (simd, is_placed) = (self.runtime.simd, batch.group.is_some() || batch.slice.is_some());
        let suits = !rows.is_empty()
            && self.systems == 1
            && (batch.frequency.is_none() && batch.sums.is_none())
            && !(is_placed && batch.weight.is_some());
        let Some(grid) = self.grid.as_mut().filter(|_| suits) else { return Ok(0) };
        let Some(run) = batch.run_from(rows.start) else { return Ok(0) };
        let Some(truth) = &batch.truth else { return Ok(0) };
        let (Column::Numbers(truth), of_truth) = truth.piece_at(rows.start) else { return Ok(0) };
        let (pred, of_pred) = batch.preds[0].piece_at(rows.start);
        let mut len = (rows.end.min(of_truth.end).min(of_pred.end) - rows.start).min(run);
        if batch.weight.is_some() || !matches!(pred, Column::Numbers(_)) {
            len = len.min(CONVERTED);
        }
        let decided;
        let pred = match pred {
            Column::Numbers(pred) => (pred, rows.start - of_pred.start),
            scores => {
                self.decisions.resize(len, 0);
                if !scores.decide(rows.start - of_pred.start, &mut self.decisions, simd) {
                    return Ok(0);
                }
                decided = Numbers::from_slice(&self.decisions, Dtype::U8);
                (&decided, 0)
            }
        };
        batch.read_weights(rows.start..rows.start + len, &mut self.weights, simd)?;
        if !grid.has_room_for(len) {
            self.full.extend(grid.take(simd)?);
        }
        let sides = [(truth, rows.start - of_truth.start), pred];
        let weights = batch.weight.as_ref().map(|column| match column {
            Column::Numbers(numbers) => (&self.weights[..], ahead(numbers, rows.start + len)),
            _ => (&self.weights[..], (std::ptr::null(), 0)),
        });
        grid.count((sides, weights), len, self.expected.min(run), simd)
    }

    /// Moves what the grid counted to the table, under the group and slice of `row`.
    fn empty_grid(&mut self, batch: &Batch, row: usize) -> Result<()> {
        let Some(grid) = &mut self.grid else { return Ok(()) };
        let Some(tally) = grid.take(self.runtime.simd)? else { return Ok(()) };
        self.open_tables();
        self.code_places(batch, row..row + 1)?;
        let [slice, group] = self.keys.each_ref().map(|keys| *keys.codes.first().unwrap_or(&0));
        let codes = tally
            .labels
            .iter()
            .map(|label| self.coder.encoder.labels.code(label).map_err(Error::input));
        let codes = codes.collect::<Result<Vec<_>>>()?;
        self.tables[0].extend(tally.storage.tables()[0].iter().map(|entry| {
            let [truth, a, b] = entry.cell.labels().map(|code| codes[code as usize]);
            Entry { cell: Cell::new(slice, group, truth, a, b), ..entry }
        }))
    }

    fn open_tables(&mut self) {
        if self.tables.is_empty() {
            self.tables.resize_with(pairs(self.systems).count(), TableBuilder::default);
        }
    }

    fn count_block(&mut self, batch: &Batch, rows: Range<usize>, amounts: Amounts) -> Result<()> {
        self.coder.code(batch, &rows)?;
        self.code_places(batch, rows.clone())?;

        let mut next = [(std::ptr::null(), 0); 4];
        for (next, column) in next.iter_mut().zip(batch.columns()) {
            if let Column::Numbers(numbers) = column {
                *next = ahead(numbers, rows.end);
            }
        }

        let placed = batch.group.is_some() || batch.slice.is_some();
        self.uses_tables |= tables_are_quicker(self.systems, self.expected as u64, placed);
        if !self.uses_tables {
            return self.add_joint_rows(batch.is_weighted(), amounts);
        }
        self.open_tables();

        let ([slice, group], sizes) = (&self.keys, self.sizes());
        // Clearing and reading an array must cost less than logging the rows would. Logging is
        // cheapest when the rows have no groups or slices.
        let bytes_per_row = if placed { 8 } else { 1 };
        let budget = (ARRAY_BYTES / self.tables.len()).min(8192 + bytes_per_row * self.expected);
        for (table, (a, b)) in self.tables.iter_mut().zip(pairs(self.systems)) {
            let second = if a == b { &[][..] } else { &self.coder.codes[1 + b] };
            let codes = [
                &slice.codes,
                &group.codes,
                &self.coder.codes[0],
                &self.coder.codes[1 + a],
                second,
            ];
            table.weighted = batch.is_weighted();
            table.add(&CodedBlock { codes, sizes, amounts, next }, budget, self.runtime.simd)?;
        }
        Ok(())
    }

    /// Adds the block that has just been coded to the joint rows.
    fn add_joint_rows(&mut self, weighted: bool, amounts: Amounts) -> Result<()> {
        let (mut key, lanes) = (vec![0; TRUTH + self.coder.codes.len()], 2 * usize::from(weighted));
        let joint = self.joint.get_or_insert_with(|| JointBuilder::new(key.len(), lanes));
        for row in 0..self.coder.codes[0].len() {
            let (place, labels) = key.split_at_mut(TRUTH);
            for (code, keys) in place.iter_mut().zip(&self.keys) {
                *code = keys.codes.get(row).copied().unwrap_or(0);
            }
            labels.iter_mut().zip(&self.coder.codes).for_each(|(code, codes)| *code = codes[row]);
            let Sums { rows, mass, squares } = amounts.of(row);
            joint.add(JointRow { key: &key, count: rows, sums: &[mass, squares][..lanes] })?;
        }
        if joint.rows.len() > self.compared_at * 3 / 2 {
            self.compared_at = joint.rows.len();
            self.uses_tables = tables_are_smaller(self.runtime, &joint.rows)?;
        }
        Ok(())
    }

    fn code_places(&mut self, batch: &Batch, rows: Range<usize>) -> Result<()> {
        self.keys.iter_mut().try_for_each(|coder| coder.code(batch, &rows))
    }

    /// The tally of everything that these counters counted.
    pub(super) fn finish(
        runtime: &Runtime,
        mut counters: Vec<Self>,
        systems: usize,
    ) -> Result<Tally> {
        Tally::checked_rows(counters.iter().map(|counter| counter.total))?;
        let mut grids = counters.iter_mut().filter_map(|counter| counter.grid.as_mut());
        if let Some(first) = grids.next() {
            grids.for_each(|other| first.absorb(other));
        }
        let (mut parts, mut threads, mut common) = (Vec::new(), Vec::new(), None);
        for Self { grid, full, coder, keys, joint, tables, .. } in counters {
            parts.extend(full);
            parts.extend(grid.map_or(Ok(None), |mut grid| grid.take(runtime.simd))?);
            let (labels, [slices, groups]) =
                (coder.encoder.labels, keys.map(|own| own.encoder.labels));
            if let Some(joint) = joint {
                let lists = [&labels, &groups, &slices].map(|list| list.labels().to_vec());
                parts.push(Tally::from_joint(runtime, lists, joint)?);
            }
            if tables.is_empty() {
                continue;
            }
            let mut thread = ThreadCounts { tables, ..ThreadCounts::default() };
            match &mut common {
                None => common = Some([labels, groups, slices]),
                Some(common) => {
                    for (i, own) in [labels, groups, slices].into_iter().enumerate() {
                        thread.codes[i] = common[i].absorb(runtime, own)?;
                    }
                }
            }
            threads.push(thread);
        }
        if let Some(mut common) = common {
            // What the grids counted may pass the limit, which must show before the long sort.
            let on_grids = parts.iter().flat_map(|part| &*part.labels);
            if common[0].labels().len() + on_grids.clone().count() > MAX_LABELS {
                for label in on_grids {
                    common[0].code(label).map_err(Error::input)?;
                }
            }
            let lists = common.map(Dictionary::into_labels);
            parts.push(Tally::from_threads(runtime, lists, threads, systems)?);
        }
        let last = parts.pop().unwrap_or_else(|| Tally::empty(systems));
        parts.iter().try_fold(last, |sum, part| sum.merge(runtime, part))
    }
}

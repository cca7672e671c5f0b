//! Reads the weights, groups and slices of a batch, and hands a task one block of rows at a time.

use super::groups::{GroupNames, group_number};
use super::{KeyCoder, Layout, PerSlice, SlicedState, Spec};
use crate::ingest::{Filter, Input, Origin, Query, Reading, Task};
use crate::prelude::*;
use crate::tally::{Amounts, Batch, Sums, Tally};

/// A block's values stay in the first-level cache.
const BLOCK: usize = 2048;

/// Some rows of a batch. Each list has one entry for each of them.
pub struct Block<'a> {
    pub batch: &'a Batch<'a>,
    pub rows: Range<usize>,
    pub amounts: Amounts<'a>,
    /// A number that stands for the row's group in every process and release.
    pub groups: Option<&'a [u64]>,
    /// For groups and for slices: codes from 0 up, in order of arrival on this thread.
    pub group_codes: Option<&'a [u32]>,
    pub slices: Option<&'a [u32]>,
    /// How many codes there are so far: 1 without slices.
    pub slice_count: usize,
}

impl<'a> Block<'a> {
    /// These rows, without their weights, groups and slices.
    pub fn plain(batch: &'a Batch<'a>, rows: Range<usize>) -> Self {
        let (amounts, groups, group_codes, slices) = Default::default();
        Self { batch, rows, amounts, groups, group_codes, slices, slice_count: 1 }
    }

    /// What a row adds up to. `None` if each is one row of weight 1.
    #[inline(always)]
    pub fn sums(&self, offset: usize) -> Option<Sums> {
        (!self.amounts.are_plain()).then(|| self.amounts.of(offset))
    }

    #[inline(always)]
    pub fn slice(&self, offset: usize) -> usize {
        self.slices.map_or(0, |slices| slices[offset] as usize)
    }
}

pub struct Accumulator<'a, S: Spec> {
    runtime: &'a Runtime<'a>,
    counter: S::Counter,
    layout: Layout,

    groups: KeyCoder,
    /// The number of each group code, and of each row of the block.
    numbers: [Vec<u64>; 2],
    slices: KeyCoder,
    slice_rows: Vec<u64>,
}

impl<S: Spec> Accumulator<'_, S> {
    fn add(&mut self, spec: &S, batch: &Batch, rows: Range<usize>, amounts: Amounts) -> Result<()> {
        let (weighted, grouped, sliced) =
            (batch.is_weighted(), batch.group.is_some(), batch.slice.is_some());
        self.layout = Layout { weighted, grouped, sliced, ..self.layout };

        let [by_code, by_row] = &mut self.numbers;
        if grouped {
            self.groups.code(batch, &rows)?;
            by_code.extend(
                self.groups.encoder.labels.labels()[by_code.len()..].iter().map(group_number),
            );
            by_row.clear();
            by_row.extend(self.groups.codes.iter().map(|&code| by_code[code as usize]));
        }
        if sliced {
            self.slices.code(batch, &rows)?;
            self.slice_rows.resize(self.slices.encoder.labels.labels().len(), 0);
            for (offset, &code) in self.slices.codes.iter().enumerate() {
                self.slice_rows[code as usize] += amounts.repeats.map_or(1, |all| all[offset].rows);
            }
        }
        let block = Block {
            batch,
            rows,
            amounts,
            groups: grouped.then_some(by_row),
            group_codes: grouped.then_some(&self.groups.codes),
            slices: sliced.then_some(&self.slices.codes),
            slice_count: self.slice_rows.len().max(1),
        };
        spec.add(self.runtime, &mut self.counter, &block)
    }
}

impl<S: Spec> Task for SlicedState<S> {
    type Accumulator<'a> = Accumulator<'a, S>;

    fn reading(&self) -> &dyn Reading {
        &self.spec
    }

    fn system_names(&self) -> &[String] {
        &self.names
    }

    fn row_filter(&self, runtime: &Runtime, query: &Query) -> Filter<'_> {
        self.spec.row_filter(runtime, self.systems(), query)
    }

    fn accumulator<'a>(&'a self, runtime: &'a Runtime, input: Input<'a>) -> Accumulator<'a, S> {
        let from_file = matches!(input, Input::Files { .. });
        let [slices, groups] = KeyCoder::of_slices_and_groups(from_file, runtime.simd);
        Accumulator {
            runtime,
            counter: self.spec.counter(runtime, from_file, self.systems()),
            layout: Layout { systems: self.systems(), ..Layout::default() },

            groups,
            numbers: Default::default(),
            slices,
            slice_rows: Vec::new(),
        }
    }

    fn add(
        &self,
        accumulator: &mut Accumulator<S>,
        batch: &Batch,
        rows: Range<usize>,
    ) -> Result<()> {
        let (simd, mut total) = (accumulator.runtime.simd, accumulator.layout.rows);
        let mut weights = Vec::new();
        for block in ranges(rows, BLOCK) {
            batch.for_each_run(block, (&mut total, &mut weights), simd, |run, amounts| {
                accumulator.add(&self.spec, batch, run, amounts)
            })?;
        }
        accumulator.layout.rows = total;
        Ok(())
    }

    fn finish(&self, runtime: &Runtime, mut accumulators: Vec<Accumulator<S>>) -> Result<Self> {
        accumulators.retain(|each| each.layout.rows > 0);
        Tally::checked_rows(accumulators.iter().map(|each| each.layout.rows))?;
        self.spec.check_counters(&Vec::from_iter(accumulators.iter().map(|each| &each.counter)))?;
        let layout = accumulators.first().map_or(self.layout(), |first| first.layout);
        let known =
            accumulators.iter_mut().map(|each| std::mem::take(&mut each.groups.encoder.labels));
        let names = GroupNames::of(known.flat_map(|groups| groups.into_labels()));
        let slices = runtime.map(accumulators, |each| {
            let (values, rows) = match layout.sliced {
                true => (each.slices.encoder.labels.into_labels(), each.slice_rows),
                false => (vec![Label::Missing], vec![each.layout.rows]),
            };
            let counts = self.spec.finish(runtime, each.counter)?.into_iter().zip(values).zip(rows);
            let used = counts.filter(|(_, rows)| *rows > 0);
            Ok(Vec::from_iter(used.map(|((counts, value), rows)| (value, rows, counts.into()))))
        })?;
        Ok(self.holding(PerSlice::collect(runtime, layout, slices.concat(), names)?))
    }

    fn for_columns(&self, origins: &[Origin]) -> Result<Self> {
        self.for_origins(origins)
    }

    fn check(&self, runtime: &Runtime, origins: &[Origin]) -> Result<Vec<Message>> {
        for system in 0..self.systems() {
            S::check(runtime, self, system, Origin::find(origins, Field::Pred(system)))?;
        }
        Ok(Vec::new())
    }
}

//! The options of the task, and how they turn a column into numbers.

use super::counts::Extent;
use super::filter::ValueFilter;
use super::{ValueCounter, ValueCounts, ValueEvaluation};
use crate::base::options::{BOUNDS, LABEL_MAP, LOWER_IS_BETTER, marked};
use crate::column::{Shape, parse_decimal, to_float};
use crate::ingest::{ColumnRole, Filter, Origin, Query, RawColumn, Reading, Schema};
use crate::io::table::VALUE;
use crate::labels::{MissingRule, Named, Setting, Settings};
use crate::prelude::*;
use crate::stats::Scale;
use crate::store::{Content, Reader, Writer};
use crate::tasks::state::{Block, Counted, Layout, Spec};
use crate::tasks::{Changed, Pairs};

/// Fourth powers of such values times their weights still fit an f64.
pub(super) const MAX_VALUE: f64 = 1e24;

#[derive(Clone, Default)]
pub struct ValueSpec {
    /// Either end may be infinite.
    pub bounds: Option<[f64; 2]>,
    pub lower_is_better: bool,
    /// Sorted by grade, as a file would hold it. NaN makes a grade missing.
    pub label_map: Vec<(Label, f64)>,
    pub missing: MissingRule,
    /// In a slice, whether other slices have values outside 0 to 1.
    pub is_open: bool,
}

impl ValueSpec {
    pub fn checked(mut self) -> Result<Self> {
        if let Some([low, high]) = self.bounds {
            let is_sound = |end: f64| end.is_infinite() || end.abs() <= MAX_VALUE;
            if !(low < high && is_sound(low) && is_sound(high)) {
                refuse!(
                    "{BOUNDS} is {low} to {high}";
                    "give the least possible value, then the greatest"
                );
            }
        }
        if self.missing == MissingRule::Wrong && self.worst().is_infinite() {
            refuse!(
                "{MISSING_WRONG} counts the worst possible value, but {BOUNDS} is open at that end";
                "close it, or use {MISSING_DROP}"
            );
        }
        self.label_map.iter_mut().for_each(|(grade, _)| *grade = grade.as_in_file().key());
        self.label_map.sort_by(|a, b| a.0.cmp(&b.0));
        self.label_map.dedup_by(|a, b| a.0 == b.0 && a.1.to_bits() == b.1.to_bits());
        if let Some(twice) = self.label_map.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            refuse!("{LABEL_MAP} gives {} two different numbers", twice[0].0; "keep one");
        }
        Ok(self)
    }

    fn worst(&self) -> f64 {
        self.bounds.unwrap_or([0.0, 1.0])[usize::from(self.lower_is_better)]
    }

    /// Fills `out` with the numbers from row `start` on. A missing one is NaN.
    fn read_numbers(
        &self,
        column: &Column,
        start: usize,
        out: &mut [f64],
        simd: Backend,
    ) -> Result<(), BadValue> {
        if self.label_map.is_empty() && column.read_floats(start, out, simd).is_ok() {
            return Ok(());
        }
        let (seen, codes) = column.distinct(start..start + out.len(), true, simd)?;
        let mut numbers = vec![None; seen.len()];
        for ((slot, code), row) in out.iter_mut().zip(codes).zip(start..) {
            let (grade, number) = (&seen[code as usize], &mut numbers[code as usize]);
            *slot = number.map_or_else(|| self.number_for(grade, row), Ok)?;
            *number = Some(*slot);
        }
        Ok(())
    }

    fn number_for(&self, grade: &Label, row: usize) -> Result<f64, BadValue> {
        match (self.label_map.binary_search_by(|entry| entry.0.cmp(&grade.key())), grade) {
            (Ok(index), _) => Ok(self.label_map[index].1),
            (_, Label::Text(text)) if parse_decimal(text).is_none() => Err(BadValue::new(
                row,
                message!("{grade} is not a number"; "give each grade its number with {LABEL_MAP}"),
            )),
            _ => to_float(grade, row),
        }
    }

    /// Applies `missing=`, and refuses what is out of bounds. Returns how many were missing.
    pub(super) fn settle(
        &self,
        values: &mut [f64],
        start: usize,
        simd: Backend,
    ) -> Result<u64, BadValue> {
        let bounds = self.bounds.unwrap_or([-MAX_VALUE, MAX_VALUE]);
        let [low, high] = bounds.map(|end| end.clamp(-MAX_VALUE, MAX_VALUE));
        let fits = |value: f64| (value >= low) & (value <= high);
        if vectorized!(simd, |_| values.iter().fold(true, |all, &value| all & fits(value))) {
            return Ok(0);
        }
        let mut missing = 0;
        for (value, row) in values.iter_mut().zip(start..).filter(|(value, _)| !fits(**value)) {
            let problem = match self.missing {
                _ if value.abs() > MAX_VALUE => message!(
                    "the value is {value:e}";
                    "a value is a finite number of at most {MAX_VALUE:e}, so repair or remove this \
                     row"
                ),
                _ if !value.is_nan() => {
                    message!("{value} is outside {BOUNDS}"; "repair it, or widen them")
                }
                MissingRule::Error => message!(
                    "the value is missing";
                    "if such rows are records of another kind, keep the results with {WHERE}. If \
                     they are failures, {MISSING_WRONG} counts the worst value, and \
                     {MISSING_DROP} skips them"
                ),
                rule => {
                    *value = if rule == MissingRule::Wrong { self.worst() } else { f64::NAN };
                    missing += 1;
                    continue;
                }
            };
            return Err(BadValue::new(row, problem));
        }
        Ok(missing)
    }
}

impl Spec for ValueSpec {
    const CONTENT: Content = Content::Values;

    type Counts = ValueCounts;
    type Counter = ValueCounter;
    type Evaluation = ValueEvaluation;

    fn counter(&self, _: &Runtime, from_file: bool, systems: usize) -> ValueCounter {
        ValueCounter::new(systems, from_file)
    }

    fn add(&self, runtime: &Runtime, counter: &mut ValueCounter, block: &Block) -> Result<()> {
        let (start, simd) = (block.rows.start, runtime.simd);
        let columns = block.batch.preds.iter().zip(&mut counter.values);
        for (system, (column, values)) in columns.enumerate() {
            values.resize(block.rows.len(), 0.0);
            let read = match counter.is_converted {
                true => column.read_floats(start, values, simd),
                false => self.read_numbers(column, start, values, simd),
            };
            let missing = read.and_then(|()| self.settle(values, start, simd));
            let missing = missing.map_err(|bad| bad.in_field(Field::Pred(system)))?;
            counter.assumes_share[system] |=
                missing > 0 && self.missing == MissingRule::Wrong && self.bounds.is_none();
        }
        counter.add(runtime, block)
    }

    fn row_filter(&self, _: &Runtime, _: usize, query: &Query) -> Filter<'_> {
        Box::new(ValueFilter { spec: self, query: query.clone() })
    }

    fn finish(&self, runtime: &Runtime, counter: ValueCounter) -> Result<Vec<ValueCounts>> {
        counter.finish(runtime)
    }

    fn evaluate(&self, runtime: &Runtime, of: Counted<ValueCounts>) -> Result<ValueEvaluation> {
        let seen = of.counts.as_ref().map_or(Extent::NONE, |counts| counts.extent(of.pair));
        let is_open = self.is_open || !seen.is_share();
        let usual = if is_open { [f64::NEG_INFINITY, f64::INFINITY] } else { [0.0, 1.0] };
        let scale =
            Scale { range: self.bounds.unwrap_or(usual), lower_is_better: self.lower_is_better };
        ValueEvaluation::new(runtime, of, scale, self.bounds.is_some())
    }

    fn changed(&self, runtime: &Runtime, counts: &ValueCounts, of: Pairs) -> Result<Vec<Changed>> {
        let each = of.systems.iter().map(|&pair| {
            runtime.check()?;
            counts.changed(runtime, pair, self.lower_is_better)
        });
        each.collect()
    }

    fn for_slices(&self, _: &Runtime, whole: &ValueCounts) -> Result<Self> {
        let is_open = self.is_open || !whole.extents.iter().all(Extent::is_share);
        Ok(Self { is_open, ..self.clone() })
    }

    fn write(&self, out: &mut Writer) {
        out.list(self.bounds, |out, bounds| bounds.into_iter().for_each(|end| out.float(end)));
        out.number(self.lower_is_better);
        out.list(&self.label_map, |out, (grade, number)| {
            out.label(grade);
            out.float(*number);
        });
        out.number(self.missing as u8);
        out.number(self.is_open);
    }

    fn read(input: &mut Reader) -> Result<Self> {
        let spec = Self {
            bounds: input.option(|input| Ok([input.float()?, input.float()?]))?,
            lower_is_better: input.flag()?,
            label_map: input.list(|input| Ok((input.label()?, input.float()?)))?,
            missing: input.choice(MissingRule::ALL)?,
            is_open: input.flag()?,
        };
        spec.checked()
    }

    fn read_counts(&self, input: &mut Reader, layout: Layout) -> Result<ValueCounts> {
        ValueCounts::read(input, layout)
    }
}

impl Reading for ValueSpec {
    fn schema(&self) -> Schema {
        let prediction = ColumnRole { shape: Shape::Number, usual: &VALUE };
        let allows_unpaired = self.missing != MissingRule::Error;
        Schema { truth: None, prediction, allows_unpaired, sentences: false }
    }

    fn convert<'c>(&self, origin: &Origin, raw: RawColumn<'c, '_>) -> Result<Column<'c>> {
        let RawColumn { column, scratch, simd, .. } = raw;
        let column = column.into_plain().map_err(|bad| {
            let [truth, pred] = [("true", 0), ("pred", 1)].map(|(option, place)| {
                marked(&format!("{option}={}", quoted(&format!("{}.{place}", origin.columns.name))))
            });
            let problem = match &*origin.columns.name {
                // lm-evaluation-harness logs a truth and a prediction for these.
                "f1" | "mcc" => message!(
                    "there is a list where one value should be, as this metric is no mean";
                    "score its labels with {truth} and {pred} in place of {VALUE}"
                ),
                _ => message!(
                    "there is a list where one value should be";
                    "write each value in a row of its own, and name its question with {GROUPS}"
                ),
            };
            BadValue::new(bad.row, problem).in_field(origin.field)
        })?;
        scratch.floats.resize(column.len(), 0.0);
        let read = self.read_numbers(&column, 0, &mut scratch.floats, simd);
        read.map_err(|bad| bad.in_field(origin.field))?;
        Ok(Column::Numbers(Numbers::from_slice(&scratch.floats, Dtype::F64)))
    }
}

impl Settings for ValueSpec {
    fn settings(&self) -> Vec<Named> {
        vec![
            (BOUNDS, self.bounds.map(|ends| Setting::List(ends.map(Setting::float).into()))),
            (LOWER_IS_BETTER, Setting::if_set(self.lower_is_better)),
            (LABEL_MAP, Setting::map(&self.label_map, Setting::float)),
            self.missing.setting(),
        ]
    }
}

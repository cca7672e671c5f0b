//! The first pass: how many rows have each value and each word.
//!
//! Every summary is bounded, and is the same for any order of the rows.

use super::cells::{Cells, Feature, LONGEST_VALUE};
use crate::base::sort::{descending_key, score_of_key};
use crate::labels::{Interner, Key};
use crate::prelude::*;

const MOST_NUMBERS: usize = 1 << 13;
/// A column with more distinct values, numbers aside, is not searched.
const MOST_VALUES: usize = 1 << 18;
const FEW_SPELLINGS: usize = 32;
const MOST_WORDS: usize = 20_000_000;

/// Counts numbers exactly while they are few, and then with as few low bits dropped as will do.
#[derive(Default)]
pub struct Histogram {
    counts: HashMap<u64, u64>,
    dropped: u32,
    /// NaN. The infinities are not counted.
    pub missing: u64,
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, number: f64, rows: u64) {
        if number.is_nan() {
            self.missing += rows;
        } else if rows > 0 && number.is_finite() {
            *self.counts.entry(descending_key(number) >> self.dropped).or_default() += rows;
            while self.counts.len() > MOST_NUMBERS {
                self.drop_bit();
            }
        }
    }

    fn drop_bit(&mut self) {
        self.dropped += 1;
        for (key, rows) in std::mem::take(&mut self.counts) {
            *self.counts.entry(key >> 1).or_default() += rows;
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        while self.dropped < other.dropped {
            self.drop_bit();
        }
        self.missing += other.missing;
        other.sorted().into_iter().for_each(|(number, rows)| self.add(number, rows));
    }

    /// The greatest number that each cell may hold, and its rows, in rising order.
    pub fn sorted(&self) -> Vec<(f64, u64)> {
        let each = self.counts.iter().map(|(key, &rows)| (score_of_key(key << self.dropped), rows));
        let mut cells = Vec::from_iter(each);
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        cells
    }
}

#[derive(Default)]
pub struct WordCounts {
    places: Interner<2>,
    pub spellings: Vec<Box<[u8]>>,
    /// For each word: the rows that have it, and the last of those.
    pub rows: Vec<[u32; 2]>,
}

impl WordCounts {
    /// Adds so many rows, unless `row` was the last to add this word. No row is 0.
    #[inline(always)]
    pub fn add(&mut self, window: &[u8], len: usize, [rows, row]: [u32; 2]) {
        let word = &window[..len];
        match self.places.get(Key::leading(window, len), word) {
            Some(place) => {
                let [count, last] = &mut self.rows[place as usize];
                (*count, *last) = (*count + rows * u32::from(*last != row), row);
            }
            None if len > LONGEST_VALUE => {}
            None => {
                self.places.insert(word, self.rows.len() as u32);
                self.spellings.push(word.into());
                self.rows.push([rows, row]);
            }
        }
    }
}

#[derive(Default)]
pub struct ColumnSurvey {
    pub numbers: Histogram,
    /// The numbers as they are spelled, until they are many.
    spellings: HashMap<Label, u64>,
    /// Empty once they are too many.
    pub values: HashMap<Label, u64>,
    is_too_varied: bool,
    has_many_numbers: bool,
    pub words: WordCounts,
}

impl ColumnSurvey {
    /// `skipped` lists the rows that do not count, in order.
    pub fn add(&mut self, feature: &Feature, cells: Cells, skipped: &[u32]) -> Result<()> {
        match cells {
            Cells::Numbers(numbers) => {
                self.has_many_numbers = true;
                let mut skipped = skipped.iter().peekable();
                for (number, row) in numbers.into_iter().zip(0..) {
                    self.numbers.add(number, skipped.next_if_eq(&&row).is_none().into());
                }
            }
            Cells::Coded(codes, values) => {
                // Rows take turns on four counters, so that equal ones do not wait on each other.
                let mut counts = vec![[0_u32; 4]; values.len()];
                codes.iter().enumerate().for_each(|(at, &code)| counts[code as usize][at % 4] += 1);
                for &row in skipped {
                    counts[codes[row as usize] as usize][row as usize % 4] -= 1;
                }
                for (value, rows) in values.into_iter().zip(counts) {
                    let rows = rows.iter().sum::<u32>().into();
                    match feature.number(&value) {
                        Some(number) => {
                            self.numbers.add(number, rows);
                            self.add_spelling(value, rows * u64::from(!number.is_nan()));
                        }
                        None => self.add_value(value, rows),
                    }
                }
            }
        }
        self.check_words(feature)
    }

    fn add_spelling(&mut self, value: Label, rows: u64) {
        if rows > 0 && !self.has_many_numbers {
            *self.spellings.entry(value).or_default() += rows;
            self.has_many_numbers = self.spellings.len() > FEW_SPELLINGS;
        }
    }

    /// Makes a few numbers stand for themselves if one is spelled as version 3.10 is.
    pub fn keep_versions(&mut self) {
        let is_padded = |own: &Label| matches!(own, Label::Text(text) if text.ends_with('0'));
        if !self.has_many_numbers && self.spellings.keys().any(is_padded) {
            self.values.extend(self.spellings.drain());
            self.numbers.counts.clear();
        }
    }

    fn add_value(&mut self, value: Label, rows: u64) {
        let is_long = matches!(&value, Label::Text(text) if text.len() > LONGEST_VALUE);
        if !(self.is_too_varied || is_long || rows == 0) {
            *self.values.entry(value).or_default() += rows;
        }
        self.is_too_varied |= self.values.len() > MOST_VALUES;
        if self.is_too_varied {
            self.values = HashMap::new();
        }
    }

    fn check_words(&mut self, feature: &Feature) -> Result<()> {
        if self.words.rows.len() > MOST_WORDS {
            refuse!("{} has over 20 million distinct words", feature.name; "search fewer rows");
        }
        crate::base::memory::check_headroom(0)
    }

    pub fn absorb(&mut self, feature: &Feature, other: Self) -> Result<()> {
        self.numbers.absorb(&other.numbers);
        other.spellings.into_iter().for_each(|(value, rows)| self.add_spelling(value, rows));
        self.has_many_numbers |= other.has_many_numbers;
        self.is_too_varied |= other.is_too_varied;
        let values = other.values.into_iter().chain([(Label::Missing, 0)]);
        values.for_each(|(value, rows)| self.add_value(value, rows));
        self.words.rows.iter_mut().for_each(|[_, last]| *last = 0);
        for (word, [rows, _]) in other.words.spellings.iter().zip(other.words.rows) {
            self.words.add(word, word.len(), [rows, u32::MAX]);
        }
        self.check_words(feature)
    }
}

#[derive(Default)]
pub struct Survey {
    pub columns: Vec<ColumnSurvey>,
    pub severities: Histogram,
    pub rows: u64,
}

impl Survey {
    /// The severity above which a row is a mistake: as nearly as ties allow, that of the worst
    /// fifth. So of right and wrong rows it is 0.
    pub fn mistake_cut(&self) -> f64 {
        let cells = self.severities.sorted();
        let total = cells.iter().map(|cell| cell.1).sum::<u64>();
        let mut above = total;
        let cuts = cells.iter().map(|&(severity, rows)| {
            above -= rows;
            (severity, above)
        });
        let best = cuts.filter(|cut| cut.1 > 0).min_by_key(|cut| (5 * cut.1).abs_diff(total));
        best.map_or(0.0, |cut| cut.0)
    }
}

//! The conditions that the columns offer, and the codes that rows meet them by.
//!
//! Each column is cut into a few *bins* that share no row, so a range of numbers is a run of bins.
//! Bin 0 holds every row. Words, and a column's rarer values, are *sparse*: their codes follow the
//! bins', and they pair with bins only.

use std::cmp::Reverse;

use super::cells::{Cells, Feature, FeatureKind};
use super::survey::ColumnSurvey;
use crate::labels::{Interner, Key};
use crate::prelude::*;

/// So many of a column's values get bins, and so many distinct numbers each stand for itself.
const MOST_BINS: usize = 32;
/// More distinct numbers are cut into ranges.
const FEW_NUMBERS: usize = 8;
const QUANTILES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];
pub const NO_BIN: u8 = u8::MAX;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Equals(Label),
    AtMost(f64),
    Above(f64),
    Has(String),
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub column: String,
    pub operand: Operand,
    /// A row meets it if it has one of these codes.
    pub(super) codes: Range<u32>,
}

/// How one column's values get their codes.
#[derive(Default)]
pub struct Binning {
    pub bins: Range<u32>,
    /// The greatest number in each of the first bins.
    cuts: Vec<f64>,
    values: HashMap<Label, u32>,
    words: Interner<2>,
}

/// The codes of some rows.
pub struct CodedRows {
    /// For each column, each row's bin among that column's.
    pub bins: Vec<Vec<u8>>,
    /// Each sparse code after its row, in the order of the rows.
    pub sparse: Vec<[u32; 2]>,
}

pub struct Conditions {
    pub columns: Vec<Binning>,
    /// Those on bins come first, and `dense` counts them.
    pub all: Vec<Condition>,
    pub dense: usize,
    pub bins: usize,
    pub codes: usize,
    /// The columns in which over one row in twenty has too rare a value to meet any.
    pub barren: Vec<String>,
}

impl Conditions {
    pub fn new(
        features: &[Feature],
        surveys: Vec<ColumnSurvey>,
        [rows, min_rows]: [u64; 2],
    ) -> Self {
        let (mut columns, mut all, mut barren) = (Vec::new(), Vec::new(), Vec::new());
        let (mut sparse, mut next) = (Vec::new(), 1);
        for (at, (feature, mut survey)) in features.iter().zip(surveys).enumerate() {
            survey.keep_versions();
            let numbers = survey.numbers.sorted();
            let (cuts, mut found) = on_numbers(&numbers);
            let (mut own, first) = (Binning { cuts, ..<_>::default() }, next);
            next += own.cuts.len() as u32;
            let missing = (Label::Missing, survey.numbers.missing);
            let mut values = Vec::from_iter(survey.values.into_iter().chain([missing]));
            values.retain(|(_, rows)| *rows >= min_rows);
            let covered = values.iter().map(|own| own.1).chain(numbers.iter().map(|own| own.1));
            barren.extend((20 * covered.sum::<u64>() < 19 * rows).then(|| feature.name.clone()));
            values.sort_unstable_by_key(|(value, rows)| (Reverse(*rows), value.clone()));
            let rare = values.split_off(values.len().min(MOST_BINS));
            for (value, _) in values {
                own.values.insert(value.clone(), next);
                found.push((Operand::Equals(value), next - first..next - first + 1));
                next += 1;
            }
            sparse.extend(rare.into_iter().map(|(value, _)| (at, Operand::Equals(value))));
            let words = survey.words.spellings.iter().zip(&survey.words.rows);
            let words = words.filter(|(_, [rows, _])| u64::from(*rows) >= min_rows);
            let mut words = Vec::from_iter(words.map(|(word, [rows, _])| (Reverse(rows), word)));
            words.sort_unstable();
            let has = |word| Operand::Has(String::from_utf8_lossy(word).into());
            sparse.extend(words.into_iter().map(|(_, word)| (at, has(word))));
            let column = match feature.kind {
                FeatureKind::Text => format!("length({})", feature.name),
                _ => feature.name.clone(),
            };
            all.extend(found.into_iter().map(|(operand, bins)| Condition {
                column: column.clone(),
                operand,
                codes: first + bins.start..first + bins.end,
            }));
            columns.push(Binning { bins: first..next, ..own });
        }
        let (dense, bins, codes) = (all.len(), next as usize, next as usize + sparse.len());
        for ((at, operand), code) in sparse.into_iter().zip(next..) {
            match &operand {
                Operand::Equals(value) => _ = columns[at].values.insert(value.clone(), code),
                Operand::Has(word) => columns[at].words.insert(word.as_bytes(), code),
                _ => {}
            }
            let column = features[at].name.clone();
            all.push(Condition { column, operand, codes: code..code + 1 });
        }
        Self { columns, all, dense, bins, codes, barren }
    }

    /// `last` has a place for each code, which holds the `number` of the last row that had it.
    pub fn code(
        &self,
        runtime: &Runtime,
        (features, columns): (&[Feature], &[(&Column, Range<usize>)]),
        (last, number): (&mut [u32], u32),
    ) -> Result<CodedRows> {
        let (mut bins, mut sparse) = (Vec::new(), Vec::new());
        for ((feature, own), (column, rows)) in features.iter().zip(&self.columns).zip(columns) {
            let cells = feature.read(runtime, (column, rows.clone()), |row, window, len| {
                if let Some(code) = own.words.get(Key::leading(window, len), &window[..len]) {
                    let row = row as u32;
                    if std::mem::replace(&mut last[code as usize], number + row) != number + row {
                        sparse.push([row, code]);
                    }
                }
            })?;
            let missing = own.values.get(&Label::Missing).copied();
            let is_ranged = own.cuts.last() == Some(&f64::INFINITY);
            let of_number = |number: f64| {
                let at = own.cuts.partition_point(|&cut| cut < number);
                let is_binned = is_ranged || own.cuts.get(at) == Some(&number);
                if number.is_nan() {
                    missing
                } else {
                    is_binned.then(|| own.bins.start + at as u32)
                }
            };
            let bin = |code: Option<u32>| match code {
                Some(code) if code < own.bins.end => (code - own.bins.start) as u8,
                _ => NO_BIN,
            };
            let is_sparse = |code: &u32| *code >= own.bins.end;
            bins.push(match cells {
                Cells::Numbers(numbers) => {
                    if let Some(code) = missing.filter(is_sparse) {
                        let rows = numbers.iter().zip(0..).filter(|own| own.0.is_nan());
                        sparse.extend(rows.map(|(_, row)| [row, code]));
                    }
                    numbers.into_iter().map(|number| bin(of_number(number))).collect()
                }
                Cells::Coded(rows, values) => {
                    let codes = Vec::from_iter(values.iter().map(|value| {
                        own.values.get(value).copied().or_else(|| of_number(feature.number(value)?))
                    }));
                    if codes.iter().flatten().any(is_sparse) {
                        let each = rows.iter().zip(0..).map(|(&at, row)| (row, codes[at as usize]));
                        sparse.extend(each.flat_map(|(row, c)| Some([row, c.filter(is_sparse)?])));
                    }
                    let bins = Vec::from_iter(codes.into_iter().map(bin));
                    rows.into_iter().map(|at| bins[at as usize]).collect()
                }
            });
        }
        sparse.sort_by_key(|[row, _]| *row);
        Ok(CodedRows { bins, sparse })
    }

    /// Replaces `codes` by those of a row, in rising order.
    pub fn codes_of(&self, rows: &CodedRows, row: u32, codes: &mut Vec<u32>) {
        codes.clear();
        let bins = self.columns.iter().zip(&rows.bins).map(|(own, all)| (own, all[row as usize]));
        let bins = bins.filter(|(_, bin)| *bin != NO_BIN);
        codes.extend(bins.map(|(own, bin)| own.bins.start + u32::from(bin)));
        let (dense, first) = (codes.len(), rows.sparse.partition_point(|own| own[0] < row));
        codes.extend(rows.sparse[first..].iter().take_while(|own| own[0] == row).map(|own| own[1]));
        codes[dense..].sort_unstable();
    }
}

impl Condition {
    /// `codes` are a row's, in rising order.
    pub(super) fn is_met(&self, codes: &[u32]) -> bool {
        let first = codes.partition_point(|&code| code < self.codes.start);
        codes.get(first).is_some_and(|&code| code < self.codes.end)
    }
}

/// The greatest number in each bin, and the conditions with their bins. `cells` count the numbers.
fn on_numbers(cells: &[(f64, u64)]) -> (Vec<f64>, Vec<(Operand, Range<u32>)>) {
    let (total, mut seen) = (cells.iter().map(|cell| cell.1).sum::<u64>() as f64, 0);
    let running = Vec::from_iter(cells.iter().map(|cell| {
        seen += cell.1;
        seen as f64
    }));
    let mut splits = Vec::new();
    for share in QUANTILES.into_iter().filter(|_| cells.len() > FEW_NUMBERS) {
        let at = running.partition_point(|&rows| rows < share * total);
        let below =
            || cells[at - 1].0.midpoint(cells[at - usize::from(cells.len() <= MOST_BINS)].0);
        // A number that many rows have is also set apart from those below it.
        splits.extend((at > 0 && cells[at].1 as f64 > total / 4.0).then(below));
        splits.push(cells[at].0);
    }
    splits.sort_by(f64::total_cmp);
    splits.dedup();
    let (mut cuts, mut found) = (Vec::from_iter(cells.iter().map(|cell| cell.0)), Vec::new());
    if cells.len() <= MOST_BINS {
        let equals = |(&value, bin)| (Operand::Equals(Label::from_float(value)), bin..bin + 1);
        found.extend(cuts.iter().zip(0..).map(equals));
    } else {
        splits = rounded(&splits, cells[cells.len() - 1].0 - cells[0].0);
        cuts = splits.iter().copied().chain([f64::INFINITY]).collect();
    }
    for split in splits {
        let (end, all) = (cuts.partition_point(|&cut| cut <= split) as u32, cuts.len() as u32);
        // A single bin may already have its own condition.
        let sides = [(Operand::AtMost(split), 0..end), (Operand::Above(split), end..all)];
        found.extend(sides.into_iter().filter(|side| cells.len() > MOST_BINS || side.1.len() > 1));
    }
    (cuts, found)
}

/// Each with as few digits as keep it near its place among the others.
fn rounded(cuts: &[f64], span: f64) -> Vec<f64> {
    let mut round = Vec::from_iter(cuts.iter().map(|&cut| {
        let gaps = cuts.iter().map(|other| (other - cut).abs()).filter(|&gap| gap > 0.0);
        let power = (gaps.fold(span, f64::min) / 3.0).log10().floor().clamp(-300.0, 300.0);
        // Through text, so that it is the number that is printed.
        format!("{}e{power}", (cut / 10_f64.powf(power)).round()).parse().unwrap_or(cut) + 0.0
    }));
    round.dedup();
    round
}

//! The conditions that a column offers, each with the rows that meet it.

use super::census::{Feature, Postings};

/// Of a column with more values, only the commonest are conditions.
const MOST_VALUES: usize = 100;
/// A column of more distinct numbers is cut into ranges.
const MOST_CODES: usize = 8;
const QUANTILES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Equals(String),
    AtMost(f64),
    Above(f64),
    Has(String),
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub column: String,
    pub operand: Operand,
}

/// A condition, and the lists of rows that together meet it.
pub(super) type Selection<'a> = (Condition, Vec<&'a [u32]>);

/// The conditions on its values that have so many rows, in an order that no order of rows changes.
pub(super) fn on_values(feature: &Feature, min_rows: usize) -> Vec<Selection<'_>> {
    let column = match feature.words {
        Some(_) => format!("length({})", feature.name),
        None => feature.name.clone(),
    };
    let mut found = match numbers(&feature.values) {
        Some(sorted)
            if feature.words.is_some() || !feature.is_truth && sorted.len() > MOST_CODES =>
        {
            ranges(&sorted)
        }
        _ => {
            let values = commonest(&feature.values, min_rows).into_iter().take(MOST_VALUES);
            values.map(|(value, rows)| (Operand::Equals(value.clone()), vec![&rows[..]])).collect()
        }
    };
    found.retain(|(_, lists)| lists.iter().map(|rows| rows.len()).sum::<usize>() >= min_rows);
    let named = |(operand, lists)| (Condition { column: column.clone(), operand }, lists);
    found.into_iter().map(named).collect()
}

pub(super) fn on_words(feature: &Feature, min_rows: usize) -> Vec<(Condition, &[u32])> {
    let words = feature.words.iter().flat_map(|words| commonest(words, min_rows));
    let has = |word: &String| Condition {
        column: feature.name.clone(),
        operand: Operand::Has(word.clone()),
    };
    words.map(|(word, rows)| (has(word), &rows[..])).collect()
}

fn commonest(postings: &Postings, min_rows: usize) -> Vec<(&String, &Vec<u32>)> {
    let mut common = Vec::from_iter(postings.0.iter().filter(|(_, rows)| rows.len() >= min_rows));
    common.sort_unstable_by_key(|&(value, rows)| (std::cmp::Reverse(rows.len()), value));
    common
}

/// Its values in order, if all that are not missing are numbers.
fn numbers(values: &Postings) -> Option<Vec<(f64, &[u32])>> {
    let is_missing = |text: &str| {
        ["", "na", "nan", "n/a", "null"].iter().any(|own| own.eq_ignore_ascii_case(text))
    };
    let present = values.0.iter().filter(|(text, _)| !is_missing(text));
    let parsed = present.map(|(text, rows)| Some((text.parse::<f64>().ok()?, &rows[..])));
    let mut sorted = parsed.collect::<Option<Vec<_>>>()?;
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    Some(sorted)
}

fn ranges<'a>(sorted: &[(f64, &'a [u32])]) -> Vec<(Operand, Vec<&'a [u32]>)> {
    let total = sorted.iter().map(|(_, rows)| rows.len()).sum::<usize>() as f64;
    let quantile = |share: f64| {
        let mut seen = 0;
        let found = sorted.iter().find(|(_, rows)| {
            seen += rows.len();
            seen as f64 >= share * total
        });
        found.map(|own| own.0).filter(|value| value.is_finite())
    };
    let mut cuts = Vec::from_iter(QUANTILES.into_iter().filter_map(quantile));
    // Two digits of the spread are kept, and a whole number stays as it is.
    let spread = cuts.last().zip(cuts.first()).map_or(0.0, |(high, low)| high - low);
    let digits = (1.0 - spread.log10().floor()).clamp(0.0, 300.0) as usize;
    cuts.iter_mut().for_each(|cut| *cut = format!("{cut:.digits$}").parse().unwrap_or(*cut));
    cuts.dedup();
    let lists = |some: &[(f64, &'a [u32])]| Vec::from_iter(some.iter().map(|own| own.1));
    let sides = |cut: f64| {
        let (below, above) = sorted.split_at(sorted.partition_point(|own| own.0 <= cut));
        [(Operand::AtMost(cut), lists(below)), (Operand::Above(cut), lists(above))]
    };
    cuts.into_iter().flat_map(sides).collect()
}

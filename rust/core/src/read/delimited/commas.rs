//! Tells decimal commas from commas that separate labels.

use crate::column::parse_decimal;

/// The digits on either side of a number's decimal comma.
pub fn around_comma(text: &str) -> Option<(&str, &str)> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let (whole, rest) = text.strip_prefix('-').unwrap_or(text).split_once(',')?;
    let fraction = rest.split(['e', 'E']).next()?;
    let is_number = parse_decimal(text).is_some();
    (is_digits(whole) && is_digits(fraction) && is_number).then_some((whole, fraction))
}

/// Whether values such as `0,25` are scores, rather than pairs of labels such as `0,1`.
pub fn has_decimal_commas<'a>(values: impl Iterator<Item = &'a str>) -> bool {
    let mut numbers = Vec::new();
    for value in values.filter(|value| !value.is_empty() && value.parse::<i64>().is_err()) {
        let Some(parts) = around_comma(value) else { return false };
        numbers.push(parts);
    }
    let is_zero = |digits: &str| digits.bytes().all(|digit| digit == b'0');
    let has_leading_zero = |digits: &str| digits.len() > 1 && digits.starts_with('0');
    let fractions: Vec<_> = numbers.iter().map(|n| n.1).filter(|part| !is_zero(part)).collect();
    // A file of pairs that is sorted by class also starts `0,`, but mostly with `0,0`.
    let are_probabilities = numbers.iter().all(|n| n.0 == "0" || n.0 == "1" && is_zero(n.1))
        && 2 * fractions.len() > numbers.len()
        && fractions.iter().any(|&fraction| fraction != "1");
    let are_padded = numbers.iter().any(|n| has_leading_zero(n.1))
        && !numbers.iter().any(|n| has_leading_zero(n.0));
    are_probabilities || are_padded
}

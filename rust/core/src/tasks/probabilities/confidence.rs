//! Turns the confidence in a predicted label into the score of the positive class.

use super::ScoreSpec;
use crate::column::Encoder;
use crate::labels::{Dictionary, Role};
use crate::prelude::*;

/// A row whose predicted label is missing gets a missing score.
pub fn orient(
    spec: &ScoreSpec,
    runtime: &Runtime,
    predicted: &Column,
    scores: &mut [f64],
) -> Result<(), BadValue> {
    let declared = spec.resolver.rules.labels.as_ref().and_then(|labels| labels.last());
    let declared = declared.filter(|last| !matches!(last.key(), Label::Int(-1 | 0)));
    let named = spec.pos_label.as_ref().or(declared);
    let positive = named.map_or(Label::Int(1), |label| spec.key(label));
    let encoder = Encoder::new(Dictionary::of_classes(spec.resolver.from_file), runtime.simd);
    let (seen, codes) = encoder.distinct(predicted, 0..scores.len())?;
    let (mut negative, mut are_positive) = (None, Vec::new());
    for (label, code) in seen.iter().zip(0..) {
        let resolved = spec.resolver.resolve(label);
        let key = spec.key(&resolved.spelling);
        let could_be_negative = key.kind() == positive.kind()
            && resolved.role == Role::Class
            && (named.is_some() || matches!(key, Label::Int(-1 | 0)));
        are_positive.push((resolved.role != Role::Missing).then_some(key == positive));
        if are_positive.last() == Some(&Some(false))
            && (spec.multilabel
                || !could_be_negative
                || *negative.get_or_insert(key.clone()) != key)
        {
            let problem = message!(
                "the predicted label {label} is neither the positive class {positive} nor the one other";
                "name the positive class with {POS_LABEL}, or rename it with {LABEL_MAP}. \
                 {CONFIDENCE_IN} takes only two classes"
            );
            let row = codes.iter().take_while(|&&own| own != code).count();
            return Err(BadValue::new(row, problem));
        }
    }
    if let Some(row) = scores.iter().position(|own| !spec.logits && own.min(1.0 - own) < 0.0) {
        let problem = message!(
            "the confidence {} is outside 0 to 1", scores[row];
            "divide percentages by 100, or give {LOGITS} for logits"
        );
        return Err(BadValue::new(row, problem));
    }
    for (score, code) in scores.iter_mut().zip(codes) {
        *score = match are_positive[code as usize] {
            None => f64::NAN,
            Some(true) => *score,
            Some(false) => f64::from(!spec.logits) - *score,
        };
    }
    Ok(())
}

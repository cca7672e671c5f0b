//! How far each class's F1 differs between two systems, for all classes in one pass.
//!
//! Each class gets the default paired test, from the units that have a part in it.

use super::{Outcomes, Ratio, SlotLayout};
use crate::prelude::*;
use crate::stats::{Influence, Pair, Units};

/// One class. All is NaN if neither system has it.
#[derive(Clone, Copy)]
pub struct Move {
    pub support: f64,
    pub scores: [f64; 2],
    /// Of the first score less the second.
    pub bounds: [f64; 2],
    /// Two-sided.
    pub p_value: f64,
}

/// What one kind of unit adds to the numerator and the denominator of a class's F1 in each system.
struct ClassPart {
    label: usize,
    kind: usize,
    amounts: [[f64; 2]; 2],
}

/// Every kind's part in every class, class by class.
fn parts(
    runtime: &Runtime,
    units: &Units,
    layout: &SlotLayout,
    f1: Ratio,
) -> Result<Vec<ClassPart>> {
    let mut parts = Vec::new();
    for kind in 0..units.kinds.len() {
        runtime.check_at(kind)?;
        let mut sides = [0, 1].map(|system| layout.changes(units, kind, system).peekable());
        while let Some(label) = sides.iter_mut().filter_map(|side| Some(side.peek()?.0)).min() {
            let amounts = sides.each_mut().map(|side| {
                side.next_if(|next| next.0 == label).map_or([0.0; 2], |next| f1.parts(next.1))
            });
            parts.push(ClassPart { label, kind, amounts });
        }
    }
    runtime.sort_by(&mut parts, |x, y| (x.label, x.kind).cmp(&(y.label, y.kind)))?;
    Ok(parts)
}

/// The move of each of the first `classes` labels, from the units of two systems.
pub fn f1_moves(
    runtime: &Runtime,
    (units, layout): (&Units, &SlotLayout),
    classes: usize,
    confidence: f64,
) -> Result<Vec<Move>> {
    let (f1, none) = (Ratio::f_beta(1.0), [f64::NAN; 2]);
    let mut moves =
        vec![Move { support: f64::NAN, scores: none, bounds: none, p_value: f64::NAN }; classes];
    let unseen =
        if units.grouped { units.mass() / units.rows as f64 } else { units.typical_mass() };
    let parts = parts(runtime, units, layout, f1)?;
    for (index, own) in parts.chunk_by(|x, y| x.label == y.label).enumerate() {
        if index % 64 == 0 {
            runtime.check()?;
        }
        let label = own[0].label;
        let outcomes = [0, 1].map(|system| {
            let sums = &units.totals[units.slots(system)][3 * label..];
            Outcomes { tp: sums[0], fp: sums[1], fn_: sums[2], tn: 0.0 }
        });
        let (scores, totals) =
            (outcomes.map(|own| f1.value(own, 0.0)), outcomes.map(|own| f1.parts(own)[1]));
        if label >= classes || totals == [0.0; 2] {
            continue;
        }
        let (mut systems, mut multiplicity) = (<[Influence; 2]>::default(), Vec::new());
        for ClassPart { kind, amounts, .. } in own {
            let kind = units.kinds[*kind];
            // A second entry carries the variance of the kind's weights.
            for scale in [1.0, kind.weight_variance.sqrt()].into_iter().filter(|&scale| scale > 0.0)
            {
                for (side, system) in systems.iter_mut().enumerate() {
                    let ([above, below], rest) = (amounts[side], totals[side] - amounts[side][1]);
                    let is_defined = rest > 1e-9 * totals[side];
                    let influence =
                        if is_defined { (above - scores[side] * below) / rest } else { 0.0 };
                    let known = if totals[side] > 0.0 { side } else { 1 - side };
                    system.values.push(scale * influence);
                    system.leverages.push(scale * amounts[known][1] / totals[known]);
                }
                multiplicity.push(kind.multiplicity as f64);
            }
        }
        // One more row as a hit, less the same as a miss.
        let swings = [0, 1].map(|side| {
            let (above, below) = (scores[side] * totals[side], totals[side]);
            (above + 2.0 * unseen) / (below + 2.0 * unseen) - above / (below + unseen)
        });
        let difference = scores[0] - scores[1];
        let (systems, grouped) = (systems.each_ref(), units.grouped);
        let pair = Pair { difference, systems, multiplicity: &multiplicity, grouped };
        let contrast = pair.contrast(swings[0].max(swings[1]), runtime.simd);
        let [low, high] = contrast.limits((1.0 - confidence) / 2.0);
        let two_sided = |[greater, less]: [f64; 2]| (2.0 * greater.min(less)).min(1.0);
        let p_value = contrast.p_values.map_or(f64::NAN, two_sided);
        let bounds = [low.max(-1.0), high.min(1.0)];
        moves[label] = Move { support: outcomes[0].support(), scores, bounds, p_value };
    }
    Ok(moves)
}

//! The joint rows of a comparison as the user sees them: a [`View`] of every system at once.

use super::class_order::Use;
use super::{LabelState, View};
use crate::labels::Role;
use crate::prelude::*;
use crate::tally::storage::TRUTH;
use crate::tally::{JointRow, JointRows, Storage};

pub struct JointView {
    /// The view of the first system, but with the labels of all.
    pub view: View,
    /// The rows whose truth is not skipped, coded by position in the view's labels.
    storage: Storage,
    /// Whether `missing="drop"` takes a row from some systems, so that pairs differ in their rows.
    pub drops_predictions: bool,
}

impl JointView {
    /// `None` if the state keeps a table for each pair.
    pub fn of(runtime: &Runtime, state: &LabelState) -> Result<Option<Self>> {
        let tally = state.tally(runtime)?;
        let Some(rows) = tally.storage.joint() else { return Ok(None) };
        let (label_index, resolver) = (state.spec.index_of(&tally)?, state.spec.resolver.clone());
        let role = |code: u32| label_index.known[code as usize].role;
        let is_counted = |row: &JointRow| !resolver.skips(role(row.key[TRUTH]), Role::Class);
        let mut uses = vec![Use::None; tally.labels.len()];
        for row in rows.iter().filter(is_counted) {
            row.key[TRUTH + 1..].iter().for_each(|&pred| uses[pred as usize] = Use::Predicted);
        }
        let mut predicted = (0..).zip(&uses).filter(|(_, how)| **how == Use::Predicted);
        let drops_predictions = predicted.any(|(code, _)| resolver.skips(Role::Class, role(code)));
        rows.iter().filter(is_counted).for_each(|row| uses[row.key[TRUTH] as usize] = Use::True);

        let (view, codes) =
            View::new(runtime, resolver.clone(), &label_index, tally.clone(), [0, 0], uses)?;
        let storage = if view.skipped() == 0 && (0..).zip(&codes).all(|(i, code)| i == *code) {
            tally.storage.clone()
        } else {
            let recode =
                |key: &mut [u32]| key[TRUTH..].iter_mut().for_each(|c| *c = codes[*c as usize]);
            let counted = (0..rows.len()).filter(|&index| is_counted(&rows.get(index)));
            rows.part(counted)?.recoded(runtime, recode)?.into()
        };
        Ok(Some(Self { view, storage, drops_predictions }))
    }

    pub fn rows(&self) -> &JointRows {
        self.storage.joint().expect("it was made of joint rows")
    }
}

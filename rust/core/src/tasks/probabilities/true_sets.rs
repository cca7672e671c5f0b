//! Reads a block's true labels into a bit for each column of scores.

use super::ScoreSpec;
use super::columns::ScoreColumns;
use super::label_sets::insert;
use super::validate::SKIPPED;
use crate::labels::MissingRule;
use crate::prelude::*;
use crate::tasks::items::Namer;
use crate::tasks::multilabel::{SetForm, SetReader, column_names};
use crate::tasks::state::Block;

#[derive(Default)]
pub struct TrueSets {
    pub reader: SetReader,
    namer: Namer,
    /// The column of each label's key, and of each code of `namer`.
    by_key: HashMap<Label, usize>,
    by_code: Vec<usize>,
    /// So many words for each row of the block.
    words: usize,
    bits: Vec<u64>,
}

impl TrueSets {
    pub fn new(spec: &ScoreSpec, runtime: &Runtime) -> Self {
        let (reader, namer) = (SetReader::new(runtime.simd), Namer::new(spec.resolver.clone()));
        Self { reader, namer, ..Self::default() }
    }

    /// The sets of some rows of the block. It is empty if none was read.
    #[inline(always)]
    pub fn of(&self, offsets: Range<usize>) -> &[u64] {
        &self.bits[offsets.start * self.words..offsets.end * self.words]
    }

    /// Fills `truth` with 0, or with [`SKIPPED`] where the set is missing.
    pub fn read(
        &mut self,
        spec: &ScoreSpec,
        column: &Column,
        block: &Block,
        columns: &ScoreColumns,
        truth: &mut [u32],
    ) -> Result<(), BadValue> {
        let names = column_names(block.batch.preds.iter());
        let form = SetForm { thresholds: None, indicators: spec.sets.indicators, names };
        self.reader.read(column, block.rows.clone(), form, &mut self.namer)?;
        self.match_labels(spec, block, columns)?;
        self.words = columns.count.div_ceil(64);
        self.bits.clear();
        self.bits.resize(truth.len() * self.words, 0);
        for (offset, (truth, set)) in
            truth.iter_mut().zip(self.bits.chunks_mut(self.words)).enumerate()
        {
            let codes = self.reader.row(offset);
            if codes.is_none() && spec.resolver.rules.missing == MissingRule::Error {
                let problem = message!(
                    "the truth is missing";
                    "if the row has no labels, give an empty list. {MISSING_DROP} skips such rows"
                );
                return Err(BadValue::new(block.rows.start + offset, problem));
            }
            *truth = if codes.is_some() { 0 } else { SKIPPED };
            codes.into_iter().flatten().for_each(|&code| insert(set, self.by_code[code as usize]));
        }
        Ok(())
    }

    /// Finds the column of each label that is new in this block.
    fn match_labels(
        &mut self,
        spec: &ScoreSpec,
        block: &Block,
        columns: &ScoreColumns,
    ) -> Result<(), BadValue> {
        if self.by_key.is_empty() {
            self.by_key.extend(columns.classes.iter().map(|label| spec.key(label)).zip(0..));
        }
        // Several columns of the truth may have been renamed to one label.
        let width = self.reader.columns.len();
        if width > 0 && width < columns.count {
            let problem = message!(
                "the truth has {width} columns, but the scores have {}", columns.count;
                "give both a column for each label"
            );
            return Err(BadValue::new(block.rows.start, problem));
        }
        for (code, class) in self.namer.classes.iter().enumerate().skip(self.by_code.len()) {
            let Some(&place) = self.by_key.get(&spec.key(&class.spelling)) else {
                let has_it = |&offset: &usize| {
                    self.reader.row(offset).is_some_and(|own| own.contains(&(code as u32)))
                };
                let problem = message!(
                    "the true label {} has no column of scores, which are for {}",
                    class.spelling, some_of(&*columns.classes);
                    "give each label a column, and name those of an array, in order, with \
                     {LABELS}. If this is several labels, give the {SEPARATOR} between them"
                );
                let offset = (0..block.rows.len()).find(has_it).unwrap_or(0);
                return Err(BadValue::new(block.rows.start + offset, problem));
            };
            self.by_code.push(place);
        }
        Ok(())
    }
}

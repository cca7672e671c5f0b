//! Where one thread puts the marks of its rows.

use super::counts::{ItemCounts, Piece, ROOMY};
use super::log::{DROPPED, FAILED, Log, Row};
use super::{Class, Item, Matcher, Namer};
use crate::labels::{MissingRule, Resolver};
use crate::prelude::*;
use crate::tally::{JointBuilder, JointRow, Sums};
use crate::tasks::state::Block;

/// Stands for the side that a remark is not about.
pub const NO_CLASS: u32 = u32::MAX;

/// What listing a row needs beside its marks: its place in the batch, and each system's entities.
pub struct Traced {
    pub row: usize,
    pub entities: Vec<(usize, Item)>,
}

#[derive(Default)]
pub struct Recorder {
    /// One for each row, if they are to be listed.
    trace: Option<Vec<Traced>>,
    pub namer: Namer,
    /// The codes of a matrix's columns, which are classes even if no row has them.
    pub columns: Vec<u32>,
    systems: usize,
    /// For each slice, its rows and its remarks.
    slices: Vec<(Log, JointBuilder)>,
    /// The slice and the sums of the row that is being added.
    current: (usize, Sums),
    /// About how many words were added since the logs were last settled, and how many may be.
    added: usize,
    room: usize,
}

impl Recorder {
    pub fn new(resolver: Arc<Resolver>, systems: usize) -> Self {
        Self { namer: Namer::new(resolver), systems, room: ROOMY, ..Self::default() }
    }

    /// Equal rows are added up only once the logs are large, and only if that saves much.
    pub(super) fn start_block(&mut self, runtime: &Runtime, block: &Block) -> Result<()> {
        let blank = || (Log::new(self.systems), JointBuilder::new(4, 1));
        self.slices.resize_with(block.slice_count, blank);
        if self.added > self.room {
            let sizes = |size: fn(&Log) -> usize| self.slices.iter().map(|own| size(&own.0)).sum();
            let (now, settled): (usize, usize) = (sizes(Log::size), sizes(Log::settled_size));
            if 3 * settled < 2 * now {
                for (log, _) in &mut self.slices {
                    *log = log.settled(runtime)?;
                }
            }
            (self.added, self.room) = (0, ROOMY.max(3 * settled.min(now)));
        }
        let extras =
            2 * usize::from(block.groups.is_some()) + 6 * usize::from(!block.amounts.are_plain());
        self.added += extras * block.rows.len();
        Ok(())
    }

    /// In place of [`Self::start_block`]: forgets all rows, and traces those of this block.
    pub(super) fn start_trace(&mut self, runtime: &Runtime, block: &Block) -> Result<()> {
        (self.slices, self.added, self.trace) = (Vec::new(), 0, Some(Vec::new()));
        self.start_block(runtime, block)
    }

    pub(super) fn traced(&self) -> impl Iterator<Item = (Row<'_>, &Traced)> {
        self.slices[0].0.rows().zip(self.trace.iter().flatten())
    }

    /// Notes one system's entities in this row, if it is traced.
    #[inline(always)]
    pub fn trace(&mut self, system: usize, entities: impl Iterator<Item = Item>) {
        if let Some(last) = self.trace.as_mut().and_then(|trace| trace.last_mut()) {
            last.entities.extend(entities.map(|entity| (system, entity)));
        }
    }

    /// Starts a row, which then takes one [`Self::outcome`] for each system.
    #[inline(always)]
    pub fn open_row(&mut self, block: &Block, offset: usize) -> Result<()> {
        if let Some(trace) = &mut self.trace {
            trace.push(Traced { row: block.rows.start + offset, entities: Vec::new() });
        }
        let sums = block.sums(offset);
        self.current = (block.slice(offset), sums.unwrap_or(Sums::unweighted(1)));
        self.slices[self.current.0].0.open_row(block.groups.map(|groups| groups[offset]), sums)
    }

    /// For a row whose truth is missing, in place of [`Self::open_row`].
    pub fn skip_row<M: Matcher>(&self, row: usize) -> Result<()> {
        if self.namer.resolver.rules.missing != MissingRule::Error {
            return Ok(());
        }
        let problem = message!(
            "the truth is missing"; "{}. {MISSING_DROP} skips such rows", M::IF_EMPTY
        );
        Err(BadValue::new(row, problem).in_field(Field::Truth))
    }

    /// Adds the next system's marks, which `write` appends in order. `state` is 0 for a prediction.
    #[inline(always)]
    pub fn outcome(&mut self, state: u32, write: impl FnOnce(&mut Vec<u32>)) {
        let words = &mut self.slices[self.current.0].0.words;
        let start = words.len();
        words.push(0);
        write(words);
        words[start] = state | (words.len() - start - 1) as u32;
        self.added += words.len() - start;
    }

    /// For a missing prediction, in place of [`Self::outcome`]. If it counts as wrong, `all_missed`
    /// appends the marks, and the result is true.
    pub fn no_outcome<M: Matcher>(
        &mut self,
        (system, row): (usize, usize),
        all_missed: impl FnOnce(&mut Vec<u32>),
    ) -> Result<bool> {
        let rule = self.namer.resolver.rules.missing;
        match rule {
            MissingRule::Drop => self.outcome(DROPPED, |_| {}),
            MissingRule::Wrong => self.outcome(FAILED, all_missed),
            MissingRule::Error => {
                let problem = message!(
                    "the prediction is missing";
                    "{}. {MISSING_WRONG} counts such rows as wrong, and {MISSING_DROP} skips them",
                    M::IF_EMPTY
                );
                return Err(BadValue::new(row, problem).in_field(Field::Pred(system)));
            }
        }
        Ok(rule == MissingRule::Wrong)
    }

    /// Counts something about a true and a predicted class that no metric needs.
    #[inline(always)]
    pub fn remark(&mut self, system: usize, kind: u32, [truth, pred]: [u32; 2]) -> Result<()> {
        let (slice, Sums { rows, mass, .. }) = self.current;
        let row = JointRow { key: &[system as u32, kind, truth, pred], count: rows, sums: &[mass] };
        self.slices[slice].1.add(row)
    }

    pub(super) fn finish(self, runtime: &Runtime) -> Result<Vec<ItemCounts>> {
        let classes: Arc<[Class]> = self.namer.classes.into();
        let columns: Arc<[Class]> =
            self.columns.iter().map(|&code| classes[code as usize].clone()).collect();
        let is_typed = !self.namer.resolver.from_file;
        let example = classes.first().filter(|_| is_typed).map(|first| first.spelling.clone());
        let each = self.slices.into_iter().map(|(log, remarks)| {
            let piece = Piece { classes: classes.clone(), log, remarks: remarks.finish(runtime)? };
            let (pieces, columns, example) = (vec![piece.into()], columns.clone(), example.clone());
            Ok(ItemCounts { pieces, columns, example, room: self.room })
        });
        each.collect()
    }
}

//! The rows of one slice, in pieces that are joined only when that is needed or pays.

use super::log::Log;
use super::{Class, NO_CLASS, Namer, mark};
use crate::labels::mixed_kinds;
use crate::prelude::*;
use crate::stats::Sums;
use crate::store::{Reader, Writer};
use crate::tally::{JointBuilder, JointRow, JointRows, Part};
use crate::tasks::state::{Kept, Layout};

/// Logs of up to this many words are not worth the time that it takes to add up equal rows.
pub(super) const ROOMY: usize = 1 << 22;
const MOST_PIECES: usize = 32;

/// Rows, with the classes that their codes stand for.
pub struct Piece {
    pub classes: Arc<[Class]>,
    pub log: Log,
    /// The count and the mass of each (system, kind, true class, predicted class).
    pub remarks: JointRows,
}

#[derive(Clone, Default)]
pub struct ItemCounts {
    pub(super) pieces: Vec<Arc<Piece>>,
    /// The columns of the matrices that were counted. They are sorted if those disagreed.
    pub(crate) columns: Arc<[Class]>,
    /// A label from memory, where numbers and text must not be mixed.
    pub(super) example: Option<Label>,
    /// How large the pieces may grow.
    pub(super) room: usize,
}

impl ItemCounts {
    /// One piece with the distinct rows of these systems, whose classes are those in use, sorted.
    ///
    /// With `complete`, the rows that any of them has no prediction for are left out.
    pub(super) fn joined(
        &self,
        runtime: &Runtime,
        systems: &[usize],
        complete: bool,
    ) -> Result<Piece> {
        let (mut namer, mut log) = (Namer::default(), Log::new(systems.len()));
        let (mut remarks, mut outcomes) = (JointBuilder::new(4, 1), Vec::new());
        for piece in &self.pieces {
            runtime.check()?;
            let mut codes = vec![NO_CLASS; piece.classes.len()];
            let mut recode = |class: u32| match codes.get_mut(class as usize) {
                Some(code @ &mut NO_CLASS) => {
                    *code = namer.add(&piece.classes[class as usize]);
                    *code
                }
                known => known.map_or(NO_CLASS, |code| *code),
            };
            for row in piece.log.rows() {
                outcomes.clear();
                outcomes.extend(row.outcomes());
                let chosen = systems.iter().map(|&system| outcomes[system]);
                if complete && chosen.clone().any(|outcome| outcome.is_dropped()) {
                    continue;
                }
                log.open_row((!piece.log.groups.is_empty()).then_some(row.group), Some(row.sums))?;
                for outcome in chosen {
                    log.words.push(outcome.0[0]);
                    log.words.extend(outcome.marks().iter().map(|m| mark(recode(m / 3), m % 3)));
                }
            }
            for (place, &system) in (0..).zip(systems) {
                for own in piece.remarks.starting_with(system as u32).map(|i| piece.remarks.get(i))
                {
                    let key = [place, own.key[1], recode(own.key[2]), recode(own.key[3])];
                    remarks.add(JointRow { key: &key, ..own })?;
                }
            }
        }
        let mut order = Vec::from_iter(namer.classes.into_iter().zip(0_usize..));
        runtime.sort_by(&mut order, Ord::cmp)?;
        let mut ranks = vec![0; order.len()];
        (0..).zip(&order).for_each(|(rank, (_, code))| ranks[*code] = rank);
        log.rank_classes(&ranks);
        let remarks = remarks.rows.recoded(runtime, |key| {
            for class in &mut key[2..] {
                *class = ranks.get(*class as usize).copied().unwrap_or(NO_CLASS);
            }
        })?;
        let classes = order.into_iter().map(|(class, _)| class).collect();
        Ok(Piece { classes, log: log.settled(runtime)?, remarks })
    }

    pub(super) fn all_systems(&self) -> Vec<usize> {
        Vec::from_iter(0..self.pieces.first().map_or(0, |first| first.log.systems))
    }

    /// Each row's group and sums, and the mark that the first system has for one class, if any.
    pub fn marks_of<'a>(
        &'a self,
        key: &'a Label,
    ) -> impl Iterator<Item = (u64, Sums, Option<u32>)> + 'a {
        self.pieces.iter().flat_map(move |piece| {
            let class = piece.classes.iter().position(|class| class.key == *key);
            let rows = piece.log.rows().filter(|row| !row.outcome(0).is_dropped());
            rows.map(move |row| {
                let mut marks = row.outcome(0).marks().iter();
                let own = marks.find(|&&mark| Some(mark as usize / 3) == class);
                (row.group, row.sums, own.map(|mark| mark % 3))
            })
        })
    }

    pub(super) fn read(input: &mut Reader, layout: Layout, sets: bool, kinds: u32) -> Result<Self> {
        let class = |input: &mut Reader| {
            let key = input.label()?;
            Reader::require(matches!(key, Label::Int(_) | Label::Text(_)))?;
            Ok(Class { spelling: input.option(Reader::label)?.unwrap_or(key.clone()), key })
        };
        let (columns, classes) = (input.list(class)?, input.list(class)?);
        Reader::require(classes.is_sorted_by(|a, b| a.key < b.key))?;
        let example = input.option(Reader::label)?;
        let log = Log::read(input, layout, classes.len(), sets)?;
        let remarks = JointRows::read(input)?;
        Reader::require((remarks.width, remarks.lanes) == (4, 1))?;
        let is_class = |&class: &u32| class == NO_CLASS || (class as usize) < classes.len();
        Reader::require(remarks.iter().all(|JointRow { key, sums, .. }| {
            let is_known = (key[0] as usize) < layout.systems && key[1] < kinds;
            is_known && key[2..].iter().all(is_class) && sums[0] >= 0.0
        }))?;
        let (room, classes) = (ROOMY.max(2 * log.size()), classes.into());
        let pieces = vec![Piece { classes, log, remarks }.into()];
        Ok(Self { pieces, columns: columns.into(), example, room })
    }
}

impl Part for ItemCounts {
    fn size(&self) -> usize {
        self.pieces.iter().map(|piece| 1 + piece.log.size()).sum()
    }

    fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        self.check_fits(other)?;
        let columns = match (&self.columns, &other.columns) {
            (own, others) | (others, own) if others.is_empty() || own == others => own.clone(),
            (own, others) => {
                let mut all = [&own[..], others].concat();
                runtime.sort_by(&mut all, Ord::cmp)?;
                all.dedup_by(|a, b| a.key == b.key);
                all.into()
            }
        };
        let pieces = [&self.pieces[..], &other.pieces].concat();
        let example = self.example.iter().chain(&other.example).min().cloned();
        let sum = Self { pieces, columns, example, room: self.room.max(other.room) };
        match sum.pieces.len() > MOST_PIECES || sum.size() > runtime.threads.max(2) * sum.room {
            true => sum.select(runtime, &sum.all_systems()),
            false => Ok(sum),
        }
    }

    fn check_fits(&self, other: &Self) -> Result<()> {
        match (&self.example, &other.example) {
            (Some(own), Some(other)) if own.kind() != other.kind() => {
                Err(Error::input(mixed_kinds(other, own)))
            }
            _ => Ok(()),
        }
    }
}

impl Kept for ItemCounts {
    fn select(&self, runtime: &Runtime, systems: &[usize]) -> Result<Self> {
        let piece = self.joined(runtime, systems, false)?;
        let room = ROOMY.max(2 * piece.log.size());
        Ok(Self { pieces: vec![piece.into()], room, ..self.clone() })
    }

    fn write(&self, runtime: &Runtime, out: &mut Writer) -> Result<()> {
        let piece = self.joined(runtime, &self.all_systems(), false)?;
        for classes in [&self.columns, &piece.classes] {
            out.list(&**classes, |out, class| {
                out.label(&class.key);
                out.list(Some(&class.spelling).filter(|own| **own != class.key), Writer::label);
            });
        }
        out.list(&self.example, Writer::label);
        piece.log.write(out);
        piece.remarks.write(out);
        Ok(())
    }

    fn regrouped(&self, runtime: &Runtime, flipped: u64) -> Result<Self> {
        let mut piece = self.joined(runtime, &self.all_systems(), false)?;
        piece.log.groups.iter_mut().for_each(|group| *group ^= flipped);
        Ok(Self { pieces: vec![piece.into()], ..self.clone() })
    }

    fn cells(&self, runtime: &Runtime) -> Result<Option<Vec<Sums>>> {
        let piece = self.joined(runtime, &self.all_systems(), true)?;
        Ok(Some(piece.log.rows().map(|row| row.sums).collect()))
    }
}

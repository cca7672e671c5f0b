//! Gives each distinct label a dense code, in order of arrival.

use super::{Wholes, combination};
use crate::prelude::*;

/// Codes must fit the 24 bits that a cell keeps for each label.
pub const MAX_LABELS: usize = 16_000_000;

/// Up to this many labels are added without checking that there is memory for them.
const STRIDE: usize = 1 << 10;

#[derive(Default)]
pub struct Dictionary {
    labels: Vec<Label>,
    pub(crate) wholes: Wholes,
    others: HashMap<Label, u32>,
    from_file: bool,
    holds: Holds,
    /// Once there are more `others` than this, the memory for their text is checked again.
    checked: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Holds {
    #[default]
    Classes,
    Groups,
    Slices,
}

impl Dictionary {
    /// A dictionary of truths and predictions. With `from_file`, text is read as
    /// [`Label::from_cell`] does.
    pub fn of_classes(from_file: bool) -> Self {
        Self { from_file, ..Self::default() }
    }

    pub fn of_groups(from_file: bool) -> Self {
        Self { from_file, holds: Holds::Groups, ..Self::default() }
    }

    pub fn of_slices(from_file: bool) -> Self {
        Self { from_file, holds: Holds::Slices, ..Self::default() }
    }

    /// Whether the tables are large enough for their growth to need [`Self::make_room`].
    pub fn is_large(&self) -> bool {
        self.labels.len() >= STRIDE
    }

    /// Makes room for `more` labels, so that coding them cannot run out of memory.
    pub fn make_room(&mut self, more: usize) -> crate::Result<()> {
        memory::try_reserve(&mut self.labels, more)?;
        self.wholes.make_room(more)?;
        if self.others.len() > self.checked {
            self.checked = self.others.len() + 2 * STRIDE;
            memory::check_headroom(0)?;
        }
        memory::try_reserve_map(&mut self.others, more)
    }

    /// The code of `label`, or what is wrong with it.
    pub fn code(&mut self, label: &Label) -> Result<u32, Message> {
        let label = match label {
            // A fraction must still be refused as a class, whatever it came from.
            Label::Fraction(_) if self.holds == Holds::Classes => {
                return Err(message!(
                    "{label} is not a whole number, so it is no label";
                    "if the values are scores, give {THRESHOLD} (one score per row) or one column \
                     of scores per class. {AS_PROBABILITIES} (hm.Probabilities) judges the scores \
                     themselves"
                )
                .of(Kind::Fraction));
            }
            _ if self.from_file && self.holds == Holds::Slices => combination::as_in_file(label),
            _ if self.from_file => label.as_in_file(),
            _ => label.clone(),
        };
        self.code_as_it_is(label)
    }

    fn code_as_it_is(&mut self, label: Label) -> Result<u32, Message> {
        let known = match label {
            Label::Int(value) => self.wholes.get(value),
            _ => self.others.get(&label).copied(),
        };
        if let Some(code) = known {
            return Ok(code);
        }
        if label == Label::Missing && self.holds == Holds::Groups {
            return Err(message!("the group is missing"; "every row needs one"));
        }
        let limit = if self.holds == Holds::Groups { i32::MAX as usize } else { MAX_LABELS };
        if self.labels.len() == limit {
            return Err(message!(
                "there are more than {limit} distinct values"; "check that this is not an id column"
            ));
        }
        let code = self.labels.len() as u32;
        match label {
            Label::Int(value) => self.wholes.insert(value, code),
            _ => _ = self.others.insert(label.clone(), code),
        }
        memory::reserve(&mut self.labels, 1);
        self.labels.push(label);
        Ok(code)
    }

    /// Adds the labels of `other`, and returns their codes here.
    pub fn absorb(&mut self, runtime: &Runtime, other: Self) -> crate::Result<Vec<u32>> {
        let mut codes = memory::try_with_capacity(other.labels.len())?;
        for (index, label) in other.labels.iter().enumerate() {
            if index % STRIDE == 0 && self.is_large() {
                runtime.check()?;
                self.make_room(STRIDE)?;
            }
            if let Some(Label::Int(later)) = other.labels.get(index + Wholes::AHEAD) {
                self.wholes.prefetch(*later);
            }
            codes.push(self.code_as_it_is(label.clone()).map_err(Error::input)?);
        }
        Ok(codes)
    }

    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    pub fn into_labels(self) -> Vec<Label> {
        self.labels
    }
}

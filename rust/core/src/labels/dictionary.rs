//! Gives each distinct label a dense code, in order of arrival.

use hashbrown::HashMap;

use super::Label;

/// Codes must fit the 24 bits that a cell keeps for each label.
pub const MAX_LABELS: usize = 16_000_000;

#[derive(Default)]
pub struct Dictionary {
    labels: Vec<Label>,
    codes: HashMap<Label, u32>,
    from_file: bool,
    holds: Holds,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Holds {
    #[default]
    Classes,
    Groups,
    Slices,
}

impl Dictionary {
    /// For truths and predictions. With `from_file`, text is read as [`Label::from_cell`] does.
    pub fn of_classes(from_file: bool) -> Self {
        Self { from_file, ..Self::default() }
    }

    pub fn of_groups(from_file: bool) -> Self {
        Self { from_file, holds: Holds::Groups, ..Self::default() }
    }

    pub fn of_slices(from_file: bool) -> Self {
        Self { from_file, holds: Holds::Slices, ..Self::default() }
    }

    /// The code of `label`, or what is wrong with it.
    pub fn code(&mut self, label: &Label) -> Result<u32, String> {
        let label = match label {
            // A fraction must still be refused as a class, whatever it came from.
            Label::Fraction(_) if self.holds == Holds::Classes => {
                return Err(format!(
                    "{label} is not a whole number, so it is no label. If the values are scores, \
                     give threshold= (one score per row) or one column of scores per class"
                ));
            }
            Label::Missing if self.holds == Holds::Groups => {
                return Err("the group is missing; every row needs one".into());
            }
            _ if self.from_file => label.as_in_file(),
            _ => label.clone(),
        };
        if let Some(&code) = self.codes.get(&label) {
            return Ok(code);
        }
        if label == Label::Missing && self.holds == Holds::Groups {
            return self.code(&label);
        }
        let limit = if self.holds == Holds::Groups { i32::MAX as usize } else { MAX_LABELS };
        if self.labels.len() == limit {
            return Err(format!(
                "there are more than {limit} distinct values; check that this is not an id column"
            ));
        }
        let code = self.labels.len() as u32;
        self.labels.push(label.clone());
        self.codes.insert(label, code);
        Ok(code)
    }

    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    pub fn into_labels(self) -> Vec<Label> {
        self.labels
    }
}

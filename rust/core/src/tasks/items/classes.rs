//! Turns the items of rows into the codes of classes.

use crate::column::{Encoder, List};
use crate::labels::{MAX_LABELS, Resolved, Resolver, Role, mixed_kinds};
use crate::prelude::*;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub key: Label,
    /// Of several ways to write it, the one that sorts first.
    pub spelling: Label,
}

/// Gives classes dense codes, in order of arrival.
#[derive(Default)]
pub struct Namer {
    pub resolver: Arc<Resolver>,
    pub classes: Vec<Class>,
    codes: HashMap<Label, u32>,
}

impl Namer {
    pub fn new(resolver: Arc<Resolver>) -> Self {
        Self { resolver, ..Self::default() }
    }

    /// The code of a label once the rules are applied, or what is wrong with it.
    pub fn code(&mut self, label: &Label) -> Result<u32, Message> {
        if let Label::Fraction(_) = label {
            return Err(message!(
                "{label} is not a whole number, so it is no label";
                "if the values are scores, give {THRESHOLD}"
            ));
        }
        let from_file = self.resolver.from_file;
        let label = if from_file { label.as_in_file() } else { label.clone() };
        let Resolved { key, spelling, role } = self.resolver.resolve(&label);
        let first = self.classes.first().filter(|first| first.key.kind() != key.kind());
        match (role, first.filter(|_| !from_file)) {
            (Role::Missing, _) => Err(message!("one of the row's labels is missing"; "remove it")),
            (Role::Undeclared, _) => Err(message!(
                "{spelling} is not in {LABELS}, which lists {}",
                some_of(self.resolver.declared_classes());
                "add it there, or rename it with {LABEL_MAP}"
            )),
            (_, Some(first)) => Err(mixed_kinds(&spelling, &first.spelling)),
            _ if self.classes.len() == MAX_LABELS => Err(message!(
                "there are more than {MAX_LABELS} labels"; "check that this is not an id column"
            )),
            _ => Ok(self.add(&Class { key, spelling })),
        }
    }

    /// The code of a class that the rules have made already.
    pub fn add(&mut self, class: &Class) -> u32 {
        let code = *self.codes.entry(class.key.clone()).or_insert(self.classes.len() as u32);
        match self.classes.get_mut(code as usize) {
            None => self.classes.push(class.clone()),
            Some(known) if class.spelling < known.spelling => *known = class.clone(),
            Some(_) => {}
        }
        code
    }

    pub fn find(&self, key: &Label) -> Option<usize> {
        self.codes.get(key).map(|&code| code as usize)
    }
}

/// Fills `codes` with those of the plain items of `rows`, row after row.
pub fn encode_items(
    list: &List,
    rows: impl Iterator<Item = usize> + Clone,
    encoder: &mut Encoder,
    codes: &mut Vec<u32>,
) -> Result<(), BadValue> {
    codes.clear();
    let mut encode = |items: Range<usize>| {
        let start = codes.len();
        codes.resize(start + items.len(), 0);
        let outcome = match items.is_empty() {
            true => Ok(()),
            false => encoder.encode(&list.items, items.start, &mut codes[start..]),
        };
        outcome.map_err(|bad| {
            let holds = |&row: &usize| list.get(row).is_some_and(|own| own.contains(&bad.row));
            BadValue { row: rows.clone().find(holds).unwrap_or(0), ..bad }
        })
    };
    // Rows whose items follow each other are read in one go.
    let mut run = 0..0;
    for items in rows.clone().filter_map(|row| list.get(row)).filter(|items| !items.is_empty()) {
        if items.start != run.end {
            encode(std::mem::replace(&mut run, items.start..items.start))?;
        }
        run.end = items.end;
    }
    encode(run)
}

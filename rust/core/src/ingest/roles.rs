//! Decides which column of which table plays each part.

use crate::column::parse_decimal;
use crate::error::Field;
use crate::labels::Label;
use crate::read::Heading;
use crate::table::{Chooser, ColumnRef, PRED, TRUTH, Table};
use crate::{Result, refuse};

/// The columns that the user named. The truth and one system's predictions may be left out.
#[derive(Default)]
pub struct Request {
    pub truth: Option<ColumnRef>,
    pub preds: Vec<ColumnRef>,
    pub weight: Option<ColumnRef>,
    pub group: Option<ColumnRef>,
    pub slice: Option<ColumnRef>,
    pub id: Option<ColumnRef>,
    pub true_id: Option<ColumnRef>,
}

/// The columns of one table for each of its fields: one, unless they are scores.
pub type Roles = Vec<(Field, Vec<usize>)>;

pub fn option(field: Field) -> &'static str {
    match field {
        Field::Truth => "true",
        Field::Pred(_) => "pred",
        Field::Weight => "sample_weight",
        Field::Group => "groups",
        Field::Slice => "slices",
        Field::Document => "text",
    }
}

fn given(chooser: &mut Chooser, field: Field, column: &ColumnRef) -> Result<(Field, Vec<usize>)> {
    Ok((field, vec![chooser.given(&format!("{}=", option(field)), column)?]))
}

impl Request {
    /// Every column that was asked for by name.
    pub fn names(&self) -> Vec<String> {
        let singles =
            [&self.truth, &self.weight, &self.group, &self.slice, &self.id, &self.true_id];
        singles.into_iter().flatten().chain(&self.preds).filter_map(ColumnRef::name).collect()
    }

    fn extras(&self) -> impl Iterator<Item = (Field, &ColumnRef)> {
        let all = [
            (Field::Weight, &self.weight),
            (Field::Group, &self.group),
            (Field::Slice, &self.slice),
        ];
        all.into_iter().filter_map(|(field, column)| Some((field, column.as_ref()?)))
    }

    /// For a table that holds everything. The truth comes first.
    pub(super) fn roles_in_one(&self, table: &Table) -> Result<Roles> {
        let chooser = &mut table.chooser();
        if let Some(id) = &self.id {
            chooser.given("id=", id)?;
        }
        let preds =
            self.preds.iter().enumerate().map(|(system, column)| (Field::Pred(system), column));
        let named = self
            .truth
            .iter()
            .map(|column| (Field::Truth, column))
            .chain(preds)
            .chain(self.extras());
        let mut roles = named
            .map(|(field, column)| given(chooser, field, column))
            .collect::<Result<Roles>>()?;
        if table.columns.len() == 1 && (self.truth.is_none() || self.preds.is_empty()) {
            refuse!(
                "{} has one column; if the truth is in another file, give true_file=",
                table.name
            );
        }
        let parts = [
            (Field::Truth, &TRUTH, self.truth.is_none()),
            (Field::Pred(0), &PRED, self.preds.is_empty()),
        ];
        let open = parts.into_iter().filter(|(.., open)| *open);
        let usual = open.map(|(field, usual, _)| Ok((field, usual, chooser.usual(usual)?)));
        for (field, usual, found) in usual.collect::<Result<Vec<_>>>()? {
            let column = found.map_or_else(|| chooser.remaining(usual), Ok)?;
            roles.insert(usize::from(field != Field::Truth), (field, vec![column]));
        }
        Ok(roles)
    }

    /// For tables whose ids were set aside. With `answer_key`, the first holds only the truth.
    pub(super) fn roles_in_many(
        &self,
        tables: &[Table],
        choosers: &mut [Chooser],
        answer_key: bool,
    ) -> Result<Vec<Roles>> {
        let mut roles = vec![Roles::new(); tables.len()];
        for (field, column) in self.extras() {
            let home =
                choosers.iter_mut().position(|chooser| chooser.find(column).is_some()).unwrap_or(0);
            roles[home].push(given(&mut choosers[home], field, column)?);
        }
        let mut systems = 0..;
        for (index, (table, chooser)) in tables.iter().zip(&mut *choosers).enumerate() {
            let is_key = answer_key && index == 0;
            // A file of bare labels or scores has no column to be named.
            let bare = table.heading != Heading::Named && table.stored == 1;
            let scores =
                if is_key || !self.preds.is_empty() { None } else { score_columns(table, chooser) };
            let may_be_in_folders = !answer_key && table.stored < table.columns.len();
            let is_alone = chooser.candidates().len() < 2 && !may_be_in_folders;
            let truth = match &self.truth {
                Some(column) if is_key => Some(chooser.given("true=", column)?),
                None if is_key => Some(chooser.unaided(&TRUTH)?),
                _ if scores.is_some() || is_alone => None,
                Some(column) if !answer_key => chooser.find(column),
                // Even where it is not used, a truth must not be taken for the predictions.
                _ => chooser.usual(&TRUTH).unwrap_or(None).filter(|_| !answer_key),
            };
            roles[index].extend(truth.map(|column| (Field::Truth, vec![column])));
            let mut pred = || Field::Pred(systems.next().unwrap_or(0));
            if let Some(columns) = scores {
                roles[index].push((pred(), columns));
            } else if !is_key && (self.preds.is_empty() || (bare && self.preds.len() == 1)) {
                roles[index].push((pred(), vec![chooser.unaided(&PRED)?]));
            } else if !is_key {
                for column in &self.preds {
                    roles[index].push(given(chooser, pred(), column)?);
                }
            }
        }
        Ok(roles)
    }
}

/// The columns of a table that has no header and holds nothing but fractions.
fn score_columns(table: &Table, chooser: &Chooser) -> Option<Vec<usize>> {
    let columns = chooser.candidates();
    if table.heading == Heading::Named || columns.len() < 2 {
        return None;
    }
    let peeks: Vec<_> = columns.iter().map(|&column| table.peek(column)).collect();
    let numbers = peeks.iter().flatten().all(|value| parse_decimal(value).is_some());
    // A column of whole numbers above 1 is a label or an id, whatever stands beside it.
    let counts = |values: &Vec<String>| {
        let whole = |value: &String| {
            matches!(Label::from_cell(value), Label::Int(_)) && !value.contains(['.', 'e'])
        };
        values.iter().all(whole)
    };
    (numbers && !peeks.iter().any(counts)).then_some(columns)
}

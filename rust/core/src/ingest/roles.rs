//! Decides which columns of which table play each part.

use super::{ColumnRole, Schema, conll};
use crate::base::options::{self, marked};
use crate::column::{Shape, parse_decimal};
use crate::io::table::{Chooser, ColumnRef, Columns, Condition, TEXT};
use crate::io::{DOCSTART, Heading};
use crate::prelude::*;

/// The columns that the user named. The truth and one system's predictions may be left out.
#[derive(Default)]
pub struct Request {
    pub truth: Option<ColumnRef>,
    pub preds: Vec<ColumnRef>,
    pub weight: Option<ColumnRef>,
    pub frequency: Option<ColumnRef>,
    pub group: Option<ColumnRef>,
    pub slice: Option<ColumnRef>,
    /// In place of `slice`, columns whose names are kept with their values.
    pub named_slices: Vec<ColumnRef>,
    pub id: Option<ColumnRef>,
    pub true_id: Option<ColumnRef>,
    /// Whether rows pair up by position, whatever the columns are called.
    pub by_position: bool,
    pub conditions: Vec<Condition>,
    /// In a table of tokens, the columns that name each one's sentence.
    pub sentence: Option<ColumnRef>,
    /// The predicted labels whose confidence the scores are.
    pub confidence_in: Option<ColumnRef>,
    /// Whether the user said that the scores are no such confidence.
    pub are_positive_scores: bool,
}

/// The columns of one table for each of its fields.
pub type Roles = Vec<(Field, Columns)>;

/// The keyword that names a field's column.
pub fn keyword(field: Field) -> &'static str {
    match field {
        Field::Truth => "true",
        Field::Pred(_) => "pred",
        Field::Weight => "sample_weight",
        Field::Frequency => "frequency",
        Field::Group => "groups",
        Field::Slice(_) => "slices",
        Field::Document => "text",
        Field::Fingerprint => "",
    }
}

/// Takes the columns that the user named for a field.
fn given(
    schema: &Schema,
    chooser: &mut Chooser,
    field: Field,
    column: &ColumnRef,
) -> Result<(Field, Columns)> {
    let role = match field {
        Field::Truth => schema.truth,
        Field::Pred(_) => Some(schema.prediction),
        _ => None,
    };
    if let Some(role) = role {
        return Ok((field, chooser.several(role.usual.option, column)?));
    }
    let option = marked(&format!("{}=", keyword(field)));
    let index = chooser.given(&option, column)?;
    Ok((field, chooser.one(index)))
}

impl Request {
    /// Every column that was asked for by name.
    pub fn names(&self) -> Vec<String> {
        let values = [&self.truth, &self.weight, &self.frequency, &self.group, &self.slice];
        let layout = [&self.id, &self.true_id, &self.sentence, &self.confidence_in];
        let singles = values.into_iter().chain(layout).flatten();
        singles.chain(&self.preds).chain(&self.named_slices).filter_map(ColumnRef::name).collect()
    }

    fn extras(&self) -> impl Iterator<Item = (Field, &ColumnRef)> {
        let all = [
            (Field::Weight, &self.weight),
            (Field::Frequency, &self.frequency),
            (Field::Group, &self.group),
            (Field::Slice(0), &self.slice),
        ];
        let singles = all.into_iter().filter_map(|(field, column)| Some((field, column.as_ref()?)));
        singles.chain((0..).map(Field::Slice).zip(&self.named_slices))
    }

    /// Takes the columns `p_CLASS`, if the task reads a score for each class and none is named.
    ///
    /// They go before the usual names, or `p_true` could be taken for the truth.
    fn class_scores(&self, schema: &Schema, chooser: &mut Chooser) -> Result<Option<Columns>> {
        match self.preds.is_empty() && schema.prediction.shape == Shape::Matrix {
            true => chooser.class_scores(schema.prediction.usual),
            false => Ok(None),
        }
    }

    /// Chooses the columns of a table that holds every field.
    pub(super) fn roles_in_one(&self, schema: &Schema, chooser: &mut Chooser) -> Result<Roles> {
        let table = chooser.table;
        if let Some(id) = &self.id {
            chooser.several(options::ID, id)?;
        } else if !self.by_position {
            chooser.find(&ColumnRef::Name("id".into()));
        }
        let truth = self.truth.iter().map(|column| (Field::Truth, column));
        let named = self.extras().chain(truth).chain((0..).map(Field::Pred).zip(&self.preds));
        // `*` takes what is left once the other parts, named or usual, have their columns.
        let (stars, others): (Vec<_>, Vec<_>) = named.partition(|(_, column)| column.is_all());
        let mut roles = Roles::new();
        for (field, column) in others {
            roles.push(given(schema, chooser, field, column)?);
        }
        if table.heading == Heading::Conll {
            for (field, column) in stars {
                roles.push(given(schema, chooser, field, column)?);
            }
            return self.with_conll_tags(chooser, roles);
        }
        let lacks_a_name = self.truth.is_none() || self.preds.is_empty();
        if schema.truth.is_some() && table.columns.len() == 1 && lacks_a_name {
            refuse!(
                "{} has one column", table.name; "if the truth is in another file, give {TRUE_FILE}"
            );
        }
        let scores = self.class_scores(schema, chooser)?;
        let mut usual = Vec::new();
        if let (Some(role), None) = (schema.truth, &self.truth) {
            usual.push((Field::Truth, role, chooser.usual(role.usual)?));
        }
        if self.preds.is_empty() && scores.is_none() {
            let role = schema.prediction;
            usual.push((Field::Pred(0), role, chooser.usual(role.usual)?));
        }
        roles.extend(scores.map(|columns| (Field::Pred(0), columns)));
        for (field, column) in stars {
            roles.push(given(schema, chooser, field, column)?);
        }
        for (field, role, found) in usual {
            let column = found.map_or_else(|| chooser.remaining(role.usual, role.shape), Ok)?;
            roles.push((field, chooser.one(column)));
        }
        roles.sort_by_key(|(field, _)| *field);
        Ok(roles)
    }

    /// Adds the tags that were not named to the `roles` of a single CoNLL file.
    fn with_conll_tags(&self, chooser: &mut Chooser, mut roles: Roles) -> Result<Roles> {
        if self.preds.is_empty() {
            roles.push((Field::Pred(0), conll::tags(chooser, options::PRED)?));
        }
        if self.truth.is_none() {
            let preds = roles.iter().filter(|(field, _)| matches!(field, Field::Pred(_)));
            let Some(truth) = conll::truth(chooser, preds.map(|(_, columns)| columns)) else {
                refuse!(
                    "{} has no column of true tags before the predicted ones", chooser.table.name;
                    "if the truth is in another file, give {TRUE_FILE}. Else give its position \
                     with {TRUE}"
                );
            };
            roles.push((Field::Truth, truth));
        }
        roles.sort_by_key(|(field, _)| *field);
        Ok(roles)
    }

    /// Chooses the columns of tables whose ids were set aside. A true file comes first, if any.
    pub(super) fn roles_in_many(
        &self,
        schema: &Schema,
        choosers: &mut [Chooser],
        has_true_file: bool,
    ) -> Result<Vec<Roles>> {
        let mut roles = vec![Roles::new(); choosers.len()];
        for (field, column) in self.extras() {
            let has_it = |index: &usize| choosers[*index].locate("", column).is_ok();
            let mut homes: Vec<_> = (0..choosers.len()).filter(has_it).collect();
            // A position means another column in each table.
            // Each CoNLL file also has its own names for documents.
            let is_name = column.name().is_some_and(|name| {
                name.parse::<i64>().is_err() && !name.eq_ignore_ascii_case(DOCSTART)
            });
            homes.resize(if is_name { homes.len().max(1) } else { 1 }, 0);
            for home in homes {
                roles[home].push(given(schema, &mut choosers[home], field, column)?);
            }
        }
        // lm-evaluation-harness numbers its questions, and only their hashes show what they are.
        let hash = ColumnRef::Name("doc_hash".into());
        if choosers.iter().all(|chooser| chooser.locate("", &hash).is_ok()) && !self.by_position {
            for (chooser, roles) in choosers.iter_mut().zip(&mut roles) {
                roles.push(given(schema, chooser, Field::Fingerprint, &hash)?);
            }
        }
        let mut systems = (0..).map(Field::Pred);
        for (index, (chooser, roles)) in choosers.iter_mut().zip(&mut roles).enumerate() {
            if let Some(truth) = schema.truth.filter(|_| has_true_file && index == 0) {
                roles.push(match &self.truth {
                    Some(column) => given(schema, chooser, Field::Truth, column)?,
                    None if chooser.table.heading == Heading::Conll => {
                        (Field::Truth, conll::tags(chooser, options::TRUE)?)
                    }
                    None => (Field::Truth, chooser.unaided(truth.usual, Shape::Label)?),
                });
            } else {
                let own = self.roles_of_systems(schema, chooser, has_true_file, &mut systems)?;
                roles.extend(own);
            }
        }
        Ok(roles)
    }

    /// Chooses the columns of one of several tables, which has predictions and perhaps a truth.
    fn roles_of_systems(
        &self,
        schema: &Schema,
        chooser: &mut Chooser,
        has_true_file: bool,
        systems: &mut impl Iterator<Item = Field>,
    ) -> Result<Roles> {
        let table = chooser.table;
        let mut pred = || systems.next().unwrap_or(Field::Pred(0));
        if table.heading == Heading::Conll {
            let (truth, preds) = self.conll_tags_of_systems(chooser, has_true_file)?;
            let preds = preds.into_iter().map(|columns| (pred(), columns));
            return Ok(truth.map(|truth| (Field::Truth, truth)).into_iter().chain(preds).collect());
        }
        if self.preds.is_empty()
            && schema.prediction.shape != Shape::Number
            && let Some(scores) = score_columns(chooser)
        {
            return Ok(vec![(pred(), scores)]);
        }
        let scores = self.class_scores(schema, chooser)?;
        let may_be_in_folders = !has_true_file && table.stored < table.columns.len();
        let truth = match (schema.truth, &self.truth) {
            (None, _) => None,
            _ if scores.is_none() && chooser.candidates().len() < 2 && !may_be_in_folders => None,
            (_, Some(column)) if !has_true_file => chooser.several("", column).ok(),
            // Even where it is not used, a truth must not be taken for the predictions.
            (Some(role), _) => {
                chooser.usual(role.usual).unwrap_or(None).map(|column| chooser.one(column))
            }
        };
        let mut roles =
            Roles::from_iter(truth.clone().filter(|_| !has_true_file).map(|t| (Field::Truth, t)));
        if let Some(scores) = scores {
            roles.push((pred(), scores));
            return Ok(roles);
        }
        // A file of bare labels or scores has no column to be named.
        let is_bare = table.heading != Heading::Named && table.stored == 1;
        if !self.preds.is_empty() && (!is_bare || self.preds.len() > 1) {
            for column in &self.preds {
                roles.push(given(schema, chooser, pred(), column)?);
            }
            return Ok(roles);
        }
        let ColumnRole { usual, shape } = schema.prediction;
        let column = chooser.unaided(usual, shape)?;
        let name = &column.name;
        let may_be_text = TEXT.fit(name) > 0 || schema.sentences && usual.fit(name) == 0;
        if let Some(unused) = truth.filter(|_| has_true_file && may_be_text) {
            refuse!(
                at table.name.clone() =>
                "each of {}, {} could hold the predictions", quoted(&unused.name), quoted(name);
                "choose one with {PRED}"
            );
        }
        roles.push((pred(), column));
        Ok(roles)
    }

    /// The truth, if any, and the predictions of one of several CoNLL files.
    fn conll_tags_of_systems(
        &self,
        chooser: &mut Chooser,
        has_true_file: bool,
    ) -> Result<(Option<Columns>, Vec<Columns>)> {
        let is_bare = chooser.table.stored == 1 && self.preds.len() == 1;
        let preds = match self.preds.is_empty() || is_bare {
            true => vec![conll::tags(chooser, options::PRED)?],
            false => {
                let named = self.preds.iter().map(|column| chooser.several(options::PRED, column));
                named.collect::<Result<_>>()?
            }
        };
        let truth = match &self.truth {
            _ if has_true_file => None,
            // In a narrower file, the position of the truth may be that of the predictions.
            Some(column) => {
                let found = chooser.several("", column).ok();
                found.filter(|truth| preds.iter().all(|own| own.indexes != truth.indexes))
            }
            None => conll::truth(chooser, preds.iter()),
        };
        Ok((truth, preds))
    }
}

/// The columns of a table that holds nothing but fractions, and names them only by position.
fn score_columns(chooser: &Chooser) -> Option<Columns> {
    let (table, columns) = (chooser.table, chooser.candidates());
    let is_numbered =
        columns.iter().zip(0..).all(|(&column, at)| table.columns[column].parse() == Ok(at));
    if table.heading == Heading::Named && !is_numbered || columns.len() < 2 {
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
    (numbers && !peeks.iter().any(counts)).then(|| chooser.each_class(columns))
}

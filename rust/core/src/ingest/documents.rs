//! Reads documents, and the columns that go with them, in the order of the files.

use crate::base::options;
use crate::column::Shape;
use crate::io::table::{
    Chooser, ColumnRef, Condition, LABEL, PRED, TEXT, Table, is_usual, may_be_id,
};
use crate::io::{Heading, Options, Shard};
use crate::prelude::*;

const BATCH_BYTES: usize = 4 << 20;
/// A model has a score for each row and class, however short the documents are.
const BATCH_ROWS: usize = 1 << 15;

crate::choices! {
    /// What becomes of the labels.
    pub enum Labelling {
        Unused: "unused",
        /// They are passed on as text, if the table has them.
        Copied: "copied",
        /// Every row needs one.
        Learned: "learned",
    }
}

/// The columns that the user named.
pub struct Wanted {
    pub text: Option<ColumnRef>,
    pub label: Option<ColumnRef>,
    pub id: Option<ColumnRef>,
    pub keep: Vec<ColumnRef>,
    pub weight: Option<ColumnRef>,
    pub conditions: Vec<Condition>,
    pub labelling: Labelling,
}

/// Each column's option, without its `=`, and its position. The text comes first.
type Parts = Vec<(&'static str, usize)>;

pub struct DocumentReader<'a> {
    table: Table<'a>,
    parts: Parts,
    labelling: Labelling,
}

impl<'a> DocumentReader<'a> {
    pub fn open(
        runtime: &Runtime,
        shards: &'a [&'a dyn Shard],
        options: &Options,
        wanted: &Wanted,
    ) -> Result<Self> {
        let given = [&wanted.text, &wanted.label, &wanted.id, &wanted.weight].into_iter().flatten();
        let given: Vec<_> = given.chain(&wanted.keep).collect();
        let options = Options {
            names: given.iter().filter_map(|column| column.name()).collect(),
            usual_names: Some(|name| is_usual(name) || TEXT.fit(name) == 2),
            may_be_prose: given.is_empty() && wanted.labelling != Labelling::Learned,
            ..options.clone()
        };
        let table = Table::open(runtime, shards, &options, &wanted.conditions)?;
        Table::check_conditions(std::slice::from_ref(&table), &wanted.conditions)?;
        Ok(Self { parts: wanted.parts(&table)?, table, labelling: wanted.labelling })
    }

    /// The option and the name of each column of a batch, whether the table has a header, and how
    /// many columns it has, read or not.
    pub fn layout(&self) -> (Vec<(&'static str, String)>, bool, usize) {
        let names = self.parts.iter().map(|&(part, at)| (part, self.table.columns[at].clone()));
        (names.collect(), self.table.heading == Heading::Named, self.table.stored)
    }

    /// Shows `consume` each batch, column by column, and returns warnings and notes.
    ///
    /// Every value is text, except for labels that are learned.
    pub fn read(
        &self,
        runtime: &Runtime,
        consume: impl Fn(&[Vec<Label>]) -> Result<()> + Sync,
    ) -> Result<Vec<Message>> {
        let wanted: Vec<_> = self.parts.iter().map(|&(_, column)| column).collect();
        // A single worker keeps the rows in order.
        let mut held = [(vec![Vec::new(); wanted.len()], 0)];
        self.table.scan(runtime, &wanted, &mut held, |(batch, bytes), rows, shard| {
            let column = |slot: usize| match rows.columns[slot].clone() {
                Column::Matrix(scores) => Ok(Column::Largest(scores)),
                other => other.into_plain().map_err(|bad| shard.blame(rows, slot, bad)),
            };
            let columns = (0..wanted.len()).map(column).collect::<Result<Vec<_>>>()?;
            for row in 0..columns[0].len() {
                for (slot, column) in columns.iter().enumerate() {
                    let value = column.value(row, runtime.simd).and_then(|value| {
                        self.cast(self.parts[slot].0, value.into_label(row)?)
                            .map_err(|problem| BadValue::new(row, problem))
                    });
                    let value = value.map_err(|bad| shard.blame(rows, slot, bad))?;
                    if let Label::Text(text) = &value {
                        *bytes += text.len();
                    }
                    batch[slot].push(value);
                }
                if *bytes >= BATCH_BYTES || batch[0].len() == BATCH_ROWS {
                    consume(batch)?;
                    batch.iter_mut().for_each(Vec::clear);
                    *bytes = 0;
                }
            }
            Ok(())
        })?;
        let [(rest, _)] = held;
        if !rest[0].is_empty() {
            consume(&rest)?;
        }
        self.table.messages()
    }

    fn cast(&self, part: &str, value: Label) -> Result<Label, Message> {
        if part == "label" && self.labelling == Labelling::Learned {
            return match (&value, value.as_in_file()) {
                (Label::Fraction(_), _) => Err(message!(
                    "a fraction is no label"; "round it, or choose another column with {LABEL}"
                )),
                (_, Label::Missing) => {
                    Err(message!("the label is missing"; "fill it in, or remove the row"))
                }
                (_, label) => Ok(label),
            };
        }
        match value {
            Label::Missing if part == "text" => {
                Err(message!("the document is missing"; "make it empty text, or remove the row"))
            }
            Label::Missing => Ok(Label::text("")),
            Label::Text(_) => Ok(value),
            other => Ok(Label::text(&other.plain())),
        }
    }
}

impl Wanted {
    fn parts(&self, table: &Table) -> Result<Parts> {
        if self.labelling == Labelling::Learned && table.columns.len() == 1 {
            refuse!(
                "{} has one column, but a classifier needs a text and a label in each row",
                table.name;
                "if it has both, give {DELIMITER}"
            );
        }
        let chooser = &mut Chooser::new(table);
        let mut given = |option, column: &Option<ColumnRef>| {
            column.as_ref().map(|column| chooser.given(option, column)).transpose()
        };
        let text = given(options::TEXT, &self.text)?;
        let label = given(options::LABEL, &self.label)?;
        let id = given(options::ID, &self.id)?;
        let id = id.or_else(|| chooser.find(&ColumnRef::Name("id".into())));
        let text = if text.is_some() { text } else { chooser.usual(&TEXT)? };
        let label = match self.labelling {
            _ if label.is_some() => label,
            Labelling::Learned => chooser.usual(&LABEL)?,
            _ => chooser.usual(&LABEL).unwrap_or(None),
        };
        let text = text.or_else(|| longer_of_two(table, chooser));
        let text = text.map_or_else(|| chooser.remaining(&TEXT, Shape::Label), Ok)?;
        let named = self.keep.iter().filter(|column| !column.is_all());
        let kept = named.map(|column| Ok(("keep", chooser.given(options::KEEP, column)?)));
        let mut kept = kept.collect::<Result<Parts>>()?;
        if let Some(column) = &self.weight {
            kept.push(("sample_weight", chooser.given(options::SAMPLE_WEIGHT, column)?));
        }
        let label = match self.labelling {
            Labelling::Unused => return Ok(vec![("text", text)]),
            _ if label.is_some() => label,
            Labelling::Learned => Some(chooser.remaining(&LABEL, Shape::Label)?),
            Labelling::Copied => chooser.remaining(&LABEL, Shape::Label).ok().filter(|&column| {
                let name = &table.columns[column];
                kept.iter().all(|own| own.1 == text) && !may_be_id(name) && PRED.fit(name) == 0
                    || table.heading != Heading::Named && table.stored == 2
            }),
        };
        if label == Some(text) {
            refuse!("{}: {TEXT} and {LABEL} are the same column", table.name; "change one");
        }
        let id = id.filter(|_| self.labelling == Labelling::Copied);
        if self.keep.iter().any(ColumnRef::is_all) {
            let others = (0..table.columns.len()).filter(|&at| ![id, label].contains(&Some(at)));
            kept = others.map(|column| ("keep", column)).collect();
        }
        let found = [("text", Some(text)), ("id", id), ("label", label)];
        let found = found.into_iter().filter_map(|(part, column)| Some((part, column?)));
        Ok(found.chain(kept).collect())
    }
}

/// In two columns with no usual names, the one whose values are clearly the longer.
fn longer_of_two(table: &Table, chooser: &mut Chooser) -> Option<usize> {
    if table.stored != 2 || chooser.free().count() != 2 {
        return None;
    }
    let lengths = [0, 1].map(|column| table.peek(column).iter().map(String::len).sum::<usize>());
    let longer = (0..2).find(|&column| lengths[column] > 2 * lengths[1 - column])?;
    Some(chooser.take(longer))
}

//! Counts the rows of one table, or of several that are paired.

use super::mistakes::{self, Origin};
use super::pairing;
use super::roles::{Request, Roles, option};
use crate::column::Column;
use crate::count::{Batch, Counter, Ledger};
use crate::error::{BadValue, Field};
use crate::labels::Label;
use crate::parallel::Runtime;
use crate::read::{Options, Shard};
use crate::table::{Cast, Join, Link, Scoring, Scratch, Side, Table};
use crate::{Error, Result, refuse};

/// Each table is a list of shards.
pub struct Files<'a> {
    /// One table for each system, or one for all.
    pub predictions: Vec<Vec<&'a dyn Shard>>,
    pub truth: Option<Vec<&'a dyn Shard>>,
    pub options: Options,
}

pub struct Counted {
    pub ledger: Ledger,
    /// Each option that takes a column, without its `=`, and the name of a column that was read.
    pub columns: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// Counts `files` under the options of `ledger`, which must have been made for files.
///
/// A comparison that has no systems yet names them after their columns.
pub fn count(
    runtime: &Runtime,
    ledger: &Ledger,
    files: &Files,
    request: &Request,
) -> Result<Counted> {
    let open = |shards| Table::open(runtime, shards, &files.options);
    let tables = files.truth.iter().chain(&files.predictions).map(|shards| open(shards));
    let tables = tables.collect::<Result<Vec<_>>>()?;
    let mut choosers: Vec<_> = tables.iter().map(Table::chooser).collect();
    let (ids, roles) = match &tables[..] {
        [only] => (vec![None], vec![request.roles_in_one(only)?]),
        _ => (
            pairing::id_columns(request, &tables, &mut choosers, files.truth.is_some())?,
            request.roles_in_many(&tables, &mut choosers, files.truth.is_some())?,
        ),
    };
    let origins = tables.iter().zip(&roles).flat_map(|(table, roles)| {
        roles.iter().map(|(field, columns)| Origin::new(table, *field, columns))
    });
    let mut origins: Vec<_> = origins.collect();
    origins.sort_by_key(|origin| origin.field);
    let mut ledger = ledger.clone();
    if ledger.setup.is_comparison && ledger.setup.systems.is_empty() {
        let preds = origins.iter().filter(|origin| matches!(origin.field, Field::Pred(_)));
        ledger = ledger.naming(preds.map(|origin| origin.column.clone()).collect())?;
    }
    ledger.setup.order = category_order(&tables, &roles)?.map(Into::into);
    let scoring = Scoring::new(ledger.resolver(), ledger.setup.threshold)?;
    let job = Job { runtime, ledger: &ledger, scoring: &scoring, origins: &origins };
    let mut columns: Vec<_> = origins.iter().map(|o| (option(o.field), o.column.clone())).collect();

    let (counters, mut warnings) = if let [only] = &tables[..] {
        job.count_one(only, &roles[0])?
    } else {
        // The first table that has the truth leads.
        let has_truth = |roles: &Roles| roles.iter().any(|(field, _)| *field == Field::Truth);
        let Some(lead) = roles.iter().position(has_truth) else {
            refuse!(
                "none of the files has a column of true labels; name it with true=, or give true_file="
            );
        };
        let order: Vec<_> =
            [lead].into_iter().chain((0..tables.len()).filter(|&i| i != lead)).collect();
        let links = pairing::links(
            &order.iter().map(|&i| &tables[i]).collect::<Vec<_>>(),
            &order.iter().map(|&i| &choosers[i]).collect::<Vec<_>>(),
            &order.iter().map(|&i| ids[i]).collect::<Vec<_>>(),
        );
        if let (Link::Id, Some(id)) = links[0] {
            columns.push(("id", tables[lead].columns[id].clone()));
        }
        let sides = order.iter().zip(links).map(|(&index, (link, id))| {
            let fields =
                roles[index].iter().map(|(field, columns)| (cast(*field), columns.clone()));
            let fields: Vec<_> = fields.chain(id.map(|column| (Cast::Id, vec![column]))).collect();
            (Side::new(runtime, &tables[index], &scoring, &fields), link)
        });
        let join = Join { sides: sides.collect(), resolver: ledger.resolver() };
        job.count_joined(join, &order.iter().map(|&index| &roles[index]).collect::<Vec<_>>())?
    };
    let counted = ledger.with_counts(runtime, counters)?;
    warnings.extend(mistakes::check_counts(runtime, &counted, &origins, &scoring)?);
    Ok(Counted { ledger: counted, columns, warnings })
}

/// The categories of the truth, or else of a prediction, if it is an ordered categorical.
fn category_order(tables: &[Table], roles: &[Roles]) -> Result<Option<Vec<Label>>> {
    let mut fields: Vec<_> = (tables.iter().zip(roles))
        .flat_map(|(table, roles)| roles.iter().map(move |role| (role.0, table, role.1[0])))
        .filter(|(field, ..)| matches!(field, Field::Truth | Field::Pred(_)))
        .collect();
    fields.sort_by_key(|(field, ..)| *field);
    fields.into_iter().find_map(|(_, table, column)| table.order(column).transpose()).transpose()
}

fn cast(field: Field) -> Cast {
    match field {
        Field::Truth => Cast::Truth,
        Field::Pred(_) => Cast::Prediction,
        Field::Weight => Cast::Weight,
        Field::Group => Cast::Group,
        Field::Slice | Field::Document => Cast::Slice,
    }
}

struct Job<'a> {
    runtime: &'a Runtime<'a>,
    ledger: &'a Ledger,
    scoring: &'a Scoring<'a>,
    origins: &'a [Origin],
}

/// The counters, and warnings.
type Outcome<'a> = Result<(Vec<Counter<'a>>, Vec<String>)>;

impl<'a> Job<'a> {
    fn count_one(&self, table: &Table, roles: &Roles) -> Outcome<'a> {
        let wanted: Vec<_> = roles.iter().map(|(_, columns)| columns[0]).collect();
        let slot = |field| roles.iter().position(|(role, _)| *role == field);
        let worker = |_| (Counter::new(self.ledger, self.runtime), true);
        let mut workers: Vec<_> = (0..self.runtime.threads).map(worker).collect();
        let warnings =
            table.scan(self.runtime, &wanted, &mut workers, |(counter, fresh), rows, whence| {
                let blame = |field, bad| whence.blame(rows, slot(field).unwrap_or(0), bad);
                let mut scratch = vec![Scratch::default(); self.ledger.systems()];
                let mut batch = self.batch(|field| slot(field).map(|slot| rows.column(slot)));
                let each = batch.preds.drain(..).zip(&mut scratch).enumerate();
                let preds = each.map(|(system, (pred, scratch))| {
                    let (field, simd) = (Field::Pred(system), self.runtime.simd);
                    let opening = slot(field).and_then(|slot| whence.opening(slot));
                    self.scoring.predictions(pred, opening, scratch, simd, |bad| blame(field, bad))
                });
                batch.preds = preds.collect::<Result<_>>()?;
                self.count(counter, &batch, std::mem::take(fresh), blame)
            })?;
        Ok((workers.into_iter().map(|(counter, _)| counter).collect(), warnings))
    }

    fn count_joined(&self, join: Join, roles: &[&Roles]) -> Outcome<'a> {
        let home = |field| {
            let mut sides = roles.iter().enumerate();
            sides.find_map(|(side, roles)| {
                Some((side, roles.iter().position(|(role, _)| *role == field)?))
            })
        };
        let (mut counter, mut fresh) = (Counter::new(self.ledger, self.runtime), true);
        let warnings = join.run(self.runtime, |joined| {
            let batch =
                self.batch(|field| home(field).map(|(side, field)| joined.column(side, field)));
            self.count(&mut counter, &batch, std::mem::take(&mut fresh), |field, bad| {
                let (side, field) = home(field).unwrap_or_default();
                joined.blame(side, field, bad.row, &bad.problem)
            })
        })?;
        Ok((vec![counter], warnings))
    }

    fn batch<'c>(&self, column: impl Fn(Field) -> Option<Column<'c>>) -> Batch<'c> {
        Batch {
            truth: column(Field::Truth).unwrap_or(Column::Labels(&[])),
            preds: (0..).map_while(|system| column(Field::Pred(system))).collect(),
            weight: column(Field::Weight),
            group: column(Field::Group),
            slice: column(Field::Slice),
        }
    }

    fn count(
        &self,
        counter: &mut Counter,
        batch: &Batch,
        is_first: bool,
        blame: impl FnOnce(Field, BadValue) -> Error,
    ) -> Result<()> {
        if is_first {
            mistakes::check_sample(self.origins, self.ledger, batch, self.runtime.simd)?;
        }
        counter.count(batch).map_err(|error| match error {
            Error::Row { field, row, problem } => {
                blame(field, BadValue { row, problem: problem.to_string() })
            }
            other => other,
        })
    }
}

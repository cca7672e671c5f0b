//! Counts the rows of a source.

use super::mistakes;
use crate::column::Column;
use crate::count::{Batch, Counter, Ledger};
use crate::error::{Field, quoted};
use crate::labels::Label;
use crate::parallel::Runtime;
use crate::read::{Rows, Source};
use crate::table::{Chooser, ColumnRef, PRED, TRUTH};
use crate::{Error, Result};

/// The columns that the user named. The truth and one system's predictions may be left out.
pub struct Request {
    pub truth: Option<ColumnRef>,
    pub preds: Vec<ColumnRef>,
    pub weight: Option<ColumnRef>,
    pub group: Option<ColumnRef>,
    pub slice: Option<ColumnRef>,
    /// If the predictions are scores: the lowest that is positive, and the two labels.
    pub threshold: Option<(f64, [Label; 2])>,
}

pub struct Counted {
    pub ledger: Ledger,
    /// Each option that takes a column, without its `=`, and the name of the column that was read.
    pub columns: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// Counts `source` under the options of `ledger`, which must have been made for files.
pub fn count(
    runtime: &Runtime,
    ledger: &Ledger,
    source: Box<dyn Source>,
    request: &Request,
) -> Result<Counted> {
    let (fields, wanted): (Vec<_>, Vec<_>) = choose(&*source, request)?.into_iter().unzip();
    let names = wanted.iter().map(|&column| source.columns()[column].clone()).collect();
    let plan =
        Plan { source: source.name().into(), fields, names, threshold: request.threshold.clone() };

    let systems = (0..request.preds.len()).map(|system| plan.name(Field::Pred(system)).to_owned());
    let ledger = &if ledger.setup.is_comparison {
        ledger.naming(systems.collect())?
    } else {
        ledger.clone()
    };

    let worker = |_| (Counter::new(ledger, runtime.simd), true);
    let mut workers: Vec<_> = (0..runtime.threads).map(worker).collect();
    let mut warnings =
        crate::read::scan(source, &wanted, runtime, &mut workers, |(counter, fresh), rows| {
            let batch = plan.batch(rows);
            if std::mem::take(fresh) {
                mistakes::check_sample(&plan, ledger, &batch, runtime.simd)?;
            }
            counter.count(&batch).map_err(|error| plan.locate(error, rows))
        })?;
    let counters = workers.into_iter().map(|(counter, _)| counter).collect();
    let ledger = ledger.with_counts(runtime, counters)?;
    warnings.extend(mistakes::check_counts(&plan, &ledger, runtime)?);
    let options = plan.fields.iter().map(|&field| option(field));
    Ok(Counted { ledger, columns: options.zip(plan.names).collect(), warnings })
}

fn option(field: Field) -> &'static str {
    match field {
        Field::Truth => "true",
        Field::Pred(_) => "pred",
        Field::Weight => "sample_weight",
        Field::Group => "groups",
        Field::Slice => "slices",
    }
}

/// The column of each field: the truth, the predictions, then the others.
fn choose(source: &dyn Source, request: &Request) -> Result<Vec<(Field, usize)>> {
    let mut chooser = Chooser::new(source.name(), source.columns());
    let mut given = |field, column: Option<&ColumnRef>| {
        let option = format!("{}=", option(field));
        column.map(|column| Ok((field, chooser.given(&option, column)?))).transpose()
    };
    let truth = given(Field::Truth, request.truth.as_ref())?;
    let preds = request.preds.iter().enumerate().map(|(i, column)| (Field::Pred(i), Some(column)));
    let extras = [
        (Field::Weight, request.weight.as_ref()),
        (Field::Group, request.group.as_ref()),
        (Field::Slice, request.slice.as_ref()),
    ];
    let others = preds.chain(extras).filter_map(|(field, column)| given(field, column).transpose());
    let mut chosen: Vec<_> = others.collect::<Result<_>>()?;

    let truth = match truth {
        Some((_, column)) => Some(column),
        None => chooser.usual(&TRUTH)?,
    };
    let pred = if request.preds.is_empty() { Some(chooser.usual(&PRED)?) } else { None };
    let truth = truth.map_or_else(|| chooser.remaining(&TRUTH), Ok)?;
    if let Some(pred) = pred {
        chosen.insert(0, (Field::Pred(0), pred.map_or_else(|| chooser.remaining(&PRED), Ok)?));
    }
    chosen.insert(0, (Field::Truth, truth));
    Ok(chosen)
}

/// How the wanted columns of a source make a batch.
pub(super) struct Plan {
    pub source: String,
    /// The part that each wanted column plays, and its name.
    fields: Vec<Field>,
    names: Vec<String>,
    pub threshold: Option<(f64, [Label; 2])>,
}

impl Plan {
    fn slot(&self, field: Field) -> Option<usize> {
        self.fields.iter().position(|&other| other == field)
    }

    /// The name of the column that plays this part.
    pub fn name(&self, field: Field) -> &str {
        self.slot(field).map_or("", |slot| &self.names[slot])
    }

    fn batch<'a>(&'a self, rows: &'a dyn Rows) -> Batch<'a> {
        let column = |field| self.slot(field).map(|slot| rows.column(slot));
        let preds = (0..).map_while(|system| column(Field::Pred(system)));
        let preds = preds.map(|pred| match &self.threshold {
            Some((at, labels)) => Column::Threshold { scores: Box::new(pred), at: *at, labels },
            None => pred,
        });
        Batch {
            truth: rows.column(0),
            preds: preds.collect(),
            weight: column(Field::Weight),
            group: column(Field::Group),
            slice: column(Field::Slice),
        }
    }

    /// Restates an error about a row of a batch in terms of the source.
    fn locate(&self, error: Error, rows: &dyn Rows) -> Error {
        let Error::Row { field, row, problem } = error else { return error };
        let place = rows.place(self.slot(field).unwrap_or(0), row);
        let column = quoted(self.name(field));
        Error::Input(format!("{}, {place}, column {column}: {problem}", self.source))
    }
}

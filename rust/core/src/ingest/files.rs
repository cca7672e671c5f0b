//! Feeds a task the rows of one table, or of several that are paired.

use super::job::Job;
use super::listing::{Kept, Lister, choose_kept};
use super::roles::{Request, Roles, keyword};
use super::{Listing, Origin, Query, Schema, Task, Topic, conll, layouts, pairing};
use crate::base::options::{COLUMNS, KEEP};
use crate::column::Shape;
use crate::io::table::{
    Cast, Chooser, Columns, FieldReader, Join, Link, PRED, Side, TRUTH, Table, is_usual_for_tags,
};
use crate::io::{Heading, Options, Shard};
use crate::prelude::*;

/// Each table is a list of shards.
pub struct Files<'a> {
    /// One table for each system, or one for all.
    pub predictions: Vec<Vec<&'a dyn Shard>>,
    pub truth: Option<Vec<&'a dyn Shard>>,
    pub options: Options,
    /// If given, rows are listed, and only the first ones are counted.
    pub listing: Option<&'a Listing<'a>>,
}

pub struct Counted<T> {
    pub state: T,
    /// Each keyword that takes a column, and the name of a column that was read for it.
    pub columns: Vec<(&'static str, String)>,
    /// Warnings, and notes on the rows that were left out.
    pub messages: Vec<Message>,
    /// How many rows a listing wrote.
    pub listed: usize,
}

/// A state with the options of `task` that holds only the rows of `files`.
///
/// A table with no rows is not refused here, since it may be one shard of many. It gives a message
/// of [`Kind::NoRows`].
pub fn count_files<T: Task>(
    runtime: &Runtime,
    task: &T,
    files: &Files,
    request: &Request,
) -> Result<Counted<T>> {
    let (schema, has_true_file) = (task.reading().schema(), files.truth.is_some());
    if schema.truth.is_none()
        && (has_true_file || request.truth.is_some() || request.true_id.is_some())
    {
        refuse!("this task reads no truth"; "leave out {TRUE}, {TRUE_FILE} and {TRUE_ID}");
    }
    if request.sentence.is_some() && !schema.sentences {
        refuse!("{SENTENCE} gathers tokens for {AS_SPANS}"; "to resample sentences, give {GROUPS}");
    } else if request.confidence_in.is_some() && schema.prediction.shape != Shape::Matrix {
        refuse!("{CONFIDENCE_IN} is for {AS_PROBABILITIES}"; "give that too, or leave it out");
    }
    let sentences = schema.sentences && request.sentence.is_none();
    let (within_cells, sets) =
        (task.reading().within_cells(), schema.prediction.shape == Shape::Set);
    let options = Options { sentences, sets, within_cells, ..files.options.clone() };
    let tables = open_tables(runtime, files, options, request, &schema)?;
    let may_be_conll = !schema.sentences && tables.iter().any(conll::is_likely);
    let mut outcome = count_tables(runtime, task, &tables, files, request);
    if let (Err(Error::Input(message)), true) = (&mut outcome, may_be_conll) {
        conll::advise(message);
    }
    outcome
}

fn count_tables<T: Task>(
    runtime: &Runtime,
    task: &T,
    tables: &[Table],
    files: &Files,
    request: &Request,
) -> Result<Counted<T>> {
    let (schema, has_true_file) = (task.reading().schema(), files.truth.is_some());
    let mut choosers: Vec<_> = tables.iter().map(Chooser::new).collect();
    let wants_lists = matches!(schema.prediction.shape, Shape::List | Shape::Set);
    choosers.iter_mut().for_each(|chooser| chooser.wants_lists = wants_lists);
    let named = choosers.iter_mut().map(|chooser| layouts::take_named(request, chooser));
    let named = named.collect::<Result<Vec<_>>>()?;
    let (ids, mut roles) = match &mut choosers[..] {
        [only] => (vec![None], vec![request.roles_in_one(&schema, only)?]),
        several => (
            pairing::id_columns(request, &schema, several, has_true_file)?,
            request.roles_in_many(&schema, several, has_true_file)?,
        ),
    };
    for ((chooser, roles), named) in choosers.iter().zip(&mut roles).zip(named) {
        layouts::settle(request, &schema, chooser, roles, named)?;
    }
    // The first table that has the truth leads a join, or the very first if the task has none.
    let can_lead = |roles: &Roles| {
        schema.truth.is_none() || roles.iter().any(|(field, _)| *field == Field::Truth)
    };
    let Some(lead) = roles.iter().position(can_lead) else {
        refuse!(
            "none of the files has a column of true labels";
            "name it with {TRUE}, or give {TRUE_FILE}"
        );
    };
    let order: Vec<_> =
        [lead].into_iter().chain((0..tables.len()).filter(|&i| i != lead)).collect();
    let mut origins = Vec::new();
    for (side, &index) in order.iter().enumerate() {
        let beside = layouts::labels_beside(request, &choosers[index], &roles[index]);
        for (at, (field, columns)) in roles[index].iter().enumerate() {
            origins.push(Origin::new(&tables[index], *field, columns, (side, at), beside.clone()));
        }
    }
    origins.sort_by_key(|origin| origin.field);
    let task = task.for_columns(&origins)?;
    let names_slices = !request.named_slices.is_empty();
    let mut ids = Vec::from_iter(order.iter().map(|&index| ids[index].clone()));
    let (mut kept, mut lister) = (Vec::new(), None);
    if let Some(listing) = files.listing {
        if let [only] = &mut choosers[..] {
            ids[0] = pairing::own_id(request, &schema, only)?;
        }
        let choosers = Vec::from_iter(order.iter().map(|&index| &choosers[index]));
        let made = start_listing(runtime, &task, listing, &origins, &choosers, &ids)?;
        (kept, lister) = (made.0, Some(made.1));
    }
    let (kept, lister) = (&kept[..], lister.as_ref());
    let job = Job { runtime, task: &task, origins: &origins, names_slices, lister, kept };
    let counted = origins.iter().filter(|origin| origin.field != Field::Fingerprint);
    let mut columns: Vec<_> = counted.map(|o| (keyword(o.field), o.columns.name.clone())).collect();

    let (accumulators, has_rows) = if let [only] = tables {
        job.count_one(only, pairing::distinct_columns(request, &schema, &mut choosers[0])?)?
    } else {
        let links = match request.by_position {
            true => vec![(Link::Position, None); tables.len()],
            false => pairing::links(&Vec::from_iter(order.iter().map(|&i| &choosers[i])), ids),
        };
        if let (Link::Id, Some(id)) = &links[0] {
            columns.push(("id", id.name.clone()));
        }
        let sides = order.iter().zip(links).enumerate().map(|(side, (&index, (link, id)))| {
            let mut own = Vec::from_iter(origins.iter().filter(|origin| origin.home.0 == side));
            own.sort_by_key(|origin| origin.home);
            let mut wanted = Vec::new();
            let mut fields =
                Vec::from_iter(own.iter().map(|origin| job.reader(origin, &mut wanted)));
            for own in kept.iter().filter(|kept| kept.side == side) {
                let column = choosers[index].one(own.column);
                fields.push(FieldReader::new(Cast::Text, &column, &mut wanted));
            }
            fields.extend(id.map(|columns| FieldReader::new(Cast::Id, &columns, &mut wanted)));
            Ok((Side::new(runtime, &tables[index], wanted, fields)?, link))
        });
        // The first column of a CoNLL file holds tokens, whose first few may well be distinct.
        let allows_repeats = request.id.is_none()
            && request.true_id.is_none()
            && request.truth.is_some()
            && tables[lead].heading != Heading::Named;
        job.count_joined(Join {
            sides: sides.collect::<Result<_>>()?,
            allows_unpaired: schema.allows_unpaired || schema.truth.is_none(),
            allows_repeats,
        })?
    };
    let state = task.finish(runtime, accumulators)?;
    let mut messages = tables.iter().map(Table::messages).collect::<Result<Vec<_>>>()?.concat();
    match has_rows {
        true => messages.extend(state.check(runtime, &origins)?),
        false => messages.push(tables[lead].no_rows()),
    }
    let listed = lister.filter(|_| has_rows).map_or(Ok(0), Lister::finish)?;
    Ok(Counted { state, columns, messages, listed })
}

/// `choosers` and `ids` are in the order of the join.
fn start_listing<'a, T: Task>(
    runtime: &Runtime,
    task: &T,
    listing: &'a Listing<'a>,
    origins: &[Origin],
    choosers: &[&Chooser],
    ids: &[Option<Columns>],
) -> Result<(Vec<Kept>, Lister<'a>)> {
    let mut query: Query = listing.query.clone();
    if query.systems.is_empty() {
        query.systems.extend(0..task.systems());
    }
    let is_change = |topic: &Topic| matches!(topic, Topic::Change(_));
    match query.systems[..] {
        [_] if query.only.iter().any(is_change) => {
            refuse!("{ONLY} picks among the changes between two systems"; "give a second one")
        }
        [_] | [_, _] if query.systems.iter().all(|&system| system < task.systems()) => {}
        _ => refuse!(
            "rows are listed for one system or two, not for {}", query.systems.len(); "give fewer"
        ),
    }
    let own = |&system: &usize| Origin::of(origins, Field::Pred(system));
    let name = |system: &usize| match (task.system_names().get(*system), own(system)) {
        (Some(name), _) => name.clone(),
        (_, own) if own.table.heading == Heading::Named && own.columns.indexes.len() == 1 => {
            own.columns.name.clone()
        }
        _ => "prediction".into(),
    };
    let names = Vec::from_iter(query.systems.iter().map(name));
    let sides = query.systems.iter().map(|system| own(system).home.0).chain(0..choosers.len());
    let sides = Vec::from_iter(sides);
    let mut kept = choose_kept((KEEP, &listing.keep), choosers, ids, &sides)?;
    let filter = task.row_filter(runtime, &query);
    let resolver = task.reading().resolver().cloned();
    let lister = Lister::new(listing, query, (&*filter, resolver), &names, &kept)?;
    if let Some(census) = listing.census {
        let truth = origins.iter().find(|own| own.field == Field::Truth && census.plan.has_classes);
        let name = |own: &Origin| match own.table.heading {
            Heading::Named => own.columns.name.clone(),
            _ => "label".into(),
        };
        let truth = truth.filter(|own| own.columns.indexes.len() == 1).map(name);
        let mut searched = choose_kept((COLUMNS, &census.wanted()), choosers, &[], &sides)?;
        searched.retain(|own| census.searches(&own.name) && Some(&own.name) != truth.as_ref());
        census.start(searched.iter().map(|own| own.name.clone()).collect(), truth, names.len())?;
        kept.append(&mut searched);
    }
    Ok((kept, lister))
}

/// With `header=True`, a table whose first row could be data has no header if only then it is as
/// long as the others.
fn open_tables<'a>(
    runtime: &Runtime,
    files: &'a Files,
    mut options: Options,
    request: &Request,
    schema: &Schema,
) -> Result<Vec<Table<'a>>> {
    // The readers know the usual names of labels. Those of this task also mark a header.
    let own_names = schema.roles().flat_map(|role| role.usual.names);
    let own_names = own_names.filter(|name| TRUTH.fit(name) + PRED.fit(name) == 0);
    if schema.sentences {
        options.usual_names = Some(is_usual_for_tags);
    }
    options.names.extend(own_names.map(|name| name.to_string()));
    let sources: Vec<_> = files.truth.iter().chain(&files.predictions).collect();
    let open = |shards, header| {
        Table::open(runtime, shards, &Options { header, ..options.clone() }, &request.conditions)
    };
    let open_all =
        |header| sources.iter().map(|shards| open(shards, header)).collect::<Result<Vec<_>>>();
    let mut tables = open_all(files.options.header)?;
    let can_reread = !sources.iter().copied().flatten().any(|shard| shard.is_stream());
    let has_id = request.id.is_some() || request.true_id.is_some();
    if files.options.header == Some(true)
        && sources.len() > 1
        && can_reread
        && !has_id
        && let Ok(unaided) = open_all(None)
        && unaided.iter().any(|table| table.heading == Heading::Guessed)
    {
        let lengths = open_all(Some(true))?.into_iter().map(|table| table.count_rows(runtime));
        let lengths = lengths.collect::<Result<Vec<_>>>()?;
        for (index, table) in unaided.into_iter().enumerate() {
            if table.heading == Heading::Guessed
                && lengths.iter().max() == Some(&(lengths[index] + table.shards()))
            {
                let note = message!(
                    "it was read without a header, since only then is it as long as the other file"
                );
                table.remarks().add(note.at(&table.name).of(Kind::Note));
                tables[index] = table;
            }
        }
    }
    Table::check_conditions(&tables, &request.conditions)?;
    Ok(tables)
}

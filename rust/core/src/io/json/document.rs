//! Tells a document from JSON Lines, and finds the records in it.

use memchr::memchr2;

use super::syntax::{Framing, JsonFault, Scan, Scanner, Span};
use super::value::key_name;
use crate::base::error::{quoted, some_of};
use crate::base::simd::Simd;
use crate::io::Options;
use crate::message;

/// How the text that `json` holds the start of is framed, or `None` while it shows just one line.
pub fn framing<S: Simd>(json: &Scanner<S>) -> Option<Framing> {
    let start = json.gap(0);
    let end = start + memchr2(b'\n', b'\r', &json.bytes[start..])?;
    let second = json.gap(end);
    if second == json.bytes.len() {
        return None;
    }
    Some(match json.value(start, 0).map_err(|fault| *fault) {
        Ok(at) if at <= end => Framing::Lines,
        // The second line cannot continue the first, so the first is a broken record.
        Err(JsonFault::At(at, _)) if at <= second && json.byte(second) == b'{' => Framing::Lines,
        _ => Framing::Document,
    })
}

pub enum Root {
    /// Runs of records, each of about one chunk.
    Records(Vec<Span>),
    /// Nothing but one object, which holds no list of records.
    Object(Span),
}

/// Checks the whole document, and finds its records.
pub fn content<S: Simd>(json: &Scanner<S>, options: &Options) -> Scan<Root> {
    let mut runs: Vec<Span> = Vec::new();
    let mut add = |record: Span| match runs.last_mut() {
        Some(run) if run[1] - run[0] < options.sizes.chunk => run[1] = record[1],
        _ => runs.push(record),
    };
    let mut at = json.gap(0);
    if at == json.bytes.len() {
        return Ok(Root::Records(runs));
    }
    let root = [at, json.value(at, 0)?];
    let list = match json.byte(at) {
        _ if json.gap(root[1]) < json.bytes.len() => None,
        b'[' => Some(at),
        b'{' => match list_of_records(json, root, options)? {
            None => return Ok(Root::Object(root)),
            list => list,
        },
        _ => None,
    };
    if let Some(list) = list {
        json.children(list, 0, |_, record| {
            add(record);
            Ok(())
        })?;
        return Ok(Root::Records(runs));
    }
    // One value, or several records that are each spread over lines, as jq prints them.
    while at < json.bytes.len() {
        let end = json.value(at, 0)?;
        add([at, end]);
        at = json.gap(end);
        if at < json.bytes.len() && (json.byte(at), json.byte(root[0])) != (b'{', b'{') {
            let problem = message!(
                "more follows the end of the JSON document";
                "remove it, or write one record on each line"
            );
            return JsonFault::at(at, problem);
        }
    }
    Ok(Root::Records(runs))
}

/// Where the list that holds the records starts, unless `root` is itself the only record.
fn list_of_records<S: Simd>(
    json: &Scanner<S>,
    root: Span,
    options: &Options,
) -> Scan<Option<usize>> {
    let mut choices = Vec::new();
    for (key, [list, _]) in json.entries(root[0])? {
        let first = json.space(list + 1);
        if json.byte(list) == b'[' && json.byte(first) == b'{' {
            let fit = fit(json, [first, json.value(first, 0)?], options)?;
            choices.push((fit, Some(list), quoted(&key_name(json.text(key)))));
        }
    }
    // One usual name, such as an id, may well describe the run and not a row.
    let own = fit(json, root, options)?;
    if own > (0, 1) {
        choices.push((own, None, "the outer object".into()));
    }
    let best = choices.iter().map(|(fit, ..)| *fit).max();
    choices.retain(|(fit, ..)| Some(*fit) == best);
    if choices.len() < 2 {
        return Ok(choices.pop().and_then(|(_, list, _)| list));
    }
    let problem = message!(
        "each of {} could hold the records", some_of(choices.iter().map(|(.., name)| name));
        "name a column that only one of them has with {TRUE} or {PRED}, or save that one alone"
    );
    JsonFault::at(root[0], problem)
}

/// How many of the requested names a record has, and how many usual ones.
fn fit<S: Simd>(json: &Scanner<S>, record: Span, options: &Options) -> Scan<(usize, usize)> {
    let holds_records = |at| json.byte(at) == b'[' && json.byte(json.space(at + 1)) == b'{';
    let entries = json.entries(record[0])?.into_iter();
    let keys: Vec<_> = entries
        .filter(|(_, value)| !holds_records(value[0]))
        .map(|(key, _)| key_name(json.text(key)))
        .collect();
    let mut requested = 0;
    for name in &options.names {
        let is_key = keys.iter().any(|key| key.eq_ignore_ascii_case(name));
        if is_key || name.contains('.') && json.resolve(record, name)?.is_some() {
            requested += 1;
        }
    }
    Ok((requested, keys.iter().filter(|key| (options.is_usual)(key)).count()))
}

//! Tells a document from JSON Lines, and finds the records in it.

use memchr::memchr2;

use super::syntax::{Framing, JsonFault, Scan, Scanner, Span};
use super::value::key_name;
use crate::base::options::RECORDS;
use crate::io::Options;
use crate::prelude::*;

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
    /// The records of an object, as JSON Lines with each one's key as its `id`.
    Keyed(Vec<u8>),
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
        _ if options.records.is_some() => match records_at(json, root, options)? {
            [at, _] if json.byte(at) == b'{' => return keyed_lines(json, at).map(Root::Keyed),
            [list, _] => Some(list),
        },
        b'[' => Some(at),
        b'{' => match list_of_records(json, root, options)? {
            None => {
                options.remarks.set_hint(match &places_of_records(json, root, "")?[..] {
                    [] => String::new(),
                    all => {
                        format!(". If the rows lie deeper, give {RECORDS} one of {}", some_of(all))
                    }
                });
                return Ok(Root::Object(root));
            }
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

/// The list or the object that a dotted path leads to.
fn records_at<S: Simd>(json: &Scanner<S>, root: Span, options: &Options) -> Scan<Span> {
    let path = options.records.as_deref().unwrap_or_default();
    let steps = if path.is_empty() { Some(Vec::new()) } else { json.resolve(root, path)? };
    let found = steps.map(|steps| json.follow(root, &steps)).transpose()?.flatten();
    if let Some(found) = found.filter(|&[at, _]| json.is_nested(at)) {
        return Ok(found);
    }
    let problem = message!(
        "the JSON has no list or object at {}", quoted(path);
        "give {RECORDS} one of {}", some_of(places_of_records(json, root, "")?)
    );
    JsonFault::at(root[0], problem)
}

/// The quoted paths, at or below `value`, of lists of objects and of objects whose values are alike.
fn places_of_records<S: Simd>(json: &Scanner<S>, value: Span, path: &str) -> Scan<Vec<String>> {
    const DEEPEST: usize = 4;
    let entries = json.entries(value[0])?;
    let first_key = |[at, _]: Span| {
        let entries = json.entries(at).ok().filter(|_| json.byte(at) == b'{')?;
        entries.first().map(|(key, _)| json.text(*key))
    };
    let mut keys = entries.iter().take(20).map(|(_, own)| first_key(*own));
    let are_alike = keys.next().flatten().is_some_and(|first| keys.all(|own| own == Some(first)));
    let is_list = json.byte(value[0]) == b'[';
    let mut found =
        Vec::from_iter((are_alike && (is_list || entries.len() > 1)).then(|| quoted(path)));
    if !is_list && path.split('.').count() < DEEPEST {
        for (key, own) in entries.into_iter().take(50) {
            let dot = if path.is_empty() { "" } else { "." };
            let path = format!("{path}{dot}{}", key_name(json.text(key)));
            found.extend(places_of_records(json, own, &path)?);
        }
    }
    Ok(found)
}

/// A value that is no object stands under the key `value`.
fn keyed_lines<S: Simd>(json: &Scanner<S>, object: usize) -> Scan<Vec<u8>> {
    let mut lines = Vec::new();
    for (key, value) in json.entries(object)? {
        let fields = match json.byte(value[0]) {
            b'{' => json
                .entries(value[0])?
                .iter()
                .map(|own| [own.0, own.1].map(|part| json.text(part)))
                .collect(),
            _ => vec![[&b"\"value\""[..], json.text(value)]],
        };
        lines.extend([b"{\"id\":", json.text(key)].concat());
        for [name, value] in fields.into_iter().filter(|[name, _]| *name != b"\"id\"") {
            // Outside a string a line break is only space, and inside one it is escaped.
            let field = [b",", name, b":", value].concat();
            lines.extend(field.into_iter().filter(|byte| !matches!(byte, b'\n' | b'\r')));
        }
        lines.extend(b"}\n");
    }
    Ok(lines)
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
        "choose a list with {RECORDS}, or name a column that only one has with {TRUE} or {PRED}"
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
    Ok((requested, keys.iter().filter(|key| options.is_usual(key)).count()))
}

//! Chooses the columns that are copied beside the listed rows.

use crate::io::Heading;
use crate::io::table::{Chooser, ColumnRef, Columns, Table, is_index};
use crate::prelude::*;

pub struct Kept {
    /// The position of its table in the join, and its own in that table.
    pub side: usize,
    pub column: usize,
    pub name: String,
    pub is_id: bool,
}

/// The columns of the id, then those of `keep`. `choosers` and `ids` are in the order of the join.
///
/// A name that several tables have is taken from the first of `preferred` that has it.
pub fn choose_kept(
    (option, keep): (&str, &[ColumnRef]),
    choosers: &[&Chooser],
    ids: &[Option<Columns>],
    preferred: &[usize],
) -> Result<Vec<Kept>> {
    let mut kept = Vec::<Kept>::new();
    let of = |side: usize, column: usize, is_id: bool| {
        let name = choosers[side].table.columns[column].clone();
        Kept { side, column, name, is_id }
    };
    if let Some((side, id)) = ids.iter().enumerate().find_map(|(at, id)| Some((at, id.as_ref()?))) {
        kept.extend(id.indexes.iter().map(|&column| of(side, column, true)));
        if let [only] = &mut kept[..] {
            only.name = "id".into();
        }
    }
    for request in keep {
        let mut found = Vec::new();
        if request.is_all() {
            for &side in preferred {
                let table = choosers[side].table;
                let unused = Vec::from_iter(choosers[side].unused());
                let is_content = |&column: &usize| match table.heading {
                    Heading::Named => {
                        !is_index(&table.columns[column]) && !is_doubled(table, column, &unused)
                    }
                    _ => column < table.stored,
                };
                found.extend(unused.iter().copied().filter(is_content).map(|own| (side, own)));
            }
        } else {
            let has_it = |&side: &usize| choosers[side].locate(option, request).is_ok();
            let side = preferred.iter().copied().find(has_it).unwrap_or(preferred[0]);
            found.push((side, choosers[side].locate(option, request)?));
        }
        for own in found.into_iter().map(|(side, column)| of(side, column, false)) {
            if !kept.iter().any(|known| known.name == own.name) {
                kept.push(own);
            }
        }
    }
    Ok(kept)
}

/// Whether it is an object whose values are columns too, or the one item of a list that is in use.
fn is_doubled(table: &Table, column: usize, unused: &[usize]) -> bool {
    let names = &table.columns;
    let opens = |at: usize, sign: char| table.peek(at).iter().any(|own| own.starts_with(sign));
    let holds = |outer: usize, inner: usize| {
        names[inner].strip_prefix(&names[outer]).is_some_and(|rest| rest.starts_with('.'))
    };
    let is_doubled = |other: usize| {
        holds(column, other) && opens(column, '{')
            || holds(other, column) && !unused.contains(&other) && opens(other, '[')
    };
    !table.is_delimited() && (0..names.len()).any(is_doubled)
}

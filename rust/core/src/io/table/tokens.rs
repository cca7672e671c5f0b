//! Compares the sentences of two tables that are paired by position.

use super::Side;
use crate::base::error::counted;
use crate::prelude::*;

/// The tokens of one table that are not those of the first.
#[derive(Clone, Default)]
pub struct OtherTokens {
    count: u64,
    /// How many tokens the sentences that differ have.
    among: u64,
    /// The place of the first, and it and its partner as messages show them.
    first: Option<(String, [String; 2])>,
}

impl OtherTokens {
    /// Looks at the first `rows` that both tables hold.
    pub fn search(&mut self, lead: &Side, side: &Side, rows: usize) {
        let (Some(own), Some(theirs)) = (side.ids(), lead.ids()) else { return };
        for row in (0..rows).filter(|&row| own.get(row) != theirs.get(row)) {
            self.among += own.parts(row).count() as u64;
            let pairs = own.parts(row).zip(theirs.parts(row)).zip(0..);
            for ((own, theirs), token) in pairs.filter(|((own, theirs), _)| own != theirs) {
                self.count += 1;
                self.first.get_or_insert_with(|| {
                    let shown = [own, theirs].map(|text| quoted(&String::from_utf8_lossy(text)));
                    (side.places.describe(side.dropped + row as u64, token), shown)
                });
            }
        }
    }

    /// A few tokens that are spelled otherwise change nothing. More mean other sentences.
    pub fn remark(self, lead: &Side) -> Option<Message> {
        let (place, [own, theirs]) = self.first?;
        let warning = message!(
            "the token is {own} here but {theirs} in {}, and the files differ in {}",
            lead.table.name, counted(self.count, "token");
            "check that they hold the same sentences in the same order. If they do, give {NO_ID}"
        );
        let kind = if 2 * self.count > self.among.max(2) { Kind::Invalid } else { Kind::Warning };
        Some(warning.at(place).of(kind))
    }
}

/// How many items each held row has in the table's first field of lists.
fn lengths(side: &Side) -> Vec<Option<usize>> {
    let lists =
        side.fields.iter().find_map(|field| match field.column(&field.values, 0..side.len) {
            Column::List(list) => Some(list),
            _ => None,
        });
    let each = lists.iter().flat_map(|list| (0..list.rows()).map(|row| Some(list.get(row)?.len())));
    each.collect()
}

/// The error for tables of unequally many sentences, one of which holds all that it has left.
pub fn unequal_counts(runtime: &Runtime, lead: &mut Side, side: &mut Side) -> Result<Error> {
    let parting = lengths(lead).into_iter().zip(lengths(side)).position(|(a, b)| a != b);
    let hint = match parting {
        Some(row) => {
            let (own, theirs) = (side.describe(row), lead.describe(row));
            format!("the first to differ in length are at {own} and {theirs}")
        }
        None => {
            let longer = if side.len > lead.len { &*side } else { &*lead };
            format!("the first without a partner is at {}", longer.describe(side.len.min(lead.len)))
        }
    };
    let (own, theirs) = (side.count_all(runtime)?, lead.count_all(runtime)?);
    Ok(Error::input(message!(
        "{} has {} but {} has {}, and {hint}",
        side.table.name, counted(own, "sentence"), lead.table.name, counted(theirs, "sentence");
        "look there for a missing sentence, a blank line too many or too few, or a cut-off file"
    )))
}

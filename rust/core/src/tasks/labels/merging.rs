//! Adds two ledgers, after bringing them under the same rules and the same order of systems.

use std::sync::Arc;

use super::Ledger;
use crate::base::parallel::Runtime;
use crate::labels::{Resolver, Rules, mixed_kinds};
use crate::tally::Tally;
use crate::{Result, refuse};

impl Ledger {
    pub fn merge(&self, runtime: &Runtime, other: &Self) -> Result<Self> {
        let resolver = self.shared_resolver(other)?;
        let (mine, theirs) = (self.under(runtime, &resolver)?, other.under(runtime, &resolver)?);
        let theirs = theirs.in_order_of(runtime, &mine.setup.systems)?;
        let setup = mine.setup.merge(&theirs.setup)?;
        if let (Some(one), Some(other), false) =
            (&mine.example, &theirs.example, resolver.from_file)
            && one.kind() != other.kind()
        {
            return Err(mixed_kinds(other, one).into());
        }
        let (mut parts, added) = (mine.parts, theirs.parts.list());
        Tally::checked_rows(parts.list().iter().chain(added).map(|part| part.rows))?;
        added.iter().try_for_each(|part| parts.push(runtime, part.clone()))?;
        Ok(Self::of_parts(resolver, setup, mine.example.or(theirs.example), parts))
    }

    /// The rules of a sum. A side that declares no labels, or is blank, follows the other.
    fn shared_resolver(&self, other: &Self) -> Result<Arc<Resolver>> {
        let blank =
            |side: &Self| side.parts.list().is_empty() && side.resolver.rules == Rules::default();
        if Arc::ptr_eq(&self.resolver, &other.resolver) || blank(other) {
            return Ok(self.resolver.clone());
        } else if blank(self) {
            return Ok(other.resolver.clone());
        }
        let (mine, theirs) = (&self.resolver.rules, &other.resolver.rules);
        let declaring = |rules: &Rules, fallback: &Rules| Rules {
            labels: rules.labels.clone().or_else(|| fallback.labels.clone()),
            ..rules.clone()
        };
        let rules = declaring(mine, theirs);
        if let Some(option) = rules.difference(&declaring(theirs, mine)) {
            refuse!(
                "the two were counted with different {option}"; "use the same options for both"
            );
        }
        let from_file = self.resolver.from_file || other.resolver.from_file;
        if rules == *mine && from_file == self.resolver.from_file {
            return Ok(self.resolver.clone());
        }
        Resolver::new(rules, from_file).map(Arc::new)
    }

    /// The same rows under the rules of `resolver`, which must allow them.
    fn under(&self, runtime: &Runtime, resolver: &Arc<Resolver>) -> Result<Self> {
        if Arc::ptr_eq(&self.resolver, resolver) || self.resolver.rules == resolver.rules {
            return self.settled(runtime);
        }
        let fresh = Self::new(resolver.rules.clone(), resolver.from_file, self.setup.clone())?;
        fresh.with_tally(Tally::clone(&*self.tally(runtime)?))
    }

    /// Lists the systems as `names` does, if they are the same ones.
    pub(super) fn in_order_of(self, runtime: &Runtime, names: &[String]) -> Result<Self> {
        let own = &self.setup.systems;
        let places = names.iter().map(|name| own.iter().position(|other| other == name));
        let places = places.collect::<Option<Vec<_>>>();
        let Some(places) = places.filter(|_| own.len() == names.len() && own != names) else {
            return Ok(self);
        };
        let mut ordered = self.holding(self.tally(runtime)?.reordered(runtime, &places)?);
        ordered.setup.systems = names.to_vec();
        Ok(ordered)
    }
}

//! Tallies together with the options that they were counted under.

use std::sync::Arc;

use super::backlog::{Backlog, LONGEST_BATCH};
use super::legend::Legend;
use super::validate::Vetter;
use super::{Counter, View};
use crate::base::error::{quoted, some_of};
use crate::base::parallel::Runtime;
use crate::base::simd::Backend;
use crate::column::{Column, Dtype, Numbers};
use crate::ingest::{self, Task};
use crate::labels::{Kind, Label, MAX_LABELS, Resolver, Rules, mixed_kinds};
use crate::tally::{Batch, Tally, pairs};
use crate::{Error, Result, refuse};

/// Every pair has a table.
const MAX_SYSTEMS: usize = 200;

/// What a ledger remembers besides its rules.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub is_comparison: bool,
    /// The names of a comparison's systems, once it has rows.
    pub systems: Vec<String>,
    /// How later batches turn scores into predictions.
    pub threshold: Option<f64>,
    pub class_axis: Option<i64>,
    /// The categories of an ordered categorical.
    pub order: Option<Arc<[Label]>>,
    /// Whether the rows were the elements of masks or token grids.
    pub gridded: bool,
}

/// Immutable, so a failed update cannot harm it.
#[derive(Clone)]
pub struct Ledger {
    resolver: Arc<Resolver>,
    pub setup: Setup,
    /// A label of the kind, number or text, that later ones must share.
    example: Option<Label>,
    /// Each is far smaller than the one before, so a small update costs only its own size.
    parts: Vec<Arc<Tally>>,
    /// Small batches that are not counted yet. There are none unless there are parts.
    backlog: Option<Arc<Backlog>>,
    /// In a slice, the legend that it shares with the other slices.
    legend: Option<Arc<Legend>>,
}

impl Ledger {
    pub fn new(rules: Rules, from_file: bool, setup: Setup) -> Result<Self> {
        let resolver = Arc::new(Resolver::new(rules, from_file)?);
        let example = resolver.declared_classes().next().cloned();
        Ok(Self { resolver, setup, example, parts: Vec::new(), backlog: None, legend: None })
    }

    /// A ledger with these options and no rows, for other systems.
    pub fn naming(&self, systems: Vec<String>) -> Result<Self> {
        if systems.len() > MAX_SYSTEMS {
            refuse!(
                "{} systems are past the limit of {MAX_SYSTEMS}", systems.len(); "compare fewer"
            );
        }
        if let Some((_, twice)) =
            systems.iter().enumerate().find(|(i, s)| systems[..*i].contains(s))
        {
            refuse!(
                "two systems are called {}", quoted(twice); "give each once, under its own name"
            );
        }
        let setup = Setup { is_comparison: true, systems, ..self.setup.clone() };
        Ok(Self { setup, ..self.holding(Tally::empty(1)) })
    }

    pub fn resolver(&self) -> &Resolver {
        &self.resolver
    }

    /// How many prediction columns a batch has.
    pub fn systems(&self) -> usize {
        self.setup.systems.len().max(1)
    }

    /// The rows held, skipped ones included, and at least how many distinct labels they have.
    pub fn size(&self) -> (u64, usize) {
        let labels = self.parts.iter().map(|part| part.labels.len()).max();
        let waiting = self.backlog.as_ref().map_or(0, |backlog| backlog.rows as u64);
        (self.parts.iter().map(|part| part.rows).sum::<u64>() + waiting, labels.unwrap_or(0))
    }

    pub(super) fn vetter(&self) -> Vetter<'_> {
        Vetter::new(&self.resolver, self.example.clone())
    }

    /// A ledger with these options that holds only `batch`.
    pub fn count(&self, runtime: &Runtime, batch: &Batch) -> Result<Self> {
        let outcome = self.finish(runtime, ingest::accumulate(runtime, self, batch)?);
        if let Err(Error::Input(_)) = outcome {
            // A grid cannot tell in which row a refused label stood, so one pass without it does.
            let mut careful = Counter::expecting(self, runtime, batch.len(), false);
            for rows in ingest::row_ranges(batch) {
                runtime.check()?;
                careful.count_rows(batch, rows)?;
            }
        }
        outcome
    }

    /// A ledger with these options that holds only what `counters` counted.
    pub fn with_counts(&self, runtime: &Runtime, counters: Vec<Counter>) -> Result<Self> {
        self.with_tally(Counter::finish(runtime, counters, self.systems())?)
    }

    /// A ledger with these options that holds only `tally`, if the rules allow its labels.
    pub fn with_tally(&self, tally: Tally) -> Result<Self> {
        let mut vetter = self.vetter();
        vetter.check_tally(&tally)?;
        Ok(Self { example: vetter.example, ..self.holding(tally) })
    }

    fn holding(&self, tally: Tally) -> Self {
        let parts = Vec::from_iter((tally.rows > 0).then(|| Arc::new(tally)));
        let (resolver, setup) = (self.resolver.clone(), self.setup.clone());
        Self { resolver, setup, example: self.example.clone(), parts, backlog: None, legend: None }
    }

    /// This ledger and a small batch, which is counted later. `None` unless that cannot fail.
    pub fn deferring(&self, truth: &Numbers, pred: &Numbers, simd: Backend) -> Option<Self> {
        let (first, len) = (self.parts.first()?, truth.len());
        let suits = (1..=LONGEST_BATCH).contains(&len)
            && pred.len() == len
            && ![truth.dtype, pred.dtype].contains(&Dtype::Bool)
            && self.example.as_ref()?.kind() == Some(Kind::Number)
            && (first.groups.is_empty() && first.slices.is_empty())
            && (self.setup.threshold.is_none() && !self.setup.is_comparison)
            && self.size().0 < Tally::MAX_ROWS / 2
            && self.parts.iter().map(|part| part.labels.len()).sum::<usize>() < MAX_LABELS / 2
            && self.backlog.as_ref().is_none_or(|backlog| backlog.is_open());
        let mut batch = suits.then(|| vec![0; 2 * len])?;
        let (truths, preds) = batch.split_at_mut(len);
        let whole = truth.read_i32(0, truths, simd) && pred.read_i32(0, preds, simd);
        (whole && self.resolver.accepts(&batch)).then(|| {
            let backlog = Backlog::new(batch, self.backlog.clone());
            Self { backlog: Some(backlog.into()), ..self.clone() }
        })
    }

    /// The same rows, with none waiting.
    fn settled(&self, runtime: &Runtime) -> Result<Self> {
        let mut settled = Self { backlog: None, ..self.clone() };
        let Some(backlog) = &self.backlog else { return Ok(settled) };
        if backlog.tally.get().is_none() {
            let (truths, preds): (Vec<_>, Vec<_>) = backlog.batches().unzip();
            let (truths, preds) = (truths.concat(), preds.concat());
            let [truth, pred] =
                [&truths, &preds].map(|all| Column::Numbers(Numbers::from_slice(all, Dtype::I32)));
            let batch = Batch { truth: Some(truth), preds: vec![pred], ..Batch::default() };
            _ = backlog.tally.set(settled.count(runtime, &batch)?.tally(runtime)?);
        }
        backlog
            .tally
            .get()
            .map_or(Ok(()), |tally| stack(runtime, &mut settled.parts, tally.clone()))?;
        Ok(settled)
    }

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
        Tally::checked_rows(mine.parts.iter().chain(&theirs.parts).map(|part| part.rows))?;
        let mut parts = mine.parts;
        theirs.parts.into_iter().try_for_each(|part| stack(runtime, &mut parts, part))?;
        Ok(Self {
            resolver,
            setup,
            example: mine.example.or(theirs.example),
            parts,
            backlog: None,
            legend: None,
        })
    }

    /// The rules of a sum. A side that declares no labels, or is blank, follows the other.
    fn shared_resolver(&self, other: &Self) -> Result<Arc<Resolver>> {
        let blank = |side: &Self| side.parts.is_empty() && side.resolver.rules == Rules::default();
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

    fn under(&self, runtime: &Runtime, resolver: &Arc<Resolver>) -> Result<Self> {
        if Arc::ptr_eq(&self.resolver, resolver) || self.resolver.rules == resolver.rules {
            return self.settled(runtime);
        }
        let fresh = Self::new(resolver.rules.clone(), resolver.from_file, self.setup.clone())?;
        fresh.with_tally(Tally::clone(&*self.tally(runtime)?))
    }

    /// Lists the systems as `names` does, if they are the same ones.
    fn in_order_of(self, runtime: &Runtime, names: &[String]) -> Result<Self> {
        let own = &self.setup.systems;
        let places = names.iter().map(|name| own.iter().position(|other| other == name));
        let places = places.collect::<Option<Vec<_>>>();
        let Some(places) = places.filter(|_| own.len() == names.len() && own != names) else {
            return Ok(self);
        };
        let tally = self.tally(runtime)?;
        let tables = pairs(names.len()).map(|(a, b)| tally.table(runtime, places[a], places[b]));
        let mut ordered =
            self.holding(Tally { tables: tables.collect::<Result<_>>()?, ..Tally::clone(&tally) });
        ordered.setup.systems = names.to_vec();
        Ok(ordered)
    }

    /// Everything counted.
    pub fn tally(&self, runtime: &Runtime) -> Result<Arc<Tally>> {
        let settled = self.settled(runtime)?;
        let mut parts = settled.parts.iter().rev();
        let Some(smallest) = parts.next() else { return Ok(Tally::empty(self.systems()).into()) };
        let add = |sum: Arc<Tally>, part: &Arc<Tally>| part.merge(runtime, &sum).map(Arc::new);
        parts.try_fold(smallest.clone(), add)?.with_one_spelling(runtime)
    }

    /// The rows as systems `a` and `b` predicted them. For one matrix both are 0.
    pub fn view(&self, runtime: &Runtime, a: usize, b: usize) -> Result<View> {
        let tally = self.tally(runtime)?;
        let cells = tally.table(runtime, a, b)?;
        View::new(runtime, self.resolver.clone(), &*self.legend_of(&tally)?, tally, cells)
    }

    fn legend_of(&self, tally: &Tally) -> Result<Arc<Legend>> {
        match &self.legend {
            Some(shared) if Arc::ptr_eq(&shared.of, &tally.labels) => Ok(shared.clone()),
            _ => Legend::new(&self.resolver, self.setup.order.as_deref(), &tally.labels)
                .map(Arc::new),
        }
    }

    /// The ledger that one system of a comparison would have got alone.
    pub fn system(&self, runtime: &Runtime, system: usize) -> Result<Self> {
        let mut alone = self.holding(self.tally(runtime)?.system(runtime, system)?);
        alone.setup = Setup { is_comparison: false, systems: Vec::new(), ..alone.setup };
        Ok(alone)
    }

    pub fn by_slice(&self, runtime: &Runtime) -> Result<Vec<(Label, Self)>> {
        let tally = self.tally(runtime)?;
        let legend = Some(self.legend_of(&tally)?);
        let slices = (0..).zip(&*tally.slices).map(|(code, value)| {
            runtime.check()?;
            let part = self.holding(tally.slice(runtime, code)?);
            Ok((value.clone(), Self { legend: legend.clone(), ..part }))
        });
        slices.collect()
    }
}

/// Adds a part, and merges it with those that are not far larger.
fn stack(runtime: &Runtime, parts: &mut Vec<Arc<Tally>>, mut part: Arc<Tally>) -> Result<()> {
    parts.first().map_or(Ok(()), |first| first.check_fits(&part))?;
    // Only a merge tells whether the parts together pass the limit on labels.
    let sizes = parts.iter().chain([&part]).map(|part| part.labels.len().max(part.slices.len()));
    let may_pass = sizes.sum::<usize>() > MAX_LABELS;
    while let Some(older) = parts.pop_if(|older| may_pass || older.size() <= 4 * part.size()) {
        part = Arc::new(older.merge(runtime, &part)?);
    }
    parts.push(part);
    Ok(())
}

impl Setup {
    fn merge(&self, other: &Self) -> Result<Self> {
        if self.systems != other.systems && !self.systems.is_empty() && !other.systems.is_empty() {
            let names = |setup: &Self| some_of(setup.systems.iter().map(|name| quoted(name)));
            refuse!("the systems differ: {} against {}", names(self), names(other); "use the same");
        }
        let order = match (&self.order, &other.order) {
            (Some(mine), Some(theirs)) => Some(longer_order(mine, theirs)?),
            (mine, theirs) => mine.as_ref().or(theirs.as_ref()).cloned(),
        };
        Ok(Self {
            is_comparison: self.is_comparison,
            systems: if self.systems.is_empty() { &other.systems } else { &self.systems }.clone(),
            threshold: self.threshold.or(other.threshold),
            class_axis: self.class_axis.or(other.class_axis),
            order,
            gridded: self.gridded || other.gridded,
        })
    }
}

/// The order that contains the other.
fn longer_order(one: &Arc<[Label]>, other: &Arc<[Label]>) -> Result<Arc<[Label]>> {
    let (long, short) = if one.len() < other.len() { (other, one) } else { (one, other) };
    let mut rest = long.iter();
    if !short.iter().all(|label| rest.any(|candidate| candidate == label)) {
        let (one, other) = (some_of(one.iter()), some_of(other.iter()));
        refuse!(
            "the categories are ordered as {one} and as {other}"; "give the order with {LABELS}"
        );
    }
    Ok(long.clone())
}

//! Tallies together with the options that they were counted under.

use std::sync::Arc;

use super::backlog::Backlog;
use super::legend::Legend;
use super::parts::Parts;
use super::validate::Validator;
use super::{Counter, Setup, View};
use crate::base::parallel::Runtime;
use crate::ingest::{self, Task};
use crate::labels::{Label, Resolver, Rules};
use crate::tally::coded::ascending;
use crate::tally::{Batch, Entry, JointRow, Sums, Tally};
use crate::tasks::check_system_names;
use crate::{Error, Result};

/// The state of a matrix or a comparison. It is immutable, so a failed update cannot harm it.
#[derive(Clone)]
pub struct Ledger {
    pub resolver: Arc<Resolver>,
    pub setup: Setup,
    /// A label of the kind, number or text, that later ones must share.
    pub(super) example: Option<Label>,
    pub(super) parts: Parts,
    /// Small batches that are not counted yet. There are none unless there are parts.
    pub(super) backlog: Option<Arc<Backlog>>,
    /// In a slice, the legend that it shares with the other slices.
    pub(super) legend: Option<Arc<Legend>>,
    /// Whether what this ledger counts will be added to tables of pairs. Joint rows would then
    /// only have to be converted.
    pub(super) adds_to_tables: bool,
}

impl Ledger {
    pub fn new(rules: Rules, from_file: bool, setup: Setup) -> Result<Self> {
        let resolver = Arc::new(Resolver::new(rules, from_file)?);
        let example = resolver.declared_classes().next().cloned();
        Ok(Self::of_parts(resolver, setup, example, Parts::default()))
    }

    pub(super) fn of_parts(
        resolver: Arc<Resolver>,
        setup: Setup,
        example: Option<Label>,
        parts: Parts,
    ) -> Self {
        let adds_to_tables = parts.list().iter().any(|part| part.storage.joint().is_none());
        Self { resolver, setup, example, parts, backlog: None, legend: None, adds_to_tables }
    }

    /// A ledger with these options and no rows, for other systems.
    pub fn naming(&self, systems: Vec<String>) -> Result<Self> {
        check_system_names(&systems)?;
        let setup = Setup { is_comparison: true, systems, ..self.setup.clone() };
        setup.check_thresholds()?;
        Ok(Self { setup, adds_to_tables: self.adds_to_tables, ..self.holding(Tally::empty(1)) })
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
        let parts = self.parts.list();
        let labels = parts.iter().map(|part| part.labels.len()).max();
        let waiting = self.backlog.as_ref().map_or(0, |backlog| backlog.rows as u64);
        (parts.iter().map(|part| part.rows).sum::<u64>() + waiting, labels.unwrap_or(0))
    }

    pub(super) fn validator(&self) -> Validator<'_> {
        Validator::new(&self.resolver, self.example.clone())
    }

    /// A ledger with these options that holds only `batch`.
    pub fn count(&self, runtime: &Runtime, batch: &Batch) -> Result<Self> {
        batch.check_shape(true, self.systems())?;
        let outcome = match ascending::count(runtime, batch)? {
            Some(tally) => self.with_tally(tally),
            None => self.finish(runtime, ingest::accumulate(runtime, self, batch)?),
        };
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
        let mut validator = self.validator();
        validator.check_tally(&tally)?;
        Ok(Self { example: validator.example, ..self.holding(tally) })
    }

    pub(super) fn holding(&self, tally: Tally) -> Self {
        let (resolver, setup) = (self.resolver.clone(), self.setup.clone());
        Self::of_parts(resolver, setup, self.example.clone(), Parts::of(tally))
    }

    /// Everything counted.
    pub fn tally(&self, runtime: &Runtime) -> Result<Arc<Tally>> {
        let total = match self.backlog {
            None => self.parts.total(runtime)?,
            Some(_) => self.settled(runtime)?.parts.total(runtime)?,
        };
        Ok(total.unwrap_or_else(|| Tally::empty(self.systems()).into()))
    }

    /// Whether the weights look like counts of rows: see [`Sums::look_added_up`].
    pub fn looks_added_up(&self, runtime: &Runtime) -> Result<bool> {
        let tally = self.tally(runtime)?;
        Ok(match tally.storage.joint() {
            _ if !tally.groups.is_empty() => false,
            Some(rows) => Sums::look_added_up(rows.iter().map(JointRow::weights)),
            None => tally
                .storage
                .tables()
                .iter()
                .any(|cells| Sums::look_added_up(cells.iter().map(Entry::sums))),
        })
    }

    /// The rows as systems `a` and `b` predicted them. For one matrix both are 0.
    pub fn view(&self, runtime: &Runtime, a: usize, b: usize) -> Result<View> {
        let tally = self.tally(runtime)?;
        let cells = tally.table(runtime, a, b)?;
        View::new(runtime, self.resolver.clone(), &*self.legend_of(&tally)?, tally, cells)
    }

    pub(super) fn legend_of(&self, tally: &Tally) -> Result<Arc<Legend>> {
        match &self.legend {
            Some(shared) if Arc::ptr_eq(&shared.of, &tally.labels) => Ok(shared.clone()),
            _ => Legend::new(&self.resolver, self.setup.order.as_deref(), &tally.labels)
                .map(Arc::new),
        }
    }

    /// The ledger that one system of a comparison would have got alone.
    pub fn system(&self, runtime: &Runtime, system: usize) -> Result<Self> {
        let mut alone = self.holding(self.tally(runtime)?.system(runtime, system)?);
        alone.setup = Setup {
            is_comparison: false,
            systems: Vec::new(),
            threshold: self.setup.threshold_of(system),
            system_thresholds: Default::default(),
            ..alone.setup
        };
        Ok(Self { legend: self.legend.clone(), ..alone })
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

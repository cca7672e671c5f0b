//! Puts the sheets in order, numbers their rows, and writes them or keeps the best.

use std::collections::{BTreeMap, BinaryHeap};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::page::{ListedRows, ListedValue, Page};
use super::{Change, Filter, Kept, Listing, Query, RowFilter, Topic};
use crate::base::sort::{descending_key, score_of_key};
use crate::finding::CensusRows;
use crate::io::table::{push_json_text, to_csv};
use crate::labels::Resolver;
use crate::prelude::*;
use crate::tally::Batch;

/// So many of the first rows are counted too, for the checks that only counts allow.
const CHECKED_ROWS: usize = 1 << 18;
const BLOCK: usize = 2048;

/// Where a row of a batch stands in the input, and the kept columns, which end with any census's.
pub type Beside<'b> = (&'b dyn Fn(usize) -> u64, &'b [Column<'b>]);

pub struct Lister<'a> {
    pub(super) listing: &'a Listing<'a>,
    /// With the systems settled, and the topics' labels as keys.
    pub query: Query,
    resolver: Option<Arc<Resolver>>,
    samples: HashMap<Topic, usize>,
    /// What stands before each cell but the row's number.
    pub(super) keys: Vec<Vec<u8>>,
    pub(super) changes: Vec<Vec<u8>>,
    /// How many columns are kept, and how many of the first are the id.
    pub(super) kept: usize,
    pub(super) ids: usize,
    is_ranked: bool,
    /// The bits of the lowest rank that could still be kept.
    pub(super) floor: AtomicU64,
    is_full: AtomicBool,
    checked: AtomicUsize,
    state: Mutex<ListerState>,
}

/// A row's key, its number and its text.
type RankedLine = (u64, u64, Vec<u8>);

#[derive(Default)]
struct ListerState {
    /// Sheets that are not yet due, by number, each with the rows that it stands for.
    waiting: BTreeMap<usize, (ListedRows, u64)>,
    next: usize,
    rows: u64,
    listed: usize,
    out: Vec<u8>,
    /// For each sample, or for a ranking: how many rows were offered, and those with the lowest keys.
    best: Vec<(u64, BinaryHeap<RankedLine>)>,
}

impl<'a> Lister<'a> {
    /// `query` is that of `filter`, and `systems` are the names of those that it looks at.
    pub fn new(
        listing: &'a Listing<'a>,
        query: Query,
        (filter, resolver): (&dyn RowFilter, Option<Arc<Resolver>>),
        systems: &[String],
        kept: &[Kept],
    ) -> Result<Self> {
        let key = |label: &Label| match &resolver {
            Some(resolver) => Ok(resolver.key(label)),
            None => refuse!("values have no classes"; "leave out {CONFUSION}"),
        };
        let keyed = |topic: &Topic| -> Result<_> {
            Ok(match topic {
                Topic::Class(label) => Topic::Class(key(label)?),
                Topic::Confusion([a, b]) => Topic::Confusion([key(a)?, key(b)?]),
                other => other.clone(),
            })
        };
        let query = Query { only: query.only.iter().map(keyed).collect::<Result<_>>()?, ..query };
        let samples = listing.samples.0.iter().zip(0..).map(|(topic, at)| Ok((keyed(topic)?, at)));
        let ids = kept.iter().filter(|column| column.is_id).count();
        let names_of = |some: &[Kept]| Vec::from_iter(some.iter().map(|own| own.name.clone()));
        let change = Vec::from_iter((systems.len() == 2).then(|| "change".into()));
        let all = [names_of(&kept[..ids]), filter.columns(systems), change, names_of(&kept[ids..])];
        let (mut names, mut keys) = (vec!["row".to_string()], Vec::new());
        for name in all.concat() {
            let mut spellings = (2..).map(|number| format!("{name}_{number}"));
            let free =
                [name.clone()].into_iter().chain(&mut spellings).find(|n| !names.contains(n));
            names.extend(free);
        }
        for name in &names[1..] {
            let mut key = b",".to_vec();
            if listing.is_json {
                push_json_text(&mut key, name);
                key.push(b':');
            }
            keys.push(key);
        }
        let header = Vec::from_iter(names.iter().map(|name| vec![name]));
        let out = if listing.is_json { Vec::new() } else { to_csv(&header) };
        let quote = if listing.is_json { "\"" } else { "" };
        let is_ranked = filter.ranks() && query.limit.is_some() && listing.samples.0.is_empty();
        let best = vec![Default::default(); listing.samples.0.len() + usize::from(is_ranked)];
        Ok(Self {
            listing,
            query,
            samples: samples.collect::<Result<_>>()?,
            resolver,
            keys,
            changes: Change::ALL.iter().map(|own| [quote, own.0, quote].concat().into()).collect(),
            kept: kept.len(),
            ids,
            is_ranked,
            floor: f64::NEG_INFINITY.to_bits().into(),
            is_full: false.into(),
            checked: 0.into(),
            state: ListerState { out, best, ..ListerState::default() }.into(),
        })
    }

    /// Whether a batch of so many rows is to be counted too.
    pub fn checks(&self, rows: usize) -> bool {
        self.checked.fetch_add(rows, Relaxed) < CHECKED_ROWS
    }

    /// The samples that a row may be drawn for, or `None` if it is not asked for at all.
    #[inline]
    pub(super) fn select(
        &self,
        change: Option<Change>,
        topics: &dyn Fn() -> Vec<Topic>,
    ) -> Option<Vec<usize>> {
        if self.query.only.is_empty() && self.samples.is_empty() {
            return Some(Vec::new());
        }
        let mut own = topics();
        own.extend(change.map(Topic::Change).into_iter().chain([Topic::All]));
        let mut samples = Vec::from_iter(own.iter().flat_map(|t| self.samples.get(t)).copied());
        samples.sort_unstable();
        samples.dedup();
        let is_asked = self.query.only.iter().all(|topic| own.contains(topic));
        (is_asked && samples.is_empty() == self.samples.is_empty()).then_some(samples)
    }

    /// Has `filter` put the rows of a batch on `sheet`.
    pub fn search(
        &self,
        runtime: &Runtime,
        (filter, sheet): &mut (Filter, ListedRows),
        batch: &Batch,
        (position, kept): Beside,
    ) -> Result<()> {
        let severities = vec![f64::NAN; self.listing.census.map_or(0, |_| batch.len())];
        let lister = self;
        let mut page =
            Page { lister, sheet, position, kept, runtime, severities, findings: vec![] };
        let find = |filter: &mut dyn RowFilter, page: &mut Page| {
            ranges(0..batch.len(), BLOCK).try_for_each(|rows| {
                runtime.check()?;
                filter.find(batch, rows, page)
            })
        };
        find(&mut **filter, &mut page)?;
        let Some(census) = self.listing.census else { return Ok(()) };
        let (severities, columns) = (&std::mem::take(&mut page.severities), &kept[self.kept..]);
        let (truth, group) = (batch.truth.as_ref(), batch.group.as_ref());
        let rows = CensusRows { severities, columns, truth, group };
        page.findings = census.add(runtime, &rows, self.resolver.as_deref())?;
        if page.findings.is_empty() { Ok(()) } else { find(&mut **filter, &mut page) }
    }

    /// Takes the sheet of this number, which stands for so many rows of the input.
    pub fn take(&self, number: usize, sheet: ListedRows, rows: u64) -> Result<()> {
        let state = &mut *lock(&self.state);
        state.waiting.insert(number, (sheet, rows));
        let limit = self.query.limit.unwrap_or(usize::MAX);
        while let Some((sheet, rows)) = state.waiting.remove(&state.next) {
            let mut start = 0;
            for line in &sheet.lines {
                let (row, text) = (state.rows + line.row + 1, &sheet.text[start..line.end]);
                start = line.end;
                if state.best.is_empty() && state.listed < limit {
                    state.listed += 1;
                    self.push_line(&mut state.out, row, text);
                }
                for &index in line.samples.iter().chain(self.is_ranked.then_some(&0)) {
                    let key = match self.is_ranked {
                        true => descending_key(line.rank),
                        false => xxh3_64_with_seed(&row.to_le_bytes(), self.listing.samples.1),
                    };
                    let (offered, best) = &mut state.best[index];
                    *offered += 1;
                    if best.len() < limit || best.peek().is_some_and(|worst| key < worst.0) {
                        best.push((key, row, text.into()));
                        (best.len() > limit).then(|| best.pop());
                    }
                    if let Some(worst) =
                        best.peek().filter(|_| self.is_ranked && best.len() == limit)
                    {
                        self.floor.store(score_of_key(worst.0).to_bits(), Relaxed);
                    }
                }
            }
            (state.next, state.rows) = (state.next + 1, state.rows + rows);
        }
        // The header waits for the first row, so that an early error leaves no output.
        let ready = if state.listed == 0 { 0 } else { state.out.len() };
        (self.listing.write)(&state.out[..ready])?;
        state.out.drain(..ready);
        if state.listed == limit {
            self.is_full.store(true, Relaxed);
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    /// Whether [`Self::take`] has stopped at the limit.
    pub fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    #[inline]
    fn push_line(&self, out: &mut Vec<u8>, row: u64, text: &[u8]) {
        out.extend_from_slice(if self.listing.is_json { b"{\"row\":" } else { b"" });
        out.extend_from_slice(itoa::Buffer::new().format(row).as_bytes());
        out.extend_from_slice(text);
    }

    /// Writes what was held back, and returns how many rows were listed in all.
    pub fn finish(&self) -> Result<usize> {
        let ListerState { mut out, best, mut listed, .. } = std::mem::take(&mut *lock(&self.state));
        for (offered, best) in best {
            let mut lines = best.into_sorted_vec();
            if !self.is_ranked {
                lines.sort_unstable_by_key(|line| line.1);
                ListedValue::Label(&Label::Int(offered.into())).write_json(&mut out);
                out.push(b'\n');
            }
            listed += lines.len();
            lines.iter().for_each(|(_, row, text)| self.push_line(&mut out, *row, text));
        }
        (self.listing.write)(&out).map(|()| listed)
    }
}

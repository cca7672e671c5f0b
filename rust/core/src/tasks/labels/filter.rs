//! Finds the rows whose label is wrong, or on which two systems differ.

use super::LabelState;
use super::coder::LabelCoder;
use super::validate::Validator;
use crate::ingest::{Change, ListedValue, Page, Query, RowFilter, Topic};
use crate::labels::{Resolver, Role};
use crate::prelude::*;
use crate::tally::Batch;

/// What the rules make of a label, and how it is written.
struct Known {
    key: Label,
    role: Role,
    written: Vec<u8>,
}

pub struct LabelFilter<'a> {
    resolver: &'a Resolver,

    systems: Vec<usize>,
    /// The cell that is asked for, which may lie on the diagonal.
    cell: Option<[Label; 2]>,
    coder: LabelCoder<'a>,
    /// For each code: the first code that has the same key, and what is known of it.
    firsts: Vec<u32>,
    known: Vec<Known>,
    by_key: HashMap<Label, u32>,
    candidates: Vec<usize>,
}

impl<'a> LabelFilter<'a> {
    pub fn new(state: &'a LabelState, runtime: &Runtime, query: &Query) -> Self {
        let (firsts, known, by_key, candidates) = Default::default();
        let cell = query.only.iter().find_map(|topic| match topic {
            Topic::Confusion(cell) => Some(cell.clone()),
            _ => None,
        });
        Self {
            resolver: &state.spec.resolver,

            systems: query.systems.clone(),
            cell,
            coder: LabelCoder::new(true, Validator::new(&state.spec.resolver, None), runtime.simd),
            firsts,
            known,
            by_key,
            candidates,
        }
    }

    fn read(&mut self, batch: &Batch, rows: &Range<usize>, page: &Page) -> Result<()> {
        self.coder.code(batch, rows)?;
        for label in &self.coder.encoder.labels.labels()[self.known.len()..] {
            let own = self.resolver.resolve(label);
            let next = self.known.len() as u32;
            self.firsts.push(*self.by_key.entry(own.key.clone()).or_insert(next));
            let written = page.written(&ListedValue::Label(&own.spelling));
            self.known.push(Known { key: own.key, role: own.role, written });
        }
        Ok(())
    }
}

impl RowFilter for LabelFilter<'_> {
    fn columns(&self, systems: &[String]) -> Vec<String> {
        [&["label".into()], systems].concat()
    }

    fn class_keys(&self) -> Vec<Label> {
        self.resolver.found_keys(self.coder.encoder.labels.labels())
    }

    fn find(&mut self, batch: &Batch, rows: Range<usize>, page: &mut Page) -> Result<()> {
        self.read(batch, &rows, page)?;
        let (truths, preds) = (&self.coder.codes[0], &self.coder.codes[1 + self.systems[0]]);
        let others = self.systems.get(1).map(|&second| &self.coder.codes[1 + second]);
        let may_skip = |own: &Known| self.resolver.skips(own.role, own.role);
        page.judge(rows.clone(), 0.0);
        if page.is_judged() && self.known.iter().any(may_skip) {
            for (offset, row) in rows.clone().enumerate() {
                let role = |side: &[u32]| self.known[side[offset] as usize].role;
                let mut sides = [preds].into_iter().chain(others);
                if sides.any(|side| self.resolver.skips(role(truths), role(side))) {
                    page.judge(row..row + 1, f64::NAN);
                }
            }
        }
        // Without a branch, since which rows are wrong cannot be foreseen.
        let (mut found, wants_hits) = (0, others.is_none() && self.cell.is_some());
        self.candidates.resize(rows.len(), 0);
        for (offset, (own, other)) in preds.iter().zip(others.unwrap_or(truths)).enumerate() {
            self.candidates[found] = offset;
            found += usize::from((own != other) | wants_hits);
        }
        for &offset in &self.candidates[..found] {
            let codes = [truths, preds, others.unwrap_or(preds)].map(|side| side[offset] as usize);
            let ([truth, own, other], first) =
                (codes.map(|code| &self.known[code]), codes.map(|code| self.firsts[code]));
            let is_wanted = match (others, &self.cell) {
                (None, Some([true_key, key])) => (true_key, key) == (&truth.key, &own.key),
                (None, None) => first[0] != first[1],
                (Some(_), _) => first[1] != first[2],
            };
            if !is_wanted || [own, other].iter().any(|p| self.resolver.skips(truth.role, p.role)) {
                continue;
            }
            let change = others.map(|_| Change::of([first[0] == first[1], first[0] == first[2]]));
            let cells = [truth, own, other].map(|known| ListedValue::Written(&known.written));
            page.add((rows.start + offset, 0.0), change, &cells[..1 + self.systems.len()], &|| {
                let cell = [truth, own].map(|known| known.key.clone());
                vec![Topic::Class(truth.key.clone()), Topic::Confusion(cell)]
            });
        }
        Ok(())
    }
}

//! Finds the rows whose likeliest class is wrong, or on which two systems' likeliest differ.

use super::ScoreSpec;
use super::counter::ScoreCounter;
use super::counts::ScoreCounts;
use super::losses::sigmoid;
use super::rows::ScoreRows;
use crate::ingest::{Change, ListedValue, Page, Query, RowFilter, Topic};
use crate::prelude::*;
use crate::tally::Batch;
use crate::tasks::items::{Class, HIT, Item, MISSED, SPURIOUS, item_columns, list_items};
use crate::tasks::state::Block;

pub struct ScoreFilter {
    /// It keeps every score as it is.
    spec: ScoreSpec,
    counter: ScoreCounter,
    systems: Vec<usize>,
}

impl ScoreFilter {
    pub fn new(spec: &ScoreSpec, runtime: &Runtime, systems: usize, query: &Query) -> Self {
        let spec = ScoreSpec { curves: Some(true), max_thresholds: None, ..spec.clone() };
        let counter = ScoreCounter::new(&spec, runtime, true, systems);
        Self { spec, counter, systems: query.systems.clone() }
    }

    fn chance(&self, score: f64) -> f64 {
        if self.spec.logits { sigmoid(score) } else { score }
    }

    /// Whether one score alone says yes, and how far it is from saying the other.
    fn decide(&self, score: f64) -> (bool, f64) {
        let lead = score - if self.spec.logits { 0.0 } else { 0.5 };
        (lead >= 0.0, lead.abs())
    }

    fn list_class(
        &self,
        page: &mut Page,
        classes: &[Class],
        (at, truth): (usize, usize),
        scores: &[&[f64]],
    ) {
        let choices = Vec::from_iter(scores.iter().map(|own| match own {
            [only] => {
                let ((is_positive, lead), chance) = (self.decide(*only), self.chance(*only));
                (usize::from(is_positive), lead, if is_positive { chance } else { 1.0 - chance })
            }
            _ => {
                let best =
                    (0..own.len()).fold(0, |best, i| if own[i] > own[best] { i } else { best });
                (best, own[best], self.chance(own[best]))
            }
        }));
        let (change, rank) = match choices[..] {
            [a, b] if a.0 != b.0 => (Some(Change::of([a.0 == truth, b.0 == truth])), a.1.min(b.1)),
            [only] if only.0 != truth => (None, only.1),
            _ => return,
        };
        let mut cells = vec![ListedValue::Label(&classes[truth].spelling)];
        cells.extend(choices.iter().map(|own| ListedValue::Label(&classes[own.0].spelling)));
        cells.extend(choices.iter().map(|own| ListedValue::Number(own.2)));
        if page.wants(rank) {
            page.add((at, rank), change, &cells, &|| {
                let cell = [truth, choices[0].0].map(|class| classes[class].key.clone());
                vec![Topic::Class(cell[0].clone()), Topic::Confusion(cell)]
            });
        }
    }

    fn list_labels(
        &self,
        page: &mut Page,
        classes: &[Class],
        (kept, row): (&ScoreRows, usize),
        scores: &[&[f64]],
    ) {
        let mut rank = 0.0_f64;
        let mut items = Vec::from_iter(scores.iter().map(|own| {
            let marks = own.iter().enumerate().filter_map(|(class, &score)| {
                let (is_true, (is_predicted, lead)) = (kept.has(row, class), self.decide(score));
                rank = if is_true == is_predicted { rank } else { rank.max(lead) };
                let what = match (is_true, is_predicted) {
                    (false, _) => SPURIOUS,
                    (true, true) => HIT,
                    (true, false) => MISSED,
                };
                (is_true || is_predicted).then(|| Item::of_label(&classes[class], what))
            });
            Vec::from_iter(marks.flatten())
        }));
        if page.wants(rank) {
            list_items(page, (kept.groups[row] as usize, rank), &mut items, &[false; 2]);
        }
    }

    /// With one score in each row, a class that no row has had yet is taken for the usual one.
    fn classes(&self, counts: &ScoreCounts) -> Vec<Class> {
        let named = counts.columns.classes.iter().zip(0..).map(|(label, place)| match label {
            Label::Missing if self.spec.pos_label.is_none() => Label::Int(place),
            known => known.clone(),
        });
        named.map(|spelling| Class { key: self.spec.key(&spelling), spelling }).collect()
    }
}

impl RowFilter for ScoreFilter {
    fn columns(&self, systems: &[String]) -> Vec<String> {
        // One system is named after its column of scores, which is not what is listed.
        let systems = if systems.len() == 1 { &["prediction".into()] } else { systems };
        let chance = |own: &String| match systems.len() {
            1 => "probability".into(),
            _ => format!("{own}_probability"),
        };
        match self.spec.multilabel {
            true => item_columns(systems),
            false => {
                [&["label".into()], systems, &Vec::from_iter(systems.iter().map(chance))].concat()
            }
        }
    }

    fn ranks(&self) -> bool {
        true
    }

    fn find(&mut self, batch: &Batch, rows: Range<usize>, page: &mut Page) -> Result<()> {
        // Each row is its own group, which then says where it came from.
        let places = Vec::from_iter(rows.clone().map(|row| row as u64));
        let block = Block { groups: Some(&places), ..Block::plain(batch, rows) };
        self.counter.add(&self.spec, page.runtime, &block)?;
        let Some(only) = self.counter.slices.pop() else { return Ok(()) };
        let counts = ScoreCounts { kept: only.kept, ..self.counter.shared.clone() };
        let is_raw = self.systems.iter().any(|&system| !counts.are_proper[system]);
        if is_raw && !counts.columns.are_rivals() {
            refuse!(
                "the scores are not probabilities, so it is not known which rows are wrong";
                "give {LOGITS} to cut them at 0, or list labels in their place, with {THRESHOLD}"
            );
        }
        let (kept, classes, count) =
            (counts.rows(page.runtime)?, self.classes(&counts), counts.columns.count);
        for row in 0..kept.len() {
            let own = |&system: &usize| &kept.scores(row)[system * count..][..count];
            let scores = Vec::from_iter(self.systems.iter().map(own));
            let at = kept.groups[row] as usize;
            if scores.iter().all(|own| !own[0].is_nan()) {
                page.judge(at..at + 1, 0.0);
                match self.spec.multilabel {
                    true => self.list_labels(page, &classes, (&kept, row), &scores),
                    false => {
                        self.list_class(page, &classes, (at, kept.truth[row] as usize), &scores)
                    }
                }
            }
        }
        Ok(())
    }
}

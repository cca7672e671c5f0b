//! Checks blocks of truths and scores, and keeps them.

use super::ScoreSpec;
use super::columns::{ScoreColumns, prefix_remedy, width};
use super::counts::{KeptScores, ScoreCounts, wider};
use super::label_sets::SetScores;
use super::losses::{Summary, to_log_odds};
use super::rows::ScoreRows;
use super::split::{ScoreKey, Split, with_lists};
use super::true_sets::TrueSets;
use super::validate::{SKIPPED, is_distribution, settle};
use crate::column::Encoder;
use crate::labels::{Dictionary, MissingRule, Resolver, Role};
use crate::prelude::*;
use crate::tasks::state::Block;

/// So many scores are read at a time.
const SCORES: usize = 4096;
/// So many rows wait to be merged on the grid.
const BACKLOG: usize = 1 << 17;

#[derive(Default)]
pub struct ScoreCounter {
    resolver: Arc<Resolver>,
    /// Whether the user named the positive class.
    is_named: bool,
    encoder: Encoder,
    /// The position of the class of each label in `encoder`.
    classes: Vec<u32>,
    truth: Vec<u32>,
    /// With `multilabel`, the truth is here, and `truth` only tells which rows are skipped.
    pub(super) sets: TrueSets,
    /// Each system's scores for some rows, and room for one row.
    scores: Vec<Vec<f64>>,
    scratch: Vec<f64>,
    /// What all slices share. It holds no rows.
    pub(super) shared: ScoreCounts,
    pub(super) slices: Vec<ScoreCounts>,
    /// How many rows the last merging on the grid left.
    merged_len: usize,
    /// The rows that have moved from the lists of the only slice to the grid.
    on_grid: Option<ScoreRows>,
    /// For each system that gives logits, whether every row so far looks like probabilities.
    pub(super) only_shares: Vec<bool>,
    slice_count: usize,
}

fn read(column: &Column, start: usize, out: &mut [f64], runtime: &Runtime) -> Result<(), BadValue> {
    match column {
        Column::Matrix(matrix) => matrix.read(start, out, runtime.simd),
        plain => plain.read_floats(start, out, runtime.simd)?,
    }
    Ok(())
}

impl ScoreCounter {
    pub fn new(spec: &ScoreSpec, runtime: &Runtime, from_file: bool, systems: usize) -> Self {
        Self {
            resolver: spec.resolver.clone(),
            is_named: spec.pos_label.is_some() || spec.resolver.rules.labels.is_some(),
            encoder: Encoder::new(Dictionary::of_classes(from_file), runtime.simd),
            sets: TrueSets::new(spec, runtime),
            scores: vec![Vec::new(); systems],
            shared: ScoreCounts::new(spec, systems),
            only_shares: vec![spec.logits && !spec.multilabel; systems],
            ..Self::default()
        }
    }

    pub fn columns(&self) -> usize {
        self.shared.columns.count
    }

    /// The position of a true label's class, which with one column it may be the first to name.
    fn class_of(&mut self, spec: &ScoreSpec, label: &Label) -> Result<u32, Message> {
        let resolved = self.resolver.resolve(label);
        match (resolved.role, self.resolver.rules.missing) {
            (Role::Missing, MissingRule::Error) => {
                return Err(
                    message!("the true label is missing"; "give {MISSING_DROP} to skip such rows"),
                );
            }
            (Role::Missing | Role::Ignored, _) => return Ok(SKIPPED),
            _ => {}
        }
        let (key, classes) = (spec.key(&resolved.spelling), &self.shared.columns.classes);
        // Where classes are numbered, the search starts at the label's own number.
        let likely = if let Label::Int(number) = key { number as usize } else { 0 };
        let mut places = (likely..classes.len()).take(1).chain(0..classes.len());
        if let Some(place) = places.find(|&place| spec.key(&classes[place]) == key) {
            return Ok(place as u32);
        } else if self.shared.columns.count > 1 {
            return Err(message!(
                "the true label {label} has no column of scores, which are for {}",
                some_of(&classes[..]);
                "{}", prefix_remedy(classes).unwrap_or_else(|| format!(
                    "name an array's classes, in order, with {LABELS}, or make the labels match the \
                     columns' names with {LABEL_MAP} or {FOLD_CASE}. If it holds several labels, \
                     give {MULTILABEL}"
                ))
            ));
        }
        let (is_named, mut classes) = (self.is_named, classes.to_vec());
        let place = usize::from(!is_named && key == Label::Int(1));
        if classes[place] != Label::Missing || !(is_named || matches!(key, Label::Int(-1..=1))) {
            let resolved =
                self.encoder.labels.labels().iter().map(|label| self.resolver.resolve(label));
            let seen = resolved.filter(|own| own.role == Role::Class).map(|own| own.spelling);
            let mut seen = Vec::from_iter(seen);
            seen.sort();
            seen.dedup();
            return Err(match is_named || seen.len() > 2 {
                true => message!(
                    "there is one score in each row, but the truth has {}", some_of(&seen);
                    "give a score for each class, or two classes of which {POS_LABEL} is one"
                ),
                false => message!(
                    "the truth has {}, so the class that the scores are for is unknown",
                    some_of(&seen);
                    "choose it with {POS_LABEL}"
                ),
            });
        }
        classes[place] = resolved.spelling;
        self.shared.columns.classes = classes.into();
        Ok(place as u32)
    }

    fn read_truth(
        &mut self,
        spec: &ScoreSpec,
        column: &Column,
        block: &Block,
    ) -> Result<(), BadValue> {
        self.truth.resize(block.rows.len(), 0);
        if spec.multilabel {
            return self.sets.read(spec, column, block, &self.shared.columns, &mut self.truth);
        }
        self.encoder.encode(column, block.rows.start, &mut self.truth)?;
        for code in self.classes.len()..self.encoder.labels.labels().len() {
            let class = self.class_of(spec, &self.encoder.labels.labels()[code].clone());
            let offset = || self.truth.iter().take_while(|&&own| own as usize != code).count();
            let bad = |problem| BadValue::new(block.rows.start + offset(), problem);
            self.classes.push(class.map_err(bad)?);
        }
        let codes = self.truth.iter_mut();
        match self.classes[..] {
            // A choice between two is vectorised, and a look-up is not.
            [first, second] => {
                codes.for_each(|code| *code = if *code == 0 { first } else { second })
            }
            _ => codes.for_each(|code| *code = self.classes[*code as usize]),
        }
        Ok(())
    }

    pub fn add(&mut self, spec: &ScoreSpec, runtime: &Runtime, block: &Block) -> Result<()> {
        let (preds, Some(truth)) = (&block.batch.preds, &block.batch.truth) else { return Ok(()) };
        self.slice_count = block.slice_count;
        let is_blank = |column: &Column| {
            let are_missing = |len: usize| {
                let mut scores = vec![0.0; len];
                let read = read(column, block.rows.start, &mut scores, runtime);
                read.is_ok() && scores.iter().all(|score| score.is_nan())
            };
            width(column) == 1 && are_missing(1) && are_missing(block.rows.len())
        };
        if spec.resolver.rules.missing == MissingRule::Drop && preds.iter().all(is_blank) {
            // These rows are skipped, and need not show how many scores there would be.
            return Ok(());
        }
        let mut orders = Vec::new();
        for column in preds {
            // A batch in which every score is missing does not show how many there would be.
            if spec.resolver.rules.missing != MissingRule::Error
                && self.columns() > 1
                && is_blank(column)
            {
                orders.push((Vec::new(), true));
                continue;
            }
            let (columns, mut places) = spec.columns_of(column, truth)?;
            if let Some(order) = self.shared.columns.places_in(&columns) {
                places = order.iter().map(|&place| places[place]).collect();
            }
            self.shared.columns = match self.columns() {
                0 => columns,
                _ => self.shared.columns.merge(&columns)?,
            };
            let dtype = match column {
                Column::Matrix(matrix) => matrix.values.dtype,
                plain => plain.number_type(),
            };
            self.shared.dtype = wider(self.shared.dtype, dtype);
            let is_in_order = places.is_sorted();
            orders.push((places, is_in_order));
        }
        self.encoder.make_room(block.rows.len())?;
        self.read_truth(spec, truth, block).map_err(|bad| bad.in_field(Field::Truth))?;
        let ScoreColumns { count, keeps_scores, .. } = self.shared.columns;
        let is_bare = self.shared.columns.is_single()
            && keeps_scores
            && block.amounts.are_plain()
            && block.groups.is_none()
            && (spec.max_thresholds.is_none() || preds.len() == 1 && block.slices.is_none());
        let kept = match self.shared.dtype {
            _ if !is_bare || preds.len() > 1 => {
                KeptScores::Rows(self.shared.columns.no_rows(preds.len()))
            }
            Dtype::F64 => KeptScores::Split(Split::Double(<_>::default())),
            _ => KeptScores::Split(Split::Single(<_>::default())),
        };
        let blank = || ScoreCounts { kept: kept.clone(), ..self.shared.clone() };
        self.slices.resize_with(block.slice_count, blank);
        for slice in self.slices.iter_mut().filter(|slice| slice.dtype != self.shared.dtype) {
            // Shards may differ in type, and a narrow list cannot take wide scores.
            (slice.kept, slice.dtype) =
                (KeptScores::Rows(slice.rows(runtime)?.into_owned()), self.shared.dtype);
        }
        for offsets in ranges(0..block.rows.len(), (SCORES / count).max(1)) {
            let start = block.rows.start + offsets.start;
            let mut is_clean = self.truth[offsets.clone()]
                .iter()
                .fold(true, |all, &class| all & (class != SKIPPED));
            for (system, (column, (places, is_in_order))) in preds.iter().zip(&orders).enumerate() {
                let scores = &mut self.scores[system];
                scores.resize(offsets.len() * count, 0.0);
                match places.is_empty() {
                    true => scores.fill(f64::NAN),
                    false => read(column, start, scores, runtime)
                        .map_err(|bad| bad.in_field(Field::Pred(system)))?,
                }
                for row in scores.chunks_mut(count).take(if *is_in_order { 0 } else { usize::MAX })
                {
                    self.scratch.clear();
                    self.scratch.extend(places.iter().map(|&place| row[place]));
                    row.copy_from_slice(&self.scratch);
                }
                let is_share = |row: &[f64]| row[0].is_nan() || is_distribution(row);
                self.only_shares[system] =
                    self.only_shares[system] && scores.chunks(count).all(is_share);
                let weights = block.amounts.weights.map(|all| &all[offsets.clone()]);
                let truth = (&self.truth[offsets.clone()], self.sets.of(offsets.clone()), weights);
                let is_proper = &mut self.shared.are_proper[system];
                let checked =
                    vectorized!(runtime.simd, |_| settle(spec, scores, truth, start, is_proper));
                is_clean &= checked.map_err(|bad| bad.in_field(Field::Pred(system)))?;
            }
            match (&mut self.slices[0].kept, is_clean && block.slices.is_none()) {
                (KeptScores::Split(split), true) => {
                    let rows = self.truth[offsets].iter().zip(&self.scores[0]);
                    with_lists!(split, |lists| lists.extend(rows.map(|(&own, &x)| (own == 1, x))))?
                }
                (KeptScores::Rows(rows), true) if is_bare && spec.max_thresholds.is_none() => {
                    rows.extend(&self.truth[offsets], &self.scores)?
                }
                _ => vectorized!(runtime.simd, |_| self.keep_each(spec, runtime, block, offsets))?,
            }
            self.move_to_grid(runtime, BACKLOG)?;
        }
        Ok(())
    }

    /// Moves keys from the lists to the grid, if there is one and they hold at least `least`.
    ///
    /// Keys that need new cells wait until they are half as many, since that rebuilds the grid.
    fn move_to_grid(&mut self, runtime: &Runtime, least: usize) -> Result<()> {
        let [ScoreCounts { kept: KeptScores::Split(split), grid: Some(grid), .. }] =
            &mut self.slices[..]
        else {
            return Ok(());
        };
        if split.count() < least {
            return Ok(());
        }
        let mut cells = self.on_grid.take().unwrap_or_else(|| ScoreRows::new(1));
        let dropped = cells.dropped;
        let cut = |score| grid.cut(score, dropped);
        with_lists!(split, |lists| lists.add_to(runtime, &mut cells, cut))?;
        if split.count() >= least / 2 {
            let new = with_lists!(split, |lists| std::mem::take(lists).rows(runtime, cut))?;
            cells = ScoreRows::joined([&cells, &new])?;
            drop(new);
            cells = cells.merged(runtime, *grid)?;
        }
        self.on_grid = Some(cells);
        Ok(())
    }

    #[inline(always)]
    fn keep_each(
        &mut self,
        spec: &ScoreSpec,
        runtime: &Runtime,
        block: &Block,
        offsets: std::ops::Range<usize>,
    ) -> Result<()> {
        let ScoreColumns { count, keeps_scores, are_labels, .. } = self.shared.columns;
        for (index, offset) in offsets.enumerate() {
            let (truth, slice) = (self.truth[offset], &mut self.slices[block.slice(offset)]);
            let rows = match &mut slice.kept {
                _ if truth == SKIPPED => {
                    slice.skipped_for_truth += block.amounts.of(offset).rows;
                    continue;
                }
                KeptScores::Split(_) if self.scores[0][index].is_nan() => continue,
                KeptScores::Split(split) => {
                    let score = self.scores[0][index];
                    with_lists!(split, |lists| lists
                        .append(truth as usize, &[ScoreKey::of(score)]))?;
                    continue;
                }
                KeptScores::Rows(rows) => rows,
            };
            if rows.len() % 1024 == 0 && rows.len() > 0 {
                rows.reserve(1024)?;
            }
            rows.begin(truth, block.groups.map(|all| all[offset]), block.sums(offset));
            let set = self.sets.of(offset..offset + 1);
            rows.sets.extend(set.iter().copied());
            for scores in &mut self.scores {
                let (own, truth) = (&mut scores[index * count..][..count], truth as usize);
                let are_logits = spec.logits && count > 1 && !are_labels && !own[0].is_nan();
                if !keeps_scores && are_labels {
                    SetScores { numbers: own, is_summary: false, are_odds: spec.logits, set }
                        .summarise(&mut rows.scores);
                    continue;
                } else if !keeps_scores {
                    let summary = match are_logits {
                        true => Summary::of_logits(own, truth, &mut self.scratch),
                        false => Summary::of(own, truth, spec.logits, &mut self.scratch),
                    };
                    rows.scores.extend(
                        summary
                            .numbers()
                            .map(|number| if own[0].is_nan() { f64::NAN } else { number }),
                    );
                    continue;
                } else if are_logits {
                    to_log_odds(own, &mut self.scratch);
                }
                rows.scores.extend(own.iter());
            }
            if let Some(grid) = slice.grid.filter(|_| keeps_scores)
                && rows.len() >= BACKLOG + 2 * self.merged_len
            {
                *rows = std::mem::take(rows).merged(runtime, grid)?;
                self.merged_len = rows.len();
            }
        }
        Ok(())
    }

    pub fn finish(mut self, runtime: &Runtime) -> Result<Vec<ScoreCounts>> {
        self.move_to_grid(runtime, 0)?;
        let kept = KeptScores::Rows(self.shared.columns.no_rows(self.scores.len()));
        self.slices.resize(self.slice_count, ScoreCounts { kept, ..self.shared.clone() });
        let grid = self.shared.grid.filter(|_| self.shared.columns.keeps_scores);
        let each = self.slices.into_iter().map(|slice| {
            let kept = match (slice.kept, grid, self.on_grid.take()) {
                (KeptScores::Split(_), _, Some(rows)) => KeptScores::Rows(rows),
                (KeptScores::Rows(rows), Some(grid), Some(earlier)) => {
                    KeptScores::Rows(ScoreRows::joined([&earlier, &rows])?.merged(runtime, grid)?)
                }
                (KeptScores::Rows(rows), Some(grid), None) => {
                    KeptScores::Rows(rows.merged(runtime, grid)?)
                }
                (KeptScores::Split(split), ..)
                    if with_lists!(&split, |lists| lists.are_mostly_tied()) =>
                {
                    KeptScores::Rows(with_lists!(split, |lists| lists.rows(runtime, |x| x))?)
                }
                (kept, ..) => kept,
            };
            let skipped_for_truth = slice.skipped_for_truth;
            Ok(ScoreCounts { kept, grid, skipped_for_truth, ..self.shared.clone() })
        });
        each.collect()
    }
}

//! Takes the rows of each pass, on any thread.

use std::collections::BTreeSet;
use std::sync::MutexGuard;

use xxhash_rust::xxh3::xxh3_64;

use super::cells::{Feature, FeatureKind, coded};
use super::conditions::{Condition, Conditions};
use super::counting::{PairCounts, RowOutcome, SliceCount, with_outcome};
use super::search::{Findings, Search};
use super::survey::{ColumnSurvey, Survey};
use crate::io::table::{ColumnRef, SCORES, TEXT, may_be_id, names_predictions};
use crate::labels::Resolver;
use crate::prelude::*;

const MOST_CANDIDATES: usize = 200_000_000;
/// Threads share their tables of counts if one each would take more bytes than this.
const TABLE_BYTES: usize = 1 << 28;
const STRETCH: usize = 1 << 16;

pub struct SearchPlan {
    /// `None` for all that are no ids, predictions or scores.
    pub columns: Option<Vec<String>>,
    pub text: Option<String>,
    /// Whether a row has one true class.
    pub has_classes: bool,
    pub has_pairs: bool,
    pub min_rows: u32,
    pub alpha: f64,
}

struct SecondPass {
    conditions: Conditions,
    tables: Vec<Mutex<PairCounts>>,
    /// A row of a greater severity is bad.
    cut: f64,
    skipped: u64,
}

/// One batch of rows.
pub struct CensusRows<'a> {
    /// NaN if skipped, else how wrong: 0 is right. Of two systems, 1 is broken and -1 fixed.
    pub severities: &'a [f64],
    pub columns: &'a [Column<'a>],
    pub truth: Option<&'a Column<'a>>,
    pub group: Option<&'a Column<'a>>,
}

pub struct Census {
    pub plan: SearchPlan,
    /// With whether there are two systems. Any true class is the last feature.
    features: OnceLock<(Vec<Feature>, bool)>,
    passed_over: Mutex<BTreeSet<String>>,
    surveys: Vec<Mutex<Survey>>,
    second: OnceLock<SecondPass>,
    /// The conditions of each finding, once the search is done.
    found: OnceLock<Vec<Vec<Condition>>>,
}

impl Census {
    pub fn new(plan: SearchPlan, threads: usize) -> Self {
        let (features, passed_over, second, found) = Default::default();
        let surveys = (0..threads).map(|_| Mutex::default()).collect();
        Self { plan, features, passed_over, surveys, second, found }
    }

    pub fn wanted(&self) -> Vec<ColumnRef> {
        let named = self.plan.columns.clone().unwrap_or_else(|| vec!["*".into()]);
        named.into_iter().chain(self.plan.text.clone()).map(ColumnRef::Name).collect()
    }

    /// Whether one of the `wanted` columns is searched. The report names any that is not.
    pub fn searches(&self, name: &str) -> bool {
        let is_grade = ["correct", "is_correct"].iter().any(|own| own.eq_ignore_ascii_case(name));
        let is_output = may_be_id(name) || names_predictions(name) || SCORES.fit(name) > 0;
        let is_searched =
            self.plan.columns.is_some() || self.is_text(name) || !(is_output || is_grade);
        lock(&self.passed_over).extend((!is_searched).then(|| name.to_string()));
        is_searched
    }

    fn is_text(&self, name: &str) -> bool {
        let is_usual = TEXT.fit(name) == 2 || ["token", "tokens"].contains(&&*name.to_lowercase());
        self.plan.text.as_ref().map_or(is_usual, |own| own.eq_ignore_ascii_case(name))
    }

    /// Begins a pass over these columns. `truth` names the true class, if that is searched.
    pub fn start(&self, names: Vec<String>, truth: Option<String>, systems: usize) -> Result<()> {
        let features = names.into_iter().map(|name| {
            let kind = if self.is_text(&name) { FeatureKind::Text } else { FeatureKind::Column };
            Feature { name, kind }
        });
        let features = features.chain(truth.map(|name| Feature { name, kind: FeatureKind::Class }));
        if self.features.set((features.collect(), systems == 2)).is_err()
            && self.second.get().is_none()
        {
            _ = self.second.set(self.end_survey()?);
        }
        Ok(())
    }

    fn features(&self) -> (&[Feature], bool) {
        self.features.get().map_or((&[], false), |(all, is_comparison)| (all, *is_comparison))
    }

    fn end_survey(&self) -> Result<SecondPass> {
        let ((features, is_comparison), mut all) = (self.features(), Survey::default());
        all.columns.resize_with(features.len(), ColumnSurvey::default);
        for own in self.surveys.iter().map(|own| std::mem::take(&mut *lock(own))) {
            all.severities.absorb(&own.severities);
            all.rows += own.rows;
            let mut each = all.columns.iter_mut().zip(features).zip(own.columns);
            each.try_for_each(|((sum, feature), more)| sum.absorb(feature, more))?;
        }
        check_rows(all.rows)?;
        let cut = if is_comparison { 0.0 } else { all.mistake_cut() };
        let rows = all.severities.sorted().iter().map(|cell| cell.1).sum();
        let conditions = Conditions::new(features, all.columns, [rows, self.plan.min_rows.into()]);
        let width = if self.plan.has_pairs { conditions.bins } else { 1 };
        let cells = conditions.codes * width;
        if cells > MOST_CANDIDATES {
            refuse!(
                "{} conditions make over 200 million candidates", conditions.all.len();
                "search fewer columns, single conditions only, or larger slices"
            );
        }
        let count = (TABLE_BYTES / (cells * size_of::<SliceCount>())).clamp(1, self.surveys.len());
        let tables = (0..count).map(|_| PairCounts::new(&conditions, width).map(Mutex::new));
        Ok(SecondPass {
            tables: tables.collect::<Result<_>>()?,
            conditions,
            cut,
            skipped: all.rows - rows,
        })
    }

    /// `resolver` gives a true label's class. After the search it returns for each row a bit for each
    /// finding of which it is a bad row, and before that nothing.
    pub fn add(
        &self,
        runtime: &Runtime,
        rows: &CensusRows,
        resolver: Option<&Resolver>,
    ) -> Result<Vec<u32>> {
        let len = rows.severities.len();
        let has_class = self.features().0.len() > rows.columns.len();
        let truth = rows.truth.filter(|_| has_class).map(|own| coded(runtime, own, 0..len));
        let (codes, labels) = truth.unwrap_or_default();
        let keys = Vec::from_iter(
            labels.iter().flat_map(|own| Some(resolver?.resolve(&own.as_in_file()).key)),
        );
        let truth = Column::coded(Numbers::from_slice(&codes, Dtype::U32), Column::Labels(&keys));
        let marks = runtime.map(ranges(0..len, STRETCH).collect(), |some| {
            let columns = rows.columns.iter().chain(has_class.then_some(&truth));
            let columns = Vec::from_iter(columns.map(|column| (column, some.clone())));
            let severities = &rows.severities[some.clone()];
            match self.second.get() {
                None => self.survey(runtime, &columns, severities).map(|()| Vec::new()),
                Some(pass) => {
                    let groups = rows.group.map(|column| coded(runtime, column, some));
                    self.count(runtime, pass, &columns, severities, groups)
                }
            }
        })?;
        Ok(marks.concat())
    }

    fn survey(
        &self,
        runtime: &Runtime,
        columns: &[(&Column, Range<usize>)],
        severities: &[f64],
    ) -> Result<()> {
        let Survey { columns: surveys, severities: all, rows } = &mut *any_of(&self.surveys);
        let (first, mut skipped, mut right) = (*rows as u32 + 1, Vec::new(), 0);
        *rows += severities.len() as u64;
        check_rows(*rows)?;
        for (&severity, row) in severities.iter().zip(0..) {
            match severity {
                0.0 => right += 1,
                _ if severity.is_nan() => skipped.push(row),
                _ => all.add(severity, 1),
            }
        }
        all.add(0.0, right);
        surveys.resize_with(columns.len(), ColumnSurvey::default);
        for ((feature, own), column) in self.features().0.iter().zip(surveys).zip(columns) {
            let cells = feature.read(runtime, column.clone(), |row, window, len| {
                own.words.add(window, len, [(!severities[row].is_nan()).into(), first + row as u32])
            })?;
            own.add(feature, cells, &skipped)?;
        }
        Ok(())
    }

    fn count(
        &self,
        runtime: &Runtime,
        SecondPass { conditions, tables, cut, .. }: &SecondPass,
        columns: &[(&Column, Range<usize>)],
        severities: &[f64],
        groups: Option<(Vec<u32>, Vec<Label>)>,
    ) -> Result<Vec<u32>> {
        let ((features, is_comparison), table) = (self.features(), &mut *any_of(tables));
        let outcomes = Vec::from_iter(severities.iter().map(|&severity| match severity {
            _ if severity > *cut => RowOutcome::Bad,
            _ if severity.is_nan() => RowOutcome::Skipped,
            ..0.0 if is_comparison => RowOutcome::Fixed,
            _ => RowOutcome::Plain,
        }));
        let (last, number) = &mut table.last;
        let rows = conditions.code(runtime, (features, columns), (last, *number))?;
        *number = number.wrapping_add(outcomes.len() as u32);
        let (mut held, mut codes) = (with_outcome(&outcomes, RowOutcome::Bad), Vec::new());
        if let Some(found) = self.found.get() {
            let mut marks = vec![0; outcomes.len()];
            for row in held {
                conditions.codes_of(&rows, row, &mut codes);
                let met = found.iter().map(|own| own.iter().all(|half| half.is_met(&codes)));
                marks[row as usize] =
                    met.rev().fold(0, |bits, is_met| 2 * bits + u32::from(is_met));
            }
            return Ok(marks);
        }
        table.add(runtime, conditions, &rows, &outcomes)?;
        let (places, names) = groups.unwrap_or_default();
        let hash = |name: &Label| xxh3_64(name.as_in_file().plain().as_bytes());
        let hashes = Vec::from_iter(names.iter().map(hash));
        if !places.is_empty() {
            let others = [RowOutcome::Fixed, RowOutcome::Plain];
            held.extend(others.into_iter().flat_map(|own| with_outcome(&outcomes, own)));
        }
        for row in held {
            conditions.codes_of(&rows, row, &mut codes);
            let group = places.get(row as usize).map(|&at| hashes[at as usize]);
            table.held.add(&codes, group, outcomes[row as usize]);
        }
        crate::base::memory::check_headroom(0).map(|()| Vec::new())
    }

    /// The columns that were searched, those among them that are barren, and those passed over.
    /// Then the severity above which a row is bad, and how many rows were skipped.
    pub fn scope(&self) -> ([Vec<String>; 3], f64, u64) {
        let searched = self.features().0.iter().map(|own| own.name.clone()).collect();
        let barren = self.second.get().map_or_else(Vec::new, |pass| pass.conditions.barren.clone());
        let (cut, skipped) = self.second.get().map_or((0.0, 0), |pass| (pass.cut, pass.skipped));
        ([searched, barren, lock(&self.passed_over).iter().cloned().collect()], cut, skipped)
    }

    pub fn search(&self, runtime: &Runtime) -> Result<Findings> {
        let Some(SecondPass { conditions, tables, .. }) = self.second.get() else {
            return Ok(Findings::default());
        };
        let counts = &mut *lock(&tables[0]);
        for other in &tables[1..] {
            counts.absorb(std::mem::replace(&mut *lock(other), PairCounts::new(conditions, 0)?));
        }
        let (plan, is_comparison) = (&self.plan, self.features().1);
        let found = Search { conditions, counts, plan, is_comparison }.run(runtime)?;
        _ = self.found.set(found.findings.iter().map(|own| own.conditions.clone()).collect());
        Ok(found)
    }
}

fn check_rows(rows: u64) -> Result<()> {
    if rows >= u32::MAX.into() {
        refuse!("slices are searched in under 2^32 rows"; "give a sample of them");
    }
    Ok(())
}

/// One that no other thread holds, if there is any.
fn any_of<T>(slots: &[Mutex<T>]) -> MutexGuard<'_, T> {
    slots.iter().find_map(|slot| slot.try_lock().ok()).unwrap_or_else(|| lock(&slots[0]))
}

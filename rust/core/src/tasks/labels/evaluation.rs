//! A view's metrics, and the resampling problems that its intervals and tests answer.

use super::View;
use super::scopes::{can_skip_absent, check_scorable, chosen_classes, scorer};
use super::units::{self, UnitShape};
use crate::labels::Role;
use crate::metrics::{
    ClassCounts, ClassStatistic, Metric, Observed, Outcomes, Rule, Scorer, SlotLayout,
};
use crate::prelude::*;
use crate::stats::{ResamplingProblem, Scale, Statistic, Units};
use crate::tally::Entry;
use crate::tasks::mean_over::GroupScore;
use crate::tasks::{ByClass, Estimand, Evaluation, Measure, Needs, Question, ScoreOptions, Sizes};

/// The counts of a view's first (0) or second (1) system, in whole rows.
fn row_counts(view: &View, system: usize) -> ClassCounts<u64> {
    let mut counts = ClassCounts::new(view.labels.len());
    for (cell, rows) in view.flat.rows() {
        let pred = if system == 0 { cell.a() } else { cell.b() };
        counts.add(cell.truth() as usize, pred as usize, rows);
    }
    counts
}

/// The truth, one system's prediction and the mass.
#[inline(always)]
fn outcome(entry: Entry, system: usize) -> (usize, usize, f64) {
    let labels = entry.cell.labels();
    (labels[0] as usize, labels[1 + system] as usize, entry.sums.mass)
}

fn observe(view: &View, system: usize) -> Arc<Observed> {
    let whole = row_counts(view, system).0.into_iter();
    let rows = ClassCounts(whole.map(|label| label.map(|rows| rows as f64)).collect());
    if !view.flat.is_weighted() {
        return Arc::new(Observed { masses: rows.clone(), rows });
    }
    let mut masses = ClassCounts::new(view.labels.len());
    for (truth, pred, mass) in view.flat.iter().map(|entry| outcome(entry, system)) {
        masses.add(truth, pred, mass);
    }
    Arc::new(Observed { masses, rows })
}

fn exact(view: &View, scorer: &Scorer, system: usize, observed: &Observed) -> f64 {
    scorer.score(&observed.masses, view.flat.iter().map(|entry| outcome(entry, system)))
}

/// A view, and its first system's counts once they are asked for.
struct CountedView {
    view: View,
    first: OnceLock<Arc<Observed>>,
}

impl CountedView {
    fn observed(&self, system: usize) -> Arc<Observed> {
        match system {
            0 => self.first.get_or_init(|| observe(&self.view, 0)).clone(),
            _ => observe(&self.view, system),
        }
    }
}

/// The resampling problem of the systems that have `observed` counts, by position in the labels of `view`.
///
/// `exact` scores a system from its cells. `lay_out` makes the units, once the metrics are known
/// to be valid.
pub(super) fn problem_of<'a>(
    view: &View,
    observed: &[Arc<Observed>],
    Question { measures, options, .. }: Question<'a>,
    exact: impl Fn(&Scorer, usize, &Observed) -> f64,
    lay_out: impl FnOnce(UnitShape) -> Result<(Units, SlotLayout)>,
) -> Result<ResamplingProblem<'a>> {
    let systems = observed.len();
    check_scorable(view, &observed[0].masses, options.stand_in())?;
    let mut rules = Vec::new();
    for measure in measures {
        for (system, own) in observed.iter().enumerate() {
            let rule = match *measure {
                Measure::Custom(function) => Rule::Custom(function),
                Measure::Named(name) => Rule::Scorer(scorer(view, own, name, options)?),
            };
            rules.push((system, rule));
        }
    }
    let is_summed =
        |rule: &Rule| matches!(rule, Rule::Scorer(own) if !Metric::reads_cells(own.metric));
    let with_pairs = !rules.iter().all(|(_, rule)| is_summed(rule));
    let (units, layout) = lay_out(UnitShape { systems, with_pairs, ..UnitShape::of(view) })?;
    let layout = Arc::new(layout);
    let statistics = rules.into_iter().map(|(system, rule)| {
        let exact = match &rule {
            Rule::Scorer(own) if units.weighted || !is_summed(&rule) => {
                Some(exact(own, system, &observed[system]))
            }
            _ => None,
        };
        let (layout, observed) = (layout.clone(), observed[system].clone());
        Box::new(ClassStatistic { system, rule, layout, observed, exact }) as Box<dyn Statistic>
    });
    Ok(ResamplingProblem { statistics: statistics.collect(), units })
}

pub struct LabelEvaluation {
    whole: CountedView,
    /// The same without its absent classes, if they are most, as in a slice.
    present: Option<CountedView>,
}

impl LabelEvaluation {
    pub fn new(runtime: &Runtime, view: View) -> Result<Self> {
        let counted = |view| CountedView { view, first: OnceLock::new() };
        Ok(Self { present: view.without_absent(runtime)?.map(counted), whole: counted(view) })
    }

    pub fn view(&self) -> &View {
        &self.whole.view
    }

    /// Which labels the first (0) or second (1) system's own matrix has.
    pub fn labels_of(&self, system: usize) -> Vec<bool> {
        let (view, rows) = (self.view(), row_counts(self.view(), system));
        let declared = if view.resolver.rules.labels.is_some() { view.classes } else { 0 };
        (0..view.labels.len()).map(|label| label < declared || rows.0[label] != [0; 3]).collect()
    }

    /// The smallest view that answers these measures.
    fn smallest(&self, measures: &[Measure], options: &ScoreOptions) -> &CountedView {
        let can_skip = |measure: &Measure| matches!(measure, Measure::Named(name) if can_skip_absent(name, options));
        self.present.as_ref().filter(|_| measures.iter().all(can_skip)).unwrap_or(&self.whole)
    }
}

impl ByClass for LabelEvaluation {
    fn class_labels(&self) -> Vec<Label> {
        self.view().labels.to_vec()
    }

    fn class_count(&self) -> usize {
        self.view().classes
    }

    fn observed(&self) -> Arc<Observed> {
        self.whole.observed(0)
    }

    fn mass_outcomes(&self) -> Vec<Outcomes> {
        self.observed().masses.outcomes().take(self.view().labels.len()).collect()
    }

    fn row_outcomes(&self) -> Vec<[i64; 4]> {
        let view = self.view();
        let four = |&[tp, fp, fn_]: &[u64; 3]| {
            [tp, fp, fn_, view.rows - tp - fp - fn_].map(|rows| rows as i64)
        };
        row_counts(view, 0).0[..view.labels.len()].iter().map(four).collect()
    }

    fn check_counts(&self, zero_division: f64) -> Result<()> {
        check_scorable(self.view(), &self.observed().masses, zero_division)
    }

    fn averaged(&self, options: &ScoreOptions) -> Result<Vec<bool>> {
        let mut chosen = chosen_classes(self.view(), options)?.unwrap_or_default();
        chosen.resize(self.class_count(), true);
        Ok(chosen)
    }

    fn has_plain_trials(&self) -> bool {
        let shape = UnitShape::of(self.view());
        !shape.grouped && !shape.weighted
    }

    fn class_units(
        &self,
        runtime: &Runtime,
        systems: usize,
        stratify: bool,
    ) -> Result<(Units, SlotLayout)> {
        let shape = UnitShape { systems, stratify, ..UnitShape::of(self.view()) };
        units::of_view(runtime, self.view(), shape)
    }

    fn confused_pairs(&self, _: &Runtime, count: usize) -> Result<Vec<Entry>> {
        let heavier =
            |x: &Entry, y: &Entry| y.sums.mass.total_cmp(&x.sums.mass).then(x.cell.cmp(&y.cell));
        let (mut top, cells) = (Vec::new(), self.view().flat.iter());
        for entry in cells.filter(|own| own.cell.truth() != own.cell.a() && own.sums.mass > 0.0) {
            top.push(entry);
            if top.len() > count.saturating_mul(2).saturating_add(1024) {
                top.select_nth_unstable_by(count, heavier);
                top.truncate(count);
            }
        }
        top.sort_unstable_by(heavier);
        top.truncate(count);
        Ok(top)
    }
}

impl Evaluation for LabelEvaluation {
    fn sizes(&self) -> Sizes {
        let view = self.view();
        Sizes {
            rows: view.rows,
            skipped: view.skipped(),
            cells: if view.tally.groups.is_empty() { view.flat.len() } else { view.cells.len() },
            weighted: view.flat.is_weighted(),
            grouped: !view.tally.groups.is_empty(),
            sliced: !view.tally.slices.is_empty(),
        }
    }

    fn groups(&self) -> Option<usize> {
        let mut seen = vec![false; self.view().tally.groups.len()];
        (!seen.is_empty()).then(|| {
            self.view().cells.iter().for_each(|entry| seen[entry.cell.group() as usize] = true);
            seen.iter().filter(|&&seen| seen).count()
        })
    }

    fn skipped_for_truth(&self) -> u64 {
        let View { resolver, tally, .. } = self.view();
        let skips = |label| resolver.skips(resolver.resolve(label).role, Role::Class);
        let skipped: Vec<_> = tally.labels.iter().map(skips).collect();
        tally.rows_with_truth(|truth| skipped[truth as usize])
    }

    fn scale(&self, name: &str) -> Result<Scale> {
        name.parse().map(Metric::scale)
    }

    fn estimate(&self, _: &Runtime, name: &str, options: &ScoreOptions) -> Result<f64> {
        let counted = self.smallest(&[Measure::Named(name)], options);
        let (view, observed) = (&counted.view, counted.observed(0));
        Ok(exact(view, &scorer(view, &observed, name, options)?, 0, &observed))
    }

    fn pose<'a>(&'a self, runtime: &Runtime, asked: Question<'a>) -> Result<ResamplingProblem<'a>> {
        let Needs { systems, stratify, .. } = asked.needs;
        let counted = self.smallest(asked.measures, asked.options);
        let (view, observed) =
            (&counted.view, Vec::from_iter((0..systems).map(|at| counted.observed(at))));
        let exact = |scorer: &Scorer, system, own: &Observed| exact(view, scorer, system, own);
        let lay_out = |shape| units::of_view(runtime, view, UnitShape { stratify, ..shape });
        problem_of(view, &observed, asked, exact, lay_out)
    }

    fn group_scores(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        let (Estimand { name, system, .. }, options) = (of, &of.options.in_a_group());
        let counted = match name.parse() {
            // Its parts are known by their positions among all the classes.
            Ok(Metric::Macro(_)) => &self.whole,
            _ => self.smallest(&[Measure::Named(name)], options),
        };
        let view = &counted.view;
        let scorer = scorer(view, &counted.observed(system), name, options)?;
        let cells = view.cells.remap(runtime, |cell| Some(cell.with_place(0, cell.group())))?;
        let entries = memory::try_collect(cells.iter())?;
        let groups = entries.chunk_by(|x, y| x.cell.group() == y.cell.group());
        let each = groups.map(|group| {
            runtime.check()?;
            let cells = group.iter().map(|&entry| outcome(entry, system));
            let mut counts = ClassCounts::new(view.labels.len());
            cells.clone().for_each(|(truth, pred, mass)| counts.add(truth, pred, mass));
            // MCC is 0 by convention where a side has one class, which says nothing of the group.
            let varies = |side: fn(Outcomes) -> f64| {
                counts.outcomes().filter(|&class| side(class) > 0.0).count() > 1
            };
            let scores = match scorer.metric {
                _ if counts.total() == 0.0 => Vec::new(),
                Metric::Mcc if !(varies(|c| c.tp + c.fn_) && varies(|c| c.tp + c.fp)) => Vec::new(),
                _ => scorer
                    .class_scores(counts.outcomes())
                    .unwrap_or_else(|| vec![scorer.score(&counts, cells)]),
            };
            let rows = group.iter().map(|entry| entry.sums.rows).sum();
            Ok(GroupScore::of(group[0].cell.group().into(), rows, scores))
        });
        each.collect()
    }

    fn knows(&self, label: &Label) -> bool {
        self.view().find(std::slice::from_ref(label)).is_ok()
    }
}

//! One metric, fixed to the labels of one view.

use super::{Counts, LaneCounts, Metric, Outcomes, Ratio, Totals};
use crate::base::error::{quoted, some_of};
use crate::base::options::{EXCLUDE, INCLUDE, POS_LABEL};
use crate::labels::{Label, UnknownRule};
use crate::tasks::labels::View;
use crate::{Error, Result, refuse};

/// What one label adds to a metric's sums.
pub type Terms = [f64; 4];

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub pos_label: Option<Label>,
    pub include: Option<Vec<Label>>,
    pub exclude: Option<Vec<Label>>,
    pub zero_division: f64,
}

/// When a label takes part in a metric. A replicate may lack a class that the view has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Never,
    Always,
    IfSeen,
    IfTrue,
}

impl Scope {
    #[inline(always)]
    pub fn admits(self, Outcomes { tp, fp, fn_, .. }: Outcomes) -> bool {
        let predicted = if self == Self::IfSeen { fp } else { 0.0 };
        (self == Self::Always) | ((self != Self::Never) & (tp + fn_ + predicted > 0.0))
    }
}

#[derive(Clone, Debug)]
pub struct Scorer {
    pub metric: Metric,
    /// Aligned with [`Counts`].
    pub scopes: Vec<Scope>,
    pub zero_division: f64,
    /// What the classes that the view has left out add to the sums.
    of_absent: Terms,
}

/// Whether every class without rows adds the same terms, whatever the other rows are.
pub fn can_skip_absent(name: &str, options: &Options) -> bool {
    let Options { pos_label: None, include: None, exclude: None, .. } = options else {
        return false;
    };
    match name.parse() {
        Ok(Metric::Macro(ratio) | Metric::Micro(ratio) | Metric::Weighted(ratio)) => {
            !ratio.reads_true_negatives()
        }
        Ok(Metric::Positive(_) | Metric::WeightedKappa { .. }) | Err(_) => false,
        Ok(_) => true,
    }
}

impl Scorer {
    /// For the view's first (0) or second (1) system, whose weighted `counts` are given.
    pub fn new(
        view: &View,
        system: usize,
        counts: &Counts,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        let metric = name.parse()?;
        check_scorable(view, counts, options.zero_division)?;
        let positive = options.pos_label.as_ref().map(|label| positive(view, label)).transpose()?;
        let chosen = chosen_classes(view, options)?;
        let mut scopes = vec![Scope::Never; view.labels.len() + 1];
        match metric {
            Metric::Accuracy | Metric::ErrorRate | Metric::Mcc | Metric::Kappa => {
                scopes.fill(Scope::Always);
            }
            Metric::BalancedAccuracy => scopes[..view.classes].fill(Scope::IfTrue),
            Metric::WeightedKappa { .. } => class_scopes(view, system, counts, &mut scopes),
            Metric::Positive(_) => {
                scopes[positive.map_or_else(|| default_positive(view, name), Ok)?] = Scope::Always;
            }
            Metric::Macro(_) | Metric::Micro(_) | Metric::Weighted(_) => {
                class_scopes(view, system, counts, &mut scopes);
                let left_out = scopes.iter_mut().zip(chosen.iter().flatten()).filter(|(_, c)| !**c);
                left_out.for_each(|(scope, _)| *scope = Scope::Never);
            }
        }
        let scorer =
            Self { metric, scopes, zero_division: options.zero_division, of_absent: [0.0; 4] };
        let scope = if metric == Metric::BalancedAccuracy { Scope::IfTrue } else { Scope::Always };
        let each = scorer.terms_as(metric, scope, Outcomes::default());
        Ok(Self { of_absent: each.map(|term| term * view.absent as f64), ..scorer })
    }

    /// The score of `counts`. Only weighted kappa reads `cells`: truth, prediction and mass.
    pub fn score(&self, counts: &Counts, cells: impl Iterator<Item = (usize, usize, f64)>) -> f64 {
        match self.metric {
            Metric::WeightedKappa { squared } => self.weighted_kappa(counts, cells, squared),
            _ => self.score_lanes(counts.lane(), &Totals::of(counts.lane()))[0],
        }
    }

    /// The score of the view that this scorer was made for.
    pub fn estimate(&self, view: &View, system: usize, counts: &Counts) -> f64 {
        let cells = view.flat.iter().map(|entry| {
            let labels = entry.cell.labels();
            (labels[0] as usize, labels[1 + system] as usize, entry.mass)
        });
        self.score(counts, cells)
    }

    /// Scores `L` sets of counts at once, for a metric that reads no cells.
    #[inline(always)]
    pub fn score_lanes<const L: usize>(
        &self,
        counts: &LaneCounts<L>,
        totals: &Totals<L>,
    ) -> [f64; L] {
        // With the metric known, the loop over the lanes has no branch and is vectorised.
        let sums = match self.metric {
            Metric::Accuracy => self.sum_lanes(Metric::Accuracy, counts, totals),
            Metric::ErrorRate => self.sum_lanes(Metric::ErrorRate, counts, totals),
            Metric::BalancedAccuracy => self.sum_lanes(Metric::BalancedAccuracy, counts, totals),
            Metric::Mcc => self.sum_lanes(Metric::Mcc, counts, totals),
            Metric::Kappa => self.sum_lanes(Metric::Kappa, counts, totals),
            Metric::WeightedKappa { .. } => [[0.0; L]; 4],
            Metric::Positive(ratio) | Metric::Micro(ratio) => {
                self.sum_lanes(Metric::Micro(ratio), counts, totals)
            }
            Metric::Macro(ratio) | Metric::Weighted(ratio) => {
                self.sum_lanes(Metric::Macro(ratio), counts, totals)
            }
        };
        std::array::from_fn(|lane| self.finish(sums.map(|sum| sum[lane])))
    }

    #[inline(always)]
    fn sum_lanes<const L: usize>(
        &self,
        metric: Metric,
        counts: &LaneCounts<L>,
        totals: &Totals<L>,
    ) -> [[f64; L]; 4] {
        let mut sums = [[0.0; L]; 4];
        for (&scope, label) in self.scopes.iter().zip(counts).filter(|(s, _)| **s != Scope::Never) {
            // The compiler gives up on so short a loop unless it sees that nothing overlaps.
            let mut terms = [[0.0; L]; 4];
            #[allow(clippy::needless_range_loop, reason = "the lane is the inner index")]
            for lane in 0..L {
                [terms[0][lane], terms[1][lane], terms[2][lane], terms[3][lane]] =
                    self.terms_as(metric, scope, totals.outcomes(label, lane));
            }
            let both = sums.as_flattened_mut().iter_mut().zip(terms.as_flattened());
            both.for_each(|(sum, term)| *sum += term);
        }
        sums
    }

    /// What a label with these outcomes adds to the sums.
    #[inline(always)]
    fn terms(&self, label: usize, outcomes: Outcomes) -> Terms {
        self.terms_as(self.metric, self.scopes[label], outcomes)
    }

    /// The sums of all labels, from the outcomes of each.
    pub fn sum_terms(&self, outcomes: impl Iterator<Item = Outcomes>) -> Terms {
        let each = outcomes.enumerate().map(|(label, outcomes)| self.terms(label, outcomes));
        each.fold([0.0; 4], |sums, terms| std::array::from_fn(|i| sums[i] + terms[i]))
    }

    /// `sums`, once the outcomes of one label have changed from `old` to `new`.
    pub fn swap_terms(&self, sums: Terms, label: usize, [old, new]: [Outcomes; 2]) -> Terms {
        let (old, new) = (self.terms(label, old), self.terms(label, new));
        std::array::from_fn(|i| sums[i] + (new[i] - old[i]))
    }

    #[inline(always)]
    fn terms_as(&self, metric: Metric, scope: Scope, outcomes: Outcomes) -> Terms {
        let Outcomes { tp, fp, fn_, tn } = outcomes;
        let (support, mut admitted) = (tp + fn_, scope.admits(outcomes));
        let terms = match metric {
            Metric::Accuracy => [tp, support, 0.0, 0.0],
            Metric::ErrorRate => [fn_, support, 0.0, 0.0],
            Metric::BalancedAccuracy => [tp / support, 1.0, 0.0, 0.0],
            // Summed over labels these are the textbook's, without its differences of huge squares.
            Metric::Mcc => [tp * tn - fp * fn_, (tp + fp) * (tn + fn_), support * (tn + fp), 0.0],
            Metric::Kappa => [tp * tn - fp * fn_, support * (tn + fn_), 0.0, 0.0],
            Metric::WeightedKappa { .. } => [0.0; 4],
            Metric::Positive(ratio) | Metric::Micro(ratio) => {
                let [above, below] = ratio.parts(outcomes);
                [above, below, 1.0, 0.0]
            }
            Metric::Macro(ratio) | Metric::Weighted(ratio) => {
                let value = ratio.value(outcomes, self.zero_division);
                admitted &= !value.is_nan();
                [value, 1.0, value * support, support]
            }
        };
        let kept =
            |i: usize| f64::from_bits(terms[i].to_bits() & u64::from(admitted).wrapping_neg());
        [kept(0), kept(1), kept(2), kept(3)]
    }

    /// The hits and trials, if the score is a share of rows that each count at most once.
    pub fn proportion(&self, counts: &Counts) -> Option<[f64; 2]> {
        let [hits, trials, ..] = self.sum_terms(counts.outcomes());
        let mut labels = self.scopes.iter().zip(counts.outcomes());
        let all_classes = labels.all(|(scope, o)| scope.admits(o) || !Scope::IfSeen.admits(o));
        match self.metric {
            Metric::Accuracy | Metric::ErrorRate => Some([hits, trials]),
            Metric::Positive(ratio) if ratio.is_proportion() => Some([hits, trials]),
            Metric::Micro(Ratio::PRECISION | Ratio::RECALL | Ratio::FNR) => Some([hits, trials]),
            // Over all classes this is accuracy, with each row counted twice.
            Metric::Micro(f1) if f1 == Ratio::f_beta(1.0) && all_classes => {
                Some([hits / 2.0, trials / 2.0])
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub fn finish(&self, sums: Terms) -> f64 {
        let [a, b, c, d] = std::array::from_fn(|i| sums[i] + self.of_absent[i]);
        match self.metric {
            Metric::Mcc if b * c > 0.0 => (a / (b * c).sqrt()).clamp(-1.0, 1.0),
            Metric::Mcc => 0.0,
            Metric::Positive(_) | Metric::Micro(_) if b <= 0.0 && c > 0.0 => self.zero_division,
            // With no support at all, scikit-learn weighs the classes equally.
            Metric::Weighted(_) if d > 0.0 => c / d,
            _ => a / b,
        }
    }

    /// A prediction that is no class is as far from the truth as any class could be.
    fn weighted_kappa(
        &self,
        counts: &Counts,
        cells: impl Iterator<Item = (usize, usize, f64)>,
        squared: bool,
    ) -> f64 {
        let (mut ranks, mut classes, mut strays) = (Vec::new(), Vec::new(), 0.0);
        for (scope, outcomes) in self.scopes.iter().zip(counts.outcomes()) {
            ranks.push(scope.admits(outcomes).then_some(classes.len()));
            match scope.admits(outcomes) {
                true => classes.push((outcomes.tp + outcomes.fn_, outcomes.tp + outcomes.fp)),
                false => strays += outcomes.fp,
            }
        }
        let cost = |distance: usize| (distance as f64).powi(1 + i32::from(squared));
        let farthest = cost(classes.len().max(2) - 1);
        let observed = cells.map(|(truth, pred, mass)| match (ranks[truth], ranks[pred]) {
            (Some(truth), Some(pred)) => mass * cost(truth.abs_diff(pred)),
            _ => mass * farthest,
        });
        // Each sweep carries the mass of the predictions behind it, and its first two moments.
        let sweep = |classes: &mut dyn Iterator<Item = &(f64, f64)>| {
            let (mut mass, mut first, mut second, mut sum) = (0.0, 0.0, 0.0, 0.0);
            for (support, predicted) in classes {
                sum += support * if squared { second } else { first };
                mass += predicted;
                (first, second) = (first + mass, second + 2.0 * first + mass);
            }
            sum
        };
        let total = counts.total();
        let by_chance = sweep(&mut classes.iter()) + sweep(&mut classes.iter().rev());
        1.0 - observed.sum::<f64>() / (by_chance / total + strays * farthest)
    }
}

/// A ratio for each label of the view. A label that is no class has none.
pub fn per_class(view: &View, counts: &Counts, name: &str, zero_division: f64) -> Result<Vec<f64>> {
    let Some(ratio) = Ratio::named(name) else {
        let (name, ratios) = (quoted(name), Ratio::NAMES);
        refuse!("{name} is not a per-class metric"; "choose {ratios}, tp, fp, fn, tn or support");
    };
    check_scorable(view, counts, zero_division)?;
    let of_classes = counts.outcomes().take(view.classes);
    let mut values: Vec<_> = of_classes.map(|label| ratio.value(label, zero_division)).collect();
    values.resize(view.labels.len(), f64::NAN);
    Ok(values)
}

pub fn check_scorable(view: &View, counts: &Counts, zero_division: f64) -> Result<()> {
    if !(zero_division == 0.0 || zero_division == 1.0 || zero_division.is_nan()) {
        refuse!("{ZERO_DIVISION} is {zero_division}"; "it must be 0, 1 or NaN");
    }
    match (view.rows, view.skipped()) {
        (0, 0) => refuse!("there are no rows to score"; "count some first"),
        (0, all) => {
            refuse!(
                "there are no rows to score: all {all} were skipped by {IGNORE_TRUE} or {MISSING}"
            )
        }
        _ if counts.total() == 0.0 => {
            refuse!("every weight is 0, so there is nothing to score"; "check {SAMPLE_WEIGHT}")
        }
        _ => Ok(()),
    }
}

fn class_scopes(view: &View, system: usize, counts: &Counts, scopes: &mut [Scope]) {
    let scope = match &view.resolver.rules {
        rules if rules.labels.is_some() => Scope::Always,
        rules if rules.unknown == UnknownRule::Wrong => Scope::IfTrue,
        _ => Scope::IfSeen,
    };
    scopes[..view.classes].fill(scope);
    if view.flat.is_weighted() {
        // A class whose rows all weigh nothing has still been seen.
        let rows = Counts::of(view, system, |entry| entry.rows as f64);
        for ((scope, rows), mass) in scopes.iter_mut().zip(rows.outcomes()).zip(counts.outcomes()) {
            if scope.admits(rows) && !scope.admits(mass) {
                *scope = Scope::Always;
            }
        }
    }
}

fn no_such_class(view: &View, option: &str, label: &Label) -> Error {
    let classes = some_of(view.labels.iter().take(view.classes));
    Error::input(format!("{option} names {label}, which is not a class; the classes are {classes}"))
}

/// The label's index in [`Counts`].
fn positive(view: &View, label: &Label) -> Result<usize> {
    let binary_label = matches!(view.resolver.key(label), Label::Int(0 | 1)) && view.is_binary();
    match view.find(std::slice::from_ref(label)).map(|found| found[0]) {
        Ok(Some(position)) if position < view.classes => Ok(position),
        Ok(None) => Ok(view.labels.len()),
        // A batch of negatives is still a binary problem.
        Err(_) if binary_label && view.classes < 2 => Ok(view.labels.len()),
        _ => Err(no_such_class(view, POS_LABEL, label)),
    }
}

fn default_positive(view: &View, name: &str) -> Result<usize> {
    if !view.is_binary() {
        refuse!(
            "{name} scores one class, so choose it with {POS_LABEL} from {}",
            some_of(view.labels.iter().take(view.classes));
            "or average over the classes with {name}_macro, {name}_micro or {name}_weighted"
        );
    }
    positive(view, &Label::Int(1))
}

/// Whether each label is left in the averages, if `include=` or `exclude=` was given.
pub fn chosen_classes(view: &View, options: &Options) -> Result<Option<Vec<bool>>> {
    let (option, named, keep) = match (&options.include, &options.exclude) {
        (None, None) => return Ok(None),
        (Some(named), None) => (INCLUDE, named, true),
        (None, Some(named)) => (EXCLUDE, named, false),
        (Some(_), Some(_)) => refuse!("give {INCLUDE} or {EXCLUDE}, not both"),
    };
    if keep && named.is_empty() {
        refuse!("{INCLUDE} is empty"; "name the classes to average over, or leave it out");
    }
    let mut chosen = vec![!keep; view.labels.len()];
    let found = view.find(named).map_err(|label| no_such_class(view, option, label))?;
    found.into_iter().flatten().for_each(|position| chosen[position] = keep);
    // A slice may be left with no class, and scores NaN. The whole tally may not.
    if !keep && view.are_all_classes(named) {
        refuse!("{EXCLUDE} names every class, so nothing is left to average"; "name fewer");
    }
    Ok(Some(chosen))
}

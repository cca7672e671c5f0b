//! Turns rows of marks into units, and metrics into statistics of their sums.

use super::metric::ItemMetric;
use super::{ItemEvaluation, Outcome};
use crate::base::options::POS_LABEL;
use crate::metrics::{
    ClassCounts, ClassStatistic, Metric, Observed, Outcomes, Pooled, Rule, Scope, Scorer,
    SlotLayout, Totals, score_items,
};
use crate::prelude::*;
use crate::stats::{Mean, Record, ResamplingProblem, Scale, Share, Statistic, Tails, Units};
use crate::tally::{Cell, Entry, Sums};
use crate::tasks::mean_over::GroupScore;
use crate::tasks::spans::Mistake;
use crate::tasks::{ByClass, Estimand, Evaluation, Needs, Question, ScoreOptions, Sizes};

/// A metric of one system, with its classes settled.
struct ResolvedMetric {
    metric: ItemMetric,
    system: usize,
    scopes: Vec<Scope>,
    /// How many classes are in scope.
    size: f64,
    zero_division: f64,
}

impl ResolvedMetric {
    /// What a row of weight 1 adds to the two sums of a metric that is no sum over the classes.
    fn parts(&self, outcome: Outcome, places: &[usize]) -> [f64; 2] {
        let mut counts = [0.0; 3];
        for mark in outcome.marks() {
            let is_in_scope = self.scopes[places[*mark as usize / 3]] != Scope::Never;
            counts[*mark as usize % 3] += f64::from(is_in_scope);
        }
        let [tp, fp, fn_] = counts;
        let own = Outcomes { tp, fp, fn_, tn: self.size - tp - fp - fn_ };
        match self.metric {
            ItemMetric::Pooled(ratio) => ratio.parts(own),
            _ if outcome.has_failed() => [1.0, f64::from(self.metric.scale().lower_is_better)],
            ItemMetric::OfRows(ratio) => match ratio.value(own, self.zero_division) {
                value if value.is_nan() => [0.0; 2],
                value => [1.0, value],
            },
            _ => [1.0, f64::from(fp + fn_ == 0.0)],
        }
    }

    fn scorer(&self, metric: Metric) -> Scorer {
        Scorer::new(metric, self.scopes.clone(), self.zero_division, 0)
    }
}

impl ItemEvaluation {
    fn ask(&self, name: &str, system: usize, options: &ScoreOptions) -> Result<ResolvedMetric> {
        let (metric, zero_division) = (ItemMetric::named(name, self.has_sets)?, options.stand_in());
        self.check_counts(zero_division)?;
        let held = system.min(self.systems.len() - 1);
        let mut scopes = self.scopes(held, options)?;
        let positive = options.pos_label.as_ref().map(|label| self.find(POS_LABEL, label));
        match (metric, positive.transpose()?) {
            (ItemMetric::OfClasses(Metric::Positive(_)), Some(place)) => {
                scopes.fill(Scope::Never);
                scopes[place.unwrap_or(self.class_count())] = Scope::Always;
            }
            (ItemMetric::OfClasses(Metric::Positive(_)), None) => refuse!(
                "{name} scores one class, so choose it with {POS_LABEL} from {}",
                some_of(self.labels());
                "or take all classes with {name}_micro, {name}_macro or {name}_weighted"
            ),
            // With no class at all, an average is that of the absent one.
            (ItemMetric::OfClasses(_), _) if self.class_count() == 0 => scopes[0] = Scope::Always,
            (ItemMetric::OfClasses(Metric::Macro(_)), _) if options.zero_division.is_none() => {
                // A class that is neither true nor predicted has no score, unless no class has.
                let Observed { masses, rows } = &*self.observed[held];
                let has_rows =
                    |class: usize| scopes[class] != Scope::Never && rows.0[class] != [0.0; 3];
                if (0..scopes.len()).any(has_rows) {
                    for ((scope, rows), masses) in scopes.iter_mut().zip(&rows.0).zip(&masses.0) {
                        if *scope == Scope::Always && (*rows == [0.0; 3] || *masses != [0.0; 3]) {
                            *scope = Scope::IfSeen;
                        }
                    }
                }
            }
            _ => {}
        }
        let size = scopes.iter().filter(|scope| **scope != Scope::Never).count() as f64;
        Ok(ResolvedMetric { metric, system, scopes, size, zero_division })
    }

    /// If `by_class`, each system's sums start with its counts and the mass of the rows. Then each
    /// of its `asked` metrics has two.
    fn units(
        &self,
        runtime: &Runtime,
        (systems, by_class): (usize, bool),
        asked: &[&ResolvedMetric],
    ) -> Result<(Units, Vec<f64>)> {
        let first = if by_class { 3 * (self.class_count() + 1) + 1 } else { 0 };
        let stride = first + 2 * asked.len() / systems;
        // What one row of weight 1 adds, for each outcome, and the records of those outcomes.
        let (mut shares, mut starts, mut records) = (Vec::new(), vec![0], Vec::new());
        let mut clumps = vec![[0.0; 2]; systems];
        let piece = self.settled(runtime)?;
        let (places, mut last) = (self.places_of(piece), None);
        for (index, row) in piece.log.rows().enumerate() {
            runtime.check_at(index)?;
            let mass = row.sums.mass;
            let outcome = |system: usize| row.outcome(system.min(self.systems.len() - 1));
            for (system, clump) in clumps.iter_mut().enumerate() {
                let size = outcome(system).marks().len() as f64;
                *clump = [clump[0] + mass * size * size, clump[1] + mass * size];
            }
            if last.replace(row.words) != Some(row.words) {
                for system in (0..systems).filter(|_| by_class) {
                    let marks = outcome(system).marks().iter().map(|&mark| mark as usize);
                    let slots = marks.map(|mark| 3 * places[mark / 3] + mark % 3);
                    let slots = slots.chain([first - 1]).map(|slot| system * stride + slot);
                    shares.extend(slots.map(|slot| (slot as u32, 1.0_f64.to_bits())));
                }
                for (index, own) in asked.iter().enumerate() {
                    let slot = own.system * stride + first + 2 * (index / systems);
                    let parts = own.parts(outcome(own.system), &places).map(f64::to_bits);
                    shares.extend((slot as u32..).zip(parts));
                }
                starts.push(shares.len());
            }
            records.push(Record { outcome: starts.len() - 2, group: row.group, sums: row.sums });
        }
        let shares_of = |outcome: usize| &shares[starts[outcome]..starts[outcome + 1]];
        let spread = |outcome: usize, mass: f64, out: &mut Vec<Share>| {
            let share =
                |&(slot, bits): &(u32, u64)| Share { slot, amount: mass * f64::from_bits(bits) };
            out.extend(shares_of(outcome).iter().map(share));
        };
        // Without the classes' own sums, many outcomes add the same, and become one. With
        // weights that would make an interval depend on which other metrics were asked for.
        if !by_class && !self.layout.weighted {
            let mut firsts = hashbrown::HashMap::new();
            for record in &mut records {
                record.outcome = *firsts.entry(shares_of(record.outcome)).or_insert(record.outcome);
            }
        }
        let mut units =
            Units::new(stride.max(1), systems, self.layout.grouped, self.layout.weighted);
        runtime.sort_by(&mut records, |a, b| (a.group, a.outcome).cmp(&(b.group, b.outcome)))?;
        records.dedup_by(|next, kept| {
            let is_same = (next.group, next.outcome) == (kept.group, kept.outcome);
            kept.sums += if is_same { next.sums } else { Sums::default() };
            is_same
        });
        units.add_records(runtime, &mut records, |_| 0, spread)?;
        Ok((units, clumps.iter().map(|[squares, sum]| (squares / sum).max(1.0)).collect()))
    }

    fn class_layout(&self) -> SlotLayout {
        SlotLayout { labels: self.class_count() + 1, pairs: Vec::new() }
    }
}

impl ByClass for ItemEvaluation {
    fn class_labels(&self) -> Vec<Label> {
        self.labels().cloned().collect()
    }

    fn class_count(&self) -> usize {
        self.namer.classes.len()
    }

    fn has_true_negatives(&self) -> bool {
        self.has_sets
    }

    fn observed(&self) -> Arc<Observed> {
        self.observed[0].clone()
    }

    fn mass_outcomes(&self) -> Vec<Outcomes> {
        self.outcomes(true).collect()
    }

    fn row_outcomes(&self) -> Vec<[i64; 4]> {
        self.outcomes(false).map(|class| class.to_array().map(|rows| rows as i64)).collect()
    }

    fn check_counts(&self, zero_division: f64) -> Result<()> {
        ScoreOptions::check_zero_division(zero_division)?;
        self.doubt.clone().map_or(Ok(()), Err)?;
        let Sums { rows, mass, .. } = self.counted;
        Sizes::check_scorable(rows, self.layout.rows - rows, mass)
    }

    fn averaged(&self, options: &ScoreOptions) -> Result<Vec<bool>> {
        let scopes = self.scopes(0, options)?;
        Ok(scopes[..self.class_count()].iter().map(|scope| *scope != Scope::Never).collect())
    }

    fn has_plain_trials(&self) -> bool {
        self.has_sets && !self.layout.grouped && !self.layout.weighted
    }

    fn class_units(
        &self,
        runtime: &Runtime,
        systems: usize,
        _: bool,
    ) -> Result<(Units, SlotLayout)> {
        Ok((self.units(runtime, (systems, true), &[])?.0, self.class_layout()))
    }

    fn confused_pairs(&self, runtime: &Runtime, count: usize) -> Result<Vec<Entry>> {
        let found = match self.has_sets {
            true => self.paired_mistakes(runtime)?,
            false => self.remarks(Mistake::WrongType as u32),
        };
        let each = found.into_iter().filter_map(|([truth, pred], rows, mass)| {
            let cell = Cell::plain(truth? as u32, pred? as u32);
            (mass > 0.0).then(|| Sums { rows, mass, squares: 0.0 }.of(cell))
        });
        Ok(each.take(count).collect())
    }
}

impl Evaluation for ItemEvaluation {
    fn sizes(&self) -> Sizes {
        let cells = self.counts.pieces.iter().map(|piece| piece.log.len).sum();
        self.layout.sizes(self.counted.rows, cells)
    }

    fn groups(&self) -> Option<usize> {
        let groups = self.pieces().flat_map(|own| own.1).map(|row| row.group);
        self.layout.grouped.then(|| HashSet::<u64>::from_iter(groups).len())
    }

    fn skipped_for_truth(&self) -> u64 {
        self.layout.rows - self.with_truth
    }

    fn scale(&self, name: &str) -> Result<Scale> {
        ItemMetric::named(name, self.has_sets).map(ItemMetric::scale)
    }

    fn estimate(&self, _: &Runtime, name: &str, options: &ScoreOptions) -> Result<f64> {
        let asked = self.ask(name, 0, options)?;
        let metric = match asked.metric {
            ItemMetric::Pooled(_) if asked.size == 0.0 => return Ok(asked.zero_division),
            ItemMetric::OfClasses(metric) => metric,
            ItemMetric::Pooled(ratio) => Metric::Micro(ratio),
            ItemMetric::OfRows(_) | ItemMetric::SubsetAccuracy => {
                let (mut mass, mut sum) = (0.0, 0.0);
                for (places, rows, _) in self.pieces() {
                    for row in rows {
                        let [counts, value] = asked.parts(row.outcome(self.systems[0]), &places);
                        (mass, sum) = (mass + row.sums.mass * counts, sum + row.sums.mass * value);
                    }
                }
                return Ok(sum / mass);
            }
        };
        Ok(score_items(&asked.scorer(metric), &self.observed[0].masses, self.counted.mass))
    }

    fn pose<'a>(&'a self, runtime: &Runtime, asked: Question<'a>) -> Result<ResamplingProblem<'a>> {
        let Question { measures, options, needs: Needs { systems, stratify, .. } } = asked;
        if stratify {
            refuse!("{STRATIFY} needs one true class in each row"; "leave it out");
        }
        let each = measures.iter().flat_map(|measure| {
            (0..systems).map(move |system| self.ask(measure.name()?, system, options))
        });
        let all = each.collect::<Result<Vec<_>>>()?;
        let is_of_classes = |own: &&ResolvedMetric| matches!(own.metric, ItemMetric::OfClasses(_));
        let (by_class, others): (Vec<_>, Vec<_>) = all.iter().partition(is_of_classes);
        let (units, clumps) = self.units(runtime, (systems, !by_class.is_empty()), &others)?;
        let (layout, mut done) = (Arc::new(self.class_layout()), 0);
        let first = units.stride.saturating_sub(2 * others.len() / systems);
        let has_plain_trials = self.has_plain_trials();
        let statistics = all.iter().map(|own| -> Box<dyn Statistic> {
            let (system, slot) = (own.system, first + 2 * (done / systems));
            done += usize::from(!is_of_classes(&own));
            match own.metric {
                ItemMetric::OfClasses(metric) => {
                    let rule = Rule::OfItems { scorer: own.scorer(metric), has_plain_trials };
                    let observed = self.observed[system.min(self.systems.len() - 1)].clone();
                    let layout = layout.clone();
                    Box::new(ClassStatistic { system, rule, layout, observed, exact: None })
                }
                ItemMetric::Pooled(ratio) => {
                    let ResolvedMetric { size, zero_division, .. } = *own;
                    let clump =
                        if self.has_sets { clumps[system].min(size) } else { clumps[system] };
                    let of_empty_row = ratio.parts(Outcomes { tn: size, ..Outcomes::default() });
                    Box::new(Pooled { system, slot, ratio, zero_division, clump, of_empty_row })
                }
                metric => {
                    let is_binary = metric == ItemMetric::SubsetAccuracy;
                    let tails = if is_binary { Tails::Binary } else { Tails::Bounded };
                    Box::new(Mean { system, slot, origin: 0.0, scale: metric.scale(), tails })
                }
            }
        });
        Ok(ResamplingProblem { statistics: statistics.collect(), units })
    }

    fn group_scores(&self, runtime: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        let system = of.system.min(self.systems.len() - 1);
        let metric = self.ask(of.name, system, &of.options.in_a_group())?;
        let piece = self.settled(runtime)?;
        let (places, mut rows) =
            (self.places_of(piece), crate::base::memory::try_collect(piece.log.rows())?);
        rows.sort_by_key(|row| row.group);
        let each = rows.chunk_by(|x, y| x.group == y.group).map(|group| {
            runtime.check()?;
            let (mut counts, mut total, mut parts) =
                (ClassCounts::new(self.class_count()), Sums::default(), [0.0; 2]);
            for (outcome, sums) in group.iter().map(|row| (row.outcome(system), row.sums)) {
                total += sums;
                outcome.marks().iter().for_each(|&mark| {
                    counts.0[places[mark as usize / 3]][mark as usize % 3] += sums.mass
                });
                let more = metric.parts(outcome, &places);
                parts = [0, 1].map(|part| parts[part] + sums.mass * more[part]);
            }
            let scores = match metric.metric {
                ItemMetric::OfClasses(of_classes) => {
                    let scorer = metric.scorer(of_classes);
                    let outcomes = counts.outcomes_among(Totals::of_rows([total.mass]));
                    let each = scorer.class_scores(outcomes);
                    each.unwrap_or_else(|| vec![score_items(&scorer, &counts, total.mass)])
                }
                ItemMetric::Pooled(_) if parts[1] == 0.0 => vec![metric.zero_division],
                ItemMetric::Pooled(_) => vec![parts[0] / parts[1]],
                _ => vec![parts[1] / parts[0]],
            };
            Ok(GroupScore::of(group[0].group, total.rows, scores))
        });
        each.collect()
    }

    fn knows(&self, label: &Label) -> bool {
        self.find("", label).is_ok()
    }
}

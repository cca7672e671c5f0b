//! The metrics of one or two systems' values.

use super::counts::{Extent, KeptValues, MAX_DISTINCT, Series, ValueCounts, value_in};
use super::listed::Listed;
use crate::base::error::counted;
use crate::prelude::*;
use crate::stats::{Mean, Moments, ResamplingProblem, Scale, Share, Sums, Tails, UnitKind, Units};
use crate::tally::JointRows;
use crate::tasks::mean_over::GroupScore;
use crate::tasks::state::{Counted, Layout};
use crate::tasks::{
    Detail, Estimand, Evaluation, Measure, Needs, Question, ScoreOptions, Sizes, is_close,
};

#[derive(Clone, Copy, PartialEq)]
enum ValueMetric {
    Mean,
    MeanMacro,
    /// At least one of k samples is right.
    PassAny(u64),
    /// All k are.
    PassAll(u64),
}

/// Rows with the same values, or groups with the same sums.
#[derive(Clone, Copy)]
struct Unit {
    multiplicity: u64,
    /// These are for one copy.
    rows: u64,
    mass: f64,
    means: [f64; 2],
    /// See [`UnitKind::weight_variance`].
    weight_variance: f64,
}

impl Unit {
    fn of_rows(sums: Sums, means: [f64; 2]) -> Self {
        let UnitKind { multiplicity, mass, weight_variance } = UnitKind::of_rows(sums);
        Self { multiplicity, rows: 1, mass, means, weight_variance }
    }
}

/// Each group's number, and the rows of it in which both systems have a value.
fn group_units(
    rows: &JointRows,
    [a, b]: [usize; 2],
    extent: Extent,
) -> impl Iterator<Item = (u64, Unit)> {
    let mut present =
        rows.iter().filter(move |row| row.key[2 + a] * row.key[2 + b] == 1).peekable();
    std::iter::from_fn(move || {
        let key = &present.peek()?.key[..2];
        let (mut rows, mut sums) = (0, [0.0; 3]);
        while let Some(row) = present.next_if(|row| row.key[..2] == *key) {
            rows += row.count;
            sums.iter_mut().zip([0, 1 + a, 1 + b]).for_each(|(sum, lane)| *sum += row.sums[lane]);
        }
        // Rounding must not make equal values differ.
        let means =
            [1, 2].map(|lane| (sums[lane] / sums[0]).max(extent.range[0]).min(extent.range[1]));
        let unit = Unit { multiplicity: 1, rows, mass: sums[0], means, weight_variance: 0.0 };
        Some((u64::from(key[0]) << 32 | u64::from(key[1]), unit))
    })
}

impl ValueMetric {
    /// The weight and the value of one copy of a unit.
    fn term(self, unit: &Unit, system: usize) -> [f64; 2] {
        let (rows, mean) = (unit.rows as f64, unit.means[system]);
        // The chance that k rows, drawn without replacement, are all among `some`.
        let among = |some: f64, k: u64| {
            (0..k).map(|i| (some - i as f64).max(0.0) / (rows - i as f64)).product::<f64>()
        };
        match self {
            Self::Mean => [unit.mass, mean],
            Self::MeanMacro => [f64::from(unit.mass > 0.0), mean],
            Self::PassAny(k) => [1.0, 1.0 - among(rows - (mean * rows).round(), k)],
            Self::PassAll(k) => [1.0, among((mean * rows).round(), k)],
        }
    }
}

#[derive(Clone)]
pub struct ValueEvaluation {
    /// The fewest copies come first.
    units: Vec<Unit>,
    /// See [`Units::summary`].
    summary: Option<[Moments; 3]>,
    /// The rows and the pair of systems, if the units only stand in for the distinct rows.
    listed: Option<(Listed, [usize; 2])>,
    /// With groups, the counts and the pair of systems.
    grouped: Option<(Arc<ValueCounts>, [usize; 2])>,
    layout: Layout,
    rows: u64,
    pub extent: Extent,
    pub scale: Scale,
    /// Whether the user gave the range of the scale.
    has_bounds: bool,
}

impl ValueEvaluation {
    /// The rows in which both systems of `pair` have a value.
    pub fn new(
        runtime: &Runtime,
        Counted { counts, layout, pair: pair @ [a, b] }: Counted<ValueCounts>,
        scale: Scale,
        has_bounds: bool,
    ) -> Result<Self> {
        let grouped = counts.clone().filter(|_| layout.grouped).map(|counts| (counts, pair));
        let counts = counts.as_deref();
        let extent = counts.map_or(Extent::NONE, |counts| counts.extent(pair));
        let (mut units, mut summary, mut listed) = (Vec::new(), None, None);
        let kept = counts.map(|counts| match &counts.kept {
            // Equal rows share their mean weight in a test, so those must be found first.
            KeptValues::Listed(rows) if rows.len() > MAX_DISTINCT || a != b && layout.weighted => {
                counts.kept.settled(runtime)
            }
            kept => Ok(Cow::Borrowed(kept)),
        });
        match kept.transpose()?.as_deref() {
            None => {}
            Some(KeptValues::Listed(rows)) => {
                listed = Some((rows.clone(), pair));
                let alone = |means| Unit::of_rows(Sums::unweighted(1), means);
                if a == b {
                    // One unit stands for all rows, and two of no rows hold the least and the most.
                    let powers = rows.powers(runtime, Series::Own(pair));
                    let ends = extent.range.map(|end| Unit { multiplicity: 0, ..alone([end; 2]) });
                    units.extend(ends);
                    units.extend(
                        (powers.rows > 0)
                            .then(|| Unit::of_rows(powers.weights(), [powers.mean(); 2])),
                    );
                    summary = Some([powers.moments(); 3]);
                } else {
                    let each = rows.columns[a]
                        .iter()
                        .zip(&*rows.columns[b])
                        .filter(|(a, b)| !(*a + *b).is_nan());
                    units = memory::try_collect(each.map(|(&a, &b)| alone([a, b])))?;
                }
            }
            Some(KeptValues::Distinct(rows)) => {
                let each =
                    rows.iter().map(|row| (pair.map(|at| value_in(row.key, at)), row.weights()));
                let mut each = Vec::from_iter(each.filter(|([a, b], _)| !(a + b).is_nan()));
                runtime.sort_by(&mut each, |x, y| {
                    x.0[0].total_cmp(&y.0[0]).then(x.0[1].total_cmp(&y.0[1]))
                })?;
                units.extend(
                    each.chunk_by(|x, y| x.0 == y.0).map(|equal| {
                        Unit::of_rows(equal.iter().map(|row| row.1).sum(), equal[0].0)
                    }),
                );
            }
            Some(KeptValues::Groups(rows)) => {
                units.extend(group_units(rows, pair, extent).map(|(_, unit)| unit));
                // Other sums differ by rounding, so their groups are never taken for equal.
                if extent.is_binary && !layout.weighted {
                    let content = |unit: &Unit| (unit.rows, unit.means.map(f64::to_bits));
                    runtime.sort_by(&mut units, |x, y| content(x).cmp(&content(y)))?;
                    let equal = units.chunk_by(|x, y| content(x) == content(y));
                    units = equal
                        .map(|equal| Unit { multiplicity: equal.len() as u64, ..equal[0] })
                        .collect();
                }
            }
            Some(KeptValues::Powers(all)) => {
                let series = [Series::Own(pair), Series::Own([b, a]), Series::Gap(pair)];
                let powers @ [first, second, _] =
                    series.map(|series| series.powers(all, layout.systems));
                let means = [first.mean(), second.mean()];
                let unit = Unit::of_rows(first.weights(), means);
                units.extend(Some(unit).filter(|unit| unit.multiplicity > 0));
                summary = Some(powers.map(|powers| powers.moments()));
            }
        }
        if !units.is_sorted_by_key(|unit| unit.multiplicity) {
            units.sort_by_key(|unit| unit.multiplicity);
        }
        let rows = units.iter().map(|unit| unit.multiplicity * unit.rows).sum();
        Ok(Self { units, summary, listed, grouped, layout, rows, extent, scale, has_bounds })
    }

    /// The same, with a unit for each distinct row, in an order that depends on nothing else.
    fn settled(&self, runtime: &Runtime) -> Result<Cow<'_, Self>> {
        let Some((rows, pair)) = &self.listed else { return Ok(Cow::Borrowed(self)) };
        let counts = ValueCounts {
            kept: rows.settled(runtime)?,
            extents: vec![self.extent; rows.columns.len()],
        };
        let of = Counted { counts: Some(counts.into()), layout: self.layout, pair: *pair };
        Self::new(runtime, of, self.scale, self.has_bounds).map(Cow::Owned)
    }

    fn metric(&self, name: &str) -> Result<ValueMetric> {
        let samples = |prefix| {
            name.strip_prefix(prefix).and_then(|k: &str| k.parse().ok()).filter(|&k| k > 0)
        };
        let metric = match (name, samples("pass@"), samples("pass^")) {
            ("mean", ..) => return Ok(ValueMetric::Mean),
            ("mean_macro", ..) => ValueMetric::MeanMacro,
            (_, Some(k), _) => ValueMetric::PassAny(k),
            (.., Some(k)) => ValueMetric::PassAll(k),
            _ => refuse!(
                "{} is no metric of values", quoted(name);
                "choose mean, mean_macro, or one such as pass@5 or pass^5"
            ),
        };
        if !self.layout.grouped && self.rows > 0 {
            refuse!(
                "{name} is a mean over groups";
                "say which rows belong together, such as the samples of one question, with \
                 {GROUPS}"
            );
        }
        if let ValueMetric::PassAny(k) | ValueMetric::PassAll(k) = metric {
            if !self.extent.is_binary || self.layout.weighted {
                refuse!("{name} needs values of 0 and 1, and no {SAMPLE_WEIGHT}"; "use mean_macro");
            }
            let short = || self.units.iter().filter(|unit| unit.rows < k);
            if let Some(fewest) = short().map(|unit| unit.rows).min() {
                let groups = counted(short().map(|unit| unit.multiplicity).sum(), "group");
                refuse!(
                    "{name} needs {k} rows in each group, which is more than in {groups}";
                    "choose a k of at most {fewest}"
                );
            }
        }
        Ok(metric)
    }

    fn checked(&self, measures: &[Measure]) -> Result<Vec<ValueMetric>> {
        let metrics =
            measures.iter().map(|measure| self.metric(measure.name()?)).collect::<Result<_>>()?;
        let mass = self.units.iter().map(|unit| unit.multiplicity as f64 * unit.mass).sum();
        Sizes::check_scorable(self.rows, self.layout.rows - self.rows, mass)?;
        if self.extent.assumes_share && self.scale.range[0].is_infinite() {
            refuse!(
                "{MISSING_WRONG} counts the worst possible value, but these values do not lie \
                 between 0 and 1";
                "state their range with {BOUNDS}, or use {MISSING_DROP}"
            );
        }
        Ok(metrics)
    }

    /// The least value if all lie close to it, else 0.
    fn origin(&self, metric: ValueMetric) -> f64 {
        let ([low, high], is_mean) =
            (self.extent.range, matches!(metric, ValueMetric::Mean | ValueMetric::MeanMacro));
        if is_mean && high - low < low.abs() / 1024.0 { low } else { 0.0 }
    }

    fn mean(&self, metric: ValueMetric) -> f64 {
        let origin = self.origin(metric);
        let terms = self.units.iter().map(|unit| (unit.multiplicity as f64, metric.term(unit, 0)));
        let (mass, sum) = terms.fold((0.0, 0.0), |(mass, sum), (multiplicity, [weight, value])| {
            (mass + multiplicity * weight, sum + multiplicity * (weight * (value - origin)))
        });
        origin + sum / mass
    }

    /// The textbook standard error of a metric, by groups if there are any.
    pub fn std_error(&self, runtime: &Runtime, name: &str) -> Result<f64> {
        if self.listed.is_some() && self.layout.weighted {
            return self.settled(runtime)?.std_error(runtime, name);
        }
        let metric = self.checked(&[Measure::Named(name)])?[0];
        if let Some(summary) = self.summary {
            return Ok(summary[0].variance.sqrt());
        }
        let (mean, mut count, mut mass, mut squares) = (self.mean(metric), 0.0, 0.0, 0.0);
        for unit in self.units.iter().filter(|unit| unit.mass > 0.0) {
            let (multiplicity, [weight, value]) = (unit.multiplicity as f64, metric.term(unit, 0));
            squares +=
                multiplicity * (1.0 + unit.weight_variance) * (weight * (value - mean)).powi(2);
            (count, mass) = (count + multiplicity, mass + multiplicity * weight);
        }
        Ok(if count > 1.0 { (squares * count / (count - 1.0)).sqrt() / mass } else { f64::NAN })
    }

    fn tails(&self, metric: ValueMetric) -> Tails {
        match metric {
            ValueMetric::Mean if self.extent.is_binary && self.scale.range == [0.0, 1.0] => {
                Tails::Binary
            }
            ValueMetric::Mean | ValueMetric::MeanMacro if self.has_bounds => Tails::Bounded,
            ValueMetric::Mean | ValueMetric::MeanMacro if self.scale.range != [0.0, 1.0] => {
                Tails::Open
            }
            _ => Tails::Scores,
        }
    }

    fn scale_of(&self, metric: ValueMetric) -> Scale {
        match metric {
            ValueMetric::Mean | ValueMetric::MeanMacro => self.scale,
            _ => Scale { range: [0.0, 1.0], ..self.scale },
        }
    }
}

impl Evaluation for ValueEvaluation {
    fn sizes(&self) -> Sizes {
        self.layout
            .sizes(self.rows, self.listed.as_ref().map_or(self.units.len(), |(rows, _)| rows.len()))
    }

    fn groups(&self) -> Option<usize> {
        self.layout.grouped.then(|| self.units.iter().map(|unit| unit.multiplicity as usize).sum())
    }

    fn scale(&self, name: &str) -> Result<Scale> {
        Ok(self.scale_of(self.metric(name)?))
    }

    fn estimate(&self, _: &Runtime, name: &str, _: &ScoreOptions) -> Result<f64> {
        Ok(self.mean(self.checked(&[Measure::Named(name)])?[0]))
    }

    fn pose<'a>(&'a self, runtime: &Runtime, asked: Question<'a>) -> Result<ResamplingProblem<'a>> {
        let Needs { systems, stratify, detail } = asked.needs;
        if stratify {
            refuse!("{STRATIFY} draws rows within each class, but values have none"; "leave it out");
        }
        let suffices =
            detail <= Detail::Spread || detail < Detail::Replicates && self.summary.is_none();
        // The powers give the jackknife exactly only without weights.
        let rows = if suffices && !self.layout.weighted {
            Cow::Borrowed(self)
        } else {
            self.settled(runtime)?
        };
        let metrics = rows.checked(asked.measures)?;
        let stride = 2 * metrics.len().max(1);
        let mut all = Units::new(stride, systems, rows.layout.grouped, rows.layout.weighted);
        let places = || {
            (0..systems).flat_map(|system| {
                metrics.iter().enumerate().map(move |(i, &metric)| (system, 2 * i, metric))
            })
        };
        all.reserve(rows.units.len())?;
        let origins = Vec::from_iter(metrics.iter().map(|&metric| rows.origin(metric)));
        for unit @ &Unit { multiplicity, mass, weight_variance, .. } in &rows.units {
            all.add_kind(runtime, UnitKind { multiplicity, mass, weight_variance }, |shares| {
                for (system, slot, metric) in places() {
                    let [weight, value] = metric.term(unit, system);
                    let amounts = [weight, weight * (value - origins[slot / 2])];
                    let slots = (system * stride + slot) as u32..;
                    shares.extend(
                        amounts.into_iter().zip(slots).map(|(amount, slot)| Share { slot, amount }),
                    );
                }
            })?;
        }
        all.end_stratum();
        (all.rows, all.summary) = (rows.rows, rows.summary);
        let mut places = Vec::from_iter(places());
        places.sort_by_key(|&(system, slot, _)| (slot, system));
        let statistics = places.into_iter().map(|(system, slot, metric)| {
            let (origin, scale) = (origins[slot / 2], rows.scale_of(metric));
            Mean { system, slot, origin, scale, tails: rows.tails(metric) }
        });
        Ok(ResamplingProblem::new(all, statistics))
    }

    fn group_scores(&self, _: &Runtime, of: Estimand) -> Result<Vec<GroupScore>> {
        let metric = self.checked(&[Measure::Named(of.name)])?[0];
        let Some((counts, pair)) = &self.grouped else { return Ok(Vec::new()) };
        let KeptValues::Groups(rows) = &counts.kept else { return Ok(Vec::new()) };
        let each = group_units(rows, *pair, self.extent).map(|(group, unit)| {
            let score = (unit.mass > 0.0).then(|| metric.term(&unit, of.system)[1]);
            GroupScore::of(group, unit.rows, score)
        });
        Ok(each.collect())
    }
}

impl PartialEq for ValueEvaluation {
    fn eq(&self, other: &Self) -> bool {
        if self.listed.is_some() || other.listed.is_some() {
            let runtime = &Runtime::new(1, crate::base::simd::Backend::best());
            return matches!((self.settled(runtime), other.settled(runtime)), (Ok(a), Ok(b)) if a == b);
        }
        // A sum that cancels is only as exact as its terms.
        let size = 2.0 * self.extent.range[0].abs().max(self.extent.range[1].abs());
        let same = |(a, b): (&Unit, &Unit)| {
            (a.multiplicity, a.rows) == (b.multiplicity, b.rows)
                && is_close(a.mass, b.mass)
                && (0..2).all(|i| is_close(a.means[i] + size, b.means[i] + size))
        };
        let spread = |side: &Self| side.summary.map_or(0.0, |summary| summary[0].variance);
        let facts = |side: &Self| {
            (side.rows, side.layout.rows, side.layout.grouped, side.units.len(), side.scale)
        };
        facts(self) == facts(other)
            && self.units.iter().zip(&other.units).all(same)
            && is_close(spread(self), spread(other))
    }
}

//! The classes of one system or a pair, their counts, and the estimates that follow.

use super::counts::{ItemCounts, Piece};
use super::log::Row;
use super::{Class, ItemSpec, MISSED, Matcher, NO_CLASS, Namer, SPURIOUS};
use crate::metrics::{ClassCounts, Observed, Outcomes, Scope, Totals};
use crate::prelude::*;
use crate::tally::{JointRow, Sums};
use crate::tasks::state::{Counted, Layout};
use crate::tasks::{ByClass, ScoreOptions, is_close};

/// A row with more pairs of a missed and a spurious label says nothing of which was taken for which.
const MOST_PAIRS: usize = 256;

/// A true and a predicted class, by their places, with a count and its mass.
pub type Confusion = ([Option<usize>; 2], u64, f64);

pub struct ItemEvaluation {
    pub(crate) counts: Arc<ItemCounts>,
    /// One, or two that differ.
    pub(super) systems: Vec<usize>,
    pub(super) layout: Layout,
    pub has_sets: bool,
    /// Those that were declared or are a matrix's columns come first, then the others in order.
    pub(super) namer: Namer,
    pub(crate) n_given: usize,
    pub(super) observed: Vec<Arc<Observed>>,
    pub(super) counted: Sums,
    /// The rows that have a truth.
    pub(super) with_truth: u64,
    /// In a slice, the keys of the classes of the whole.
    of_all_slices: Arc<HashSet<Label>>,
    settled: OnceLock<Piece>,
    /// Why there is no score.
    pub doubt: Option<Message>,
}

impl ItemEvaluation {
    pub fn new<M: Matcher>(
        runtime: &Runtime,
        ItemSpec { resolver, of_all_slices, .. }: &ItemSpec<M>,
        Counted { counts, layout, pair: [a, b] }: Counted<ItemCounts>,
    ) -> Result<Self> {
        let counts = counts.unwrap_or_default();
        let systems = if a == b { vec![a] } else { vec![a, b] };
        let each = |piece: &Arc<Piece>| Ok(Tallied::of(piece, &systems));
        let is_long = counts.pieces.iter().any(|piece| piece.log.len > 1 << 14);
        let tallied = runtime.shared_if(is_long).map(counts.pieces.iter().collect(), each)?;
        let mut namer = Namer::new(resolver.clone());
        let class_of = |label: &Label| Class { key: resolver.key(label), spelling: label.clone() };
        let declared = Vec::from_iter(resolver.declared_classes().map(class_of));
        declared.iter().chain(&*counts.columns).for_each(|class| _ = namer.add(class));
        let (n_given, mut seen) = (namer.classes.len(), Vec::new());
        for (piece, own) in counts.pieces.iter().zip(&tallied) {
            let is_used = |&class: &usize| {
                own.slots.iter().any(|slots| slots[3 * class..][..3] != [[0.0; 2]; 3])
            };
            let used = (0..piece.classes.len()).filter(is_used);
            seen.extend(used.map(|i| (&piece.classes[i], own, i)));
        }
        runtime.sort_by(&mut seen, |a, b| a.0.cmp(b.0))?;
        let places = Vec::from_iter(seen.iter().map(|(class, ..)| namer.add(class) as usize));
        namer.classes[..declared.len()].clone_from_slice(&declared);
        let observe = |system: usize| {
            let [mut rows, mut masses] = [(); 2].map(|()| ClassCounts::new(namer.classes.len()));
            for (&place, (_, own, class)) in places.iter().zip(&seen) {
                for (what, [count, mass]) in own.slots[system][3 * class..][..3].iter().enumerate()
                {
                    rows.0[place][what] += count;
                    masses.0[place][what] += mass;
                }
            }
            Arc::new(Observed { masses, rows })
        };
        let observed = (0..systems.len()).map(observe).collect();
        let counted = tallied.iter().map(|own| own.counted).sum();
        let with_truth = tallied.iter().map(|own| own.with_truth).sum();
        Ok(Self {
            counts,
            systems,
            layout,
            has_sets: M::HAS_SETS,
            namer,
            n_given,
            observed,
            counted,
            with_truth,
            of_all_slices: of_all_slices.clone(),
            settled: OnceLock::new(),
            doubt: None,
        })
    }

    /// The distinct rows, which only resampling and comparing need.
    pub(super) fn settled(&self, runtime: &Runtime) -> Result<&Piece> {
        cached(&self.settled, || self.counts.joined(runtime, &self.systems, true))
    }

    /// The counted rows of each piece, in any order, with the places of its classes.
    pub(super) fn pieces(
        &self,
    ) -> impl Iterator<Item = (Vec<usize>, impl Iterator<Item = Row<'_>>, &Piece)> {
        let keeps = |row: &Row| !self.systems.iter().any(|&own| row.outcome(own).is_dropped());
        let pieces = self.counts.pieces.iter().map(|piece| &**piece);
        pieces.map(move |piece| (self.places_of(piece), piece.log.rows().filter(keeps), piece))
    }

    /// A class that no counted row has gets the place of the absent one.
    pub(super) fn places_of(&self, piece: &Piece) -> Vec<usize> {
        let place = |class: &Class| self.namer.find(&class.key).unwrap_or(self.class_count());
        piece.classes.iter().map(place).collect()
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.namer.classes.iter().map(|class| &class.spelling)
    }

    /// The first system's outcomes for each class, by weight or in rows.
    pub fn outcomes(&self, by_weight: bool) -> impl Iterator<Item = Outcomes> {
        let (counts, all) = match by_weight {
            true => (&self.observed[0].masses, self.counted.mass),
            false => (&self.observed[0].rows, self.counted.rows as f64),
        };
        counts.outcomes_among(Totals::of_rows([all])).take(self.class_count())
    }

    /// The place of the class that an option names. One that only other slices have has none.
    pub fn find(&self, option: &str, label: &Label) -> Result<Option<usize>> {
        let key = self.namer.resolver.key(label);
        match self.namer.find(&key) {
            None if !self.of_all_slices.contains(&key) => refuse!(
                "{option} names {label}, which is not a class; the classes are {}",
                some_of(self.labels())
            ),
            found => Ok(found),
        }
    }

    /// When each class, and last the absent one, takes part in one system's averages.
    pub fn scopes(&self, system: usize, options: &ScoreOptions) -> Result<Vec<Scope>> {
        let Observed { masses, rows } = &*self.observed[system];
        let scope = |class: usize| match (rows.0[class] != [0.0; 3], masses.0[class] != [0.0; 3]) {
            (true, true) if !self.has_sets && class >= self.n_given => Scope::IfSeen,
            (false, _) if class >= self.n_given => Scope::Never,
            _ => Scope::Always,
        };
        let mut scopes = Vec::from_iter((0..=self.class_count()).map(scope));
        let find =
            |option, named: &[Label]| named.iter().map(|label| self.find(option, label)).collect();
        let are_all = |named: &[Label], chosen: &[bool]| {
            !chosen[..self.class_count()].contains(&true)
                && !named.is_empty()
                && self.of_all_slices.is_empty()
        };
        let chosen = options.chosen(scopes.len(), find, are_all)?.into_iter().flatten();
        let left_out = scopes.iter_mut().zip(chosen).filter(|(_, is_chosen)| !is_chosen);
        left_out.for_each(|(scope, _)| *scope = Scope::Never);
        Ok(scopes)
    }

    /// The first system's remarks of one kind, largest first.
    pub fn remarks(&self, kind: u32) -> Vec<Confusion> {
        let mut found = HashMap::new();
        for (places, _, piece) in self.pieces() {
            let own = piece.remarks.starting_with(self.systems[0] as u32);
            for JointRow { key, count, sums } in own.map(|index| piece.remarks.get(index)) {
                if key[1] == kind {
                    let place = |class: u32| {
                        let known = (class != NO_CLASS).then(|| places[class as usize]);
                        known.filter(|&place| place < self.class_count())
                    };
                    let sum = found.entry([place(key[2]), place(key[3])]).or_insert((0, 0.0));
                    *sum = (sum.0 + count, sum.1 + sums[0]);
                }
            }
        }
        largest_first(found)
    }

    /// How many remarks of one kind the first system has, and their mass.
    pub fn remark_total(&self, kind: u32) -> (u64, f64) {
        let each = self.remarks(kind).into_iter();
        each.fold((0, 0.0), |(count, mass), own| (count + own.1, mass + own.2))
    }

    /// Each missed label with each spurious one of the same row, commonest first.
    pub fn paired_mistakes(&self, runtime: &Runtime) -> Result<Vec<Confusion>> {
        let mut found = HashMap::new();
        for (places, rows, _) in self.pieces() {
            for (index, row) in rows.enumerate() {
                runtime.check_at(index)?;
                let outcome = row.outcome(self.systems[0]);
                let [missed, spurious] = [MISSED, SPURIOUS].map(|what| outcome.classes(what));
                if missed.clone().count() * spurious.clone().count() > MOST_PAIRS {
                    continue;
                }
                for pair in missed.flat_map(|truth| spurious.clone().map(move |p| [truth, p])) {
                    let key = pair.map(|class| Some(places[class as usize]));
                    let sum = found.entry(key).or_insert((0, 0.0));
                    *sum = (sum.0 + row.sums.rows, sum.1 + row.sums.mass);
                }
            }
        }
        Ok(largest_first(found))
    }

    /// How many labels each row has on one side, which is the truth or else the first system's.
    pub fn lengths(&self, of_truth: bool) -> impl Iterator<Item = usize> {
        let other = if of_truth { SPURIOUS } else { MISSED };
        let outcomes = self.pieces().flat_map(|own| own.1).map(|row| row.outcome(self.systems[0]));
        let given = outcomes.filter(move |own| of_truth || !own.has_failed());
        given.map(move |own| own.marks().iter().filter(|&mark| mark % 3 != other).count())
    }

    /// How many rows have no true label, and how many have no predicted one.
    pub fn empty_rows(&self) -> [u64; 2] {
        [SPURIOUS, MISSED].map(|only| {
            let is_empty =
                |row: &Row| row.outcome(self.systems[0]).marks().iter().all(|own| own % 3 == only);
            self.pieces().flat_map(|own| own.1).filter(is_empty).map(|row| row.sums.rows).sum()
        })
    }
}

fn largest_first(found: HashMap<[Option<usize>; 2], (u64, f64)>) -> Vec<Confusion> {
    let mut all =
        Vec::from_iter(found.into_iter().map(|(pair, (count, mass))| (pair, count, mass)));
    all.sort_by(|a, b| b.2.total_cmp(&a.2).then(a.0.cmp(&b.0)));
    all
}

/// What the rows of one piece add up to.
struct Tallied {
    /// For each system and each mark, its count and its mass.
    slots: Vec<Vec<[f64; 2]>>,
    counted: Sums,
    with_truth: u64,
}

impl Tallied {
    fn of(piece: &Piece, systems: &[usize]) -> Self {
        let mut slots = vec![vec![[0.0; 2]; 3 * piece.classes.len()]; systems.len()];
        let (mut counted, mut with_truth) = (Sums::default(), 0);
        for row in piece.log.rows() {
            with_truth += row.sums.rows;
            if systems.iter().any(|&system| row.outcome(system).is_dropped()) {
                continue;
            }
            counted += row.sums;
            for (&system, slots) in systems.iter().zip(&mut slots) {
                for &mark in row.outcome(system).marks() {
                    let [count, mass] = &mut slots[mark as usize];
                    (*count, *mass) = (*count + row.sums.rows as f64, *mass + row.sums.mass);
                }
            }
        }
        Self { slots, counted, with_truth }
    }
}

impl PartialEq for ItemEvaluation {
    fn eq(&self, other: &Self) -> bool {
        let runtime = &Runtime::new(1, crate::base::simd::Backend::best());
        let (Ok(own), Ok(others)) = (self.settled(runtime), other.settled(runtime)) else {
            return false;
        };
        let facts = |side: &Self| (side.layout.rows, side.layout.grouped, side.class_count());
        let has = |class: &Class| other.namer.find(&class.key).is_some();
        let is_same_row = |(a, b): (Row, Row)| {
            (a.group, a.sums.rows) == (b.group, b.sums.rows) && is_close(a.sums.mass, b.sums.mass)
        };
        let is_same_remark = |(a, b): (JointRow, JointRow)| (a.key, a.count) == (b.key, b.count);
        facts(self) == facts(other)
            && self.namer.classes.iter().all(has)
            && own.classes.iter().map(|own| &own.key).eq(others.classes.iter().map(|o| &o.key))
            && own.log.words == others.log.words
            && own.log.rows().zip(others.log.rows()).all(is_same_row)
            && own.remarks.len() == others.remarks.len()
            && own.remarks.iter().zip(others.remarks.iter()).all(is_same_remark)
    }
}

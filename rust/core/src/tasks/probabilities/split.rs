//! One system's scores for plain rows of two classes, as a list for each class.
//!
//! Scores are kept in their own width, as keys that sort as they do. Once both lists are sorted, the
//! AUC is the Mann–Whitney count: a merge finds how many negatives lie above each positive.

use super::rows::ScoreRows;
use super::steps::Step;
use crate::base::sort::{Keyed, descending_key, score_of_key, sorted};
use crate::prelude::*;
use crate::tally::Sums;

/// Shorter chunks are copied together when two lists are added.
const CHUNK: usize = 1 << 20;

/// A score as bits that rise as it falls, in the width of its type.
pub trait ScoreKey: Keyed + Default + Ord + 'static {
    fn of(score: f64) -> Self;

    fn score(self) -> f64;
}

impl ScoreKey for u64 {
    #[inline(always)]
    fn of(score: f64) -> Self {
        descending_key(score)
    }

    #[inline(always)]
    fn score(self) -> f64 {
        score_of_key(self)
    }
}

impl ScoreKey for u32 {
    #[inline(always)]
    fn of(score: f64) -> Self {
        let bits = (score as f32 + 0.0).to_bits();
        bits ^ (!((bits as i32 >> 31) as u32) >> 1)
    }

    #[inline(always)]
    fn score(self) -> f64 {
        f32::from_bits(self ^ (!((self as i32 >> 31) as u32) >> 1)).into()
    }
}

/// The negatives' sorted keys, then the positives'.
pub type Sorted<K> = [Arc<Vec<K>>; 2];

/// Each class's keys in no order, so that adding two lists copies little.
type Chunks<K> = [Vec<Arc<Vec<K>>>; 2];

/// The negatives' scores, then the positives'.
#[derive(Clone, Default)]
pub struct Lists<K> {
    /// A class's sorted keys replace its chunks in every clone, so they are not kept twice.
    chunks: Arc<Mutex<Chunks<K>>>,
    sorted: OnceLock<Sorted<K>>,
}

impl<K: ScoreKey> Lists<K> {
    /// Appends scores, each with whether its row is positive.
    pub fn extend(&mut self, mut rows: impl Iterator<Item = (bool, f64)>) -> Result<()> {
        const BLOCK: usize = 256;
        let mut sides = [[K::default(); BLOCK]; 2];
        loop {
            let mut ends = [0; 2];
            // Writing to both sides spares a branch that could not be predicted.
            for (is_positive, score) in rows.by_ref().take(BLOCK) {
                [sides[0][ends[0] % BLOCK], sides[1][ends[1] % BLOCK]] = [K::of(score); 2];
                ends = [ends[0] + usize::from(!is_positive), ends[1] + usize::from(is_positive)];
            }
            if ends == [0; 2] {
                return Ok(());
            }
            (0..2).try_for_each(|class| self.append(class, &sides[class][..ends[class]]))?;
        }
    }

    pub fn append(&mut self, class: usize, keys: &[K]) -> Result<()> {
        let Some(Ok(chunks)) = Arc::get_mut(&mut self.chunks).map(Mutex::get_mut) else {
            // A clone shares the chunks, and must not get these keys.
            self.chunks = Arc::new(self.chunks().into());
            return self.append(class, keys);
        };
        let chunks = &mut chunks[class];
        if chunks.last().is_none_or(|last| last.len() + keys.len() > 4 * CHUNK) {
            chunks.push(Arc::default());
        }
        let Some(last) = chunks.last_mut().map(Arc::make_mut) else { return Ok(()) };
        // Pages that are never written cost nothing, and spare the copies of growing.
        let is_long = last.len() > CHUNK / 8;
        memory::try_reserve(last, if is_long { 4 * CHUNK - last.len() } else { keys.len() })?;
        last.extend_from_slice(keys);
        Ok(())
    }

    fn chunks(&self) -> Chunks<K> {
        lock(&self.chunks).clone()
    }

    pub fn joined(&self, other: &Self) -> Self {
        let (own, other) = (self.chunks(), other.chunks());
        let chunks = [0, 1].map(|class| {
            let all = own[class].iter().chain(&other[class]).cloned();
            let (mut long, short): (Vec<_>, Vec<_>) = all.partition(|chunk| chunk.len() >= CHUNK);
            long.push(Arc::new(Vec::from_iter(short.iter().map(|chunk| &chunk[..])).concat()));
            long
        });
        Self { chunks: Arc::new(chunks.into()), sorted: OnceLock::new() }
    }

    pub fn all(&self, holds: impl Fn(f64) -> bool) -> bool {
        self.chunks().iter().flatten().all(|chunk| chunk.iter().all(|key| holds(key.score())))
    }

    pub fn sizes(&self) -> [usize; 2] {
        lock(&self.chunks).each_ref().map(|chunks| chunks.iter().map(|chunk| chunk.len()).sum())
    }

    /// Whether the rows are many, and a sample shows that most of them repeat a score.
    pub fn are_mostly_tied(&self) -> bool {
        let chunks = self.chunks();
        let sample = chunks.iter().flatten().flat_map(|chunk| chunk.iter().step_by(256).take(1024));
        let mut sample = Vec::from_iter(sample);
        let len = sample.len();
        sample.sort_unstable();
        sample.dedup();
        len > 256 && 2 * sample.len() < len
    }

    pub fn sorted(&self, runtime: &Runtime) -> Result<&Sorted<K>> {
        let sort = |class: usize| -> Result<_> {
            let chunks = lock(&self.chunks)[class].clone();
            let parts = Vec::from_iter(chunks.iter().map(|chunk| &chunk[..]));
            let keys = Arc::new(sorted(runtime, &parts)?);
            lock(&self.chunks)[class] = vec![keys.clone()];
            Ok(keys)
        };
        cached(&self.sorted, || Ok([sort(0)?, sort(1)?]))
    }

    /// The distinct rows once each score is `cut`, which must keep their order.
    pub fn rows(&self, runtime: &Runtime, cut: impl Fn(f64) -> f64) -> Result<ScoreRows> {
        let mut rows = ScoreRows::new(1);
        for (truth, keys) in (0..).zip(self.sorted(runtime)?) {
            let runs = keys.chunk_by(|a, b| cut(a.score()) == cut(b.score()));
            rows.reserve(runs.clone().count())?;
            for equal in runs {
                let sums = (equal.len() > 1).then(|| Sums::unweighted(equal.len() as u64));
                rows.begin(truth, None, sums);
                rows.scores.push(cut(equal[0].score()));
            }
        }
        Ok(rows)
    }

    /// Counts each key in the one of the distinct `rows` that has its class and its `cut` score.
    /// Only the keys that have no such row remain.
    pub fn add_to(
        &mut self,
        runtime: &Runtime,
        rows: &mut ScoreRows,
        cut: impl Fn(f64) -> f64,
    ) -> Result<()> {
        let (all, mut row) = (std::mem::take(self), 0);
        for (truth, keys) in (0..).zip(all.sorted(runtime)?) {
            for equal in keys.chunk_by(|a, b| cut(a.score()) == cut(b.score())) {
                let wanted = (truth, -cut(equal[0].score()));
                let cell = |row: usize| rows.truth.get(row).map(|&own| (own, -rows.scores[row]));
                while cell(row).is_some_and(|cell| cell < wanted) {
                    row += 1;
                }
                if cell(row) == Some(wanted) {
                    rows.sums.resize(rows.len(), Sums::unweighted(1));
                    rows.sums[row] = Sums::unweighted(rows.sums[row].rows + equal.len() as u64);
                } else {
                    self.append(truth as usize, equal)?;
                }
            }
        }
        Ok(())
    }
}

/// How many sorted keys pass a test, as all before `window` do. That moves up sixteen at a time, so
/// the search for one key never waits for the last one's result.
#[inline(always)]
fn count_passing<K: Copy>(keys: &[K], window: &mut usize, passes: impl Fn(K) -> bool) -> usize {
    while let Some(next) = keys[*window..].first_chunk::<16>() {
        if !passes(next[15]) {
            // Counting among the sixteen spares a branch for each.
            let bits = (0..16).fold(0_u16, |bits, at| bits | u16::from(passes(next[at])) << at);
            return *window + bits.count_ones() as usize;
        }
        *window += 16;
    }
    *window + keys[*window..].partition_point(|&key| passes(key))
}

/// Where `key` would go first and last among sorted keys. It is no lower than in the last call.
#[inline(always)]
fn place<K: ScoreKey>(keys: &[K], [low, high]: &mut [usize; 2], key: K) -> [usize; 2] {
    [count_passing(keys, low, |own| own < key), count_passing(keys, high, |own| own <= key)]
}

/// For each of some sorted keys, tells `each` twice the number of `others` before it, plus those
/// that equal it.
#[inline(always)]
pub fn placements<K: ScoreKey>(
    keys: impl Iterator<Item = K>,
    others: &[K],
    mut each: impl FnMut(usize, usize),
) {
    let mut windows = [0; 2];
    for (index, key) in keys.enumerate() {
        if index == 0 {
            windows = [others.partition_point(|&own| own < key); 2];
        }
        let [first, last] = place(others, &mut windows, key);
        each(index, first + last);
    }
}

/// The AUC of sorted negatives and positives, from an exact count of pairs.
pub fn auc<K: ScoreKey>(runtime: &Runtime, [negatives, positives]: &Sorted<K>) -> Result<f64> {
    let losses = runtime.map(positives.chunks(1 << 16).collect(), |some| {
        let (keys, mut sum) = (some.iter().copied(), 0);
        vectorized!(runtime.simd, |_| placements(keys, negatives, |_, own| sum += own as u64));
        Ok(u128::from(sum))
    })?;
    let halves = 2 * negatives.len() as u128 * positives.len() as u128;
    Ok((halves - losses.iter().sum::<u128>()) as f64 / halves as f64)
}

/// The steps of sorted negatives and positives.
#[inline(always)]
pub fn steps<K: ScoreKey>(
    [negatives, positives]: &Sorted<K>,
) -> impl Iterator<Item = Step> + Clone {
    let negatives = &negatives[..];
    let (mut next, mut windows, mut runs, mut is_done) =
        (0, [0; 2], positives.chunk_by(K::eq), false);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (start, floor) = (next, |end: usize| {
                negatives.get(end.wrapping_sub(1)).map_or(f64::NAN, |key| key.score())
            });
            let Some(run) = runs.next() else {
                let masses = [(negatives.len() - start) as f64, 0.0, 0.0];
                let rest = Step { masses, floor: floor(negatives.len()), cut: f64::NAN };
                return (!std::mem::replace(&mut is_done, true)).then_some(rest);
            };
            let [above, end] = place(negatives, &mut windows, run[0]);
            next = end;
            let masses = [above - start, run.len(), next - above].map(|count| count as i64 as f64);
            Some(Step { masses, floor: floor(above), cut: run[0].score() })
        },
    )
}

#[derive(Clone)]
pub enum Split {
    Single(Lists<u32>),
    Double(Lists<u64>),
}

/// Evaluates `$body` with `$lists` bound to the lists of a [`Split`], whatever their width.
macro_rules! with_lists {
    ($split:expr, |$lists:ident| $body:expr) => {
        match $split {
            $crate::tasks::probabilities::split::Split::Single($lists) => $body,
            $crate::tasks::probabilities::split::Split::Double($lists) => $body,
        }
    };
}
pub(super) use with_lists;

impl Split {
    pub fn count(&self) -> usize {
        with_lists!(self, |lists| lists.sizes().iter().sum())
    }
}

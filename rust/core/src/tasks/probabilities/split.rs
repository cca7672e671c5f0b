//! One system's scores for plain rows of two classes, as a list for each class.

use std::sync::{Arc, OnceLock};

use super::rows::Rows;
use super::steps::Step;
use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::base::sort::{Keyed, descending_key, score_of_key, sorted};
use crate::tally::Sums;
use crate::{Result, vectorized};

/// Shorter chunks are copied together when two lists are added.
const CHUNK: usize = 1 << 20;

/// A score as bits that rise as it falls, in the width of its type.
pub trait ScoreKey: Keyed + Ord {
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

/// The negatives' scores, then the positives'.
#[derive(Clone, Default)]
pub struct Lists<K> {
    /// In no order, so that adding two lists copies little.
    chunks: [Vec<Arc<Vec<K>>>; 2],
    sorted: OnceLock<Arc<[Vec<K>; 2]>>,
}

impl<K: ScoreKey> Lists<K> {
    /// Appends scores whose `truth` is 0 or 1.
    pub fn extend(&mut self, truth: &[u32], scores: &[f64]) -> Result<()> {
        const BLOCK: usize = 512;
        for (truth, scores) in truth.chunks(BLOCK).zip(scores.chunks(BLOCK)) {
            let (mut both, mut positives) = ([[K::default(); BLOCK]; 2], 0);
            // Writing to both sides spares a branch that could not be predicted.
            for (row, (&truth, &score)) in truth.iter().zip(scores).enumerate() {
                both[0][(row - positives) % BLOCK] = K::of(score);
                both[1][positives % BLOCK] = K::of(score);
                positives += truth as usize;
            }
            self.append(0, &both[0][..truth.len() - positives])?;
            self.append(1, &both[1][..positives])?;
        }
        Ok(())
    }

    pub fn push(&mut self, truth: u32, score: f64) -> Result<()> {
        self.append(truth as usize, &[K::of(score)])
    }

    fn append(&mut self, class: usize, keys: &[K]) -> Result<()> {
        let chunks = &mut self.chunks[class];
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

    pub fn joined(&self, other: &Self) -> Self {
        let chunks = [0, 1].map(|class| {
            let all = self.chunks[class].iter().chain(&other.chunks[class]).cloned();
            let (mut long, short): (Vec<_>, Vec<_>) = all.partition(|chunk| chunk.len() >= CHUNK);
            long.push(Arc::new(Vec::from_iter(short.iter().map(|chunk| &chunk[..])).concat()));
            long
        });
        Self { chunks, sorted: OnceLock::new() }
    }

    pub fn sizes(&self) -> [usize; 2] {
        self.chunks.each_ref().map(|chunks| chunks.iter().map(|chunk| chunk.len()).sum())
    }

    /// Whether the rows are many, and a sample shows that most of them repeat a score.
    pub fn are_mostly_tied(&self) -> bool {
        let chunks = self.chunks.iter().flatten();
        let mut sample =
            Vec::from_iter(chunks.flat_map(|chunk| chunk.iter().step_by(256).take(1024)));
        let len = sample.len();
        sample.sort_unstable();
        sample.dedup();
        len > 256 && 2 * sample.len() < len
    }

    pub fn sorted(&self, runtime: &Runtime) -> Result<&[Vec<K>; 2]> {
        if self.sorted.get().is_none() {
            let sort = |class: usize| {
                sorted(runtime, &Vec::from_iter(self.chunks[class].iter().map(|chunk| &chunk[..])))
            };
            _ = self.sorted.set([sort(0)?, sort(1)?].into());
        }
        Ok(self.sorted.get_or_init(Arc::default))
    }

    /// The distinct rows.
    pub fn rows(&self, runtime: &Runtime) -> Result<Rows> {
        let mut rows = Rows::new(1);
        for (truth, keys) in (0..).zip(self.sorted(runtime)?) {
            rows.reserve(keys.chunk_by(K::eq).count())?;
            for equal in keys.chunk_by(K::eq) {
                rows.begin(
                    truth,
                    None,
                    (equal.len() > 1).then(|| Sums::unweighted(equal.len() as u64)),
                );
                rows.scores.push(equal[0].score());
            }
        }
        Ok(rows)
    }
}

/// Where `key` would go first and last among sorted keys, at or after `start`.
#[inline(always)]
pub fn place<K: ScoreKey>(keys: &[K], mut start: usize, key: K) -> [usize; 2] {
    // Counting among the next sixteen spares a branch for each.
    while let Some(next) = keys[start..].first_chunk::<16>() {
        let (mut before, mut within) = (0_u32, 0_u32);
        for &other in next {
            (before, within) = (before + u32::from(other < key), within + u32::from(other <= key));
        }
        if within < 16 {
            return [start + before as usize, start + within as usize];
        } else if before < 16 {
            break;
        }
        start += 16;
    }
    let rest = &keys[start..];
    [
        start + rest.partition_point(|&other| other < key),
        start + rest.partition_point(|&other| other <= key),
    ]
}

/// The AUC of sorted negatives and positives, from an exact count of pairs.
pub fn auc<K: ScoreKey>(runtime: &Runtime, [negatives, positives]: &[Vec<K>; 2]) -> Result<f64> {
    let losses = runtime.map(positives.chunks(1 << 16).collect(), |some| {
        let (mut found, mut sum) = ([negatives.partition_point(|&key| key < some[0]); 2], 0);
        vectorized!(runtime.simd, |_| {
            for (index, &key) in some.iter().enumerate() {
                if index == 0 || some[index - 1] != key {
                    found = place(negatives, found[1], key);
                }
                sum += (found[0] + found[1]) as u64;
            }
        });
        Ok(u128::from(sum))
    })?;
    let halves = 2 * negatives.len() as u128 * positives.len() as u128;
    Ok((halves - losses.iter().sum::<u128>()) as f64 / halves as f64)
}

/// The steps of sorted negatives and positives.
#[inline(always)]
pub fn steps<K: ScoreKey>(
    [negatives, positives]: &[Vec<K>; 2],
) -> impl Iterator<Item = Step> + Clone {
    let (mut next, mut runs, mut is_done) = (0, positives.chunk_by(K::eq), false);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (start, floor) = (next, |end: usize| {
                negatives.get(end.wrapping_sub(1)).map_or(f64::NAN, |key| key.score())
            });
            let Some(run) = runs.next() else {
                let rest = Step {
                    masses: [(negatives.len() - start) as f64, 0.0, 0.0],
                    floor: floor(negatives.len()),
                    cut: f64::NAN,
                };
                return (!std::mem::replace(&mut is_done, true)).then_some(rest);
            };
            let [above, end] = place(negatives, next, run[0]);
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

//! Distinct rows of any width: what every system made of a test row, side by side.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::base::sort;
use crate::prelude::*;
use crate::store::{Reader, Writer};

/// Distinct keys in rising order, each with how many test rows had it and with some sums over them.
///
/// What the codes of a key and the sums mean is up to the task.
#[derive(Clone, PartialEq)]
pub struct JointRows {
    pub width: usize,
    pub lanes: usize,
    keys: Vec<u32>,
    counts: Vec<u64>,
    sums: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct JointRow<'a> {
    pub key: &'a [u32],
    pub count: u64,
    pub sums: &'a [f64],
}

impl JointRows {
    /// No rows, for keys of `width` codes with `lanes` sums each.
    pub fn new(width: usize, lanes: usize) -> Self {
        Self { width, lanes, keys: Vec::new(), counts: Vec::new(), sums: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    #[inline(always)]
    fn key(&self, index: usize) -> &[u32] {
        &self.keys[index * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> JointRow<'_> {
        let sums = &self.sums[index * self.lanes..][..self.lanes];
        JointRow { key: self.key(index), count: self.counts[index], sums }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = JointRow<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        memory::try_reserve(&mut self.keys, rows * self.width)?;
        memory::try_reserve(&mut self.sums, rows * self.lanes)?;
        memory::try_reserve(&mut self.counts, rows)
    }

    /// Appends a row in any order, which leaves the rows to be [`Self::sorted`].
    #[inline(always)]
    pub fn push(&mut self, row: JointRow) {
        self.keys.extend_from_slice(row.key);
        self.sums.extend_from_slice(row.sums);
        self.counts.push(row.count);
    }

    /// Appends a row whose key is not before the last one.
    fn push_or_add(&mut self, row: JointRow) {
        match self.len().checked_sub(1).filter(|&last| self.key(last) == row.key) {
            Some(last) => self.add_to(last, row),
            None => self.push(row),
        }
    }

    #[inline(always)]
    fn add_to(&mut self, index: usize, row: JointRow) {
        self.counts[index] += row.count;
        let sums = self.sums[index * self.lanes..].iter_mut();
        sums.zip(row.sums).for_each(|(sum, more)| *sum += more);
    }

    /// Where the keys lie whose first code is `code`.
    pub fn starting_with(&self, code: u32) -> Range<usize> {
        let start = |code| {
            let (mut low, mut high) = (0, self.len());
            while low < high {
                let middle = low.midpoint(high);
                if self.key(middle)[0] < code { low = middle + 1 } else { high = middle }
            }
            low
        };
        start(code)..start(code + 1)
    }

    /// A copy of the rows at these rising positions.
    pub fn part(&self, rows: impl Iterator<Item = usize> + Clone) -> Result<Self> {
        let mut part = Self::new(self.width, self.lanes);
        part.reserve(rows.clone().count())?;
        rows.for_each(|index| part.push(self.get(index)));
        Ok(part)
    }

    /// The rows once `recode` has changed each key. Those whose keys then agree are added up.
    pub fn recoded(mut self, runtime: &Runtime, recode: impl FnMut(&mut [u32])) -> Result<Self> {
        self.keys.chunks_exact_mut(self.width).for_each(recode);
        self.sorted(runtime)
    }

    pub fn sorted(self, runtime: &Runtime) -> Result<Self> {
        // The first two codes settle most comparisons without a look at the keys.
        let lead = |key: &[u32]| u64::from(key[0]) << 32 | u64::from(*key.get(1).unwrap_or(&0));
        let order =
            memory::try_collect((0..self.len()).map(|index| (lead(self.key(index)), index)))?;
        let mut order = sort::sorted(runtime, &[&order])?;
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
            runtime.sort_by(tied, |a, b| self.key(a.1).cmp(self.key(b.1)))?;
        }
        let mut sorted = Self::new(self.width, self.lanes);
        sorted.reserve(self.len())?;
        order.into_iter().for_each(|(_, index)| sorted.push_or_add(self.get(index)));
        Ok(sorted)
    }

    /// The sum of two lists, after `recode` has changed the keys of each (0 or 1) in a way that
    /// keeps their order. Where only one has lanes, each of the other's rows adds 1 to every lane.
    pub fn sum(
        runtime: &Runtime,
        sides: [&Self; 2],
        recode: impl Fn(usize, &mut [u32]),
    ) -> Result<Self> {
        let mut sum = Self::new(sides[0].width, sides[0].lanes.max(sides[1].lanes));
        sum.reserve(sides[0].len() + sides[1].len())?;
        // The key of a side's next row is empty once that side is used up.
        let load = |side: usize, index: usize, key: &mut Vec<u32>| {
            key.clear();
            if index < sides[side].len() {
                key.extend_from_slice(sides[side].key(index));
                recode(side, key);
            }
        };
        let (mut next, mut keys, mut ones) = ([0; 2], [vec![], vec![]], vec![0.0; sum.lanes]);
        (0..2).for_each(|side| load(side, 0, &mut keys[side]));
        for step in 1..=sides[0].len() + sides[1].len() {
            runtime.check_at(step)?;
            let side =
                usize::from(keys[0].is_empty() || (!keys[1].is_empty() && keys[1] < keys[0]));
            let JointRow { count, sums, .. } = sides[side].get(next[side]);
            ones.fill(count as f64);
            let sums = if sums.is_empty() { &ones } else { sums };
            sum.push_or_add(JointRow { key: &keys[side], count, sums });
            next[side] += 1;
            load(side, next[side], &mut keys[side]);
        }
        sum.keys.shrink_to_fit();
        Ok(sum)
    }

    pub fn write(&self, writer: &mut Writer) {
        for size in [self.width, self.lanes, self.len()] {
            writer.number(size as u64);
        }
        for row in self.iter() {
            row.key.iter().for_each(|&code| writer.number(code));
            writer.number(row.count);
            row.sums.iter().for_each(|&sum| writer.float(sum));
        }
    }

    /// Checks the order, the counts and that the sums are finite. The codes are the caller's to check.
    pub fn read(reader: &mut Reader) -> Result<Self> {
        let (mut rows, mut total) =
            (Self::new(reader.index(1 << 16)?, reader.index(1 << 16)?), 0_u64);
        for index in 0..reader.number::<usize>()? {
            let key = (0..rows.width).map(|_| reader.number()).collect::<Result<Vec<_>>>()?;
            let count: u64 = reader.number()?;
            let sums = (0..rows.lanes).map(|_| reader.float()).collect::<Result<Vec<_>>>()?;
            total = total.saturating_add(count);
            let is_next = index == 0 || rows.key(index - 1) < &key[..];
            Reader::require(
                is_next && count > 0 && total < 1 << 63 && sums.iter().all(|sum| sum.is_finite()),
            )?;
            rows.push(JointRow { key: &key, count, sums: &sums });
        }
        Ok(rows)
    }
}

/// Adds up rows in any order.
pub struct JointBuilder {
    /// The distinct rows so far, in no order.
    pub rows: JointRows,
    index: HashTable<u32>,
    hasher: RandomState,
}

impl JointBuilder {
    pub fn new(width: usize, lanes: usize) -> Self {
        Self { rows: JointRows::new(width, lanes), index: HashTable::new(), hasher: <_>::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, row: JointRow) -> Result<()> {
        let (hash, rows) = (self.hasher.hash_one(row.key), &mut self.rows);
        let same = |&index: &u32| rows.key(index as usize).iter().zip(row.key).all(|(a, b)| a == b);
        let Some(&index) = self.index.find(hash, same) else { return self.insert(hash, row) };
        rows.add_to(index as usize, row);
        Ok(())
    }

    fn insert(&mut self, hash: u64, row: JointRow) -> Result<()> {
        let Self { rows, index, hasher } = self;
        if index.len() == index.capacity() {
            if index.len() > i32::MAX as usize {
                refuse!(
                    "there are over two billion distinct rows";
                    "count the systems or the slices apart"
                );
            }
            // The new table has twice the slots, of five bytes each.
            memory::check_room::<[u8; 12]>(index.len())?;
            rows.reserve(rows.len().max(16))?;
        }
        index.insert_unique(hash, rows.len() as u32, |&other| {
            hasher.hash_one(rows.key(other as usize))
        });
        rows.push(row);
        Ok(())
    }

    pub fn finish(self, runtime: &Runtime) -> Result<JointRows> {
        self.rows.sorted(runtime)
    }
}

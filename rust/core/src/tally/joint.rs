//! Distinct rows of any width: what every system made of a test row, side by side.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::base::memory;
use crate::base::parallel::Runtime;
use crate::store::{Reader, Writer};
use crate::{Result, refuse};

/// Distinct keys in rising order, each with how many test rows had it and with some sums over them.
///
/// What the codes of a key and the sums mean is up to the task.
#[derive(Clone, PartialEq)]
pub struct JointRows {
    width: usize,
    lanes: usize,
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

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn lanes(&self) -> usize {
        self.lanes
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

    fn reserve(&mut self, rows: usize) -> Result<()> {
        memory::try_reserve(&mut self.keys, rows * self.width)?;
        memory::try_reserve(&mut self.sums, rows * self.lanes)?;
        memory::try_reserve(&mut self.counts, rows)
    }

    #[inline(always)]
    fn push(&mut self, row: JointRow) {
        self.keys.extend_from_slice(row.key);
        self.sums.extend_from_slice(row.sums);
        self.counts.push(row.count);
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
                is_next && count > 0 && total < 1 << 62 && sums.iter().all(|sum| sum.is_finite()),
            )?;
            rows.push(JointRow { key: &key, count, sums: &sums });
        }
        Ok(rows)
    }
}

/// Adds up rows in any order.
pub struct JointBuilder {
    rows: JointRows,
    index: HashTable<u32>,
    hasher: RandomState,
}

impl JointBuilder {
    pub fn new(width: usize, lanes: usize) -> Self {
        Self { rows: JointRows::new(width, lanes), index: HashTable::new(), hasher: <_>::default() }
    }

    /// The distinct rows so far, in no order.
    pub fn rows(&self) -> &JointRows {
        &self.rows
    }

    #[inline(always)]
    pub fn add(&mut self, row: JointRow) -> Result<()> {
        let (hash, rows) = (self.hasher.hash_one(row.key), &mut self.rows);
        let same = |&index: &u32| rows.key(index as usize).iter().zip(row.key).all(|(a, b)| a == b);
        let Some(&index) = self.index.find(hash, same) else { return self.insert(hash, row) };
        rows.counts[index as usize] += row.count;
        let sums = rows.sums[index as usize * rows.lanes..].iter_mut();
        sums.zip(row.sums).for_each(|(sum, more)| *sum += more);
        Ok(())
    }

    fn insert(&mut self, hash: u64, row: JointRow) -> Result<()> {
        let Self { rows, index, hasher } = self;
        if index.len() == index.capacity() {
            if index.len() > i32::MAX as usize {
                refuse!("there are over two billion distinct rows"; "count the systems or the slices apart");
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
        let Self { rows, .. } = self;
        // The first four codes settle most comparisons without a look at the keys.
        let lead = |key: &[u32]| {
            (0..4).fold(0, |lead, i| lead << 32 | u128::from(*key.get(i).unwrap_or(&0)))
        };
        memory::check_room::<(u128, usize)>(rows.len())?;
        let mut order: Vec<_> =
            (0..rows.len()).map(|index| (lead(rows.key(index)), index)).collect();
        runtime.sort_by(&mut order, |a, b| {
            a.0.cmp(&b.0).then_with(|| rows.key(a.1).cmp(rows.key(b.1)))
        })?;
        let mut sorted = JointRows::new(rows.width, rows.lanes);
        sorted.reserve(rows.len())?;
        order.into_iter().for_each(|(_, index)| sorted.push(rows.get(index)));
        Ok(sorted)
    }
}

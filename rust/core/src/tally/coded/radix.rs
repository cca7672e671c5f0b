//! A radix sort of keys, each of which carries an amount.

use std::hint::select_unpredictable;
use std::ops::AddAssign;

use super::packing::Amount;
use crate::Result;
use crate::base::memory;
use crate::base::parallel::Runtime;

pub const DIGIT_BITS: u32 = 11;

/// One thread's runs of keys, each split into buckets.
pub struct Runs<L> {
    pub items: Vec<(u64, L)>,
    /// Each run's number, and where in `items` its buckets start and end.
    pub runs: Vec<(usize, Vec<usize>)>,
    pub scratch: Vec<(u64, L)>,
}

impl<L: Amount> Runs<L> {
    pub fn new(capacity: usize) -> Result<Self> {
        let mut items = Vec::new();
        memory::try_reserve(&mut items, capacity + capacity / 4)?;
        Ok(Self { items, runs: Vec::new(), scratch: Vec::new() })
    }

    /// Appends `scratch` as run `number`, split into buckets by the bits above `low_bits`.
    pub fn push_run(&mut self, number: usize, buckets: usize, low_bits: u32) -> Result<()> {
        let start = self.items.len();
        let mut bounds = vec![start; buckets + 1];
        memory::try_lengthen(&mut self.items, start + self.scratch.len())?;
        let bucket = |key: u64| (key >> low_bits) as usize;
        distribute(&self.scratch, &mut self.items[start..], &mut bounds[1..], bucket);
        bounds[1..].iter_mut().for_each(|end| *end += start);
        self.runs.push((number, bounds));
        Ok(())
    }
}

/// Copies `items` to `out` in the order of their digits, and fills `ends` with where each ends.
#[inline(always)]
fn distribute<L: Copy>(
    items: &[(u64, L)],
    out: &mut [(u64, L)],
    ends: &mut [usize],
    digit: impl Fn(u64) -> usize,
) {
    ends.fill(0);
    items.iter().for_each(|item| ends[digit(item.0)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &item in items {
        let place = &mut ends[digit(item.0)];
        out[*place] = item;
        *place += 1;
    }
}

/// The distinct keys in order, with their totals. The keys differ only in their lowest `bits`.
pub fn add_up<L: Amount + AddAssign>(
    runtime: &Runtime,
    mut items: Vec<(u64, L)>,
    bits: u32,
) -> Result<Vec<(u64, L)>> {
    if items.len() < 256 {
        items.sort_by_key(|item| item.0);
    } else if !items.is_sorted_by_key(|item| item.0) {
        let width = bits.div_ceil(bits.div_ceil(DIGIT_BITS));
        let (mut spare, mut ends) = (memory::try_concat(&[&items])?, vec![0; 1 << width]);
        for shift in (0..bits).step_by(width as usize) {
            runtime.check()?;
            distribute(&items, &mut spare, &mut ends, |key| {
                (key >> shift) as usize & ((1 << width) - 1)
            });
            std::mem::swap(&mut items, &mut spare);
        }
    }
    // Whether a key repeats is unpredictable, so no branch depends on that.
    let (mut len, mut last, mut total) = (0, u64::MAX, L::default());
    for index in 0..items.len() {
        let (key, amount) = items[index];
        len += usize::from(key != last);
        (last, total) = (key, select_unpredictable(key == last, total, L::default()));
        total += amount;
        items[len - 1] = (key, total);
    }
    items.truncate(len);
    Ok(items)
}

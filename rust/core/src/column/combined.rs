//! Makes one slice column of several.

use super::Encoder;
use crate::labels::{Dictionary, combination};
use crate::prelude::*;

const BLOCK: usize = 4096;

/// Each row's [`combination`] of values. A label is made only for each distinct one.
pub struct Combined {
    codes: Vec<u32>,
    labels: Vec<Label>,
}

impl Combined {
    pub fn new(runtime: &Runtime, columns: &[(&str, Column)]) -> Result<Self> {
        let len = columns.first().map_or(0, |(_, column)| column.len());
        if columns.iter().any(|(_, column)| column.len() != len) {
            refuse!("the columns of {SLICES} differ in length"; "give one value per row in each");
        }
        let coder = |_| (Encoder::new(Dictionary::of_slices(false), runtime.simd), Vec::new());
        let mut coders: Vec<_> = columns.iter().map(coder).collect();
        let (mut codes, mut labels) = (Vec::new(), Vec::new());
        let (mut known, mut key) = (HashMap::<Vec<u32>, u32>::new(), Vec::new());
        memory::try_reserve(&mut codes, len)?;
        for rows in ranges(0..len, BLOCK) {
            runtime.check()?;
            for (index, (encoder, own)) in coders.iter_mut().enumerate() {
                encoder.code((Field::Slice(index), &columns[index].1), &rows, own)?;
            }
            if known.len() >= BLOCK {
                memory::try_reserve_map(&mut known, BLOCK)?;
                memory::try_reserve(&mut labels, BLOCK)?;
            }
            for row in 0..rows.len() {
                key.clear();
                key.extend(coders.iter().map(|(_, own)| own[row]));
                codes.push(known.get(&key).copied().unwrap_or_else(|| {
                    let values = coders
                        .iter()
                        .map(|(by, own)| by.labels.labels()[own[row] as usize].clone());
                    let code = labels.len() as u32;
                    labels.push(combination::join(columns.iter().map(|named| named.0).zip(values)));
                    known.insert(key.clone(), code);
                    code
                }));
            }
        }
        Ok(Self { codes, labels })
    }

    pub fn column(&self) -> Column<'_> {
        Column::coded(Numbers::from_slice(&self.codes, Dtype::U32), Column::Labels(&self.labels))
    }
}

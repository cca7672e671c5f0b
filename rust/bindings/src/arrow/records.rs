//! Reads the structs in Arrow lists as lists of `[start, end, type]`.

use arrow_data::ArrayData;
use arrow_schema::Fields;
use hitmiss_core::column::{Bounds, Encoder, List, SPAN_KEYS};
use hitmiss_core::labels::Dictionary;

use super::chunk::{ArrowChunk, ChunkOptions};
use crate::prelude::*;

pub struct Records {
    bounds: Vec<Bounds>,
    codes: Vec<[u32; 3]>,
    values: Dictionary,
}

impl Records {
    pub fn new(
        fields: &Fields,
        arrays: &[ArrayData],
        how: ChunkOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let position = |keys: &[&str]| {
            let found = keys.iter().find_map(|key| fields.find(key));
            found.map(|(position, _)| position).ok_or_else(|| List::lacks_key(keys).into())
        };
        let positions = SPAN_KEYS.into_iter().map(position).collect::<Result<Vec<_>>>()?;
        let (mut bounds, mut codes) = (Vec::new(), Vec::new());
        let mut encoder = Encoder::new(Dictionary::of_slices(false), runtime.simd);
        for records in arrays {
            runtime.check()?;
            let (start, mut own) = (codes.len(), vec![0; records.len()]);
            codes.resize(start + records.len(), [0; 3]);
            bounds.extend((start..codes.len()).map(|at| match records.is_valid(at - start) {
                true => [3 * at, 3 * at + 3],
                false => List::NULL,
            }));
            for (part, &position) in positions.iter().enumerate() {
                let chunk = ArrowChunk::new(&records.child_data()[position], how)?;
                let encoded = encoder.encode(&chunk.column(), records.offset(), &mut own);
                encoded.map_err(|bad| Error::input(bad.problem))?;
                codes[start..].iter_mut().zip(&own).for_each(|(record, &code)| record[part] = code);
            }
        }
        Ok(Self { bounds, codes, values: encoder.labels })
    }

    pub fn column(&self) -> Column<'_> {
        let codes = Numbers::from_slice(self.codes.as_flattened(), Dtype::U32);
        let items = Column::coded(codes, Column::Labels(self.values.labels()));
        Column::List(List::new(&self.bounds, items))
    }
}

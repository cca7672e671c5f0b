//! Makes the one column of a field, such as the truth, from the columns of a batch.

use super::{Columns, ShardInfo};
use crate::column::{MatrixBuffer, Scratch, Shape, ShapeBuffers, to_float};
use crate::io::Rows;
use crate::prelude::*;

/// How the values of a field are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Values(Shape),
    Group,
    Slice,
    Id,
    /// Any value, as text that is only copied.
    Text,
}

/// Changes a column before it takes its shape. It is also given the shard's first value.
pub type Convert<'a> = Box<
    dyn for<'c> Fn(Column<'c>, Option<&Label>, &'c mut Scratch) -> Result<Column<'c>>
        + Send
        + Sync
        + 'a,
>;

/// Turns the confidence in each predicted label into the score of the positive class.
pub type Orient<'a> = Box<dyn Fn(&Column, &mut [f64]) -> Result<(), BadValue> + Send + Sync + 'a>;

pub struct FieldReader<'a> {
    pub cast: Cast,
    pub columns: Columns,
    /// Where the first of `columns` is among the wanted columns. The others follow it.
    pub slot: usize,
    pub convert: Option<Convert<'a>>,
    pub orient: Option<Orient<'a>>,
}

/// What the column of one field may borrow. Each thread has its own.
#[derive(Clone, Default)]
pub struct Buffers {
    gathered: MatrixBuffer,
    converted: Scratch,
    shaped: ShapeBuffers,
}

impl<'a> FieldReader<'a> {
    /// A reader for `columns`, which are added to those that are `wanted` from the table.
    pub fn new(cast: Cast, columns: &Columns, wanted: &mut Vec<usize>) -> Self {
        let slot = wanted.len();
        wanted.extend(columns.indexes.iter().chain(&columns.predicted));
        Self { cast, columns: columns.clone(), slot, convert: None, orient: None }
    }

    /// The names of the matrix's columns. For sets, a single column may be one label's.
    pub fn classes(&self) -> &[Label] {
        match (self.cast, &self.columns.lone_class) {
            (Cast::Values(Shape::Set), Some(class)) => std::slice::from_ref(class),
            _ => &self.columns.classes,
        }
    }

    pub fn read<'c>(
        &'c self,
        rows: &Rows<'c>,
        shard: &ShardInfo,
        Buffers { gathered, converted, shaped }: &'c mut Buffers,
        simd: Backend,
    ) -> Result<Column<'c>> {
        let (slot, mut column) = (self.slot, rows.columns[self.slot].clone());
        let Cast::Values(shape) = self.cast else { return Ok(column) };
        let is_plain = !matches!(column, Column::Matrix(_) | Column::List(_));
        if let Some(orient) = &self.orient {
            let mut scores = vec![0.0; column.len()];
            column.read_floats(0, &mut scores, simd).map_err(|bad| shard.blame(rows, slot, bad))?;
            let oriented = orient(&rows.columns[slot + 1], &mut scores);
            oriented.map_err(|bad| shard.blame(rows, slot + 1, bad))?;
            *gathered = MatrixBuffer::new(column.number_type(), 1);
            gathered.push(&scores);
            column = Column::Matrix(gathered.matrix(0..scores.len(), &[]));
        } else if self.columns.indexes.len() > 1 || is_plain && !self.classes().is_empty() {
            *gathered = self.gather(rows, shard, simd)?;
            column = Column::Matrix(gathered.matrix(0..column.len(), self.classes()));
        }
        let first = shard.first_value(slot);
        if let Some(convert) = &self.convert {
            column = convert(column, first, converted).map_err(|error| match error {
                Error::Row { row, problem, .. } => {
                    shard.blame_at(&(rows.place)(slot, row).to_string(), slot, *problem)
                }
                other => other,
            })?;
        }
        column.into_shape(shape, first, shaped, simd).map_err(|bad| shard.blame(rows, slot, bad))
    }

    /// Lays several columns side by side, in their own float type if they share one.
    fn gather(&self, rows: &Rows, shard: &ShardInfo, simd: Backend) -> Result<MatrixBuffer> {
        let (width, first) = (self.columns.indexes.len(), rows.columns[self.slot].clone());
        let (mut own, mut all) = (vec![0.0; first.len()], vec![0.0; first.len() * width]);
        let mut dtype = first.number_type();
        for (class, slot) in (self.slot..self.slot + width).enumerate() {
            let column = rows.columns[slot].clone();
            let read = match column.read_floats(0, &mut own, simd) {
                Err(_) if self.cast == Cast::Values(Shape::Set) => {
                    read_marks(&column, &mut own, simd)
                }
                read => read,
            };
            read.map_err(|bad| shard.blame(rows, slot, bad))?;
            let places = all[class..].iter_mut().step_by(width);
            places.zip(&own).for_each(|(place, &value)| *place = value);
            dtype = if column.number_type() == dtype { dtype } else { Dtype::F64 };
        }
        let mut gathered = MatrixBuffer::new(dtype, width);
        gathered.push(&all);
        Ok(gathered)
    }
}

/// Reads one label's column, whose cells may say `true` and `false`.
fn read_marks(column: &Column, out: &mut [f64], simd: Backend) -> Result<(), BadValue> {
    let (seen, codes) = column.distinct(0..out.len(), true, simd)?;
    for (row, (mark, code)) in out.iter_mut().zip(codes).enumerate() {
        let label = &seen[code as usize];
        *mark = to_float(label, row).map_err(|_| {
            let problem = message!(
                "{label} is not 0, 1 or a score"; "repair it, or choose only the labels' columns"
            );
            BadValue::new(row, problem)
        })?;
    }
    Ok(())
}

//! What one row of a column holds, and how a column is brought into the shape that is wanted.

use super::{List, Matrix, MatrixBuffer, printed_items};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One label. The column is plain, and is read with an [`Encoder`](super::Encoder).
    Label,
    /// One number. The column is plain, and is read with [`Column::read_floats`].
    Number,
    /// Equally many numbers in every row: a [`Column::Matrix`]. A single number is a row of width
    /// 1, and a batch in which every value is missing may have that width too.
    Matrix,
    /// Any number of labels, or of lists of labels: a [`Column::List`]. A single label is a list
    /// of one, empty text is an empty list, and a missing label is null.
    List,
    /// A set of labels: a matrix stays one, and anything else is as for [`Self::List`].
    Set,
}

/// Room for [`Column::into_shape`].
#[derive(Clone, Default)]
pub struct ShapeBuffers {
    floats: Vec<f64>,
    matrix: MatrixBuffer,
}

impl<'a> Column<'a> {
    /// The error for reading a single value from this row of a matrix or of lists.
    pub(super) fn not_plain(row: usize) -> BadValue {
        let problem = message!(
            "there is a list where one value should be";
            "give each row one value, or choose another column. In JSON, add .0 to the column's \
             name to take the first item. Sets of labels need {AS_MULTILABEL} (hm.Multilabel), and \
             sentences {AS_SPANS} (hm.Spans)"
        );
        BadValue::new(row, problem)
    }

    /// This column if it is plain. Lists that are all null become missing values.
    pub fn into_plain(self) -> Result<Self, BadValue> {
        match self {
            Self::Matrix(_) => Err(Self::not_plain(0)),
            Self::List(list) => match list.example_row() {
                Some(row) => Err(Self::not_plain(row)),
                None => Ok(Self::missing(list.rows())),
            },
            plain => Ok(plain),
        }
    }

    /// The same values as a column of this shape. `first` is as for [`Self::first_text`].
    pub fn into_shape(
        self,
        shape: Shape,
        first: Option<&Label>,
        buffers: &'a mut ShapeBuffers,
        simd: Backend,
    ) -> Result<Self, BadValue> {
        match (shape, self) {
            (Shape::Label | Shape::Number, column) => column.into_plain(),
            (Shape::Matrix | Shape::Set, column @ Self::Matrix(_))
            | (Shape::List | Shape::Set, column @ Self::List(_)) => Ok(column),
            (Shape::Matrix, Self::List(list)) => list_as_matrix(&list, buffers, simd),
            (Shape::Matrix, plain) => plain.into_matrix(first, buffers, simd).map(Self::Matrix),
            (Shape::List, Self::Matrix(matrix)) => Ok(Self::List(matrix.into_lists(simd))),
            (Shape::List | Shape::Set, plain) => {
                let bounds = (0..plain.len()).map(|row| {
                    Ok(match plain.value(row, simd)?.into_label(row)? {
                        Label::Missing => List::NULL,
                        Label::Text(text) if text.trim().is_empty() => [row, row],
                        _ => [row, row + 1],
                    })
                });
                Ok(Self::List(List::new(bounds.collect::<Result<Vec<_>, BadValue>>()?, plain)))
            }
        }
    }

    /// The type in which [`Self::read_floats`] finds the numbers. Text counts as `f64`.
    pub fn number_type(&self) -> Dtype {
        if let Self::Numbers(numbers) = self.innermost() { numbers.dtype } else { Dtype::F64 }
    }

    fn into_matrix(
        self,
        first: Option<&Label>,
        ShapeBuffers { floats, matrix }: &'a mut ShapeBuffers,
        simd: Backend,
    ) -> Result<Matrix<'a>, BadValue> {
        if let Self::Numbers(numbers) = self {
            return Ok(Matrix::new(numbers, 1));
        } else if let Some((_, first)) = self.first_text(first, simd)?
            && let Some(width @ 1..) = printed_items(&first).map(Iterator::count)
        {
            return self.printed_matrix(width, floats, simd);
        }
        floats.resize(self.len(), 0.0);
        self.read_floats(0, floats, simd)?;
        *matrix = MatrixBuffer::new(self.number_type(), 1);
        matrix.push(floats);
        Ok(matrix.matrix(0..self.len(), &[]))
    }
}

fn list_as_matrix<'a>(
    list: &List,
    ShapeBuffers { floats, matrix }: &'a mut ShapeBuffers,
    simd: Backend,
) -> Result<Column<'a>, BadValue> {
    let width = (0..list.rows()).find_map(|row| list.get(row)).map_or(1, |row| row.len().max(1));
    *matrix = MatrixBuffer::new(list.items.number_type(), width);
    floats.resize(width, 0.0);
    for row in 0..list.rows() {
        list.read_floats(row, floats, simd)?;
        matrix.push(floats);
    }
    Ok(Column::Matrix(matrix.matrix(0..list.rows(), &[])))
}

impl<'a> Matrix<'a> {
    /// A row that holds a NaN is missing, as it is wherever a matrix is read.
    pub fn into_lists(self, simd: Backend) -> List<'a> {
        let (width, mut floats) = (self.width, vec![0.0; self.width]);
        let bounds = Vec::from_iter((0..self.rows()).map(|row| {
            self.read(row, &mut floats, simd);
            let is_missing = floats.iter().any(|x| x.is_nan());
            if is_missing { List::NULL } else { [row * width, (row + 1) * width] }
        }));
        List::new(bounds, Column::Numbers(self.values))
    }
}

//! Holds the values of a field while its table is paired with others.

use super::ids::Ids;
use super::{Buffers, Cast, FieldReader, ShardInfo, cell_text};
use crate::column::{Bounds, Encoder, List, Matrix, MatrixBuffer, Shape};
use crate::io::Rows;
use crate::labels::Dictionary;
use crate::prelude::*;

/// The code of a missing label, in every column.
pub const MISSING: u32 = u32::MAX;

/// The rows that are coded at a time, once there is room for all their labels.
const BLOCK: usize = 1024;

fn dictionary(cast: Cast) -> Dictionary {
    match cast {
        Cast::Group => Dictionary::of_groups(true),
        Cast::Slice => Dictionary::of_slices(true),
        _ => Dictionary::of_classes(true),
    }
}

/// The values of some rows. Labels are codes into the dictionary of their field.
pub enum Held {
    Codes(Vec<u32>),
    Floats(Vec<f64>),
    Matrix(MatrixBuffer),
    /// Each row's bounds, and the items of all rows.
    Lists(Vec<Bounds>, Box<Held>),
    Ids(Ids),
    /// Values that are only copied.
    Texts(Vec<Label>),
}

impl Held {
    /// That many missing values. Ids are never reordered, so there are none of those.
    pub fn missing(cast: Cast, rows: usize) -> Result<Self> {
        Ok(match cast {
            Cast::Id => Self::Ids(Ids::default()),
            Cast::Values(Shape::Number) => Self::Floats(memory::try_filled(f64::NAN, rows)?),
            Cast::Values(Shape::Matrix) => {
                let mut matrix = MatrixBuffer::default();
                matrix.pad_to(rows)?;
                Self::Matrix(matrix)
            }
            Cast::Text => Self::Texts(memory::try_filled(Label::Missing, rows)?),
            Cast::Values(Shape::List | Shape::Set) => {
                Self::Lists(memory::try_filled(List::NULL, rows)?, Self::Codes(Vec::new()).into())
            }
            _ => Self::Codes(memory::try_filled(MISSING, rows)?),
        })
    }

    fn len(&self) -> usize {
        match self {
            Self::Codes(codes) => codes.len(),
            Self::Floats(floats) => floats.len(),
            Self::Matrix(matrix) => matrix.rows(),
            Self::Lists(bounds, _) => bounds.len(),
            Self::Ids(ids) => ids.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// Replaces each code by its entry in `codes`.
    pub fn recode(&mut self, codes: &[u32]) {
        match self {
            Self::Codes(own) => own.iter_mut().for_each(|code| *code = codes[*code as usize]),
            Self::Lists(_, items) => items.recode(codes),
            _ => {}
        }
    }

    /// Makes both a matrix if one is. A batch of sets in which every row is missing comes as lists.
    fn align(&mut self, other: &mut Self) -> Result<()> {
        let ((lists @ Self::Lists(..), matrix @ Self::Matrix(_))
        | (matrix @ Self::Matrix(_), lists @ Self::Lists(..))) = (self, other)
        else {
            return Ok(());
        };
        if matches!(lists, Self::Lists(bounds, _) if bounds.iter().all(|row| *row == List::NULL)) {
            *lists = Self::missing(Cast::Values(Shape::Matrix), lists.len())?;
        } else if matrix.len() == 0 {
            *matrix = Self::missing(Cast::Values(Shape::List), 0)?;
        } else {
            refuse!("some rows hold floats and others hold labels"; "write all rows alike");
        }
        Ok(())
    }

    pub fn append(&mut self, mut later: Self, simd: Backend) -> Result<()> {
        self.align(&mut later)?;
        match (self, later) {
            (Self::Codes(all), Self::Codes(new)) => extend(all, &new),
            (Self::Floats(all), Self::Floats(new)) => extend(all, &new),
            (Self::Matrix(all), Self::Matrix(new)) => all.append(new, simd),
            (Self::Texts(all), Self::Texts(new)) => extend(all, &new),
            (Self::Ids(all), Self::Ids(new)) => all.append(&new),
            (Self::Lists(all, items), Self::Lists(mut new, new_items)) => {
                shift(&mut new, |bound| bound + items.len());
                items.append(*new_items, simd)?;
                extend(all, &new)
            }
            // Lists that are all empty do not show whether their items are labels or lists.
            (_, new) if new.len() == 0 => Ok(()),
            (all, new) if all.len() == 0 => {
                *all = new;
                Ok(())
            }
            _ => refuse!("some lists hold labels and others hold lists"; "write all rows alike"),
        }
    }

    /// Writes each row of `from` to its place here, and drops those whose place is past the end.
    ///
    /// The items of lists are moved, so `from` is good only for [`Self::drop_first`] afterwards.
    pub fn scatter(&mut self, from: &mut Self, places: &[u32], simd: Backend) -> Result<()> {
        self.align(from)?;
        match (self, from) {
            (Self::Codes(to), Self::Codes(from)) => scatter(from, places, to),
            (Self::Floats(to), Self::Floats(from)) => scatter(from, places, to),
            (Self::Texts(to), Self::Texts(from)) => scatter(from, places, to),
            (Self::Matrix(to), Self::Matrix(from)) => to.scatter(from, places, simd)?,
            (Self::Lists(to, items), Self::Lists(from, new_items)) => {
                shift(from, |bound| bound + items.len());
                items.append(std::mem::replace(new_items, Self::Codes(Vec::new())), simd)?;
                scatter(from, places, to);
            }
            _ => {}
        }
        Ok(())
    }

    /// The items of lists must lie in the order of their rows, as [`Self::append`] leaves them.
    pub fn drop_first(&mut self, rows: usize) {
        match self {
            Self::Codes(codes) => _ = codes.drain(..rows),
            Self::Floats(floats) => _ = floats.drain(..rows),
            Self::Matrix(matrix) => matrix.drop_first(rows),
            Self::Texts(texts) => _ = texts.drain(..rows),
            Self::Ids(ids) => ids.drop_first(rows),
            Self::Lists(bounds, items) => {
                bounds.drain(..rows);
                let first = bounds.iter().find(|bounds| **bounds != List::NULL);
                let unused = first.map_or(items.len(), |[start, _]| *start);
                items.drop_first(unused);
                shift(bounds, |bound| bound - unused);
            }
        }
    }
}

fn extend<T: Clone>(all: &mut Vec<T>, new: &[T]) -> Result<()> {
    memory::try_reserve(all, new.len()).map(|()| all.extend_from_slice(new))
}

fn shift(bounds: &mut [Bounds], moved: impl Fn(usize) -> usize) {
    let filled = bounds.iter_mut().filter(|bounds| **bounds != List::NULL);
    filled.for_each(|bounds| *bounds = bounds.map(&moved));
}

fn scatter<T: Clone>(values: &[T], places: &[u32], out: &mut [T]) {
    for (row, (value, &place)) in values.iter().zip(places).enumerate() {
        prefetch_ahead(out, places, row);
        if let Some(slot) = out.get_mut(place as usize) {
            slot.clone_from(value);
        }
    }
}

/// Asks for the entry of `table` that a row a little after this one will write to.
#[inline(always)]
pub fn prefetch_ahead<T>(table: &[T], places: &[u32], row: usize) {
    if let Some(&place) = places.get(row + 24) {
        prefetch(table.as_ptr().wrapping_add(place as usize));
    }
}

/// One field of a table, with the rows that are held at the moment.
pub struct HeldField<'a> {
    pub reader: FieldReader<'a>,
    pub labels: Dictionary,
    pub values: Held,
}

impl<'a> HeldField<'a> {
    pub fn new(reader: FieldReader<'a>) -> Result<Self> {
        Ok(Self { labels: dictionary(reader.cast), values: Held::missing(reader.cast, 0)?, reader })
    }

    /// `values` are this field's own, or the same in another order.
    pub fn column<'c>(&'c self, values: &'c Held, rows: Range<usize>) -> Column<'c> {
        match values {
            Held::Codes(codes) => {
                // As a signed number, the missing code is negative.
                let codes = Numbers::from_slice(&codes[rows], Dtype::I32);
                Column::coded(codes, Column::Labels(self.labels.labels()))
            }
            Held::Floats(floats) => Column::Numbers(Numbers::from_slice(&floats[rows], Dtype::F64)),
            Held::Matrix(matrix) => Column::Matrix(self.matrix(matrix, rows)),
            Held::Lists(bounds, items) => {
                Column::List(List::new(&bounds[rows], self.column(items, 0..items.len())))
            }
            Held::Texts(texts) => Column::Labels(&texts[rows]),
            Held::Ids(_) => Column::Labels(&[]),
        }
    }

    fn matrix<'c>(&'c self, held: &'c MatrixBuffer, rows: Range<usize>) -> Matrix<'c> {
        let (matrix, classes) = (held.matrix(rows, &[]), self.reader.classes());
        // A star may have matched one column that holds a whole matrix.
        if classes.len() == 1 && matrix.width > 1 { matrix } else { matrix.with_classes(classes) }
    }

    /// The value of a row, unless it is missing, with `key` applied to each label in it.
    ///
    /// A list or a row of a matrix is written out as text, to be compared and shown.
    pub fn value(
        &self,
        values: &Held,
        row: usize,
        key: &dyn Fn(&Label) -> Label,
        simd: Backend,
    ) -> Option<Label> {
        let items = match values {
            Held::Codes(codes) => return self.labels.labels().get(codes[row] as usize).map(key),
            Held::Floats(floats) => {
                return (!floats[row].is_nan()).then(|| key(&Label::from_float(floats[row])));
            }
            Held::Ids(_) | Held::Texts(_) => return None,
            Held::Lists(bounds, items) => {
                let [start, end] = Some(bounds[row]).filter(|bounds| *bounds != List::NULL)?;
                let item = |at| self.value(items, at, key, simd).unwrap_or(Label::Missing).plain();
                let mut items = Vec::from_iter((start..end).map(item));
                // A set's labels have no order, but a list of 0 and 1 may mark them by position.
                let is_mark = |item: &String| matches!(&**item, "0" | "1" | "False" | "True");
                if self.reader.cast == Cast::Values(Shape::Set) && !items.iter().all(is_mark) {
                    items.sort();
                    items.dedup();
                }
                items
            }
            Held::Matrix(matrix) => {
                let matrix = self.matrix(matrix, row..row + 1);
                let mut floats = vec![0.0; matrix.width];
                matrix.read(0, &mut floats, simd);
                // Two tables may have their named classes in different orders.
                let entry = |(at, value): (usize, &f64)| {
                    (!value.is_nan())
                        .then(|| format!("{}: {value}", key(&matrix.class(at)).plain()))
                };
                let mut entries =
                    floats.iter().enumerate().map(entry).collect::<Option<Vec<_>>>()?;
                entries.sort();
                entries
            }
        };
        Some(Label::text(&format!("[{}]", items.join(", "))))
    }
}

/// Copies one field out of the batches that one thread parses.
pub struct FieldCopier {
    /// It has the labels that this thread has met.
    pub encoder: Encoder,
    /// The field's own code for each of them.
    pub shared: Vec<u32>,
}

impl FieldCopier {
    pub fn new(cast: Cast, simd: Backend) -> Self {
        Self { encoder: Encoder::new(dictionary(cast), simd), shared: Vec::new() }
    }

    pub fn read(
        &mut self,
        reader: &FieldReader,
        rows: &Rows,
        shard: &ShardInfo,
        buffers: &mut Buffers,
        simd: Backend,
    ) -> Result<Held> {
        let (slot, column) = (reader.slot, reader.read(rows, shard, buffers, simd)?);
        let blame = |bad| shard.blame(rows, slot, bad);
        let blocks = || Vec::from_iter(ranges(0..column.len(), BLOCK));
        Ok(match (reader.cast, &column) {
            (Cast::Id, _) => Held::Ids(Ids::of(rows, shard, slot, &reader.columns, simd)?),
            (Cast::Text, _) => {
                Held::Texts((0..column.len()).map(|row| cell_text(&column, row, simd)).collect())
            }
            (Cast::Values(Shape::Number), _) => {
                let mut floats = vec![0.0; column.len()];
                column.read_floats(0, &mut floats, simd).map_err(blame)?;
                Held::Floats(floats)
            }
            (Cast::Values(Shape::Matrix | Shape::Set), Column::Matrix(matrix)) => {
                Held::Matrix(MatrixBuffer::copy(matrix, ranges(0..matrix.rows(), BLOCK), simd))
            }
            (Cast::Values(Shape::List | Shape::Set), _) => {
                self.lists(&column, &blocks(), &blame)?
            }
            _ => self.codes(&column, &blocks(), &blame)?,
        })
    }

    /// Codes some stretches of a column's rows, and packs them one after another.
    fn codes(
        &mut self,
        column: &Column,
        stretches: &[Range<usize>],
        blame: &dyn Fn(BadValue) -> Error,
    ) -> Result<Held> {
        let mut codes = vec![0; stretches.iter().map(Range::len).sum()];
        let mut done = 0;
        for block in stretches.iter().flat_map(|rows| ranges(rows.clone(), BLOCK)) {
            let out = &mut codes[done..done + block.len()];
            self.encoder.make_room(block.len())?;
            self.encoder.encode(column, block.start, out).map_err(blame)?;
            done += block.len();
        }
        Ok(Held::Codes(codes))
    }

    fn lists(
        &mut self,
        column: &Column,
        stretches: &[Range<usize>],
        blame: &dyn Fn(BadValue) -> Error,
    ) -> Result<Held> {
        let Column::List(list) = column else { return self.codes(column, stretches, blame) };
        let rows = || stretches.iter().cloned().flatten();
        let (mut bounds, mut used, mut end) = (Vec::new(), Vec::<Range<usize>>::new(), 0);
        for items in rows().map(|row| list.get(row)) {
            let Some(items) = items else {
                bounds.push(List::NULL);
                continue;
            };
            bounds.push([end, end + items.len()]);
            end += items.len();
            match used.last_mut() {
                Some(last) if last.end == items.start => last.end = items.end,
                _ => used.push(items),
            }
        }
        let blame_row = |bad: BadValue| {
            let has_it = |&row: &usize| list.get(row).is_some_and(|items| items.contains(&bad.row));
            blame(BadValue { row: rows().find(has_it).unwrap_or(0), problem: bad.problem })
        };
        Ok(Held::Lists(bounds, self.lists(&list.items, &used, &blame_row)?.into()))
    }
}

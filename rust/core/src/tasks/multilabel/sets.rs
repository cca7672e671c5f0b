//! Reads each row's labels, from a matrix of flags or scores, or from lists.

use super::Thresholds;
use super::forms::ListForm;
use crate::column::{Encoder, List, Matrix};
use crate::labels::{Dictionary, UNSEEN};
use crate::prelude::*;
use crate::tasks::items::{Namer, encode_items};

/// About how many cells are turned into flags at a time.
const CELLS: usize = 1 << 12;
/// The flags of a NaN, and of a value that is neither 0 nor 1.
const NAN: u8 = 2;
const OTHER: u8 = 3;

type ReadResult = Result<(), BadValue>;

/// How to read one column.
#[derive(Clone, Copy, Default)]
pub struct SetForm<'a> {
    /// If given, the values are scores.
    pub thresholds: Option<&'a Thresholds>,
    pub indicators: Option<bool>,
    /// For the columns of a matrix that has no names, if they are as many.
    pub names: &'a [Label],
}

/// Reads one side, a block at a time. Always use it with the same [`Namer`].
#[derive(Default)]
pub struct SetReader {
    simd: Backend,
    /// The sorted codes of each row, end to end. There may be spare room after the last.
    codes: Vec<u32>,
    bounds: Vec<Option<Range<usize>>>,
    /// For each column of a matrix: its class's code and key, and its threshold.
    pub columns: Vec<u32>,
    pub(super) keys: Vec<Label>,
    cuts: Vec<f64>,
    pub(super) is_unnamed: bool,
    /// The items of lists as they came, and the code of each.
    items: Encoder,
    by_item: Vec<u32>,
    /// The number of the last list that each item was in, and of the last list of all.
    last_lists: (Vec<u64>, u64),
    pub(super) lists: ListForm,
    /// The key of each label that a list has named.
    pub(super) listed: Vec<Label>,
    floats: Vec<f64>,
    flags: Vec<u8>,
}

impl SetReader {
    pub fn new(simd: Backend) -> Self {
        Self { simd, items: Encoder::new(Dictionary::of_slices(false), simd), ..Self::default() }
    }

    /// The rising codes of the labels in a row of the last block, unless the row is missing.
    #[inline(always)]
    pub fn row(&self, offset: usize) -> Option<&[u32]> {
        self.bounds[offset].clone().map(|own| &self.codes[own])
    }

    pub fn read(
        &mut self,
        column: &Column,
        rows: Range<usize>,
        form: SetForm,
        namer: &mut Namer,
    ) -> ReadResult {
        self.bounds.clear();
        let at_start = |problem: Message| BadValue::new(rows.start, problem);
        match column {
            Column::Matrix(matrix) if is_blank(matrix, rows.clone(), self.simd) => {
                self.bounds.resize(rows.len(), None);
                Ok(())
            }
            Column::Matrix(matrix) => {
                self.name_columns(matrix.width, matrix.classes, form, namer).map_err(at_start)?;
                self.read_matrix(matrix, rows)
            }
            Column::List(list) => match (list.width, self.first_number(list, rows.clone())) {
                (Some(_), _) if form.thresholds.is_some() => Err(at_start(message!(
                    "a sparse matrix holds labels, not scores"; "leave out {THRESHOLD}"
                ))),
                (Some(width), _) => {
                    self.name_columns(width, &[], form, namer).map_err(at_start)?;
                    self.read_lists(list, rows, form, namer)
                }
                (_, Some(width)) if form.thresholds.is_some() || form.indicators == Some(true) => {
                    self.name_columns(width, &[], form, namer).map_err(at_start)?;
                    self.read_listed_flags(list, rows)
                }
                _ => self.read_lists(list, rows, form, namer),
            },
            _ => Err(at_start(message!("the row holds no list"; "give each row's labels as one"))),
        }
    }

    /// The length of the first list that has items, if those are numbers.
    fn first_number(&self, list: &List, mut rows: Range<usize>) -> Option<usize> {
        let items = rows.find_map(|row| list.get(row).filter(|items| !items.is_empty()))?;
        list.items.read_floats(items.start, &mut [0.0], self.simd).ok().map(|()| items.len())
    }

    fn name_columns(
        &mut self,
        width: usize,
        own: &[Label],
        form: SetForm,
        namer: &mut Namer,
    ) -> Result<(), Message> {
        if !self.columns.is_empty() {
            return match self.columns.len() {
                known if known == width => Ok(()),
                known => Err(List::uneven(width, known)),
            };
        }
        // The user's own list names the columns before another side's matrix does.
        let is_declared = namer.resolver.declared_classes().count() == width;
        let borrowed = if is_declared { &[] } else { form.names };
        let names = match [own, borrowed].into_iter().find(|names| names.len() == width) {
            Some(names) => names.to_vec(),
            None => namer.resolver.score_labels(width, false).map_err(|error| match error {
                Error::Input(_) => message!(
                    "there are {width} columns, but {LABELS} lists another number";
                    "list one label for each"
                ),
                other => other.to_string().into(),
            })?,
        };
        let is_position = |(name, at): (&Label, i128)| *name == Label::Int(at);
        for name in &names {
            self.columns.push(namer.code(name).map_err(|problem| match problem.kind {
                Kind::MixedLabels => message!(
                    "one side names its labels, but the columns of the other have no names";
                    "list the columns' labels in order with {LABELS}"
                ),
                _ => problem,
            })?);
        }
        self.keys.extend(self.columns.iter().map(|&code| namer.classes[code as usize].key.clone()));
        self.is_unnamed = self.keys.iter().zip(0..).all(is_position);
        if let Some(thresholds) = form.thresholds {
            self.cuts = thresholds.of_columns(&namer.resolver, &Vec::from_iter(&self.keys))?;
        }
        Ok(())
    }

    fn read_matrix(&mut self, matrix: &Matrix, rows: Range<usize>) -> ReadResult {
        let (width, dtype) = (matrix.width, matrix.values.dtype);
        let is_flags = self.cuts.is_empty() && matches!(dtype, Dtype::Bool | Dtype::U8 | Dtype::I8);
        let bytes = matrix.values.as_slice::<u8>().filter(|_| is_flags);
        let cuts = Vec::from_iter(self.cuts.iter().map(|&cut| dtype.rounded(cut)));
        let mut end = 0;
        for some in ranges(rows, (CELLS / width).max(1)) {
            let cells = some.start * width..some.end * width;
            let is_clean = |bytes: &&[u8]| {
                let most = || bytes[cells.clone()].iter().fold(0, |most, &flag| flag.max(most));
                bytes.len() >= cells.end + 64 && vectorized!(self.simd, |_| most()) <= 1
            };
            if let Some(bytes) = bytes.filter(is_clean) {
                self.take_ones(&bytes[cells.start..], some.len(), &mut end);
            } else {
                self.floats.resize(cells.len(), 0.0);
                matrix.read(some.start, &mut self.floats, self.simd);
                self.take_floats(some, &cuts, &mut end)?;
            }
        }
        self.recode_columns(end);
        Ok(())
    }

    fn read_listed_flags(&mut self, list: &List, rows: Range<usize>) -> ReadResult {
        let (width, dtype, mut end) = (self.columns.len(), list.items.number_type(), 0);
        let cuts = Vec::from_iter(self.cuts.iter().map(|&cut| dtype.rounded(cut)));
        for some in ranges(rows, (CELLS / width).max(1)) {
            self.floats.resize(some.len() * width, 0.0);
            for (row, floats) in some.clone().zip(self.floats.chunks_mut(width)) {
                list.read_floats(row, floats, self.simd)?;
            }
            self.take_floats(some, &cuts, &mut end)?;
        }
        self.recode_columns(end);
        Ok(())
    }

    /// Takes the rows that are in `floats`. Without `cuts`, each value must be 0 or 1.
    fn take_floats(&mut self, rows: Range<usize>, cuts: &[f64], end: &mut usize) -> ReadResult {
        let (width, mut flags) = (self.columns.len(), std::mem::take(&mut self.flags));
        flags.resize(self.floats.len() + 64, 0);
        let (cells, floats) = (&mut flags[..self.floats.len()], &self.floats);
        let most = vectorized!(self.simd, |_| {
            if cuts.is_empty() {
                for (flag, &x) in cells.iter_mut().zip(floats) {
                    let other = if x.is_nan() { NAN } else { OTHER };
                    *flag = if (x == 0.0) | (x == 1.0) { u8::from(x == 1.0) } else { other };
                }
            } else {
                for (flags, row) in cells.chunks_mut(width).zip(floats.chunks(width)) {
                    for ((flag, &x), &cut) in flags.iter_mut().zip(row).zip(cuts) {
                        *flag = if x.is_nan() { NAN } else { u8::from(x >= cut) };
                    }
                }
            }
            cells.iter().fold(0, |most, &flag| flag.max(most))
        });
        if let Some(at) = (most == OTHER).then(|| cells.iter().position(|&f| f == OTHER)).flatten()
        {
            let problem = message!(
                "the matrix holds {} in column {}, where it should have 0 or 1 for each label",
                Label::from_float(floats[at]),
                self.keys.get(at % width).unwrap_or(&Label::Int((at % width) as i128));
                "if that column is an index, leave it out. If the predictions are scores, give \
                 {THRESHOLD}. If each row lists its labels, give the rows as lists"
            );
            return Err(BadValue::new(rows.start + at / width, problem));
        }
        self.take_ones(&flags, rows.len(), end);
        let own = self.bounds.iter_mut().rev().zip(flags[..rows.len() * width].rchunks(width));
        own.filter(|(_, row)| most == NAN && row.contains(&NAN)).for_each(|(own, _)| *own = None);
        self.flags = flags;
        Ok(())
    }

    /// Appends the columns of each row's ones. `flags` has 64 spare bytes after the rows.
    fn take_ones(&mut self, flags: &[u8], rows: usize, end: &mut usize) {
        let (width, codes, bounds) = (self.columns.len(), &mut self.codes, &mut self.bounds);
        if codes.len() < *end + rows * width + 4 {
            codes.resize(*end + rows * width + 4, 0);
        }
        let (codes, mut next) = (&mut codes[..], *end);
        vectorized!(self.simd, |simd| {
            for row in 0..rows {
                let start = next;
                for first in (0..width).step_by(64) {
                    // The next stretch arrives while this one is taken apart.
                    prefetch(flags.as_ptr().wrapping_add(row * width + first + 2 * CELLS));
                    let Some(window) = flags[row * width + first..].first_chunk() else { break };
                    let mut ones =
                        simd.find(window, 1) & u64::MAX >> 64_usize.saturating_sub(width - first);
                    let last = next + ones.count_ones() as usize;
                    // Four are written whether or not they are there, which saves most branches.
                    loop {
                        for code in &mut codes[next..next + 4] {
                            *code = first as u32 + ones.trailing_zeros();
                            ones &= ones.wrapping_sub(1);
                        }
                        next += 4;
                        if ones == 0 {
                            break;
                        }
                    }
                    next = last;
                }
                bounds.push(Some(start..next));
            }
        });
        *end = next;
    }

    /// Turns the columns before `end` into the codes of their classes.
    fn recode_columns(&mut self, end: usize) {
        if self.columns.iter().zip(0..).any(|(&code, column)| code != column) {
            self.codes[..end].iter_mut().for_each(|code| *code = self.columns[*code as usize]);
            self.sort_rows();
        }
    }

    fn sort_rows(&mut self) {
        for own in self.bounds.iter_mut().flatten() {
            let (codes, mut kept) = (&mut self.codes[own.clone()], 0);
            codes.sort_unstable();
            for next in 0..codes.len() {
                codes[kept] = codes[next];
                kept += usize::from(codes.get(next + 1) != Some(&codes[next]));
            }
            own.end = own.start + kept;
        }
    }

    fn read_lists(
        &mut self,
        list: &List,
        rows: Range<usize>,
        form: SetForm,
        namer: &mut Namer,
    ) -> ReadResult {
        encode_items(list, rows.clone(), &mut self.items, &mut self.codes)?;
        let (values, mut end) = (self.items.labels.labels(), 0);
        self.by_item.resize(values.len(), UNSEEN);
        let (last_lists, number) = &mut self.last_lists;
        last_lists.resize(values.len(), 0);
        let is_in_doubt = form.indicators.is_none() && list.width.is_none();
        for row in rows {
            let own = list.get(row).map(|items| end..end + items.len());
            self.bounds.push(own.clone());
            let Some(own) = own else { continue };
            end = own.end;
            if is_in_doubt && self.lists != ListForm::Labels {
                let key = |&code: &u32| namer.resolver.key(&values[code as usize]);
                let is_flag = |code| matches!(key(code), Label::Int(0 | 1));
                let is_binary = self.codes[own.clone()].iter().all(is_flag);
                self.lists = self.lists.and(if is_binary {
                    ListForm::Binary(own.len())
                } else {
                    ListForm::Labels
                });
            }
            *number += 1;
            for code in &mut self.codes[own] {
                if std::mem::replace(&mut last_lists[*code as usize], *number) == *number
                    && is_in_doubt
                    && may_be_flag(&values[*code as usize])
                {
                    let problem = message!(
                        "the list holds {} twice, so it is no set of labels", values[*code as usize];
                        "if it has a flag for each label, write those as 0 and 1 and give \
                         {ARE_INDICATORS}. If it names labels, give {ARE_LABELS}"
                    );
                    return Err(BadValue::new(row, problem));
                }
                let known = &mut self.by_item[*code as usize];
                if *known == UNSEEN {
                    let value = &values[*code as usize];
                    let column = value.to_float().filter(|_| list.width.is_some());
                    let found = match column.and_then(|at| self.columns.get(at as usize)) {
                        Some(&class) => Ok(class),
                        None if form.thresholds.is_some() => Err(message!(
                            "{value} is a label, not a score"; "leave out {THRESHOLD}"
                        )),
                        None => namer.code(value).map_err(|problem| explain(problem, value, form)),
                    };
                    *known = found.map_err(|problem| BadValue::new(row, problem))?;
                    self.listed.push(namer.classes[*known as usize].key.clone());
                }
                *code = *known;
            }
        }
        self.sort_rows();
        Ok(())
    }
}

/// Whether the rows are only what a reader gives where it saw no value at all.
fn is_blank(matrix: &Matrix, rows: Range<usize>, simd: Backend) -> bool {
    let mut floats = vec![0.0; if matrix.width == 1 { rows.len() } else { 0 }];
    matrix.read(rows.start, &mut floats, simd);
    matrix.width == 1 && floats.iter().all(|value| value.is_nan())
}

/// A label that a list repeats counts once, but a 1, a −1 or a yes may stand for its place's label.
pub(super) fn may_be_flag(item: &Label) -> bool {
    match item.as_in_file().key() {
        Label::Text(text) => ["yes", "no", "y", "n", "t", "f"].contains(&&*text.to_lowercase()),
        number => matches!(number, Label::Int(..=1)),
    }
}

/// A number that matches no label is often a flag, or the position of a column.
fn explain(problem: Message, value: &Label, form: SetForm) -> Message {
    let is_flag = matches!(value.key(), Label::Int(0 | 1)) && form.indicators.is_none();
    match problem.kind {
        _ if is_flag => message!(
            "{}", problem.fault;
            "if the list has a 0 or 1 for each label, give {ARE_INDICATORS} and list the labels in \
             order with {LABELS}"
        ),
        Kind::MixedLabels => message!(
            "{}", problem.fault;
            "convert them to one type or, if a matrix has no names for its columns, list those in \
             order with {LABELS}"
        ),
        _ => problem,
    }
}

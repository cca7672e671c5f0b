//! Turns blocks of a column into the codes of a [`Dictionary`].

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use hashbrown::hash_map::Entry;

use super::{Matrix, Text, TextLayout};
use crate::labels::{Dictionary, Interner, Key, UNSEEN, translate};
use crate::prelude::*;

pub type Distinct = (Vec<Label>, Vec<u32>);
type Encoded = Result<(), BadValue>;
/// Which rows hold a value, unless all do.
type Valid<'a> = Option<&'a [bool]>;

/// A dictionary, and the codes that raw values got in it.
#[derive(Default)]
pub struct Encoder {
    pub labels: Dictionary,
    simd: Backend,
    /// By their bits. Small whole ones are in the dictionary's own array.
    floats: HashMap<u64, u32>,
    /// For each field and decoder's name, so that one column's long values do not slow another.
    texts: BTreeMap<(Option<Field>, &'static str), Interner>,
    /// For each field, its last coded column's id, and the codes of a missing value and its labels.
    listed: BTreeMap<Option<Field>, (Option<u64>, Vec<u32>)>,
    /// What [`Self::code`] was last given.
    field: Option<Field>,
    keys: Vec<u64>,
}

impl Encoder {
    pub fn new(labels: Dictionary, simd: Backend) -> Self {
        Self { labels, simd, ..Self::default() }
    }

    /// Makes room for `rows` new labels, since [`Self::encode`] cannot report a lack of memory.
    #[inline]
    pub fn make_room(&mut self, rows: usize) -> crate::Result<()> {
        if !self.labels.is_large() {
            return Ok(());
        }
        self.texts.values_mut().try_for_each(|known| known.make_room(rows))?;
        crate::base::memory::try_reserve_map(&mut self.floats, rows)?;
        self.labels.make_room(rows)
    }

    /// Sets `codes` to those of some rows of a field, with the memory checked first.
    pub fn code(
        &mut self,
        (field, column): (Field, &Column),
        rows: &Range<usize>,
        codes: &mut Vec<u32>,
    ) -> crate::Result<()> {
        codes.resize(rows.len(), 0);
        self.field = Some(field);
        self.make_room(rows.len())?;
        self.encode(column, rows.start, codes).map_err(|bad| bad.in_field(field))
    }

    /// The distinct values of some rows, and each row's place among them.
    pub fn distinct(mut self, of: &Column, rows: Range<usize>) -> Result<Distinct, BadValue> {
        let mut codes = vec![0; rows.len()];
        self.encode(of, rows.start, &mut codes).map(|()| (self.labels.into_labels(), codes))
    }

    /// Fills `out` with the codes of the rows from `start` on.
    pub fn encode(&mut self, column: &Column, start: usize, out: &mut [u32]) -> Encoded {
        let rows = start..start + out.len();
        match column {
            Column::Numbers(numbers) => self.numbers(numbers, start, out, None),
            Column::Text(text) => self.text(text, start, out),
            Column::Coded { .. } => self.coded(column, start, out, None),
            Column::Labels(values) => rows.zip(out).try_for_each(|(row, slot)| {
                code(&mut self.labels, &values[row], row).map(|code| *slot = code)
            }),
            Column::Bits(bits) => {
                out.iter_mut().zip(bits.unpack(rows)).for_each(|(slot, bit)| *slot = bit.into());
                self.relabel(start, out, 2, |bit| Label::Bool(bit == 1))
            }
            Column::Nullable { values, mask } => {
                let valid = mask.validity(rows, self.simd);
                self.masked(values, &valid, start, out)
            }
            Column::Chunks(_) | Column::Selected { .. } => {
                column.by_piece(start, out, |piece, at, out| self.encode(piece, at, out))
            }
            Column::Repeated { values, times } => {
                let first = start / times;
                let mut codes = vec![0; rows.end.div_ceil(*times) - first];
                self.encode(values, first, &mut codes)?;
                let (head, tail) = out.split_at_mut(out.len().min(times - start % times));
                let runs = std::iter::once(head).chain(tail.chunks_mut(*times));
                runs.zip(codes).for_each(|(run, code)| run.fill(code));
                Ok(())
            }
            Column::Matrix(_) | Column::List(_) => Err(Column::not_plain(start)),
            Column::Largest(scores) => {
                scores.largest(start, out, self.simd);
                self.relabel(start, out, scores.width, |position| scores.class(position))
            }
            Column::Threshold { scores, at, labels: names } => {
                let at = scores.number_type().rounded(*at);
                let mut values = vec![0.0; out.len()];
                scores.read_floats(start, &mut values, self.simd)?;
                for (slot, score) in out.iter_mut().zip(values) {
                    *slot = if score.is_nan() { Matrix::UNDEFINED } else { (score >= at).into() };
                }
                self.relabel(start, out, 2, |class| names[class].clone())
            }
        }
    }

    fn masked(&mut self, of: &Column, valid: &[bool], start: usize, out: &mut [u32]) -> Encoded {
        match of {
            Column::Numbers(numbers) => self.numbers(numbers, start, out, Some(valid)),
            Column::Coded { .. } => self.coded(of, start, out, Some(valid)),
            _ => {
                let mut done = 0;
                for run in valid.chunk_by(|a, b| a == b) {
                    let out = &mut out[done..done + run.len()];
                    match run[0] {
                        true => self.encode(of, start + done, out)?,
                        false => out.fill(code(&mut self.labels, &Label::Missing, start + done)?),
                    }
                    done += run.len();
                }
                Ok(())
            }
        }
    }

    fn numbers(&mut self, of: &Numbers, start: usize, out: &mut [u32], valid: Valid) -> Encoded {
        let labels = &mut self.labels;
        of.read_i32(start, bytemuck::cast_slice_mut(out), self.simd);
        if of.dtype == Dtype::Bool {
            blank_out(out, valid, UNSEEN, self.simd);
            return self.relabel(start, out, 2, |bit| Label::Bool(bit == 1));
        }
        labels.wholes.translate(out);
        if let Some(row) = valid.and_then(|all| all.iter().position(|valid| !valid)) {
            blank_out(out, valid, code(labels, &Label::Missing, start + row)?, self.simd);
        }
        if !has_unseen(out, self.simd) {
            return Ok(());
        }
        self.keys.resize(out.len(), 0);
        of.read_keys(start, &mut self.keys, self.simd);
        let keys = &self.keys[..out.len()];
        match of.dtype {
            Dtype::U64 => labels.wholes.find_hashed(out, |row| keys[row].into()),
            dtype if dtype.is_float() => {}
            _ => labels.wholes.find_hashed(out, |row| (keys[row] as i64).into()),
        }
        let rows = out.iter_mut().zip(keys).zip(start..);
        for ((slot, &key), row) in rows.filter(|((slot, _), _)| **slot == UNSEEN) {
            *slot = match of.dtype.is_float().then(|| self.floats.entry(key)) {
                Some(Entry::Occupied(known)) => *known.get(),
                Some(Entry::Vacant(new)) => *new.insert(code(labels, &of.dtype.label(key), row)?),
                None => match labels.wholes.get(of.dtype.whole(key)) {
                    Some(known) => known,
                    None => code(labels, &of.dtype.label(key), row)?,
                },
            };
        }
        Ok(())
    }

    fn text(&mut self, text: &Text, start: usize, out: &mut [u32]) -> Encoded {
        const STEP: usize = 64;
        let known = self.texts.entry((self.field, text.decode.name)).or_default();
        let labels = &mut self.labels;
        if labels.labels().len() < 4096 {
            return look_up(text, start, known, labels, out);
        }
        for (out, start) in out.chunks_mut(STEP).zip((start..).step_by(STEP)) {
            text.for_each(start, out, |_, _, window, len| {
                known.prefetch(Key::leading(window, len));
                Ok(())
            })?;
            look_up(text, start, known, labels, out)?;
        }
        Ok(())
    }

    fn coded(&mut self, column: &Column, start: usize, out: &mut [u32], valid: Valid) -> Encoded {
        let Column::Coded { codes, values, id } = column else { unreachable!() };
        // Taken out, because encoding one of the values needs the rest of `self`.
        let (listed_id, mut listed) = std::mem::take(self.listed.entry(self.field).or_default());
        if listed_id != Some(*id) {
            listed = vec![UNSEEN; values.len() + 2];
        }
        codes.read_i32(start, bytemuck::cast_slice_mut(out), self.simd);
        blank_out(out, valid, -1_i32 as u32, self.simd);
        translate(&listed, -1, out);
        if has_unseen(out, self.simd) {
            let mut indexes = vec![0; out.len()];
            codes.read_keys(start, &mut indexes, self.simd);
            blank_out(&mut indexes, valid, u64::MAX, self.simd);
            for ((slot, index), row) in out.iter_mut().zip(indexes).zip(start..) {
                let place = (index as i64).max(-1).saturating_add(1) as usize;
                let Some(cached) = listed[..=values.len()].get_mut(place) else {
                    let problem = message!("code {index} has no category"; "rebuild the column");
                    return Err(BadValue::new(row, problem));
                };
                match (*cached, place) {
                    (UNSEEN, 0) => *cached = code(&mut self.labels, &Label::Missing, row)?,
                    (UNSEEN, _) => self
                        .encode(values, place - 1, std::slice::from_mut(cached))
                        .map_err(|bad| BadValue { row, ..bad })?,
                    _ => {}
                }
                *slot = *cached;
            }
        }
        self.listed.insert(self.field, (Some(*id), listed));
        Ok(())
    }

    /// Replaces positions below `count` by the codes of their labels; any other is missing.
    fn relabel(
        &mut self,
        start: usize,
        out: &mut [u32],
        count: usize,
        label: impl Fn(usize) -> Label,
    ) -> Encoded {
        let mut codes = vec![UNSEEN; count + 1];
        for (slot, row) in out.iter_mut().zip(start..) {
            let position = count.min(*slot as usize);
            if codes[position] == UNSEEN {
                let label = if position < count { label(position) } else { Label::Missing };
                codes[position] = code(&mut self.labels, &label, row)?;
            }
            *slot = codes[position];
        }
        Ok(())
    }
}

fn code(labels: &mut Dictionary, label: &Label, row: usize) -> Result<u32, BadValue> {
    labels.code(label).map_err(|problem| BadValue::new(row, problem))
}

/// Puts `blank` in the rows that are not valid.
fn blank_out<T: Copy>(rows: &mut [T], valid: Valid, blank: T, simd: Backend) {
    let Some(valid) = valid else { return };
    vectorized!(simd, |_| {
        rows.iter_mut()
            .zip(valid)
            .for_each(|(row, &valid)| *row = select_unpredictable(valid, *row, blank));
    });
}

fn has_unseen(codes: &[u32], simd: Backend) -> bool {
    vectorized!(simd, |_| codes.iter().fold(0, |most, &code| most.max(code)) == UNSEEN)
}

fn look_up(
    text: &Text,
    start: usize,
    known: &mut Interner,
    labels: &mut Dictionary,
    out: &mut [u32],
) -> Encoded {
    // `known_codes` is slow for long values, and for padded ones, whose windows end early.
    if !known.long.is_empty() || matches!(text.layout, TextLayout::Padded(_)) {
        return text.for_each(
            start,
            out,
            #[inline(always)]
            |slot, row, window, len| {
                *slot = match known.get(Key::leading(window, len), &window[..len]) {
                    Some(code) => code,
                    None => learn(text, row, known, labels)?,
                };
                Ok(())
            },
        );
    }
    let mut done = 0;
    while let Err(row) = text.known_codes(start + done, known, &mut out[done..]) {
        out[row - start] = learn(text, row, known, labels)?;
        done = row - start + 1;
    }
    Ok(())
}

#[cold]
fn learn(
    text: &Text,
    row: usize,
    known: &mut Interner,
    labels: &mut Dictionary,
) -> Result<u32, BadValue> {
    // Copied, so that what is decoded is what is remembered even if the owner writes meanwhile.
    let bytes = text.get(row).to_vec();
    let label = (text.decode.label)(&bytes).map_err(|problem| BadValue::new(row, problem))?;
    let code = code(labels, &label, row)?;
    known.insert(&bytes, code);
    Ok(code)
}

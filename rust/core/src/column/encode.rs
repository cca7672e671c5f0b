//! Turns blocks of a column into the codes of a [`Dictionary`].

use hashbrown::HashMap;

use super::{Column, Dtype, Numbers, Scores, Text};
use crate::error::BadValue;
use crate::labels::{Dictionary, Interner, Key, Label};
use crate::simd::Backend;

const UNSEEN: u32 = u32::MAX;
/// Whole numbers in `-BELOW..ABOVE` are looked up in an array, and all others by hash.
const BELOW: u64 = 128;
const ABOVE: u64 = 1 << 21;

type Outcome = Result<(), BadValue>;

/// Remembers the codes that one column's raw values got. Always use it with the same dictionary.
pub struct Encoder {
    simd: Backend,
    /// The type whose values fill `small` and `large`.
    dtype: Option<Dtype>,
    small: Vec<u32>,
    large: HashMap<u64, u32>,
    /// With the name of the decoder that filled it.
    texts: Option<(&'static str, Interner)>,
    /// The codes of a coded column's values, with that column's id.
    listed: (Option<u64>, Vec<u32>),
    keys: Vec<u64>,
}

impl Encoder {
    pub fn new(simd: Backend) -> Self {
        let (dtype, small, large, texts, listed, keys) = Default::default();
        Self { simd, dtype, small, large, texts, listed, keys }
    }

    /// Fills `out` with the codes of the rows from `start` on.
    pub fn encode(
        &mut self,
        column: &Column,
        start: usize,
        labels: &mut Dictionary,
        out: &mut [u32],
    ) -> Outcome {
        let rows = start..start + out.len();
        match column {
            Column::Numbers(numbers) => self.numbers(numbers, start, labels, out, None),
            Column::Text(text) => self.text(text, start, labels, out),
            Column::Coded { .. } => self.coded(column, start, labels, out, None),
            Column::Labels(values) => rows.zip(out).try_for_each(|(row, slot)| {
                code(labels, &values[row], row).map(|code| *slot = code)
            }),
            Column::Bits(bits) => {
                rows.zip(&mut *out).for_each(|(row, slot)| *slot = bits.get(row).into());
                relabel(start, labels, out, 2, |bit| Label::Bool(bit == 1))
            }
            Column::Nullable { values, mask } => {
                let valid = mask.validity(rows, self.simd);
                self.nullable(values, &valid, start, labels, out)
            }
            Column::Chunks(_) => {
                column.by_piece(start, out, |piece, at, out| self.encode(piece, at, labels, out))
            }
            Column::Repeated { values, times } => {
                let first = start / times;
                let mut codes = vec![0; rows.end.div_ceil(*times) - first];
                self.encode(values, first, labels, &mut codes)?;
                let (head, tail) = out.split_at_mut(out.len().min(times - start % times));
                let runs = std::iter::once(head).chain(tail.chunks_mut(*times));
                runs.zip(codes).for_each(|(run, code)| run.fill(code));
                Ok(())
            }
            Column::Largest { scores, labels: names } => {
                scores.largest(start, out, self.simd);
                relabel(start, labels, out, scores.classes(), |class| {
                    names.get(class).cloned().unwrap_or(Label::Int(class as i128))
                })
            }
            Column::Threshold { scores, at, labels: names } => {
                let mut values = vec![0.0; out.len()];
                scores.read_floats(start, &mut values, self.simd)?;
                for (slot, score) in out.iter_mut().zip(values) {
                    *slot = if score.is_nan() { Scores::UNDEFINED } else { (score >= *at).into() };
                }
                relabel(start, labels, out, 2, |class| names[class].clone())
            }
        }
    }

    fn nullable(
        &mut self,
        values: &Column,
        valid: &[bool],
        start: usize,
        labels: &mut Dictionary,
        out: &mut [u32],
    ) -> Outcome {
        match values {
            Column::Numbers(numbers) => self.numbers(numbers, start, labels, out, Some(valid)),
            Column::Coded { .. } => self.coded(values, start, labels, out, Some(valid)),
            _ => {
                let mut done = 0;
                for run in valid.chunk_by(|a, b| a == b) {
                    let out = &mut out[done..done + run.len()];
                    match run[0] {
                        true => self.encode(values, start + done, labels, out)?,
                        false => out.fill(code(labels, &Label::Missing, start + done)?),
                    }
                    done += run.len();
                }
                Ok(())
            }
        }
    }

    fn numbers(
        &mut self,
        numbers: &Numbers,
        start: usize,
        labels: &mut Dictionary,
        out: &mut [u32],
        valid: Option<&[bool]>,
    ) -> Outcome {
        if self.dtype.replace(numbers.dtype) != Some(numbers.dtype) {
            self.small.clear();
            self.large.clear();
        }
        self.keys.resize(out.len(), 0);
        numbers.read_keys(start, &mut self.keys, self.simd);
        let mut missing = None;
        for (i, (slot, &key)) in out.iter_mut().zip(&self.keys).enumerate() {
            if valid.is_some_and(|valid| !valid[i]) {
                *slot = missing_code(&mut missing, labels, start + i)?;
                continue;
            }
            let place = key.wrapping_add(BELOW);
            let known = match self.small.get(place as usize) {
                Some(&code) => code,
                None => self.large.get(&key).copied().unwrap_or(UNSEEN),
            };
            *slot = known;
            if known == UNSEEN {
                *slot = code(labels, &numbers.dtype.label(key), start + i)?;
                // The array may be sparse, but not so sparse that filling it costs more than hashing.
                if place < ABOVE.min(1024 + 256 * labels.labels().len() as u64) {
                    self.small.resize(self.small.len().max(place as usize + 1), UNSEEN);
                }
                match self.small.get_mut(place as usize) {
                    Some(cached) => *cached = *slot,
                    None => _ = self.large.insert(key, *slot),
                }
            }
        }
        Ok(())
    }

    fn text(
        &mut self,
        text: &Text,
        start: usize,
        labels: &mut Dictionary,
        out: &mut [u32],
    ) -> Outcome {
        const STEP: usize = 64;
        self.texts.take_if(|(decoder, _)| *decoder != text.decode.name);
        let known = &mut self.texts.get_or_insert_with(|| (text.decode.name, <_>::default())).1;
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

    fn coded(
        &mut self,
        column: &Column,
        start: usize,
        labels: &mut Dictionary,
        out: &mut [u32],
        valid: Option<&[bool]>,
    ) -> Outcome {
        let Column::Coded { codes, values, id } = column else { unreachable!() };
        // Taken out, because encoding one of the values needs the rest of `self`.
        let (listed_id, mut listed) = std::mem::take(&mut self.listed);
        if listed_id != Some(*id) {
            listed = vec![UNSEEN; values.len()];
        }
        let mut indexes = std::mem::take(&mut self.keys);
        indexes.resize(out.len(), 0);
        codes.read_keys(start, &mut indexes, self.simd);
        if let Some(valid) = valid {
            let masked = indexes.iter_mut().zip(valid);
            masked.for_each(|(index, &valid)| *index |= u64::from(valid).wrapping_sub(1));
        }
        let mut missing = None;
        for ((slot, &index), row) in out.iter_mut().zip(&indexes).zip(start..) {
            *slot = match listed.get_mut(index as usize) {
                Some(cached) if *cached == UNSEEN => {
                    self.encode(values, index as usize, labels, std::slice::from_mut(cached))
                        .map_err(|bad| BadValue { row, ..bad })?;
                    *cached
                }
                Some(cached) => *cached,
                None if (index as i64) < 0 => missing_code(&mut missing, labels, row)?,
                None => {
                    let problem = format!("code {index} has no category; rebuild the column");
                    return Err(BadValue { row, problem });
                }
            };
        }
        (self.listed, self.keys) = ((Some(*id), listed), indexes);
        Ok(())
    }
}

fn code(labels: &mut Dictionary, label: &Label, row: usize) -> Result<u32, BadValue> {
    labels.code(label).map_err(|problem| BadValue { row, problem })
}

#[inline(always)]
fn missing_code(
    cached: &mut Option<u32>,
    labels: &mut Dictionary,
    row: usize,
) -> Result<u32, BadValue> {
    match *cached {
        Some(code) => Ok(code),
        None => Ok(*cached.insert(code(labels, &Label::Missing, row)?)),
    }
}

fn look_up(
    text: &Text,
    start: usize,
    known: &mut Interner,
    labels: &mut Dictionary,
    out: &mut [u32],
) -> Outcome {
    text.for_each(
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
    )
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
    let label = (text.decode.label)(&bytes).map_err(|problem| BadValue { row, problem })?;
    let code = code(labels, &label, row)?;
    known.insert(&bytes, code);
    Ok(code)
}

/// Replaces positions below `count` by the codes of their labels; any other is missing.
fn relabel(
    start: usize,
    labels: &mut Dictionary,
    out: &mut [u32],
    count: usize,
    label: impl Fn(usize) -> Label,
) -> Outcome {
    let mut codes = vec![UNSEEN; count + 1];
    for (slot, row) in out.iter_mut().zip(start..) {
        let position = count.min(*slot as usize);
        if codes[position] == UNSEEN {
            let label = if position < count { label(position) } else { Label::Missing };
            codes[position] = code(labels, &label, row)?;
        }
        *slot = codes[position];
    }
    Ok(())
}

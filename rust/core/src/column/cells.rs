//! Splits cells of text that each hold any number of labels.

use super::{Bounds, Decode, List, Matrix, Scratch, Text, TextLayout, printed_items};
use crate::prelude::*;

/// Equal cells among this many rows are split once.
const BLOCK: usize = 1 << 20;
const LABEL_PREFIX: &str = "__label__";
/// Starts an item that is text whatever it looks like. UTF-8 never has this byte.
const VERBATIM: u8 = 0xff;

const DECODE: Decode = Decode {
    name: "items of cells",
    label: |bytes| match bytes {
        [VERBATIM, text @ ..] => Decode::utf8(text).map(Label::text),
        cell => Decode::utf8(cell).map(Label::from_cell),
    },
};

/// What the cells of a plain column hold: lists of labels, lists of lists, or rows of scores.
#[derive(Clone, Default)]
pub struct SplitCells {
    /// The bounds of each row among the entries. Equal rows share theirs.
    rows: Vec<Bounds>,
    /// The bounds of each entry among the items. It has one item unless it is an inner list.
    entries: Vec<Bounds>,
    is_nested: bool,
    /// The items' text, end to end, and where each starts.
    bytes: Vec<u8>,
    offsets: Vec<i64>,
    scores: Vec<f64>,
    /// How many scores each row has, if the cells hold those.
    width: Option<usize>,
}

impl<'a> Column<'a> {
    /// Plain text as the lists or the matrix that its cells spell out. Any other column is
    /// returned as it is. `first` is as for [`Self::first_text`].
    pub fn split_cells(
        self,
        separator: Option<&str>,
        first: Option<&Label>,
        scratch: &'a mut Scratch,
        simd: Backend,
    ) -> Result<Self, BadValue> {
        let is_text = match self.innermost() {
            Self::Labels(labels) => labels.iter().any(|label| matches!(label, Label::Text(_))),
            other => matches!(other, Self::Text(_)),
        };
        if !is_text {
            return Ok(self);
        }
        scratch.cells.split(&self, separator, first, simd)?;
        Ok(scratch.cells.column())
    }
}

impl SplitCells {
    /// Replaces what is held by the cells of a plain column. An empty `separator` says that a cell
    /// may have a flag for each label, as `011` and `0,1,1` have.
    pub fn split(
        &mut self,
        column: &Column,
        separator: Option<&str>,
        first: Option<&Label>,
        simd: Backend,
    ) -> Result<(), BadValue> {
        let mut filled = (0..column.len()).filter_map(|row| column.cell(row, simd).ok());
        let first = first.cloned().or_else(|| filled.find(|cell| *cell != Label::Missing));
        self.width = first.as_ref().and_then(score_count);
        if let Some(width) = self.width {
            return column.printed_matrix(width, &mut self.scores, simd).map(drop);
        }
        self.rows.clear();
        self.entries.clear();
        self.bytes.clear();
        (self.offsets, self.is_nested) = (vec![0], false);
        for block in ranges(0..column.len(), BLOCK) {
            let (seen, codes) = column.distinct(block.clone(), false, simd)?;
            let mut known = vec![None; seen.len()];
            for (row, code) in block.zip(codes.into_iter().map(|code| code as usize)) {
                let bounds = match known[code] {
                    Some(bounds) => bounds,
                    None => self
                        .add_cell(&seen[code], separator)
                        .map_err(|problem| BadValue::new(row, problem))?,
                };
                self.rows.push(*known[code].insert(bounds));
            }
        }
        Ok(())
    }

    pub fn column(&self) -> Column<'_> {
        if let Some(width) = self.width {
            let scores = Numbers::from_slice(&self.scores, Dtype::F64);
            return Column::Matrix(Matrix::new(scores, width));
        }
        let layout = TextLayout::Offsets64 { offsets: &self.offsets, bytes: &self.bytes };
        let mut items = Column::Text(Text { layout, decode: DECODE });
        if self.is_nested {
            items = Column::List(List::new(&self.entries, items));
        }
        Column::List(List::new(&self.rows, items))
    }

    fn add_cell(&mut self, cell: &Label, separator: Option<&str>) -> Result<Bounds, Message> {
        let start = self.entries.len();
        match cell {
            Label::Missing => return Ok(List::NULL),
            Label::Text(text) => self.add_text(text, separator).map_err(|fault| fault.of(cell))?,
            Label::Fraction(_) => {
                return Err(message!(
                    "{cell} is not a whole number, so it is no label";
                    "if the values are scores, give every row a list with one for each label"
                ));
            }
            number if separator == Some("") => self.add_split(&number.plain(), separator, 0),
            number => self.add_item(&number.plain(), false, 0),
        }
        Ok([start, self.entries.len()])
    }

    fn add_text(&mut self, cell: &str, separator: Option<&str>) -> Result<(), CellFault> {
        let text = cell.trim();
        if text.starts_with(LABEL_PREFIX) {
            let labels = text.split_whitespace().filter_map(|word| word.strip_prefix(LABEL_PREFIX));
            labels.for_each(|label| self.add_split(label, separator, 0));
        } else if text.is_empty() || text == "set()" || self.add_printed(text, separator)? {
        } else if separator.is_some() {
            self.add_split(text, separator, 0);
        } else {
            self.add_item(cell, true, 0);
        }
        Ok(())
    }

    /// Adds the items of a printed list. False if the text is none, as `(other)` and `[a] b` are.
    fn add_printed(&mut self, text: &str, separator: Option<&str>) -> Result<bool, CellFault> {
        if ["array([", "tensor([", "frozenset(", "c(\""].iter().any(|call| text.starts_with(call)) {
            return Err(CellFault::Repr);
        }
        let is_remark = text.starts_with('(') && text != "()" && !text.contains(',');
        if closer(text).is_none() || is_remark {
            return Ok(false);
        }
        let before = (self.entries.len(), self.offsets.len(), self.bytes.len(), self.is_nested);
        let surely_a_list = text[1..].trim_start().starts_with(['\'', '"', '[', '(', '{']);
        match self.add_list(text, separator, 0) {
            Ok("") => return Ok(true),
            Ok(_) | Err(CellFault::Malformed) if !surely_a_list => {}
            other => return Err(other.err().unwrap_or(CellFault::Malformed)),
        }
        self.entries.truncate(before.0);
        self.offsets.truncate(before.1);
        self.bytes.truncate(before.2);
        self.is_nested = before.3;
        Ok(false)
    }

    /// Adds the list that `text` starts with, and returns what follows it.
    fn add_list<'t>(
        &mut self,
        text: &'t str,
        separator: Option<&str>,
        depth: usize,
    ) -> Result<&'t str, CellFault> {
        let close = closer(text).filter(|_| depth < 2).ok_or(CellFault::Malformed)?;
        let (mut rest, mut has_comma) = (text[1..].trim_start(), false);
        loop {
            if let Some(after) = rest.strip_prefix(close) {
                return Ok(after);
            } else if let Some(after) = rest.strip_prefix(',') {
                (rest, has_comma) = (after, true);
            } else if rest.starts_with(['\'', '"']) {
                rest = self.add_quoted(rest, depth).ok_or(CellFault::Malformed)?;
                let ends_item = |next: char| next.is_whitespace() || next == ',' || next == close;
                if rest.starts_with(|next| !ends_item(next)) {
                    return Err(CellFault::Malformed);
                }
            } else if closer(rest).is_some() {
                let start = self.offsets.len() - 1;
                rest = self.add_list(rest, separator, depth + 1)?;
                self.entries.push([start, self.offsets.len() - 1]);
                self.is_nested = true;
            } else {
                let (bare, after) =
                    rest.split_at(rest.find([',', close]).ok_or(CellFault::Malformed)?);
                let is_whole = !has_comma && after.starts_with(close);
                self.add_bare(bare.trim_end(), is_whole, separator, depth)?;
                rest = after;
            }
            rest = rest.trim_start();
        }
    }

    /// Adds what stands without quotes between a list's commas, or `is_whole` in a list with none.
    fn add_bare(
        &mut self,
        bare: &str,
        is_whole: bool,
        separator: Option<&str>,
        depth: usize,
    ) -> Result<(), CellFault> {
        let is_call = ["np.", "tensor(", "array("].iter().any(|call| bare.starts_with(call));
        let is_number =
            |word: &str| word.parse::<f64>().is_ok() || matches!(word, "True" | "False");
        if is_call && bare.contains('(') || bare.split_whitespace().any(|word| word == "...") {
            return Err(CellFault::Repr);
        } else if matches!(bare, "None" | "null" | "nan") {
            self.add_item("", false, depth);
        } else if is_whole && bare.split_whitespace().all(is_number) {
            // numpy puts only spaces between numbers, and Spark leaves them inside a label.
            bare.split_whitespace().for_each(|word| self.add_item(word, false, depth));
        } else {
            self.add_split(bare, separator, depth);
        }
        Ok(())
    }

    /// Adds the string that `text` starts with, as Python or JSON writes it, and returns the rest.
    fn add_quoted<'t>(&mut self, text: &'t str, depth: usize) -> Option<&'t str> {
        let (quote, mut rest) = (text.as_bytes()[0], &text[1..]);
        self.bytes.push(VERBATIM);
        loop {
            let (plain, after) = rest.split_at(memchr::memchr2(quote, b'\\', rest.as_bytes())?);
            self.bytes.extend(plain.as_bytes());
            let Some(escape) = after.strip_prefix('\\') else {
                self.end_item(depth);
                return Some(&after[1..]);
            };
            let (meant, after) = unescape(escape)?;
            self.bytes.extend(meant.encode_utf8(&mut [0; 4]).as_bytes());
            rest = after;
        }
    }

    fn add_split(&mut self, text: &str, separator: Option<&str>, depth: usize) {
        let mut add = |item: &str| {
            if !item.trim().is_empty() {
                self.add_item(item.trim(), false, depth);
            }
        };
        match separator {
            Some("") if are_packed_flags(text) => text.matches(['0', '1']).for_each(add),
            Some("") | None => add(text),
            Some(separator) => text.split(separator).for_each(add),
        }
    }

    fn add_item(&mut self, text: &str, is_verbatim: bool, depth: usize) {
        self.bytes.extend(is_verbatim.then_some(VERBATIM));
        self.bytes.extend(text.as_bytes());
        self.end_item(depth);
    }

    fn end_item(&mut self, depth: usize) {
        let item = self.offsets.len() - 1;
        self.offsets.push(self.bytes.len() as i64);
        self.entries.extend((depth == 0).then_some([item, item + 1]));
    }
}

enum CellFault {
    Malformed,
    /// The text names types, or leaves items out.
    Repr,
}

impl CellFault {
    fn of(self, cell: &Label) -> Message {
        match self {
            Self::Malformed => message!(
                "{cell} starts as a list of labels or spans, but is not one";
                "write it as ['a', 'b'] or [(0, 2, 'PER')], and put the whole cell in quotes"
            ),
            Self::Repr => message!(
                "{cell} is not a plain list"; "write the values that tolist() or list() gives, or join them with a sign and \
                 give that as {SEPARATOR}"
            ),
        }
    }
}

/// Whether text is single digits 0 and 1, with one sign between each two or with none.
pub fn are_packed_flags(text: &str) -> bool {
    let mut parts = text.split([',', ';', '|', ' ', '\t']).filter(|part| !part.is_empty());
    text.bytes().all(|byte| matches!(byte, b'0' | b'1'))
        || parts.all(|part| matches!(part, "0" | "1"))
}

/// The bracket that closes the one with which `text` starts.
fn closer(text: &str) -> Option<char> {
    match text.as_bytes().first()? {
        b'[' => Some(']'),
        b'(' => Some(')'),
        b'{' => Some('}'),
        _ => None,
    }
}

/// The character that the text after a backslash stands for, and the rest of that text.
fn unescape(text: &str) -> Option<(char, &str)> {
    fn hex(text: &str, digits: usize) -> Option<(u32, &str)> {
        let (number, rest) = text.split_at_checked(digits)?;
        Some((u32::from_str_radix(number, 16).ok()?, rest))
    }
    let (letter, rest) = text.split_at_checked(1)?;
    let (point, rest) = match letter {
        "x" => hex(rest, 2)?,
        "U" => hex(rest, 8)?,
        "u" => match hex(rest, 4)? {
            (high @ 0xd800..0xdc00, rest) => {
                let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
                let pair = char::decode_utf16([high as u16, low as u16]).next()?;
                (pair.ok()?.into(), rest)
            }
            single => single,
        },
        "n" => (0x0a, rest),
        "r" => (0x0d, rest),
        "t" => (0x09, rest),
        "b" => (0x08, rest),
        "f" => (0x0c, rest),
        "\\" | "'" | "\"" | "/" => (letter.as_bytes()[0].into(), rest),
        _ => (b'\\'.into(), text),
    };
    Some((char::from_u32(point)?, rest))
}

/// How many items a printed list has, if they are numbers and one is written as a float.
fn score_count(cell: &Label) -> Option<usize> {
    let items = printed_items(cell)?;
    let are_numbers = items.clone().all(|item| item.parse::<f64>().is_ok());
    let has_float = items.clone().any(|item| item.contains(['.', 'e', 'E']));
    (are_numbers && has_float).then(|| items.count())
}

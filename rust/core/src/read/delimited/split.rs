//! Turns a chunk into the spans of its wanted fields.

use std::sync::Arc;

use super::blocks::Separators;
use super::header::Header;
use super::lines::{find_lines, split_row};
use super::record::{Dialect, Fields, MOST_FIELDS, Stop};
use super::separator::Separator;
use crate::Error;
use crate::read::Heading;
use crate::read::chunks::{Chunk, View, is_line_end};
use crate::simd::Backend;

/// What is wrong with a chunk, and at which of its bytes.
pub struct Fault {
    pub at: usize,
    pub problem: String,
}

impl Fault {
    pub fn open_quote(at: usize) -> Self {
        let problem = "a quote opens a field and is never closed; close it, \
                       or check whether the file was cut off";
        Self { at, problem: problem.into() }
    }

    pub fn wrong_width(at: usize, found: usize, header: &Header) -> Self {
        let (expected, is_named) = (header.width(), header.heading == Heading::Named);
        let remedy = match (found < expected, header.dialect()) {
            (true, _) => "complete the row, or check whether the file was cut off",
            (false, Some(_)) => "put quotes around a field that holds the delimiter",
            (false, None) => "take the delimiter out of the field that holds it",
        };
        let fields = if found == 1 { "field" } else { "fields" };
        let found = if found > MOST_FIELDS { "over a million".into() } else { found.to_string() };
        let (others, options) = match is_named {
            true => ("the header has", ""),
            false => (
                "others have",
                ". If the file is misread, give skip_rows=, delimiter= or input_format=",
            ),
        };
        let problem =
            format!("the row has {found} {fields} but {others} {expected}; {remedy}{options}");
        Self { at, problem }
    }

    pub fn on_line(self, name: &str, line: u64) -> Error {
        Error::input(format!("{name}, line {line}: {}", self.problem))
    }
}

/// One thread's working memory.
pub struct Splitter {
    header: Arc<Header>,
    wanted: Vec<usize>,
    separators: Separators,
    fields: Fields,
    lines: Vec<[u32; 2]>,
    /// For each wanted column, the start and end of its field in every row.
    pub spans: Vec<Vec<[u32; 2]>>,
    /// The offset of the chunk's first doubtful record.
    pub doubt: Option<usize>,
}

impl Splitter {
    pub fn new(header: Arc<Header>, wanted: &[usize]) -> Self {
        assert!(!wanted.is_empty() && wanted.iter().all(|&column| column < header.width()));
        let (separators, fields, lines, doubt) = Default::default();
        let spans = vec![Vec::new(); wanted.len()];
        Self { header, wanted: wanted.to_vec(), separators, fields, lines, spans, doubt }
    }

    /// Fills `spans`. After a fault they hold the rows before it.
    pub fn split(&mut self, chunk: &Chunk, simd: Backend) -> Result<(), Fault> {
        self.spans.iter_mut().for_each(Vec::clear);
        self.doubt = None;
        let (view, mut at) = (chunk.view(), 0);
        let bytes = &view.bytes[..chunk.end];
        let is_plain = || {
            memchr::memchr2(b'"', self.header.dialect().map_or(b'"', |d| d.delimiter), bytes)
                .is_none()
        };
        let dialect = match self.header.dialect() {
            Some(dialect) if self.header.width() > 1 || !is_plain() => dialect,
            _ => return self.split_lines(bytes, simd),
        };
        while at < chunk.end {
            let window = &view.bytes[at..chunk.end.min(at + Separators::WINDOW)];
            self.separators.find(dialect, window, simd);
            if let Some(taken) = self.take_window(window, at) {
                at += taken;
                continue;
            }
            // Record by record through all that was scanned, so that nothing is scanned twice.
            let last = self.separators.offsets().last().map_or(0, |&last| last as usize);
            let blank = window.iter().take_while(|&&byte| is_line_end(byte)).count();
            let scanned = at + blank.max(last + 1);
            while at < scanned {
                at = self.take_record(dialect, view, at)?;
            }
        }
        Ok(())
    }

    /// Takes the indexed lines if all are rows of data, and returns the bytes that they fill.
    fn take_window(&mut self, window: &[u8], base: usize) -> Option<usize> {
        let width = self.header.width();
        // The index passes over blank lines, which are values when there is one column.
        let offsets =
            self.separators.offsets().get(..self.separators.lines * width).filter(|_| width > 1)?;
        let taken = *offsets.last()? as usize + 1;
        let rows = offsets.chunks_exact(width);
        // There are as many line ends as rows, so if each row has one last, none has another.
        if !rows.clone().all(|row| is_line_end(window[row[width - 1] as usize])) {
            return None;
        }
        let before = self.spans[0].len();
        for (spans, &column) in self.spans.iter_mut().zip(&self.wanted) {
            let span =
                |start: usize, end: u16| [(base + start) as u32, base as u32 + u32::from(end)];
            if column > 0 {
                spans.extend(
                    rows.clone().map(|row| span(row[column - 1] as usize + 1, row[column])),
                );
                continue;
            }
            let mut next = 0;
            spans.extend(rows.clone().map(|row| {
                let mut start = std::mem::replace(&mut next, row[width - 1] as usize + 1);
                while is_line_end(window[start]) {
                    start += 1;
                }
                span(start, row[0])
            }));
        }
        self.drop_fillers(window, base, before);
        Some(taken)
    }

    /// Removes the fillers among the window's rows, the first of which is row `before`.
    fn drop_fillers(&mut self, window: &[u8], base: usize, before: usize) {
        let (width, offsets) = (self.header.width(), self.separators.offsets());
        let may_be_filler = self.header.filler_test(self.wanted[0]);
        let mut fillers = Vec::new();
        for (row, &[start, end]) in self.spans[0][before..].iter().enumerate() {
            if may_be_filler(&window[start as usize - base..end as usize - base]) {
                let fields = (row * width..(row + 1) * width).map(|i| {
                    let start = i.checked_sub(1).map_or(0, |i| offsets[i] as usize + 1);
                    let field = &window[start..offsets[i] as usize];
                    &field[field.iter().take_while(|&&byte| is_line_end(byte)).count()..]
                });
                if self.header.is_filler(fields) {
                    fillers.push(before + row);
                }
            }
        }
        let Some(&first) = fillers.first() else { return };
        for spans in &mut self.spans {
            let mut rows = first..;
            let is_filler =
                |_: &mut _| rows.next().is_some_and(|row| fillers.binary_search(&row).is_ok());
            spans.extract_if(first.., is_filler).for_each(drop);
        }
    }

    /// Takes the record at `start`, and returns where the next one starts.
    fn take_record(&mut self, dialect: Dialect, view: View, start: usize) -> Result<usize, Fault> {
        let record = match dialect.record(view, start, &mut self.fields) {
            Ok(record) => record,
            Err(Stop::OpenQuote(at)) => return Err(Fault::open_quote(at)),
            Err(Stop::NeedMore) => unreachable!("a chunk is cut after a whole record"),
        };
        if !self.header.is_row(view.bytes, start, &self.fields)? {
            return Ok(record.next);
        }
        self.doubt = self.doubt.or(record.doubtful.then_some(start));
        self.push_fields();
        Ok(record.next)
    }

    fn split_lines(&mut self, bytes: &[u8], simd: Backend) -> Result<(), Fault> {
        if let Separator::Nothing | Separator::Byte(_) = self.header.separator {
            let (lines, copies) = self.spans.split_at_mut(1);
            find_lines(bytes, simd, &mut lines[0]);
            if self.header.heading == Heading::Named {
                let may_be_filler = self.header.filler_test(0);
                lines[0].retain(|&[start, end]| {
                    let line = &bytes[start as usize..end as usize];
                    !(may_be_filler(line) && self.header.is_filler([line].into_iter()))
                });
            }
            copies.iter_mut().for_each(|copy| copy.clone_from(&lines[0]));
            return Ok(());
        }
        self.lines.clear();
        find_lines(bytes, simd, &mut self.lines);
        for i in 0..self.lines.len() {
            if split_row(&self.header, bytes, self.lines[i], &mut self.fields)? {
                self.push_fields();
            }
        }
        Ok(())
    }

    fn push_fields(&mut self) {
        for (spans, &column) in self.spans.iter_mut().zip(&self.wanted) {
            spans.push([self.fields[column].start as u32, self.fields[column].end as u32]);
        }
    }
}

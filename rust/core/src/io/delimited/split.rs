//! Turns a chunk into the spans of its wanted fields.

use super::SharedFile;
use super::blocks::Separators;
use super::dialect::RecordKind;
use super::fault::Fault;
use super::lines::{all_labels, find_lines, without_prefix};
use super::record::{FieldRanges, Quoting, Stop};
use super::separator::Separator;
use crate::io::LeftOut;
use crate::io::stream::chunks::{ByteWindow, Chunk, is_line_end};
use crate::prelude::*;

/// One thread's working memory.
pub struct Splitter {
    pub(super) file: Arc<SharedFile>,
    pub wanted: Vec<usize>,
    separators: Separators,
    fields: FieldRanges,
    lines: Vec<[u32; 2]>,
    /// For each wanted column, the start and end of its field in every row.
    pub spans: Vec<Vec<[u32; 2]>>,
    /// The offset of the chunk's first doubtful record.
    pub doubt: Option<usize>,
}

impl Splitter {
    pub(super) fn new(file: Arc<SharedFile>, wanted: &[usize]) -> Self {
        assert!(!wanted.is_empty() && wanted.iter().all(|&column| column < file.dialect.width()));
        let (separators, fields, lines, doubt) = Default::default();
        let spans = vec![Vec::new(); wanted.len()];
        Self { file, wanted: wanted.into(), separators, fields, lines, spans, doubt }
    }

    /// Fills `spans`. After a fault they hold the rows before it.
    pub fn split(&mut self, chunk: &Chunk, simd: Backend) -> Result<(), Fault> {
        self.spans.iter_mut().for_each(Vec::clear);
        self.doubt = None;
        let (view, mut at) = (chunk.view(), 0);
        let bytes = &view.bytes[..chunk.end];
        let is_split = |own: &Quoting| {
            own.width > Some(1) || memchr::memchr2(b'"', own.delimiter, bytes).is_some()
        };
        let Some(quoting) = self.file.dialect.quoting().filter(is_split) else {
            return self.split_lines(bytes, simd);
        };
        while at < chunk.end {
            let window = &view.bytes[at..chunk.end.min(at + Separators::WINDOW)];
            self.separators.find(quoting, window, simd);
            if let Some(taken) = self.take_window(window, at) {
                at += taken;
                continue;
            }
            // Record by record through all that was scanned, so that nothing is scanned twice.
            let last = self.separators.offsets().last().map_or(0, |&last| last as usize);
            let blank = window.iter().take_while(|&&byte| is_line_end(byte)).count();
            let scanned = at + blank.max(last + 1);
            while at < scanned {
                at = self.take_record(quoting, view, at)?;
            }
        }
        Ok(())
    }

    /// Takes the indexed lines if all are rows of data, and returns the bytes that they fill.
    fn take_window(&mut self, window: &[u8], base: usize) -> Option<usize> {
        let (width, is_data) = (self.file.dialect.width(), &self.file.is_data);
        // The index passes over blank lines, which are values when there is one column.
        let offsets =
            self.separators.offsets().get(..self.separators.lines * width).filter(|_| width > 1)?;
        let taken = *offsets.last()? as usize + 1;
        let rows = offsets.chunks_exact(width);
        // There are as many line ends as rows, so if each row has one last, none has another.
        let ends = rows.clone().map(|row| row[width - 1] as usize);
        // The byte after a line end often shows that the next row is data, as the digit of an id does.
        let is_plain = |end: usize| {
            window[end] == b'\n' && (end + 1 == taken || is_data.passes_start(window[end + 1]))
        };
        let all_plain = is_data.passes_start(window[0]) && ends.clone().all(is_plain);
        if !all_plain && !ends.clone().all(|end| is_line_end(window[end])) {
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
        if all_plain || self.are_data(window, base, before) {
            return Some(taken);
        }
        self.spans.iter_mut().for_each(|spans| spans.truncate(before));
        None
    }

    /// Whether all the window's rows are data. The first of them is row `before`.
    fn are_data(&self, window: &[u8], base: usize, before: usize) -> bool {
        let (width, offsets) = (self.file.dialect.width(), self.separators.offsets());
        self.spans[0][before..].iter().enumerate().all(|(row, &[start, end])| {
            let fields = (row * width..(row + 1) * width).map(|i| {
                let start = i.checked_sub(1).map_or(0, |i| offsets[i] as usize + 1);
                let field = &window[start..offsets[i] as usize];
                &field[field.iter().take_while(|&&byte| is_line_end(byte)).count()..]
            });
            self.file.is_data.passes(&window[start as usize - base..end as usize - base])
                || self.file.dialect.content(fields) == RecordKind::Data
        })
    }

    /// Whether `self.fields`, the record at `start`, is a row. Any other is noted as left out.
    fn is_row(&self, bytes: &[u8], start: usize) -> Result<bool, Fault> {
        let SharedFile { dialect, is_data, options, .. } = &*self.file;
        let fits = self.fields.len() == dialect.width();
        if fits && is_data.passes(&bytes[self.fields[0].clone()]) {
            return Ok(true);
        }
        match dialect.content(self.fields.iter().map(|field| &bytes[field.clone()])) {
            RecordKind::Data if fits => return Ok(true),
            RecordKind::Data => {
                return Err(Fault::wrong_width(start, self.fields.len(), dialect));
            }
            RecordKind::ReorderedHeader => return Err(Fault::reordered_header(start)),
            RecordKind::BlankLine => {}
            // A row has no labels, unless a column that is not read shows that it is only padding.
            RecordKind::EmptyCells
                if fits && options.sets && self.wanted.len() >= self.fields.len() =>
            {
                return Ok(true);
            }
            RecordKind::EmptyCells => options.remarks.leave_out(LeftOut::EmptyCells, 1),
            RecordKind::Header => options.remarks.leave_out(LeftOut::RepeatedHeader, 1),
        }
        Ok(false)
    }

    /// Takes the record at `start`, and returns where the next one starts.
    fn take_record(
        &mut self,
        quoting: Quoting,
        view: ByteWindow,
        start: usize,
    ) -> Result<usize, Fault> {
        let record = match quoting.record(view, start, &mut self.fields) {
            Ok(record) => record,
            Err(Stop::OpenQuote(at)) => return Err(Fault::open_quote(at)),
            Err(Stop::NeedMore) => unreachable!("a chunk is cut after a whole record"),
        };
        if !self.is_row(view.bytes, start)? {
            return Ok(record.next);
        }
        self.doubt = self.doubt.or(record.doubtful.then_some(start));
        self.push_fields();
        Ok(record.next)
    }

    fn split_lines(&mut self, bytes: &[u8], simd: Backend) -> Result<(), Fault> {
        let file = self.file.clone();
        let SharedFile { dialect, is_data, options, .. } = &*file;
        if let Separator::Nothing | Separator::Byte(_) = dialect.separator {
            let (lines, copies) = self.spans.split_at_mut(1);
            find_lines(bytes, simd, &mut lines[0]);
            if dialect.skips_headers {
                let found = lines[0].len();
                lines[0].retain(|&[start, end]| {
                    let line = &bytes[start as usize..end as usize];
                    is_data.passes(line) || dialect.content([line].into_iter()) == RecordKind::Data
                });
                options.remarks.leave_out(LeftOut::RepeatedHeader, (found - lines[0].len()) as u64);
            }
            copies.iter_mut().for_each(|copy| copy.clone_from(&lines[0]));
            return Ok(());
        }
        self.lines.clear();
        find_lines(bytes, simd, &mut self.lines);
        for i in 0..self.lines.len() {
            let [start, end] = self.lines[i].map(|offset| offset as usize);
            dialect.separator.split_line(&bytes[..end], start, &mut self.fields);
            if self.fields.is_empty() {
                self.fields.push(start..end);
            }
            let is_row = match dialect.separator {
                Separator::FastText if options.sets => {
                    self.fields[0] = all_labels(&bytes[..end], self.fields[0].start);
                    true
                }
                Separator::FastText => {
                    without_prefix(bytes, &mut self.fields)? || dialect.width() == 1
                }
                _ => self.is_row(bytes, start)?,
            };
            if is_row {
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

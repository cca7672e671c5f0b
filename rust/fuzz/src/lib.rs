//! What the fuzz targets share.

use std::alloc::System;
use std::io::Cursor;

use cap::Cap;
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::base::simd::Backend;
use hitmiss_core::column::Column;
use hitmiss_core::io::{self, ChunkSizes, Options, Place, Remarks, Shard, Source};
use hitmiss_core::labels::Label;
use hitmiss_core::{Error, Result};

/// Inputs are a few kilobytes, so needing more than this is a finding.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, 256 << 20);

/// A chunk that holds any input whole.
pub const WHOLE: usize = 1 << 14;

/// Options, drawn from the first bytes of an input.
pub struct Choices(u64);

impl Choices {
    /// The choices in the first `N` bytes, and the other bytes.
    pub fn split<const N: usize>(data: &[u8]) -> Option<(Self, &[u8])> {
        let (first, rest) = data.split_first_chunk::<N>()?;
        Some((Self(first.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte))), rest))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let choice = self.0 % limit as u64;
        self.0 /= limit as u64;
        choice as usize
    }

    pub fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    pub fn among<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One thread, so that a finding repeats, and any back end.
    pub fn runtime(&mut self) -> Runtime<'static> {
        Runtime::new(1, self.among(&Vec::from_iter(Backend::available())))
    }
}

pub fn with_chunk(options: &Options, chunk: usize) -> Options {
    Options { sizes: ChunkSizes { chunk, ..options.sizes }, ..options.clone() }
}

/// A file's name and bytes.
pub struct File<'a>(pub &'a str, pub &'a [u8]);

impl Shard for File<'_> {
    fn name(&self) -> &str {
        self.0
    }

    fn open(&self, options: &Options, runtime: &Runtime) -> Result<Source> {
        io::open(self.0, Box::new(Cursor::new(self.1.to_vec())), options, runtime)
    }
}

#[derive(Debug, PartialEq)]
pub struct Table {
    pub places: Vec<Place>,
    pub rows: Vec<Vec<Label>>,
    pub warnings: Vec<String>,
}

/// The columns that `options` names, or else all, or the message of the refusal.
pub fn table(bytes: &[u8], options: &Options, runtime: &Runtime) -> Result<Table, String> {
    let options = &Options { remarks: Remarks::default(), ..options.clone() };
    let source = File("f", bytes).open(options, runtime).map_err(message)?;
    let is_wanted = |name| options.names.is_empty() || options.names.contains(name);
    let columns = source.columns.iter().enumerate();
    let wanted: Vec<_> = columns.filter(|(_, name)| is_wanted(name)).map(|(i, _)| i).collect();
    if wanted.is_empty() {
        return Err("no columns".into());
    }
    let mut found = [(Vec::new(), Vec::new())];
    let outcome = io::scan(source, &wanted, runtime, &mut found, |(places, cells), rows| {
        for row in 0..rows.columns[0].len() {
            let place = (rows.place)(0, row);
            let cell = |slot: usize| {
                let column = match rows.columns[slot].clone() {
                    Column::Matrix(scores) => Column::Largest(scores),
                    other => other,
                };
                column.value(row, runtime.simd)?.into_label(row)
            };
            let each = (0..wanted.len()).map(cell).collect::<Result<_, _>>();
            cells.push(each.map_err(|bad| Error::input(format!("{place}: {}", bad.problem)))?);
            places.push(place);
        }
        Ok(())
    });
    let [(places, rows)] = found;
    outcome.map_err(message)?;
    let warnings = Vec::from_iter(options.remarks.messages("f").err().map(|own| own.to_string()));
    Ok(Table { places, rows, warnings })
}

/// Bytes in memory can only be refused as bad input.
pub fn message(error: Error) -> String {
    match error {
        Error::Input(message) => message.to_string(),
        other => panic!("not an input error: {other:?}"),
    }
}

//! Adds a column for each partition folder, such as `lang=en`, that a file lies in.

use super::{Consumer, Heading, Options, Place, Rows, Source, Worker};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::column::{Column, Decode, Text, TextLayout};
use crate::labels::Label;

/// `folders` holds each column's name and its value, which is empty if it is missing.
///
/// A column that the file stores wins. A file with no header gains only those asked for by name.
pub fn with_partitions(
    source: Box<dyn Source>,
    folders: &[(String, String)],
    options: &Options,
) -> Box<dyn Source> {
    let is_among = |names: &[String], key: &str| names.iter().any(|n| n.eq_ignore_ascii_case(key));
    let added = folders.iter().filter(|(key, _)| match source.heading() {
        Heading::Named => !is_among(source.columns(), key),
        _ => is_among(&options.names, key),
    });
    let (names, values): (Vec<_>, Vec<_>) = added.cloned().unzip();
    if names.is_empty() || source.columns().is_empty() {
        return source;
    }
    Box::new(Partitioned { columns: [source.columns(), &names].concat(), source, values })
}

struct Partitioned {
    source: Box<dyn Source>,
    columns: Vec<String>,
    values: Vec<String>,
}

impl Partitioned {
    fn value(&self, column: usize) -> Option<&String> {
        self.values.get(column.checked_sub(self.source.columns().len())?)
    }
}

impl Source for Partitioned {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn columns(&self) -> &[String] {
        &self.columns
    }

    fn partitions(&self) -> usize {
        self.source.partitions() + self.values.len()
    }

    fn heading(&self) -> Heading {
        self.source.heading()
    }

    fn is_delimited(&self) -> bool {
        self.source.is_delimited()
    }

    fn peek(&self, column: usize) -> Vec<String> {
        self.value(column).map_or_else(|| self.source.peek(column), |value| vec![value.clone()])
    }

    fn is_sampled(&self) -> bool {
        self.source.is_sampled()
    }

    fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        self.value(column).map_or_else(|| self.source.order(column), |_| Ok(None))
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let mut stored = Vec::new();
        let slot = |&column: &usize| match self.value(column) {
            Some(value) => PartitionColumn::Folder { value: value.clone(), spans: Vec::new() },
            None => {
                stored.push(column);
                PartitionColumn::Stored(stored.len() - 1)
            }
        };
        let slots: Vec<_> = wanted.iter().map(slot).collect();
        // Only a stored column tells how many rows there are.
        if stored.is_empty() {
            stored.push(0);
        }
        let workers = self.source.workers(&stored, threads)?.into_iter();
        Ok(workers
            .map(|inner| Box::new(PartitionWorker { inner, slots: slots.clone() }) as _)
            .collect())
    }
}

#[derive(Clone)]
enum PartitionColumn {
    /// The slot among the file's own wanted columns.
    Stored(usize),
    /// Each row of a batch has a span, which is the whole value.
    Folder { value: String, spans: Vec<[u32; 2]> },
}

struct PartitionWorker {
    inner: Box<dyn Worker>,
    slots: Vec<PartitionColumn>,
}

impl Worker for PartitionWorker {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        self.inner.fetch(runtime)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        self.inner.parse(runtime, &mut |rows| {
            for slot in &mut self.slots {
                if let PartitionColumn::Folder { value, spans } = slot {
                    spans.resize(rows.column(0).len(), [0, value.len() as u32]);
                }
            }
            consume(&PartitionRows { rows, slots: &self.slots })
        })
    }
}

struct PartitionRows<'a> {
    rows: &'a dyn Rows,
    slots: &'a [PartitionColumn],
}

impl Rows for PartitionRows<'_> {
    fn column(&self, slot: usize) -> Column<'_> {
        match &self.slots[slot] {
            PartitionColumn::Stored(slot) => self.rows.column(*slot),
            PartitionColumn::Folder { value, spans } => {
                let layout = TextLayout::Spans { spans, bytes: value.as_bytes() };
                Column::Text(Text { layout, decode: Decode::UTF8 })
            }
        }
    }

    fn place(&self, slot: usize, row: usize) -> Place {
        self.rows
            .place(if let PartitionColumn::Stored(slot) = self.slots[slot] { slot } else { 0 }, row)
    }
}

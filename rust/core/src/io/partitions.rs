//! Adds a column for each partition folder, such as `lang=en`, that a file lies in.

use super::{Consumer, Heading, Options, Place, Rows, Source, Worker, wrap_source};
use crate::Result;
use crate::base::parallel::Runtime;
use crate::column::{Column, Decode, Text, TextLayout};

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
    let added = Vec::from_iter(added.cloned());
    if added.is_empty() || source.columns().is_empty() {
        return source;
    }
    wrap_source(source, added.clone(), move |source, wanted, threads| {
        let mut stored = Vec::new();
        let slot = |&column: &usize| match column.checked_sub(source.columns().len()) {
            Some(at) => PartitionColumn::Folder { value: added[at].1.clone(), spans: Vec::new() },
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
        let wrap = |inner| Box::new(PartitionWorker { inner, slots: slots.clone() }) as _;
        Ok(source.workers(&stored, threads)?.into_iter().map(wrap).collect())
    })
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
        let stored = if let PartitionColumn::Stored(slot) = self.slots[slot] { slot } else { 0 };
        self.rows.place(stored, row)
    }
}

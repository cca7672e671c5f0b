//! Adds a column for each partition folder, such as `lang=en`, that a file lies in.

use super::{Consumer, Heading, Options, Rows, Source, Worker};
use crate::column::Decode;
use crate::prelude::*;

impl Source {
    /// `folders` holds each column's name and its value, which is empty if it is missing.
    ///
    /// A column that the file stores wins. A file with no header gains only those asked for by name.
    pub fn with_partitions(mut self, folders: &[(String, String)], options: &Options) -> Self {
        let is_among =
            |names: &[String], key: &str| names.iter().any(|n| n.eq_ignore_ascii_case(key));
        let added = folders.iter().filter(|(key, _)| match self.heading {
            Heading::Named => !is_among(&self.columns, key),
            _ => is_among(&options.names, key),
        });
        let (names, values): (Vec<_>, Vec<_>) = added.cloned().unzip();
        if names.is_empty() || self.columns.is_empty() {
            return self;
        }
        let values =
            Vec::from_iter(self.columns.iter().map(|_| None).chain(values.into_iter().map(Some)));
        self.columns.extend(names);
        let shown = values.clone();
        let peek =
            move |at: usize| shown[at].clone().map_or_else(|| (self.peek)(at), |own| vec![own]);
        let start = move |wanted: &[usize], threads| {
            let folders = Vec::from_iter(wanted.iter().map(|&column| values[column].clone()));
            let mut stored =
                Vec::from_iter(wanted.iter().copied().filter(|&at| values[at].is_none()));
            // Only a stored column tells how many rows there are.
            stored.resize(stored.len().max(1), 0);
            let wrap = |inner| Box::new(PartitionWorker { inner, folders: folders.clone() }) as _;
            Ok((self.start)(&stored, threads)?.into_iter().map(wrap).collect())
        };
        Self { peek: Box::new(peek), start: Box::new(start), ..self }
    }
}

struct PartitionWorker {
    inner: Box<dyn Worker>,
    /// For each slot, its value if it is a folder's.
    folders: Vec<Option<String>>,
}

impl Worker for PartitionWorker {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        self.inner.fetch(runtime)
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let spans =
            Vec::from_iter(self.folders.iter().flatten().map(|own| [[0, own.len() as u32]]));
        self.inner.parse(runtime, &mut |rows| {
            let (mut columns, times) = (rows.columns.clone(), rows.columns[0].len());
            let folders =
                self.folders.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref()?)));
            for ((slot, value), spans) in folders.zip(&spans) {
                let values = Column::spans(spans, value.as_bytes(), Decode::UTF8).into();
                columns.insert(slot, Column::Repeated { values, times });
            }
            columns.truncate(self.folders.len());
            let own =
                |slot: usize| self.folders[..=slot].iter().filter(|own| own.is_none()).count();
            consume(&Rows { columns, place: &|slot, row| (rows.place)(own(slot).max(1) - 1, row) })
        })
    }
}

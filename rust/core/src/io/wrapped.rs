//! A source that differs from another only in how it is read, and perhaps by constant columns.

use super::{Heading, Source, Worker};
use crate::Result;
use crate::labels::Label;

type Workers = Vec<Box<dyn Worker>>;

/// `source`, with `start` in place of its [`Source::workers`], and a further column for each name
/// and value in `constants`. It is left to `start` to supply those.
pub fn wrap_source(
    source: Box<dyn Source>,
    constants: Vec<(String, String)>,
    start: impl FnOnce(Box<dyn Source>, &[usize], usize) -> Result<Workers> + Send + 'static,
) -> Box<dyn Source> {
    let (names, values): (Vec<_>, Vec<_>) = constants.into_iter().unzip();
    Box::new(Wrapped { columns: [source.columns(), &names].concat(), source, values, start })
}

/// `source`, with at most so many workers, each passed through `wrap`.
pub fn wrap_workers<W: Worker + 'static>(
    source: Box<dyn Source>,
    most: usize,
    wrap: impl Fn(Box<dyn Worker>) -> W + Send + 'static,
) -> Box<dyn Source> {
    wrap_source(source, Vec::new(), move |source, wanted, threads| {
        let workers = source.workers(wanted, threads.min(most))?.into_iter();
        Ok(workers.map(|worker| Box::new(wrap(worker)) as _).collect())
    })
}

struct Wrapped<F> {
    source: Box<dyn Source>,
    columns: Vec<String>,
    /// The value of each of the last columns, which the source lacks.
    values: Vec<String>,
    start: F,
}

impl<F> Wrapped<F> {
    fn value(&self, column: usize) -> Option<&String> {
        self.values.get(column.checked_sub(self.source.columns().len())?)
    }
}

impl<F: FnOnce(Box<dyn Source>, &[usize], usize) -> Result<Workers> + Send> Source for Wrapped<F> {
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

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Workers> {
        (self.start)(self.source, wanted, threads)
    }
}

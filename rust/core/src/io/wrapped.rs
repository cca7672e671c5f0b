//! A source that differs from another only in how its workers behave.

use super::{Heading, Source, Worker};
use crate::Result;
use crate::labels::Label;

/// `source`, with at most so many workers, each passed through `wrap`.
pub fn wrap_workers<W: Worker + 'static>(
    source: Box<dyn Source>,
    most: usize,
    wrap: impl Fn(Box<dyn Worker>) -> W + Send + 'static,
) -> Box<dyn Source> {
    Box::new(Wrapped { source, most, wrap })
}

struct Wrapped<F> {
    source: Box<dyn Source>,
    most: usize,
    wrap: F,
}

impl<W: Worker + 'static, F: Fn(Box<dyn Worker>) -> W + Send> Source for Wrapped<F> {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn columns(&self) -> &[String] {
        self.source.columns()
    }

    fn partitions(&self) -> usize {
        self.source.partitions()
    }

    fn heading(&self) -> Heading {
        self.source.heading()
    }

    fn is_delimited(&self) -> bool {
        self.source.is_delimited()
    }

    fn peek(&self, column: usize) -> Vec<String> {
        self.source.peek(column)
    }

    fn is_sampled(&self) -> bool {
        self.source.is_sampled()
    }

    fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        self.source.order(column)
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let workers = self.source.workers(wanted, threads.min(self.most))?.into_iter();
        Ok(workers.map(|worker| Box::new((self.wrap)(worker)) as _).collect())
    }
}

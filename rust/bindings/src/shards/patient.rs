//! Keeps Ctrl-C alive while a pipe is silent.
//!
//! Only the calling thread sees signals, and it cannot while it waits for the lock under which
//! workers fetch. So here `fetch` only draws a number, and `parse` waits for that number's turn.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hitmiss_core::Result;
use hitmiss_core::parallel::{Runtime, lock};
use hitmiss_core::read::{Consumer, Heading, Source, Worker};

pub fn wrap(source: Box<dyn Source>) -> Box<dyn Source> {
    Box::new(Patient(source))
}

struct Patient(Box<dyn Source>);

impl Source for Patient {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn columns(&self) -> &[String] {
        self.0.columns()
    }

    fn heading(&self) -> Heading {
        self.0.heading()
    }

    fn peek(&self, column: usize) -> Vec<String> {
        self.0.peek(column)
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        let queue = Arc::new(Queue::default());
        let queued = |inner| Box::new(Queued { inner, queue: queue.clone(), number: 0 }) as _;
        Ok(self.0.workers(wanted, threads)?.into_iter().map(queued).collect())
    }
}

#[derive(Default)]
struct Queue {
    drawn: AtomicU64,
    serving: Mutex<u64>,
    moved: Condvar,
    ended: AtomicBool,
}

struct Queued {
    inner: Box<dyn Worker>,
    queue: Arc<Queue>,
    number: u64,
}

impl Worker for Queued {
    fn fetch(&mut self, _: &Runtime) -> Result<bool> {
        self.number = self.queue.drawn.fetch_add(1, Relaxed);
        Ok(!self.queue.ended.load(Relaxed))
    }

    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        let Queue { serving, moved, ended, .. } = &*self.queue;
        let is_early = |serving: &mut u64| *serving != self.number && !ended.load(Relaxed);
        while moved
            .wait_timeout_while(lock(serving), Duration::from_millis(30), is_early)
            .is_ok_and(|(_, wait)| wait.timed_out())
        {
            runtime.check()?;
        }
        if ended.load(Relaxed) {
            return Ok(());
        }
        let fetched = self.inner.fetch(runtime);
        ended.store(!matches!(fetched, Ok(true)), Relaxed);
        *lock(serving) += 1;
        moved.notify_all();
        if fetched? { self.inner.parse(runtime, consume) } else { Ok(()) }
    }

    fn warnings(&self) -> Vec<String> {
        self.inner.warnings()
    }
}

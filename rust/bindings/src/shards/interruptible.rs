//! Keeps Ctrl-C alive while a pipe is silent.
//!
//! Only the calling thread sees signals, and it cannot while it waits for the lock under which
//! workers fetch. So here `fetch` only draws a number, and `parse` waits for that number's turn.

use std::sync::Condvar;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use hitmiss_core::io::{Consumer, Source, Worker};

use crate::prelude::*;

pub fn wrap(source: Source) -> Source {
    let queue = Arc::new(Queue::default());
    source.wrapped(usize::MAX, move |inner| Queued { inner, queue: queue.clone(), number: 0 })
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
}

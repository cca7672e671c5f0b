//! The one place that starts threads and cancels work.
//!
//! Threads live no longer than the call that starts them, so a forked child inherits no pool.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::base::simd::Backend;
use crate::{Error, Result};
use std::ops::Range;
use std::sync::OnceLock;

const POLL_EVERY: Duration = Duration::from_millis(30);

/// Asked now and then, on the calling thread only, whether the work should stop.
pub type ShouldStop<'a> = &'a (dyn Fn() -> bool + Sync);

/// The resources of one call.
#[derive(Clone)]
pub struct Runtime<'a> {
    pub threads: usize,
    pub simd: Backend,
    watch: Option<(ShouldStop<'a>, ThreadId)>,
    last_poll: Arc<Mutex<Instant>>,
    cancelled: Arc<AtomicBool>,
}

impl<'a> Runtime<'a> {
    pub fn new(threads: usize, simd: Backend) -> Self {
        let (last_poll, cancelled) = (Mutex::new(Instant::now()).into(), Arc::default());
        Self { threads: threads.max(1), simd, watch: None, last_poll, cancelled }
    }

    pub fn watched_by(self, should_stop: ShouldStop<'a>) -> Self {
        Self { watch: Some((should_stop, thread::current().id())), ..self }
    }

    /// The same call, whose work stays on this thread unless `is_shared`.
    pub fn shared_if(&self, is_shared: bool) -> Self {
        Self { threads: if is_shared { self.threads } else { 1 }, ..self.clone() }
    }

    /// Fails once the call is cancelled. Long loops call this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if let Some((should_stop, caller)) = self.watch
            && !self.cancelled.load(Relaxed)
            && thread::current().id() == caller
            && lock(&self.last_poll).elapsed() >= POLL_EVERY
        {
            self.cancelled.store(should_stop(), Relaxed);
            *lock(&self.last_poll) = Instant::now();
        }
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The same, at one in 4,096 of the short steps of a loop.
    #[inline]
    pub fn check_at(&self, step: usize) -> Result<()> {
        if step % 4096 == 4095 { self.check() } else { Ok(()) }
    }

    /// Shares the tasks that `next` hands out among threads, one for each of `states`.
    ///
    /// `next` runs under a lock and `work` in parallel. Every task before a failed one is
    /// finished, so the error returned is the first in task order at any thread count.
    pub fn pump<S: Send, T>(
        &self,
        states: &mut [S],
        next: impl FnMut(&mut S) -> Result<Option<T>> + Send,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let queue = Mutex::new((next, 0_usize));
        let failure = Mutex::new(None::<(usize, Error)>);
        let fail = |index: usize, error: Error| {
            let mut first = lock(&failure);
            if first.as_ref().is_none_or(|(earlier, _)| index < *earlier) {
                *first = Some((index, error));
            }
        };
        let drain = |state: &mut S| {
            loop {
                if let Err(error) = self.check() {
                    return fail(0, error);
                }
                let mut queue = lock(&queue);
                if lock(&failure).is_some() {
                    return;
                }
                let index = queue.1;
                queue.1 += 1;
                let task = match (queue.0)(state) {
                    Ok(Some(task)) => task,
                    Ok(None) => return,
                    Err(error) => return fail(index, error),
                };
                drop(queue);
                if let Err(error) = work(state, task) {
                    return fail(index, error);
                }
            }
        };
        match states {
            [] => {}
            [only] => drain(only),
            several => {
                let states = Vec::from_iter(several.iter_mut().map(Mutex::new));
                self.on_threads(states.len(), &|thread| drain(&mut lock(&states[thread])));
            }
        }
        if self.cancelled.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        lock(&failure).take().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Calls `work` with each number below `threads`, and with 0 on this thread.
    ///
    /// It is not generic, since a copy for each caller would be a sixth of all the compiled code.
    fn on_threads(&self, threads: usize, work: &(dyn Fn(usize) + Sync)) {
        thread::scope(|scope| {
            let (alive, all_done) = mpsc::channel::<()>();
            for thread in 1..threads {
                let alive = alive.clone();
                // If the system has no thread to give, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    work(thread);
                    drop(alive);
                });
            }
            drop(alive);
            work(0);
            while all_done.recv_timeout(POLL_EVERY) == Err(RecvTimeoutError::Timeout) {
                let _ = self.check();
            }
        });
    }

    /// Runs `work` on each task, with one state from `init` for each thread, and returns those.
    pub fn fold<S: Send, T>(
        &self,
        mut tasks: impl ExactSizeIterator<Item = T> + Send,
        init: impl FnMut() -> S,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let threads = self.threads.min(tasks.len()).max(1);
        let mut states: Vec<S> = std::iter::repeat_with(init).take(threads).collect();
        self.pump(&mut states, |_| Ok(tasks.next()), work)?;
        Ok(states)
    }

    pub fn for_each<T>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.fold(tasks, || (), |(), task| work(task)).map(drop)
    }

    /// What `work` makes of each item, in order.
    pub fn map<T: Send, U: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<U> + Sync,
    ) -> Result<Vec<U>> {
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        let tasks = items.into_iter().zip(&mut results);
        self.for_each(tasks, |(item, result)| work(item).map(|made| *result = Some(made)))?;
        Ok(results.into_iter().flatten().collect())
    }

    /// An unstable sort that is parallel and can be cancelled.
    pub fn sort_by<T: Send>(
        &self,
        items: &mut [T],
        order: impl Fn(&T, &T) -> std::cmp::Ordering + Sync,
    ) -> Result<()> {
        const PIECE: usize = 1 << 17;
        if items.len() <= PIECE {
            items.sort_unstable_by(order);
            return Ok(());
        }
        if items.is_sorted_by(|a, b| order(a, b).is_le()) {
            return Ok(());
        }
        let mut pieces = vec![items];
        while pieces[0].len() > PIECE {
            self.for_each(pieces.iter_mut(), |piece| {
                piece.select_nth_unstable_by(piece.len() / 2, &order);
                Ok(())
            })?;
            let halves = pieces.into_iter().map(|piece| piece.split_at_mut(piece.len() / 2));
            pieces = halves.flat_map(<[_; 2]>::from).collect();
        }
        self.for_each(pieces.into_iter(), |piece| {
            piece.sort_unstable_by(&order);
            Ok(())
        })
    }
}

/// Locks a mutex whose data stays valid even if another holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Splits `rows` into consecutive ranges of at most `size`.
pub fn ranges(
    rows: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let end = rows.end;
    rows.step_by(size).map(move |start| start..end.min(start + size))
}

/// What `cell` holds, which `make` gives the first time that it succeeds.
pub fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_failure_in_task_order_is_reported() {
        let outcome = Runtime::new(4, Backend::best()).for_each(0..1000, |task| match task {
            500.. => Err(Error::input(task.to_string())),
            _ => Ok(()),
        });
        assert_eq!(outcome.unwrap_err().to_string(), "500");
    }

    #[test]
    fn a_cancelled_call_stops_every_thread() {
        let runtime = Runtime::new(3, Backend::best()).watched_by(&|| true);
        let outcome = runtime.for_each(0..usize::MAX, |_| Ok(()));
        assert!(matches!(outcome, Err(Error::Interrupted)));
    }

    #[test]
    fn a_large_sort_agrees_with_the_standard_one() {
        let mut items: Vec<u32> = (0..700_001_u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();
        let mut expected = items.clone();
        expected.sort_unstable();
        Runtime::new(3, Backend::best()).sort_by(&mut items, u32::cmp).unwrap();
        assert_eq!(items, expected);
    }
}

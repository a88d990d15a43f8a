//! Threads and stacks.

use std::collections::VecDeque;
use std::sync::{LazyLock, Mutex, PoisonError, mpsc};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Context;
use crate::payload::Owner;

/// Enough for recursion to [`crate::limits::NESTING`]. Untouched pages cost nothing.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

/// Below this many ops, starting threads costs more than they save.
const OPS_WORTH_THREADS: usize = 2000;

/// Left to itself, rayon makes a few large pieces, and the other threads wait while a slow one finishes its last.
const PIECES_PER_THREAD: usize = 64;

static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());

/// Runs `work` on a stack that input at the nesting limit cannot overflow.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// Maps `items` on the threads, and gives the results in order to `take` on this one. Only a few are ahead of it at any
/// time. Each thread has a state of its own, from `new_state`.
pub(crate) fn stream<T: Send, S, R: Send>(
    items: Vec<T>,
    new_state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, T) -> R + Sync,
    mut take: impl FnMut(R),
) {
    // A thread of the pool must not wait for the others, which may all be waiting too.
    let Some(pool) = POOL.as_ref().filter(|pool| pool.current_thread_index().is_none()) else {
        let mut state = new_state();
        return items.into_iter().for_each(|item| take(map(&mut state, item)));
    };
    let (jobs, queue) = mpsc::channel::<(T, mpsc::SyncSender<R>)>();
    let queue = Mutex::new(queue);
    let next_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    let owner = Owner::current();
    let map = |state: &mut S, item| Owner::enter(owner.clone(), || map(state, item));
    pool.in_place_scope(|scope| {
        for _ in 0..pool.current_num_threads().min(items.len()) {
            scope.spawn(|_| {
                let mut state = new_state();
                std::iter::from_fn(next_job).for_each(|(item, result)| _ = result.send(map(&mut state, item)));
            });
        }
        let mut started = items.into_iter().map(move |item| {
            let (sender, result) = mpsc::sync_channel(1);
            _ = jobs.send((item, sender));
            result
        });
        let mut pending: VecDeque<_> = started.by_ref().take(4 * pool.current_num_threads()).collect();
        // A result is missing only if its thread has panicked, which the scope passes on.
        while let Some(Ok(result)) = pending.pop_front().map(|result| result.recv()) {
            pending.extend(started.next());
            take(result);
        }
    });
}

impl Context {
    pub(crate) fn is_worth_threads(&self, items: usize, total_ops: usize) -> bool {
        self.parallel && items > 1 && total_ops >= OPS_WORTH_THREADS && POOL.is_some()
    }

    /// Maps `items` in order, on several threads if they hold enough ops between them.
    #[doc(hidden)]
    pub fn parallel_map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        total_ops: usize,
        map: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        if self.is_worth_threads(items.len(), total_ops) {
            self.map_on_threads(items, map)
        } else {
            items.into_iter().map(map).collect()
        }
    }

    pub(crate) fn map_on_threads<T: Send, R: Send>(&self, items: Vec<T>, map: impl Fn(T) -> R + Sync) -> Vec<R> {
        match POOL.as_ref() {
            Some(pool) => {
                let most = items.len().div_ceil(pool.current_num_threads() * PIECES_PER_THREAD).max(1);
                let owner = Owner::current();
                let map = |item| Owner::enter(owner.clone(), || map(item));
                pool.install(|| items.into_par_iter().with_max_len(most).map(map).collect())
            }
            None => items.into_iter().map(map).collect(),
        }
    }
}

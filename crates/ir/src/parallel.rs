//! Threads and stacks.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Context;

/// Enough for recursion to [`crate::limits::NESTING`]. Untouched pages cost nothing.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

/// Below this many ops, starting threads costs more than they save.
const OPS_WORTH_THREADS: usize = 2000;

static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());

/// Runs `work` on a stack that input at the nesting limit cannot overflow.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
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
        match self.is_worth_threads(items.len(), total_ops).then(|| POOL.as_ref()).flatten() {
            Some(pool) => pool.install(|| items.into_par_iter().map(&map).collect()),
            None => items.into_iter().map(map).collect(),
        }
    }
}

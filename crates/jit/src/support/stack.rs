//! A second stack for each thread, for the `alloca`s that do not fit in a frame of fixed size.

use std::cell::{Cell, LazyCell};

/// Only the pages that are used take memory.
const CAPACITY: usize = 1 << 28;

thread_local! {
    static MEMORY: LazyCell<Vec<u8>> = const { LazyCell::new(|| Vec::with_capacity(CAPACITY)) };
    /// How many bytes are taken.
    static USED: Cell<usize> = const { Cell::new(0) };
}

pub extern "C" fn top() -> usize {
    USED.get()
}

pub extern "C" fn restore(top: usize) {
    USED.set(top);
}

pub extern "C" fn allocate(count: usize, size: usize, alignment: usize) -> usize {
    let base = MEMORY.with(|memory| memory.as_ptr().expose_provenance());
    let start = (base + USED.get()).next_multiple_of(alignment);
    match count.saturating_mul(size).saturating_add(start - base) {
        used @ ..=CAPACITY => USED.set(used),
        // SAFETY: any signal may be raised. This is the one that a full stack gets.
        _ => _ = unsafe { libc::raise(libc::SIGSEGV) },
    }
    start
}

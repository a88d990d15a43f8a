//! What a guest calls in place of the C library and Terrace's run-time library. `guest.mlir` is the other half.
//!
//! A call knows all that it has allocated, so a failure can jump out of generated code and leak nothing.

#![expect(unsafe_code, reason = "generated code calls these functions")]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use foldhash::{HashMap, HashSet};

/// Calls a function with two words, and returns early if that jumps to the `jmp_buf`.
pub type Guard = unsafe extern "C" fn(function: usize, first: usize, second: usize, jump: *mut c_void);

/// Larger than any system's `jmp_buf`.
#[repr(C, align(16))]
struct JumpBuffer([u64; 64]);

/// Where a record of `--profile` says that it counts FLOPs, and where its name starts.
const COUNTS_FLOPS: usize = 32;
const KERNEL_NAME: usize = 40;

/// A kernel's name, calls, seconds and work, and whether that is in FLOPs rather than bytes.
pub type Timing = (String, u64, f64, u64, bool);

#[derive(Default)]
pub struct State {
    pub allocations: HashSet<usize>,
    pub failure: Option<String>,
    pub timings: HashMap<usize, Timing>,
}

/// One call of a guest, which its threads share.
pub struct Call {
    guard: Guard,
    /// Gives the address of a `terrace_parallel` that is never unloaded.
    pool: fn() -> usize,
    state: Mutex<State>,
}

thread_local! {
    /// The call that this thread works for, and where a failure jumps to.
    static CURRENT: Cell<(*const Call, *mut c_void)> = const { Cell::new((ptr::null(), ptr::null_mut())) };
}

impl Call {
    pub fn new(guard: Guard, pool: fn() -> usize) -> Call {
        Call { guard, pool, state: Mutex::default() }
    }

    /// # Safety
    ///
    /// `function` must be of the guard's module, and take these two words.
    pub unsafe fn run(&self, function: usize, first: usize, second: usize) {
        let mut buffer = MaybeUninit::<JumpBuffer>::uninit();
        let jump = buffer.as_mut_ptr().cast();
        let outer = CURRENT.replace((self, jump));
        // SAFETY: the guest jumps only over its own frames, after the host's function has returned.
        unsafe { (self.guard)(function, first, second, jump) };
        CURRENT.set(outer);
    }

    pub fn into_state(self) -> State {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn with_state(change: impl FnOnce(&mut State)) {
    // SAFETY: a call is current only while it runs.
    if let Some(call) = unsafe { CURRENT.get().0.as_ref() } {
        change(&mut call.state());
    }
}

fn tracked(memory: *mut c_void) -> *mut c_void {
    with_state(|state| _ = state.allocations.insert(memory as usize));
    memory
}

unsafe extern "C" fn malloc(bytes: usize) -> *mut c_void {
    tracked(unsafe { libc::malloc(bytes) })
}

unsafe extern "C" fn calloc(count: usize, bytes: usize) -> *mut c_void {
    tracked(unsafe { libc::calloc(count, bytes) })
}

unsafe extern "C" fn aligned_alloc(alignment: usize, bytes: usize) -> *mut c_void {
    tracked(unsafe { libc::aligned_alloc(alignment, bytes) })
}

unsafe extern "C" fn realloc(old: *mut c_void, bytes: usize) -> *mut c_void {
    with_state(|state| _ = state.allocations.remove(&(old as usize)));
    tracked(unsafe { libc::realloc(old, bytes) })
}

unsafe extern "C" fn free(memory: *mut c_void) {
    with_state(|state| _ = state.allocations.remove(&(memory as usize)));
    unsafe { libc::free(memory) }
}

/// Records the call's first failure. Returns where to jump to.
unsafe extern "C" fn fail(format: *const c_char, a: i64, b: i64, c: i64, d: i64) -> *mut c_void {
    let mut text = [0_u8; 4096];
    unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), format, a, b, c, d) };
    let message = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    with_state(|state| _ = state.failure.get_or_insert_with(|| message.trim_end().to_owned()));
    CURRENT.get().1
}

type Part = unsafe extern "C" fn(&Loop<'_>, usize);
type Pool = unsafe extern "C" fn(Part, &Loop<'_>, i64, i64);

struct Loop<'a> {
    call: &'a Call,
    function: usize,
    frame: usize,
}

/// Runs the parts of a loop, each under its own guard. Returns where to jump to, if one has failed.
unsafe extern "C" fn parallel(function: usize, frame: usize, parts: i64, threads: i64) -> *mut c_void {
    unsafe extern "C" fn run_part(shared: &Loop<'_>, part: usize) {
        unsafe { shared.call.run(shared.function, shared.frame, part) }
    }
    let (call, jump) = CURRENT.get();
    // SAFETY: a guest runs only within a call.
    let call = unsafe { &*call };
    unsafe {
        std::mem::transmute::<usize, Pool>((call.pool)())(run_part, &Loop { call, function, frame }, parts, threads)
    };
    if call.state().failure.is_some() { jump } else { ptr::null_mut() }
}

extern "C" fn nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

unsafe extern "C" fn add_timing(record: *const c_char, start: u64, work: u64) -> u64 {
    let time = nanoseconds() - start;
    // SAFETY: the compiler gives each kernel such a record.
    let (name, counts_flops) = unsafe { (CStr::from_ptr(record.add(KERNEL_NAME)), *record.add(COUNTS_FLOPS) != 0) };
    with_state(|state| {
        let first = || (name.to_string_lossy().into_owned(), 0, 0.0, 0, counts_flops);
        let (_, calls, seconds, total, _) = state.timings.entry(record as usize).or_insert_with(first);
        (*calls, *seconds, *total) = (*calls + 1, *seconds + time as f64 * 1e-9, *total + work);
    });
    time
}

/// The address of each function here, by the name under which a guest calls it.
pub fn symbols() -> Vec<(&'static str, usize)> {
    let functions = [
        ("aligned_alloc", aligned_alloc as *const ()),
        ("calloc", calloc as _),
        ("free", free as _),
        ("malloc", malloc as _),
        ("realloc", realloc as _),
        ("terrace.guest.terrace_profile_start", nanoseconds as _),
        ("terrace.guest.terrace_profile_stop", add_timing as _),
        ("terrace.host.fail", fail as _),
        ("terrace.host.parallel", parallel as _),
    ];
    functions.map(|(name, address)| (name, address as usize)).into()
}

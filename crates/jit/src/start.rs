//! Running compiled code in this process.

#![expect(unsafe_code, reason = "it calls the generated code")]

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use crate::Image;

/// Far more than a C program gets, since Cranelift's frames are larger than LLVM's. Only pages in use take memory.
const STACK_BYTES: usize = 64 << 20;

/// What to say for each signal. A handler cannot make text.
static MESSAGES: OnceLock<Vec<String>> = OnceLock::new();

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// `fflush` is not safe in a handler, but the program is lost anyway, and what it printed shows how far it got.
extern "C" fn on_crash(signal: c_int) {
    let message = MESSAGES.get().and_then(|messages| messages.get(signal as usize));
    // SAFETY: the buffer is the message's own.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        message.inspect(|message| _ = libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()));
        libc::_exit(128 + signal);
    }
}

/// Takes the place of the run-time library's `terrace_flush_on`, since no parent process will report the crash.
pub(crate) extern "C" fn report_on(signal: c_int) {
    // SAFETY: zeros are a valid action. Rust has given this thread a second stack, on which an overflow is handled.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) =
            (on_crash as *const () as usize, libc::SA_ONSTACK | libc::SA_RESETHAND);
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

impl Image {
    /// Calls what must come before any other function.
    ///
    /// # Safety
    ///
    /// The code does whatever the modules say.
    pub unsafe fn initialize(&self) {
        for &hook in &self.hooks[0] {
            // SAFETY: a hook takes and returns nothing.
            unsafe { std::mem::transmute::<usize, extern "C" fn()>(hook)() };
        }
    }

    /// Makes this process the program: it runs `main`, and exits. A crash prints what `describe` gives for its signal.
    pub fn become_program(self, arguments: &[OsString], describe: impl Fn(i32) -> String) -> ! {
        let main = self.address("main").expect("an entry point was added");
        let arguments: Vec<CString> = arguments.iter().filter_map(|word| CString::new(word.as_bytes()).ok()).collect();
        let pointers: Vec<*const c_char> =
            arguments.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect();
        MESSAGES.get_or_init(|| (0..32).map(describe).collect());
        // SAFETY: the process belongs to the program from here on, and this function never returns, so the image
        // is never dropped.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            for &hook in &self.hooks[1] {
                libc::atexit(std::mem::transmute::<usize, extern "C" fn()>(hook));
            }
            type Main = extern "C" fn(c_int, *const *const c_char, *const *const c_char) -> c_int;
            libc::exit(stacker::grow(STACK_BYTES, || {
                self.initialize();
                std::mem::transmute::<usize, Main>(main)(arguments.len() as c_int, pointers.as_ptr(), environ)
            }))
        }
    }
}
